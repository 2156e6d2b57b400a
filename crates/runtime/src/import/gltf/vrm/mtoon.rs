//! Reads MToon's shade, rim and outline, from VRM 1.0's extension or from VRM 0.x's Unity material.

use super::{Kind, Vrm, fields};
use crate::import::gltf::material::Textures;
use crate::import::gltf::schema::TextureInfo;
use glam::Vec3;
use moonrig_core::math::srgb_to_linear;
use moonrig_core::rig::{Material, Texture, Toon};
use serde_json::{Value, json};

/// The widest outline, in metres or as a fraction of the picture's height.
const WIDEST_OUTLINE: f32 = 1.0;

/// Reads the MToon settings of the material with this index, if it has any. `plain` is that material as glTF has it.
/// A value that is missing or of the wrong kind takes its default.
pub fn mtoon(vrm: &Vrm, index: usize, plain: &Material, textures: &mut Textures) -> Option<Box<Toon>> {
    let properties = &vrm.root["materialProperties"][index];
    let mut toon = match &vrm.document.materials[index].extensions.toon {
        Some(extension) => version_1(extension, plain, textures),
        None if vrm.kind == Kind::Vrm0 && properties["shader"] == "VRM/MToon" => version_0(properties, plain, textures),
        None => return None,
    };
    toon.colors = toon.colors.map(|color| color.max(Vec3::ZERO));
    toon.shading_toony = toon.shading_toony.clamp(0.0, 1.0);
    toon.rim_power = toon.rim_power.max(1e-3);
    toon.outline_widths = toon.outline_widths.map(|width| width.clamp(0.0, WIDEST_OUTLINE));
    toon.outline_lighting_mix = toon.outline_lighting_mix.clamp(0.0, 1.0);
    Some(Box::new(toon))
}

fn version_1(toon: &Value, plain: &Material, textures: &mut Textures) -> Toon {
    let number = |key, default| fields::number(toon, key, default).unwrap_or(default);
    let color = |key, default| color(toon, key).unwrap_or(default);
    let [shade, matcap, rim, width, shift] = [
        "shadeMultiplyTexture",
        "matcapTexture",
        "rimMultiplyTexture",
        "outlineWidthMultiplyTexture",
        "shadingShiftTexture",
    ]
    .map(|key| texture(&toon[key], textures));
    let width_in = |mode: &str| if toon["outlineWidthMode"] == mode { number("outlineWidthFactor", 0.0) } else { 0.0 };
    Toon {
        colors: [
            plain.color.truncate(),
            color("shadeColorFactor", Vec3::ZERO),
            plain.emissive,
            color("matcapFactor", Vec3::ONE),
            color("parametricRimColorFactor", Vec3::ZERO),
            color("outlineColorFactor", Vec3::ZERO),
        ],
        textures: [shade, plain.emissive_texture, matcap, rim, width, shift],
        shading_shift: [
            number("shadingShiftFactor", 0.0),
            fields::number(&toon["shadingShiftTexture"], "scale", 1.0).unwrap_or(1.0),
        ],
        shading_toony: number("shadingToonyFactor", 0.9),
        rim_power: number("parametricRimFresnelPowerFactor", 5.0),
        rim_lift: number("parametricRimLiftFactor", 0.0),
        outline_widths: ["worldCoordinates", "screenCoordinates"].map(width_in),
        outline_lighting_mix: number("outlineLightingMixFactor", 1.0),
    }
}

/// Converts Unity's values, in which colours are sRGB, and every texture lies as the main one does.
fn version_0(properties: &Value, plain: &Material, textures: &mut Textures) -> Toon {
    let number = |key, default| fields::number(&properties["floatProperties"], key, default).unwrap_or(default);
    let color = |key| Some(color(&properties["vectorProperties"], key)?.map(srgb_to_linear));
    let [shade, emission, matcap, rim, width] =
        ["_ShadeTexture", "_EmissionMap", "_SphereAdd", "_RimTexture", "_OutlineWidthTexture"].map(|key| {
            let found = texture(&json!({ "index": properties["textureProperties"][key] }), textures)?;
            Some(plain.color_texture.map_or(found, |main| Texture { uv_transform: main.uv_transform, ..found }))
        });
    // The shade ends at a cosine of `_ShadeShift`, and the light is full from `_ShadeToony` of the way back from 1.
    let darkest = number("_ShadeShift", 0.0);
    let lightest = 1.0 + (darkest - 1.0) * number("_ShadeToony", 0.9);
    let width_in =
        |mode: f32| if number("_OutlineWidthMode", 0.0) == mode { number("_OutlineWidth", 0.0) } else { 0.0 };
    let is_outline_mixed = number("_OutlineColorMode", 0.0) == 1.0;
    Toon {
        colors: [
            plain.color.truncate(),
            color("_ShadeColor").unwrap_or(plain.color.truncate()),
            // Unity keeps this colour in high dynamic range, which is linear.
            self::color(&properties["vectorProperties"], "_EmissionColor").unwrap_or_default(),
            Vec3::ONE,
            color("_RimColor").unwrap_or_default(),
            color("_OutlineColor").unwrap_or_default(),
        ],
        textures: [shade.or(plain.color_texture), emission, matcap, rim, width, None],
        shading_shift: [-darkest.midpoint(lightest), 0.0],
        shading_toony: 1.0 - (lightest - darkest) / 2.0,
        rim_power: number("_RimFresnelPower", 1.0),
        rim_lift: number("_RimLift", 0.0),
        // The width is in centimetres, or in hundredths of half the picture's height.
        outline_widths: [0.01 * width_in(1.0), 0.005 * width_in(2.0)],
        outline_lighting_mix: if is_outline_mixed { number("_OutlineLightingMix", 1.0) } else { 0.0 },
    }
}

fn color(owner: &Value, key: &str) -> Option<Vec3> {
    fields::numbers(owner, key).ok()?.first_chunk().copied().map(Vec3::from)
}

fn texture(info: &Value, textures: &mut Textures) -> Option<Texture> {
    textures.get(&serde_json::from_value::<TextureInfo>(info.clone()).ok())
}
