//! The picture, and the pointer's hold on the camera.

use super::Command;
use egui::{Color32, PointerButton, Rect, Sense, TextureId, Ui, pos2};
use glam::Vec2;

const DEGREES_A_POINT: f32 = 0.3;
/// Points of scrolling that halve the distance.
const SCROLL_TO_DOUBLE: f32 = 240.0;

pub fn show(ui: &mut Ui, area: Rect, picture: TextureId, commands: &mut Vec<Command>) {
    ui.painter().image(picture, area, Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)), Color32::WHITE);
    let response = ui.allocate_rect(area, Sense::drag());
    let drag = Vec2::new(response.drag_delta().x, -response.drag_delta().y);
    if response.dragged_by(PointerButton::Primary) {
        commands.push(Command::Orbit(-drag * DEGREES_A_POINT));
    } else if response.dragged() {
        commands.push(Command::Pan(drag / area.height().max(1.0)));
    }
    if response.hovered() {
        let factor = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta().y / SCROLL_TO_DOUBLE).exp2());
        commands.extend((factor != 1.0).then_some(Command::Zoom(factor)));
    }
}
