//! Turns the bytes of models, clips, sounds and text into the core's types. Every convention of a format stops here.

#[cfg(feature = "import")]
mod bvh;
pub mod cues;
#[cfg(feature = "import")]
mod fbx;
#[cfg(feature = "import")]
mod gltf;

#[cfg(feature = "import")]
mod model;
#[cfg(feature = "import")]
pub mod pictures;
pub mod sheet;
pub mod sound;
pub mod text;
pub mod tuning;
#[cfg(feature = "import")]
mod uri;

#[cfg(feature = "import")]
pub use {fbx::rig_of_single_clip, model::load_model};

/// File extensions of models, which match in any case.
const MODEL_EXTENSIONS: &[&str] = &["glb", "gltf", "vrm", "vrma", "fbx", "bvh"];

/// Whether a path has the extension of a model format that can be read.
pub fn is_model_name(path: &std::path::Path) -> bool {
    crate::assets::kinds::has_extension(path, MODEL_EXTENSIONS)
}

/// Finds no clip, in a build that has no importers.
#[cfg(not(feature = "import"))]
pub fn rig_of_single_clip(_: &[u8]) -> Option<moonrig_core::rig::Skeleton> {
    None
}

/// Refuses any model, in a build that has no importers.
#[cfg(not(feature = "import"))]
pub fn load_model(
    _: &std::path::Path,
    _: &mut crate::assets::Reader,
) -> moonrig_core::error::Result<moonrig_core::rig::Model> {
    Err(no_importers())
}

#[cfg(not(feature = "import"))]
fn no_importers() -> moonrig_core::error::Error {
    moonrig_core::error::Error::new("this build of moonrig has no importers; load a pack from `moonrig export`")
}
