//! MToon, as the nearest ordinary material, drawn in the order that its author set.

use super::{Kind, Vrm};
use moonrig_core::rig::{Alpha, Material, Mesh};
use serde_json::Value;

/// The share of a toon surface's colour that shows in any light. It keeps faces soft, and the rest shows the shape.
const GLOW: f32 = 0.45;
const LIT: f32 = 0.5;
/// How far MToon 1.0 lets a material move in the render queue.
const MAX_QUEUE_OFFSET: f64 = 9.0;
/// The last of Unity's render queues.
const LAST_QUEUE: f64 = 5000.0;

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
        for (index, (material, source)) in materials.iter_mut().zip(&self.document.materials).enumerate() {
            if let Some(toon) = &source.extensions.toon {
                read_order(material, toon);
            } else if self.kind == Kind::Vrm0 {
                read_vrm0_order(material, &self.root["materialProperties"][index]);
            }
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

/// From `VRMC_materials_mtoon`, whose settings hold only for blended materials.
fn read_order(material: &mut Material, toon: &Value) {
    if material.alpha == Alpha::Blend {
        material.blend_writes_depth = toon["transparentWithZWrite"] == true;
        let (least, most) =
            if material.blend_writes_depth { (0.0, MAX_QUEUE_OFFSET) } else { (-MAX_QUEUE_OFFSET, 0.0) };
        material.render_queue_offset =
            toon["renderQueueOffsetNumber"].as_f64().unwrap_or(0.0).clamp(least, most) as i32;
    }
}

/// From an entry of `materialProperties`, which holds a Unity material as it was.
fn read_vrm0_order(material: &mut Material, properties: &Value) {
    let shader = properties["shader"].as_str().unwrap_or_default();
    // This name says that the glTF material is the whole truth, and the other fields are filler.
    if shader == "VRM_USE_GLTFSHADER" {
        return;
    }
    material.blend_writes_depth = material.alpha == Alpha::Blend
        && (properties["floatProperties"]["_ZWrite"].as_f64() == Some(1.0) || shader == "VRM/UnlitTransparentZWrite");
    // Unity writes -1 for the shader's own queue.
    if let Some(queue) = properties["renderQueue"].as_f64().filter(|queue| *queue > 0.0) {
        material.render_queue_offset = queue.min(LAST_QUEUE) as i32 - material.render_queue();
    }
}
