//! Runs a simulation as fast as it can, for the commands that need no clock.

use crate::terminal::say;
use crate::view::FrameSampler;
use moonrig_core::error::{Result, bail};
use moonrig_runtime::lua::Message;
use moonrig_runtime::recording::{Recording, Replay};
use moonrig_runtime::sim::Sim;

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
    print_messages(sim)?;
    let mut replay = Replay::new(recording);
    let mut tick = || {
        replay.step(sim)?;
        print_messages(sim)?;
        goes_on(sim)
    };
    let ran = (0..ticks).map(|_| tick()).find(|outcome| *outcome != Ok(true)).transpose().map(drop);
    replay.divergence(sim).into_iter().for_each(say);
    ran
}

/// The scene's seconds when its tasks and lines are over. It prints nothing.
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

pub fn forward_messages(sim: &mut Sim, tell: impl Fn(Message)) -> Result<()> {
    for message in sim.take_messages() {
        match message {
            Message::Error(error) => return Err(error),
            other => tell(other),
        }
    }
    Ok(())
}
