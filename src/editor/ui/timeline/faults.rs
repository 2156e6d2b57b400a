//! The timeline's row of faults: the selected character's pops, and the script's errors.

use super::Scale;
use super::lanes::label;
use crate::analysis::{MetricsTracker, MotionArtifact};
use crate::editor::ui::Status;
use crate::editor::ui::theme::{AMBER, BAD};
use egui::{Painter, Rect, Stroke};
use std::collections::VecDeque;

/// The most ticks that are measured in one frame.
const TICKS_A_FRAME: u64 = 240;
const MAX_POPS: usize = 1000;

/// The pops of one character, which are found a few ticks at a time.
#[derive(Default)]
pub(super) struct Pops {
    character: String,
    /// The first tick that was measured, and the next.
    ticks: (u64, u64),
    tracker: Option<MetricsTracker>,
    found: VecDeque<MotionArtifact>,
}

impl Pops {
    /// Measures more of the ticks in view.
    pub fn measure(&mut self, scale: &Scale, status: &Status, character: &str) {
        let kept = status.history.ticks();
        let first = (scale.first as u64).clamp(*kept.start(), *kept.end());
        if self.character != character
            || !(self.ticks.0..=self.ticks.1).contains(&first)
            || self.ticks.1 > kept.end() + 1
        {
            *self = Self { character: character.into(), ticks: (first, first), ..Self::default() };
        }
        let tracker = self.tracker.get_or_insert_with(|| MetricsTracker::new(status.scene.rate));
        let last = (self.ticks.1 + TICKS_A_FRAME).min(*kept.end()).min(scale.last as u64);
        for (tick, shown) in status.history.of(character, self.ticks.1..=last) {
            tracker.add(tick, shown);
        }
        self.ticks.1 = self.ticks.1.max(last + 1);
        self.found.extend(tracker.metrics.pops.drain(..));
        self.found.drain(..self.found.len().saturating_sub(MAX_POPS));
    }

    pub fn draw(&self, painter: &Painter, row: Rect, scale: &Scale, status: &Status) {
        let pops =
            self.found.iter().map(|pop| (pop.tick, format!("pop: {} {:.0} mm", pop.joint, 1e3 * pop.size), AMBER));
        let mut faults: Vec<_> =
            pops.chain(status.history.failures().map(|(tick, error)| (*tick, error.clone(), BAD))).collect();
        faults.retain(|(tick, ..)| (scale.first..=scale.last).contains(&(*tick as f64)));
        faults.sort_by_key(|(tick, ..)| *tick);
        for (index, (tick, text, color)) in faults.iter().enumerate() {
            let x = scale.x(*tick as f64);
            let room = row.with_max_x(faults.get(index + 1).map_or(row.right(), |next| scale.x(next.0 as f64) - 3.0));
            painter.vline(x, row.y_range(), Stroke::new(2.0, *color));
            label(&painter.with_clip_rect(room), row, x, f32::MIN, text, *color);
        }
    }
}
