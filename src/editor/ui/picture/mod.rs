//! The Picture tab: the scene, the pointer's control of the camera, selection and gizmos, and labels beside points.

mod gizmo;
mod handles;
mod pick;

use super::selection::Selection;
use super::theme::{BACKGROUND, TEXT};
use super::{Command, Status};
use crate::render::{Camera, View};
use crate::view::Frame;
use egui::epaint::ClippedShape;
use egui::{Color32, FontId, PointerButton, Pos2, Rect, Response, Sense, Shape, TextureId, Ui, Vec2, pos2, vec2};
use gizmo::Gizmo;
use glam::Vec3;
use std::sync::Arc;

const DEGREES_A_POINT: f32 = 0.3;
/// Points of scrolling that halve the distance.
const SCROLL_TO_DOUBLE: f32 = 240.0;
const MAX_LABELS: usize = 150;

#[derive(Default)]
pub struct Picture {
    gizmo: Gizmo,
    /// When the selection was last changed by a click, in egui's seconds, and how long ago that was.
    clicked: Option<(f64, f64)>,
}

/// Converts between the world and the points of the screen.
struct Lens<'a> {
    camera: &'a Camera,
    view: View<'a>,
    area: Rect,
}

impl<'a> Lens<'a> {
    fn new(camera: &'a Camera, area: Rect) -> Self {
        Self { camera, view: View::new(camera, [area.width(), area.height()].map(|side| side.max(1.0) as u32)), area }
    }

    fn project(&self, point: Vec3) -> Option<Pos2> {
        self.view.project(point).map(|at| self.area.min + vec2(at.x, at.y))
    }

    /// Returns the direction from the eye through a point of the screen.
    fn ray(&self, point: Pos2) -> Vec3 {
        let from_middle = (point - self.area.center()) / (self.area.height() / 2.0);
        self.camera.ray(glam::Vec2::new(from_middle.x, -from_middle.y))
    }

    /// Returns the metres that one point of the screen covers at a position.
    fn metres_a_point(&self, position: Vec3) -> f32 {
        let [middle, beside] = [0.0, 100.0].map(|x| self.ray(self.area.center() + vec2(x, 0.0)));
        middle.distance(beside) / 100.0 * position.distance(self.camera.eye())
    }
}

impl Picture {
    /// Shows the picture. With a `selection`, clicks change that, and its gizmos can be dragged.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        area: Rect,
        selection: Option<&mut Selection>,
        status: &Status,
        commands: &mut Vec<Command>,
    ) {
        ui.painter().image(status.picture, area, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
        let response = ui.allocate_rect(area, Sense::click_and_drag());
        let now = ui.input(|input| input.time);
        if let Some(selection) = selection {
            let lens = Lens::new(status.camera, area);
            if self.gizmo.interact(ui, &response, &lens, handles::of(selection, status), commands) {
                return;
            }
            if let Some(pointer) = response.interact_pointer_pos().filter(|_| response.clicked()) {
                pick::select(selection, status.scene, &lens, pointer);
                self.clicked = Some((now, 0.0));
            }
        }
        self.clicked = self.clicked.map(|(at, _)| (at, now - at));
        move_camera(ui, &response, status, commands);
    }

    /// Marks the selection, and adds its gizmos.
    pub fn add_overlays(&self, frame: &mut Frame, selection: &Selection, status: &Status) {
        /// The seconds for which a character is outlined after a click.
        const FLASH: f64 = 0.6;
        pick::mark(frame, selection, status.scene, self.clicked.is_some_and(|(_, ago)| ago < FLASH));
        self.gizmo.draw(frame);
    }
}

/// Turns the pointer's drags and scrolling into camera commands.
fn move_camera(ui: &Ui, response: &Response, status: &Status, commands: &mut Vec<Command>) {
    let drag = glam::Vec2::new(response.drag_delta().x, -response.drag_delta().y);
    // A play camera can't be panned, so any button turns it.
    if response.dragged_by(PointerButton::Primary) || (response.dragged() && status.is_playing) {
        commands.push(Command::Orbit(-drag * DEGREES_A_POINT));
    } else if response.dragged() {
        commands.push(Command::Pan(drag / response.rect.height().max(1.0)));
    }
    if response.hovered() {
        let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y / SCROLL_TO_DOUBLE).exp2());
        if factor != 1.0 {
            commands.push(Command::Zoom(factor));
        }
    }
}

/// Puts `labels` just above the picture among `shapes`. Each has its position as fractions of the picture's width and
/// height. They are added after the panels are laid out, once the frame's camera is known.
pub fn add_labels(
    context: &egui::Context,
    shapes: &mut Vec<ClippedShape>,
    picture: TextureId,
    labels: &[(Vec2, Arc<str>)],
) {
    let Some(index) = shapes.iter().position(|clipped| clipped.shape.texture_id() == picture) else { return };
    let area = shapes[index].shape.visual_bounding_rect();
    let mut taken: Vec<Rect> = Vec::new();
    let mut added = Vec::new();
    for (fraction, text) in labels {
        let point = area.lerp_inside(*fraction);
        if !area.contains(point) || taken.len() == MAX_LABELS {
            continue;
        }
        let text = context.fonts_mut(|fonts| fonts.layout_no_wrap(text.to_string(), FontId::proportional(11.5), TEXT));
        let size = text.size() + vec2(6.0, 1.0);
        let outward = 1f32.copysign(fraction.x - 0.5);
        // A label goes best on the side away from the middle, where the character is.
        let plates = [outward, -outward]
            .map(|side| Rect::from_center_size(point + vec2(side * (8.0 + size.x / 2.0), 0.0), size));
        let is_free = |plate: &Rect| area.contains_rect(*plate) && taken.iter().all(|other| !other.intersects(*plate));
        if let Some(plate) = plates.into_iter().find(is_free) {
            taken.push(plate);
            added.push(Shape::rect_filled(plate, 3, BACKGROUND.gamma_multiply(0.75)));
            added.push(Shape::galley(plate.center() - text.size() / 2.0, text, TEXT));
        }
    }
    shapes.splice(index + 1..index + 1, added.into_iter().map(|shape| ClippedShape::new(area, shape)));
}
