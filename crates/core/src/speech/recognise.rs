//! Recognises a recording's visemes: by Viterbi decoding from the sound alone, or by forced alignment of its
//! transcript.
//!
//! Every sound gets cues. A transcript that does not match is reported and ignored.

use super::Sound;
use super::align::align;
use super::cues::{Cue, Cues};
use super::decode::{Span, decode};
use super::ipa::Segment;
use super::music::without_music;
use super::network::{LogProbs, phone_log_probs};
use super::phone::{Phone, Viseme};
use super::spectrum::{FRAME_RATE, spectrum};
use super::words::{Word, Wording};
use crate::math::Portable;
use serde::{Deserialize, Serialize};

/// What the recogniser made of a recording.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Recognition {
    /// The viseme track, which lasts as long as the sound.
    pub cues: Cues,
    /// Whether the transcript is not what the sound says, so that the cues come from the sound alone.
    pub is_mismatch: bool,
    /// When each of the transcript's words starts and ends, in seconds. It is empty after a mismatch.
    pub(super) words: Vec<[f64; 2]>,
}

impl Recognition {
    /// The warning to give a user whose transcript does not match its sound.
    pub const MISMATCH_WARNING: &str = "the transcript does not fit the sound, so the mouth follows the sound alone; \
        it must hold the words that are said, in English or in the language that is given";
}

/// Recognises a recording's visemes, with the help of its transcript if there is one.
pub fn recognise(sound: &Sound, wording: Option<&Wording>) -> Recognition {
    // A transcript such as "[laughs]" says nothing of the sound. A blank one is a mistake, and does not fit.
    let words = wording.map(Wording::words).filter(|words| !words.is_empty() || wording.is_some_and(Wording::is_blank));
    recognise_words(sound, words.as_deref())
}

/// Runs the network on a recording. Returns `None` for silence.
pub(super) fn hear(sound: &Sound) -> Option<Vec<LogProbs>> {
    let spectrum = if cfg!(feature = "recogniser") { spectrum(sound) } else { None };
    spectrum.map(|spectrum| phone_log_probs(&spectrum))
}

/// A sound of a transcript is shown as its variant if it is heard so with more than this probability.
const PLAINLY_HEARD: f32 = 0.6;

/// Aligns `words` to the sound. Without them, or if they don't match, it decodes phones from the sound alone.
pub(super) fn recognise_words(sound: &Sound, words: Option<&[Word]>) -> Recognition {
    let Some(log_probs) = sound.heard() else {
        let cues = Cues::new([Cue::new(0.0, sound.duration(), Viseme::Sil)]);
        return Recognition { cues, is_mismatch: words.is_some_and(|words| !words.is_empty()), words: Vec::new() };
    };
    let Some(aligned) = words.and_then(|words| align(&log_probs, words)) else {
        let spans = without_music(decode(&log_probs, 0..log_probs.len()), &log_probs);
        let cues = Cues::new(spans.iter().map(|span| cue(span, Some(&log_probs))));
        return Recognition { cues, is_mismatch: words.is_some(), words: Vec::new() };
    };
    let log_probs = &log_probs[..];
    let cues = aligned.iter().flat_map(|segment| {
        let word = segment.word.zip(words).filter(|_| segment.is_as_written).map(|(index, words)| &words[index]);
        segment.spans.iter().enumerate().map(move |(index, span)| {
            let cue = cue(span, (!segment.is_as_written).then_some(log_probs));
            let Some(word) = word else { return cue };
            let is_heard = |variant: &Viseme| {
                let looks_so = |it: Viseme| it == *variant || (it.is_rounded() && variant.is_rounded());
                mean_of(&log_probs[span.1.clone()], |phone| looks_so(phone.viseme()).into()) > PLAINLY_HEARD
            };
            match word.segments.get(index).and_then(Segment::variant).filter(is_heard) {
                Some(variant) => Cue::new(cue.start, cue.end, variant),
                None => word.cue(index, span.0, cue.start, cue.end),
            }
        })
    });
    let times = aligned.iter().filter(|segment| segment.word.is_some()).filter_map(|segment| {
        Some([segment.spans.first()?.1.start, segment.spans.last()?.1.end].map(|frame| frame as f64 / FRAME_RATE))
    });
    Recognition { cues: Cues::new(cues), is_mismatch: false, words: times.collect() }
}

/// Turns a span into a cue. Given `doubt`, the frames' probabilities, the mouth opens as far as all the likely phones
/// would on average.
fn cue((phone, frames): &Span, doubt: Option<&[LogProbs]>) -> Cue {
    let cue = Cue::of_phone(frames.start as f64 / FRAME_RATE, frames.end as f64 / FRAME_RATE, *phone);
    if let Some(log_probs) = doubt
        && *phone != Phone::SILENCE
        && !cue.viseme.is_closure()
    {
        // The ends of a span are mixed with its neighbours, which the blend sees to.
        let edge = frames.len() / 4;
        return Cue { open: mean_of(&log_probs[frames.start + edge..frames.end - edge], Phone::openness), ..cue };
    }
    cue
}

/// The mean of a measure over some frames, with each phone weighted by its probability.
fn mean_of(log_probs: &[LogProbs], measure: impl Fn(Phone) -> f32) -> f32 {
    let of_frame = |log_probs: &LogProbs| {
        Phone::all().map(|phone| log_probs[phone.index()].portable_exp() * measure(phone)).sum::<f32>()
    };
    log_probs.iter().map(of_frame).sum::<f32>() / log_probs.len().max(1) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn silence_and_steady_noise_leave_the_mouth_shut() {
        let mut random = fastrand::Rng::with_seed(3);
        for level in [0.0, 0.001, 0.2] {
            let sound = Sound::from_samples(16_000, 1, (0..24_000).map(|_| level * (random.f32() - 0.5)));
            let result = recognise(&sound, Some(&Wording::English("hello there".into())));
            assert!(
                result.is_mismatch
                    && (0..150).all(|frame| result.cues.openness((f64::from(frame) + 0.5) / 100.0) == 0.0),
                "{level}"
            );
        }
    }

    #[test]
    fn chords_leave_the_mouth_shut() {
        let chords = [[261.6, 329.6, 392.0], [220.0, 261.6, 329.6], [174.6, 220.0, 261.6], [196.0, 246.9, 293.7]];
        let sample = |index: usize| {
            let time = (index % 12_000) as f32 / 16_000.0;
            let partial = |hz: f32, order: f32| (std::f32::consts::TAU * hz * order * time).portable_sin() / order;
            let note = |hz: &f32| [1.0, 2.0, 3.0, 4.0].map(|order| partial(*hz, order)).iter().sum::<f32>();
            0.1 * (-2.0 * time).portable_exp() * chords[index / 12_000].iter().map(note).sum::<f32>()
        };
        let cues = recognise(&Sound::from_samples(16_000, 1, (0..48_000).map(sample)), None).cues;
        assert!(cues.list().iter().all(|cue| cue.open == 0.0), "{cues:?}");
    }

    #[test]
    fn any_rate_or_length_can_be_result() {
        for (rate, count) in [(1, 3), (7, 1), (100, 20), (16_000, 1), (16_000, 500), (44_100, 3000)] {
            let sound = Sound::from_samples(rate, 1, (0..count).map(|index| (index as f32 + 1.0).portable_sin()));
            assert!(recognise(&sound, Some(&Wording::English("a".into()))).cues.duration() >= sound.duration() - 1e-6);
        }
    }
}
