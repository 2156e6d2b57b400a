//! Carries out what the panels and the function keys ask.

use super::director::{Director, Shot};
use super::sandbox::{Sandbox, title};
use crate::editor::tuning;
use crate::editor::ui::{Command, SPEEDS};
use crate::environment;
use crate::environment::SceneSource;
use crate::hot_reload::ShaderReloader;
use moonrig_core::error::{Result, bail};
use moonrig_runtime::assets::is_bundled;
use moonrig_runtime::lua::Message;
use std::path::{Path, PathBuf};

/// Seconds that F9 loops.
const LOOP: f64 = 3.0;

impl Sandbox {
    pub(super) fn obey(&mut self, command: Command) {
        if let Err(error) = self.try_to_obey(command) {
            self.report(Message::Error(error));
        }
    }

    fn try_to_obey(&mut self, command: Command) -> Result<()> {
        let Self { player, director, .. } = self;
        match command {
            Command::Send(input) => player.send(input),
            Command::TogglePanels => self.panels.toggle(self.egui.egui_ctx()),
            Command::TogglePause => player.paused ^= true,
            Command::Step => player.seek(player.tick() + 1),
            Command::StepBack => player.seek(player.tick().saturating_sub(1)),
            Command::Seek(tick) => player.seek(tick.min(*player.session.history().ticks().end())),
            Command::SetRange(range) => self.set_range(range),
            Command::ToggleLoop => self.toggle_loop(),
            Command::Resume => player.resume(),
            Command::GoLive => {
                player.review.is_some().then(|| player.go_live());
                player.paused = false;
            }
            Command::Restart => self.show(self.subject.clone())?,
            Command::KeepTest => self.begin_keeping_test()?,
            Command::KeepRecording => {
                let written = player.session.keep_recording(&self.subject.path, player.whole_range())?;
                self.tell_written(written);
            }
            Command::Tune(tunable, _) if is_bundled(&tunable.file) => {
                bail!("the bundled demo can't be tuned; `moonrig new DIR` makes a script of your own")
            }
            Command::Tune(tunable, value) => tuning::store(&tunable.file, &tunable.name, value)?,
            Command::Slower => player.speed = SPEEDS.into_iter().rfind(|s| *s < player.speed).unwrap_or(player.speed),
            Command::Faster => player.speed = SPEEDS.into_iter().find(|s| *s > player.speed).unwrap_or(player.speed),
            Command::SetSpeed(speed) => player.speed = speed,
            Command::Profile(is_on) => player.tally.set_profiling(is_on, player.session.sim()),
            Command::ToggleFollow => director.following ^= true,
            Command::FrameSelected => director.take_over().wanted = Some(Shot::Selected),
            Command::FrameAll => director.take_over().wanted = Some(Shot::All),
            Command::Orbit(by) => director.take_over().camera.orbit(by.x, by.y),
            Command::Pan(by) => director.take_over().camera.pan(by),
            Command::Zoom(factor) => director.take_over().camera.zoom(factor),
        }
        Ok(())
    }

    fn toggle_loop(&mut self) {
        let player = &mut self.player;
        let ticks = ((LOOP * player.session.sim().scene().rate) as u64).max(1);
        let to = (player.tick() + ticks / 2).min(*player.session.history().ticks().end());
        let is_looped = player.review.is_some_and(|review| review.range.is_some());
        self.set_range((!is_looped).then_some((to.saturating_sub(ticks), to)));
    }

    fn set_range(&mut self, range: Option<(u64, u64)>) {
        self.player.set_range(range);
        if let Some((from, to)) = self.player.whole_range() {
            let first = *self.player.session.history().ticks().start();
            let part = if first > from { format!(", of which those from {first} can be shown") } else { String::new() };
            self.report(Message::Print(format!("looping ticks {from} to {to}{part}; a save replays them")));
        }
    }

    /// A test runs one version from the start, so that is what must be measured.
    fn begin_keeping_test(&mut self) -> Result<()> {
        if self.player.whole_range().is_none() {
            bail!("loop a range first: press F9, or right-drag on the timeline");
        }
        if self.player.saves.failure().is_some() {
            bail!("the test would load a script that is broken; mend it first");
        }
        let session = &mut self.player.session;
        if !session.is_one_version() && session.progress().is_none() {
            session.replay_latest()?;
        }
        self.keeps_test = true;
        Ok(())
    }

    /// Works on the test that was asked for, once no replay is under way, and writes it when it has been measured.
    pub(super) fn keep_test_if_due(&mut self) {
        if let Err(error) = self.work_on_test() {
            self.test_keeper = None;
            self.report(Message::Error(error));
        }
    }

    fn work_on_test(&mut self) -> Result<()> {
        let session = &self.player.session;
        if self.test_keeper.is_none()
            && session.progress().is_none()
            && std::mem::take(&mut self.keeps_test)
            && let Some(range) = self.player.whole_range()
        {
            let character = self.panels.selected_name(&session.sim().scene());
            self.test_keeper = Some(session.keep_test(&self.subject.path, &character, range)?);
        }
        let Some(keeper) = &mut self.test_keeper else { return Ok(()) };
        let Some(path) = keeper.work(self.player.replay_budget())? else { return Ok(()) };
        let warning = keeper.error().map(|error| format!("the test fails until this is mended: {error}"));
        self.test_keeper = None;
        self.tell_written(path);
        if let Some(warning) = warning {
            self.report(Message::Warning(warning));
        }
        Ok(())
    }

    fn tell_written(&mut self, path: PathBuf) {
        self.report(Message::Print(format!("wrote {}", path.display())));
        self.panels.announce(format!("Wrote {}", path.display()));
    }

    pub(super) fn open_dropped(&mut self, path: &Path) {
        let has_mesh =
            environment::assets().model(path, &Default::default()).is_ok_and(|model| !model.parts.is_empty());
        let subject = self.subject.after_drop(path, has_mesh);
        // The clips that were added may not fit a new model.
        match self.show(subject).or_else(|error| if has_mesh { self.show(SceneSource::new(path)) } else { Err(error) })
        {
            Ok(()) => self.director = Director::default(),
            Err(error) => self.report(Message::Error(error)),
        }
    }

    /// From tick 0.
    fn show(&mut self, subject: SceneSource) -> Result<()> {
        let subject = SceneSource { is_heard: true, ..subject };
        self.player.replace(&subject)?;
        self.screen.window.set_title(&title(&subject.path));
        self.shaders = ShaderReloader::open(&subject.path, &mut self.screen.renderer);
        self.panels.clear_error();
        (self.subject, self.drawn) = (subject, None);
        Ok(())
    }
}
