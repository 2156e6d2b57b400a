//! Gives VRM's MToon materials their draw order and a plain stand-in, and reads the changes that expressions make to materials.

use super::{Kind, Vrm, Warnings, fields, or_warn};
use crate::import::gltf::schema::entry;
use glam::{Affine2, Vec2, Vec3, Vec4};
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::math::srgb_to_linear;
use moonrig_core::rig::{Alpha, Expression, Material, MaterialBind, Mesh, ToonColor, textures_of};
use serde_json::Value;
use std::collections::BTreeSet;

/// The fraction of an MToon surface's colour that is emitted, and so shows in any light. It keeps faces soft.
const GLOW: f32 = 0.45;
/// The fraction of an MToon surface's colour that is lit, and so shows its shape.
const LIT: f32 = 0.5;
/// How far MToon 1.0 lets a material move in the render queue.
const MAX_QUEUE_OFFSET: f64 = 9.0;
/// The last of Unity's render queues.
const LAST_QUEUE: f64 = 5000.0;

/// Gives each MToon material the fields of the nearest ordinary one, drawn in the order that its author set.
pub fn approximate_mtoon(vrm: &Vrm, materials: &mut [Material], meshes: &mut [Mesh]) {
    for material in materials.iter_mut().filter(|material| material.toon.is_some()) {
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
            toon: material.toon.take(),
            ..Material::default()
        };
    }
    for (index, (material, source)) in materials.iter_mut().zip(&vrm.document.materials).enumerate() {
        if let Some(toon) = &source.extensions.toon {
            read_order(material, toon);
        } else if vrm.kind == Kind::Vrm0 {
            read_vrm0_order(material, &vrm.root["materialProperties"][index]);
        }
    }
    // MToon ignores vertex colours, so authors leave anything in them.
    let surfaces = meshes.iter_mut().flat_map(|mesh| &mut mesh.surfaces);
    for surface in surfaces.filter(|surface| materials[surface.material].toon.is_some()) {
        surface.colors = Vec::new();
    }
}

/// Reads the draw order from `VRMC_materials_mtoon`, whose settings hold only for blended materials.
fn read_order(material: &mut Material, toon: &Value) {
    if material.alpha == Alpha::Blend {
        material.blend_writes_depth = toon["transparentWithZWrite"] == true;
        let (least, most) =
            if material.blend_writes_depth { (0.0, MAX_QUEUE_OFFSET) } else { (-MAX_QUEUE_OFFSET, 0.0) };
        material.render_queue_offset =
            toon["renderQueueOffsetNumber"].as_f64().unwrap_or(0.0).clamp(least, most) as i32;
    }
}

/// Reads the draw order from an entry of `materialProperties`, which holds a Unity material as it was.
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

/// The keys under which an expression lists its material binds: VRM 0.x's one, and VRM 1.0's two.
pub const MATERIAL_BIND_KEYS: [&str; 3] = ["materialValues", "materialColorBinds", "textureTransformBinds"];

/// The other colours of MToon that an expression can change, each by its names in VRM 1.0 and 0.x.
const TOON_COLORS: [([&str; 2], ToonColor); 4] = [
    (["shadeColor", "_ShadeColor"], ToonColor::Shade),
    (["matcapColor", "_MatcapColor"], ToonColor::Matcap),
    (["rimColor", "_RimColor"], ToonColor::Rim),
    (["outlineColor", "_OutlineColor"], ToonColor::Outline),
];

/// One change that an expression makes to a material. Colours are linear.
enum Change {
    Color(Vec4),
    Emission(Vec4),
    Toon(ToonColor, Vec3),
    Transform { scale: Vec2, offset: Vec2 },
}

/// Reads an expression's changes to colours and textures, as the materials that it blends toward. `materials` are
/// as glTF has them, before MToon is approximated.
pub fn material_binds(
    vrm: &Vrm,
    expression: &Expression,
    json: &Value,
    materials: &[Material],
    warnings: &mut Warnings,
) -> Result<Vec<MaterialBind>> {
    let what = format!("change to a material by expression '{}'", expression.name);
    vrm.data.spend(size_of_val(materials) / size_of::<f32>())?;
    let mut targets = materials.to_vec();
    let mut changed = BTreeSet::new();
    for list in MATERIAL_BIND_KEYS {
        for bind in or_warn(fields::list(json, list), &what, warnings).unwrap_or_default() {
            let read = bound_material(vrm, bind, materials).and_then(|index| Ok((index, change(bind)?)));
            match or_warn(read, &what, warnings) {
                Some((index, Some(change))) => {
                    change.apply(&mut targets[index]);
                    changed.insert(index);
                }
                Some((_, None)) => warnings.add(format!(
                    "VRM expressions' changes to {} are left out, as that part of MToon is not drawn",
                    bind.get("type").unwrap_or(&bind["propertyName"])
                )),
                None => {}
            }
        }
    }
    approximate_mtoon(vrm, &mut targets, &mut []);
    let bind = |material: usize| MaterialBind {
        expression: expression.morphs[0],
        material,
        target: targets[material].clone(),
    };
    Ok(changed.into_iter().map(bind).collect())
}

fn bound_material(vrm: &Vrm, bind: &Value, materials: &[Material]) -> Result<usize> {
    if vrm.kind != Kind::Vrm0 {
        let index = fields::index(&bind["material"], "material")?;
        return entry(&vrm.document.materials, index, "material").map(|_| index);
    }
    let name = bind["materialName"].as_str().unwrap_or_default();
    vrm.data.spend(materials.len())?;
    match materials.iter().position(|material| material.name == name) {
        Some(index) => Ok(index),
        None => bail!("there is no material '{name}'"),
    }
}

/// Reads one bind's change. Returns `None` for a property that is not drawn.
fn change(bind: &Value) -> Result<Option<Change>> {
    let Some(property) = bind["type"].as_str().or(bind["propertyName"].as_str()) else {
        let pair = |key, default| Ok::<_, Error>(fields::array(bind, key)?.map_or(default, Vec2::from));
        return Ok(Some(Change::Transform { scale: pair("scale", Vec2::ONE)?, offset: pair("offset", Vec2::ZERO)? }));
    };
    let Some(value @ [x, y, z, w]) = fields::array(bind, "targetValue")? else { bail!("it has no 'targetValue'") };
    Ok(match property {
        "color" => Some(Change::Color(value.into())),
        "emissionColor" | "_EmissionColor" => Some(Change::Emission(value.into())),
        // VRM 0.x has Unity's values: colours are sRGB, and v points up.
        "_Color" => Some(Change::Color(Vec4::from(value).truncate().map(srgb_to_linear).extend(w))),
        "_MainTex_ST" => Some(Change::Transform { scale: Vec2::new(x, y), offset: Vec2::new(z, 1.0 - w - y) }),
        _ => TOON_COLORS.iter().find_map(|&(names, color)| {
            let stated = Vec4::from(value).truncate();
            let linear = [stated, stated.map(srgb_to_linear)][names.iter().position(|name| *name == property)?];
            Some(Change::Toon(color, linear))
        }),
    })
}

impl Change {
    fn apply(&self, material: &mut Material) {
        match *self {
            Self::Color(color) => {
                material.color = color.clamp(Vec4::ZERO, Vec4::ONE);
                Self::Toon(ToonColor::Lit, material.color.truncate()).apply(material);
            }
            Self::Emission(color) => {
                material.emissive = color.max(Vec4::ZERO).truncate();
                Self::Toon(ToonColor::Emission, material.emissive).apply(material);
            }
            Self::Toon(which, color) => {
                if let Some(toon) = &mut material.toon {
                    toon.colors[which as usize] = color.max(Vec3::ZERO);
                }
            }
            Self::Transform { scale, offset } => {
                for texture in textures_of(material) {
                    // The texture keeps its rotation. One that is only flipped has none.
                    let x_axis = texture.uv_transform.matrix2.x_axis;
                    let angle = if x_axis.y == 0.0 { 0.0 } else { x_axis.to_angle() };
                    texture.uv_transform = Affine2::from_scale_angle_translation(scale, angle, offset);
                }
            }
        }
    }
}
