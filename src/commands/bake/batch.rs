//! `--clips` and `--lines`: a fresh scene and a file for each. One that fails does not stop the others.

use super::job::{Job, Length};
use crate::dialogue::{self, LineFiles};
use crate::export::file_stems;
use crate::terminal::{progress, say};
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::expr::Formula;
use moonrig_core::graph::{ClipOptions, LoopMode};
use moonrig_core::modifier::face::VisemeLipSync;
use moonrig_core::modifier::{AmplitudeLipSync, Feet, ModifierInstance};
use moonrig_core::scene::LineSource;
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::Sim;
use std::path::Path;
use std::sync::Arc;

/// Seconds after a line, in which the mouth comes to rest.
const TAIL: f64 = 0.25;

enum Item {
    Clip,
    /// A line, with its speaker if a sheet names one.
    Line(Arc<LineSource>, Option<Result<Arc<str>>>),
}

pub fn run(whole: &Job) -> Result<()> {
    let items = items(whole)?;
    let folder = &whole.args.output;
    let job = |((name, _), stem): (&(String, Item), String)| Job {
        name: name.clone(),
        path: folder.join(format!("{stem}.{}", whole.args.extension())),
        ..whole.clone()
    };
    let jobs: Vec<Job> = items.iter().zip(file_stems(items.iter().map(|(name, _)| &**name))).map(job).collect();
    let saver = whole.args.setup.saver(whole.template);
    jobs.iter().try_for_each(|job| job.check(&saver))?;
    let bar = progress(items.len() as u64, "files");
    let mut failed = 0;
    for ((name, item), job) in items.iter().zip(jobs) {
        let on_message = |message: String| bar.suspend(|| say(format_args!("{name}: {message}")));
        let baked = match item {
            Item::Clip => clip(job, &on_message),
            Item::Line(source, None) => line(job, source, &on_message),
            Item::Line(source, Some(Ok(speaker))) => line(Job { character: speaker, ..job }, source, &on_message),
            Item::Line(_, Some(Err(error))) => Err(error.clone()),
        };
        if let Err(error) = baked {
            on_message(format!("error: {error}"));
            failed += 1;
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    if failed > 0 {
        bail!("{failed} of {} failed", items.len());
    }
    Ok(())
}

fn items(job: &Job) -> Result<Vec<(String, Item)>> {
    let scene = job.template.scene();
    let library = &scene.characters[job.character].library;
    if let Some(folder) = &job.args.lines {
        let speaks = |modifier: &ModifierInstance| {
            modifier.of_kind::<AmplitudeLipSync>().is_some() || modifier.of_kind::<VisemeLipSync>().is_some()
        };
        let lines = lines_in(folder, job)?;
        let speakers = lines.iter().filter_map(|(_, item)| match item {
            Item::Line(_, Some(speaker)) => speaker.as_deref().ok(),
            _ => Some(job.character),
        });
        let mut speakers = speakers.collect::<indexmap::IndexSet<_>>().into_iter();
        if let Some(mute) = speakers.find(|speaker| !scene.characters[*speaker].modifiers.iter().any(speaks)) {
            say(format_args!("warning: '{mute}' has no lipsync, so no line will move its mouth"));
        } else if job.args.animation_only || job.args.format() == super::Format::Bvh {
            say(
                "warning: these files hold no morphs, so the mouth moves only if its lipsync drives a joint; try --face",
            );
        }
        drop(speakers);
        return Ok(lines);
    }
    let given = job.args.clips.clone().filter(|names| !names.is_empty());
    let names = given.unwrap_or_else(|| library.names().map(Into::into).collect());
    names.iter().try_for_each(|name| library.raw_clip(name).map(drop))?;
    if names.is_empty() {
        return Err(Error::new(format!("'{}' has no clips", job.character)));
    }
    Ok(names.into_iter().map(|name| (name, Item::Clip)).collect())
}

/// Lists the lines of a folder or a sheet. With `--character`, those of a sheet's other speakers are left out.
fn lines_in(path: &Path, job: &Job) -> Result<Vec<(String, Item)>> {
    let (language, scene) = (&job.args.language.code, job.template.scene());
    let line = |(name, LineFiles { audio, text, row, .. }): (String, LineFiles)| {
        let Some(row) = row else {
            let source = LineSource { audio, transcript: text, language: language.clone(), ..LineSource::default() };
            return Some((name, Item::Line(source.into(), None)));
        };
        let speaker = (!row.speaker.is_empty()).then(|| row.speaker_among(scene.characters.keys()));
        let is_other = speaker.as_ref().is_some_and(|speaker| speaker.as_deref().ok() != Some(job.character));
        (job.args.character.is_none() || !is_other).then_some((name, Item::Line(row.source, speaker)))
    };
    let lines = if dialogue::is_sheet(path) {
        dialogue::lines_of_sheet(path, language.as_ref())
    } else {
        dialogue::lines_in(path, Some(path))
    };
    Ok(lines?.into_iter().filter_map(line).collect())
}

/// Bakes one clip at normal speed. Unless it is to loop it plays once, so that its last frame is its end and not its
/// start again.
fn clip(job: Job, on_message: &dyn Fn(String)) -> Result<()> {
    let mode = if job.args.is_loop { LoopMode::Loop } else { LoopMode::Once };
    let options = ClipOptions {
        mode: Some(mode),
        speed: Some(Formula::of(1.0)),
        start: Some(Formula::of(0.0)),
        speed_match: Some(None),
        ..ClipOptions::default()
    };
    let character = job.template.scene().characters[job.character].clone();
    let motion = character.library.motion(&job.name, &options)?;
    let period = motion.range.period();
    let travels = motion.applies_root_motion && motion.prepared.root_motion.is_some();
    // Locking the feet under a body that stands still would ruin an in-place gait.
    let is_in_place = motion.ground_velocity != glam::Vec2::ZERO && !travels;
    let foot_lock = character
        .modifiers
        .iter()
        .find(|modifier| is_in_place && modifier.of_kind::<Feet>().is_some())
        .map(|modifier| modifier.name.clone());
    if let Some(name) = &foot_lock {
        on_message(format!("'{name}' is left out, since the clip does not move the character"));
    }
    let length = if period > 1e-3 { period } else { 1.0 / job.recording.rate };
    // The rate is adjusted so that the clip lasts a whole number of ticks.
    let recording = Recording::new((length * job.recording.rate).round().max(1.0) / length, job.recording.seed);
    let prepare = |sim: &Sim| {
        sim.drop_tasks();
        let character = &mut sim.scene_mut().characters[job.character];
        if let Some(name) = &foot_lock {
            character.switches.mute(name, true);
        }
        character.audition(&job.name, options.clone())
    };
    Job { recording, length: Length::Seconds(length), prepare: &prepare, ..job.clone() }.run(on_message)
}

fn line(job: Job, source: &Arc<LineSource>, on_message: &dyn Fn(String)) -> Result<()> {
    let mut trial = job.template.reopened_at(job.recording.rate)?;
    let length = Length::Seconds(trial.say(job.character, source)? + TAIL);
    let said: Vec<String> = trial.take_messages().iter().map(ToString::to_string).collect();
    said.iter().cloned().for_each(on_message);
    let on_news = |message: String| {
        if !said.contains(&message) {
            on_message(message);
        }
    };
    let prepare = |sim: &Sim| {
        sim.drop_tasks();
        sim.say(job.character, source).map(drop)
    };
    Job { length, prepare: &prepare, ..job.clone() }.run(&on_news)
}
