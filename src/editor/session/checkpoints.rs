//! The checkpoints that a run keeps, from which an edit can be shown without running the whole recording.

use crate::editor::History;
use moonrig_runtime::sim::{Sim, SimCheckpoint};
use std::collections::VecDeque;
use std::time::Instant;

/// The least seconds between two checkpoints.
const SPACING: f64 = 2.0;
/// Checkpoints lie at least this many times as far apart as one takes, so that a large `mr.state` slows nothing.
const REST: f64 = 200.0;
/// A preview starts at least this many seconds before its moment, so that an edit has had time to take effect.
const LEAD: f64 = 1.0;

#[derive(Default)]
pub(super) struct Checkpoints {
    /// They are in order of time.
    kept: VecDeque<SimCheckpoint>,
    /// The tick from which the next is due.
    next: u64,
}

impl Checkpoints {
    /// Takes a checkpoint, if it is time for one that the history will still reach at the tick `end`.
    pub fn take_if_due(&mut self, sim: &Sim, end: u64) {
        let (tick, rate) = (sim.scene().tick, sim.scene().rate);
        if tick < self.next {
            return;
        }
        let began = Instant::now();
        let reach = History::capacity_for(&sim.scene()) + ((LEAD + 2.0 * SPACING) * rate) as u64;
        let oldest = end.max(tick).saturating_sub(reach);
        if tick >= oldest {
            self.kept.extend(sim.checkpoint().ok());
        }
        while self.kept.get(1).is_some_and(|second| tick_of(second) <= oldest) {
            self.kept.pop_front();
        }
        self.next = tick + (SPACING.max(REST * began.elapsed().as_secs_f64()) * rate).ceil() as u64;
    }

    /// Finds the latest checkpoint from which a moment that begins at `tick` can be shown.
    pub fn before(&self, tick: u64) -> Option<&SimCheckpoint> {
        let lead = |checkpoint: &SimCheckpoint| (LEAD * checkpoint.script.scene().rate) as u64;
        self.kept.iter().rfind(|checkpoint| tick_of(checkpoint) + lead(checkpoint) <= tick)
    }
}

pub(super) fn tick_of(checkpoint: &SimCheckpoint) -> u64 {
    checkpoint.script.scene().tick
}
