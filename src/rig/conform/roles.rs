//! A second look for roles, in a rig whose names say too little and whose rest pose does not stand upright.

use super::authored::placed_skeleton;
use super::axes::Axis;
use super::bind::BindPose;
use super::posture::Posture;
use crate::math::Transform;
use crate::rig::{Humanoid, Model};

/// Leg lengths. A body that lies along an axis with its feet further from 0 may be a bird or a swimmer.
const ON_THE_FLOOR: f32 = 0.3;

/// Tries the shape of the bind pose, of the first frame, and of the rest pose with each other axis up.
pub fn complete(model: &mut Model) {
    if model.humanoid.missing().next().is_none() {
        return;
    }
    let skeleton = &model.skeleton;
    let top = model.skins.iter().max_by_key(|skin| skin.bones.len()).and_then(|skin| skin.bones.iter().map(|bone| bone.0).min());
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
