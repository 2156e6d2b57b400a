//! How the body moves on this tick and after it, set against how its clips expect it to.
//!
//! The difference between the two is the *drift*. With none, the feet need no correction. Vectors are along world X and
//! Z, in metres, and positions are relative to the character's.

use super::FeetSettings;
use crate::body::BodyMotion;
use crate::graph::{Footwork, FootworkKind};
use crate::math::{Transform, turned};
use crate::modifier::Context;
use glam::{Vec2, Vec3, Vec3Swizzles};

/// The body stands when it is slower than this many leg lengths a second.
const STILL: f32 = 0.1;
/// The body runs above this many leg lengths a second.
const RUNNING: f32 = 2.4;
/// A body that is steered to a run counts as running from the speed at which it wants this many times as much.
const SETTING_OFF: f32 = 2.45;
/// A body that drifts from its clips by more than this many leg lengths a second is skidding, and no foot is locked.
const SKIDDING: f32 = 2.6;
/// The least factor on a step's times.
const QUICKEST_TEMPO: f32 = 0.3;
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
    /// Whether the body runs or is about to.
    pub is_running: bool,
    /// The factor on the time that each part of a step takes, which is less than 1 for a walker that patters.
    pub tempo: f32,
    /// The velocity that the clips were animated for.
    pub authored_velocity: Vec2,
    /// By how much the body's velocity differs from that.
    pub drift: Vec2,
    /// By how much its rate of turn differs from the clips'.
    pub turn_drift: f32,
    pub footwork: &'a Footwork,
    pub settings: &'a FeetSettings,
    /// The transform from model space, with no translation.
    pub root: Transform,
    body: &'a BodyMotion,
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

impl<'a> BodyPath<'a> {
    /// Describes a body that moves at this velocity and rate of turn. `leg` is the metres from hip to ground.
    pub fn new(
        (velocity, turn_rate): (Vec2, f32),
        cx: &Context<'a>,
        leg: f32,
        footwork: &'a Footwork,
        settings: &'a FeetSettings,
    ) -> Self {
        let (body, dt) = (cx.scope.inputs.body, cx.dt as f32);
        let root = Transform { translation: Vec3::ZERO, ..cx.root };
        // Root motion is in the space that the character had at the start of the tick.
        let authored_velocity = turned(root.point(footwork.velocity.extend(0.0).xzy()).xz(), -footwork.turn_rate * dt);
        let drift = velocity - authored_velocity;
        let wanted_speed = body.steering.map_or(0.0, |steering| steering.goal.length() as f32);
        let speed = wanted_speed.min(SETTING_OFF * velocity.length()).max(velocity.length());
        let is_running = footwork.has_flight || speed > RUNNING * leg;
        let is_walker = footwork.kind != FootworkKind::Action && !is_running;
        Self {
            dt,
            leg,
            velocity,
            turn_rate,
            is_locking: footwork.is_fading || drift.length() <= SKIDDING * leg,
            is_running,
            tempo: if is_walker { (footwork.stride_time / BRISK_STRIDE).clamp(QUICKEST_TEMPO, 1.0) } else { 1.0 },
            authored_velocity,
            drift,
            turn_drift: turn_rate - footwork.turn_rate,
            footwork,
            settings,
            root,
            body,
        }
    }

    /// Converts a position or a velocity from model space.
    pub fn in_world(&self, vector: Vec2) -> Vec2 {
        self.root.point(vector.extend(0.0).xzy()).xz()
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
            let authored = turned(self.authored_velocity, turn);
            return Waypoint {
                offset: offset - authored.midpoint(self.authored_velocity) * seconds,
                velocity: velocity - authored,
                turn,
            };
        }
        let turn = (self.turn_drift * seconds).clamp(-LONGEST_TURN, LONGEST_TURN);
        Waypoint { offset: self.drift * seconds, velocity: self.drift, turn }
    }

    /// Whether a controller's steering says where the body is going. It knows nothing of a clip's root motion.
    fn is_steered(&self) -> bool {
        let is_in_place = !self.body.is_moved_by_clip && (self.is_walking() || self.footwork.velocity == Vec2::ZERO);
        self.body.steering.is_some() && (is_in_place || self.footwork.kind == FootworkKind::Gaits)
    }

    /// Whether the clips are a locomotion cycle, whose steps may be timed anew to keep up with the body.
    pub fn is_walking(&self) -> bool {
        self.footwork.kind != FootworkKind::Action
    }

    /// Whether the feet must take turns, so that one is always down. A runner's need not, and a creature's clip has its
    /// own order of legs, which retiming one of them would only upset.
    pub fn takes_turns(&self) -> bool {
        !self.is_running && (!self.is_walking() || self.footwork.feet.len() <= 2)
    }

    /// Returns a foot's acceleration in an unhurried step, in metres a second squared.
    pub fn easy_acceleration(&self) -> f32 {
        let is_calm = self.velocity.length() < STILL * self.leg && self.turn_drift.abs() < 1.0;
        if is_calm { LEISURELY * self.leg } else { 0.7 * self.hurried_acceleration() }
    }

    /// Returns a foot's acceleration in a hurried step, in metres a second squared. It grows with the speed of a run.
    pub fn hurried_acceleration(&self) -> f32 {
        HURRIED * self.leg * (1.5 * self.velocity.length() / (RUNNING * self.leg)).max(self.tempo.powi(2).recip())
    }
}
