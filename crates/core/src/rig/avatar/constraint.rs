//! VRM node constraints: joints such as twist bones and sleeves, whose rotation follows from another joint.

use crate::math::shortest_turn;
use crate::rig::{Pose, Skeleton};
use glam::{Affine3A, Quat, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodeConstraint {
    pub joint: usize,
    pub source: usize,
    pub kind: ConstraintKind,
    /// From 0, for the joint's rest rotation, to 1.
    pub weight: f32,
}

/// Axes are unit vectors in the constrained joint's own space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConstraintKind {
    /// Takes the part of the source's turn from rest that is about this axis.
    Roll(Vec3),
    /// Points this axis at the source.
    Aim(Vec3),
    /// Takes the source's turn from rest, each joint in its own axes.
    Rotation,
}

impl NodeConstraint {
    /// Replaces the joint's rotation, so applying it twice is the same as once.
    pub fn apply(&self, skeleton: &Skeleton, pose: &mut Pose) {
        let (joint, source) = (&skeleton.joints()[self.joint], &skeleton.joints()[self.source]);
        let rest = joint.rest.rotation;
        let turn = match self.kind {
            ConstraintKind::Rotation => source.rest.rotation.inverse() * pose.rotation(self.source),
            ConstraintKind::Roll(axis) => {
                let turn = rest.inverse() * pose.rotation(self.source) * source.rest.rotation.inverse() * rest;
                shortest_turn(axis.into(), (turn * axis).normalize_or(axis).into()).inverse() * turn
            }
            ConstraintKind::Aim(axis) => {
                let parent = joint.parent.map_or(Affine3A::IDENTITY, |parent| skeleton.matrix_of(pose, parent));
                let target = parent.inverse().transform_point3a(skeleton.matrix_of(pose, self.source).translation);
                let toward = rest.inverse() * (Vec3::from(target) - pose.translation(self.joint));
                // A mirrored joint's axis points the other way.
                let axis = axis * pose.scale(self.joint).signum();
                shortest_turn(axis.into(), toward.normalize_or(axis).into())
            }
        };
        pose.set_rotation(self.joint, (rest * Quat::IDENTITY.slerp(turn.normalize(), self.weight)).normalize());
    }
}
