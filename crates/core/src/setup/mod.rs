//! Turns names and rig conventions into definitions: bone masks, joint chains, IK limbs, look-at weights and visemes.
//!
//! Everything here runs once, when something is declared, and reads only a model's rest pose. Nothing runs in a tick.

mod chain;
mod face;
mod ik;
mod mask;
#[cfg(test)]
mod tests;

pub use chain::{bone_vector, model_modifiers, offset_in_joint, rest_axes, spring_chain, spring_joints, wave_chain};
pub use face::{JAW_ANGLE, JAW_DROP, fill_pictures, fill_visemes, full_opening, jaw_drive, yielding_morphs};
pub use ik::{
    LOOK_WEIGHTS, Limb, LookRig, cumulative_look_weights, default_look_weights, find_limb, ik_path, spine_below,
};
pub use mask::MaskBuilder;

use crate::error::Error;
use crate::rig::Skeleton;

/// The error for two joints that were meant to lie on one chain.
fn not_below(skeleton: &Skeleton, lower: usize, upper: usize) -> Error {
    let joints = skeleton.joints();
    Error::new(format!("joint '{}' is not below '{}'", joints[lower].name, joints[upper].name))
}
