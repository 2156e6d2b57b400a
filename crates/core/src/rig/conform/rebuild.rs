//! The changes that conforming makes to a model. Each leaves the model's own clips playing as they did.
//!
//! Mirrored and uneven scale is taken out of a hierarchy, where it would turn rotations the wrong way and shear limbs.
//! What is taken out of a joint goes into the skin, or into a child that holds its rigid meshes, so nothing moves.

use super::authored::{placed_clip, placed_skeleton};
use super::rebase::{Rebase, fitted};
use crate::math::{Portable, Transform, nearest_rotation};
use crate::rig::{Channel, Joint, Model, Pose, Role, Skeleton, Track, unique_names};
use glam::{Affine3A, Mat3A, Vec3};

/// Replaces the skeleton, and converts every clip to it. See [`Rebase`] for `factors`.
fn replace_skeleton(model: &mut Model, skeleton: Skeleton, factors: Vec<Mat3A>) {
    let rebase = Rebase::new(&model.skeleton, &skeleton, factors);
    model.raw_clips = std::mem::take(&mut model.raw_clips).into_iter().map(|raw| rebase.clip(raw)).collect();
    model.skeleton = skeleton;
}

pub(super) fn set_rest(model: &mut Model, pose: &Pose) {
    let factors = vec![Mat3A::IDENTITY; model.skeleton.joints().len()];
    replace_skeleton(model, model.skeleton.with_rest(pose), factors);
}

/// Moves the rest pose and every clip by a transform that has no scale.
pub(super) fn transform_all(model: &mut Model, placement: &Transform) {
    let raw_clips = std::mem::take(&mut model.raw_clips).into_iter();
    model.raw_clips = raw_clips.map(|raw| placed_clip(raw, &model.skeleton, placement)).collect();
    model.skeleton = placed_skeleton(&model.skeleton, placement);
}

/// Gives each joint another parent, which has a lower index, and multiplies its matrix by its factor.
pub(super) fn reparent(model: &mut Model, parents: &[Option<usize>], factors: &[Mat3A]) {
    let (mut joints, mut matrices) = (Vec::<Joint>::new(), Vec::<Affine3A>::new());
    let mut differs: Vec<bool> = Vec::new();
    for (index, joint) in model.skeleton.joints().iter().enumerate() {
        let parent = parents[index];
        let rest_matrix = model.skeleton.rest_matrices()[index];
        let above = parent.map_or(Affine3A::IDENTITY, |parent| matrices[parent]);
        let is_changed = |joint: usize| factors[joint] != Mat3A::IDENTITY;
        differs.push(parent != joint.parent || is_changed(index) || parent.is_some_and(|parent| differs[parent]));
        let local = above.inverse() * Affine3A { matrix3: rest_matrix.matrix3 * factors[index], ..rest_matrix };
        let signs = Vec3::new(local.matrix3.determinant().signum(), 1.0, 1.0);
        let rest = if differs[index] { Some(fitted(local, signs)).filter(Transform::is_finite) } else { None };
        let rest = rest.unwrap_or(joint.rest);
        matrices.push(above * rest.matrix());
        joints.push(Joint { name: joint.name.clone(), parent, rest });
    }
    for (joint, bind) in model.skins.iter_mut().flat_map(|skin| &mut skin.bones) {
        if factors[*joint] != Mat3A::IDENTITY {
            *bind = Affine3A::from_mat3(factors[*joint].inverse().into()) * *bind;
        }
    }
    model.avatar.rescale(factors, model.humanoid.joint(Role::HEAD));
    replace_skeleton(model, Skeleton::new(joints, model.skeleton.morphs().to_vec()), factors.to_vec());
}

/// Moves the rigid meshes of each joint that has a factor to a new last joint below it, which keeps their scale.
pub(super) fn add_mesh_holders(model: &mut Model, factors: &[Mat3A]) {
    let mut joints = model.skeleton.joints().to_vec();
    for part in &mut model.parts {
        let mut surfaces = model.meshes[part.mesh].surfaces.iter();
        let is_rigid = part.skin.is_none() || surfaces.any(|surface| surface.influences_per_vertex == 0);
        if is_rigid && factors[part.joint] != Mat3A::IDENTITY {
            let name = format!("{} (mesh)", joints[part.joint].name);
            joints.push(Joint { name, parent: Some(part.joint), rest: Transform::IDENTITY });
            part.joint = joints.len() - 1;
        }
    }
    let names = unique_names(joints.iter().map(|joint| Some(joint.name.as_str())));
    for (joint, name) in joints.iter_mut().zip(names) {
        joint.name = name;
    }
    model.skeleton = Skeleton::new(joints, model.skeleton.morphs().to_vec());
}

/// Changes each joint's index from `old` to `moved[old]`, throughout the model.
pub(super) fn renumber(model: &mut Model, moved: &[usize]) {
    model.skeleton = renumbered(&model.skeleton, moved);
    model.humanoid.renumber(moved);
    model.avatar.renumber(moved);
    let in_skins = model.skins.iter_mut().flat_map(|skin| &mut skin.bones).map(|bone| &mut bone.0);
    for joint in model.parts.iter_mut().map(|part| &mut part.joint).chain(in_skins) {
        *joint = moved[*joint];
    }
    let channel = |channel: Channel| channel.joint().map_or(channel, |joint| channel.on_joint(moved[joint]));
    for raw in std::mem::take(&mut model.raw_clips) {
        let track = |track: Track| Track { channel: channel(track.channel), ..track };
        let mut raw = raw.edited(|tracks| tracks.into_iter().map(track).collect());
        raw.held = raw.held.iter().copied().map(channel).collect();
        model.raw_clips.push(raw);
    }
}

/// The skeleton with each joint at the index that `moved` has at its old one.
pub(super) fn renumbered(skeleton: &Skeleton, moved: &[usize]) -> Skeleton {
    let mut joints = skeleton.joints().to_vec();
    for (joint, &index) in skeleton.joints().iter().zip(moved) {
        joints[index] = Joint { parent: joint.parent.map(|parent| moved[parent]), ..joint.clone() };
    }
    let mut morphs = skeleton.morphs().to_vec();
    for morph in &mut morphs {
        morph.joint = moved[morph.joint];
    }
    Skeleton::new(joints, morphs)
}

/// A scale whose parts differ by less than this fraction is even.
const EVEN: f32 = 0.01;

/// Returns what each joint's matrix must be multiplied by to leave an even, positive scale. A mirror is taken out of
/// any rig. Uneven scale is taken only out of a humanoid's body, since a creature's or a prop's may be meant to stretch
/// what it carries.
pub(super) fn scale_factors(model: &Model, parents: &[Option<usize>], is_humanoid: bool) -> Vec<Mat3A> {
    let skeleton = &model.skeleton;
    let joints = model.skeleton.joints();
    let (mut bears, mut is_body) = (vec![false; joints.len()], vec![false; joints.len()]);
    let with_children = parents.iter().flatten().copied();
    for joint in with_children.chain(model.skins.iter().flat_map(|skin| &skin.bones).map(|bone| bone.0)) {
        bears[joint] = true;
    }
    if is_humanoid {
        for (_, joint) in model.humanoid.roles() {
            for above in std::iter::successors(Some(joint), |&joint| parents[joint]) {
                is_body[above] = true;
            }
        }
    }
    let (mut signs, mut is_evened) = (Vec::<Vec3>::new(), Vec::<bool>::new());
    let mut factors = Vec::with_capacity(joints.len());
    for (index, joint) in joints.iter().enumerate() {
        let matrix = skeleton.rest_matrices()[index].matrix3;
        signs.push(joint.parent.map_or(Vec3::ONE, |parent| signs[parent]) * joint.rest.scale.signum());
        let unmirrored = Mat3A::from_diagonal(signs[index]);
        let evened = evened(matrix * unmirrored).map(|factor| unmirrored * factor);
        let inherits = joint.parent.is_some_and(|parent| is_evened[parent]);
        let evened = if is_body[index] || inherits { evened } else { None };
        is_evened.push(evened.is_some());
        // The scale of a joint that bears nothing acts on its own meshes alone.
        factors.push(if bears[index] { evened.unwrap_or(unmirrored) } else { Mat3A::IDENTITY });
    }
    factors
}

/// What a matrix is multiplied by to leave a rotation and an even scale, unless that is all it has.
fn evened(matrix: Mat3A) -> Option<Mat3A> {
    let size = matrix.determinant().portable_cbrt();
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.normalize_or_zero());
    let factor = matrix.inverse() * Mat3A::from_quat(nearest_rotation(Mat3A::from_cols(x, y, z))) * size;
    (size.is_normal() && factor.is_finite() && !factor.abs_diff_eq(Mat3A::IDENTITY, EVEN / 2.0)).then_some(factor)
}
