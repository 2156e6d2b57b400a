//! The joint hierarchy and morph channels of a model. Parents come before their children.

use super::{JointMatrix, Pose};
use crate::math::Transform;
use glam::{Affine3A, Quat};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

/// Any node of the file, bone or not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Joint {
    /// The joint's name, which is unique in the skeleton.
    pub name: String,
    /// The parent's index, which is always lower than this joint's own. A root has none.
    pub parent: Option<usize>,
    /// The rest transform, relative to the parent.
    pub rest: Transform,
}

/// One morph weight of one part.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Morph {
    /// The morph's name, which is unique in the skeleton.
    pub name: String,
    /// The name before `#2` was added: a face and its teeth often share one, and move together.
    pub shared_name: String,
    /// The joint that carries the part, which decides the masks that cover this morph.
    pub joint: usize,
    /// The weight in the rest pose.
    pub rest: f32,
}

/// A hierarchy of joints with a rest pose, and the morph channels that go with it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "StoredSkeleton", into = "StoredSkeleton")]
pub struct Skeleton {
    joints: Vec<Joint>,
    morphs: Vec<Morph>,
    by_name: HashMap<String, usize>,
    rest_pose: Pose,
    rest_matrices: Vec<Affine3A>,
    rest_rotations: Vec<Quat>,
    /// Whether any joint has a scale other than 1 at rest.
    pub(super) is_scaled: bool,
    /// Each joint with its parent, shallowest first.
    pub(super) links: Vec<(u32, Option<u32>)>,
}

/// What a pack stores of a skeleton. The rest follows from it.
#[derive(Serialize, Deserialize)]
struct StoredSkeleton {
    joints: Vec<Joint>,
    morphs: Vec<Morph>,
}

impl From<Skeleton> for StoredSkeleton {
    fn from(Skeleton { joints, morphs, .. }: Skeleton) -> Self {
        Self { joints, morphs }
    }
}

impl From<StoredSkeleton> for Skeleton {
    fn from(StoredSkeleton { joints, morphs }: StoredSkeleton) -> Self {
        Self::new(joints, morphs)
    }
}

impl Skeleton {
    /// Builds a skeleton. Each joint must come after its parent.
    pub fn new(joints: Vec<Joint>, morphs: Vec<Morph>) -> Self {
        let mut rest_pose = Pose::identity(joints.len(), morphs.len());
        let mut rest_rotations: Vec<Quat> = Vec::with_capacity(joints.len());
        for (index, joint) in joints.iter().enumerate() {
            rest_pose.set_joint(index, joint.rest);
            rest_rotations.push(joint.parent.map_or(Quat::IDENTITY, |p| rest_rotations[p]) * joint.rest.rotation);
        }
        for (index, morph) in morphs.iter().enumerate() {
            rest_pose.set_morph(index, morph.rest);
        }
        rest_pose.moved = Default::default();
        let mut depths: Vec<usize> = Vec::with_capacity(joints.len());
        for joint in &joints {
            depths.push(joint.parent.map_or(0, |parent| depths[parent] + 1));
        }
        let mut links: Vec<_> =
            (0..).zip(joints.iter().map(|joint| joint.parent.map(|parent| parent as u32))).collect();
        links.sort_by_key(|(joint, _)| depths[*joint as usize]);
        let by_name = joints.iter().enumerate().map(|(index, joint)| (joint.name.clone(), index)).collect();
        let is_scaled = joints.iter().any(|joint| joint.rest.scale != glam::Vec3::ONE);
        let mut skeleton =
            Self { joints, morphs, by_name, rest_pose, rest_matrices: Vec::new(), rest_rotations, is_scaled, links };
        skeleton.rest_matrices = skeleton.matrices(&skeleton.rest_pose, Affine3A::IDENTITY);
        skeleton
    }

    /// Applies `root` to the root joints of a pose. That is exact where the scale of `root` is uniform.
    pub fn transform_roots(&self, mut pose: Pose, root: Transform) -> Pose {
        for (joint, _) in self.joints.iter().enumerate().filter(|(_, joint)| joint.parent.is_none()) {
            pose.set_joint(joint, root.then(&pose.joint(joint)));
        }
        pose
    }

    /// Returns a copy that has `pose` as its rest pose. Morphs keep their rest weights.
    pub fn with_rest(&self, pose: &Pose) -> Self {
        let joints =
            self.joints.iter().enumerate().map(|(index, joint)| Joint { rest: pose.joint(index), ..joint.clone() });
        Self::new(joints.collect(), self.morphs.clone())
    }

    /// Returns the joints, parents first.
    pub fn joints(&self) -> &[Joint] {
        &self.joints
    }

    /// Returns the morph channels.
    pub fn morphs(&self) -> &[Morph] {
        &self.morphs
    }

    /// Finds a joint by its exact name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// Returns the rest pose, which every tick's blend starts from.
    pub fn rest_pose(&self) -> &Pose {
        &self.rest_pose
    }

    /// Each joint at rest, in model space.
    pub fn rest_matrices(&self) -> &[Affine3A] {
        &self.rest_matrices
    }

    /// Where a joint rests, in model space.
    pub fn rest_position(&self, joint: usize) -> glam::Vec3 {
        self.rest_matrices[joint].translation.into()
    }

    /// Each joint's rotation at rest, in model space.
    pub fn rest_rotations(&self) -> &[Quat] {
        &self.rest_rotations
    }

    /// The joint itself, then its parent, and so on to a root.
    pub fn ancestry(&self, joint: usize) -> impl Iterator<Item = usize> + '_ {
        std::iter::successors(Some(joint), |&joint| self.joints[joint].parent)
    }

    /// Returns the lowest common ancestor of two joints, which may be one of them.
    pub fn common_ancestor(&self, mut a: usize, mut b: usize) -> Option<usize> {
        while a != b {
            (a, b) = (a.min(b), self.joints[a.max(b)].parent?);
        }
        Some(a)
    }

    /// The joint and all below it, parents first, each with its depth below `top`.
    pub fn subtree(&self, top: usize) -> Vec<(usize, usize)> {
        let mut depths = vec![None; self.joints.len()];
        depths[top] = Some(0);
        for joint in top + 1..self.joints.len() {
            depths[joint] = self.joints[joint].parent.and_then(|parent| depths[parent]).map(|depth| depth + 1);
        }
        depths.into_iter().enumerate().filter_map(|(joint, depth)| Some((joint, depth?))).collect()
    }

    /// Converts a pose from local to model space with SIMD. `matrices` is resized to a whole number of blocks of eight
    /// joints. Returns false if any of them may not be finite.
    #[inline]
    pub fn local_to_model(&self, pose: &Pose, matrices: &mut Vec<JointMatrix>) -> bool {
        super::local_to_model::convert(self, pose, matrices)
    }

    /// Converts every joint of `pose` from local space to the space that `root` maps model space to. It allocates: a
    /// tick uses [`Self::local_to_model`].
    pub fn matrices(&self, pose: &Pose, root: Affine3A) -> Vec<Affine3A> {
        let mut matrices: Vec<Affine3A> = Vec::with_capacity(self.joints.len());
        for (index, joint) in self.joints.iter().enumerate() {
            let parent = joint.parent.map_or(root, |parent| matrices[parent]);
            matrices.push(parent * pose.joint(index).matrix());
        }
        matrices
    }

    /// One joint of `pose` in model space, without computing the others.
    pub fn matrix_of(&self, pose: &Pose, joint: usize) -> Affine3A {
        self.ancestry(joint).fold(Affine3A::IDENTITY, |below, joint| pose.joint(joint).matrix() * below)
    }

    /// One joint of `pose` in the space that `root` maps model space to. Quicker than a matrix; see
    /// [`Transform::then`].
    pub fn transform_of(&self, pose: &Pose, root: &Transform, joint: Option<usize>) -> Transform {
        let Some(joint) = joint else { return *root };
        root.then(&self.ancestry(joint).skip(1).fold(pose.joint(joint), |below, joint| pose.joint(joint).then(&below)))
    }

    /// One joint's rotation in model space. Unlike a matrix's, it survives a scale of zero.
    pub fn rotation_of(&self, pose: &Pose, joint: usize) -> Quat {
        self.ancestry(joint).fold(Quat::IDENTITY, |below, joint| pose.rotation(joint) * below)
    }
}

/// Sorts the indices `0..count` so that the first of each edge comes before its second, and otherwise lowest first.
/// An index that lies on a cycle, or after one, is left out.
pub fn topological_order(count: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Vec<usize> {
    let mut followers = vec![Vec::new(); count];
    let mut waiting_for = vec![0; count];
    for (first, second) in edges {
        followers[first].push(second);
        waiting_for[second] += 1;
    }
    let mut ready: BinaryHeap<_> = (0..count).filter(|&index| waiting_for[index] == 0).map(Reverse).collect();
    let mut order = Vec::with_capacity(count);
    while let Some(Reverse(index)) = ready.pop() {
        order.push(index);
        for &follower in &followers[index] {
            waiting_for[follower] -= 1;
            if waiting_for[follower] == 0 {
                ready.push(Reverse(follower));
            }
        }
    }
    order
}
/// Names in file order, made unique: a repeat becomes `Head#2`, and what has no name goes by its index.
pub fn unique_names<'a>(names: impl IntoIterator<Item = Option<&'a str>>) -> Vec<String> {
    let names: Vec<Option<&str>> = names.into_iter().map(|name| name.filter(|name| !name.is_empty())).collect();
    // A name that the file gives is never taken by one that we make up.
    let given: HashSet<&str> = names.iter().flatten().copied().collect();
    let mut taken = HashSet::new();
    let mut repeats: HashMap<String, usize> = HashMap::new();
    let name_one = |(index, name): (usize, &Option<&str>)| {
        let base = name.map_or_else(|| index.to_string(), str::to_owned);
        let mut unique = base.clone();
        while (Some(unique.as_str()) != *name && given.contains(unique.as_str())) || !taken.insert(unique.clone()) {
            let count = repeats.entry(base.clone()).or_insert(1);
            *count += 1;
            unique = format!("{base}#{count}");
        }
        unique
    };
    names.iter().enumerate().map(name_one).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_topological_order_takes_the_lowest_ready_index_and_leaves_out_cycles() {
        assert_eq!(topological_order(4, [(2, 0), (3, 2), (3, 2)]), [1, 3, 2, 0]);
        assert_eq!(topological_order(4, [(0, 1), (1, 0), (1, 2)]), [3]);
    }

    #[test]
    fn names_are_made_unique_without_taking_a_given_one() {
        let names = unique_names([Some("Head"), Some("Head"), None, Some(""), Some("3"), Some("Head#3"), Some("Head")]);
        assert_eq!(names, ["Head", "Head#2", "2", "3#2", "3", "Head#3", "Head#4"]);
    }
}
