//! `moonrig lipsync`: mouth curves or cues for one recording, or for a folder of them.

mod batch;
mod output;

pub use batch::lines_in;

use super::say;
use crate::error::{Error, Result, bail};
use crate::import::{cues, files, sound, text};
use crate::save;
use crate::speech::{Heard, Plan, Sound, Voice, Wording};
use output::{Format, Mode};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Work out what the mouth does in a recording, or in a folder of them
///
/// Prints {"fps": 100, "open": [0 to 1, ...], "visemes": ["sil", "PP", ...]}, or a cue file. Corrections in NAME.cues
/// beside a recording are applied, and that file is never written. For a folder, it writes a file for each line and
/// prints each one's planned and actual length.
#[derive(clap::Args)]
#[command(verbatim_doc_comment, after_help = EXAMPLES)]
pub struct Args {
    /// A WAV, Ogg Vorbis, FLAC or MP3 file, or a folder of them
    audio: PathBuf,
    /// What moves the mouth [default: amplitude, or visemes with --text, --cues or a cue format]
    #[arg(long)]
    mode: Option<Mode>,
    /// The words that are said. For a folder, a folder with a NAME.txt for each line, which may be the same one
    #[arg(long, value_name = "FILE")]
    text: Option<PathBuf>,
    /// A cue file of Rhubarb's, Papagayo's or ours, in place of listening
    #[arg(long, value_name = "FILE", conflicts_with = "text")]
    cues: Option<PathBuf>,
    /// What to write [default: by the output's extension, or else curves]
    #[arg(long)]
    format: Option<Format>,
    /// Frames a second [default: 100 for curves, and 24 for Moho and Papagayo]
    #[arg(long, value_name = "N", value_parser = super::args::fps)]
    fps: Option<f64>,
    /// The file to write in place of standard output. For a folder, the folder to write into
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  moonrig lipsync line.wav --mode visemes
  moonrig lipsync line.wav --text line.txt -o line.tsv
  moonrig lipsync lines/ --text lines/ --format rhubarb-json -o cues/";

/// One line's files. With no recording it is a placeholder.
pub struct Sources {
    pub audio: Option<PathBuf>,
    pub text: Option<PathBuf>,
    corrections: PathBuf,
}

struct Done {
    contents: String,
    /// Seconds: by its text, and as recorded.
    planned: Option<f64>,
    actual: Option<f64>,
    misfits: bool,
}

pub fn run(args: &Args) -> Result<()> {
    if args.mode == Some(Mode::Amplitude) && (args.text.is_some() || args.cues.is_some()) {
        say("warning: the amplitude mode goes by loudness alone, so it does not use the words or cues");
    }
    if let Some(folder) = args.output.as_ref().filter(|_| args.audio.is_dir()) {
        return batch::run(args, folder);
    }
    let sources = Sources {
        audio: Some(args.audio.clone()),
        text: args.text.clone(),
        corrections: cues::corrections_of(&args.audio),
    };
    args.output.iter().try_for_each(|output| args.check_output(output, &sources))?;
    let done = args.process(&sources)?;
    if done.misfits {
        say(format_args!("warning: {}: {}", args.audio.display(), Heard::MISFIT));
    }
    match &args.output {
        Some(path) => save::replace(path, done.contents.as_bytes()),
        None => super::print(&done.contents),
    }
}

impl Args {
    /// What clap can't tell is wrong.
    pub fn misuse(&self) -> Option<&'static str> {
        match self.audio.is_dir() {
            _ if self.mode() == Mode::Amplitude && self.format() != Format::Curves => {
                Some("cue files hold mouth shapes, so they need --mode visemes")
            }
            true if self.output.is_none() => Some("a folder of lines needs a folder to write into; add -o DIR"),
            true if self.cues.is_some() => Some("--cues is for one recording, not a folder"),
            _ => None,
        }
    }

    fn format(&self) -> Format {
        self.format.or_else(|| Format::of_file(self.output.as_ref()?)).unwrap_or(Format::Curves)
    }

    fn mode(&self) -> Mode {
        let needs_visemes = self.text.is_some() || self.cues.is_some() || self.format() != Format::Curves;
        self.mode.unwrap_or(if needs_visemes { Mode::Visemes } else { Mode::Amplitude })
    }

    fn check_output(&self, output: &Path, sources: &Sources) -> Result<()> {
        if save::is_same_file(output, &sources.corrections) {
            return Err(Error::new("is where the recording's corrections are kept; write to another name")
                .in_file(output.display()));
        }
        save::refuse_inputs(
            output,
            [&sources.audio, &sources.text, &self.cues].into_iter().flatten().map(|path| &**path),
        )
    }

    fn process(&self, sources: &Sources) -> Result<Done> {
        let text: Option<Arc<str>> =
            sources.text.as_deref().map(files::bytes).transpose()?.map(|text| text::decode(&text).into());
        let plan = text.as_deref().map(Plan::new);
        let planned = plan.as_ref().and_then(|plan| Some(plan.as_ref().ok()?.cues.duration()));
        let sound: Sound = match (&sources.audio, plan.zip(sources.text.as_ref())) {
            (Some(path), _) => sound::decode(files::bytes(path)?).map_err(|error| error.in_file(path.display()))?,
            (_, Some((plan, path))) => {
                plan.and_then(|plan| plan.sound(None)).map_err(|error| error.in_file(path.display()))?
            }
            _ => bail!("a line needs a recording or a text"),
        };
        let given =
            self.cues.as_ref().map(|path| cues::read(&files::bytes(path)?, path, self.fps.unwrap_or(cues::MOHO_FPS)));
        let corrections = match sources.corrections.exists() {
            true => cues::read_corrections(&files::bytes(&sources.corrections)?, &sources.corrections)?,
            false => Vec::new(),
        };
        if let Some(stray) = cues::stray_correction(&corrections, sound.duration()) {
            super::say(format_args!("warning: {}: {stray}", sources.corrections.display()));
        }
        let wording = Arc::new(Wording::new(text, given.transpose()?, corrections));
        let voice = Voice { wording, ..Voice::new(0, Arc::new(sound)) };
        let name = sources.audio.as_deref().unwrap_or(Path::new("")).to_string_lossy();
        Ok(Done {
            contents: output::write(&voice, self.mode(), self.format(), self.fps, &name),
            misfits: self.mode() == Mode::Visemes && voice.wording.misfits(&voice.sound),
            actual: sources.audio.as_ref().map(|_| voice.sound.duration()),
            planned,
        })
    }
}
