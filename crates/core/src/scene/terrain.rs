//! A character's place on the ground, and what its footsteps land on.

use super::Character;
use crate::graph::EventKind;
use crate::ground::{Ground, MAX_CAST_DISTANCE};
use glam::{DVec3, Vec3Swizzles};
use std::sync::Arc;

impl Character {
    /// Metres that it can step up by: half its height. What is higher is overhead.
    fn step_height(&self) -> f32 {
        0.5 * self.model().bounds.size().y * self.scale as f32
    }

    pub fn stand_on(&mut self, ground: &Arc<Ground>) {
        if !Arc::ptr_eq(&self.ground, ground) {
            self.ground = ground.clone();
        }
    }

    pub fn keep_to_ground(&mut self) {
        if self.is_grounded
            && let Some(hit) = self.ground.under(self.position.as_vec3(), self.step_height())
        {
            let ground = f64::from(hit.point.y);
            self.position.y = if self.graph.climbs() { self.position.y.max(ground) } else { ground };
        }
    }

    /// Returns the metres from the ground up to a world-space point of its body, negative if the point is buried.
    ///
    /// Over a hole in a host's terrain it returns [`MAX_CAST_DISTANCE`].
    pub fn height_above_ground(&self, point: DVec3) -> f32 {
        let point = point.as_vec3();
        if self.ground.is_flat() {
            return point.y;
        }
        match self.ground.under(point, self.step_height()) {
            Some(hit) => (point.y - hit.point.y) * hit.normal.y,
            None if self.ground.has_terrain() => {
                self.ground.highest_hit(point.xz()).map_or(MAX_CAST_DISTANCE, |hit| point.y - hit.point.y)
            }
            None => point.y,
        }
    }

    /// Once the pose is published.
    pub(super) fn name_surfaces(&mut self) {
        for index in 0..self.events.len() {
            let EventKind::Clip { foot: Some(foot), .. } = &self.events[index].kind else { continue };
            let role = [("left", "left_foot"), ("right", "right_foot")].into_iter().find(|(side, _)| **side == **foot);
            let joint =
                role.and_then(|(_, role)| self.model().humanoid.joint(role)).or_else(|| self.model().joint(foot).ok());
            let place = joint.map_or(self.root().translation, |joint| self.joint(joint).translation.into());
            let found = self.ground.under(place, self.step_height()).map(|hit| hit.surface.clone());
            if let EventKind::Clip { surface, .. } = &mut self.events[index].kind {
                *surface = found;
            }
        }
    }
}
