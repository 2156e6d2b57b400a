//! Resamples authored keys into even frames, bounded by error.
//!
//! A track's error is how far it moves a point near the farthest joint below it. The source's own rate is tried first,
//! then up to eight times that. A track that still misses, as a step always does, keeps its own keys.

#[cfg(test)]
mod tests;

use super::clip::STILL;
use super::layout::Groups;
use super::{BoneMask, Channel, Clip, Interpolation, Pose, RawClip, Skeleton, Track};
use crate::math::Lanes;
use glam::Vec4;

/// The limit on frames times moving tracks. Past it, frames are spread out and more tracks keep their own keys.
const MAX_RESAMPLED_KEYS: usize = 4_000_000;
/// The number of spans that any clip may have. More need keys to match, so that two keys an hour apart stay small.
const FREE_SPANS: usize = 4096;

/// Builds the runtime form of a raw clip. `size` is the model's diagonal, in model units.
pub(super) fn resample(raw: &RawClip, skeleton: &Skeleton, size: f32) -> Clip {
    let duration = raw.duration();
    let mut first = skeleton.rest_pose().clone();
    let mut keyed = BoneMask::empty(first.layout());
    for track in &raw.tracks {
        first.set(track.channel, track.sample(0.0));
        keyed.set(track.channel, f32::from(raw.keys(track)));
    }
    let metric = ErrorMetric::new(skeleton, size);
    let moving: Vec<&Track> = raw.tracks.iter().filter(|track| metric.moves(track)).collect();
    let source_rate = raw.rate.unwrap_or_else(|| source_rate(&moving));
    let (spans, exact) = choose_grid(&moving, duration, source_rate, &metric);
    let gridded: Vec<&Track> =
        moving.iter().zip(&exact).filter(|(_, exact)| !**exact).map(|(track, _)| *track).collect();
    let mut clip = Clip {
        duration: shortest_decimal(duration),
        source_rate: whole_rate(source_rate),
        keyed,
        offsets: vec![STILL; first.layout().groups()],
        first,
        rows_per_frame: 0,
        spans,
        frames: Vec::new(),
        rounded: raw.rounded.clone(),
        exact: moving.iter().zip(&exact).filter(|(_, exact)| **exact).map(|(track, _)| (*track).clone()).collect(),
    };
    write_frames(&mut clip, &gridded);
    clip.first.moved = moved_groups(&clip, skeleton.rest_pose());
    clip
}

/// Finds the groups that ever leave the rest pose. Being keyed is not enough, as files often key every channel.
fn moved_groups(clip: &Clip, rest: &Pose) -> Groups {
    let layout = rest.layout();
    let mut moved = Groups::default();
    let is_at_rest =
        |group: usize| layout.rows_of(group).is_none_or(|rows| clip.first.rows[rows.clone()] == rest.rows[rows]);
    for group in 0..layout.groups() {
        if clip.offsets[group] != STILL || !is_at_rest(group) {
            moved.add(group);
        }
    }
    for track in &clip.exact {
        moved.add(layout.slot(track.channel).group);
    }
    moved
}

/// The decimal that a key time was written as: 1.1, not 1.10000002, so that ends and events fall on the right tick.
fn shortest_decimal(seconds: f32) -> f64 {
    seconds.to_string().parse().unwrap_or(f64::from(seconds))
}

/// Estimates frames a second from the median gap in the busiest track. Sparse keys say nothing about it, and count as
/// 30.
pub(super) fn source_rate(tracks: &[&Track]) -> f64 {
    let busiest = tracks.iter().map(|track| &track.times[..]).max_by_key(|times| times.len()).unwrap_or_default();
    let mut gaps: Vec<f32> = busiest.windows(2).map(|pair| pair[1] - pair[0]).filter(|gap| *gap > 1e-4).collect();
    gaps.sort_by(f32::total_cmp);
    let Some(&median) = gaps.get(gaps.len() / 2) else { return 30.0 };
    // One gap is too rough a measure, late in a long clip, to put the last frame on the last key.
    gaps.retain(|gap| (gap - median).abs() < 0.1 * median);
    let rate = gaps.len() as f64 / gaps.iter().copied().map(f64::from).sum::<f64>();
    if rate < 9.5 { 30.0 } else { rate }
}

/// Rounds a frame rate that is all but whole.
pub(super) fn whole_rate(rate: f64) -> f64 {
    if (rate - rate.round()).abs() < 0.02 { rate.round() } else { rate }
}

/// Picks the coarsest grid on which the fewest tracks miss. Returns its number of spans, and which tracks miss on it.
fn choose_grid(tracks: &[&Track], duration: f32, rate: f64, metric: &ErrorMetric) -> (usize, Vec<bool>) {
    let grids = grids(tracks, f64::from(duration) * rate);
    let count = |misses: &[bool]| misses.iter().filter(|miss| **miss).count();
    let fits = |track: usize, spans| metric.fits(tracks[track], duration, spans);
    let coarsest: Vec<bool> = (0..tracks.len()).map(|track| !fits(track, grids[0])).collect();
    // Only the tracks that miss are tried on every grid. The rest are checked once more, on the one that wins.
    let mut best = (grids[0], coarsest.clone());
    for &spans in &grids[1..] {
        if count(&best.1) == 0 {
            break;
        }
        let misses: Vec<bool> = (0..tracks.len()).map(|track| coarsest[track] && !fits(track, spans)).collect();
        if count(&misses) < count(&best.1) {
            best = (spans, misses);
        }
    }
    for track in (0..tracks.len()).filter(|&track| best.0 != grids[0] && !coarsest[track]) {
        best.1[track] = !fits(track, best.0);
    }
    if count(&best.1) < count(&coarsest) { best } else { (grids[0], coarsest) }
}

/// The numbers of spans worth trying for a clip of so many source frames, rising. There is at least one.
fn grids(tracks: &[&Track], frames: f64) -> Vec<usize> {
    let Some(keys) = tracks.iter().map(|track| track.times.len()).max() else { return vec![1] };
    let most = (MAX_RESAMPLED_KEYS / tracks.len()).clamp(1, FREE_SPANS + 16 * keys);
    let source = (frames.round() as usize).clamp(1, most);
    // Keys that leave the source's frames often stay on a finer clock: 24 a second, with some on 120ths.
    let mut clocks = (1..=8).map(|factor| frames * f64::from(factor));
    let aligned = clocks.find(|spans| (spans - spans.round()).abs() < 0.01).map_or(0, |spans| spans.round() as usize);
    let mut grids: Vec<usize> =
        [1, 2, 4, 8].into_iter().flat_map(|factor| [source * factor, aligned.saturating_mul(factor)]).collect();
    grids.retain(|spans| (source..=most.min(8 * (source + 1))).contains(spans));
    grids.sort_unstable();
    grids.dedup();
    grids
}

fn write_frames(clip: &mut Clip, tracks: &[&Track]) {
    let layout = clip.first.layout();
    let mut frame: Vec<Lanes> = Vec::new();
    let mut slots: Vec<_> = tracks.iter().map(|track| layout.slot(track.channel)).collect();
    slots.sort_by_key(|slot| slot.group);
    slots.dedup_by_key(|slot| slot.group);
    for slot in slots {
        clip.offsets[slot.group] = frame.len() as u32;
        frame.extend(&clip.first.rows[slot.row..slot.row + slot.width]);
    }
    clip.rows_per_frame = frame.len();
    clip.frames = frame.repeat(clip.spans + 1);
    for track in tracks {
        let slot = layout.slot(track.channel);
        for (index, value) in on_grid(track, clip.duration as f32, clip.spans).into_iter().enumerate() {
            let row = index * clip.rows_per_frame + clip.offsets[slot.group] as usize;
            for (row, component) in clip.frames[row..row + slot.width].iter_mut().zip(value.to_array()) {
                row.0[slot.lane] = component;
            }
        }
    }
}

fn time_at(frame: f64, duration: f32, spans: usize) -> f32 {
    (f64::from(duration) * frame / spans as f64) as f32
}

/// Samples a track at even frames, with neighbouring rotations made to agree in sign.
fn on_grid(track: &Track, duration: f32, spans: usize) -> Vec<Vec4> {
    let mut sample = track.sampler();
    let mut values: Vec<Vec4> = (0..=spans).map(|frame| sample(time_at(frame as f64, duration, spans))).collect();
    if matches!(track.channel, Channel::Rotation(_)) {
        for frame in 1..values.len() {
            if values[frame].dot(values[frame - 1]) < 0.0 {
                values[frame] = -values[frame];
            }
        }
    }
    values
}

/// The error allowed to one track, as a fraction of the model's size: 0.2 mm on a person.
const TOLERANCE: f32 = 1e-4;
/// How far from its joint the measured point lies, as a fraction of the model's size.
const POINT_DISTANCE: f32 = 0.1;

/// Converts a difference in one channel to a displacement, as a fraction of the model's size.
struct ErrorMetric {
    /// The length of the longest chain below each joint, out to the measured point.
    reach: Vec<f32>,
    /// The displacement that one unit of each joint's translation gives.
    unit: Vec<f32>,
}

impl ErrorMetric {
    fn new(skeleton: &Skeleton, size: f32) -> Self {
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

    /// Whether a track really moves. Exporters key every channel on every frame, with rounding noise on those that
    /// stand still.
    fn moves(&self, track: &Track) -> bool {
        let tangents = || track.values.iter().enumerate().any(|(index, value)| index % 3 != 1 && *value != Vec4::ZERO);
        (0..track.times.len()).any(|key| self.error(track.channel, track.key(0), track.key(key)) > TOLERANCE / 100.0)
            || (track.interpolation == Interpolation::Cubic && tangents())
    }

    /// Whether even frames follow a track within the tolerance. It checks every authored key, and each span's quarters,
    /// where a normalised blend strays most from a spherical one.
    fn fits(&self, track: &Track, duration: f32, spans: usize) -> bool {
        if track.interpolation == Interpolation::Step || duration <= 0.0 {
            return false;
        }
        let values = on_grid(track, duration, spans);
        let is_rotation = matches!(track.channel, Channel::Rotation(_));
        let follows = |time: f32, wanted: Vec4| {
            let frame = ((f64::from(time) / f64::from(duration) * spans as f64) as usize).min(spans - 1);
            // Interpolate between the frames' rounded times, since the keys' times were rounded in the same way.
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
