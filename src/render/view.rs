//! A camera at one picture size: its projection, and the uniforms that the shaders read.

use super::camera::Camera;
use super::hull::corners;
use super::shadow::{KEY_DIRECTION, ShadowFit};
use glam::{Mat4, UVec2, Vec2, Vec3, Vec4};
use moonrig_core::math::Bounds;

pub struct View<'a> {
    camera: &'a Camera,
    size: Vec2,
    lens: Vec2,
    near: f32,
    /// The matrix to clip space from world positions relative to the eye. Depth is reversed and has no far plane, so it
    /// suits any scale.
    to_clip: Mat4,
}

impl<'a> View<'a> {
    pub fn new(camera: &'a Camera, size: [u32; 2]) -> Self {
        let size = UVec2::from(size).as_vec2();
        let lens = camera.lens(size.x / size.y);
        let near = camera.distance / 200.0;
        let projection =
            glam::camera::rh::proj::directx::perspective_infinite_reverse(2.0 * lens.y.atan(), lens.x / lens.y, near);
        Self { camera, size, lens, near, to_clip: projection * Mat4::from_quat(camera.rotation().inverse()) }
    }

    /// Projects a world position to pixels from the top left corner. Returns `None` behind the camera.
    pub fn project(&self, point: Vec3) -> Option<Vec2> {
        let clip = self.to_clip * (point - self.camera.eye()).extend(1.0);
        (clip.w > self.near).then(|| (Vec2::new(clip.x, -clip.y) / clip.w + 1.0) / 2.0 * self.size)
    }

    pub fn eye(&self) -> Vec3 {
        self.camera.eye()
    }

    /// Frustum culling: returns false if neither a box nor its shadow on the way to the floor can be in the picture.
    pub fn may_show(&self, bounds: Bounds) -> bool {
        // A hull is close and not strict, and a shadow's edge is soft.
        let margin = 0.15 * bounds.size().max_element();
        let eye = self.eye();
        let padded = corners(Bounds { min: bounds.min - margin, max: bounds.max + margin });
        let shadow = padded.map(|corner| corner - KEY_DIRECTION * (corner.y.max(0.0) / KEY_DIRECTION.y));
        let sides_outside = |point: &Vec3| {
            let clip = self.to_clip * (*point - eye).extend(1.0);
            Vec4::new(clip.x, -clip.x, clip.y, -clip.y).cmpgt(Vec4::splat(clip.w)).bitmask()
        };
        !bounds.is_empty()
            && padded.iter().chain(&shadow).map(sides_outside).fold(0b1111, |all, sides| all & sides) == 0
    }

    /// The left, top, width and height of the pixels that a box may cover.
    pub fn scissor(&self, bounds: Bounds) -> [u32; 4] {
        let (mut min, mut max) = (self.size, Vec2::ZERO);
        for corner in corners(bounds).map(|corner| self.project(corner)) {
            min = min.min(corner.unwrap_or(Vec2::ZERO));
            max = max.max(corner.unwrap_or(self.size));
        }
        let (min, max) = (min.floor().as_uvec2(), max.min(self.size).ceil().as_uvec2());
        let size = max.saturating_sub(min);
        [min.x, min.y, size.x, size.y]
    }

    /// Packs `Scene` of contract.wgsl, for a largest instance that is `size` metres across.
    pub fn scene_uniform(&self, size: f32) -> [Vec4; 6] {
        let grid = 10f32.powf((size / 2.0).log10().round());
        let [forward, right, up] =
            [Vec3::NEG_Z, Vec3::X, Vec3::Y].map(|axis| (self.camera.rotation() * axis).extend(0.0));
        let key = KEY_DIRECTION.normalize().extend(0.0);
        [self.camera.eye().extend(size), self.camera.focus.extend(grid), forward, right, up, key]
    }

    /// Packs `MrFrame` of frame.wgsl.
    pub fn frame_uniform(&self, shadow: &ShadowFit, has_floor: bool) -> Vec<Vec4> {
        let matrices = [self.to_clip, shadow.projection(self.camera.eye())];
        let columns = matrices.into_iter().flat_map(|matrix| [0, 1, 2, 3].map(|column| matrix.col(column)));
        columns
            .chain([
                self.lens.extend(self.near).extend(shadow.texel),
                shadow.used.extend(self.size.x).extend(self.size.y),
                Vec4::X * f32::from(has_floor),
            ])
            .collect()
    }
}
