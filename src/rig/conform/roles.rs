//! A second look for roles, with the evidence that a skeleton alone lacks: the skin, the bind pose and the clips.

use super::authored::placed_skeleton;
use super::axes::Axis;
use super::bind::BindPose;
use super::posture::Posture;
use crate::math::Transform;
use crate::rig::{Humanoid, Model};

/// Leg lengths. A body that lies along an axis with its feet further from 0 may be a bird or a swimmer.
const ON_THE_FLOOR: f32 = 0.3;
/// Leg lengths. No bone of one body is longer.
const LONGEST_BONE: f32 = 2.0;

pub fn complete(model: &mut Model) {
    if !model.humanoid.is_stated {
        by_names_alone(model);
    }
    if model.humanoid.missing().next().is_some() {
        by_shape(model);
    }
}

/// Takes the roles that names give with no regard to the hierarchy, where more of those move the mesh.
fn by_names_alone(model: &mut Model) {
    let skeleton = &model.skeleton;
    let is_weighted = model.weighted_joints();
    let has_skin = is_weighted.contains(&true);
    let counts = if has_skin { is_weighted } else { vec![true; skeleton.joints().len()] };
    let loose = Humanoid::by_names_alone(skeleton, &counts);
    let score = |humanoid: &Humanoid| humanoid.roles().filter(|(_, joint)| counts[*joint]).count();
    // Two bodies in one file would be chained into one, which is then out of shape.
    let is_shapely = |loose: &Humanoid| {
        let posture = Posture { humanoid: loose, matrices: skeleton.rest_matrices() };
        let reach =
            |(role, joint)| Some(skeleton.rest_place(joint).distance(skeleton.rest_place(loose.carrier(role)?)));
        loose.roles().filter_map(reach).all(|reach| reach < LONGEST_BONE * posture.leg_length())
    };
    if loose.missing().next().is_some() || score(&loose) <= score(&model.humanoid) || !is_shapely(&loose) {
        return;
    }
    // Toes, eyes and the like count even with no weights.
    let is_new = |(role, joint): &(&str, usize)| {
        let is_below = loose.carrier(role).is_some_and(|carrier| skeleton.fork(carrier, *joint) == Some(carrier));
        is_below && loose.roles().all(|other| other.0 != *role && other.1 != *joint)
    };
    model.humanoid = Humanoid::given(skeleton, loose.roles().chain(model.humanoid.roles().filter(is_new)));
}

/// Tries the shape of the bind pose, of the first frame, and of the rest pose with each other axis up.
fn by_shape(model: &mut Model) {
    let skeleton = &model.skeleton;
    let top = model
        .skins
        .iter()
        .max_by_key(|skin| skin.bones.len())
        .and_then(|skin| skin.bones.iter().map(|bone| bone.0).min());
    let bound = top.and_then(|top| BindPose::find(model, top)).map(|bind| bind.pose);
    // A capture's first frame is often a T-pose.
    let first = model.motions().first().filter(|_| model.parts.is_empty()).map(|take| take.pose_at(skeleton, 0.0));
    let poses = [Some(skeleton.rest_pose().clone()), bound, first];
    let found = poses.iter().flatten().find_map(|pose| {
        let posed = skeleton.with_rest(pose);
        [Axis::Y, Axis::Z, Axis::NegZ, Axis::X, Axis::NegX].into_iter().find_map(|up| {
            let stood = placed_skeleton(&posed, &Transform { rotation: up.to_y(), ..Transform::IDENTITY });
            let humanoid = model.humanoid.completed_by_shape(&stood)?;
            let posture = Posture { humanoid: &humanoid, matrices: stood.rest_matrices() };
            let is_on_floor = posture.middle("foot").y.abs() < ON_THE_FLOOR * posture.leg_length();
            let is_likely = up == Axis::Y || model.parts.is_empty() || is_on_floor;
            (is_likely && posture.is_neutral() && posture.up().y > 0.9).then_some(humanoid)
        })
    });
    if let Some(found) = found {
        model.humanoid = Humanoid::given(skeleton, found.roles());
    }
}
