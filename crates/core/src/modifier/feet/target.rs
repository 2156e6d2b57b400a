//! How the body is moving on this tick, and so how quick its feet must be.

use super::FeetSettings;
use super::leg::Animated;
use crate::math::Transform;
use glam::{Vec2, Vec3, Vec3Swizzles};
use std::f32::consts::{PI, TAU};

/// Leg lengths a second, below which the body stands.
pub const STILL: f32 = 0.1;
/// Leg lengths a second squared: how hard a foot starts and stops in a step on the spot, and in a hurry.
const LEISURELY: f32 = 22.0;
const HURRIED: f32 = 75.0;
/// Short legs at speed need more: this many times the speed squared over the leg.
const BRISK: f32 = 30.0;
const GRAVITY: f32 = 9.81;

pub(super) struct Going<'a> {
    /// Of the body over the ground, in metres a second.
    pub velocity: Vec2,
    pub dt: f32,
    /// Metres from hip to ground.
    pub leg: f32,
    pub locks: bool,
    pub settings: &'a FeetSettings,
}

impl Going<'_> {
    pub fn is_still(&self) -> bool {
        self.velocity.length() < STILL * self.leg
    }

    /// Past a Froude number of a half, animals run, and no foot need wait for the other.
    pub fn runs(&self) -> bool {
        self.velocity.length_squared() > 0.5 * GRAVITY * self.leg
    }

    pub fn way(&self) -> Vec2 {
        self.velocity.normalize_or_zero()
    }

    /// Metres a second squared.
    pub fn easy(&self) -> f32 {
        if self.is_still() { LEISURELY * self.leg } else { 0.8 * self.hurried() }
    }

    pub fn hurried(&self) -> f32 {
        (HURRIED * self.leg).max(BRISK * self.velocity.length_squared() / self.leg)
    }
}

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

/// Seconds after a stop for which the feet make for their last stance, and after which a new one is believed.
const BRAKING: f32 = 0.35;
const RESTED: f32 = 0.6;
/// Leg lengths above the ground at which both feet have jumped.
const JUMPED: f32 = 0.15;

#[derive(Clone, Debug)]
pub(super) struct Halt {
    /// Each ball when the character last stood still, in model space.
    stance: [Vec3; 2],
    /// Seconds since the body moved.
    rested: f32,
}

impl Halt {
    /// Until the character has stood, its feet belong under its hips.
    pub fn new(feet: &[Animated; 2], root: &Transform) -> Self {
        let under_hip = |foot: &Animated| foot.hip - foot.footprint[0].extend(0.0).xzy() * 0.7;
        Self { stance: feet.each_ref().map(|foot| in_model(root, under_hip(foot))), rested: BRAKING }
    }

    /// Puts the feet on their last stance while the body brakes. Returns whether it stopped on this tick.
    pub fn guide(&mut self, feet: &mut [Animated; 2], root: &Transform, going: &Going) -> bool {
        let was_moving = self.rested == 0.0;
        self.rested = if going.is_still() { self.rested + going.dt } else { 0.0 };
        if !going.is_still() {
            return false;
        }
        if !going.locks || feet.iter().all(|foot| foot.clearance > JUMPED * going.leg) {
            self.rested = self.rested.max(BRAKING);
        }
        for (foot, stance) in feet.iter_mut().zip(&mut self.stance) {
            if self.rested < BRAKING {
                (foot.spot, foot.clearance) = (root.point(*stance).xz(), 0.0);
            } else if self.rested > RESTED && foot.clearance < DOWN * going.leg {
                *stance = in_model(root, foot.spot.extend(0.0).xzy());
            }
        }
        was_moving && self.rested < BRAKING
    }
}

fn in_model(root: &Transform, point: Vec3) -> Vec3 {
    root.rotation.inverse() * (point - root.translation) / root.scale
}
