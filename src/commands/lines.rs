//! `moonrig lines`: how long each line of a scene was planned to be, and how long its recording is.

use super::args;
use crate::dialogue::{length_of, length_table};
use crate::environment::SceneSource;
use crate::headless;
use crate::terminal::print;
use moonrig_core::error::Result;
use std::path::PathBuf;

/// List the lines that a scene says, each with its planned and its actual length
///
/// Runs the scene until its tasks and lines are over, and prints a table with tabs between its columns. The planned
/// length comes from a line's text, and the actual one from its recording.
#[derive(clap::Args)]
pub struct Args {
    /// The Lua script that declares the scene
    script: PathBuf,
    /// The most seconds to run it for
    #[arg(long, value_name = "S", default_value_t = 600.0, value_parser = args::seconds, allow_negative_numbers = true)]
    seconds: f64,
    #[command(flatten)]
    setup: args::Setup,
}

pub fn run(args: &Args) -> Result<()> {
    let recording = args.setup.recording()?;
    let ticks = headless::ticks_in(args.seconds, recording.rate);
    let has_input = args.setup.input.is_some();
    let mut sim = SceneSource::new(&args.script).open(&recording)?;
    let mut lengths = Vec::new();
    let mut seen = 0;
    headless::run_while(&mut sim, recording, ticks, |sim| {
        let voices = &sim.scene().voices;
        for length in voices.lines.iter().filter(|line| line.voice.id > seen).filter_map(length_of) {
            if !lengths.contains(&length) {
                lengths.push(length);
            }
        }
        seen = voices.started;
        Ok(has_input || sim.has_tasks() || !voices.lines.is_empty())
    })?;
    print(&length_table(&lengths))
}
