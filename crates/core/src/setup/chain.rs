//! Bones and joint chains in the rest pose, for waves, driven keys and spring bones.

use super::not_below;
use crate::error::{Error, Result, bail};
use crate::expr::Formula;
use crate::modifier::{ModelConstraints, ModifierInstance, SpringBone, SpringChain, VrmSprings};
use crate::rig::{Model, Skeleton};
use glam::{Quat, Vec3};

const MAX_SPRING_JOINTS: usize = 256;

/// The rotation from character space to a joint's local space in the rest pose, or with no joint to model space.
pub fn rest_axes(model: &Model, joint: Option<usize>) -> Quat {
    let rest = joint.map_or(Quat::IDENTITY, |joint| model.skeleton.rest_rotations()[joint]);
    (rest.conjugate() * model.humanoid.facing()).normalize()
}

/// Converts an offset in model units, along the character's axes in the rest pose, to a joint's local space.
pub fn offset_in_joint(model: &Model, joint: usize, offset: Vec3) -> Result<Vec3> {
    let in_model = model.humanoid.facing() * offset;
    let local = model.skeleton.rest_matrices()[joint].inverse().transform_vector3(in_model);
    if !local.is_finite() {
        bail!("the offset is too long, or its joint has a scale of 0");
    }
    Ok(local)
}

/// Where a joint's bone ends, in its local space: at the mean of its children, or for a leaf as far on again as the
/// bone that leads to it.
pub fn bone_vector(skeleton: &Skeleton, joint: usize) -> Vec3 {
    let rest = |joint: usize| skeleton.joints()[joint].rest;
    let (sum, count) = children(skeleton, joint)
        .fold((Vec3::ZERO, 0.0), |(sum, count), child| (sum + rest(child).translation, count + 1.0));
    if sum == Vec3::ZERO { rest(joint).rotation.inverse() * rest(joint).translation } else { sum / count }
}

/// The joints that a wave runs down, each with its depth below `first`: those on the way to `last`, or with no `last`
/// all descendants.
pub fn wave_chain(model: &Model, first: usize, last: Option<usize>) -> Result<Vec<(usize, usize)>> {
    let skeleton = &model.skeleton;
    let mut joints = skeleton.subtree(first);
    let Some(last) = last else {
        // On a skinned model, a rigid part is a prop: it goes with the hand, but does not wobble in it.
        let is_prop = |joint| !model.skins.is_empty() && model.parts.iter().any(|part| part.joint == joint);
        joints.retain(|&(joint, _)| joint == first || !is_prop(joint));
        return Ok(joints);
    };
    joints.retain(|&(joint, _)| skeleton.ancestry(last).any(|above| above == joint));
    if joints.is_empty() { Err(not_below(skeleton, last, first)) } else { Ok(joints) }
}

/// The joints of a spring bone chain, from `first` down to `last`, or with no `last` to where the chain ends or forks.
pub fn spring_joints(skeleton: &Skeleton, first: usize, last: Option<usize>) -> Result<Vec<usize>> {
    let unbranched = std::iter::successors(Some(first), |&joint| only_child(skeleton, joint));
    let last = last.unwrap_or_else(|| unbranched.take(MAX_SPRING_JOINTS + 1).last().unwrap_or(first));
    let joints = path_down(skeleton, first, last).ok_or_else(|| not_below(skeleton, last, first))?;
    if joints.len() > MAX_SPRING_JOINTS {
        bail!("a spring can have at most {MAX_SPRING_JOINTS} joints");
    }
    Ok(joints)
}

/// Builds a spring bone chain on the result of [`spring_joints`]. `radius` is in model units, and `tip` is where the
/// last bone ends, in the last joint's local space.
pub fn spring_chain(skeleton: &Skeleton, joints: &[usize], radius: f32, tip: Option<Vec3>) -> Result<SpringChain> {
    let (first, last) = (joints[0], joints[joints.len() - 1]);
    // A last joint with nothing below it only marks the end of the chain, unless it is the whole chain.
    let last_turns = joints.len() == 1 || children(skeleton, last).next().is_some();
    let tip = tip.unwrap_or_else(|| if last_turns { bone_vector(skeleton, last) } else { Vec3::ZERO });
    let bones: Vec<SpringBone> = joints.iter().map(|&joint| SpringBone { joint, radius }).collect();
    SpringChain::new(skeleton, &bones, tip).ok_or_else(|| {
        let name = &skeleton.joints()[first].name;
        Error::new(format!("the chain from '{name}' has no length; say where it ends with 'tip'"))
    })
}

/// The modifiers that a VRM brings: its node constraints, and then its spring bones if `with_springs`.
pub fn model_modifiers(model: &Model, with_springs: bool) -> Vec<ModifierInstance> {
    let named = |name: &str| ModifierInstance::scripted(name.into(), Formula::of(1.0)).kept_last();
    let mut modifiers = Vec::new();
    if !model.avatar.constraints.is_empty() {
        modifiers.push(named("model_constraints").with(ModelConstraints));
    }
    if with_springs && let Some(springs) = VrmSprings::of_model(model) {
        modifiers.push(named("model_springs").with(springs));
    }
    modifiers
}

/// The joints from `top` down to `bottom`, both included, or `None` if `bottom` is not `top` or below it.
pub(super) fn path_down(skeleton: &Skeleton, top: usize, bottom: usize) -> Option<Vec<usize>> {
    let depth = skeleton.ancestry(bottom).position(|joint| joint == top)?;
    let mut path: Vec<usize> = skeleton.ancestry(bottom).take(depth + 1).collect();
    path.reverse();
    Some(path)
}

fn children(skeleton: &Skeleton, joint: usize) -> impl Iterator<Item = usize> {
    let joints = skeleton.joints();
    (joint + 1..joints.len()).filter(move |&child| joints[child].parent == Some(joint))
}

fn only_child(skeleton: &Skeleton, joint: usize) -> Option<usize> {
    let mut children = children(skeleton, joint);
    match (children.next(), children.next()) {
        (Some(child), None) => Some(child),
        _ => None,
    }
}
