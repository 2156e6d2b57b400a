//! Converts a mesh's skin deformers to one skin. Its bones are their clusters in order, and then the mesh's node.

use super::mesh::Submesh;
use super::nodes::NodeTree;
use super::{Budget, saturate, to_affine};
use glam::Affine3A;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Influence, Skin};
use ufbx::{Mesh, SkinCluster, SkinDeformer};

fn clusters(mesh: &Mesh) -> impl Iterator<Item = &SkinCluster> {
    mesh.skin_deformers.iter().flat_map(|deformer| &deformer.clusters)
}

/// Builds a mesh's skin, or returns `None` if it has no clusters. `mesh_bone` is the joint and bind matrix of the
/// mesh's node, which moves the vertices that have no weight.
pub fn skin(mesh: &Mesh, mesh_bone: (usize, Affine3A), tree: &NodeTree, budget: &Budget) -> Result<Option<Skin>> {
    budget.spend(mesh.skin_deformers.iter().map(|deformer| deformer.clusters.len() + 1).sum())?;
    let bone = |cluster: &SkinCluster| {
        let joint = cluster.bone_node.as_ref().and_then(|node| tree.joint(node));
        joint.map_or(mesh_bone, |joint| (joint, to_affine(&cluster.geometry_to_bone)))
    };
    let bones: Vec<_> = clusters(mesh).map(bone).chain([mesh_bone]).collect();
    if let Some((joint, _)) = bones.iter().find(|(_, bind)| !bind.is_finite()) {
        bail!("the bind matrix of '{}' is not finite", tree.joints[*joint].name);
    }
    Ok((bones.len() > 1).then_some(Skin { bones }))
}

/// Sets a submesh's skin weights. Every vertex gets as many influences as the busiest needs, heaviest first.
pub fn set_weights(mesh: &Mesh, submesh: &mut Submesh, budget: &Budget) -> Result<()> {
    budget.spend(submesh.points.len().saturating_mul(mesh.skin_deformers.len()))?;
    let mesh_bone = mesh.skin_deformers.iter().map(|deformer| deformer.clusters.len() as u32).sum();
    if mesh_bone == 0 {
        return Ok(());
    }
    let mut weighted = Vec::with_capacity(submesh.points.len());
    for &point in &submesh.points {
        let unweighted = || (vec![Influence { bone: mesh_bone, weight: 1.0 }], 0.0);
        weighted.push(point_influences(mesh, point as usize, budget)?.unwrap_or_else(unweighted));
    }
    let per_vertex = weighted.iter().map(|(influences, _)| influences.len()).max().unwrap_or(0);
    budget.spend(per_vertex.saturating_mul(weighted.len()))?;
    let surface = &mut submesh.surface;
    surface.influences_per_vertex = per_vertex;
    for (influences, _) in &weighted {
        surface.influences.extend(influences);
        surface.influences.extend(std::iter::repeat_n(Influence::default(), per_vertex - influences.len()));
    }
    if weighted.iter().any(|(_, dq_weight)| *dq_weight > 0.0) {
        surface.dual_quaternion_weights = weighted.iter().map(|(_, dq_weight)| *dq_weight).collect();
    }
    Ok(())
}

/// Finds a control point's influences and its weight of dual quaternion skinning, from the first deformer that moves
/// it.
fn point_influences(mesh: &Mesh, point: usize, budget: &Budget) -> Result<Option<(Vec<Influence>, f32)>> {
    let mut first_bone = 0;
    for deformer in &mesh.skin_deformers {
        if let Some(vertex) = deformer.vertices.get(point) {
            budget.spend(vertex.num_weights as usize)?;
            let influences = normalized(deformer, vertex, first_bone);
            if !influences.is_empty() {
                return Ok(Some((influences, saturate(vertex.dq_weight))));
            }
        }
        first_bone += deformer.clusters.len() as u32;
    }
    Ok(None)
}

fn normalized(deformer: &SkinDeformer, vertex: &ufbx::SkinVertex, first_bone: u32) -> Vec<Influence> {
    let listed = deformer.weights.iter().skip(vertex.weight_begin as usize).take(vertex.num_weights as usize);
    let counted = listed.filter(|weight| weight.weight > 0.0 && (weight.weight as f32).is_finite());
    let total: f64 = counted.clone().map(|weight| weight.weight).sum();
    let influence =
        |w: &ufbx::SkinWeight| Influence { bone: first_bone + w.cluster_index, weight: (w.weight / total) as f32 };
    let mut influences: Vec<Influence> = counted.map(influence).collect();
    influences.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    influences
}
