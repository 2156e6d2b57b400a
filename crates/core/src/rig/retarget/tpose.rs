//! Finds the rotation that takes each bone from its rest pose to the T-pose: arms out with palms down, legs straight
//! down. The trunk, head, shoulders and feet are taken to rest as they would stand.

use super::body::Body;
use crate::math::Portable;
use crate::rig::{BodyPart, Model, Role, Side};
use glam::{Affine3A, Quat, Vec3};

/// A knee or elbow that is bent this many radians at rest shows which way it hinges.
const BENT: f32 = 0.25;
/// A slight bend that asks for more than this many radians of roll is a styling of the limb, and not its hinge.
const LARGEST_ROLL: f32 = 0.8;
/// Motion capture skeletons splay their legs past this many radians, with the feet tipped along.
const SPLAYED: f32 = 0.25;

/// A model in the pose that is aligned.
pub(super) struct Rig<'a> {
    pub model: &'a Model,
    /// Each joint in model space.
    pub matrices: &'a [Affine3A],
}

/// Sets each bone's `to_tpose`. `standing` rotates the rest pose as a whole into character space.
pub(super) fn align(body: &mut Body, rig: &Rig, standing: Quat) {
    for index in 0..body.bones.len() {
        let bone = &body.bones[index];
        let inherited = bone.parent.map_or(standing, |parent| body.bones[parent].to_tpose);
        let part = bone.role.part();
        let aimed = aim(bone.role).zip(direction(body, rig, index));
        let swung =
            aimed.map_or(inherited, |(aim, actual)| Quat::from_rotation_arc(inherited * actual, aim) * inherited);
        body.bones[index].to_tpose = match part {
            BodyPart::UpperArm => hinged(body, rig, index, swung, Vec3::Z),
            BodyPart::UpperLeg => hinged(body, rig, index, swung, Vec3::NEG_Z),
            BodyPart::Hand => palm_down(body, index, swung),
            BodyPart::Foot if !rig.model.parts.is_empty() || inherited.angle_between(standing) < SPLAYED => standing,
            _ => swung,
        };
    }
}

/// Where a bone points in the T-pose, for those that are straightened.
pub(super) fn aim(role: Role) -> Option<Vec3> {
    let outward = if role.side()? == Side::Left { Vec3::X } else { Vec3::NEG_X };
    match role.part() {
        BodyPart::UpperLeg | BodyPart::LowerLeg => Some(Vec3::NEG_Y),
        BodyPart::UpperArm | BodyPart::LowerArm | BodyPart::Hand => Some(outward),
        part if part.is_finger() && !BodyPart::FINGERS[0].contains(&part) => Some(outward),
        _ => None,
    }
}

/// Returns the unit direction along a bone at rest, in model space.
fn direction(body: &Body, rig: &Rig, index: usize) -> Option<Vec3> {
    let bone = &body.bones[index];
    let end = match (bone.role.part(), bone.role.side()) {
        (BodyPart::Hand, Some(side)) => body.bones[body.find(BodyPart::MiddleProximal.on(side))?].position,
        _ => body.next(index).map(|next| body.bones[next].position).or_else(|| tip(rig, bone.joint))?,
    };
    if end.distance(bone.position) > 1e-3 * body.leg { (end - bone.position).try_normalize() } else { None }
}

/// The middle of the joints that a bone with no further role carries.
fn tip(rig: &Rig, joint: usize) -> Option<Vec3> {
    let skeleton = &rig.model.skeleton;
    let is_child = |other: &usize| skeleton.joints()[*other].parent == Some(joint);
    let is_mesh = |other: &usize| rig.model.parts.iter().any(|part| part.joint == *other);
    let children = (joint..skeleton.joints().len()).filter(is_child).filter(|other| !is_mesh(other));
    let positions: Vec<Vec3> = children.map(|child| rig.matrices[child].translation.into()).collect();
    (!positions.is_empty()).then(|| positions.iter().sum::<Vec3>() / positions.len() as f32)
}

/// Rolls an upper arm or thigh so that the bone below it bends toward `bends`.
fn hinged(body: &Body, rig: &Rig, index: usize, swung: Quat, bends: Vec3) -> Quat {
    let lower = body.next(index).and_then(|next| direction(body, rig, next)).map(|lower| swung * lower);
    let (Some(axis), Some(lower)) = (aim(body.bones[index].role), lower) else { return swung };
    let bend = lower.angle_between(axis);
    let roll = angle_about(axis, lower, bends);
    let shows_hinge = bend > 3.0 * BENT || (bend > BENT && roll.abs() < LARGEST_ROLL);
    if shows_hinge { Quat::from_axis_angle(axis, roll) * swung } else { swung }
}

/// Rolls a hand so that its knuckles run from the little finger forward.
fn palm_down(body: &Body, index: usize, swung: Quat) -> Quat {
    let role = body.bones[index].role;
    let knuckle = |finger: BodyPart| Some(body.bones[body.find(finger.on(role.side()?))?].position);
    let (Some(axis), Some(first), Some(last)) = (
        aim(role),
        knuckle(BodyPart::IndexProximal),
        knuckle(BodyPart::LittleProximal).or(knuckle(BodyPart::RingProximal)),
    ) else {
        return swung;
    };
    Quat::from_axis_angle(axis, angle_about(axis, swung * (first - last), Vec3::Z)) * swung
}

/// Radians about a unit axis from one direction to another.
fn angle_about(axis: Vec3, from: Vec3, to: Vec3) -> f32 {
    let (from, to) = (from.reject_from_normalized(axis), to.reject_from_normalized(axis));
    axis.dot(from.cross(to)).portable_atan2(from.dot(to))
}
