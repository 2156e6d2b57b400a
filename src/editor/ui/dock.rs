//! Where the tabs lie. They can be dragged, split and floated, and the layout is stored as text.

use super::tabs::{Tab, Tabs};
use super::theme::{BACKGROUND, FAINT, SKY, TEXT, WELL};
use super::{Command, Status};
use egui::{Color32, Id, Margin, Stroke, Ui, WidgetText};
use egui_dock::{DockArea, DockState, NodeIndex, Style, TabViewer};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The version of the stored layout. One of another version gives way to the default.
const VERSION: u32 = 1;
/// The width of the tabs at the left in points, before the user moves it.
const SIDEBAR: f32 = 330.0;
/// The points between a floating window's corner and its tabs.
const WINDOW_FRAME: egui::Vec2 = egui::Vec2::splat(7.0);
/// The fraction of the height that the picture has at first.
const PICTURE: f32 = 0.68;

/// It is laid out in its first frame, once the window's width is known.
#[derive(Default)]
pub struct Dock(Option<DockState<Tab>>);

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    dock: DockState<Tab>,
    hidden_rows: BTreeSet<String>,
}

impl Dock {
    /// Reads a stored layout, with the timeline's hidden rows. It must have each tab once.
    pub fn read(text: &str) -> Option<(Self, BTreeSet<String>)> {
        let Stored { version, mut dock, hidden_rows } = ron::from_str(text).ok()?;
        // A floating window's own place is not stored, but that of its tabs is.
        for surface in dock.iter_surfaces_mut() {
            if let egui_dock::Surface::Window(tree, window) = surface
                && let Some(area) = tree
                    .root_node()
                    .and_then(egui_dock::Node::rect)
                    .filter(|area| area.is_finite() && area.is_positive())
            {
                window.set_position(area.min - WINDOW_FRAME).set_size(area.size());
            }
        }
        let sorted = |dock: &DockState<Tab>| {
            let mut tabs: Vec<Tab> = dock.iter_all_tabs().map(|(_, tab)| *tab).collect();
            tabs.sort();
            tabs
        };
        (version == VERSION && sorted(&dock) == sorted(&first_layout(SIDEBAR)))
            .then_some((Self(Some(dock)), hidden_rows))
    }

    pub fn write(&self, hidden_rows: &BTreeSet<String>) -> Option<String> {
        ron::to_string(&Stored { version: VERSION, dock: self.0.clone()?, hidden_rows: hidden_rows.clone() }).ok()
    }

    pub fn reset(&mut self) {
        self.0 = None;
    }

    pub fn show(&mut self, ui: &mut Ui, tabs: &mut Tabs, status: &Status, commands: &mut Vec<Command>) {
        let dock = self.0.get_or_insert_with(|| first_layout(ui.available_width()));
        DockArea::new(dock)
            .style(style(ui))
            .show_close_buttons(false)
            .show_leaf_close_all_buttons(false)
            .show_leaf_collapse_buttons(false)
            .show_inside(ui, &mut Viewer { tabs, status, commands });
        if let Some(path) = tabs.wanted.take().and_then(|tab| dock.find_tab(&tab)) {
            dock.set_active_tab(path).ok();
        }
    }
}

/// The default layout of a window that is `width` points wide.
fn first_layout(width: f32) -> DockState<Tab> {
    use Tab::*;
    let mut dock = DockState::new(vec![Picture, States]);
    let tree = dock.main_surface_mut();
    let sidebar = (SIDEBAR / width).clamp(0.18, 0.5);
    let [right, _] = tree.split_left(NodeIndex::root(), sidebar, vec![Scene, Script, Why, View, Cost]);
    tree.split_below(right, PICTURE, vec![Timeline, Clip, Blends, Plots, Console]);
    dock
}

fn style(ui: &Ui) -> Style {
    let mut style = Style::from_egui(ui.style());
    style.main_surface_border_stroke = Stroke::NONE;
    style.separator.width = 2.0;
    style.separator.extra = 70.0;
    style.separator.extra_interact_width = 6.0;
    style.separator.color_idle = Color32::from_rgb(48, 52, 63);
    (style.separator.color_hovered, style.separator.color_dragged) = (SKY, SKY);
    (style.tab_bar.bg_fill, style.tab_bar.hline_color, style.tab_bar.height) = (BACKGROUND, WELL, 26.0);
    style.tab.tab_body.stroke = Stroke::NONE;
    style.tab.tab_body.inner_margin = Margin::ZERO;
    style.tab.tab_body.bg_fill = BACKGROUND;
    let tab = &mut style.tab;
    for (look, fill, ink) in [
        (&mut tab.active, WELL, TEXT),
        (&mut tab.focused, WELL, TEXT),
        (&mut tab.hovered, WELL, TEXT),
        (&mut tab.inactive, BACKGROUND, FAINT),
    ] {
        (look.bg_fill, look.text_color, look.outline_color) = (fill, ink, fill);
    }
    style
}

struct Viewer<'a> {
    tabs: &'a mut Tabs,
    status: &'a Status<'a>,
    commands: &'a mut Vec<Command>,
}

impl TabViewer for Viewer<'_> {
    type Tab = Tab;

    fn id(&mut self, tab: &mut Tab) -> Id {
        Id::unique(*tab)
    }

    fn title(&mut self, tab: &mut Tab) -> WidgetText {
        format!("{tab:?}").into()
    }

    fn ui(&mut self, ui: &mut Ui, tab: &mut Tab) {
        self.tabs.show(*tab, ui, self.status, self.commands);
    }

    fn is_closeable(&self, _: &Tab) -> bool {
        false
    }

    fn clear_background(&self, _: &Tab) -> bool {
        false
    }

    fn scroll_bars(&self, _: &Tab) -> [bool; 2] {
        [false; 2]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_layout_comes_back_as_it_was_and_a_damaged_one_is_refused() {
        let mut dock = first_layout(1280.0);
        dock.detach_tab(
            dock.find_tab(&Tab::States).unwrap(),
            egui::Rect::from_min_size([9.0; 2].into(), [300.0; 2].into()),
        );
        let text = Dock(Some(dock)).write(&["contacts".to_owned()].into()).unwrap();
        let (dock, hidden_rows) = Dock::read(&text).unwrap();
        assert_eq!(dock.write(&hidden_rows).unwrap(), text);
        for damaged in [text.replace("version:1", "version:2"), text.replace("Console", "Plots"), text[..99].into()] {
            assert!(Dock::read(&damaged).is_none());
        }
    }
}
