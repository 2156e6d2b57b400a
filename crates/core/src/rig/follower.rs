//! Poses the bones of another skeleton, each of which follows one joint or else its own parent.

use super::JointMatrix;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4};
use glam::{Affine3A, Mat4};

/// What one bone's transform comes from.
#[derive(Clone, Copy, Debug)]
pub enum Follower {
    /// A joint.
    Joint {
        /// The joint's index.
        joint: usize,
        /// The bone in the joint's space. None where the two are the same.
        offset: Option<JointMatrix>,
    },
    /// Its parent, from which it stays at rest.
    Parent {
        /// The parent bone's index. A top bone has none.
        parent: Option<usize>,
        /// The bone in its parent's space.
        rest: JointMatrix,
    },
}

/// Writes each bone's 4 by 4 matrix, in columns. `followers` pairs bones with what they follow, parents first. Joints are
/// in `model_space`, and a top bone that has none is in `top_space`.
pub fn follow(
    followers: &[(usize, Follower)],
    joints: &[JointMatrix],
    [model_space, top_space]: [Affine3A; 2],
    bones: &mut [[f32; 16]],
) {
    let [model_space, top_space] = [model_space, top_space].map(|space| Mat4::from(space).to_cols_array());
    dispatch!(Level::new(), simd => {
        let model_space = load(simd, &model_space);
        for (bone, follower) in followers {
            let columns = match follower {
                Follower::Joint { joint, offset: None } => product(model_space, &joints[*joint]),
                Follower::Joint { joint, offset: Some(offset) } => product(product(model_space, &joints[*joint]), offset),
                Follower::Parent { parent: Some(parent), rest } => product(load(simd, &bones[*parent]), rest),
                Follower::Parent { parent: None, rest } => product(load(simd, &top_space), rest),
            };
            for (column, stored) in columns.iter().zip(bones[*bone].as_chunks_mut::<4>().0) {
                column.store_array(stored);
            }
        }
    });
}

#[inline(always)]
fn load<S: Simd>(simd: S, matrix: &[f32; 16]) -> [f32x4<S>; 4] {
    let [x, y, z, w] = bytemuck::cast(*matrix);
    [f32x4::load_array(simd, x), f32x4::load_array(simd, y), f32x4::load_array(simd, z), f32x4::load_array(simd, w)]
}

#[inline(always)]
fn product<S: Simd>([x, y, z, w]: [f32x4<S>; 4], JointMatrix([a, b, c]): &JointMatrix) -> [f32x4<S>; 4] {
    [
        x * a[0] + y * b[0] + z * c[0],
        x * a[1] + y * b[1] + z * c[1],
        x * a[2] + y * b[2] + z * c[2],
        x * a[3] + y * b[3] + z * c[3] + w,
    ]
}
