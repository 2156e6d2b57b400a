//! Which velocities and turns a set of frames holds.
//!
//! A search asks for the nearest velocity that the takes keep up, and warping makes up the difference. Otherwise a speed
//! between two gaits would be pieced together from starts and stops. Velocities are in leg lengths a second.

use super::gestures::PACES;
use crate::math::{Portable, wrap_angle, yaw_of};
use crate::rig::{RootFrame, Take};
use glam::Vec2;
use std::collections::BTreeMap;
use std::f32::consts::TAU;

/// A frame is steady if its velocity is within this fraction of those a moment before and after it.
const STEADY: f32 = 0.25;
/// It also turns at less than this many radians a second.
const STRAIGHT: f32 = 0.7;
/// The number of directions that steady frames are sorted into.
const DIRECTIONS: f32 = 12.0;
/// The width of each band of speeds, as the logarithm of a ratio.
const SPEED_BAND: f32 = 0.14;
/// Radians that it costs a pace to be too slow or too fast by a factor of e. Being too slow costs more beyond that.
const SPEED_COST: f32 = 1.2;
/// Radians that it costs a pace to have only one second of frames.
const SCARCITY_COST: f32 = 0.25;
/// Another pace must be better by this many radians to take over.
const HYSTERESIS: f32 = 0.05;

/// A velocity that the takes keep up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Pace {
    /// Its direction, in radians about +Y from straight ahead.
    pub yaw: f32,
    /// The logarithm of its speed.
    log_speed: f32,
    /// Radians that it costs for having few frames.
    scarcity: f32,
}

impl Pace {
    /// Returns its speed, in leg lengths a second.
    pub fn speed(&self) -> f32 {
        self.log_speed.portable_exp()
    }
}

/// How the root moves at a frame, and a moment before and after it.
#[derive(Clone, Copy)]
pub(super) struct FrameMotion(pub [RootFrame; 3]);

impl FrameMotion {
    /// The seconds that a moment lasts.
    pub const MOMENT: f32 = 0.4;

    /// Whether the root is all but still throughout.
    pub fn stands(&self) -> bool {
        self.0.iter().all(|rate| rate.position.length() < 0.3 * PACES[0] && rate.yaw.abs() < 0.5 * STRAIGHT)
    }

    /// Whether it goes straight at an even speed.
    pub fn is_steady(&self) -> bool {
        let now = self.0[1].position;
        let is_alike = |other: &RootFrame| other.position.distance(now) < STEADY * now.length();
        now.length() > PACES[0] && self.0.iter().all(|rate| is_alike(rate) && rate.yaw.abs() < STRAIGHT)
    }
}

/// Lists the paces of a set of frames. Where none is steady, every moving frame counts.
pub(super) fn paces(frames: &[FrameMotion], is_symmetric: bool) -> Vec<Pace> {
    let has_steady = frames.iter().any(FrameMotion::is_steady);
    let counts = |frame: &&FrameMotion| frame.is_steady() || (!has_steady && frame.0[1].position.length() > PACES[0]);
    let mut cells: BTreeMap<(i32, i32), (Vec2, f32)> = BTreeMap::new();
    for frame in frames.iter().filter(counts) {
        for is_mirrored in sides(is_symmetric) {
            let velocity = frame.0[1].mirrored_if(is_mirrored).position;
            let direction = (yaw_of(velocity) / TAU * DIRECTIONS).round().rem_euclid(DIRECTIONS);
            let cell = cells
                .entry((direction as i32, (velocity.length().portable_ln() / SPEED_BAND).floor() as i32))
                .or_default();
            *cell = (cell.0 + velocity, cell.1 + 1.0);
        }
    }
    let pace = |(&(direction, band), (sum, count)): (&(i32, i32), &(Vec2, f32))| {
        let beside: f32 = [band - 1, band + 1].iter().filter_map(|band| Some(cells.get(&(direction, *band))?.1)).sum();
        let seconds = (count + 0.3 * beside) / Take::RATE;
        Pace {
            yaw: yaw_of(*sum),
            log_speed: (sum.length() / count).portable_ln(),
            scarcity: SCARCITY_COST / seconds.sqrt(),
        }
    };
    cells.iter().map(pace).collect()
}

/// Returns the pace that suits a velocity best. `current` keeps its place unless another is clearly better.
pub(super) fn nearest<'a>(
    paces: impl Iterator<Item = &'a Pace>,
    velocity: Vec2,
    current: Option<Pace>,
) -> Option<Pace> {
    let (yaw, log_speed) = (yaw_of(velocity), velocity.length().portable_ln());
    let cost = |pace: &Pace| {
        let faster = log_speed - pace.log_speed;
        let change = if current == Some(*pace) { 0.0 } else { HYSTERESIS };
        wrap_angle(yaw - pace.yaw).abs()
            + SPEED_COST * (faster.abs() + faster.max(0.0).powi(2))
            + pace.scarcity
            + change
    };
    paces.map(|pace| (cost(pace), *pace)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pace)| pace)
}

/// The seconds of frames that a set has at each speed, by how fast they turn and by which way they go.
///
/// A row's speed is its index times [`Self::SPEED_STEP`]. The middle column is straight ahead, and later ones are to the
/// left. The outermost cells hold all that lies beyond them.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    /// By the rate of turn.
    pub turning: [[f32; Self::COLUMNS]; Self::ROWS],
    /// By the direction of travel.
    pub going: [[f32; Self::COLUMNS]; Self::ROWS],
}

impl Coverage {
    /// The number of speeds.
    pub const ROWS: usize = 13;
    /// The number of rates of turn, and of directions.
    pub const COLUMNS: usize = 13;
    /// The leg lengths a second from one row to the next.
    pub const SPEED_STEP: f32 = 0.5;
    /// The degrees a second from one column of `turning` to the next.
    pub const TURN_STEP: f32 = 45.0;
    /// The degrees from one column of `going` to the next.
    pub const DIRECTION_STEP: f32 = 30.0;

    pub(super) fn of(frames: &[FrameMotion], is_symmetric: bool) -> Self {
        let mut coverage = Self::default();
        let middle = (Self::COLUMNS / 2) as f32;
        let column = |steps: f32| (middle + steps.round().clamp(-middle, middle)) as usize;
        for (frame, is_mirrored) in frames.iter().flat_map(|frame| sides(is_symmetric).map(move |side| (frame, side))) {
            let rate = frame.0[1].mirrored_if(is_mirrored);
            let row = ((rate.position.length() / Self::SPEED_STEP).round() as usize).min(Self::ROWS - 1);
            let direction = if row == 0 { 0.0 } else { yaw_of(rate.position).to_degrees() };
            coverage.turning[row][column(rate.yaw.to_degrees() / Self::TURN_STEP)] += Take::RATE.recip();
            coverage.going[row][column(direction / Self::DIRECTION_STEP)] += Take::RATE.recip();
        }
        coverage
    }

    /// Adds another set's frames.
    pub(super) fn plus(mut self, other: &Self) -> Self {
        for (own, others) in [(&mut self.turning, &other.turning), (&mut self.going, &other.going)] {
            for (own, other) in own.as_flattened_mut().iter_mut().zip(others.as_flattened()) {
                *own += other;
            }
        }
        self
    }
}

/// Lists whether each way that a set of frames can be played is mirrored.
pub(super) fn sides(is_symmetric: bool) -> impl Iterator<Item = bool> {
    [false, true].into_iter().take(1 + usize::from(is_symmetric))
}
