//! When each foot lifts and lands.
//!
//! A foot keeps its clip's timing unless the body's real motion would strain a leg. Then it steps early, its neighbours
//! hurry to land, and it waits for them, so that a walker always has a foot on the ground.

use super::aim::{Aim, AnimatedFoot};
use super::lock::{FootLock, IN_SIGHT, Phase, Step};
use super::path::BodyPath;
use crate::graph::FootworkKind;
use crate::math::Smoothed;
use glam::Vec2;

/// A foot stops following its animation, and comes to rest, over this many seconds before it lands.
const TOUCHDOWN: f32 = 0.075;
/// On stairs it makes for its tread this many seconds before it lands.
const STAIR_TOUCHDOWN: f32 = 0.16;
/// A walker's foot rolls flat within this many seconds before it is left to bear the body alone.
const FOOT_SLAP: f32 = 0.09;
/// A walker's foot waits for a neighbour that will land within this many seconds.
const SHORT_FLIGHT: f32 = 0.12;
/// Seconds by which a strained foot leaves early, and by which a landing may be late.
const SLACK: f32 = 0.05;
/// A landed foot stands for this many seconds before it, or its neighbour, steps for comfort's sake.
const SETTLE: f32 = 0.05;
/// The quickest step from a planted foot takes this many seconds.
const QUICKEST: f32 = 0.2;
/// The slowest step of a foot's own takes this many seconds.
const SLOWEST: f32 = 0.6;
/// A planted foot may be this many leg lengths from under its hip, unless its clip has it further.
const REACH: f32 = 0.42;
/// It may be this many leg lengths further from its hip than its clip has it.
const LEEWAY: f32 = 0.13;
/// A foot that is this many leg lengths past its reach goes at once, whatever its neighbours do.
const TORN: f32 = 0.22;
/// A swinging foot that must stop does so within about half of this many leg lengths.
const BRAKING_DISTANCE: f32 = 0.15;
/// A standing foot steps when it is turned this many radians from its animation.
const TWISTED: f32 = 0.3;

/// What a foot needs to know of the feet that must bear the body while it is up.
#[derive(Clone, Copy)]
struct Support {
    /// The seconds for which all of them have been planted. It is negative if one is not.
    planted_for: f32,
    /// Whether one of them is in the air for longer than a walker would wait.
    is_in_flight: bool,
    /// The seconds until one of them must lift.
    deadline: f32,
    /// The seconds until one of them will lift, which is 0 if one is up.
    lifts_in: f32,
    /// The seconds until the first of them is next due to land.
    next_landing: f32,
}

/// Changes each foot's phase if it is time to, and aims its landing. `neighbours` lists the feet that each waits for.
/// `foothold` moves a foot's aim to firm ground, and returns whether the ground there is stepped.
pub(super) fn plan(
    locks: &mut [&mut FootLock],
    feet: &[AnimatedFoot],
    neighbours: &[[usize; 2]],
    path: &BodyPath,
    foothold: &mut impl FnMut(usize, &FootLock, &mut Aim, f32) -> bool,
) {
    // The foot that is furthest out of place gets the first chance to step.
    let error = |index: &usize| locks[*index].position.value.distance_squared(feet[*index].base);
    let first = (0..feet.len()).max_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or(0);
    for index in (first..feet.len()).chain(0..first) {
        let mut support = Support {
            planted_for: f32::INFINITY,
            is_in_flight: false,
            deadline: f32::INFINITY,
            lifts_in: f32::INFINITY,
            next_landing: f32::INFINITY,
        };
        let [one, other] = neighbours[index];
        for neighbour in [one].into_iter().chain((other != one).then_some(other)).filter(|other| *other != index) {
            let (lock, foot) = (&*locks[neighbour], &feet[neighbour]);
            support.planted_for = support.planted_for.min(if lock.is_planted() { lock.age } else { -1.0 });
            support.is_in_flight |= matches!(lock.phase, Phase::Following { .. }) && foot.lands_in() > SHORT_FLIGHT;
            let stance = if lock.is_ahead { foot.next } else { foot.current }.filter(|_| lock.is_planted());
            support.lifts_in = support.lifts_in.min(stance.map_or(0.0, |stance| stance.times[1]));
            support.next_landing = support.next_landing.min(foot.lands_in());
            if lock.is_planted() && path.takes_turns() {
                support.deadline = support.deadline.min(time_in_reach(lock, foot, path));
            }
        }
        let foothold = &mut |lock: &FootLock, aim: &mut Aim, seconds: f32| foothold(index, lock, aim, seconds);
        Planner { lock: locks[index], foot: &feet[index], support, path, foothold }.decide();
    }
}

/// Returns how far from under its hip a planted foot may be, in metres.
fn reach(foot: &AnimatedFoot, path: &BodyPath) -> f32 {
    let mut reach = (REACH * path.leg).max(foot.base.distance(foot.hip) + LEEWAY * path.leg);
    if let Some(stance) = foot.current.filter(|_| path.is_walking()) {
        let warp = if path.footwork.is_fading { 0.0 } else { path.drift.length() * stance.duration() / 2.0 };
        let at_lift = path.in_world(stance.bases[1]).distance(foot.hip) + warp.min(LEEWAY * path.leg);
        let stride = if path.footwork.kind == FootworkKind::Gaits {
            path.velocity.length() * stance.duration() / 2.0
        } else {
            0.0
        };
        reach = reach.max(at_lift.max(stride) + 0.4 * LEEWAY * path.leg);
    }
    reach
}

/// Returns the seconds until the body has left a planted foot out of reach, or infinity if its clip lifts it first.
fn time_in_reach(lock: &FootLock, foot: &AnimatedFoot, path: &BodyPath) -> f32 {
    let velocity = if path.is_walking() { path.velocity } else { path.drift };
    let from_hip = lock.position.value - foot.hip;
    let (along, speed_squared) = (from_hip.dot(velocity), velocity.length_squared());
    let room = reach(foot, path).powi(2) - from_hip.length_squared();
    if speed_squared < 1e-6 * path.leg * path.leg || (room < 0.0 && along < 0.0) {
        return if room < 0.0 { 0.0 } else { f32::INFINITY };
    }
    let seconds = (along + (along * along + room * speed_squared).max(0.0).sqrt()) / speed_squared;
    let lifts_in = if lock.is_ahead { foot.next } else { foot.current }.map_or(0.0, |stance| stance.times[1]);
    if foot.current.is_some() && seconds > lifts_in { f32::INFINITY } else { seconds }
}

/// Decides for one foot on one tick.
struct Planner<'a> {
    lock: &'a mut FootLock,
    foot: &'a AnimatedFoot,
    support: Support,
    path: &'a BodyPath<'a>,
    foothold: &'a mut dyn FnMut(&FootLock, &mut Aim, f32) -> bool,
}

impl Planner<'_> {
    fn decide(&mut self) {
        let has_caught_up = self.foot.current.is_some() && !self.lock.was_down;
        let can_be_ahead = self.foot.next.is_some() && (self.path.is_walking() || self.foot.current.is_none());
        self.lock.is_ahead &= can_be_ahead && !has_caught_up;
        match self.lock.phase {
            Phase::Planted => self.lift_when_due(),
            Phase::Following { drift, .. } => self.land_when_due(drift),
            Phase::Stepping(step) => self.steer_step(step),
        }
        let is_down_soon = self.lock.is_planted() || self.lock.lands_in < FOOT_SLAP;
        let is_left_alone = self.support.lifts_in.min(self.support.deadline - SLACK) < FOOT_SLAP;
        let is_walker = (self.path.is_walking() || self.path.footwork.is_fading) && self.path.takes_turns();
        self.lock.must_bear = is_walker && is_down_soon && is_left_alone;
    }

    fn lift_when_due(&mut self) {
        let (lock, foot, path, support) = (&*self.lock, self.foot, self.path, self.support);
        let is_torn = lock.position.value.distance(foot.hip) > reach(foot, path) + TORN * path.leg;
        let is_free = support.planted_for >= 0.0 || !path.takes_turns() || is_torn;
        if foot.current.is_none() && !lock.is_ahead {
            // A walk can start at the very end of a swing, which is not worth lifting for.
            let is_in_place = lock.position.value.distance(foot.base) < LEEWAY * path.leg;
            if path.is_walking() && is_in_place && foot.lands_in() < TOUCHDOWN {
                self.lock.is_ahead = true;
            } else if is_free || support.is_in_flight || !path.is_walking() {
                self.follow();
            }
        } else if is_free && (is_torn || lock.age > SETTLE) {
            let is_strained = is_torn || (path.takes_turns() && time_in_reach(lock, foot, path) < SLACK);
            // When both feet stand as the body sets off, the one that is due first must go in time to relieve the other.
            let must_relieve = path.is_walking()
                && !lock.is_ahead
                && foot.lands_in() < support.next_landing
                && support.deadline < foot.lands_in().min(2.0 * QUICKEST * path.tempo);
            let is_astray = !path.is_walking() && support.planted_for > SETTLE && self.is_astray();
            if is_strained || must_relieve || is_astray {
                self.lock.is_ahead = path.is_walking() && foot.next.is_some();
                // A runner's or a creature's swing is too much its own to be replaced, so its foot goes with the animation.
                if !path.takes_turns() && self.lock.is_ahead {
                    self.follow()
                } else {
                    self.start_step(QUICKEST * path.tempo)
                }
            }
        }
    }

    /// Whether a standing foot is out of place, and its clip will not soon move it anyway.
    fn is_astray(&self) -> bool {
        if self.foot.current.is_none_or(|stance| stance.times[1] < SLOWEST) {
            return false;
        }
        let error = self.lock.position.value - self.lock.aim.shift - self.foot.standing_base(self.path);
        let is_falling_behind = error.dot(self.path.drift) <= 0.0 || self.path.drift.length() < 0.1 * self.path.leg;
        let is_winding_up = self.lock.twist.value * self.path.turn_drift <= 0.0 || self.path.turn_drift.abs() < 0.2;
        (is_falling_behind && error.length() > self.path.settings.tolerance * self.path.leg)
            || (is_winding_up && self.lock.twist.value.abs() > TWISTED)
    }

    fn follow(&mut self) {
        self.lock.follow(self.foot, self.path.dt);
        self.aim_at_next();
    }

    /// Aims a following foot at its clip's next landing. Returns whether the ground there is stepped.
    fn aim_at_next(&mut self) -> bool {
        self.lock.lands_in = self.foot.lands_in();
        let Some(stance) = self.foot.next.filter(|_| self.lock.lands_in < IN_SIGHT) else { return false };
        let mut aim = self.foot.aim(&stance, stance.times[0], self.path);
        let is_stepped = (self.foothold)(self.lock, &mut aim, stance.times[0]);
        self.lock.aim = aim;
        is_stepped
    }

    fn land_when_due(&mut self, drift: Vec2) {
        if let Some(stance) = self.foot.current.filter(|_| !self.lock.is_ahead) {
            if self.lock.lands_in <= 2.0 * self.path.dt && !self.path.footwork.is_fading {
                return self.touch_down(0.0);
            }
            // A transition can come in at the very end of a stance, which is not worth diving for.
            if stance.times[1] > SHORT_FLIGHT || !self.path.footwork.is_fading {
                return self.start_step(0.0);
            }
        }
        let is_stepped = self.aim_at_next();
        let (lock, path) = (&*self.lock, self.path);
        let seconds = lock.lands_in + path.dt;
        if seconds >= IN_SIGHT {
            return;
        }
        let hurried = path.hurried_acceleration();
        let is_far = lock.offset(drift).value.distance(lock.aim.lead) > TORN * path.leg && seconds > SHORT_FLIGHT;
        let is_late = is_far
            && path.is_walking()
            && path.takes_turns()
            && lock.offset(drift).effort(lock.landing_offset(path), seconds) > hurried;
        let is_needed = self.support.deadline < seconds
            && lock.position.effort(Smoothed::at(self.modest_spot()), self.support.deadline.max(1e-3)) > 0.6 * hurried;
        // A keyed run often stops its foot dead, so there the braking straddles the clip's landing.
        let braking =
            if path.is_running { 0.5 * lock.position.rate.length() / hurried } else { TOUCHDOWN * path.tempo };
        if path.is_walking() && !is_stepped && seconds <= braking.max(TOUCHDOWN / 2.0 * path.tempo).max(1.5 * path.dt) {
            self.lock.is_ahead = true;
            self.touch_down(seconds);
        } else if is_late || is_needed || (is_stepped && seconds <= STAIR_TOUCHDOWN) {
            self.lock.is_ahead = true;
            self.start_step(0.0);
        }
    }

    /// Brings a foot that is landing with its animation to rest, in at least `least` seconds.
    fn touch_down(&mut self, least: f32) {
        let (lock, hurried) = (&mut *self.lock, self.path.hurried_acceleration());
        let speed = lock.position.rate.length();
        let descent = (6.0 * (lock.height.value - lock.aim.height).abs() / hurried).sqrt();
        let braking = if self.path.is_walking() { (speed / hurried).max(descent) } else { 0.5 * speed / hurried };
        let seconds = least.max(braking).max(self.path.dt);
        // The pose shows better than any prediction where its foot is coming down.
        let stop = lock.position.value + lock.position.rate * seconds / 2.0;
        lock.aim.spot = stop
            + (lock.aim.spot - stop).clamp_length_max(
                if self.path.footwork.kind == FootworkKind::Cycle && self.path.is_running { 0.5 } else { 0.2 }
                    * speed
                    * seconds,
            );
        if self.path.is_walking() { lock.step(seconds, 0.0) } else { lock.settle(seconds) }
    }

    /// Returns the nearest spot that is worth landing on by the neighbours' deadline: just ahead of the hip.
    fn modest_spot(&self) -> Vec2 {
        let then = self.path.at(self.support.deadline.min(SLOWEST));
        let under_hip = then.carry(self.foot.next.map_or(self.foot.hip, |stance| self.path.in_world(stance.home)));
        under_hip + (self.lock.aim.spot - under_hip).clamp_length_max(0.2 * self.path.leg)
    }

    /// Aims at the stance that the foot is to join, for a landing in `seconds`.
    fn aim_in(&mut self, seconds: f32) -> Option<Aim> {
        let stance = if self.lock.is_ahead { self.foot.next } else { self.foot.current }?;
        let mut aim = self.foot.aim(&stance, seconds, self.path);
        (self.foothold)(self.lock, &mut aim, seconds);
        Some(aim)
    }

    /// Starts a step of the foot's own, which lands with its clip if it can. It takes at least `least` seconds.
    fn start_step(&mut self, least: f32) {
        let path = self.path;
        let due = if self.lock.is_ahead { (self.foot.lands_in() + path.dt).min(IN_SIGHT) } else { 0.0 };
        let mut seconds = due.min(self.support.deadline).max(least).max(path.dt);
        let is_pressed = self.support.deadline < SLOWEST || path.is_walking();
        let acceleration = if is_pressed { path.hurried_acceleration() } else { path.easy_acceleration() };
        // A foot that is cut off in mid-swing brakes hard, so as not to overshoot.
        let braking = self.lock.position.rate.length_squared() / (BRAKING_DISTANCE * path.leg);
        let acceleration = acceleration.max(braking.min(1.5 * path.hurried_acceleration()));
        loop {
            let Some(aim) = self.aim_in(seconds) else { return };
            self.lock.aim = aim;
            let spot = if self.support.deadline < seconds + SLACK { self.modest_spot() } else { aim.spot };
            let descent = self.lock.height.effort(Smoothed::at(aim.height), seconds);
            if seconds >= SLOWEST || self.lock.position.effort(Smoothed::at(spot), seconds).max(descent) <= acceleration
            {
                self.lock.aim.spot = self.within_effort(spot, aim.spot, seconds);
                break;
            }
            seconds += 0.02;
        }
        // A quick step is a low one, and a foot that has all but landed does not rise again.
        let distance = self.lock.position.value.distance(self.lock.aim.spot);
        let size = if self.lock.is_planted() { 1.0 } else { (distance / (0.2 * path.leg)).min(1.0) };
        let peak = self.lock.aim.height + path.settings.lift * path.leg * size * (seconds / 0.25).min(1.0).powi(2);
        self.lock.step(seconds, peak);
    }

    /// Keeps a step aimed as the body's path changes, and hurries it if a neighbour can't wait.
    fn steer_step(&mut self, mut step: Step) {
        if self.foot.current.is_none() && !self.lock.is_ahead {
            return self.follow();
        }
        if step.remaining <= (TOUCHDOWN * self.path.tempo).max(1.5 * self.path.dt) {
            return;
        }
        let sooner = (step.remaining - self.path.dt).max(self.support.deadline);
        if sooner < step.remaining
            && self.lock.position.effort(Smoothed::at(self.lock.aim.spot), sooner) < self.path.hurried_acceleration()
        {
            step = Step { remaining: sooner, ..step };
            self.lock.phase = Phase::Stepping(step);
        }
        if let Some(aim) = self.aim_in(step.remaining) {
            self.lock.aim = Aim { spot: self.within_effort(self.lock.aim.spot, aim.spot, step.remaining), ..aim };
        }
    }

    /// Returns the spot that is furthest from `feasible` toward `wanted`, of those that the foot can reach in `seconds`.
    fn within_effort(&self, feasible: Vec2, wanted: Vec2, seconds: f32) -> Vec2 {
        let effort = |spot: Vec2| self.lock.position.effort(Smoothed::at(spot), seconds);
        let limit =
            effort(feasible).max(self.path.hurried_acceleration() * if self.path.is_walking() { 1.0 } else { 0.6 });
        let (mut near, mut far) = (feasible, wanted);
        if effort(far) <= limit {
            return far;
        }
        for _ in 0..5 {
            let middle = near.midpoint(far);
            (near, far) = if effort(middle) <= limit { (middle, far) } else { (near, middle) };
        }
        near
    }
}
