//! The sounds of any language, as the International Phonetic Alphabet writes them.
//!
//! The lips follow each sound's own features. The recogniser names only English phones, so each sound also lists those
//! that it is heard as, by which it is timed.

use super::cues::Cue;
use super::phone::Phone;
use super::phone::Viseme::{self, *};

/// Symbols that look alike on the lips, with their viseme, their openness, and the English phones that they are heard
/// as. The first of those is the nearest.
#[rustfmt::skip]
const SOUNDS: &[(&str, Viseme, f32, &str)] = &[
    ("iĩ", Ih, 0.35, "IY IH Y EY"), ("ɪɨɯᵻ", Ih, 0.45, "IH IY AX EY UH UW"), ("jʝ", Ih, 0.3, "Y IY IH"),
    ("yʏ", Ou, 0.25, "UW IY IH UH Y AX"), ("uʊʉũ", Ou, 0.3, "UW UH OW W"), ("wʍ", Ou, 0.15, "W UW OW L"),
    ("ɥ", Ou, 0.15, "W Y UW IY"), ("øɵ", Ou, 0.4, "UH ER AX UW IH OW"), ("œɶɞ", Oh, 0.6, "UH AH ER AX EH"),
    ("oõ", Oh, 0.55, "OW AO UH UW W"), ("ɔɒ", Oh, 0.7, "AO OW AA AH"), ("eẽ", E, 0.55, "EY EH IH IY AX"),
    ("ɛ", E, 0.7, "EH AE EY IH AX"), ("əɘɜɤ", Aa, 0.45, "AX AH IH UH ER EH"), ("ɚɝ", Rr, 0.35, "ER"),
    ("ʌɐ", Aa, 0.7, "AH AX AA EH AO AE"), ("aɑäã", Aa, 1.0, "AA AH AE AY AW AX"), ("æ", Aa, 0.9, "AE EH AA AH"),
    ("pb", Pp, 0.0, "P B"), ("β", Pp, 0.0, "B V W"), ("mɱ", Pp, 0.0, "M"), ("ɸ", Ou, 0.1, "F HH W"),
    ("f", Ff, 0.1, "F V TH"), ("vʋ", Ff, 0.1, "V F DH"), ("θ", Th, 0.2, "TH F S"), ("ð", Th, 0.2, "DH D L"),
    ("tdʈɖ", Dd, 0.2, "T D DH CH TH"), ("rɾɽɺ", Dd, 0.3, "R D L ER DH T"), ("ɹɻ", Rr, 0.3, "R ER ZH"),
    ("kgɡqɢcɟ", Kk, 0.3, "K G"), ("xχ", Kk, 0.3, "HH K SH"), ("ɣʁʀɰ", Kk, 0.3, "G R HH K AX"), ("ç", Ih, 0.25, "SH HH Y"),
    ("ŋɴ", Kk, 0.3, "NG N M"), ("nɲɳ", Nn, 0.2, "N NG M"), ("lɭɫʎɬ", Nn, 0.3, "L Y"), ("szʦʣ", Ss, 0.15, "S Z"),
    ("ʃʒʂʐʧʤ", Ch, 0.15, "SH ZH CH JH"), ("ɕʑ", Ss, 0.15, "SH CH JH ZH S"), ("hɦħ", Aa, 0.55, "HH"),
];

/// One sound of a word.
#[derive(Clone, Debug, PartialEq)]
pub struct Segment {
    symbol: char,
    viseme: Viseme,
    open: f32,
    /// The English phone that is nearest to it.
    pub(super) nearest: Phone,
    /// A bit for each English phone that it may be heard as.
    pub(super) heard_as: u64,
}

impl Segment {
    /// Reads the sounds of a word. Marks of stress, length and tone, and other diacritics, are passed over.
    pub fn all_in(ipa: &str) -> Vec<Self> {
        let mut segments: Vec<Self> = Vec::new();
        for segment in ipa.chars().filter_map(Self::of) {
            // An affricate looks like its second half, and a doubled sound is one.
            let is_affricate = |last: &Self| "td".contains(last.symbol) && matches!(segment.viseme, Ss | Ch);
            let first_half = segments.pop_if(|last| is_affricate(last) || last.symbol == segment.symbol);
            segments.push(Self { heard_as: segment.heard_as | first_half.map_or(0, |half| half.heard_as), ..segment });
        }
        segments
    }

    fn of(symbol: char) -> Option<Self> {
        let &(_, viseme, open, phones) = SOUNDS.iter().find(|(symbols, ..)| symbols.contains(symbol))?;
        let phones = || phones.split(' ').filter_map(Phone::named);
        let heard_as = phones().map(|phone| 1 << phone.index()).sum();
        Some(Self { symbol, viseme, open, nearest: phones().next()?, heard_as })
    }

    /// The shape that speakers often give it in place of its own. Spelling seldom marks stress, and a Russian "o" is rounded
    /// only when it has that. A nasal or a schwa takes on a closure beside it, as the German "haben" is said "habm".
    pub(super) fn variant(&self) -> Option<Viseme> {
        match self.symbol {
            'ʌ' => Some(Oh),
            'n' | 'ŋ' | 'ɴ' | 'ə' => Some(Pp),
            _ => None,
        }
    }

    /// Makes its cue. Times are in seconds.
    pub fn cue(&self, start: f64, end: f64) -> Cue {
        if self.nearest == Phone::BREATH && self.viseme == Aa {
            return Cue::of_phone(start, end, Phone::BREATH);
        }
        Cue { open: self.open, phoneme: Some(self.symbol.to_string().into()), ..Cue::new(start, end, self.viseme) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lips_follow_a_sound_s_own_features() {
        let visemes = |ipa| Segment::all_in(ipa).iter().map(|sound| sound.viseme.name()).collect::<Vec<_>>().join(" ");
        assert_eq!(["tˈy", "dˈø", "bˈɔ̃", "pfˈeːɾt"].map(visemes), ["DD ou", "DD ou", "PP oh", "PP FF E DD DD"]);
        assert_eq!(["tsvˈaɪ", "kˌo̞nnitɕˈi", "ʔ5ː"].map(visemes), ["SS FF aa ih", "kk oh nn ih SS ih", ""]);
        for (_, _, _, phones) in SOUNDS {
            assert!(phones.split(' ').all(|name| Phone::named(name).is_some()), "{phones}");
        }
    }
}
