//! How far a joint may turn from its rest.

use crate::math::rotation_vector;
use crate::rig::Pose;
use glam::{Quat, Vec3};
use std::f32::consts::{PI, TAU};

/// Angles are in radians.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Range {
    /// Any way, by at most this much.
    Ball(f32),
    /// Only about a unit axis in the joint's own space.
    Hinge { axis: Vec3, min: f32, max: f32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub joint: usize,
    pub rest: Quat,
    pub range: Range,
}

impl Limit {
    /// The nearest rotation that is allowed. Both are relative to the joint's parent.
    pub fn clamp(&self, rotation: Quat) -> Quat {
        let turn = self.rest.conjugate() * rotation;
        match self.range {
            Range::Ball(most) => self.rest * Quat::from_scaled_axis(rotation_vector(turn).clamp_length_max(most)),
            Range::Hinge { axis, min, max } => {
                // Measured from the middle of the range, an angle outside it goes to the nearer end.
                let (middle, angle) = ((min + max) / 2.0, 2.0 * turn.xyz().dot(axis).atan2(turn.w));
                let angle = middle + (angle - middle + PI).rem_euclid(TAU) - PI;
                self.rest * Quat::from_axis_angle(axis, angle.clamp(min, max))
            }
        }
    }

    /// Radians by which the pose breaks it.
    pub fn excess(&self, pose: &Pose) -> f32 {
        let rotation = pose.rotation(self.joint);
        rotation_vector(self.clamp(rotation).conjugate() * rotation).length()
    }
}
