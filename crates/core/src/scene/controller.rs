//! A character's controller in the scene: what a script asks of it, and its part in the movement stage.

use super::{Character, Movement, Scene};
use crate::controller::{Body, Controller, ControllerDef, Crowd, FootingChange, RootMotion, SteeringRequest};
use crate::error::{Error, Result};
use crate::expr::Scope;
use crate::graph::{Event, EventKind};
use crate::rig::RootDelta;
use glam::{DVec2, DVec3};
use std::sync::Arc;

/// A one-shot that travels this fraction of the character's height takes over from steering.
const MIN_ONE_SHOT_TRAVEL: f64 = 0.05;

impl Scene {
    /// Tells each character that has a controller which others are in its way.
    pub(super) fn find_neighbors(&mut self, crowd: &mut Crowd) {
        if self.controlled.len() < 2 {
            return;
        }
        let dt = self.dt();
        crowd.clear();
        for &index in self.controlled.iter() {
            let movement = &self.characters[index].movement;
            if let Some(controller) = &movement.controller {
                crowd.add(index, controller, movement.position, movement.velocity, dt);
            }
        }
        crowd.find_neighbors(dt, |index, neighbor| {
            if let Some(controller) = &mut self.characters[index].movement.controller {
                controller.keep_clear_of(neighbor);
            }
        });
    }
}

impl Character {
    /// Gives it a controller. Call this before it is added to a scene.
    pub fn set_controller(&mut self, def: Arc<ControllerDef>) {
        self.movement.controller = Some(Box::new(Controller::new(def)));
        self.movement.is_grounded = true;
        self.movement.body.is_airborne = Some(false);
        self.record_heading();
    }

    /// Sets the velocity and the yaw that its controller follows. The predicted path changes at once.
    pub fn steer(&mut self, request: SteeringRequest) -> Result<()> {
        let Movement { controller, body, yaw, .. } = &mut self.movement;
        let controller = controller.as_mut().ok_or_else(|| lacks_controller(&self.name))?;
        controller.request = request;
        if body.steering.is_some() {
            controller.aim(body, *yaw);
        }
        Ok(())
    }

    /// Asks its controller for a jump of `height` metres, or of its own jump height. Returns whether it can jump at once.
    pub fn jump(&mut self, height: Option<f64>) -> Result<bool> {
        let Movement { controller, body, .. } = &mut self.movement;
        Ok(controller.as_mut().ok_or_else(|| lacks_controller(&self.name))?.jump(height, body))
    }

    /// Its controller.
    pub fn controller(&self) -> Result<&Controller> {
        self.movement.controller.as_deref().ok_or_else(|| lacks_controller(&self.name))
    }

    /// The movement stage of a character that has a controller. `now` is the scene's time at the start of the tick.
    pub(super) fn apply_controller(&mut self, delta: RootDelta, now: f64, dt: f64) {
        let Some(mut controller) = self.movement.controller.take() else { return };
        let carried_turn = self.movement.body.carried_turn;
        if self.movement.attachment.is_some() || self.ragdoll.as_ref().is_some_and(|ragdoll| ragdoll.is_fallen()) {
            controller.suspend(&mut self.movement.body);
            self.movement.body.velocity = DVec3::ZERO;
            if self.movement.attachment.is_some() {
                self.movement.velocity = DVec3::ZERO;
            }
        } else if let Some(change) = self.tick_controller(&mut controller, delta, dt) {
            let (name, surface, speed) = match change {
                FootingChange::Left(speed) => (Event::LEAVE_GROUND, None, speed),
                FootingChange::Landed(surface) => (Event::TOUCH_GROUND, surface, self.movement.body.landing_speed),
            };
            let kind = EventKind::Footing { surface, speed: speed as f32 };
            self.graph.log.events.push(Event { name: name.into(), time: now + dt, layer: Arc::default(), kind });
        }
        self.movement.controller = Some(controller);
        self.measure_turn((self.movement.body.carried_turn - carried_turn).to_degrees(), dt);
    }

    fn tick_controller(&mut self, controller: &mut Controller, delta: RootDelta, dt: f64) -> Option<FootingChange> {
        let has_root_motion = self.library.root.is_some();
        let min_travel = MIN_ONE_SHOT_TRAVEL * controller.def.height / self.movement.scale;
        let is_getting_up = self.ragdoll.as_ref().is_some_and(|ragdoll| ragdoll.is_getting_up());
        let is_clip_moving = is_getting_up
            || !self.movement.warps.is_empty()
            || (has_root_motion && self.graph.has_travelling_one_shot(min_travel));
        let inputs = self.inputs();
        let status = if controller.def.reads_status { self.graph.base_status(&inputs) } else { Default::default() };
        let settings = controller.def.settings(Scope { inputs: &inputs, status }, is_clip_moving);
        if let Some(fault) = inputs.fault.into_inner() {
            self.diagnostics.fault.get_or_insert(Box::new(fault));
        }

        // Root motion and the warp move the character as if nothing were in the way, and that move is then taken back.
        let (position, yaw) = (self.movement.position, self.movement.yaw);
        let warped = self.apply_clip_motion(delta);
        let root_motion = RootMotion {
            offset: std::mem::replace(&mut self.movement.position, position) - position,
            turn: std::mem::replace(&mut self.movement.yaw, yaw) - yaw,
            is_vertical: warped.lifts || (has_root_motion && self.graph.has_vertical_root_motion()),
            is_warped: warped.is_corrected,
        };

        controller
            .push(self.ragdoll.as_ref().map_or(DVec2::ZERO, |ragdoll| ragdoll.push().into()), &mut self.movement.body);
        let has_teleported = self.movement.has_teleported();
        let Movement { position, yaw, velocity, body: motion, ground, .. } = &mut self.movement;
        let body = Body { position, yaw, velocity, motion, has_teleported };
        let change = controller.tick(body, &settings, root_motion, ground, dt);
        self.check_arrival(warped);
        change
    }

    /// Offsets the pose so that the body rises smoothly up steps. A `feet` modifier does this in its own way.
    pub(super) fn smooth_steps(&mut self) {
        let Some(controller) = &self.movement.controller else { return };
        // The first pose has none before it to stay near.
        if controller.step_offset() == 0.0 || !self.has_ticked() {
            return;
        }
        let weight = 1.0 - self.feet().map_or(0.0, |feet| feet.weight);
        let offset = glam::Vec3::Y * (controller.step_offset() / self.movement.scale) as f32 * weight;
        for (index, joint) in self.library.model.skeleton.joints().iter().enumerate() {
            if joint.parent.is_none() && weight > 0.0 {
                self.pose.set_translation(index, self.pose.translation(index) + offset);
            }
        }
    }
}

fn lacks_controller(name: &str) -> Error {
    Error::new(format!("'{name}' has no controller; declare it with controller = {{}}"))
}
