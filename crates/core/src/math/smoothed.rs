//! A value with its rate of change, moved toward a goal without a jump in either: by a spring, or along a cubic.

use super::Portable;
use std::ops::{Add, Mul, Sub};

/// A number or a vector that can be [`Smoothed`].
pub trait Linear: Copy + Default + Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self> {
    /// Returns the square of its size.
    fn squared(self) -> f32;
}

impl Linear for f32 {
    fn squared(self) -> f32 {
        self * self
    }
}

impl Linear for glam::Vec2 {
    fn squared(self) -> f32 {
        self.length_squared()
    }
}

impl Linear for glam::Vec3 {
    fn squared(self) -> f32 {
        self.length_squared()
    }
}

/// A value and its rate of change, in single precision.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Smoothed<T> {
    /// The current value.
    pub value: T,
    /// How much it changes in a second.
    pub rate: T,
}

impl<T: Linear> Smoothed<T> {
    /// Makes one that is at rest at `value`.
    pub fn at(value: T) -> Self {
        Self { value, rate: T::default() }
    }

    /// Follows `goal` for `dt` seconds as a [`DampedSpring`](super::DampedSpring) does. A `dt` of infinity arrives.
    #[inline]
    pub fn follow(&mut self, goal: T, half_life: f32, dt: f32) {
        let offset = self.value - goal;
        // Arriving exactly spares a body at rest the rest of this.
        if dt == f32::INFINITY || (offset.squared() < 1e-11 && self.rate.squared() < 1e-9) {
            *self = Self::at(goal);
            return;
        }
        let stiffness = 2.0 * std::f32::consts::LN_2 / half_life;
        let push = self.rate + offset * stiffness;
        let decay = (-stiffness * dt).portable_exp();
        *self =
            Self { value: goal + (offset + push * dt) * decay, rate: (self.rate - push * (stiffness * dt)) * decay };
    }

    /// Moves for `dt` seconds along the cubic that reaches `goal` after `time` seconds.
    #[inline]
    pub fn approach(&mut self, goal: Self, time: f32, dt: f32) {
        if dt >= time {
            *self = goal;
            return;
        }
        let [start, end] = self.accelerations(goal, time);
        let jerk = (end - start) * (1.0 / time);
        self.value = self.value + (self.rate + (start * 0.5 + jerk * (dt / 6.0)) * dt) * dt;
        self.rate = self.rate + (start + jerk * (dt / 2.0)) * dt;
    }

    /// Returns the greatest acceleration on the cubic that reaches `goal` after `time` seconds.
    #[inline]
    pub fn effort(&self, goal: Self, time: f32) -> f32 {
        let [start, end] = self.accelerations(goal, time);
        start.squared().max(end.squared()).sqrt()
    }

    /// Returns the accelerations at the two ends of the cubic.
    #[inline]
    fn accelerations(&self, goal: Self, time: f32) -> [T; 2] {
        let per_second = 1.0 / time;
        let mean_rate = (goal.value - self.value) * per_second;
        [mean_rate * 6.0 - self.rate * 4.0 - goal.rate * 2.0, self.rate * 2.0 + goal.rate * 4.0 - mean_rate * 6.0]
            .map(|change| change * per_second)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cubic_arrives_with_the_goals_rate_whatever_the_step() {
        let goal = Smoothed { value: 2.0, rate: -1.0 };
        let (mut whole, mut split) = (Smoothed { value: 0.0, rate: 3.0 }, Smoothed { value: 0.0, rate: 3.0 });
        whole.approach(goal, 1.0, 0.999);
        for step in 0..9 {
            split.approach(goal, 1.0 - 0.111 * step as f32, 0.111);
        }
        for path in [whole, split] {
            assert!((path.value - 2.001).abs() < 1e-4 && (path.rate + 1.0).abs() < 0.02, "{path:?}");
        }
    }
}
