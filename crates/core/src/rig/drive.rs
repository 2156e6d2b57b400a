//! Drives: one number that moves one channel. Waves, jaws, Lua modifiers and keys written in Lua are all built on them.
//!
//! Axes are given in character space at rest (+X to its left, +Y up, +Z ahead), so they mean the same on every rig,
//! whatever its bones' own axes. An axis then moves with its joint.

use super::{Channel, Model, Pose};
use glam::{Quat, Vec3};

/// Says how an amount is added to one channel of a pose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drive {
    /// Rotates a joint by the amount, in degrees.
    Rotate {
        /// The joint that is rotated.
        joint: usize,
        /// A unit axis in the joint's own space.
        axis: Vec3,
    },
    /// Translates a joint by the amount, in metres.
    Translate {
        /// The joint that is translated.
        joint: usize,
        /// One metre of the move, in the parent's space.
        metre: Vec3,
    },
    /// Scales a joint. An amount of 1 doubles it.
    Scale {
        /// The joint that is scaled.
        joint: usize,
        /// How much of the amount each of the joint's axes gets, from 0 to 1.
        weights: Vec3,
    },
    /// Adds the amount to the weight of the morph with this index.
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
            Drive::Scale { joint, weights: shares } => {
                pose.set_scale(joint, pose.scale(joint) * (Vec3::ONE + shares * amount))
            }
            Drive::Morph(morph) => pose.set_morph(morph, pose.morph(morph) + amount),
        }
    }

    /// Returns the channel that it changes.
    pub fn channel(&self) -> Channel {
        match *self {
            Drive::Rotate { joint, .. } => Channel::Rotation(joint),
            Drive::Translate { joint, .. } => Channel::Translation(joint),
            Drive::Scale { joint, .. } => Channel::Scale(joint),
            Drive::Morph(morph) => Channel::Morph(morph),
        }
    }
}

/// Builds drives from axes in character space, for a model at a given size.
#[derive(Clone, Copy)]
pub struct CharacterSpace<'a> {
    /// The model whose rest pose defines the axes.
    pub model: &'a Model,
    /// Metres in one of the model's units.
    pub scale: f32,
}

impl CharacterSpace<'_> {
    /// Returns a drive that rotates a joint about an axis in character space.
    pub fn rotate(&self, joint: usize, axis: Vec3) -> Drive {
        Drive::Rotate { joint, axis: self.in_joint(joint, axis) }
    }

    /// Returns a drive that translates a joint along an axis in character space.
    pub fn translate(&self, joint: usize, axis: Vec3) -> Drive {
        let skeleton = &self.model.skeleton;
        let metre = self.in_model(axis) / self.scale;
        let metre = skeleton.joints()[joint]
            .parent
            .map_or(metre, |parent| skeleton.rest_matrices()[parent].inverse().transform_vector3(metre));
        // Below a parent scaled to nothing, no translation shows.
        Drive::Translate { joint, metre: if metre.is_finite() { metre } else { Vec3::ZERO } }
    }

    /// Returns a drive that scales a joint along its axes that lie nearest to `axis`, or along all three.
    pub fn scale(&self, joint: usize, axis: Option<Vec3>) -> Drive {
        Drive::Scale {
            joint,
            weights: axis.map_or(Vec3::ONE, |axis| self.in_joint(joint, axis).map(|part| part * part)),
        }
    }

    fn in_model(&self, axis: Vec3) -> Vec3 {
        self.model.humanoid.facing() * axis
    }

    /// Converts an axis in character space to a unit axis in a joint's own space, at rest.
    pub fn in_joint(&self, joint: usize, axis: Vec3) -> Vec3 {
        (self.model.skeleton.rest_rotations()[joint].inverse() * self.in_model(axis)).normalize_or(Vec3::X)
    }
}
