//! What a VRM says of its model beyond glTF: expressions, the range of its eyes, constraints and springs.
//!
//! Joints and morphs are the skeleton's indices. Points are in the named joint's own space. Radii are metres, whatever
//! that joint's scale.

mod constraint;
mod look_at;
mod material;
mod remap;

pub use constraint::{ConstraintKind, NodeConstraint};
pub use look_at::{LookAtRanges, RangeMap};
pub use material::{MaterialBind, textures_of};

use super::{Pose, Skeleton};
use glam::Vec3;

#[derive(Clone, Debug, Default)]
pub struct Avatar {
    pub expressions: Vec<Expression>,
    pub binds: Vec<MorphBind>,
    pub material_binds: Vec<MaterialBind>,
    pub look_at: Option<LookAtRanges>,
    /// Each comes after those that it depends on.
    pub constraints: Vec<NodeConstraint>,
    pub springs: Vec<SpringChain>,
    pub colliders: Vec<Collider>,
}

/// Morph channels with rules.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Expression {
    /// The `shared_name` of its morphs.
    pub name: String,
    /// At least one.
    pub morphs: Vec<usize>,
    /// It binds nothing, as is so of presets that the maker left unfilled.
    pub is_empty: bool,
    /// For a mood: morphs that, at the mood's own weight, undo what it does to the mouth and leave the rest.
    /// The list is empty if it leaves the mouth alone, and absent where no vowels show where the mouth is.
    pub mouth_off: Option<Vec<usize>>,
    /// Shows fully above one half, and otherwise not at all.
    pub is_binary: bool,
    /// Which kind of automatic motion it is, if any.
    pub feature: Option<FaceFeature>,
    /// What it does to the expressions of each [`FaceFeature`], in that order.
    pub overrides: [Override; 3],
}

/// An expression's channel has a target of its own, which holds `weight` of one of the file's morphs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MorphBind {
    pub expression: usize,
    pub morph: usize,
    pub weight: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaceFeature {
    Mouth,
    Blink,
    Gaze,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Override {
    #[default]
    None,
    /// Any weight at all turns them off.
    Block,
    /// They fade by this expression's weight.
    Blend,
}

/// Joints that swing, as of hair or a skirt.
#[derive(Clone, Debug, PartialEq)]
pub struct SpringChain {
    /// May be empty.
    pub name: String,
    /// At least one, each below the one before. Each turns to point at the next.
    pub joints: Vec<SpringJoint>,
    /// Where the last joint's bone ends, in that joint's space. With none, that joint is only a tip.
    pub tail: Option<Vec3>,
    /// Indexes [`Avatar::colliders`].
    pub colliders: Vec<usize>,
    /// The joint in whose space inertia is measured, so that its motion sets nothing swinging. `None` is the world.
    pub center: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpringJoint {
    pub joint: usize,
    /// Of the ball at the bone's end that meets colliders.
    pub radius: f32,
    /// Metres a second at which each step moves the bone's end along its direction at rest.
    pub stiffness: f32,
    /// Likewise, along a direction that is fixed in the world. It is given in model space, for a character at a yaw of 0.
    pub gravity: Vec3,
    /// The share of its velocity that the bone's end loses each step, from 0 to 1.
    pub drag: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Collider {
    pub joint: usize,
    pub shape: ColliderShape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ColliderShape {
    /// A sphere where the ends are one point. With `inside`, it keeps springs in rather than out.
    Capsule { ends: [Vec3; 2], radius: f32, inside: bool },
    /// Keeps springs on the side that the unit `normal` points to.
    Plane { point: Vec3, normal: Vec3 },
}

impl Avatar {
    /// How much of a morph shows: its own weight, and what the expressions that bind it add.
    pub fn shown_weight(&self, pose: &Pose, morph: usize) -> f32 {
        let binds = self.binds.iter().filter(|bind| bind.morph == morph);
        binds.fold(pose.morph(morph), |sum, bind| sum + bind.weight * pose.morph(bind.expression))
    }

    pub fn constrain(&self, skeleton: &Skeleton, pose: &mut Pose) {
        for constraint in &self.constraints {
            constraint.apply(skeleton, pose);
        }
    }

    /// Applies the rules between expressions to a finished pose. Their weights end up from 0 to 1.
    pub fn resolve(&self, pose: &mut Pose) {
        let mut hidden = [0.0f32; 3];
        for expression in &self.expressions {
            let weight = expression.weight(pose);
            for (hidden, rule) in hidden.iter_mut().zip(expression.overrides) {
                *hidden += match rule {
                    Override::Block if weight > 0.0 => 1.0,
                    Override::Blend => weight,
                    _ => 0.0,
                };
            }
        }
        for expression in &self.expressions {
            let hidden = expression.feature.map_or(0.0, |feature| hidden[feature as usize].min(1.0));
            // A binary expression can't show in part.
            let kept = if expression.is_binary && hidden > 0.0 { 0.0 } else { 1.0 - hidden };
            for &morph in &expression.morphs {
                pose.set_morph(morph, expression.shown(pose.morph(morph)) * kept);
            }
        }
    }
}

impl Expression {
    /// From 0 to 1, before any other expression overrides it.
    pub fn weight(&self, pose: &Pose) -> f32 {
        self.morphs.iter().map(|&morph| self.shown(pose.morph(morph))).fold(0.0, f32::max)
    }

    fn shown(&self, weight: f32) -> f32 {
        if self.is_binary { f32::from(weight > 0.5) } else { weight.clamp(0.0, 1.0) }
    }
}
