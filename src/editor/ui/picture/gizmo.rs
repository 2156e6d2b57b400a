//! Gizmos: a dot for each handle, and on the chosen one an arrow for each part that is a literal.

use super::Lens;
use super::handles::Handle;
use crate::editor::ui::Command;
use crate::view::{Frame, Label, outlined};
use egui::{CursorIcon, PointerButton, Pos2, Response, Ui};
use glam::{Vec3, Vec4};
use moonrig_core::scene::{DebugLine, srgb};

/// The length of an arrow, in points.
const ARROW: f32 = 64.0;
/// The pointer is on a dot or an arrow within this many points of it.
const REACH: f32 = 9.0;
const AXES: [u32; 3] = [0xff5555, 0x55e070, 0x5c9dff];
const DOT: u32 = 0xffc857;

#[derive(Default)]
pub(super) struct Gizmo {
    /// This frame's handles, each with the metres that one point covers there.
    handles: Vec<(Handle, f32)>,
    /// The name of the handle that has arrows.
    chosen: Option<String>,
    hovered: Option<Grip>,
    held: Option<Held>,
}

/// A handle by its index, and one of its arrows or else its dot.
#[derive(Clone, Copy, PartialEq)]
struct Grip {
    handle: usize,
    axis: Option<usize>,
}

struct Held {
    /// The handle as it was when the drag began.
    handle: Handle,
    axis: Option<usize>,
    /// The normal of the plane that the pointer moves in.
    normal: Vec3,
    /// Where the pointer first was in that plane.
    start: Vec3,
}

impl Gizmo {
    /// Takes this frame's handles and the pointer. Returns true if the pointer is the gizmo's.
    pub fn interact(
        &mut self,
        ui: &Ui,
        response: &Response,
        lens: &Lens,
        handles: Vec<Handle>,
        commands: &mut Vec<Command>,
    ) -> bool {
        let with_scale = |handle: Handle| {
            let scale = lens.metres_a_point(handle.position);
            (handle, scale)
        };
        self.handles = handles.into_iter().map(with_scale).collect();
        let (origin, is_down) = ui.input(|input| (input.pointer.press_origin(), input.pointer.primary_down()));
        self.hovered = response.hover_pos().filter(|_| !is_down).and_then(|pointer| self.grip_at(pointer, lens));
        if ui.input(|input| input.pointer.primary_pressed()) && response.contains_pointer() {
            self.held = origin.and_then(|origin| self.hold(origin, lens));
        }
        let was_held = self.held.is_some();
        self.held.take_if(|_| !is_down);
        if let Some((held, pointer)) = self.held.as_ref().zip(response.interact_pointer_pos())
            && response.dragged_by(PointerButton::Primary)
        {
            commands.extend(held.moved_to(pointer, lens));
        }
        if was_held || self.hovered.is_some() {
            ui.ctx().set_cursor_icon(if was_held { CursorIcon::Grabbing } else { CursorIcon::Grab });
        }
        was_held
    }

    fn has_arrows(&self, handle: &Handle) -> bool {
        self.chosen.as_ref() == Some(&handle.name) || handle.stays_level
    }

    /// Lists the arrows of the handle with this index, each with its axis and its tip.
    fn arrows(&self, index: usize) -> impl Iterator<Item = (usize, Vec3)> {
        let (handle, scale) = &self.handles[index];
        let axes = (0..3).filter(|axis| self.has_arrows(handle) && handle.parts[*axis].literal().is_some());
        axes.map(move |axis| (axis, handle.position + handle.axes.col(axis).normalize() * ARROW * scale))
    }

    fn grip_at(&self, pointer: Pos2, lens: &Lens) -> Option<Grip> {
        let mut near = Vec::new();
        for (index, (handle, _)) in self.handles.iter().enumerate() {
            let Some(middle) = lens.project(handle.position) else { continue };
            // A dot wins over the arrows that start in it.
            near.push((middle.distance(pointer) - REACH, middle.distance(pointer), Grip { handle: index, axis: None }));
            for (axis, tip) in self.arrows(index).filter_map(|(axis, tip)| Some((axis, lens.project(tip)?))) {
                let along =
                    ((pointer - middle).dot(tip - middle) / (tip - middle).length_sq().max(1.0)).clamp(0.0, 1.0);
                let distance = middle.lerp(tip, along).distance(pointer);
                near.push((distance, distance, Grip { handle: index, axis: Some(axis) }));
            }
        }
        near.into_iter()
            .filter(|(_, distance, _)| *distance < REACH)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(.., grip)| grip)
    }

    fn hold(&mut self, pointer: Pos2, lens: &Lens) -> Option<Held> {
        let Grip { handle, axis } = self.grip_at(pointer, lens)?;
        let handle = self.handles[handle].0.clone();
        self.chosen = Some(handle.name.clone());
        let sight = handle.position - lens.camera.eye();
        let normal = match axis {
            Some(axis) => sight.reject_from(handle.axes.col(axis)),
            None if handle.stays_level => Vec3::Y,
            None => sight,
        };
        let normal = normal.try_normalize()?;
        Some(Held { start: in_plane(pointer, lens, handle.position, normal)?, handle, axis, normal })
    }

    pub fn draw(&self, frame: &mut Frame) {
        let mut lines = Vec::new();
        for (index, (handle, scale)) in self.handles.iter().enumerate() {
            let color =
                |axis, code| if self.hovered == Some(Grip { handle: index, axis }) { Vec4::ONE } else { srgb(code) };
            for (axis, tip) in self.arrows(index) {
                let color = color(Some(axis), AXES[axis]);
                lines.extend([DebugLine::line(handle.position, tip, color, 2.5), DebugLine::point(tip, color, 8.0)]);
            }
            lines.push(DebugLine::point(
                handle.position,
                color(None, DOT),
                if self.has_arrows(handle) { 11.0 } else { 7.0 },
            ));
            if self.has_arrows(handle) || self.hovered.is_some_and(|grip| grip.handle == index) {
                // A label beside the dot would cover the arrows.
                let rise = if self.has_arrows(handle) { 0.6 * ARROW * scale } else { 0.0 };
                frame
                    .labels
                    .insert(0, Label { at: handle.position + rise * Vec3::Y, text: handle.name.as_str().into() });
            }
        }
        frame.debug_lines.extend(outlined(lines));
    }
}

impl Held {
    /// Returns the rewrite that puts the handle under the pointer.
    fn moved_to(&self, pointer: Pos2, lens: &Lens) -> Option<Command> {
        let Handle { parts, position, axes, .. } = &self.handle;
        let moved = in_plane(pointer, lens, *position, self.normal)? - self.start;
        let moved = axes.inverse() * self.axis.map_or(moved, |axis| moved.project_onto(axes.col(axis)));
        let change = |axis: usize| {
            // A part moves in round steps, of about what a few points of the screen can show.
            let unit = f64::from(3.0 * lens.metres_a_point(*position) / axes.col(axis).length());
            let step = 10f64.powf(unit.log10().round().max(-4.0));
            // Parts that are one literal move together, as near to the pointer as they can.
            let sharing = || (0..3).filter(|other| parts[*other].literal() == parts[axis].literal());
            let change = sharing().map(|other| moved[other]).sum::<f32>() / sharing().count() as f32;
            parts[axis].changed_to(parts[axis].value + (f64::from(change) / step).round() * step)
        };
        Some(Command::Rewrite((0..3).filter_map(change).collect()))
    }
}

/// Returns where the pointer's ray meets a plane, unless it only grazes it.
fn in_plane(pointer: Pos2, lens: &Lens, point: Vec3, normal: Vec3) -> Option<Vec3> {
    let (eye, ray) = (lens.camera.eye(), lens.ray(pointer));
    let distance = (point - eye).dot(normal) / ray.dot(normal);
    (ray.dot(normal).abs() > 0.02 && distance > 0.0).then(|| eye + ray * distance)
}
