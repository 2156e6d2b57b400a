//! The changes that conforming makes to a model. Each leaves the model's own takes playing as they did.

use super::authored::{placed_skeleton, placed_take};
use super::rebase::{Rebase, fitted};
use crate::math::Transform;
use crate::rig::{Channel, Joint, Model, Pose, Skeleton, Track, unique_names};
use glam::{Affine3A, Mat3A, Vec3};

impl Model {
    /// Plays on another skeleton. See [`Rebase`] for `factors`.
    fn move_to(&mut self, skeleton: Skeleton, factors: Vec<Mat3A>) {
        let rebase = Rebase::new(&self.skeleton, &skeleton, factors);
        self.takes = std::mem::take(&mut self.takes).into_iter().map(|take| rebase.take(take)).collect();
        self.skeleton = skeleton;
    }

    pub(super) fn set_rest(&mut self, pose: &Pose) {
        self.move_to(self.skeleton.with_rest(pose), vec![Mat3A::IDENTITY; self.skeleton.joints().len()]);
    }

    /// Moves the rest pose and every take by a transform that has no scale.
    pub(super) fn place(&mut self, placement: &Transform) {
        let takes = std::mem::take(&mut self.takes).into_iter();
        self.takes = takes.map(|take| placed_take(take, &self.skeleton, placement)).collect();
        self.skeleton = placed_skeleton(&self.skeleton, placement);
    }

    /// Gives each joint another parent, which has a lower index, and multiplies its matrix by its factor.
    pub(super) fn relink(&mut self, parents: &[Option<usize>], factors: &[Mat3A]) {
        let (mut joints, mut matrices) = (Vec::<Joint>::new(), Vec::<Affine3A>::new());
        let mut differs: Vec<bool> = Vec::new();
        for (index, joint) in self.skeleton.joints().iter().enumerate() {
            let (parent, own) = (parents[index], self.skeleton.rest_matrices()[index]);
            let above = parent.map_or(Affine3A::IDENTITY, |parent| matrices[parent]);
            let is_changed = |joint: usize| factors[joint] != Mat3A::IDENTITY;
            differs.push(parent != joint.parent || is_changed(index) || parent.is_some_and(|parent| differs[parent]));
            let local = above.inverse() * Affine3A { matrix3: own.matrix3 * factors[index], ..own };
            let signs = Vec3::new(local.matrix3.determinant().signum(), 1.0, 1.0);
            let rest = if differs[index] { Some(fitted(local, signs)).filter(Transform::is_finite) } else { None };
            let rest = rest.unwrap_or(joint.rest);
            matrices.push(above * rest.matrix());
            joints.push(Joint { name: joint.name.clone(), parent, rest });
        }
        for (joint, bind) in self.skins.iter_mut().flat_map(|skin| &mut skin.bones) {
            if factors[*joint] != Mat3A::IDENTITY {
                *bind = Affine3A::from_mat3(factors[*joint].inverse().into()) * *bind;
            }
        }
        self.avatar.rescale(factors, self.humanoid.joint("head"));
        self.move_to(Skeleton::new(joints, self.skeleton.morphs().to_vec()), factors.to_vec());
    }

    /// Moves the rigid meshes of each joint that has a factor to a new last joint below it, which keeps their scale.
    pub(super) fn add_mesh_holders(&mut self, factors: &[Mat3A]) {
        let mut joints = self.skeleton.joints().to_vec();
        for part in &mut self.parts {
            let mut surfaces = self.meshes[part.mesh].surfaces.iter();
            let is_rigid = part.skin.is_none() || surfaces.any(|surface| surface.influences_per_vertex == 0);
            if is_rigid && factors[part.joint] != Mat3A::IDENTITY {
                let name = format!("{} (mesh)", joints[part.joint].name);
                joints.push(Joint { name, parent: Some(part.joint), rest: Transform::IDENTITY });
                part.joint = joints.len() - 1;
            }
        }
        let names = unique_names(joints.iter().map(|joint| Some(joint.name.as_str())));
        joints.iter_mut().zip(names).for_each(|(joint, name)| joint.name = name);
        self.skeleton = Skeleton::new(joints, self.skeleton.morphs().to_vec());
    }

    /// Gives each joint the index that `moved` has at its old one.
    pub(super) fn renumber(&mut self, moved: &[usize]) {
        self.skeleton = renumbered(&self.skeleton, moved);
        self.humanoid.renumber(moved);
        self.avatar.renumber(moved);
        let in_skins = self.skins.iter_mut().flat_map(|skin| &mut skin.bones).map(|bone| &mut bone.0);
        for joint in self.parts.iter_mut().map(|part| &mut part.joint).chain(in_skins) {
            *joint = moved[*joint];
        }
        let channel = |channel: Channel| channel.joint().map_or(channel, |joint| channel.on_joint(moved[joint]));
        for take in std::mem::take(&mut self.takes) {
            let track = |track: Track| Track { channel: channel(track.channel), ..track };
            let mut take = take.edited(|tracks| tracks.into_iter().map(track).collect());
            take.held = take.held.iter().copied().map(channel).collect();
            self.takes.push(take);
        }
    }
}

/// The skeleton with each joint at the index that `moved` has at its old one.
pub(super) fn renumbered(skeleton: &Skeleton, moved: &[usize]) -> Skeleton {
    let mut joints = skeleton.joints().to_vec();
    for (joint, &index) in skeleton.joints().iter().zip(moved) {
        joints[index] = Joint { parent: joint.parent.map(|parent| moved[parent]), ..joint.clone() };
    }
    let mut morphs = skeleton.morphs().to_vec();
    morphs.iter_mut().for_each(|morph| morph.joint = moved[morph.joint]);
    Skeleton::new(joints, morphs)
}
