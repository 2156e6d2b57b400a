//! Decides what a starter script does with a model: which clips stand for idling, walking and running.

use crate::analysis::SUNK;
use crate::analysis::import_report::{ASKEW, ClipReport, Report, SEAMS};
use crate::environment;
use crate::environment::SceneSource;
use crate::terminal::say;
use moonrig_core::error::{Error, Result};
use moonrig_core::graph::ClipLibrary;
use moonrig_core::rig::Role;
use moonrig_runtime::assets::{BUNDLED_MODEL, is_bundled, kinds};
use moonrig_runtime::import::is_model_name;
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::DEFAULT_RATE;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The height given to a model that is not in metres.
const HEIGHT: f32 = 1.8;
/// A person's walking speed at [`HEIGHT`], in metres a second.
const WALK: f32 = 1.4;
/// A person's running speed at [`HEIGHT`], in metres a second.
const RUN: f32 = 4.0;
/// A clip that lasts fewer seconds than this is a pose, and no cycle.
const SHORTEST_CYCLE: f64 = 0.2;

pub struct StarterPlan {
    /// The model's file, or `None` for the bundled character.
    pub model: Option<PathBuf>,
    pub clips: Vec<PathBuf>,
    pub height: Option<f32>,
    /// The height of its floor in the model's units, if it would otherwise sink into the ground.
    pub floor: Option<f32>,
    /// The clip that it plays with no input.
    pub idle: Option<ClipChoice>,
    /// Its walk and run, slowest first.
    pub gaits: Vec<ClipChoice>,
    /// The joint that the example wave moves.
    pub joint: Option<String>,
}

pub struct ClipChoice {
    pub name: String,
    /// Whether the clip is one of the bundled character's.
    pub borrowed: bool,
    /// The file of a capture that faces another way, and the degrees of yaw that turn it to face ahead.
    pub turn: Option<(PathBuf, f32)>,
    pub trim: bool,
    pub travels: bool,
    /// The clip's ground speed, in metres a second.
    pub speed: f32,
    /// No speed was measured, so `speed` is what suits a character of its size.
    pub is_guessed: bool,
    /// The clip's length in seconds, without its lead-in.
    length: f64,
    /// Whether the clip ends near to the pose that it starts in.
    loops: bool,
}

impl ClipChoice {
    fn moves(&self) -> bool {
        self.speed >= 0.05
    }
}

impl StarterPlan {
    pub fn for_model(path: &Path, clips: &[PathBuf]) -> Result<Self> {
        let library = open(path, clips.to_vec())?;
        let model = &library.model;
        let report = Report::of(path, &library.model);
        let height = (report.has_odd_size() && report.size[1] > 0.0).then_some(HEIGHT);
        let chooser = ClipChooser {
            report: &report,
            files: clip_files(clips),
            scale: height.map_or(1.0, |height| height / report.size[1]),
        };
        let mut idle = chooser.named(&library, &["idle"]).next();
        // `StandUp` has the word in it too, but does not end as it began.
        idle = idle.or_else(|| chooser.named(&library, &["stand", "wait", "survey"]).find(|choice| choice.loops));
        let walk = chooser.gait(&library, &["walk"], WALK);
        let run = ["run", "jog"].iter().find_map(|word| chooser.named(&library, &[word]).find(ClipChoice::moves));
        let run = run.or_else(|| chooser.gait(&library, &["run", "jog"], RUN));
        let mut gaits: Vec<ClipChoice> = [walk, run].into_iter().flatten().collect();
        if report.humanoid && (idle.is_none() || gaits.is_empty()) {
            let bundled = open(path, vec![BUNDLED_MODEL.into()])?;
            let borrow = |name| Some(ClipChoice { borrowed: true, turn: None, ..chooser.choice(&bundled, name)? });
            idle = idle.or_else(|| borrow("idle"));
            gaits = if gaits.is_empty() {
                ["walk", "run"].into_iter().filter_map(borrow).filter(ClipChoice::moves).collect()
            } else {
                gaits
            };
        }
        gaits.sort_by(|a, b| a.speed.total_cmp(&b.speed));
        gaits.dedup_by(|a, b| a.speed < 1.05 * b.speed);
        let role =
            [Role::CHEST, Role::SPINE, Role::HEAD].into_iter().find(|role| model.humanoid.joint(*role).is_some());
        let any = model.skins.first().and_then(|skin| skin.bones.get(skin.bones.len() / 2)).map_or(0, |bone| bone.0);
        let idle = idle.or_else(|| library.names().find_map(|name| chooser.choice(&library, name)));
        let shown = idle
            .as_ref()
            .and_then(|idle| library.raw_clip(&idle.name).ok())
            .map(|raw_clip| model.clip(raw_clip).pose_at(0.0));
        let bottom = shown.map_or(model.bounds, |pose| {
            model.posed_bounds(&pose, &model.skeleton.matrices(&pose, Default::default()))
        });
        let bottom = bottom.min.y;
        Ok(Self {
            model: (!is_bundled(path)).then(|| path.into()),
            clips: clips.to_vec(),
            height,
            floor: (!report.humanoid && bottom < -SUNK * report.size[1]).then_some(bottom + model.findings.floor),
            idle,
            gaits,
            joint: role.map(|role| role.to_string()).or_else(|| Some(model.skeleton.joints().get(any)?.name.clone())),
        })
    }
}

/// Loads a model's clip library as a script would get it.
fn open(model: &Path, clips: Vec<PathBuf>) -> Result<Arc<ClipLibrary>> {
    if !is_model_name(model) {
        let cause = "--model needs a file whose name ends in .gltf, .glb, .vrm, .fbx or .bvh";
        return Err(Error::new(cause).in_file(model.display()));
    }
    let mut sim = SceneSource { clips, ..SceneSource::new(model) }.open(&Recording::new(DEFAULT_RATE, 0))?;
    sim.take_messages().into_iter().for_each(say);
    Ok(sim.scene().characters[0].library.clone())
}

/// Lists the files that are named, and the models in the folders that are named.
fn clip_files(clips: &[PathBuf]) -> Vec<PathBuf> {
    clips.iter().flat_map(|path| environment::files().models_in(path).unwrap_or_else(|_| vec![path.clone()])).collect()
}

struct ClipChooser<'a> {
    report: &'a Report,
    /// The files that the clips come from.
    files: Vec<PathBuf>,
    scale: f32,
}

impl ClipChooser<'_> {
    /// The clips with one of the words in their names, plainest first: `Walk_Loop` before `Walk_Formal_Loop`.
    fn named(&self, library: &ClipLibrary, words: &[&str]) -> impl Iterator<Item = ClipChoice> {
        let mut names: Vec<&str> = library.names().collect();
        names.retain(|name| words.iter().any(|word| name.to_lowercase().contains(word)));
        // Clips that were asked for come before the model's own.
        names.sort_by_key(|name| (!library.entries.contains_key(*name), name.len()));
        names.into_iter().filter_map(move |name| self.choice(library, name))
    }

    /// Picks the plainest matching clip that has a ground speed, or else the plainest with a guessed one. `human_speed`
    /// is a person's speed in that gait, in metres a second.
    fn gait(&self, library: &ClipLibrary, words: &[&str], human_speed: f32) -> Option<ClipChoice> {
        self.named(library, words).find(ClipChoice::moves).or_else(|| {
            let choice = self.named(library, words).find(|choice| choice.length > SHORTEST_CYCLE)?;
            // Among animals of one shape and gait, speed grows as the square root of height.
            let speed = human_speed * (self.report.size[1] * self.scale / HEIGHT).sqrt();
            let advice = format!("it is given ground_speed = {speed:.2}, so correct that if its feet slide");
            say(format_args!("warning: no ground speed was measured in clip '{}'; {advice}", choice.name));
            Some(ClipChoice { speed, is_guessed: true, ..choice }).filter(ClipChoice::moves)
        })
    }

    fn choice(&self, library: &ClipLibrary, name: &str) -> Option<ClipChoice> {
        let clip = ClipReport::of(&library.model, library.raw_clip(name).ok()?);
        let is_its_capture =
            |file: &&PathBuf| file.file_stem().is_some_and(|stem| stem == name) && kinds::has_extension(file, &["bvh"]);
        let file = self.files.iter().rfind(is_its_capture);
        Some(ClipChoice {
            turn: if clip.heading.abs() > ASKEW { file.map(|file| (file.clone(), -clip.heading)) } else { None },
            name: name.into(),
            borrowed: false,
            trim: clip.lead_in > 0.0,
            travels: self.report.travels(&clip),
            is_guessed: false,
            loops: clip.loop_seam < SEAMS.end * self.report.size[1],
            length: clip.duration - f64::from(clip.lead_in),
            speed: clip.ground_speed * self.scale,
        })
    }
}
