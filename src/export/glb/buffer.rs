//! A glTF document under construction, with its one buffer.

use glam::Vec3;
use moonrig_core::error::{Result, bail};
use serde_json::{Value, json};
use std::collections::BTreeSet;

pub const VERTICES: u32 = 34962;
pub const INDICES: u32 = 34963;
pub const SHORT: u32 = 5123;
pub const INTEGER: u32 = 5125;
const FLOAT: u32 = 5126;

pub struct Document {
    pub json: Value,
    /// The node of the first joint of the model that is being added. Its other joints follow in order.
    pub first_node: usize,
    bytes: Vec<u8>,
    extensions: BTreeSet<&'static str>,
}

impl Document {
    pub fn new() -> Self {
        let asset = json!({"version": "2.0", "generator": concat!("moonrig ", env!("CARGO_PKG_VERSION"))});
        Self { json: json!({ "asset": asset }), first_node: 0, bytes: Vec::new(), extensions: BTreeSet::new() }
    }

    /// Adds an item to one of the top-level lists, and returns its index.
    pub fn add(&mut self, list: &str, item: Value) -> usize {
        append(&mut self.json[list], item)
    }

    /// Declares an extension, and gives its name back.
    pub fn uses(&mut self, extension: &'static str) -> &'static str {
        self.extensions.insert(extension);
        extension
    }

    pub fn view(&mut self, bytes: &[u8], target: Option<u32>) -> usize {
        let mut view = json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len()});
        if let Some(target) = target {
            view["target"] = target.into();
        }
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.add("bufferViews", view)
    }

    /// Adds an accessor with `width` numbers in each element, and returns its index.
    pub fn numbers<T: bytemuck::Pod>(&mut self, numbers: &[T], width: usize, kind: u32, target: Option<u32>) -> usize {
        let view = self.view(bytemuck::cast_slice(numbers), target);
        let shape = match width {
            1 => "SCALAR".into(),
            16 => "MAT4".into(),
            _ => format!("VEC{width}"),
        };
        self.add(
            "accessors",
            json!({"bufferView": view, "componentType": kind, "count": numbers.len() / width, "type": shape}),
        )
    }

    pub fn floats(&mut self, floats: &[f32], width: usize, target: Option<u32>) -> usize {
        self.numbers(floats, width, FLOAT, target)
    }

    /// Adds an accessor with the `min` and `max` that positions and times must have.
    pub fn bounded(&mut self, floats: &[f32], width: usize, target: Option<u32>) -> usize {
        let accessor = self.floats(floats, width, target);
        self.bound(accessor, floats, width)
    }

    /// Adds a sparse accessor of `count` vectors that are zero but for `moved`, whose indices must rise.
    pub fn sparse(&mut self, count: usize, moved: impl Iterator<Item = (u32, Vec3)>) -> usize {
        let (indices, mut values): (Vec<u32>, Vec<Vec3>) = moved.filter(|(_, by)| *by != Vec3::ZERO).unzip();
        let accessor = self.sparse_of(count, "VEC3", indices, &values);
        if values.len() < count {
            values.push(Vec3::ZERO);
        }
        self.bound(accessor, bytemuck::cast_slice(&values), 3)
    }

    /// Adds an accessor of numbers that stores only those that are not zero.
    pub fn mostly_zero(&mut self, floats: &[f32]) -> usize {
        let (indices, values): (Vec<u32>, Vec<f32>) =
            (0..).zip(floats.iter().copied()).filter(|it| it.1 != 0.0).unzip();
        self.sparse_of(floats.len(), "SCALAR", indices, &values)
    }

    fn sparse_of<T: bytemuck::Pod>(&mut self, count: usize, shape: &str, indices: Vec<u32>, values: &[T]) -> usize {
        // Some readers want data in every accessor.
        let zero = [T::zeroed()];
        let (indices, values) = if indices.is_empty() { (vec![0], &zero[..]) } else { (indices, values) };
        let (view, kind) = match indices.iter().map(|index| u16::try_from(*index).ok()).collect::<Option<Vec<_>>>() {
            Some(short) => (self.view(bytemuck::cast_slice(&short), None), SHORT),
            None => (self.view(bytemuck::cast_slice(&indices), None), INTEGER),
        };
        let sparse = json!({
            "count": indices.len(),
            "indices": {"bufferView": view, "componentType": kind},
            "values": {"bufferView": self.view(bytemuck::cast_slice(values), None)},
        });
        self.add("accessors", json!({"componentType": FLOAT, "count": count, "type": shape, "sparse": sparse}))
    }

    fn bound(&mut self, accessor: usize, floats: &[f32], width: usize) -> usize {
        for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let of_part = |part: usize| floats.iter().copied().skip(part).step_by(width).reduce(pick);
            self.json["accessors"][accessor][key] = (0..width).filter_map(of_part).collect();
        }
        accessor
    }

    pub fn into_glb(mut self) -> Result<Vec<u8>> {
        if !self.bytes.is_empty() {
            self.json["buffers"] = json!([{"byteLength": self.bytes.len()}]);
        }
        if !self.extensions.is_empty() {
            self.json["extensionsUsed"] = json!(self.extensions);
        }
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let chunks = [(b"JSON", text), (b"BIN\0", self.bytes)];
        let chunks = || chunks.iter().filter(|(_, body)| !body.is_empty());
        let Ok(length) = u32::try_from(12 + chunks().map(|(_, body)| 8 + body.len()).sum::<usize>()) else {
            bail!("it is past GLB's limit of 4 GB")
        };
        let mut glb = [*b"glTF", 2_u32.to_le_bytes(), length.to_le_bytes()].concat();
        for (kind, body) in chunks() {
            glb.extend([(body.len() as u32).to_le_bytes(), **kind].as_flattened());
            glb.extend(body);
        }
        Ok(glb)
    }
}

/// Appends an item and returns its index. The list is made only now if there is none, since glTF forbids an empty one.
pub fn append(list: &mut Value, item: Value) -> usize {
    if let Value::Array(items) = list {
        items.push(item);
        return items.len() - 1;
    }
    *list = json!([item]);
    0
}
