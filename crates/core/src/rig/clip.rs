//! Clips in their runtime form. A [`Clip`] holds evenly spaced frames of the groups that move, and a [`PreparedClip`]
//! adds what is measured on it. Neither holds playback state, and sampling needs no cursor, so seeking is free.

use super::{
    BoneMask, Gait, Mixer, Model, Pose, PoseFeatureTrack, RawClip, Role, RootMotionTrack, Sample, Stance, Track,
    find_root, mirror,
};
use crate::error::Result;
use crate::math::{Lanes, Portable};
use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Stands in [`Clip::offsets`] for a group that does not move.
pub(super) const STILL: u32 = u32::MAX;

/// A resampled clip for one skeleton, ready for the [`Mixer`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Clip {
    /// The clip's length in seconds.
    pub duration: f64,
    /// The frame rate of the source, in frames a second.
    pub source_rate: f64,
    /// A mask that is 1 on the channels that the source has keys for, and 0 elsewhere.
    pub keyed: BoneMask,
    /// The first frame, which is also every frame of a still group. Its `moved` holds for the whole clip.
    pub(super) first: Pose,
    /// Each group's first row within a frame, or [`STILL`].
    pub(super) offsets: Vec<u32>,
    pub(super) rows_per_frame: usize,
    /// The number of intervals between frames, which is at least 1.
    pub(super) spans: usize,
    /// All frames, one after another. Neighbouring rotations agree in sign.
    #[serde(with = "crate::stored")]
    pub(super) frames: Vec<Lanes>,
    /// Tracks that even frames can't hold (steps, keys off the grid), sampled from their own keys.
    pub exact: Vec<Track>,
    /// The raw clip's rotation keys that are not quite unit length, to be used as stored while they hold.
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

    /// Samples the whole pose at `time` seconds, clamped to the clip. It allocates, so it is for loading and tests.
    pub fn pose_at(&self, time: f64) -> Pose {
        let mut pose = self.first.clone();
        Mixer::default().blend(&mut pose, &[Sample::new(self, time, 1.0)], 1.0, None);
        pose
    }
}

/// Names the joint whose root motion is extracted from a clip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RootJoint {
    /// Uses the highest joint that moves in that clip and carries the body. See [`find_root`].
    Found,
    /// Uses the joint with this index.
    Given(usize),
}

/// The options with which a clip is prepared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClipVariant {
    /// The joint to extract root motion from. With `None`, the motion stays in the pose.
    pub root: Option<RootJoint>,
    /// Whether the root's rise and fall are extracted too.
    pub is_vertical: bool,
    /// Whether left and right are exchanged.
    pub mirror: bool,
    /// Whether the time before the first key is cut off.
    pub trim: bool,
}

/// A clip made ready to play: trimmed and mirrored if asked, with its root motion extracted and its gait measured.
#[derive(Debug, Serialize, Deserialize)]
pub struct PreparedClip {
    /// The clip to sample. It is in place if root motion was extracted.
    pub clip: Arc<Clip>,
    /// The extracted root motion, if any was asked for and the root moves.
    pub root_motion: Option<RootMotionTrack>,
    /// The foot contacts and the ground speed.
    pub gait: Gait,
    /// For each foot, the times at which it can be locked, in order.
    pub stances: Vec<Vec<Stance>>,
    /// The unit direction that the model faces, along model X and Z.
    pub forward: Vec2,
    /// The pose features through the clip, for pose matching.
    pub features: PoseFeatureTrack,
}

impl PreparedClip {
    /// Does the work of [`Model::prepare`], which caches the result.
    pub(super) fn new(model: &Model, raw: &RawClip, variant: ClipVariant) -> Result<Self> {
        // A climb's hips are a poor guide to its root, whose timing any warp windows rely on.
        let lost_root =
            raw.lost_root.as_ref().filter(|_| variant.is_vertical && variant.root == Some(RootJoint::Found));
        let lead_in = if variant.trim { raw.lead_in() } else { 0.0 };
        let across = if variant.mirror { model.humanoid.facing() * Vec3::X } else { Vec3::ZERO };
        let known_root =
            lost_root.map(|track| move |time: f32| track.sample(time + lead_in).truncate().reflect(across));
        let trimmed = variant.trim.then(|| raw.trimmed());
        let raw = trimmed.as_ref().unwrap_or(raw);
        let mirrored = variant.mirror.then(|| mirror(model, raw)).transpose()?;
        let whole = mirrored.as_ref().unwrap_or(raw);
        let root = variant.root.and_then(|root| match root {
            RootJoint::Found if variant.is_vertical => find_root(model, whole).or(model.humanoid.joint(Role::HIPS)),
            RootJoint::Found => find_root(model, whole),
            RootJoint::Given(joint) => Some(joint),
        });
        let (root_motion, in_place) = root
            .and_then(|joint| RootMotionTrack::extract(model, whole, joint, variant.is_vertical, known_root))
            .unzip();
        let clip = model.clip(in_place.as_ref().unwrap_or(whole));
        let gait = Gait::detect(model, &model.clip(whole), Vec2::ZERO);
        let stances = |(foot, spans): (usize, &Vec<[f64; 2]>)| {
            spans.iter().filter_map(|span| Stance::measure(model, &clip, foot, *span)).collect()
        };
        Ok(Self {
            stances: gait.still.iter().enumerate().map(stances).collect(),
            gait,
            forward: Vec2::new(-model.humanoid.turn.portable_sin(), model.humanoid.turn.portable_cos()),
            features: PoseFeatureTrack::measure(model, &clip),
            clip,
            root_motion,
        })
    }
}
