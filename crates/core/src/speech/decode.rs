//! Phones from the recogniser's odds alone, for a line with no transcript.

use super::network::Odds;
use super::phone::{PHONES, Phone, VISEMES, Viseme};
use std::ops::Range;

/// A phone, and the frames that it lasts for.
pub type Span = (Phone, Range<usize>);

/// Frames that a phone lasts at least. Anything shorter is a flicker.
pub const SHORTEST: usize = 3;
/// In log odds: the price of a new phone.
const CHANGE: f32 = 2.0;
/// Likewise, the reward for a closure, since one that is missed shows far more than one too many. It is given once and not for each
/// frame, which would stretch every closure into its neighbours.
const CLOSURE_BONUS: f32 = 5.2;
/// Likewise, a frame, for vowels and for what the lips make. A tongue's consonant takes its neighbours' shapes, so mistaking it for
/// one shows little. Silence gets it too, or doubt about noise would open the mouth.
const SHAPE_BONUS: f32 = 0.7;
/// How much it counts to get the phone right, once its shape is.
const PHONE_SHARE: f32 = 0.1;

/// The likeliest phones over some frames, by Viterbi's method.
pub fn decode(odds: &[Odds], frames: Range<usize>) -> Vec<Span> {
    // For each phone and each frame into it, the best score and the frame in which that phone began.
    let mut paths = [[(f32::MIN, frames.start); SHORTEST]; PHONES];
    // For each frame, the best phone to end there and where it began.
    let mut endings: Vec<(Phone, usize)> = Vec::with_capacity(frames.len());
    let (mut entering, mut bonus) = (0.0, CLOSURE_BONUS);
    for frame in frames.clone() {
        for ((path, gain), phone) in paths.iter_mut().zip(gains(&odds[frame])).zip(Phone::all()) {
            let staying = path[SHORTEST - 1];
            path.rotate_right(1);
            path[0] = (if phone.viseme() == Viseme::Pp { entering + bonus } else { entering }, frame);
            path[SHORTEST - 1] = if staying.0 > path[SHORTEST - 1].0 { staying } else { path[SHORTEST - 1] };
            path.iter_mut().for_each(|(score, _)| *score += gain);
        }
        let so_far = (frame - frames.start).min(SHORTEST - 1);
        let best = Phone::all().max_by(|a, b| paths[a.index()][so_far].0.total_cmp(&paths[b.index()][so_far].0));
        let best = best.unwrap_or(Phone::SILENCE);
        let (score, began) = paths[best.index()][so_far];
        endings.push((best, began));
        bonus = if best.viseme() == Viseme::Pp { 0.0 } else { CLOSURE_BONUS };
        // Scores are kept near zero, so that they are as exact after an hour.
        paths.as_flattened_mut().iter_mut().for_each(|(own, _)| *own -= score);
        entering = if so_far == SHORTEST - 1 { -CHANGE } else { f32::MIN };
    }
    let (mut spans, mut end) = (Vec::new(), frames.end);
    while end > frames.start {
        let (phone, began) = endings[end - 1 - frames.start];
        spans.push((phone, began..end));
        end = began;
    }
    spans.reverse();
    spans
}

/// Phones that look alike pool their chances.
fn gains(odds: &Odds) -> Odds {
    let group = |phone: Phone| if phone == Phone::BREATH { VISEMES } else { phone.viseme() as usize };
    let mut pooled = [1e-30; VISEMES + 1];
    Phone::all().for_each(|phone| pooled[group(phone)] += odds[phone.index()].exp());
    let mut shapes = pooled.map(f32::ln);
    for viseme in Viseme::all().into_iter().filter(|own| own.is_vowel() || own.is_closure() || *own == Viseme::Sil) {
        shapes[viseme as usize] += SHAPE_BONUS / (1.0 - PHONE_SHARE);
    }
    std::array::from_fn(|phone| (1.0 - PHONE_SHARE) * shapes[group(Phone(phone as u8))] + PHONE_SHARE * odds[phone])
}

/// How open the mouth is on average over some frames, with each phone counted by its chance.
pub fn likely_openness(odds: &[Odds]) -> f32 {
    let of_frame = |odds: &Odds| Phone::all().map(|phone| odds[phone.index()].exp() * phone.openness()).sum::<f32>();
    odds.iter().map(of_frame).sum::<f32>() / odds.len().max(1) as f32
}
