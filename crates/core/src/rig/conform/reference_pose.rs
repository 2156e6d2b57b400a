//! Makes a standing pose for a humanoid whose file has none: one with offsets that lie along each bone, or with a frame
//! of animation at rest and no skin. It also levels the feet of a captured skeleton, which are rarely flat at rest.

use super::evidence::Frame;
use crate::math::{Portable, rotation_from_matrix};
use crate::rig::retarget::tpose_rotations;
use crate::rig::{BodyPart, HumanoidPose, Leg, Model, Pose, Role, Side};
use glam::{Affine3A, Mat3, Mat3A, Quat, Vec3, Vec4};

/// Bones that the clips hold this many radians from their rest, on average, were never meant to rest that way.
const NEVER_AT_REST: f32 = 1.0;
/// A standing foot that tips more than this many radians from a sound rest is on its toes.
const LARGEST_TILT: f32 = 0.5;
/// A foot is taken to be flat in at most this fraction of the frames.
const FLAT_FRACTION: f32 = 0.12;
/// A flat foot may be this many leg lengths a second less still than in its stillest frame. A runner's is flat for a
/// moment only.
const FLAT_MARGIN: f32 = 0.5;
/// How much a foot's height counts against its being flat, beside its speed. The unit is one over seconds.
const HEIGHT_WEIGHT: f32 = 5.0;

/// Whether the frames show a trunk, head or thigh that is nowhere near its rest.
pub fn contradicts_rest(model: &Model, frames: &[&Frame]) -> bool {
    let roles = [
        Role::SPINE,
        Role::CHEST,
        Role::UPPER_CHEST,
        Role::NECK,
        Role::HEAD,
        Role::LEFT_UPPER_LEG,
        Role::RIGHT_UPPER_LEG,
    ];
    let Some(hips) = model.humanoid.joint(Role::HIPS) else { return false };
    if frames.is_empty() {
        return false;
    }
    let from_hips = |matrices: &[Affine3A], joint: usize| {
        rotation_from_matrix(matrices[hips].matrix3.inverse() * matrices[joint].matrix3)
    };
    roles.into_iter().filter_map(|role| model.humanoid.joint(role)).any(|joint| {
        let mean = mean_rotation(frames.iter().map(|frame| from_hips(&frame.matrices, joint)));
        mean.angle_between(from_hips(model.skeleton.rest_matrices(), joint)) > NEVER_AT_REST
    })
}

/// A T-pose with the trunk as the frames hold it on average, set upright. It faces +Z. The frames have +Y up.
pub fn from_frames(model: &Model, frames: &[&Frame]) -> Pose {
    let skeleton = &model.skeleton;
    let humanoid = &model.humanoid;
    let mut pose = skeleton.rest_pose().clone();
    let body = match humanoid.joint(Role::HIPS) {
        Some(hips) if !frames.is_empty() => skeleton.subtree(hips),
        _ => Vec::new(),
    };
    for (joint, _) in body.into_iter().skip(1) {
        pose.set_rotation(joint, mean_rotation(frames.iter().map(|frame| frame.pose.rotation(joint))));
        let translations = frames.iter().map(|frame| frame.pose.translation(joint) - pose.translation(joint));
        pose.set_translation(joint, pose.translation(joint) + translations.sum::<Vec3>() / frames.len() as f32);
    }
    let matrices = skeleton.matrices(&pose, Affine3A::IDENTITY);
    let posture = HumanoidPose { humanoid, matrices: &matrices };
    let top =
        posture.position(Role::NECK).or(posture.position(Role::HEAD)).unwrap_or(posture.middle(BodyPart::UpperArm));
    let up = (top - posture.middle(BodyPart::UpperLeg)).normalize_or(Vec3::Y);
    let left = posture.left().reject_from_normalized(up).normalize_or(up.any_orthonormal_vector());
    let standing = Quat::from_mat3(&Mat3::from_cols(left, up, left.cross(up))).inverse();
    let mut rotations = tpose_rotations(model, &matrices, standing);
    let upright: Vec<&Frame> = frames.iter().copied().filter(|frame| frame.stands(humanoid, Vec3::Y)).collect();
    // People look ahead however they lean, so the head's own average is level.
    if let Some((head, up)) = humanoid.joint(Role::HEAD).and_then(|head| Some((head, local_up(&upright, head)?))) {
        let tilt = level(rotations[head].unwrap_or_default() * rotation_from_matrix(matrices[head].matrix3) * up);
        for (joint, _) in skeleton.subtree(head) {
            rotations[joint] = rotations[joint].map(|rotation| tilt * rotation);
        }
    }
    for side in Side::BOTH {
        let Some(foot) = Foot::of(model, side) else { continue };
        let shin = humanoid.joint(BodyPart::LowerLeg.on(side)).and_then(|shin| rotations[shin]);
        for joint in foot.joints() {
            rotations[joint] = shin;
        }
        foot.flatten(&upright, &matrices, &mut rotations, false);
        foot.point_ahead(&matrices, &mut rotations);
    }
    rotated(model, pose, &matrices, &rotations)
}

/// The rest pose with straight legs, and with feet as flat as they are when they stand in the frames. The rest pose and
/// the frames have +Y up, and `facing` takes +Z to the way that the rest pose faces.
pub fn with_level_feet(model: &Model, frames: &[&Frame], facing: Quat) -> Pose {
    let skeleton = &model.skeleton;
    let matrices = model.skeleton.rest_matrices();
    let all = tpose_rotations(model, matrices, facing.inverse());
    let mut rotations = vec![None; all.len()];
    for joint in BodyPart::LEG.into_iter().filter_map(|part| model.humanoid.pair(part)).flatten() {
        rotations[joint] = all[joint].map(|rotation| facing * rotation);
    }
    for foot in Side::BOTH.into_iter().filter_map(|side| Foot::of(model, side)) {
        foot.flatten(frames, matrices, &mut rotations, true);
    }
    rotated(model, skeleton.rest_pose().clone(), matrices, &rotations)
}

/// One foot that is being levelled.
struct Foot {
    ankle: usize,
    toes: Option<usize>,
    /// The toes, or an end marker in their position.
    tip: Option<usize>,
    /// Thigh plus shin, in model units.
    leg: f32,
}

impl Foot {
    fn of(model: &Model, side: Side) -> Option<Self> {
        let Leg { ankle, toes, .. } = Leg::humanoid(model, side).filter(|leg| leg.has_foot)?;
        let marker = || model.skeleton.joints().iter().position(|joint| joint.parent == Some(ankle));
        let leg = HumanoidPose { humanoid: &model.humanoid, matrices: model.skeleton.rest_matrices() }.leg_length();
        Some(Self { ankle, toes, tip: toes.or_else(marker), leg })
    }

    fn joints(&self) -> impl Iterator<Item = usize> + use<> {
        [Some(self.ankle), self.toes].into_iter().flatten()
    }

    /// Returns the unit direction from the ankle to the tip, once the foot is rotated.
    fn along(&self, matrices: &[Affine3A], rotations: &[Option<Quat>]) -> Option<Vec3> {
        let span = Vec3::from(matrices[self.tip?].translation - matrices[self.ankle].translation);
        (rotations[self.ankle]? * span).try_normalize()
    }

    /// The frames in which it is lowest and turns least. Its speed over the ground says nothing in a clip that is in
    /// place.
    fn flat_frames<'a>(&self, frames: &[&'a Frame]) -> Vec<&'a Frame> {
        let unrest = |frame: &Frame| {
            let (ankle, tip) = (frame.velocities[self.ankle], frame.velocities[self.tip.unwrap_or(self.ankle)]);
            ankle.y.abs() + ankle.distance(tip) + HEIGHT_WEIGHT * frame.position(self.ankle).y
        };
        let mut flat = frames.to_vec();
        flat.sort_by(|a, b| unrest(a).total_cmp(&unrest(b)));
        flat.truncate((FLAT_FRACTION * frames.len() as f32).ceil() as usize);
        let least = flat.first().map_or(0.0, |frame| unrest(frame));
        flat.retain(|frame| unrest(frame) <= least + FLAT_MARGIN * self.leg);
        flat
    }

    /// Adds to the rotations of ankle and toes, so that each is level. `trusts_rest` bounds how far, where the foot
    /// rests as a foot can stand.
    fn flatten(&self, frames: &[&Frame], matrices: &[Affine3A], rotations: &mut [Option<Quat>], trusts_rest: bool) {
        let flat = self.flat_frames(frames);
        let can_stand = self.along(matrices, rotations).is_none_or(|along| (-0.85..0.2).contains(&along.y));
        let is_bounded = trusts_rest && can_stand;
        let mut correction = Quat::IDENTITY;
        for joint in self.joints() {
            let Some((rotation, up)) = rotations[joint].zip(local_up(&flat, joint)) else { continue };
            let up = correction * rotation * rotation_from_matrix(matrices[joint].matrix3) * up;
            if !is_bounded || up.angle_between(Vec3::Y) < LARGEST_TILT {
                correction = level(up) * correction;
            }
            rotations[joint] = Some(correction * rotation);
        }
    }

    fn point_ahead(&self, matrices: &[Affine3A], rotations: &mut [Option<Quat>]) {
        if let Some(along) = self.along(matrices, rotations).filter(|along| along.y > -0.95) {
            let yaw = Quat::from_rotation_y(-along.x.portable_atan2(along.z));
            for joint in self.joints() {
                rotations[joint] = rotations[joint].map(|rotation| yaw * rotation);
            }
        }
    }
}

/// The rotation that makes a unit vector point up.
fn level(up: Vec3) -> Quat {
    Quat::from_rotation_arc(up.normalize_or(Vec3::Y), Vec3::Y)
}

/// Which way is up in a joint's own space, on average.
fn local_up(frames: &[&Frame], joint: usize) -> Option<Vec3> {
    frames
        .iter()
        .map(|frame| rotation_from_matrix(frame.matrices[joint].matrix3).inverse() * Vec3::Y)
        .sum::<Vec3>()
        .try_normalize()
}

fn mean_rotation(rotations: impl Iterator<Item = Quat>) -> Quat {
    let add = |sum: Vec4, next: Vec4| sum + if sum.dot(next) < 0.0 { -next } else { next };
    Quat::from_vec4(rotations.map(Vec4::from).fold(Vec4::ZERO, add).normalize_or(Vec4::W))
}

/// Applies rotations in model space to the joints that have one. `matrices` is `pose` in model space. The other joints
/// follow their parents.
fn rotated(model: &Model, mut pose: Pose, matrices: &[Affine3A], rotations: &[Option<Quat>]) -> Pose {
    let mut placed: Vec<Mat3A> = Vec::with_capacity(matrices.len());
    for (index, joint) in model.skeleton.joints().iter().enumerate() {
        let parent = joint.parent.map_or(Mat3A::IDENTITY, |parent| placed[parent]);
        if let Some(rotation) = rotations[index] {
            pose.set_rotation(
                index,
                rotation_from_matrix(parent.inverse() * Mat3A::from_quat(rotation) * matrices[index].matrix3),
            );
        }
        placed.push(parent * pose.joint(index).matrix().matrix3);
    }
    pose
}
