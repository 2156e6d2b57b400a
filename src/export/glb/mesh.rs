//! A mesh's surfaces as glTF primitives, held to what glTF demands of normals, colours and weights, and its morph
//! targets.

use super::buffer::{Document, INDICES, INTEGER, SHORT, VERTICES};
use glam::{Vec2, Vec3, Vec4};
use moonrig_core::rig::{Influence, Material, Mesh, Ramp, Surface};
use serde_json::{Value, json};

/// Writes one surface as a primitive. A skinned mesh has a `fallback_bone`, for vertices with no weights.
pub fn primitive(
    document: &mut Document,
    surface: &Surface,
    material: &Material,
    targets: &[Target],
    fallback_bone: Option<u32>,
) -> Value {
    let mut json = json!({"attributes": attributes(document, surface, material)});
    let indices = if surface.positions.len() < u16::MAX.into() {
        let short: Vec<u16> = surface.indices.iter().map(|&index| index as u16).collect();
        document.numbers(&short, 1, SHORT, Some(INDICES))
    } else {
        document.numbers(&surface.indices, 1, INTEGER, Some(INDICES))
    };
    json["indices"] = indices.into();
    if let Some(fallback_bone) = fallback_bone {
        add_weights(document, surface, fallback_bone, &mut json["attributes"]);
    }
    let deltas_by_key: std::collections::HashMap<_, _> =
        Target::of_surface(surface).map(|target| target.key()).zip(&surface.morphs).collect();
    let bends_normals =
        !surface.normals.is_empty() && surface.morphs.iter().flatten().any(|delta| delta.normal != Vec3::ZERO);
    let target = |target: &Target| {
        let deltas = || deltas_by_key.get(&target.key()).copied().into_iter().flatten();
        let count = surface.positions.len();
        let mut json =
            json!({"POSITION": document.sparse(count, deltas().map(|delta| (delta.vertex, delta.position)))});
        if bends_normals {
            json["NORMAL"] = document.sparse(count, deltas().map(|delta| (delta.vertex, delta.normal))).into();
        }
        json
    };
    if !targets.is_empty() {
        json["targets"] = targets.iter().map(target).collect();
    }
    json
}

fn attributes(document: &mut Document, surface: &Surface, material: &Material) -> Value {
    let mut json = json!({"POSITION": document.bounded(bytemuck::cast_slice(&surface.positions), 3, Some(VERTICES))});
    let mut add = |name: &str, width: usize, floats: Vec<f32>| {
        if !floats.is_empty() {
            json[name] = document.floats(&floats, width, Some(VERTICES)).into();
        }
    };
    add("NORMAL", 3, surface.normals.iter().flat_map(|normal| normal.normalize_or(Vec3::Y).to_array()).collect());
    let tangent =
        |tangent: &Vec4| tangent.truncate().normalize_or(Vec3::X).extend(1_f32.copysign(tangent.w)).to_array();
    add("TANGENT", 4, surface.tangents.iter().take(surface.normals.len()).flat_map(tangent).collect());
    add("COLOR_0", 4, surface.colors.iter().flat_map(|color| color.clamp(Vec4::ZERO, Vec4::ONE).to_array()).collect());
    let used = material.textures().into_iter().flatten().map(|texture| texture.uv_set);
    let last = used.chain((0..2).filter(|set| !surface.uvs[*set].is_empty())).max();
    for set in last.into_iter().flat_map(|last| 0..=last) {
        let uv = |vertex: usize| surface.uvs[set].get(vertex).unwrap_or(&Vec2::ZERO).to_array();
        add(&format!("TEXCOORD_{set}"), 2, (0..surface.positions.len()).flat_map(uv).collect());
    }
    json
}

fn add_weights(document: &mut Document, surface: &Surface, fallback_bone: u32, attributes: &mut Value) {
    let each = surface.influences_per_vertex;
    let of_vertex = |vertex: usize| normalized_influences(&surface.influences[vertex * each..][..each], fallback_bone);
    let vertices: Vec<Vec<Influence>> = (0..surface.positions.len()).map(of_vertex).collect();
    for set in 0..vertices.iter().map(Vec::len).max().unwrap_or(0).div_ceil(4) {
        let four =
            vertices.iter().flat_map(|vertex| (0..4).map(|at| vertex.get(4 * set + at).copied().unwrap_or_default()));
        let (bones, weights): (Vec<u16>, Vec<f32>) =
            four.map(|influence| (influence.bone as u16, influence.weight)).unzip();
        attributes[format!("JOINTS_{set}")] = document.numbers(&bones, 4, SHORT, Some(VERTICES)).into();
        attributes[format!("WEIGHTS_{set}")] = document.floats(&weights, 4, Some(VERTICES)).into();
    }
}

/// Merges a vertex's influences so that each bone is there once and they sum to 1. The heaviest is first, since many
/// engines read only four.
fn normalized_influences(influences: &[Influence], fallback_bone: u32) -> Vec<Influence> {
    let mut merged: Vec<Influence> = Vec::new();
    for influence in influences.iter().filter(|influence| influence.weight > 0.0) {
        match merged.iter_mut().find(|other| other.bone == influence.bone) {
            Some(other) => other.weight += influence.weight,
            None => merged.push(*influence),
        }
    }
    if merged.is_empty() {
        merged.push(Influence { bone: fallback_bone, weight: 1.0 });
    }
    merged.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let total: f64 = merged.iter().map(|influence| f64::from(influence.weight)).sum();
    for influence in &mut merged {
        influence.weight = (f64::from(influence.weight) / total) as f32;
    }
    merged
}

/// One glTF morph target. All surfaces of a mesh share one list of them, in which each in-between shape is a target.
#[derive(Clone, Debug)]
pub struct Target {
    /// The index of its morph, counted from the part's first.
    pub channel: usize,
    ramp: Option<Ramp>,
}

impl Target {
    pub fn all_of(mesh: &Mesh) -> Vec<Self> {
        let mut targets: Vec<Self> = mesh.surfaces.iter().flat_map(Self::of_surface).collect();
        targets.sort_by_key(Self::key);
        targets.dedup_by_key(|target| target.key());
        targets
    }

    pub fn of_surface(surface: &Surface) -> impl Iterator<Item = Self> {
        (0..surface.morphs.len()).map(|index| {
            let ramp = surface.ramps.get(index).cloned();
            Self { channel: ramp.as_ref().map_or(index, |ramp| ramp.channel), ramp }
        })
    }

    pub fn key(&self) -> (usize, Option<usize>) {
        (self.channel, self.ramp.as_ref().map(|ramp| ramp.stop))
    }

    pub fn weight(&self, of_channel: f32) -> f32 {
        self.ramp.as_ref().map_or(of_channel, |ramp| ramp.weight(of_channel))
    }

    /// Whether its weight is not in step with its channel's, so that the channel's own keys are too few for it.
    pub fn has_in_betweens(&self) -> bool {
        self.ramp.as_ref().is_some_and(|ramp| ramp.stops.len() > 2)
    }

    /// Names the target. An in-between has its stop after its channel's name, as in `smile@50`.
    pub fn name(&self, of_channel: &str) -> String {
        match self.ramp.as_ref().filter(|ramp| self.has_in_betweens() && ramp.stop + 1 < ramp.stops.len()) {
            Some(ramp) => format!("{of_channel}@{:.0}", 100.0 * ramp.stops[ramp.stop]),
            None => of_channel.into(),
        }
    }
}
