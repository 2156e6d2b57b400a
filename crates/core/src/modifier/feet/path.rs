//! How the body moves on this tick and after it, set against how its clips expect it to.
//!
//! The difference between the two is the *drift*. With none, the feet need no correction. Vectors are along world X and
//! Z, in metres, and positions are relative to the character's.

use super::FeetSettings;
use crate::body::BodyMotion;
use crate::graph::{Footwork, FootworkKind};
use crate::math::{Transform, turned};
use glam::{Vec2, Vec3Swizzles};

/// The body stands when it is slower than this many leg lengths a second.
const STILL: f32 = 0.1;
/// The body runs above this many leg lengths a second.
const RUNNING: f32 = 2.4;
/// How hard a foot starts and stops in a step on the spot, in leg lengths a second squared.
const LEISURELY: f32 = 24.0;
/// How hard it does in a hurry.
const HURRIED: f32 = 80.0;
/// A stride of fewer seconds than this is quicker than a person's walk.
const BRISK_STRIDE: f32 = 0.8;
/// The longest that a turn is expected to go on, in radians, where nothing says when it ends.
const LONGEST_TURN: f32 = 1.5;

/// The body's motion, as every foot sees it on one tick.
pub(super) struct BodyPath<'a> {
    /// The seconds since the feet were last posed.
    pub dt: f32,
    /// Metres from hip to ground.
    pub leg: f32,
    /// The velocity over the ground, in metres a second.
    pub velocity: Vec2,
    /// The rate of turn, in radians a second about +Y.
    pub turn_rate: f32,
    /// Whether feet may be locked on this tick.
    pub is_locking: bool,
    pub footwork: &'a Footwork,
    pub settings: &'a FeetSettings,
    /// The transform from model space, with no translation.
    pub root: Transform,
    pub body: &'a BodyMotion,
}

/// Where the body will be at some time.
#[derive(Clone, Copy)]
pub(super) struct Waypoint {
    pub offset: Vec2,
    pub velocity: Vec2,
    /// Radians about +Y from its present heading.
    pub turn: f32,
}

impl Waypoint {
    /// Returns where a point that is fixed to the body will be.
    pub fn carry(&self, point: Vec2) -> Vec2 {
        self.offset + turned(point, self.turn)
    }
}

impl BodyPath<'_> {
    /// Converts a position or a velocity from model space.
    pub fn from_model(&self, vector: Vec2) -> Vec2 {
        self.root.point(vector.extend(0.0).xzy()).xz()
    }

    /// Returns the velocity that the clips were animated for.
    pub fn authored_velocity(&self) -> Vec2 {
        // Root motion is in the space that the character had at the start of the tick.
        turned(self.from_model(self.footwork.velocity), -self.footwork.turn_rate * self.dt)
    }

    /// Returns by how much the body's velocity differs from the one that the clips were animated for.
    pub fn drift(&self) -> Vec2 {
        self.velocity - self.authored_velocity()
    }

    /// Returns by how much its rate of turn differs.
    pub fn turn_drift(&self) -> f32 {
        self.turn_rate - self.footwork.turn_rate
    }

    /// Predicts the body's path. A negative time continues it into the past.
    pub fn at(&self, seconds: f32) -> Waypoint {
        if !self.is_steered() || seconds <= 0.0 {
            let turn = (self.turn_rate * seconds).clamp(-LONGEST_TURN, LONGEST_TURN);
            return Waypoint { offset: self.velocity * seconds, velocity: self.velocity, turn };
        }
        let point = self.body.predict(seconds.into());
        Waypoint { offset: point.offset.as_vec2(), velocity: point.velocity.as_vec2(), turn: point.turn as f32 }
    }

    /// Predicts how far the body will have strayed from the path that its clips were animated for.
    pub fn drift_at(&self, seconds: f32) -> Waypoint {
        if self.is_steered() {
            let Waypoint { offset, velocity, turn } = self.at(seconds);
            let authored = turned(self.authored_velocity(), turn);
            return Waypoint {
                offset: offset - authored.midpoint(self.authored_velocity()) * seconds,
                velocity: velocity - authored,
                turn,
            };
        }
        let turn = (self.turn_drift() * seconds).clamp(-LONGEST_TURN, LONGEST_TURN);
        Waypoint { offset: self.drift() * seconds, velocity: self.drift(), turn }
    }

    /// Whether a controller's steering says where the body is going. It knows nothing of an action's root motion.
    fn is_steered(&self) -> bool {
        self.body.steering.is_some() && (self.is_walking() || self.footwork.velocity == Vec2::ZERO)
    }

    /// Whether the clips are a locomotion cycle, whose steps may be timed anew to keep up with the body.
    pub fn is_walking(&self) -> bool {
        self.footwork.kind != FootworkKind::Action
    }

    /// Whether the body runs or is about to, so that no foot need wait for another.
    pub fn is_running(&self) -> bool {
        let wanted = self.body.steering.map_or(0.0, |steering| steering.goal.length_squared() as f32);
        self.footwork.has_flight
            || self.velocity.length_squared().max(wanted.min(6.0 * self.velocity.length_squared()))
                > (RUNNING * self.leg).powi(2)
    }

    /// Returns a foot's acceleration in an unhurried step, in metres a second squared.
    pub fn easy_acceleration(&self) -> f32 {
        let is_calm = self.velocity.length() < STILL * self.leg && self.turn_drift().abs() < 1.0;
        if is_calm { LEISURELY * self.leg } else { 0.7 * self.hurried_acceleration() }
    }

    /// Returns a foot's acceleration in a hurried step, in metres a second squared. It grows with the speed of a run.
    pub fn hurried_acceleration(&self) -> f32 {
        HURRIED * self.leg * (1.5 * self.velocity.length() / (RUNNING * self.leg)).max(self.tempo().powi(-2))
    }

    /// Returns the factor on the time that each part of a step takes, which is less than 1 for a walker that patters.
    pub fn tempo(&self) -> f32 {
        if self.is_walking() && !self.is_running() {
            (self.footwork.stride_time / BRISK_STRIDE).clamp(0.3, 1.0)
        } else {
            1.0
        }
    }
}
