//! Motion warping: bends a one-shot's root motion so that it passes through given positions and yaws.
//!
//! The error is corrected in proportion to the clip's own root motion, so feet that the clip plants stay planted. The
//! rise is corrected apart from the rest, while the clip itself rises or falls.

use super::playhead::Playhead;
use super::{Graph, LoopMode};
use crate::expr::Formula;
use crate::math::Portable;
use crate::rig::RootDelta;
use glam::{DVec2, DVec3, Vec2Swizzles, Vec3, Vec3Swizzles};
use std::sync::Arc;

/// The number of straight pieces in which the rest of the clip's path is measured.
const PATH_PIECES: usize = 16;
/// The metres a second that are added to a clip's speed, so that one with no root motion is warped evenly over time.
const MIN_SPEED: f64 = 1e-4;
/// A clip that does not rise is lifted as it travels, and one that only rises is moved as it rises. This is the share
/// of each path that counts for the other.
const OTHER_PATH: f64 = 1e-3;
/// A window that changes the height by more than this many metres takes the place of gravity.
const LEAST_LIFT: f64 = 0.02;

/// Where and when a warp arrives.
#[derive(Clone, Debug)]
pub struct WarpGoal {
    /// The position to arrive at, in world space.
    pub position: Option<DVec3>,
    /// The yaw to arrive with, in degrees.
    pub yaw: Option<f64>,
    /// The name of the clip's event window in which it warps, and at whose end it arrives.
    pub window: Option<Arc<str>>,
    /// With no window, the time by which to arrive, in clip seconds. With `None` it is the clip's end.
    pub by: Option<f64>,
    /// The most metres by which it moves the character from the clip's own path.
    pub limit: f64,
    /// The fraction of the error that is corrected, from 0 to 1.
    pub weight: Formula,
}

/// A motion warp in progress, which applies to the newest one-shot on the root motion layers.
#[derive(Clone, Debug)]
pub struct MotionWarp {
    /// What the script asked for.
    pub goal: WarpGoal,
    /// This tick's value of the goal's weight.
    pub weight: f64,
    /// The translation that it has added so far, in metres in world space.
    added_offset: DVec3,
    /// The yaw that it has added so far, in degrees.
    added_yaw: f64,
    /// The id of the playback that it warps and that playback's last weight, once it has run for a tick.
    playback: Option<(u64, f32)>,
}

/// The place of a character that a warp corrects.
pub struct WarpedBody<'a> {
    /// Its origin in world space.
    pub position: &'a mut DVec3,
    /// Its yaw in degrees.
    pub yaw: &'a mut f64,
    /// The radians about +Y from model space to the world, before the correction.
    pub heading: f64,
    /// The metres in one of the model's units.
    pub scale: f64,
}

/// What a warp did in one tick.
#[derive(Clone, Debug, PartialEq)]
pub enum WarpStep {
    /// Its window has yet to open.
    Waiting,
    /// It has corrected the character, which it `lifts` if it changes the height.
    Corrected {
        /// Whether it takes the place of gravity.
        lifts: bool,
        /// Whether this was its last correction.
        has_arrived: bool,
    },
    /// Its clip has been cut off.
    Interrupted,
    /// It could not start, for this reason.
    Refused(String),
}

impl MotionWarp {
    /// Makes a warp that starts in the next tick.
    pub fn new(goal: WarpGoal) -> Self {
        Self { goal, weight: 0.0, added_offset: DVec3::ZERO, added_yaw: 0.0, playback: None }
    }

    /// Adds debug lines in world space: the way to the target from the character at `from`, the target, and its facing.
    pub fn draw(&self, from: DVec3, lines: &mut Vec<[Vec3; 2]>) {
        let target = self.goal.position.unwrap_or(from).as_vec3();
        lines.extend([[from.as_vec3(), target], [target, target]]);
        if let Some(yaw) = self.goal.yaw {
            let (x, z) = (yaw.to_radians() as f32).portable_sin_cos();
            lines.push([target, target + Vec3::new(x, 0.0, z) * 0.3]);
        }
    }

    /// Corrects a character after a tick's root motion has moved it.
    pub fn apply(&mut self, graph: &Graph, body: WarpedBody) -> WarpStep {
        let Some((playhead, playhead_weight)) = self.find_playhead(graph) else {
            return match (self.playback, &self.goal.window) {
                (Some(_), _) => WarpStep::Interrupted,
                (None, None) => {
                    WarpStep::Refused("there is nothing to warp; first play a clip with loop = false".into())
                }
                (None, Some(window)) => WarpStep::Refused(format!(
                    "there is nothing to warp; no clip with loop = false is playing that has its window '{window}' to come"
                )),
            };
        };
        let is_new = self.playback.replace((playhead.id, playhead_weight)).is_none();
        let Some(span) = self.span(playhead) else { return WarpStep::Interrupted };
        if is_new {
            self.goal.limit *= self.lateness_factor(playhead, span);
        }
        let Some((fractions, remaining)) = progress(playhead, span, body.scale) else { return WarpStep::Waiting };

        // Each error is where the rest of the clip would miss the target. The weight applies to the whole correction,
        // including the part that has been made already.
        let yaw_error = self.goal.yaw.map_or(0.0, |target| target - *body.yaw - remaining.yaw.to_degrees());
        let yaw_error = (yaw_error + 180.0).rem_euclid(360.0) - 180.0;
        let turn = ((yaw_error + self.added_yaw) * self.weight - self.added_yaw) * fractions.x;
        *body.yaw += turn;
        self.added_yaw += turn;

        let ahead = RootDelta::turn(remaining.offset, body.heading + turn.to_radians()) * body.scale;
        let ahead = ahead.extend(remaining.rise * body.scale).xzy();
        let error = self.goal.position.map_or(DVec3::ZERO, |target| target - *body.position - ahead);
        let whole = (error + self.added_offset).clamp_length_max(self.goal.limit) * self.weight;
        let shift = (whole - self.added_offset) * DVec3::new(fractions.x, fractions.y, fractions.x);
        *body.position += shift;
        self.added_offset += shift;
        let lifts = self.goal.window.is_some() && whole.y.abs() > LEAST_LIFT;
        WarpStep::Corrected { lifts, has_arrived: fractions == DVec2::ONE }
    }

    /// Returns the factor on the limit of a warp that starts late in its window, and would otherwise be a jump.
    fn lateness_factor(&self, playhead: &Playhead, [start, end]: [f64; 2]) -> f64 {
        let mut windows = playhead.def.timeline.windows.iter();
        let window = windows.find(|it| Some(&it.name) == self.goal.window.as_ref() && [it.from, it.to].contains(&end));
        window.map_or(1.0, |window| (2.0 * (end - start).abs() / (window.to - window.from)).min(1.0))
    }

    /// Returns the playhead to warp and its weight: at first the newest one-shot, then that one until it fades out.
    fn find_playhead<'a>(&self, graph: &'a Graph) -> Option<(&'a Playhead, f32)> {
        let mut found: Option<(&Playhead, f32)> = None;
        for layer in graph.root_motion_layers() {
            layer.visit(&mut |playhead, weight| {
                let just_finished = playhead.finished && playhead.time != playhead.previous_time;
                let is_candidate = match self.playback {
                    Some((id, last_weight)) => playhead.id == id && (weight >= last_weight || just_finished),
                    None => {
                        let is_playing =
                            playhead.def.range.mode == LoopMode::Once && (!playhead.finished || just_finished);
                        is_playing && self.span(playhead).is_some()
                    }
                };
                if is_candidate && found.is_none_or(|(other, _)| other.id < playhead.id) {
                    found = Some((playhead, weight));
                }
            });
        }
        found
    }

    /// Returns the playhead times at which it starts and arrives, or `None` if the clip has no such window to come.
    fn span(&self, playhead: &Playhead) -> Option<[f64; 2]> {
        let range = playhead.def.range;
        let (before, is_backwards) = (playhead.previous_time, playhead.time < playhead.previous_time);
        let Some(name) = &self.goal.window else {
            let clip_end = if is_backwards { 0.0 } else { range.period() };
            return Some([
                before,
                self.goal.by.map_or(clip_end, |by| range.playhead_time(by).clamp(0.0, range.period())),
            ]);
        };
        let mut windows = playhead.def.timeline.windows.iter().filter(|window| window.name == *name);
        if is_backwards {
            windows.rfind(|window| window.from < before).map(|window| [window.to.min(before), window.from])
        } else {
            windows.find(|window| window.to > before).map(|window| [window.from.max(before), window.to])
        }
    }
}

/// Returns the fractions of the path to `end` that the last tick covered from `start`, along the ground (`x`) and up
/// (`y`), with the root motion that remains. It is `None` before `start`.
fn progress(playhead: &Playhead, [start, end]: [f64; 2], scale: f64) -> Option<(DVec2, RootDelta)> {
    let clip = &playhead.def;
    let (now, direction) = (playhead.time, playhead.time - playhead.previous_time);
    if playhead.finished || (end - now) * direction < 0.0 || now == end {
        // What the clip has moved past the end in this tick is left as it is.
        let past = if (end - start) * direction > 0.0 { clip.root_delta(now, end) } else { RootDelta::NONE };
        return Some((DVec2::ONE, past));
    }
    if (now - start) * (end - start) <= 0.0 {
        return None;
    }
    // A radian of turning counts as a metre of path.
    let path_lengths = |from: f64, to: f64| {
        let delta = clip.root_delta(from, to);
        let paths = DVec2::new(delta.offset.length() * scale + delta.yaw.abs(), delta.rise.abs() * scale);
        paths + OTHER_PATH * (paths.yx() + MIN_SPEED * (to - from).abs())
    };
    let time_at = |piece: usize| now + (end - now) * piece as f64 / PATH_PIECES as f64;
    let remaining: DVec2 = (0..PATH_PIECES).map(|piece| path_lengths(time_at(piece), time_at(piece + 1))).sum();
    let covered = path_lengths(start, now);
    Some((covered / (covered + remaining).max(DVec2::splat(f64::MIN_POSITIVE)), clip.root_delta(now, end)))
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
