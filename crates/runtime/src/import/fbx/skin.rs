//! A mesh's skin deformers as one skin. Its bones are their clusters in order, and then the mesh's own node.

use super::{Budget, mesh::Piece, nodes::Tree, numbers};
use glam::Affine3A;
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Influence, Skin};
use ufbx::{Mesh, SkinCluster, SkinDeformer};

fn clusters(mesh: &Mesh) -> impl Iterator<Item = &SkinCluster> {
    mesh.skin_deformers.iter().flat_map(|deformer| &deformer.clusters)
}

/// `own` is the bone of the mesh's node, which carries the vertices that have no weight.
pub fn skin(mesh: &Mesh, own: (usize, Affine3A), tree: &Tree, budget: &Budget) -> Result<Option<Skin>> {
    budget.spend(mesh.skin_deformers.iter().map(|deformer| deformer.clusters.len() + 1).sum())?;
    let bone = |cluster: &SkinCluster| {
        let joint = cluster.bone_node.as_ref().and_then(|node| tree.joint(node));
        joint.map_or(own, |joint| (joint, numbers::matrix(&cluster.geometry_to_bone)))
    };
    let bones: Vec<_> = clusters(mesh).map(bone).chain([own]).collect();
    if let Some((joint, _)) = bones.iter().find(|(_, bind)| !bind.is_finite()) {
        bail!("the bind matrix of '{}' is not finite", tree.joints[*joint].name);
    }
    Ok((bones.len() > 1).then_some(Skin { bones }))
}

/// Gives every vertex as many influences as the busiest needs, heaviest first.
pub fn weigh(mesh: &Mesh, piece: &mut Piece, budget: &Budget) -> Result<()> {
    budget.spend(piece.points.len().saturating_mul(mesh.skin_deformers.len()))?;
    let own = mesh.skin_deformers.iter().map(|deformer| deformer.clusters.len() as u32).sum();
    if own == 0 {
        return Ok(());
    }
    let mut weighed = Vec::with_capacity(piece.points.len());
    for &point in &piece.points {
        let unweighted = || (vec![Influence { bone: own, weight: 1.0 }], 0.0);
        let (influences, share) = of_point(mesh, point as usize, budget)?.unwrap_or_else(unweighted);
        weighed.push((influences, share));
    }
    let per_vertex = weighed.iter().map(|(influences, _)| influences.len()).max().unwrap_or(0);
    budget.spend(per_vertex.saturating_mul(weighed.len()))?;
    let surface = &mut piece.surface;
    surface.influences_per_vertex = per_vertex;
    for (influences, _) in &weighed {
        surface.influences.extend(influences);
        surface.influences.extend(std::iter::repeat_n(Influence::default(), per_vertex - influences.len()));
    }
    if weighed.iter().any(|(_, share)| *share > 0.0) {
        surface.dual_quaternion_shares = weighed.iter().map(|(_, share)| *share).collect();
    }
    Ok(())
}

/// A point's influences and its share of dual quaternion skinning, from the first deformer that moves it.
fn of_point(mesh: &Mesh, point: usize, budget: &Budget) -> Result<Option<(Vec<Influence>, f32)>> {
    let mut first_bone = 0;
    for deformer in &mesh.skin_deformers {
        if let Some(vertex) = deformer.vertices.get(point) {
            budget.spend(vertex.num_weights as usize)?;
            let influences = normalized(deformer, vertex, first_bone);
            if !influences.is_empty() {
                return Ok(Some((influences, numbers::fraction(vertex.dq_weight))));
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
