//! How far an avatar's eyes move for a target at a given angle from its face.

use glam::Vec3;

#[derive(Clone, Debug, PartialEq)]
pub struct LookAtRanges {
    /// The point between the eyes, in the head's space, if the file gives one.
    pub origin: Option<Vec3>,
    /// The eyes move by the gaze expressions, and the maps give weights. Otherwise they give eye joints' degrees.
    pub by_expressions: bool,
    /// Toward the nose. Expressions move both eyes at once, and use only `outer`.
    pub inner: RangeMap,
    pub outer: RangeMap,
    pub up: RangeMap,
    pub down: RangeMap,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RangeMap {
    /// Degrees from straight ahead at which the output stops growing.
    pub input_max: f32,
    pub output_scale: f32,
    /// VRM 0.x's Hermite keys as time, value, slope in and slope out, in rising time. With none it is a straight line.
    pub curve: Vec<[f32; 4]>,
}

impl RangeMap {
    pub fn linear(input_max: f32, output_scale: f32) -> Self {
        Self { input_max, output_scale, curve: Vec::new() }
    }

    /// It starts from 0 whatever the curve says, or the eyes would jump as a target crosses the middle.
    pub fn map(&self, degrees: f32) -> f32 {
        let share = (degrees / self.input_max.max(1e-3)).clamp(0.0, 1.0);
        (self.curve_at(share) - self.curve_at(0.0)).clamp(0.0, 1.0) * self.output_scale
    }

    fn curve_at(&self, time: f32) -> f32 {
        let next = self.curve.partition_point(|key| key[0] <= time);
        match (self.curve[..next].last(), self.curve.get(next)) {
            (Some(&[start, from, _, leaving]), Some(&[end, to, arriving, _])) => {
                let (span, t) = (end - start, (time - start) / (end - start));
                let bulge = span * t * (1.0 - t) * (leaving * (1.0 - t) - arriving * t);
                from + (to - from) * t * t * (3.0 - 2.0 * t) + bulge
            }
            (Some(key), None) | (None, Some(key)) => key[1],
            (None, None) => time,
        }
    }
}
