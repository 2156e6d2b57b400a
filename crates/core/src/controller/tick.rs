//! One tick of a controller, as named stages: what a script changed, platforms, steering, walking, then gravity.

use super::barrier::{Barrier, constrain};
use super::capsule::Capsule;
use super::mover::{Mover, VerticalMove};
use super::probe::Probe;
use super::{Controller, Footing, JUMP_BUFFER, Settings};
use crate::body::{BodyMotion, Steering};
use crate::ground::Ground;
use crate::math::DampedSpring;
use glam::{DVec2, DVec3, Vec3Swizzles};
use std::sync::Arc;

/// A fall gains speed for this many seconds, which on Earth is up to a human's terminal velocity.
const TERMINAL_TIME: f64 = 5.6;
/// How much sooner a body stops when steering is switched off, as a factor of its half-lives.
const BRAKING: f64 = 0.25;
/// The half-life of the offset that hides a step, in seconds.
const STEP_SMOOTHING: f64 = 0.06;
/// The radii a second at which a climb makes up the root motion that a wall held back.
const CATCH_UP_SPEED: f64 = 6.0;

/// The part of a character that a controller moves.
pub struct Body<'a> {
    /// Its feet in the world, in metres.
    pub position: &'a mut DVec3,
    /// Degrees from +Z toward +X.
    pub yaw: &'a mut f64,
    /// The metres a second that a script reads, and may have set to push it.
    pub velocity: &'a mut DVec3,
    /// Gets all but the heading, the yaw and the turn rate.
    pub motion: &'a mut BodyMotion,
    /// It has been teleported since the last tick.
    pub has_teleported: bool,
}

/// What a character's clips and its motion warp ask for in one tick.
#[derive(Clone, Copy, Debug, Default)]
pub struct RootMotion {
    /// Metres in the world.
    pub offset: DVec3,
    /// Degrees about +Y.
    pub turn: f64,
    /// A clip has vertical root motion, which takes the place of gravity.
    pub is_vertical: bool,
    /// A motion warp is correcting it, and so makes up whatever a wall holds back.
    pub is_warped: bool,
}

/// A character has left the ground or landed.
#[derive(Clone, Debug)]
pub enum FootingChange {
    /// It left the ground at this many metres a second upward.
    Left(f64),
    /// It landed on this surface, if it found one to stand on.
    Landed(Option<Arc<str>>),
}

impl Controller {
    /// Moves a body through one tick of `dt` seconds.
    pub fn tick(
        &mut self,
        mut body: Body,
        settings: &Settings,
        root_motion: RootMotion,
        ground: &Ground,
        dt: f64,
    ) -> Option<FootingChange> {
        let probe = Probe {
            ground,
            capsule: Capsule::new(self.def.radius, self.def.height, self.def.step_height, settings.min_normal_y),
            step_height: self.def.step_height,
            min_normal_y: settings.min_normal_y,
            ignores_platforms: false,
        };
        let mut mover = Mover::new(probe, *body.position, self.state.footing == Footing::Ground);
        self.take_script_changes(&mut mover, &mut body);
        if !ground.is_flat() {
            self.ride_platforms(&mut mover, &mut body, dt);
            mover.find_walls(&self.state.felt_walls);
        }
        let start = mover.position;
        self.choose_footing(&mut mover, body.motion, settings, root_motion.is_vertical);
        *body.yaw += root_motion.turn;
        body.motion.is_moved_by_clip = root_motion.offset.xz() != DVec2::ZERO;
        let steered = self.steer(&mut mover, &mut body, settings, dt);
        self.walk(&mut mover, steered + root_motion.offset.xz(), dt);
        let fall_speed = self.fall(&mut mover, settings.gravity, root_motion.offset.y, dt);

        if root_motion.is_warped {
            self.state.held_back = DVec2::ZERO;
            self.state.early_rise = 0.0;
        }

        *body.position = mover.position;
        body.motion.velocity = (mover.position - start) * (1.0 / dt);
        let change = self.note_footing(&mover, body.motion, fall_speed, dt);
        // A step is no vertical velocity to a script, which may add to what it reads and set that.
        let rises = matches!(self.state.footing, Footing::Air | Footing::Climbing);
        *body.velocity = if rises { body.motion.velocity } else { body.motion.velocity.with_y(0.0) };
        self.remember(mover, &body, dt);
        change
    }

    /// Takes in a position, a yaw or a velocity that was set since the last tick.
    fn take_script_changes(&mut self, mover: &mut Mover, body: &mut Body) {
        let state = &mut self.state;
        let steering = body.motion.steering.get_or_insert_default();
        let starts_anew = body.has_teleported || state.footing == Footing::Suspended;
        if starts_anew {
            state.footing = Footing::Ground;
            state.vertical_speed = 0.0;
            state.platform = None;
            state.platform_velocity = DVec3::ZERO;
            state.step_offset = DampedSpring::default();
            mover.is_on_ground = true;
        }
        if starts_anew || *body.position != state.position {
            mover.settle();
            // The ground is found now, so that reaching it counts as neither a step nor a speed.
            mover.walk(DVec2::ZERO, 0.0);
            mover.stepped = 0.0;
            state.has_jumped |= !mover.is_on_ground;
        }
        if starts_anew || *body.yaw != state.yaw {
            steering.remaining_turn = 0.0;
            steering.turn_rate = 0.0;
        }
        if body.velocity.xz() != state.velocity.xz() {
            steering.velocity = body.velocity.xz();
            steering.acceleration = DVec2::ZERO;
        }
        if body.velocity.y != state.velocity.y && (body.velocity.y > 0.0 || !mover.is_on_ground) {
            self.launch(mover, body.velocity.y);
        }
    }

    /// Moves with the piece underfoot, and out of the way of pieces that have moved or are new.
    fn ride_platforms(&mut self, mover: &mut Mover, body: &mut Body, dt: f64) {
        let (state, start, pieces) = (&mut self.state, mover.position, &mover.probe.ground.pieces);
        if let Some((index, before)) = state.platform
            && let Some(now) = pieces.get(index).map(|piece| piece.placement()).filter(|now| *now != before)
        {
            // Platforms that move together have all moved already, so only what stands still can be in the way.
            mover.probe.ignores_platforms = true;
            mover.shift(before.carry(now, start) - start);
            mover.probe.ignores_platforms = false;
            let turn = crate::body::shortest_turn(now.yaw - before.yaw);
            *body.yaw += turn;
            body.motion.carried_turn += turn.to_radians();
        } else if state.footing == Footing::Air && state.platform_velocity.xz() != DVec2::ZERO {
            mover.walk(state.platform_velocity.xz(), dt);
        }
        state.platform_velocity = (mover.position - start) / dt;
        let has_new_pieces = state.piece_count.replace(pieces.len()) != Some(pieces.len());
        if has_new_pieces || mover.probe.pieces_near(mover.position, 0.0).any(|piece| piece.is_platform()) {
            mover.make_room();
        }
        body.motion.carried += mover.position - start;
    }

    /// Starts or ends a climb, and starts a jump.
    fn choose_footing(&mut self, mover: &mut Mover, motion: &BodyMotion, settings: &Settings, is_climbing: bool) {
        if is_climbing {
            self.state.footing = Footing::Climbing;
            self.state.vertical_speed = 0.0;
            mover.is_on_ground = false;
        } else if self.state.footing == Footing::Climbing {
            self.state.footing = Footing::Ground;
            mover.is_on_ground = true;
        }
        if let Some(jump) = self.state.jump
            && self.can_jump(motion)
        {
            self.state.jump = None;
            let speed = (2.0 * settings.gravity * jump.height.unwrap_or(settings.jump_height)).sqrt();
            if speed > 0.0 {
                self.launch(mover, speed + self.state.platform_velocity.y.max(0.0));
            }
        }
    }

    fn launch(&mut self, mover: &mut Mover, speed: f64) {
        self.state.footing = Footing::Air;
        self.state.vertical_speed = speed;
        self.state.has_jumped = true;
        mover.is_on_ground = false;
    }

    /// Runs the springs within what walls and neighbours allow. Turns the body, and returns the metres to move by.
    fn steer(&mut self, mover: &mut Mover, body: &mut Body, settings: &Settings, dt: f64) -> DVec2 {
        let state = &mut self.state;
        state.is_solid = settings.is_solid;
        state.is_steered = settings.is_steered;
        state.barriers.clear();
        if !mover.barriers.is_empty() || !state.neighbors.is_empty() {
            mover.barriers.extend(state.neighbors.drain(..));
            // Being pushed out of a neighbour gives the springs no speed.
            let holding = |barrier: &Barrier| Barrier { max_approach: barrier.max_approach.max(0.0), ..*barrier };
            state.barriers.extend(mover.barriers.iter().map(holding));
        }
        self.aim(body.motion, *body.yaw);
        let steering = body.motion.steering.get_or_insert_default();
        let factor = if settings.is_steered { 1.0 } else { BRAKING };
        steering.damping = settings.damping * factor;
        steering.turn_damping = settings.turn_damping * factor;
        stop_at(steering, &self.state.barriers);
        let step = steering.advance(dt);
        *body.yaw += step.turn.to_degrees();
        step.offset
    }

    /// Moves by `offset` metres along the world's x and z.
    fn walk(&mut self, mover: &mut Mover, offset: DVec2, dt: f64) {
        let state = &mut self.state;
        if state.footing == Footing::Climbing {
            let start = mover.position;
            let catch_up = state.held_back.clamp_length_max(CATCH_UP_SPEED * self.def.radius * dt);
            mover.walk((offset + catch_up) / dt, dt);
            state.held_back += offset - (mover.position - start).xz();
            state.early_rise += mover.position.y - start.y;
        } else {
            state.held_back = DVec2::ZERO;
            state.early_rise = 0.0;
            mover.walk(offset * (1.0 / dt), dt);
        }
        if state.footing == Footing::Ground && !mover.is_on_ground {
            state.footing = Footing::Air;
        }
    }

    /// Applies gravity, or a climb's `rise` in metres. Returns the metres a second at which it is coming down.
    fn fall(&mut self, mover: &mut Mover, gravity: f64, rise: f64, dt: f64) -> f64 {
        let state = &mut self.state;
        if state.footing == Footing::Climbing {
            let already_made = state.early_rise.min(rise).max(0.0);
            state.early_rise -= already_made;
            mover.move_vertically(rise - already_made);
        }
        if matches!(state.footing, Footing::Ground | Footing::Climbing) {
            return 0.0;
        }
        let before = state.vertical_speed;
        let after = (before - gravity * dt).max(before.min(-TERMINAL_TIME * gravity));
        let rise = (before + after) / 2.0 * dt;
        let result = mover.move_vertically(rise);
        state.vertical_speed = if result == VerticalMove::Free { after } else { 0.0 };
        state.footing = match (result, state.footing) {
            (VerticalMove::Landed, _) => Footing::Ground,
            (VerticalMove::Blocked, _) if rise < 0.0 => Footing::Wedged(mover.position.y),
            // A wedged capsule shifts a little without falling.
            (_, Footing::Wedged(height)) if height - mover.position.y < 0.25 * self.def.radius => state.footing,
            _ => Footing::Air,
        };
        (-after).max(0.0)
    }

    fn note_footing(&mut self, mover: &Mover, motion: &mut BodyMotion, speed: f64, dt: f64) -> Option<FootingChange> {
        let is_airborne = self.state.footing == Footing::Air;
        let was_airborne = motion.is_airborne.replace(is_airborne) == Some(true);
        self.state.has_jumped &= is_airborne;
        motion.air_time = if is_airborne { motion.air_time + dt } else { 0.0 };
        motion.has_landed = was_airborne && !is_airborne;
        if motion.has_landed {
            motion.landing_speed = speed;
            let floor = (self.state.footing == Footing::Ground).then_some(&mover.probe.ground.floor);
            return Some(FootingChange::Landed(mover.foothold.map(|hit| hit.surface).or(floor).cloned()));
        }
        (is_airborne && !was_airborne).then(|| FootingChange::Left(self.state.vertical_speed.max(0.0)))
    }

    /// Keeps what the next tick needs.
    fn remember(&mut self, mover: Mover, body: &Body, dt: f64) {
        let state = &mut self.state;
        state.position = *body.position;
        state.yaw = *body.yaw;
        state.velocity = *body.velocity;
        let piece = if mover.is_on_ground { mover.foothold.and_then(|hit| hit.piece) } else { None };
        state.platform = piece.map(|index| (index, mover.probe.ground.pieces[index].placement()));
        if mover.probe.ground.is_flat() {
            state.platform_velocity = DVec3::ZERO;
        }
        state.felt_walls = mover.felt_walls;
        if let Some(jump) = &mut state.jump {
            jump.age += dt;
        }
        state.jump.take_if(|jump| jump.age > JUMP_BUFFER);
        if mover.stepped != 0.0 || state.step_offset.value != 0.0 {
            let most = 2.0 * self.def.step_height;
            state.step_offset.value = (state.step_offset.value - mover.stepped).clamp(-most, most);
            state.step_offset.follow(0.0, STEP_SMOOTHING, dt);
        }
    }
}

/// Takes from the springs whatever velocity and acceleration the barriers forbid.
fn stop_at(steering: &mut Steering, barriers: &[Barrier]) {
    let allowed = constrain(steering.velocity, barriers);
    if allowed != steering.velocity {
        let away = (allowed - steering.velocity).normalize_or_zero();
        steering.velocity = allowed;
        steering.acceleration -= away * steering.acceleration.dot(away).min(0.0);
    }
}
