//! Text normalisation: strips markup and stage directions from a line, and spells out its numbers.
//!
//! Any text is accepted. What is not clearly markup is kept, to be spoken.

/// A span in brackets that is longer than this, in bytes, is read as text with a stray bracket.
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
/// The most words in a stage direction.
const LONGEST_DIRECTION: usize = 4;
/// HTML entities and subtitle line breaks, each with the text that replaces it.
#[rustfmt::skip]
const ESCAPES: [(&str, &str); 10] = [
    ("&amp;", "&"), ("&apos;", "'"), ("&#39;", "'"), ("&quot;", " "), ("&nbsp;", " "), ("&lt;", " "), ("&gt;", " "),
    ("&hellip;", "..."), ("\\n", " "), ("\\N", " "),
];

/// Removes what is not spoken: the markup of subtitles and dialogue systems, and stage directions.
pub fn spoken_text(text: &str) -> String {
    marked_text(text).0
}

/// Returns what is spoken, and each thing that is not with the offset in that at which it stood.
pub(super) fn marked_text(text: &str) -> (String, Vec<(usize, &str)>) {
    let (mut spoken, mut marks) = (String::new(), Vec::new());
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let markup = unspoken(rest, first);
        marks.extend(markup.map(|(length, _)| (spoken.len(), &rest[..length])));
        let (length, replacement) = markup.unwrap_or((first.len_utf8(), &rest[..first.len_utf8()]));
        spoken.push_str(replacement);
        rest = &rest[length..];
    }
    (spoken, marks)
}

/// Whether a mark is for the player to read, though it is not spoken: a key or an item, as `[E]` is, or a
/// variable, as `{player_name}` and `{0}` are. In text that `has_bbcode`, `[B]` is a style and no key.
pub(super) fn is_shown(mark: &str, has_bbcode: bool) -> bool {
    let inside = mark.trim_matches(['[', ']', '{', '}']);
    let is_direction = || inside.to_lowercase().split(' ').any(|word| DIRECTIONS.contains(&word));
    let is_style = has_bbcode && ["B", "I", "U"].contains(&inside);
    match mark.chars().next() {
        _ if inside.contains('=') => false,
        Some('[') => inside.starts_with(char::is_uppercase) && !is_direction() && !is_style,
        Some('{') => (inside.contains('_') && !inside.contains(' ')) || inside.parse::<u8>().is_ok(),
        _ => false,
    }
}

/// Whether a letter is a kana or a Chinese character, between which no spaces are written.
pub fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3041}'..='\u{30fa}' | '\u{30fc}' | '\u{3400}'..='\u{9fff}')
}

/// If `text` starts with something that is not spoken, returns its length in bytes and the text that replaces it.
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
                .map(|(escape, plain)| (escape.len(), *plain));
        }
        // These are arrows, notes and emoji, which would otherwise be read by their names.
        '\u{2190}'..='\u{2bff}' | '\u{1f000}'..='\u{1faff}' => return Some((first.len_utf8(), " ")),
        _ => return None,
    };
    let after = &text[first.len_utf8()..];
    let (end, _) =
        after.char_indices().take_while(|(at, _)| *at < LONGEST_SPAN).find(|(_, letter)| *letter == closer)?;
    let inside = after[..end].to_lowercase();
    let words = || inside.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    let replacement = match first {
        // This is no tag, as in "x < y" or "<3".
        '<' if !inside.starts_with(|c: char| c.is_ascii_alphabetic() || "/#!?".contains(c)) => return None,
        '(' | '*' if words().count() > LONGEST_DIRECTION || !words().any(|word| DIRECTIONS.contains(&word)) => {
            return None;
        }
        '<' | '{' if !words().next().is_some_and(|name| PARTING_TAGS.contains(&name)) => "",
        // BBCode's styles may stand inside a word.
        '[' if inside.starts_with('/') || inside.contains('=') || ["b", "i", "u"].contains(&inside.as_str()) => "",
        _ => " ",
    };
    Some((first.len_utf8() + end + closer.len_utf8(), replacement))
}

#[rustfmt::skip]
const SMALL: [&str; 20] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve", "thirteen",
    "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
];
const TENS: [&str; 8] = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const SCALES: [(u64, &str); 4] =
    [(1_000_000_000, "billion"), (1_000_000, "million"), (1000, "thousand"), (100, "hundred")];
#[rustfmt::skip]
const ORDINALS: [&str; 31] = [
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh", "twelfth",
    "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth", "eighteenth", "nineteenth", "twentieth",
    "thirtieth", "fortieth", "fiftieth", "sixtieth", "seventieth", "eightieth", "ninetieth", "billionth", "millionth",
    "thousandth", "hundredth",
];

/// Spells out the number that ASCII `text` starts with, as an American would read it. Also returns how many bytes that
/// uses: at least one.
pub fn spell_number(text: &str) -> (Vec<&'static str>, usize) {
    let digits_at = |at: usize| text.get(at..).map_or(0, |rest| rest.bytes().take_while(u8::is_ascii_digit).count());
    let start = usize::from(text.starts_with('$'));
    let mut end = start + digits_at(start);
    while end > start && text[end..].starts_with(',') && digits_at(end + 1) == 3 {
        end += 4;
    }
    let written = &text[start..end];
    let mut words = Vec::new();
    match written.replace(',', "").parse::<u64>() {
        Ok(year @ (1100..=1999 | 2010..=2099)) if written.len() == 4 && start == 0 => push_year(year, &mut words),
        Ok(number @ ..1_000_000_000_000) if number == 0 || !written.starts_with('0') => {
            push_cardinal(number, &mut words)
        }
        _ => words.extend(spell_digits(written)),
    }
    let places = if text[end..].starts_with('.') { digits_at(end + 1) } else { 0 };
    if start > 0 && places == 2 {
        return (spell_price(words, text[end + 1..][..places].parse().unwrap_or(0)), end + 1 + places);
    } else if places > 0 {
        let decimals = &text[end + 1..][..places];
        words.extend(std::iter::once("point").chain(spell_digits(decimals)));
        end += 1 + decimals.len();
    }
    let ending: String = text[end..].chars().take_while(char::is_ascii_alphabetic).take(3).collect();
    if let Some(last) = words.last_mut()
        && ["st", "nd", "rd", "th"].contains(&ending.as_str())
    {
        let cardinals = SMALL[1..].iter().chain(&TENS).chain(SCALES.iter().map(|(_, name)| name));
        *last = cardinals.zip(ORDINALS).find(|(cardinal, _)| *cardinal == last).map_or(last, |(_, ordinal)| ordinal);
        end += 2;
    }
    if start > 0 && !words.is_empty() {
        words = spell_price(words, 0);
    }
    (words, end.max(1))
}

/// Adds the units and the cents to the words for a number of dollars.
fn spell_price(mut words: Vec<&'static str>, cents: u64) -> Vec<&'static str> {
    if cents > 0 && (words.is_empty() || words == ["zero"]) {
        words.clear();
        push_cardinal(cents, &mut words);
        words.push(if cents == 1 { "cent" } else { "cents" });
        return words;
    }
    words.push(if words == ["one"] { "dollar" } else { "dollars" });
    if cents > 0 {
        push_cardinal(cents, &mut words);
    }
    words
}

fn spell_digits(digits: &str) -> impl Iterator<Item = &'static str> {
    digits.chars().filter_map(|digit| Some(SMALL[digit.to_digit(10)? as usize]))
}

fn push_year(year: u64, words: &mut Vec<&'static str>) {
    push_cardinal(year / 100, words);
    match year % 100 {
        0 => words.push("hundred"),
        small @ ..10 => words.extend(["oh", SMALL[small as usize]]),
        rest => push_cardinal(rest, words),
    }
}

fn push_cardinal(number: u64, words: &mut Vec<&'static str>) {
    let (name, rest) = match SCALES.iter().find(|(scale, _)| number >= *scale) {
        Some((scale, name)) => {
            push_cardinal(number / scale, words);
            (*name, number % scale)
        }
        None if number >= 20 => (TENS[number as usize / 10 - 2], number % 10),
        None => (SMALL[number as usize], 0),
    };
    words.push(name);
    if rest > 0 {
        push_cardinal(rest, words);
    }
}
