//! The panels around the picture. They read the scene and answer with commands; they change nothing themselves.

mod console;
mod cost;
mod hud;
mod inspector;
mod lists;
mod notices;
mod params;
mod sidebar;
mod theme;
mod timeline;
mod toolbar;
mod view;
mod viewport;
mod why;

pub use cost::{CostReport, CostTally};
pub use theme::{BACKGROUND, apply_theme};
pub use viewport::add_labels;

use console::Console;
use egui::{Frame, Margin, Rect, TextureId, Ui};
use glam::Vec2;
use moonrig_core::error::Error;
use moonrig_core::scene::{Input, Scene, Tunable};
use moonrig_runtime::lua::Message;
use notices::Notices;
use sidebar::Sidebar;

/// A window that is narrower than this, in points, starts with its panels hidden.
const NARROWEST: f32 = 640.0;
/// The height of the timeline with its buttons, in points.
const BOTTOM: f32 = 168.0;

/// What a panel or a key asks the window to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Send(Input),
    TogglePanels,
    TogglePause,
    /// Pauses, and shows the next tick, which is run if need be.
    Step,
    StepBack,
    /// Pauses, and shows a tick.
    Seek(u64),
    SetRange(Option<(u64, u64)>),
    ToggleLoop,
    /// Goes on from the tick that is shown.
    Resume,
    GoLive,
    Restart,
    KeepTest,
    KeepRecording,
    /// Stores a tunable's value, or with `None` goes back to its default.
    Tune(Tunable, Option<f64>),
    Slower,
    Faster,
    SetSpeed(f64),
    /// Turns the profiling of Lua functions on or off.
    Profile(bool),
    ToggleFollow,
    FrameSelected,
    FrameAll,
    /// Orbits the camera by degrees of yaw and pitch.
    Orbit(Vec2),
    /// Pans the camera right and up, in heights of the picture.
    Pan(Vec2),
    Zoom(f32),
}

/// The speeds of slow motion, slowest first.
pub const SPEEDS: [f64; 4] = [0.1, 0.25, 0.5, 1.0];

/// What the panels show.
pub struct Status<'a> {
    /// The scene at the tick that is shown, which may be in the past.
    pub scene: &'a Scene,
    pub history: &'a crate::editor::History,
    /// The history of the same inputs under the previous version of the script, while a replay shows its ghost.
    pub ghost: Option<&'a crate::editor::History>,
    /// The ticks that are looped.
    pub range: Option<(u64, u64)>,
    /// The moment that is shown, in ticks.
    pub cursor: f64,
    pub is_past: bool,
    /// How far a replay has got, from 0 to 1.
    pub replaying: Option<f32>,
    pub tunables: &'a [Tunable],
    /// The inputs that have been sent and wait for the next tick.
    pub pending: &'a [Input],
    /// The errors of saves that no good save has followed yet.
    pub failures: &'a [&'a Error],
    pub picture: TextureId,
    pub paused: bool,
    pub speed: f64,
    pub following: bool,
    /// Whether the mouse turns the script's play camera, and not the window's own.
    pub is_playing: bool,
    /// The median time between frames, in seconds.
    pub frame_time: f64,
    /// Whether ticks take too long for the scene to keep its speed.
    pub is_behind: bool,
    pub cost: &'a CostReport,
    /// How many instances and draw calls the last picture had.
    pub drawn: (usize, usize),
    /// Whether files that are dropped on the window reach it.
    pub takes_drops: bool,
}

/// The state of all the panels.
#[derive(Default)]
pub struct Panels {
    /// Whether the panels show. Until it is toggled, the window's width decides.
    visible: Option<bool>,
    sidebar: Sidebar,
    console: Console,
    /// Whether the console is open in place of the timeline.
    shows_console: bool,
    timeline: timeline::Timeline,
    notices: Notices,
}

impl Panels {
    /// Lays out the panels, and returns the area that is left for the picture.
    pub fn show(&mut self, ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) -> Rect {
        if self.is_visible(ui.ctx()) {
            // The window is cleared to the panels' colour, which spares a software rasteriser from filling them.
            let frame = |x, y| Frame::new().inner_margin(Margin::symmetric(x, y));
            egui::Panel::top("toolbar").frame(frame(12, 7)).show(ui, |ui| toolbar::show(ui, status, commands));
            let sidebar = egui::Panel::left("sidebar").frame(frame(0, 0)).default_size(310.0).size_range(260.0..=600.0);
            sidebar.show(ui, |ui| self.sidebar.show(ui, status, commands));
            let bottom = egui::Panel::bottom("bottom").frame(frame(12, 5)).resizable(true);
            bottom
                .default_size(BOTTOM.min(0.25 * ui.available_height()))
                .min_size(90.0)
                .show(ui, |ui| self.bottom(ui, status, commands));
        }
        let area = ui.available_rect_before_wrap();
        viewport::show(ui, area, status, commands);
        hud::show(ui, area, &status.scene.hud);
        if self.is_visible(ui.ctx()) {
            let name = self.selected_name(status.scene);
            self.timeline.show_metrics(ui, area, status, &name);
            self.sidebar.show_plots(ui, area, status);
        }
        self.notices.show(ui.ctx(), area, status);
        area
    }

    fn bottom(&mut self, ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) {
        ui.horizontal(|ui| timeline::controls(ui, status, commands));
        ui.with_layout(egui::Layout::bottom_up(egui::Align::Min), |ui| {
            self.shows_console ^= self.console.show_latest(ui, self.shows_console);
            ui.with_layout(egui::Layout::top_down(egui::Align::Min), |ui| {
                if self.shows_console {
                    self.console.show(ui);
                } else {
                    self.timeline.show(ui, status, &self.selected_name(status.scene), commands);
                }
            });
        });
    }

    /// Drops what was measured from the history. Call it when a replay has replaced that.
    pub fn refresh(&mut self) {
        self.timeline.refresh();
    }

    pub fn selected_name(&self, scene: &Scene) -> std::sync::Arc<str> {
        scene.characters.get_index(self.selected(scene)).map(|(name, _)| name.clone()).unwrap_or_default()
    }

    /// Adds the ghost, and what the View tab asks for, to a frame that is about to be drawn.
    pub fn add_overlays(&self, frame: &mut crate::view::Frame, status: &Status) {
        self.sidebar.add_overlays(frame, status);
    }

    fn is_visible(&self, context: &egui::Context) -> bool {
        self.visible.unwrap_or_else(|| context.content_rect().width() >= NARROWEST)
    }

    pub fn toggle(&mut self, context: &egui::Context) {
        self.visible = Some(!self.is_visible(context));
    }

    /// The index of the character that the sidebar shows and the camera follows.
    pub fn selected(&self, scene: &Scene) -> usize {
        self.sidebar.selected(scene)
    }

    pub fn log(&mut self, message: &Message) {
        self.console.push(message);
    }

    /// Keeps an error in view until it is dismissed or the script is reloaded.
    pub fn raise(&mut self, error: Error) {
        self.notices.error = Some(error);
    }

    pub fn clear_error(&mut self) {
        self.notices.error = None;
    }

    /// Shows a message of success for a moment.
    pub fn announce(&mut self, text: String) {
        self.notices.announce(text);
    }

    /// Shows how a reload of `what` went. The error of a bad one comes through [`Status::failures`].
    pub fn note_reload(&mut self, what: &str, is_good: bool) {
        self.notices.note_reload(what, is_good);
    }
}
