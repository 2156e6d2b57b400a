//! Models and their animations as one GLB. It is written from the imported model, so every input format leaves alike.

mod animation;
mod buffer;
mod material;
mod mesh;
mod nodes;
mod stub;

use super::root_bone::RootBone;
use moonrig_core::error::{Result, bail};
use moonrig_core::math::Transform;
use moonrig_core::rig::{Model, SkeletonKind, Track};
use moonrig_core::scene::Viewpoint;
use serde_json::{Value, json};
use std::collections::HashMap;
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

/// One model in a GLB, with what it plays.
pub struct Member<'a> {
    /// The name of a node to put it under, where the file holds several.
    pub name: Option<&'a str>,
    pub model: &'a Model,
    pub rigging: SkeletonKind,
    /// It is applied to the top joints' rest transforms, and not to the animations.
    pub root: Transform,
    /// Whether the node after the joints is a [`RootBone::Added`].
    pub adds_root_bone: bool,
    /// It has one entry for each part.
    pub visibility: Vec<Visibility>,
    /// Whether each mesh is only a stub, which holds the names of its morph targets and has nothing to draw.
    pub has_stubs: bool,
    /// The first of each member's play together as one, and so on.
    pub animations: Vec<Animation>,
}

/// Encodes a GLB. Members that have the same model share its meshes.
pub fn write(members: &[Member]) -> Result<Vec<u8>> {
    let mut document = buffer::Document::new();
    document.json["scene"] = 0.into();
    document.json["scenes"] = json!([{}]);
    let mut meshes = HashMap::new();
    let mut tops = Vec::new();
    for member @ Member { model, rigging, .. } in members {
        if model.skeleton.joints().is_empty() {
            bail!("the model has no joints");
        }
        document.first_node = document.json["nodes"].as_array().map_or(0, Vec::len);
        nodes::add_joints(&mut document, model, *rigging, member.root);
        if member.adds_root_bone {
            nodes::add_top_node(&mut document, &RootBone::Added.name(&model.skeleton));
        }
        if let Some(name) = member.name {
            nodes::add_top_node(&mut document, name);
        } else if !member.adds_root_bone && nodes::has_split_skin(model, *rigging) {
            nodes::add_top_node(&mut document, "(skeleton)");
        }
        let meshes = meshes.entry(std::ptr::from_ref(*model)).or_insert_with(|| nodes::Meshes::new(model));
        let part_nodes = nodes::add_parts(&mut document, member, meshes)?;
        if part_nodes.is_empty() {
            nodes::add_bare_skin(&mut document, member);
        }
        for (index, animation) in member.animations.iter().enumerate() {
            animation::add_animation(&mut document, index, member, &part_nodes, animation);
        }
        tops.extend(document.json["scenes"][0]["nodes"].take().as_array().into_iter().flatten().cloned());
    }
    document.json["scenes"][0]["nodes"] = tops.into();
    document.into_glb()
}

impl Member<'_> {
    /// The index that an added root bone has among the joints.
    fn root_bone(&self) -> Option<usize> {
        self.adds_root_bone.then(|| self.model.skeleton_for(self.rigging).joints().len())
    }
}
