//! `moonrig pose`: one pose of a file as authored.

use crate::environment;
use crate::terminal::{print, say};
use glam::Affine3A;
use indexmap::IndexMap;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::rig::Model;
use moonrig_runtime::import::load_model;
use serde::Serialize;
use std::path::PathBuf;

/// Print one pose of a model or clip file, as JSON
///
/// Gives the world position of every joint, and the box around the meshes after morphing and skinning, if there are
/// any: {"joints": {"Hips": [x, y, z], ...}, "bounds": [[x, y, z], [x, y, z]]}. The file is not turned, rescaled or
/// retargeted. Y is up; glTF is as stored, FBX in metres, and BVH in its own units.
#[derive(clap::Args)]
#[command(verbatim_doc_comment, after_help = EXAMPLES)]
pub struct Args {
    /// A glTF, VRM, FBX or BVH file
    file: PathBuf,
    /// The clip's name in the file, or its index if it has none (0 for a BVH). Without it, the rest pose
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    clip: Option<String>,
    /// Seconds into the clip. Its first and last poses are held; it never loops
    #[arg(long, value_name = "T", default_value_t = 0.0, requires = "clip", allow_negative_numbers = true)]
    #[arg(value_parser = seconds)]
    time: f64,
}

const EXAMPLES: &str = "\
Examples:
  moonrig pose hero.glb --clip walk --time 0.5
  moonrig pose capture.bvh --clip 0 --time 12";

#[derive(Serialize)]
struct Posed<'a> {
    joints: IndexMap<&'a str, [f32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bounds: Option<[[f32; 3]; 2]>,
}

fn seconds(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().ok().filter(|time: &f64| time.is_finite()).ok_or("give a number of seconds, such as 1.5")
}

pub fn run(args: &Args) -> Result<()> {
    let model = load_model(&args.file, &mut moonrig_runtime::assets::Reader::new(&environment::files()))?;
    for warning in &model.warnings {
        say(format_args!("warning: {}: {warning}", args.file.display()));
    }
    let posed = posed(&model, args).map_err(|error| error.in_file(args.file.display()))?;
    let json = serde_json::to_string(&posed).map_err(|error| Error::new(error.to_string()))?;
    print(&(json + "\n"))
}

fn posed<'a>(model: &'a Model, args: &Args) -> Result<Posed<'a>> {
    let skeleton = &model.skeleton;
    let pose = match &args.clip {
        Some(name) => model.clip(model.raw_clip(name)?).pose_at(args.time),
        None => skeleton.rest_pose().clone(),
    };
    let matrices = skeleton.matrices(&pose, Affine3A::IDENTITY);
    let has_mesh = model.parts.iter().any(|part| !model.meshes[part.mesh].surfaces.is_empty());
    let bounds = has_mesh.then(|| model.posed_bounds(&pose, &matrices)).map(|b| [b.min.into(), b.max.into()]);
    let names = skeleton.joints().iter().map(|joint| joint.name.as_str());
    let joints: IndexMap<_, [f32; 3]> = names.zip(matrices.iter().map(|matrix| matrix.translation.into())).collect();
    if !joints.values().chain(bounds.iter().flatten()).flatten().all(|number| number.is_finite()) {
        bail!("this pose is too large to compute with");
    }
    Ok(Posed { joints, bounds })
}
