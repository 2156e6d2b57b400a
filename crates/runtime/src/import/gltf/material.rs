//! Converts glTF materials and loads their textures. Any fault in a texture is a warning, and the material does without
//! it.

use super::accessor::Data;
use super::schema::{self, TextureInfo, entry, label};
use super::{ModelFiles, Warnings};
use crate::import::pictures::Images;
use glam::{Affine2, Vec2, Vec3, Vec4};
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Alpha, Material, Texture, Wrap};
use std::borrow::Cow;
use std::collections::HashMap;

/// The specular reflectance of a non-metal.
const DIELECTRIC: f32 = 0.04;
/// The limit that keeps a factor finite where glTF sets no upper bound.
const MAX_FACTOR: f32 = 1e4;

/// Converts a material, with its numbers clamped to their ranges.
pub fn material(source: &schema::Material, textures: &mut Textures) -> Material {
    let base = match &source.extensions.specular_glossiness {
        Some(glossy) => specular_glossiness(glossy, textures),
        None => metallic_roughness(&source.pbr_metallic_roughness, textures),
    };
    let scale = |texture: &Option<schema::TextureInfo>| texture.as_ref().and_then(|texture| texture.scale);
    let emissive_texture = textures.get(&source.emissive_texture);
    let strength = match source.extensions.emissive.as_ref().and_then(|emissive| emissive.emissive_strength) {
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

/// Converts to the nearest metallic-roughness material, which is a metal where it reflects more than it scatters.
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

const NEAREST: u32 = 9728;
const CLAMP: u32 = 33071;
const MIRROR: u32 = 33648;
const KTX2_MARK: &[u8] = b"\xabKTX 20";
const KTX2_ADVICE: &str = "KTX2 (KHR_texture_basisu) is not read; export the images as PNG, JPEG or WebP";

/// Loads the textures that materials use, and decodes each image once.
pub struct Textures<'a, 'f> {
    pub pictures: Images,
    data: &'a Data<'a>,
    files: ModelFiles<'f>,
    warnings: &'a mut Warnings,
    /// Each decoded image's index in `pictures`, keyed by its index in the file.
    decoded: HashMap<usize, Result<usize>>,
}

impl<'a, 'f> Textures<'a, 'f> {
    pub fn new(data: &'a Data<'a>, files: ModelFiles<'f>, warnings: &'a mut Warnings) -> Self {
        Self { pictures: Images::default(), data, files, warnings, decoded: HashMap::new() }
    }

    /// Loads a texture, or warns and returns `None`.
    pub(super) fn get(&mut self, wanted: &Option<TextureInfo>) -> Option<Texture> {
        let texture = self.texture(wanted.as_ref()?);
        texture.map_err(|error| self.warnings.add(format!("a texture is left out: {}", error.message()))).ok()
    }

    fn texture(&mut self, wanted: &TextureInfo) -> Result<Texture> {
        let document = self.data.document;
        let texture = entry(&document.textures, wanted.index, "texture")?;
        let sampler = texture.sampler.and_then(|sampler| document.samplers.get(sampler)).copied().unwrap_or_default();
        let transform = &wanted.extensions.transform;
        let uv_set = transform.tex_coord.unwrap_or(wanted.tex_coord);
        if uv_set > 1 {
            bail!("texture {} uses UV set {uv_set}; move it to set 0 or 1", wanted.index);
        }
        // glTF's v points down, so its anticlockwise turn is a negative angle.
        let scale = transform.scale.map_or(Vec2::ONE, Vec2::from);
        let uv_transform = Affine2::from_scale_angle_translation(scale, -transform.rotation, transform.offset.into());
        if !uv_transform.is_finite() {
            bail!("texture {} has a transform that is not finite", wanted.index);
        }
        let Some(source) = texture.source.or(texture.extensions.webp.as_ref().and_then(|webp| webp.source)) else {
            if texture.extensions.basisu.is_some() {
                bail!("{KTX2_ADVICE}");
            }
            bail!("texture {} has no PNG, JPEG or WebP image; export it in one of those", wanted.index)
        };
        let wrap = [sampler.wrap_s, sampler.wrap_t].map(|wrap| match wrap {
            CLAMP => Wrap::Clamp,
            MIRROR => Wrap::Mirror,
            _ => Wrap::Repeat,
        });
        Ok(Texture { image: self.image(source)?, uv_set, uv_transform, wrap, nearest: sampler.mag_filter == NEAREST })
    }

    fn image(&mut self, index: usize) -> Result<usize> {
        if !self.decoded.contains_key(&index) {
            let source = entry(&self.data.document.images, index, "image")?;
            let image = self.decode(source).map_err(|error| error.context(label("image", index, &source.name)));
            self.decoded.insert(index, image);
        }
        self.decoded[&index].clone()
    }

    fn decode(&mut self, source: &schema::Image) -> Result<usize> {
        let bytes = match (source.buffer_view, &source.uri) {
            (Some(view), _) => Cow::Borrowed(self.data.view(view)?),
            (None, Some(uri)) => Cow::Owned(self.files.bytes(uri)?),
            (None, None) => bail!("it has no data"),
        };
        if bytes.starts_with(KTX2_MARK) {
            bail!("{KTX2_ADVICE}");
        }
        self.pictures.add(&bytes)
    }
}
