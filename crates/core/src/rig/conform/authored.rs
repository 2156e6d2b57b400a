//! The skeleton as its file has it, kept beside the one that is played. Clips from other files are matched by name on
//! it, and bakes are written on it.

use super::rebase::Rebase;
use crate::math::Transform;
use crate::rig::{Channel, Pose, RawClip, Skeleton, Track};
use glam::{Mat3A, Quat, Vec3, Vec4};
use serde::{Deserialize, Serialize};

/// A model's skeleton as its file has it, with what conforming did to it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Authored {
    /// The file's skeleton. Its joints have the played skeleton's names and indices.
    pub(in crate::rig) skeleton: Skeleton,
    /// The transform from the file's space to model space, which has no scale.
    pub(in crate::rig) placement: Transform,
    /// `skeleton` in model space.
    pub(in crate::rig) placed: Skeleton,
    /// Each joint's matrix in `placed`, times its factor, is its matrix in the played skeleton.
    pub(in crate::rig) factors: Vec<Mat3A>,
}

/// Which of a model's two skeletons is meant. They have the same joints, with the same indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkeletonKind {
    /// The skeleton with the file's own parents, rest pose and axes.
    Authored,
    /// The conformed skeleton, which poses and clips are for.
    Played,
}

impl Authored {
    /// Returns the map from the played skeleton back to the placed one.
    fn restoring<'a>(&'a self, played: &'a Skeleton) -> Rebase<'a> {
        Rebase::new(played, &self.placed, self.factors.iter().map(Mat3A::inverse).collect())
    }

    /// Converts a pose of the played skeleton to one of the authored skeleton, in model space.
    pub(in crate::rig) fn restore_pose(&self, played: &Skeleton, pose: &Pose) -> Pose {
        self.restoring(played).pose(pose)
    }

    /// Converts a clip for the played skeleton to one for the authored skeleton, in the file's space.
    pub(in crate::rig) fn restore_clip(&self, played: &Skeleton, raw: RawClip) -> RawClip {
        let Transform { translation, rotation, .. } = self.placement;
        let back = Transform {
            translation: rotation.inverse() * -translation,
            rotation: rotation.inverse(),
            scale: Vec3::ONE,
        };
        placed_clip(self.restoring(played).clip(raw), &self.placed, &back)
    }

    /// Converts a clip for the authored skeleton to one for the played skeleton.
    pub(in crate::rig) fn conform_clip(&self, played: &Skeleton, raw: RawClip) -> RawClip {
        let placed = placed_clip(raw, &self.skeleton, &self.placement);
        Rebase::new(&self.placed, played, self.factors.clone()).clip(placed)
    }
}

/// The skeleton with its top joints moved by a transform that has no scale.
pub(super) fn placed_skeleton(skeleton: &Skeleton, placement: &Transform) -> Skeleton {
    skeleton.with_rest(&skeleton.transform_roots(skeleton.rest_pose().clone(), *placement))
}

/// The clip with the keys of the skeleton's top joints moved by a transform that has no scale.
pub(super) fn placed_clip(raw: RawClip, skeleton: &Skeleton, placement: &Transform) -> RawClip {
    if *placement == Transform::IDENTITY {
        return raw;
    }
    let is_top = |joint: usize| skeleton.joints()[joint].parent.is_none();
    let Transform { translation, rotation, .. } = *placement;
    let transform_track = |track: Track| match track.channel {
        Channel::Translation(joint) if is_top(joint) => {
            track.mapped(track.channel, translation.extend(0.0), |value| (rotation * value.truncate()).extend(0.0))
        }
        Channel::Rotation(joint) if is_top(joint) => {
            track.mapped(track.channel, Vec4::ZERO, |value| (rotation * Quat::from_vec4(value)).into())
        }
        _ => track,
    };
    raw.edited(|tracks| tracks.into_iter().map(transform_track).collect())
}
