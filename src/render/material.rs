//! A model's materials as bind groups, and the choices that a material makes in its pipeline.

use super::Gpu;
use super::bindings::{self, GrowableBuffer, Layouts, MAPS};
use super::textures::{self, Uploader};
use glam::Vec4;
use moonrig_core::error::Result;
use moonrig_core::rig::{Alpha, Image, Material, Model, Surface, Texture};
use moonrig_runtime::import::pictures::pixels;
use rayon::prelude::*;
use std::collections::HashMap;
use wgpu::{BindGroup, BindingResource};

/// Which of the maps hold colours rather than data.
const SRGB: [bool; MAPS] = [true, false, false, false, true, true, true, true, true, false, false];
/// A blended surface casts a shadow where it is at least this opaque.
const BLEND_SHADOW_CUTOFF: f32 = 0.5;

/// What a pipeline is specialised to: the `override` constants of mesh.wgsl.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features {
    maps: [bool; MAPS],
    normals: bool,
    tangents: bool,
    toon: bool,
    /// Whether MToon draws an outline round it. This adds a draw, and is no constant of the shader's.
    pub inked: bool,
    pub cutout: bool,
    pub blend: bool,
    /// Whether a blended surface writes depth. This sets the pipeline's depth state, and is no constant of the
    /// shader's.
    pub blend_writes_depth: bool,
}

impl Features {
    pub const ALL: Self = Self {
        maps: [true; MAPS],
        normals: true,
        tangents: true,
        toon: true,
        inked: false,
        cutout: true,
        blend: true,
        blend_writes_depth: false,
    };

    pub fn new(material: &Material, surface: &Surface) -> Self {
        let normals = !surface.normals.is_empty();
        Self {
            maps: maps_of(material).map(|map| map.is_some()),
            toon: material.toon.is_some(),
            inked: normals && material.toon.as_ref().is_some_and(|toon| toon.outline_widths != [0.0; 2]),
            normals,
            tangents: normals && !surface.tangents.is_empty() && material.normal_texture.is_some(),
            cutout: matches!(material.alpha, Alpha::Cutoff(_)),
            blend: material.alpha == Alpha::Blend,
            blend_writes_depth: material.blend_writes_depth,
        }
    }

    /// Keeps only the features that decide the shape of a shadow or a ghost.
    pub fn for_shadow(self) -> Self {
        let cutout = self.cutout || self.blend;
        Self { maps: std::array::from_fn(|map| map == 0 && cutout && self.maps[0]), cutout, ..Self::default() }
    }

    pub fn constants(self) -> [(&'static str, bool); 16] {
        [
            ("mr_color_map", self.maps[0]),
            ("mr_metallic_roughness_map", self.maps[1]),
            ("mr_normal_map", self.maps[2]),
            ("mr_occlusion_map", self.maps[3]),
            ("mr_emissive_map", self.maps[4]),
            ("mr_shade_map", self.maps[5]),
            ("mr_glow_map", self.maps[6]),
            ("mr_matcap_map", self.maps[7]),
            ("mr_rim_map", self.maps[8]),
            ("mr_ink_map", self.maps[9]),
            ("mr_shift_map", self.maps[10]),
            ("mr_toon", self.toon),
            ("mr_normals", self.normals),
            ("mr_tangents", self.tangents),
            ("mr_cutout", self.cutout),
            ("mr_blend", self.blend),
        ]
    }
}

/// A material on the device.
pub struct GpuMaterial {
    pub group: BindGroup,
    maps: Vec<(wgpu::TextureView, wgpu::Sampler)>,
}

impl GpuMaterial {
    /// Makes a bind group with this material's images and the numbers of `changed`, for one frame.
    pub fn group_for(&self, gpu: &Gpu, layouts: &Layouts, changed: &Material) -> Result<BindGroup> {
        bind(gpu, layouts, changed, &self.maps)
    }
}

/// The texel that stands in for each of a material's textures, where its image is damaged.
const NEUTRAL: [[u8; 4]; MAPS] =
    [WHITE, WHITE, [128, 128, 255, 255], WHITE, BLACK, WHITE, BLACK, BLACK, WHITE, WHITE, BLACK];
const WHITE: [u8; 4] = [255; 4];
const BLACK: [u8; 4] = [0, 0, 0, 255];

/// Lists a material's textures in the order of their bindings.
fn maps_of(material: &Material) -> [Option<Texture>; MAPS] {
    let mut maps = material.textures().into_iter().chain(material.toon.iter().flat_map(|toon| toon.textures));
    std::array::from_fn(|_| maps.next().flatten())
}

/// Uploads each of a model's materials. They share images and samplers.
pub fn upload(gpu: &Gpu, layouts: &Layouts, uploader: &mut Uploader, model: &Model) -> Result<Vec<GpuMaterial>> {
    let decode = |image: &Image| Some(Image::of_pixels(image.width, image.height, pixels(image).ok()?.into_owned()));
    let images: Vec<Option<Image>> = model.images.par_iter().map(decode).collect();
    let mut views = HashMap::new();
    let mut samplers = HashMap::new();
    let unused = gpu.device.create_sampler(&Default::default());
    let upload_one = |material: &Material| {
        let mut bound = Vec::new();
        for ((map, srgb), neutral) in maps_of(material).into_iter().zip(SRGB).zip(NEUTRAL) {
            let Some(map) = map else {
                bound.push((uploader.blank.clone(), unused.clone()));
                continue;
            };
            let view = match &images[map.image] {
                Some(image) => {
                    views.entry((map.image, srgb)).or_insert_with(|| uploader.upload(gpu, image, srgb)).clone()
                }
                None => uploader.upload(gpu, &Image::of_pixels(1, 1, neutral.into()), srgb),
            };
            let sampler = samplers.entry((map.wrap, map.nearest)).or_insert_with(|| textures::sampler(gpu, &map));
            bound.push((view, sampler.clone()));
        }
        Ok(GpuMaterial { group: bind(gpu, layouts, material, &bound)?, maps: bound })
    };
    model.materials.iter().map(upload_one).collect()
}

fn bind(
    gpu: &Gpu,
    layouts: &Layouts,
    material: &Material,
    bound: &[(wgpu::TextureView, wgpu::Sampler)],
) -> Result<BindGroup> {
    let uniform = GrowableBuffer::holding(gpu, "materials", wgpu::BufferUsages::UNIFORM, &uniform(material))?;
    let maps = bound
        .iter()
        .flat_map(|(view, sampler)| [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]);
    Ok(bindings::group(gpu, &layouts.material, [uniform.as_entire_binding()].into_iter().chain(maps)))
}

/// Packs `MrMaterial` of mesh.wgsl.
fn uniform(material: &Material) -> Vec<Vec4> {
    let cutoff = if let Alpha::Cutoff(cutoff) = material.alpha { cutoff } else { BLEND_SHADOW_CUTOFF };
    let [metallic, roughness] = [material.metallic, material.roughness].map(|factor| factor.clamp(0.0, 1.0));
    let factors = Vec4::new(metallic, roughness, material.normal_scale, material.occlusion_strength);
    let mapping = |map: Texture| {
        let rows = glam::Mat3::from(map.uv_transform).transpose();
        [rows.x_axis.extend(map.uv_set as f32), rows.y_axis.extend(0.0)]
    };
    let mut rows = vec![material.color, material.emissive.extend(cutoff), factors];
    rows.extend(maps_of(material).into_iter().flat_map(|map| map.map(mapping).unwrap_or_default()));
    rows.push(Vec4::splat(material.unlit.into()));
    let toon = material.toon.as_deref().cloned().unwrap_or_default();
    let [shift, shift_scale] = toon.shading_shift;
    let numbers = [shift, shift_scale, toon.shading_toony, toon.rim_power, toon.rim_lift, toon.outline_lighting_mix];
    rows.extend(toon.colors.iter().zip(numbers).map(|(color, number)| color.extend(number)));
    rows.push(Vec4::new(toon.outline_widths[0], toon.outline_widths[1], 0.0, 0.0));
    rows
}
