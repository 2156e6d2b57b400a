//! `moonrig lipsync` on a folder. One bad line does not stop the others.

use super::{Args, Done, Sources};
use crate::commands::lines::{Length, report};
use crate::commands::{print, progress, say};
use crate::save::{Output, Saver};
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::speech::Heard;
use moonrig_runtime::assets::folded;
use moonrig_runtime::assets::kinds;
use moonrig_runtime::import::cues;
use moonrig_runtime::import::sound::{EXTENSIONS, FORMATS, UNREAD_EXTENSIONS};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

pub fn run(args: &Args, folder: &Path) -> Result<()> {
    let lines = lines_in(&args.audio, args.text.as_deref())?;
    let (saver, format) = (Saver::new(lines.values().flat_map(Sources::paths)), args.format());
    let output = |name: &str| Output::chosen(folder.join(format!("{name}.{}", format.extension())));
    let refusal = |(name, sources): (&String, &Sources)| args.check(&saver, &output(name), sources).err();
    if let Some(error) = lines.par_iter().find_map_first(refusal) {
        return Err(error);
    }
    let bar = progress(lines.len() as u64, "lines");
    let one = |(name, sources): (&String, &Sources)| {
        let written = args.process(sources).and_then(|done| {
            saver.write(&[(output(name), done.contents.into_bytes())])?;
            Ok(Done { contents: String::new(), ..done })
        });
        bar.inc(1);
        written
    };
    let outcomes: Vec<Result<Done>> = lines.par_iter().map(one).collect();
    bar.finish_and_clear();
    let mut lengths = Vec::new();
    for ((name, sources), outcome) in lines.iter().zip(outcomes) {
        match outcome {
            Ok(Done { planned, actual, misfits, warnings, .. }) => {
                warnings.iter().for_each(say);
                if misfits {
                    say(format_args!("warning: {name}: {}", Heard::MISFIT));
                } else if args.text.is_some() && sources.text.is_none() {
                    say(format_args!("warning: {name}: there is no {name}.txt, so the mouth follows the sound alone"));
                }
                lengths.push(Length { line: name.clone(), planned, actual });
            }
            Err(error) => say(format_args!("error: {error}")),
        }
    }
    print(&report(&lengths))?;
    if lengths.len() < lines.len() {
        bail!("{} of {} lines failed", lines.len() - lengths.len(), lines.len());
    }
    Ok(())
}

/// By name. A text with no recording is a line too.
pub fn lines_in(sounds: &Path, texts: Option<&Path>) -> Result<BTreeMap<String, Sources>> {
    let mut lines: BTreeMap<String, Sources> = BTreeMap::new();
    let corrections: HashMap<String, PathBuf> =
        files_in(sounds, &[cues::EXTENSION])?.into_iter().map(|(name, path)| (folded(name), path)).collect();
    let blank = |name: &str| {
        let exact = sounds.join(format!("{name}.{}", cues::EXTENSION));
        let corrections = if exact.exists() { exact } else { corrections.get(&folded(name)).cloned().unwrap_or(exact) };
        Sources { audio: None, text: None, corrections }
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

/// Each with its name less the extension, and without hidden ones, which are locks and resource forks.
fn files_in(folder: &Path, extensions: &[&str]) -> Result<Vec<(String, PathBuf)>> {
    let unreadable = |why| Error::new(format!("can't be read as a folder: {why}")).in_file(folder.display());
    let paths = std::fs::read_dir(folder).map_err(unreadable)?.flatten().map(|entry| entry.path());
    let wanted = |path: PathBuf| {
        let name = path.file_stem()?.to_string_lossy().into_owned();
        (kinds::has_extension(&path, extensions) && !name.starts_with('.')).then_some((name, path))
    };
    Ok(paths.filter_map(wanted).collect())
}
