//! Finds a root for a take that has none: the smoothed path of the hips over the ground, facing as the trunk does.
//!
//! The sway of each stride stays in the pose. While the performer stands, the root stands too.

use super::Take;
use crate::math::{Ease, Portable, turned, wrap_angle, yaw_of};
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// The standard deviations, in seconds, of the windows over which the position and the heading are smoothed.
const SMOOTHING: [f32; 2] = [0.33, 0.22];
/// Both feet must stand for this many seconds before the root does.
const STAND: f32 = 1.0;
/// The root comes to rest, and sets off, over this many seconds of such a stand.
const SETTLING: f32 = 0.6;
/// Beyond its ends, a path goes on at its mean velocity over this many frames.
const LAST_FRAMES: f32 = 4.0;

/// Where the root is on the ground, in leg space, and its unwrapped yaw in radians about +Y.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RootFrame {
    /// The position along X and Z.
    pub position: Vec2,
    /// The heading.
    pub yaw: f32,
}

impl RootFrame {
    /// Returns another frame as this one sees it.
    pub fn sees(self, other: Self) -> Self {
        Self { position: turned(other.position - self.position, -self.yaw), yaw: other.yaw - self.yaw }
    }

    /// Converts a point from this frame's space to the one that the frame lies in.
    pub fn carry(self, point: Vec3) -> Vec3 {
        (self.position + turned(point.xz(), self.yaw)).extend(point.y).xzy()
    }

    /// Returns its mirror image, if `is_mirrored`.
    pub fn mirrored_if(self, is_mirrored: bool) -> Self {
        if is_mirrored { Self { position: self.position * Vec2::new(-1.0, 1.0), yaw: -self.yaw } } else { self }
    }
}

/// The root at each frame of a take.
#[derive(Debug, Serialize, Deserialize)]
pub struct RootPath {
    /// The position along X and Z, and the yaw.
    #[serde(with = "crate::stored")]
    frames: Vec<Vec3>,
    pub(super) segments: Vec<Range<usize>>,
}

impl RootPath {
    /// Smooths each frame's `(position, direction faced)`. No segment affects another. `stances` are each foot's.
    pub(super) fn new(bodies: &[(Vec2, Vec2)], segments: Vec<Range<usize>>, stances: &[Vec<[f32; 2]>; 2]) -> Self {
        let mut yaw = 0.0;
        let unwrapped = |(position, facing): &(Vec2, Vec2)| {
            yaw += wrap_angle(yaw_of(*facing) - yaw);
            position.extend(yaw)
        };
        let mut frames: Vec<Vec3> = bodies.iter().map(unwrapped).collect();
        for segment in &segments {
            let frames = &mut frames[segment.clone()];
            let [positions, yaws] = SMOOTHING.map(|seconds| smoothed_twice(frames, seconds * Take::RATE));
            for (frame, (position, yaw)) in frames.iter_mut().zip(positions.iter().zip(yaws)) {
                *frame = position.with_z(yaw.z);
            }
        }
        let mut path = Self { frames, segments };
        for span in overlaps(stances).filter(|[start, end]| end - start >= STAND) {
            path.hold_still(span.map(|seconds| (seconds * Take::RATE).round() as usize));
        }
        path
    }

    /// Brings the root to rest between two frames.
    fn hold_still(&mut self, [start, end]: [usize; 2]) {
        let segment = self.segment_at((start + end) as f32 / (2.0 * Take::RATE));
        let span = start.max(segment.start)..(end + 1).min(segment.end);
        let from_edge = |frame: usize| {
            let after = if span.start > segment.start + 1 { frame - span.start } else { usize::MAX };
            let before = if span.end + 1 < segment.end { span.end - 1 - frame } else { usize::MAX };
            after.min(before) as f32 / Take::RATE
        };
        let mean = self.frames[span.clone()].iter().sum::<Vec3>() / span.len() as f32;
        for frame in span.clone() {
            self.frames[frame] = self.frames[frame].lerp(mean, Ease::Smooth.apply(from_edge(frame) / SETTLING));
        }
    }

    /// Returns the segment that holds the frame nearest to `time` seconds.
    pub fn segment_at(&self, time: f32) -> Range<usize> {
        let frame = (time * Take::RATE).round() as usize;
        self.segments[self.segments.partition_point(|segment| segment.end <= frame).min(self.segments.len() - 1)]
            .clone()
    }

    /// Returns the root at a frame.
    pub fn frame(&self, frame: usize) -> RootFrame {
        RootFrame { position: self.frames[frame].xy(), yaw: self.frames[frame].z }
    }

    /// Returns the root at `time` seconds within a segment. Past either end it goes straight on, since a take that ends
    /// in mid-stride has not stopped.
    pub fn at(&self, time: f32, segment: &Range<usize>) -> RootFrame {
        let [first, last] = [segment.start, segment.end - 1].map(|frame| frame as f32);
        let within = |position: f32| {
            let frame = position as usize;
            self.frames[frame].lerp(self.frames[(frame + 1).min(segment.end - 1)], position.fract())
        };
        let position = time * Take::RATE;
        let end = position.clamp(first, last);
        let mut root = within(end);
        if position != end && last > first {
            let inner = (end - LAST_FRAMES.copysign(position - end)).clamp(first, last);
            root += ((root - within(inner)) * ((position - end) / (end - inner))).with_z(0.0);
        }
        RootFrame { position: root.xy(), yaw: root.z }
    }

    /// Returns how far the root moves and turns in a second, around `time` and as it is seen from there.
    pub fn rate_at(&self, time: f32, segment: &Range<usize>) -> RootFrame {
        let step = Take::RATE.recip();
        let [before, now, after] = [-step, 0.0, step].map(|offset| self.at(time + offset, segment));
        RootFrame {
            position: turned(after.position - before.position, -now.yaw) / (2.0 * step),
            yaw: (after.yaw - before.yaw) / (2.0 * step),
        }
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.frames[..]) + size_of_val(&self.segments[..])
    }
}

/// Lists the spans in which both feet stand.
fn overlaps([left, right]: &[Vec<[f32; 2]>; 2]) -> impl Iterator<Item = [f32; 2]> {
    left.iter().flat_map(move |&[start, end]| {
        let first = right.partition_point(|other| other[1] <= start);
        let during = right[first..].iter().take_while(move |other| other[0] < end);
        during.map(move |other| [other[0].max(start), other[1].min(end)])
    })
}

/// Smooths values, and then puts back the smoothed remainder, so that a steady acceleration is not rounded off.
fn smoothed_twice(values: &[Vec3], deviation: f32) -> Vec<Vec3> {
    let once = smoothed(values, deviation);
    let remainder: Vec<Vec3> = values.iter().zip(&once).map(|(value, smooth)| *value - *smooth).collect();
    once.iter().zip(smoothed(&remainder, deviation)).map(|(smooth, remainder)| *smooth + remainder).collect()
}

/// Fits a line around each value under a Gaussian window of so many frames. Unlike a mean, it has no lag at the ends.
fn smoothed(values: &[Vec3], deviation: f32) -> Vec<Vec3> {
    let radius = (3.0 * deviation) as usize;
    let kernel: Vec<f32> =
        (0..=radius).map(|offset| (-0.5 * (offset as f32 / deviation).powi(2)).portable_exp()).collect();
    let fit = |centre: usize| {
        let (mut moments, mut sum, mut leverage) = (Vec3::ZERO, Vec3::ZERO, Vec3::ZERO);
        let first = centre.saturating_sub(radius);
        for (index, value) in (first..).zip(&values[first..values.len().min(centre + radius + 1)]) {
            let (weight, offset) = (kernel[index.abs_diff(centre)], index as f32 - centre as f32);
            moments += Vec3::new(1.0, offset, offset * offset) * weight;
            sum += (*value - values[centre]) * weight;
            leverage += (*value - values[centre]) * (weight * offset);
        }
        let determinant = moments.x * moments.z - moments.y * moments.y;
        values[centre] + (sum * moments.z - leverage * moments.y) / determinant.max(f32::MIN_POSITIVE)
    };
    (0..values.len()).map(fit).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_root_leaves_the_sway_in_the_pose_and_goes_on_past_the_end() {
        let body = |frame: usize| {
            let time = frame as f32 / Take::RATE;
            (
                Vec2::new(0.04 * (6.0 * time).portable_sin(), 1.5 * time),
                turned(Vec2::Y, 0.1 * (6.0 * time).portable_cos()),
            )
        };
        let bodies: Vec<_> = (0..=180).map(body).collect();
        let segment = 0..bodies.len();
        let path = RootPath::new(&bodies, vec![segment.clone()], &Default::default());
        assert!((45..135).all(|frame| path.frame(frame).position.x.abs() < 0.012));
        assert!((path.at(7.0, &segment).position.y - 10.5).abs() < 1e-3);
        assert!((path.rate_at(3.0, &segment).position.length() - 1.5).abs() < 0.01);
    }
}
