//! `moonrig new`: writes a starter project for a model. It never replaces a file.

mod clips;
mod plan;
mod starter;

use crate::save;
use crate::terminal::{for_shell, say};
use moonrig_core::error::{Result, bail};
use moonrig_runtime::assets::BUNDLED_MODEL;
use plan::StarterPlan;
use std::path::PathBuf;

/// What lua-language-server needs to complete and check scripts.
const EDITOR_FILES: [(&str, &str); 2] =
    [("moonrig.d.lua", moonrig_runtime::lua::DEFINITIONS), (".luarc.json", include_str!("luarc.json"))];

/// Start a project: a playground script, a test and editor completion, for your own model or the bundled one
///
/// The model and clips are used where they lie, so exporting them again shows at once. No file is overwritten.
#[derive(clap::Args)]
pub struct Args {
    /// The project's folder, which is made if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Your character: a glTF, GLB, VRM, FBX or BVH file
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// A file or folder of clips for it. Can be given more than once
    #[arg(long, value_name = "PATH")]
    clips: Vec<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let paths = [starter::SCRIPT, starter::TEST].map(|name| args.folder.join(name));
    if let Some(taken) = paths.iter().find(|path| path.symlink_metadata().is_ok()) {
        bail!("{} exists already; move it away, or choose another folder", taken.display());
    }
    let plan = StarterPlan::for_model(args.model.as_deref().unwrap_or(BUNDLED_MODEL.as_ref()), &args.clips)?;
    save::make_folder(&args.folder)?;
    for (path, text) in paths.iter().zip([starter::script(&plan, &args.folder), starter::test(&plan)]) {
        save::create(path, text.as_bytes())?;
    }
    for (path, text) in EDITOR_FILES.map(|(name, text)| (args.folder.join(name), text)) {
        match path.symlink_metadata() {
            Ok(_) => say(format_args!("kept {}, which exists already", path.display())),
            Err(_) => save::create(&path, text.as_bytes())?,
        }
    }
    let [script, test] = paths.each_ref().map(|path| for_shell(path));
    say(format_args!("wrote {script} and {test}. Next:\n  moonrig run {script}\n  moonrig test {test}"));
    Ok(())
}
