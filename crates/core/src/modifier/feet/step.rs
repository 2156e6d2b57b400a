//! How one foot moves: it stays planted, swings along with the animation, or comes down on a spot.

use super::going::Going;
use super::leg::Animated;
use super::wish::Wish;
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
}
