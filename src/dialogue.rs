//! Lines of dialogue as the commands list them: the files of a folder of lines, planned and actual lengths, and the
//! lines that still lack a recording.

use crate::environment;
use crate::terminal::say;
use indexmap::IndexSet;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::scene::{Line, Scene};
use moonrig_core::speech::PlaceholderLine;
use moonrig_runtime::assets::{folded, kinds};
use moonrig_runtime::import::cues;
use moonrig_runtime::import::sheet::{self, Row};
use moonrig_runtime::import::sound::{EXTENSIONS, FORMATS, UNREAD_EXTENSIONS};
use moonrig_runtime::import::text::shortened;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// The files of one line of dialogue. A line with no recording is a placeholder.
pub struct LineFiles {
    pub audio: Option<PathBuf>,
    pub text: Option<PathBuf>,
    pub corrections: PathBuf,
    /// Its row, if it comes from a sheet.
    pub row: Option<Row>,
}

impl LineFiles {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.audio.iter().chain(&self.text).chain([&self.corrections])
    }
}

pub fn is_sheet(path: &Path) -> bool {
    kinds::has_extension(path, kinds::SHEET.extensions) && !path.is_dir()
}

/// Lists a sheet's lines by their ids, and warns of its bad rows.
pub fn lines_of_sheet(path: &Path, language: Option<&std::sync::Arc<str>>) -> Result<BTreeMap<String, LineFiles>> {
    let files = environment::files();
    let sheet = sheet::read(&files.bytes(path)?, path, language, &files)?;
    sheet.faults.iter().for_each(|fault| say(format_args!("warning: {fault}")));
    if sheet.rows.is_empty() {
        return Err(Error::new("holds no line").in_file(path.display()));
    }
    let line = |(id, row): (String, Row)| {
        let audio = row.source.audio.clone().unwrap_or_default();
        let corrections = cues::corrections_path(&files, &audio);
        (
            id,
            LineFiles {
                audio: files.exists(&audio).then_some(audio),
                text: Some(path.into()),
                corrections,
                row: Some(row),
            },
        )
    };
    Ok(sheet.rows.into_iter().map(line).collect())
}

/// Finds the lines in a folder of sounds and a folder of texts, by name. A text with no recording is a line too.
pub fn lines_in(sounds: &Path, texts: Option<&Path>) -> Result<BTreeMap<String, LineFiles>> {
    let mut lines: BTreeMap<String, LineFiles> = BTreeMap::new();
    let corrections: HashMap<String, PathBuf> =
        files_in(sounds, &[cues::EXTENSION])?.into_iter().map(|(name, path)| (folded(name), path)).collect();
    let blank = |name: &str| {
        let exact = sounds.join(format!("{name}.{}", cues::EXTENSION));
        let corrections = if exact.exists() { exact } else { corrections.get(&folded(name)).cloned().unwrap_or(exact) };
        LineFiles { audio: None, text: None, corrections, row: None }
    };
    for (name, path) in files_in(sounds, EXTENSIONS)? {
        if let Some(other) = lines.entry(name.clone()).or_insert_with(|| blank(&name)).audio.replace(path.clone()) {
            bail!("{} and {} would be written to one file; rename or remove one", other.display(), path.display());
        }
    }
    let recorded: HashMap<String, String> = lines.keys().map(|name| (folded(name), name.clone())).collect();
    for (name, path) in texts.map(|folder| files_in(folder, &["txt"])).transpose()?.unwrap_or_default() {
        let name = if lines.contains_key(&name) { name } else { recorded.get(&folded(&name)).cloned().unwrap_or(name) };
        lines.entry(name.clone()).or_insert_with(|| blank(&name)).text = Some(path);
    }
    for (_, path) in files_in(sounds, UNREAD_EXTENSIONS)? {
        say(format_args!("warning: {} is left out; save it as {FORMATS}", path.display()));
    }
    if lines.is_empty() {
        return Err(Error::new("holds no WAV, Ogg, FLAC or MP3 file").in_file(sounds.display()));
    }
    Ok(lines)
}

/// Lists a folder's files that have one of `extensions`, each with its stem. Hidden ones are left out, since they are
/// locks and resource forks.
fn files_in(folder: &Path, extensions: &[&str]) -> Result<Vec<(String, PathBuf)>> {
    let unreadable = |why| Error::new(format!("can't be read as a folder: {why}")).in_file(folder.display());
    let paths = std::fs::read_dir(folder).map_err(unreadable)?.flatten().map(|entry| entry.path());
    let wanted = |path: PathBuf| {
        let name = path.file_stem()?.to_string_lossy().into_owned();
        (kinds::has_extension(&path, extensions) && !name.starts_with('.')).then_some((name, path))
    };
    Ok(paths.filter_map(wanted).collect())
}

/// Names a line by its recording's path, or else by the start of its words.
fn line_name(Line { voice, source, .. }: &Line) -> String {
    match (&source.audio, voice.lip_sync.text()) {
        (Some(path), _) => path.display().to_string(),
        (_, Some(text)) => format!("\"{}\"", shortened(text.trim(), 60).replace(char::is_control, " ")),
        _ => "(cues)".into(),
    }
}

/// A line's length in seconds: as estimated from its text, and as recorded.
#[derive(PartialEq)]
pub struct LineLength {
    pub line: String,
    pub planned: Option<f64>,
    pub actual: Option<f64>,
}

/// Measures a line that a character says. A sound with no speaker gives `None`.
pub fn length_of(line: &Line) -> Option<LineLength> {
    let Line { voice, speaker, .. } = line;
    let name = line_name(line);
    let planned =
        || voice.lip_sync.wording().and_then(|text| PlaceholderLine::new(text).ok()).map(|plan| plan.cues.duration());
    Some(LineLength {
        line: format!("{}: {name}", speaker.as_ref()?),
        planned: voice.sound.plan().map(|plan| plan.duration()).or_else(planned),
        actual: voice.sound.plan().is_none().then(|| voice.sound.duration()),
    })
}

/// Formats lengths as a table with tabs between its columns. What is not known is left empty.
pub fn length_table(lengths: &[LineLength]) -> String {
    let row = |LineLength { line, planned, actual }: &LineLength| {
        let [planned_text, actual_text] =
            [planned, actual].map(|seconds| seconds.map(|seconds| format!("{seconds:.2}")).unwrap_or_default());
        let change =
            planned.zip(*actual).map(|(planned, actual)| format!("{:+.2}", actual - planned)).unwrap_or_default();
        // A spreadsheet would take such a cell for a formula.
        let guard = if line.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
        format!("{planned_text}\t{actual_text}\t{change}\t{guard}{}\n", line.replace(char::is_control, " "))
    };
    format!("planned\tactual\tchange\tline\n{}", lengths.iter().map(row).collect::<String>())
}

/// Collects the lines of a bake or a film that have no recording yet, and so may change in length.
#[derive(Default)]
pub struct Placeholders(IndexSet<String>);

impl Placeholders {
    /// Call after each tick. Lines that are over before `start`, in the scene's seconds, are left out.
    pub fn note(&mut self, scene: &Scene, start: f64) {
        if scene.time() < start {
            return;
        }
        for line in &scene.voices.lines {
            // A line with cues and no recording is silent for as long as its cues.
            let lacks_recording =
                || line.source.audio.as_deref().is_some_and(|audio| !environment::files().exists(audio));
            let has_cues = line.source.cues.is_some() || line.source.cue_file.is_some();
            if line.voice.sound.plan().is_some() || (has_cues && lacks_recording()) {
                self.0.insert(format!("{} ({:.2} s)", line_name(line), line.voice.sound.duration()));
            }
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|line| format!("warning: {line} has no recording, so a placeholder stands in for it"))
    }
}
