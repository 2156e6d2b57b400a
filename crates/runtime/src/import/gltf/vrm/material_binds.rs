//! An expression's changes to colours and textures, as the materials that it leads to.

use super::{Kind, Vrm, Warnings, fields, or_warn};
use crate::import::gltf::schema::entry;
use glam::{Affine2, Vec2, Vec4};
use moonrig_core::error::{Result, bail};
use moonrig_core::math::srgb_to_linear;
use moonrig_core::rig::{Expression, Material, MaterialBind, textures_of};
use serde_json::Value;
use std::collections::BTreeSet;

/// The lists of such binds: VRM 0.x's, and VRM 1.0's two.
pub const LISTS: [&str; 3] = ["materialValues", "materialColorBinds", "textureTransformBinds"];

enum Change {
    /// Linear, as both colours are.
    Color(Vec4),
    Emission(Vec4),
    Transform {
        scale: Vec2,
        offset: Vec2,
    },
}

impl Vrm<'_> {
    /// `materials` are as glTF has them, before MToon is approximated.
    pub(super) fn material_binds(
        &self,
        expression: &Expression,
        json: &Value,
        materials: &[Material],
        warnings: &mut Warnings,
    ) -> Result<Vec<MaterialBind>> {
        let what = format!("change to a material by expression '{}'", expression.name);
        self.data.spend(size_of_val(materials) / size_of::<f32>())?;
        let (mut targets, mut changed) = (materials.to_vec(), BTreeSet::new());
        for list in LISTS {
            for bind in or_warn(fields::list(json, list), &what, warnings).unwrap_or_default() {
                let read = self.bound_material(bind, materials).and_then(|index| Ok((index, change(bind)?)));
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
        self.soften_toon(&mut targets, &mut []);
        let bind = |material: usize| MaterialBind {
            expression: expression.morphs[0],
            material,
            target: targets[material].clone(),
        };
        Ok(changed.into_iter().map(bind).collect())
    }

    fn bound_material(&self, bind: &Value, materials: &[Material]) -> Result<usize> {
        if self.kind != Kind::Vrm0 {
            let index = fields::index(&bind["material"], "material")?;
            return entry(&self.document.materials, index, "material").map(|_| index);
        }
        let name = bind["materialName"].as_str().unwrap_or_default();
        self.data.spend(materials.len())?;
        match materials.iter().position(|material| material.name == name) {
            Some(index) => Ok(index),
            None => bail!("there is no material '{name}'"),
        }
    }
}

/// `None` for a property that is not drawn.
fn change(bind: &Value) -> Result<Option<Change>> {
    let Some(property) = bind["type"].as_str().or(bind["propertyName"].as_str()) else {
        let pair =
            |key, default| Ok::<_, moonrig_core::error::Error>(fields::array(bind, key)?.map_or(default, Vec2::from));
        return Ok(Some(Change::Transform { scale: pair("scale", Vec2::ONE)?, offset: pair("offset", Vec2::ZERO)? }));
    };
    let Some(value @ [x, y, z, w]) = fields::array(bind, "targetValue")? else { bail!("it has no 'targetValue'") };
    Ok(match property {
        "color" => Some(Change::Color(value.into())),
        "emissionColor" | "_EmissionColor" => Some(Change::Emission(value.into())),
        // VRM 0.x has Unity's values: colours are sRGB, and v points up.
        "_Color" => Some(Change::Color(Vec4::from(value).truncate().map(srgb_to_linear).extend(w))),
        "_MainTex_ST" => Some(Change::Transform { scale: Vec2::new(x, y), offset: Vec2::new(z, 1.0 - w - y) }),
        _ => None,
    })
}

impl Change {
    fn apply(&self, material: &mut Material) {
        match *self {
            Self::Color(color) => material.color = color.clamp(Vec4::ZERO, Vec4::ONE),
            Self::Emission(color) => material.emissive = color.max(Vec4::ZERO).truncate(),
            Self::Transform { scale, offset } => {
                for texture in textures_of(material) {
                    // The texture keeps its own rotation. One that is only flipped has none.
                    let x_axis = texture.uv_transform.matrix2.x_axis;
                    let angle = if x_axis.y == 0.0 { 0.0 } else { x_axis.to_angle() };
                    texture.uv_transform = Affine2::from_scale_angle_translation(scale, angle, offset);
                }
            }
        }
    }
}
