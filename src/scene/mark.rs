//! Lines, points and names that are drawn over the picture.

use super::RenderInstance;
use crate::math::srgb_to_linear;
use crate::rig::Model;
use glam::{Vec3, Vec4};
use std::sync::Arc;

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

/// Words beside a point in the world. Only the window shows them, and it leaves out any that an earlier one is in the way of.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub at: Vec3,
    pub text: Arc<str>,
}

/// The linear, opaque colour of `0xrrggbb`.
pub fn srgb(code: u32) -> Vec4 {
    let [_, red, green, blue] = code.to_be_bytes().map(|byte| srgb_to_linear(f32::from(byte) / 255.0));
    Vec4::new(red, green, blue, 1.0)
}

impl Model {
    /// As `0xrrggbb`: blue on a humanoid's left, orange on its right, and otherwise ivory.
    pub fn side_color(&self, joint: usize) -> u32 {
        let role_of = |joint| self.humanoid.roles().find(|(_, own)| *own == joint).map(|(role, _)| role);
        match self.skeleton.ancestry(joint).find_map(role_of).and_then(|role| role.split('_').next()) {
            Some("left") => 0x59b0ff,
            Some("right") => 0xff9a3d,
            _ => 0xfff3d6,
        }
    }
}

impl RenderInstance {
    /// A line from each joint of the body to its parent and a dot on it, outlined to show against any colour.
    pub fn skeleton_lines(&self) -> Vec<DebugLine> {
        let (body, joints) = (&self.model.landmarks().body, self.model.skeleton.joints());
        let mut colors = vec![None; joints.len()];
        body.iter().for_each(|&joint| colors[joint] = Some(srgb(self.model.side_color(joint))));
        let mut marks = Vec::new();
        for (joint, color) in colors.iter().enumerate().filter_map(|(joint, color)| Some((joint, (*color)?))) {
            let parent = joints[joint].parent.filter(|parent| colors[*parent].is_some());
            marks
                .extend(parent.map(|parent| {
                    DebugLine::line(self.joint_position(parent), self.joint_position(joint), color, 1.8)
                }));
            marks.push(DebugLine::point(self.joint_position(joint), color, 4.5));
        }
        outlined(marks)
    }
}

/// Puts a dark edge behind marks.
pub fn outlined(marks: Vec<DebugLine>) -> Vec<DebugLine> {
    let edge =
        |mark: &DebugLine| DebugLine { color: [0.0, 0.0, 0.0, 0.75 * mark.color[3]], width: mark.width + 2.0, ..*mark };
    marks.iter().map(edge).chain(marks.iter().copied()).collect()
}
