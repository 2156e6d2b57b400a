//! A humanoid as retargeting sees it: its bones, each with the rotation from rest to the shared T-pose.

use super::hull::Hull;
use super::soles::Soles;
use super::tpose;
use crate::error::{Result, bail};
use crate::rig::{BodyPart, HumanoidPose, Model, Role, Side};
use glam::{Affine3A, Quat, Vec3};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

/// Holds a model's [`Body`], or why it has none, once that has been asked for.
#[derive(Debug, Default)]
pub struct BodyCache(pub(in crate::rig) OnceLock<Result<Body>>);

/// A humanoid's bones, soles and hull, measured against the shared T-pose.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Body {
    /// One bone for each role, parents first. The hips are the first of all.
    pub(super) bones: Vec<Bone>,
    /// The rotation from character space to model space, as clips play.
    pub(super) facing: Quat,
    /// Thigh plus shin, in model units.
    pub(super) leg: f32,
    pub(super) soles: Soles,
    pub(super) hull: Hull,
    #[serde(skip)]
    pub(in crate::rig) anatomy: OnceLock<super::Anatomy>,
}

/// The joint of one role.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Bone {
    pub role: Role,
    pub joint: usize,
    /// The index of the nearest bone toward the hips. Its joint need not be an ancestor.
    pub parent: Option<usize>,
    /// The joint's position at rest, in model space.
    pub position: Vec3,
    /// Takes a direction on this bone from model space at rest to character space in the T-pose.
    pub to_tpose: Quat,
}

impl BodyCache {
    /// Returns the model's body, which is measured on the first call. See [`Model::body`].
    pub(in crate::rig) fn get(&self, model: &Model) -> Result<&Body> {
        self.0.get_or_init(|| Body::of(model)).as_ref().map_err(Clone::clone)
    }
}

impl Body {
    fn of(model: &Model) -> Result<Self> {
        let missing: Vec<&str> = model.humanoid.missing().map(Role::name).collect();
        if !missing.is_empty() {
            bail!("no joint was found for {}", missing.join(", "));
        }
        let posture = HumanoidPose { humanoid: &model.humanoid, matrices: model.skeleton.rest_matrices() };
        if !posture.is_extended() {
            bail!("it does not stand on two legs at rest");
        }
        let mut body = Self::standing(model);
        body.hull = Hull::find(&body, model);
        Ok(body)
    }

    /// Measures the bones and the soles at rest, but not the hull.
    fn standing(model: &Model) -> Self {
        let mut body = Self::in_pose(model, model.skeleton.rest_matrices(), model.humanoid.facing().inverse());
        body.soles = Soles::find(&body, model);
        body
    }

    /// Measures the bones alone. `standing` rotates the pose as a whole into character space.
    fn in_pose(model: &Model, matrices: &[Affine3A], standing: Quat) -> Self {
        let mut body = Self {
            bones: bones(model, matrices),
            facing: standing.inverse(),
            leg: HumanoidPose { humanoid: &model.humanoid, matrices }.leg_length(),
            soles: Soles::default(),
            hull: Hull::default(),
            anatomy: OnceLock::new(),
        };
        tpose::align(&mut body, &tpose::Rig { model, matrices }, standing);
        body
    }

    /// Returns the bones with the boxes around their vertices, which are measured on the first call.
    pub(in crate::rig) fn anatomy(&self, model: &Model) -> &super::Anatomy {
        self.anatomy.get_or_init(|| super::Anatomy::measure(model, self))
    }
    pub(super) fn find(&self, role: Role) -> Option<usize> {
        self.bones.iter().position(|bone| bone.role == role)
    }

    /// Returns the index of a joint's bone, if the joint has a role.
    pub(super) fn bone_at(&self, joint: usize) -> Option<usize> {
        self.bones.iter().position(|bone| bone.joint == joint)
    }

    /// Returns the rotation from model space at rest to character space in the T-pose, for a joint that has a role.
    pub(in crate::rig) fn to_tpose(&self, joint: usize) -> Option<Quat> {
        Some(self.bones[self.bone_at(joint)?].to_tpose)
    }

    /// Returns the indices of a body part's left and right bones.
    pub(super) fn sides(&self, part: BodyPart) -> [Option<usize>; 2] {
        Side::BOTH.map(|side| self.find(part.on(side)))
    }

    /// Yields the upper and lower bones of the arms and legs.
    pub(super) fn limb_bones(&self) -> impl Iterator<Item = usize> {
        [BodyPart::UpperArm, BodyPart::LowerArm, BodyPart::UpperLeg, BodyPart::LowerLeg]
            .into_iter()
            .flat_map(|part| self.sides(part))
            .flatten()
    }

    /// Returns the point between a body part's left and right joints, at rest.
    pub(super) fn middle(&self, part: BodyPart) -> Vec3 {
        self.sides(part).into_iter().flatten().map(|bone| self.bones[bone].position).sum::<Vec3>() / 2.0
    }

    /// Lists the bones of each leg from the thigh down, if both have a foot.
    pub(super) fn legs(&self) -> Option<[Vec<usize>; 2]> {
        let legs: [Vec<usize>; 2] =
            self.sides(BodyPart::UpperLeg).map(|thigh| std::iter::successors(thigh, |&bone| self.next(bone)).collect());
        legs.iter().all(|leg| leg.len() > 2).then_some(legs)
    }

    /// The bone at the far end of a limb's or a finger's bone.
    pub(super) fn next(&self, bone: usize) -> Option<usize> {
        let mut children = (0..self.bones.len()).filter(|&other| self.bones[other].parent == Some(bone));
        match (children.next(), children.next()) {
            (Some(only), None) => Some(only),
            _ => None,
        }
    }

    /// Returns the height from the soles up to the lowest point of the trunk at rest, in leg lengths.
    pub(super) fn standing_seat(&self) -> f32 {
        let positions: Vec<Vec3> = self.bones.iter().map(|bone| self.bones[0].to_tpose * bone.position).collect();
        let rotations = vec![Quat::IDENTITY; positions.len()];
        (self.hull.seat(&positions, &rotations) - self.soles.lowest(&positions, &rotations)) / self.leg
    }
}

/// The height of a humanoid's soles at rest, in model space.
pub fn sole_level(model: &Model) -> f32 {
    Body::standing(model).soles.ground
}

/// Returns, for each joint with a role, the rotation in model space that takes it from a pose to the T-pose, facing +Z.
/// `standing` is that rotation for the trunk.
pub fn tpose_rotations(model: &Model, matrices: &[Affine3A], standing: Quat) -> Vec<Option<Quat>> {
    let mut rotations = vec![None; matrices.len()];
    for bone in Body::in_pose(model, matrices, standing).bones {
        rotations[bone.joint] = Some(bone.to_tpose);
    }
    rotations
}

fn bones(model: &Model, matrices: &[Affine3A]) -> Vec<Bone> {
    let mut bones: Vec<Bone> = Vec::new();
    for (role, joint) in model.humanoid.roles_from_hips() {
        let parent = role.ancestors().find_map(|role| bones.iter().position(|bone| bone.role == role));
        let position = matrices[joint].translation.into();
        bones.push(Bone { role, joint, parent, position, to_tpose: Quat::IDENTITY });
    }
    bones
}
