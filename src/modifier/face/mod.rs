//! A face that speaks, feels, blinks and glances, on whatever morphs and joints the model has.

mod emotion;
mod lips;
mod sets;
mod tics;

pub use emotion::{Emotion, Feeling};
pub use lips::Lips;
pub use sets::{EMOTIONS, Morphs, Set};
pub use tics::{Blink, Glance, Nod};

use crate::rig::{Drive, Pose};

/// What several drives add at a weight of 1.
pub type Posture = Vec<(Drive, f32)>;

/// A morph that is partly on has only the rest of the way to go.
pub(super) fn strike(posture: &Posture, weight: f32, pose: &mut Pose) {
    for (drive, amount) in posture.iter().filter(|_| weight != 0.0) {
        let room = if let Drive::Morph(morph) = drive { (1.0 - pose.morph(*morph)).clamp(0.0, 1.0) } else { 1.0 };
        drive.apply(pose, amount * weight * room);
    }
}
