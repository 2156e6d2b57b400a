//! Decodes text files in whichever encoding and line ending they were saved with. All bytes become text here.

use crate::assets::{primary_language, written_form};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use moonrig_core::error::{Error, Result, SourceLocation};
use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

/// How many bytes the detector is shown before and after the first that is not UTF-8. It is too slow to read a whole
/// model.
const SAMPLE: (usize, usize) = (256, 16 << 10);
/// The country domain from which the detector takes its prior. A line of a few words often fits several encodings, and
/// this one settles it as Windows-1252.
const PRIOR: Option<&[u8]> = Some(b"uk");
/// Other priors, each with the languages that Windows saves in that country's code page.
const PRIORS: [(&str, &str); 13] = [
    ("cz", "bs cs hr hu pl ro sk sl sq"),
    ("rs", "sr"),
    ("ru", "be bg kk mk ru uk"),
    ("gr", "el"),
    ("tr", "az tr"),
    ("lt", "et lt lv"),
    ("il", "he"),
    ("sa", "ar fa ur"),
    ("th", "th"),
    ("vn", "vi"),
    ("jp", "ja"),
    ("kr", "ko"),
    ("cn", "zh"),
];

/// Decodes bytes as text. A byte order mark decides the encoding, and is dropped; without one, `chardetng` guesses.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    decode_in(bytes, &[]).0
}

/// Decodes text whose languages are known by their checked codes, so that the guess leans to their code page. A wrong
/// prior is worse than none, so languages of several code pages give none. Where a code page was guessed in that way,
/// its name is returned too.
pub fn decode_in<'a>(bytes: &'a [u8], languages: &[&str]) -> (Cow<'a, str>, Option<&'static str>) {
    // Every code page can hold English.
    let mut priors = languages.iter().filter(|code| primary_language(code) != "en").map(|code| prior_of(code));
    let prior = priors.next().unwrap_or(PRIOR).filter(|first| priors.all(|other| other == Some(first)));
    let (text, encoding, _) = detector(bytes).guess(prior, Utf8Detection::Allow).decode(bytes);
    (text, (prior.is_none() && !encoding.can_encode_everything()).then(|| encoding.name()))
}

fn prior_of(code: &str) -> Option<&'static [u8]> {
    let (language, is_traditional) = written_form(code);
    if is_traditional {
        return Some(b"tw");
    }
    let country = PRIORS.iter().find(|(_, languages)| languages.split(' ').any(|known| known == language));
    country.map(|(domain, _)| domain.as_bytes()).or(PRIOR)
}

/// Encodes an edit of `original` for saving. It keeps a legacy encoding, so that a wrong guess changes no other line,
/// and is UTF-8 otherwise. Returns `None` if `original` has bytes that are not text.
pub fn encode_like(original: &[u8], edited: &str) -> Option<Vec<u8>> {
    let (_, encoding, is_damaged) = detector(original).guess(PRIOR, Utf8Detection::Allow).decode(original);
    let (bytes, _, lacks_a_letter) = encoding.encode(edited);
    (!is_damaged).then(|| if lacks_a_letter { edited.into() } else { bytes.into() })
}

/// Replaces ASCII text, at `range` of what [`decode`] gives, with other ASCII text. Every other byte stays as it is,
/// whatever the encoding, and even where the file has bytes that are not text. The range must not be empty.
pub fn splice(original: &[u8], range: std::ops::Range<usize>, replacement: &str) -> Vec<u8> {
    let (text, encoding, _) = detector(original).guess(PRIOR, Utf8Detection::Allow).decode(original);
    let encode = |letter: u8| match encoding.name() {
        "UTF-16LE" => vec![letter, 0],
        "UTF-16BE" => vec![0, letter],
        _ => vec![letter],
    };
    // The range ends where the shortest start of the file that decodes to all of it does.
    let (mut short, mut end) = (0, original.len());
    while short + 1 < end {
        let middle = short.midpoint(end);
        if encoding.decode(&original[..middle]).0.starts_with(&text[..range.end]) {
            end = middle
        } else {
            short = middle
        }
    }
    let start = end - range.len() * encode(b'0').len();
    [&original[..start], &replacement.bytes().flat_map(encode).collect::<Vec<_>>(), &original[end..]].concat()
}

/// Prepares a detector for `bytes`. It is shown nothing of valid UTF-8, and then answers UTF-8.
fn detector(bytes: &[u8]) -> EncodingDetector {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    if let Err(error) = str::from_utf8(bytes) {
        let end = bytes.len().min(error.valid_up_to() + SAMPLE.1);
        detector.feed(&bytes[error.valid_up_to().saturating_sub(SAMPLE.0)..end], end == bytes.len());
    }
    detector
}

/// Decodes the transcript of a spoken line. Any text would be spoken, so one that was misread is refused here.
pub fn transcript(bytes: &[u8], path: &Path, language: Option<&str>) -> Result<Arc<str>> {
    let (text, _) = decode_in(bytes, language.as_slice());
    if text.trim_end_matches('\0').contains('\0') {
        let cause = "this is not plain text, or is UTF-16 with no byte order mark; save it as UTF-8";
        return Err(Error::new(cause).in_file(path.display()));
    }
    Ok(text.into())
}

/// Splits text into lines without their endings, which may be LF, CRLF or CR.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split_terminator(if text.contains('\n') { '\n' } else { '\r' }).map(|line| line.trim_end_matches('\r'))
}

/// Checks the heading and version of a file in one of moonrig's formats, and returns the lines after them. They are
/// trimmed, and blanks and `#` comments are left out.
pub fn versioned_lines<'a>(
    text: &'a str,
    path: &Path,
    heading: &str,
    newest: u32,
) -> Result<impl Iterator<Item = (SourceLocation, &'a str)> + use<'a>> {
    let file = path.display().to_string();
    let location = move |line| SourceLocation { file: file.clone(), line: Some(line) };
    let numbered = (1..).map(location.clone()).zip(lines(text).map(str::trim));
    let mut lines = numbered.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
    let (at, first) = lines.next().unwrap_or((location(1), ""));
    let cause = match first
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .strip_prefix(heading)
        .map(|rest| rest.trim().parse::<u32>())
    {
        Some(Ok(version)) if (1..=newest).contains(&version) => return Ok(lines),
        Some(Ok(version)) if version > newest => {
            format!("this is version {version} of its format, from a newer moonrig; this one reads up to {newest}")
        }
        _ => format!("expected '{heading} {newest}' at the start; is this the right file?"),
    };
    Err(Error::new(cause).at(&at))
}

/// Cuts text to at most `longest` characters, and adds an ellipsis if there were more.
pub fn shortened(text: &str, longest: usize) -> String {
    text.char_indices().nth(longest).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_few_words_read_alike_in_every_encoding_that_windows_saves() {
        let windows_1252 = |letter: char| match "€…‘’“”–—œ".chars().position(|other| other == letter) {
            Some(at) => b"\x80\x85\x91\x92\x93\x94\x96\x97\x9c"[at],
            None => letter as u8,
        };
        let lines = "we’ll|We’ll go.|I’m|I’d|don’t|it’s|you’re|we’ve|’em|o’clock|“Hi”|‘No’|Wait…|yes—no|1–2|£5|5 €|café|naïve|Zoë|\
            señor|déjà vu|Tête|Hüfte|Fuß|Épaule|cœur|São João|Åsa|Bjørn|20°|a\u{a0}b|¿Qué?|façade|crème brûlée|Knöchel_L|© 2020";
        let mut wrong = Vec::new();
        for line in lines.split('|').flat_map(|line| [line.to_owned(), format!("{line}\r\n")]) {
            let marked = format!("\u{feff}{line}");
            let forms: [Vec<u8>; 5] = [
                line.chars().map(windows_1252).collect(),
                line.clone().into(),
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                marked.into(),
            ];
            wrong.extend(forms.iter().map(|bytes| decode(bytes).into_owned()).filter(|text| *text != line));
        }
        assert_eq!(wrong, [""; 0]);
    }

    #[test]
    fn other_code_pages_are_told_from_a_sentence() {
        let japanese = b"\x82\xb1\x82\xf1\x82\xc9\x82\xbf\x82\xcd\x81\x41\x90\xa2\x8a\x45\x81\x42";
        let russian = b"\xcf\xf0\xe8\xe2\xe5\xf2, \xea\xe0\xea \xf3 \xf2\xe5\xe1\xff \xe4\xe5\xeb\xe0?";
        assert_eq!([decode(japanese), decode(russian)], ["こんにちは、世界。", "Привет, как у тебя дела?"]);
    }

    #[test]
    fn a_word_or_two_in_a_known_language_is_read_in_its_code_page() {
        let cases = [
            ("pl", "windows-1250", "Cześć!|Stój!|Dziękuję.|Proszę|Są tu.|Źle|Już idę|Zła|Coś?|Żyj"),
            ("cs", "windows-1250", "Děkuji.|Proč?|Stůj!|Dobře|Teď|Pojď sem|Slyšíš?"),
            ("hu", "windows-1250", "Ő az.|Tűz!|Előre!|Köszönöm"),
            ("hr", "windows-1250", "Noć|Čekaj!|Dođi"),
            ("ru", "windows-1251", "Нет!|Я|Ещё|Стой!"),
            ("uk", "windows-1251", "Так|Її"),
            ("el", "windows-1253", "Ναι|Όχι|Γεια"),
            ("tr", "windows-1254", "Hayır|Sağ ol|Ateş!|İyi"),
            ("lt", "windows-1257", "Ačiū|Eikš"),
            ("he", "windows-1255", "כן|שלום"),
            ("ar", "windows-1256", "نعم|لا"),
            ("ja", "shift_jis", "はい|何？|行け|敵"),
            ("ko", "euc-kr", "네|안녕|가자"),
            ("zh-cn", "gbk", "好|你好|快走"),
            ("zh-tw", "big5", "好|你好|快走|謝謝"),
            ("de", "windows-1252", "Tschüß|Öl"),
            ("pl", "utf-8", "Cześć!|é"),
        ];
        let mut wrong = Vec::new();
        for (language, label, lines) in cases {
            let encoding = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap();
            for text in lines.split('|').flat_map(|line| [line.to_owned(), format!("id,{language}\r\na,{line}\r\n")]) {
                let read = decode_in(&encoding.encode(&text).0, &[language]).0.into_owned();
                wrong.extend((read != text).then_some((text, read)));
            }
        }
        assert_eq!(wrong, []);
    }

    #[test]
    fn a_long_text_is_told_by_a_letter_far_into_it_and_utf8_is_not_copied() {
        let numbers = "0.5 ".repeat(50_000);
        let text = format!("{numbers}Tête {numbers}");
        assert_eq!(decode(&text.chars().map(|letter| letter as u8).collect::<Vec<_>>()), text);
        assert!(matches!(decode(text.as_bytes()), Cow::Borrowed(_)));
    }
}
