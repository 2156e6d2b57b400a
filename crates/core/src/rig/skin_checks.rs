//! Checks of a model's skin for the import report and for warnings: a body torn into pieces, a mesh far from its
//! joints, or a humanoid that carries no skin. They only read the model.

use super::{BodyPart, Model, Part, Pose, Role};
use crate::math::Bounds;
use glam::{Affine3A, Vec3};

/// Two joints' vertices touch at rest when they are this near, as a fraction of the model's size.
const TOUCHING: f32 = 0.02;
/// They have come apart when they are this far apart, as a fraction of the model's size.
const PARTED: f32 = 0.08;
/// The most joints whose vertices are compared, since each is compared with every other.
const MAX_PIECES: usize = 1000;
/// A mesh further than this from its joints is not where it was bound. It is a fraction of the skeleton's size.
const FAR: f32 = 1.0;

impl Model {
    /// Finds two joints whose vertices touch at rest but lie in separate pieces in a pose. `joints` is that pose in
    /// model space.
    pub fn torn_joints(&self, pose: &Pose, joints: &[Affine3A]) -> Option<[usize; 2]> {
        let size = self.bounds.size().max_element();
        let skeleton = &self.skeleton;
        let length = |joints: &[Affine3A], [a, b]: [usize; 2]| joints[a].translation.distance(joints[b].translation);
        let mut bones =
            self.humanoid.roles().filter_map(|(role, joint)| Some([joint, self.humanoid.parent_joint(role)?]));
        let torn =
            bones.find(|bone| length(joints, *bone) - length(skeleton.rest_matrices(), *bone) > 1.5 * PARTED * size);
        torn.or_else(|| {
            let at_rest = self.vertex_bounds(skeleton.rest_pose(), skeleton.rest_matrices());
            let skinned: Vec<usize> =
                (0..at_rest.len()).filter(|&joint| !at_rest[joint].is_empty()).take(MAX_PIECES).collect();
            let after = pieces(&skinned, &self.vertex_bounds(pose, joints), PARTED * size);
            // Limbs that only touch at rest part by turning. What comes away has a joint that slid.
            let has_slid = |joint: usize| {
                let moved = pose.translation(joint) - skeleton.rest_pose().translation(joint);
                let parent = skeleton.joints()[joint].parent;
                parent.map_or(moved, |parent| joints[parent].transform_vector3(moved)).length() > TOUCHING * size
            };
            let is_torn = |&[a, b]: &[usize; 2]| {
                let fork = skeleton.common_ancestor(a, b);
                let mut path =
                    [a, b].into_iter().flat_map(|end| skeleton.ancestry(end).take_while(|joint| Some(*joint) != fork));
                gap(&at_rest[a], &at_rest[b]) <= TOUCHING * size && path.any(has_slid)
            };
            let pairs = (0..skinned.len()).flat_map(|a| (a + 1..skinned.len()).map(move |b| [a, b]));
            pairs.filter(|&[a, b]| after[a] != after[b]).map(|pair| pair.map(|index| skinned[index])).find(is_torn)
        })
    }

    /// The skinned parts whose bounds lie far from those of the joints that move them, at rest.
    pub fn far_parts(&self) -> Vec<usize> {
        let skeleton = &self.skeleton;
        let rest = self.skeleton.rest_matrices();
        let bones = self.skins.iter().flat_map(|skin| &skin.bones).map(|bone| skeleton.rest_position(bone.0));
        let size = Bounds::around(bones).size().length();
        let is_far = |part: &Part| {
            let Some(skin) = part.skin.map(|skin| &self.skins[skin]) else { return false };
            let surfaces = self.meshes[part.mesh].surfaces.iter();
            let vertices = Bounds::around(
                surfaces.flat_map(|surface| surface.posed(part, &self.skins, skeleton.rest_pose(), rest)),
            );
            let joints = Bounds::around(skin.bones.iter().map(|bone| skeleton.rest_position(bone.0)));
            !vertices.is_empty() && gap(&vertices, &joints) > FAR * size.min(vertices.size().length()).max(0.25 * size)
        };
        (0..self.parts.len()).filter(|&part| is_far(&self.parts[part])).collect()
    }

    /// Whether a humanoid's legs move no skin while joints outside its body do, as where a file has several armatures.
    pub fn is_skin_elsewhere(&self) -> bool {
        let (Some(hips), Some(thighs)) = (self.humanoid.joint(Role::HIPS), self.humanoid.pair(BodyPart::UpperLeg))
        else {
            return false;
        };
        let is_weighted = self.weighted_joints();
        let below =
            |top: usize| self.skeleton.subtree(top).into_iter().filter(|(joint, _)| is_weighted[*joint]).count();
        thighs.map(below) == [0, 0] && below(hips) < is_weighted.iter().filter(|is_weighted| **is_weighted).count()
    }
}

/// Groups joints whose bounds touch, directly or through others. Returns the first member of each joint's group.
fn pieces(joints: &[usize], bounds: &[Bounds], reach: f32) -> Vec<usize> {
    let mut firsts: Vec<Option<usize>> = vec![None; joints.len()];
    for first in 0..joints.len() {
        let mut waiting = if firsts[first].is_none() { vec![first] } else { Vec::new() };
        firsts[first].get_or_insert(first);
        while let Some(next) = waiting.pop() {
            for other in 0..joints.len() {
                if firsts[other].is_none() && gap(&bounds[joints[next]], &bounds[joints[other]]) <= reach {
                    firsts[other] = Some(first);
                    waiting.push(other);
                }
            }
        }
    }
    firsts.into_iter().flatten().collect()
}

fn gap(a: &Bounds, b: &Bounds) -> f32 {
    (a.min - b.max).max(b.min - a.max).max(Vec3::ZERO).length()
}
