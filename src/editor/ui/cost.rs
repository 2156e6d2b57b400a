//! The Cost tab, which shows where the time of the latest ticks went, and the tally that feeds it.

use super::theme::{self, ACCENT, AMBER};
use super::{Command, Status};
use egui::{RichText, Ui};
use moonrig_core::scene::{Costs, Stage};
use moonrig_runtime::lua::FunctionCost;
use moonrig_runtime::sim::Sim;
use std::time::{Duration, Instant};

const FUNCTIONS: usize = 8;
/// How often the report is renewed. Numbers that change faster can't be read.
const REPORT_EVERY: Duration = Duration::from_millis(500);

/// The total cost of a stretch of live ticks.
#[derive(Default)]
pub struct CostReport {
    pub ticks: u32,
    pub stages: Costs,
    /// The time spent keeping those ticks for the timeline, which only the window does.
    pub rewind: Duration,
    /// The costliest Lua functions, or `None` while profiling is off.
    pub functions: Option<Vec<FunctionCost>>,
}

pub fn show(ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
    let CostReport { ticks, stages, rewind, functions } = status.cost;
    let count = status.scene.characters.len();
    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3 / f64::from((*ticks).max(1));
    let total = milliseconds(stages.total() + *rewind);
    theme::heading(ui, "A tick", |ui| {
        drop(ui.label(RichText::new(format!("{total:.3} of {:.1} ms", status.scene.dt() * 1e3)).small()))
    });
    let parts = Stage::ALL.iter().map(|(name, stage)| (*name, stages.of(*stage))).chain([("rewind", *rewind)]);
    for (name, time) in parts.map(|(name, time)| (name, milliseconds(time))) {
        theme::bar(
            ui,
            &name.replace('_', " "),
            &format!("{time:.3} ms"),
            (time / total) as f32,
            if name == "lua" { AMBER.gamma_multiply(0.45) } else { ACCENT },
        );
    }
    let each = milliseconds(stages.total()) * 1e6 / count.max(1) as f64;
    ui.label(RichText::new(format!("{count} character(s), {each:.0} ns each without rewind")).small().weak());
    ui.label(RichText::new(format!("{} in view, in {} draw calls", status.drawn.0, status.drawn.1)).small().weak());

    theme::heading(ui, "Lua, by function", |_| {});
    let mut is_on = functions.is_some();
    if ui.checkbox(&mut is_on, "Find the costly ones").on_hover_text("Lua runs slower meanwhile").changed() {
        commands.push(Command::Profile(is_on));
    }
    for FunctionCost { location, text, share } in functions.iter().flatten().take(FUNCTIONS) {
        theme::bar(ui, &location.brief(), &format!("{:.0}%", 100.0 * share), *share as f32, AMBER.gamma_multiply(0.45));
        ui.add(egui::Label::new(RichText::new(text).small().weak()).truncate());
    }
}

/// Adds up what live ticks cost, and renews `report` twice a second.
#[derive(Default)]
pub struct CostTally {
    pub report: CostReport,
    pub is_profiling: bool,
    began: Option<Instant>,
    accumulating: CostReport,
}

impl CostTally {
    /// Starts timing a live tick, and discards what replays and reloads have cost since the last.
    pub fn begin(&self, sim: &Sim) -> Instant {
        sim.take_costs(true);
        Instant::now()
    }

    pub fn end(&mut self, sim: &Sim, began: Instant) {
        let costs = sim.take_costs(false);
        self.accumulating.ticks += 1;
        self.accumulating.rewind += began.elapsed().saturating_sub(costs.total());
        self.accumulating.stages.add(&costs);
        if self.began.get_or_insert(began).elapsed() >= REPORT_EVERY {
            let profile = sim.take_profile(self.is_profiling);
            let functions = self.is_profiling.then_some(profile);
            self.report = CostReport { functions, ..std::mem::take(&mut self.accumulating) };
            self.began = None;
        }
    }

    pub fn set_profiling(&mut self, is_on: bool, sim: &Sim) {
        sim.take_profile(is_on);
        self.is_profiling = is_on;
        self.report.functions = is_on.then(Vec::new);
    }
}
