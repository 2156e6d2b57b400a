//! Runs a simulation as fast as it can, with no window and no clock. A script's first error stops the run.

use crate::terminal::say;
use crate::view::FrameSampler;
use moonrig_core::error::{Result, bail};
use moonrig_runtime::lua::Message;
use moonrig_runtime::recording::{Recording, Replay};
use moonrig_runtime::sim::Sim;

/// Converts seconds to the nearest whole number of ticks.
pub fn ticks_in(seconds: f64, rate: f64) -> u64 {
    (seconds * rate).round() as u64
}

/// Runs `ticks` ticks of a recording, and calls `after_tick` after each. Prints the script's messages, and stops at its
/// first error.
pub fn run_for(
    sim: &mut Sim,
    recording: Recording,
    ticks: u64,
    mut after_tick: impl FnMut(&Sim) -> Result<()>,
) -> Result<()> {
    run_while(sim, recording, ticks, |sim| after_tick(sim).map(|()| true))
}

/// Runs as [`run_for`] does, but stops early once `goes_on` returns false.
pub fn run_while(
    sim: &mut Sim,
    recording: Recording,
    ticks: u64,
    mut goes_on: impl FnMut(&Sim) -> Result<bool>,
) -> Result<()> {
    print_messages(sim)?;
    let mut replay = Replay::new(recording);
    let mut tick = || {
        replay.step(sim)?;
        print_messages(sim)?;
        goes_on(sim)
    };
    let mut outcome = Ok(true);
    for _ in 0..ticks {
        outcome = tick();
        if outcome != Ok(true) {
            break;
        }
    }
    if let Some(warning) = replay.divergence(sim) {
        say(warning);
    }
    outcome.map(drop)
}

/// Runs a scene until its tasks and lines are over, and returns that time in scene seconds. It prints nothing.
pub fn end_of_tasks(FrameSampler { mut sim, mut replay, .. }: FrameSampler, longest: f64) -> Result<f64> {
    let is_busy = |sim: &Sim| sim.has_tasks() || !sim.scene().voices.lines.is_empty();
    if !is_busy(&sim) {
        bail!("the scene has no task or line to take a length from; give --seconds");
    }
    while is_busy(&sim) {
        if sim.scene().time() > longest {
            bail!("the scene's tasks and lines go on past {longest} s; give --seconds");
        }
        replay.step(&mut sim)?;
        forward_messages(&mut sim, drop)?;
    }
    Ok(sim.scene().time())
}

/// Prints the script's messages, up to its first error.
pub fn print_messages(sim: &mut Sim) -> Result<()> {
    forward_messages(sim, say)
}

/// Hands the script's messages to `tell`, up to its first error, which is returned.
pub fn forward_messages(sim: &mut Sim, tell: impl Fn(Message)) -> Result<()> {
    for message in sim.take_messages() {
        match message {
            Message::Error(error) => return Err(error),
            other => tell(other),
        }
    }
    Ok(())
}
