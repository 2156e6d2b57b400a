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
/// The body runs above this many leg lengths a second, so that no foot need wait for another.
const RUNNING: f32 = 2.4;
/// How hard a foot starts and stops in a step on the spot, in leg lengths a second squared.
const LEISURELY: f32 = 24.0;
/// How hard it does in a hurry.
const HURRIED: f32 = 80.0;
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
        self.from_model(self.footwork.velocity)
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
        let has_root_motion = !self.is_walking() && self.footwork.velocity != Vec2::ZERO;
        if self.body.steering.is_none() || has_root_motion || seconds <= 0.0 {
            let turn = (self.turn_rate * seconds).clamp(-LONGEST_TURN, LONGEST_TURN);
            return Waypoint { offset: self.velocity * seconds, velocity: self.velocity, turn };
        }
        let point = self.body.predict(seconds.into());
        Waypoint { offset: point.offset.as_vec2(), velocity: point.velocity.as_vec2(), turn: point.turn as f32 }
    }

    /// Whether the clips are a locomotion cycle, whose steps may be timed anew to keep up with the body.
    pub fn is_walking(&self) -> bool {
        self.footwork.kind != FootworkKind::Action
    }

    pub fn is_running(&self) -> bool {
        self.velocity.length_squared() > (RUNNING * self.leg).powi(2)
    }

    /// Returns a foot's acceleration in an unhurried step, in metres a second squared.
    pub fn easy_acceleration(&self) -> f32 {
        let is_calm = self.velocity.length() < STILL * self.leg && self.turn_drift().abs() < 1.0;
        if is_calm { LEISURELY * self.leg } else { 0.7 * self.hurried_acceleration() }
    }

    /// Returns a foot's acceleration in a hurried step, in metres a second squared. It grows with the speed of a run.
    pub fn hurried_acceleration(&self) -> f32 {
        HURRIED * self.leg * (1.5 * self.velocity.length() / (RUNNING * self.leg)).max(1.0)
    }
}
