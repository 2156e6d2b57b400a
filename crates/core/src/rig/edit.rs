//! Small changes to takes, for moving them between skeletons and in time.

use super::{Channel, Interpolation, RawClip, Track};
use glam::Vec4;

impl Channel {
    /// None for a morph.
    pub fn joint(self) -> Option<usize> {
        match self {
            Self::Translation(joint) | Self::Rotation(joint) | Self::Scale(joint) => Some(joint),
            Self::Morph(_) => None,
        }
    }

    /// The same kind of channel on another joint.
    pub(super) fn on_joint(self, joint: usize) -> Self {
        match self {
            Self::Translation(_) => Self::Translation(joint),
            Self::Rotation(_) => Self::Rotation(joint),
            Self::Scale(_) => Self::Scale(joint),
            morph => morph,
        }
    }
}

impl Track {
    pub fn holding(channel: Channel, value: Vec4) -> Self {
        Self { channel, interpolation: Interpolation::Linear, times: [0.0].into(), values: vec![value] }
    }

    /// The track on another channel, through an affine map. Tangents are differences, so they take no offset.
    pub(super) fn mapped(&self, channel: Channel, offset: Vec4, linear: impl Fn(Vec4) -> Vec4) -> Self {
        let is_tangent = |index: usize| self.interpolation == Interpolation::Cubic && index % 3 != 1;
        let map = |(index, value): (usize, &Vec4)| linear(*value) + if is_tangent(index) { Vec4::ZERO } else { offset };
        let values = self.values.iter().enumerate().map(map).collect();
        Self { channel, interpolation: self.interpolation, times: self.times.clone(), values }
    }

    pub fn moves(&self) -> bool {
        (1..self.times.len()).any(|key| !self.key(key).abs_diff_eq(self.key(0), 1e-5))
    }
}

impl RawClip {
    /// Seconds before the first key. A lone key only holds a value, whenever it is.
    pub fn lead_in(&self) -> f32 {
        let starts = self.tracks.iter().filter(|track| track.times.len() > 1).map(|track| track.times[0]);
        starts.reduce(f32::min).unwrap_or(0.0).max(0.0)
    }

    /// Without its lead-in: every channel is moved by the same time.
    pub fn trimmed(&self) -> RawClip {
        let lead_in = self.lead_in();
        let earlier =
            |track: &Track| Track { times: track.times.iter().map(|time| time - lead_in).collect(), ..track.clone() };
        self.with_own_tracks(self.tracks.iter().map(earlier).collect()).lasting(self.duration() - lead_in)
    }
}
