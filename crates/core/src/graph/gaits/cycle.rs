//! One moving loop of a `gaits` motion, measured against the shared phase.

use crate::graph::ClipMotion;
use crate::math::{Transform, floor, yaw_of};
use crate::rig::Model;
use glam::{FloatExt, Vec2};
use std::sync::Arc;

/// How many times in a stride each foot's position is sampled.
const SAMPLES: usize = 32;
/// Two cycles can be blended if no foot's stance is further apart in them than this fraction of a stride.
const IN_STEP: f32 = 0.15;

/// A loop of one or more strides.
#[derive(Debug)]
pub(super) struct Cycle {
    pub clip: Arc<ClipMotion>,
    /// The ground that one stride covers.
    pub stride: Vec2,
    /// Strides a second, as authored.
    pub cadence: f32,
    /// The playhead time at which each stride starts, and then that of the next lap's first.
    starts: Vec<f64>,
    /// One for each leg.
    pub feet: Vec<FootCycle>,
}

/// What one foot does in a stride.
#[derive(Debug)]
pub(super) struct FootCycle {
    /// The phase of the middle of its stance, from 0 to 1.
    pub mid_stance: f32,
    /// The fraction of the stride for which it stands.
    pub duty: f32,
    /// The footbase in the middle of the stance.
    pub home: Vec2,
    /// How far ahead of `home` it is through the stride, in strides.
    ahead: [f32; SAMPLES],
}

/// Returns the mean velocity that a loop was animated for, in units a second.
pub(super) fn velocity_of(clip: &ClipMotion) -> Vec2 {
    if !clip.range.repeats() {
        return Vec2::ZERO;
    }
    let period = clip.range.period();
    let travel = (clip.authored_root_delta(0.0, period).offset / period).as_vec2();
    if clip.has_declared_speed { clip.ground_velocity } else { travel + clip.treadmill }
}

impl Cycle {
    pub fn new(model: &Model, clip: Arc<ClipMotion>) -> Self {
        let period = clip.range.period();
        let stances_of = |foot: usize| {
            let stances = clip.stances.get(foot).into_iter().flat_map(|track| &track.0);
            stances.map(|stance| stance.span).filter(|[down, up]| up - down < period).collect::<Vec<_>>()
        };
        let mut starts: Vec<f64> = stances_of(0).iter().map(|[down, up]| down.midpoint(*up)).collect();
        if starts.is_empty() {
            starts.push(0.0);
        }
        let cadence = (starts.len() as f64 / period) as f32;
        starts.push(starts[0] + period);
        let mut cycle =
            Self { stride: velocity_of(&clip) / cadence, clip: clip.clone(), cadence, starts, feet: Vec::new() };
        let Some(rig) = &model.landmarks().legs else { return cycle };
        let legs_at = |phase: f32| {
            let pose = clip.clip().pose_at(clip.sample_time(cycle.time_at(phase.into())));
            rig.read(&model.skeleton, &pose, &Transform::IDENTITY).legs
        };
        let samples: [_; SAMPLES] = std::array::from_fn(|index| legs_at(index as f32 / SAMPLES as f32));
        let measure = |foot: usize| {
            let stances = stances_of(foot);
            let stood: f64 = stances.iter().map(|[down, up]| up - down).sum();
            let mid_stance =
                stances.first().map_or(0.0, |[down, up]| cycle.phase_at(down.midpoint(*up)).fract() as f32);
            let home = legs_at(mid_stance)[foot].base;
            let ahead = samples
                .each_ref()
                .map(|legs| (legs[foot].base - home).dot(cycle.stride) / cycle.stride.length_squared());
            FootCycle { mid_stance, duty: (stood / period) as f32, home, ahead }
        };
        cycle.feet = (0..rig.legs.len()).map(measure).collect();
        cycle
    }

    /// Returns its speed as authored, in units a second.
    pub fn speed(&self) -> f32 {
        self.stride.length() * self.cadence
    }

    /// Returns its direction, in radians about +Y from model +Z.
    pub fn yaw(&self) -> f32 {
        yaw_of(self.stride)
    }

    /// Whether each foot stands at about the same phase as in another cycle.
    pub fn steps_like(&self, other: &Self) -> bool {
        let mut apart = self.feet.iter().zip(&other.feet).map(|(own, others)| own.mid_stance - others.mid_stance);
        apart.all(|phase| (phase - phase.round()).abs() < IN_STEP)
    }

    /// Converts the shared phase to an unwrapped playhead time.
    pub fn time_at(&self, phase: f64) -> f64 {
        let strides = (self.starts.len() - 1) as f64;
        let lap = floor(phase / strides);
        let stride = floor(phase - lap * strides).clamp(0.0, strides - 1.0);
        let [start, end] = [0, 1].map(|next| self.starts[stride as usize + next]);
        lap * self.clip.range.period() + start.lerp(end, phase - lap * strides - stride)
    }

    /// Converts a playhead time to a phase within the first lap.
    pub fn phase_at(&self, time: f64) -> f64 {
        let time = self.starts[0] + (time - self.starts[0]).rem_euclid(self.clip.range.period());
        let stride = self.starts.partition_point(|start| *start <= time).clamp(1, self.starts.len() - 1) - 1;
        stride as f64 + f64::inverse_lerp(self.starts[stride], self.starts[stride + 1], time)
    }
}

impl FootCycle {
    /// Returns how many strides ahead of its home the foot is, at a phase from 0 to 1. It is a Catmull-Rom spline, so
    /// that a warp along it adds no jolt.
    pub fn ahead(&self, phase: f32) -> f32 {
        let position = phase * SAMPLES as f32;
        let (index, t) = (position as usize, position.fract());
        let [a, b, c, d] = [SAMPLES - 1, 0, 1, 2].map(|offset| self.ahead[(index + offset) % SAMPLES]);
        b + 0.5 * t * (c - a + t * (2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a)))
    }
}
