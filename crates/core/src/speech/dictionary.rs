//! The pronouncing dictionary, and the excerpts of it that packs carry for builds that have none.

use super::phone::Phone;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::{LazyLock, PoisonError, RwLock};

/// CMUdict, as tools/speech/dictionary.py packs it.
static DICTIONARY: LazyLock<Vec<u8>> = LazyLock::new(|| {
    miniz_oxide::inflate::decompress_to_vec_zlib(include_bytes!("../../data/words.bin")).unwrap_or_default()
});
/// The excerpts that have been installed. They are all of one dictionary, so scenes can share them.
static INSTALLED: LazyLock<RwLock<Excerpt>> = LazyLock::new(RwLock::default);

/// As much of the dictionary as some texts need. It is part of the pack format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Excerpt {
    /// Each word with its pronunciations, as the names of phones.
    words: BTreeMap<String, Vec<String>>,
    /// Each character that is not ASCII, with its nearest spelling that is.
    letters: BTreeMap<char, String>,
}

impl Excerpt {
    /// The entries that saying these texts looks up, and those for numbers.
    pub fn covering(texts: &[String]) -> Self {
        const NUMBERS: &str =
            "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 30 40 50 60 70 80 90 100 1000 1000000 0.5";
        let written = |phones: &Vec<Phone>| phones.iter().map(|phone| phone.name()).collect::<Vec<_>>().join(" ");
        let words = texts.iter().map(String::as_str).chain([NUMBERS]).flat_map(super::words::words);
        let entry = |key: String| look_up(&key).map(|ways| (key, ways.iter().map(written).collect()));
        let letters = texts.iter().flat_map(|text| text.chars()).filter(|letter| !letter.is_ascii());
        Self {
            words: words.flat_map(|word| word.possible_entries()).filter_map(entry).collect(),
            letters: letters.map(|letter| (letter, in_ascii(letter))).collect(),
        }
    }

    /// Lets a build with no dictionary say these words as any other does.
    pub fn install(&self) {
        if !cfg!(feature = "recogniser") {
            let mut installed = INSTALLED.write().unwrap_or_else(PoisonError::into_inner);
            installed.words.extend(self.words.clone());
            installed.letters.extend(self.letters.clone());
        }
    }
}

/// Spells a character in ASCII. One with no spelling is a space.
pub(super) fn in_ascii(letter: char) -> String {
    let spelling = if letter.is_ascii() {
        Some(letter.into())
    } else if cfg!(feature = "recogniser") {
        deunicode::deunicode_char(letter).map(String::from)
    } else {
        INSTALLED.read().unwrap_or_else(PoisonError::into_inner).letters.get(&letter).cloned()
    };
    spelling.unwrap_or(" ".into())
}

/// Finds a word's pronunciations, the commonest first.
pub(super) fn look_up(word: &str) -> Option<Vec<Vec<Phone>>> {
    if cfg!(feature = "recogniser") {
        return search(word);
    }
    let phones = |written: &String| written.split(' ').map(Phone::named).collect();
    INSTALLED.read().unwrap_or_else(PoisonError::into_inner).words.get(word)?.iter().map(phones).collect()
}

/// Finds a word's pronunciations by binary search over the dictionary's sorted lines.
fn search(word: &str) -> Option<Vec<Vec<Phone>>> {
    let mut lines = &DICTIONARY[..];
    while !lines.is_empty() {
        let is_end = |byte: &u8| *byte == b'\n';
        let start = lines[..lines.len() / 2].iter().rposition(is_end).map_or(0, |end| end + 1);
        let end = lines[start..].iter().position(is_end).map_or(lines.len(), |end| start + end);
        let (spelling, pronunciations) =
            lines[start..end].split_at(lines[start..end].iter().position(|byte| *byte >= 128)?);
        lines = match word.as_bytes().cmp(spelling) {
            std::cmp::Ordering::Less => &lines[..start.saturating_sub(1)],
            std::cmp::Ordering::Greater => lines.get(end + 1..)?,
            std::cmp::Ordering::Equal => {
                let phones = |phones: &[u8]| phones.iter().map(|byte| Phone(byte - 128)).collect();
                return Some(pronunciations.split(|byte| *byte == b'\t').map(phones).collect());
            }
        };
    }
    None
}
