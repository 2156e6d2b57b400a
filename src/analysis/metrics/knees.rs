//! Finds knee pops: sudden changes in how fast a knee bends, which the authored motion does not have.
//!
//! Rates are taken over a fixed time and not over a tick, so a faster tick rate finds the same pops.

use std::collections::VecDeque;

/// The seconds over which a knee's rate is taken, unless poses are further apart.
const WINDOW: f64 = 1.0 / 60.0;
/// The least change of rate from one window to the next that is a pop, in degrees a second.
const SMALLEST: f32 = 400.0;
/// A pop is this many times greater than any change of rate that the authored motion has within a window of it. A run's
/// foot strike passes [`SMALLEST`] as authored, and IK may sharpen it a little.
const CONTRAST: f32 = 1.5;
/// The seconds after a pop in which the same knee's changes belong to it, as a snap has a start and an end.
const ONE_POP: f64 = 0.1;

/// A knee's bend at one moment, in degrees from straight.
#[derive(Clone, Copy)]
pub(super) struct Bend {
    pub shown: f32,
    pub authored: f32,
}

/// What a new pose reveals about the moment two windows before it.
pub(super) struct KneePop {
    /// Scene seconds.
    pub time: f64,
    /// The change in the knee's rate, in degrees a second.
    pub size: f32,
    /// False if it belongs to the knee's last pop.
    pub is_new: bool,
}

/// Watches one knee.
#[derive(Default)]
pub(super) struct KneePopDetector {
    /// The bends of the last four windows with their scene seconds, oldest first.
    bends: VecDeque<(f64, Bend)>,
    /// When the last pop began, in scene seconds.
    last_pop: Option<f64>,
}

impl KneePopDetector {
    /// Adds the bend at `now`, in scene seconds.
    pub fn add(&mut self, now: f64, bend: Bend) -> Option<KneePop> {
        let window = self.bends.back().map_or(WINDOW, |(last, _)| WINDOW.max(now - last));
        self.bends.push_back((now, bend));
        let start = now - 4.0 * window;
        while self.bends.get(1).is_some_and(|(time, _)| *time <= start) {
            self.bends.pop_front();
        }
        if self.bends[0].0 > start + 1e-3 * window {
            return None;
        }
        let bends = [0.0, 1.0, 2.0, 3.0, 4.0].map(|windows| self.bend_at(start + windows * window));
        let change = |degrees: [f32; 5], at: usize| {
            (degrees[at - 1] - 2.0 * degrees[at] + degrees[at + 1]).abs() / window as f32
        };
        let size = change(bends.map(|bend| bend.shown), 2);
        let authored = (1..=3).map(|at| change(bends.map(|bend| bend.authored), at)).fold(0.0, f32::max);
        if size <= SMALLEST.max(CONTRAST * authored) {
            return None;
        }
        let time = now - 2.0 * window;
        let is_new = self.last_pop.is_none_or(|last| time - last > ONE_POP - 1e-6);
        if is_new {
            self.last_pop = Some(time);
        }
        Some(KneePop { time, size, is_new })
    }

    /// Interpolates between the two bends around `time`. There must be two at least.
    fn bend_at(&self, time: f64) -> Bend {
        let next = self.bends.partition_point(|(other, _)| *other < time).clamp(1, self.bends.len() - 1);
        let [(from, before), (to, after)] = [self.bends[next - 1], self.bends[next]];
        let fraction = ((time - from) / (to - from)) as f32;
        Bend {
            shown: before.shown + (after.shown - before.shown) * fraction,
            authored: before.authored + (after.authored - before.authored) * fraction,
        }
    }
}
