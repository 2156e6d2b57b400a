//! Smooth wandering on one target or down a chain. It depends on its seed alone, and not on `math.random`.

use super::{Context, Modifier, Swing};
use crate::rig::Pose;

#[derive(Debug)]
pub struct Noise {
    /// Its amplitude is never passed, and its frequency is only about right.
    pub swing: Swing,
    /// Layers, each twice as quick and half as strong as the last.
    pub octaves: u32,
    pub seed: u64,
}

impl Modifier for Noise {
    /// Cycles so far, accumulated so that a change of frequency never jumps.
    type State = f64;

    fn apply(&self, phase: &mut f64, pose: &mut Pose, cx: &mut Context) {
        *phase += self.swing.frequency.number(cx.scope) * cx.dt;
        let amplitude = self.swing.amplitude.number(cx.scope);
        self.swing.apply(pose, cx, *phase, |phase| amplitude * self.at(phase));
    }
}

impl Noise {
    /// From -1 to 1.
    fn at(&self, phase: f64) -> f64 {
        let (sum, most) = (0..self.octaves).fold((0.0, 0.0), |(sum, most), octave| {
            let speed = f64::from(1 << octave);
            (sum + wander(scramble(self.seed) ^ u64::from(octave), 2.0 * phase * speed) / speed, most + 1.0 / speed)
        });
        sum / most
    }
}

/// A Catmull-Rom curve through a random height at each whole number, shrunk by the most that it can overshoot.
pub(super) fn wander(seed: u64, at: f64) -> f64 {
    let (stream, whole, t) = (scramble(seed), at.floor() as i64, at - at.floor());
    let height = |step| scramble(stream.wrapping_add_signed(whole.wrapping_add(step))) as i64 as f64 / i64::MAX as f64;
    let [a, b, c, d] = [-1, 0, 1, 2].map(height);
    (b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))) / 1.25
}

/// SplitMix64's mixer.
pub(super) fn scramble(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
