//! A model and its animations as one GLB. It is written from the imported model, so every input format leaves alike.

mod animation;
mod buffer;
mod material;
mod mesh;
mod nodes;

use super::root_bone::RootBone;
use moonrig_core::error::{Result, bail};
use moonrig_core::math::Transform;
use moonrig_core::rig::{Model, SkeletonKind, Track};
use moonrig_core::scene::Viewpoint;
use serde_json::{Value, json};
use std::sync::Arc;

pub struct Animation {
    pub name: String,
    /// The time of every frame in seconds, whether or not a track kept a key there.
    pub times: Arc<[f32]>,
    /// The tracks, all with linear interpolation.
    pub tracks: Vec<Track>,
    /// The camera's keys, in rising seconds. There may be none.
    pub camera: Vec<(f32, Viewpoint)>,
}

/// When one of a model's parts is seen.
#[derive(Clone, Debug, PartialEq)]
pub enum Visibility {
    Always,
    Never,
    /// Whether it is seen from each of these times on, in seconds. The first time is 0.
    From(Vec<(f32, bool)>),
}

/// Whether a GLB names moonrig as its generator. An editor that saves it again puts its own name there.
pub fn is_from_moonrig(glb: &[u8]) -> bool {
    // The JSON follows the file's header and its chunk's, which take 20 bytes.
    let mut values = serde_json::Deserializer::from_slice(glb.get(20..).unwrap_or_default()).into_iter::<Value>();
    let Some(Ok(json)) = values.next() else { return false };
    json["asset"]["generator"].as_str().is_some_and(|name| name.starts_with("moonrig "))
}

/// Encodes a GLB. `root` is applied to the top joints' rest transforms, and not to the animations. `visibility` has one
/// entry for each part. With `adds_root_bone`, the node after the joints is a [`RootBone::Added`].
pub fn write(
    model: &Model,
    rigging: SkeletonKind,
    root: Transform,
    adds_root_bone: bool,
    visibility: &[Visibility],
    animations: &[Animation],
) -> Result<Vec<u8>> {
    if model.skeleton.joints().is_empty() {
        bail!("the model has no joints");
    }
    let mut document = buffer::Document::new();
    document.json["scene"] = 0.into();
    document.json["scenes"] = json!([{}]);
    nodes::add_joints(&mut document, model, rigging, root);
    let root_bone = adds_root_bone.then(|| nodes::add_top_node(&mut document, &RootBone::Added.name(&model.skeleton)));
    if root_bone.is_none() && nodes::has_split_skin(model, rigging) {
        nodes::add_top_node(&mut document, "(skeleton)");
    }
    let part_nodes = nodes::add_parts(&mut document, model, rigging, visibility, (root, root_bone))?;
    if part_nodes.is_empty() {
        nodes::add_bare_skin(&mut document, model, rigging, root_bone);
    }
    for animation in animations {
        animation::add_animation(&mut document, model, &part_nodes, visibility, animation);
    }
    document.into_glb()
}
