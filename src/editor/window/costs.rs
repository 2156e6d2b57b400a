//! Adds up what live ticks cost, for the Cost tab.

use crate::editor::ui::CostReport;
use moonrig_runtime::sim::Sim;
use std::time::{Duration, Instant};

/// Figures that change faster can't be read.
const REPORT_EVERY: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Tally {
    pub report: CostReport,
    pub profiles: bool,
    began: Option<Instant>,
    growing: CostReport,
}

impl Tally {
    /// Before a live tick: forgets what replays and reloads have cost.
    pub fn begin(&self, sim: &Sim) -> Instant {
        sim.take_costs(true);
        Instant::now()
    }

    pub fn end(&mut self, sim: &Sim, began: Instant) {
        let costs = sim.take_costs(false);
        self.growing.ticks += 1;
        self.growing.rewind += began.elapsed().saturating_sub(costs.total());
        self.growing.stages.add(&costs);
        if self.began.get_or_insert(began).elapsed() >= REPORT_EVERY {
            let functions = Some(sim.take_profile(self.profiles)).filter(|_| self.profiles);
            (self.report, self.began) = (CostReport { functions, ..std::mem::take(&mut self.growing) }, None);
        }
    }

    pub fn set_profiling(&mut self, is_on: bool, sim: &Sim) {
        sim.take_profile(is_on);
        (self.profiles, self.report.functions) = (is_on, is_on.then(Vec::new));
    }
}
