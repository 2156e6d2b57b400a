//! A character's own time, which can run slower or faster than the scene's, or stop for a hit-stop.
//!
//! Its graph, triggers, movement, modifiers and ragdoll all keep that time. Its speech keeps the scene's.

use super::Character;
use crate::expr::{Formula, Scope};
use std::sync::Arc;

/// The greatest time scale.
pub const MAX_TIME_SCALE: f64 = 100.0;
/// A smaller time scale stops the character, since a velocity can't be measured over so short a step.
const LEAST_RUNNING: f64 = 1e-3;

/// How fast a character's time runs.
#[derive(Clone, Debug)]
pub struct TimeScale {
    /// The character's seconds in one of the scene's.
    pub value: f64,
    /// What sets `value` at the start of each tick, if anything does.
    pub formula: Option<Arc<Formula>>,
}

impl TimeScale {
    /// One that stays at `value`.
    pub fn fixed(value: f64) -> Self {
        Self { value, formula: None }
    }
}

impl Character {
    /// Runs the graph and movement stages of a tick of `dt` scene seconds. Returns how many of its own seconds passed.
    #[inline]
    pub(super) fn advance_in_own_time(&mut self, now: f64, dt: f64, scratch: &mut crate::graph::Scratch) -> f64 {
        if self.time_scale.formula.is_some() {
            self.update_time_scale();
        }
        if self.time_scale.value < LEAST_RUNNING && self.has_ticked() {
            self.stand_still();
            return 0.0;
        }
        let scale = self.running_time_scale();
        self.advance(now, dt * scale, scratch);
        if scale != 1.0 {
            for event in &mut self.events {
                event.time = now + (event.time - now).max(0.0) / scale;
            }
        }
        dt * scale
    }

    /// Its time scale in a tick in which it is not stopped. It runs in its first, so that it has a pose.
    #[inline]
    pub fn running_time_scale(&self) -> f64 {
        self.time_scale.value.max(LEAST_RUNNING)
    }

    fn update_time_scale(&mut self) {
        let Some(formula) = &self.time_scale.formula else { return };
        let inputs = self.inputs();
        let value = formula.number(Scope { inputs: &inputs, status: self.graph.base_status(&inputs) });
        if let Some(fault) = inputs.fault.into_inner() {
            self.graph.log.warnings.push(format!("its time scale is 1 from now on: {fault}"));
            self.time_scale = TimeScale::fixed(1.0);
        } else {
            self.time_scale.value = value.clamp(0.0, MAX_TIME_SCALE);
        }
    }

    /// Passes a tick with its pose and its playback as they are. Only a platform moves it.
    #[cold]
    fn stand_still(&mut self) {
        self.events.clear();
        let movement = &mut self.movement;
        if let Some(controller) = &mut movement.controller {
            controller.ride(&mut movement.position, &mut movement.yaw, &mut movement.body, &movement.ground);
        }
        if let Some(ragdoll) = &mut self.ragdoll {
            ragdoll.leave_physics();
        }
    }
}
