//! One open window. It routes keys and clicks to the panels, a command or the script, and makes each frame from the
//! player, the panels and the camera.

mod commands;
mod keeping;
mod opening;

use super::camera::{CameraControl, Framing};
use super::editing::Editing;
use super::input::{self, Analog, Keyboard};
use super::memory::Memory;
use super::player::{Player, PlayerEvent};
use super::screen::Screen;
use crate::audio::Speaker;
use crate::editor::keep::TestKeeper;
use crate::editor::ui::{self, Command, Panels, Status};
use crate::environment::SceneSource;
use crate::hot_reload::ShaderReloader;
use crate::render::Camera;
use crate::terminal::say;
use crate::view::Frame;
use egui::PointerButton;
use moonrig_core::error::{Error, Result};
use moonrig_core::scene::Input;
use moonrig_runtime::lua::Message;
use moonrig_runtime::recording::Recording;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use winit::event::{KeyEvent, WindowEvent};
use winit::keyboard::{Key, KeyCode, ModifiersState, PhysicalKey};
use winit::window::Window;

/// The wait between tries for a graphics device. A driver can take seconds to come back from a reset.
const REOPEN_EVERY: Duration = Duration::from_millis(500);
/// Seconds that F9 loops.
const LOOP: f64 = 3.0;

/// An open window, with all that it shows.
pub struct Sandbox {
    pub screen: Screen,
    source: SceneSource,
    pub(super) player: Player,
    shaders: ShaderReloader,
    camera_control: CameraControl,
    keyboard: Keyboard,
    modifiers: ModifiersState,
    panels: Panels,
    editing: Editing,
    memory: Memory,
    /// The id of the history that the panels have measured.
    measured_history: u64,
    egui: egui_winit::State,
    /// The frame, camera and size of the picture that the screen holds.
    drawn: Option<(Frame, Camera, egui::Vec2)>,
    draw_error: Option<Error>,
    /// The commands from keys that have not been carried out yet.
    key_commands: Vec<Command>,
    analog: Analog,
    /// The mouse buttons that the script knows to be held.
    clicks: [bool; 3],
    /// Whether a test has been asked for, and waits for a replay.
    keeps_test: bool,
    test_keeper: Option<TestKeeper>,
    /// When to try for another graphics device, while this one is lost.
    reopen_at: Option<Instant>,
}

pub fn title(path: &Path) -> String {
    format!("{} - moonrig", path.file_name().unwrap_or_default().to_string_lossy())
}

impl Sandbox {
    pub fn open(window: Window, source: &SceneSource, recording: Recording) -> Result<Self> {
        let context = ui::fonts::context();
        let mut screen = Screen::open(Arc::new(window))?;
        ui::apply_theme(&context);
        let largest = Some(screen.largest_texture() as usize);
        let speaker = Speaker::open().inspect_err(|silence| say(silence)).ok();
        let memory = Memory::open(&source.path);
        let mut sandbox = Self {
            source: source.clone(),
            shaders: ShaderReloader::open(&source.path, &mut screen.renderer),
            player: Player::open(source, recording, speaker)?,
            camera_control: CameraControl::default(),
            keyboard: Keyboard::default(),
            modifiers: ModifiersState::default(),
            panels: Panels::with_layout(&memory.layout),
            editing: Editing::default(),
            memory,
            measured_history: 0,
            egui: egui_winit::State::new(context, egui::ViewportId::ROOT, &screen.window, None, None, largest),
            drawn: None,
            draw_error: None,
            analog: Analog::open(),
            keeps_test: false,
            test_keeper: None,
            reopen_at: None,
            key_commands: Vec::new(),
            clicks: [false; 3],
            screen,
        };
        if let Some(failure) = sandbox.shaders.failure() {
            sandbox.log(Message::Error(failure.clone()));
        }
        Ok(sandbox)
    }

    /// Shows the examples, unless the window has been open before.
    pub fn offer_examples_once(&mut self) {
        self.panels.dialogs.shows_examples = self.memory.layout.is_empty();
    }

    /// Advances and draws one frame. It fails only when the window can't go on.
    pub fn frame(&mut self) -> Result<()> {
        if self.screen.is_lost() {
            self.replace_device();
        } else if let Some(outcome) = self.shaders.poll(&mut self.screen.renderer) {
            self.drawn = None;
            self.report_reload("shaders", outcome);
        }
        match self.advance_and_draw() {
            // Whatever a lost device fails at is done again on the next one.
            Err(_) if self.screen.is_lost() => Ok(()),
            outcome => outcome,
        }
    }

    /// Replaces a lost graphics device. Only what was on it is made anew: the scene plays on, and keeps its history and
    /// recording.
    fn replace_device(&mut self) {
        match self.reopen_at {
            None => self.log(Message::Warning("the graphics device was lost; opening it again".into())),
            Some(due) if Instant::now() < due => return,
            Some(_) => {}
        }
        self.reopen_at = Some(Instant::now() + REOPEN_EVERY);
        if self.screen.reopen(self.egui.egui_ctx()).is_ok() {
            self.shaders = ShaderReloader::open(&self.source.path, &mut self.screen.renderer);
            self.reopen_at = None;
            self.drawn = None;
            self.draw_error = None;
        }
    }

    fn advance_and_draw(&mut self) -> Result<()> {
        let target = self.screen.acquire()?;
        for input in self.analog.poll() {
            self.player.send(input);
        }
        self.player.advance();
        self.report_events();
        self.keep_test_if_due();
        if self.memory.is_due() {
            self.remember();
        }
        target.map_or(Ok(()), |target| self.draw(target))
    }

    /// Writes the sitting and the layout to the disk.
    fn remember(&mut self) {
        if let Some(warning) = self.memory.write(self.player.session.inputs(), self.panels.layout()) {
            self.log(Message::Warning(warning));
        }
    }

    pub(super) fn draw(&mut self, target: wgpu::SurfaceTexture) -> Result<()> {
        let mut frame = self.player.frame();
        let (output, area) = self.run_panels(&mut frame);
        if area.is_positive() {
            self.draw_picture(&frame, area.size() * output.pixels_per_point);
        }
        self.screen.present(target, self.egui.egui_ctx(), output)?;
        self.player.presented(self.screen.queues_frames());
        Ok(())
    }

    /// Runs the panels and their commands. Returns what to paint, and the area of the picture.
    fn run_panels(&mut self, frame: &mut Frame) -> (egui::FullOutput, egui::Rect) {
        let input = self.take_input();
        let refusal = self.editing.drag.as_ref().and_then(|drag| drag.refusal.as_ref());
        let failures: Vec<&Error> =
            [self.player.reloader.failure(), self.shaders.failure(), refusal].into_iter().flatten().collect();
        let session = &self.player.session;
        self.editing.declarations.follow(session.newest());
        if std::mem::replace(&mut self.measured_history, session.history_id()) != session.history_id() {
            self.panels.refresh();
        }
        let is_waiting = !session.is_previewing() || self.player.review.is_none() || self.player.is_replay_awaited;
        let newest = session.newest().scene();
        let scene = self.player.session.sim().scene();
        self.camera_control.share_with(&scene.camera, self.player.is_live());
        let status = Status {
            scene: session.history().at(self.player.tick()).unwrap_or(&scene),
            history: session.history(),
            ghost: session.ghost(),
            range: self.player.review.and_then(|review| review.range),
            cursor: self.player.cursor(),
            is_past: self.player.review.is_some(),
            replaying: session
                .progress()
                .filter(|_| is_waiting)
                .or(self.test_keeper.as_ref().map(TestKeeper::progress)),
            takes_drops: self.screen.takes_drops(),
            tunables: &newest.tunables,
            approximation: session.approximation(),
            ahead: self.player.ahead,
            declarations: &self.editing.declarations,
            can_undo: [self.editing.edits.can_undo(), self.editing.edits.can_redo()],
            last_sitting: self.memory.offer.as_ref().map(|offer| offer.recording.ticks as f64 / offer.recording.rate),
            camera: &self.camera_control.camera,
            pending: self.player.pending(),
            failures: &failures,
            picture: self.screen.picture_id(),
            paused: self.player.paused,
            speed: self.player.speed,
            following: self.camera_control.is_following(),
            is_playing: self.camera_control.is_playing,
            is_behind: self.player.is_behind(),
            drawn: (self.screen.renderer.counts.instances, self.screen.renderer.counts.draws),
            cost: &self.player.tally.report,
            frame_time: self.player.frame_time(),
        };
        let mut commands = Vec::new();
        let mut area = egui::Rect::ZERO;
        let mut output = self.egui.egui_ctx().run_ui(input, |ui| area = self.panels.show(ui, &status, &mut commands));
        self.panels.add_overlays(frame, &status);
        drop((scene, newest));
        self.egui.handle_platform_output(&self.screen.window, std::mem::take(&mut output.platform_output));
        for command in commands {
            self.execute(command);
        }
        self.execute_key_commands();
        let is_held = self.egui.egui_ctx().input(|input| input.pointer.any_down());
        match self.editing.advance(&mut self.player, is_held) {
            Ok(words) => self.tell_edit(words),
            Err(error) => {
                self.report(Message::Error(error));
                self.panels.blame_edit();
            }
        }
        self.send_pointer(area);
        (output, area)
    }

    fn draw_picture(&mut self, frame: &Frame, pixels: egui::Vec2) {
        let pixels = pixels.max(egui::Vec2::splat(1.0));
        let selected = self.panels.selected(&self.player.session.sim().scene());
        self.camera_control.update(frame, selected, pixels.x / pixels.y);
        let wanted = Some((frame.clone(), self.camera_control.camera.clone(), pixels));
        if std::mem::replace(&mut self.drawn, wanted) == self.drawn {
            return;
        }
        let error = self.screen.draw(pixels, frame, &self.camera_control.camera).err();
        if self.screen.is_lost() {
            return;
        }
        if std::mem::replace(&mut self.draw_error, error.clone()) != error
            && let Some(error) = error
        {
            self.report(Message::Error(error));
        }
    }

    fn report_events(&mut self) {
        for event in self.player.take_events() {
            match event {
                PlayerEvent::Replayed => {
                    self.memory.follow_replay(self.player.session.inputs());
                    self.log(Message::Print(format!("replayed {} ticks", self.player.session.sim().scene().tick)));
                }
                PlayerEvent::Previewed(since) => {
                    self.log(Message::Print(format!("previewed the edit from a checkpoint at {since:.1} s")))
                }
                PlayerEvent::Message(message) => self.report(message),
                PlayerEvent::Reload(outcome) => {
                    if outcome.is_ok() {
                        self.draw_error = None;
                    }
                    self.report_reload(&self.source.path.display().to_string(), outcome);
                }
            }
        }
    }

    fn report_reload(&mut self, what: &str, outcome: Result<()>) {
        self.panels.note_reload(what, outcome.is_ok());
        match outcome {
            Ok(()) => self.log(Message::Print(format!("reloaded {what}"))),
            Err(failure) => self.log(Message::Error(failure)),
        }
    }

    fn report(&mut self, message: Message) {
        if let Message::Error(error) = &message {
            self.panels.raise(error.clone());
        }
        self.log(message);
    }

    fn log(&mut self, message: Message) {
        say(&message);
        self.panels.log(&message);
    }

    pub fn receive(&mut self, event: &WindowEvent) {
        let is_typing = self.egui.egui_ctx().text_edit_focused();
        match event {
            WindowEvent::KeyboardInput { event: key, is_synthetic, .. } => {
                // A synthetic press is a key that was already down when focus came, such as the Tab of Alt-Tab.
                if !is_synthetic {
                    self.key(key, is_typing);
                }
                // egui would take Tab, Space and Enter for its buttons.
                if key.state.is_pressed() && !is_typing && key.physical_key != KeyCode::Escape {
                    return;
                }
            }
            WindowEvent::Focused(false) => {
                for release in self.keyboard.release_all() {
                    self.player.send(release);
                }
            }
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::DroppedFile(path) => self.open_dropped(path),
            _ => {}
        }
        let _ = self.egui.on_window_event(&self.screen.window, event);
    }

    fn key(&mut self, event: &KeyEvent, is_typing: bool) {
        let (PhysicalKey::Code(code), down) = (event.physical_key, event.state.is_pressed()) else { return };
        if down && !is_typing && self.edit_by_key(code, &event.logical_key) {
            return;
        }
        let command = match input::shortcut(code) {
            Some(command) => (down && (!event.repeat || command == Command::Step)).then_some(command),
            None if down && !is_typing && self.player.review.is_some() => input::in_the_past(code),
            None if down && (event.repeat || is_typing) => None,
            None => self.keyboard.set(code, down).map(Command::Send),
        };
        self.key_commands.extend(command);
        self.execute_key_commands();
    }

    /// Acts on a key that undoes, redoes or cancels an edit, and returns true. With no such edit the key is the script's.
    fn edit_by_key(&mut self, code: KeyCode, letter: &Key) -> bool {
        if let (KeyCode::Escape, Some(drag)) = (code, &mut self.editing.drag) {
            drag.cancel();
            return true;
        }
        let is_command = self.modifiers.control_key() || self.modifiers.super_key();
        let command = match letter.to_text().map(str::to_lowercase).as_deref().filter(|_| is_command) {
            Some("z") if !self.modifiers.shift_key() => self.editing.edits.can_undo().then_some(Command::Undo),
            Some("z" | "y") => self.editing.edits.can_redo().then_some(Command::Redo),
            _ => None,
        };
        command.map(|command| self.execute(command)).is_some()
    }

    /// Carries out the commands from keys. They wait for any earlier clicks, which the panels take a frame each to see.
    fn execute_key_commands(&mut self) {
        if !self.egui.egui_input().events.iter().any(|event| matches!(event, egui::Event::PointerButton { .. })) {
            for command in std::mem::take(&mut self.key_commands) {
                self.execute(command);
            }
        }
    }

    /// Sends the mouse to the script. Its buttons also move the camera, and its position is sent only to a script that
    /// has asked.
    fn send_pointer(&mut self, picture: egui::Rect) {
        const BUTTONS: [(PointerButton, &str); 3] = [
            (PointerButton::Primary, "mouse_left"),
            (PointerButton::Secondary, "mouse_right"),
            (PointerButton::Middle, "mouse_middle"),
        ];
        let pointer = self.egui.egui_ctx().input(|input| input.pointer.clone());
        let position = pointer.latest_pos().filter(|position| picture.contains(*position));
        let keys = self.player.session.sim().scene().keys.clone();
        let mut inputs = Vec::new();
        for (button, name) in BUTTONS {
            let is_held = &mut self.clicks[button as usize];
            if position.is_some() && pointer.button_pressed(button) {
                *is_held = true;
                inputs.extend(input::key(name, true));
            }
            if !pointer.button_down(button) && std::mem::take(is_held) {
                inputs.extend(input::key(name, false));
            }
        }
        if let Some(position) = position
            && keys.reads_pointer
        {
            let across = glam::Vec2::new(position.x - picture.center().x, picture.center().y - position.y)
                / (picture.height() / 2.0);
            let ground = self.camera_control.camera.ground_under(across).unwrap_or(glam::Vec3::NAN);
            let axes = [
                ("mouse_x", across.x / picture.aspect_ratio()),
                ("mouse_y", across.y),
                ("ground_x", ground.x),
                ("ground_z", ground.z),
            ];
            let moves = |input: &Input| !matches!(input, Input::Axis { axis, value } if keys.axis(*axis) == *value);
            inputs.extend(axes.into_iter().filter_map(|(name, value)| input::axis(name, value)).filter(moves));
        }
        for input in inputs {
            self.player.send(input);
        }
    }

    /// Gives each press or release of a mouse button a frame to itself. Where frames are slow, egui would otherwise
    /// miss a whole click on a slider, or count the way to a press as part of the drag.
    fn take_input(&mut self) -> egui::RawInput {
        let mut input = self.egui.take_egui_input(&self.screen.window);
        if let Some(button) = input.events.iter().position(|event| matches!(event, egui::Event::PointerButton { .. })) {
            self.egui.egui_input_mut().events = input.events.split_off(button.max(1));
        }
        input
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.remember();
    }
}
