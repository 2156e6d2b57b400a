//! `moonrig lines`: how long each line of a scene was planned to be, and how long its recording is.

use super::{args, drive};
use crate::environment::SceneSource;
use moonrig_core::error::Result;
use moonrig_core::scene::Line;
use moonrig_core::speech::PlaceholderLine;
use moonrig_runtime::import::text::shortened;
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
    setup: drive::Setup,
}

/// In seconds.
#[derive(PartialEq)]
pub struct Length {
    pub line: String,
    pub planned: Option<f64>,
    pub actual: Option<f64>,
}

pub fn run(args: &Args) -> Result<()> {
    let recording = args.setup.recording()?;
    let (ticks, has_input) = (drive::ticks_in(args.seconds, recording.rate), args.setup.input.is_some());
    let (mut sim, mut lengths, mut seen) = (SceneSource::new(&args.script).open(&recording)?, Vec::new(), 0);
    drive::run_while(&mut sim, recording, ticks, |sim| {
        let voices = &sim.scene().voices;
        for length in voices.lines.iter().filter(|line| line.voice.id > seen).filter_map(length_of) {
            lengths.extend((!lengths.contains(&length)).then_some(length));
        }
        seen = voices.started;
        Ok(has_input || sim.has_tasks() || !voices.lines.is_empty())
    })?;
    super::print(&report(&lengths))
}

/// Its recording's path, or else the start of its words.
pub fn name_of(Line { voice, source, .. }: &Line) -> String {
    match (&source.audio, &voice.wording.text) {
        (Some(path), _) => path.display().to_string(),
        (_, Some(text)) => format!("\"{}\"", shortened(text.trim(), 60).replace(char::is_control, " ")),
        _ => "(cues)".into(),
    }
}

fn length_of(line: &Line) -> Option<Length> {
    let (Line { voice, speaker, .. }, name) = (line, name_of(line));
    let text = voice.wording.text.as_deref();
    let planned = || text.and_then(|text| PlaceholderLine::new(text).ok()).map(|plan| plan.cues.duration());
    Some(Length {
        line: format!("{}: {name}", speaker.as_ref()?),
        planned: voice.sound.plan().map(|plan| plan.duration()).or_else(planned),
        actual: voice.sound.plan().is_none().then(|| voice.sound.duration()),
    })
}

/// Tabs lie between its columns, and what is not known is left empty.
pub fn report(lengths: &[Length]) -> String {
    let row = |Length { line, planned, actual }: &Length| {
        let [planned_text, actual_text] =
            [planned, actual].map(|own| own.map(|own| format!("{own:.2}")).unwrap_or_default());
        let change =
            planned.zip(*actual).map(|(planned, actual)| format!("{:+.2}", actual - planned)).unwrap_or_default();
        format!("{planned_text}\t{actual_text}\t{change}\t{}\n", line.replace(char::is_control, " "))
    };
    format!("planned\tactual\tchange\tline\n{}", lengths.iter().map(row).collect::<String>())
}
