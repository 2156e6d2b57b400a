//! A clip as it was authored, with keys at any times, and the small edits that move it between skeletons and in time.
//! It is resampled into a [`Clip`] when it is first used.

use super::resample::{resample, source_rate, whole_rate};
use super::{Clip, ClipVariant, Pose, PreparedClip, Skeleton, Take};
use crate::error::Result;
use glam::{Quat, Vec4};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock};

/// One animatable value, by joint or morph index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, PartialOrd, Ord)]
pub enum Channel {
    /// A joint's translation in its parent's space.
    Translation(usize),
    /// A joint's rotation relative to its parent.
    Rotation(usize),
    /// A joint's scale along its own axes.
    Scale(usize),
    /// A morph's weight.
    Morph(usize),
}

impl Channel {
    /// Returns a joint's three channels.
    pub fn of_joint(joint: usize) -> [Self; 3] {
        [Self::Translation(joint), Self::Rotation(joint), Self::Scale(joint)]
    }

    /// Returns the channel's joint, or `None` for a morph.
    pub fn joint(self) -> Option<usize> {
        match self {
            Self::Translation(joint) | Self::Rotation(joint) | Self::Scale(joint) => Some(joint),
            Self::Morph(_) => None,
        }
    }

    /// Returns the same kind of channel on another joint.
    pub(super) fn on_joint(self, joint: usize) -> Self {
        match self {
            Self::Translation(_) => Self::Translation(joint),
            Self::Rotation(_) => Self::Rotation(joint),
            Self::Scale(_) => Self::Scale(joint),
            morph => morph,
        }
    }
}

/// Says how a track gets from one key to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Interpolation {
    /// Each key holds until the next.
    Step,
    /// Values change at a steady rate, which for rotations is a slerp.
    Linear,
    /// A Hermite curve, with three values for each key: in-tangent, value and out-tangent. Tangents are per second.
    Cubic,
}

/// The keys of one channel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Track {
    /// The value that the keys animate.
    pub channel: Channel,
    /// How the value moves between keys.
    pub interpolation: Interpolation,
    /// The keys' times in seconds. There is at least one, and they are finite and never decrease.
    #[serde(with = "crate::stored")]
    pub times: Arc<[f32]>,
    /// The keys' values, finite and padded with zeros. Rotation keys are unit quaternions.
    #[serde(with = "crate::stored")]
    pub values: Vec<Vec4>,
}

impl Track {
    /// Returns a key's value, without its tangents.
    pub fn key(&self, index: usize) -> Vec4 {
        self.values[if self.interpolation == Interpolation::Cubic { index * 3 + 1 } else { index }]
    }

    /// The exact value at `time`, held before the first key and after the last.
    pub fn sample(&self, time: f32) -> Vec4 {
        self.sample_before(self.times.partition_point(|&key| key <= time), time)
    }

    /// [`Self::sample`] with no search, for times that never decrease.
    pub(super) fn sampler(&self) -> impl FnMut(f32) -> Vec4 {
        let mut next = 0;
        move |time| {
            while next < self.times.len() && self.times[next] <= time {
                next += 1;
            }
            self.sample_before(next, time)
        }
    }

    /// The key that holds at `time`, unless the track is on its way from one to another.
    pub(super) fn held(&self, time: f32) -> Option<Vec4> {
        self.held_before(self.times.partition_point(|&key| key <= time))
    }

    fn held_before(&self, next: usize) -> Option<Vec4> {
        let is_held = next == 0 || next == self.times.len() || self.interpolation == Interpolation::Step;
        is_held.then(|| self.key(next.saturating_sub(1)))
    }

    /// Samples the track, given that `next` is the first key later than `time`.
    fn sample_before(&self, next: usize, time: f32) -> Vec4 {
        if let Some(key) = self.held_before(next) {
            return key;
        }
        let span = self.times[next] - self.times[next - 1];
        let u = (time - self.times[next - 1]) / span;
        let (from, to) = (self.key(next - 1), self.key(next));
        let is_rotation = matches!(self.channel, Channel::Rotation(_));
        if self.interpolation == Interpolation::Linear {
            let slerp = || Quat::from_vec4(from).slerp(Quat::from_vec4(to), u).normalize().into();
            return if is_rotation { slerp() } else { from.lerp(to, u) };
        }
        let (leaving, arriving) = (self.values[next * 3 - 1] * span, self.values[next * 3] * span);
        let value = from.lerp(to, u * u * (3.0 - 2.0 * u)) + (leaving * (1.0 - u) - arriving * u) * (u * (1.0 - u));
        if is_rotation { value.try_normalize().unwrap_or(from) } else { value }
    }

    /// Returns a track with one key, which holds a value for all time.
    pub fn constant(channel: Channel, value: Vec4) -> Self {
        Self { channel, interpolation: Interpolation::Linear, times: [0.0].into(), values: vec![value] }
    }

    /// Returns the track on another channel, with its values put through an affine map. Tangents are differences, so
    /// they get no offset.
    pub(super) fn mapped(&self, channel: Channel, offset: Vec4, linear: impl Fn(Vec4) -> Vec4) -> Self {
        let is_tangent = |index: usize| self.interpolation == Interpolation::Cubic && index % 3 != 1;
        let map = |(index, value): (usize, &Vec4)| linear(*value) + if is_tangent(index) { Vec4::ZERO } else { offset };
        let values = self.values.iter().enumerate().map(map).collect();
        Self { channel, interpolation: self.interpolation, times: self.times.clone(), values }
    }

    /// Whether any key differs from the first by more than rounding.
    pub fn moves(&self) -> bool {
        (1..self.times.len()).any(|key| !self.key(key).abs_diff_eq(self.key(0), 1e-5))
    }
}

/// A clip with its authored keys, for one skeleton.
#[derive(Debug, Serialize, Deserialize)]
pub struct RawClip {
    /// The clip's name in its file.
    pub name: String,
    /// The tracks, of which each channel has at most one.
    pub tracks: Vec<Track>,
    /// Rotation tracks whose keys were rounded off unit length, as the file stores them. `tracks` has them normalised.
    pub(super) rounded: Vec<Track>,
    /// Channels that its file has no keys for. Each has a track that holds it as the file rests, since the played
    /// skeleton rests otherwise.
    pub(super) held: BTreeSet<Channel>,
    /// The least duration in seconds, with or without keys.
    length: f32,
    /// Frames a second, where the file states what its keys don't show.
    pub rate: Option<f64>,
    /// The moves of the source's root in model space, if the clip was retargeted to a rig with no joint to hold them.
    #[serde(skip)]
    pub(super) lost_root: Option<Track>,
    #[serde(skip)]
    clip: OnceLock<Arc<Clip>>,
    #[serde(skip)]
    pub(super) prepared: Mutex<Vec<(ClipVariant, Arc<PreparedClip>)>>,
    #[serde(skip)]
    pub(super) take: OnceLock<Result<Arc<Take>>>,
    #[serde(skip)]
    pub(super) cycles: super::cycle::CycleCache,
}

impl RawClip {
    /// Returns a clip that lasts until its last key.
    pub fn new(name: String, tracks: Vec<Track>) -> Self {
        Self {
            name,
            tracks,
            rounded: Vec::new(),
            held: BTreeSet::new(),
            length: 0.0,
            rate: None,
            lost_root: None,
            clip: OnceLock::new(),
            prepared: Mutex::default(),
            take: OnceLock::new(),
            cycles: Default::default(),
        }
    }

    /// Returns a clip with other tracks, and this one's name, duration and rate.
    pub fn with_tracks(&self, tracks: Vec<Track>) -> Self {
        Self { length: self.duration(), rate: self.rate, ..Self::new(self.name.clone(), tracks) }
    }

    /// Does what [`Self::with_tracks`] does for tracks of the same skeleton, so it also keeps the set of held channels.
    pub(super) fn with_edited_tracks(&self, tracks: Vec<Track>) -> Self {
        Self { held: self.held.clone(), ..self.with_tracks(tracks) }
    }

    /// Returns a copy with none of what has been made of it.
    pub(super) fn duplicate(&self) -> Self {
        self.with_edited_tracks(self.tracks.clone()).with_rounded(self.rounded.clone())
    }

    /// Replaces the tracks as [`Self::with_edited_tracks`] does, with no copy of the keys.
    pub(super) fn edited(mut self, edit: impl FnOnce(Vec<Track>) -> Vec<Track>) -> Self {
        self.length = self.duration();
        let tracks = edit(std::mem::take(&mut self.tracks));
        Self { lost_root: self.lost_root.take(), ..self.with_edited_tracks(tracks) }
    }

    /// Samples the exact pose at `time` seconds from the keys. It suits a few frames at import, where resampling would
    /// cost more.
    pub fn pose_at(&self, skeleton: &Skeleton, time: f32) -> Pose {
        let mut pose = skeleton.rest_pose().clone();
        for track in &self.tracks {
            pose.set(track.channel, track.sample(time));
        }
        pose
    }

    /// Whether its file has keys for a track's channel.
    pub(super) fn keys(&self, track: &Track) -> bool {
        track.times.len() > 1 || !self.held.contains(&track.channel)
    }

    /// Makes the clip last at least `length` seconds.
    pub fn with_min_duration(self, length: f32) -> Self {
        Self { length, ..self }
    }

    /// Records the rotation tracks whose keys the file stores slightly off unit length.
    pub fn with_rounded(self, rounded: Vec<Track>) -> Self {
        Self { rounded, ..self }
    }

    /// Seconds from 0 to the last key.
    pub fn duration(&self) -> f32 {
        self.tracks.iter().filter_map(|track| track.times.last().copied()).fold(self.length, f32::max)
    }

    /// The runtime form, for the skeleton that the tracks index. `size` is the model's diagonal.
    pub(super) fn clip(&self, skeleton: &Skeleton, size: f32) -> &Arc<Clip> {
        self.clip.get_or_init(|| Arc::new(resample(self, skeleton, size)))
    }

    /// Returns its frames a second: what its file states, or else what its keys show.
    pub(super) fn source_rate(&self) -> f64 {
        let moving: Vec<&Track> = self.tracks.iter().filter(|track| track.moves()).collect();
        whole_rate(self.rate.unwrap_or_else(|| source_rate(&moving)))
    }

    /// Returns the seconds before the first key. A track with one key only holds a value, so it does not count.
    pub fn lead_in(&self) -> f32 {
        let starts = self.tracks.iter().filter(|track| track.times.len() > 1).map(|track| track.times[0]);
        starts.reduce(f32::min).unwrap_or(0.0).max(0.0)
    }

    /// Returns the clip without its lead-in. Every channel is moved by the same time.
    pub fn trimmed(&self) -> RawClip {
        let lead_in = self.lead_in();
        let earlier =
            |track: &Track| Track { times: track.times.iter().map(|time| time - lead_in).collect(), ..track.clone() };
        self.with_edited_tracks(self.tracks.iter().map(earlier).collect()).with_min_duration(self.duration() - lead_in)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cubic_tangents_are_per_second_and_the_ends_are_held() {
        // The cube of the time, from 1 s to 3 s. The outer tangents are never used.
        let values = [99.0, 1.0, 3.0, 27.0, 27.0, 99.0].map(|x| Vec4::X * x).into();
        let times = [1.0, 3.0].into();
        let track = Track { channel: Channel::Morph(0), interpolation: Interpolation::Cubic, times, values };
        assert_eq!([0.0, 1.5, 2.0, 4.0].map(|time| track.sample(time).x), [1.0, 3.375, 8.0, 27.0]);
    }

    #[test]
    fn linear_rotations_turn_evenly_along_the_shorter_arc() {
        let values = vec![Quat::IDENTITY.into(), (-Quat::from_rotation_y(3.0)).into()];
        let times = [0.0, 1.0].into();
        let track = Track { channel: Channel::Rotation(0), interpolation: Interpolation::Linear, times, values };
        let turned = Quat::from_vec4(track.sample(0.25)) * glam::Vec3::Z;
        assert!(turned.abs_diff_eq(Quat::from_rotation_y(0.75) * glam::Vec3::Z, 1e-5));
    }
}
