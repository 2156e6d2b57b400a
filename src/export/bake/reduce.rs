//! Keyframe reduction. Each track is thinned by how far its error would move the joints below it, and then the whole
//! pose is measured, since the errors down a limb add up.

use super::{SHELL_DISTANCE, pose_error};
use glam::{Affine3A, Quat, Vec4};
use moonrig_core::math::rotation_vector;
use moonrig_core::rig::{Channel, Pose, Skeleton, Track};
use rayon::prelude::*;

/// The most that a morph's weight may be off by, for each metre of tolerance.
const WEIGHT_PER_METRE: f32 = 10.0;
/// What each track's allowance is multiplied by when the whole pose was too far off.
const TIGHTER: f32 = 0.75;
/// How many allowances are tried before every key is kept.
const TRIES: i32 = 24;

/// Drops keys while the pose error stays within `tolerance`, in metres. `tracks` have a key for each of `poses`.
pub fn reduce_keys(tolerance: f32, skeleton: &Skeleton, tracks: &[Track], poses: &[Pose]) -> Vec<Track> {
    let lever_arms = lever_arms(skeleton, poses);
    let holds = |reduced: &Vec<Track>| {
        poses.par_iter().enumerate().all(|(frame, pose)| {
            let mut played = pose.clone();
            for track in reduced {
                played.set(track.channel, track.sample(tracks[0].times[frame]));
            }
            let [wanted, played] = [pose, &played].map(|pose| skeleton.matrices(pose, Affine3A::IDENTITY));
            pose_error(&wanted, &played) <= tolerance
        })
    };
    let attempt = |fraction: f32| {
        let allowance = |channel| match channel {
            Channel::Translation(joint) => fraction * tolerance / lever_arms[joint].0,
            Channel::Rotation(joint) | Channel::Scale(joint) => fraction * tolerance / lever_arms[joint].1,
            Channel::Morph(_) => WEIGHT_PER_METRE * tolerance,
        };
        tracks.par_iter().map(|track| reduced(track, allowance(track.channel))).collect()
    };
    (0..TRIES).map(|tries| attempt(TIGHTER.powi(tries))).find(holds).unwrap_or_else(|| tracks.to_vec())
}

/// Returns two lengths in metres for each joint: one unit of its translation, and the reach of its descendants.
fn lever_arms(skeleton: &Skeleton, poses: &[Pose]) -> Vec<(f32, f32)> {
    let mut lever_arms = vec![(1e-9_f32, SHELL_DISTANCE); skeleton.joints().len()];
    for pose in poses.iter().step_by(poses.len().div_ceil(16)) {
        let matrices = skeleton.matrices(pose, Affine3A::IDENTITY);
        for (index, joint) in skeleton.joints().iter().enumerate().rev() {
            let above = joint.parent.map_or(Affine3A::IDENTITY, |parent| matrices[parent]);
            lever_arms[index].0 =
                (0..3).map(|axis| above.matrix3.col(axis).length()).fold(lever_arms[index].0, f32::max);
            let reach = lever_arms[index].1 + above.translation.distance(matrices[index].translation);
            if let Some(parent) = joint.parent {
                lever_arms[parent].1 = lever_arms[parent].1.max(reach);
            }
        }
    }
    lever_arms
}

/// Thins one track by Douglas and Peucker's method. Its first and last keys stay.
fn reduced(track: &Track, allowance: f32) -> Track {
    let Track { times, values, channel, .. } = track;
    let last = track.times.len() - 1;
    let error = |from: usize, key: usize, to: usize| {
        let fraction = (times[key] - times[from]) / (times[to] - times[from]);
        let turn = |key: usize| Quat::from_vec4(values[key]);
        match channel {
            Channel::Rotation(_) => {
                rotation_vector(turn(from).slerp(turn(to), fraction).conjugate() * turn(key)).length()
            }
            Channel::Scale(_) => {
                values[from].lerp(values[to], fraction).distance(values[key])
                    / values[key].abs().max_element().max(1e-9)
            }
            _ => values[from].lerp(values[to], fraction).distance(values[key]),
        }
    };
    let mut kept = vec![0, last];
    let mut spans = vec![(0, last)];
    while let Some((from, to)) = spans.pop() {
        let worst = (from + 1..to).map(|key| (error(from, key, to), key)).max_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((_, key)) = worst.filter(|(error, _)| *error > allowance) {
            // A cycle has many keys that are as bad, and taking the last of them each time would be quadratic.
            let key = if to - from > 256 { (from + to) / 2 } else { key };
            kept.push(key);
            spans.extend([(from, key), (key, to)]);
        }
    }
    kept.sort_unstable();
    kept.dedup();
    let values: Vec<Vec4> = kept.iter().map(|key| values[*key]).collect();
    Track { times: kept.iter().map(|key| times[*key]).collect(), values, ..*track }
}
