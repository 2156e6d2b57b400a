//! A character's place in the world, and the movement stage of its tick: velocity, root motion, motion warping and the ground.

use super::warps::Warped;
use super::{Attachment, Character};
use crate::body::{BodyMotion, shortest_turn};
use crate::controller::Controller;
use crate::graph::{EventKind, MotionWarp};
use crate::ground::{Ground, MAX_CAST_DISTANCE};
use crate::modifier::{Feet, ModifierInstance};
use crate::rig::{BodyPart, RootDelta, Side};
use glam::{DVec2, DVec3, Quat, Vec3Swizzles};
use std::sync::Arc;

/// Where a character is in the world, and what moves it there.
#[derive(Clone, Debug)]
pub struct Movement {
    /// Metres in one of the model's units.
    pub scale: f64,
    /// Its origin in the world, in metres.
    pub position: DVec3,
    /// Degrees about +Y, from facing +Z toward +X.
    pub yaw: f64,
    /// Metres a second, in the world. It moves the character besides any root motion. A controller sets it in each tick.
    pub velocity: DVec3,
    /// The scene's ground, as of the last tick.
    pub ground: Arc<Ground>,
    /// Its height follows the ground.
    pub is_grounded: bool,
    /// The motion warps that are steering its root motion, or waiting for their windows.
    pub warps: Vec<MotionWarp>,
    /// The joint of another character that carries it.
    pub attachment: Option<Box<Attachment>>,
    /// The world rotation that its attachment gives it, in place of its yaw.
    pub(crate) seat: Option<Quat>,
    /// Counts teleports. Nothing interpolates or takes a velocity across a change in it.
    pub teleport_count: u32,
    /// The teleport count that the last re-rooting made. That moves the root under a body that stays where it is.
    pub(crate) rerooted_at: Option<u32>,
    /// The teleport count as of the last movement stage.
    pub(super) measured_teleport_count: u32,
    /// How it moved in the last movement stage.
    pub body: BodyMotion,
    /// Its capsule, gravity and steering.
    pub controller: Option<Box<Controller>>,
}

impl Movement {
    /// Still, at the origin, and facing +Z.
    pub(super) fn new(scale: f64, ground: Arc<Ground>) -> Self {
        Self {
            scale,
            position: DVec3::ZERO,
            yaw: 0.0,
            velocity: DVec3::ZERO,
            ground,
            is_grounded: false,
            warps: Vec::new(),
            attachment: None,
            seat: None,
            teleport_count: 0,
            rerooted_at: None,
            measured_teleport_count: 0,
            body: BodyMotion::default(),
            controller: None,
        }
    }

    /// Whether it has been teleported since the last movement stage.
    #[inline]
    pub(super) fn has_teleported(&self) -> bool {
        self.teleport_count != self.measured_teleport_count
    }
}

impl Character {
    /// The movement stage: velocity, root motion, motion warping, then the ground. `now` is the scene's time at the
    /// start of the tick.
    pub(super) fn apply_movement(&mut self, root_motion: RootDelta, now: f64, dt: f64) {
        if self.movement.controller.is_some() {
            return self.apply_controller(root_motion, now, dt);
        }
        let start = self.movement.position;
        self.movement.position += self.movement.velocity * dt;
        if self.movement.velocity.xz() != DVec2::ZERO && root_motion != RootDelta::NONE {
            self.warn_of_double_motion(root_motion, dt);
        }
        if let Some(ragdoll) = &self.ragdoll
            && self.feet().is_some()
        {
            self.movement.position += ragdoll.push().as_dvec2().extend(0.0).xzy() * dt;
        }
        let warped = self.apply_clip_motion(root_motion);
        self.movement.body.velocity = (self.movement.position - start) * (1.0 / dt);
        self.measure_turn(0.0, dt);
        if !warped.lifts {
            self.keep_to_ground();
        }
        self.check_arrival(warped);
    }

    /// Moves and turns it by a tick's root motion, and then by its motion warps.
    #[inline]
    pub(super) fn apply_clip_motion(&mut self, delta: RootDelta) -> Warped {
        if delta != RootDelta::NONE {
            let offset = RootDelta::turn(delta.offset, self.heading()) * self.movement.scale;
            self.movement.position += DVec3::new(offset.x, delta.rise * self.movement.scale, offset.y);
            self.movement.yaw += delta.yaw.to_degrees();
        }
        if self.movement.warps.is_empty() {
            return Warped::default();
        }
        self.apply_warps(delta.offset.extend(delta.rise).length() * self.movement.scale)
    }

    /// Its foot locking modifier.
    pub(super) fn feet(&self) -> Option<&ModifierInstance> {
        self.modifiers.iter().find(|modifier| modifier.of_kind::<Feet>().is_some())
    }

    /// Records the way that it faces now in its body's motion.
    pub(super) fn record_heading(&mut self) {
        self.movement.body.yaw = self.movement.yaw;
        self.movement.body.heading = self.heading();
    }

    /// Records the turn since the last movement stage, less the `carried_turn` degrees that a platform made of it.
    #[inline]
    pub(super) fn measure_turn(&mut self, carried_turn: f64, dt: f64) {
        let turn = shortest_turn(self.movement.yaw - self.movement.body.yaw - carried_turn);
        self.movement.body.turn_rate =
            if self.movement.has_teleported() { 0.0 } else { turn.to_radians() * (1.0 / dt) };
        self.movement.measured_teleport_count = self.movement.teleport_count;
        self.record_heading();
    }

    fn warn_of_double_motion(&mut self, delta: RootDelta, dt: f64) {
        if delta.offset.length() * self.movement.scale > 0.05 * dt {
            let advice = "leave velocity at zero, or give the clip in_place = true";
            self.warn_once("double motion", format!("both velocity and root motion move it; {advice}"));
        }
    }

    /// Returns the metres that it can step up by, which is half its height. Anything higher is overhead.
    fn step_height(&self) -> f32 {
        0.5 * self.model().bounds.size().y * self.movement.scale as f32
    }

    /// Makes the character use the scene's current ground.
    pub fn stand_on(&mut self, ground: &Arc<Ground>) {
        if !Arc::ptr_eq(&self.movement.ground, ground) {
            self.movement.ground = ground.clone();
        }
    }

    /// Snaps a grounded character to the ground under it. Root motion that climbs may lift it higher, and over a hole
    /// it keeps its height. A controller finds the ground for itself.
    pub fn keep_to_ground(&mut self) {
        if self.movement.is_grounded
            && self.movement.controller.is_none()
            && let Some(hit) = self.movement.ground.under(self.movement.position.as_vec3(), self.step_height())
        {
            let ground = f64::from(hit.point.y);
            self.movement.position.y =
                if self.graph.has_vertical_root_motion() { self.movement.position.y.max(ground) } else { ground };
        }
    }

    /// Returns the metres from the ground up to a world-space point of its body, negative if the point is buried.
    ///
    /// With no ground there it returns [`MAX_CAST_DISTANCE`].
    pub fn height_above_ground(&self, point: DVec3) -> f32 {
        let point = point.as_vec3();
        if self.movement.ground.is_flat() {
            return point.y;
        }
        let ground = &self.movement.ground;
        let mut under = ground.under(point, self.step_height());
        if under.as_ref().is_some_and(|hit| ground.is_overhead(hit, point)) {
            under = ground.under(point, 0.0);
        }
        match under {
            Some(hit) => (point.y - hit.point.y) * hit.normal.y,
            None if !self.movement.ground.has_floor() => {
                self.movement.ground.highest_hit(point.xz()).map_or(MAX_CAST_DISTANCE, |hit| point.y - hit.point.y)
            }
            None => point.y,
        }
    }

    /// Fills in the surface under the foot for each footstep event of this tick. Call it once the pose is published.
    pub(super) fn name_surfaces(&mut self) {
        for index in 0..self.events.len() {
            let EventKind::Clip { foot: Some(foot), .. } = &self.events[index].kind else { continue };
            let side = Side::BOTH.into_iter().find(|side| side.name() == &**foot);
            let ankle = side.and_then(|side| self.model().humanoid.joint(BodyPart::Foot.on(side)));
            let joint = ankle.or_else(|| self.model().joint(foot).ok());
            let position = joint.map_or(self.root().translation, |joint| self.joint(joint).translation.into());
            let under_foot = self.movement.ground.under(position, self.step_height()).map(|hit| hit.surface.clone());
            if let EventKind::Clip { surface, .. } = &mut self.events[index].kind {
                *surface = under_foot;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ground::tests::Hillside;
    use crate::ragdoll::tests::declare;
    use glam::Vec3;

    /// Makes a grounded character on a level terrain at y = -6, which has a hole of radius 1 about the y axis.
    fn grounded_at(position: Vec3) -> Character {
        let mut character = declare(Hillside::ground(-6.0, 0.0, 1.0), 60.0, &[position]).characters[0].clone();
        character.movement.is_grounded = true;
        character
    }

    #[test]
    fn a_grounded_character_follows_a_terrain_but_keeps_its_height_over_a_hole() {
        for (x, y, grounded_y) in [(2.0, 0.0, -6.0), (2.0, -6.25, -6.0), (0.0, -5.0, -5.0)] {
            let mut character = grounded_at(Vec3::new(x, y, 0.0));
            character.keep_to_ground();
            assert!((character.movement.position.y - grounded_y).abs() < 1e-5, "{}", character.movement.position);
        }
    }

    #[test]
    fn heights_are_measured_from_a_terrain() {
        let character = grounded_at(Vec3::ZERO);
        for (x, y, height) in [(2.0, -5.5, 0.5), (2.0, -6.25, -0.25), (2.0, -9.0, -3.0), (0.0, -6.0, MAX_CAST_DISTANCE)]
        {
            assert!((character.height_above_ground(DVec3::new(x, y, 0.0)) - height).abs() < 1e-5);
        }
    }
}
