//! What a scene carries only for a renderer: how each character is drawn, and debug lines. No pose depends on it.

use crate::math::srgb_to_linear;
use crate::modifier::Displacement;
use crate::rig::Skinning;
use glam::{Vec3, Vec4};
use std::sync::Arc;

/// How a model is drawn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Look {
    /// How joints' transforms are blended at a vertex.
    pub skinning: Skinning,
    /// Whether each of the model's parts is hidden. A part past the end of the list is shown.
    pub hidden: Arc<[bool]>,
    /// How its surfaces are shaded.
    pub finish: Finish,
    /// The vertex effect of a render instance. A character keeps its effect among its modifiers instead.
    pub effect: Option<Box<Displacement>>,
}

impl Look {
    /// Whether the model's part of this index is hidden.
    pub fn hides(&self, part: usize) -> bool {
        self.hidden.get(part) == Some(&true)
    }
}

/// How a model's surfaces are shaded.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Finish {
    /// With its own materials.
    #[default]
    Materials,
    /// See-through and shadowless, in this linear colour and opacity.
    Ghost(Vec4),
    /// Only a line around its shape, in this linear colour.
    Outline(Vec4),
    /// Coloured by this joint's skin weight at each vertex.
    Weights(usize),
}

/// A line with round ends, drawn over the picture. A point is a line of no length.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct DebugLine {
    /// One end, in the world.
    pub from: Vec3,
    /// The other end, in the world.
    pub to: Vec3,
    /// Its linear colour, with alpha.
    pub color: [f32; 4],
    /// Its width in pixels.
    pub width: f32,
}

impl DebugLine {
    /// A line between two points in the world.
    pub fn line(from: Vec3, to: Vec3, color: Vec4, width: f32) -> Self {
        Self { from, to, color: color.into(), width }
    }

    /// A dot at a point in the world.
    pub fn point(at: Vec3, color: Vec4, width: f32) -> Self {
        Self::line(at, at, color, width)
    }
}

/// The linear, opaque colour of `0xrrggbb`.
pub fn srgb(code: u32) -> Vec4 {
    let [_, red, green, blue] = code.to_be_bytes().map(|byte| srgb_to_linear(f32::from(byte) / 255.0));
    Vec4::new(red, green, blue, 1.0)
}
