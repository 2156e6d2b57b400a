//! What the commands that write files share. The rule for what may be replaced is in `save`.

use crate::save::{self, Output};
use moonrig_core::error::Result;
use moonrig_runtime::assets::kinds;
use moonrig_runtime::import::{is_model_name, sound};
use std::path::Path;

#[derive(clap::Args, Default)]
pub struct Force {
    /// Also replace files that moonrig did not write, that have been edited or that are read-only, but never an input
    #[arg(long = "force")]
    pub is_given: bool,
}

/// The output of a command that takes any name. One that would pass for a script, a model, a sound or stored work is refused.
pub fn freely_named(path: &Path, extension: &str) -> Result<Output> {
    let lists = [kinds::SCRIPT.extensions, kinds::SHADER.extensions, sound::EXTENSIONS, &["tuned", "rec", "golden"]];
    if (is_model_name(path) || kinds::has_extension(path, &lists.concat())) && !save::is_forced() {
        let remedy = format!("give a name that ends in .{extension}");
        return Err(save::refusal(path, "is named as another kind of file", &remedy));
    }
    Ok(Output::named(path, extension))
}

/// Whether a PNG has its pixels straight after its header, as ours have. Editors put more between them.
pub fn is_plain_png(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x89PNG") && bytes.get(37..41) == Some(b"IDAT")
}
