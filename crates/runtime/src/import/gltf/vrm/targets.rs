//! An expression's morph target on each mesh: the weighted sum of the file's targets that it binds.

use super::{Kind, Vrm, Warnings, fields, or_warn};
use crate::import::gltf::schema::entry;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Mesh, MorphDelta, MorphTarget};
use serde_json::Value;
use std::collections::BTreeMap;

/// Weights from 0 to 1, by the mesh's own target.
pub type Binds = BTreeMap<usize, f32>;

impl Vrm<'_> {
    /// By mesh. `morphs` has the names of each mesh's own targets.
    pub(super) fn binds(
        &self,
        name: &str,
        expression: &Value,
        morphs: &[Vec<String>],
        warnings: &mut Warnings,
    ) -> BTreeMap<usize, Binds> {
        let what = format!("morph of expression '{name}'");
        let listed = fields::list(expression, if self.kind == Kind::Vrm0 { "binds" } else { "morphTargetBinds" });
        let mut meshes: BTreeMap<usize, Binds> = BTreeMap::new();
        for bind in or_warn(listed, &what, warnings).unwrap_or_default() {
            if let Some((mesh, target, weight)) = or_warn(self.bind(bind, morphs), &what, warnings) {
                // Two nodes can share a mesh, and each bind the same target.
                meshes.entry(mesh).or_default().insert(target, weight);
            }
        }
        meshes
    }

    fn bind(&self, bind: &Value, morphs: &[Vec<String>]) -> Result<(usize, usize, f32)> {
        let (mesh, full) = if self.kind == Kind::Vrm0 {
            (fields::index(&bind["mesh"], "mesh")?, 100.0)
        } else {
            let node = fields::index(&bind["node"], "node")?;
            let Some(mesh) = entry(&self.document.nodes, node, "node")?.mesh else { bail!("node {node} has no mesh") };
            (mesh, 1.0)
        };
        let (target, count) = (fields::index(&bind["index"], "morph")?, entry(morphs, mesh, "mesh")?.len());
        if target >= count {
            bail!("there is no morph {target}; its mesh has {count}");
        }
        Ok((mesh, target, (fields::number(bind, "weight", 0.0)? / full).clamp(0.0, 1.0)))
    }

    /// Appends a target, which `make` gives for each surface, from the mesh's targets that `binds` names.
    pub(super) fn add_target(
        &self,
        mesh: &mut Mesh,
        binds: &Binds,
        make: impl FnOnce(&Mesh) -> Vec<MorphTarget>,
    ) -> Result<()> {
        for surface in &mesh.surfaces {
            let deltas: usize = binds.keys().map(|&target| surface.morphs[target].len() + 1).sum();
            self.data.spend(deltas * size_of::<MorphDelta>() / size_of::<f32>())?;
        }
        let targets = make(mesh);
        if !targets.iter().flatten().all(|delta| delta.position.is_finite() && delta.normal.is_finite()) {
            bail!("its morphs are too large to add up");
        }
        mesh.surfaces.iter_mut().zip(targets).for_each(|(surface, target)| surface.morphs.push(target));
        Ok(())
    }
}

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
