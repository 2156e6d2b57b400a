//! The list of characters. Only the rows in view are laid out, so a crowd costs no more than a few.

use super::theme::{self, ACCENT, FAINT, ROUNDING, ROW, TEXT, WELL};
use egui::{RichText, ScrollArea, Sense, TextEdit, Ui, vec2};
use moonrig_core::scene::{Character, Scene};
use std::sync::Arc;

/// With more characters than this, the list scrolls and can be filtered.
const ROWS: usize = 6;

#[derive(Default)]
pub struct Roster {
    /// By name, so that it outlives a reload.
    selected: Option<Arc<str>>,
    filter: String,
}

impl Roster {
    pub fn selected(&self, scene: &Scene) -> usize {
        self.selected.as_ref().and_then(|name| scene.characters.get_index_of(name)).unwrap_or(0)
    }

    pub fn show(&mut self, ui: &mut Ui, scene: &Scene) {
        let count = scene.characters.len();
        theme::heading(ui, "Characters", |ui| drop(ui.label(RichText::new(count.to_string()).small().weak())));
        if count > ROWS {
            ui.add(TextEdit::singleline(&mut self.filter).hint_text("Filter by name").desired_width(f32::INFINITY));
        } else {
            self.filter.clear();
        }
        let wanted = self.filter.to_lowercase();
        let matches = |character: &&Character| wanted.is_empty() || character.name.to_lowercase().contains(&wanted);
        let listed: Vec<&Character> = scene.characters.values().filter(matches).collect();
        let selected = scene.characters.get_index(self.selected(scene)).map(|(name, _)| name);
        let height = count.min(ROWS) as f32 * (ROW + ui.spacing().item_spacing.y);
        let list = ScrollArea::vertical().max_height(height).min_scrolled_height(0.0).auto_shrink(false);
        list.show_rows(ui, ROW, listed.len(), |ui, rows| {
            for character in listed.iter().take(rows.end).skip(rows.start) {
                if row(ui, character, selected == Some(&character.name)) {
                    self.selected = Some(character.name.clone());
                }
            }
        });
    }
}

/// A name, and the state of the lowest layer that has states. True when clicked.
fn row(ui: &mut Ui, character: &Character, selected: bool) -> bool {
    let (row, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::click());
    if selected || response.hovered() {
        ui.painter().rect_filled(row, ROUNDING, if selected { ACCENT } else { WELL });
    }
    let state = character.graph.declared().iter().find_map(|layer| character.graph.state(&layer.name));
    theme::caption(ui, row, &character.name, state.map_or("", |state| state), if selected { TEXT } else { FAINT });
    response.clicked()
}
