//! The character controller: a capsule that is steered over the ground, with gravity, steps, slopes and platforms.
//!
//! The capsule floats a step's height above the feet, and rays hold the feet on the ground. So stairs cost no speed,
//! and the character's position is on the ground under its axis. Rapier's `KinematicCharacterController` slides the
//! capsule along walls and ceilings. On an open floor there are no queries at all.
//!
//! [`Controller::tick`] is the place to start reading.

mod barrier;
mod capsule;
mod crowd;
mod def;
mod ledge;
mod mover;
mod probe;
#[cfg(test)]
mod tests;
mod tick;

pub use crowd::{Crowd, Neighbor};
pub use def::{ControllerDef, Settings};
pub use ledge::{Ledge, Search, Wall};
pub use tick::{Body, FootingChange, RootMotion};

use crate::body::{BodyMotion, shortest_turn};
use crate::ground::{Ground, Placement};
use crate::math::{DampedSpring, Portable};
use barrier::{Barriers, constrain};
use glam::{DVec2, DVec3, Vec3};
use std::sync::Arc;

/// Seconds after walking off a ledge in which a jump still works.
const COYOTE_TIME: f64 = 0.1;
/// Seconds for which a jump that was asked for in the air waits for a landing.
const JUMP_BUFFER: f64 = 0.1;
/// Metres a second below which a velocity gives no direction to face.
const MIN_FACING_SPEED: f64 = 1e-6;
/// The share of a new push that it takes at once. Its springs bring the rest.
const SHOVE: f64 = 0.6;
/// A push of this many metres a second leaves the steering no say.
const OVERPOWERING: f64 = 0.8;

/// One character's controller.
#[derive(Clone, Debug)]
pub struct Controller {
    /// Its settings.
    pub def: Arc<ControllerDef>,
    /// What it was last steered toward.
    pub request: SteeringRequest,
    state: State,
}

/// What a script or a host asks of a controller.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SteeringRequest {
    /// Metres a second along the world's x and z.
    pub velocity: DVec2,
    /// The way to face, in degrees from +Z toward +X. With None, a turn that is under way is finished.
    pub yaw: Option<f64>,
}

/// What holds a character up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Footing {
    Ground,
    Air,
    /// It is caught at this height between things that it can't stand on. That counts as standing, so it can jump out.
    Wedged(f64),
    /// A clip's vertical root motion has taken the place of gravity.
    Climbing,
    /// It has not ticked yet, or an attachment or a ragdoll is moving it.
    #[default]
    Suspended,
}

#[derive(Clone, Copy, Debug)]
struct PendingJump {
    /// Metres, or None for the controller's own.
    height: Option<f64>,
    /// Seconds since it was asked for.
    age: f64,
}

/// What a controller keeps from tick to tick.
#[derive(Clone, Debug, Default)]
struct State {
    footing: Footing,
    /// Metres a second upward.
    vertical_speed: f64,
    /// The position, yaw and velocity that the last tick left. A difference is a script's doing.
    position: DVec3,
    yaw: f64,
    velocity: DVec3,
    /// How many pieces the ground had when the capsule was last known to be clear of them.
    piece_count: Option<usize>,
    /// The index of the piece that it stands on, and where that piece was.
    platform: Option<(usize, Placement)>,
    /// The metres a second at which a platform last carried it. They last through a jump.
    platform_velocity: DVec3,
    jump: Option<PendingJump>,
    /// It has jumped since it last stood.
    has_jumped: bool,
    /// The metres of a climb's root motion that a wall has held back, to be made up above it.
    held_back: DVec2,
    /// The metres that a climb is ahead of its clip by, from stepping onto a ledge early.
    early_rise: f64,
    /// The metres from the feet up to where the body is drawn, which hide the suddenness of a step.
    step_offset: DampedSpring,
    /// The metres a second at which a blow is driving it.
    push: DVec2,
    /// What limited its velocity in the last tick.
    barriers: Barriers,
    felt_walls: Barriers,
    /// The limits that other characters put on the coming tick.
    neighbors: Barriers,
    is_solid: bool,
    is_steered: bool,
}

impl SteeringRequest {
    /// With no `yaw`, it faces along `velocity`.
    pub fn new(velocity: DVec2, yaw: Option<f64>) -> Self {
        let along =
            || (velocity.length() > MIN_FACING_SPEED).then(|| velocity.x.portable_atan2(velocity.y).to_degrees());
        Self { velocity, yaw: yaw.or_else(along) }
    }
}

impl Controller {
    /// Makes a controller that is not being steered anywhere.
    pub fn new(def: Arc<ControllerDef>) -> Self {
        Self { def, request: SteeringRequest::default(), state: State { is_steered: true, ..State::default() } }
    }

    /// Points the springs of `motion` at the request, for a body that faces `yaw` degrees.
    pub fn aim(&self, motion: &mut BodyMotion, yaw: f64) {
        let steering = motion.steering.get_or_insert_default();
        if !self.state.is_steered {
            steering.goal = DVec2::ZERO;
            steering.remaining_turn = 0.0;
            return;
        }
        let control = (1.0 - self.state.push.length() / OVERPOWERING).max(0.0);
        steering.goal = constrain(self.request.velocity * control + self.state.push, &self.state.barriers);
        if let Some(wanted) = self.request.yaw {
            steering.remaining_turn = shortest_turn(wanted - yaw).to_radians();
        }
    }

    /// Sets the velocity at which a blow is driving it, which takes over from the steering for as long as it is strong.
    #[inline]
    pub fn push(&mut self, velocity: DVec2, motion: &mut BodyMotion) {
        let before = std::mem::replace(&mut self.state.push, velocity);
        if (velocity - before).dot(velocity) > 0.0 {
            motion.steering.get_or_insert_default().velocity += (velocity - before) * SHOVE;
        }
    }

    /// Moves a character whose own time stands still with the piece under it.
    pub fn ride(&mut self, position: &mut DVec3, yaw: &mut f64, motion: &mut BodyMotion, ground: &Ground) {
        let Some((index, before)) = &mut self.state.platform else { return };
        let Some(now) = ground.pieces.get(*index).map(|piece| piece.placement()).filter(|now| now != before) else {
            return;
        };
        let (offset, turn) = (before.carry(now, *position) - *position, shortest_turn(now.yaw - before.yaw));
        *before = now;
        for position in [position, &mut self.state.position, &mut motion.carried] {
            *position += offset;
        }
        for yaw in [yaw, &mut self.state.yaw, &mut motion.yaw] {
            *yaw += turn;
        }
        motion.carried_turn += turn.to_radians();
    }

    /// Asks for a jump of `height` metres, or of its own jump height. Returns whether it can jump at once.
    pub fn jump(&mut self, height: Option<f64>, motion: &BodyMotion) -> bool {
        self.state.jump = Some(PendingJump { height, age: 0.0 });
        self.can_jump(motion)
    }

    fn can_jump(&self, motion: &BodyMotion) -> bool {
        match self.state.footing {
            Footing::Ground | Footing::Wedged(_) => true,
            Footing::Air => !self.state.has_jumped && motion.air_time <= COYOTE_TIME,
            Footing::Climbing | Footing::Suspended => false,
        }
    }

    /// Lets something else move the character for a tick. The next [`Self::tick`] starts from rest, wherever that is.
    pub fn suspend(&mut self, motion: &mut BodyMotion) {
        self.state = State { is_steered: true, ..State::default() };
        *motion = BodyMotion { steering: None, is_airborne: Some(false), air_time: 0.0, has_landed: false, ..*motion };
    }

    /// The metres above its position at which to draw the body, so that it rises smoothly up stairs.
    pub fn step_offset(&self) -> f64 {
        self.state.step_offset.value
    }

    /// Takes over the motion of the controller that a reload has replaced. `ground` is the new scene's.
    pub fn migrate(&mut self, old: &Self, ground: &Ground) {
        let platform = old.state.platform.and_then(|(index, _)| Some((index, ground.pieces.get(index)?.placement())));
        self.state = State { platform, piece_count: None, ..old.state.clone() };
    }

    /// Adds debug lines in the world: the capsule of a character at `position`, and its predicted path with the way
    /// that it will face.
    pub fn draw(&self, position: DVec3, motion: &BodyMotion, lines: &mut Vec<[Vec3; 2]>) {
        const SEGMENTS: usize = 16;
        let ControllerDef { radius, height, step_height, .. } = *self.def;
        let mut line = |from: DVec3, to: DVec3| lines.push([from, to].map(|point| (position + point).as_vec3()));
        let (low, high) = (step_height + radius, (height - radius).max(step_height + radius));
        let circle = |index: usize| DVec2::from_angle(index as f64 * std::f64::consts::TAU / SEGMENTS as f64) * radius;
        for index in 0..SEGMENTS {
            let (from, to) = (circle(index), circle(index + 1));
            let center = DVec3::Y * if index < SEGMENTS / 2 { high } else { low };
            for side in [DVec3::X, DVec3::Z] {
                line(center + side * from.x + DVec3::Y * from.y, center + side * to.x + DVec3::Y * to.y);
            }
            for y in [low, high] {
                line(probe::level(from).with_y(y), probe::level(to).with_y(y));
            }
            if index % (SEGMENTS / 4) == 0 {
                line(probe::level(from).with_y(low), probe::level(from).with_y(high));
            }
        }
        let mut last = DVec3::ZERO;
        for tenths in 1..=10 {
            let point = motion.predict(f64::from(tenths) / 10.0);
            let at = probe::level(point.offset);
            line(std::mem::replace(&mut last, at), at);
            if tenths % 2 == 0 {
                line(at, at);
                line(at, at + DVec3::Z.rotate_y(motion.yaw.to_radians() + point.turn) * 0.5 * radius);
            }
        }
    }
}
