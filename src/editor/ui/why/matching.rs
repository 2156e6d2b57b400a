//! The Why tab for motion matching: the latest search, what the takes cover, and the takes that were never played.

use crate::editor::ui::theme::{self, AMBER, BACKGROUND, FAINT, GOOD, ROUNDING, SKY, TEXT, WELL};
use egui::{Align2, Color32, FontId, Pos2, Rect, RichText, Sense, Stroke, Ui, pos2, vec2};
use moonrig_core::graph::{Candidate, Coverage, Feature, MatchView};
use moonrig_core::scene::Character;

/// The colour of each feature's cost.
const FEATURES: [Color32; Feature::ALL.len()] = [
    Color32::from_rgb(86, 140, 230),
    Color32::from_rgb(90, 190, 200),
    Color32::from_rgb(220, 110, 105),
    Color32::from_rgb(110, 190, 120),
    Color32::from_rgb(175, 195, 95),
    Color32::from_rgb(225, 170, 80),
    Color32::from_rgb(180, 125, 215),
];
/// A cell of a coverage plot has its full colour with this many seconds of frames.
const AMPLE: f32 = 4.0;
/// The height of a coverage plot, in points.
const PLOT_HEIGHT: f32 = 98.0;

pub fn show(ui: &mut Ui, character: &Character, view: MatchView) {
    let report = view.report();
    ui.label(RichText::new(report.verdict()).size(12.5).color(if report.chosen.is_some() { GOOD } else { TEXT }));
    theme::heading(ui, "Candidates", |ui| {
        drop(ui.label(RichText::new(format!("{:.2} s ago", report.age)).small().weak()))
    });
    let rows = || report.playing.iter().chain(&report.candidates);
    let dearest = rows().map(|row| row.cost).fold(f32::MIN_POSITIVE, f32::max);
    for row in rows() {
        let is_played = Some(row) == report.chosen.as_ref().or(report.playing.as_ref());
        candidate(ui, row, dearest, is_played);
    }
    ui.horizontal_wrapped(|ui| {
        for (feature, color) in Feature::ALL.into_iter().zip(FEATURES) {
            ui.label(RichText::new(feature.name()).small().color(color));
        }
    });

    let (coverage, body) = (view.coverage(), &character.movement.body);
    let metres = view.leg_length() * character.movement.scale as f32;
    let speed = body.speed() as f32 / metres;
    let direction = moonrig_core::body::shortest_turn(body.velocity.x.atan2(body.velocity.z).to_degrees() - body.yaw);
    theme::heading(ui, "Coverage", |ui| drop(ui.label(RichText::new("dark cells have no frames").small().weak())));
    let turning = Axis { name: "turn, °/s", step: Coverage::TURN_STEP, now: body.turn_rate.to_degrees() as f32 };
    plot(ui, &coverage.turning, &turning, speed, metres);
    let going = Axis {
        name: "direction, °",
        step: Coverage::DIRECTION_STEP,
        now: if speed > 0.1 { direction as f32 } else { 0.0 },
    };
    plot(ui, &coverage.going, &going, speed, metres);

    let unused: Vec<&str> = character.graph.unused_takes(view).map(|name| &**name).collect();
    let count = format!("{} of {}", unused.len(), view.def().takes().count());
    theme::heading(ui, "Never played", |ui| drop(ui.label(RichText::new(count).small().weak())));
    ui.label(RichText::new(unused.join(", ")).small().weak());
}

/// Shows a frame's name and cost over a bar of its cost in each feature.
fn candidate(ui: &mut Ui, row: &Candidate, dearest: f32, is_played: bool) {
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), 26.0), Sense::hover());
    ui.painter().rect_filled(area, ROUNDING, WELL);
    let ink = if is_played { GOOD } else { FAINT };
    theme::caption(ui, area.with_max_y(area.bottom() - 6.0), &row.title(), &format!("{:.2}", row.cost), ink);
    let mut left = area.left();
    for (cost, color) in row.costs.into_iter().zip(FEATURES) {
        let right = left + area.width() * cost / dearest;
        ui.painter().rect_filled(
            Rect::from_min_max(pos2(left, area.bottom() - 6.0), pos2(right, area.bottom())),
            0,
            color,
        );
        left = right;
    }
    response.on_hover_text(row.to_string());
}

/// The horizontal axis of a coverage plot, which has the character's left on the left.
struct Axis {
    name: &'static str,
    /// The width of a column.
    step: f32,
    /// Where the character is now.
    now: f32,
}

/// Plots the seconds of frames in each cell, with a ring where the character is. `speed` is in leg lengths a second, and
/// `metres` is the length of a leg.
fn plot(ui: &mut Ui, cells: &[[f32; Coverage::COLUMNS]; Coverage::ROWS], axis: &Axis, speed: f32, metres: f32) {
    let (whole, _) = ui.allocate_exact_size(vec2(ui.available_width(), PLOT_HEIGHT + 16.0), Sense::hover());
    let area = Rect::from_min_max(whole.min + vec2(44.0, 0.0), whole.max - vec2(0.0, 16.0));
    let cell = area.size() / vec2(Coverage::COLUMNS as f32, Coverage::ROWS as f32);
    let middle = (Coverage::COLUMNS / 2) as f32;
    let centre =
        |column: f32, row: f32| pos2(area.right() - (column + 0.5) * cell.x, area.bottom() - (row + 0.5) * cell.y);
    for (row, columns) in cells.iter().enumerate() {
        for (column, seconds) in columns.iter().enumerate() {
            let fill = if *seconds > 0.0 {
                WELL.lerp_to_gamma(SKY, 0.15 + 0.85 * (seconds / AMPLE).sqrt().min(1.0))
            } else {
                WELL
            };
            ui.painter().rect_filled(
                Rect::from_center_size(centre(column as f32, row as f32), cell - vec2(1.0, 1.0)),
                0,
                fill,
            );
        }
    }
    let label =
        |at: Pos2, anchor: Align2, text: String| ui.painter().text(at, anchor, text, FontId::proportional(11.0), FAINT);
    let top = (Coverage::ROWS - 1) as f32;
    for row in [0.0, (top / 2.0).round(), top] {
        let text = format!("{:.1} m/s", row * Coverage::SPEED_STEP * metres);
        label(pos2(area.left() - 3.0, centre(0.0, row).y), Align2::RIGHT_CENTER, text);
    }
    label(area.left_bottom(), Align2::LEFT_TOP, format!("{:.0} left", middle * axis.step));
    label(area.center_bottom(), Align2::CENTER_TOP, axis.name.into());
    label(area.right_bottom(), Align2::RIGHT_TOP, format!("{:.0} right", middle * axis.step));
    let now = centre(middle + (axis.now / axis.step).clamp(-middle, middle), (speed / Coverage::SPEED_STEP).min(top));
    ui.painter().circle_stroke(now, 4.0, Stroke::new(4.0, BACKGROUND));
    ui.painter().circle_stroke(now, 4.0, Stroke::new(2.0, AMBER));
}
