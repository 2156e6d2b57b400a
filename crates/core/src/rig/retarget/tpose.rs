//! Finds the turn that takes each bone from its rest pose to the T-pose: arms out with palms down, legs straight down.
//! The trunk, head, shoulders and feet are taken to rest as they would stand.

use super::body::Body;
use crate::rig::Model;
use glam::{Affine3A, Quat, Vec3};

/// Radians. A knee or elbow bent this far at rest shows which way it hinges.
const BENT: f32 = 0.25;
/// Radians. A slight bend that asks for more roll than this is a styling of the limb, and not its hinge.
const LARGEST_ROLL: f32 = 0.8;
/// Radians. Motion capture skeletons splay their legs past this with the feet tipped along.
const SPLAYED: f32 = 0.25;

/// A model in the pose that is aligned.
pub(super) struct Rig<'a> {
    pub model: &'a Model,
    /// Each joint in model space.
    pub matrices: &'a [Affine3A],
}

/// `standing` turns the rest pose as a whole into character space.
pub(super) fn align(body: &mut Body, rig: &Rig, standing: Quat) {
    for index in 0..body.bones.len() {
        let bone = &body.bones[index];
        let inherited = bone.parent.map_or(standing, |parent| body.bones[parent].to_tpose);
        let part = bone.role.split_once('_').map_or("", |(_, part)| part);
        let aimed = aim(bone.role).zip(direction(body, rig, index));
        let swung = aimed.map_or(inherited, |(aim, own)| Quat::from_rotation_arc(inherited * own, aim) * inherited);
        body.bones[index].to_tpose = match part {
            "upper_arm" => hinged(body, rig, index, swung, Vec3::Z),
            "upper_leg" => hinged(body, rig, index, swung, Vec3::NEG_Z),
            "hand" => palm_down(body, index, swung),
            "foot" if !rig.model.parts.is_empty() || inherited.angle_between(standing) < SPLAYED => standing,
            _ => swung,
        };
    }
}

/// Where a bone points in the T-pose, for those that are straightened.
pub(super) fn aim(role: &str) -> Option<Vec3> {
    let (side, part) = role.split_once('_')?;
    let outward = if side == "left" { Vec3::X } else { Vec3::NEG_X };
    match part.split('_').next_back()? {
        "leg" => Some(Vec3::NEG_Y),
        "arm" | "hand" => Some(outward),
        "proximal" | "intermediate" | "distal" if !part.starts_with("thumb") => Some(outward),
        _ => None,
    }
}

/// Along a bone at rest, in model space.
fn direction(body: &Body, rig: &Rig, index: usize) -> Option<Vec3> {
    let bone = &body.bones[index];
    let end = match bone.role.strip_suffix("_hand") {
        Some(side) => body.bones[body.find(&format!("{side}_middle_proximal"))?].place,
        None => body.next(index).map(|next| body.bones[next].place).or_else(|| tip(rig, bone.joint))?,
    };
    (end - bone.place).try_normalize().filter(|_| end.distance(bone.place) > 1e-3 * body.leg)
}

/// The middle of the joints that a bone with no further role carries.
fn tip(rig: &Rig, joint: usize) -> Option<Vec3> {
    let skeleton = &rig.model.skeleton;
    let is_child = |other: &usize| skeleton.joints()[*other].parent == Some(joint);
    let is_mesh = |other: &usize| rig.model.parts.iter().any(|part| part.joint == *other);
    let children = (joint..skeleton.joints().len()).filter(is_child).filter(|other| !is_mesh(other));
    let places: Vec<Vec3> = children.map(|child| rig.matrices[child].translation.into()).collect();
    (!places.is_empty()).then(|| places.iter().sum::<Vec3>() / places.len() as f32)
}

/// Rolls an upper arm or thigh so that the bone below it bends toward `bends`.
fn hinged(body: &Body, rig: &Rig, index: usize, swung: Quat, bends: Vec3) -> Quat {
    let lower = body.next(index).and_then(|next| direction(body, rig, next)).map(|lower| swung * lower);
    let (Some(axis), Some(lower)) = (aim(body.bones[index].role), lower) else { return swung };
    let (bend, roll) = (lower.angle_between(axis), angle_about(axis, lower, bends));
    let shows_hinge = bend > 3.0 * BENT || (bend > BENT && roll.abs() < LARGEST_ROLL);
    if shows_hinge { Quat::from_axis_angle(axis, roll) * swung } else { swung }
}

/// Rolls a hand so that its knuckles run from the little finger forward.
fn palm_down(body: &Body, index: usize, swung: Quat) -> Quat {
    let role = body.bones[index].role;
    let knuckle = |finger| Some(body.bones[body.find(&role.replace("hand", finger))?].place);
    let (Some(axis), Some(first), Some(last)) =
        (aim(role), knuckle("index_proximal"), knuckle("little_proximal").or(knuckle("ring_proximal")))
    else {
        return swung;
    };
    Quat::from_axis_angle(axis, angle_about(axis, swung * (first - last), Vec3::Z)) * swung
}

/// Radians about a unit axis from one direction to another.
fn angle_about(axis: Vec3, from: Vec3, to: Vec3) -> f32 {
    let (from, to) = (from.reject_from_normalized(axis), to.reject_from_normalized(axis));
    axis.dot(from.cross(to)).atan2(from.dot(to))
}
