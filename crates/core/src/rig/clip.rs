//! A clip in the form that is sampled: evenly spaced frames of the groups that move. It holds no playback state, and
//! sampling needs no cursor, so seeking is free.

use super::{Mask, Mixer, Pose, Sample, Track};
use crate::math::Lanes;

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
