//! Every tab of the window, with its state.

use super::blends::Blends;
use super::clip::ClipView;
use super::console::Console;
use super::lists::{CharacterList, ClipList};
use super::numbers::Numbers;
use super::params::{self, Ranges};
use super::picture::Picture;
use super::selection::Selection;
use super::states::States;
use super::timeline::Timeline;
use super::view::View;
use super::why::Why;
use super::{Command, Status, cost, hud, inspector, theme};
use crate::view::Frame;
use egui::{Margin, Rect, Ui};
use serde::{Deserialize, Serialize};

/// A tab. Its name is also its title, and is stored in the layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Tab {
    Picture,
    States,
    Scene,
    Script,
    Why,
    View,
    Cost,
    Timeline,
    Clip,
    Blends,
    Plots,
    Console,
}

#[derive(Default)]
pub struct Tabs {
    pub selection: Selection,
    pub timeline: Timeline,
    pub console: Console,
    /// A tab that is to be brought to the front.
    pub wanted: Option<Tab>,
    /// The areas that these tabs have in this frame, if they show.
    pub picture_area: Option<Rect>,
    pub states_area: Option<Rect>,
    /// The tabs that show in this frame.
    shown: Vec<Tab>,
    has_panels: bool,
    picture: Picture,
    states: States,
    characters: CharacterList,
    ranges: Ranges,
    clips: ClipList,
    numbers: Numbers,
    why: Why,
    view: View,
    clip: ClipView,
    blends: Blends,
}

impl Tabs {
    pub fn begin_frame(&mut self, has_panels: bool) {
        (self.picture_area, self.states_area, self.has_panels) = (None, None, has_panels);
        self.shown.clear();
    }

    pub fn show(&mut self, tab: Tab, ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
        self.shown.push(tab);
        match tab {
            Tab::Picture => self.picture(ui, status, commands),
            Tab::Scene | Tab::Why | Tab::View | Tab::Cost => {
                let margin = Margin { left: 12, right: 12, top: 0, bottom: 12 };
                let area = egui::ScrollArea::vertical().id_salt(tab).auto_shrink(false).content_margin(margin);
                area.show(ui, |ui| self.contents(tab, ui, status, commands));
            }
            _ => {
                let area = ui.available_rect_before_wrap().shrink2(egui::vec2(10.0, 5.0));
                self.contents(tab, &mut ui.new_child(egui::UiBuilder::new().max_rect(area)), status, commands);
            }
        }
    }

    fn contents(&mut self, tab: Tab, ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
        match (tab, self.selection.character(status.scene)) {
            (Tab::Scene, _) => self.scene(ui, status, commands),
            (Tab::Script, _) => self.numbers.show(ui, &self.selection, status, commands),
            (Tab::Cost, _) => cost::show(ui, status, commands),
            (Tab::Console, _) => self.console.show(ui),
            (Tab::Timeline, character) => {
                let name = character.map_or("", |character| &character.name);
                if self.timeline.show(ui, status, name, &self.console, commands) {
                    self.wanted = Some(Tab::Console);
                }
            }
            (Tab::Why, Some(character)) => self.why.show(ui, character, status, commands),
            (Tab::View, Some(character)) => {
                if self.view.show(ui, character, &mut self.selection.joint) {
                    self.wanted = Some(Tab::Plots);
                }
            }
            (Tab::States, Some(character)) => {
                self.states_area = Some(ui.max_rect());
                self.states.show(ui, character, status, commands);
            }
            (Tab::Clip, Some(character)) => self.clip.show(ui, character, status, commands),
            (Tab::Blends, Some(character)) => self.blends.show(ui, character, status, commands),
            (Tab::Plots, Some(character)) => self.view.show_plots(ui, character, status),
            (Tab::Picture, _) | (_, None) => theme::nothing(ui, "The scene has no character."),
        }
    }

    fn picture(&mut self, ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
        let area = *self.picture_area.insert(ui.available_rect_before_wrap());
        let piece = self.selection.piece;
        self.picture.show(ui, area, self.has_panels.then_some(&mut self.selection), status, commands);
        if self.selection.piece.is_some_and(|now| Some(now) != piece) {
            self.wanted = Some(Tab::Script);
        }
        hud::show(ui, area, &status.scene.hud);
        if !self.view.hides_subtitles {
            super::subtitles::show(ui, area, &status.scene.voices.captions().cloned().collect::<Vec<_>>());
        }
        if let Some(character) = self.selection.character(status.scene).filter(|_| self.has_panels) {
            self.timeline.show_metrics(ui, area, status, &character.name);
        }
    }

    fn scene(&mut self, ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
        self.characters.show(ui, status.scene, &mut self.selection);
        let Some(character) = self.selection.character(status.scene) else { return };
        ui.push_id(&character.name, |ui| {
            params::show_tunables(ui, status.tunables, commands);
            params::show(ui, character, status.pending, &mut self.ranges, commands);
            if character.graph.declared().is_empty() {
                self.clips.show(ui, character, status.takes_drops, commands);
            }
            inspector::show(ui, character, status.pending, commands);
        });
    }

    pub fn add_overlays(&self, frame: &mut Frame, status: &Status) {
        let character = self.selection.character(status.scene);
        if let Some(character) = character.filter(|_| self.shown.contains(&Tab::Clip)) {
            self.clip.pose(frame, character);
        }
        self.view.add_overlays(frame, character, status);
        if let Some(character) = character.filter(|_| self.shown.contains(&Tab::Why)) {
            frame.debug_lines.extend(character.match_paths());
        }
        if self.has_panels {
            self.picture.add_overlays(frame, &self.selection, status);
        }
    }
}
