//! `moonrig inspect`: prints the import report of a file, or of each file in a folder.

use crate::analysis::import_report::Report;
use crate::environment;
use crate::terminal::print;
use moonrig_core::error::{Error, Result};
use std::path::PathBuf;

/// Report what a model or clip file holds, and what may need attention
///
/// Size, units and facing; what was guessed about the rig; joints and their guessed roles; meshes, morphs and memory; and each clip's length, rate,
/// lead-in, loop seam, ground speed and contacts.
#[derive(clap::Args)]
pub struct Args {
    /// A glTF, GLB, VRM, VRMA, FBX or BVH file, or a folder of them
    file: PathBuf,
    /// Print JSON, for tools
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let report = |path: &PathBuf| Ok(Report::of(path, &*environment::assets().model(path, &Default::default())?));
    let is_folder = args.file.is_dir();
    let files = if is_folder {
        environment::files().models_in(&args.file).map_err(|why| why.in_file(args.file.display()))?
    } else {
        vec![args.file.clone()]
    };
    let reports = files.iter().map(report).collect::<Result<Vec<_>>>()?;
    let text = match &reports[..] {
        [] => return Err(Error::new("the folder has no model files").in_file(args.file.display())),
        _ if !args.json => Ok(reports.iter().map(Report::to_string).collect::<Vec<_>>().join("\n")),
        [only] if !is_folder => serde_json::to_string_pretty(only).map(|json| json + "\n"),
        all => serde_json::to_string_pretty(all).map(|json| json + "\n"),
    };
    print(&text.map_err(|error| Error::new(error.to_string()))?)
}
