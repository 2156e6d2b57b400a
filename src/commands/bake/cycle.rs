//! The length of a loop, and the waves that do not fit it.

use super::job::Job;
use crate::headless;
use indexmap::IndexMap;
use moonrig_core::error::{Result, bail};
use moonrig_core::scene::Character;
use std::ops::Range;
use std::sync::Arc;

/// Seconds in which springs and fades come to their steady motion, and in which a cycle is looked for.
pub const SETTLING: f64 = 3.0;
const SEARCH: f64 = 120.0;
/// Cycles by which a wave may miss a whole number.
const SLACK: f64 = 0.02;

/// The first whole cycle of the bottom layer's heaviest clip from `earliest` on, in the scene's seconds.
pub fn find(job: &Job, earliest: f64) -> Result<Range<f64>> {
    let (mut reel, mut starts, mut last) = (job.reel()?, Vec::new(), 0.0);
    let (index, dt) = (reel.sim.scene().find(job.character)?, 1.0 / job.recording.rate);
    while reel.sim.scene().time() < earliest + SEARCH {
        reel.playback.step(&mut reel.sim)?;
        headless::forward_messages(&mut reel.sim, drop)?;
        let scene = reel.sim.scene();
        let phase = scene.characters[index].phase();
        if (phase - last).abs() > 0.5 {
            // Played backwards, it wraps the other way.
            let (past, before) = if phase < last { (phase, 1.0 - last) } else { (1.0 - phase, last) };
            starts.extend(
                Some(scene.time() - dt * past / (past + before).max(1e-9)).filter(|start| *start >= earliest - 1e-6),
            );
        }
        if let [start, end] = starts[..] {
            return Ok(start..end);
        }
        last = phase;
    }
    bail!("'{}' plays no clip that repeats, so the loop has no length of its own; give --seconds", job.character)
}

/// The cycles that each wave has gone through, and the clip's seconds so far.
#[derive(Default)]
pub struct Waves {
    cycles: IndexMap<Arc<str>, f64>,
    time: f64,
}

impl Waves {
    pub fn note(&mut self, character: &Character, time: f64) {
        for (name, frequency) in character.wave_frequencies() {
            *self.cycles.entry(name).or_default() += frequency.abs() * (time - self.time);
        }
        self.time = time;
    }

    pub fn misfits(&self) -> impl Iterator<Item = String> {
        self.cycles.iter().filter(|(_, cycles)| (**cycles - cycles.round()).abs() > SLACK).map(|(name, cycles)| {
            let (length, fitting) = (self.time, cycles.round().max(1.0) / self.time);
            format!("warning: wave '{name}' does not fit the loop: it makes {cycles:.2} cycles in {length:.3} s; frequency = {fitting:.4} would, or mute it")
        })
    }
}
