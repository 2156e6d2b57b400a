//! The idle motions that keep a face alive: blinks, saccades, and a head that nods with the voice.
//!
//! Each depends on its seed alone, and not on `math.random`.

use super::{Eyes, FaceShape, apply_shape};
use crate::expr::Formula;
use crate::math::{DampedSpring, Ease, Portable};
use crate::modifier::acting::{Prosody, loudness};
use crate::modifier::oscillator::{signed_random, smooth_noise, splitmix};
use crate::modifier::{Context, Modifier};
use crate::rig::{Drive, Pose};

/// A timer that fires at uneven intervals.
#[derive(Clone, Debug, Default)]
pub struct RandomTimer {
    /// How many times it has fired.
    count: u64,
    /// Seconds since it last fired.
    since: f64,
    /// The time since it last fired, in mean intervals.
    waited: f64,
}

impl RandomTimer {
    /// Advances by `dt` seconds. Each interval is from 0.4 to 1.6 times `every` seconds.
    pub fn advance(&mut self, seed: u64, every: f64, dt: f64) {
        self.since += dt;
        self.waited += dt / every.max(0.05);
        if self.waited >= 1.0 + 0.6 * self.random(seed, 0) {
            *self = Self { count: self.count + 1, since: 0.0, waited: 0.0 };
        }
    }

    /// Whether it has fired in the last `seconds`.
    pub fn has_fired_within(&self, seconds: f64) -> bool {
        self.count > 0 && self.since < seconds
    }

    /// Returns a number from -1 to 1 that is new each time the timer fires. Streams are independent.
    pub fn random(&self, seed: u64, stream: u64) -> f64 {
        signed_random(splitmix(seed ^ stream).wrapping_add(self.count))
    }
}

/// A modifier that blinks at uneven intervals, and as a line of speech ends.
#[derive(Debug)]
pub struct Blink {
    /// The face with its eyes shut.
    pub shut: FaceShape,
    /// Other morphs that shut the eyes, each with how far. A blink on top of them would push the lids through the
    /// cheeks.
    pub shutting: Vec<(usize, f32)>,
    /// The mean seconds between blinks.
    pub every: Formula,
    /// Seconds that each blink lasts.
    pub duration: f64,
    /// Picks the intervals. The same seed gives the same blinks.
    pub seed: u64,
}

/// The playback state of a [`Blink`].
#[derive(Clone, Debug, Default)]
pub struct BlinkState {
    timer: RandomTimer,
    was_speaking: bool,
    /// How far the blink has shut the eyes, from 0 to 1.
    depth: f32,
}

impl Modifier for Blink {
    type State = BlinkState;

    fn apply(&self, BlinkState { timer, was_speaking, depth }: &mut BlinkState, pose: &mut Pose, cx: &mut Context) {
        // People blink as they finish speaking.
        if std::mem::replace(was_speaking, cx.voice.is_some()) && !*was_speaking && timer.since > 3.0 * self.duration {
            timer.waited = f64::INFINITY;
        }
        timer.advance(self.seed, self.every.number(cx.scope).max(3.0 * self.duration), cx.dt);
        // Lids fall quickly, rest a moment, and rise slowly.
        let progress = (timer.since / self.duration) as f32;
        let shut = Ease::Smooth.apply(progress / 0.25).min(Ease::Smooth.apply((1.0 - progress) / 0.55));
        *depth = if timer.count == 0 { 0.0 } else { shut * cx.weight };
        apply_shape(&self.shut, *depth, pose);
    }

    /// Leaves the lids only the rest of their way, whether a smile was put on before the blink or after.
    fn finish(&self, BlinkState { depth, .. }: &BlinkState, pose: &mut Pose) {
        if *depth <= 0.0 {
            return;
        }
        let shut = self.shutting.iter().map(|(morph, amount)| pose.morph(*morph) * amount).fold(0.0, f32::max).min(1.0);
        if shut > 0.0 {
            for (drive, amount) in &self.shut {
                drive.apply(pose, -amount * depth * shut);
            }
        }
    }
}

/// A modifier that darts the eyes about in saccades.
#[derive(Debug)]
pub struct Glance {
    /// The shapes that turn the eyes one degree to the character's left, to its right, up and down.
    pub per_degree: [FaceShape; 4],
    /// The eyes, whose ranges a glance stays within.
    pub eyes: Eyes,
    /// The most degrees to either side. Up and down it is half that.
    pub amount: Formula,
    /// The mean seconds between glances.
    pub every: Formula,
    /// Picks the intervals and directions. The same seed gives the same glances.
    pub seed: u64,
}

/// The playback state of a [`Glance`].
#[derive(Clone, Debug, Default)]
pub struct GlanceState {
    timer: RandomTimer,
    /// Degrees that the eyes look to the character's left, and up.
    angles: [DampedSpring; 2],
}

impl Modifier for Glance {
    type State = GlanceState;

    fn apply(&self, GlanceState { timer, angles }: &mut GlanceState, pose: &mut Pose, cx: &mut Context) {
        /// With this half-life in seconds, a saccade is over in about 50 ms.
        const SACCADE_HALF_LIFE: f64 = 0.014;
        timer.advance(self.seed, self.every.number(cx.scope), cx.dt);
        let reach = if timer.count == 0 { 0.0 } else { self.amount.number(cx.scope) };
        for (axis, angle) in angles.iter_mut().enumerate() {
            angle.follow(
                reach / (1 + axis) as f64 * timer.random(self.seed, 1 + axis as u64),
                SACCADE_HALF_LIFE,
                cx.dt,
            );
            apply_shape(
                &self.per_degree[2 * axis + usize::from(angle.value < 0.0)],
                angle.value.abs() as f32 * cx.weight,
                pose,
            );
        }
        if cx.weight > 0.0 {
            self.eyes.clamp_to_range(cx.model, pose);
        }
    }
}

/// A modifier that nods and sways the head with speech, laughs and sighs, and lifts the brows on stressed syllables.
#[derive(Debug)]
pub struct Nod {
    /// The head's rotations about the character's X, Y and Z axes.
    pub head: [Drive; 3],
    /// The face with its brows lifted.
    pub brows: FaceShape,
    /// The morphs of an angry face, which keep the brows from lifting.
    pub lowering: Vec<usize>,
    /// The size of the motion, in degrees.
    pub amount: Formula,
    /// Picks the sway. The same seed gives the same motion.
    pub seed: u64,
}

/// The playback state of a [`Nod`].
#[derive(Clone, Debug, Default)]
pub struct NodState {
    prosody: Prosody,
    /// Seconds since it started.
    time: f64,
    /// How far the brows would lift, from 0 to 1.
    lift: f32,
    /// How far a laugh or a sigh dips the head, in nods. It is smoothed, since a line may end in the middle of one.
    outburst: DampedSpring,
}

impl Modifier for Nod {
    type State = NodState;

    fn apply(&self, state: &mut NodState, pose: &mut Pose, cx: &mut Context) {
        /// With this half-life in seconds, the pulses of a laugh still show.
        const OUTBURST_HALF_LIFE: f64 = 0.04;
        let dip = cx.voice.map_or(0.0, |voice| voice.timing().outburst_at(voice.position).dip);
        state.outburst.follow(dip.into(), OUTBURST_HALF_LIFE, cx.dt);
        state.prosody.follow(loudness(cx.voice), cx.dt);
        state.time += cx.dt;
        let (stress, speaking) = (state.prosody.stress(), state.prosody.speaking());
        let sway = |stream: u64| speaking * smooth_noise(self.seed ^ stream, 0.9 * state.time);
        let amount = self.amount.number(cx.scope) * f64::from(cx.weight);
        for (drive, turn) in
            self.head.iter().zip([stress.portable_tanh() + state.outburst.value, sway(1), 0.6 * sway(2)])
        {
            drive.apply(pose, (amount * turn) as f32);
        }
        state.lift = stress.clamp(0.0, 1.0) as f32 * cx.weight;
    }

    /// The brows wait for the finished face, since its emotion may be declared later.
    fn finish(&self, state: &NodState, pose: &mut Pose) {
        /// With an angry morph at this weight, the brows do not lift at all.
        const ANGRY: f32 = 0.25;
        let anger = self.lowering.iter().map(|&morph| pose.morph(morph)).fold(0.0, f32::max);
        apply_shape(&self.brows, state.lift * (1.0 - anger / ANGRY).max(0.0), pose);
    }
}
