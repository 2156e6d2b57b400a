//! Materials, after glTF's metallic-roughness model. Colours are linear.

use glam::{Affine2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

/// A picture. One from a file stays as it was stored until its pixels are asked for, since most commands draw nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// The width in pixels.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// The file, or the pixels themselves.
    pub bytes: Vec<u8>,
    /// Whether `bytes` is a file. If not, it is 8-bit RGBA, top row first.
    pub is_encoded: bool,
}

impl Image {
    /// A picture of 8-bit RGBA, top row first.
    pub fn of_pixels(width: u32, height: u32, pixels: Vec<u8>) -> Self {
        Self { width, height, bytes: pixels, is_encoded: false }
    }
}

/// Says how a texture is sampled outside the range 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Wrap {
    /// The image is tiled.
    Repeat,
    /// The image is tiled, with every other copy flipped.
    Mirror,
    /// The pixels at the edge extend outward.
    Clamp,
}

/// One use of an image by a material.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Texture {
    /// Indexes the model's images.
    pub image: usize,
    /// Which of a surface's two sets of texture coordinates is used: 0 or 1.
    pub uv_set: usize,
    /// The transform applied to the coordinates before sampling.
    pub uv_transform: Affine2,
    /// The wrapping along U and along V.
    pub wrap: [Wrap; 2],
    /// Magnify without filtering, as pixel art wants.
    pub nearest: bool,
}

/// Says what a material does with its alpha.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Alpha {
    /// Alpha is ignored.
    Opaque,
    /// Fragments with less alpha than this are cut out.
    Cutoff(f32),
    /// The surface is blended with what lies behind it.
    Blend,
}

/// Describes how a surface is shaded. Each factor multiplies its texture.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Material {
    /// The name in the file, which may be empty.
    pub name: String,
    /// The base colour, with alpha.
    pub color: Vec4,
    /// The base colour's texture.
    pub color_texture: Option<Texture>,
    /// How metallic it is, from 0 to 1.
    pub metallic: f32,
    /// How rough it is, from 0 to 1.
    pub roughness: f32,
    /// A texture with roughness in green and metalness in blue.
    pub metallic_roughness_texture: Option<Texture>,
    /// A normal map in tangent space.
    pub normal_texture: Option<Texture>,
    /// The factor on the normal map's X and Y.
    pub normal_scale: f32,
    /// A texture with ambient occlusion in red.
    pub occlusion_texture: Option<Texture>,
    /// How much of the occlusion applies, from 0 to 1.
    pub occlusion_strength: f32,
    /// The colour of the light that it gives off.
    pub emissive: Vec3,
    /// The emissive colour's texture.
    pub emissive_texture: Option<Texture>,
    /// The alpha mode.
    pub alpha: Alpha,
    /// A blended surface hides what is drawn behind it later, as a solid one always does.
    pub blend_writes_depth: bool,
    /// The shift from its alpha mode's position in the draw order. See [`Self::render_queue`].
    pub render_queue_offset: i32,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Whether it shows its base colour with no lighting.
    pub unlit: bool,
    /// How a VRM's MToon shades it. The fields above are then the nearest ordinary material, for whatever has no MToon.
    #[serde(skip)]
    pub toon: Option<Box<Toon>>,
}

/// The settings of VRM's MToon shading, as version 1.0 defines them.
#[derive(Clone, Debug, Default)]
pub struct Toon {
    /// The colours, in the order of [`ToonColor`].
    pub colors: [Vec3; 6],
    /// The textures of the shade, the emission, the matcap, the rim's mask, the outline's width and the shading shift.
    pub textures: [Option<Texture>; 6],
    /// What is added to the cosine of the light's angle, and the factor on its texture.
    pub shading_shift: [f32; 2],
    /// How sharp the edge of the shade is, from 0 to 1.
    pub shading_toony: f32,
    /// The exponent of the rim.
    pub rim_power: f32,
    /// How far the rim reaches in from the silhouette.
    pub rim_lift: f32,
    /// The outline's width in metres, and as a fraction of the picture's height. At most one is above 0.
    pub outline_widths: [f32; 2],
    /// How much the surface's own shading tints the outline, from 0 to 1.
    pub outline_lighting_mix: f32,
}

/// Names each of a [`Toon`]'s colours.
#[derive(Clone, Copy, Debug)]
pub enum ToonColor {
    /// The side that faces the light.
    Lit,
    /// The side that faces away.
    Shade,
    /// The light that it gives off.
    Emission,
    /// The factor on the matcap.
    Matcap,
    /// The parametric rim.
    Rim,
    /// The outline.
    Outline,
}

impl Material {
    /// Lists its textures: colour, metal and roughness, normal, occlusion and emissive.
    pub fn textures(&self) -> [Option<Texture>; 5] {
        [
            self.color_texture,
            self.metallic_roughness_texture,
            self.normal_texture,
            self.occlusion_texture,
            self.emissive_texture,
        ]
    }

    /// Returns its position in the draw order, lowest first, by Unity's numbers, which VRM uses.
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
            toon: None,
        }
    }
}
