//! The viewport: the scene's picture, the pointer's control of the camera, and labels beside points in the picture.

use super::theme::{BACKGROUND, TEXT};
use super::{Command, Status};
use egui::epaint::ClippedShape;
use egui::{Color32, FontId, PointerButton, Rect, Sense, Shape, TextureId, Ui, Vec2, pos2, vec2};
use std::sync::Arc;

const DEGREES_A_POINT: f32 = 0.3;
/// Points of scrolling that halve the distance.
const SCROLL_TO_DOUBLE: f32 = 240.0;
const MAX_LABELS: usize = 150;

/// Shows the picture, and turns the pointer's drags and scrolling into camera commands.
pub fn show(ui: &mut Ui, area: Rect, status: &Status, commands: &mut Vec<Command>) {
    ui.painter().image(status.picture, area, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
    let response = ui.allocate_rect(area, Sense::drag());
    let drag = glam::Vec2::new(response.drag_delta().x, -response.drag_delta().y);
    // A play camera can't be panned, so any button turns it.
    if response.dragged_by(PointerButton::Primary) || (response.dragged() && status.is_playing) {
        commands.push(Command::Orbit(-drag * DEGREES_A_POINT));
    } else if response.dragged() {
        commands.push(Command::Pan(drag / area.height().max(1.0)));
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
