//! From cues to a mouth that moves: shapes flow into each other, lips round early, and closures land.

use super::cues::{Cue, Cues};
use super::phone::Viseme;
use crate::math::Ease;
use smallvec::SmallVec;

/// Seconds before and after a cue's start, over which it takes over.
type Window = (f64, f64);
const USUAL: Window = (0.035, 0.03);
const FROM_REST: Window = (0.06, 0.03);
const TO_REST: Window = (0.03, 0.07);
const ROUNDING: Window = (0.09, 0.03);
/// Lips that are shut can round at no cost, so they are ready before they part.
const ROUNDING_WHILE_SHUT: Window = (0.09, -0.03);
/// Seconds: how long before its cue a closure is complete, how long it holds at least (a frame at 24 a second), and
/// how long the lips take to meet and to part.
const CLOSURE_LEAD: f64 = 0.012;
const CLOSURE_HOLD: f64 = 0.045;
const CLOSING: f64 = 0.04;
/// Seconds: how long after the lips the jaw arrives. It leaves with them.
const JAW_LAG: f64 = 0.025;
/// The share of the mouth that a closure leaves to a rounding that follows it.
const LEAK: f32 = 0.09;
/// The share of a tongue's consonant that goes to its neighbours' shapes.
const BORROWED: f32 = 0.45;
/// Seconds. A shorter pause is part of a phrase.
const PHRASE_GAP: f64 = 0.35;
/// Seconds. No cue acts further from its own time than this.
const REACH: f64 = 0.1;

/// One shape's part in the mouth at a moment.
#[derive(Clone, Copy, Debug)]
pub struct Share<'a> {
    pub cue: &'a Cue,
    /// The cue's own, or the one that it glides to.
    pub viseme: Viseme,
    /// All add up to at most 1, and the rest is the mouth at rest.
    pub weight: f32,
}

impl Share<'_> {
    /// How fully the shape is made: a vowel that is less open than its shape is a weaker form of it.
    pub fn effort(&self) -> f32 {
        if self.viseme.is_vowel() { (self.cue.open / self.viseme.openness()).clamp(0.5, 1.0) } else { 1.0 }
    }
}

type Weights = SmallVec<[(usize, f32); 12]>;

impl Cues {
    pub fn shares(&self, time: f64) -> SmallVec<[Share<'_>; 12]> {
        let (cues, mut shares) = (self.list(), SmallVec::new());
        for (index, weight) in
            self.weights(time, true).into_iter().filter(|(index, _)| cues[*index].viseme != Viseme::Sil)
        {
            let cue = &cues[index];
            let progress = ((time - cue.start) / (cue.end - cue.start)).clamp(0.0, 1.0) as f32;
            let mut kept = weight;
            let mut give = |cue, viseme, share: f32| {
                shares.push(Share { cue, viseme, weight: weight * share });
                kept -= weight * share;
            };
            cue.glide.into_iter().for_each(|glide| give(cue, glide, 0.7 * Ease::Smooth.apply((progress - 0.4) / 0.6)));
            if cue.viseme.is_hidden() {
                for (other, share) in [(index.wrapping_sub(1), 1.0 - progress), (index + 1, progress)] {
                    if let Some(other) = cues.get(other).filter(|other| other.viseme.is_vowel()) {
                        give(other, other.viseme, BORROWED * share);
                    }
                }
            }
            shares.push(Share { cue, viseme: cue.viseme, weight: kept });
        }
        shares
    }

    /// How far the jaw is open, from 0 to 1. Unlike the lips, it keeps time with the sound.
    pub fn openness(&self, time: f64) -> f32 {
        self.weights(time, false).iter().map(|(index, weight)| self.list()[*index].open * weight).sum::<f32>().min(1.0)
    }

    /// From 0 to 1: how far into a phrase it is. A short pause does not end one.
    pub fn activity(&self, time: f64) -> f32 {
        let is_in_phrase = |index: usize| {
            let Cue { start, end, viseme, .. } = self.list()[index];
            viseme != Viseme::Sil || (start > 0.0 && end < self.duration() && end - start < PHRASE_GAP)
        };
        self.weights(time, true).iter().filter(|(index, _)| is_in_phrase(*index)).map(|(_, weight)| weight).sum()
    }

    fn weights(&self, time: f64, lips_lead: bool) -> Weights {
        let (cues, first) = (self.list(), self.index_at(time - REACH));
        let near = first..first + cues[first..].iter().take_while(|cue| cue.start < time + REACH).count();
        let mut weights = Weights::new();
        let mut take_over = |index: Option<usize>, share: f32| {
            weights.iter_mut().for_each(|(_, weight)| *weight *= 1.0 - share);
            weights.extend(index.map(|index| (index, share)));
        };
        let ramp =
            |at: f64, (before, after): Window| Ease::Smooth.apply(((time - at + before) / (before + after)) as f32);
        for index in near.clone() {
            let before = index.checked_sub(1).map_or(Viseme::Sil, |before| cues[before].viseme);
            let window = match (before, cues[index].viseme) {
                _ if !lips_lead => USUAL,
                (before, own) if own.is_rounded() && before.is_closure() => ROUNDING_WHILE_SHUT,
                (_, own) if own.is_rounded() => ROUNDING,
                (Viseme::Sil, _) => FROM_REST,
                (_, Viseme::Sil) => TO_REST,
                _ => USUAL,
            };
            take_over(Some(index), ramp(cues[index].start, window));
        }
        take_over(None, ramp(self.duration(), TO_REST));
        for index in near.filter(|&index| cues[index].viseme.is_closure()) {
            let shut = cues[index].start - CLOSURE_LEAD;
            let parts = (cues[index].end - CLOSING / 2.0).max(shut + CLOSURE_HOLD);
            let shut = if lips_lead { shut } else { shut + JAW_LAG };
            let leak =
                if lips_lead && cues.get(index + 1).is_some_and(|next| next.viseme.is_rounded()) { LEAK } else { 0.0 };
            take_over(Some(index), ramp(shut, (CLOSING, 0.0)).min(1.0 - ramp(parts, (0.0, CLOSING))) * (1.0 - leak));
        }
        weights.retain(|(_, weight)| *weight > 0.0);
        weights
    }
}
