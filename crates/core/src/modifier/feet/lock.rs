//! The foot lock: when each foot is planted, lifts and lands, and how it moves in each of those phases.
//!
//! One foot always bears the body unless the animation has both in the air. A foot that is due to move waits for the
//! other to land, and that one hurries by as much as the waiting leg is running out of reach.

use super::leg::AnimatedLeg;
use super::target::{BodyMotion, FootTarget};
use crate::math::DampedSpring;
use glam::Vec2;
use std::f32::consts::PI;

/// The half-life in seconds with which a swinging foot rejoins the animation.
const REJOIN_HALF_LIFE: f32 = 0.06;
/// The half-life in seconds with which raised toes come down.
const FLATTEN_HALF_LIFE: f64 = 0.035;
/// A landing's goal is fixed for its last this many seconds.
pub const COMMITTED: f32 = 0.06;
/// A moving foot stays this many seconds times its speed above the ground, so that it never drags.
const CLEARANCE_TIME: f32 = 0.018;
/// The least speed of a foot that has left early, as a multiple of the body's.
const MIN_EARLY_SPEED: f32 = 1.8;
/// A swinging foot that is this many leg lengths ahead of the animation's at least keeps up with the body.
const WELL_AHEAD: f32 = 0.2;

/// What a foot is doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Phase {
    /// It has been locked in place for this many seconds.
    Planted(f32),
    /// It is in the air, and follows the animation.
    Swinging,
    /// It is coming down on a chosen position.
    Landing(Landing),
}

/// A foot's way down to the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Landing {
    /// Where the ball will land, along X and Z.
    pub goal: Vec2,
    /// Seconds until it lands.
    pub remaining_time: f32,
    /// Seconds that the whole landing takes.
    pub duration: f32,
    /// The height of the arc that it steps over, in metres.
    pub arc: f32,
    /// Whether the goal stays put, rather than follow the animation.
    pub is_fixed: bool,
}

/// The state of one foot, in world space.
#[derive(Clone, Debug)]
pub(super) struct FootLock {
    pub phase: Phase,
    pub target: FootTarget,
    /// Whether it has lifted or landed before the animation, which has yet to catch up.
    pub is_early: bool,
    /// Where the ball of the foot is, along X and Z. It does not change while the foot is planted.
    pub position: Vec2,
    pub velocity: Vec2,
    /// The height of its lowest point above the ground, in metres.
    pub clearance: f32,
    /// How fast that height changes apart from an arc, in metres a second.
    climb: f32,
    /// Radians about +Y from the animated foot.
    pub twist: f32,
    /// How far raised toes have been brought down, from 0 to 1.
    pub flatness: DampedSpring,
}

impl FootLock {
    /// Starts where the animation has the foot.
    pub fn at(foot: &AnimatedLeg, leg: f32) -> Self {
        let target = FootTarget::of(foot, leg);
        Self {
            phase: if target.is_down { Phase::Planted(f32::MAX) } else { Phase::Swinging },
            clearance: if target.is_down { 0.0 } else { target.clearance },
            target,
            is_early: false,
            position: foot.position,
            velocity: Vec2::ZERO,
            climb: 0.0,
            twist: 0.0,
            flatness: DampedSpring::at(0.0),
        }
    }

    /// Moves every position that it remembers, as the origin moves the other way.
    pub fn shift(&mut self, by: Vec2) {
        self.position += by;
        self.target.position += by;
        self.target.hip += by;
        if let Phase::Landing(landing) = &mut self.phase {
            landing.goal += by;
        }
    }

    pub fn is_planted(&self) -> bool {
        matches!(self.phase, Phase::Planted(_))
    }

    /// Returns how much the pelvis must keep this foot in reach, from 0 to 1.
    pub fn bearing(&self) -> f32 {
        match self.phase {
            Phase::Planted(_) => 1.0,
            Phase::Landing(Landing { remaining_time, duration, .. }) => 1.0 - remaining_time / duration,
            Phase::Swinging => 0.0,
        }
    }

    /// Draws a foot in the air toward where its leg could get it to.
    pub fn fall_short(&mut self, by: Vec2) {
        if !self.is_planted() {
            self.position += 0.5 * by;
        }
    }

    /// Moves the foot through one tick of its phase. A planted foot keeps its position and its heading.
    fn step(&mut self, body: &BodyMotion) {
        self.phase = match self.phase {
            Phase::Planted(seconds) => {
                self.twist -= self.target.turn;
                Phase::Planted(seconds + body.dt)
            }
            Phase::Swinging => {
                self.swing(body);
                self.hover(body);
                Phase::Swinging
            }
            Phase::Landing(landing) => self.land(landing, body.dt),
        };
        let flat = if self.is_planted() { 1.0 } else { 0.8 * self.bearing() };
        self.flatness.follow(flat.into(), FLATTEN_HALF_LIFE, body.dt.into());
    }

    /// Moves the foot along a cubic, from its present motion to rest on its goal.
    fn land(&mut self, mut landing: Landing, dt: f32) -> Phase {
        let Landing { remaining_time, duration, arc, .. } = landing;
        if remaining_time > COMMITTED && !landing.is_fixed {
            landing.goal = landing.goal.lerp(self.target.position, (dt / COMMITTED).min(1.0));
        }
        let fraction = (dt / remaining_time).min(1.0);
        let cubic = |gap: f32, speed: f32| {
            let moved = gap * fraction * fraction * (3.0 - 2.0 * fraction)
                + speed * remaining_time * fraction * (1.0 - fraction).powi(2);
            (moved, (1.0 - fraction) * (6.0 * gap * fraction / remaining_time + speed * (1.0 - 3.0 * fraction)))
        };
        // The arc starts gently, so that a foot can change its mind in the air.
        let arc_at =
            |remaining_time: f32| arc * (PI * (remaining_time / duration).clamp(0.0, 1.0)).sin().max(0.0).powf(1.3);
        let bare = (self.clearance - arc_at(remaining_time)).max(0.0);
        let [x, z] = [0, 1].map(|axis| cubic(landing.goal[axis] - self.position[axis], self.velocity[axis]));
        let y = cubic(-bare, self.climb);
        (self.position, self.velocity) = (self.position + Vec2::new(x.0, z.0), Vec2::new(x.1, z.1));
        (self.clearance, self.climb) = ((bare + y.0).max(0.0) + arc_at(remaining_time - dt), y.1);
        self.twist = (self.twist - self.target.turn) * (1.0 - fraction);
        if fraction == 1.0 {
            Phase::Planted(0.0)
        } else {
            Phase::Landing(Landing { remaining_time: remaining_time - dt, ..landing })
        }
    }

    /// Lets the foot's difference from the animation die away, as fast as a foot can change its speed.
    fn swing(&mut self, body: &BodyMotion) {
        let dt = body.dt;
        let direction = body.direction();
        let target = &self.target;
        let offset = self.position - target.position + target.velocity * dt;
        let drift = self.velocity - target.velocity + target.velocity_change;
        let remaining = [0, 1].map(|axis| {
            let mut gap = DampedSpring { value: offset[axis].into(), velocity: drift[axis].into() };
            gap.follow(0.0, REJOIN_HALF_LIFE.into(), dt.into());
            gap.value as f32
        });
        let mut velocity = (target.position + Vec2::from(remaining) - self.position) / dt;
        // A foot that left early goes on, and does not wait for the animation's.
        let lead = (self.position - target.position).dot(direction) / body.leg;
        if body.is_locking && (self.is_early || (lead > 0.0 && target.ahead(target.position, body) < 0.0)) {
            let least = if self.is_early { MIN_EARLY_SPEED } else { (lead / WELL_AHEAD).min(1.0) };
            velocity += direction * (least * body.velocity.length() - velocity.dot(direction)).max(0.0);
        }
        self.velocity += (velocity - self.velocity)
            .clamp_length_max((body.hurried_acceleration() * dt).max(0.5 * target.velocity_change.length()));
        self.position += self.velocity * dt;
        self.twist *= (-dt / REJOIN_HALF_LIFE).exp();
    }

    /// Lets the foot's height rejoin the animation's, but keeps it off the ground for as long as it moves.
    fn hover(&mut self, body: &BodyMotion) {
        let dt = body.dt;
        let target = &self.target;
        let acceleration = 0.6 * body.hurried_acceleration();
        let highest = if body.is_locking { 0.6 * body.settings.lift * body.leg } else { 0.0 };
        let least = highest * (CLEARANCE_TIME * self.velocity.length() / highest.max(1e-6)).tanh();
        let rejoined =
            target.clearance + (self.clearance - target.clearance + target.climb * dt) * (-dt / REJOIN_HALF_LIFE).exp();
        self.climb +=
            ((rejoined.max(least) - self.clearance) / dt - self.climb).min(acceleration * dt).max(-acceleration * dt);
        self.climb = self.climb.max(-(2.0 * acceleration * self.clearance).sqrt());
        self.clearance = (self.clearance + self.climb * dt).max(0.0);
        self.climb = self.climb.max(-self.clearance / dt);
    }

    /// Sends a foot in the air to `position` when the body has stopped, unless it has all but landed.
    pub fn brake(&mut self, position: Vec2, body: &BodyMotion) {
        if !matches!(self.phase, Phase::Planted(_) | Phase::Landing(Landing { remaining_time: ..COMMITTED, .. })) {
            // Brake hard enough to go no further than a stride would have.
            let room = self.target.extent.x - (self.position - self.target.hip).dot(self.velocity.normalize_or_zero());
            let acceleration = self.velocity.length_squared() / room.max(0.01 * body.leg);
            self.phase = self.landing(
                position,
                acceleration.max(0.6 * body.hurried_acceleration()).min(1.6 * body.hurried_acceleration()),
                false,
                body,
            );
        }
    }

    /// Returns how many metres the foot is from its target.
    fn error(&self) -> f32 {
        self.position.distance(self.target.position)
    }

    /// Seconds until the body has left this foot too far behind, if it is planted.
    fn time_in_reach(&self, body: &BodyMotion) -> f32 {
        let [actual, wanted] = [self.position, self.target.position].map(|position| self.target.ahead(position, body));
        if !self.is_planted() || body.is_still() || (self.target.is_down && actual > wanted - IN_STEP * body.leg) {
            return f32::MAX;
        }
        (actual + (TRAIL * body.leg).max(OVERSTRIDE * self.target.extent.y)) / body.velocity.length()
    }

    /// Changes the foot's phase, if it is time to, given what the other foot is doing.
    fn decide(&mut self, other: &Self, body: &BodyMotion) {
        let deadline = if body.is_running() { f32::MAX } else { other.time_in_reach(body) };
        let is_down = self.target.is_down;
        self.is_early &= !body.is_still() && body.is_locking && is_down == (self.phase == Phase::Swinging);
        match self.phase {
            Phase::Planted(_) => self.try_lift(other, body),
            Phase::Swinging if is_down && !self.is_early => {
                self.phase = self.landing(self.target.position, body.easy_acceleration(), false, body)
            }
            Phase::Swinging if body.is_locking && deadline < f32::MAX => self.land_by(deadline, body),
            Phase::Landing(Landing { is_fixed: false, .. }) if !is_down => self.phase = Phase::Swinging,
            _ => {}
        }
        if let Phase::Landing(landing) = self.phase
            && deadline < landing.remaining_time
        {
            let remaining_time =
                landing.remaining_time.min(deadline.max(self.time_to(landing.goal, body.hurried_acceleration())));
            self.phase = Phase::Landing(Landing {
                remaining_time,
                duration: landing.duration * remaining_time / landing.remaining_time,
                ..landing
            });
        }
    }

    /// Lifts a planted foot whose time has come.
    fn try_lift(&mut self, other: &Self, body: &BodyMotion) {
        let target = &self.target;
        let leg = body.leg;
        let is_torn = self.position.distance(target.hip)
            > (MAX_SPLIT * leg).max(target.position.distance(target.hip) + ASTRAY * leg);
        let is_free = other.is_planted() || is_torn || body.is_running();
        let is_flight = target.clearance.min(other.target.clearance) > FLIGHT[usize::from(!body.is_still())] * leg
            && other.phase == Phase::Swinging;
        let may_shuffle = matches!(other.phase, Phase::Planted(SETTLE..)) && (other.target.is_down || body.is_still());
        if !body.is_locking || (!target.is_down && !self.is_early && (is_free || is_flight)) {
            self.phase = Phase::Swinging;
        } else if is_free && self.time_in_reach(body) < SLACK {
            (self.phase, self.is_early) = (Phase::Swinging, target.is_down);
        } else if target.is_down && (is_torn || (may_shuffle && self.is_astray(body))) {
            self.phase = self.landing(target.position, body.easy_acceleration(), false, body);
        }
    }

    fn is_astray(&self, body: &BodyMotion) -> bool {
        let is_off = if body.is_still() {
            self.error() > body.settings.tolerance * body.leg
        } else {
            (self.position - self.target.position).perp_dot(body.direction()).abs() > ASTRAY * body.leg
        };
        is_off || self.twist.abs() > TWISTED
    }

    /// Starts the longest step that there is time for, once a swinging foot can wait no longer. `deadline` is in
    /// seconds.
    fn land_by(&mut self, deadline: f32, body: &BodyMotion) {
        let target = &self.target;
        let acceleration = body.hurried_acceleration();
        let travel = body.velocity.length() * deadline.clamp(0.15, 0.5);
        let lead = (LEAD * body.leg).max(target.extent.x);
        let goals = [1.0, 0.8, 0.6, 0.45].map(|fraction| {
            target.position + body.direction() * (travel + fraction * lead - target.ahead(target.position, body))
        });
        if deadline < self.time_to(goals[0], acceleration) {
            let goal = goals.into_iter().find(|goal| self.time_to(*goal, acceleration) < deadline + SLACK);
            (self.phase, self.is_early) =
                (self.landing(goal.unwrap_or(goals[3]), acceleration, true, body), !target.is_down);
        }
    }

    /// Returns the seconds needed to come to rest on `goal`, at an acceleration of `acceleration` metres a second
    /// squared.
    fn time_to(&self, goal: Vec2, acceleration: f32) -> f32 {
        let gap = goal - self.position;
        // A cubic's acceleration is greatest at one of its ends.
        let fits = |time: &f32| {
            let [start, end] = [4.0, 2.0].map(|factor| (6.0 * gap - factor * self.velocity * *time).length_squared());
            start.max(end).max((4.0 * self.clearance).powi(2)) <= (acceleration * time * time).powi(2)
        };
        (1..40).map(|step| step as f32 / 60.0).find(fits).unwrap_or(0.66)
    }

    /// Plans a landing on `goal`, at an acceleration of `acceleration` metres a second squared.
    fn landing(&self, goal: Vec2, acceleration: f32, is_fixed: bool, body: &BodyMotion) -> Phase {
        // The animation's own landings need only be brought to a stop.
        if self.position.distance(goal) < body.settings.tolerance * body.leg && !self.is_planted() {
            let goal = self.position + self.velocity * self.velocity.length() / body.hurried_acceleration();
            let duration = self.time_to(goal, body.hurried_acceleration());
            return Phase::Landing(Landing { goal, remaining_time: duration, duration, arc: 0.0, is_fixed: true });
        }
        let duration = self.time_to(goal, acceleration).max(if self.is_planted() { QUICKEST } else { 0.0 });
        // A quick step is a low one.
        let arc = (body.settings.lift * body.leg * (duration / 0.25).min(1.0).powi(2) - 0.5 * self.clearance).max(0.0);
        Phase::Landing(Landing { goal, remaining_time: duration, duration, arc, is_fixed })
    }
}

/// A ball may land this many leg lengths ahead of its hip, unless the animation's own stride is longer.
const LEAD: f32 = 0.42;
/// A ball may trail this many leg lengths behind its hip, unless the animation's own stride is longer.
const TRAIL: f32 = 0.36;
/// How far past the animation's longest stride a foot may trail, as a factor.
const OVERSTRIDE: f32 = 1.15;
/// A planted foot within this many leg lengths behind the animation's is left to the animation's timing.
const IN_STEP: f32 = 0.04;
/// A foot that is this many leg lengths to the side of its target steps, even during a walk.
const ASTRAY: f32 = 0.3;
/// A foot that is this many radians out of line steps too.
const TWISTED: f32 = 0.5;
/// Past this many leg lengths from the hip, a foot in the air is better than a leg in the splits.
const MAX_SPLIT: f32 = 0.8;
/// The animation has both feet in flight above these heights, in leg lengths: the first on the spot, and the second in
/// a walk, which may hover a little once it is retargeted.
const FLIGHT: [f32; 2] = [0.05, 0.1];
/// Seconds by which a trailing foot leaves early, and by which the other may land late.
const SLACK: f32 = 0.06;
/// Seconds that a landed foot stands before the other steps for comfort's sake.
const SETTLE: f32 = 0.05;
/// The quickest step from a planted foot takes this many seconds.
const QUICKEST: f32 = 0.2;

/// Runs one tick for both feet: updates their targets, changes their phases, and moves them.
pub(super) fn advance(feet: &mut [FootLock; 2], animated: &[AnimatedLeg; 2], body: &BodyMotion) {
    for (foot, animated) in feet.iter_mut().zip(animated) {
        foot.target.follow(animated, body);
    }
    let extent = feet[0].target.extent.max(feet[1].target.extent);
    for foot in feet.iter_mut() {
        foot.target.extent = extent;
    }
    // The foot that is further out of place gets the first chance to step.
    let first = usize::from(feet[1].error() > feet[0].error());
    for side in [first, 1 - first] {
        let other = feet[1 - side].clone();
        feet[side].decide(&other, body);
    }
    for foot in feet {
        foot.step(body);
    }
}
