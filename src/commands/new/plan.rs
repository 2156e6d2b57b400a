//! Decides what a starter script does with a model: its size, and the clips that it idles, moves and jumps with.

use super::clips::{ClipChoice, ClipChooser, HEIGHT, WALK};
use crate::analysis::SUNK;
use crate::analysis::import_report::Report;
use crate::environment::SceneSource;
use crate::terminal::say;
use moonrig_core::error::{Error, Result};
use moonrig_core::graph::ClipLibrary;
use moonrig_core::rig::Role;
use moonrig_runtime::assets::{BUNDLED_MODEL, is_bundled};
use moonrig_runtime::import::is_model_name;
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::DEFAULT_RATE;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct StarterPlan {
    /// The model's file, or `None` for the bundled character.
    pub model: Option<PathBuf>,
    pub clips: Vec<PathBuf>,
    /// The height to give a model that is not in metres.
    pub height: Option<f32>,
    /// The height in metres that the playground and the controller are made for.
    pub stature: f32,
    /// Whether the model is too flat for a controller to take its size from it.
    pub is_flat: bool,
    /// The height of its floor in the model's units, if it would otherwise sink into the ground.
    pub floor: Option<f32>,
    /// The clip that it plays with no input.
    pub idle: Option<ClipChoice>,
    /// Its walk and run, slowest first.
    pub gaits: Vec<ClipChoice>,
    /// Its loops that go sideways or backward, each with its name in the script.
    pub strafes: Vec<(String, ClipChoice)>,
    /// The clip that it plays off the ground.
    pub air: Option<ClipChoice>,
    pub has_legs: bool,
    /// The joint that the example wave moves.
    pub joint: Option<String>,
}

impl StarterPlan {
    pub fn for_model(path: &Path, clips: &[PathBuf]) -> Result<Self> {
        let library = open(path, clips.to_vec())?;
        let model = &library.model;
        let report = Report::of(path, &library.model);
        let height = (report.has_odd_size() && report.size[1] > 0.0).then_some(HEIGHT);
        let scale = height.map_or(1.0, |height| height / report.size[1]);
        let longest = scale * report.size.into_iter().fold(0.0, f32::max);
        let stature = if longest > 0.0 { (scale * report.size[1]).max(longest / 5.0) } else { HEIGHT };
        let chooser = ClipChooser::new(&library, &report, clips, scale, stature);
        let (mut idle, mut gaits, mut air) = (chooser.idle(), chooser.gaits(), chooser.air());
        let strafes = chooser.strafes(&gaits);
        if report.humanoid {
            let bundled = open(path, vec![BUNDLED_MODEL.into()])?;
            let lender = ClipChooser::new(&bundled, &report, &[], scale, stature);
            let borrow = |name| lender.choice(name).map(ClipChoice::into_borrowed);
            idle = idle.or_else(|| borrow("idle"));
            air = air.or_else(|| borrow("jump"));
            if gaits.is_empty() {
                gaits = ["walk", "run"].into_iter().filter_map(borrow).filter(ClipChoice::moves).collect();
            }
        } else if gaits.is_empty() {
            idle = idle.or_else(|| library.names().find_map(|name| chooser.choice(name)));
        }
        let role =
            [Role::CHEST, Role::SPINE, Role::HEAD].into_iter().find(|role| model.humanoid.joint(*role).is_some());
        let any = model.skins.first().and_then(|skin| skin.bones.get(skin.bones.len() / 2)).map_or(0, |bone| bone.0);
        let shown = idle
            .as_ref()
            .or(gaits.first())
            .and_then(|choice| library.raw_clip(&choice.name).ok())
            .map(|raw_clip| model.clip(raw_clip).pose_at(0.0));
        let bottom = shown.map_or(model.bounds, |pose| {
            model.posed_bounds(&pose, &model.skeleton.matrices(&pose, Default::default()))
        });
        let bottom = bottom.min.y;
        Ok(Self {
            model: (!is_bundled(path)).then(|| path.into()),
            clips: clips.to_vec(),
            height,
            stature,
            is_flat: stature > scale * report.size[1],
            floor: (!report.humanoid && bottom < -SUNK * report.size[1]).then_some(bottom + model.findings.floor),
            idle,
            air: if gaits.is_empty() { None } else { air },
            gaits,
            strafes,
            has_legs: model.landmarks().legs.is_some(),
            joint: role.map(|role| role.to_string()).or_else(|| Some(model.skeleton.joints().get(any)?.name.clone())),
        })
    }

    /// Returns the metres a second at which it moves when it is not running.
    pub fn walk_speed(&self) -> f32 {
        self.gaits.first().map_or(super::clips::scaled_speed(WALK, self.stature), |walk| walk.speed)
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
