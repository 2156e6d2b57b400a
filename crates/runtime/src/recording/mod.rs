//! What was done to a scene, tick by tick. With a script, it gives that scene again.

mod read;
mod replay;
#[cfg(test)]
mod tests;
mod write;

pub use replay::{Replay, TickChecksums};

use crate::assets::Files;
use crate::import::text;
use moonrig_core::error::Result;
use moonrig_core::scene::Input;
use std::path::{Path, PathBuf};

/// The newest version of the format. Version 2 has what a game writes, and the axes that turn the play camera.
const VERSION: u32 = 2;
const HEADING: &str = "moonrig recording";
/// The ending of a recording's file name.
pub const EXTENSION: &str = "rec";

/// Every input that a scene has been given, with the tick of each.
#[derive(Clone, Debug, PartialEq)]
pub struct Recording {
    /// Ticks a second.
    pub rate: f64,
    /// The seed of `math.random`.
    pub seed: u64,
    /// Its length in ticks.
    pub ticks: u64,
    /// The inputs in order, each with the number of ticks that had passed when it arrived.
    pub inputs: Vec<(u64, Input)>,
    /// The ticks that the window opens it looped on.
    pub moment: Option<(u64, u64)>,
    /// What each tick came to when it was recorded.
    pub checks: Option<Checks>,
    /// The file that it was read from, with each input's line.
    origin: Option<(PathBuf, Vec<u32>)>,
}

/// Checksums that show where a replay diverges. They hold only for the same sources, on one build and machine.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Checks {
    /// The fingerprint of the Lua that ran.
    pub sources: u64,
    /// One byte of each tick's fingerprint.
    pub checksums: Vec<u8>,
}

impl Checks {
    /// The byte of a tick's fingerprint that is kept.
    pub fn checksum(fingerprint: u64) -> u8 {
        (fingerprint >> 56) as u8
    }
}

impl Recording {
    /// An empty recording.
    pub fn new(rate: f64, seed: u64) -> Self {
        Self { rate, seed, ticks: 0, inputs: Vec::new(), moment: None, checks: None, origin: None }
    }

    /// Reads a recording from a file.
    pub fn open(files: &Files, path: &Path) -> Result<Self> {
        Self::from_bytes(&files.bytes(path)?, path)
    }

    /// Reads a recording's text. `path` names it in errors.
    pub fn from_bytes(bytes: &[u8], path: &Path) -> Result<Self> {
        read::parse(&text::decode(bytes), path)
    }

    /// What arrives once `tick` ticks have passed.
    pub fn inputs_at(&self, tick: u64) -> Vec<Input> {
        let first = self.inputs.partition_point(|(at, _)| *at < tick);
        self.inputs[first..].iter().take_while(|(at, _)| *at == tick).map(|(_, input)| input.clone()).collect()
    }

    /// Forgets all that came after `ticks`.
    pub fn cut(&mut self, ticks: u64) {
        self.ticks = ticks;
        self.inputs.retain(|(tick, _)| *tick < ticks);
        if let Some(checks) = &mut self.checks {
            checks.checksums.truncate(ticks as usize);
        }
    }

    /// Refuses an input that names something which `scene` lacks, with its line.
    pub fn check_against(&self, scene: &moonrig_core::scene::Scene) -> Result<()> {
        let first = self.inputs.partition_point(|(tick, _)| *tick < scene.tick);
        let due = self.inputs.iter().enumerate().skip(first).take_while(|(_, (tick, _))| *tick == scene.tick);
        for (index, (_, input)) in due {
            let Input::Edit(name, edit) = input else { continue };
            scene.find(name).and_then(|found| edit.apply(&mut scene.characters[found].clone())).map_err(|error| {
                let Some((path, lines)) = &self.origin else { return error };
                let location = moonrig_core::error::SourceLocation {
                    file: path.display().to_string(),
                    line: lines.get(index).copied(),
                };
                error.context("the script no longer has what this names").at(&location)
            })?;
        }
        Ok(())
    }
}
