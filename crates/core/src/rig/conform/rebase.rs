//! Moves poses and clips between two skeletons that have the same joints, but other parents or other scales.
//!
//! Every joint keeps its position in model space exactly. Its rotation and scale are the nearest that need no shear.

use crate::math::{Transform, nearest_rotation};
use crate::rig::{Channel, Interpolation, Pose, RawClip, Skeleton, Track};
use glam::{Affine3A, Mat3A, Vec3, Vec4};
use indexmap::IndexMap;
use std::collections::HashMap;
use std::sync::Arc;

/// Keys more than this many seconds apart get frames between them, since a joint that changes its parent moves in arcs.
const LONGEST_GAP: f32 = 1.0 / 20.0;
const FILLING_RATE: f32 = 60.0;
/// The most frames that are added to a clip, so that two keys an hour apart stay small.
const MAX_ADDED_FRAMES: f32 = 4096.0;
/// Seconds before a stepped key at which the old value has its last frame.
const BEFORE_A_STEP: f32 = 1e-4;
/// Values that differ by less than this fraction of their size are one value.
const SAME: f32 = 1e-5;

/// The map from one skeleton to another with the same joints.
pub struct Rebase<'a> {
    from: &'a Skeleton,
    to: &'a Skeleton,
    /// Each joint's matrix in `from`, times its factor, is its matrix in `to`.
    factors: Vec<Mat3A>,
    /// The joints whose local transforms may differ, parents first.
    solved: Vec<usize>,
}

impl<'a> Rebase<'a> {
    pub fn new(from: &'a Skeleton, to: &'a Skeleton, factors: Vec<Mat3A>) -> Self {
        let mut differs: Vec<bool> = Vec::with_capacity(factors.len());
        for (index, joint) in to.joints().iter().enumerate() {
            let is_changed = joint.parent != from.joints()[index].parent || factors[index] != Mat3A::IDENTITY;
            differs.push(is_changed || joint.parent.is_some_and(|parent| differs[parent]));
        }
        Self { from, to, solved: (0..factors.len()).filter(|&joint| differs[joint]).collect(), factors }
    }

    /// Converts a pose of `from` to one of `to`.
    pub fn pose(&self, pose: &Pose) -> Pose {
        let mut result = pose.clone();
        if self.solved.is_empty() {
            return result;
        }
        let mut matrices = self.from.matrices(pose, Affine3A::IDENTITY);
        for &index in &self.solved {
            let joint = &self.to.joints()[index];
            let parent = joint.parent.map_or(Affine3A::IDENTITY, |parent| matrices[parent]);
            let wanted = Affine3A { matrix3: matrices[index].matrix3 * self.factors[index], ..matrices[index] };
            // Below a parent that is scaled to nothing, any transform will do.
            let local = Some(fitted(parent.inverse() * wanted, joint.rest.scale.signum())).filter(Transform::is_finite);
            let local = local.unwrap_or(joint.rest);
            result.set_joint(index, local);
            matrices[index] = parent * local.matrix();
        }
        result
    }

    /// Converts a clip. Channels that come out as they were keep their own keys. One that the clip leaves at rest is
    /// held there, if the other skeleton rests otherwise.
    pub fn clip(&self, raw: RawClip) -> RawClip {
        if raw.tracks.iter().all(|track| track.channel.joint().is_none()) {
            return raw;
        }
        let mut solved = self.solve(&raw);
        let mut held = raw.held.clone();
        let mut raw = raw.edited(|tracks| {
            let mut tracks: IndexMap<Channel, Track> = tracks.into_iter().map(|track| (track.channel, track)).collect();
            for channel in (0..self.factors.len()).flat_map(Channel::of_joint) {
                let is_keyed = tracks.contains_key(&channel) && !held.contains(&channel);
                let as_it_was =
                    || tracks.get(&channel).map_or(self.from.rest_pose().get(channel), |track| track.key(0));
                let track = match solved.remove(&channel) {
                    Some(track) => track,
                    None if is_keyed => continue,
                    None => Track::constant(channel, as_it_was()),
                };
                let is_held = !is_keyed && track.times.len() == 1;
                if is_held && is_same(channel, track.key(0), self.to.rest_pose().get(channel)) {
                    tracks.shift_remove(&channel);
                    held.remove(&channel);
                } else {
                    tracks.insert(channel, track);
                    if is_held {
                        held.insert(channel);
                    } else {
                        held.remove(&channel);
                    }
                }
            }
            tracks.into_values().collect()
        });
        raw.held = held;
        raw
    }

    /// A track for each channel that has other values in the other skeleton.
    fn solve(&self, raw: &RawClip) -> HashMap<Channel, Track> {
        if self.solved.is_empty() {
            return HashMap::new();
        }
        let times = frame_times(raw);
        let channels: Vec<Channel> = self.solved.iter().copied().flat_map(Channel::of_joint).collect();
        let mut solved = vec![(Vec::new(), false); channels.len()];
        for &time in times.iter() {
            let before = raw.pose_at(self.from, time);
            let after = self.pose(&before);
            for (&channel, (values, is_changed)) in channels.iter().zip(&mut solved) {
                values.push(after.get(channel));
                *is_changed |= !is_same(channel, before.get(channel), after.get(channel));
            }
        }
        let track = |channel: Channel, values: Vec<Vec4>| {
            if values.iter().all(|value| is_same(channel, *value, values[0])) {
                Track::constant(channel, values[0])
            } else {
                Track { channel, interpolation: Interpolation::Linear, times: times.clone(), values }
            }
        };
        let changed = channels.into_iter().zip(solved).filter(|(_, (_, is_changed))| *is_changed);
        changed.map(|(channel, (values, _))| (channel, track(channel, values))).collect()
    }
}

/// The transform nearest to a matrix, with a scale of the given signs unless the matrix mirrors otherwise.
pub fn fitted(matrix: Affine3A, signs: Vec3) -> Transform {
    let columns = [matrix.x_axis, matrix.y_axis, matrix.z_axis];
    let [x, y, z] = [0, 1, 2].map(|axis| columns[axis].normalize_or_zero() * signs[axis]);
    let rotation = nearest_rotation(Mat3A::from_cols(x, y, z));
    let scale = Vec3::from([0, 1, 2].map(|axis| (rotation * Vec3::AXES[axis]).dot(columns[axis].into())));
    // Rounding must not make an unscaled joint a scaled one, which costs more to animate.
    let scale = if scale.abs_diff_eq(Vec3::ONE, SAME) { Vec3::ONE } else { scale };
    Transform { translation: matrix.translation.into(), rotation, scale }
}

pub fn is_same(channel: Channel, a: Vec4, b: Vec4) -> bool {
    let is_near = |b: Vec4| a.distance(b) <= SAME * a.length().max(0.1);
    is_near(b) || (matches!(channel, Channel::Rotation(_)) && is_near(-b))
}

/// The times of all the keys that move a joint, with more where they are sparse.
fn frame_times(raw: &RawClip) -> Arc<[f32]> {
    let mut keys: Vec<f32> = Vec::new();
    let mut last: Option<&Arc<[f32]>> = None;
    for track in raw.tracks.iter().filter(|track| track.channel.joint().is_some() && track.moves()) {
        if track.interpolation == Interpolation::Step {
            keys.extend(track.times[1..].iter().map(|time| time - BEFORE_A_STEP));
        }
        // Most tracks have the times of the one before.
        if last.replace(&track.times) != Some(&track.times) {
            keys.extend(track.times.iter());
        }
    }
    keys.sort_by(f32::total_cmp);
    keys.dedup_by(|next, kept| *next - *kept < 0.1 * BEFORE_A_STEP);
    let rate = FILLING_RATE.min(MAX_ADDED_FRAMES / raw.duration());
    let mut times = vec![keys.first().copied().unwrap_or(0.0)];
    for pair in keys.windows(2) {
        let gap = pair[1] - pair[0];
        let parts = if gap > LONGEST_GAP { (gap * rate).round().clamp(1.0, MAX_ADDED_FRAMES) } else { 1.0 };
        times.extend((1..parts as usize).map(|part| pair[0] + gap * part as f32 / parts));
        times.push(pair[1]);
    }
    times.into()
}
