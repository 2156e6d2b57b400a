//! Textures, embedded or near the model, each decoded once. Any fault here is a warning.

use super::{ModelFiles, Warnings, numbers};
use crate::import::{pictures::Pictures, text};
use glam::{Affine2, EulerRot, Vec2};
use indexmap::IndexSet;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::rig::{Texture, Wrap};
use std::{collections::HashMap, path::Path};
use ufbx::{MaterialMap, Scene, WrapMode};

/// Each search may try dozens of paths.
const MAX_SEARCHES: usize = 1024;

pub struct Textures<'a, 'f> {
    pub pictures: Pictures,
    scene: &'a Scene,
    /// The model's file name without its extension.
    stem: String,
    files: ModelFiles<'f>,
    warnings: &'a mut Warnings,
    /// By the scene's texture file, or by texture where that has no file: its place in `images`.
    decoded: HashMap<(bool, u32), Result<usize>>,
    /// By the name of a UV set, its place in the first mesh that has it.
    uv_sets: HashMap<&'a str, usize>,
}

impl<'a, 'f> Textures<'a, 'f> {
    pub fn new(scene: &'a Scene, file: &str, files: ModelFiles<'f>, warnings: &'a mut Warnings) -> Self {
        let stem = Path::new(file).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let sets = scene.meshes.iter().rev().flat_map(|mesh| mesh.uv_sets.iter().enumerate());
        let uv_sets = sets.map(|(index, set)| (&*set.name, index)).collect();
        Self { pictures: Pictures::default(), scene, stem, files, warnings, decoded: HashMap::new(), uv_sets }
    }

    /// Of a layered or procedural texture, the first picture is used.
    pub fn get(&mut self, map: &MaterialMap) -> Option<Texture> {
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
            let place = self.decode(source);
            self.decoded.insert(key, place);
        }
        self.decoded[&key].clone()
    }

    fn decode(&mut self, source: &ufbx::Texture) -> Result<usize> {
        // The raw names, since older exporters write accents as Latin-1.
        let written = [&source.raw_relative_filename, &source.raw_absolute_filename];
        let written = written.map(|path| text::decode(path).replace('\\', "/"));
        let name = written.iter().map(|path| last_parts(path, 1)).find(|name| !name.is_empty());
        let name = name.unwrap_or(&source.element.name);
        // A picture that several textures use is embedded with only one of them.
        let shared = self.scene.texture_files.get(source.file_index as usize).map(|file| &file.content);
        if let Some(content) = [&source.content].into_iter().chain(shared).find(|content| !content.is_empty()) {
            return self.pictures.add(content).map_err(|error| error.context(format!("'{name}'")));
        }
        if self.decoded.len() >= MAX_SEARCHES {
            bail!("the model names more than the limit of {MAX_SEARCHES} texture files");
        }
        let mut fault = None;
        for path in places(&written, &self.stem) {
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

/// Where a picture may lie, the likeliest first. The paths in the file are mostly those of its author's machine.
fn places(written: &[String; 2], stem: &str) -> IndexSet<String> {
    let written = written.iter().filter(|path| !last_parts(path, 1).is_empty());
    let mut places = IndexSet::new();
    for path in written {
        let name = last_parts(path, 1);
        places.extend([path.as_str(), last_parts(path, 2).trim_start_matches('/')].map(str::to_owned));
        // The second is for a picture that has been converted, as a warning advises.
        let converted = format!("{}.png", name.rsplit_once('.').map_or(name, |(stem, _)| stem));
        for name in [name, &converted] {
            let folders = ["", &format!("{stem}.fbm/"), "textures/", "Textures/", "../textures/", "../Textures/"];
            places.extend(folders.map(|folder| format!("{folder}{name}")));
        }
    }
    places
}

fn last_parts(path: &str, count: usize) -> &str {
    path.rmatch_indices('/').nth(count - 1).map_or(path, |(slash, _)| &path[slash + 1..])
}

/// The file's transform is for a v that points up.
fn uv_transform(source: &ufbx::Texture) -> Affine2 {
    let placed = numbers::transform(&source.uv_transform);
    let angle = placed.rotation.to_euler(EulerRot::ZYX).0;
    let placed = Affine2::from_scale_angle_translation(placed.scale.truncate(), angle, placed.translation.truncate());
    let flip = Affine2::from_scale_angle_translation(Vec2::new(1.0, -1.0), 0.0, Vec2::Y);
    Some(flip * placed * flip).filter(|all| source.has_uv_transform && all.is_finite()).unwrap_or(Affine2::IDENTITY)
}
