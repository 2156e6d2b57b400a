//! Markers cut a clip into segments, and a *position* is a segment's number plus the share of it that has passed.

use super::axis::SLACK;
use super::playhead::Playhead;
use super::{ClipMotion, Mode};
use crate::math::floor;

/// Only clips of one sort keep step with each other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sort {
    Marked,
    Unmarked,
    OneShot,
    Still,
}

impl ClipMotion {
    pub(super) fn sort(&self) -> Sort {
        match self.axis.mode {
            _ if self.axis.period() <= SLACK => Sort::Still,
            Mode::Once => Sort::OneShot,
            _ if self.cues.markers.is_empty() => Sort::Unmarked,
            _ => Sort::Marked,
        }
    }

    fn segments(&self) -> usize {
        if self.sort() == Sort::Marked { self.cues.markers.len() } else { 1 }
    }

    /// Playhead seconds into a lap at which one of its segments starts. The one past the last starts the next lap.
    fn segment_start(&self, index: usize) -> f64 {
        let markers = if self.sort() == Sort::Marked { &self.cues.markers[..] } else { &[] };
        let at = |index: usize| markers.get(index).map_or(0.0, |marker| marker.at);
        if index < self.segments() { at(index) } else { self.axis.period() + at(0) }
    }

    /// The playhead times at which a segment starts and ends, for any whole number.
    pub(super) fn segment_span(&self, segment: f64) -> [f64; 2] {
        let count = self.segments() as f64;
        let lap = floor(segment / count);
        let index = (segment - lap * count) as usize;
        [index, index.saturating_add(1)].map(|index| lap * self.axis.period() + self.segment_start(index))
    }

    pub(super) fn time_at(&self, position: f64) -> f64 {
        let segment = floor(position);
        let [start, end] = self.segment_span(segment);
        start + (end - start) * (position - segment)
    }
}

impl Playhead {
    pub(super) fn position(&self) -> f64 {
        let def = &self.def;
        let lap = floor(self.time / def.axis.period());
        let has_begun = |&index: &usize| lap * def.axis.period() + def.segment_start(index) <= self.time;
        let segment = lap * def.segments() as f64 + (0..def.segments()).take_while(has_begun).count() as f64 - 1.0;
        let [start, end] = def.segment_span(segment);
        segment + (self.time - start) / (end - start)
    }

    /// Seeks to the place that matches `other`: as far past a marker of the same name, or as far through the cycle.
    pub fn align_with(&mut self, other: &Playhead) {
        if (self.def.sort(), other.def.sort()) != (Sort::Marked, Sort::Marked) {
            return self.seek(other.phase() * self.def.axis.period());
        }
        let position = other.position();
        let segment = (position + SLACK).floor();
        let index = segment.rem_euclid(other.def.segments() as f64) as usize;
        let name = &other.def.cues.markers[index].name;
        let own = self.def.cues.markers.iter().position(|marker| marker.name == *name).unwrap_or(index);
        self.seek(self.def.time_at(own as f64 + position - segment));
    }
}
