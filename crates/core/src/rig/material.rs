//! Surface descriptions, after glTF's metallic-roughness model. Colours are linear.

use glam::{Affine2, Vec3, Vec4};

/// A decoded picture: 8-bit RGBA, top row first.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    pub pixels: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    Repeat,
    Mirror,
    Clamp,
}

/// One use of an image by a material.
#[derive(Clone, Copy, Debug)]
pub struct Texture {
    /// Indexes the model's images.
    pub image: usize,
    /// 0 or 1.
    pub uv_set: usize,
    pub uv_transform: Affine2,
    pub wrap: [Wrap; 2],
    /// Magnify without filtering, as pixel art wants.
    pub nearest: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Alpha {
    Opaque,
    /// Fragments with less alpha than this are cut out.
    Cutoff(f32),
    Blend,
}

#[derive(Clone, Debug)]
pub struct Material {
    /// May be empty.
    pub name: String,
    pub color: Vec4,
    pub color_texture: Option<Texture>,
    pub metallic: f32,
    pub roughness: f32,
    /// Roughness in green, metalness in blue.
    pub metallic_roughness_texture: Option<Texture>,
    pub normal_texture: Option<Texture>,
    pub normal_scale: f32,
    pub occlusion_texture: Option<Texture>,
    pub occlusion_strength: f32,
    pub emissive: Vec3,
    pub emissive_texture: Option<Texture>,
    pub alpha: Alpha,
    /// A blended surface hides what is drawn behind it later, as a solid one always does.
    pub blend_writes_depth: bool,
    /// Moves it from its alpha mode's place in the order of drawing. See [`Self::render_queue`].
    pub render_queue_offset: i32,
    pub double_sided: bool,
    pub unlit: bool,
}

impl Material {
    /// Its place in the order of drawing, lowest first, by Unity's numbers, which VRM uses.
    pub fn render_queue(&self) -> i32 {
        let base = match self.alpha {
            Alpha::Opaque => 2000,
            Alpha::Cutoff(_) => 2450,
            Alpha::Blend if self.blend_writes_depth => 2501,
            Alpha::Blend => 3000,
        };
        base + self.render_queue_offset
    }
}

impl Default for Material {
    /// Light grey clay, which shows shape better than glTF's default of rough white metal.
    fn default() -> Self {
        Self {
            name: String::new(),
            color: Vec4::new(0.7, 0.7, 0.7, 1.0),
            color_texture: None,
            metallic: 0.0,
            roughness: 0.7,
            metallic_roughness_texture: None,
            normal_texture: None,
            normal_scale: 1.0,
            occlusion_texture: None,
            occlusion_strength: 1.0,
            emissive: Vec3::ZERO,
            emissive_texture: None,
            alpha: Alpha::Opaque,
            blend_writes_depth: false,
            render_queue_offset: 0,
            double_sided: false,
            unlit: false,
        }
    }
}
