//! A transcript as words, each with the ways that it can be said.

use super::phone::Phone;
use super::{markup::spoken_text, numbers, spelling};
use std::sync::LazyLock;

/// CMUdict, as tools/speech/dictionary.py packs it.
static DICTIONARY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    miniz_oxide::inflate::decompress_to_vec_zlib(include_bytes!("../../data/words.bin")).unwrap_or_default()
});

/// Letters. The rest of a longer word is dropped.
const LONGEST_WORD: usize = 60;
/// Seconds.
const COMMA: f64 = 0.2;
const FULL_STOP: f64 = 0.45;
const SHORT_FORMS: [(&str, &str); 7] = [
    ("mr", "mister"),
    ("mrs", "missus"),
    ("dr", "doctor"),
    ("vs", "versus"),
    ("&", "and"),
    ("%", "percent"),
    ("+", "plus"),
];

#[derive(Clone, Debug)]
pub struct Word {
    /// In lower-case ASCII.
    pub spelling: String,
    /// At least one, and none is empty. The usual one is first.
    pub ways: Vec<Vec<Phone>>,
    /// Otherwise its one way is a guess from its spelling.
    pub is_known: bool,
    /// Seconds that its punctuation asks for after it.
    pub pause: f64,
}

/// Markup and stage directions are left out.
pub fn words(text: &str) -> Vec<Word> {
    let text = deunicode::deunicode_with_tofu(&spoken_text(text), " ").to_ascii_lowercase();
    let (mut words, mut rest) = (Vec::<Word>::new(), text.as_str());
    while let Some(first) = rest.chars().next() {
        let (spoken, length) = match first {
            '0'..='9' | '$' => numbers::spell(rest),
            _ => {
                let length = rest.find(|c: char| !c.is_ascii_alphabetic() && c != '\'').unwrap_or(rest.len());
                let token = &rest[..length.max(first.len_utf8())];
                match SHORT_FORMS.iter().find(|(short, _)| *short == token) {
                    Some((_, long)) => {
                        (vec![*long], token.len() + usize::from(length > 0 && rest[length..].starts_with('.')))
                    }
                    None => (vec![token], token.len()),
                }
            }
        };
        let pause = match first {
            '.' | '!' | '?' => FULL_STOP,
            ',' | ';' | ':' | '(' | ')' => COMMA,
            '-' if rest.starts_with("--") || rest.starts_with("- ") => COMMA,
            _ => 0.0,
        };
        words.last_mut().into_iter().for_each(|last| last.pause = last.pause.max(pause));
        words.extend(spoken.into_iter().filter_map(word));
        rest = &rest[length..];
    }
    words
}

fn word(token: &str) -> Option<Word> {
    // An apostrophe at either end may be a quotation mark.
    let bare = Some(token.trim_matches('\'')).filter(|bare| bare.starts_with(|c: char| c.is_ascii_alphabetic()))?;
    let bare = &bare[..bare.len().min(LONGEST_WORD)];
    let known = look_up(bare).or_else(|| look_up(token)).or_else(|| with_ending(bare));
    let is_known = known.is_some();
    Some(Word {
        spelling: bare.into(),
        ways: known.unwrap_or_else(|| vec![spelling::guess(bare)]),
        is_known,
        pause: 0.0,
    })
}

fn with_ending(word: &str) -> Option<Vec<Vec<Phone>>> {
    const ENDINGS: [(&str, &str); 6] =
        [("'s", "Z"), ("s", "Z"), ("ed", "D"), ("ing", "IH NG"), ("ly", "L IY"), ("ness", "N AX S")];
    ENDINGS.iter().find_map(|(ending, sounds)| {
        let mut ways = look_up(word.strip_suffix(ending).filter(|stem| stem.len() > 2)?)?;
        ways.iter_mut().for_each(|way| way.extend(sounds.split(' ').filter_map(Phone::named)));
        Some(ways)
    })
}

/// Halves the sorted lines until it meets the word.
fn look_up(word: &str) -> Option<Vec<Vec<Phone>>> {
    let mut lines = &DICTIONARY[..];
    while !lines.is_empty() {
        let is_end = |byte: &u8| *byte == b'\n';
        let start = lines[..lines.len() / 2].iter().rposition(is_end).map_or(0, |end| end + 1);
        let end = lines[start..].iter().position(is_end).map_or(lines.len(), |end| start + end);
        let (spelling, ways) = lines[start..end].split_at(lines[start..end].iter().position(|byte| *byte >= 128)?);
        lines = match word.as_bytes().cmp(spelling) {
            std::cmp::Ordering::Less => &lines[..start.saturating_sub(1)],
            std::cmp::Ordering::Greater => lines.get(end + 1..)?,
            std::cmp::Ordering::Equal => {
                let way = |way: &[u8]| way.iter().map(|byte| Phone(byte - 128)).collect();
                return Some(ways.split(|byte| *byte == b'\t').map(way).collect());
            }
        };
    }
    None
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
            ("$ [ \0 '' $.5", "point five dollars"),
        ] {
            assert_eq!(spoken(text), wanted);
        }
        assert_eq!(words(&"9".repeat(30)).len(), 30);
        let sounds = |text| words(text)[0].ways[0].iter().map(|phone| phone.name()).collect::<Vec<_>>().join(" ");
        assert_eq!(
            ["a", "zywicki", "moonrig", "peppers"].map(sounds),
            ["AX", "Z IH W IH K IY", "M UW N R IH G", "P EH P ER Z"]
        );
    }
}
