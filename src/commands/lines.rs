//! `moonrig lines`: how long each line of a scene was planned to be, and how long its recording is.

use super::args;
use crate::dialogue::{length_of, length_table};
use crate::environment::SceneSource;
use crate::export::subtitles::{Format, Subtitles};
use crate::headless;
use crate::save::Output;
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
    /// Also write the scene's subtitles, to a .srt or .vtt file
    #[arg(long, value_name = "OUT", value_parser = subtitle_file)]
    subtitles: Option<(PathBuf, Format)>,
    #[command(flatten)]
    language: args::Language,
    #[command(flatten)]
    setup: args::Setup,
}

fn subtitle_file(text: &str) -> std::result::Result<(PathBuf, Format), &'static str> {
    let formats = [("srt", Format::Srt), ("vtt", Format::WebVtt)];
    let format = formats.into_iter().find(|(extension, _)| args::has_extension(text.as_ref(), extension));
    format.map(|(_, format)| (text.into(), format)).ok_or("the name must end in .srt or .vtt")
}

pub fn run(args: &Args) -> Result<()> {
    let recording = args.setup.recording()?;
    let ticks = headless::ticks_in(args.seconds, recording.rate);
    let has_input = args.setup.input.is_some();
    let mut sim =
        SceneSource { language: args.language.code.clone(), ..SceneSource::new(&args.script) }.open(&recording)?;
    let mut lengths = Vec::new();
    let mut seen = 0;
    let mut subtitles = Subtitles::default();
    headless::run_while(&mut sim, recording, ticks, |sim| {
        subtitles.note(&sim.scene());
        let voices = &sim.scene().voices;
        for length in voices.lines.iter().filter(|line| line.voice.id > seen).filter_map(length_of) {
            if !lengths.contains(&length) {
                lengths.push(length);
            }
        }
        seen = voices.started;
        Ok(has_input || sim.has_tasks() || !voices.lines.is_empty())
    })?;
    if let Some((path, format)) = &args.subtitles {
        let output = Output::named(path, &path.extension().unwrap_or_default().to_string_lossy());
        args.setup.saver(&sim).write(&[(output, subtitles.write(*format).into_bytes())])?;
    }
    print(&length_table(&lengths))
}
