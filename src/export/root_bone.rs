//! Puts a clip's travel on the skeleton's top bone, which is where Unreal and Godot look for root motion.

use glam::{Affine3A, Vec4};
use moonrig_core::math::Transform;
use moonrig_core::rig::{Channel, Interpolation, Model, Pose, Role, Skeleton, SkeletonKind, Track};
use std::sync::Arc;

/// The bone that carries the travel.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RootBone {
    /// The rig's own joint, which is above all of its other bones and moves no vertex itself.
    Own(usize),
    /// A new bone at the origin, above everything. Its node comes straight after the joints' nodes.
    Added,
}

impl RootBone {
    pub fn of(model: &Model, rigging: SkeletonKind) -> Self {
        let skeleton = model.skeleton_for(rigging);
        let bones = || model.skins.iter().flat_map(|skin| &skin.bones).map(|(joint, _)| *joint);
        let is_root = |top: &usize| {
            Some(*top) != model.humanoid.joint(Role::HIPS)
                && !model.weighted_joints()[*top]
                && bones().all(|bone| skeleton.ancestry(bone).any(|above| above == *top))
        };
        bones().min().filter(is_root).map_or(Self::Added, Self::Own)
    }

    /// The bone's name in the file.
    pub fn name(self, skeleton: &Skeleton) -> String {
        let Self::Own(joint) = self else {
            // Unreal does not tell names apart by their case.
            let is_free = |name: &String| skeleton.joints().iter().all(|joint| !joint.name.eq_ignore_ascii_case(name));
            let mut names = (1..).map(|count| if count == 1 { "root".into() } else { format!("root_{count}") });
            return names.find(is_free).unwrap_or_default();
        };
        skeleton.joints()[joint].name.clone()
    }

    /// Moves each pose by its frame's `travel`, which has no scale. A rig's own bone is moved in the poses, and an added
    /// one by the tracks that are returned.
    pub fn carry(
        self,
        skeleton: &Skeleton,
        poses: &mut [Pose],
        times: &Arc<[f32]>,
        travel: &[Transform],
    ) -> Vec<Track> {
        let Self::Own(bone) = self else {
            let node = skeleton.joints().len();
            let track = |channel, value: fn(&Transform) -> Vec4| Track {
                channel,
                interpolation: Interpolation::Linear,
                times: times.clone(),
                values: travel.iter().map(value).collect(),
            };
            return vec![
                track(Channel::Translation(node), |moved| moved.translation.extend(0.0)),
                track(Channel::Rotation(node), |moved| moved.rotation.into()),
            ];
        };
        for (pose, moved) in poses.iter_mut().zip(travel) {
            let parent =
                skeleton.joints()[bone].parent.map_or(Affine3A::IDENTITY, |parent| skeleton.matrix_of(pose, parent));
            let (_, rotation, translation) =
                (parent.inverse() * moved.matrix() * parent).to_scale_rotation_translation();
            pose.set_joint(bone, Transform { translation, rotation, ..Transform::IDENTITY }.then(&pose.joint(bone)));
        }
        Vec::new()
    }
}
