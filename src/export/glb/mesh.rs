//! One surface as a primitive, held to what glTF demands of normals, colours and weights.

use super::buffer::{Document, INDICES, INTEGER, SHORT, VERTICES};
use super::material::textures;
use super::morphs::Target;
use glam::{Vec2, Vec3, Vec4};
use moonrig_core::rig::{Influence, Material, Surface};
use serde_json::{Value, json};

/// `carrier` is set for a skinned mesh: the bone that takes a vertex which has no weights.
pub fn primitive(
    document: &mut Document,
    surface: &Surface,
    material: &Material,
    targets: &[Target],
    carrier: Option<u32>,
) -> Value {
    let mut json = json!({"attributes": attributes(document, surface, material)});
    json["indices"] = match surface.positions.len() < u16::MAX.into() {
        true => document.numbers(
            &surface.indices.iter().map(|&index| index as u16).collect::<Vec<_>>(),
            1,
            SHORT,
            Some(INDICES),
        ),
        false => document.numbers(&surface.indices, 1, INTEGER, Some(INDICES)),
    }
    .into();
    carrier.into_iter().for_each(|carrier| add_weights(document, surface, carrier, &mut json["attributes"]));
    let own: std::collections::HashMap<_, _> =
        Target::of_surface(surface).map(|own| own.key()).zip(&surface.morphs).collect();
    let bends_normals =
        !surface.normals.is_empty() && surface.morphs.iter().flatten().any(|delta| delta.normal != Vec3::ZERO);
    let target = |target: &Target| {
        let (deltas, count) = (|| own.get(&target.key()).copied().into_iter().flatten(), surface.positions.len());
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
    let used = textures(material).into_iter().flatten().map(|texture| texture.uv_set);
    let last = used.chain((0..2).filter(|set| !surface.uvs[*set].is_empty())).max();
    for set in last.into_iter().flat_map(|last| 0..=last) {
        let uv = |vertex: usize| surface.uvs[set].get(vertex).unwrap_or(&Vec2::ZERO).to_array();
        add(&format!("TEXCOORD_{set}"), 2, (0..surface.positions.len()).flat_map(uv).collect());
    }
    json
}

fn add_weights(document: &mut Document, surface: &Surface, carrier: u32, attributes: &mut Value) {
    let each = surface.influences_per_vertex;
    let of_vertex = |vertex: usize| tidied(&surface.influences[vertex * each..][..each], carrier);
    let vertices: Vec<Vec<Influence>> = (0..surface.positions.len()).map(of_vertex).collect();
    for set in 0..vertices.iter().map(Vec::len).max().unwrap_or(0).div_ceil(4) {
        let four = vertices.iter().flat_map(|own| (0..4).map(|at| own.get(4 * set + at).copied().unwrap_or_default()));
        let (bones, weights): (Vec<u16>, Vec<f32>) = four.map(|own| (own.bone as u16, own.weight)).unzip();
        attributes[format!("JOINTS_{set}")] = document.numbers(&bones, 4, SHORT, Some(VERTICES)).into();
        attributes[format!("WEIGHTS_{set}")] = document.floats(&weights, 4, Some(VERTICES)).into();
    }
}

/// Each bone once, summing to 1, and heaviest first, since many engines read only four.
fn tidied(influences: &[Influence], carrier: u32) -> Vec<Influence> {
    let mut merged: Vec<Influence> = Vec::new();
    for influence in influences.iter().filter(|influence| influence.weight > 0.0) {
        match merged.iter_mut().find(|other| other.bone == influence.bone) {
            Some(other) => other.weight += influence.weight,
            None => merged.push(*influence),
        }
    }
    merged.extend(merged.is_empty().then_some(Influence { bone: carrier, weight: 1.0 }));
    merged.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    let total: f64 = merged.iter().map(|own| f64::from(own.weight)).sum();
    merged.iter_mut().for_each(|own| own.weight = (f64::from(own.weight) / total) as f32);
    merged
}
