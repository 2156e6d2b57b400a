//! Lines and points that are drawn over the picture.

use crate::math::srgb_to_linear;
use glam::{Vec3, Vec4};

/// A line with round ends, in world space. A point is a line of no length.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct DebugLine {
    pub from: Vec3,
    pub to: Vec3,
    /// Linear, with alpha.
    pub color: [f32; 4],
    /// Pixels.
    pub width: f32,
}

impl DebugLine {
    pub fn line(from: Vec3, to: Vec3, color: Vec4, width: f32) -> Self {
        Self { from, to, color: color.into(), width }
    }

    pub fn point(at: Vec3, color: Vec4, width: f32) -> Self {
        Self::line(at, at, color, width)
    }
}

/// The linear, opaque colour of `0xrrggbb`.
pub fn srgb(code: u32) -> Vec4 {
    let [_, red, green, blue] = code.to_be_bytes().map(|byte| srgb_to_linear(f32::from(byte) / 255.0));
    Vec4::new(red, green, blue, 1.0)
}
