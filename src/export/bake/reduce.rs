//! Keyframe reduction. Each track is thinned by how far its error would move the joints below it, and then the whole
//! pose is measured, since the errors down a limb add up.

use super::{SHELL_DISTANCE, pose_error};
use glam::{Affine3A, Vec4};
use moonrig_core::math::Portable;
use moonrig_core::rig::{Channel, Pose, Skeleton, Track};
use rayon::prelude::*;

/// The most that a morph's weight may be off by, for each metre of tolerance.
const WEIGHT_PER_METRE: f32 = 10.0;
/// What each track's allowance is multiplied by when the whole pose was too far off.
const TIGHTER: f32 = 0.75;
/// How many allowances are tried before every key is kept.
const TRIES: usize = 24;
/// A span of more keys than this is split in its middle.
const LONGEST_SEARCH: usize = 256;

/// Drops keys while the pose error stays within `tolerance`, in metres. `tracks` have a key for each of `poses`.
pub fn reduce_keys(tolerance: f32, skeleton: &Skeleton, tracks: &[Track], poses: &[Pose]) -> Vec<Track> {
    let lever_arms = lever_arms(skeleton, poses);
    let mut thinners: Vec<Thinner> = tracks.iter().map(Thinner::new).collect();
    // The frame that was too far off in the last attempt is the likeliest to be so again.
    let mut suspect = 0;
    for tries in 0..TRIES {
        let fraction = TIGHTER.portable_powi(tries);
        let allowance = |channel| match channel {
            Channel::Translation(joint) => fraction * tolerance / lever_arms[joint].0,
            Channel::Rotation(joint) | Channel::Scale(joint) => fraction * tolerance / lever_arms[joint].1,
            Channel::Morph(_) => WEIGHT_PER_METRE * tolerance,
        };
        thinners.par_iter_mut().for_each(|thinner| thinner.refine(allowance(thinner.track.channel)));
        let is_off = |frame: &usize| {
            let mut played = poses[*frame].clone();
            for thinner in thinners.iter().filter(|thinner| !thinner.is_exact) {
                played.set(thinner.track.channel, thinner.value_at(*frame));
            }
            let [wanted, played] = [&poses[*frame], &played].map(|pose| skeleton.matrices(pose, Affine3A::IDENTITY));
            pose_error(&wanted, &played) > tolerance
        };
        let frames = (suspect..poses.len()).into_par_iter().chain(0..suspect);
        match Some(suspect).filter(is_off).or_else(|| frames.find_any(is_off)) {
            Some(frame) => suspect = frame,
            None => return thinners.iter().map(Thinner::thinned).collect(),
        }
    }
    tracks.to_vec()
}

/// Returns two lengths in metres for each joint: one unit of its translation, and the reach of its descendants.
fn lever_arms(skeleton: &Skeleton, poses: &[Pose]) -> Vec<(f32, f32)> {
    let mut lever_arms = vec![(1e-9_f32, SHELL_DISTANCE); skeleton.joints().len()];
    for pose in poses.iter().step_by(poses.len().div_ceil(16)) {
        let matrices = skeleton.matrices(pose, Affine3A::IDENTITY);
        for (index, joint) in skeleton.joints().iter().enumerate().rev() {
            let above = joint.parent.map_or(Affine3A::IDENTITY, |parent| matrices[parent]);
            lever_arms[index].0 =
                (0..3).map(|axis| above.matrix3.col(axis).length()).fold(lever_arms[index].0, f32::max);
            let reach = lever_arms[index].1 + above.translation.distance(matrices[index].translation);
            if let Some(parent) = joint.parent {
                lever_arms[parent].1 = lever_arms[parent].1.max(reach);
            }
        }
    }
    lever_arms
}

/// The keys between two that are kept.
struct Span {
    from: usize,
    to: usize,
    /// The most that one of them is off by.
    error: f32,
    /// The key at which it is split if that is too much.
    split: usize,
}

/// Thins one track by Douglas and Peucker's method. A tighter allowance only splits spans further, so no work is redone.
struct Thinner<'a> {
    track: &'a Track,
    /// In order of time.
    spans: Vec<Span>,
    /// For each key, the index of the span that it starts or lies in.
    span_of: Vec<u32>,
    /// No key is off at all.
    is_exact: bool,
}

impl<'a> Thinner<'a> {
    fn new(track: &'a Track) -> Self {
        Self { track, spans: Vec::new(), span_of: Vec::new(), is_exact: false }
    }

    /// Splits spans until no key is off by more than `allowance`.
    fn refine(&mut self, allowance: f32) {
        let count = self.track.times.len();
        if self.spans.is_empty() {
            self.spans.push(self.span(0, count - 1, allowance));
        } else if self.spans.iter().all(|span| span.error <= allowance) {
            return;
        }
        let mut waiting = std::mem::take(&mut self.spans);
        waiting.reverse();
        while let Some(span) = waiting.pop() {
            if span.error > allowance {
                waiting
                    .extend([self.span(span.split, span.to, allowance), self.span(span.from, span.split, allowance)]);
            } else {
                self.spans.push(span);
            }
        }
        self.is_exact = self.spans.iter().all(|span| span.error == 0.0);
        self.span_of.clear();
        for (index, span) in self.spans.iter().enumerate() {
            self.span_of.resize(if span.to == count - 1 { count } else { span.to }, index as u32);
        }
    }

    fn span(&self, from: usize, to: usize, allowance: f32) -> Span {
        // A cycle has many keys that are as bad, and splitting at the last of them each time would be quadratic.
        let is_halved = to - from > LONGEST_SEARCH;
        let (line, values) = (Line::between(self.track, from, to), &self.track.values);
        let mut span = Span { from, to, error: 0.0, split: from };
        for (key, value) in (from + 1..).zip(&values[from + 1..to.max(from + 1)]) {
            let error = line.error(self.track.times[key], *value);
            if error > span.error {
                (span.error, span.split) = (error, if is_halved { (from + to) / 2 } else { key });
                if is_halved && error > allowance {
                    break;
                }
            }
        }
        span
    }

    /// The thinned track's value at the time of one of the whole track's keys.
    fn value_at(&self, key: usize) -> Vec4 {
        let Span { from, to, .. } = self.spans[self.span_of[key] as usize];
        if key == from || key == to {
            self.track.values[key]
        } else {
            Line::between(self.track, from, to).at(self.track.times[key])
        }
    }

    fn thinned(&self) -> Track {
        let Track { times, values, .. } = self.track;
        let ends = self.spans.iter().map(|span| span.to).filter(|key| *key > 0);
        let (times, values): (Vec<f32>, Vec<Vec4>) =
            [0].into_iter().chain(ends).map(|key| (times[key], values[key])).unzip();
        Track { times: times.into(), values, ..*self.track }
    }
}

/// What a player shows between two keys.
struct Line {
    channel: Channel,
    start: f32,
    per_second: f32,
    ends: [Vec4; 2],
    /// For a rotation, one less than the cosine of the arc between its ends.
    bend: f32,
}

impl Line {
    fn between(track: &Track, from: usize, to: usize) -> Self {
        let (first, last) = (track.values[from], track.values[to]);
        let (last, bend) = match track.channel {
            Channel::Rotation(_) => (last * first.dot(last).signum(), first.dot(last).abs() - 1.0),
            _ => (last, 0.0),
        };
        let (start, per_second) = (track.times[from], (track.times[to] - track.times[from]).recip());
        Self { channel: track.channel, start, per_second, ends: [first, last], bend }
    }

    fn at(&self, time: f32) -> Vec4 {
        let ([first, last], fraction) = (self.ends, (time - self.start) * self.per_second);
        match self.channel {
            Channel::Rotation(_) => {
                first * slerp_weight(1.0 - fraction, self.bend) + last * slerp_weight(fraction, self.bend)
            }
            _ => first + (last - first) * fraction,
        }
    }

    /// How far a key is from the line: in radians for a rotation, and as a share for a scale.
    fn error(&self, time: f32, key: Vec4) -> f32 {
        let shown = self.at(time);
        match self.channel {
            // A rotation that holds still must have no error at all, whatever the rounding.
            Channel::Rotation(_) if self.ends == [key; 2] => 0.0,
            Channel::Rotation(_) => 2.0 * shown.distance(key * shown.dot(key).signum()),
            Channel::Scale(_) => shown.distance(key) / key.abs().max_element().max(1e-9),
            _ => shown.distance(key),
        }
    }
}

/// Returns `sin(fraction * arc) / sin(arc)`, where `bend` is `cos(arc) - 1`. It sums that function's power series in `bend`,
/// of which a short arc needs two or three terms.
fn slerp_weight(fraction: f32, bend: f32) -> f32 {
    let (mut sum, mut term, mut order) = (fraction, fraction, 1.0);
    while term.abs() > 1e-8 {
        term *= bend * (fraction * fraction - order * order) / (order * (2.0 * order + 1.0));
        sum += term;
        order += 1.0;
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_series_gives_the_weights_of_slerp() {
        for (arc, fraction) in [(0.01_f64, 0.3), (0.5, 0.9), (1.2, 0.5), (std::f64::consts::FRAC_PI_2, 0.1)] {
            let weight = slerp_weight(fraction as f32, (arc.cos() - 1.0) as f32);
            assert!((f64::from(weight) - (fraction * arc).sin() / arc.sin()).abs() < 3e-7, "{arc} {fraction}");
        }
    }
}
