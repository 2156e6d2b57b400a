//! A recording's cues: from the sound alone, or timed from its transcript.

use super::Sound;
use super::align::align;
use super::cues::{Cue, Cues};
use super::decode::{Span, decode, likely_openness};
use super::network::{Odds, odds};
use super::phone::{Phone, Viseme};
use super::spectrum::{FRAME_RATE, spectrum};
use super::words::{Word, words};

#[derive(Debug, Default)]
pub struct Heard {
    pub cues: Cues,
    /// The transcript is not what the sound says, so the cues are from the sound alone.
    pub misfits: bool,
    /// Seconds: where each of the transcript's words starts and ends, unless it misfits.
    pub words: Vec<[f64; 2]>,
}

impl Heard {
    pub const MISFIT: &str = "the transcript does not fit the sound, so the mouth follows the sound alone; \
        it must be in English, and hold the words that are said";
}

pub fn hear(sound: &Sound, text: Option<&str>) -> Heard {
    // A transcript such as "[laughs]" says nothing of the sound. A blank one is a mistake, and does not fit.
    let is_wordless = |text: &&str| !text.trim().is_empty() && words(text).is_empty();
    hear_words(sound, text.filter(|text| !is_wordless(text)).map(words).as_deref())
}

pub(super) fn hear_words(sound: &Sound, words: Option<&[Word]>) -> Heard {
    let Some(odds) = spectrum(sound).map(|spectrum| odds(&spectrum)) else {
        let cues = Cues::new([Cue::new(0.0, sound.duration(), Viseme::Sil)]);
        return Heard { cues, misfits: words.is_some_and(|words| !words.is_empty()), words: Vec::new() };
    };
    let Some(aligned) = words.and_then(|words| align(&odds, words)) else {
        let cues = Cues::new(decode(&odds, 0..odds.len()).iter().map(|span| cue(span, Some(&odds))));
        return Heard { cues, misfits: words.is_some(), words: Vec::new() };
    };
    let odds = &odds[..];
    let cues =
        aligned.iter().flat_map(|own| own.spans.iter().map(|span| cue(span, (!own.is_as_written).then_some(odds))));
    let times = aligned.iter().filter(|own| own.word.is_some()).filter_map(|own| {
        Some([own.spans.first()?.1.start, own.spans.last()?.1.end].map(|frame| frame as f64 / FRAME_RATE))
    });
    Heard { cues: Cues::new(cues), misfits: false, words: times.collect() }
}

/// Where the phone is in doubt, the mouth opens as far as all the likely ones would on average.
fn cue((phone, frames): &Span, doubt: Option<&[Odds]>) -> Cue {
    let cue = Cue::of_phone(frames.start as f64 / FRAME_RATE, frames.end as f64 / FRAME_RATE, *phone);
    match doubt.filter(|_| *phone != Phone::SILENCE && !cue.viseme.is_closure()) {
        // The ends of a span are shared with its neighbours, which the blend sees to.
        Some(odds) => {
            let edge = frames.len() / 4;
            Cue { open: likely_openness(&odds[frames.start + edge..frames.end - edge]), ..cue }
        }
        None => cue,
    }
}
