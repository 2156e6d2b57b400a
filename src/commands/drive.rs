//! Runs a simulation as fast as it can, for the commands that need no clock.

use super::{args, say};
use crate::save::Saver;
use crate::view::FrameSampler;
use moonrig_core::error::{Result, bail};
use moonrig_runtime::lua::Message;
use moonrig_runtime::recording::{Recording, Replay};
use moonrig_runtime::sim::{DEFAULT_RATE, Sim};
use std::path::PathBuf;

/// What a scene is run with.
#[derive(clap::Args, Default)]
pub struct Setup {
    /// A recording to play into the scene. It gives the rate and the seed
    #[arg(long, value_name = "RECORDING")]
    pub input: Option<PathBuf>,
    /// Ticks a second [default: 60]
    #[arg(long, value_name = "HZ", value_parser = args::rate, allow_negative_numbers = true)]
    rate: Option<f64>,
    /// Starts math.random [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Setup {
    /// An empty one where none is given.
    pub fn recording(&self) -> Result<Recording> {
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

    /// For the outputs of a scene. It replaces none of the files that have been read so far.
    pub fn saver(&self, sim: &Sim) -> Saver {
        Saver::new(sim.paths().iter().chain(&self.input))
    }
}

/// To the nearest tick.
pub fn ticks_in(seconds: f64, rate: f64) -> u64 {
    (seconds * rate).round() as u64
}

/// Calls `after_tick` after each. Prints the script's messages, and stops at its first error.
pub fn run_for(
    sim: &mut Sim,
    recording: Recording,
    ticks: u64,
    mut after_tick: impl FnMut(&Sim) -> Result<()>,
) -> Result<()> {
    run_while(sim, recording, ticks, |sim| after_tick(sim).map(|()| true))
}

/// The same, but stops once `goes_on` says no.
pub fn run_while(
    sim: &mut Sim,
    recording: Recording,
    ticks: u64,
    mut goes_on: impl FnMut(&Sim) -> Result<bool>,
) -> Result<()> {
    relay(sim)?;
    let mut playback = Replay::new(recording);
    let mut tick = || {
        playback.step(sim)?;
        relay(sim)?;
        goes_on(sim)
    };
    let ran = (0..ticks).map(|_| tick()).find(|outcome| *outcome != Ok(true)).transpose().map(drop);
    playback.divergence(sim).into_iter().for_each(say);
    ran
}

/// The scene's seconds when its tasks and lines are over. It prints nothing.
pub fn end_of_tasks(FrameSampler { mut sim, mut playback, .. }: FrameSampler, longest: f64) -> Result<f64> {
    let is_busy = |sim: &Sim| sim.has_tasks() || !sim.scene().voices.lines.is_empty();
    if !is_busy(&sim) {
        bail!("the scene has no task or line to take a length from; give --seconds");
    }
    while is_busy(&sim) {
        if sim.scene().time() > longest {
            bail!("the scene's tasks and lines go on past {longest} s; give --seconds");
        }
        playback.step(&mut sim)?;
        relay_to(&mut sim, drop)?;
    }
    Ok(sim.scene().time())
}

/// Prints the script's messages, up to its first error.
pub fn relay(sim: &mut Sim) -> Result<()> {
    relay_to(sim, say)
}

pub fn relay_to(sim: &mut Sim, tell: impl Fn(Message)) -> Result<()> {
    for message in sim.take_messages() {
        match message {
            Message::Error(error) => return Err(error),
            other => tell(other),
        }
    }
    Ok(())
}
