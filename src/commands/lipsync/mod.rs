//! `moonrig lipsync`: mouth curves or cues for one recording, or for a folder of them.

mod batch;
mod output;

use super::args::{Force, Language};
use crate::dialogue::{LineFiles, is_sheet};
use crate::environment;
use crate::save::{self, Output, Saver};
use crate::terminal::{print, say};
use moonrig_core::error::{Result, bail};
use moonrig_core::speech::{LipSyncData, PlaceholderLine, Recognition, Sound, Transcript, Voice};
use moonrig_runtime::assets::kinds;
use moonrig_runtime::import::{cues, sound, text};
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
    /// A WAV, Ogg Vorbis, FLAC or MP3 file, a folder of them, or a CSV or TSV sheet of lines
    audio: PathBuf,
    /// What moves the mouth [default: amplitude, or visemes with --text, --cues or a cue format]
    #[arg(long)]
    mode: Option<Mode>,
    /// The words that are said. For a folder, a folder with a NAME.txt for each line, which may be the same one
    #[arg(long, value_name = "FILE")]
    text: Option<PathBuf>,
    #[command(flatten)]
    language: Language,
    /// A cue file of Rhubarb's, Papagayo's, Praat's or ours, in place of listening
    #[arg(long, value_name = "FILE", conflicts_with = "text")]
    cues: Option<PathBuf>,
    /// The frames a second of a Moho file given with --cues, which does not say
    #[arg(long, value_name = "N", value_parser = super::args::fps, requires = "cues", default_value_t = cues::MOHO_FPS)]
    cues_fps: f64,
    /// What to write [default: by the output's extension, or else curves]
    #[arg(long)]
    format: Option<Format>,
    /// The output's frames a second [default: 100 for curves, and 24 for Moho and Papagayo]
    #[arg(long, value_name = "N", value_parser = super::args::fps)]
    fps: Option<f64>,
    /// The file to write in place of standard output. For a folder, the folder to write into
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub force: Force,
}

const EXAMPLES: &str = "\
Examples:
  moonrig lipsync line.wav --mode visemes
  moonrig lipsync line.wav --text line.txt -o line.tsv
  moonrig lipsync zeile.wav --text zeile.txt --language de
  moonrig lipsync lines.csv --language de -o curves/
  moonrig lipsync lines/ --text lines/ --format rhubarb-json -o cues/";

struct LineResult {
    contents: String,
    /// The line's length in seconds, as estimated from its text.
    planned: Option<f64>,
    /// The length of its recording in seconds.
    actual: Option<f64>,
    misfits: bool,
    warnings: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    if args.mode == Some(Mode::Amplitude) && (args.text.is_some() || args.cues.is_some()) {
        say("warning: the amplitude mode goes by loudness alone, so it does not use the words or cues");
    }
    if let Some(folder) = args.output.as_ref()
        && args.is_batch()
    {
        return batch::run(args, folder);
    }
    let sources = LineFiles {
        audio: Some(args.audio.clone()),
        text: args.text.clone(),
        corrections: cues::corrections_path(&environment::files(), &args.audio),
        row: None,
    };
    let saver = Saver::new(sources.paths().chain(&args.cues));
    let output = args.output.as_deref().map(|path| args.destination(path)).transpose()?;
    if let Some(output) = &output {
        args.check(&saver, output, &sources)?;
    }
    let result = args.process(&sources)?;
    result.warnings.iter().for_each(say);
    if result.misfits {
        say(format_args!("warning: {}: {}", args.audio.display(), Recognition::MISMATCH_WARNING));
    }
    match output {
        Some(output) => saver.write(&[(output, result.contents.into_bytes())]),
        None => print(&result.contents),
    }
}

impl Args {
    /// Says what is wrong with a combination of options that clap can't check.
    pub fn usage_error(&self) -> Option<&'static str> {
        let is_folder = self.is_batch();
        if self.mode() == Mode::Amplitude && self.format() != Format::Curves {
            Some("cue files hold mouth shapes, so they need --mode visemes")
        } else if is_folder && self.output.is_none() {
            Some("a folder or a sheet of lines needs a folder to write into; add -o DIR")
        } else if is_folder && self.cues.is_some() {
            Some("--cues is for one recording, not a folder")
        } else if is_sheet(&self.audio) && self.text.is_some() {
            Some("a sheet has its own words, so it takes no --text")
        } else {
            None
        }
    }

    fn is_batch(&self) -> bool {
        self.audio.is_dir() || is_sheet(&self.audio)
    }

    fn format(&self) -> Format {
        self.format.or_else(|| Format::of_file(self.output.as_ref()?)).unwrap_or(Format::Curves)
    }

    fn mode(&self) -> Mode {
        let needs_visemes =
            self.text.is_some() || is_sheet(&self.audio) || self.cues.is_some() || self.format() != Format::Curves;
        self.mode.unwrap_or(if needs_visemes { Mode::Visemes } else { Mode::Amplitude })
    }

    /// Decides how the output file of a single recording may be written.
    fn destination(&self, path: &Path) -> Result<Output> {
        if !kinds::has_extension(path, &[cues::EXTENSION]) {
            return Output::freely_named(path, self.format().extension());
        }
        // Hand-written corrections have this extension too, so the name alone is no permission to replace a file.
        let is_given_text = |other: &Path| self.text.as_deref().and_then(Path::file_name) == other.file_name();
        let line = environment::files().with_same_stem(path).into_iter().find(|other| {
            kinds::has_extension(other, sound::EXTENSIONS)
                || (kinds::has_extension(other, kinds::TRANSCRIPT.extensions) && !is_given_text(other))
        });
        match line {
            Some(line) if !save::is_forced() => {
                let cause = format!("is where the corrections of {} are kept", line.display());
                Err(save::refusal(path, &cause, "write to another name, such as one that ends in .all.cues"))
            }
            _ => Ok(Output::chosen(path.into()).making_folder(false)),
        }
    }

    fn check(&self, saver: &Saver, output: &Output, sources: &LineFiles) -> Result<()> {
        saver.check_contents(output, || Some(self.process(sources).ok()?.contents.into_bytes()))
    }

    /// Reads and pronounces a line's words.
    fn transcript(&self, sources: &LineFiles, warnings: &mut Vec<String>) -> Result<Option<Transcript>> {
        let (text, language, place) = match (&sources.row, &sources.text) {
            (Some(row), _) => {
                (row.source.text.clone().unwrap_or_default(), &row.source.language, row.location.to_string())
            }
            (_, Some(path)) => (
                text::transcript(&environment::files().bytes(path)?, path, self.language.code.as_deref())?,
                &self.language.code,
                path.display().to_string(),
            ),
            _ => return Ok(None),
        };
        let wording = environment::assets().wording(&text, language.as_deref());
        warnings.extend(
            wording.as_ref().err().map(|why| format!("warning: {place}: it {}: {why}", Transcript::UNPRONOUNCED)),
        );
        Ok(Some(Transcript { text, wording: wording.ok() }))
    }

    fn process(&self, sources: &LineFiles) -> Result<LineResult> {
        let mut warnings = Vec::new();
        let text = self.transcript(sources, &mut warnings)?;
        let plan = text.as_ref().map(|text| PlaceholderLine::new(&text.wording_or_guess()));
        let planned = plan.as_ref().and_then(|plan| Some(plan.as_ref().ok()?.cues.duration()));
        let sound: Sound = match (&sources.audio, plan.zip(sources.text.as_ref())) {
            (Some(path), _) => {
                sound::decode(environment::files().bytes(path)?).map_err(|error| error.in_file(path.display()))?
            }
            (_, Some((plan, path))) => {
                plan.and_then(|plan| plan.sound(None)).map_err(|error| error.in_file(path.display()))?
            }
            _ => bail!("a line needs a recording or a text"),
        };
        let given = self
            .cues
            .as_ref()
            .map(|path| cues::read(&environment::files().bytes(path)?, path, self.cues_fps))
            .transpose()?;
        let corrections = if sources.corrections.exists() {
            cues::read_corrections(&environment::files().bytes(&sources.corrections)?, &sources.corrections)?
        } else {
            Vec::new()
        };
        if let Some(stray) = cues::stray_correction_warning(&corrections, sound.duration()) {
            warnings.push(format!("warning: {}: {stray}", sources.corrections.display()));
        }
        if let Some((path, given)) = self.cues.as_ref().zip(given.as_ref())
            && let Some(overrun) = cues::overrun_warning(given, sound.duration(), "--cues-fps")
        {
            warnings.push(format!("warning: {}: {overrun}", path.display()));
        }
        let wording = Arc::new(LipSyncData::new(text, None, given, corrections));
        let voice = Voice { lip_sync: wording, ..Voice::new(0, Arc::new(sound)) };
        let name = sources.audio.as_deref().unwrap_or(Path::new("")).to_string_lossy();
        Ok(LineResult {
            contents: output::write(&voice, self.mode(), self.format(), self.fps, &name),
            misfits: self.mode() == Mode::Visemes && voice.lip_sync.has_mismatch(&voice.sound),
            actual: sources.audio.as_ref().map(|_| voice.sound.duration()),
            planned,
            warnings,
        })
    }
}
