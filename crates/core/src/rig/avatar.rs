//! What a VRM says of its model beyond glTF: expressions, the range of its eyes, constraints and springs.
//!
//! Joints and morphs are the skeleton's indices. Points are in the named joint's own space. Radii are metres, whatever
//! that joint's scale.

use super::{Material, Pose, Skeleton, Texture};
use crate::math::shortest_arc;
use glam::{Affine3A, Mat3A, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// The parts of a VRM that glTF has no place for.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Avatar {
    /// The expressions, with the rules between them.
    pub expressions: Vec<Expression>,
    /// What each expression adds to the file's morphs.
    pub binds: Vec<MorphBind>,
    /// What each expression adds to those of the file's morphs that are expressions themselves. It shows on the mesh,
    /// and does not count as that expression's weight.
    #[serde(default)]
    pub expression_binds: Vec<MorphBind>,
    /// What each expression does to materials.
    pub material_binds: Vec<MaterialBind>,
    /// How far the eyes move, if the file says.
    pub look_at: Option<LookAtRanges>,
    /// The node constraints. Each comes after those that it depends on.
    pub constraints: Vec<NodeConstraint>,
    /// The chains of spring bones.
    pub springs: Vec<SpringChain>,
    /// The shapes that spring bones collide with.
    pub colliders: Vec<Collider>,
}

/// A facial expression: morph channels, with rules on how they combine with others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Expression {
    /// The `shared_name` of its morphs.
    pub name: String,
    /// The morph channels that hold its weight. There is at least one.
    pub morphs: Vec<usize>,
    /// Whether it binds nothing, as with presets that the maker left unfilled.
    pub is_empty: bool,
    /// Morphs that, at a mood's own weight, undo what it does to the mouth and leave the rest. The list is empty if it
    /// leaves the mouth alone, and absent if it is no mood or no vowels show where the mouth is.
    pub mouth_off: Option<Vec<usize>>,
    /// Whether it shows fully above a weight of one half, and otherwise not at all.
    pub is_binary: bool,
    /// Which kind of automatic motion it is, if any.
    pub feature: Option<FaceFeature>,
    /// What it does to the expressions of each [`FaceFeature`], in that order.
    pub overrides: [Override; 3],
}

/// Records that an expression's own morph target includes one of the file's morphs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MorphBind {
    /// The morph channel that holds the expression's weight.
    pub expression: usize,
    /// The channel of the file's morph.
    pub morph: usize,
    /// How much of that morph shows when the expression is at 1.
    pub weight: f32,
}

/// A kind of automatic facial motion, which an expression can override.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FaceFeature {
    /// The vowels of lip sync.
    Mouth,
    /// The closing of either eye or both.
    Blink,
    /// The expressions that point the eyes.
    Gaze,
}

/// Says what an expression does to the expressions of one [`FaceFeature`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Override {
    /// They are left alone.
    #[default]
    None,
    /// Any weight at all turns them off.
    Block,
    /// They fade by this expression's weight.
    Blend,
}

/// A chain of spring bones, as of hair or a skirt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpringChain {
    /// The name in the file, which may be empty.
    pub name: String,
    /// There is at least one joint, each below the one before. Each turns to point at the next.
    pub joints: Vec<SpringJoint>,
    /// Where the last joint's bone ends, in that joint's space. With none, that joint is only a tip.
    pub tail: Option<Vec3>,
    /// Indexes [`Avatar::colliders`].
    pub colliders: Vec<usize>,
    /// The joint in whose space inertia is measured, so that its motion sets nothing swinging. `None` is the world.
    pub center: Option<usize>,
}

/// The settings of one spring bone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpringJoint {
    /// The joint that swings.
    pub joint: usize,
    /// The radius in metres of the ball at the bone's end, which meets colliders.
    pub radius: f32,
    /// Metres a second at which each step moves the bone's end along its direction at rest.
    pub stiffness: f32,
    /// Metres a second at which each step moves the bone's end along a direction that is fixed in the world. It is
    /// given in model space, for a character at a yaw of 0.
    pub gravity: Vec3,
    /// The fraction of its velocity that the bone's end loses each step, from 0 to 1.
    pub drag: f32,
}

/// A shape that moves with a joint and deflects spring bones.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Collider {
    /// The joint that carries it.
    pub joint: usize,
    /// The shape, in that joint's space.
    pub shape: ColliderShape,
}

/// The geometry of a [`Collider`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ColliderShape {
    /// A capsule, or a sphere where the ends are one point.
    Capsule {
        /// The centres of its two rounded ends.
        ends: [Vec3; 2],
        /// The radius in metres.
        radius: f32,
        /// Whether it keeps spring bones in rather than out.
        inside: bool,
    },
    /// An endless plane.
    Plane {
        /// Any point on it.
        point: Vec3,
        /// The unit normal, toward the side on which spring bones are kept.
        normal: Vec3,
    },
}

impl Avatar {
    /// How much of a morph shows: its own weight, and what the expressions that bind it add.
    pub fn shown_weight(&self, pose: &Pose, morph: usize) -> f32 {
        let binds = self.binds.iter().filter(|bind| bind.morph == morph);
        binds.fold(pose.morph(morph), |sum, bind| sum + bind.weight * pose.morph(bind.expression))
    }

    /// Applies every node constraint to a pose, in order.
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

    /// Returns the model's material `index` as a pose's expressions leave it, or `None` if they don't change it. Their
    /// changes add up.
    pub fn changed_material(&self, materials: &[Material], index: usize, pose: &Pose) -> Option<Material> {
        let base = &materials[index];
        let mut changed = None;
        for MaterialBind { expression, target, .. } in self.material_binds.iter().filter(|bind| bind.material == index)
        {
            let weight = pose.morph(*expression);
            if weight == 0.0 {
                continue;
            }
            let changed: &mut Material = changed.get_or_insert_with(|| base.clone());
            changed.color += (target.color - base.color) * weight;
            changed.emissive += (target.emissive - base.emissive) * weight;
            if let (Some(changed), Some(base), Some(target)) = (&mut changed.toon, &base.toon, &target.toon) {
                for (color, (from, to)) in changed.colors.iter_mut().zip(base.colors.iter().zip(target.colors)) {
                    *color += (to - from) * weight;
                }
            }
            let (mut from, mut to) = (base.clone(), target.clone());
            for ((texture, from), to) in textures_of(changed).zip(textures_of(&mut from)).zip(textures_of(&mut to)) {
                let (from, to) = (from.uv_transform, to.uv_transform);
                texture.uv_transform.matrix2 += (to.matrix2 - from.matrix2) * weight;
                texture.uv_transform.translation += (to.translation - from.translation) * weight;
            }
        }
        changed
    }

    /// Changes each joint's index from `old` to `moved[old]`.
    pub(super) fn renumber(&mut self, moved: &[usize]) {
        // Every field is named, so that a new one can't be forgotten here.
        let Self {
            constraints,
            springs,
            colliders,
            expressions: _,
            binds: _,
            expression_binds: _,
            material_binds: _,
            look_at: _,
        } = self;
        let in_constraints =
            constraints.iter_mut().flat_map(|constraint| [&mut constraint.joint, &mut constraint.source]);
        let in_springs = springs
            .iter_mut()
            .flat_map(|chain| chain.joints.iter_mut().map(|spring| &mut spring.joint).chain(&mut chain.center));
        for joint in colliders.iter_mut().map(|collider| &mut collider.joint).chain(in_springs).chain(in_constraints) {
            *joint = moved[*joint];
        }
    }

    /// Keeps each point and axis where it is, when each joint's matrix is multiplied by its factor.
    pub(super) fn rescale(&mut self, factors: &[Mat3A], head: Option<usize>) {
        let back = |joint: usize| factors[joint].inverse();
        for Collider { joint, shape } in &mut self.colliders {
            match shape {
                ColliderShape::Capsule { ends, .. } => *ends = ends.map(|end| back(*joint) * end),
                ColliderShape::Plane { point, normal } => {
                    *point = back(*joint) * *point;
                    *normal = (factors[*joint].transpose() * *normal).normalize_or(*normal);
                }
            }
        }
        for chain in &mut self.springs {
            chain.tail = chain.tail.zip(chain.joints.last()).map(|(tail, last)| back(last.joint) * tail);
        }
        for constraint in &mut self.constraints {
            if let ConstraintKind::Roll(axis) | ConstraintKind::Aim(axis) = &mut constraint.kind {
                *axis = (back(constraint.joint) * *axis).normalize_or(*axis);
            }
        }
        if let Some((origin, head)) = self.look_at.as_mut().and_then(|ranges| ranges.origin.as_mut()).zip(head) {
            *origin = back(head) * *origin;
        }
    }
}

impl Expression {
    /// Returns its weight in a pose, from 0 to 1, before any other expression overrides it.
    pub fn weight(&self, pose: &Pose) -> f32 {
        self.morphs.iter().map(|&morph| self.shown(pose.morph(morph))).fold(0.0, f32::max)
    }

    fn shown(&self, weight: f32) -> f32 {
        if self.is_binary { f32::from(weight > 0.5) } else { weight.clamp(0.0, 1.0) }
    }
}

/// A VRM node constraint: a joint, such as a twist bone or a sleeve, whose rotation follows from another joint.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeConstraint {
    /// The joint that is rotated.
    pub joint: usize,
    /// The joint that it follows.
    pub source: usize,
    /// How it follows.
    pub kind: ConstraintKind,
    /// How much of the constraint applies, from 0 for the joint's rest rotation to 1.
    pub weight: f32,
}

/// Says how a constrained joint follows its source. Axes are unit vectors in the constrained joint's own space.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ConstraintKind {
    /// Takes the part of the source's turn from rest that is about this axis.
    Roll(Vec3),
    /// Points this axis at the source.
    Aim(Vec3),
    /// Takes the source's turn from rest, each joint in its own axes.
    Rotation,
}

impl NodeConstraint {
    /// Replaces the joint's rotation, so applying it twice is the same as once.
    pub fn apply(&self, skeleton: &Skeleton, pose: &mut Pose) {
        let (joint, source) = (&skeleton.joints()[self.joint], &skeleton.joints()[self.source]);
        let rest = joint.rest.rotation;
        let turn = match self.kind {
            ConstraintKind::Rotation => source.rest.rotation.inverse() * pose.rotation(self.source),
            ConstraintKind::Roll(axis) => {
                let turn = rest.inverse() * pose.rotation(self.source) * source.rest.rotation.inverse() * rest;
                shortest_arc(axis.into(), (turn * axis).normalize_or(axis).into()).inverse() * turn
            }
            ConstraintKind::Aim(axis) => {
                let parent = joint.parent.map_or(Affine3A::IDENTITY, |parent| skeleton.matrix_of(pose, parent));
                let target = parent.inverse().transform_point3a(skeleton.matrix_of(pose, self.source).translation);
                let toward = rest.inverse() * (Vec3::from(target) - pose.translation(self.joint));
                // A mirrored joint's axis points the other way.
                let axis = axis * pose.scale(self.joint).signum();
                shortest_arc(axis.into(), toward.normalize_or(axis).into())
            }
        };
        pose.set_rotation(self.joint, (rest * Quat::IDENTITY.slerp(turn.normalize(), self.weight)).normalize());
    }
}

/// How far an avatar's eyes move for a target at a given angle from its face.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LookAtRanges {
    /// The point between the eyes, in the head's space, if the file gives one.
    pub origin: Option<Vec3>,
    /// Whether the eyes move by the gaze expressions, so that the maps give weights. Otherwise they give degrees for
    /// eye joints.
    pub by_expressions: bool,
    /// The map toward the nose. Expressions move both eyes at once, and use only `outer`.
    pub inner: RangeMap,
    /// The map away from the nose.
    pub outer: RangeMap,
    /// The map for a target above the eyes.
    pub up: RangeMap,
    /// The map for a target below the eyes.
    pub down: RangeMap,
}

/// Maps the angle to a target to an eye's degrees or to an expression's weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RangeMap {
    /// Degrees from straight ahead at which the output stops growing.
    pub input_max: f32,
    /// The output at `input_max` and beyond.
    pub output_scale: f32,
    /// VRM 0.x's Hermite keys as time, value, slope in and slope out, in rising time. With none it is a straight line.
    pub curve: Vec<[f32; 4]>,
}

impl RangeMap {
    /// Returns a map with no curve.
    pub fn linear(input_max: f32, output_scale: f32) -> Self {
        Self { input_max, output_scale, curve: Vec::new() }
    }

    /// Maps an angle in degrees. It starts from 0 whatever the curve says, or the eyes would jump as a target crosses
    /// the middle.
    pub fn map(&self, degrees: f32) -> f32 {
        let fraction = (degrees / self.input_max.max(1e-3)).clamp(0.0, 1.0);
        (self.curve_at(fraction) - self.curve_at(0.0)).clamp(0.0, 1.0) * self.output_scale
    }

    fn curve_at(&self, time: f32) -> f32 {
        let next = self.curve.partition_point(|key| key[0] <= time);
        match (self.curve[..next].last(), self.curve.get(next)) {
            (Some(&[start, from, _, leaving]), Some(&[end, to, arriving, _])) => {
                let span = end - start;
                let t = (time - start) / (end - start);
                let bulge = span * t * (1.0 - t) * (leaving * (1.0 - t) - arriving * t);
                from + (to - from) * t * t * (3.0 - 2.0 * t) + bulge
            }
            (Some(key), None) | (None, Some(key)) => key[1],
            (None, None) => time,
        }
    }
}

/// What an expression does to one material's colours and textures.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MaterialBind {
    /// The morph channel that holds the expression's weight.
    pub expression: usize,
    /// Indexes the model's materials.
    pub material: usize,
    /// The material at a weight of 1. Only its colour, its emission and its textures' transforms differ.
    pub target: Material,
}

/// The textures that a material has, always in the same order.
pub fn textures_of(material: &mut Material) -> impl Iterator<Item = &mut Texture> {
    let Material {
        color_texture,
        metallic_roughness_texture,
        normal_texture,
        occlusion_texture,
        emissive_texture,
        toon,
        ..
    } = material;
    [color_texture, metallic_roughness_texture, normal_texture, occlusion_texture, emissive_texture]
        .into_iter()
        .chain(toon.iter_mut().flat_map(|toon| &mut toon.textures))
        .flatten()
}
