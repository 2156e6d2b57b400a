//! A face that speaks, feels, blinks and glances, on whatever morphs and joints the model has.

mod emotion;
mod eyes;
mod lips;
mod recipes;
mod sets;
mod tics;

pub use emotion::{Emotion, Feeling};
pub use eyes::{Eyes, yaw_and_pitch};
pub use lips::{Lips, Yielding};
pub use recipes::EMOTIONS;
pub use sets::{Morphs, Set};
pub use tics::{Blink, Glance, Nod};

use crate::rig::{Drive, Pose};

/// What several drives add at a weight of 1.
pub type FaceShape = Vec<(Drive, f32)>;

/// The morphs among a posture's drives.
pub fn morphs_in(posture: &[(Drive, f32)]) -> impl Iterator<Item = usize> {
    posture.iter().filter_map(|(drive, _)| if let Drive::Morph(morph) = drive { Some(*morph) } else { None })
}

/// A morph that is partly on has only the rest of the way to go.
pub(super) fn strike(posture: &FaceShape, weight: f32, pose: &mut Pose) {
    for (drive, amount) in posture.iter().filter(|_| weight != 0.0) {
        let room = if let Drive::Morph(morph) = drive { (1.0 - pose.morph(*morph)).clamp(0.0, 1.0) } else { 1.0 };
        drive.apply(pose, amount * weight * room);
    }
}
