//! Finds the likeliest phones in the network's probabilities, with no transcript.

use super::network::LogProbs;
use super::phone::{PHONES, Phone, VISEMES, Viseme};
use crate::math::Portable;
use std::ops::Range;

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
const LIP_TEETH_BONUS: f32 = 4.0;
/// The reward for each frame of a vowel or a closure, in log probability. A tongue consonant takes its neighbours'
/// shapes, so mistaking it for one of those shows little. Silence gets it too, or doubt about noise would open the
/// mouth.
const SHAPE_BONUS: f32 = 0.6;
/// The further reward for each frame of a rounded vowel. A short one is easily taken for a schwa.
const ROUNDING_BONUS: f32 = 0.3;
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
            let bonus = SHAPE_BONUS + if viseme.is_rounded() { ROUNDING_BONUS } else { 0.0 };
            shapes[viseme as usize] += bonus / (1.0 - PHONE_WEIGHT);
        }
    }
    std::array::from_fn(|phone| {
        (1.0 - PHONE_WEIGHT) * shapes[group(Phone(phone as u8))] + PHONE_WEIGHT * log_probs[phone]
    })
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
