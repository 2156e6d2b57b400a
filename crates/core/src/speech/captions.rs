//! Cuts a line's words into subtitles.

use super::Timed;
use super::normalise::is_unspaced;
use std::ops::Range;

/// The most letters in a caption, which are two lines of 42.
const LONGEST_CAPTION: usize = 84;
/// A caption ends with its sentence once it has this many letters.
const SHORTEST_CAPTION: usize = 25;
/// The most seconds that a caption stays after its last word.
const LINGER: f64 = 0.6;
/// A word with a full stop and no more bytes than this, such as "Dr.", ends no sentence.
const LONGEST_ABBREVIATION: usize = 3;

/// `chunks` has each word's place in `text`, and its times. `shown` has the marks to put back, each with its place.
pub fn captions(
    text: &str,
    shown: &[(usize, &str)],
    chunks: &[(Range<usize>, Range<f64>)],
    duration: f64,
) -> Vec<Timed> {
    let width = |text: &str| text.chars().map(|letter| 1 + usize::from(is_unspaced(letter))).sum::<usize>();
    let mut captions = Vec::new();
    let mut first = 0;
    for (index, (chunk, span)) in chunks.iter().enumerate() {
        let (start, next) = (chunks[first].0.start, chunks.get(index + 1));
        let so_far = &text[start..chunk.end];
        let is_full = next.is_none_or(|(next, _)| width(&text[start..next.end]) > LONGEST_CAPTION);
        let is_abbreviation = chunk.len() <= LONGEST_ABBREVIATION && so_far.ends_with('.');
        let ends_sentence = so_far.ends_with(['.', '!', '?', '…', '。', '！', '？'])
            && !is_abbreviation
            && width(so_far) >= SHORTEST_CAPTION;
        let ends_clause = so_far.ends_with([',', ';', ':', '，', '、']) && width(so_far) >= 2 * SHORTEST_CAPTION;
        if is_full || ends_sentence || ends_clause {
            let end = (span.end + LINGER).min(next.map_or(duration, |(_, next)| next.start));
            let from = first.checked_sub(1).map_or(0, |last| chunks[last].0.end);
            let written = with_marks(text, from..next.map_or(usize::MAX, |_| chunk.end), shown);
            let words = written.split_whitespace().collect::<Vec<_>>().join(" ");
            captions.push(Timed { text: words.into(), start: chunks[first].1.start, end });
            first = index + 1;
        }
    }
    captions.retain(|caption| caption.end > caption.start);
    captions
}

/// Returns a range of `text` with its marks in place. The range may run past the end.
fn with_marks(text: &str, range: Range<usize>, marks: &[(usize, &str)]) -> String {
    let (mut written, mut from) = (String::new(), range.start);
    let later = &marks[marks.partition_point(|(offset, _)| *offset < range.start)..];
    for (offset, mark) in later.iter().take_while(|(offset, _)| *offset < range.end) {
        written.extend([&text[from.min(*offset)..*offset], mark]);
        // A space may stand where square brackets were. One before a word is kept, as it may be the writer's own.
        let is_spare = text[*offset..].strip_prefix(' ').is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
        from = offset + usize::from(mark.starts_with('[') && is_spare);
    }
    written + &text[from..range.end.clamp(from, text.len())]
}
