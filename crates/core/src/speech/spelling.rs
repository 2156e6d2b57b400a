//! A guess at how a word is said, for those that the dictionary lacks. It need only look right.

use super::phone::Phone;

/// The first that fits is taken. `$` is the end of the word.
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

/// For lower-case ASCII. Never empty.
pub fn guess(word: &str) -> Vec<Phone> {
    let (marked, mut phones) = (format!("{word}$"), Vec::new());
    let mut rest = marked.as_str();
    while !rest.is_empty() {
        let (letters, sounds) = RULES.iter().find(|(letters, _)| rest.starts_with(letters)).unwrap_or(&("'", ""));
        phones.extend(sounds.split(' ').filter_map(Phone::named));
        rest = &rest[letters.len()..];
    }
    phones.dedup();
    if phones.is_empty() { Phone::named("AX").into_iter().collect() } else { phones }
}
