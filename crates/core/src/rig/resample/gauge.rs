//! How far a track moves the model, and whether even frames follow it closely enough.

use super::{on_grid, time_at};
use crate::rig::{Channel, Interpolation, Skeleton, Track};
use glam::Vec4;

/// The error allowed to one track, as a share of the model's size: 0.2 mm on a person.
pub const TOLERANCE: f32 = 1e-4;
/// How far from its joint the measured point lies, as a share of the model's size.
const POINT_DISTANCE: f32 = 0.1;

/// Converts a difference in one channel to a displacement, as a share of the model's size.
pub struct Gauge {
    /// For each joint, the length of the longest chain below it, out to the measured point.
    reach: Vec<f32>,
    /// For each joint, the displacement that one unit of its translation gives.
    unit: Vec<f32>,
}

impl Gauge {
    pub fn new(skeleton: &Skeleton, size: f32) -> Self {
        let size = if size > 0.0 { size } else { 1.0 };
        let matrices = skeleton.rest_matrices();
        let mut reach = vec![POINT_DISTANCE; matrices.len()];
        let mut unit = vec![1.0 / size; matrices.len()];
        for (index, joint) in skeleton.joints().iter().enumerate().rev() {
            let Some(parent) = joint.parent else { continue };
            let bone = matrices[index].translation.distance(matrices[parent].translation) / size;
            reach[parent] = reach[parent].max(reach[index] + bone);
            let axes = matrices[parent].matrix3;
            unit[index] = axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length()) / size;
        }
        Self { reach, unit }
    }

    fn error(&self, channel: Channel, a: Vec4, b: Vec4) -> f32 {
        match channel {
            Channel::Translation(joint) => a.distance(b) * self.unit[joint],
            Channel::Rotation(joint) => 2.0 * a.distance(b).min(a.distance(-b)) * self.reach[joint],
            Channel::Scale(joint) => a.distance(b) / a.abs().max_element().max(1e-3) * self.reach[joint],
            Channel::Morph(_) => a.distance(b) * POINT_DISTANCE,
        }
    }

    /// Exporters key every channel on every frame, with rounding noise on those that stand still.
    pub fn moves(&self, track: &Track) -> bool {
        let tangents = || track.values.iter().enumerate().any(|(index, value)| index % 3 != 1 && *value != Vec4::ZERO);
        (0..track.times.len()).any(|key| self.error(track.channel, track.key(0), track.key(key)) > TOLERANCE / 100.0)
            || (track.interpolation == Interpolation::Cubic && tangents())
    }

    /// Checks every authored key, and each span's quarters, where a normalised blend strays most from a spherical one.
    pub fn fits(&self, track: &Track, duration: f32, spans: usize) -> bool {
        if track.interpolation == Interpolation::Step || duration <= 0.0 {
            return false;
        }
        let values = on_grid(track, duration, spans);
        let is_rotation = matches!(track.channel, Channel::Rotation(_));
        let follows = |time: f32, wanted: Vec4| {
            let frame = ((f64::from(time) / f64::from(duration) * spans as f64) as usize).min(spans - 1);
            // Between the frames' rounded times, since the keys' times were rounded in the same way.
            let [from, to] = [frame, frame + 1].map(|frame| time_at(frame as f64, duration, spans));
            let value =
                values[frame].lerp(values[frame + 1], if to > from { (time - from) / (to - from) } else { 0.0 });
            self.error(track.channel, wanted, if is_rotation { value.normalize_or_zero() } else { value }) <= TOLERANCE
        };
        // Between linear keys only a rotation strays, by under a fiftieth of its chord cubed.
        let may_stray = |frame: &usize| {
            let (from, to) = (values[*frame], values[frame + 1]);
            let stray = || self.error(track.channel, from, to) * from.distance_squared(to) / 50.0;
            track.interpolation == Interpolation::Cubic || (is_rotation && stray() > TOLERANCE / 10.0)
        };
        let quarters = (0..spans).filter(may_stray).flat_map(|frame| [0.25, 0.5, 0.75].map(|at| frame as f64 + at));
        let mut quarters = quarters.map(|frame| time_at(frame, duration, spans));
        let mut sample = track.sampler();
        // The first of two keys at one time is the value that is approached.
        let mut keys = track.times.iter().enumerate().filter(|(_, time)| **time >= 0.0);
        keys.all(|(key, &time)| follows(time, if time > 0.0 { track.key(key) } else { track.sample(0.0) }))
            && quarters.all(|time| follows(time, sample(time)))
    }
}
