//! What expressions do to materials' colours and textures.

use super::Avatar;
use crate::rig::{Material, Pose, Texture};

#[derive(Clone, Debug)]
pub struct MaterialBind {
    /// The morph channel that holds the expression's weight.
    pub expression: usize,
    /// Indexes the model's materials.
    pub material: usize,
    /// The material at a weight of 1. Only its colour, its emission and its textures' transforms differ.
    pub target: Material,
}

impl Avatar {
    /// One of the model's `materials` as a pose's expressions leave it, if they change it. Their changes add up.
    pub fn changed_material(&self, materials: &[Material], index: usize, pose: &Pose) -> Option<Material> {
        let (base, mut changed) = (&materials[index], None);
        for MaterialBind { expression, target, .. } in self.material_binds.iter().filter(|bind| bind.material == index)
        {
            let weight = pose.morph(*expression);
            if weight == 0.0 {
                continue;
            }
            let changed: &mut Material = changed.get_or_insert_with(|| base.clone());
            changed.color += (target.color - base.color) * weight;
            changed.emissive += (target.emissive - base.emissive) * weight;
            let (mut from, mut to) = (base.clone(), target.clone());
            for ((own, from), to) in textures_of(changed).zip(textures_of(&mut from)).zip(textures_of(&mut to)) {
                let (from, to) = (from.uv_transform, to.uv_transform);
                own.uv_transform.matrix2 += (to.matrix2 - from.matrix2) * weight;
                own.uv_transform.translation += (to.translation - from.translation) * weight;
            }
        }
        changed
    }
}

/// The textures that a material has, always in the same order.
pub fn textures_of(material: &mut Material) -> impl Iterator<Item = &mut Texture> {
    let Material {
        color_texture, metallic_roughness_texture, normal_texture, occlusion_texture, emissive_texture, ..
    } = material;
    [color_texture, metallic_roughness_texture, normal_texture, occlusion_texture, emissive_texture]
        .into_iter()
        .flatten()
}
