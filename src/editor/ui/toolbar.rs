//! The bar along the top: playback, the camera and the time.

use super::dialogs::Dialogs;
use super::dock::Dock;
use super::theme::AMBER;
use super::{Command, SPEEDS, Status};
use egui::{Align, Button, Layout, RichText, Ui, vec2};

pub fn show(ui: &mut Ui, status: &Status, window: (&mut Dialogs, &mut Dock), commands: &mut Vec<Command>) {
    super::theme::controls(ui, |ui| {
        playback(ui, status, commands);
        ui.separator();
        camera(ui, status, commands);
        ui.separator();
        edits(ui, status, commands);
        ui.separator();
        help(ui, window, commands);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            let reading = format!("{:.2} s {:4.0} fps", status.scene.time(), 1.0 / status.frame_time);
            ui.add(egui::Label::new(RichText::new(reading).monospace().weak()).truncate());
            if status.is_behind {
                ui.add(egui::Label::new(RichText::new("Ticks can't keep up").color(AMBER)).truncate());
            }
        });
    });
}

fn playback(ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
    let pause = keyed(if status.paused { "Play" } else { "Pause" }, "F5").selected(status.paused);
    if ui.add(pause.min_size(vec2(82.0, 0.0))).clicked() {
        commands.push(Command::TogglePause);
    }
    if ui.add(keyed("Step", "F6")).on_hover_text("One tick on. In the past, the arrow keys step both ways").clicked() {
        commands.push(Command::Step);
    }
    ui.separator();
    for speed in SPEEDS {
        let button = ui.add(Button::selectable(speed == status.speed, format!("{speed}×")));
        if button.on_hover_text("F7 is slower, F8 is faster").clicked() {
            commands.push(Command::SetSpeed(speed));
        }
    }
}

fn camera(ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
    let buttons = [
        (keyed("Frame", "F2"), "Fit the selected character in view", Command::FrameSelected),
        (keyed("Frame all", "F3"), "Fit every character in view", Command::FrameAll),
        (
            keyed("Follow", "F4").selected(status.following),
            "Go with the script's camera, or else with the selected character",
            Command::ToggleFollow,
        ),
        (keyed("Hide", "F1"), "Hide the panels. F1 brings them back", Command::TogglePanels),
    ];
    for (button, hint, command) in buttons {
        if ui.add(button).on_hover_text(hint).clicked() {
            commands.push(command);
        }
    }
}

fn edits(ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
    let buttons = [
        ("Undo", "Ctrl+Z takes back the window's last edit of a file", Command::Undo),
        ("Redo", "Ctrl+Y", Command::Redo),
    ];
    for ((name, hint, command), is_enabled) in buttons.into_iter().zip(status.can_undo) {
        if ui.add_enabled(is_enabled, Button::new(name)).on_hover_text(hint).clicked() {
            commands.push(command);
        }
    }
}

fn help(ui: &mut Ui, (dialogs, dock): (&mut Dialogs, &mut Dock), commands: &mut Vec<Command>) {
    if ui.add(keyed("Keys", "F11").selected(dialogs.shows_keys)).clicked() {
        commands.push(Command::ToggleKeys);
    }
    ui.toggle_value(&mut dialogs.shows_examples, "Examples");
    if ui.button("Reset layout").clicked() {
        dock.reset();
    }
}

pub fn keyed<'a>(label: &'a str, key: &str) -> Button<'a> {
    Button::new(label).right_text(RichText::new(key).small().color(egui::Color32::from_white_alpha(130)))
}
