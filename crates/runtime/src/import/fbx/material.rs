//! Materials of any shading model, as the nearest metallic-roughness one.

use super::{numbers::fraction, texture::Textures};
use glam::Vec3;
use moonrig_core::rig::{Alpha, Material};
use ufbx::MaterialMap;

/// Phong's exponent says little without its specular colour, and exporters' defaults would look wet.
const LEAST_PHONG_ROUGHNESS: f32 = 0.5;

pub fn material(source: &ufbx::Material, textures: &mut Textures) -> Material {
    let (maps, plain) = (&source.pbr, Material::default());
    let color_texture = textures.get(&maps.base_color);
    // A texture takes the colour's place. The colour under a lost one is often black.
    let color = match (&color_texture, color(&maps.base_color)) {
        (Some(_), _) => Vec3::ONE,
        (None, Some(color)) if maps.base_color.texture.is_none() => color * number(&maps.base_factor).unwrap_or(1.0),
        (None, _) => plain.color.truncate(),
    };
    let is_physical = source.features.pbr.enabled;
    let untextured = |map: &MaterialMap| number(map).filter(|_| map.texture.is_none());
    let roughness = untextured(&maps.roughness).unwrap_or(plain.roughness);
    let emissive_texture = textures.get(&maps.emission_color);
    let glow = if maps.emission_color.texture.is_some() {
        emissive_texture.map(|_| Vec3::ONE)
    } else {
        self::color(&maps.emission_color)
    };
    let (alpha, opacity) = transparency(source);
    Material {
        name: source.element.name.to_string(),
        color: color.extend(opacity),
        color_texture,
        metallic: untextured(&maps.metalness).filter(|_| is_physical).unwrap_or(0.0),
        roughness: if is_physical { roughness } else { roughness.max(LEAST_PHONG_ROUGHNESS) },
        normal_texture: textures.get(&maps.normal_map),
        emissive: glow.unwrap_or_default() * number(&maps.emission_factor).unwrap_or(1.0),
        emissive_texture,
        alpha,
        // FBX has no flag for it, and the tools that write FBX show both sides.
        double_sided: true,
        ..plain
    }
}

fn number(map: &MaterialMap) -> Option<f32> {
    map.has_value.then(|| fraction(map.value_vec4.x))
}

fn color(map: &MaterialMap) -> Option<Vec3> {
    let value = map.value_vec4;
    map.has_value.then(|| [value.x, value.y, value.z].map(fraction).into())
}

/// Exporters disagree on what `TransparencyFactor` means, but agree on `Opacity`.
fn transparency(source: &ufbx::Material) -> (Alpha, f32) {
    let maps = [&source.pbr.opacity, &source.fbx.transparency_color, &source.fbx.transparency_factor];
    if maps.iter().any(|map| map.texture.is_some()) {
        // Hair and lashes: the shape is in the colour texture's alpha.
        return (Alpha::Cutoff(0.5), 1.0);
    }
    let written = || ufbx::find_prop(&source.element.props, "Opacity").map(|prop| fraction(prop.value_vec4.x));
    match number(&source.pbr.opacity).or_else(written) {
        // Nobody means a character to be invisible.
        Some(opacity) if opacity > 0.0 && opacity < 0.99 => (Alpha::Blend, opacity),
        _ => (Alpha::Opaque, 1.0),
    }
}
