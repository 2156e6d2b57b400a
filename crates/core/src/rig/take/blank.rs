//! Clips that stand in for a take, whose poses are packed elsewhere.

use crate::math::turned;
use crate::rig::{BoneMask, Clip, Gait, Model, Pose, PoseFeatureTrack, PreparedClip};
use glam::Vec2;
use std::sync::Arc;

impl Clip {
    /// Returns a clip of no length that holds one pose.
    pub fn holding(pose: Pose) -> Self {
        Self {
            duration: 0.0,
            source_rate: 30.0,
            keyed: BoneMask::empty(pose.layout()),
            first: pose,
            offsets: Vec::new(),
            rows_per_frame: 0,
            spans: 1,
            frames: Vec::new(),
            exact: Vec::new(),
            rounded: Vec::new(),
        }
    }

    /// Returns the pose of a clip that [`Self::holding`] made, to be overwritten.
    pub fn held_pose(&mut self) -> &mut Pose {
        &mut self.first
    }
}

impl PreparedClip {
    /// Returns a clip that only rests, to carry the events of a take of `duration` seconds and so many frames a second.
    pub fn blank(model: &Model, duration: f64, source_rate: f64) -> Self {
        let still = Clip::holding(model.skeleton.rest_pose().clone());
        Self {
            features: PoseFeatureTrack::measure(model, &still),
            clip: Arc::new(Clip { duration, source_rate, ..still }),
            root_motion: None,
            gait: Gait::default(),
            stances: Vec::new(),
            forward: turned(Vec2::Y, -model.humanoid.turn),
        }
    }
}
