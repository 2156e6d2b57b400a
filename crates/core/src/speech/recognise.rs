//! Recognises a recording's visemes: by Viterbi decoding from the sound alone, or by forced alignment of its
//! transcript.
//!
//! Every sound gets cues. A transcript that does not match is reported and ignored.

use super::Sound;
use super::align::align;
use super::cues::{Cue, Cues};
use super::ipa::Segment;
use super::network::{LogProbs, phone_log_probs};
use super::phone::{PHONES, Phone, VISEMES, Viseme};
use super::spectrum::{FRAME_RATE, spectrum};
use super::words::{Word, Wording};
use crate::math::Portable;
use serde::{Deserialize, Serialize};
use std::ops::Range;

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
        it must hold the words that are said, and needs a language unless it is in English";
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

/// A vowel that a pronouncer took for unstressed is shown rounded if it is heard so with more than this probability.
/// Spelling seldom marks stress, and a Russian "o" is rounded only when it has it.
const PLAINLY_ROUNDED: f32 = 0.6;

/// Aligns `words` to the sound. Without them, or if they don't match, it decodes phones from the sound alone.
pub(super) fn recognise_words(sound: &Sound, words: Option<&[Word]>) -> Recognition {
    let Some(log_probs) = sound.heard() else {
        let cues = Cues::new([Cue::new(0.0, sound.duration(), Viseme::Sil)]);
        return Recognition { cues, is_mismatch: words.is_some_and(|words| !words.is_empty()), words: Vec::new() };
    };
    let Some(aligned) = words.and_then(|words| align(&log_probs, words)) else {
        let cues = Cues::new(decode(&log_probs, 0..log_probs.len()).iter().map(|span| cue(span, Some(&log_probs))));
        return Recognition { cues, is_mismatch: words.is_some(), words: Vec::new() };
    };
    let log_probs = &log_probs[..];
    let cues = aligned.iter().flat_map(|segment| {
        let word = segment.word.zip(words).filter(|_| segment.is_as_written).map(|(index, words)| &words[index]);
        segment.spans.iter().enumerate().map(move |(index, span)| {
            let cue = cue(span, (!segment.is_as_written).then_some(log_probs));
            let Some(word) = word else { return cue };
            let is_misread = word.segments.get(index).is_some_and(Segment::is_reduced)
                && mean_of(&log_probs[span.1.clone()], |phone| phone.viseme().is_rounded().into()) > PLAINLY_ROUNDED;
            if is_misread {
                Cue::new(cue.start, cue.end, Viseme::Oh)
            } else {
                word.cue(index, span.0, cue.start, cue.end)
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

/// A phone, and the frames that it lasts for.
pub type Span = (Phone, Range<usize>);

/// The fewest frames that a phone lasts. Anything shorter is a flicker.
pub const MIN_PHONE_FRAMES: usize = 3;
/// The cost of starting a new phone, in log probability.
const CHANGE_COST: f32 = 2.0;
/// The reward for starting a closure, in log probability, since one that is missed shows far more than one too many. It
/// is given once and not for each frame, which would stretch every closure into its neighbours.
const CLOSURE_BONUS: f32 = 6.4;
/// The same reward for "f" and "v", which are faint.
const LIP_TEETH_BONUS: f32 = 3.0;
/// The reward for each frame of a vowel or a closure, in log probability. A tongue consonant takes its neighbours'
/// shapes, so mistaking it for one of those shows little. Silence gets it too, or doubt about noise would open the
/// mouth.
const SHAPE_BONUS: f32 = 0.6;
/// Vowels whose frames together reach this range may be one that is held, as in a song. Past its end they are no
/// likelier to be.
const HELD_FRAMES: Range<usize> = 20..80;
/// The further cost of a change within a held vowel, in log probability, for each frame of it that is in `HELD_FRAMES`.
const WAVER_COST: f32 = 0.6;
/// No more frames than this are joined into one vowel, which keeps the time in step with the sound's length.
const LONGEST_NOTE: usize = 1000;
/// The weight of the exact phone in a frame's score. The remainder goes to its viseme.
const PHONE_WEIGHT: f32 = 0.1;

/// Finds the likeliest phones over `frames` with no transcript, by the Viterbi algorithm.
pub fn decode(log_probs: &[LogProbs], frames: Range<usize>) -> Vec<Span> {
    // Each phone has, for each frame into it, the best score and the frame in which the phone began.
    let mut paths = [[(f32::MIN, frames.start); MIN_PHONE_FRAMES]; PHONES];
    // Each frame records the best phone to end there, and where that phone began.
    let mut endings: Vec<(Phone, usize)> = Vec::with_capacity(frames.len());
    let mut entering = 0.0;
    let mut last = Viseme::Sil;
    for frame in frames.clone() {
        for ((path, gain), phone) in paths.iter_mut().zip(frame_scores(&log_probs[frame])).zip(Phone::all()) {
            let staying = path[MIN_PHONE_FRAMES - 1];
            path.rotate_right(1);
            let bonus = match phone.viseme() {
                viseme if viseme == last => 0.0,
                Viseme::Pp => CLOSURE_BONUS,
                Viseme::Ff => LIP_TEETH_BONUS,
                _ => 0.0,
            };
            path[0] = (entering + bonus, frame);
            path[MIN_PHONE_FRAMES - 1] =
                if staying.0 > path[MIN_PHONE_FRAMES - 1].0 { staying } else { path[MIN_PHONE_FRAMES - 1] };
            for (score, _) in path {
                *score += gain;
            }
        }
        let so_far = (frame - frames.start).min(MIN_PHONE_FRAMES - 1);
        let best = Phone::all().max_by(|a, b| paths[a.index()][so_far].0.total_cmp(&paths[b.index()][so_far].0));
        let best = best.unwrap_or(Phone::SILENCE);
        let (score, began) = paths[best.index()][so_far];
        endings.push((best, began));
        last = best.viseme();
        // Scores are kept near zero, so that they are as exact after an hour.
        for (path_score, _) in paths.as_flattened_mut() {
            *path_score -= score;
        }
        entering = if so_far == MIN_PHONE_FRAMES - 1 { -CHANGE_COST } else { f32::MIN };
    }
    let mut spans = Vec::new();
    let mut end = frames.end;
    while end > frames.start {
        let (phone, began) = endings[end - 1 - frames.start];
        spans.push((phone, began..end));
        end = began;
    }
    steadied(spans.into_iter().rev(), log_probs)
}

/// Joins the pieces of each held vowel, which vibrato and changes of note make the network waver over.
fn steadied(spans: impl Iterator<Item = Span>, log_probs: &[LogProbs]) -> Vec<Span> {
    let mut steady: Vec<Span> = Vec::new();
    for span in spans {
        steady.push(span);
        // Two vowels may have a stray consonant between them.
        while let Some((first, held)) = (steady.len().saturating_sub(3)..steady.len() - 1)
            .rev()
            .find_map(|first| Some((first, as_held(&steady[first..], log_probs)?)))
        {
            steady.truncate(first);
            steady.push(held);
        }
    }
    steady
}

/// The one vowel that some spans amount to, if they are long and it fits them nearly as well.
fn as_held(spans: &[Span], log_probs: &[LogProbs]) -> Option<Span> {
    let (first, last) = (spans.first()?, spans.last()?);
    let frames = first.1.start..last.1.end;
    let is_vowel = |span: &Span| span.0.viseme().is_vowel() && span.0 != Phone::BREATH;
    let is_shut = |span: &Span| span.0 == Phone::SILENCE || span.0.viseme().is_closure();
    if !(HELD_FRAMES.start..LONGEST_NOTE).contains(&frames.len())
        || !is_vowel(first)
        || !is_vowel(last)
        || spans.iter().any(is_shut)
    {
        return None;
    }
    let mut losses = [(first.0, 0.0), (last.0, 0.0)];
    for (phone, frames) in spans {
        for scores in log_probs[frames.clone()].iter().map(frame_scores) {
            for (held, loss) in &mut losses {
                *loss += scores[phone.index()] - scores[held.index()];
            }
        }
    }
    let (phone, loss) = losses[usize::from(losses[1].1 < losses[0].1)];
    (loss < WAVER_COST * (frames.len().min(HELD_FRAMES.end) - HELD_FRAMES.start) as f32).then_some((phone, frames))
}

/// Scores each phone in one frame. Phones with the same viseme pool their probabilities.
fn frame_scores(log_probs: &LogProbs) -> LogProbs {
    let group = |phone: Phone| if phone == Phone::BREATH { VISEMES } else { phone.viseme() as usize };
    let mut pooled = [1e-30; VISEMES + 1];
    for phone in Phone::all() {
        pooled[group(phone)] += log_probs[phone.index()].portable_exp();
    }
    let mut shapes = pooled.map(f32::portable_ln);
    for viseme in Viseme::all() {
        if viseme.is_vowel() || viseme.is_closure() || viseme == Viseme::Sil {
            shapes[viseme as usize] += SHAPE_BONUS / (1.0 - PHONE_WEIGHT);
        }
    }
    std::array::from_fn(|phone| {
        (1.0 - PHONE_WEIGHT) * shapes[group(Phone(phone as u8))] + PHONE_WEIGHT * log_probs[phone]
    })
}

/// The mean of a measure over some frames, with each phone weighted by its probability.
fn mean_of(log_probs: &[LogProbs], measure: fn(Phone) -> f32) -> f32 {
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
    fn a_held_vowel_stays_steady_and_a_change_of_vowel_shows() {
        let decoded = |parts: &[(&str, &str, f32, usize)]| {
            let frames = parts.iter().flat_map(|&(likelier, other, chance, count)| {
                let mut frame = [-12.0; PHONES];
                frame[Phone::named(likelier).unwrap().index()] = chance.portable_ln();
                frame[Phone::named(other).unwrap().index()] = (1.0 - chance).portable_ln();
                std::iter::repeat_n(frame, count)
            });
            let frames: Vec<LogProbs> = frames.collect();
            decode(&frames, 0..frames.len()).iter().map(|span| span.0.name()).collect::<Vec<_>>()
        };
        assert_eq!(decoded(&[("OW", "AA", 0.9, 30), ("AA", "OW", 0.75, 12), ("OW", "AA", 0.9, 30)]), ["OW"]);
        assert_eq!(decoded(&[("OW", "AA", 0.95, 40), ("AA", "OW", 0.95, 40)]), ["OW", "AA"]);
    }

    #[test]
    fn any_rate_or_length_can_be_result() {
        for (rate, count) in [(1, 3), (7, 1), (100, 20), (16_000, 1), (16_000, 500), (44_100, 3000)] {
            let sound = Sound::from_samples(rate, 1, (0..count).map(|index| (index as f32 + 1.0).portable_sin()));
            assert!(recognise(&sound, Some(&Wording::English("a".into()))).cues.duration() >= sound.duration() - 1e-6);
        }
    }
}
