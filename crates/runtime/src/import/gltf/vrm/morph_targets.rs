//! Builds the morph targets of VRM expressions: each is the weighted sum of the file's targets that it binds.
//!
//! A mood also gets a target that undoes it within the mouth, so that speech can close the lips.

use super::{Kind, Vrm, Warnings, fields, or_warn};
use crate::import::gltf::schema::entry;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Mesh, MorphDelta, MorphTarget, Surface};
use serde_json::Value;
use std::collections::BTreeMap;

/// An expression's weights on one mesh, from 0 to 1, keyed by the index of the file's morph target.
pub type Binds = BTreeMap<usize, f32>;

/// Reads an expression's morph binds, keyed by mesh. `morphs` has the names of each mesh's targets in the file.
pub fn read_binds(
    vrm: &Vrm,
    name: &str,
    expression: &Value,
    morphs: &[Vec<String>],
    warnings: &mut Warnings,
) -> BTreeMap<usize, Binds> {
    let what = format!("morph of expression '{name}'");
    let listed = fields::list(expression, if vrm.kind == Kind::Vrm0 { "binds" } else { "morphTargetBinds" });
    let mut meshes: BTreeMap<usize, Binds> = BTreeMap::new();
    for bind in or_warn(listed, &what, warnings).unwrap_or_default() {
        if let Some((mesh, target, weight)) = or_warn(read_bind(vrm, bind, morphs), &what, warnings) {
            // Two nodes can share a mesh, and each bind the same target.
            meshes.entry(mesh).or_default().insert(target, weight);
        }
    }
    meshes
}

/// Reads one bind as a mesh, a morph target and a weight from 0 to 1.
fn read_bind(vrm: &Vrm, bind: &Value, morphs: &[Vec<String>]) -> Result<(usize, usize, f32)> {
    let (mesh, full) = if vrm.kind == Kind::Vrm0 {
        (fields::index(&bind["mesh"], "mesh")?, 100.0)
    } else {
        let node = fields::index(&bind["node"], "node")?;
        let Some(mesh) = entry(&vrm.document.nodes, node, "node")?.mesh else { bail!("node {node} has no mesh") };
        (mesh, 1.0)
    };
    let target = fields::index(&bind["index"], "morph")?;
    let count = entry(morphs, mesh, "mesh")?.len();
    if target >= count {
        bail!("there is no morph {target}; its mesh has {count}");
    }
    Ok((mesh, target, (fields::number(bind, "weight", 0.0)? / full).clamp(0.0, 1.0)))
}

/// Appends a morph target to a mesh. `make` builds it for each surface, from the targets that `binds` names.
pub fn add_target(
    vrm: &Vrm,
    mesh: &mut Mesh,
    binds: &Binds,
    make: impl FnOnce(&Mesh) -> Vec<MorphTarget>,
) -> Result<()> {
    for surface in &mesh.surfaces {
        let deltas: usize = binds.keys().map(|&target| surface.morphs[target].len() + 1).sum();
        vrm.data.spend(deltas * size_of::<MorphDelta>() / size_of::<f32>())?;
    }
    let targets = make(mesh);
    if !targets.iter().flatten().all(|delta| delta.position.is_finite() && delta.normal.is_finite()) {
        bail!("its morphs are too large to add up");
    }
    for (surface, target) in mesh.surfaces.iter_mut().zip(targets) {
        surface.morphs.push(target);
    }
    Ok(())
}

/// The weighted sum of the morph targets that `binds` names.
pub fn sum(targets: &[MorphTarget], binds: &Binds) -> MorphTarget {
    let scaled = |(&target, &weight): (&usize, &f32)| {
        targets[target].iter().map(move |d| MorphDelta {
            position: d.position * weight,
            normal: d.normal * weight,
            ..*d
        })
    };
    let mut deltas: MorphTarget = binds.iter().flat_map(scaled).collect();
    deltas.sort_by_key(|delta| delta.vertex);
    deltas.dedup_by(|next, kept| {
        if next.vertex == kept.vertex {
            kept.position += next.position;
            kept.normal += next.normal;
        }
        next.vertex == kept.vertex
    });
    deltas
}

/// A vertex that a vowel moves by this fraction of the vowels' greatest offset is wholly in the mouth.
const FULL_MASK_OFFSET: f32 = 0.05;

/// How far each vertex of each of a mesh's surfaces is in the mouth, from 0 to 1. It lets speech undo a mood's lips and
/// leave its eyes alone.
pub struct MouthMask(Vec<Vec<f32>>);

impl MouthMask {
    /// Finds the mouth from the vertices that the vowels move.
    pub fn new(mesh: &Mesh, vowels: &[&Binds]) -> Self {
        let mut moves: Vec<Vec<f32>> = mesh.surfaces.iter().map(|surface| vec![0.0; surface.positions.len()]).collect();
        for (surface, moves) in mesh.surfaces.iter().zip(&mut moves) {
            for delta in vowels.iter().flat_map(|binds| sum(&surface.morphs, binds)) {
                let most = &mut moves[delta.vertex as usize];
                *most = most.max(delta.position.length());
            }
        }
        let greatest = moves.iter().flatten().copied().fold(f32::MIN_POSITIVE, f32::max);
        for weight in moves.iter_mut().flatten() {
            *weight = (*weight / greatest / FULL_MASK_OFFSET).min(1.0);
        }
        Self(moves)
    }

    /// Makes, for each surface, the morph target that undoes `binds` within the mouth.
    pub fn undoing(&self, mesh: &Mesh, binds: &Binds) -> Vec<MorphTarget> {
        let of_surface = |(surface, mask): (&Surface, &Vec<f32>)| {
            let undo = |delta: MorphDelta| {
                let weight = mask[delta.vertex as usize];
                (weight > 0.0).then_some(MorphDelta {
                    position: -weight * delta.position,
                    normal: -weight * delta.normal,
                    ..delta
                })
            };
            sum(&surface.morphs, binds).into_iter().filter_map(undo).collect()
        };
        mesh.surfaces.iter().zip(&self.0).map(of_surface).collect()
    }

    /// The fraction of one of the mesh's morph targets that lies in the mouth, from 0 to 1.
    pub fn fraction_of(&self, mesh: &Mesh, target: usize) -> f32 {
        let (mut within, mut whole) = (0.0, f32::MIN_POSITIVE);
        for (surface, mask) in mesh.surfaces.iter().zip(&self.0) {
            for delta in &surface.morphs[target] {
                within += delta.position.length() * mask[delta.vertex as usize];
                whole += delta.position.length();
            }
        }
        (within / whole).min(1.0)
    }
}
