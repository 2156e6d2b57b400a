//! Takes the jolts out of a swinging foot that has been warped and redirected.
//!
//! Whatever change of its velocity is more than a foot could make is held back, and let through over the next moments.

use super::lock::FootLock;
use super::path::BodyPath;
use crate::graph::FootworkKind;
use crate::math::{Ease, Smoothed};
use glam::{Vec3, Vec3Swizzles};

/// The share of a hurried step's acceleration that passes at once.
const ALLOWED: f32 = 0.75;
/// The half-life in seconds with which the rest is let through.
const HALF_LIFE: f32 = 0.07;
/// The foot is back on its path over this many seconds before it lands.
const RETURN_TIME: f32 = 0.09;
/// The most leg lengths a second that are held back on one tick. A larger jolt is a cut in the animation.
const LARGEST: f32 = 5.0;

/// The state of one foot's cushion. Positions are as in `ground`.
#[derive(Clone, Debug, Default)]
pub(super) struct Cushion {
    /// The ankle's last goal, with its velocity over the ground.
    goal: Option<Smoothed<Vec3>>,
    /// How far the ankle lags that goal.
    lag: Smoothed<Vec3>,
}

impl Cushion {
    /// Moves what it remembers up by `rise` metres.
    pub fn rebase(&mut self, rise: f32) {
        if let Some(goal) = &mut self.goal {
            goal.value.y += rise;
        }
    }

    /// Returns where the ankle goes on this tick, given its goal.
    pub fn follow(&mut self, goal: Vec3, lock: &FootLock, path: &BodyPath) -> Vec3 {
        let rate = self.goal.map_or(Vec3::ZERO, |last| (goal - last.value) / path.dt + path.velocity.extend(0.0).xzy());
        let last = self.goal.replace(Smoothed { value: goal, rate });
        if lock.is_planted() && lock.nearing == 0.0 {
            self.lag = Smoothed::default();
            return goal;
        }
        // A clip that plays as it was made keeps its own jolts, which may be a kick or a stamp.
        if let Some(last) = last.filter(|_| path.footwork.kind == FootworkKind::Gaits && !lock.is_planted()) {
            let jolt = rate - last.rate;
            let excess = jolt - jolt.clamp_length_max(ALLOWED * path.hurried_acceleration() * path.dt);
            self.lag.rate -= excess.clamp_length_max(LARGEST * path.leg);
        }
        self.lag.follow(Vec3::ZERO, HALF_LIFE, path.dt);
        let lag = self.lag.value * Ease::Smooth.apply(lock.nearing / (RETURN_TIME * path.tempo));
        goal + lag.with_y(lag.y.max(-0.5 * lock.height.value.max(0.0)))
    }
}
