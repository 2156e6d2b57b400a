//! The parts of glTF's JSON that are read, with the specification's defaults. Nothing here is checked yet.
//!
//! The `gltf` crate's types refuse valid files, such as a channel with no node or a scene with no nodes.

mod looks;

pub use looks::*;
use moonrig_core::error::{Error, Result};
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// The entry that one part of the file refers to in another.
pub fn entry<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| Error::new(format!("there is no {kind} {index}; the file has {}", list.len())))
}

/// `mesh 'Body'`, or `mesh 3` where it has no name.
pub fn label(kind: &str, index: usize, name: &Option<String>) -> String {
    match name.as_deref() {
        None | Some("") => format!("{kind} {index}"),
        Some(name) => format!("{kind} '{name}'"),
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Document {
    pub extensions_used: Vec<String>,
    pub extensions_required: Vec<String>,
    pub scene: Option<usize>,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub skins: Vec<Skin>,
    pub meshes: Vec<Mesh>,
    pub animations: Vec<Animation>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<View>,
    pub buffers: Vec<Buffer>,
    pub materials: Vec<Material>,
    pub textures: Vec<Texture>,
    pub samplers: Vec<Sampler>,
    pub images: Vec<Image>,
    /// Left loose, since a fault in VRM's data is only a warning.
    pub extensions: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub nodes: Vec<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: Option<String>,
    pub children: Vec<usize>,
    pub matrix: Option<[f32; 16]>,
    pub translation: Option<[f32; 3]>,
    pub rotation: Option<[f32; 4]>,
    pub scale: Option<[f32; 3]>,
    pub mesh: Option<usize>,
    pub skin: Option<usize>,
    pub weights: Vec<f32>,
    pub extensions: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skin {
    pub name: Option<String>,
    pub joints: Vec<usize>,
    pub inverse_bind_matrices: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Mesh {
    pub name: Option<String>,
    pub primitives: Vec<Primitive>,
    pub weights: Vec<f32>,
    pub extras: Value,
}

#[derive(Deserialize)]
pub struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<usize>,
    pub material: Option<usize>,
    pub mode: Option<u32>,
    #[serde(default)]
    pub targets: Vec<Attributes>,
    #[serde(default)]
    pub extensions: PrimitiveExtensions,
    #[serde(default)]
    pub extras: Value,
}

#[derive(Default, Deserialize)]
pub struct PrimitiveExtensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    pub draco: Option<Draco>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Draco {
    pub buffer_view: usize,
    /// The stream's ids by meaning.
    pub attributes: BTreeMap<String, u32>,
}

/// Accessors by meaning.
#[derive(Deserialize)]
pub struct Attributes(BTreeMap<String, i64>);

impl Attributes {
    /// Some exporters write -1 for an attribute that is absent.
    pub fn get(&self, name: &str) -> Option<usize> {
        usize::try_from(*self.0.get(name)?).ok()
    }

    pub fn set(&mut self, name: &str, accessor: usize) {
        self.0.insert(name.into(), accessor as i64);
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Animation {
    pub name: Option<String>,
    pub channels: Vec<Channel>,
    pub samplers: Vec<Keys>,
}

#[derive(Deserialize)]
pub struct Channel {
    pub sampler: usize,
    pub target: Target,
}

#[derive(Deserialize)]
pub struct Target {
    pub node: Option<usize>,
    pub path: String,
    #[serde(default)]
    pub extensions: Value,
}

#[derive(Deserialize)]
pub struct Keys {
    pub input: usize,
    pub output: usize,
    pub interpolation: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<usize>,
    #[serde(default)]
    pub byte_offset: usize,
    pub component_type: u32,
    #[serde(default)]
    pub normalized: bool,
    pub count: usize,
    #[serde(rename = "type")]
    pub shape: String,
    pub sparse: Option<Sparse>,
}

#[derive(Deserialize)]
pub struct Sparse {
    pub count: usize,
    pub indices: SparseList,
    pub values: SparseList,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseList {
    pub buffer_view: usize,
    #[serde(default)]
    pub byte_offset: usize,
    /// Only the indices have one.
    #[serde(default)]
    pub component_type: u32,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct View {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: Option<usize>,
    #[serde(default)]
    pub extensions: MeshoptExtensions,
}

/// The two spellings differ only in what they allow.
#[derive(Default, Deserialize)]
pub struct MeshoptExtensions {
    #[serde(rename = "KHR_meshopt_compression")]
    khronos: Option<Meshopt>,
    #[serde(rename = "EXT_meshopt_compression")]
    vendor: Option<Meshopt>,
}

impl MeshoptExtensions {
    pub fn meshopt(&self) -> Option<&Meshopt> {
        self.khronos.as_ref().or(self.vendor.as_ref())
    }
}

/// On a buffer, only `fallback`; on a view, the rest.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meshopt {
    pub fallback: bool,
    pub buffer: usize,
    pub byte_offset: usize,
    pub byte_length: usize,
    pub byte_stride: usize,
    pub count: usize,
    pub mode: String,
    pub filter: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Buffer {
    pub uri: Option<String>,
    pub byte_length: usize,
    #[serde(default)]
    pub extensions: MeshoptExtensions,
}
