//! Model space for a whole pose, quickly. [`Skeleton::matrices`] is the plain form of the same.

use super::layout::{GROUPS_PER_BLOCK, ROWS_PER_BLOCK};
use super::pose::ONES;
use super::{Pose, Skeleton};
use crate::math::{LANES, lanes::Wide, lanes::transpose_halves};
use fearless_simd::{Level, dispatch, f32x4, f32x8, prelude::*};
use glam::{Affine3A, Mat4, Vec4};

/// A joint's matrix as three rows, which is a quarter smaller than by columns.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(16))]
pub struct JointMatrix(pub(super) [[f32; 4]; 3]);

impl JointMatrix {
    pub fn matrix(&self) -> Affine3A {
        let [x, y, z] = self.0.map(Vec4::from);
        Affine3A::from_mat4(Mat4::from_cols(x, y, z, Vec4::W).transpose())
    }
}

impl Skeleton {
    /// Fills `placements`, to a whole number of blocks. False if any of them may not be finite.
    pub fn local_to_model(&self, pose: &Pose, placements: &mut Vec<JointMatrix>) -> bool {
        let placements = self.make_room(placements);
        dispatch!(Level::new(), simd => {
            local(simd, pose, self.rest_pose(), placements);
            onto_parents(simd, &self.links, placements)
        })
    }

    pub(super) fn make_room<'a>(&self, placements: &'a mut Vec<JointMatrix>) -> &'a mut [JointMatrix] {
        let count = self.rest_pose().layout.blocks() * LANES;
        if placements.len() != count {
            *placements = vec![JointMatrix::default(); count];
        }
        placements
    }
}

/// By rows. With no scale it is 1.
#[inline(always)]
pub(super) fn local_matrix<S: Simd>(
    simd: S,
    Wide([tx, ty, tz]): Wide<S, 3>,
    Wide([x, y, z, w]): Wide<S, 4>,
    scale: Option<Wide<S, 3>>,
) -> [Wide<S, 4>; 3] {
    let (x2, y2, z2, one) = (x + x, y + y, z + z, f32x8::splat(simd, 1.0));
    let (wx, wy, wz, less_xx) = (w * x2, w * y2, w * z2, one - x * x2);
    let (yy, zz) = (y * y2, z * z2);
    let mut rows = [
        [one - yy - zz, x.mul_sub(y2, wz), x.mul_add(z2, wy), tx],
        [x.mul_add(y2, wz), less_xx - zz, y.mul_sub(z2, wx), ty],
        [x.mul_sub(z2, wy), y.mul_add(z2, wx), less_xx - yy, tz],
    ];
    if let Some(Wide([sx, sy, sz])) = scale {
        for row in &mut rows {
            *row = [row[0] * sx, row[1] * sy, row[2] * sz, row[3]];
        }
    }
    [Wide(rows[0]), Wide(rows[1]), Wide(rows[2])]
}

#[inline(always)]
fn local<S: Simd>(simd: S, pose: &Pose, at_rest: &Pose, placements: &mut [JointMatrix]) {
    let blocks = pose.rows.as_chunks::<ROWS_PER_BLOCK>().0.iter().zip(at_rest.rows.as_chunks::<ROWS_PER_BLOCK>().0);
    for (block, (placements, (own, rest))) in placements.as_chunks_mut::<LANES>().0.iter_mut().zip(blocks).enumerate() {
        // What is at rest is read from the skeleton, which a whole crowd has in the cache.
        let rows = |group: usize| if pose.moved.has(block * GROUPS_PER_BLOCK + group) { own } else { rest };
        let scaled = if pose.moved.has(block * GROUPS_PER_BLOCK + 2) { pose } else { at_rest };
        let scale = Wide::load(simd, scaled.rows_from(pose.layout.scale_row(block)).unwrap_or(&[ONES; 3]));
        let matrix = local_matrix(simd, Wide::load(simd, &rows(0)[..3]), Wide::load(simd, &rows(1)[3..]), Some(scale));
        for (row, Wide(columns)) in matrix.into_iter().enumerate() {
            for (lane, pair) in transpose_halves(simd, columns).into_iter().enumerate() {
                let (low, high) = pair.split();
                low.store_array(&mut placements[lane].0[row]);
                high.store_array(&mut placements[lane + 4].0[row]);
            }
        }
    }
}

/// `links` pair each joint with its parent, shallowest first, so that neighbours seldom wait for each other.
#[inline(always)]
fn onto_parents<S: Simd>(simd: S, links: &[(u32, Option<u32>)], placements: &mut [JointMatrix]) -> bool {
    let (mut sum, last) = (f32x4::splat(simd, 0.0), f32x4::load_array(simd, [0.0, 0.0, 0.0, 1.0]));
    for &(joint, parent) in links {
        let [x, y, z] = &placements[joint as usize].0;
        let mut rows = [f32x4::load_array_ref(simd, x), f32x4::load_array_ref(simd, y), f32x4::load_array_ref(simd, z)];
        if let Some(parent) = parent {
            let [x, y, z] = rows;
            for (row, above) in rows.iter_mut().zip(&placements[parent as usize].0) {
                *row = x.mul_add(above[0], y.mul_add(above[1], z.mul_add(above[2], last * above[3])));
            }
            for (row, stored) in rows.iter().zip(&mut placements[joint as usize].0) {
                row.store_array(stored);
            }
        }
        sum += rows[0] + rows[1] + rows[2];
    }
    sum.reduce_sum().is_finite()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::Transform;
    use crate::rig::Joint;
    use glam::{Quat, Vec3};

    #[test]
    fn a_slim_pose_is_the_same_as_a_whole_one_before_and_after_a_scale_is_set() {
        let joint = |index: usize| Joint {
            name: index.to_string(),
            parent: index.checked_sub(1),
            rest: Transform { translation: Vec3::Y, ..Transform::IDENTITY },
        };
        let skeleton = Skeleton::new((0..20).map(joint).collect(), Vec::new());
        let (mut whole, mut slim, mut placements) =
            (skeleton.rest_pose().clone(), skeleton.rest_pose().slim(), Vec::new());
        for (scale, bytes, height) in [(1.0, 21 * 32, 20.0), (2.0, 30 * 32, 30.0)] {
            [&mut whole, &mut slim].into_iter().for_each(|pose| pose.set_scale(9, Vec3::splat(scale)));
            assert!(skeleton.local_to_model(&slim, &mut placements) && slim == whole && slim.bits().eq(whole.bits()));
            assert_eq!(
                (slim.bytes(), slim.joint(9), placements[19].matrix().translation.y),
                (bytes, whole.joint(9), height)
            );
        }
    }

    #[test]
    fn lanes_agree_with_plain_matrices() {
        let mut random = fastrand::Rng::with_seed(5);
        let mut vector = || Vec3::from([(); 3].map(|()| random.f32() * 2.0 - 1.0));
        let mut any = || Transform {
            translation: vector(),
            rotation: Quat::from_scaled_axis(vector() * 2.0),
            scale: vector() * 1.2,
        };
        for count in [1, 8, 13, 200_usize] {
            let joint = |index: usize| Joint {
                name: index.to_string(),
                parent: (!index.is_multiple_of(7)).then_some(index / 2),
                rest: any(),
            };
            let skeleton = Skeleton::new((0..count).map(joint).collect(), Vec::new());
            let (mut pose, mut placements) = (skeleton.rest_pose().clone(), Vec::new());
            (0..count).step_by(19).for_each(|joint| pose.set_joint(joint, any()));
            assert!(skeleton.local_to_model(&pose, &mut placements));
            for (own, plain) in placements.iter().zip(skeleton.matrices(&pose, Affine3A::IDENTITY)) {
                assert!(own.matrix().abs_diff_eq(plain, 1e-5), "{own:?} {plain}");
            }
            let mut poses: Vec<Pose> = vec![skeleton.rest_pose().clone(); 4];
            poses.iter_mut().enumerate().for_each(|(index, pose)| pose.set_joint(index * 3 % count, any()));
            let mut abreast = |pose: &Pose| {
                let mut results = vec![Vec::new(); 5];
                let mut jobs: Vec<_> = poses.iter().chain([pose]).zip(&mut results).collect();
                let is_finite = crate::rig::LocalToModelBatch::default().local_to_model(&skeleton, &mut jobs);
                for (pose, result) in jobs.iter().filter(|_| is_finite) {
                    skeleton.local_to_model(pose, &mut placements);
                    assert!((0..count).all(|joint| result[joint].0 == placements[joint].0));
                }
                is_finite
            };
            assert!(abreast(&pose));
            pose.set_scale(count - 1, Vec3::INFINITY);
            assert!(!abreast(&pose));
            assert!(!skeleton.local_to_model(&pose, &mut placements));
        }
    }
}
