//! Takes out of a line what is not spoken: the markup of subtitles and dialogue systems, and stage directions.

/// Bytes. A longer span in brackets is taken for text with a stray bracket.
const LONGEST_SPAN: usize = 500;
/// Tags that part the words on either side. Any other may stand inside a word, as in `<b>un</b>real`.
const PARTING_TAGS: [&str; 9] = ["br", "break", "p", "s", "div", "li", "w", "wait", "pause"];
/// Round brackets and asterisks also hold words that are said. A few words with one of these among them are a direction.
#[rustfmt::skip]
const DIRECTIONS: &[&str] = &[
    "angrily", "applause", "aside", "beat", "chuckles", "chuckling", "clears", "cont'd", "coughing", "coughs", "cries",
    "crying", "exhales", "gasping", "gasps", "giggles", "giggling", "grins", "groaning", "groans", "grunts", "gulps",
    "inaudible", "inhales", "laughing", "laughs", "laughter", "mumbles", "mutters", "nervously", "nods", "pause", "pauses",
    "quietly", "sarcastically", "scoffs", "screaming", "screams", "shouting", "shouts", "shrugs", "sigh", "sighing",
    "sighs", "silence", "smiles", "smiling", "sneezes", "sniffs", "snorts", "sobbing", "sobs", "softly", "whisper",
    "whispering", "whispers", "winks", "yawns", "yelling", "yells",
];
const LONGEST_DIRECTION: usize = 4;
#[rustfmt::skip]
const ESCAPES: [(&str, &str); 10] = [
    ("&amp;", "&"), ("&apos;", "'"), ("&#39;", "'"), ("&quot;", " "), ("&nbsp;", " "), ("&lt;", " "), ("&gt;", " "),
    ("&hellip;", "..."), ("\\n", " "), ("\\N", " "),
];

pub fn spoken_text(text: &str) -> String {
    let (mut spoken, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let (length, replacement) = unspoken(rest, first).unwrap_or((first.len_utf8(), &rest[..first.len_utf8()]));
        spoken.push_str(replacement);
        rest = &rest[length..];
    }
    spoken
}

/// If `text` starts with something that is not spoken: its length in bytes, and what stands in for it.
fn unspoken(text: &str, first: char) -> Option<(usize, &'static str)> {
    let closer = match first {
        '<' => '>',
        '{' => '}',
        '[' => ']',
        '(' => ')',
        '*' => '*',
        '\u{3010}' => '\u{3011}',
        '\u{ff3b}' => '\u{ff3d}',
        '&' | '\\' => {
            return ESCAPES
                .iter()
                .find(|(escape, _)| text.starts_with(escape))
                .map(|(escape, own)| (escape.len(), *own));
        }
        // Arrows, notes and emoji, which would otherwise be read by their names.
        '\u{2190}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}' => return Some((first.len_utf8(), " ")),
        _ => return None,
    };
    let after = &text[first.len_utf8()..];
    let (end, _) = after.char_indices().take_while(|(at, _)| *at < LONGEST_SPAN).find(|(_, own)| *own == closer)?;
    let inside = after[..end].to_lowercase();
    let words = || inside.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    let replacement = match first {
        // As in "x < y", or "<3".
        '<' if !inside.starts_with(|c: char| c.is_ascii_alphabetic() || "/#!?".contains(c)) => return None,
        '(' | '*' if words().count() > LONGEST_DIRECTION || !words().any(|word| DIRECTIONS.contains(&word)) => {
            return None;
        }
        '<' | '{' if !words().next().is_some_and(|name| PARTING_TAGS.contains(&name)) => "",
        // BBCode's styles.
        '[' if inside.starts_with('/') || inside.contains('=') || ["b", "i", "u"].contains(&inside.as_str()) => "",
        _ => " ",
    };
    Some((first.len_utf8() + end + closer.len_utf8(), replacement))
}
