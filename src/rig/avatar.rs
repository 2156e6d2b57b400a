//! What a VRM says of its model beyond glTF: expressions, and the settings of its swinging parts.
//!
//! Joints and morphs are the skeleton's indices. Points are in the named joint's own space. Radii are metres, whatever
//! that joint's scale.

use super::Pose;
use glam::Vec3;

#[derive(Clone, Debug, Default)]
pub struct Avatar {
    pub expressions: Vec<Expression>,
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
    /// Shows fully above one half, and otherwise not at all.
    pub is_binary: bool,
    /// Which kind of automatic motion it is, if any.
    pub feature: Option<FaceFeature>,
    /// What it does to the expressions of each [`FaceFeature`], in that order.
    pub overrides: [Override; 3],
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
    /// How far the chain goes on past its last joint, along the bone that leads there. At 0 that joint is only a tip.
    pub tail: f32,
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
    /// Likewise, along a direction in model space.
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
    /// Applies the rules between expressions to a finished pose. Their weights end up from 0 to 1.
    pub fn resolve(&self, pose: &mut Pose) {
        let mut hidden = [0.0f32; 3];
        for expression in &self.expressions {
            let weight = expression.morphs.iter().map(|&morph| expression.shown(pose.morph(morph))).fold(0.0, f32::max);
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
    fn shown(&self, weight: f32) -> f32 {
        if self.is_binary { f32::from(weight > 0.5) } else { weight.clamp(0.0, 1.0) }
    }
}

impl Avatar {
    /// Gives each joint the index that `moved` has at its old one.
    pub(super) fn renumber(&mut self, moved: &[usize]) {
        let in_colliders = self.colliders.iter_mut().map(|collider| &mut collider.joint);
        let in_springs = self.springs.iter_mut().flat_map(|chain| {
            chain.joints.iter_mut().map(|joint| &mut joint.joint).chain(&mut chain.center)
        });
        for joint in in_colliders.chain(in_springs) {
            *joint = moved[*joint];
        }
    }

    /// Keeps each point where it is, when each joint's matrix is multiplied by its factor.
    pub(super) fn rescale(&mut self, factors: &[glam::Mat3A]) {
        for Collider { joint, shape } in &mut self.colliders {
            let back = factors[*joint].inverse();
            match shape {
                ColliderShape::Capsule { ends, .. } => *ends = ends.map(|end| back * end),
                ColliderShape::Plane { point, normal } => {
                    (*point, *normal) = (back * *point, (factors[*joint].transpose() * *normal).normalize_or(*normal));
                }
            }
        }
    }
}
