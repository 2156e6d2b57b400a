//! The two windows that float over the panels: the list of keys, and the examples.

use super::Command;
use super::theme::{SKY, TEXT};
use crate::environment::EXAMPLES;
use egui::{Align2, Context, Grid, Label, RichText, ScrollArea, Ui, Vec2, Window};
use std::path::Path;

const KEYS: &[(&str, &str)] = &[
    ("F1", "Hide or show the panels"),
    ("F2, F3", "Frame the selected character, or all"),
    ("F4", "Follow the script's camera or the selected character"),
    ("F5, F6", "Pause or play; step one tick"),
    ("F7, F8", "Play slower or faster"),
    ("F9", "Loop the last three seconds"),
    ("F10", "Resume from the tick that is shown"),
    ("F11", "Show or hide this list"),
    ("F12", "Keep the loop as a test"),
    ("Ctrl+Z, Ctrl+Y", "Undo or redo an edit that the window made"),
    ("Escape", "Give up the drag of a number"),
    ("Left, Right, Space, End", "In the past: step back, step on, play or pause, go live"),
    ("Click the picture", "Select a character, one of its joints, or a piece of ground"),
    ("Drag, right-drag, wheel", "Orbit, pan and zoom the picture; drag a gizmo to move it"),
    ("Drag the timeline", "Scrub; with Shift or the right button, pick a loop"),
    ("Any other key", "Goes to the script"),
];

#[derive(Default)]
pub struct Dialogs {
    pub shows_keys: bool,
    pub shows_examples: bool,
}

impl Dialogs {
    pub fn show(&mut self, context: &Context, commands: &mut Vec<Command>) {
        let window =
            |title| Window::new(title).anchor(Align2::CENTER_CENTER, Vec2::ZERO).collapsible(false).resizable(false);
        window("Keys").open(&mut self.shows_keys).show(context, keys);
        let chosen = window("Examples").open(&mut self.shows_examples).default_width(760.0).show(context, examples);
        if let Some(command) = chosen.and_then(|shown| shown.inner.flatten()) {
            commands.push(command);
            self.shows_examples = false;
        }
    }
}

fn keys(ui: &mut Ui) {
    Grid::new("keys").spacing([24.0, 2.0]).show(ui, |ui| {
        for (key, what) in KEYS {
            ui.label(RichText::new(*key).color(SKY));
            ui.label(*what);
            ui.end_row();
        }
    });
}

fn examples(ui: &mut Ui) -> Option<Command> {
    ui.label(RichText::new("Open one to play it. A copy goes in the current folder, and can be edited.").weak());
    let mut chosen = None;
    ScrollArea::vertical().min_scrolled_height(0.6 * ui.ctx().content_rect().height()).show(ui, |ui| {
        for (index, (path, text)) in EXAMPLES.iter().enumerate() {
            ui.horizontal(|ui| {
                for (name, is_copied) in [("Open", false), ("Copy", true)] {
                    if ui.button(name).clicked() {
                        chosen = Some(Command::OpenExample { index, is_copied });
                    }
                }
                let name = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
                super::theme::cell(ui, 76.0, RichText::new(name).color(SKY));
                let summary = text.lines().next().unwrap_or_default().trim_start_matches(['-', ' ']);
                ui.add(Label::new(RichText::new(summary).size(13.0).color(TEXT)).truncate());
            });
        }
    });
    chosen
}
