//! When a line's written words are said, with the tags among them and the captions that show them.

use super::captions::captions;
use super::normalise::{is_shown, is_unspaced, marked_text};
use super::outburst::{Outburst, OutburstMotion};
use super::words::{Wording, words};
use std::ops::Range;
use std::sync::Arc;

/// An emotion by name, with its intensity from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Mood {
    /// The emotion's name, in lower case.
    pub emotion: Arc<str>,
    /// How much of it shows, from 0 to 1.
    pub intensity: f64,
}

/// Some text of a line, and the seconds into the line that it spans.
#[derive(Clone, Debug, PartialEq)]
pub struct Timed {
    /// A word without its punctuation, a cue's name, or a caption.
    pub text: Arc<str>,
    /// When it starts.
    pub start: f64,
    /// When it ends.
    pub end: f64,
}

/// What a line's text says happens when. Each list is in order of time.
#[derive(Debug, Default)]
pub struct Timing {
    /// The words as they are written.
    pub words: Vec<Timed>,
    /// The tags such as `{cue=door}`.
    pub cues: Vec<Timed>,
    /// The subtitles.
    pub captions: Vec<Timed>,
    /// The emotions that tags and stage directions set, each with when it holds. A later one overrides an earlier.
    pub moods: Vec<(Range<f64>, Mood)>,
    /// The laughs and sighs, each with when it starts.
    outbursts: Vec<(f64, Outburst)>,
    /// The first tag that starts as a cue or an emotion does, but has no `=`.
    pub mistyped_tag: Option<Arc<str>>,
}

impl Timing {
    /// Times `text`. `spoken` has the start and end of each word of `wording`, or else of all the speech.
    pub(super) fn new(text: &str, wording: Option<&Wording>, spoken: &[[f64; 2]], duration: f64) -> Self {
        let (plain, marks) = marked_text(text);
        let chunks = chunks(&plain);
        let written = || chunks.iter().map(|chunk| &plain[chunk.clone()]);
        let weights: Vec<f64> = match wording {
            Some(Wording::English(_)) if spoken.len() > 1 => written().map(|chunk| words(chunk).len() as f64).collect(),
            Some(_) if spoken.len() > 1 => spoken_shares(&written().collect::<Vec<_>>(), spoken.len()),
            _ => {
                written().map(|chunk| chunk.chars().filter(|letter| letter.is_alphanumeric()).count() as f64).collect()
            }
        };
        let total = weights.iter().sum::<f64>().max(1.0);
        let time = |before: f64, is_end: bool| {
            // The rounding keeps a sum of shares that should be whole from falling into the spoken word before.
            let place = (1e6 * before * spoken.len() as f64 / total).round() / 1e6;
            let index = if is_end { place.ceil() - 1.0 } else { place.floor() }.min(spoken.len() as f64 - 1.0).max(0.0);
            spoken.get(index as usize).map_or(0.0, |[start, end]| start + (end - start) * (place - index))
        };
        let mut before = 0.0;
        let span = |weight: f64| {
            before += weight;
            let start = time(before - weight, false);
            start..time(before, true).max(start)
        };
        let timed: Vec<(Range<usize>, Range<f64>)> = chunks.into_iter().zip(weights.into_iter().map(span)).collect();
        let word = |(chunk, span): &(Range<usize>, Range<f64>)| {
            let text =
                plain[chunk.clone()].trim_matches(|letter: char| !letter.is_alphanumeric() && !is_accent(letter));
            (!text.is_empty()).then(|| Timed { text: text.into(), start: span.start, end: span.end })
        };
        let has_bbcode = text.contains("[/");
        let shown: Vec<(usize, &str)> = marks.iter().copied().filter(|(_, mark)| is_shown(mark, has_bbcode)).collect();
        let words = timed.iter().filter_map(word).collect();
        let mut timing = Self { words, captions: captions(&plain, &shown, &timed, duration), ..Self::default() };
        for (offset, mark) in marks {
            let next = timed.partition_point(|(chunk, _)| chunk.end <= offset);
            let pause = next.checked_sub(1).map_or(0.0, |last| timed[last].1.end);
            timing.add_mark(mark, pause..timed.get(next).map_or(pause, |(_, span)| span.start));
        }
        timing
    }

    /// Adds a tag or a direction that stands in a pause between two words. Any other markup is passed over.
    fn add_mark(&mut self, mark: &str, pause: Range<f64>) {
        let inside = mark.trim_matches(['{', '}', '[', ']', '(', ')', '*', ' ']);
        match inside.split_once('=').filter(|_| mark.starts_with('{')).map(|(key, value)| (key.trim(), value.trim())) {
            Some(("cue", name)) => self.cues.push(Timed { text: name.into(), start: pause.end, end: pause.end }),
            Some(("emotion", value)) => {
                let (name, intensity) = value.split_once(' ').unwrap_or((value, ""));
                let intensity = intensity.trim().parse().ok().filter(|number: &f64| number.is_finite()).unwrap_or(1.0);
                let mood = Mood { emotion: name.to_lowercase().into(), intensity: intensity.clamp(0.0, 1.0) };
                self.moods.push((pause.start..f64::INFINITY, mood));
            }
            None if mark.starts_with('{') && matches!(inside.split([' ', ':']).next(), Some("cue" | "emotion")) => {
                self.mistyped_tag.get_or_insert(mark.into());
            }
            _ if mark.starts_with(['[', '(', '*']) => {
                if let Some(outburst) = Outburst::named_in(inside) {
                    self.moods.push((pause.start..pause.start + Outburst::LENGTH, outburst.mood()));
                    self.outbursts.push((pause.start, outburst));
                }
            }
            _ => {}
        }
    }

    /// What laughs and sighs do `time` seconds into the line. Where several overlap, the strongest shows.
    pub fn outburst_at(&self, time: f64) -> OutburstMotion {
        let begun = self.outbursts[..self.outbursts.partition_point(|(start, _)| *start < time)].iter().rev();
        let motions =
            begun.take_while(|(start, _)| time - start < Outburst::LENGTH).map(|(start, it)| it.motion(time - start));
        motions.max_by(|a, b| a.open.total_cmp(&b.open)).unwrap_or_default()
    }

    /// The caption that shows `time` seconds into the line.
    pub fn caption_at(&self, time: f64) -> Option<&Arc<str>> {
        let caption = self.captions.get(self.captions.partition_point(|caption| caption.end <= time))?;
        (caption.start <= time).then_some(&caption.text)
    }
}

/// Guesses how many of a pronouncer's words each written one became. In Japanese those are syllables. A number or a kanji
/// may become any count, so they share whatever the others leave.
fn spoken_shares(written: &[&str], spoken: usize) -> Vec<f64> {
    /// The kana that add no syllable.
    const SILENT: &str = "ぁぃぅぇぉゃゅょっんァィゥェォャュョッンー";
    let is_kana = |letter: char| is_unspaced(letter) && letter < '\u{3400}';
    let is_japanese = written.iter().any(|word| word.contains(is_kana));
    let sure_and_loose = |word: &&str| {
        let count = |is_counted: fn(&char) -> bool| word.chars().filter(is_counted).count() as f64;
        match word.chars().find(|letter| letter.is_alphanumeric()) {
            None => (0.0, 0.0),
            Some(letter) if is_kana(letter) => (f64::from(u8::from(!SILENT.contains(letter))), 0.0),
            Some(letter) if is_unspaced(letter) && is_japanese => (0.0, 1.5),
            _ if word.contains(|letter: char| letter.is_ascii_digit()) => (0.0, 1.5 * count(char::is_ascii_digit)),
            _ if is_japanese => (0.0, 0.6 * count(|letter| letter.is_alphanumeric())),
            _ => (1.0, 0.0),
        }
    };
    let (sure, loose) = written.iter().map(sure_and_loose).fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    let scale = if loose > 0.0 { f64::max((spoken as f64 - sure) / loose, 0.1) } else { 0.0 };
    written.iter().map(sure_and_loose).map(|(sure, loose)| sure + loose * scale).collect()
}

/// Whether it is an accent or a kana's voicing mark that is stored apart from its letter, as macOS may write one.
fn is_accent(letter: char) -> bool {
    matches!(letter, '\u{300}'..='\u{36f}' | '\u{3099}' | '\u{309a}')
}

/// Splits text at its spaces. In a script that has none, each letter is a word, with the punctuation after it.
fn chunks(text: &str) -> Vec<Range<usize>> {
    let mut chunks: Vec<Range<usize>> = Vec::new();
    let mut is_parted = true;
    for (at, letter) in text.char_indices().filter(|(_, letter)| !letter.is_whitespace()) {
        let starts_word = letter.is_alphanumeric() && (is_parted || is_unspaced(letter));
        match chunks.last_mut() {
            Some(last) if last.end == at && !starts_word => last.end += letter.len_utf8(),
            _ => chunks.push(at..at + letter.len_utf8()),
        }
        let is_first = chunks.last().is_some_and(|last| last.start == at);
        is_parted = is_unspaced(letter) || (is_parted && !is_first && !letter.is_alphanumeric());
    }
    chunks
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Times a text in which each of `count` spoken words lasts half a second, and starts on a whole one.
    fn timed(text: &str, wording: &Wording, count: u32) -> Timing {
        let spoken: Vec<_> = (1..=count).map(|second| [second.into(), f64::from(second) + 0.5]).collect();
        Timing::new(text, Some(wording), &spoken, f64::from(count) + 1.0)
    }

    fn spelled(list: &[Timed]) -> String {
        list.iter().map(|it| format!("{} {}-{}", it.text, it.start, it.end)).collect::<Vec<_>>().join(" | ")
    }

    #[test]
    fn written_words_tags_and_captions_take_the_times_of_the_spoken_words() {
        let text = "[laughs] It's my <b>21st</b> birthday today. {cue=door}{emotion=Sad 0.5}“Go” - now!";
        let timing = timed(text, &Wording::English(text.into()), 8);
        let words = "It's 1-1.5 | my 2-2.5 | 21st 3-4.5 | birthday 5-5.5 | today 6-6.5 | Go 7-7.5 | now 8-8.5";
        assert_eq!(spelled(&timing.words), words);
        assert_eq!(spelled(&timing.cues), "door 7-7");
        assert_eq!(spelled(&timing.captions), "It's my 21st birthday today. 1-7 | “Go” - now! 7-9");
        let moods: Vec<_> =
            timing.moods.iter().map(|(span, mood)| (span.start, &*mood.emotion, mood.intensity)).collect();
        assert_eq!(moods, [(0.0, "happy", 1.0), (6.5, "sad", 0.5)]);
    }

    #[test]
    fn an_accent_that_is_stored_apart_stays_with_its_word() {
        let text = "Cafe\u{301}!";
        assert_eq!(spelled(&timed(text, &Wording::English(text.into()), 1).words), "Cafe\u{301} 1-1.5");
    }

    #[test]
    fn a_number_or_a_kanji_takes_the_spoken_words_that_the_others_leave() {
        let pronounced = Wording::Pronounced { ipa: "".into() };
        assert_eq!(
            spelled(&timed("Nur 1250 Gold, bitte", &pronounced, 7).words),
            "Nur 1-1.5 | 1250 2-5.5 | Gold 6-6.5 | bitte 7-7.5"
        );
        assert_eq!(spelled(&timed("私は{cue=a}しゃべる", &pronounced, 7).cues), "a 5-5");
    }

    #[test]
    fn a_caption_keeps_keys_and_variables_and_goes_on_past_an_abbreviation() {
        let text = "[Laughs] Press [E], {player_name}{cue=x}, for the [B]Mk.[/B] II and the [Iron Key]";
        let timing = timed(text, &Wording::English(text.into()), 8);
        let captions: Vec<&str> = timing.captions.iter().map(|caption| &*caption.text).collect();
        assert_eq!(captions, ["Press [E], {player_name}, for the Mk. II and the [Iron Key]"]);
    }

    #[test]
    fn a_key_that_is_named_like_a_style_keeps_its_spaces() {
        let text = "Hold [B] or [X] now";
        assert_eq!(&*timed(text, &Wording::English(text.into()), 3).captions[0].text, text);
    }

    #[test]
    fn each_chinese_character_is_a_word() {
        let timing = timed("你好，OK我。", &Wording::Pronounced { ipa: "ni xau okei wo".into() }, 4);
        assert_eq!(spelled(&timing.words), "你 1-1.5 | 好 2-2.5 | OK 3-3.5 | 我 4-4.5");
        assert_eq!(spelled(&timing.captions), "你好，OK我。 1-5");
    }

    #[test]
    fn any_text_has_times_in_order() {
        let pieces =
            ["a", " ", "21", "{cue=x}", "[sighs]", ".", "-", "好", "é", "\n", "{emotion=}", "&", "<i>", "[É]", "{a_b}"];
        let mut random = fastrand::Rng::with_seed(21);
        for _ in 0..500 {
            let text: String = (0..random.usize(..60)).filter_map(|_| random.choice(pieces)).collect();
            let timing = timed(&text, &Wording::English(text.as_str().into()), random.u32(..9));
            for list in [&timing.words, &timing.cues, &timing.captions] {
                assert!(list.is_sorted_by(|a, b| a.start <= b.start), "{text}");
                assert!(list.iter().all(|it| (0.0..=it.end).contains(&it.start)), "{text}");
            }
        }
    }
}
