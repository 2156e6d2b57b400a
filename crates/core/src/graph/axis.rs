//! Range, reverse and ping-pong, folded into one period that a playhead runs through once or again and again.
//! Times along that period are *playhead* seconds.

use super::Mode;
use crate::math::floor;

/// Closer than this, in seconds, two times are the same: sums of ticks are not exact.
pub(super) const SLACK: f64 = 1e-9;

/// The map between playhead seconds and clip seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlayRange {
    pub from: f64,
    pub to: f64,
    pub mode: Mode,
    pub reverse: bool,
}

impl PlayRange {
    pub fn period(&self) -> f64 {
        (self.to - self.from) * if self.mode == Mode::PingPong { 2.0 } else { 1.0 }
    }

    pub fn repeats(&self) -> bool {
        self.mode != Mode::Once && self.period() > SLACK
    }

    /// How many whole periods lie before an unwrapped time.
    #[inline]
    pub fn lap(&self, playhead: f64) -> f64 {
        if self.repeats() { floor((playhead + SLACK) / self.period()) } else { 0.0 }
    }

    #[inline]
    pub fn wrap(&self, playhead: f64) -> f64 {
        (playhead - self.lap(playhead) * self.period()).max(0.0).min(self.period())
    }

    pub fn clip_time(&self, within: f64) -> f64 {
        let outward = within.min(2.0 * (self.to - self.from) - within);
        if self.reverse { self.to - outward } else { self.from + outward }
    }

    /// The playhead time at which the first pass shows `clip_time`. It lies outside the period if the range does.
    pub fn playhead_time(&self, clip_time: f64) -> f64 {
        if self.reverse { self.to - clip_time } else { clip_time - self.from }
    }

    /// Each pass over a span of the clip, cut to the range, as playhead times.
    pub fn passes(&self, from: f64, to: f64) -> Vec<(f64, f64)> {
        if to < self.from - SLACK || from > self.to + SLACK {
            return Vec::new();
        }
        let length = self.to - self.from;
        let [a, b] = [from, to].map(|time| self.playhead_time(time).clamp(0.0, length));
        let (first, last) = (a.min(b), a.max(b));
        let back = (self.period() - last, self.period() - first);
        match self.mode {
            // An instant at a turning point is passed once, and a window that touches one stays open through it.
            Mode::PingPong if last >= length - SLACK => vec![(first, back.1)],
            Mode::PingPong if last > SLACK => vec![(first, last), back],
            _ => vec![(first, last)],
        }
    }
}
