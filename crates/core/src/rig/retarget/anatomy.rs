//! A humanoid's bones in the shared T-pose, each with the box around its vertices, for fitting a ragdoll's capsules.

use super::body::{Body, Bone};
use super::hull::vertex_owners;
use crate::rig::{Model, Role};
use glam::{BVec3, Quat, Vec3};
use serde::{Deserialize, Serialize};

/// Fewer vertices than this show no shape.
const FEWEST_VERTICES: usize = 8;
/// The fraction of a bone's vertices that may stick out on each side, as a nose or a buckle does.
const OUTLIERS: f32 = 0.04;

/// A humanoid's bones and their volumes, in model units.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Anatomy {
    /// The length of thigh plus shin.
    pub leg_length: f32,
    /// One bone for each role that the model has, parents first.
    pub bones: Vec<AnatomyBone>,
}

/// One bone of an [`Anatomy`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AnatomyBone {
    /// What the bone is in the body.
    pub role: Role,
    /// The bone's joint in the skeleton.
    pub joint: usize,
    /// The index of the nearest bone toward the hips.
    pub parent: Option<usize>,
    /// The joint's position at rest, in model space.
    pub position: Vec3,
    /// Takes a direction from model space at rest to character space in the T-pose.
    pub to_tpose: Quat,
    /// Takes a direction from character space in the T-pose to the joint's own space.
    pub axes: Quat,
    /// The corners of a box around the vertices that it moves most, at rest in model space. It is empty if there are
    /// few.
    pub box_corners: Vec<Vec3>,
}

impl Anatomy {
    pub(super) fn measure(model: &Model, body: &Body) -> Self {
        let mut vertices = vec![Vec::new(); model.skeleton.joints().len()];
        for (vertex, owner) in model
            .posed_vertices(model.skeleton.rest_pose(), model.skeleton.rest_matrices())
            .into_iter()
            .zip(vertex_owners(model))
        {
            if let Some(joint) = owner {
                vertices[joint].push(vertex);
            }
        }
        // Some rigs skin most of the head to a leaf bone on top of it.
        if let Some(head) = model.humanoid.joint(Role::HEAD) {
            let joints = model.skeleton.joints();
            let is_leaf = |joint: usize| joints.iter().all(|other| other.parent != Some(joint));
            for tip in (0..joints.len()).filter(|&joint| joints[joint].parent == Some(head) && is_leaf(joint)) {
                if model.humanoid.role_of(tip).is_none() {
                    let moved = std::mem::take(&mut vertices[tip]);
                    vertices[head].extend(moved);
                }
            }
        }
        let bones = body.bones.iter().map(|bone| AnatomyBone {
            role: bone.role,
            joint: bone.joint,
            parent: bone.parent,
            position: bone.position,
            to_tpose: bone.to_tpose,
            axes: (bone.to_tpose * model.skeleton.rest_rotations()[bone.joint]).inverse().normalize(),
            box_corners: boxed(bone, &vertices[bone.joint]),
        });
        Anatomy { leg_length: body.leg, bones: bones.collect() }
    }
}

/// The corners of the box around nearly all of the vertices, square to the bone in the T-pose.
fn boxed(bone: &Bone, vertices: &[Vec3]) -> Vec<Vec3> {
    if vertices.len() < FEWEST_VERTICES {
        return Vec::new();
    }
    let mut points: Vec<Vec3> = vertices.iter().map(|vertex| bone.to_tpose * *vertex).collect();
    let skipped = (points.len() as f32 * OUTLIERS) as usize;
    let [low, high] = [skipped, points.len() - 1 - skipped].map(|rank| {
        Vec3::from(
            [0, 1, 2].map(|axis| points.select_nth_unstable_by(rank, |a, b| a[axis].total_cmp(&b[axis])).1[axis]),
        )
    });
    let corner = |index: u8| Vec3::select(BVec3::from([1, 2, 4].map(|bit| index & bit == 0)), low, high);
    (0..8).map(|index| bone.to_tpose.inverse() * corner(index)).filter(|corner| corner.is_finite()).collect()
}
