//! What makes up a character's pose just now: its modifiers, and its layers' states and clips. Each can be muted or
//! soloed.

use super::Command;
use super::theme::{self, ACCENT, AMBER, BAD, FAINT, ROW, TEXT};
use egui::{Color32, Sense, Stroke, Ui, vec2};
use moonrig_core::graph::LayerView;
use moonrig_core::scene::{Character, Edit, Input, Switches};
use std::sync::Arc;

const CLIP: Color32 = Color32::from_rgb(58, 66, 86);
const MODIFIER: Color32 = Color32::from_rgb(38, 104, 104);
/// The opacity of what is silenced.
const SILENT: f32 = 0.4;

pub fn show(ui: &mut Ui, character: &Character, pending: &[Input], commands: &mut Vec<Command>) {
    let mut mixer = Mixer { switches: switches_after(character, pending), edits: Vec::new() };
    if !character.modifiers.is_empty() {
        theme::heading(ui, "Modifiers", |_| ());
    }
    let names = character.modifiers.iter().map(|modifier| &modifier.name);
    for (modifier, name) in character.modifiers.iter().zip(names.clone()) {
        ui.horizontal(|ui| {
            mixer.buttons(ui, name);
            ui.multiply_opacity(if mixer.switches.silences(name, names.clone()) { SILENT } else { 1.0 });
            theme::weight_bar(ui, name, modifier.weight, MODIFIER);
        });
    }
    // The layers come last, since their height changes with every fade.
    for (index, view) in character.graph.views().enumerate() {
        if index == 0 {
            theme::heading(ui, "Layers", |_| ());
        }
        let is_silent = mixer.switches.silences(&view.name, character.graph.declared().iter().map(|layer| &layer.name));
        mixer.layer(ui, &view, is_silent);
    }
    commands.extend(mixer.edits.into_iter().map(|edit| Command::Send(Input::Edit(character.name.clone(), edit))));
}

/// Returns the mutes and solos as they will be once the pending inputs arrive, which matters while paused.
fn switches_after(character: &Character, pending: &[Input]) -> Switches {
    let mut switches = character.switches.clone();
    for input in pending {
        match input {
            Input::Edit(name, Edit::Mute { part, muted }) if *name == character.name => switches.mute(part, *muted),
            Input::Edit(name, Edit::Solo { part }) if *name == character.name => switches.solo = part.clone(),
            _ => {}
        }
    }
    switches
}

struct Mixer {
    switches: Switches,
    edits: Vec<Edit>,
}

impl Mixer {
    fn buttons(&mut self, ui: &mut Ui, part: &Arc<str>) {
        let is_muted = self.switches.muted.contains(part);
        let is_solo = self.switches.solo.as_ref() == Some(part);
        ui.spacing_mut().item_spacing.x = 3.0;
        if theme::chip(ui, "M", 20.0, is_muted.then_some(BAD)).on_hover_text("Mute").clicked() {
            self.edits.push(Edit::Mute { part: part.clone(), muted: !is_muted });
        }
        if theme::chip(ui, "S", 20.0, is_solo.then_some(AMBER)).on_hover_text("Solo").clicked() {
            self.edits.push(Edit::Solo { part: (!is_solo).then(|| part.clone()) });
        }
    }

    fn layer(&mut self, ui: &mut Ui, view: &LayerView, is_silent: bool) {
        ui.horizontal(|ui| {
            if !view.name.is_empty() {
                self.buttons(ui, &view.name);
            }
            let (row, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW - 4.0), Sense::hover());
            let name = if view.name.is_empty() { "(play)" } else { &view.name };
            let weight = if is_silent { "silent".into() } else { format!("weight {:.2}", view.weight) };
            theme::caption(ui, row, name, &weight, FAINT);
        });
        ui.scope(|ui| {
            ui.multiply_opacity(if is_silent { SILENT } else { 1.0 });
            weight_bars(ui, view);
        });
    }
}

fn weight_bars(ui: &mut Ui, view: &LayerView) {
    for (state, weight) in &view.states {
        theme::weight_bar(ui, state, *weight, ACCENT);
    }
    for (clip, weight, phase) in &view.clips {
        let bar = theme::weight_bar(ui, &format!("clip: {clip}"), *weight, CLIP).shrink2(vec2(3.0, 1.0));
        let played = bar.left() + bar.width() * phase.clamp(0.0, 1.0) as f32;
        ui.painter().hline(bar.left()..=played, bar.bottom(), Stroke::new(1.5, TEXT.gamma_multiply(0.6)));
    }
}
