//! Root motion: which joint carries a clip over the ground, the extraction of its path, and how steps along paths add
//! up.
//!
//! The extracted path and the in-place clip together put every joint where the authored clip did.

use super::{Channel, Clip, Interpolation, Model, Pose, RawClip, Role, Skeleton, Track};
use crate::math::{Portable, rotation_vector};
use glam::{Affine3A, DVec2, Quat, Vec3, Vec3Swizzles, Vec4};
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;
use std::sync::Arc;

/// A step of root motion, in the space that the character has at its start.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct RootDelta {
    /// The move along X and Z.
    pub offset: DVec2,
    /// The turn in radians about +Y.
    pub yaw: f64,
    /// The move along +Y. Only a clip with vertical root motion has any.
    pub rise: f64,
}

impl RootDelta {
    /// The step that goes nowhere.
    pub const NONE: Self = Self { offset: DVec2::ZERO, yaw: 0.0, rise: 0.0 };

    /// Rotates an offset along X and Z by `yaw` radians about +Y.
    pub fn turn(offset: DVec2, yaw: f64) -> DVec2 {
        DVec2::from_angle(-yaw).rotate(offset)
    }

    /// Returns this step followed by `next`, which starts where this one ends.
    pub fn then(self, next: Self) -> Self {
        Self {
            offset: self.offset + Self::turn(next.offset, self.yaw),
            yaw: self.yaw + next.yaw,
            rise: self.rise + next.rise,
        }
    }

    /// Returns the step that undoes this one.
    pub fn inverse(self) -> Self {
        Self { offset: -Self::turn(self.offset, -self.yaw), yaw: -self.yaw, rise: -self.rise }
    }

    /// Returns the step made `times` times, or undone if that is negative. It works by doubling, so any number of loops
    /// is quick.
    pub fn repeated(self, times: i64) -> Self {
        let mut total = Self::NONE;
        let mut power = if times < 0 { self.inverse() } else { self };
        let mut left = times.unsigned_abs();
        while left > 0 {
            total = if left & 1 == 1 { total.then(power) } else { total };
            (power, left) = (power.then(power), left >> 1);
        }
        total
    }

    /// Multiplies every component by a blend weight.
    pub fn scaled(self, weight: f64) -> Self {
        Self { offset: self.offset * weight, yaw: self.yaw * weight, rise: self.rise * weight }
    }

    /// Adds two weighted steps that happen at once, as in a blend.
    pub fn plus(self, other: Self) -> Self {
        Self { offset: self.offset + other.offset, yaw: self.yaw + other.yaw, rise: self.rise + other.rise }
    }
}

/// Hips that stray less than this fraction of their height from a straight line are swaying, not travelling.
const SWAY: f64 = 0.15;
/// Hips that end where they began, as in a punch, may stray this fraction of their height and still not be travelling.
const LUNGE: f64 = 1.0;
/// Hips that turn less than this many radians away from a steady turn are only twisting.
const TWIST: f64 = 0.5;
/// A path that is this many hip heights long shows whether it bends.
const STRAIGHT: f64 = 1.5;
/// A clip that starts more than this many hip heights from the rest pose starts wherever its performer stood.
const ELSEWHERE: f32 = 1.0;
const MAX_SPANS: usize = 200_000;

/// The root motion that was extracted from a clip.
#[derive(Debug, Serialize, Deserialize)]
pub struct RootMotionTrack {
    duration: f64,
    /// The step from the clip's start to each of its evenly spaced frames, in model space.
    path: Vec<RootDelta>,
}

impl RootMotionTrack {
    /// Returns the step from the clip's start to `time` seconds, clamped to the clip, in model units.
    pub fn at(&self, time: f64) -> RootDelta {
        let spans = (self.path.len() - 1) as f64;
        let position = (time / self.duration * spans).clamp(0.0, spans);
        let frame = position.floor().min(spans - 1.0);
        let [from, to] = [0, 1].map(|next| self.path[frame as usize + next]);
        from.scaled(1.0 - (position - frame)).plus(to.scaled(position - frame))
    }

    /// Extracts the root motion of `joint`, and returns it with the clip made in place. A clip that starts far from the
    /// origin is brought there. `is_vertical` extracts the rise and fall too. Returns `None` if there is nothing to
    /// extract. `known_root` gives the root's position at a time, where no joint holds it.
    pub(super) fn extract(
        model: &Model,
        raw: &RawClip,
        joint: usize,
        is_vertical: bool,
        known_root: Option<impl Fn(f32) -> Vec3>,
    ) -> Option<(Self, RawClip)> {
        let clip = model.clip(raw);
        let skeleton = &model.skeleton;
        let times: Arc<[f32]> = frame_times(&clip)?.into();
        let joints: Vec<usize> = std::iter::once(joint).chain(loose_joints(skeleton, raw, joint)).collect();
        let hips = model
            .humanoid
            .joint(Role::HIPS)
            .filter(|hips| is_vertical && skeleton.common_ancestor(*hips, joint) == Some(joint));
        let mut samples = vec![Vec::new(); joints.len()];
        let mut hip_heights = Vec::new();
        for pose in times.iter().map(|time| clip.pose_at(f64::from(*time))) {
            for (samples, joint) in samples.iter_mut().zip(&joints) {
                samples.push(JointSample::of(skeleton, &pose, *joint));
            }
            if let Some(hips) = hips {
                hip_heights.push(f64::from(skeleton.matrix_of(&pose, hips).translation.y));
            }
        }
        let away = start_offset(model, joint, samples[0][0].position);
        for sample in samples.iter_mut().flatten() {
            sample.position -= away;
        }
        let hips_height = is_hips(model, joint).then(|| f64::from(standing_height(model, joint)));
        let frames: Vec<_> = samples[0].iter().map(|sample| (sample.position, sample.rotation)).collect();
        let mut path = ground_path(&frames, hips_height);
        let least = 1e-5 * f64::from(model.bounds.size().length());
        if let Some(root_at) = known_root {
            let moved = |time: &f32| (root_at(*time) - root_at(0.0)).as_dvec3();
            for (delta, moved) in path.iter_mut().zip(times.iter().map(moved)) {
                (delta.offset, delta.rise) = (moved.xz(), moved.y);
            }
        } else if is_vertical {
            let heights: Vec<f64> = frames.iter().map(|(position, _)| f64::from(position.y)).collect();
            // Many rigs keep their root on the ground, and climb with the hips.
            let is_flat = heights.iter().all(|height| (height - heights[0]).abs() <= least);
            let rises = match hips {
                Some(hips) if is_flat || hips_height.is_some() => {
                    rises(&hip_heights, standing_height(model, hips).into())
                }
                _ => rises(&heights, 0.0),
            };
            for (delta, rise) in path.iter_mut().zip(rises) {
                delta.rise = rise;
            }
        }
        let stays =
            |delta: &RootDelta| delta.offset.length() <= least && delta.yaw.abs() < 1e-4 && delta.rise.abs() <= least;
        if path.iter().all(stays) && away == Vec3::ZERO {
            return None;
        }
        let mut tracks = raw.tracks.clone();
        for (joint, samples) in joints.into_iter().zip(samples) {
            let (translations, rotations): (Vec<_>, Vec<_>) =
                samples.iter().zip(&path).map(|(sample, delta)| sample.without(delta)).unzip();
            if !translations.iter().all(|translation| translation.is_finite()) {
                return None;
            }
            for (channel, values) in
                [(Channel::Translation(joint), translations), (Channel::Rotation(joint), rotations)]
            {
                tracks.retain(|track| track.channel != channel);
                tracks.push(Track { channel, interpolation: Interpolation::Linear, times: times.clone(), values });
            }
        }
        Some((Self { duration: clip.duration, path }, raw.with_edited_tracks(tracks)))
    }

    /// Whether the path ever leaves the height that it starts at.
    pub fn is_vertical(&self) -> bool {
        self.path.iter().any(|delta| delta.rise != 0.0)
    }
}

/// Finds the topmost joints that the clip translates apart from `root`, such as a creature's feet that hang from the
/// armature. They travel with the root, so the same path must be taken out of them.
pub(super) fn loose_joints(skeleton: &Skeleton, raw: &RawClip, root: usize) -> Vec<usize> {
    let mut moves = vec![false; skeleton.joints().len()];
    for track in raw.tracks.iter().filter(|track| track.moves()) {
        if let Channel::Translation(joint) = track.channel {
            moves[joint] = true;
        }
    }
    for above in skeleton.ancestry(root) {
        moves[above] = false;
    }
    let is_topmost = |joint: usize| skeleton.ancestry(joint).skip(1).all(|above| above != root && !moves[above]);
    (0..moves.len()).filter(|&joint| moves[joint] && is_topmost(joint)).collect()
}

/// Returns the horizontal offset from where a humanoid's root rests to where a clip starts it, if that is too far to be
/// part of a pose, and otherwise zero.
fn start_offset(model: &Model, root: usize, start: Vec3) -> Vec3 {
    let offset = (start - model.skeleton.rest_position(root)).with_y(0.0);
    let is_far =
        model.humanoid.joint(Role::HIPS).is_some_and(|hips| offset.length() > ELSEWHERE * standing_height(model, hips));
    if is_far { offset } else { Vec3::ZERO }
}

/// Each height above the first. Hips that stand `hips_height` high keep their bob, and give up only their steady rise.
fn rises(heights: &[f64], hips_height: f64) -> Vec<f64> {
    let last = heights.len() - 1;
    let steady = |frame: usize| (heights[last] - heights[0]) * frame as f64 / last as f64;
    let bobs = (0..=last).all(|frame| (heights[frame] - heights[0] - steady(frame)).abs() < SWAY * hips_height);
    (0..=last).map(|frame| if bobs { steady(frame) } else { heights[frame] - heights[0] }).collect()
}

/// A joint at one frame, and its parent, in model space.
#[derive(Clone)]
pub(super) struct JointSample {
    position: Vec3,
    rotation: Quat,
    /// The parent's matrix and rotation.
    above: (Affine3A, Quat),
}

impl JointSample {
    pub fn of(skeleton: &Skeleton, pose: &Pose, joint: usize) -> Self {
        let both = |joint| (skeleton.matrix_of(pose, joint), skeleton.rotation_of(pose, joint));
        let (matrix, rotation) = both(joint);
        Self {
            position: matrix.translation.into(),
            rotation,
            above: skeleton.joints()[joint].parent.map(both).unwrap_or_default(),
        }
    }

    /// Returns the joint's local translation and rotation once `delta` is taken out.
    pub fn without(&self, delta: &RootDelta) -> (Vec4, Vec4) {
        let back = Quat::from_rotation_y(-delta.yaw as f32);
        let position =
            back * (self.position - Vec3::new(delta.offset.x as f32, delta.rise as f32, delta.offset.y as f32));
        (
            self.above.0.inverse().transform_point3(position).extend(0.0),
            (self.above.1.inverse() * back * self.rotation).normalize().into(),
        )
    }
}

/// Returns evenly spaced times in seconds that miss none of a clip's frames, or `None` if it has no length.
pub(super) fn frame_times(clip: &Clip) -> Option<Vec<f32>> {
    let spans = ((clip.duration * clip.source_rate).round() as usize).max(clip.spans).min(MAX_SPANS);
    (clip.duration > 0.0)
        .then(|| (0..=spans).map(|frame| (clip.duration * frame as f64 / spans as f64) as f32).collect())
}

/// Turns a joint's frames into a path over the ground. A root joint's path is taken whole. Hips keep their sway and
/// twist, and give up only their steady progress.
fn ground_path(frames: &[(Vec3, Quat)], hips_height: Option<f64>) -> Vec<RootDelta> {
    let last = frames.len() - 1;
    let progress = |frame: usize| frame as f64 / last as f64;
    let start = frames[0].0.xz().as_dvec2();
    let mut offsets: Vec<DVec2> = frames.iter().map(|(position, _)| position.xz().as_dvec2() - start).collect();
    let mut yaws = headings(frames);
    if let Some(height) = hips_height {
        let offset = offsets[last];
        let yaw = yaws[last];
        // A straight walk that is cut between two strides ends with its hips twisted, though it has not turned.
        let bend = offsets[last / 2].angle_to(offset - offsets[last / 2]).abs();
        let is_twist = yaw.abs() < TWIST && offset.length() > STRAIGHT * height && 2.0 * bend < yaw.abs() / 2.0;
        let yaw = if is_twist { 0.0 } else { yaw };
        let leeway = height * if offset.length() < SWAY * height { LUNGE } else { SWAY };
        if offsets.iter().enumerate().all(|(frame, actual)| actual.distance(offset * progress(frame)) < leeway) {
            offsets = (0..=last).map(|frame| offset * progress(frame)).collect();
        }
        let leeway = if yaw.abs() < TWIST { TAU / 4.0 } else { TWIST };
        if yaws.iter().enumerate().all(|(frame, actual)| (actual - yaw * progress(frame)).abs() < leeway) {
            yaws = (0..=last).map(|frame| yaw * progress(frame)).collect();
        }
    }
    // The joint stays where it starts, so a turn swings the character's origin around it.
    offsets
        .into_iter()
        .zip(yaws)
        .map(|(offset, yaw)| RootDelta { offset: offset + start - RootDelta::turn(start, yaw), yaw, rise: 0.0 })
        .collect()
}

/// Unwrapped radians about +Y since the first frame. Summed frame by frame, which a somersault does not upset.
fn headings(frames: &[(Vec3, Quat)]) -> Vec<f64> {
    let mut yaws = vec![0.0];
    for pair in frames.windows(2) {
        yaws.push(yaws[yaws.len() - 1] + f64::from(rotation_vector(pair[1].1 * pair[0].1.inverse()).y));
    }
    // The sum drifts when the joint wobbles; the turn from first frame to last does not.
    let last = frames.len() - 1;
    let whole = frames[last].1 * frames[0].1.inverse();
    let drift = yaws[last] - 2.0 * f64::from(whole.y).portable_atan2(f64::from(whole.w));
    let drift = drift - TAU * (drift / TAU).round();
    yaws.iter().enumerate().map(|(frame, yaw)| yaw - drift * frame as f64 / last as f64).collect()
}

/// Hips that end this fraction of their height above or below where they began have sat, lain down or got up.
const HEIGHT_CHANGE: f32 = 0.25;
/// No fall covers more ground than this many hip heights.
const FALL: f32 = 2.0;

/// Returns a joint's height above the bottom of the model at rest, in model units.
pub(super) fn standing_height(model: &Model, joint: usize) -> f32 {
    model.skeleton.rest_matrices()[joint].translation.y - model.bounds.min.y
}

/// Whether a joint is the hips, or sways with them at their height, as Biped's root does.
pub(super) fn is_hips(model: &Model, joint: usize) -> bool {
    let Some(hips) = model.humanoid.joint(Role::HIPS) else { return false };
    let height = standing_height(model, hips);
    joint == hips || (standing_height(model, joint) - height).abs() < HEIGHT_CHANGE * height
}

/// Finds the joint that holds a clip's root motion: the highest that moves in it and carries the body. Hips count only
/// where they stand in for a root.
pub fn find_root(model: &Model, raw: &RawClip) -> Option<usize> {
    let Some(hips) = model.humanoid.joint(Role::HIPS) else {
        let carries_body = |&joint: &usize| {
            let shifts = raw.tracks.iter().any(|track| track.channel == Channel::Translation(joint) && track.moves());
            model.skeleton.subtree(joint).len() * if shifts { 4 } else { 2 } >= model.skeleton.joints().len()
        };
        return moving_joints(raw).filter(carries_body).min();
    };
    let carries_hips = |&joint: &usize| model.skeleton.ancestry(hips).any(|above| above == joint);
    let root = moving_joints(raw).filter(carries_hips).min()?;
    // A root that other clips move and this one keys still says that this one stays put.
    let is_keyed = |joint: usize| raw.tracks.iter().any(|track| track.channel == Channel::Translation(joint));
    let mut roots =
        model.raw_clips.iter().flat_map(moving_joints).filter(|joint| !is_hips(model, *joint) && is_keyed(*joint));
    (!is_hips(model, root) || !(roots.any(|joint| carries_hips(&joint)) || changes_posture(model, raw, hips)))
        .then_some(root)
}

/// Whether the hips sit, lie down or get up. The next clip starts with them where this one left them, so their motion
/// must stay in the pose.
fn changes_posture(model: &Model, raw: &RawClip, hips: usize) -> bool {
    let clip = model.clip(raw);
    let position = |time| model.skeleton.matrix_of(&clip.pose_at(time), hips).translation;
    let moved = (position(clip.duration) - position(0.0)) / standing_height(model, hips);
    moved.y.abs() > HEIGHT_CHANGE && moved.xz().length() < FALL
}

fn moving_joints(raw: &RawClip) -> impl Iterator<Item = usize> {
    raw.tracks.iter().filter_map(|track| match track.channel {
        Channel::Translation(joint) | Channel::Rotation(joint) if track.moves() => Some(joint),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The turn of 3 m walked on an arc of `bend` radians, by hips that end twisted 0.15 radians further.
    fn turn_of_walk(bend: f32) -> f64 {
        let mut position = Vec3::Y;
        let frame = |frame: usize| {
            let progress = frame as f32 / 60.0;
            position += Quat::from_rotation_y(bend * progress) * Vec3::Z * 0.05;
            (position, Quat::from_rotation_y(bend * progress + 0.15 * (progress * 2.25 * TAU as f32).portable_sin()))
        };
        ground_path(&(0..=60).map(frame).collect::<Vec<_>>(), Some(1.0))[60].yaw
    }

    #[test]
    fn a_straight_walk_does_not_turn_by_the_twist_of_its_hips_and_a_bent_one_turns() {
        assert_eq!(turn_of_walk(0.0), 0.0);
        assert!((turn_of_walk(0.3) - 0.45).abs() < 0.01);
    }
}
