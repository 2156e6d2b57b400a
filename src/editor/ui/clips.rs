//! The clips of a character that has no layers, as a model being browsed has not. A click plays one.

use super::Command;
use super::theme::{self, ACCENT, ROUNDING, ROW, TEXT, WELL};
use egui::{RichText, ScrollArea, Sense, TextEdit, Ui, vec2};
use moonrig_core::scene::{Character, Edit, Input};

/// With more clips than this, the list scrolls and can be filtered.
const ROWS: usize = 14;

#[derive(Default)]
pub struct ClipList {
    filter: String,
    /// The clip that was last scrolled to.
    followed: Option<String>,
}

impl ClipList {
    pub fn show(&mut self, ui: &mut Ui, character: &Character, takes_drops: bool, commands: &mut Vec<Command>) {
        let mut names: Vec<&str> = character.library.names().collect();
        theme::heading(ui, "Clips", |ui| drop(ui.label(RichText::new(names.len().to_string()).small().weak())));
        if names.is_empty() {
            let hint = match takes_drops {
                true => "Drop clip files or a folder on the window.",
                false => "Name clip files or a folder after the model: moonrig run MODEL CLIPS",
            };
            ui.label(RichText::new(hint).weak());
        } else if names.len() > ROWS {
            ui.add(TextEdit::singleline(&mut self.filter).hint_text("Filter by name").desired_width(f32::INFINITY));
            names.retain(|name| name.to_lowercase().contains(&self.filter.to_lowercase()));
        }
        let playing = character.graph.playing("").map(|play| play.clip.name.to_string());
        let is_new = std::mem::replace(&mut self.followed, playing.clone()) != playing;
        let height = ROWS as f32 * (ROW + ui.spacing().item_spacing.y);
        ScrollArea::vertical().id_salt("clips").max_height(height).auto_shrink([false, true]).show(ui, |ui| {
            for name in names {
                let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::click());
                let is_playing = playing.as_deref() == Some(name);
                if is_playing || response.hovered() {
                    ui.painter().rect_filled(row, ROUNDING, if is_playing { ACCENT } else { WELL });
                }
                if is_playing && is_new {
                    response.scroll_to_me(None);
                }
                let seconds = character.library.duration(name).map(|seconds| format!("{seconds:.2} s"));
                theme::caption(ui, row, name, &seconds.unwrap_or_default(), TEXT);
                let play = || Command::Send(Input::Edit(character.name.clone(), Edit::Play { clip: name.into() }));
                commands.extend(response.clicked().then(play));
            }
        });
    }
}
