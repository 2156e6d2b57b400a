//! How the body moves and is about to, as the motions that follow it see it, and how a walker's cadence answers that.
//!
//! Vectors are along model X and Z, in the model's units, unless they say otherwise.

use crate::expr::Inputs;
use crate::math::{Ease, Portable, Smoothed, turned, wrap_angle};
use glam::Vec2;

/// The half-life in seconds with which a stride follows the body's velocity.
pub(super) const VELOCITY_HALF_LIFE: f32 = 0.05;
/// The half-life in seconds with which the legs turn and the body leans.
pub(super) const POSTURE_HALF_LIFE: f32 = 0.12;
/// The half-life in seconds with which a gait's weight and its cadence change.
pub(super) const BLEND_HALF_LIFE: f32 = 0.08;
/// The half-life in seconds with which a cadence slows. It is long, since a planted foot was placed for the old one.
pub(super) const SLOWING_HALF_LIFE: f32 = 0.35;
/// Steps keep at least this weight against the idle, so that the feet still lift.
pub(super) const LEAST_STEP: f32 = 0.4;
/// In the air, the legs go on at this fraction of their cadence.
pub(super) const AIRBORNE_RATE: f32 = 0.3;
/// The farthest that the legs turn toward the direction of travel, in radians. Sidesteps make up the rest.
pub(super) const MAX_LEG_YAW: f32 = 1.2;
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
/// The cadence goes as this power of the speed, and the stride's length makes up the rest, as it does in people.
const CADENCE_POWER: f32 = 0.45;
/// The slowest cadence, as a multiple of the authored one.
const SLOWEST_RATE: f32 = 0.85;
/// The fastest cadence, likewise.
const FASTEST_RATE: f32 = 2.5;
/// The least and the greatest factor that a script can put on the cadence.
const SCRIPTED_RATES: [f32; 2] = [0.5, 2.0];
/// The longest stride, as a multiple of the authored one.
const LONGEST_STRIDE: f32 = 1.2;
/// The steps are at their quickest when the velocity is to change by this many leg lengths a second.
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

/// The body's motion, smoothed for the legs to follow.
#[derive(Clone, Debug, Default)]
pub(super) struct BodyFollower {
    /// The velocity along world X and Z, in metres a second.
    world_velocity: Smoothed<Vec2>,
    /// The acceleration along world X and Z, in metres a second squared.
    world_acceleration: Smoothed<Vec2>,
    /// How fast it climbs over the ground, in metres a second.
    climb: Smoothed<f32>,
    /// How much quicker it steps for a sharp turn, as a fraction.
    hurry: Smoothed<f32>,
    /// How much quicker the script's `speed` makes the steps, as a fraction.
    quickening: f32,
    /// The velocity, in units a second.
    pub velocity: Vec2,
    /// The acceleration, in metres a second squared.
    pub acceleration: Vec2,
    /// Radians about +Y from model space to the world.
    pub heading: f32,
}

/// What the body is about to do.
pub(super) struct Intent {
    /// Its coming velocity in the model space that it will then have, in units a second.
    pub velocity: Vec2,
    /// Its speed a moment from now, in units a second.
    pub speed: f32,
    /// Radians about +Y that it has yet to turn.
    pub turn: f32,
    /// Whether it is going somewhere.
    pub is_going: bool,
    /// How much its change of course calls for short, quick steps, from 0 up. At 1 they are at their quickest.
    pub urgency: f32,
}

impl BodyFollower {
    /// Follows the body for `dt` seconds, or all the way if that is infinity. `leg` is the leg's length.
    pub fn follow(&mut self, inputs: &Inputs, leg: f32, dt: f32) -> Intent {
        let (body, units) = (inputs.body, inputs.units as f32);
        self.heading = wrap_angle((body.heading % std::f64::consts::TAU) as f32);
        // A spring lags its goal by about 1.4 half-lives, which looking ahead makes up for.
        let soon = body.predict(1.4 * f64::from(VELOCITY_HALF_LIFE));
        self.world_velocity.follow(soon.velocity.as_vec2(), VELOCITY_HALF_LIFE, dt);
        self.world_acceleration.follow(self.world_velocity.rate, POSTURE_HALF_LIFE, dt);
        let climb = if body.is_airborne == Some(false) && dt.is_finite() { body.velocity.y as f32 } else { 0.0 };
        self.climb.follow(climb, CLIMB_HALF_LIFE, dt);
        let to_model = turned(Vec2::X, -self.heading);
        self.velocity = to_model.rotate(self.world_velocity.value) * units;
        self.acceleration = to_model.rotate(self.world_acceleration.value);

        // With no steering, the path says no more than the present does.
        let ahead = body.predict(INTENT);
        let turn = ahead.turn as f32;
        let velocity = to_model.rotate(ahead.velocity.as_vec2()) * units;
        let velocity = if body.steering.is_some() { turned(velocity, -turn) } else { velocity };
        let change = ahead.velocity.as_vec2().distance(self.world_velocity.value) * units;
        let hurry = HURRY * Ease::Smooth.apply((turn.abs() - TURN[0]) / (SHARP_TURN - TURN[0]));
        self.hurry.follow(hurry, if hurry > self.hurry.value { VELOCITY_HALF_LIFE } else { POSTURE_HALF_LIFE }, dt);
        Intent {
            velocity,
            speed: body.predict(GAIT_LEAD).velocity.length() as f32 * units,
            turn,
            is_going: velocity.length() > GOING * leg,
            urgency: (change / (MANOEUVRE * leg)).max(turn.abs() / (2.0 * TURN[0])),
        }
    }

    /// Sets the factor that the script puts on the cadence. The strides' length makes up for it.
    pub fn set_rate(&mut self, rate: f64) {
        self.quickening = (rate as f32).clamp(SCRIPTED_RATES[0], SCRIPTED_RATES[1]) - 1.0;
    }

    /// Returns the factor that the script puts on the cadence.
    pub fn rate(&self) -> f32 {
        1.0 + self.quickening
    }

    /// Returns the factor by which a sharp turn quickens the steps.
    pub fn hurry(&self) -> f32 {
        1.0 + self.hurry.value
    }

    /// Returns the play rate for a gait that is asked to go `ratio` times as fast as it was made to, on the present slope.
    pub fn rate_for(&self, ratio: f32) -> f32 {
        let grade = self.climb.value.abs() / self.world_velocity.value.length().max(f32::MIN_POSITIVE);
        let rate = ratio.portable_powf(CADENCE_POWER).max(ratio / LONGEST_STRIDE).clamp(SLOWEST_RATE, FASTEST_RATE);
        rate * (1.0 + CLIMBING_RATE * grade.min(STEEPEST))
    }

    /// Whether the body is still too fast to take its last step. `leg` is the leg's length.
    pub fn is_moving(&self, leg: f32) -> bool {
        self.velocity.length() > STOPPING * leg
    }
}

impl Intent {
    /// Whether enough of a turn is left to step round for. Less will do for a body that `is_stepping` already.
    pub fn is_turning(&self, is_stepping: bool) -> bool {
        self.turn.abs() > TURN[usize::from(is_stepping)]
    }
}
