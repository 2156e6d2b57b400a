//! Tells a model file's format by its content, whatever its name, and hands it to that format's importer.
//!
//! The limits here hold for every format. A model that loads has a finite rest pose and finite bounds.

use super::uri::ModelFiles;
use super::{bvh, fbx, gltf, text};
use crate::assets::Reader;
use indexmap::IndexSet;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::Model;
use std::path::Path;

/// How many bytes are examined to tell a file's format. They may start with blank lines.
const SNIFF_BYTES: usize = 4096;

/// Loads a glTF, VRM, FBX or BVH file as it is stored. Every file is fetched through `reader`: the model itself, then
/// its buffers and images.
pub fn load_model(path: &Path, reader: &mut Reader) -> Result<Model> {
    let file = path.display().to_string();
    let model = reader.read(path).and_then(|bytes| convert(&bytes, &file, ModelFiles::beside(path, reader)));
    model.and_then(|model| check_size(model.measured())).map_err(|error| error.in_file(file))
}

fn convert(bytes: &[u8], file: &str, files: ModelFiles) -> Result<Model> {
    let opening = text::decode(&bytes[..bytes.len().min(SNIFF_BYTES)]);
    let opening = opening.trim_start();
    let starts = |mark: &str| opening.get(..mark.len()).is_some_and(|start| start.eq_ignore_ascii_case(mark));
    match opening {
        "" => bail!("the file is empty"),
        _ if starts("glTF") || starts("{") => gltf::load(bytes, file, files),
        _ if starts("Kaydara FBX") || starts(";") || starts("FBXHeaderExtension") => fbx::load(bytes, file, files),
        _ if starts("HIERARCHY") => bvh::load(&text::decode(bytes), file),
        _ if starts("BLENDER") => bail!("this is a Blender file; export it from Blender as glTF 2.0"),
        _ if starts("PK\x03\x04") => bail!("this is a zip archive; unpack it and use the model inside"),
        _ if starts("version https://git-lfs") => bail!("this is a Git LFS pointer; run `git lfs pull`"),
        _ => bail!("this is not a glTF, VRM, FBX or BVH file; if it is a model, export it as one of those"),
    }
}

/// Refuses a model whose rest pose or bounds overflow. Finite numbers can still do so when multiplied down the tree.
fn check_size(model: Model) -> Result<Model> {
    let skeleton = &model.skeleton;
    if let Some(joint) = skeleton.rest_matrices().iter().position(|matrix| !matrix.is_finite()) {
        bail!("node '{}' is too large or too far away to compute with", skeleton.joints()[joint].name);
    }
    if !model.bounds.size().length().is_finite() {
        bail!("the model is too large to compute with");
    }
    Ok(model)
}

/// The most joints that a model of any format may have.
pub const MAX_JOINTS: usize = 65_536;
/// The most morph channels that a model of any format may have.
pub const MAX_MORPHS: usize = 65_536;
/// The longest that one clip may last, in seconds.
pub const MAX_SECONDS: f64 = 86_400.0;

const MAX_WARNINGS: usize = 100;

/// What an import left out or replaced. Each warning is kept once, in the order met, up to a limit.
#[derive(Default)]
pub struct Warnings(IndexSet<String>);

impl Warnings {
    pub fn add(&mut self, warning: String) {
        let is_full = self.0.len() >= MAX_WARNINGS && !self.0.contains(&warning);
        self.0.insert(if is_full { "further warnings are left out".into() } else { warning });
    }

    pub fn into_list(self) -> Vec<String> {
        self.0.into_iter().collect()
    }
}
