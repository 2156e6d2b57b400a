//! One number that moves one channel: what waves, jaws, Lua modifiers and keys written in Lua have in common.
//!
//! Axes are given in character space at rest (+X to its left, +Y up, +Z ahead), so they mean the same on every rig,
//! whatever its bones' own axes. An axis then moves with its joint.

use super::{Channel, Model, Pose};
use glam::{Quat, Vec3};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drive {
    /// Degrees about a unit axis in the joint's own space.
    Rotate {
        joint: usize,
        axis: Vec3,
    },
    /// Metres. `metre` is one of them in the parent's space.
    Translate {
        joint: usize,
        metre: Vec3,
    },
    /// A share of the size, along each of the joint's axes by `shares`.
    Scale {
        joint: usize,
        shares: Vec3,
    },
    Morph(usize),
}

impl Drive {
    /// Adds `amount` to what the pose has.
    pub fn apply(&self, pose: &mut Pose, amount: f32) {
        match *self {
            Drive::Rotate { joint, axis } => {
                pose.set_rotation(
                    joint,
                    (pose.rotation(joint) * Quat::from_axis_angle(axis, amount.to_radians())).normalize(),
                );
            }
            Drive::Translate { joint, metre } => pose.set_translation(joint, pose.translation(joint) + metre * amount),
            Drive::Scale { joint, shares } => pose.set_scale(joint, pose.scale(joint) * (Vec3::ONE + shares * amount)),
            Drive::Morph(morph) => pose.set_morph(morph, pose.morph(morph) + amount),
        }
    }

    pub fn channel(&self) -> Channel {
        match *self {
            Drive::Rotate { joint, .. } => Channel::Rotation(joint),
            Drive::Translate { joint, .. } => Channel::Translation(joint),
            Drive::Scale { joint, .. } => Channel::Scale(joint),
            Drive::Morph(morph) => Channel::Morph(morph),
        }
    }
}

/// A model at a size, which turns character space into joints' spaces.
#[derive(Clone, Copy)]
pub struct CharacterSpace<'a> {
    pub model: &'a Model,
    /// Metres in one of the model's units.
    pub scale: f32,
}

impl CharacterSpace<'_> {
    pub fn rotate(&self, joint: usize, axis: Vec3) -> Drive {
        Drive::Rotate { joint, axis: self.in_joint(joint, axis) }
    }

    pub fn translate(&self, joint: usize, axis: Vec3) -> Drive {
        let skeleton = &self.model.skeleton;
        let metre = self.in_model(axis) / self.scale;
        let metre = skeleton.joints()[joint]
            .parent
            .map_or(metre, |parent| skeleton.rest_matrices()[parent].inverse().transform_vector3(metre));
        // Below a parent scaled to nothing, no translation shows.
        Drive::Translate { joint, metre: if metre.is_finite() { metre } else { Vec3::ZERO } }
    }

    /// Along the joint's axes that lie nearest to `axis`, or along all.
    pub fn scale(&self, joint: usize, axis: Option<Vec3>) -> Drive {
        Drive::Scale { joint, shares: axis.map_or(Vec3::ONE, |axis| self.in_joint(joint, axis).powf(2.0)) }
    }

    fn in_model(&self, axis: Vec3) -> Vec3 {
        self.model.humanoid.facing() * axis
    }

    pub fn in_joint(&self, joint: usize, axis: Vec3) -> Vec3 {
        (self.model.skeleton.rest_rotations()[joint].inverse() * self.in_model(axis)).normalize_or(Vec3::X)
    }
}
