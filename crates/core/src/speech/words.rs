//! Grapheme to phoneme: turns a transcript into words, each with its pronunciations.
//!
//! They come from CMUdict, or else from letter-to-sound rules, so every word has at least one.

use super::cues::Cue;
use super::dictionary::{in_ascii, look_up};
use super::ipa::Segment;
use super::normalise::{spell_number, spoken_text};
use super::phone::Phone;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The most letters in a word. The rest of a longer one is dropped.
const LONGEST_WORD: usize = 60;
/// The pause after a comma, in seconds.
const COMMA_PAUSE: f64 = 0.2;
/// The pause after a sentence, in seconds.
const SENTENCE_PAUSE: f64 = 0.45;
/// Common suffixes, each with its phones.
const ENDINGS: [(&str, &str); 6] =
    [("'s", "Z"), ("s", "Z"), ("ed", "D"), ("ing", "IH NG"), ("ly", "L IY"), ("ness", "N AX S")];
const ABBREVIATIONS: [(&str, &str); 7] = [
    ("mr", "mister"),
    ("mrs", "missus"),
    ("dr", "doctor"),
    ("vs", "versus"),
    ("&", "and"),
    ("%", "percent"),
    ("+", "plus"),
];

/// What is known of how a line sounds. It is part of the pack format.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Wording {
    /// English text, which the dictionary pronounces.
    English(Arc<str>),
    /// Another language's, as a pronouncer has read it.
    Pronounced {
        /// Its sounds, with a space between words and a line for each clause.
        ipa: Arc<str>,
    },
}

impl Wording {
    pub(super) fn words(&self) -> Vec<Word> {
        let ipa = match self {
            Self::English(text) => return words(text),
            Self::Pronounced { ipa } => ipa,
        };
        let word = |segments: Vec<Segment>| Word {
            spelling: String::new(),
            pronunciations: vec![segments.iter().map(|segment| segment.nearest).collect()],
            segments,
            is_known: true,
            pause: 0.0,
        };
        let mut words = Vec::new();
        for clause in ipa.lines() {
            words.extend(clause.split(' ').map(Segment::all_in).filter(|segments| !segments.is_empty()).map(word));
            if let Some(last) = words.last_mut() {
                last.pause = COMMA_PAUSE.midpoint(SENTENCE_PAUSE);
            }
        }
        words
    }

    /// Whether it has nothing but spaces. One that has only directions or punctuation is not blank.
    pub(super) fn is_blank(&self) -> bool {
        matches!(self, Self::English(text) if text.trim().is_empty())
    }
}

/// One spoken word of a transcript.
#[derive(Clone, Debug)]
pub struct Word {
    /// The word in lower-case ASCII.
    pub spelling: String,
    /// Its pronunciations, the commonest first. There is at least one, and none is empty.
    pub pronunciations: Vec<Vec<Phone>>,
    /// In a language other than English, the sound that each phone of its one pronunciation stands for.
    pub segments: Vec<Segment>,
    /// Whether the dictionary has it. If not, its one pronunciation is a guess from its spelling.
    pub is_known: bool,
    /// The pause that its punctuation asks for after it, in seconds.
    pub pause: f64,
}

impl Word {
    /// Makes the cue of the phone with this index. Times are in seconds.
    pub(super) fn cue(&self, index: usize, phone: Phone, start: f64, end: f64) -> Cue {
        self.segments.get(index).map_or_else(|| Cue::of_phone(start, end, phone), |segment| segment.cue(start, end))
    }

    /// The spellings that the dictionary may have been asked for to pronounce it.
    pub(super) fn possible_entries(&self) -> Vec<String> {
        let word = &self.spelling;
        let stems = ENDINGS.iter().filter_map(|(ending, _)| word.strip_suffix(ending)).map(String::from);
        stems.chain([word.clone(), format!("'{word}"), format!("{word}'"), format!("'{word}'")]).collect()
    }
}

/// Splits a transcript into the words that are spoken. Markup and stage directions are left out.
pub fn words(text: &str) -> Vec<Word> {
    let text = spoken_text(text).chars().map(in_ascii).collect::<String>().to_ascii_lowercase();
    let mut words = Vec::<Word>::new();
    let mut rest = text.as_str();
    while let Some(first) = rest.chars().next() {
        let (spoken, length) = match first {
            '0'..='9' | '$' => spell_number(rest),
            _ => {
                let length = rest.find(|c: char| !c.is_ascii_alphabetic() && c != '\'').unwrap_or(rest.len());
                let token = &rest[..length.max(first.len_utf8())];
                match ABBREVIATIONS.iter().find(|(short, _)| *short == token) {
                    Some((_, long)) => {
                        (vec![*long], token.len() + usize::from(length > 0 && rest[length..].starts_with('.')))
                    }
                    None => (vec![token], token.len()),
                }
            }
        };
        let pause = match first {
            '.' | '!' | '?' => SENTENCE_PAUSE,
            ',' | ';' | ':' | '(' | ')' => COMMA_PAUSE,
            '-' if rest.starts_with("--") || rest.starts_with("- ") => COMMA_PAUSE,
            _ => 0.0,
        };
        if let Some(last) = words.last_mut() {
            last.pause = last.pause.max(pause);
        }
        words.extend(spoken.into_iter().filter_map(word));
        rest = &rest[length..];
    }
    words
}

fn word(token: &str) -> Option<Word> {
    // An apostrophe at either end may be a quotation mark.
    let bare = Some(token.trim_matches('\'')).filter(|bare| bare.starts_with(|c: char| c.is_ascii_alphabetic()))?;
    let bare = &bare[..bare.len().min(LONGEST_WORD)];
    let known = look_up(bare).or_else(|| look_up(token)).or_else(|| with_suffix(bare));
    let is_known = known.is_some();
    Some(Word {
        spelling: bare.into(),
        pronunciations: known.unwrap_or_else(|| vec![guess_pronunciation(bare)]),
        segments: Vec::new(),
        is_known,
        pause: 0.0,
    })
}

/// Pronounces a word as a stem from the dictionary plus a common suffix.
fn with_suffix(word: &str) -> Option<Vec<Vec<Phone>>> {
    ENDINGS.iter().find_map(|(ending, sounds)| {
        let mut pronunciations = look_up(word.strip_suffix(ending).filter(|stem| stem.len() > 2)?)?;
        for phones in &mut pronunciations {
            phones.extend(sounds.split(' ').filter_map(Phone::named));
        }
        Some(pronunciations)
    })
}

/// Letter-to-sound rules, of which the first that fits is used. `$` is the end of the word.
#[rustfmt::skip]
const RULES: &[(&str, &str)] = &[
    ("tion", "SH AX N"), ("sion", "ZH AX N"), ("ough", "OW"), ("igh", "AY"), ("tch", "CH"), ("dge", "JH"), ("sch", "SH"),
    ("ch", "CH"), ("sh", "SH"), ("zh", "ZH"), ("th", "TH"), ("ph", "F"), ("wh", "W"), ("ck", "K"), ("kh", "K"), ("gh", "G"),
    ("ng", "NG"), ("qu", "K W"), ("ce$", "S"), ("ce", "S EH"), ("ci", "S IH"), ("cy", "S IY"), ("ge$", "JH"), ("le$", "L"),
    ("ee", "IY"), ("ea", "IY"), ("ie", "IY"), ("oo", "UW"), ("ou", "AW"), ("ow", "OW"), ("oa", "OW"), ("oi", "OY"), ("oy", "OY"),
    ("ai", "EY"), ("ay", "EY"), ("ei", "EY"), ("ey", "IY"), ("au", "AO"), ("aw", "AO"), ("ew", "UW"), ("ah", "AA"), ("oh", "OW"),
    ("ar", "AA R"), ("or", "AO R"), ("er", "ER"), ("ir", "ER"), ("ur", "ER"), ("a$", "AX"), ("e$", ""), ("i$", "IY"),
    ("o$", "OW"), ("u$", "UW"), ("ya", "Y AA"), ("yo", "Y OW"), ("yu", "Y UW"), ("a", "AE"), ("b", "B"), ("c", "K"), ("d", "D"),
    ("e", "EH"), ("f", "F"), ("g", "G"), ("h", "HH"), ("i", "IH"), ("j", "JH"), ("k", "K"), ("l", "L"), ("m", "M"), ("n", "N"),
    ("o", "AO"), ("p", "P"), ("q", "K"), ("r", "R"), ("s", "S"), ("t", "T"), ("u", "UH"), ("v", "V"), ("w", "W"), ("x", "K S"),
    ("y", "IY"), ("z", "Z"),
];

/// Guesses the pronunciation of a lower-case ASCII word that the dictionary lacks. It need only look right on the lips,
/// and is never empty.
fn guess_pronunciation(word: &str) -> Vec<Phone> {
    let marked = format!("{word}$");
    let mut phones = Vec::new();
    let mut rest = marked.as_str();
    while !rest.is_empty() {
        let (letters, sounds) = RULES.iter().find(|(letters, _)| rest.starts_with(letters)).unwrap_or(&("'", ""));
        phones.extend(sounds.split(' ').filter_map(Phone::named));
        rest = &rest[letters.len()..];
    }
    phones.dedup();
    if phones.is_empty() { Phone::named("AX").into_iter().collect() } else { phones }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transcript_is_read_as_it_would_be_spoken() {
        let spoken = |text| words(text).iter().map(|word| word.spelling.clone()).collect::<Vec<_>>().join(" ");
        for (text, wanted) in [
            ("\u{feff}“DON’T,” she said—‘not now’… [sighs]", "don't she said not now"),
            ("Go <color=#ff0000>now</color>, <b>un</b>til<br/>dawn", "go now until dawn"),
            ("{i}Go{/i}{w=0.5}on [color=red]a[/color]gain\\nthen", "go on again then"),
            ("<speak>Tom &amp; Ann<break time=\"1s\"/>won&apos;t</speak>", "tom and ann won't"),
            ("(laughs softly) It is *mine* (or yours) *sighs* 【laughs】 ♪ 😀", "it is mine or yours"),
            ("«Go» if a < b or b > a [", "go if a b or b a"),
            ("Mr. Müller’s café & co", "mister muller's cafe and co"),
            ("1,204 in 1905, 21st", "one thousand two hundred four in nineteen oh five twenty first"),
            ("$3.5, 007, 40%", "three point five dollars zero zero seven forty percent"),
            ("$1.99, $20.00 or $0.05", "one dollar ninety nine twenty dollars or five cents"),
            ("$ [ \0 '' $.5", "point five dollars"),
        ] {
            assert_eq!(spoken(text), wanted);
        }
        assert_eq!(words(&"9".repeat(30)).len(), 30);
        let sounds =
            |text| words(text)[0].pronunciations[0].iter().map(|phone| phone.name()).collect::<Vec<_>>().join(" ");
        assert_eq!(
            ["a", "zywicki", "moonrig", "peppers"].map(sounds),
            ["AX", "Z IH W IH K IY", "M UW N R IH G", "P EH P ER Z"]
        );
    }
}
