//! Takes mirrored and uneven scale out of a hierarchy, where it would turn rotations the wrong way and shear limbs.
//! What is taken out of a joint goes into the skin, or into a child that holds its rigid meshes, so nothing moves.

use crate::math::nearest_rotation;
use crate::rig::Model;
use glam::{Mat3A, Vec3};

/// A scale whose parts differ by less than this share is even.
const EVEN: f32 = 0.01;

/// By joint, what its matrix is multiplied by to leave an even, positive scale. A mirror is taken out of any rig, and
/// uneven scale out of a humanoid's body, since a creature's or a prop's may be meant to stretch what it carries.
pub fn factors(model: &Model, parents: &[Option<usize>], is_humanoid: bool) -> Vec<Mat3A> {
    let (skeleton, joints) = (&model.skeleton, model.skeleton.joints());
    let (mut bears, mut is_body) = (vec![false; joints.len()], vec![false; joints.len()]);
    let carriers = parents.iter().flatten().copied();
    for joint in carriers.chain(model.skins.iter().flat_map(|skin| &skin.bones).map(|bone| bone.0)) {
        bears[joint] = true;
    }
    for (_, joint) in model.humanoid.roles().take_while(|_| is_humanoid) {
        std::iter::successors(Some(joint), |&joint| parents[joint]).for_each(|above| is_body[above] = true);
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
    let size = matrix.determinant().cbrt();
    let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.normalize_or_zero());
    let factor = matrix.inverse() * Mat3A::from_quat(nearest_rotation(Mat3A::from_cols(x, y, z))) * size;
    (size.is_normal() && factor.is_finite() && !factor.abs_diff_eq(Mat3A::IDENTITY, EVEN / 2.0)).then_some(factor)
}
