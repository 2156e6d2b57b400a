//! Keeps an avatar's joints and points right when conforming changes its skeleton.

use super::{Avatar, Collider, ColliderShape, ConstraintKind};
use glam::Mat3A;

impl Avatar {
    /// Gives each joint the index that `moved` has at its old one.
    pub(in crate::rig) fn renumber(&mut self, moved: &[usize]) {
        // Every field is named, so that a new one can't be forgotten here.
        let Self { constraints, springs, colliders, expressions: _, binds: _, material_binds: _, look_at: _ } = self;
        let in_constraints = constraints.iter_mut().flat_map(|own| [&mut own.joint, &mut own.source]);
        let in_springs = springs
            .iter_mut()
            .flat_map(|chain| chain.joints.iter_mut().map(|own| &mut own.joint).chain(&mut chain.center));
        for joint in colliders.iter_mut().map(|collider| &mut collider.joint).chain(in_springs).chain(in_constraints) {
            *joint = moved[*joint];
        }
    }

    /// Keeps each point and axis where it is, when each joint's matrix is multiplied by its factor.
    pub(in crate::rig) fn rescale(&mut self, factors: &[Mat3A], head: Option<usize>) {
        let back = |joint: usize| factors[joint].inverse();
        for Collider { joint, shape } in &mut self.colliders {
            match shape {
                ColliderShape::Capsule { ends, .. } => *ends = ends.map(|end| back(*joint) * end),
                ColliderShape::Plane { point, normal } => {
                    *point = back(*joint) * *point;
                    *normal = (factors[*joint].transpose() * *normal).normalize_or(*normal);
                }
            }
        }
        for chain in &mut self.springs {
            chain.tail = chain.tail.zip(chain.joints.last()).map(|(tail, last)| back(last.joint) * tail);
        }
        for constraint in &mut self.constraints {
            if let ConstraintKind::Roll(axis) | ConstraintKind::Aim(axis) = &mut constraint.kind {
                *axis = (back(constraint.joint) * *axis).normalize_or(*axis);
            }
        }
        if let Some((origin, head)) = self.look_at.as_mut().and_then(|ranges| ranges.origin.as_mut()).zip(head) {
            *origin = back(head) * *origin;
        }
    }
}
