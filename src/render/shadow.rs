//! Fits the key light's shadow map around the instances. A texel keeps its size and its position in the world as they
//! move, so edges neither crawl nor change their softness.

use super::Camera;
use super::hull::corners;
use glam::{Mat3, Mat4, Vec2, Vec3};
use moonrig_core::math::Bounds;

/// The direction towards the key light: high, in front of a character and at its right.
pub const KEY_DIRECTION: Vec3 = Vec3::new(-0.4, 0.86, 0.5);
const TEXELS_ACROSS_CHARACTER: f32 = 600.0;
const SMALLEST_SIDE: u32 = 1024;

pub struct ShadowFit {
    /// Metres across one texel.
    pub texel: f32,
    /// Texels along a side of the map.
    pub side: u32,
    /// The fraction of the map's width and height, about its centre, that can hold a shadow.
    pub used: Vec2,
    /// The centre of the map, in the light's space.
    centre: Vec3,
    depth: f32,
}

impl ShadowFit {
    /// Fits the map around `casters`, which is in world space. `size` is the diagonal of the largest instance, in
    /// metres.
    pub fn new(casters: Bounds, size: f32, camera: &Camera, largest_side: u32) -> Self {
        let casters = if casters.is_empty() { Bounds::around([camera.focus]) } else { casters };
        let to_light = to_light();
        let Bounds { min, max } = Bounds::around(corners(casters).map(|corner| to_light * corner));
        // Instances far outside the view must not blur the shadows of those in it.
        let reach = Vec3::splat(3.0 * camera.distance + size).with_z(f32::INFINITY);
        let focus = to_light * camera.focus;
        let within = |point: Vec3| point.max(focus - reach).min(focus + reach);
        let (min, max) = (within(min), within(max));

        let finest = size / TEXELS_ACROSS_CHARACTER;
        // The margin covers the filter, and what the instances' boxes leave out.
        let extent = (max - min).truncate() * 1.05 + 0.1 * size;
        let texels = (extent.max_element() / finest).max(SMALLEST_SIDE as f32).log2().ceil().exp2();
        let side = texels.min(largest_side as f32);
        let texel = finest * texels / side;
        Self {
            texel,
            side: side as u32,
            used: extent / (texel * side),
            centre: (min.midpoint(max) / texel).round() * texel,
            depth: max.z - min.z + 2.0 * size,
        }
    }

    /// The matrix to the map's clip space, from world positions relative to `origin`.
    pub fn projection(&self, origin: Vec3) -> Mat4 {
        let half = self.texel * self.side as f32 / 2.0;
        let lens = glam::camera::rh::proj::directx::orthographic(
            -half,
            half,
            -half,
            half,
            -self.depth / 2.0,
            self.depth / 2.0,
        );
        lens * Mat4::from_mat3_translation(to_light(), to_light() * origin - self.centre)
    }
}

fn to_light() -> Mat3 {
    glam::camera::rh::view::look_to_mat3(-KEY_DIRECTION.normalize(), Vec3::Y)
}
