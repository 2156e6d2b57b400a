//! Maths on single numbers: easing curves, a critically damped spring, and small formulas.

use super::Portable;

/// An easing curve, for fades and for keys written in Lua. It runs from (0, 0) to (1, 1) inside that square.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ease {
    /// Smoothstep, which starts and ends slowly.
    #[default]
    Smooth,
    /// A constant speed.
    Linear,
    /// A quadratic that starts slowly.
    In,
    /// A quadratic that ends slowly.
    Out,
}

impl Ease {
    /// Each curve with the name that scripts use.
    pub const NAMES: &[(&str, Ease)] =
        &[("smooth", Ease::Smooth), ("linear", Ease::Linear), ("in", Ease::In), ("out", Ease::Out)];

    /// Evaluates the curve at `progress`, which is first clamped to between 0 and 1.
    pub fn apply(self, progress: f32) -> f32 {
        let u = progress.clamp(0.0, 1.0);
        match self {
            Ease::Smooth => u * u * (3.0 - 2.0 * u),
            Ease::Linear => u,
            Ease::In => u * u,
            Ease::Out => u * (2.0 - u),
        }
    }
}

/// A number that follows a goal as a critically damped spring. It is solved in closed form, so its path is the same at
/// any time step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DampedSpring {
    /// The current value.
    pub value: f64,
    /// How much `value` changes in a second.
    pub velocity: f64,
}

impl DampedSpring {
    /// Makes a spring that is at rest at `value`.
    pub fn at(value: f64) -> Self {
        Self { value, velocity: 0.0 }
    }

    /// Moves toward `goal` for `dt` seconds. `halflife` is in seconds, and is nominal: from rest, 60% of the distance
    /// remains after one half-life and 5% after 3.4.
    #[inline]
    pub fn follow(&mut self, goal: f64, halflife: f64, dt: f64) {
        if halflife < 1e-6 || (self.value, self.velocity) == (goal, 0.0) {
            *self = Self::at(goal);
            return;
        }
        let rate = 2.0 * std::f64::consts::LN_2 / halflife;
        let offset = self.value - goal;
        let push = self.velocity + offset * rate;
        let decay = (-rate * dt).portable_exp();
        *self =
            Self { value: goal + (offset + push * dt) * decay, velocity: (self.velocity - push * rate * dt) * decay };
        // Arriving exactly lets a blend drop the clips that it has left.
        if (self.value - goal).abs() < 1e-6 && self.velocity.abs() < 1e-5 {
            *self = Self::at(goal);
        }
    }
}

/// Returns the larger of two values, with the corner rounded where they are within `width` of each other.
#[inline]
pub fn smooth_max(a: f32, b: f32, width: f32) -> f32 {
    let overlap = (width - (a - b).abs()).max(0.0);
    a.max(b) + if overlap > 0.0 { overlap * overlap / (4.0 * width) } else { 0.0 }
}

/// Returns a value that follows `value` near 0, and eases toward `limit` on either side without passing it. The curve is
/// a rational approximation of the hyperbolic tangent.
#[inline]
pub fn soft_limit(value: f32, limit: f32) -> f32 {
    let ratio = (value / limit).clamp(-3.0, 3.0);
    limit * ratio * (27.0 + ratio * ratio) / (27.0 + 9.0 * ratio * ratio)
}

/// Returns the value that `fraction` of the others lie below. `values` must not be empty.
pub fn quantile(mut values: Vec<f32>, fraction: f32) -> f32 {
    let index = ((values.len() - 1) as f32 * fraction) as usize;
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}

/// Equals `f64::floor`, but is quicker: without SSE 4.1 that is a library call, while a cast to an integer is not.
#[inline(always)]
pub fn floor(value: f64) -> f64 {
    if (0.0..1e9).contains(&value) { f64::from(value as i32) } else { value.floor() }
}

/// Rounds to a millionth, with no negative zero, for text that people read.
pub fn rounded(value: f64) -> f64 {
    (value * 1e6).round() / 1e6 + 0.0
}

/// Converts one colour component from sRGB to linear. Both run from 0 to 1.
pub fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).portable_powf(2.4) }
}

/// The starting value of an FNV hash.
pub(crate) const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
/// The multiplier of an FNV hash.
pub(crate) const FNV_PRIME: u64 = 0x100_0000_01b3;

/// Hashes with FNV-1a, which unlike the standard hasher gives the same result in every build.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(FNV_OFFSET, |hash, byte| (hash ^ u64::from(*byte)).wrapping_mul(FNV_PRIME))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_step_does_not_change_the_path() {
        let (mut whole, mut split) = (DampedSpring::at(1.0), DampedSpring::at(1.0));
        whole.follow(0.0, 0.1, 0.1);
        for _ in 0..10 {
            split.follow(0.0, 0.1, 0.01);
        }
        assert!((whole.value - 0.5966).abs() < 1e-4 && (whole.value - split.value).abs() < 1e-12);
    }
}
