//! Tells a model file's format by its content, whatever its name, and hands it to that format's reader.

use super::neighbours::ModelFiles;
use super::{bvh, fbx, gltf, text};
use crate::assets::{Reader, kinds};
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::Model;
use std::path::Path;

/// What model files' names end in, in any case.
const EXTENSIONS: &[&str] = &["glb", "gltf", "vrm", "vrma", "fbx", "bvh"];
/// Bytes that are enough to know a format by, after any blank lines.
const OPENING: usize = 4096;

pub fn is_model_name(path: &Path) -> bool {
    kinds::has_extension(path, EXTENSIONS)
}

/// Every file is fetched through `reader`: the model itself, then its buffers and images.
pub fn load_model(path: &Path, reader: &mut Reader) -> Result<Model> {
    let file = path.display().to_string();
    let model = reader.read(path).and_then(|bytes| convert(&bytes, &file, ModelFiles::beside(path, reader)));
    model.and_then(|model| check_size(model.measured())).map_err(|error| error.in_file(file))
}

fn convert(bytes: &[u8], file: &str, files: ModelFiles) -> Result<Model> {
    let opening = text::decode(&bytes[..bytes.len().min(OPENING)]);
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

/// Finite numbers can still overflow when they are multiplied down the tree.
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
