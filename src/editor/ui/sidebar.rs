//! The panel at the left: three tabs about the selected character, and one about cost.

use super::lists::{CharacterList, ClipList};
use super::params::{self, Ranges};
use super::view::View;
use super::why::Why;
use super::{Command, Status, inspector, theme};
use crate::view::Frame;
use egui::{Margin, Rect, Ui};
use moonrig_core::scene::{Character, Scene};

#[derive(Clone, Copy, Debug, Default, PartialEq, Hash)]
enum Tab {
    #[default]
    Scene,
    Why,
    View,
    Cost,
}

#[derive(Default)]
pub struct Sidebar {
    tab: Tab,
    characters: CharacterList,
    ranges: Ranges,
    clips: ClipList,
    why: Why,
    view: View,
}

impl Sidebar {
    pub fn show(&mut self, ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
        theme::tabs(
            ui,
            &mut self.tab,
            &[(Tab::Scene, "Scene"), (Tab::Why, "Why"), (Tab::View, "View"), (Tab::Cost, "Cost")],
        );
        let margin = Margin { left: 12, right: 12, top: 0, bottom: 12 };
        let area = egui::ScrollArea::vertical().id_salt(self.tab).auto_shrink(false).content_margin(margin);
        area.show(ui, |ui| match (self.tab, self.character(status.scene)) {
            (Tab::Why, Some(character)) => self.why.show(ui, character, status),
            (Tab::View, Some(character)) => self.view.show(ui, character),
            (Tab::Cost, _) => super::cost::show(ui, status, commands),
            _ => self.scene(ui, status, commands),
        });
    }

    fn scene(&mut self, ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
        self.characters.show(ui, status.scene);
        let Some(character) = self.character(status.scene) else { return };
        ui.push_id(&character.name, |ui| {
            params::show_tunables(ui, status.tunables, commands);
            params::show(ui, character, status.pending, &mut self.ranges, commands);
            if character.graph.declared().is_empty() {
                self.clips.show(ui, character, status.takes_drops, commands);
            }
            inspector::show(ui, character, status.pending, commands);
        });
    }

    pub fn selected(&self, scene: &Scene) -> usize {
        self.characters.selected(scene)
    }

    fn character<'a>(&self, scene: &'a Scene) -> Option<&'a Character> {
        scene.characters.get_index(self.selected(scene)).map(|(_, character)| character)
    }

    /// Draws the plots over the picture, which fills `area`.
    pub fn show_plots(&mut self, ui: &mut Ui, area: Rect, status: &Status) {
        if let Some(character) = self.character(status.scene) {
            self.view.show_plots(ui, area, character, status);
        }
    }

    pub fn add_overlays(&self, frame: &mut Frame, status: &Status) {
        let character = self.character(status.scene);
        self.view.add_overlays(frame, character, status);
        if let (Tab::Why, Some(character)) = (self.tab, character) {
            frame.debug_lines.extend(character.match_paths());
        }
    }
}
