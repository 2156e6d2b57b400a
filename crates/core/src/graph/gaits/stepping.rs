//! How a `gaits` motion answers the body's movement: when it starts and stops stepping, which loops it blends, and at
//! what cadence. It holds no clip's playback, only numbers.

use super::{Gaits, leg_length};
use crate::expr::Scope;
use crate::math::{Ease, Smoothed, turned, wrap_angle, yaw_of};
use glam::{FloatExt, Vec2};
use smallvec::SmallVec;

/// The half-life in seconds with which the stride follows the body's velocity.
const VELOCITY_HALF_LIFE: f32 = 0.05;
/// The half-life in seconds with which the loops' weights and the cadence change.
const BLEND_HALF_LIFE: f32 = 0.08;
/// The half-life in seconds with which the cadence slows. It is long, since a planted foot was placed for the old one.
const SLOWING_HALF_LIFE: f32 = 0.35;
/// The half-life in seconds with which the legs turn and the body leans.
const POSTURE_HALF_LIFE: f32 = 0.12;
/// Seconds ahead at which the predicted path shows what the body is about to do.
const INTENT: f64 = 0.5;
/// Seconds by which the choice of gait leads a rising speed.
const GAIT_LEAD: f64 = 0.16;
/// The body is going somewhere above this many leg lengths a second.
const GOING: f32 = 0.12;
/// A body that is coming to rest takes its last step below this many leg lengths a second.
const STOPPING: f32 = 0.3;
/// A turn in place starts when this many radians are still to be turned, and ends below the second.
const TURN: [f32; 2] = [0.45, 0.2];
/// The loops keep at least this weight against the idle while it steps, so that the feet still lift.
const LEAST_STEP: f32 = 0.4;
/// The cadence goes as this power of the speed, and the stride's length makes up the rest, as it does in people.
const CADENCE_POWER: f32 = 0.45;
/// The slowest cadence, as a multiple of the authored one.
const SLOWEST_RATE: f32 = 0.85;
/// The fastest cadence, likewise.
const FASTEST_RATE: f32 = 2.5;
/// The longest stride, as a multiple of the authored one.
const LONGEST_STRIDE: f32 = 1.2;
/// The strides a second of the short, quick steps with which a body changes its course.
const MANOEUVRING_CADENCE: f32 = 1.2;
/// The steps are that quick when the velocity is to change by this many leg lengths a second.
const MANOEUVRE: f32 = 0.8;
/// In a sharp turn the steps are quicker by this fraction, or the body would turn past a planted foot and cross its legs.
const HURRY: f32 = 0.25;
/// A turn is sharp when this many radians are still to be turned.
const SHARP_TURN: f32 = 2.0;
/// On a slope of 1 the steps would be quicker and shorter by this fraction, as they are on stairs.
const CLIMBING_RATE: f32 = 0.75;
/// No steeper slope than this quickens them further.
const STEEPEST: f32 = 0.7;
/// The half-life in seconds over which the climb is averaged, to even out stairs.
const CLIMB_HALF_LIFE: f32 = 0.2;
/// In the air, the legs go on at this fraction of their cadence.
const AIRBORNE_RATE: f32 = 0.3;
/// The farthest that the legs turn toward the direction of travel, in radians. Sidesteps make up the rest.
const MAX_LEG_YAW: f32 = 1.2;
/// After a stop, the phase closes on the next lift at this rate, per second.
const SETTLING_RATE: f32 = 10.0;
/// Below this weight the loops don't show, so their phase can jump.
const HIDDEN: f32 = 0.01;

/// The state of a `gaits` motion, apart from its playheads.
#[derive(Clone, Debug)]
pub(super) struct Stepping {
    /// Counts strides, unwrapped.
    pub phase: f64,
    /// Strides a second while it steps.
    cadence: Smoothed<f32>,
    /// How much quicker than that it steps in a sharp turn, as a fraction.
    hurry: Smoothed<f32>,
    /// The phase at which the loops come to rest. It is `None` while the character steps.
    pub rests_at: Option<f64>,
    lane: usize,
    /// Each cycle's share among the cycles.
    pub weights: SmallVec<[Smoothed<f32>; 4]>,
    /// The weight of all the cycles against the idle.
    pub moving: Smoothed<f32>,
    /// The body's velocity along world X and Z, in metres a second.
    world_velocity: Smoothed<Vec2>,
    /// The same velocity in model space, in units a second.
    pub velocity: Vec2,
    /// How fast it climbs over the ground, in metres a second.
    climb: Smoothed<f32>,
    /// The body's acceleration along world X and Z, in metres a second squared.
    world_acceleration: Smoothed<Vec2>,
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

/// What the body is about to do.
struct Intent {
    /// Its coming velocity in the model space that it will then have, in units a second.
    velocity: Vec2,
    /// How far that is from its present velocity, in units a second.
    change: f32,
    /// Its speed a moment from now, in units a second.
    speed: f32,
    /// Radians about +Y that it has yet to turn.
    turn: f32,
}

impl Stepping {
    /// Starts as if the body had always moved as it does now.
    pub fn new(def: &Gaits, scope: Scope) -> Self {
        let mut stepping = Self {
            phase: 0.0,
            cadence: Smoothed::at(def.cycles[0].cadence),
            hurry: Smoothed::default(),
            rests_at: Some(0.0),
            lane: def.choose_lane(turned(Vec2::Y, def.facing()) * def.cycles[0].speed(), None),
            weights: def.cycles.iter().map(|_| Smoothed::default()).collect(),
            moving: Smoothed::default(),
            world_velocity: Smoothed::default(),
            velocity: Vec2::ZERO,
            climb: Smoothed::default(),
            world_acceleration: Smoothed::default(),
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

    /// Advances by `dt` seconds. Returns the phase that the tick starts at, which jumps as a character sets off.
    pub fn advance(&mut self, def: &Gaits, scope: Scope, dt: f32) -> f64 {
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
        self.cadence.value * (1.0 + self.hurry.value)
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
        let (body, units) = (scope.inputs.body, scope.inputs.units as f32);
        let heading = wrap_angle((body.heading % std::f64::consts::TAU) as f32);
        // A spring lags its goal by about 1.4 half-lives, which looking ahead makes up for.
        let soon = body.predict(1.4 * f64::from(VELOCITY_HALF_LIFE));
        self.world_velocity.follow(soon.velocity.as_vec2(), VELOCITY_HALF_LIFE, dt);
        self.world_acceleration.follow(self.world_velocity.rate, POSTURE_HALF_LIFE, dt);
        let climb = if body.is_airborne == Some(false) && dt.is_finite() { body.velocity.y as f32 } else { 0.0 };
        self.climb.follow(climb, CLIMB_HALF_LIFE, dt);
        self.velocity = turned(self.world_velocity.value, -heading) * units;
        self.lean = turned(self.world_acceleration.value, -heading) * def.lean.number(scope).clamp(0.0, 4.0) as f32;

        // With no steering, the path says no more than the present does.
        let ahead = body.predict(INTENT);
        let heading_then = if body.steering.is_some() { heading + ahead.turn as f32 } else { heading };
        let intent = Intent {
            velocity: turned(ahead.velocity.as_vec2(), -heading_then) * units,
            change: ahead.velocity.as_vec2().distance(self.world_velocity.value) * units,
            speed: body.predict(GAIT_LEAD).velocity.length() as f32 * units,
            turn: ahead.turn as f32,
        };
        let leg = leg_length(&def.model);
        let is_going = intent.velocity.length() > GOING * leg;
        if is_going {
            self.lane = def.choose_lane(intent.velocity, Some(self.lane));
        }
        let off_lane = wrap_angle(yaw_of(intent.velocity) - def.lanes[self.lane].yaw);
        let leg_yaw = if is_going && !def.spine.is_empty() { off_lane.clamp(-MAX_LEG_YAW, MAX_LEG_YAW) } else { 0.0 };
        self.leg_yaw.follow(leg_yaw, POSTURE_HALF_LIFE, dt);

        let hurry = HURRY * Ease::Smooth.apply((intent.turn.abs() - TURN[0]) / (SHARP_TURN - TURN[0]));
        self.hurry.follow(hurry, if hurry > self.hurry.value { VELOCITY_HALF_LIFE } else { POSTURE_HALF_LIFE }, dt);
        let is_resting = self.rests_at.is_some();
        let steps =
            is_going || intent.turn.abs() > TURN[usize::from(!is_resting)] || self.velocity.length() > STOPPING * leg;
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
        let speed = self.velocity.length().max(intent.speed);
        let (pair, second) = def.weigh(self.lane, speed, |index| self.weights[index].value > 0.5);
        for (index, weight) in self.weights.iter_mut().enumerate() {
            let goal = f32::from(index == pair[0]) * (1.0 - second) + f32::from(index == pair[1]) * second;
            weight.follow(goal, BLEND_HALF_LIFE, dt);
        }
        let [slow, fast] = pair.map(|index| &def.cycles[index]);
        let (stride, authored) =
            (slow.stride.length().lerp(fast.stride.length(), second), slow.cadence.lerp(fast.cadence, second));
        let ratio = speed / (stride * authored);
        let rate = ratio.powf(CADENCE_POWER).max(ratio / LONGEST_STRIDE).clamp(SLOWEST_RATE, FASTEST_RATE);
        let urgency = (intent.change / (MANOEUVRE * leg_length(&def.model)))
            .max(intent.turn.abs() / (2.0 * TURN[0]))
            .max(0.5 * self.leg_yaw.value.abs() / MAX_LEG_YAW);
        let grade = self.climb.value.abs() / self.world_velocity.value.length().max(f32::MIN_POSITIVE);
        let steady = rate * authored * (1.0 + CLIMBING_RATE * grade.min(STEEPEST));
        let quick = MANOEUVRING_CADENCE.min(1.7 * authored).max(steady);
        let cadence = steady.lerp(quick, urgency.min(1.0));
        self.cadence.follow(
            cadence,
            if cadence < self.cadence.value { SLOWING_HALF_LIFE } else { BLEND_HALF_LIFE },
            dt,
        );
        if pair[0] == def.lanes[self.lane].cycles.start && second == 0.0 {
            self.velocity.length() / (stride * self.cadence.value)
        } else {
            1.0
        }
    }

    /// Starts stepping. From a stand, the foot on the side that the body is going to lifts first.
    fn start(&mut self, def: &Gaits, intent: &Intent, is_hidden: bool) {
        self.rests_at = None;
        if is_hidden && def.legs().is_some_and(|rig| !rig.legs.is_empty()) {
            let to_the_right = intent.turn
                + wrap_angle(yaw_of(intent.velocity) - def.facing()).sin() * f32::from(intent.velocity != Vec2::ZERO)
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
