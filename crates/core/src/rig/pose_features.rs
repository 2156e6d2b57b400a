//! Pose features for pose matching, with which a transition finds the frame most like the pose that it leaves.

use super::{Clip, Model, Pose, Role};
use glam::Vec3;
use serde::{Deserialize, Serialize};

const FEATURE_JOINTS: usize = 8;
/// The legs count most, since feet that cross or skate are what shows.
const ROLES: [Role; FEATURE_JOINTS] = [
    Role::LEFT_FOOT,
    Role::RIGHT_FOOT,
    Role::LEFT_LOWER_LEG,
    Role::RIGHT_LOWER_LEG,
    Role::HIPS,
    Role::HEAD,
    Role::LEFT_HAND,
    Role::RIGHT_HAND,
];

/// A short description of a pose, for comparing: two points near each of eight joints, in model space.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct PoseFeatures([Vec3; 2 * FEATURE_JOINTS]);

impl PoseFeatures {
    /// Measures a pose of `model`.
    pub fn of(model: &Model, pose: &Pose) -> Self {
        let skeleton = &model.skeleton;
        let any = |index: usize| (index + 1) * skeleton.joints().len() / FEATURE_JOINTS;
        let joints =
            (0..FEATURE_JOINTS).filter_map(|index| model.humanoid.joint(ROLES[index]).or(any(index).checked_sub(1)));
        let reach = 0.05 * Some(model.bounds.size().length()).filter(|size| *size > 0.0).unwrap_or(1.0);
        let mut features = Self::default();
        for (points, joint) in features.0.chunks_mut(2).zip(joints) {
            let position = skeleton.matrix_of(pose, joint).translation;
            let rotation = skeleton.rotation_of(pose, joint);
            points.copy_from_slice(&[Vec3::X, Vec3::Y].map(|axis| Vec3::from(position) + rotation * axis * reach));
        }
        features
    }

    /// Adds `other` times `weight`, to build the features of a blend.
    pub fn add(&mut self, other: &Self, weight: f32) {
        for (point, other) in self.0.iter_mut().zip(other.0) {
            *point += other * weight;
        }
    }

    /// Returns the sum of the squared distances between the two sets of points, in squared model units.
    pub fn distance(&self, other: &Self) -> f32 {
        self.0.iter().zip(other.0).map(|(point, other)| point.distance_squared(other)).sum()
    }
}

/// A clip's pose features at evenly spaced times.
#[derive(Debug, Serialize, Deserialize)]
pub struct PoseFeatureTrack {
    duration: f64,
    frames: Vec<PoseFeatures>,
}

impl PoseFeatureTrack {
    const RATE: f64 = 30.0;
    const MAX_SPANS: f64 = 2000.0;

    pub(super) fn measure(model: &Model, clip: &Clip) -> Self {
        let spans = (clip.duration * Self::RATE).ceil().clamp(1.0, Self::MAX_SPANS);
        let measure = |frame: usize| PoseFeatures::of(model, &clip.pose_at(clip.duration * frame as f64 / spans));
        Self { duration: clip.duration, frames: (0..=spans as usize).map(measure).collect() }
    }

    /// Interpolates the features at `time` seconds, clamped to the clip.
    pub fn at(&self, time: f64) -> PoseFeatures {
        let spans = (self.frames.len() - 1) as f64;
        let position = if self.duration > 0.0 { (time / self.duration * spans).clamp(0.0, spans) } else { 0.0 };
        let frame = position.floor().min(spans - 1.0);
        let fraction = (position - frame) as f32;
        let mut features = PoseFeatures::default();
        features.add(&self.frames[frame as usize], 1.0 - fraction);
        features.add(&self.frames[frame as usize + 1], fraction);
        features
    }
}
