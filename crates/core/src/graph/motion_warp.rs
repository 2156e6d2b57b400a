//! Motion warping: bends a one-shot's root motion so that it ends at a given position and yaw.
//!
//! The error is corrected in proportion to the clip's own root motion, so feet that the clip plants stay planted.

use super::playhead::Playhead;
use super::{Graph, LoopMode};
use crate::expr::Formula;
use crate::math::Portable;
use crate::rig::RootDelta;
use glam::{DVec3, Vec3, Vec3Swizzles};

/// The number of straight pieces in which the rest of the clip's path is measured.
const PATH_PIECES: usize = 16;
/// The metres a second that are added to a clip's speed, so that one with no root motion is warped evenly over time.
const MIN_SPEED: f64 = 1e-4;

/// A motion warp in progress, which applies to the newest one-shot on the root motion layers.
#[derive(Clone, Debug)]
pub struct MotionWarp {
    /// The position to end at, in world space.
    target_position: Option<DVec3>,
    /// The yaw to end at, in degrees.
    target_yaw: Option<f64>,
    /// The time by which to arrive, in clip seconds. With `None` it is the clip's end.
    arrive_by: Option<f64>,
    /// The fraction of the error that is corrected, from 0 to 1.
    pub weight: Formula,
    /// The translation that it has added so far, in metres in world space.
    added_offset: DVec3,
    /// The yaw that it has added so far, in degrees.
    added_yaw: f64,
    /// The id of the playback that it warps and that playback's last weight, once it has run for a tick.
    playback: Option<(u64, f32)>,
}

impl MotionWarp {
    /// Makes a warp to a `position` in world space, a `yaw` in degrees or both, to be reached `by` that many seconds
    /// into the clip or else at its end.
    pub fn new(position: Option<DVec3>, yaw: Option<f64>, by: Option<f64>, weight: Formula) -> Self {
        Self {
            target_position: position,
            target_yaw: yaw,
            arrive_by: by,
            weight,
            added_offset: DVec3::ZERO,
            added_yaw: 0.0,
            playback: None,
        }
    }

    /// Adds debug lines in world space: the way to the target from the character at `from`, the target, and its facing.
    pub fn draw(&self, from: DVec3, lines: &mut Vec<[Vec3; 2]>) {
        let target = self.target_position.unwrap_or(from).as_vec3();
        lines.extend([[from.as_vec3(), target], [target, target]]);
        if let Some(yaw) = self.target_yaw {
            let (x, z) = (yaw.to_radians() as f32).portable_sin_cos();
            lines.push([target, target + Vec3::new(x, 0.0, z) * 0.3]);
        }
    }

    /// Corrects the character's `position` (world space) and `yaw` (degrees) after a tick's root motion has moved it.
    /// Returns the warp unless it is over.
    ///
    /// `heading` is the radians about +Y from model space to the world, `scale` is the metres in one of the model's
    /// units, and `weight` is this tick's value of [`Self::weight`].
    pub fn apply(
        mut self: Box<Self>,
        graph: &mut Graph,
        position: &mut DVec3,
        yaw: &mut f64,
        heading: f64,
        scale: f64,
        weight: f64,
    ) -> Option<Box<Self>> {
        let Some((playhead, playhead_weight)) = self.find_playhead(graph) else {
            if self.playback.is_none() {
                graph.log.warnings.push("there is nothing to warp; first play a clip with loop = false".into());
            }
            return None;
        };
        let (fraction, remaining) = self.progress(playhead, scale);

        // Each error is where the rest of the clip would miss the target. The weight applies to the whole correction,
        // including the part that has been made already.
        let yaw_error = self.target_yaw.map_or(0.0, |target| target - *yaw - remaining.yaw.to_degrees());
        let yaw_error = (yaw_error + 180.0).rem_euclid(360.0) - 180.0;
        let turn = ((yaw_error + self.added_yaw) * weight - self.added_yaw) * fraction;
        *yaw += turn;
        self.added_yaw += turn;

        let ahead = RootDelta::turn(remaining.offset, heading + turn.to_radians()) * scale;
        let ahead = ahead.extend(remaining.rise * scale).xzy();
        let error = self.target_position.map_or(DVec3::ZERO, |target| target - *position - ahead);
        let shift = ((error + self.added_offset) * weight - self.added_offset) * fraction;
        *position += shift;
        self.added_offset += shift;

        self.playback = Some((playhead.id, playhead_weight));
        (fraction < 1.0).then_some(self)
    }

    /// Returns the playhead to warp and its weight: at first the newest one-shot, then that one until it fades out.
    fn find_playhead<'a>(&self, graph: &'a Graph) -> Option<(&'a Playhead, f32)> {
        let mut found: Option<(&Playhead, f32)> = None;
        for layer in graph.root_motion_layers() {
            layer.visit(&mut |playhead, weight| {
                let just_finished = playhead.finished && playhead.time != playhead.previous_time;
                let is_candidate = match self.playback {
                    Some((id, last_weight)) => playhead.id == id && (weight >= last_weight || just_finished),
                    None => playhead.def.range.mode == LoopMode::Once && (!playhead.finished || just_finished),
                };
                if is_candidate && found.is_none_or(|(other, _)| other.id < playhead.id) {
                    found = Some((playhead, weight));
                }
            });
        }
        found
    }

    /// Returns the fraction of the remaining path that the last tick covered, and the root motion that remains now.
    fn progress(&self, playhead: &Playhead, scale: f64) -> (f64, RootDelta) {
        let clip = &playhead.def;
        let range = clip.range;
        let (before, now) = (range.wrap(playhead.previous_time), range.wrap(playhead.time));
        let clip_end = if now < before { 0.0 } else { range.period() };
        let end = self.arrive_by.map_or(clip_end, |time| range.playhead_time(time).clamp(0.0, range.period()));
        if playhead.finished || (end - now) * (now - before) < 0.0 || now == end {
            return (1.0, RootDelta::NONE);
        }
        // A radian of turning counts as a metre of path.
        let path_length = |from: f64, to: f64| {
            let delta = clip.root_delta(from, to);
            delta.offset.extend(delta.rise).length() * scale + delta.yaw.abs() + MIN_SPEED * (to - from).abs()
        };
        let time_at = |piece: usize| now + (end - now) * piece as f64 / PATH_PIECES as f64;
        let remaining: f64 = (0..PATH_PIECES).map(|piece| path_length(time_at(piece), time_at(piece + 1))).sum();
        let covered = path_length(before, now);
        (covered / (covered + remaining).max(f64::MIN_POSITIVE), clip.root_delta(now, end))
    }
}

impl Graph {
    /// Whether a one-shot is playing whose root motion turns the character, or moves it by `min_travel` model units.
    pub fn has_travelling_one_shot(&self, min_travel: f64) -> bool {
        /// A clip that shows less than this is fading out, or has barely begun.
        const MIN_WEIGHT: f32 = 0.25;
        /// The least radians that count as a turn.
        const MIN_TURN: f64 = 0.3;
        let mut found = false;
        for layer in self.root_motion_layers() {
            layer.visit(&mut |playhead, weight| {
                let clip = &playhead.def;
                let travels = |fraction: f64| {
                    let delta = clip.root_delta(0.0, fraction * clip.range.period());
                    delta.offset.extend(delta.rise).length() > min_travel || delta.yaw.abs() > MIN_TURN
                };
                let is_playing = clip.range.mode == LoopMode::Once && !playhead.finished && weight > MIN_WEIGHT;
                // A lunge may end where it began, so its middle is looked at too.
                found |= is_playing && (travels(1.0) || travels(0.5));
            });
        }
        found
    }
}
