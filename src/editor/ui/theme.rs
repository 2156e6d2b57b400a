//! Colours, sizes and the small widgets that the panels share.

use super::Command;
use egui::{Align, Color32, FontId, Label, Layout, Rect, RichText, Sense, Stroke, TextStyle, Ui, vec2};
use std::path::Path;

pub const BACKGROUND: Color32 = Color32::from_rgb(24, 26, 32);
pub const WELL: Color32 = Color32::from_rgb(36, 39, 48);
pub const TEXT: Color32 = Color32::from_rgb(226, 229, 236);
pub const FAINT: Color32 = Color32::from_rgb(150, 157, 174);
pub const ACCENT: Color32 = Color32::from_rgb(58, 104, 186);
/// The accent, light enough for lines and words.
pub const SKY: Color32 = Color32::from_rgb(125, 175, 255);
/// The colour of whatever belongs to the previous version of the script.
pub const GHOST: Color32 = Color32::from_rgb(220, 125, 255);
pub const GOOD: Color32 = Color32::from_rgb(130, 220, 160);
/// The colour of warnings, and of what is pinned.
pub const AMBER: Color32 = Color32::from_rgb(245, 190, 90);
pub const BAD: Color32 = Color32::from_rgb(255, 135, 130);

/// The height of a row, in points.
pub const ROW: f32 = 22.0;
pub const ROUNDING: u8 = 4;

pub fn apply_theme(context: &egui::Context) {
    context.set_theme(egui::Theme::Dark);
    context.options_mut(|options| {
        options.zoom_with_keyboard = false;
        // A click lasts at least a frame, and a frame of a crowd can take seconds.
        options.input_options.max_click_duration = f64::INFINITY;
    });
    context.global_style_mut(|style| {
        style.text_styles.extend([
            (TextStyle::Body, FontId::proportional(14.0)),
            (TextStyle::Button, FontId::proportional(14.0)),
            (TextStyle::Small, FontId::proportional(12.0)),
            (TextStyle::Monospace, FontId::monospace(12.5)),
        ]);
        style.interaction.selectable_labels = false;
        style.spacing.item_spacing = vec2(6.0, 4.0);
        style.spacing.button_padding = vec2(8.0, 2.0);
        style.spacing.interact_size.y = ROW;
        style.spacing.slider_rail_height = 4.0;
        paint(&mut style.visuals);
    });
}

fn paint(visuals: &mut egui::Visuals) {
    visuals.window_fill = BACKGROUND;
    visuals.extreme_bg_color = WELL;
    visuals.weak_text_color = Some(FAINT);
    visuals.selection.bg_fill = ACCENT;
    visuals.selection.stroke.color = Color32::WHITE;
    visuals.slider_trailing_fill = true;
    let widgets = &mut visuals.widgets;
    let states = [&mut widgets.noninteractive, &mut widgets.inactive, &mut widgets.hovered, &mut widgets.active];
    for (state, level) in states.into_iter().zip([36, 46, 62, 76]) {
        let fill = Color32::from_rgb(level, level + 4, level + 15);
        state.bg_fill = fill;
        state.weak_bg_fill = fill;
        state.bg_stroke = Stroke::NONE;
        state.fg_stroke.color = TEXT;
        state.corner_radius = ROUNDING.into();
        state.expansion = 0.0;
    }
    widgets.noninteractive.bg_stroke = Stroke::new(1.0, Color32::from_rgb(48, 52, 63));
}

/// A section's title, with whatever `beside` adds at the right.
pub fn heading(ui: &mut Ui, title: &str, beside: impl FnOnce(&mut Ui)) {
    ui.add_space(8.0);
    ui.horizontal(|ui| {
        ui.label(RichText::new(title.to_uppercase()).small().weak().extra_letter_spacing(1.0));
        ui.with_layout(Layout::right_to_left(Align::Center), beside);
    });
}

/// A label of a fixed width, cut short where it is longer.
pub fn cell(ui: &mut Ui, width: f32, text: RichText) {
    ui.allocate_ui_with_layout(vec2(width, ROW), Layout::left_to_right(Align::Center), |ui| {
        ui.set_min_width(width);
        ui.add(Label::new(text).truncate());
    });
}

/// Shows a bar that is filled to `weight`, with its name and weight on it. Returns its rectangle.
pub fn weight_bar(ui: &mut Ui, name: &str, weight: f32, fill: Color32) -> Rect {
    bar(ui, name, &format!("{weight:.2}"), weight, fill)
}

/// Shows a bar that is filled to `weight`, with `name` and `reading` on it. Returns its rectangle.
pub fn bar(ui: &mut Ui, name: &str, reading: &str, weight: f32, fill: Color32) -> Rect {
    let (bar, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW - 2.0), Sense::hover());
    ui.painter().rect_filled(bar, ROUNDING, WELL);
    if weight > 0.0 {
        ui.painter().rect_filled(bar.with_max_x(bar.left() + bar.width() * weight.min(1.0)), ROUNDING, fill);
    }
    caption(ui, bar, name, reading, TEXT);
    bar
}

/// Writes at both ends of a row. Where the two meet, the left gives way.
pub fn caption(ui: &Ui, row: Rect, left: &str, right: &str, right_color: Color32) {
    let inner = row.shrink2(vec2(7.0, 0.0));
    let font = FontId::proportional(13.5);
    let painter = ui.painter().with_clip_rect(inner.with_min_x(inner.center().x));
    let taken = painter.text(inner.right_center(), egui::Align2::RIGHT_CENTER, right, font.clone(), right_color);
    let painter = ui.painter().with_clip_rect(inner.with_max_x(taken.left().max(inner.center().x) - 6.0));
    painter.text(inner.left_center(), egui::Align2::LEFT_CENTER, left, font, TEXT);
}

/// A small switch, filled with `lit` while it is on.
pub fn chip(ui: &mut Ui, text: &str, width: f32, lit: Option<Color32>) -> egui::Response {
    let (area, response) = ui.allocate_exact_size(vec2(width, ROW - 4.0), Sense::click());
    let unlit = if response.hovered() { (ui.visuals().widgets.hovered.bg_fill, TEXT) } else { (WELL, FAINT) };
    let (fill, ink) = lit.map_or(unlit, |lit| (lit, BACKGROUND));
    ui.painter().rect_filled(area, ROUNDING, fill);
    ui.painter().text(area.center(), egui::Align2::CENTER_CENTER, text, FontId::proportional(12.0), ink);
    response
}

/// Lays out a row of controls. One that does not fit scrolls sideways, and does not widen what lies under it.
pub fn controls<T>(ui: &mut Ui, add: impl FnOnce(&mut Ui) -> T) -> T {
    let area = egui::ScrollArea::horizontal().id_salt("controls").auto_shrink([false, true]);
    area.scroll_bar_visibility(egui::scroll_area::ScrollBarVisibility::AlwaysHidden)
        .show(ui, |ui| ui.horizontal(add).inner)
        .inner
}

/// Says why a tab is empty.
pub fn nothing(ui: &mut Ui, why: &str) {
    ui.add_space(8.0);
    ui.label(RichText::new(why).weak());
}

/// Shows a file's name and line, which a click opens in the user's editor.
pub fn link(ui: &mut Ui, path: &Path, line: u32, commands: &mut Vec<Command>) {
    let text = format!("{}:{line}", path.file_name().unwrap_or_default().to_string_lossy());
    let label = Label::new(RichText::new(text).small().color(SKY.gamma_multiply(0.8))).truncate().sense(Sense::click());
    if ui.add(label).on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text("Open it in your editor").clicked() {
        commands.push(Command::OpenInEditor(path.into(), line));
    }
}

/// Shows a button for each name, or a menu where there are many, and keeps `chosen` among them.
pub fn choose(ui: &mut Ui, chosen: &mut usize, names: &[String]) {
    const MAX_BUTTONS: usize = 4;
    *chosen = (*chosen).min(names.len().saturating_sub(1));
    let before = *chosen;
    let mut buttons = |ui: &mut Ui| {
        for (index, name) in names.iter().enumerate() {
            ui.selectable_value(chosen, index, name);
        }
    };
    if names.len() <= MAX_BUTTONS {
        buttons(ui);
    } else {
        egui::ComboBox::from_id_salt("choice").selected_text(&names[before]).height(400.0).show_ui(ui, buttons);
    }
}
