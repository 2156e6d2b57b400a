//! Local to model: composes a pose's local transforms down the hierarchy, with SIMD.
//!
//! One pose is converted eight joints at a time and then multiplied by its parents. A joint must wait for its parent,
//! so one pose can't fill the lanes in that second step, but eight poses of one skeleton can: see
//! [`LocalToModelBatch`]. Both ways give the same result, and [`Skeleton::matrices`] is the plain scalar form.

use super::layout::{GROUPS_PER_BLOCK, Groups, ROWS_PER_BLOCK};
use super::pose::ONES;
use super::{Pose, Skeleton};
use crate::math::lanes::{Wide, transpose_halves};
use crate::math::{LANES, Lanes, prefetch};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x4, f32x8};
use glam::{Affine3A, Mat4, Vec4};

/// A joint's transform in model space, stored as three rows, which is a quarter smaller than four columns.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(16))]
pub struct JointMatrix(pub(super) [[f32; 4]; 3]);

impl From<Affine3A> for JointMatrix {
    fn from(matrix: Affine3A) -> Self {
        Self([0, 1, 2].map(|row| Mat4::from(matrix).row(row).into()))
    }
}

impl JointMatrix {
    /// Returns the transform as an ordinary matrix.
    pub fn matrix(&self) -> Affine3A {
        let [x, y, z] = self.0.map(Vec4::from);
        Affine3A::from_mat4(Mat4::from_cols(x, y, z, Vec4::W).transpose())
    }
}

/// Converts one pose. See [`Skeleton::local_to_model`].
pub(super) fn convert(skeleton: &Skeleton, pose: &Pose, output: &mut Vec<JointMatrix>) -> bool {
    let output = resize_output(skeleton, output);
    dispatch!(Level::new(), simd => {
    local_matrices(simd, pose, skeleton.rest_pose(), output);
    multiply_by_parents(simd, &skeleton.links, output)
    })
}

/// Resizes the output to a whole number of blocks.
fn resize_output<'a>(skeleton: &Skeleton, output: &'a mut Vec<JointMatrix>) -> &'a mut [JointMatrix] {
    let count = skeleton.rest_pose().layout.blocks() * LANES;
    if output.len() != count {
        *output = vec![JointMatrix::default(); count];
    }
    output
}

/// Builds the rows of eight local matrices from their translations, rotations and scales. A missing scale is 1.
#[inline(always)]
fn local_matrix<S: Simd>(
    simd: S,
    Wide([tx, ty, tz]): Wide<S, 3>,
    Wide([x, y, z, w]): Wide<S, 4>,
    scale: Option<Wide<S, 3>>,
) -> [Wide<S, 4>; 3] {
    let (x2, y2, z2, one) = (x + x, y + y, z + z, f32x8::splat(simd, 1.0));
    let (wx, wy, wz, less_xx) = (w * x2, w * y2, w * z2, one - x * x2);
    let (yy, zz) = (y * y2, z * z2);
    let mut rows = [
        [one - yy - zz, x * y2 - wz, x * z2 + wy, tx],
        [x * y2 + wz, less_xx - zz, y * z2 - wx, ty],
        [x * z2 - wy, y * z2 + wx, less_xx - yy, tz],
    ];
    if let Some(Wide([sx, sy, sz])) = scale {
        for row in &mut rows {
            *row = [row[0] * sx, row[1] * sy, row[2] * sz, row[3]];
        }
    }
    [Wide(rows[0]), Wide(rows[1]), Wide(rows[2])]
}

/// Writes each joint's local matrix.
#[inline(always)]
fn local_matrices<S: Simd>(simd: S, pose: &Pose, at_rest: &Pose, output: &mut [JointMatrix]) {
    let blocks = pose.rows.as_chunks::<ROWS_PER_BLOCK>().0.iter().zip(at_rest.rows.as_chunks::<ROWS_PER_BLOCK>().0);
    for (block, (output, (posed, rest))) in output.as_chunks_mut::<LANES>().0.iter_mut().zip(blocks).enumerate() {
        // What is at rest is read from the skeleton, which a whole crowd has in the cache.
        let rows = |group: usize| if pose.moved.has(block * GROUPS_PER_BLOCK + group) { posed } else { rest };
        let scaled = if pose.moved.has(block * GROUPS_PER_BLOCK + 2) { pose } else { at_rest };
        let scale = Wide::load(simd, scaled.rows_from(pose.layout.scale_row(block)).unwrap_or(&[ONES; 3]));
        let matrix = local_matrix(simd, Wide::load(simd, &rows(0)[..3]), Wide::load(simd, &rows(1)[3..]), Some(scale));
        for (row, Wide(columns)) in matrix.into_iter().enumerate() {
            for (lane, pair) in transpose_halves(simd, columns).into_iter().enumerate() {
                let (low, high) = pair.split();
                low.store_array(&mut output[lane].0[row]);
                high.store_array(&mut output[lane + 4].0[row]);
            }
        }
    }
}

/// Takes local matrices to model space. `links` pairs each joint with its parent, shallowest first, so that neighbours
/// seldom wait for each other. Returns false if any result may not be finite.
#[inline(always)]
fn multiply_by_parents<S: Simd>(simd: S, links: &[(u32, Option<u32>)], output: &mut [JointMatrix]) -> bool {
    let mut sum = f32x4::splat(simd, 0.0);
    let last = f32x4::load_array(simd, [0.0, 0.0, 0.0, 1.0]);
    for &(joint, parent) in links {
        let [x, y, z] = &output[joint as usize].0;
        let mut rows = [f32x4::load_array_ref(simd, x), f32x4::load_array_ref(simd, y), f32x4::load_array_ref(simd, z)];
        if let Some(parent) = parent {
            let [x, y, z] = rows;
            for (row, above) in rows.iter_mut().zip(&output[parent as usize].0) {
                *row = x * above[0] + (y * above[1] + (z * above[2] + last * above[3]));
            }
            for (row, stored) in rows.iter().zip(&mut output[joint as usize].0) {
                row.store_array(stored);
            }
        }
        sum += rows[0] + rows[1] + rows[2];
    }
    sum.reduce_sum().is_finite()
}

/// The rows of one joint's matrix, with a lane for each pose.
type Matrix = [[Lanes; 4]; 3];

/// Converts up to eight poses of one skeleton to model space at once. It keeps its scratch memory, so that a steady
/// tick allocates nothing.
#[derive(Default)]
pub struct LocalToModelBatch {
    matrices: Vec<Matrix>,
    /// Output for the lanes that no pose fills.
    spare: [Vec<JointMatrix>; LANES],
}

impl LocalToModelBatch {
    /// The smallest batch that pays. With fewer poses, [`Skeleton::local_to_model`] on each is quicker.
    pub const MIN_POSES: usize = 4;

    /// Converts one to eight poses, each into the list beside it. Returns false if any matrix may not be finite.
    pub fn local_to_model(&mut self, skeleton: &Skeleton, jobs: &mut [(&Pose, &mut Vec<JointMatrix>)]) -> bool {
        let poses = std::array::from_fn(|lane| jobs[lane % jobs.len()].0);
        self.matrices.resize(skeleton.rest_pose().layout.blocks() * LANES, Default::default());
        let mut spare = self.spare.iter_mut();
        let mut outputs = jobs.iter_mut().map(|(_, output)| &mut **output);
        let targets: [&mut [JointMatrix]; LANES] = std::array::from_fn(|_| {
            outputs.next().or_else(|| spare.next()).map_or(&mut [][..], |output| resize_output(skeleton, output))
        });
        dispatch!(Level::new(), simd => compose(simd, skeleton, &poses, targets, &mut self.matrices))
    }
}

/// Transposes `N` rows of one block from a lane for each joint to a lane for each pose. `lacking` stands in for the
/// scale rows that a slim pose does not have.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // Indexed loops vectorise reliably, as in `Wide`.
fn gather<S: Simd, const N: usize>(
    simd: S,
    poses: &[&Pose; LANES],
    first: usize,
    lacking: Option<&[Lanes; N]>,
    transposed: &mut [[Lanes; N]; LANES],
) {
    let mut rows: [&[Lanes]; LANES] = [&[]; LANES];
    for lane in 0..LANES {
        rows[lane] = match lacking {
            Some(lacking) => poses[lane].rows_from(first).unwrap_or(lacking),
            None => &poses[lane].rows[first..first + N],
        };
    }
    for row in 0..N {
        for half in 0..2 {
            let mut pairs = [f32x8::splat(simd, 0.0); 4];
            for lane in 0..4 {
                let four = |lane: usize| f32x4::load_array_ref(simd, &rows[lane][row].0.as_chunks().0[half]);
                pairs[lane] = four(lane).combine(four(lane + 4));
            }
            let joints = transpose_halves(simd, pairs);
            for joint in 0..4 {
                joints[joint].store_array(&mut transposed[4 * half + joint][row].0);
            }
        }
    }
}

/// Computes every joint's model-space matrix, for all of the poses at once, and transposes the results back into each
/// pose's own list. Returns false if any may not be finite.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn compose<S: Simd>(
    simd: S,
    skeleton: &Skeleton,
    poses: &[&Pose; LANES],
    targets: [&mut [JointMatrix]; LANES],
    matrices: &mut [Matrix],
) -> bool {
    // Lengths that are known to be equal need one check in the loop, and not eight.
    let blocks = skeleton.joints().len().div_ceil(LANES);
    let mut in_blocks: [&mut [[JointMatrix; LANES]]; LANES] = Default::default();
    for (in_blocks, target) in in_blocks.iter_mut().zip(targets) {
        *in_blocks = &mut target.as_chunks_mut().0[..blocks];
        prefetch(&in_blocks[..blocks.min(1)]);
    }
    let targets = in_blocks;
    let mut sum = f32x8::splat(simd, 0.0);
    let rest = skeleton.rest_pose();
    let moved = Groups(poses.iter().fold(0, |moved, pose| moved | pose.moved.0));
    let (mut translations, mut rotations, mut scales) = ([[ONES; 3]; LANES], [[ONES; 4]; LANES], [[ONES; 3]; LANES]);
    for (block, joints) in skeleton.joints().chunks(LANES).enumerate() {
        let group = block * GROUPS_PER_BLOCK;
        let (is_translated, is_scaled) = (moved.has(group), moved.has(group + 2) || skeleton.is_scaled);
        gather(simd, poses, block * ROWS_PER_BLOCK + 3, None, &mut rotations);
        if is_translated {
            gather(simd, poses, block * ROWS_PER_BLOCK, None, &mut translations);
        }
        if is_scaled {
            gather(simd, poses, rest.layout.scale_row(block), Some(&[ONES; 3]), &mut scales);
        }
        for (lane, joint) in joints.iter().enumerate().take(LANES) {
            // Memory that is written next arrives a little at a time, while this is computed.
            if let Some(next) = targets[lane].get(block + 1) {
                prefetch(next);
            }
            let at_rest = joint.rest.translation;
            let at_rest =
                Wide([f32x8::splat(simd, at_rest.x), f32x8::splat(simd, at_rest.y), f32x8::splat(simd, at_rest.z)]);
            let translation = if is_translated { Wide::load(simd, &translations[lane]) } else { at_rest };
            let scale = if is_scaled { Some(Wide::load(simd, &scales[lane])) } else { None };
            let local = local_matrix(simd, translation, Wide::load(simd, &rotations[lane]), scale);
            let (earlier, later) = matrices.split_at_mut(block * LANES + lane);
            let matrix = &mut later[0];
            let parent = joint.parent.map(|parent| &earlier[parent]);
            for row in 0..3 {
                let in_model = match parent {
                    Some(parent) => {
                        let Wide([a, b, c, d]) = Wide::load(simd, &parent[row]);
                        let mut in_model = local[2].scaled(c);
                        in_model.0[3] += d;
                        in_model.plus_scaled(local[1], b).plus_scaled(local[0], a)
                    }
                    None => local[row],
                };
                in_model.store(&mut matrix[row]);
                sum += (in_model.0[0] + in_model.0[1]) + (in_model.0[2] + in_model.0[3]);
                let pairs = transpose_halves(simd, in_model.0);
                for pose in 0..4 {
                    let (low, high) = pairs[pose].split();
                    low.store_array(&mut targets[pose][block][lane].0[row]);
                    high.store_array(&mut targets[pose + 4][block][lane].0[row]);
                }
            }
        }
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
        let mut whole = skeleton.rest_pose().clone();
        let mut slim = skeleton.rest_pose().slim();
        let mut output = Vec::new();
        for (scale, bytes, height) in [(1.0, 21 * 32, 20.0), (2.0, 30 * 32, 30.0)] {
            whole.set_scale(9, Vec3::splat(scale));
            slim.set_scale(9, Vec3::splat(scale));
            assert!(skeleton.local_to_model(&slim, &mut output) && slim == whole && slim.bits().eq(whole.bits()));
            assert_eq!(
                (slim.bytes(), slim.joint(9), output[19].matrix().translation.y),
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
            let mut pose = skeleton.rest_pose().clone();
            let mut output = Vec::new();
            for joint in (0..count).step_by(19) {
                pose.set_joint(joint, any());
            }
            assert!(skeleton.local_to_model(&pose, &mut output));
            for (quick, plain) in output.iter().zip(skeleton.matrices(&pose, Affine3A::IDENTITY)) {
                assert!(quick.matrix().abs_diff_eq(plain, 1e-5), "{quick:?} {plain}");
            }
            let mut poses: Vec<Pose> = vec![skeleton.rest_pose().clone(); 4];
            for (index, pose) in poses.iter_mut().enumerate() {
                pose.set_joint(index * 3 % count, any());
            }
            let mut batched = |pose: &Pose| {
                let mut results = vec![Vec::new(); 5];
                let mut jobs: Vec<_> = poses.iter().chain([pose]).zip(&mut results).collect();
                let is_finite = crate::rig::LocalToModelBatch::default().local_to_model(&skeleton, &mut jobs);
                if !is_finite {
                    return false;
                }
                for (pose, result) in &jobs {
                    skeleton.local_to_model(pose, &mut output);
                    assert!((0..count).all(|joint| result[joint].0 == output[joint].0));
                }
                true
            };
            assert!(batched(&pose));
            pose.set_scale(count - 1, Vec3::INFINITY);
            assert!(!batched(&pose));
            assert!(!skeleton.local_to_model(&pose, &mut output));
        }
    }
}
