//! Which velocities and turns a set of frames holds.
//!
//! A search asks for the nearest velocity that the takes keep up, and warping makes up the difference. Otherwise a speed
//! between two gaits would be pieced together from starts and stops. Velocities are in leg lengths a second.

use super::gestures::PACES;
use crate::math::{wrap_angle, yaw_of};
use crate::rig::{RootFrame, Take};
use glam::Vec2;
use std::collections::BTreeMap;
use std::f32::consts::TAU;

/// A frame is steady if its velocity is within this fraction of those a moment before and after it.
const STEADY: f32 = 0.17;
/// It also turns at less than this many radians a second.
const STRAIGHT: f32 = 0.6;
/// The number of directions that steady frames are sorted into.
const DIRECTIONS: f32 = 12.0;
/// The width of each band of speeds, as the logarithm of a ratio.
const SPEED_BAND: f32 = 0.14;
/// Radians that it costs a pace to be too slow or too fast by a factor of e.
const SPEED_COST: f32 = 1.2;
/// Radians that it costs a pace to have only one second of frames.
const SCARCITY_COST: f32 = 0.35;
/// Another pace must be better by this many radians to take over.
const HYSTERESIS: f32 = 0.05;

/// A velocity that the takes keep up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pace {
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
        self.log_speed.exp()
    }
}

/// How the root moves at a frame, and a moment before and after it.
#[derive(Clone, Copy)]
pub(super) struct FrameMotion(pub [RootFrame; 3]);

impl FrameMotion {
    /// The seconds that a moment lasts.
    pub const MOMENT: f32 = 0.4;

    fn is_steady(&self) -> bool {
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
        for is_mirrored in [false, true].into_iter().take(1 + usize::from(is_symmetric)) {
            let velocity = frame.0[1].mirrored_if(is_mirrored).position;
            let direction = (yaw_of(velocity) / TAU * DIRECTIONS).round().rem_euclid(DIRECTIONS);
            let cell =
                cells.entry((direction as i32, (velocity.length().ln() / SPEED_BAND).floor() as i32)).or_default();
            *cell = (cell.0 + velocity, cell.1 + 1.0);
        }
    }
    let pace = |(&(direction, band), (sum, count)): (&(i32, i32), &(Vec2, f32))| {
        let beside: f32 = [band - 1, band + 1].iter().filter_map(|band| Some(cells.get(&(direction, *band))?.1)).sum();
        let seconds = (count + 0.3 * beside) / Take::RATE;
        Pace { yaw: yaw_of(*sum), log_speed: (sum.length() / count).ln(), scarcity: SCARCITY_COST / seconds.sqrt() }
    };
    cells.iter().map(pace).collect()
}

/// Returns the pace that suits a velocity best. `current` keeps its place unless another is clearly better.
pub(super) fn nearest<'a>(
    paces: impl Iterator<Item = &'a Pace>,
    velocity: Vec2,
    current: Option<Pace>,
) -> Option<Pace> {
    let (yaw, log_speed) = (yaw_of(velocity), velocity.length().ln());
    let cost = |pace: &Pace| {
        let change = if current == Some(*pace) { 0.0 } else { HYSTERESIS };
        wrap_angle(yaw - pace.yaw).abs() + SPEED_COST * (log_speed - pace.log_speed).abs() + pace.scarcity + change
    };
    paces.map(|pace| (cost(pace), *pace)).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pace)| pace)
}
