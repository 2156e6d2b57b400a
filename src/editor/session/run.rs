//! One pass through a recording from its start, a tick at a time, so that a window can spread it over frames.

use super::checkpoints::Checkpoints;
use crate::editor::History;
use moonrig_runtime::lua::{Message, Texts};
use moonrig_runtime::recording::{Recording, TickChecksums};
use moonrig_runtime::sim::Sim;

/// A script as it stood from one save on.
#[derive(Clone)]
pub(super) struct Version {
    /// The tick at which this version was loaded.
    pub tick: u64,
    pub blend: bool,
    pub texts: Texts,
}

/// A simulation with its recording, its script's versions and its history.
pub(super) struct Run {
    pub sim: Sim,
    pub recording: Recording,
    /// The script's versions, oldest first. Those past the simulation's tick are yet to be loaded.
    pub versions: Vec<Version>,
    pub history: History,
    pub checksums: TickChecksums,
    /// It is `None` for a run that no preview will start from.
    pub checkpoints: Option<Checkpoints>,
    /// It is false while another thread makes the same history.
    pub keeps_history: bool,
}

impl Run {
    pub fn new(sim: Sim, recording: Recording, versions: Vec<Version>) -> Self {
        let (history, checksums) = Default::default();
        Self {
            sim,
            recording,
            versions,
            history,
            checksums,
            checkpoints: Some(Checkpoints::default()),
            keeps_history: true,
        }
    }

    /// A run that is wanted only for its history.
    pub fn for_history(sim: Sim, recording: Recording, versions: Vec<Version>) -> Self {
        Self { checkpoints: None, ..Self::new(sim, recording, versions) }
    }

    pub fn tick(&self) -> u64 {
        self.sim.scene().tick
    }

    pub fn is_done(&self) -> bool {
        self.tick() >= self.recording.ticks
    }

    /// Runs the next tick of the recording.
    pub fn step(&mut self) {
        let tick = self.tick();
        let inputs = self.recording.inputs_at(self.tick());
        // Ticks that the history would drop again need no transition log.
        let is_kept = self.keeps_history
            && (tick == 0 || self.recording.ticks - tick <= History::capacity_for(&self.sim.scene()));
        self.sim.explain(is_kept);
        let misfit = self.recording.check_against(&self.sim.scene());
        // Before the first tick there is no scene to check the recording against.
        if tick > 0
            && let Err(error) = misfit
        {
            self.sim.tell(Message::Warning(error.to_string()));
        }
        let version =
            self.versions.binary_search_by_key(&tick, |version| version.tick).map(|index| &self.versions[index]);
        match version.map(|version| self.sim.reload_from(&version.texts, &inputs, version.blend)) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => {
                self.sim.tell(Message::Error(error));
                self.sim.step(&inputs);
            }
            Err(_) => self.sim.step(&inputs),
        }
        self.note(is_kept);
        self.sim.drop_prints();
    }

    pub fn note(&mut self, is_kept: bool) {
        self.checksums.add(&self.sim.scene());
        if is_kept {
            self.history.push(&self.sim.scene());
            if let Some(error) = self.sim.last_error() {
                self.history.note_failure(error);
            }
        }
        if let Some(checkpoints) = &mut self.checkpoints {
            checkpoints.take_if_due(&self.sim, self.recording.ticks);
        }
    }

    /// Returns the versions so far, with any files that the last has read since it loaded.
    pub fn versions_now(&self) -> Vec<Version> {
        let mut versions = self.versions.clone();
        if let Some(last) = versions.last_mut() {
            last.texts = self.sim.texts();
        }
        versions
    }
}
