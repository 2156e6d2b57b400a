//! One pass through a recording from its start, a tick at a time, so that a window can spread it over frames.

use crate::editor::History;
use moonrig_runtime::lua::{Message, Texts};
use moonrig_runtime::recording::{Recording, TickChecksums};
use moonrig_runtime::sim::Sim;

/// A script as it stood from one save on.
#[derive(Clone)]
pub(super) struct Version {
    /// The ticks that had passed when it took over.
    pub tick: u64,
    pub blend: bool,
    pub texts: Texts,
}

/// A simulation with all that it has been through.
pub(super) struct Run {
    pub sim: Sim,
    pub recording: Recording,
    /// Oldest first. Those past the simulation's tick are yet to come.
    pub versions: Vec<Version>,
    pub history: History,
    pub checksums: TickChecksums,
}

impl Run {
    pub fn new(sim: Sim, recording: Recording, versions: Vec<Version>) -> Self {
        Self { sim, recording, versions, history: History::default(), checksums: TickChecksums::default() }
    }

    pub fn tick(&self) -> u64 {
        self.sim.scene().tick
    }

    pub fn is_done(&self) -> bool {
        self.tick() >= self.recording.ticks
    }

    /// Runs the next tick of the recording.
    pub fn step(&mut self) {
        let (tick, inputs) = (self.tick(), self.recording.inputs_at(self.tick()));
        // Ticks that the history would drop again need not explain themselves.
        let is_kept = tick == 0 || self.recording.ticks - tick <= History::capacity_for(&self.sim.scene());
        self.sim.explain(is_kept);
        // Before the first tick there is no scene to hold it against.
        let unfit = self.recording.check_against(&self.sim.scene()).err().filter(|_| tick > 0);
        unfit.into_iter().for_each(|error| self.sim.tell(Message::Warning(error.to_string())));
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
        }
    }

    /// The versions so far. The last may have read more files since it loaded.
    pub fn versions_now(&self) -> Vec<Version> {
        let mut versions = self.versions.clone();
        versions.last_mut().into_iter().for_each(|last| last.texts = self.sim.texts());
        versions
    }
}
