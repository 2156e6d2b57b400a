//! A character's `controller`: its capsule, gravity and steering.

use super::Builder;
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::options::options;
use moonrig_core::controller::ControllerDef;
use std::sync::Arc;

/// The thinnest capsule's radius, as a fraction of its height.
const MIN_RADIUS: f64 = 0.01;

options! {
    /// The options of a character's `controller`.
    CONTROLLER as "ControllerOptions" {
        /// The height of the capsule's top above the ground.
        height: Number(1e-4..=1e5) in "m", or "the model's";
        /// The capsule's radius.
        radius: Number(1e-5..=1e5) in "m", or "0.17 of the height, or up to 0.35 for a long body";
        /// The highest step that the character walks up or down.
        step_height: Number(0.0..=1e5) in "m", or "0.2 of the height, or up to 0.3 for a long body";
        /// The steepest slope that the character can stand on. It slides down a steeper one.
        max_slope: Value(ControllerDef::MAX_SLOPES) in "degrees" = ControllerDef::MAX_SLOPE;
        /// The acceleration of a fall.
        gravity: Value(0.0..=1e6) in "m/s²" = ControllerDef::GRAVITY;
        /// How high `jump` takes the character.
        jump_height: Value(0.0..=1e6) in "m", or "half the height";
        /// The half-life with which the velocity follows `steer`.
        damping: Value(0.0..=ControllerDef::MAX_DAMPING) in "s", or "0.2 for a human, and less for a smaller body";
        /// The half-life with which the yaw follows `steer`.
        turn_damping: Value(0.0..=ControllerDef::MAX_DAMPING) in "s", or "0.2 for a human, and less for a smaller body";
        /// Whether `steer` moves and turns the character.
        steering: Condition, or "true, except while a one-shot's root motion moves it";
        /// Whether the character blocks others that have a controller, and is blocked by them.
        solid: Condition = true;
    }
}

/// Reads a `controller` table, with defaults that fit the builder's model.
pub(super) fn read_controller(builder: &Builder, table: &Arg) -> LuaResult<Arc<ControllerDef>> {
    if !table.value.is_table() {
        return table.must_be("a table of options, as in controller = {}");
    }
    let options = table.options(CONTROLLER.table)?;
    let fitted = ControllerDef::fitting(builder.model(), builder.scale, options.value(CONTROLLER.height)?);
    let step_height = options.value(CONTROLLER.step_height)?.unwrap_or(fitted.step_height);
    if step_height >= fitted.height {
        let most = format!("less than the height, which is {:.3} m", fitted.height);
        return options.need(CONTROLLER.step_height)?.must_be(most);
    }
    let radius = options.value(CONTROLLER.radius)?.unwrap_or(fitted.radius);
    if radius < MIN_RADIUS * fitted.height {
        let least = format!("at least {MIN_RADIUS} of the height, which is {:.3} m", fitted.height);
        return options.need(CONTROLLER.radius)?.must_be(least);
    }
    let def = ControllerDef {
        radius,
        step_height,
        max_slope: builder.value(&options, CONTROLLER.max_slope)?,
        gravity: builder.value(&options, CONTROLLER.gravity)?,
        jump_height: builder.value(&options, CONTROLLER.jump_height)?.unwrap_or(fitted.jump_height),
        damping: builder.value(&options, CONTROLLER.damping)?.unwrap_or(fitted.damping),
        turn_damping: builder.value(&options, CONTROLLER.turn_damping)?.unwrap_or(fitted.turn_damping),
        steering: builder.condition(&options, CONTROLLER.steering)?,
        solid: builder.condition(&options, CONTROLLER.solid)?,
        ..fitted
    };
    Ok(Arc::new(def.finished()))
}
