//! How one foot moves: it stays planted, swings along with the animation, or comes down on a spot.

use super::leg::Animated;
use super::target::{Going, Wish};
use crate::math::Damped;
use glam::Vec2;
use std::f32::consts::PI;

/// Half-lives, in seconds: of a swinging foot's rejoining the animation, and of raised toes' coming down.
const REJOIN: f32 = 0.06;
const FLATTEN: f64 = 0.035;
/// Seconds before landing from which the spot is fixed.
pub const COMMITTED: f32 = 0.06;
/// Height for each unit of speed over the ground, in seconds, so that a moving foot never drags.
const CLEARS: f32 = 0.018;
/// The least speed of a foot that has left early, against the body's.
const ONWARD: f32 = 1.8;
/// Leg lengths ahead of the animation's foot from which a swinging one at least keeps up with the body.
const WELL_AHEAD: f32 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Phase {
    /// For so many seconds.
    Planted(f32),
    Swinging,
    Landing(Landing),
}

/// On `goal` in `left` of `whole` seconds, over an arc that many metres high.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Landing {
    pub goal: Vec2,
    pub left: f32,
    pub whole: f32,
    pub arc: f32,
    /// The goal does not follow the animation.
    pub is_fixed: bool,
}

/// One foot in the world, by its ball.
#[derive(Clone, Debug)]
pub(super) struct Stepper {
    pub phase: Phase,
    pub wish: Wish,
    /// It has lifted or landed before the animation, which has yet to catch up.
    pub leads: bool,
    pub spot: Vec2,
    pub velocity: Vec2,
    /// Of its lowest point above the ground, and how fast that changes apart from an arc.
    pub clearance: f32,
    climb: f32,
    /// Radians about +Y from the animated foot.
    pub twist: f32,
    /// From 0 to 1: how far raised toes have been brought down.
    pub flatness: Damped,
}

impl Stepper {
    pub fn at(foot: &Animated, leg: f32) -> Self {
        let wish = Wish::of(foot, leg);
        Self {
            phase: if wish.is_down { Phase::Planted(f32::MAX) } else { Phase::Swinging },
            clearance: if wish.is_down { 0.0 } else { wish.clearance },
            wish,
            leads: false,
            spot: foot.spot,
            velocity: Vec2::ZERO,
            climb: 0.0,
            twist: 0.0,
            flatness: Damped::at(0.0),
        }
    }

    /// Moves every place that it remembers, as the origin moves the other way.
    pub fn shift(&mut self, by: Vec2) {
        self.spot += by;
        self.wish.spot += by;
        self.wish.hip += by;
        if let Phase::Landing(landing) = &mut self.phase {
            landing.goal += by;
        }
    }

    pub fn is_planted(&self) -> bool {
        matches!(self.phase, Phase::Planted(_))
    }

    /// From 0 to 1: how much the pelvis must keep this foot in reach.
    pub fn bearing(&self) -> f32 {
        match self.phase {
            Phase::Planted(_) => 1.0,
            Phase::Landing(Landing { left, whole, .. }) => 1.0 - left / whole,
            Phase::Swinging => 0.0,
        }
    }

    /// A foot in the air is drawn toward where its leg could get it to.
    pub fn fall_short(&mut self, by: Vec2) {
        if !self.is_planted() {
            self.spot += 0.5 * by;
        }
    }

    pub fn go(&mut self, going: &Going) {
        self.phase = match self.phase {
            Phase::Planted(seconds) => {
                self.twist -= self.wish.turn;
                Phase::Planted(seconds + going.dt)
            }
            Phase::Swinging => {
                self.swing(going);
                self.hover(going);
                Phase::Swinging
            }
            Phase::Landing(landing) => self.land(landing, going.dt),
        };
        let flat = if self.is_planted() { 1.0 } else { 0.8 * self.bearing() };
        self.flatness.follow(flat.into(), FLATTEN, going.dt.into());
    }

    /// Along a cubic from its present motion to rest.
    fn land(&mut self, mut landing: Landing, dt: f32) -> Phase {
        let Landing { left, whole, arc, .. } = landing;
        if left > COMMITTED && !landing.is_fixed {
            landing.goal = landing.goal.lerp(self.wish.spot, (dt / COMMITTED).min(1.0));
        }
        let share = (dt / left).min(1.0);
        let cubic = |gap: f32, speed: f32| {
            let moved = gap * share * share * (3.0 - 2.0 * share) + speed * left * share * (1.0 - share).powi(2);
            (moved, (1.0 - share) * (6.0 * gap * share / left + speed * (1.0 - 3.0 * share)))
        };
        // The arc starts gently, so that a foot can change its mind in the air.
        let arc_at = |left: f32| arc * (PI * (left / whole).clamp(0.0, 1.0)).sin().max(0.0).powf(1.3);
        let bare = (self.clearance - arc_at(left)).max(0.0);
        let [x, z] = [0, 1].map(|axis| cubic(landing.goal[axis] - self.spot[axis], self.velocity[axis]));
        let y = cubic(-bare, self.climb);
        (self.spot, self.velocity) = (self.spot + Vec2::new(x.0, z.0), Vec2::new(x.1, z.1));
        (self.clearance, self.climb) = ((bare + y.0).max(0.0) + arc_at(left - dt), y.1);
        self.twist = (self.twist - self.wish.turn) * (1.0 - share);
        if share == 1.0 { Phase::Planted(0.0) } else { Phase::Landing(Landing { left: left - dt, ..landing }) }
    }

    /// The foot's difference from the animation dies away, as fast as a foot can change its speed.
    fn swing(&mut self, going: &Going) {
        let (dt, way, wish) = (going.dt, going.way(), &self.wish);
        let (offset, drift) = (self.spot - wish.spot + wish.velocity * dt, self.velocity - wish.velocity + wish.surge);
        let remaining = [0, 1].map(|axis| {
            let mut gap = Damped { value: offset[axis].into(), velocity: drift[axis].into() };
            gap.follow(0.0, REJOIN.into(), dt.into());
            gap.value as f32
        });
        let mut velocity = (wish.spot + Vec2::from(remaining) - self.spot) / dt;
        // A foot that left early goes on, and does not wait for the animation's.
        let lead = (self.spot - wish.spot).dot(way) / going.leg;
        if going.locks && (self.leads || (lead > 0.0 && wish.ahead(wish.spot, going) < 0.0)) {
            let least = if self.leads { ONWARD } else { (lead / WELL_AHEAD).min(1.0) };
            velocity += way * (least * going.velocity.length() - velocity.dot(way)).max(0.0);
        }
        self.velocity +=
            (velocity - self.velocity).clamp_length_max((going.hurried() * dt).max(0.5 * wish.surge.length()));
        self.spot += self.velocity * dt;
        self.twist *= (-dt / REJOIN).exp();
    }

    /// The same for its height, which keeps off the ground for as long as the foot moves.
    fn hover(&mut self, going: &Going) {
        let (dt, wish, effort) = (going.dt, &self.wish, 0.6 * going.hurried());
        let highest = if going.locks { 0.6 * going.settings.lift * going.leg } else { 0.0 };
        let least = highest * (CLEARS * self.velocity.length() / highest.max(1e-6)).tanh();
        let rejoined = wish.clearance + (self.clearance - wish.clearance + wish.climb * dt) * (-dt / REJOIN).exp();
        self.climb += ((rejoined.max(least) - self.clearance) / dt - self.climb).min(effort * dt).max(-effort * dt);
        self.climb = self.climb.max(-(2.0 * effort * self.clearance).sqrt());
        self.clearance = (self.clearance + self.climb * dt).max(0.0);
        self.climb = self.climb.max(-self.clearance / dt);
    }

    /// The body has stopped: a foot in the air makes for a spot, unless it has all but landed.
    pub fn brake(&mut self, spot: Vec2, going: &Going) {
        if !matches!(self.phase, Phase::Planted(_) | Phase::Landing(Landing { left: ..COMMITTED, .. })) {
            // Hard enough to go no further than a stride would have.
            let room = self.wish.extent.x - (self.spot - self.wish.hip).dot(self.velocity.normalize_or_zero());
            let effort = self.velocity.length_squared() / room.max(0.01 * going.leg);
            self.phase = self.landing(spot, effort.max(0.6 * going.hurried()).min(1.6 * going.hurried()), false, going);
        }
    }

    fn error(&self) -> f32 {
        self.spot.distance(self.wish.spot)
    }

    /// Seconds until the body has left this foot too far behind, if it is planted.
    fn time_in_reach(&self, going: &Going) -> f32 {
        let [own, wished] = [self.spot, self.wish.spot].map(|spot| self.wish.ahead(spot, going));
        if !self.is_planted() || going.is_still() || (self.wish.is_down && own > wished - IN_STEP * going.leg) {
            return f32::MAX;
        }
        (own + (TRAIL * going.leg).max(OVERSTRIDE * self.wish.extent.y)) / going.velocity.length()
    }

    fn decide(&mut self, other: &Self, going: &Going) {
        let (deadline, is_down) = (if going.runs() { f32::MAX } else { other.time_in_reach(going) }, self.wish.is_down);
        self.leads &= !going.is_still() && going.locks && is_down == (self.phase == Phase::Swinging);
        match self.phase {
            Phase::Planted(_) => self.leave(other, going),
            Phase::Swinging if is_down && !self.leads => {
                self.phase = self.landing(self.wish.spot, going.easy(), false, going)
            }
            Phase::Swinging if going.locks && deadline < f32::MAX => self.land_by(deadline, going),
            Phase::Landing(Landing { is_fixed: false, .. }) if !is_down => self.phase = Phase::Swinging,
            _ => {}
        }
        if let Phase::Landing(landing) = self.phase
            && deadline < landing.left
        {
            let left = landing.left.min(deadline.max(self.time_to(landing.goal, going.hurried())));
            self.phase = Phase::Landing(Landing { left, whole: landing.whole * left / landing.left, ..landing });
        }
    }

    /// Lifts a planted foot whose time has come.
    fn leave(&mut self, other: &Self, going: &Going) {
        let (wish, leg) = (&self.wish, going.leg);
        let is_torn = self.spot.distance(wish.hip) > (TORN * leg).max(wish.spot.distance(wish.hip) + ASTRAY * leg);
        let is_free = other.is_planted() || is_torn || going.runs();
        let is_flight = wish.clearance.min(other.wish.clearance) > FLIGHT[usize::from(!going.is_still())] * leg
            && other.phase == Phase::Swinging;
        let may_shuffle = matches!(other.phase, Phase::Planted(SETTLE..)) && (other.wish.is_down || going.is_still());
        if !going.locks || (!wish.is_down && !self.leads && (is_free || is_flight)) {
            self.phase = Phase::Swinging;
        } else if is_free && self.time_in_reach(going) < SLACK {
            (self.phase, self.leads) = (Phase::Swinging, wish.is_down);
        } else if wish.is_down && (is_torn || (may_shuffle && self.is_astray(going))) {
            self.phase = self.landing(wish.spot, going.easy(), false, going);
        }
    }

    fn is_astray(&self, going: &Going) -> bool {
        let is_off = match going.is_still() {
            true => self.error() > going.settings.tolerance * going.leg,
            false => (self.spot - self.wish.spot).perp_dot(going.way()).abs() > ASTRAY * going.leg,
        };
        is_off || self.twist.abs() > TWISTED
    }

    /// Once a swinging foot can wait no longer, it takes the longest step that there is time for.
    fn land_by(&mut self, deadline: f32, going: &Going) {
        let (wish, effort) = (&self.wish, going.hurried());
        let (travel, lead) =
            (going.velocity.length() * deadline.clamp(0.15, 0.5), (LEAD * going.leg).max(wish.extent.x));
        let goals = [1.0, 0.8, 0.6, 0.45]
            .map(|share| wish.spot + going.way() * (travel + share * lead - wish.ahead(wish.spot, going)));
        if deadline < self.time_to(goals[0], effort) {
            let goal = goals.into_iter().find(|goal| self.time_to(*goal, effort) < deadline + SLACK);
            (self.phase, self.leads) = (self.landing(goal.unwrap_or(goals[3]), effort, true, going), !wish.is_down);
        }
    }

    /// Seconds to come to rest on a spot, at so many metres a second squared.
    fn time_to(&self, goal: Vec2, effort: f32) -> f32 {
        let gap = goal - self.spot;
        // A cubic's acceleration is greatest at one of its ends.
        let fits = |time: &f32| {
            let [start, end] = [4.0, 2.0].map(|factor| (6.0 * gap - factor * self.velocity * *time).length_squared());
            start.max(end).max((4.0 * self.clearance).powi(2)) <= (effort * time * time).powi(2)
        };
        (1..40).map(|step| step as f32 / 60.0).find(fits).unwrap_or(0.66)
    }

    fn landing(&self, goal: Vec2, effort: f32, is_fixed: bool, going: &Going) -> Phase {
        // The animation's own landings need only be brought to a stop.
        if self.spot.distance(goal) < going.settings.tolerance * going.leg && !self.is_planted() {
            let goal = self.spot + self.velocity * self.velocity.length() / going.hurried();
            let whole = self.time_to(goal, going.hurried());
            return Phase::Landing(Landing { goal, left: whole, whole, arc: 0.0, is_fixed: true });
        }
        let whole = self.time_to(goal, effort).max(if self.is_planted() { QUICKEST } else { 0.0 });
        // A quick step is a low one.
        let arc = (going.settings.lift * going.leg * (whole / 0.25).min(1.0).powi(2) - 0.5 * self.clearance).max(0.0);
        Phase::Landing(Landing { goal, left: whole, whole, arc, is_fixed })
    }
}

/// Leg lengths that a ball may land ahead of its hip and trail behind it, unless the animation's own stride is longer.
const LEAD: f32 = 0.42;
const TRAIL: f32 = 0.36;
/// How far past the animation's longest stride a foot may trail, as a factor.
const OVERSTRIDE: f32 = 1.15;
/// Leg lengths behind the animation's foot within which a planted one is left to the animation's timing.
const IN_STEP: f32 = 0.04;
/// Leg lengths to the side, and radians out of line, at which a foot steps even during a walk.
const ASTRAY: f32 = 0.3;
const TWISTED: f32 = 0.5;
/// Leg lengths from the hip past which a foot in the air is better than a leg in the splits.
const TORN: f32 = 0.8;
/// Leg lengths above the ground at which the animation has both feet in flight: on the spot, and in a walk, which may
/// hover a little once it is retargeted.
const FLIGHT: [f32; 2] = [0.05, 0.1];
/// Seconds: how early a trailing foot leaves and how late the other may land; how long a landed foot stands before the
/// other steps for comfort's sake; and the quickest such step.
const SLACK: f32 = 0.06;
const SETTLE: f32 = 0.05;
const QUICKEST: f32 = 0.2;

pub(super) fn advance(feet: &mut [Stepper; 2], animated: &[Animated; 2], going: &Going) {
    feet.iter_mut().zip(animated).for_each(|(foot, animated)| foot.wish.follow(animated, going));
    let extent = feet[0].wish.extent.max(feet[1].wish.extent);
    feet.iter_mut().for_each(|foot| foot.wish.extent = extent);
    // The foot that is further out of place gets the first chance to step.
    let first = usize::from(feet[1].error() > feet[0].error());
    for side in [first, 1 - first] {
        let other = feet[1 - side].clone();
        feet[side].decide(&other, going);
    }
    feet.iter_mut().for_each(|foot| foot.go(going));
}
