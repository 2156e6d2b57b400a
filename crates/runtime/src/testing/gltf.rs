//! Builds small glTF files in memory, for tests.

use base64::prelude::*;
use glam::{Mat4, Quat, Vec3};
use moonrig_core::error::Result;
use moonrig_core::rig::Model;
use moonrig_runtime::assets::{Files, Memory, Reader};
use serde_json::{Value, json};

/// A glTF document, which a test may edit freely, and its one buffer.
#[derive(Clone)]
pub struct Gltf {
    /// The document.
    pub json: Value,
    /// The bytes of buffer 0.
    pub binary: Vec<u8>,
}

impl Gltf {
    /// A file with one node, `thing`, that holds one triangle.
    pub fn triangle() -> Self {
        let mut file = Self { json: json!({"asset": {"version": "2.0"}}), binary: Vec::new() };
        let positions = file.floats("VEC3", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
        file.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
        file.push("nodes", json!({"name": "thing", "mesh": 0}));
        file
    }

    /// A skinned 1.8 m column on `Hips`, `Spine` and `Head`, whose clip `bow` bends it and moves it 1 m along +Z. Below
    /// the node `Armature`, which has the given rotation and scale, everything is stored so as to undo them.
    pub fn column(prefix: &str, rotation: Quat, scale: f32) -> Self {
        let stored = |point: Vec3| (rotation.inverse() * point / scale).to_array();
        let name = |name: &str| format!("{prefix}{name}");
        let heights = [0.0, 0.9, 1.8].map(|height| Vec3::Y * height);
        let nodes = json!([
            {"name": name("Head"), "translation": stored(heights[1])},
            {"name": name("Spine"), "translation": stored(heights[1]), "children": [0]},
            {"name": name("Hips"), "children": [1]},
            {"name": "Body", "mesh": 0, "skin": 0},
            {"name": "Armature", "rotation": rotation.to_array(), "scale": vec![scale; 3], "children": [2, 3]},
        ]);
        let json = json!({"asset": {"version": "2.0"}, "nodes": nodes, "scenes": [{"nodes": [4]}]});
        let mut file = Self { json, binary: Vec::new() };
        let corners = heights.map(|height| [-0.2, 0.2].map(|x| stored(height + Vec3::X * x)));
        let weights = [1.0, 1.0, 0.5, 0.5, 0.0, 0.0].map(|hips: f32| [hips, 1.0 - hips, 0.0, 0.0]);
        let attributes = json!({
            "POSITION": file.floats("VEC3", corners.as_flattened().as_flattened()),
            "JOINTS_0": file.accessor("VEC4", 5121, 6, &[0, 1, 2, 0].repeat(6)),
            "WEIGHTS_0": file.floats("VEC4", weights.as_flattened()),
        });
        file.push("meshes", json!({"primitives": [{"attributes": attributes, "mode": 5}]}));
        let binds = heights.map(|height| Mat4::from_translation(stored(-height).into()).to_cols_array());
        let binds = file.floats("MAT4", binds.as_flattened());
        file.push("skins", json!({"joints": [2, 1, 0], "inverseBindMatrices": binds}));
        let bend = [0.0, 1.2].map(|angle| (rotation.inverse() * Quat::from_rotation_x(angle) * rotation).to_array());
        file.push("animations", json!({"name": "bow", "channels": [], "samplers": []}));
        file.animate(1, "rotation", &[0.0, 1.0], bend.as_flattened());
        file.animate(2, "translation", &[0.0, 1.0], [Vec3::ZERO, Vec3::Z].map(stored).as_flattened());
        file
    }

    /// Appends to one of the document's lists, and returns the new index.
    pub fn push(&mut self, list: &str, entry: Value) -> usize {
        push(&mut self.json[list], entry)
    }

    /// Appends bytes to the buffer, and returns the index of a buffer view of them.
    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"] = json!([{"byteLength": self.binary.len()}]);
        self.push("bufferViews", view)
    }

    /// Adds an accessor of `count` elements. `shape` and `component` are glTF's `type` and `componentType`.
    pub fn accessor(&mut self, shape: &str, component: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        self.push("accessors", json!({"bufferView": view, "componentType": component, "count": count, "type": shape}))
    }

    /// Adds an accessor of floats, whose glTF `type` is `shape`.
    pub fn floats(&mut self, shape: &str, numbers: &[f32]) -> usize {
        let width = match shape {
            "SCALAR" => 1,
            "MAT4" => 16,
            vector => vector[3..].parse().unwrap(),
        };
        self.accessor(shape, 5126, numbers.len() / width, bytemuck::cast_slice(numbers))
    }

    /// Adds a linear channel to the first animation.
    pub fn animate(&mut self, node: usize, path: &str, times: &[f32], values: &[f32]) {
        let shape = match path {
            "weights" => "SCALAR",
            "rotation" => "VEC4",
            _ => "VEC3",
        };
        let sampler = json!({"input": self.floats("SCALAR", times), "output": self.floats(shape, values)});
        let animation = &mut self.json["animations"][0];
        let sampler = push(&mut animation["samplers"], sampler);
        push(&mut animation["channels"], json!({"sampler": sampler, "target": {"node": node, "path": path}}));
    }

    /// The first mesh's first primitive.
    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// The file as a `.gltf`, with its buffer in a data URI.
    pub fn text(&self) -> String {
        let mut json = self.json.clone();
        json["buffers"][0]["uri"] = format!("data:;base64,{}", BASE64_STANDARD.encode(&self.binary)).into();
        format!("{json:#}")
    }

    /// The file as a GLB.
    pub fn glb(&self) -> Vec<u8> {
        let mut json = self.json.to_string().into_bytes();
        json.resize(json.len().next_multiple_of(4), b' ');
        let word = |number: usize| (number as u32).to_le_bytes();
        let header = [*b"glTF", word(2), word(28 + json.len() + self.binary.len()), word(json.len()), *b"JSON"];
        [header.as_flattened(), &json, &word(self.binary.len()), b"BIN\0", &self.binary].concat()
    }

    /// Imports the file as `model.glb`.
    pub fn load(&self) -> Result<Model> {
        load_files(&[("model.glb", &self.glb())])
    }
}

fn push(list: &mut Value, entry: Value) -> usize {
    if list.is_null() {
        *list = json!([]);
    }
    let list = list.as_array_mut().unwrap();
    list.push(entry);
    list.len() - 1
}

/// Imports the first of some named files, from a source that holds only those.
pub fn load_files(files: &[(&str, &[u8])]) -> Result<Model> {
    let memory = Memory::default();
    for (name, bytes) in files {
        memory.insert(name, bytes.to_vec());
    }
    moonrig_runtime::import::load_model(files[0].0.as_ref(), &mut Reader::new(&Files::new(memory)))
}
