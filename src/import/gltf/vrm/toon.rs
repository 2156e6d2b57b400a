//! MToon, as the nearest ordinary material.

use super::{Kind, Vrm};
use crate::rig::{Material, Mesh};

/// The share of a toon surface's colour that shows in any light. It keeps faces soft, and the rest shows the shape.
const GLOW: f32 = 0.45;
const LIT: f32 = 0.5;

impl Vrm<'_> {
    pub fn soften_toon(&self, materials: &mut [Material], meshes: &mut [Mesh]) {
        for (_, material) in materials.iter_mut().enumerate().filter(|(index, _)| self.is_toon(*index)) {
            let color = material.color.truncate();
            *material = Material {
                name: material.name.clone(),
                color: (color * LIT).extend(material.color.w),
                color_texture: material.color_texture,
                emissive: color * GLOW,
                emissive_texture: material.color_texture,
                roughness: 1.0,
                alpha: material.alpha,
                double_sided: material.double_sided,
                ..Material::default()
            };
        }
        // MToon ignores vertex colours, so authors leave anything in them.
        let surfaces = meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces);
        surfaces.filter(|surface| self.is_toon(surface.material)).for_each(|surface| surface.colors = Vec::new());
    }

    fn is_toon(&self, material: usize) -> bool {
        self.document.materials.get(material).is_some_and(|source| {
            source.extensions.toon.is_some()
                || (self.kind == Kind::Vrm0 && self.root["materialProperties"][material]["shader"] == "VRM/MToon")
        })
    }
}
