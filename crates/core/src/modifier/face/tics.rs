//! The small motions that keep a face alive: blinks, darting eyes, and a head that goes with the voice.
//!
//! Each depends on its seed alone, and not on `math.random`.

use super::{Eyes, FaceShape, strike};
use crate::expr::Formula;
use crate::math::{Damped, Ease};
use crate::modifier::noise::{scramble, wander};
use crate::modifier::{Context, Modifier};
use crate::rig::{Drive, Pose};
use crate::speech::MouthSettings;

/// Things that happen at uneven intervals.
#[derive(Clone, Debug, Default)]
pub struct Beat {
    count: u64,
    /// Seconds since the last, and the share of the wait for the next that is over.
    since: f64,
    waited: f64,
}

impl Beat {
    /// Each wait is from 0.4 to 1.6 times `every` seconds.
    fn advance(&mut self, seed: u64, every: f64, dt: f64) {
        self.since += dt;
        self.waited += dt / every.max(0.05);
        if self.waited >= 1.0 + 0.6 * self.chance(seed, 0) {
            *self = Self { count: self.count + 1, since: 0.0, waited: 0.0 };
        }
    }

    /// From -1 to 1, new for each beat.
    fn chance(&self, seed: u64, stream: u64) -> f64 {
        scramble(scramble(seed ^ stream).wrapping_add(self.count)) as i64 as f64 / i64::MAX as f64
    }
}

#[derive(Debug)]
pub struct Blink {
    pub shut: FaceShape,
    /// Other morphs that shut the eyes, each with how far. A blink on top of them would push the lids through the cheeks.
    pub shutting: Vec<(usize, f32)>,
    /// Seconds between blinks on average, and of each.
    pub every: Formula,
    pub duration: f64,
    pub seed: u64,
}

impl Modifier for Blink {
    /// With whether its character was speaking, and how far it has shut the eyes.
    type State = (Beat, bool, f32);

    fn apply(&self, (beat, spoke, depth): &mut Self::State, pose: &mut Pose, cx: &mut Context) {
        // People blink as they finish speaking.
        if std::mem::replace(spoke, cx.voice.is_some()) && !*spoke && beat.since > 3.0 * self.duration {
            beat.waited = f64::INFINITY;
        }
        beat.advance(self.seed, self.every.number(cx.scope).max(3.0 * self.duration), cx.dt);
        // Lids fall quickly, rest a moment, and rise slowly.
        let progress = (beat.since / self.duration) as f32;
        let shut = Ease::Smooth.apply(progress / 0.25).min(Ease::Smooth.apply((1.0 - progress) / 0.55));
        *depth = if beat.count == 0 { 0.0 } else { shut * cx.weight };
        strike(&self.shut, *depth, pose);
    }

    /// Leaves the lids only the rest of their way, whether a smile was put on before the blink or after.
    fn finish(&self, (_, _, depth): &Self::State, pose: &mut Pose) {
        let shutting = self.shutting.iter().filter(|_| *depth > 0.0);
        let shut = shutting.map(|(morph, share)| pose.morph(*morph) * share).fold(0.0, f32::max).min(1.0);
        for (drive, amount) in self.shut.iter().filter(|_| shut > 0.0) {
            drive.apply(pose, -amount * depth * shut);
        }
    }
}

#[derive(Debug)]
pub struct Glance {
    /// A degree to its left, to its right, up and down.
    pub ways: [FaceShape; 4],
    pub eyes: Eyes,
    /// Degrees to either side at most. Up and down it is half.
    pub amount: Formula,
    /// Seconds between glances on average.
    pub every: Formula,
    pub seed: u64,
}

impl Modifier for Glance {
    /// With the degrees to its left and up.
    type State = (Beat, [Damped; 2]);

    fn apply(&self, (beat, angles): &mut Self::State, pose: &mut Pose, cx: &mut Context) {
        /// A half-life in seconds: a saccade is over in about 50 ms.
        const DART: f64 = 0.014;
        beat.advance(self.seed, self.every.number(cx.scope), cx.dt);
        let reach = if beat.count == 0 { 0.0 } else { self.amount.number(cx.scope) };
        for (axis, angle) in angles.iter_mut().enumerate() {
            angle.follow(reach / (1 + axis) as f64 * beat.chance(self.seed, 1 + axis as u64), DART, cx.dt);
            strike(&self.ways[2 * axis + usize::from(angle.value < 0.0)], angle.value.abs() as f32 * cx.weight, pose);
        }
        if cx.weight > 0.0 {
            self.eyes.hold_in_range(cx.model, pose);
        }
    }
}

#[derive(Debug)]
pub struct Nod {
    /// About X, Y and Z.
    pub head: [Drive; 3],
    pub brows: FaceShape,
    /// The morphs of an angry face, which keep the brows from lifting.
    pub lowering: Vec<usize>,
    /// Degrees.
    pub amount: Formula,
    pub seed: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Emphasis {
    /// The voice's loudness over a syllable and over a phrase.
    syllable: Damped,
    phrase: Damped,
    /// Seconds.
    time: f64,
    /// How far the brows would lift, from 0 to 1.
    lift: f32,
}

impl Modifier for Nod {
    type State = Emphasis;

    fn apply(&self, state: &mut Emphasis, pose: &mut Pose, cx: &mut Context) {
        // Read early by about what the smoothing delays it, so that a nod lands on its syllable.
        let early = MouthSettings { look_ahead: 0.12, ..MouthSettings::default() };
        let loudness = cx.voice.map_or(0.0, |voice| voice.amplitude(&early)).into();
        state.syllable.follow(loudness, 0.08, cx.dt);
        state.phrase.follow(loudness, 0.4, cx.dt);
        state.time += cx.dt;
        let (stress, speaking) =
            (3.0 * (state.syllable.value - state.phrase.value), (3.0 * state.phrase.value).min(1.0));
        let sway = |stream: u64| speaking * wander(self.seed ^ stream, 0.9 * state.time);
        let amount = self.amount.number(cx.scope) * f64::from(cx.weight);
        for (drive, turn) in self.head.iter().zip([stress.tanh(), sway(1), 0.6 * sway(2)]) {
            drive.apply(pose, (amount * turn) as f32);
        }
        state.lift = stress.clamp(0.0, 1.0) as f32 * cx.weight;
    }

    /// The brows wait for the finished face, since its emotion may be declared later.
    fn finish(&self, state: &Emphasis, pose: &mut Pose) {
        /// With an angry morph at this weight, the brows do not lift at all.
        const ANGRY: f32 = 0.25;
        let anger = self.lowering.iter().map(|&morph| pose.morph(morph)).fold(0.0, f32::max);
        strike(&self.brows, state.lift * (1.0 - anger / ANGRY).max(0.0), pose);
    }
}
