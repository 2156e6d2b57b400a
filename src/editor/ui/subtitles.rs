//! Subtitles, over the window's picture and in the frames of a film.

use egui::{Align, Color32, Context, FontId, Galley, Rect, Ui, Vec2, pos2, vec2};
use image::{Pixel, Rgba, RgbaImage};
use std::sync::Arc;

/// The height of the letters, as a fraction of the picture's.
const SIZE: f32 = 0.042;
/// The opacity of the plate behind them, from 0 to 255.
const PLATE: u8 = 170;

/// Lays out captions at the foot of a picture. Returns the text, its origin and its plate.
fn lay_out(context: &Context, picture: Rect, captions: &[Arc<str>]) -> (Arc<Galley>, Vec2, Rect) {
    let size = (SIZE * picture.height()).round().clamp(11.0, 120.0);
    let width = (0.9 * picture.width()).min(26.0 * size);
    let mut job = egui::text::LayoutJob::simple(captions.join("\n"), FontId::proportional(size), Color32::WHITE, width);
    job.halign = Align::Center;
    let text = context.fonts_mut(|fonts| fonts.layout_job(job));
    let origin = vec2(picture.center().x, picture.bottom() - 1.4 * size - text.size().y).round();
    let plate = text.rect.translate(origin).expand2(vec2(0.45, 0.2) * size);
    (text, origin, plate)
}

pub fn show(ui: &Ui, picture: Rect, captions: &[Arc<str>]) {
    if !captions.is_empty() {
        let ((text, origin, plate), painter) = (lay_out(ui.ctx(), picture, captions), ui.painter_at(picture));
        painter.rect_filled(plate, 0, Color32::from_black_alpha(PLATE));
        painter.galley(origin.to_pos2(), text, Color32::WHITE);
    }
}

/// Draws subtitles into pictures, as the window shows them.
pub struct Subtitler(Context);

impl Subtitler {
    pub fn new() -> Self {
        Self(super::fonts::context())
    }

    pub fn draw(&self, picture: &mut RgbaImage, captions: &[Arc<str>]) {
        if captions.is_empty() {
            return;
        }
        let area = Rect::from_min_max(pos2(0.0, 0.0), pos2(picture.width() as f32, picture.height() as f32));
        let mut laid_out = None;
        let output = self.0.run_ui(egui::RawInput::default(), |ui| {
            laid_out = Some((lay_out(ui.ctx(), area, captions), ui.ctx().fonts(|fonts| fonts.image())));
        });
        output.drop_without_applying_deltas();
        let Some(((text, origin, plate), atlas)) = laid_out else { return };
        let mut blend = |x: f32, y: f32, color: [u8; 4]| {
            if let Some(pixel) = picture.get_pixel_mut_checked(x as u32, y as u32).filter(|_| x >= 0.0 && y >= 0.0) {
                pixel.blend(&Rgba(color));
                pixel.0[3] = u8::MAX;
            }
        };
        for y in plate.top() as i32..plate.bottom() as i32 {
            (plate.left() as i32..plate.right() as i32).for_each(|x| blend(x as f32, y as f32, [0, 0, 0, PLATE]));
        }
        for (row, glyph) in text.rows.iter().flat_map(|row| row.glyphs.iter().map(move |glyph| (row, glyph))) {
            let (corner, uv) = ((row.pos + origin + glyph.pos.to_vec2() + glyph.uv_rect.offset).round(), glyph.uv_rect);
            for (x, y) in (uv.min[1]..uv.max[1]).flat_map(|y| (uv.min[0]..uv.max[0]).map(move |x| (x, y))) {
                let coverage = atlas[(usize::from(x), usize::from(y))].a();
                blend(
                    corner.x + f32::from(x - uv.min[0]),
                    corner.y + f32::from(y - uv.min[1]),
                    [255, 255, 255, coverage],
                );
            }
        }
    }
}
