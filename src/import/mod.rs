//! Files in. Every convention of a format stops here.

mod assets;
mod bvh;
mod cache;
pub mod cues;
pub mod effect;
mod fbx;
pub mod files;
mod gltf;
pub mod kinds;
mod limits;
mod model;
mod neighbours;
pub mod pictures;
pub mod sound;
pub mod spelling;
mod synthesiser;
pub mod text;
pub mod tuning;
mod warnings;
pub mod wgsl;

pub use assets::{AssetPool, Assets};
pub use model::{is_model_name, load_model};
