//! Textures, and the images that materials use, each decoded once. Any fault here is a warning.

use super::schema::{self, TextureUse, entry, label};
use super::{ModelFiles, Warnings, accessor::Data};
use crate::import::pictures::Pictures;
use glam::{Affine2, Vec2};
use moonrig_core::error::{Result, bail};
use moonrig_core::rig::{Texture, Wrap};
use std::{borrow::Cow, collections::HashMap};

const NEAREST: u32 = 9728;
const CLAMP: u32 = 33071;
const MIRROR: u32 = 33648;
const KTX2_MARK: &[u8] = b"\xabKTX 20";
const KTX2_ADVICE: &str = "KTX2 (KHR_texture_basisu) is not read; export the images as PNG, JPEG or WebP";

pub struct Textures<'a, 'f> {
    pub pictures: Pictures,
    data: &'a Data<'a>,
    files: ModelFiles<'f>,
    warnings: &'a mut Warnings,
    /// By the file's image, its place in `images`.
    decoded: HashMap<usize, Result<usize>>,
}

impl<'a, 'f> Textures<'a, 'f> {
    pub fn new(data: &'a Data<'a>, files: ModelFiles<'f>, warnings: &'a mut Warnings) -> Self {
        Self { pictures: Pictures::default(), data, files, warnings, decoded: HashMap::new() }
    }

    pub fn get(&mut self, wanted: &Option<TextureUse>) -> Option<Texture> {
        let texture = self.texture(wanted.as_ref()?);
        texture.map_err(|error| self.warnings.add(format!("a texture is left out: {}", error.message()))).ok()
    }

    fn texture(&mut self, wanted: &TextureUse) -> Result<Texture> {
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
            let place = self.decode(source).map_err(|error| error.context(label("image", index, &source.name)));

            self.decoded.insert(index, place);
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
