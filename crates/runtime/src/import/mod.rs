//! Turns the bytes of models, clips, sounds and text into the core's types. Every convention of a format stops here.

mod bvh;
pub mod cues;
mod fbx;
mod gltf;

mod model;
pub mod pictures;
pub mod sound;
pub mod text;
pub mod tuning;
mod uri;

pub use model::{is_model_name, load_model};
