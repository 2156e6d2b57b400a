//! Cards over the picture: errors, which stay, and announcements such as a reload, which fade. They show with the
//! panels hidden too.

use super::theme::{AMBER, BAD, GOOD, SKY, TEXT, WELL};
use super::{Command, Status};
use egui::{Align, Align2, Area, Color32, Context, Frame, Id, Layout, Margin, Rect, RichText, Stroke, Ui, vec2};
use moonrig_core::error::Error;
use moonrig_runtime::import::text::shortened;
use std::time::Instant;

/// Seconds for which an announcement shows.
const ANNOUNCEMENT_TIME: f32 = 2.0;
/// Seconds at the end of that over which it fades.
const FADE_TIME: f32 = 0.4;
/// The most characters of an error's message that are shown.
const LONGEST_CAUSE: usize = 600;
/// Points between a card and the picture's edge.
const INSET: f32 = 12.0;

#[derive(Default)]
pub struct Notices {
    /// The latest error of a script that is running.
    pub error: Option<Error>,
    /// Whether it is a refused edit's, which a reload does not mend.
    pub is_error_of_edit: bool,
    announcement: Option<(String, Instant)>,
}

impl Notices {
    pub fn announce(&mut self, announcement: String) {
        self.announcement = Some((announcement, Instant::now()));
    }

    /// Announces a good reload of `what`. A bad one takes down any announcement, which would contradict its error.
    pub fn note_reload(&mut self, what: &str, is_good: bool) {
        if is_good {
            self.announce(format!("Reloaded {what}"));
        } else {
            self.announcement = None;
        }
    }

    pub fn show(&mut self, context: &Context, picture: Rect, status: &Status, commands: &mut Vec<Command>) {
        let corner_area = |name: &str, pivot: Align2| {
            let corner = pivot.pos_in_rect(&picture.shrink(INSET));
            Area::new(Id::unique(name)).pivot(pivot).fixed_pos(corner).constrain(false).fade_in(false)
        };
        if !status.failures.is_empty() || self.error.is_some() {
            corner_area("errors", Align2::LEFT_TOP).show(context, |ui| {
                ui.set_width((picture.width() - 2.0 * INSET).max(100.0));
                self.errors(ui, status);
            });
        }
        if status.approximation.is_some() || status.last_sitting.is_some() {
            corner_area("sitting", Align2::RIGHT_TOP).show(context, |ui| {
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                preview(ui, status);
                offer(ui, status, commands);
            });
        }
        self.announcement.take_if(|(_, since)| since.elapsed().as_secs_f32() > ANNOUNCEMENT_TIME);
        if let Some((announcement, since)) = &self.announcement {
            corner_area("news", Align2::LEFT_BOTTOM).interactable(false).show(context, |ui| {
                ui.set_opacity(((ANNOUNCEMENT_TIME - since.elapsed().as_secs_f32()) / FADE_TIME).min(1.0));
                let label = egui::Label::new(RichText::new(announcement).color(GOOD)).extend();
                card(Color32::from_rgb(22, 48, 36), GOOD).show(ui, |ui| ui.add(label));
            });
        }
    }

    fn errors(&mut self, ui: &mut Ui, status: &Status) {
        let is_empty = status.scene.characters.is_empty();
        let outcome = if is_empty { "Fix it and save" } else { "The last good version goes on" };
        for failure in status.failures {
            error_card(ui, failure, |ui| drop(ui.label(RichText::new(outcome).color(TEXT.gamma_multiply(0.75)))));
        }
        if let Some(error) = self.error.clone() {
            error_card(ui, &error, |ui| {
                if ui.button("Dismiss").clicked() {
                    self.error = None;
                }
            });
        }
    }
}

/// Says that the picture is not yet exact, while it comes from a checkpoint.
fn preview(ui: &mut Ui, status: &Status) {
    let Some(preview) = status.approximation else { return };
    card(WELL, AMBER).show(ui, |ui| {
        let percent = 100.0 * preview.progress;
        ui.colored_label(AMBER, format!("Preview from {:.0} s. The exact replay is at {percent:2.0}%", preview.since));
        let reset = if preview.restarts_tasks { "Tasks and locals" } else { "Locals" };
        ui.label(
            RichText::new(format!("{reset} start again there, and the edit has not changed what came before")).small(),
        );
    });
}

fn offer(ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
    let Some(seconds) = status.last_sitting.map(|seconds| seconds.round() as u64) else { return };
    card(WELL, SKY).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.label(format!("Your last sitting was kept ({}:{:02})", seconds / 60, seconds % 60));
            for (name, opens) in [("Open", true), ("Dismiss", false)] {
                if ui.button(name).clicked() {
                    commands.push(Command::AnswerOffer(opens));
                }
            }
        });
    });
}

fn error_card(ui: &mut Ui, error: &Error, corner: impl FnOnce(&mut Ui)) {
    card(Color32::from_rgb(58, 24, 28), BAD).show(ui, |ui| {
        let location = error.location.as_ref().map_or("Error".into(), ToString::to_string);
        ui.allocate_ui_with_layout(vec2(ui.available_width(), 20.0), Layout::right_to_left(Align::Center), |ui| {
            corner(ui);
            let location = egui::Label::new(RichText::new(location).monospace().size(14.0).color(BAD)).wrap();
            ui.with_layout(Layout::top_down(Align::Min), |ui| ui.add(location));
        });
        ui.label(RichText::new(shortened(error.message(), LONGEST_CAUSE)).monospace().size(13.5).color(TEXT));
    });
}

fn card(fill: Color32, edge: Color32) -> Frame {
    let frame = Frame::new().fill(fill).stroke(Stroke::new(1.0, edge.gamma_multiply(0.5)));
    frame.corner_radius(6).inner_margin(Margin::symmetric(12, 8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_save_takes_down_the_announcement_of_the_good_one_before_it() {
        let mut notices = Notices::default();
        notices.note_reload("hero.lua", true);
        assert_eq!(notices.announcement.as_ref().unwrap().0, "Reloaded hero.lua");
        notices.note_reload("hero.lua", false);
        assert_eq!(notices.announcement, None);
    }
}
