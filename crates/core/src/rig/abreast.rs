//! Model space for eight poses of one skeleton at once. A joint must wait for its parent, so one pose can't fill the lanes, but
//! eight can. The arithmetic is that of [`Skeleton::place`], and so is the result.

use super::hierarchy::{JointMatrix, local_matrix};
use super::layout::{GROUPS_PER_BLOCK, Groups, ROWS_PER_BLOCK};
use super::pose::ONES;
use super::{Pose, Skeleton};
use crate::math::lanes::{Wide, transpose_halves};
use crate::math::{LANES, Lanes, prefetch};
use fearless_simd::{Level, dispatch, f32x4, f32x8, prelude::*};

/// One joint's matrix in each of the poses, by rows.
type Matrix = [[Lanes; 4]; 3];

/// Holds its scratch memory, so that a steady tick allocates nothing.
#[derive(Default)]
pub struct LocalToModelBatch {
    matrices: Vec<Matrix>,
    /// Where the lanes that no pose fills are written.
    spare: [Vec<JointMatrix>; LANES],
}

impl LocalToModelBatch {
    /// With fewer poses, one at a time is quicker.
    pub const FEWEST: usize = 4;

    /// For one to eight poses. False if any of the placements may not be finite.
    pub fn local_to_model(&mut self, skeleton: &Skeleton, jobs: &mut [(&Pose, &mut Vec<JointMatrix>)]) -> bool {
        let poses = std::array::from_fn(|lane| jobs[lane % jobs.len()].0);
        self.matrices.resize(skeleton.rest_pose().layout.blocks() * LANES, Default::default());
        let (count, mut spare) = (skeleton.joints().len(), self.spare.iter_mut());
        let mut own = jobs.iter_mut().map(|(_, placements)| &mut **placements);
        let targets: [&mut [JointMatrix]; LANES] = std::array::from_fn(|_| {
            own.next().or_else(|| spare.next()).map_or(&mut [][..], |placements| skeleton.make_room(placements))
        });
        dispatch!(Level::new(), simd => {
            compose(simd, skeleton, &poses, &targets, &mut self.matrices);
            hand_out(simd, &self.matrices[..count], targets)
        })
    }
}

/// Some rows of one block, turned from a lane for each joint to a lane for each pose. `lacking` stands in for those
/// that a slim pose does not have.
#[inline(always)]
#[allow(clippy::needless_range_loop)] // As for `Wide`.
fn gather<S: Simd, const N: usize>(
    simd: S,
    poses: &[&Pose; LANES],
    first: usize,
    lacking: Option<&[Lanes; N]>,
    turned: &mut [[Lanes; N]; LANES],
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
                joints[joint].store_array(&mut turned[4 * half + joint][row].0);
            }
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn compose<S: Simd>(
    simd: S,
    skeleton: &Skeleton,
    poses: &[&Pose; LANES],
    targets: &[&mut [JointMatrix]; LANES],
    matrices: &mut [Matrix],
) {
    let rest = skeleton.rest_pose();
    let moved = Groups(poses.iter().fold(0, |moved, pose| moved | pose.moved.0));
    let (mut translations, mut rotations, mut scales) = ([[ONES; 3]; LANES], [[ONES; 4]; LANES], [[ONES; 3]; LANES]);
    for (block, joints) in skeleton.joints().chunks(LANES).enumerate() {
        let group = block * GROUPS_PER_BLOCK;
        let (slides, is_scaled) = (moved.has(group), moved.has(group + 2) || skeleton.is_scaled);
        gather(simd, poses, block * ROWS_PER_BLOCK + 3, None, &mut rotations);
        if slides {
            gather(simd, poses, block * ROWS_PER_BLOCK, None, &mut translations);
        }
        if is_scaled {
            gather(simd, poses, rest.layout.scale_row(block), Some(&[ONES; 3]), &mut scales);
        }
        for (lane, joint) in joints.iter().enumerate().take(LANES) {
            // Memory that is written next arrives a little at a time, while this is computed.
            prefetch(&targets[lane].as_chunks::<LANES>().0[block]);
            let at_rest = joint.rest.translation;
            let at_rest =
                Wide([f32x8::splat(simd, at_rest.x), f32x8::splat(simd, at_rest.y), f32x8::splat(simd, at_rest.z)]);
            let translation = if slides { Wide::load(simd, &translations[lane]) } else { at_rest };
            let scale = if is_scaled { Some(Wide::load(simd, &scales[lane])) } else { None };
            let local = local_matrix(simd, translation, Wide::load(simd, &rotations[lane]), scale);
            let (earlier, later) = matrices.split_at_mut(block * LANES + lane);
            let (own, parent) = (&mut later[0], joint.parent.map(|parent| &earlier[parent]));
            for row in 0..3 {
                let placed = match parent {
                    Some(parent) => {
                        let Wide([a, b, c, d]) = Wide::load(simd, &parent[row]);
                        let mut placed = local[2].scaled(c);
                        placed.0[3] = local[2].0[3].mul_add(c, d);
                        placed.plus_scaled(local[1], b).plus_scaled(local[0], a)
                    }
                    None => local[row],
                };
                placed.store(&mut own[row]);
            }
        }
    }
}

/// False if any is not finite.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
fn hand_out<S: Simd>(simd: S, matrices: &[Matrix], mut targets: [&mut [JointMatrix]; LANES]) -> bool {
    let mut sum = f32x8::splat(simd, 0.0);
    // Lengths that are known to be equal need no check in the loop.
    for lane in 0..LANES {
        targets[lane] = &mut std::mem::take(&mut targets[lane])[..matrices.len()];
    }
    for joint in 0..matrices.len() {
        for row in 0..3 {
            let pairs = transpose_halves(simd, Wide::<S, 4>::load(simd, &matrices[joint][row]).0);
            sum += (pairs[0] + pairs[1]) + (pairs[2] + pairs[3]);
            for lane in 0..4 {
                let (low, high) = pairs[lane].split();
                low.store_array(&mut targets[lane][joint].0[row]);
                high.store_array(&mut targets[lane + 4][joint].0[row]);
            }
        }
    }
    sum.reduce_sum().is_finite()
}
