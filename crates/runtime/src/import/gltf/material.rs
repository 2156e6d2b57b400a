//! Materials, with their numbers held to range. Where a texture can't be had, the material is plain in its place.

use super::{schema, texture::Textures};
use glam::{Vec3, Vec4};
use moonrig_core::rig::{Alpha, Material};

/// The reflectance of what is not a metal.
const DIELECTRIC: f32 = 0.04;
/// Keeps a factor that has no upper bound finite.
const MAX_FACTOR: f32 = 1e4;

pub fn material(source: &schema::Material, textures: &mut Textures) -> Material {
    let base = match &source.extensions.specular_glossiness {
        Some(glossy) => specular_glossiness(glossy, textures),
        None => metallic_roughness(&source.pbr_metallic_roughness, textures),
    };
    let scale = |texture: &Option<schema::TextureUse>| texture.as_ref().and_then(|texture| texture.scale);
    let emissive_texture = textures.get(&source.emissive_texture);
    let strength = match source.extensions.glow.as_ref().and_then(|glow| glow.emissive_strength) {
        // Without the texture that picks out the eyes, the whole surface would glow.
        _ if source.emissive_texture.is_some() && emissive_texture.is_none() => 0.0,
        strength => strength.unwrap_or(1.0).clamp(0.0, MAX_FACTOR),
    };
    Material {
        name: source.name.clone().unwrap_or_default(),
        normal_texture: textures.get(&source.normal_texture),
        normal_scale: scale(&source.normal_texture).unwrap_or(1.0).clamp(-MAX_FACTOR, MAX_FACTOR),
        occlusion_texture: textures.get(&source.occlusion_texture),
        occlusion_strength: factor(scale(&source.occlusion_texture)),
        emissive: Vec3::from(source.emissive_factor).clamp(Vec3::ZERO, Vec3::splat(MAX_FACTOR)) * strength,
        emissive_texture,
        alpha: match source.alpha_mode.as_deref() {
            Some("MASK") => Alpha::Cutoff(source.alpha_cutoff.unwrap_or(0.5).clamp(0.0, MAX_FACTOR)),
            Some("BLEND") => Alpha::Blend,
            _ => Alpha::Opaque,
        },
        double_sided: source.double_sided,
        unlit: source.extensions.unlit.is_some(),
        ..base
    }
}

fn factor(factor: Option<f32>) -> f32 {
    factor.unwrap_or(1.0).clamp(0.0, 1.0)
}

fn color(color: Option<[f32; 4]>) -> Vec4 {
    color.map_or(Vec4::ONE, Vec4::from).clamp(Vec4::ZERO, Vec4::ONE)
}

fn metallic_roughness(source: &schema::MetallicRoughness, textures: &mut Textures) -> Material {
    let plain = Material {
        color: color(source.base_color_factor),
        color_texture: textures.get(&source.base_color_texture),
        metallic_roughness_texture: textures.get(&source.metallic_roughness_texture),
        ..Material::default()
    };
    // The factors beside a texture are usually 1, which alone would mean rough metal.
    if source.metallic_roughness_texture.is_some() && plain.metallic_roughness_texture.is_none() {
        return plain;
    }
    Material { metallic: factor(source.metallic_factor), roughness: factor(source.roughness_factor), ..plain }
}

/// The nearest metallic-roughness material: a metal where it reflects more than it scatters.
fn specular_glossiness(source: &schema::SpecularGlossiness, textures: &mut Textures) -> Material {
    let diffuse = color(source.diffuse_factor);
    let plain =
        Material { color: diffuse, color_texture: textures.get(&source.diffuse_texture), ..Material::default() };
    // The factors say little when a texture scales them.
    if source.specular_glossiness_texture.is_some() {
        return plain;
    }
    let specular = source.specular_factor.map_or(Vec3::ONE, Vec3::from).clamp(Vec3::ZERO, Vec3::ONE);
    let reflected = (specular.max_element() - DIELECTRIC).max(0.0);
    let scattered = diffuse.truncate().max_element();
    let metallic = if reflected > scattered { 1.0 - scattered / reflected } else { 0.0 };
    let color = diffuse.truncate().lerp(specular, metallic).extend(diffuse.w);
    Material { color, metallic, roughness: 1.0 - factor(source.glossiness_factor), ..plain }
}
