//! The script's text over the picture. It is painted with the picture, so cards lie over it and drags pass through it.

use super::theme::{BACKGROUND, SKY, TEXT};
use egui::{Align2, FontId, Galley, Painter, Rect, Ui, Vec2, vec2};
use moonrig_core::scene::{Corner, Hud, HudRow};
use std::sync::Arc;

/// Points between a plate and the picture's edge.
const INSET: f32 = 12.0;
/// Points between a plate's edge and its text.
const MARGIN: Vec2 = vec2(12.0, 8.0);
/// Points between columns, and between rows.
const GAP: Vec2 = vec2(14.0, 3.0);
const FONT_SIZE: f32 = 13.5;

pub fn show(ui: &Ui, picture: Rect, hud: &Hud) {
    let painter = ui.painter_at(picture);
    let area = picture.shrink(INSET);
    for (corner, rows) in hud.corners() {
        let align = match corner {
            Corner::TopLeft => Align2::LEFT_TOP,
            Corner::TopRight => Align2::RIGHT_TOP,
            Corner::BottomLeft => Align2::LEFT_BOTTOM,
            Corner::BottomRight => Align2::RIGHT_BOTTOM,
        };
        let cells = lay_out(&painter, rows, (area.width() - 2.0 * MARGIN.x).max(50.0));
        let size = cells.iter().fold(Vec2::ZERO, |size, (offset, text)| size.max(*offset + text.size()));
        let plate = align.align_size_within_rect(size + 2.0 * MARGIN, area);
        painter.rect_filled(plate, 6, BACKGROUND.gamma_multiply(0.75));
        for (offset, text) in cells {
            painter.galley(plate.min + MARGIN + offset, text, TEXT);
        }
    }
}

/// Lays out each cell, with its offset from the top left. Cells line up in columns, and a row's last cell may run on
/// past its own. `width` is the points at which a cell wraps.
fn lay_out(painter: &Painter, rows: &[HudRow], width: f32) -> Vec<(Vec2, Arc<Galley>)> {
    let row = |cells: &HudRow| -> Vec<Arc<Galley>> {
        let cell = |(column, text): (usize, &String)| {
            let color = if column == 0 && cells.len() > 1 { SKY } else { TEXT };
            painter.layout(text.clone(), FontId::proportional(FONT_SIZE), color, width)
        };
        cells.iter().enumerate().map(cell).collect()
    };
    let rows: Vec<_> = rows.iter().map(row).collect();
    let mut widths = vec![0.0f32; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in &rows {
        for (width, text) in widths.iter_mut().zip(&row[..row.len().saturating_sub(1)]) {
            *width = width.max(text.size().x);
        }
    }
    let mut cells = Vec::new();
    let mut y = 0.0;
    for row in rows {
        let height = row.iter().map(|text| text.size().y).fold(FONT_SIZE, f32::max);
        let mut x = 0.0;
        for (text, width) in row.into_iter().zip(&widths) {
            cells.push((vec2(x, y), text));
            x += width + GAP.x;
        }
        y += height + GAP.y;
    }
    cells
}
