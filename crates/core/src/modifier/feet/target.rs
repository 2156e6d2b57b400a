//! What the animation asks of the feet on each tick: how the body moves, where each foot should be, and where the feet
//! will stand after a sudden stop. Positions are along X and Z in world space, in metres.

use super::FeetSettings;
use super::leg::AnimatedLeg;
use crate::math::Transform;
use glam::{Vec2, Vec3, Vec3Swizzles};
use std::f32::consts::{PI, TAU};

/// The body stands when it is slower than this many leg lengths a second.
pub const STILL: f32 = 0.1;
/// How hard a foot starts and stops in a step on the spot, in leg lengths a second squared.
const LEISURELY: f32 = 22.0;
/// How hard a foot starts and stops in a hurry, in leg lengths a second squared.
const HURRIED: f32 = 75.0;
/// Short legs at speed need more acceleration: this many times the speed squared over the leg's length.
const BRISK: f32 = 30.0;
const GRAVITY: f32 = 9.81;

/// How the body is moving on this tick, and so how quick its feet must be.
pub(super) struct BodyMotion<'a> {
    /// The body's velocity over the ground, in metres a second.
    pub velocity: Vec2,
    /// The tick's length in seconds.
    pub dt: f32,
    /// Metres from hip to ground.
    pub leg: f32,
    /// Whether feet may be locked on this tick.
    pub is_locking: bool,
    pub settings: &'a FeetSettings,
}

impl BodyMotion<'_> {
    pub fn is_still(&self) -> bool {
        self.velocity.length() < STILL * self.leg
    }

    /// Whether the body runs, so that no foot need wait for the other. Animals do past a Froude number of a half.
    pub fn is_running(&self) -> bool {
        self.velocity.length_squared() > 0.5 * GRAVITY * self.leg
    }

    /// Returns the unit direction of travel, or zero.
    pub fn direction(&self) -> Vec2 {
        self.velocity.normalize_or_zero()
    }

    /// Returns a foot's acceleration in an unhurried step, in metres a second squared.
    pub fn easy_acceleration(&self) -> f32 {
        if self.is_still() { LEISURELY * self.leg } else { 0.8 * self.hurried_acceleration() }
    }

    /// Returns a foot's acceleration in a hurried step, in metres a second squared.
    pub fn hurried_acceleration(&self) -> f32 {
        (HURRIED * self.leg).max(BRISK * self.velocity.length_squared() / self.leg)
    }
}

/// The animation has put a foot down when it is below this many leg lengths.
pub const DOWN: f32 = 0.012;
/// The animation has lifted a foot again when it is above this many leg lengths.
const UP: f32 = 0.025;
/// A low foot that outruns the body by this fraction of its speed is swinging.
const OUTRUNS: f32 = 0.3;
/// The half-life, in seconds, with which the length of past strides is forgotten.
const FORGET: f32 = 8.0;

/// What the animation wants of one foot, tracked from tick to tick.
#[derive(Clone, Debug, Default)]
pub(super) struct FootTarget {
    /// Where the ball of the foot should be.
    pub position: Vec2,
    pub hip: Vec2,
    /// The ball's velocity, in metres a second.
    pub velocity: Vec2,
    /// How much that velocity changed on this tick.
    pub velocity_change: Vec2,
    /// The sole's height above the ground, in metres.
    pub clearance: f32,
    /// How fast that height changes, in metres a second.
    pub climb: f32,
    /// Radians about +Y by which the foot turned on this tick.
    pub turn: f32,
    heading: f32,
    /// Whether the animation has the foot on the ground.
    pub is_down: bool,
    /// How many metres ahead of its hip (`x`) and behind it (`y`) the animation has lately had a foot.
    pub extent: Vec2,
}

impl FootTarget {
    pub fn of(foot: &AnimatedLeg, leg: f32) -> Self {
        let clearance = foot.clearance.max(0.0);
        let is_down = foot.clearance < UP * leg;
        Self {
            position: foot.position,
            hip: foot.hip.xz(),
            clearance,
            heading: foot.heading,
            is_down,
            ..Self::default()
        }
    }

    pub fn follow(&mut self, foot: &AnimatedLeg, body: &BodyMotion) {
        let velocity = (foot.position - self.position) / body.dt;
        let clearance = foot.clearance.max(0.0);
        let outruns = !body.is_still() && velocity.dot(body.direction()) > (1.0 + OUTRUNS) * body.velocity.length();
        *self = Self {
            position: foot.position,
            hip: foot.hip.xz(),
            velocity,
            velocity_change: velocity - self.velocity,
            clearance,
            climb: (clearance - self.clearance) / body.dt,
            turn: (foot.heading - self.heading + PI).rem_euclid(TAU) - PI,
            heading: foot.heading,
            is_down: body.is_locking && !outruns && clearance < body.leg * if self.is_down { UP } else { DOWN },
            extent: self.extent,
        };
        if !body.is_still() {
            let ahead = self.ahead(self.position, body);
            self.extent = (self.extent * (-body.dt / FORGET).exp2()).max(Vec2::new(ahead, -ahead));
        }
    }

    /// Metres by which a spot leads the hip.
    pub fn ahead(&self, position: Vec2, body: &BodyMotion) -> f32 {
        (position - self.hip).dot(body.direction())
    }
}

/// The feet make for their last stance for this many seconds after a stop.
const BRAKING: f32 = 0.35;
/// After this many seconds at rest, the animation's stance is remembered as the new one.
const RESTED: f32 = 0.6;
/// With both feet this many leg lengths above the ground, the character has jumped.
const JUMPED: f32 = 0.15;

/// Where the feet will stand once a sudden stop is over. The transition that is under way can't say yet, and a foot
/// that followed it would overshoot and have to step again.
#[derive(Clone, Debug)]
pub(super) struct StopStance {
    /// Each ball when the character last stood still, in model space.
    stance: [Vec3; 2],
    /// Seconds since the body moved.
    rested: f32,
}

impl StopStance {
    /// Starts with the feet under the hips, where they belong until the character has stood.
    pub fn new(feet: &[AnimatedLeg; 2], root: &Transform) -> Self {
        let under_hip = |foot: &AnimatedLeg| foot.hip - foot.footprint[0].extend(0.0).xzy() * 0.7;
        Self { stance: feet.each_ref().map(|foot| in_model(root, under_hip(foot))), rested: BRAKING }
    }

    /// Puts the feet on their last stance while the body brakes. Returns whether it stopped on this tick.
    pub fn guide(&mut self, feet: &mut [AnimatedLeg; 2], root: &Transform, body: &BodyMotion) -> bool {
        let was_moving = self.rested == 0.0;
        self.rested = if body.is_still() { self.rested + body.dt } else { 0.0 };
        if !body.is_still() {
            return false;
        }
        if !body.is_locking || feet.iter().all(|foot| foot.clearance > JUMPED * body.leg) {
            self.rested = self.rested.max(BRAKING);
        }
        for (foot, stance) in feet.iter_mut().zip(&mut self.stance) {
            if self.rested < BRAKING {
                (foot.position, foot.clearance) = (root.point(*stance).xz(), 0.0);
            } else if self.rested > RESTED && foot.clearance < DOWN * body.leg {
                *stance = in_model(root, foot.position.extend(0.0).xzy());
            }
        }
        was_moving && self.rested < BRAKING
    }
}

fn in_model(root: &Transform, point: Vec3) -> Vec3 {
    root.rotation.inverse() * (point - root.translation) / root.scale
}
