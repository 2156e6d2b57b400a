//! The Scene tab's lists: the characters, and the clips of a character that has no layers.

use super::Command;
use super::selection::Selection;
use super::theme::{self, ACCENT, FAINT, ROUNDING, ROW, TEXT, WELL};
use egui::{RichText, ScrollArea, Sense, TextEdit, Ui, vec2};
use moonrig_core::graph::LayerId;
use moonrig_core::scene::{Character, Edit, Input, Scene};

/// With more characters than this, the list scrolls and can be filtered.
const CHARACTER_ROWS: usize = 6;
/// With more clips than this, the list scrolls and can be filtered.
const CLIP_ROWS: usize = 14;

/// The list of characters. Only the rows in view are laid out, so a crowd costs no more than a few.
#[derive(Default)]
pub struct CharacterList {
    filter: String,
}

impl CharacterList {
    pub fn show(&mut self, ui: &mut Ui, scene: &Scene, selection: &mut Selection) {
        let count = scene.characters.len();
        theme::heading(ui, "Characters", |ui| drop(ui.label(RichText::new(count.to_string()).small().weak())));
        if count > CHARACTER_ROWS {
            ui.add(TextEdit::singleline(&mut self.filter).hint_text("Filter by name").desired_width(f32::INFINITY));
        } else {
            self.filter.clear();
        }
        let wanted = self.filter.to_lowercase();
        let matches = |character: &&Character| wanted.is_empty() || character.name.to_lowercase().contains(&wanted);
        let listed: Vec<&Character> = scene.characters.values().filter(matches).collect();
        let selected = selection.character(scene).map(|character| &character.name);
        let height = count.min(CHARACTER_ROWS) as f32 * (ROW + ui.spacing().item_spacing.y);
        let list = ScrollArea::vertical().max_height(height).min_scrolled_height(0.0).auto_shrink(false);
        list.show_rows(ui, ROW, listed.len(), |ui, rows| {
            for character in listed.iter().take(rows.end).skip(rows.start) {
                if row(ui, character, selected == Some(&character.name)) {
                    *selection = Selection::of_character(character.name.clone());
                }
            }
        });
    }
}

/// Shows a character's name and the state of its lowest layer that has states. Returns true when clicked.
fn row(ui: &mut Ui, character: &Character, selected: bool) -> bool {
    let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::click());
    if selected || response.hovered() {
        ui.painter().rect_filled(row, ROUNDING, if selected { ACCENT } else { WELL });
    }
    let state = character.graph.active_states().map(|(_, state)| state).next();
    theme::caption(ui, row, &character.name, state.map_or("", |state| state), if selected { TEXT } else { FAINT });
    response.clicked()
}

/// The clips of a character that has no layers, such as a model that is being browsed. A click plays one.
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
            let hint = if takes_drops {
                "Drop clip files or a folder on the window."
            } else {
                "Name clip files or a folder after the model: moonrig run MODEL CLIPS"
            };
            ui.label(RichText::new(hint).weak());
        } else if names.len() > CLIP_ROWS {
            ui.add(TextEdit::singleline(&mut self.filter).hint_text("Filter by name").desired_width(f32::INFINITY));
            names.retain(|name| name.to_lowercase().contains(&self.filter.to_lowercase()));
        }
        let playing = character.graph.played_clip(LayerId::TOP).map(|play| play.clip.name.to_string());
        let is_new = std::mem::replace(&mut self.followed, playing.clone()) != playing;
        let height = CLIP_ROWS as f32 * (ROW + ui.spacing().item_spacing.y);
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
                if response.clicked() {
                    commands.push(Command::Send(Input::Edit(character.name.clone(), Edit::Play { clip: name.into() })));
                }
            }
        });
    }
}
