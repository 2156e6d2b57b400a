//! Frames from a file's own clips, as evidence of how its rig stands. They are read from the keys, so no clip is
//! resampled.

use crate::math::quantile;
use crate::rig::{BodyPart, Humanoid, HumanoidPose, Model, Pose, RawClip, Role};
use glam::{Affine3A, Vec2, Vec3};

/// The most frames that are sampled, divided among the clips.
const MAX_FRAMES: usize = 240;
const MAX_CLIPS: usize = 24;
/// Seconds over which a velocity is measured, and the least between two frames.
const STEP: f32 = 1.0 / 30.0;
/// The cosine of the farthest that a body leans from an axis and still stands along it.
const UPRIGHT: f32 = 0.8;
/// A foot slower than this many leg lengths a second is planted.
const STILL: f32 = 0.35;
/// Hips that move faster than this many leg lengths a second over a planted foot are stepping.
const STEPPING: f32 = 0.5;

/// One sampled frame of a clip.
pub struct Frame {
    /// Whether it is the first frame of its clip.
    pub is_first: bool,
    pub pose: Pose,
    /// Each joint in model space.
    pub matrices: Vec<Affine3A>,
    /// Each joint's velocity, in model units a second.
    pub velocities: Vec<Vec3>,
}

impl Frame {
    pub fn position(&self, joint: usize) -> Vec3 {
        self.matrices[joint].translation.into()
    }

    pub fn posture<'a>(&'a self, humanoid: &'a Humanoid) -> HumanoidPose<'a> {
        HumanoidPose { humanoid, matrices: &self.matrices }
    }

    /// Whether a humanoid stands along a unit axis.
    pub fn stands(&self, humanoid: &Humanoid, up: Vec3) -> bool {
        let posture = self.posture(humanoid);
        posture.up().dot(up) > UPRIGHT && posture.is_extended()
    }

    /// Whether a humanoid's hips pass over a planted foot, square to a unit axis. Only a floor allows that.
    pub fn steps(&self, humanoid: &Humanoid, up: Vec3, leg: f32) -> bool {
        let (Some(hips), Some(feet)) = (humanoid.joint(Role::HIPS), humanoid.pair(BodyPart::Foot)) else {
            return false;
        };
        let across = self.velocities[hips].reject_from_normalized(up).length();
        across > STEPPING * leg
            && across > 2.0 * self.velocities[hips].dot(up).abs()
            && feet.iter().any(|&foot| self.velocities[foot].length() < STILL * leg)
    }
}

/// Evenly spaced frames from the clips that move any of `joints`, or what carries them.
pub fn sample(model: &Model, joints: impl Iterator<Item = usize>) -> Vec<Frame> {
    let skeleton = &model.skeleton;
    let mut counts = vec![false; skeleton.joints().len()];
    for joint in joints.flat_map(|joint| skeleton.ancestry(joint)) {
        counts[joint] = true;
    }
    let is_relevant = |raw: &&RawClip| raw.tracks.iter().filter_map(|track| track.channel.joint()).any(|j| counts[j]);
    let raw_clips: Vec<&RawClip> = model.motions().into_iter().filter(is_relevant).collect();
    let raw_clips: Vec<&RawClip> =
        raw_clips.iter().copied().step_by(raw_clips.len().div_ceil(MAX_CLIPS).max(1)).collect();
    let mut frames = Vec::new();
    for raw in &raw_clips {
        let start = raw.lead_in();
        let length = raw.duration() - raw.lead_in();
        let count = ((length / STEP) as usize).clamp(1, MAX_FRAMES / raw_clips.len());
        for index in 0..count {
            let time = start + length * index as f32 / count as f32;
            let [pose, next] = [time, time + STEP].map(|time| raw.pose_at(skeleton, time));
            let [matrices, ahead] = [&pose, &next].map(|pose| skeleton.matrices(pose, Affine3A::IDENTITY));
            let velocity = |(now, next): (&Affine3A, &Affine3A)| Vec3::from(next.translation - now.translation) / STEP;
            let velocities: Vec<Vec3> = matrices.iter().zip(&ahead).map(velocity).collect();
            if matrices.iter().all(Affine3A::is_finite) && velocities.iter().all(|velocity| velocity.is_finite()) {
                frames.push(Frame { is_first: index == 0, pose, matrices, velocities });
            }
        }
    }
    frames
}

/// The height along a unit axis that the lowest of `feet` keeps coming back to.
pub fn foot_level(frames: &[&Frame], feet: &[usize], up: Vec3) -> Option<f32> {
    let lowest = |frame: &&Frame| feet.iter().map(|&foot| frame.position(foot).dot(up)).reduce(f32::min);
    let heights: Vec<f32> = frames.iter().filter_map(lowest).collect();
    (!heights.is_empty()).then(|| quantile(heights, 0.25))
}

/// Radians about +Y from +Z to the way that a humanoid faces in the frames, if they agree on one.
pub fn heading(frames: &[&Frame], humanoid: &Humanoid) -> Option<f32> {
    const AGREEMENT: f32 = 0.8;
    let sum: Vec2 = frames.iter().map(|frame| Vec2::from_angle(frame.posture(humanoid).heading())).sum();
    (sum.length() > AGREEMENT * frames.len() as f32).then(|| sum.to_angle())
}

/// Where a humanoid's clips usually start, along X and Z.
pub fn start(frames: &[Frame], humanoid: &Humanoid) -> Option<Vec2> {
    let firsts = frames.iter().filter(|frame| frame.is_first);
    let starts: Vec<Vec3> = firsts.map(|frame| frame.posture(humanoid).middle(BodyPart::UpperLeg)).collect();
    let median = |axis: usize| quantile(starts.iter().map(|start| start[axis]).collect(), 0.5);
    (!starts.is_empty()).then(|| Vec2::new(median(0), median(2)))
}
