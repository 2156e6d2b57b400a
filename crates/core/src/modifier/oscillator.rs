//! Procedural oscillators: a sine wave or smooth noise, added to one channel or spread down a chain of joints.
//!
//! Phase is accumulated tick by tick, so a change of frequency never makes the pose jump.

use super::{Context, Modifier};
use crate::expr::Formula;
use crate::math::{DampedSpring, Portable};
use crate::rig::{Drive, Pose};

/// What a wave and noise have in common: the channels that they move, and how the motion spreads down a chain.
#[derive(Debug)]
pub struct Oscillator {
    /// The channels that it moves.
    pub channels: Vec<OscillatorChannel>,
    /// How far it swings either way, in the drives' unit, such as degrees.
    pub amplitude: Formula,
    /// The value that it swings around, in the drives' unit.
    pub offset: Formula,
    /// The frequency, in cycles a second.
    pub frequency: Formula,
    /// Cycles by which each joint of a chain trails its parent.
    pub lag: Formula,
    /// The ratio of each joint's amplitude to its parent's.
    pub falloff: Formula,
}

/// One channel that an oscillator moves.
#[derive(Clone, Copy, Debug)]
pub struct OscillatorChannel {
    /// The rotation, translation, scale or morph to add to.
    pub drive: Drive,
    /// How many joints below the chain's first it is.
    pub depth: usize,
}

impl Oscillator {
    /// Adds the motion to the pose. `curve` gives the swing at a phase in cycles, amplitude included.
    fn apply(&self, pose: &mut Pose, cx: &Context, phase: f64, curve: impl Fn(f64) -> f64) {
        let [offset, lag, falloff] = [&self.offset, &self.lag, &self.falloff].map(|value| value.number(cx.scope));
        if cx.weight == 0.0 {
            return;
        }
        for OscillatorChannel { drive, depth } in &self.channels {
            let swing = curve(phase - lag * *depth as f64);
            drive.apply(pose, ((offset + swing) * falloff.portable_powi(*depth)) as f32 * cx.weight);
        }
    }
}

/// A sine wave on one channel, or travelling down a chain.
#[derive(Debug)]
pub struct Wave {
    /// Its channels, amplitude and frequency.
    pub oscillator: Oscillator,
    /// Cycles added to the phase.
    pub phase: Formula,
    /// The half-life, in seconds, with which the amplitude is followed.
    pub damping: f64,
    /// Whether it starts a quarter of a cycle on, at its peak.
    pub cosine: bool,
}

/// The playback state of a [`Wave`].
#[derive(Clone, Debug, Default)]
pub struct WaveState {
    /// The phase in cycles, from 0 to 1.
    phase: f64,
    amplitude: Option<DampedSpring>,
}

impl Modifier for Wave {
    type State = WaveState;

    fn apply(&self, state: &mut WaveState, pose: &mut Pose, cx: &mut Context) {
        let Context { dt, scope, .. } = *cx;
        state.phase = (state.phase + self.oscillator.frequency.number(scope) * dt).rem_euclid(1.0);
        let goal = self.oscillator.amplitude.number(scope);
        let amplitude = state.amplitude.get_or_insert(DampedSpring::at(goal));
        amplitude.follow(goal, self.damping, dt);
        let phase = state.phase + self.phase.number(scope) + if self.cosine { 0.25 } else { 0.0 };
        self.oscillator
            .apply(pose, cx, phase, |phase| amplitude.value * (phase * std::f64::consts::TAU).portable_sin());
    }
}

/// Smooth random motion on one channel or down a chain. It depends on its seed alone, not on `math.random`.
#[derive(Debug)]
pub struct Noise {
    /// Its channels. The amplitude is never exceeded, and the frequency is only approximate.
    pub oscillator: Oscillator,
    /// The number of layers, each twice as quick and half as strong as the last.
    pub octaves: u32,
    /// Picks the curve. The same seed gives the same motion.
    pub seed: u64,
}

impl Modifier for Noise {
    /// The phase, in cycles since the start.
    type State = f64;

    fn apply(&self, phase: &mut f64, pose: &mut Pose, cx: &mut Context) {
        *phase += self.oscillator.frequency.number(cx.scope) * cx.dt;
        let amplitude = self.oscillator.amplitude.number(cx.scope);
        self.oscillator.apply(pose, cx, *phase, |phase| amplitude * self.fractal_noise(phase));
    }
}

impl Noise {
    /// Sums the octaves at a phase. The result is from -1 to 1.
    fn fractal_noise(&self, phase: f64) -> f64 {
        let (sum, max_sum) = (0..self.octaves).fold((0.0, 0.0), |(sum, max_sum), octave| {
            let speed = f64::from(1 << octave);
            (
                sum + smooth_noise(splitmix(self.seed) ^ u64::from(octave), 2.0 * phase * speed) / speed,
                max_sum + 1.0 / speed,
            )
        });
        sum / max_sum
    }
}

/// Returns value noise from -1 to 1: a Catmull-Rom curve through a random height at each whole number, shrunk by the
/// most that it can overshoot.
pub(super) fn smooth_noise(seed: u64, at: f64) -> f64 {
    let stream = splitmix(seed);
    let (whole, t) = (at.floor() as i64, at - at.floor());
    let height = |step| signed_random(stream.wrapping_add_signed(whole.wrapping_add(step)));
    let [a, b, c, d] = [-1, 0, 1, 2].map(height);
    (b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))) / 1.25
}

/// Hashes `bits` to a number from -1 to 1.
pub(super) fn signed_random(bits: u64) -> f64 {
    splitmix(bits) as i64 as f64 / i64::MAX as f64
}

/// Hashes `bits` with SplitMix64's mixer.
pub(super) fn splitmix(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
