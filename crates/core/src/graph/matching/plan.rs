//! What a `match` motion asks its takes for, and how it means to bend what it gets.
//!
//! The search is for the nearest pace that the takes keep up. The play rate, the legs' yaw and the size of the steps are
//! planned to turn that into the body's own velocity. Vectors are in leg space.

use super::coverage::{self, Pace};
use super::database::Group;
use super::features::PATH_TIMES;
use super::gestures::PACES;
use super::search::Footing;
use crate::expr::Inputs;
use crate::graph::intent::{
    AIRBORNE_RATE, BLEND_HALF_LIFE, BodyFollower, LEAST_STEP, MAX_LEG_YAW, POSTURE_HALF_LIFE, SLOWING_HALF_LIFE,
};
use crate::math::{Portable, Smoothed, soft_limit, turned, wrap_angle, yaw_of};
use crate::rig::{LegSpace, RootFrame};
use glam::{FloatExt, Vec2};

/// While the body changes its course, takes play at least this fast. A performer is slower than a controller.
const MANOEUVRING_RATE: f32 = 1.07;
/// They play this fast for a turn on the spot, whose steps are small and quick.
const TURNING_RATE: f32 = 1.45;
/// A sharp turn hurries them by this share of what it does loops, since they hold turns of their own.
const HURRY: f32 = 0.43;
/// The rate allows for frames whose speed is between these multiples of their pace's.
const NEAR_PACE: [f32; 2] = [0.9, 1.15];
/// To go faster, takes are quickened by this further power of the speed. A performer's stride has little room to grow.
const QUICKER: f32 = 0.18;
/// Strides that are shorter than this fraction of the takes' are blended toward a stand, unless they run.
const SHORT_STRIDE: f32 = 0.7;
/// For each leg length a second, this many radians of a turn are left to leaning and warping. Takes hold sharp turns and
/// few curves, and a curve that is pieced together from sharp turns lurches.
const GENTLE_CURVE: f32 = 0.16;
/// A body that has stopped may finish its steps for this many seconds.
const LAST_STEPS: f32 = 0.8;
/// After its first second, each of the next two seconds of a stand adds this much to the factor on gestures.
const CALMING: f32 = 2.5;
/// A weight that is this close to 0 or to 1 counts as that.
const HIDDEN: f32 = 0.01;

/// The state of the plan.
#[derive(Clone, Debug)]
pub(super) struct Plan {
    pub body: BodyFollower,
    /// The pace that stands in for the wanted velocity. It is `None` when the body is to stand.
    pace: Option<Pace>,
    /// The wanted velocity, as the body will see it once it has turned.
    goal: Vec2,
    /// Whether it steps round on the spot.
    pub is_turning_in_place: bool,
    rate: Smoothed<f32>,
    /// Radians about +Y by which the legs are turned from the takes' direction of travel to the body's.
    pub leg_yaw: Smoothed<f32>,
    /// The takes' weight against a calm stand.
    size: Smoothed<f32>,
    is_airborne: bool,
    /// The seconds for which the body has meant to stand, and been slow enough to.
    resting_for: f32,
}

impl Plan {
    pub fn new() -> Self {
        Self {
            body: BodyFollower::default(),
            pace: None,
            goal: Vec2::ZERO,
            is_turning_in_place: false,
            rate: Smoothed::at(1.0),
            leg_yaw: Smoothed::default(),
            size: Smoothed::at(1.0),
            is_airborne: false,
            resting_for: 0.0,
        }
    }

    /// Follows the body for `dt` seconds, or all the way if that is infinity. `groups` are those that may play, and
    /// `coming_speed` is that of the frames that are about to.
    pub fn follow<'a>(
        &mut self,
        groups: impl Iterator<Item = &'a Group> + Clone,
        space: &LegSpace,
        inputs: &Inputs,
        coming_speed: Option<f32>,
        dt: f32,
    ) {
        let intent = self.body.follow(inputs, space.leg, dt);
        self.is_airborne = inputs.body.is_airborne == Some(true);
        let is_slow = !intent.is_going && (self.is_turning_in_place || !self.body.is_moving(space.leg));
        self.is_turning_in_place = is_slow && intent.is_turning(self.is_turning_in_place);
        let wanted = inputs.body.steering.map_or(intent.velocity, |steering| {
            turned(steering.goal.as_vec2(), -self.body.heading - steering.remaining_turn as f32) * inputs.units as f32
        });
        let is_going = intent.is_going && wanted != Vec2::ZERO;
        let goal = if is_going { space.to_legs(wanted) } else { Vec2::ZERO };
        let paces = groups.clone().flat_map(|group| &group.paces);
        if !is_going {
            self.pace = if self.is_turning_in_place { coverage::nearest(paces, Vec2::Y, self.pace) } else { None };
        } else if self.pace.is_none() || goal.distance(self.goal) > 1e-3 || !dt.is_finite() {
            self.pace = coverage::nearest(paces, goal, self.pace);
        }
        self.goal = goal;
        self.resting_for = if self.pace.is_none() && is_slow { self.resting_for + dt } else { 0.0 };

        // The frames that a search finds are only near their pace.
        let speed_of = |pace: Pace| {
            coming_speed
                .map_or(pace.speed(), |speed| speed.clamp(NEAR_PACE[0] * pace.speed(), NEAR_PACE[1] * pace.speed()))
        };
        let ratio = self.pace.map_or(1.0, |pace| goal.length() / speed_of(pace));
        let steady = self.body.rate_for(ratio) * ratio.clamp(1.0, 1.4).portable_powf(QUICKER);
        let rate = steady.lerp(MANOEUVRING_RATE.max(steady), intent.urgency.min(1.0));
        let rate = if self.is_turning_in_place { TURNING_RATE } else { rate } * self.body.rate();
        self.rate.follow(rate, if rate < self.rate.value { SLOWING_HALF_LIFE } else { BLEND_HALF_LIFE }, dt);
        self.leg_yaw.follow(self.off_pace().clamp(-MAX_LEG_YAW, MAX_LEG_YAW), POSTURE_HALF_LIFE, dt);
        let size = match self.pace {
            Some(pace) if pace.speed() < PACES[1] => {
                let speed = goal.length().max(self.body.velocity.length() / space.leg);
                (speed / (pace.speed() * steady * SHORT_STRIDE)).clamp(LEAST_STEP, 1.0)
            }
            None if !self.body.is_moving(space.leg) && groups.into_iter().all(|group| !group.has_idle) => 0.0,
            _ => 1.0,
        };
        let half_life = if size > self.size.value && self.pace.is_none() { SLOWING_HALF_LIFE } else { BLEND_HALF_LIFE };
        self.size.follow(size, half_life, dt);
    }

    /// Chooses its pace anew on the next tick, as it must when the frames that may play have changed.
    pub fn forget_pace(&mut self) {
        self.goal = Vec2::ZERO;
    }

    /// Returns the radians from the pace's direction to the wanted one.
    fn off_pace(&self) -> f32 {
        self.pace.filter(|_| self.goal != Vec2::ZERO).map_or(0.0, |pace| wrap_angle(yaw_of(self.goal) - pace.yaw))
    }

    /// Returns the seconds of a take that play in a second.
    pub fn rate(&self) -> f32 {
        self.ground_rate() * if self.is_airborne { AIRBORNE_RATE } else { 1.0 }
    }

    fn ground_rate(&self) -> f32 {
        self.rate.value * 1.0.lerp(self.body.hurry(), HURRY)
    }

    /// Returns the takes' weight against a calm stand, from 0 to 1.
    pub fn size(&self) -> f32 {
        ((self.size.value - HIDDEN) / (1.0 - 2.0 * HIDDEN)).clamp(0.0, 1.0)
    }

    /// Returns what the feet must do in the frames that play, given whether any of them stand.
    pub fn footing(&self, has_idle: bool) -> Footing {
        match self.pace {
            Some(_) => Footing::Stepping,
            None if has_idle && self.resting_for > LAST_STEPS => Footing::Standing,
            None => Footing::Any,
        }
    }

    /// Returns the factor on the cost of gestures. It grows through a stand, which so ends in the calmest idle.
    pub fn calming(&self) -> f32 {
        1.0 + CALMING * (self.resting_for - 1.0).clamp(0.0, 2.0)
    }

    /// Whether the body means to stand still.
    pub fn stands(&self) -> bool {
        self.pace.is_none()
    }

    /// Returns the path that the takes are searched for, as seen from a root that is `offset` from the body.
    pub fn wanted_path(&self, space: &LegSpace, inputs: &Inputs, offset: RootFrame) -> [RootFrame; 3] {
        if let (Some(pace), true) = (self.pace, self.is_turning_in_place) {
            let velocity = turned(Vec2::Y, pace.yaw) * pace.speed();
            return PATH_TIMES.map(|time| RootFrame { position: velocity * time, yaw: 0.0 });
        }
        let to_legs =
            |vector: glam::DVec2| space.to_legs(turned(vector.as_vec2(), -self.body.heading)) * inputs.units as f32;
        let rate = self.ground_rate();
        let goal = to_legs(inputs.body.steering.map_or(inputs.body.predict(0.0).velocity, |steering| steering.goal));
        let paced = self.pace.map_or(goal / rate, |pace| goal.normalize_or_zero() * pace.speed());
        // The way into a pace is scaled as the pace is, unless the body comes down to it from a higher speed.
        let fastest = goal.length().max(self.body.velocity.length() / space.leg);
        let scale = if fastest > 0.0 { 1.0 + (paced.length() * rate - goal.length()) / fastest } else { 1.0 };
        PATH_TIMES.map(|time| {
            let point = inputs.body.predict((time / rate).into());
            let position = paced * time + (to_legs(point.offset) - goal * (time / rate)) * scale;
            let seen = offset.sees(RootFrame { position, yaw: point.turn as f32 });
            let position = turned(seen.position, -self.off_pace());
            let Some(pace) = self.pace else { return RootFrame { position, ..seen } };
            let eased = |angle: f32| soft_limit(angle, GENTLE_CURVE * pace.speed());
            RootFrame {
                position: turned(position, -eased(wrap_angle(yaw_of(position) - pace.yaw))),
                yaw: seen.yaw - eased(seen.yaw),
            }
        })
    }
}
