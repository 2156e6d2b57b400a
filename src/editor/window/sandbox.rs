//! One open window: makes each frame from the player, the panels and the camera.

use super::analog::Analog;
use super::director::Director;
use super::keyboard::Keyboard;
use super::player::{News, Player};
use super::screen::Screen;
use crate::audio::Speaker;
use crate::editor::TestKeeper;
use crate::editor::ui::{self, Command, Panels, Status};
use crate::environment::SceneSource;
use crate::hot_reload::ShaderReloader;
use crate::render::Camera;
use crate::terminal::say;
use crate::view::Frame;
use moonrig_core::error::{Error, Result};
use moonrig_runtime::lua::Message;
use moonrig_runtime::recording::Recording;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use winit::window::Window;

/// Between tries for a graphics device. A driver can take seconds to come back from a reset.
const REOPEN_EVERY: Duration = Duration::from_millis(500);

pub struct Sandbox {
    pub screen: Screen,
    pub(super) subject: SceneSource,
    pub(super) player: Player,
    pub(super) shaders: ShaderReloader,
    pub(super) director: Director,
    pub(super) keyboard: Keyboard,
    pub(super) panels: Panels,
    pub(super) egui: egui_winit::State,
    /// The frame, camera and size of the picture that the screen holds.
    pub(super) drawn: Option<(Frame, Camera, egui::Vec2)>,
    draw_error: Option<Error>,
    /// From keys, and not yet carried out.
    pub(super) keyed: Vec<Command>,
    analog: Analog,
    /// The mouse buttons that the script knows to be held.
    pub(super) clicks: [bool; 3],
    /// A test has been asked for, and waits for a replay.
    pub(super) keeps_test: bool,
    pub(super) test_keeper: Option<TestKeeper>,
    /// While the graphics device is lost, when to try for another.
    reopen_at: Option<Instant>,
}

pub fn title(path: &Path) -> String {
    format!("{} - moonrig", path.file_name().unwrap_or_default().to_string_lossy())
}

impl Sandbox {
    pub fn open(window: Window, source: &SceneSource, recording: Recording) -> Result<Self> {
        let context = egui::Context::default();
        // It lists the system's fonts on a thread of its own, and is asked only for a character that egui's fonts lack.
        context.add_font_provider(Arc::new(egui_system_font_provider::SystemFontProvider::new()));
        let mut screen = Screen::open(Arc::new(window))?;
        ui::apply_theme(&context);
        let largest = Some(screen.largest_texture() as usize);
        let speaker = Speaker::open().inspect_err(|silence| say(silence)).ok();
        let mut sandbox = Self {
            subject: source.clone(),
            shaders: ShaderReloader::open(&source.path, &mut screen.renderer),
            player: Player::open(source, recording, speaker)?,
            director: Director::default(),
            keyboard: Keyboard::default(),
            panels: Panels::default(),
            egui: egui_winit::State::new(context, egui::ViewportId::ROOT, &screen.window, None, None, largest),
            drawn: None,
            draw_error: None,
            analog: Analog::open(),
            keeps_test: false,
            test_keeper: None,
            reopen_at: None,
            keyed: Vec::new(),
            clicks: [false; 3],
            screen,
        };
        if let Some(failure) = sandbox.shaders.failure() {
            sandbox.log(Message::Error(failure.clone()));
        }
        Ok(sandbox)
    }

    /// Fails only when the window can't go on.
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

    /// Only what was on the device is made anew. The scene plays on meanwhile, and keeps its history and recording.
    fn replace_device(&mut self) {
        match self.reopen_at {
            None => self.log(Message::Warning("the graphics device was lost; opening it again".into())),
            Some(due) if Instant::now() < due => return,
            Some(_) => {}
        }
        self.reopen_at = Some(Instant::now() + REOPEN_EVERY);
        if self.screen.reopen(self.egui.egui_ctx()).is_ok() {
            self.shaders = ShaderReloader::open(&self.subject.path, &mut self.screen.renderer);
            (self.reopen_at, self.drawn, self.draw_error) = (None, None, None);
        }
    }

    fn advance_and_draw(&mut self) -> Result<()> {
        let target = self.screen.acquire()?;
        self.analog.poll().into_iter().for_each(|input| self.player.send(input));
        self.player.advance();
        self.report_news();
        self.keep_test_if_due();
        target.map_or(Ok(()), |target| self.draw(target))
    }

    pub(super) fn draw(&mut self, target: wgpu::SurfaceTexture) -> Result<()> {
        let mut frame = self.player.frame();
        let (output, area) = self.run_panels(&mut frame);
        self.draw_picture(&frame, area.size() * output.pixels_per_point);
        self.screen.present(target, self.egui.egui_ctx(), output)?;
        self.player.presented(self.screen.queues_frames());
        Ok(())
    }

    /// Returns what to paint, and the area of the picture.
    fn run_panels(&mut self, frame: &mut Frame) -> (egui::FullOutput, egui::Rect) {
        let input = self.take_input();
        let failures: Vec<&Error> =
            [self.player.saves.failure(), self.shaders.failure()].into_iter().flatten().collect();
        let (session, scene) = (&self.player.session, self.player.session.sim().scene());
        let status = Status {
            scene: session.history().at(self.player.tick()).unwrap_or(&scene),
            history: session.history(),
            ghost: session.ghost(),
            range: self.player.review.and_then(|review| review.range),
            cursor: self.player.cursor(),
            is_past: self.player.review.is_some(),
            replaying: session.progress().or(self.test_keeper.as_ref().map(TestKeeper::progress)),
            takes_drops: self.screen.takes_drops(),
            tunables: &scene.tunables,
            pending: self.player.pending(),
            failures: &failures,
            picture: self.screen.picture_id(),
            paused: self.player.paused,
            speed: self.player.speed,
            following: self.director.following,
            is_behind: self.player.is_behind(),
            drawn: (self.screen.renderer.tally.figures, self.screen.renderer.tally.draws),
            cost: &self.player.tally.report,
            frame_time: self.player.frame_time(),
        };
        let (mut commands, mut area) = (Vec::new(), egui::Rect::ZERO);
        let mut output = self.egui.egui_ctx().run_ui(input, |ui| area = self.panels.show(ui, &status, &mut commands));
        self.panels.dress(frame, &status);
        drop(scene);
        self.egui.handle_platform_output(&self.screen.window, std::mem::take(&mut output.platform_output));
        commands.into_iter().for_each(|command| self.obey(command));
        self.obey_keys();
        self.send_pointer(area);
        (output, area)
    }

    fn draw_picture(&mut self, frame: &Frame, pixels: egui::Vec2) {
        let pixels = pixels.max(egui::Vec2::splat(1.0));
        let selected = self.panels.selected(&self.player.session.sim().scene());
        self.director.update(frame, selected, pixels.x / pixels.y);
        let wanted = Some((frame.clone(), self.director.camera.clone(), pixels));
        if std::mem::replace(&mut self.drawn, wanted) == self.drawn {
            return;
        }
        let error = self.screen.draw(pixels, frame, &self.director.camera).err();
        if self.screen.is_lost() {
            return;
        }
        if std::mem::replace(&mut self.draw_error, error.clone()) != error {
            error.into_iter().for_each(|error| self.report(Message::Error(error)));
        }
    }

    fn report_news(&mut self) {
        for news in self.player.take_news() {
            match news {
                News::Replayed => {
                    self.panels.refresh();
                    self.log(Message::Print(format!("replayed {} ticks", self.player.session.sim().scene().tick)));
                }
                News::Message(message) => self.report(message),
                News::Reload(outcome) => {
                    if outcome.is_ok() {
                        self.panels.clear_error();
                        self.draw_error = None;
                    }
                    self.report_reload(&self.subject.path.display().to_string(), outcome);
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

    pub(super) fn report(&mut self, message: Message) {
        if let Message::Error(error) = &message {
            self.panels.raise(error.clone());
        }
        self.log(message);
    }

    fn log(&mut self, message: Message) {
        say(&message);
        self.panels.log(&message);
    }
}
