//! Facial animation: lip sync, emotions, blinks and glances, on whatever morphs and joints a model has.
//!
//! Every modifier here adds face shapes to the pose, so they combine in any order.

mod arkit;
mod eyes;
mod idle;
mod lip_sync;
mod morphs;
mod recipes;

pub use arkit::{ARKIT_NAMES, ArkitFace};
pub use eyes::Eyes;
pub(super) use eyes::yaw_and_pitch;
pub(super) use idle::RandomTimer;
pub use idle::{Blink, Glance, Nod};
pub use lip_sync::{AmplitudeLipSync, DuckedExpression, VisemeLipSync};
pub use morphs::{FaceMorphs, VisemeSet};
pub use recipes::EMOTIONS;

use super::{Context, Modifier};
use crate::expr::Formula;
use crate::math::DampedSpring;
use crate::rig::{Drive, Pose};

/// A pose of the face, such as a smile or a viseme: the amount that each of several drives adds at a weight of 1.
pub type FaceShape = Vec<(Drive, f32)>;

/// Lists the morphs among a face shape's drives.
pub fn morphs_in(shape: &[(Drive, f32)]) -> impl Iterator<Item = usize> {
    shape.iter().filter_map(|(drive, _)| if let Drive::Morph(morph) = drive { Some(*morph) } else { None })
}

/// Adds a face shape to the pose. A morph that is partly on already has only the rest of the way to go.
fn apply_shape(shape: &FaceShape, weight: f32, pose: &mut Pose) {
    if weight == 0.0 {
        return;
    }
    for (drive, amount) in shape {
        let room = if let Drive::Morph(morph) = drive { (1.0 - pose.morph(*morph)).clamp(0.0, 1.0) } else { 1.0 };
        drive.apply(pose, amount * weight * room);
    }
}

/// A modifier that blends facial expressions by values, easing from one to the next.
#[derive(Debug)]
pub struct Emotion {
    /// The expressions that it can show.
    pub shapes: Vec<EmotionShape>,
    /// The half-life with which each strength follows its value, in seconds.
    pub damping: f64,
}

/// One expression of an [`Emotion`].
#[derive(Debug)]
pub struct EmotionShape {
    /// Its name in the script, by which it keeps its strength over a reload.
    pub name: String,
    /// How much of it shows, from 0 to 1.
    pub strength: Formula,
    /// The face at full strength.
    pub shape: FaceShape,
}

impl Modifier for Emotion {
    /// The smoothed strength of each expression. It is empty before the first tick.
    type State = Vec<DampedSpring>;

    fn apply(&self, strengths: &mut Vec<DampedSpring>, pose: &mut Pose, cx: &mut Context) {
        let mood = cx.voice.and_then(|voice| voice.mood());
        for (index, feeling) in self.shapes.iter().enumerate() {
            // A line's emotion takes the face over while it is said.
            let goal = match mood {
                Some(mood) if mood.emotion.eq_ignore_ascii_case(&feeling.name) => mood.intensity,
                Some(mood) => feeling.strength.number(cx.scope).clamp(0.0, 1.0) * (1.0 - mood.intensity),
                None => feeling.strength.number(cx.scope).clamp(0.0, 1.0),
            };
            if strengths.len() == index {
                strengths.push(DampedSpring::at(goal));
            }
            strengths[index].follow(goal, self.damping, cx.dt);
            apply_shape(&feeling.shape, strengths[index].value.clamp(0.0, 1.0) as f32 * cx.weight, pose);
        }
    }

    fn migrate(&self, old: &Self, strengths: &Vec<DampedSpring>) -> Vec<DampedSpring> {
        let before =
            |feeling: &EmotionShape| old.shapes.iter().zip(strengths).find(|(other, _)| other.name == feeling.name);
        self.shapes
            .iter()
            .map(|feeling| before(feeling).map_or(DampedSpring::at(0.0), |(_, strength)| *strength))
            .collect()
    }
}
