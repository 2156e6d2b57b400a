//! Feeds a recording to a simulation, and notices where it does not come out as it was recorded.

use super::{Checks, Recording};
use crate::lua::Message;
use crate::sim::Sim;
use moonrig_core::error::Result;
use moonrig_core::scene::Scene;

/// One byte of each tick's fingerprint.
#[derive(Clone, Debug, Default)]
pub struct TickChecksums {
    fingerprint: u64,
    /// One byte for each tick so far.
    pub bytes: Vec<u8>,
}

impl TickChecksums {
    /// Adds the tick that a scene has just taken.
    pub fn add(&mut self, scene: &Scene) {
        self.fingerprint = scene.fingerprint(self.fingerprint);
        self.bytes.push(Checks::checksum(self.fingerprint));
    }

    /// A warning, if any tick differs from the same one of `recorded`.
    pub fn compare(&self, recorded: &[u8], rate: f64) -> Option<Message> {
        let tick = self.bytes.iter().zip(recorded).position(|(byte, other)| byte != other)? + 1;
        Some(Message::Warning(format!(
            "the replay diverges from the recording at tick {tick} ({:.3} s), though the scripts are the same; a model, \
             clip or sound has changed, it was recorded on another machine, or the script does not repeat itself",
            tick as f64 / rate
        )))
    }
}

/// A recording that is being played into a simulation.
pub struct Replay {
    recording: Recording,
    marks: TickChecksums,
}

impl Replay {
    /// A replay from the first tick.
    pub fn new(recording: Recording) -> Self {
        Self { recording, marks: TickChecksums::default() }
    }

    /// Takes one tick with its recorded inputs. It fails on an input that names something which the scene lacks.
    pub fn step(&mut self, sim: &mut Sim) -> Result<()> {
        self.recording.check_against(&sim.scene())?;
        let inputs = self.recording.inputs_at(sim.scene().tick);
        sim.step(&inputs);
        if self.recording.checks.as_ref().is_some_and(|checks| self.marks.bytes.len() < checks.checksums.len()) {
            self.marks.add(&sim.scene());
        }
        Ok(())
    }

    /// After the last tick, a warning if the ticks differed from those recorded. Another version of the script is expected to differ.
    pub fn divergence(&self, sim: &Sim) -> Option<Message> {
        let checks = self.recording.checks.as_ref().filter(|checks| checks.sources == sim.texts().fingerprint())?;
        self.marks.compare(&checks.checksums, self.recording.rate)
    }
}
