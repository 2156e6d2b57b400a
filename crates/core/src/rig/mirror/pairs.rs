//! Which joint or morph is the other side's counterpart of which, and where the plane between the sides lies.

use super::mirrored_name;
use crate::rig::{Model, Skeleton};
use glam::Vec3;
use std::collections::HashMap;

/// How far two joints may be from each other's reflection, as a share of their reach from their parents.
const ASYMMETRY: f32 = 0.25;
/// How much the joints below count beside the joint itself. Little, since one side may hold a prop.
const BULK: f32 = 0.25;
/// Matching by position is quadratic in siblings. More than this are not limbs.
const MAX_SIBLINGS: usize = 256;

pub struct Pairs {
    /// The unit normal of the plane, in model space.
    pub across: Vec3,
    /// Each joint's counterpart: itself on the middle line, and none for what only one limb has.
    pub joints: Vec<Option<usize>>,
}

impl Pairs {
    pub fn find(model: &Model) -> Self {
        let named = by_name(model);
        let across = |across| Self { across, joints: by_position(&model.skeleton, named.clone(), across) };
        if model.humanoid.turn != 0.0 {
            return across(model.humanoid.facing() * Vec3::X);
        }
        let named_width = width(&model.skeleton, &named);
        if named_width != Vec3::ZERO {
            return across(Vec3::AXES[named_width.max_position()]);
        }
        let [x, z] = [Vec3::X, Vec3::Z].map(across);
        if z.sided() > x.sided() { z } else { x }
    }

    fn sided(&self) -> usize {
        self.joints.iter().enumerate().filter(|(joint, other)| other.is_some_and(|other| other != *joint)).count()
    }

    /// Each morph's counterpart: the one with the mirrored name on the mirrored part, on its own part, or anywhere.
    pub fn morphs(&self, skeleton: &Skeleton) -> Vec<usize> {
        let morphs = skeleton.morphs();
        let on_part: HashMap<_, _> = morphs.iter().zip(0..).map(|(m, i)| ((&*m.shared_name, m.joint), i)).collect();
        let named: HashMap<_, _> = morphs.iter().zip(0..).map(|(morph, index)| (&*morph.name, index)).collect();
        let mut pairs = vec![None; morphs.len()];
        for (index, morph) in morphs.iter().enumerate() {
            let name = mirrored_name(&morph.shared_name);
            let on = |joint| on_part.get(&(&*name, joint));
            let other = self.joints[morph.joint].and_then(on).or(on(morph.joint));
            if let Some(&other) = other.or_else(|| named.get(&*mirrored_name(&morph.name))) {
                link(&mut pairs, index, other);
            }
        }
        pairs.into_iter().zip(0..).map(|(other, index)| other.unwrap_or(index)).collect()
    }
}

/// The first claim on either of the two stands.
fn link(pairs: &mut [Option<usize>], one: usize, other: usize) {
    if pairs[one].is_none() && pairs[other].is_none() {
        (pairs[one], pairs[other]) = (Some(other), Some(one));
    }
}

fn place(skeleton: &Skeleton, joint: usize) -> Vec3 {
    skeleton.rest_matrices()[joint].translation.into()
}

/// How far apart the pairs are along each axis, in all.
fn width(skeleton: &Skeleton, pairs: &[Option<usize>]) -> Vec3 {
    let apart = |(joint, other): (usize, &Option<usize>)| Some(place(skeleton, joint) - place(skeleton, (*other)?));
    pairs.iter().enumerate().filter_map(apart).map(Vec3::abs).sum()
}

/// The pairs that humanoid roles give, then those that the joints' own names give.
fn by_name(model: &Model) -> Vec<Option<usize>> {
    let joints = model.skeleton.joints();
    let roles = model.humanoid.roles().map(|(role, joint)| (joint, model.humanoid.joint(&mirrored_name(role))));
    let names = joints.iter().zip(0..).map(|(joint, index)| (index, model.skeleton.find(&mirrored_name(&joint.name))));
    let mut pairs = vec![None; joints.len()];
    for (joint, other) in roles.chain(names) {
        if let Some(other) = other.filter(|other| *other != joint) {
            link(&mut pairs, joint, other);
        }
    }
    pairs
}

/// Fills in `pairs` from the roots down: a joint's counterpart is among the children of its parent's counterpart.
fn by_position(skeleton: &Skeleton, mut pairs: Vec<Option<usize>>, across: Vec3) -> Vec<Option<usize>> {
    let reaches = reaches(skeleton);
    let mut children: HashMap<Option<usize>, Vec<usize>> = HashMap::new();
    for (index, joint) in skeleton.joints().iter().enumerate() {
        children.entry(joint.parent).or_default().push(index);
    }
    for (index, joint) in skeleton.joints().iter().enumerate() {
        let Some(other_parent) = joint.parent.map_or(Some(None), |parent| pairs[parent].map(Some)) else { continue };
        let [head, bulk] = reaches[index].map(|reach| reach.reflect(across));
        let miss = |other: usize| head.distance(reaches[other][0]) + BULK * bulk.distance(reaches[other][1]);
        let itself = (other_parent == joint.parent).then_some(index);
        let siblings = children.get(&other_parent).filter(|all| all.len() <= MAX_SIBLINGS).into_iter().flatten();
        let free = siblings.copied().filter(|&other| pairs[other].is_none());
        let close = free.filter(|&other| miss(other) <= ASYMMETRY * (head.length() + BULK * bulk.length()));
        if let Some(other) = itself.into_iter().chain(close).min_by(|&a, &b| miss(a).total_cmp(&miss(b))) {
            link(&mut pairs, index, other);
        }
    }
    pairs
}

/// From each joint's parent to the joint, and to the centre of all below it: two collarbones may start at one point.
fn reaches(skeleton: &Skeleton) -> Vec<[Vec3; 2]> {
    let joints = skeleton.joints();
    let mut sums: Vec<_> = (0..joints.len()).map(|joint| place(skeleton, joint).extend(1.0)).collect();
    let mut reaches = vec![[Vec3::ZERO; 2]; joints.len()];
    for (index, joint) in joints.iter().enumerate().rev() {
        let (sum, from) = (sums[index], joint.parent.map_or(Vec3::ZERO, |parent| place(skeleton, parent)));
        reaches[index] = [place(skeleton, index) - from, sum.truncate() / sum.w - from];
        if let Some(parent) = joint.parent {
            sums[parent] += sum;
        }
    }
    reaches
}
