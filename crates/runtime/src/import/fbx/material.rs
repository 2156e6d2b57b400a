//! Converts FBX materials and finds their textures. Any fault in a texture is a warning, and never fails the import.

use super::{ModelFiles, Warnings, saturate, to_transform};
use crate::import::pictures::Images;
use crate::import::text;
use glam::{Affine2, EulerRot, Vec2, Vec3};
use indexmap::IndexSet;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::rig::{Alpha, Material, Texture, Wrap};
use std::collections::HashMap;
use std::path::Path;
use ufbx::{MaterialMap, Scene, WrapMode};

/// The least roughness of a Phong material. Its exponent says little without its specular colour, and exporters'
/// defaults would look wet.
const LEAST_PHONG_ROUGHNESS: f32 = 0.5;

/// Converts a material of any shading model to the nearest metallic-roughness one.
pub fn material(source: &ufbx::Material, textures: &mut Textures) -> Material {
    let maps = &source.pbr;
    let plain = Material::default();
    let color_texture = textures.get(&maps.base_color);
    // A texture replaces the colour. The colour under a missing texture is often black, so the default is used.
    let color = match (&color_texture, color(&maps.base_color)) {
        (Some(_), _) => Vec3::ONE,
        (None, Some(color)) if maps.base_color.texture.is_none() => color * number(&maps.base_factor).unwrap_or(1.0),
        (None, _) => plain.color.truncate(),
    };
    let is_physical = source.features.pbr.enabled;
    let untextured = |map: &MaterialMap| if map.texture.is_none() { number(map) } else { None };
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
        metallic: if is_physical { untextured(&maps.metalness).unwrap_or(0.0) } else { 0.0 },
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
    map.has_value.then(|| saturate(map.value_vec4.x))
}

fn color(map: &MaterialMap) -> Option<Vec3> {
    let value = map.value_vec4;
    map.has_value.then(|| [value.x, value.y, value.z].map(saturate).into())
}

/// Finds a material's alpha mode and opacity. Exporters disagree on what `TransparencyFactor` means, but agree on
/// `Opacity`.
fn transparency(source: &ufbx::Material) -> (Alpha, f32) {
    let maps = [&source.pbr.opacity, &source.fbx.transparency_color, &source.fbx.transparency_factor];
    if maps.iter().any(|map| map.texture.is_some()) {
        // This is hair or lashes, whose outline is in the colour texture's alpha.
        return (Alpha::Cutoff(0.5), 1.0);
    }
    let written = || ufbx::find_prop(&source.element.props, "Opacity").map(|prop| saturate(prop.value_vec4.x));
    match number(&source.pbr.opacity).or_else(written) {
        // Nobody means a character to be invisible.
        Some(opacity) if opacity > 0.0 && opacity < 0.99 => (Alpha::Blend, opacity),
        _ => (Alpha::Opaque, 1.0),
    }
}

/// The most texture files that are searched for. Each search may try dozens of paths.
const MAX_SEARCHES: usize = 1024;

/// Finds textures, embedded or near the model, and decodes each once.
pub struct Textures<'a, 'f> {
    pub pictures: Images,
    scene: &'a Scene,
    /// The model's file name without its extension.
    stem: String,
    files: ModelFiles<'f>,
    warnings: &'a mut Warnings,
    /// Each decoded image's index in `pictures`. The key is the scene's texture file or, where a texture has none, the
    /// texture.
    decoded: HashMap<(bool, u32), Result<usize>>,
    /// Each named UV set's index in the first mesh that has it.
    uv_sets: HashMap<&'a str, usize>,
}

impl<'a, 'f> Textures<'a, 'f> {
    pub fn new(scene: &'a Scene, file: &str, files: ModelFiles<'f>, warnings: &'a mut Warnings) -> Self {
        let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let sets = scene.meshes.iter().rev().flat_map(|mesh| mesh.uv_sets.iter().enumerate());
        let uv_sets = sets.map(|(index, set)| (&*set.name, index)).collect();
        Self { pictures: Images::default(), scene, stem, files, warnings, decoded: HashMap::new(), uv_sets }
    }

    /// Loads a map's texture, or warns and returns `None`. A layered or procedural texture gives its first image.
    fn get(&mut self, map: &MaterialMap) -> Option<Texture> {
        let texture = self.texture(map.texture.as_ref()?.file_textures.first()?);
        texture.map_err(|error| self.warnings.add(format!("a texture is left out: {}", error.message()))).ok()
    }

    fn texture(&mut self, source: &ufbx::Texture) -> Result<Texture> {
        let uv_set = self.uv_sets.get(&*source.uv_set).copied().unwrap_or(0);
        if uv_set > 1 {
            bail!("'{}' uses UV set {uv_set}; move it to set 0 or 1", source.element.name);
        }
        let wrap = |mode| if mode == WrapMode::Clamp { Wrap::Clamp } else { Wrap::Repeat };
        let wrap = [wrap(source.wrap_u), wrap(source.wrap_v)];
        Ok(Texture { image: self.image(source)?, uv_set, uv_transform: uv_transform(source), wrap, nearest: false })
    }

    fn image(&mut self, source: &ufbx::Texture) -> Result<usize> {
        let key = (source.has_file, if source.has_file { source.file_index } else { source.element.typed_id });
        if !self.decoded.contains_key(&key) {
            let image = self.decode(source);
            self.decoded.insert(key, image);
        }
        self.decoded[&key].clone()
    }

    fn decode(&mut self, source: &ufbx::Texture) -> Result<usize> {
        // The raw names are used, since older exporters write accents as Latin-1.
        let written = [&source.raw_relative_filename, &source.raw_absolute_filename];
        let written = written.map(|path| text::decode(path).replace('\\', "/"));
        let name = written.iter().map(|path| last_parts(path, 1)).find(|name| !name.is_empty());
        let name = name.unwrap_or(&source.element.name);
        // An image that several textures use is embedded with only one of them.
        let shared = self.scene.texture_files.get(source.file_index as usize).map(|file| &file.content);
        if let Some(content) = [&source.content].into_iter().chain(shared).find(|content| !content.is_empty()) {
            return self.pictures.add(content).map_err(|error| error.context(format!("'{name}'")));
        }
        if self.decoded.len() >= MAX_SEARCHES {
            bail!("the model names more than the limit of {MAX_SEARCHES} texture files");
        }
        let mut fault = None;
        for path in search_paths(&written, &self.stem) {
            match self.files.bytes(&path).map(|bytes| self.pictures.add(&bytes)) {
                Ok(Ok(image)) => return Ok(image),
                Ok(Err(error)) => fault = fault.or(Some(error.context(format!("'{path}'")))),
                Err(_) => {}
            }
        }
        let advice = "put it beside the model or in a folder 'textures' there, or export with textures embedded";
        Err(fault.unwrap_or_else(|| Error::new(format!("'{name}' was not found; {advice}"))))
    }
}

/// Lists the paths at which an image may lie, the likeliest first. The paths in the file are mostly those of its
/// author's machine.
fn search_paths(written: &[String; 2], stem: &str) -> IndexSet<String> {
    let written = written.iter().filter(|path| !last_parts(path, 1).is_empty());
    let mut search_paths = IndexSet::new();
    for path in written {
        let name = last_parts(path, 1);
        search_paths.extend([path.as_str(), last_parts(path, 2).trim_start_matches('/')].map(str::to_owned));
        // The PNG name finds an image that has been converted, as a warning advises.
        let converted = format!("{}.png", name.rsplit_once('.').map_or(name, |(stem, _)| stem));
        for name in [name, &converted] {
            let folders = ["", &format!("{stem}.fbm/"), "textures/", "Textures/", "../textures/", "../Textures/"];
            search_paths.extend(folders.map(|folder| format!("{folder}{name}")));
        }
    }
    search_paths
}

fn last_parts(path: &str, count: usize) -> &str {
    path.rmatch_indices('/').nth(count - 1).map_or(path, |(slash, _)| &path[slash + 1..])
}

/// Converts a texture's UV transform, which in the file is for a v that points up.
fn uv_transform(source: &ufbx::Texture) -> Affine2 {
    let stated = to_transform(&source.uv_transform);
    let angle = stated.rotation.to_euler(EulerRot::ZYX).0;
    let affine = Affine2::from_scale_angle_translation(stated.scale.truncate(), angle, stated.translation.truncate());
    let flip = Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
    let flipped = flip * affine * flip;
    if source.has_uv_transform && flipped.is_finite() { flipped } else { Affine2::IDENTITY }
}
