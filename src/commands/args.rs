//! The options that several commands take, and the parsers of their values.

use crate::save::Saver;
use moonrig_core::error::{self, bail};
use moonrig_core::scene::RATES;
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::{DEFAULT_RATE, Sim};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a scene is run with.
#[derive(clap::Args, Default)]
pub struct Setup {
    /// A recording to play into the scene. It gives the rate and the seed
    #[arg(long, value_name = "RECORDING")]
    pub input: Option<PathBuf>,
    /// Ticks a second [default: 60]
    #[arg(long, value_name = "HZ", value_parser = rate, allow_negative_numbers = true)]
    rate: Option<f64>,
    /// Starts math.random [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Setup {
    /// Opens the recording that `--input` names, or makes an empty one with the given rate and seed.
    pub fn recording(&self) -> error::Result<Recording> {
        let Some(path) = &self.input else {
            return Ok(Recording::new(self.rate.unwrap_or(DEFAULT_RATE), self.seed.unwrap_or(0)));
        };
        let recording = Recording::open(&crate::environment::files(), path)?;
        if self.rate.is_some_and(|rate| rate != recording.rate) || self.seed.is_some_and(|seed| seed != recording.seed)
        {
            bail!(
                "{} was recorded at rate {} with seed {}, and plays with no others",
                path.display(),
                recording.rate,
                recording.seed
            );
        }
        Ok(recording)
    }

    /// Makes the saver for a scene's outputs. It replaces none of the files that have been read so far.
    pub fn saver(&self, sim: &Sim) -> Saver {
        Saver::new(sim.paths().iter().chain(&self.input))
    }
}

#[derive(clap::Args, Default)]
pub struct Language {
    /// The language that lines are said in, such as de or pt-BR. It picks a sheet's column [default: any script's own, or English]
    #[arg(long = "language", value_name = "CODE", value_parser = language)]
    pub code: Option<Arc<str>>,
}

#[derive(clap::Args, Default)]
pub struct Force {
    /// Also replace files that moonrig did not write, that have been edited or that are read-only, but never an input
    #[arg(long = "force")]
    pub is_given: bool,
}

pub fn rate(text: &str) -> Result<f64, String> {
    within(text, RATES, "ticks a second")
}

pub fn seconds(text: &str) -> Result<f64, String> {
    within(text, 0.0..=1e7, "seconds")
}

/// Parses the length of a clip or a film in seconds, which can't be zero.
pub fn length(text: &str) -> Result<f64, String> {
    within(text, 0.001..=1e7, "seconds")
}

pub fn tolerance(text: &str) -> Result<f64, String> {
    within(text, 0.000_001..=1.0, "metres")
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    moonrig_runtime::assets::kinds::has_extension(path, &[extension])
}

pub fn fps(text: &str) -> Result<f64, String> {
    within(text, 1.0..=1000.0, "frames a second")
}

fn within(text: &str, range: RangeInclusive<f64>, unit: &str) -> Result<f64, String> {
    let wanted = || format!("expected {unit}, from {} to {}", range.start(), range.end());
    text.trim().parse().ok().filter(|number| range.contains(number)).ok_or_else(wanted)
}

/// Parses a BCP 47 code.
fn language(text: &str) -> Result<Arc<str>, String> {
    moonrig_runtime::assets::language_code(text).map_err(|error| error.to_string())
}
