//! The skeleton as its file has it, kept beside the one that is played. Clips from other files are matched by name on
//! it, and bakes are written on it.

use super::rebase::Rebase;
use crate::math::Transform;
use crate::rig::{Channel, Model, Pose, RawClip, Skeleton, Track};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec4};
use std::borrow::Cow;

#[derive(Debug)]
pub struct Authored {
    /// Its joints have the played skeleton's names and indices.
    pub(super) skeleton: Skeleton,
    /// From the file's space to model space, with no scale.
    pub(super) placement: Transform,
    /// `skeleton` in model space.
    pub(super) placed: Skeleton,
    /// By joint: its matrix in `placed`, times this, is its matrix in the played skeleton.
    pub(super) factors: Vec<Mat3A>,
}

/// Which of a model's two skeletons is meant. They have the same joints, with the same indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rigging {
    /// With the file's own parents, rest pose and axes.
    Authored,
    Played,
}

impl Authored {
    fn restoring<'a>(&'a self, played: &'a Skeleton) -> Rebase<'a> {
        Rebase::new(played, &self.placed, self.factors.iter().map(Mat3A::inverse).collect())
    }
}

impl Model {
    fn authored_for(&self, rigging: Rigging) -> Option<&Authored> {
        if rigging == Rigging::Authored { self.authored.as_deref() } else { None }
    }

    pub fn skeleton_for(&self, rigging: Rigging) -> &Skeleton {
        self.authored_for(rigging).map_or(&self.skeleton, |authored| &authored.skeleton)
    }

    /// From the file's space to model space, with no scale.
    pub fn placement(&self) -> Transform {
        self.authored.as_ref().map_or(Transform::IDENTITY, |authored| authored.placement)
    }

    /// A pose of the played skeleton as one of the authored skeleton, with every joint in the same place in model space.
    pub fn authored_pose<'a>(&self, pose: &'a Pose) -> Cow<'a, Pose> {
        self.authored
            .as_ref()
            .map_or(Cow::Borrowed(pose), |authored| Cow::Owned(authored.restoring(&self.skeleton).pose(pose)))
    }

    /// A played joint's matrix, with the mirror or the uneven scale that the file's own bind matrix expects.
    pub fn authored_matrix(&self, joint: usize, matrix: Affine3A) -> Affine3A {
        let factor = self.authored.as_ref().map(|authored| authored.factors[joint]);
        factor.map_or(matrix, |factor| Affine3A { matrix3: matrix.matrix3 * factor.inverse(), ..matrix })
    }

    /// A bone's bind matrix for either skeleton.
    pub fn bind_for(&self, rigging: Rigging, joint: usize, bind: Affine3A) -> Affine3A {
        self.authored_for(rigging).map_or(bind, |authored| Affine3A::from_mat3(authored.factors[joint].into()) * bind)
    }

    /// One of this model's takes, as its file has it.
    pub fn authored_take(&self, take: &RawClip) -> RawClip {
        let copy = take.with_own_tracks(take.tracks.clone());
        let Some(authored) = &self.authored else { return copy };
        let Transform { translation, rotation, .. } = authored.placement;
        let back = Transform {
            translation: rotation.inverse() * -translation,
            rotation: rotation.inverse(),
            scale: Vec3::ONE,
        };
        placed_take(authored.restoring(&self.skeleton).take(copy), &authored.placed, &back)
    }

    /// A take for the authored skeleton, as one for the played skeleton.
    pub(in crate::rig) fn played_take(&self, take: RawClip) -> RawClip {
        let Some(authored) = &self.authored else { return take };
        let placed = placed_take(take, &authored.skeleton, &authored.placement);
        Rebase::new(&authored.placed, &self.skeleton, authored.factors.clone()).take(placed)
    }
}

/// The skeleton with its top joints moved by a transform that has no scale.
pub(super) fn placed_skeleton(skeleton: &Skeleton, placement: &Transform) -> Skeleton {
    skeleton.with_rest(&skeleton.placed(skeleton.rest_pose().clone(), *placement))
}

/// The take with the keys of the skeleton's top joints moved by a transform that has no scale.
pub(super) fn placed_take(take: RawClip, skeleton: &Skeleton, placement: &Transform) -> RawClip {
    if *placement == Transform::IDENTITY {
        return take;
    }
    let is_top = |joint: usize| skeleton.joints()[joint].parent.is_none();
    let Transform { translation, rotation, .. } = *placement;
    let place = |track: Track| match track.channel {
        Channel::Translation(joint) if is_top(joint) => {
            track.mapped(track.channel, translation.extend(0.0), |value| (rotation * value.truncate()).extend(0.0))
        }
        Channel::Rotation(joint) if is_top(joint) => {
            track.mapped(track.channel, Vec4::ZERO, |value| (rotation * Quat::from_vec4(value)).into())
        }
        _ => track,
    };
    take.edited(|tracks| tracks.into_iter().map(place).collect())
}
