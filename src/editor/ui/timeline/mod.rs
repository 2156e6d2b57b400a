//! The timeline: what one character has been through, and the controls for looking back at it.

mod faults;
mod lanes;
mod metrics_card;
mod speech;

use super::console::Console;
use super::theme::{AMBER, FAINT, TEXT, WELL};
use super::toolbar::keyed;
use super::{Command, Status};
use egui::{
    Align, Align2, Button, Color32, FontId, Layout, Painter, PointerButton, ProgressBar, Rect, Response, RichText,
    Sense, Stroke, Ui, pos2,
};
use faults::Pops;
use metrics_card::MetricsCard;
use speech::VisemeDrag;
use std::collections::BTreeSet;

/// The width of the lanes' names, in points.
const LABELS: f32 = 84.0;
/// The height of the ruler, in points.
const RULER: f32 = 16.0;
const LOOP: Color32 = Color32::from_rgba_premultiplied(30, 23, 10, 20);
/// The least distance between the ruler's numbers, in points.
const NUMBER_GAP: f64 = 70.0;
/// The fraction of the timeline that lies ahead of the latest tick.
const FUTURE: f64 = 0.12;

pub struct Timeline {
    /// The seconds that the timeline spans.
    seconds: f64,
    /// The tick at its right edge, which holds while the past is shown.
    end: Option<f64>,
    /// Where the cursor was in the last frame, in ticks.
    cursor: f64,
    /// The tick at which a drag of a range began.
    dragged_from: Option<u64>,
    metrics_card: MetricsCard,
    pops: Pops,
    viseme: Option<VisemeDrag>,
    /// The names of the rows that the user has switched off.
    pub hidden_rows: BTreeSet<String>,
    /// The names of all the rows that there were in the last frame.
    rows: Vec<String>,
}

impl Default for Timeline {
    fn default() -> Self {
        let (metrics_card, pops, hidden_rows, rows) = Default::default();
        Self {
            seconds: 10.0,
            end: None,
            cursor: 0.0,
            dragged_from: None,
            metrics_card,
            pops,
            viseme: None,
            hidden_rows,
            rows,
        }
    }
}

impl Timeline {
    /// Drops what was measured from the history. Call it when a replay has replaced that.
    pub fn refresh(&mut self) {
        (self.metrics_card, self.pops) = Default::default();
    }

    pub fn show_metrics(&mut self, ui: &Ui, picture: Rect, status: &Status, character: &str) {
        self.metrics_card.show(ui, picture, status, character);
    }

    /// Shows the buttons, the rows and the console's last line. Returns true when that line is clicked.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        status: &Status,
        character: &str,
        console: &Console,
        commands: &mut Vec<Command>,
    ) -> bool {
        super::theme::controls(ui, |ui| self.controls(ui, status, commands));
        let rest = |ui: &mut Ui| {
            let is_clicked = console.show_latest(ui);
            ui.with_layout(Layout::top_down(Align::Min), |ui| self.tracks(ui, status, character, commands));
            is_clicked
        };
        ui.with_layout(Layout::bottom_up(Align::Min), rest).inner
    }

    fn controls(&mut self, ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
        buttons(ui, status, commands);
        let stays_open =
            egui::containers::menu::MenuConfig::new().close_behavior(egui::PopupCloseBehavior::CloseOnClickOutside);
        egui::containers::menu::MenuButton::new("Rows").config(stays_open).ui(ui, |ui| {
            egui::ScrollArea::vertical().show(ui, |ui| {
                for name in &self.rows {
                    let mut is_shown = !self.hidden_rows.contains(name);
                    if ui.checkbox(&mut is_shown, name).changed() && !self.hidden_rows.remove(name) {
                        self.hidden_rows.insert(name.clone());
                    }
                }
            });
        });
        let ahead = status.ahead.map(|goal| (*status.history.ticks().end() as f32 / goal as f32, "Running ahead"));
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            match status.replaying.map(|done| (done, "Replaying")).or(ahead) {
                Some((progress, what)) => drop(ui.add(ProgressBar::new(progress).desired_width(150.0).text(what))),
                None => drop(
                    ui.add(
                        egui::Label::new(RichText::new(format!("tick {}", status.scene.tick)).monospace().color(FAINT))
                            .truncate(),
                    ),
                ),
            }
        });
    }

    fn tracks(&mut self, ui: &mut Ui, status: &Status, character: &str, commands: &mut Vec<Command>) {
        let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag());
        let track = area.with_min_x(area.left() + LABELS);
        let scale = self.scale(ui, track, &response, status);
        let painter = ui.painter_at(area);
        painter.rect_filled(track.with_min_y(track.top() + RULER), 3, WELL);
        scale.draw_ruler(&painter, track.with_max_y(track.top() + RULER), status.scene.rate);
        let future = track.with_min_x(scale.x(*status.history.ticks().end() as f64)).with_min_y(track.top() + RULER);
        painter.rect_filled(future.intersect(track), 0, super::theme::BACKGROUND.gamma_multiply(0.55));
        self.lanes(ui, area.with_min_y(area.top() + RULER + 2.0), &scale, (status, character), commands);
        let painter = ui.painter_at(track);
        let dragged = self.point(ui, &response, &scale, *status.history.ticks().end(), commands);
        if let Some((from, to)) = dragged.or(status.range) {
            let band = Rect::from_x_y_ranges(scale.x(from as f64)..=scale.x(to as f64), track.y_range());
            painter.rect_filled(band, 0, LOOP);
            painter.hline(band.x_range(), band.top() + 1.0, Stroke::new(2.0, AMBER));
        }
        painter.vline(scale.x(status.cursor), track.y_range(), Stroke::new(1.5, TEXT));
    }

    /// Zooms about the pointer as the wheel turns, keeps a cursor that moves in sight, and returns the resulting scale.
    fn scale(&mut self, ui: &Ui, track: Rect, response: &Response, status: &Status) -> Scale {
        let rate = status.scene.rate;
        let latest = *status.history.ticks().end() as f64;
        let mut end = match self.end {
            Some(end) if status.is_past || status.paused => end,
            _ => latest + FUTURE * self.seconds * rate,
        };
        if let Some(pointer) = response.hover_pos() {
            let scroll = ui.input(|input| input.smooth_scroll_delta());
            let right = f64::from((track.right() - pointer.x) / track.width());
            let seconds = (self.seconds * f64::from(-scroll.y / 200.0).exp2()).clamp(0.5, 300.0);
            end += ((seconds - self.seconds) * right - seconds * f64::from(scroll.x / track.width())) * rate;
            self.seconds = seconds;
        }
        let span = self.seconds * rate;
        if std::mem::replace(&mut self.cursor, status.cursor) != status.cursor {
            end = end.clamp(status.cursor, status.cursor + span);
        }
        let end = end.min(latest + 0.8 * span).max(span);
        self.end = Some(end);
        Scale { track, first: end - span, last: end }
    }

    /// Handles a drag, which scrubs. With Shift or the right button it picks a range, which this returns while it
    /// lasts.
    fn point(
        &mut self,
        ui: &Ui,
        response: &Response,
        scale: &Scale,
        latest: u64,
        commands: &mut Vec<Command>,
    ) -> Option<(u64, u64)> {
        let tick = scale.tick(response.interact_pointer_pos()?.x);
        let (picks, origin) = ui.input(|input| {
            (input.modifiers.shift || input.pointer.button_down(PointerButton::Secondary), input.pointer.press_origin())
        });
        if picks && self.dragged_from.is_none() {
            self.dragged_from = origin.map(|origin| scale.tick(origin.x));
        }
        let Some(range) = self.dragged_from.map(|from| (from.min(tick), from.max(tick))) else {
            // Only a click goes ahead, so that a scrub that overshoots does not run the scene.
            commands.push(Command::Seek(if response.clicked() { tick } else { tick.min(latest) }));
            return None;
        };
        if !response.is_pointer_button_down_on() {
            self.dragged_from = None;
            commands.push(Command::SetRange(Some(range)));
        }
        Some(range)
    }
}

fn buttons(ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
    let is_looped = status.range.is_some();
    let mut add = |ui: &mut Ui, enabled, button: Button, hint: &str, command| {
        if ui.add_enabled(enabled, button).on_hover_text(hint).clicked() {
            commands.push(command);
        }
    };
    let hint = "Loop the last seconds, or those around the cursor. Right-drag on the timeline picks any range";
    add(ui, true, keyed("Loop", "F9").selected(is_looped), hint, Command::ToggleLoop);
    add(
        ui,
        status.is_past,
        keyed("Resume here", "F10"),
        "Go on from this tick, and forget what came after",
        Command::Resume,
    );
    add(ui, true, Button::selectable(!status.is_past, "Live"), "Back to the latest tick", Command::GoLive);
    ui.separator();
    add(ui, is_looped, keyed("Keep as test", "F12"), "Write the looped range as a Lua test", Command::KeepTest);
    add(ui, true, Button::new("Save recording"), "Write every input so far to a file", Command::KeepRecording);
    add(ui, true, Button::new("Restart"), "Start the scene and its recording again", Command::Restart);
}

/// Converts between ticks and screen points along the timeline.
struct Scale {
    track: Rect,
    /// The tick at the left end.
    first: f64,
    /// The tick at the right end.
    last: f64,
}

impl Scale {
    fn x(&self, tick: f64) -> f32 {
        self.track.left() + self.track.width() * ((tick - self.first) / (self.last - self.first)) as f32
    }

    fn tick(&self, x: f32) -> u64 {
        (self.first + self.ticks_a_point() * f64::from(x - self.track.left())).round() as u64
    }

    fn ticks_a_point(&self) -> f64 {
        (self.last - self.first) / f64::from(self.track.width().max(1.0))
    }

    fn draw_ruler(&self, painter: &Painter, area: Rect, rate: f64) {
        let least = NUMBER_GAP * self.ticks_a_point() / rate;
        let step =
            [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0].into_iter().find(|step| *step >= least).unwrap_or(least.ceil());
        for number in (self.first / rate / step).ceil() as u64..=(self.last / rate / step) as u64 {
            let seconds = (number as f64 * step * 10.0).round() / 10.0;
            let x = self.x(seconds * rate);
            painter.vline(x, area.y_range(), Stroke::new(1.0, FAINT.gamma_multiply(0.5)));
            painter.text(
                pos2(x + 4.0, area.center().y),
                Align2::LEFT_CENTER,
                format!("{seconds} s"),
                FontId::proportional(11.5),
                FAINT,
            );
        }
    }
}
