//! Locomotion from a few loops: picks and blends them by the body's velocity, and warps the result to fit it.
//!
//! All the loops share one phase, which counts strides and is whole when the first foot is in the middle of its stance.
//! Velocities and positions are along model X and Z, in the model's units.
//!
//! | To find | Read |
//! | --- | --- |
//! | What is measured on each loop | `cycle.rs` |
//! | The warning about a clip that is no good loop | `fault.rs` |
//! | Which loops play at a velocity | [`Gaits::choose_lane`] and [`Gaits::weigh`] |
//! | Starts, stops, turns in place and cadence | `stepping.rs` |
//! | Stride warping, orientation warping and leaning | `../leg_warp.rs` |

mod cycle;
mod fault;
mod instance;
mod stepping;

pub(super) use instance::GaitsInstance;

use super::leg_warp::Walker;
use super::{ClipLibrary, ClipMotion, ClipOptions, LoopMode};
use crate::error::{Result, bail};
use crate::expr::Formula;
use crate::math::{Portable, wrap_angle, yaw_of};
use crate::rig::{LegRig, Model};
use cycle::Cycle;
use glam::{FloatExt, Vec2};
use std::f32::consts::PI;
use std::ops::Range;
use std::sync::Arc;

/// A clip that is slower than this many leg lengths a second stands still.
const STANDING: f32 = 0.15;
/// A loop that turns by more than this many radians in a lap has no one direction.
const STRAIGHT: f32 = 1.0;
/// Loops whose directions are within this many radians go the same way.
const SAME_WAY: f32 = 0.35;
/// A direction with no loop within this many radians of its opposite is also played backwards.
const UNCOVERED: f32 = 1.0;
/// A loop plays alone up to this multiple of its speed, if the next is fast enough.
const FASTEST_ALONE: f32 = 1.3;
/// A loop plays alone down to this multiple of its speed, if the one before is slow enough.
const SLOWEST_ALONE: f32 = 0.8;
/// Two loops are blended over at least this fraction of the gap between their speeds.
const LEAST_BLEND: f32 = 0.4;
/// A gait that can't be blended with the slower one is kept down to this fraction below the speed that it starts at.
const GAIT_OVERLAP: f32 = 0.15;
/// Another lane must be better by this many radians to take over.
const HYSTERESIS: f32 = 0.3;
/// A lane that faces forward is preferred by this many radians, so that a sidestep is made from a forward walk.
const FORWARD_BIAS: f32 = 0.4;
/// Radians that it costs a lane to be too slow or too fast by a factor of e.
const SPEED_COST: f32 = 1.2;

/// The definition of a `gaits` motion.
#[derive(Debug)]
pub struct Gaits {
    walker: Walker,
    idle: Option<Arc<ClipMotion>>,
    /// The moving loops, lane by lane, and within a lane from slow to fast.
    cycles: Vec<Cycle>,
    lanes: Vec<Lane>,
    /// How far the body leans into curves and starts, where 1 is the default.
    pub lean: Formula,
    /// A factor on the cadence, and on the idle's playback rate.
    pub speed: Formula,
}

/// The loops that go in one direction.
#[derive(Debug)]
struct Lane {
    /// The direction, in radians about +Y from model +Z.
    yaw: f32,
    cycles: Range<usize>,
}

impl Gaits {
    /// Builds a clip as `gaits` plays it: looping, and in place, since the character's movement carries it.
    pub fn clip(library: &ClipLibrary, name: &str, options: &ClipOptions) -> Result<ClipMotion> {
        let fixed = ClipOptions { mode: Some(LoopMode::Loop), in_place: Some(true), ..ClipOptions::default() };
        let mut options = fixed.or(options).or(&library.entry(name)?.1);
        // A lead-in would be a hitch in every stride, but times that a script gives are in the untrimmed clip.
        let has_times =
            options.from.is_some() || options.to.is_some() || options.events.is_some() || options.contacts.is_some();
        options.trim = options.trim.or((!has_times && options.markers.is_none()).then_some(true));
        library.motion(name, &options)
    }

    /// Sorts clips, each with its options, into an idle and lanes of loops. Fails unless at least one moves.
    pub fn new(library: &ClipLibrary, clips: &[(String, ClipOptions)], lean: Formula) -> Result<Self> {
        let model = library.model.clone();
        let size = leg_length(&model);
        let (mut idle, mut moving) = (None::<Arc<ClipMotion>>, Vec::new());
        let mut still_names = Vec::new();
        for (name, options) in clips {
            let clip = Arc::new(Self::clip(library, name, options)?);
            let turn = wrap_angle(clip.authored_root_delta(0.0, clip.range.period()).yaw as f32).abs();
            if turn > STRAIGHT {
                bail!(
                    "'{name}' turns by {:.0}° in a lap, and gaits needs loops that go straight; \
                     cycle = true cuts one out of a take",
                    turn.to_degrees()
                );
            } else if cycle::velocity_of(&clip).length() > STANDING * size {
                moving.push((Cycle::new(&model, clip), options));
            } else {
                still_names.push(clip.label());
                idle = Some(clip);
            }
        }
        let advice = "a walk whose speed was not measured needs one, as in { clip = \"walk\", ground_speed = 1.4 }";
        if moving.is_empty() {
            bail!("gaits needs a clip that walks or runs, and {} no ground speed; {advice}", have(&still_names));
        } else if still_names.len() > 1 {
            bail!("gaits takes one idle, and {} no ground speed; {advice}", have(&still_names));
        }
        let mut cycles = Vec::new();
        for (cycle, options) in &moving {
            if moving.iter().all(|(other, _)| wrap_angle(other.yaw() - cycle.yaw() - PI).abs() > UNCOVERED) {
                let reverse = ClipOptions { reverse: Some(!cycle.clip.range.reverse), ..ClipOptions::default() };
                cycles.push(Cycle::new(&model, Arc::new(Self::clip(library, &cycle.clip.name, &reverse.or(options))?)));
            }
        }
        cycles.splice(..0, moving.into_iter().map(|(cycle, _)| cycle));
        let (cycles, lanes) = sort_into_lanes(cycles)?;
        Ok(Self { walker: Walker::new(model), idle, cycles, lanes, lean, speed: Formula::of(1.0) })
    }

    /// Lists its clips, the idle first. Those that it plays backwards are among them.
    pub fn clips(&self) -> impl Iterator<Item = &Arc<ClipMotion>> {
        self.idle.iter().chain(self.cycles.iter().map(|cycle| &cycle.clip))
    }

    /// Lists each of [`Self::clips`] with the velocity that it was animated for, along model X and Z in units a second.
    pub fn velocities(&self) -> impl Iterator<Item = (&Arc<ClipMotion>, Vec2)> {
        let idle = self.idle.iter().map(|idle| (idle, Vec2::ZERO));
        idle.chain(self.cycles.iter().map(|cycle| (&cycle.clip, cycle.stride * cycle.cadence)))
    }

    fn legs(&self) -> Option<&LegRig> {
        self.walker.model.landmarks().legs.as_ref()
    }

    /// Returns the lane that suits a velocity best. `current` keeps its place unless another is clearly better.
    fn choose_lane(&self, velocity: Vec2, current: Option<usize>) -> usize {
        let (yaw, speed) = (yaw_of(velocity), velocity.length());
        let cost = |index: &usize| {
            let Lane { yaw: lane_yaw, cycles } = &self.lanes[*index];
            let too_fast = speed / (FASTEST_ALONE * self.cycles[cycles.end - 1].speed());
            let slowest = self.cycles.iter().map(Cycle::speed).fold(f32::INFINITY, f32::min);
            let too_slow = SLOWEST_ALONE * self.cycles[cycles.start].speed() / speed.max(slowest);
            let is_backward = wrap_angle(lane_yaw - self.walker.facing()).abs() > PI - SAME_WAY;
            wrap_angle(yaw - lane_yaw).abs()
                + SPEED_COST * too_fast.max(too_slow).max(1.0).portable_ln()
                + if is_backward { FORWARD_BIAS } else { 0.0 }
                + if current == Some(*index) { 0.0 } else { HYSTERESIS }
        };
        if let [_] = self.lanes[..] {
            return 0;
        }
        (0..self.lanes.len())
            .map(|index| (index, cost(&index)))
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(0, |best| best.0)
    }

    /// Returns the two cycles of a lane that play at a speed, and the weight of the second. `is_playing` says whether
    /// a cycle has most of the weight now.
    fn weigh(&self, lane: usize, speed: f32, is_playing: impl Fn(usize) -> bool) -> ([usize; 2], f32) {
        let cycles = self.lanes[lane].cycles.clone();
        let slower = cycles.clone().rev().find(|&index| self.cycles[index].speed() <= speed).unwrap_or(cycles.start);
        if slower + 1 == cycles.end {
            return ([slower; 2], 0.0);
        }
        let [slow, fast] = [slower, slower + 1].map(|index| self.cycles[index].speed());
        // A walk and a gallop set their feet down in different orders, so a blend of them is no gait at all.
        if !self.cycles[slower].steps_like(&self.cycles[slower + 1]) {
            let change = (slow * fast).sqrt() * if is_playing(slower + 1) { 1.0 - GAIT_OVERLAP } else { 1.0 };
            return ([slower, slower + 1], f32::from(speed > change));
        }
        let margin = (fast - slow) * (1.0 - LEAST_BLEND) / 2.0;
        let (from, to) = ((FASTEST_ALONE * slow).min(slow + margin), (SLOWEST_ALONE * fast).max(fast - margin));
        ([slower, slower + 1], f32::inverse_lerp(from, to, speed).clamp(0.0, 1.0))
    }
}

/// Returns the length that speeds are compared with, in model units: the leg's, or else half the model's size.
fn leg_length(model: &Model) -> f32 {
    let landmarks = model.landmarks();
    landmarks.legs.as_ref().map_or(landmarks.size / 2.0, |legs| legs.length)
}

/// Joins names into the start of a sentence, as in "'a' and 'b' have".
fn have(names: &[String]) -> String {
    match names {
        [] => "an empty list has".into(),
        [only] => format!("{only} has"),
        [others @ .., last] => format!("{} and {last} have", others.join(", ")),
    }
}

/// Groups cycles by direction, and sorts each group by speed. Fails if two have the same velocity.
fn sort_into_lanes(mut unsorted: Vec<Cycle>) -> Result<(Vec<Cycle>, Vec<Lane>)> {
    let (mut cycles, mut lanes) = (Vec::new(), Vec::new());
    unsorted.sort_by(|a, b| a.speed().total_cmp(&b.speed()));
    while let Some(yaw) = unsorted.first().map(Cycle::yaw) {
        let start = cycles.len();
        cycles.extend(unsorted.extract_if(.., |cycle| wrap_angle(cycle.yaw() - yaw).abs() < SAME_WAY));
        if let Some([a, b]) = cycles[start..].array_windows().find(|[a, b]| b.speed() < 1.02 * a.speed()) {
            bail!(
                "{} and {} go the same way at the same speed, so gaits can't choose; leave one out",
                a.clip.label(),
                b.clip.label()
            );
        }
        lanes.push(Lane { yaw, cycles: start..cycles.len() });
    }
    Ok((cycles, lanes))
}
