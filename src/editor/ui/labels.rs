//! Names beside points in the picture. They are set after the panels, once the frame's camera is known.

use super::theme::{BACKGROUND, TEXT};
use egui::epaint::ClippedShape;
use egui::{FontId, Rect, Shape, TextureId, Vec2, vec2};
use std::sync::Arc;

const MOST: usize = 150;

/// Puts `labels` just above the picture among `shapes`. Each has its place as shares of the picture's width and height.
pub fn add_labels(
    context: &egui::Context,
    shapes: &mut Vec<ClippedShape>,
    picture: TextureId,
    labels: &[(Vec2, Arc<str>)],
) {
    let Some(index) = shapes.iter().position(|clipped| clipped.shape.texture_id() == picture) else { return };
    let area = shapes[index].shape.visual_bounding_rect();
    let (mut taken, mut added): (Vec<Rect>, _) = (Vec::new(), Vec::new());
    for (share, text) in labels {
        let point = area.lerp_inside(*share);
        if !area.contains(point) || taken.len() == MOST {
            continue;
        }
        let text = context.fonts_mut(|fonts| fonts.layout_no_wrap(text.to_string(), FontId::proportional(11.5), TEXT));
        let (size, outward) = (text.size() + vec2(6.0, 1.0), 1f32.copysign(share.x - 0.5));
        // Best on the side away from the middle, where the character is.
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
