//! A controller's settings, and the defaults that fit a model's size.

use crate::expr::{Formula, Scope, Value};
use crate::math::Portable;
use crate::rig::Model;

/// The half-life of a human's steering, in seconds.
const HUMAN_DAMPING: f64 = 0.2;
/// The heights, in metres, that are steered as a human is.
const HUMAN_HEIGHTS: (f64, f64) = (1.2, 2.2);

/// The settings of a character controller. Lengths are metres in the world.
#[derive(Clone, Debug)]
pub struct ControllerDef {
    /// The capsule's radius.
    pub radius: f64,
    /// The height of the capsule's top above the character's origin.
    pub height: f64,
    /// The highest step that it walks up or down.
    pub step_height: f64,
    /// The steepest slope that it stands on, in degrees.
    pub max_slope: Formula,
    /// Metres a second squared, downward.
    pub gravity: Formula,
    /// How high a jump takes it.
    pub jump_height: Formula,
    /// The half-life of its velocity, in seconds.
    pub damping: Formula,
    /// The half-life of its yaw, in seconds.
    pub turn_damping: Formula,
    /// Whether steering moves and turns it. With None it does, except while a one-shot's root motion does.
    pub steering: Option<Formula>,
    /// Whether it blocks other characters, and they block it.
    pub solid: Formula,
    /// Some formula reads `finished`, `state_time` or `phase`. [`Self::finished`] sets it.
    pub reads_status: bool,
}

/// What a controller's formulas come to in one tick, each within its range.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The y of the steepest walkable slope's normal.
    pub(super) min_normal_y: f64,
    pub(super) gravity: f64,
    pub(super) jump_height: f64,
    pub(super) damping: f64,
    pub(super) turn_damping: f64,
    pub(super) is_steered: bool,
    pub(super) is_solid: bool,
}

impl ControllerDef {
    /// The default of [`Self::max_slope`].
    pub const MAX_SLOPE: f64 = 45.0;
    /// The range of [`Self::max_slope`].
    pub const MAX_SLOPES: std::ops::RangeInclusive<f64> = 1.0..=70.0;
    /// The default of [`Self::gravity`].
    pub const GRAVITY: f64 = 9.81;
    /// The longest half-life, in seconds.
    pub const MAX_DAMPING: f64 = 1e3;

    /// The defaults for a model with `scale` metres in one of its units. `height` overrides the model's own.
    pub fn fitting(model: &Model, scale: f64, height: Option<f64>) -> Self {
        let size = model.bounds.size().as_dvec3() * scale;
        let (sine, cosine) = f64::from(model.humanoid.turn).portable_sin_cos();
        let length = (size.x * sine).abs() + (size.z * cosine).abs();
        // A flat model gets some height all the same, and a bare joint is taken for a metre of something.
        let longest = if size.max_element() > 0.0 { size.max_element() } else { scale };
        let height = height.unwrap_or(size.y.max(0.2 * longest));
        // Times go with the root of size, as a pendulum's do.
        let damping = HUMAN_DAMPING * (height / height.clamp(HUMAN_HEIGHTS.0, HUMAN_HEIGHTS.1)).sqrt();
        Self {
            radius: (0.4 * length).clamp(0.17 * height, 0.35 * height),
            height,
            step_height: (0.2 * length).clamp(0.2 * height, 0.3 * height),
            max_slope: Formula::of(Self::MAX_SLOPE),
            gravity: Formula::of(Self::GRAVITY),
            jump_height: Formula::of(0.5 * height),
            damping: Formula::of(damping),
            turn_damping: Formula::of(damping),
            steering: None,
            solid: Formula::constant(Value::Bool(true)),
            reads_status: false,
        }
    }

    /// Returns it ready for use, once its formulas have been set.
    pub fn finished(self) -> Self {
        let numbers = [&self.max_slope, &self.gravity, &self.jump_height, &self.damping, &self.turn_damping];
        let reads_status = numbers.into_iter().chain(&self.steering).chain([&self.solid]).any(Formula::reads_status);
        Self { reads_status, ..self }
    }

    /// Evaluates the formulas. `is_clip_moving` says that a one-shot's root motion or a warp is moving the character.
    pub fn settings(&self, scope: Scope, is_clip_moving: bool) -> Settings {
        let max_slope = self.max_slope.number(scope).clamp(*Self::MAX_SLOPES.start(), *Self::MAX_SLOPES.end());
        Settings {
            min_normal_y: max_slope.to_radians().portable_cos(),
            gravity: self.gravity.number(scope).max(0.0),
            jump_height: self.jump_height.number(scope).max(0.0),
            damping: self.damping.number(scope).clamp(0.0, Self::MAX_DAMPING),
            turn_damping: self.turn_damping.number(scope).clamp(0.0, Self::MAX_DAMPING),
            is_steered: self.steering.as_ref().map_or(!is_clip_moving, |steering| steering.is_true(scope)),
            is_solid: self.solid.is_true(scope),
        }
    }
}
