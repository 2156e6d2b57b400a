//! What the animation wants of one foot, from tick to tick. Places are over the ground, in the world.

use super::going::Going;
use super::leg::Animated;
use glam::{Vec2, Vec3Swizzles};
use std::f32::consts::{PI, TAU};

/// Leg lengths. The animation has a foot on the ground below the first, and has lifted it above the second.
pub const DOWN: f32 = 0.012;
const UP: f32 = 0.025;
/// A low foot that outruns the body by this share of its speed is swinging.
const OUTRUNS: f32 = 0.3;
/// The half-life, in seconds, with which the length of past strides is forgotten.
const FORGET: f32 = 8.0;

#[derive(Clone, Debug, Default)]
pub(super) struct Wish {
    pub spot: Vec2,
    pub hip: Vec2,
    pub velocity: Vec2,
    /// By how much that changed on this tick.
    pub surge: Vec2,
    /// Metres above the ground, and how fast that changes.
    pub clearance: f32,
    pub climb: f32,
    /// Radians about +Y by which the foot turned on this tick.
    pub turn: f32,
    heading: f32,
    pub is_down: bool,
    /// Metres ahead of its hip and behind it that the animation has lately had a foot.
    pub extent: Vec2,
}

impl Wish {
    pub fn of(foot: &Animated, leg: f32) -> Self {
        let (clearance, is_down) = (foot.clearance.max(0.0), foot.clearance < UP * leg);
        Self { spot: foot.spot, hip: foot.hip.xz(), clearance, heading: foot.heading, is_down, ..Self::default() }
    }

    pub fn follow(&mut self, foot: &Animated, going: &Going) {
        let (velocity, clearance) = ((foot.spot - self.spot) / going.dt, foot.clearance.max(0.0));
        let outruns = !going.is_still() && velocity.dot(going.way()) > (1.0 + OUTRUNS) * going.velocity.length();
        *self = Self {
            spot: foot.spot,
            hip: foot.hip.xz(),
            velocity,
            surge: velocity - self.velocity,
            clearance,
            climb: (clearance - self.clearance) / going.dt,
            turn: (foot.heading - self.heading + PI).rem_euclid(TAU) - PI,
            heading: foot.heading,
            is_down: going.locks && !outruns && clearance < going.leg * if self.is_down { UP } else { DOWN },
            extent: self.extent,
        };
        if !going.is_still() {
            let ahead = self.ahead(self.spot, going);
            self.extent = (self.extent * (-going.dt / FORGET).exp2()).max(Vec2::new(ahead, -ahead));
        }
    }

    /// Metres by which a spot leads the hip.
    pub fn ahead(&self, spot: Vec2, going: &Going) -> f32 {
        (spot - self.hip).dot(going.way())
    }
}
