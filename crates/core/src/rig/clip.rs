//! A clip in the form that is sampled: evenly spaced frames of the groups that move. It holds no playback state, and
//! sampling needs no cursor, so seeking is free.

use super::{
    FeatureTrack, Gait, Mask, Mixer, Model, Pose, RawClip, Role, RootMotionTrack, Sample, Track, find_root, mirror,
};
use crate::error::Result;
use crate::math::Lanes;
use glam::Vec2;
use std::sync::Arc;

/// Stands in [`Clip::offsets`] for a group that does not move.
pub(super) const STILL: u32 = u32::MAX;

#[derive(Debug)]
pub struct Clip {
    /// Seconds.
    pub duration: f64,
    /// Frames a second in the source.
    pub source_rate: f64,
    /// 1 on the channels that the source has keys for.
    pub keyed: Mask,
    /// The first frame, which is also every frame of a still group. Its `moved` holds for the whole clip.
    pub(super) first: Pose,
    /// For each group, its first row within a frame, or [`STILL`].
    pub(super) offsets: Vec<u32>,
    pub(super) rows_per_frame: usize,
    /// Spans between frames: at least 1.
    pub(super) spans: usize,
    /// Frame-major. Neighbouring rotations agree in sign.
    pub(super) frames: Vec<Lanes>,
    /// Tracks that even frames can't hold (steps, keys off the grid), sampled from their own keys.
    pub exact: Vec<Track>,
    /// The take's rotation keys that are not quite unit, to be used as stored while they hold.
    pub(super) rounded: Vec<Track>,
}

impl Clip {
    /// The two frames around `time` (clamped to the clip), and how far it is from the first to the second.
    #[inline(always)]
    pub(super) fn frames_at(&self, time: f64) -> (&[Lanes], f32) {
        let spans = f64::from(self.spans as u32);
        let position = if self.duration > 0.0 { (time / self.duration * spans).max(0.0).min(spans) } else { 0.0 };
        let frame = (position as u32 as usize).min(self.spans - 1);
        (
            &self.frames[frame * self.rows_per_frame..][..2 * self.rows_per_frame],
            (position - f64::from(frame as u32)) as f32,
        )
    }

    /// The whole pose at `time`, clamped to the clip. For loading and tests: it allocates.
    pub fn pose_at(&self, time: f64) -> Pose {
        let mut pose = self.first.clone();
        Mixer::default().blend(&mut pose, &[Sample::new(self, time, 1.0)], 1.0, None);
        pose
    }
}

/// The joint whose travel is taken out of a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootJoint {
    /// The highest one that moves in that clip and carries the body.
    Found,
    Given(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    pub root: Option<RootJoint>,
    /// The root's rise and fall are taken out too.
    pub is_vertical: bool,
    pub mirror: bool,
    /// Without its lead-in.
    pub trim: bool,
}

#[derive(Debug)]
pub struct Prepared {
    pub clip: Arc<Clip>,
    pub travel: Option<RootMotionTrack>,
    pub gait: Gait,
    /// The way that the model faces, along its X and Z.
    pub forward: Vec2,
    pub features: FeatureTrack,
}

impl Prepared {
    /// Does the work of [`Model::prepare`], which caches the result.
    pub(super) fn new(model: &Model, take: &RawClip, variant: Variant) -> Result<Self> {
        let trimmed = variant.trim.then(|| take.trimmed());
        let take = trimmed.as_ref().unwrap_or(take);
        let mirrored = variant.mirror.then(|| mirror(model, take)).transpose()?;
        let whole = mirrored.as_ref().unwrap_or(take);
        let root = variant.root.and_then(|root| match root {
            RootJoint::Found if variant.is_vertical => {
                find_root(model, whole).or(model.humanoid.joint_typed(Role::HIPS))
            }
            RootJoint::Found => find_root(model, whole),
            RootJoint::Given(joint) => Some(joint),
        });
        let (travel, in_place) =
            root.and_then(|joint| RootMotionTrack::extract(model, whole, joint, variant.is_vertical)).unzip();
        let clip = model.clip(in_place.as_ref().unwrap_or(whole));
        Ok(Self {
            gait: Gait::detect(model, &model.clip(whole), Vec2::ZERO),
            forward: Vec2::new(-model.humanoid.turn.sin(), model.humanoid.turn.cos()),
            features: FeatureTrack::measure(model, &clip),
            clip,
            travel,
        })
    }
}
