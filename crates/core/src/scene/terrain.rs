//! Keeps a character on the ground, and names the surfaces that its footsteps land on.

use super::Character;
use crate::graph::EventKind;
use crate::ground::{Ground, MAX_CAST_DISTANCE};
use crate::rig::BodyPart;
use crate::rig::Side;
use glam::{DVec3, Vec3Swizzles};
use std::sync::Arc;

impl Character {
    /// Returns the metres that it can step up by, which is half its height. Anything higher is overhead.
    fn step_height(&self) -> f32 {
        0.5 * self.model().bounds.size().y * self.scale as f32
    }

    /// Makes the character use the scene's current ground.
    pub fn stand_on(&mut self, ground: &Arc<Ground>) {
        if !Arc::ptr_eq(&self.ground, ground) {
            self.ground = ground.clone();
        }
    }

    /// Snaps a grounded character to the ground under it. Root motion that climbs may lift it higher, and over a hole
    /// it keeps its height.
    pub fn keep_to_ground(&mut self) {
        if self.is_grounded
            && let Some(hit) = self.ground.under(self.position.as_vec3(), self.step_height())
        {
            let ground = f64::from(hit.point.y);
            self.position.y = if self.graph.has_vertical_root_motion() { self.position.y.max(ground) } else { ground };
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

    /// Fills in the surface under the foot for each footstep event of this tick. Call it once the pose is published.
    pub(super) fn name_surfaces(&mut self) {
        for index in 0..self.events.len() {
            let EventKind::Clip { foot: Some(foot), .. } = &self.events[index].kind else { continue };
            let side = Side::BOTH.into_iter().find(|side| side.name() == &**foot);
            let ankle = side.and_then(|side| self.model().humanoid.joint(BodyPart::Foot.on(side)));
            let joint = ankle.or_else(|| self.model().joint(foot).ok());
            let position = joint.map_or(self.root().translation, |joint| self.joint(joint).translation.into());
            let under_foot = self.ground.under(position, self.step_height()).map(|hit| hit.surface.clone());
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
        let character = declare(Hillside::ground(-6.0, 0.0, 1.0), 60.0, &[position]).characters[0].clone();
        Character { is_grounded: true, ..character }
    }

    #[test]
    fn a_grounded_character_follows_a_terrain_but_keeps_its_height_over_a_hole() {
        for (x, y, grounded_y) in [(2.0, 0.0, -6.0), (2.0, -6.25, -6.0), (0.0, -5.0, -5.0)] {
            let mut character = grounded_at(Vec3::new(x, y, 0.0));
            character.keep_to_ground();
            assert!((character.position.y - grounded_y).abs() < 1e-5, "{}", character.position);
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
