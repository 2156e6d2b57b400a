//! How a `gaits` motion answers the body's movement: when it starts and stops stepping, which loops it blends, and at
//! what cadence. It holds no clip's playback, only numbers.

use super::{Gaits, leg_length};
use crate::expr::Scope;
use crate::graph::intent::{
    AIRBORNE_RATE, BLEND_HALF_LIFE, BodyFollower, Intent, LEAST_STEP, MAX_LEG_YAW, POSTURE_HALF_LIFE, SLOWING_HALF_LIFE,
};
use crate::math::{Ease, Portable, Smoothed, turned, wrap_angle, yaw_of};
use glam::{FloatExt, Vec2};
use smallvec::SmallVec;

/// The strides a second of the short, quick steps with which a body changes its course.
const MANOEUVRING_CADENCE: f32 = 1.2;
/// After a stop, the phase closes on the next lift at this rate, per second.
const SETTLING_RATE: f32 = 10.0;
/// Once started, it steps for at least this many seconds, so that a stick that flickers does not shake a foot.
const SHORTEST_STEPPING: f32 = 0.25;
/// Below this weight the loops don't show, so their phase can jump.
const HIDDEN: f32 = 0.01;

/// The state of a `gaits` motion, apart from its playheads.
#[derive(Clone, Debug)]
pub(super) struct Stepping {
    /// Counts strides, unwrapped.
    pub phase: f64,
    /// Strides a second while it steps.
    cadence: Smoothed<f32>,
    /// The phase at which the loops come to rest. It is `None` while the character steps.
    pub rests_at: Option<f64>,
    /// Seconds for which it must still step.
    committed: f32,
    lane: usize,
    /// Each cycle's share among the cycles.
    pub weights: SmallVec<[Smoothed<f32>; 4]>,
    /// The weight of all the cycles against the idle.
    pub moving: Smoothed<f32>,
    pub body: BodyFollower,
    /// The acceleration that the body leans into, in model space and metres a second squared.
    pub lean: Vec2,
    /// Radians about +Y by which the legs are turned toward the direction of travel.
    pub leg_yaw: Smoothed<f32>,
}

/// When one foot stands in the blend of the cycles.
pub(super) struct BlendedFoot {
    /// The phase since the middle of its nearest stance, from -0.5 to 0.5.
    pub since_mid_stance: f32,
    /// The fraction of the stride for which it stands.
    pub duty: f32,
}

impl Stepping {
    /// Starts as if the body had always moved as it does now.
    pub fn new(def: &Gaits, scope: Scope) -> Self {
        let mut stepping = Self {
            phase: 0.0,
            cadence: Smoothed::at(def.cycles[0].cadence),
            rests_at: Some(0.0),
            committed: 0.0,
            lane: def.choose_lane(turned(Vec2::Y, def.walker.facing()) * def.cycles[0].speed(), None),
            weights: def.cycles.iter().map(|_| Smoothed::default()).collect(),
            moving: Smoothed::default(),
            body: BodyFollower::default(),
            lean: Vec2::ZERO,
            leg_yaw: Smoothed::default(),
        };
        stepping.follow_body(def, scope, f32::INFINITY);
        stepping
    }

    /// Continues in a reloaded motion, with the weights of the cycles that are still there.
    pub fn migrate(&self, old: &Gaits, def: &Gaits, scope: Scope) -> Self {
        let fresh = Self::new(def, scope);
        let is_same = |(a, b): (&super::Cycle, &super::Cycle)| a.clip.is_same_clip(&b.clip);
        if old.cycles.len() == def.cycles.len()
            && old.lanes.len() == def.lanes.len()
            && old.cycles.iter().zip(&def.cycles).all(is_same)
        {
            return self.clone();
        }
        Self { lane: fresh.lane, weights: fresh.weights, ..self.clone() }
    }

    /// Advances by `dt` seconds, at `rate` times the usual cadence. Returns the phase that the tick starts at, which
    /// jumps as a character sets off.
    pub fn advance(&mut self, def: &Gaits, scope: Scope, rate: f64, dt: f32) -> f64 {
        self.body.set_rate(rate);
        self.follow_body(def, scope, dt);
        let before = self.phase;
        let settling =
            self.rests_at.map_or(f32::INFINITY, |rest| (rest - self.phase) as f32 * SETTLING_RATE.min(1.0 / dt));
        let rate = if scope.inputs.body.is_airborne == Some(true) { AIRBORNE_RATE } else { 1.0 };
        self.phase += f64::from((rate * self.cadence()).min(settling) * dt);
        before
    }

    /// Returns the strides a second that it steps at.
    pub fn cadence(&self) -> f32 {
        self.cadence.value * self.body.hurry()
    }

    /// Lists the cycles that have any share, with their indices and shares.
    pub fn shares(&self) -> impl Iterator<Item = (usize, f32)> + Clone {
        let share = |weight: &Smoothed<f32>| (weight.value - HIDDEN).max(0.0);
        let total: f32 = self.weights.iter().map(share).sum();
        self.weights.iter().map(move |weight| share(weight) / total).enumerate().filter(|(_, share)| *share > 0.0)
    }

    /// Returns the weight of all the cycles in the pose.
    pub fn moving_weight(&self) -> f32 {
        ((self.moving.value - HIDDEN) / (1.0 - 2.0 * HIDDEN)).clamp(0.0, 1.0)
    }

    /// Returns how fully it is stepping, from 0 at rest to 1 at the smallest steps that it takes.
    pub fn stepping_weight(&self) -> f32 {
        Ease::Smooth.apply(self.moving_weight() / LEAST_STEP)
    }

    /// Blends the timing of one foot over the cycles.
    pub fn foot(&self, def: &Gaits, foot: usize) -> BlendedFoot {
        let wrap = |phase: f32| phase - phase.round();
        let mut first = None;
        let (mut offset, mut stance, mut strides) = (0.0, 0.0, 0.0);
        for (index, share) in self.shares() {
            let cycle = &def.cycles[index].feet[foot];
            offset += share * wrap(cycle.mid_stance - *first.get_or_insert(cycle.mid_stance));
            // A stance covers much the same ground in any gait, so it is that length which is blended.
            let stride = share * def.cycles[index].stride.length();
            (stance, strides) = (stance + stride * cycle.duty, strides + stride);
        }
        BlendedFoot {
            since_mid_stance: wrap(self.phase.fract() as f32 - first.unwrap_or(0.0) - offset),
            duty: stance / strides,
        }
    }

    /// Moves everything but the phase toward what the body asks for. A `dt` of infinity goes all the way.
    fn follow_body(&mut self, def: &Gaits, scope: Scope, dt: f32) {
        let leg = leg_length(&def.walker.model);
        let intent = self.body.follow(scope.inputs, leg, dt);
        self.lean = self.body.acceleration * def.lean.number(scope).clamp(0.0, 4.0) as f32;
        let is_going = intent.is_going;
        if is_going {
            self.lane = def.choose_lane(intent.velocity, Some(self.lane));
        }
        let off_lane = wrap_angle(yaw_of(intent.velocity) - def.lanes[self.lane].yaw);
        let leg_yaw = if is_going && def.walker.can_twist() { off_lane.clamp(-MAX_LEG_YAW, MAX_LEG_YAW) } else { 0.0 };
        self.leg_yaw.follow(leg_yaw, POSTURE_HALF_LIFE, dt);

        let is_resting = self.rests_at.is_some();
        self.committed = (self.committed - dt).max(0.0);
        let steps = self.committed > 0.0 || is_going || intent.is_turning(!is_resting) || self.body.is_moving(leg);
        let is_hidden = self.moving_weight() == 0.0;
        let stride_scale = self.blend_cycles(def, &intent, if is_hidden { f32::INFINITY } else { dt });
        if steps && is_resting {
            self.start(def, &intent, is_hidden);
        } else if !steps && !is_resting {
            self.stop(def);
        }
        let moving = if steps { stride_scale.clamp(LEAST_STEP, 1.0) } else { 0.0 };
        self.moving.follow(if def.idle.is_some() { moving } else { 1.0 }, BLEND_HALF_LIFE, dt);
    }

    /// Moves the cycles' weights and the cadence toward those for the body's speed. Returns the stride's length as a
    /// multiple of the authored one, or 1 where a faster cycle has a share.
    fn blend_cycles(&mut self, def: &Gaits, intent: &Intent, dt: f32) -> f32 {
        // A body that is speeding up takes its new gait early, since a slower one's stance would leave a foot behind.
        let speed = self.body.velocity.length().max(intent.speed);
        let (pair, second) = def.weigh(self.lane, speed, |index| self.weights[index].value > 0.5);
        for (index, weight) in self.weights.iter_mut().enumerate() {
            let goal = f32::from(index == pair[0]) * (1.0 - second) + f32::from(index == pair[1]) * second;
            weight.follow(goal, BLEND_HALF_LIFE, dt);
        }
        let [slow, fast] = pair.map(|index| &def.cycles[index]);
        let (stride, authored) =
            (slow.stride.length().lerp(fast.stride.length(), second), slow.cadence.lerp(fast.cadence, second));
        let steady = self.body.rate_for(speed / (stride * authored)) * authored;
        let urgency = intent.urgency.max(0.5 * self.leg_yaw.value.abs() / MAX_LEG_YAW);
        let quick = MANOEUVRING_CADENCE.min(1.7 * authored).max(steady);
        let cadence = steady.lerp(quick, urgency.min(1.0)) * self.body.rate();
        self.cadence.follow(
            cadence,
            if cadence < self.cadence.value { SLOWING_HALF_LIFE } else { BLEND_HALF_LIFE },
            dt,
        );
        if pair[0] == def.lanes[self.lane].cycles.start && second == 0.0 {
            self.body.velocity.length() / (stride * self.cadence.value)
        } else {
            1.0
        }
    }

    /// Starts stepping. From a stand, the foot on the side that the body is going to lifts first.
    fn start(&mut self, def: &Gaits, intent: &Intent, is_hidden: bool) {
        (self.rests_at, self.committed) = (None, SHORTEST_STEPPING);
        if is_hidden && def.legs().is_some_and(|rig| !rig.legs.is_empty()) {
            let to_the_right = intent.turn
                + wrap_angle(yaw_of(intent.velocity) - def.walker.facing()).portable_sin()
                    * f32::from(intent.velocity != Vec2::ZERO)
                < 0.0;
            let count = def.cycles[0].feet.len();
            let foot = self.foot(def, usize::from(to_the_right).min(count - 1));
            self.phase += f64::from((foot.duty / 2.0 - foot.since_mid_stance).rem_euclid(1.0));
        }
    }

    /// Stops stepping. The loops play on while they fade, until the next foot would lift.
    fn stop(&mut self, def: &Gaits) {
        let feet = (0..def.cycles[0].feet.len()).map(|foot| self.foot(def, foot));
        let until_lift = feet.map(|foot| (foot.duty / 2.0 - foot.since_mid_stance).rem_euclid(1.0)).reduce(f32::min);
        self.rests_at = Some(self.phase + f64::from(until_lift.unwrap_or(0.25)));
    }
}
