//! A second look for roles, with the evidence that a skeleton alone lacks: the skin, the bind pose and the clips.

use super::authored::placed_skeleton;
use super::axes::Axis;
use super::bind_pose::BindPose;
use crate::math::Transform;
use crate::rig::{BodyPart, Humanoid, HumanoidPose, Model, Role};
use glam::Vec3;

/// A body that lies along an axis with its feet more than this many leg lengths from 0 may be a bird or a swimmer.
const ON_THE_FLOOR: f32 = 0.3;
/// No bone of one body is longer than this many leg lengths.
const LONGEST_BONE: f32 = 2.0;
/// With one of these empty, the hierarchy has hidden a part of the body.
const CORE: [Role; 8] = [
    Role::HIPS,
    Role::SPINE,
    Role::NECK,
    Role::HEAD,
    Role::LEFT_LOWER_ARM,
    Role::RIGHT_LOWER_ARM,
    Role::LEFT_LOWER_LEG,
    Role::RIGHT_LOWER_LEG,
];
/// With one of these empty, a part may be missing from a body that is otherwise right.
#[rustfmt::skip]
const OUTER: [Role; 10] = [
    Role::LEFT_SHOULDER, Role::RIGHT_SHOULDER, Role::LEFT_HAND, Role::RIGHT_HAND, Role::LEFT_INDEX_PROXIMAL, Role::RIGHT_INDEX_PROXIMAL,
    Role::LEFT_FOOT, Role::RIGHT_FOOT, Role::LEFT_TOES, Role::RIGHT_TOES,
];

/// Fills in roles that the first search, on the skeleton alone, left empty.
pub fn complete(model: &mut Model) {
    if !model.humanoid.is_stated {
        by_names_alone(model);
    }
    if model.humanoid.missing().next().is_some() {
        by_shape(model);
    }
}

/// Takes the roles that names give with no regard to the hierarchy, where they fill a part of the body that has none.
fn by_names_alone(model: &mut Model) {
    let skeleton = &model.skeleton;
    let known = &model.humanoid;
    let is_named_hips =
        |joint: usize| ["hip", "pelvis"].iter().any(|word| skeleton.joints()[joint].name.to_lowercase().contains(word));
    // In a rest pose that is centred on the origin, a root that carries loose legs lies just where hips would.
    let has_root_for_hips =
        known.joint(Role::HIPS).is_some_and(|hips| !is_named_hips(hips) && skeleton.rest_position(hips) == Vec3::ZERO);
    if CORE.iter().chain(&OUTER).all(|role| known.joint(*role).is_some()) && !has_root_for_hips {
        return;
    }
    let counts = bones(model);
    let loose = Humanoid::by_names_alone(skeleton, &counts);
    // Two bodies in one file would be chained into one, which is then out of shape.
    let leg = HumanoidPose { humanoid: &loose, matrices: skeleton.rest_matrices() }.leg_length();
    let fits = |(role, joint): (Role, usize)| {
        loose.parent_joint(role).is_none_or(|parent| {
            let is_near = skeleton.rest_position(joint).distance(skeleton.rest_position(parent)) < LONGEST_BONE * leg;
            is_near && skeleton.common_ancestor(joint, parent) != Some(joint)
        })
    };
    if loose.missing().next().is_some() || !loose.roles().all(fits) {
        return;
    }
    let fills = |role: &Role| known.joint(*role).is_none() && loose.joint(*role).is_some();
    let is_better = CORE.iter().any(fills) || (has_root_for_hips && loose.joint(Role::HIPS).is_some_and(is_named_hips));
    let (first, second) = if is_better { (&loose, known) } else { (known, &loose) };
    if is_better || OUTER.iter().any(fills) {
        // Toes, eyes and the like count even with no weights.
        let is_new = |(role, joint): &(Role, usize)| {
            let is_trunk = [Role::SPINE, Role::CHEST, Role::UPPER_CHEST, Role::NECK].contains(role);
            !is_trunk && first.roles().all(|other| other.0 != *role && other.1 != *joint)
        };
        model.humanoid = Humanoid::given(skeleton, first.roles().chain(second.roles().filter(is_new)));
    }
}

/// Returns, for each joint, whether it is a bone of the body, and not a control or a mesh that is named like one: it
/// has weights, or with no skin it has keys. With neither, every joint counts.
fn bones(model: &Model) -> Vec<bool> {
    let mut is_bone = model.weighted_joints();
    if !is_bone.contains(&true) {
        for joint in model.raw_clips.iter().flat_map(|raw| &raw.tracks).filter_map(|track| track.channel.joint()) {
            is_bone[joint] = true;
        }
    }
    if is_bone.contains(&true) { is_bone } else { vec![true; is_bone.len()] }
}

/// Tries the shape of the bind pose, of the first frame, and of the rest pose with each other axis up.
fn by_shape(model: &mut Model) {
    let skeleton = &model.skeleton;
    let bound = BindPose::of_any(model).map(|bind| bind.pose);
    // A capture's first frame is often a T-pose.
    let first =
        if model.parts.is_empty() { model.motions().first().map(|raw| raw.pose_at(skeleton, 0.0)) } else { None };
    let poses = [Some(skeleton.rest_pose().clone()), bound, first];
    let found = poses.iter().flatten().find_map(|pose| {
        let posed = skeleton.with_rest(pose);
        [Axis::Y, Axis::Z, Axis::NegZ, Axis::X, Axis::NegX].into_iter().find_map(|up| {
            let stood = placed_skeleton(&posed, &Transform { rotation: up.to_y(), ..Transform::IDENTITY });
            let humanoid = model.humanoid.completed_by_shape(&stood)?;
            let posture = HumanoidPose { humanoid: &humanoid, matrices: stood.rest_matrices() };
            let is_on_floor = posture.middle(BodyPart::Foot).y.abs() < ON_THE_FLOOR * posture.leg_length();
            let is_likely = up == Axis::Y || model.parts.is_empty() || is_on_floor;
            (is_likely && posture.is_neutral() && posture.up().y > 0.9).then_some(humanoid)
        })
    });
    if let Some(found) = found {
        model.humanoid = Humanoid::given(skeleton, found.roles());
    }
}
