//! Digits as an American would read them.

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

/// The words for the number that ASCII `text` starts with, and how many bytes it takes: at least one.
pub fn spell(text: &str) -> (Vec<&'static str>, usize) {
    let digits_at = |at: usize| text.get(at..).map_or(0, |rest| rest.bytes().take_while(u8::is_ascii_digit).count());
    let start = usize::from(text.starts_with('$'));
    let mut end = start + digits_at(start);
    while end > start && text[end..].starts_with(',') && digits_at(end + 1) == 3 {
        end += 4;
    }
    let (written, mut words) = (&text[start..end], Vec::new());
    match written.replace(',', "").parse::<u64>() {
        Ok(year @ (1100..=1999 | 2010..=2099)) if written.len() == 4 && start == 0 => as_year(year, &mut words),
        Ok(number @ ..1_000_000_000_000) if number == 0 || !written.starts_with('0') => as_number(number, &mut words),
        _ => words.extend(one_by_one(written)),
    }
    if text[end..].starts_with('.') && digits_at(end + 1) > 0 {
        let decimals = &text[end + 1..][..digits_at(end + 1)];
        words.extend(std::iter::once("point").chain(one_by_one(decimals)));
        end += 1 + decimals.len();
    }
    let ending: String = text[end..].chars().take_while(char::is_ascii_alphabetic).take(3).collect();
    if let Some(last) = words.last_mut().filter(|_| ["st", "nd", "rd", "th"].contains(&ending.as_str())) {
        let cardinals = SMALL[1..].iter().chain(&TENS).chain(SCALES.iter().map(|(_, name)| name));
        *last = cardinals.zip(ORDINALS).find(|(cardinal, _)| *cardinal == last).map_or(last, |(_, ordinal)| ordinal);
        end += 2;
    }
    words.extend((start > 0 && !words.is_empty()).then_some(if words == ["one"] { "dollar" } else { "dollars" }));
    (words, end.max(1))
}

fn one_by_one(digits: &str) -> impl Iterator<Item = &'static str> {
    digits.chars().filter_map(|digit| Some(SMALL[digit.to_digit(10)? as usize]))
}

fn as_year(year: u64, words: &mut Vec<&'static str>) {
    as_number(year / 100, words);
    match year % 100 {
        0 => words.push("hundred"),
        small @ ..10 => words.extend(["oh", SMALL[small as usize]]),
        rest => as_number(rest, words),
    }
}

fn as_number(number: u64, words: &mut Vec<&'static str>) {
    let (name, rest) = match SCALES.iter().find(|(scale, _)| number >= *scale) {
        Some((scale, name)) => {
            as_number(number / scale, words);
            (*name, number % scale)
        }
        None if number >= 20 => (TENS[number as usize / 10 - 2], number % 10),
        None => (SMALL[number as usize], 0),
    };
    words.push(name);
    if rest > 0 {
        as_number(rest, words);
    }
}
