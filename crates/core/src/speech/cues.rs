//! A line as timed visemes, whether they were recognised, planned from text or read from a file, and the blend between
//! them.
//!
//! The blend models coarticulation: shapes flow into each other, lips round early, and every closure lands. It is a
//! function of time alone, and keeps no state.

use super::phone::{Phone, Viseme};
use crate::math::Ease;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;
use std::sync::Arc;

/// A cue that a correction cuts shorter than this, in seconds, is dropped.
const SLIVER: f64 = 0.015;

/// A crossfade into a cue: the seconds that it runs before the cue's start, and after it.
type Crossfade = (f64, f64);
const DEFAULT_FADE: Crossfade = (0.035, 0.03);
const FROM_REST: Crossfade = (0.06, 0.03);
const TO_REST: Crossfade = (0.03, 0.07);
/// Lips round early, in anticipation of the sound.
const ROUNDING: Crossfade = (0.09, 0.03);
/// Lips that are shut can round at no cost, so they are ready before they part.
const ROUNDING_WHILE_SHUT: Crossfade = (0.09, -0.03);
/// Seconds before its cue at which a closure is complete.
const CLOSURE_LEAD: f64 = 0.012;
/// The least time that a closure holds, in seconds: one frame at 24 a second.
const CLOSURE_HOLD: f64 = 0.045;
/// Seconds that the lips take to meet, and to part.
const CLOSING: f64 = 0.04;
/// Seconds by which the jaw closes later than the lips. It opens with them.
const JAW_LAG: f64 = 0.025;
/// The weight that a closure leaves to a rounded viseme that follows it.
const ROUNDING_LEAK: f32 = 0.09;
/// The fraction of a tongue consonant's weight that goes to the vowels beside it.
const NEIGHBOUR_WEIGHT: f32 = 0.45;
/// A pause shorter than this, in seconds, is part of a phrase.
const PHRASE_GAP: f64 = 0.35;
/// No cue has weight further from its span than this, in seconds.
const REACH: f64 = 0.1;

/// One mouth shape, held over a span of a line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cue {
    /// When it starts, in seconds into the line.
    pub start: f64,
    /// When it ends, in seconds into the line.
    pub end: f64,
    /// The mouth shape to show.
    pub viseme: Viseme,
    /// The phoneme, if known. Ours are in ARPAbet, but a file may name one of any language.
    pub phoneme: Option<Arc<str>>,
    /// How far the jaw is open, from 0 to 1.
    pub open: f32,
    /// The viseme that a diphthong turns into toward its end.
    pub glide: Option<Viseme>,
    /// How much wider than `open` vocal effort makes it, as a fraction. It is negative in a whisper.
    #[serde(default)]
    pub widening: f32,
}

impl Cue {
    /// A cue with no phoneme, as open as its viseme. Times are in seconds.
    pub fn new(start: f64, end: f64, viseme: Viseme) -> Self {
        Self { start, end, viseme, phoneme: None, open: viseme.openness(), glide: None, widening: 0.0 }
    }

    /// A cue with the viseme, openness and glide of an English phone. Times are in seconds.
    pub fn of_phone(start: f64, end: f64, phone: Phone) -> Self {
        let phoneme = (phone != Phone::SILENCE).then(|| phone.name().into());
        Self { phoneme, open: phone.openness(), glide: phone.glide(), ..Self::new(start, end, phone.viseme()) }
    }
}

/// One viseme's weight in the mouth at a moment.
#[derive(Clone, Copy, Debug)]
pub struct VisemeWeight<'a> {
    /// The cue that the weight comes from.
    pub cue: &'a Cue,
    /// The cue's viseme, or the one that it glides to.
    pub viseme: Viseme,
    /// The blend weight. A moment's weights add up to at most 1, and the remainder is the mouth at rest.
    pub weight: f32,
}

impl VisemeWeight<'_> {
    /// How fully the viseme is formed, which is up to 1 in ordinary speech. A vowel that is less open than its viseme is
    /// a weaker form of it, and vocal effort scales any.
    pub fn intensity(&self) -> f32 {
        let formed =
            if self.viseme.is_vowel() { (self.cue.open / self.viseme.openness()).clamp(0.5, 1.0) } else { 1.0 };
        // Lips are pursed no further in a shout, and hardly less in a whisper.
        let is_pursed = self.viseme == Viseme::Ou;
        formed * (1.0 + if is_pursed { 0.5 * self.cue.widening.min(0.0) } else { self.cue.widening })
    }
}

/// Blend weights, each with its cue's index.
type Weights = SmallVec<[(usize, f32); 12]>;

/// A line's viseme track: cues in order, from time 0 and with no gaps. After the last, the mouth is at rest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cues(Vec<Cue>);

impl Cues {
    /// Builds a track from cues that are in order and do not overlap. Gaps become rests, and an "h" gets the viseme
    /// that follows it.
    pub fn new(given: impl IntoIterator<Item = Cue>) -> Self {
        let mut cues: Vec<Cue> = Vec::new();
        for cue in given.into_iter().filter(|cue| cue.end > cue.start) {
            let end = cues.last().map_or(0.0, |last| last.end);
            let gap = (cue.start > end + 1e-6).then(|| Cue::new(end, cue.start, Viseme::Sil));
            for cue in gap.into_iter().chain([cue]) {
                match cues.last_mut() {
                    Some(last)
                        if last.viseme == Viseme::Sil && cue.viseme == Viseme::Sil && last.phoneme == cue.phoneme =>
                    {
                        last.end = cue.end
                    }
                    _ => cues.push(cue),
                }
            }
        }
        for at in (1..cues.len()).rev() {
            if cues[at - 1].phoneme.as_deref() == Some(Phone::BREATH.name()) && !cues[at].viseme.is_closure() {
                (cues[at - 1].viseme, cues[at - 1].open) = (cues[at].viseme, cues[at].open);
            }
        }
        Self(cues)
    }

    /// Gives each cue the factor on the jaw that `effort` has at its middle.
    pub(super) fn set_effort(&mut self, effort: impl Fn(f64) -> f32) {
        for cue in &mut self.0 {
            cue.widening = effort(cue.start.midpoint(cue.end)) - 1.0;
        }
    }

    /// Every cue in order, rests included.
    pub fn list(&self) -> &[Cue] {
        &self.0
    }

    /// When the last cue ends, in seconds.
    pub fn duration(&self) -> f64 {
        self.0.last().map_or(0.0, |last| last.end)
    }

    /// The index of the first cue that ends after `time` seconds. Past the last cue it is their count.
    pub fn index_at(&self, time: f64) -> usize {
        self.0.partition_point(|cue| cue.end <= time)
    }

    /// The cue that holds at `time` seconds, or `None` outside the line.
    pub fn at(&self, time: f64) -> Option<&Cue> {
        self.0.get(self.index_at(time)).filter(|cue| cue.start <= time)
    }

    /// The viseme at `time` seconds, with no blending. Outside the line it is silence.
    pub fn viseme_at(&self, time: f64) -> Viseme {
        self.at(time).map_or(Viseme::Sil, |cue| cue.viseme)
    }

    /// A copy in which each of `corrections` replaces what it covers. They must be in order and must not overlap.
    pub(super) fn corrected(&self, corrections: &[Cue]) -> Self {
        let mut cues = Vec::new();
        let mut from = 0.0;
        for correction in corrections.iter().map(Some).chain([None]) {
            let to = correction.map_or(f64::INFINITY, |correction| correction.start);
            let between = self.0[self.index_at(from)..].iter().take_while(|cue| cue.start < to);
            let mut kept: Vec<Cue> =
                between.map(|cue| Cue { start: cue.start.max(from), end: cue.end.min(to), ..cue.clone() }).collect();
            // Its neighbour takes a sliver's time, so that no rest flashes there.
            if let [.., before, sliver] = &mut kept[..]
                && sliver.end - sliver.start < SLIVER
            {
                (before.end, sliver.start) = (sliver.end, sliver.end);
            }
            if let [sliver, after, ..] = &mut kept[..]
                && sliver.end - sliver.start < SLIVER
            {
                (after.start, sliver.end) = (sliver.start, sliver.start);
            }
            cues.extend(kept.into_iter().chain(correction.cloned()));
            from = correction.map_or(from, |correction| correction.end);
        }
        Self::new(cues)
    }

    /// The visemes that show `time` seconds into the line, with coarticulation. A viseme may be listed more than once.
    pub fn viseme_weights(&self, time: f64) -> SmallVec<[VisemeWeight<'_>; 12]> {
        let cues = self.list();
        let mut visemes = SmallVec::new();
        for (index, weight) in self.weights(time, true) {
            let cue = &cues[index];
            if cue.viseme == Viseme::Sil {
                continue;
            }
            let progress = ((time - cue.start) / (cue.end - cue.start)).clamp(0.0, 1.0) as f32;
            let mut kept = weight;
            let mut give = |cue, viseme, fraction: f32| {
                visemes.push(VisemeWeight { cue, viseme, weight: weight * fraction });
                kept -= weight * fraction;
            };
            if let Some(glide) = cue.glide {
                give(cue, glide, 0.7 * Ease::Smooth.apply((progress - 0.4) / 0.6));
            }
            if cue.viseme.is_tongue_only() {
                for (other, fraction) in [(index.wrapping_sub(1), 1.0 - progress), (index + 1, progress)] {
                    if let Some(other) = cues.get(other).filter(|other| other.viseme.is_vowel()) {
                        give(other, other.viseme, NEIGHBOUR_WEIGHT * fraction);
                    }
                }
            }
            visemes.push(VisemeWeight { cue, viseme: cue.viseme, weight: kept });
        }
        visemes
    }

    /// How far the jaw is open `time` seconds into the line, from 0 to 1. Unlike the lips, it keeps time with the
    /// sound.
    pub fn openness(&self, time: f64) -> f32 {
        let open = |cue: &Cue| cue.open * (1.0 + cue.widening);
        self.weights(time, false).iter().map(|(index, weight)| open(&self.0[*index]) * weight).sum::<f32>().min(1.0)
    }

    /// How fully a phrase is being spoken `time` seconds into the line, from 0 to 1. A short pause does not end a
    /// phrase.
    pub fn activity(&self, time: f64) -> f32 {
        let is_in_phrase = |index: usize| {
            let Cue { start, end, viseme, .. } = self.list()[index];
            viseme != Viseme::Sil || (start > 0.0 && end < self.duration() && end - start < PHRASE_GAP)
        };
        self.weights(time, true).iter().filter(|(index, _)| is_in_phrase(*index)).map(|(_, weight)| weight).sum()
    }

    /// Crossfades the cues near `time`, and then lays closures over them. `lips_lead` times them for the lips, and not
    /// the jaw.
    fn weights(&self, time: f64, lips_lead: bool) -> Weights {
        let cues = self.list();
        let first = self.index_at(time - REACH);
        let near = first..first + cues[first..].iter().take_while(|cue| cue.start < time + REACH).count();
        let mut weights = Weights::new();
        let mut fade_in = |index: Option<usize>, fraction: f32| {
            for (_, weight) in &mut weights {
                *weight *= 1.0 - fraction;
            }
            if let Some(index) = index {
                weights.push((index, fraction));
            }
        };
        let ramp =
            |at: f64, (before, after): Crossfade| Ease::Smooth.apply(((time - at + before) / (before + after)) as f32);
        for index in near.clone() {
            let before = index.checked_sub(1).map_or(Viseme::Sil, |before| cues[before].viseme);
            let crossfade = match (before, cues[index].viseme) {
                _ if !lips_lead => DEFAULT_FADE,
                (before, current) if current.is_rounded() && before.is_closure() => ROUNDING_WHILE_SHUT,
                (_, current) if current.is_rounded() => ROUNDING,
                (Viseme::Sil, _) => FROM_REST,
                (_, Viseme::Sil) => TO_REST,
                _ => DEFAULT_FADE,
            };
            fade_in(Some(index), ramp(cues[index].start, crossfade));
        }
        fade_in(None, ramp(self.duration(), TO_REST));
        for index in near.filter(|&index| cues[index].viseme.is_closure()) {
            let shut = cues[index].start - CLOSURE_LEAD;
            let parts = (cues[index].end - CLOSING / 2.0).max(shut + CLOSURE_HOLD);
            let shut = if lips_lead { shut } else { shut + JAW_LAG };
            let leak = if lips_lead && cues.get(index + 1).is_some_and(|next| next.viseme.is_rounded()) {
                ROUNDING_LEAK
            } else {
                0.0
            };
            fade_in(Some(index), ramp(shut, (CLOSING, 0.0)).min(1.0 - ramp(parts, (0.0, CLOSING))) * (1.0 - leak));
        }
        weights.retain(|(_, weight)| *weight > 0.0);
        weights
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Viseme::*;

    #[test]
    fn a_correction_takes_the_place_of_what_it_covers() {
        let cues = Cues::new([Cue::new(0.1, 0.3, Aa), Cue::new(0.3, 0.4, Nn), Cue::new(0.4, 0.6, Ih)]);
        let corrected = cues.corrected(&[Cue::new(0.31, 0.39, Pp), Cue::new(0.8, 0.9, Ff)]);
        let listed: Vec<_> = corrected.list().iter().map(|cue| (cue.viseme, cue.end)).collect();
        assert_eq!(listed, [(Sil, 0.1), (Aa, 0.31), (Pp, 0.39), (Ih, 0.6), (Sil, 0.8), (Ff, 0.9)]);
    }

    #[test]
    fn any_cues_blend_smoothly_to_at_most_one_and_close_the_lips() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..40 {
            let mut end = 0.1;
            let cues = Cues::new((0..20).map(|_| {
                let length = 0.03 + 0.15 * random.f64();
                end += length;
                Cue::new(end - length, end, random.choice(Viseme::all()).unwrap())
            }));
            let weight = |time, of: &dyn Fn(Viseme) -> bool| {
                cues.viseme_weights(time).iter().filter(|entry| of(entry.viseme)).map(|entry| entry.weight).sum::<f32>()
            };
            for time in (0..3500).map(|step| f64::from(step) / 1e3).step_by(7) {
                assert!(
                    weight(time, &|_| true) < 1.0001 && (cues.openness(time) - cues.openness(time + 1e-3)).abs() < 0.08
                );
            }
            for cue in cues.list().iter().filter(|cue| cue.viseme.is_closure()) {
                assert!(weight(cue.start + 0.01, &Viseme::is_closure) >= 0.9, "{cue:?}");
            }
        }
    }
}
