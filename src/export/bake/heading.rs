//! Where a loop sets out from, and which way it faces. A cut from a longer take starts wherever the actor then was.

use super::Footage;
use glam::{Affine3A, Quat, Vec2, Vec3, Vec3Swizzles};
use moonrig_core::math::Transform;
use std::f32::consts::FRAC_PI_2;

/// Radians. A body or a head that faces this near to +Z was authored to, and travel this near to ahead, back or a side goes that way.
const ALIGNED: f32 = 20_f32.to_radians();
/// As a share of the skeleton's size: less than this is sway or a stance, and not travel or a start from elsewhere.
const NEAR: f32 = 0.15;
/// A step between frames that is this many times the median is the clip wrapping round.
const WRAP: f32 = 8.0;
/// The roles, less their side, of the joints that lie across the trunk.
const ACROSS: [&str; 2] = ["upper_leg", "upper_arm"];

impl Footage {
    /// Keeps its travel, but takes away the character's position and yaw at the start. The camera goes too.
    pub fn start_at_origin(&mut self) {
        let Transform { translation, rotation, .. } = self.roots[0];
        let back = Quat::from_rotation_y(-yaw_of((rotation * self.stance.rotation.inverse() * Vec3::Z).xz()));
        self.carry(Transform { translation: back * -translation, rotation: back, scale: Vec3::ONE });
        self.views.fill(None);
    }

    /// Also takes away a place and a heading that lie within the clip itself. Call it after [`Self::start_at_origin`].
    /// `is_steered` says that the script gave the character a velocity, so that its travel is not the clip's.
    pub fn face_forward(&mut self, is_steered: bool) {
        let (skeleton, stance) = (&self.model.skeleton, self.stance.matrix());
        let top_bone = || self.model.skins.first()?.bones.iter().map(|bone| bone.0).min();
        let hips = self.model.humanoid.joint("hips").or_else(top_bone).unwrap_or(0);
        let rest = |joint: usize| stance.transform_point3(skeleton.rest_position(joint));
        let size = (0..skeleton.joints().len()).map(|joint| rest(joint).distance(rest(hips))).fold(0.0, f32::max);

        let body = self.trunk_yaw().unwrap_or_else(|| self.mean_yaw(hips));
        let travel = self.travel(hips);
        // Ahead, back or sideways from the body, whichever is nearest.
        let off_axis = (yaw_of(travel) - body + FRAC_PI_2 / 2.0).rem_euclid(FRAC_PI_2) - FRAC_PI_2 / 2.0;
        let looks_ahead = self.model.humanoid.joint("head").is_some_and(|head| self.mean_yaw(head).abs() < ALIGNED);
        let heading = if !is_steered && travel.length() > 2.0 * NEAR * size && off_axis.abs() < ALIGNED {
            body + off_axis
        } else if body.abs() < ALIGNED || looks_ahead {
            0.0
        } else {
            body
        };

        let rotation = Quat::from_rotation_y(-heading);
        let start = self.position(0, hips, stance);
        // A creature's hips lie behind its origin, but a take's rest pose stands wherever the actor began.
        let is_centred = !self.model.parts.is_empty() && rest(hips).xz().length() < size;
        let offset = (rotation * start - if is_centred { rest(hips) } else { Vec3::ZERO }).with_y(0.0);
        let translation = if offset.length() > 2.0 * NEAR * size { -offset } else { Vec3::ZERO };
        let correction = Transform { translation, rotation, scale: Vec3::ONE };
        self.carry(correction);
        self.origin = correction.then(&self.origin);
    }

    /// Moves the whole motion in the world.
    fn carry(&mut self, by: Transform) {
        for root in &mut self.roots {
            *root = by.then(root);
        }
    }

    fn position(&self, frame: usize, joint: usize, root: Affine3A) -> Vec3 {
        root.transform_point3(self.model.skeleton.matrix_of(&self.poses[frame], joint).translation.into())
    }

    /// The mean way that the hips and shoulders face, in radians from the character's forward. It owes nothing to the rest pose.
    fn trunk_yaw(&self) -> Option<f32> {
        let joint = |side: &str, role: &str| self.model.humanoid.joint(&format!("{side}_{role}"));
        let (stance, mut forward) = (self.stance.matrix(), Vec2::ZERO);
        for (left, right) in ACROSS.iter().filter_map(|role| joint("left", role).zip(joint("right", role))) {
            for frame in 0..self.poses.len() {
                let leftward = self.position(frame, left, stance) - self.position(frame, right, stance);
                forward += leftward.normalize_or_zero().cross(Vec3::Y).xz();
            }
        }
        (forward != Vec2::ZERO).then(|| yaw_of(forward))
    }

    /// How far a joint is turned from rest about +Y, on average, in radians.
    fn mean_yaw(&self, joint: usize) -> f32 {
        let (skeleton, stance) = (&self.model.skeleton, self.stance.rotation);
        let ahead = (stance * skeleton.rest_rotations()[joint]).inverse() * Vec3::Z;
        yaw_of(self.poses.iter().map(|pose| (stance * skeleton.rotation_of(pose, joint) * ahead).xz()).sum())
    }

    /// Metres that a joint goes along the character's X and Z. On a curve, each step is seen from the way that it then faces.
    fn travel(&self, joint: usize) -> Vec2 {
        let place = |frame: usize| self.position(frame, joint, self.roots[frame].matrix());
        let is_curve = self.roots.iter().any(|root| root.rotation.angle_between(self.roots[0].rotation) > ALIGNED);
        let step = |frame: usize| {
            let facing = self.roots[if is_curve { frame } else { 0 }].rotation;
            (self.stance.rotation * facing.inverse() * (place(frame) - place(frame - 1))).xz()
        };
        let mut steps: Vec<Vec2> = (1..self.poses.len()).map(step).collect();
        steps.sort_by(|a, b| a.length().total_cmp(&b.length()));
        let longest = steps.get(steps.len() / 2).map_or(0.0, |median| WRAP * median.length());
        steps.into_iter().filter(|step| step.length() <= longest).sum()
    }
}

/// Radians about +Y from +Z, of a direction along X and Z.
fn yaw_of(direction: Vec2) -> f32 {
    direction.x.atan2(direction.y)
}
