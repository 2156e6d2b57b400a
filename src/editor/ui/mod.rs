//! The panels around the picture. They read the scene and answer with commands; they change nothing themselves.

mod blends;
mod clip;
mod console;
mod cost;
mod dialogs;
mod dock;
pub mod fonts;
mod hud;
mod inspector;
mod lists;
mod notices;
mod numbers;
mod params;
mod picture;
mod selection;
mod states;
mod subtitles;
mod tabs;
mod theme;
mod timeline;
mod toolbar;
mod view;
mod why;

pub use cost::{CostReport, CostTally};
pub use picture::add_labels;
pub use subtitles::Subtitler;
pub use theme::{BACKGROUND, apply_theme};

use super::script::{Declarations, Literal};
use super::session::Approximation;
use crate::render::Camera;
use dialogs::Dialogs;
use dock::Dock;
use egui::{Frame, Margin, Rect, TextureId, Ui};
use glam::Vec2;
use moonrig_core::error::Error;
use moonrig_core::scene::{Input, Scene, Tunable};
use moonrig_core::speech::Cue;
use moonrig_runtime::lua::Message;
use notices::Notices;
use std::path::PathBuf;
use tabs::{Tab, Tabs};

/// A window that is narrower than this, in points, starts with its panels hidden.
const NARROWEST: f32 = 640.0;

/// What a panel or a key asks the window to do.
#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    Send(Input),
    TogglePanels,
    TogglePause,
    /// Pauses, and shows the next tick, which is run if need be.
    Step,
    StepBack,
    /// Pauses, and shows a tick, which is run up to if it has not come yet.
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
    /// Shows or hides the list of keys.
    ToggleKeys,
    /// Gives literals new values. The file is written once the pointer lets go.
    Rewrite(Vec<(Literal, f64)>),
    /// Adds cues to a corrections file.
    Correct(PathBuf, Vec<Cue>),
    Undo,
    Redo,
    /// Opens a file at a line in the user's editor.
    OpenInEditor(PathBuf, u32),
    /// Opens the last sitting, or with `false` stops offering it.
    AnswerOffer(bool),
    /// Opens one of the bundled examples, or a copy of it.
    OpenExample {
        index: usize,
        is_copied: bool,
    },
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
    /// Says how the history is inexact, while it is a preview from a checkpoint.
    pub approximation: Option<Approximation>,
    /// The tick that the scene is running ahead to.
    pub ahead: Option<u64>,
    pub declarations: &'a Declarations,
    /// Whether there is an edit to undo, and one to redo.
    pub can_undo: [bool; 2],
    /// The length in seconds of the earlier sitting that is on offer.
    pub last_sitting: Option<f64>,
    /// The camera of the last picture.
    pub camera: &'a Camera,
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
    dock: Dock,
    tabs: Tabs,
    notices: Notices,
    pub dialogs: Dialogs,
}

impl Panels {
    /// Starts with a layout from [`Self::layout`], or with the default one if that can't be used.
    pub fn with_layout(layout: &str) -> Self {
        let mut panels = Self::default();
        if let Some((dock, hidden_rows)) = Dock::read(layout) {
            panels.dock = dock;
            panels.tabs.timeline.hidden_rows = hidden_rows;
        }
        panels
    }

    /// The layout as text, to be stored.
    pub fn layout(&self) -> Option<String> {
        self.dock.write(&self.tabs.timeline.hidden_rows)
    }

    /// Lays out the panels, and returns the picture's area, which is empty while another tab covers it.
    pub fn show(&mut self, ui: &mut Ui, status: &Status, commands: &mut Vec<Command>) -> Rect {
        let is_visible = self.is_visible(ui.ctx());
        self.tabs.begin_frame(is_visible);
        if is_visible {
            // The window is cleared to the panels' colour, which spares a software rasteriser from filling them.
            let bar = egui::Panel::top("toolbar").frame(Frame::new().inner_margin(Margin::symmetric(12, 7)));
            bar.show(ui, |ui| toolbar::show(ui, status, (&mut self.dialogs, &mut self.dock), commands));
        }
        let whole = ui.available_rect_before_wrap();
        if is_visible {
            self.dock.show(ui, &mut self.tabs, status, commands);
        } else {
            self.tabs.show(Tab::Picture, ui, status, commands);
        }
        let picture = self.tabs.picture_area;
        self.notices.show(ui.ctx(), picture.or(self.tabs.states_area).unwrap_or(whole), status, commands);
        self.dialogs.show(ui.ctx(), commands);
        picture.unwrap_or(Rect::ZERO)
    }

    /// Drops what was measured from the history. Call it when that has been replaced.
    pub fn refresh(&mut self) {
        self.tabs.timeline.refresh();
    }

    pub fn selected_name(&self, scene: &Scene) -> std::sync::Arc<str> {
        self.tabs.selection.character(scene).map(|character| character.name.clone()).unwrap_or_default()
    }

    /// Adds the ghost, the gizmos and what the tabs ask for to a frame that is about to be drawn.
    pub fn add_overlays(&self, frame: &mut crate::view::Frame, status: &Status) {
        self.tabs.add_overlays(frame, status);
    }

    fn is_visible(&self, context: &egui::Context) -> bool {
        self.visible.unwrap_or_else(|| context.content_rect().width() >= NARROWEST)
    }

    pub fn toggle(&mut self, context: &egui::Context) {
        self.visible = Some(!self.is_visible(context));
    }

    /// The index of the character that the panels show and the camera follows.
    pub fn selected(&self, scene: &Scene) -> usize {
        self.tabs.selection.index(scene)
    }

    pub fn log(&mut self, message: &Message) {
        self.tabs.console.push(message);
    }

    /// Keeps an error in view until it is dismissed or the script is reloaded.
    pub fn raise(&mut self, error: Error) {
        (self.notices.error, self.notices.is_error_of_edit) = (Some(error), false);
    }

    /// Keeps the error that was just raised in view over reloads, as the save that caused it is about to be loaded.
    pub fn blame_edit(&mut self) {
        self.notices.is_error_of_edit = true;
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
        self.notices.error.take_if(|_| is_good && !self.notices.is_error_of_edit);
        self.notices.note_reload(what, is_good);
    }
}
