//! Carries out the commands of the keys and the panels.

use super::{Framing, LOOP, Sandbox, input};
use crate::editor::keep::keep_recording;
use crate::editor::script::open_in_editor;
use crate::editor::tuning;
use crate::editor::ui::{Command, SPEEDS};
use moonrig_core::error::{Result, bail};
use moonrig_runtime::assets::is_bundled;
use moonrig_runtime::lua::Message;

impl Sandbox {
    pub(in crate::editor::window) fn execute(&mut self, command: Command) {
        if let Err(error) = self.try_execute(command) {
            self.report(Message::Error(error));
        }
    }

    fn try_execute(&mut self, command: Command) -> Result<()> {
        let Self { player, camera_control, .. } = self;
        if camera_control.is_playing
            && let Some(inputs) = input::of_camera_command(&command)
        {
            for input in inputs {
                player.send(input);
            }
            return Ok(());
        }
        match command {
            Command::Send(input) => player.send(input),
            Command::TogglePanels => self.panels.toggle(self.egui.egui_ctx()),
            Command::TogglePause => (player.paused, player.ahead) = (!player.paused, None),
            Command::Step => player.seek(player.tick() + 1),
            Command::StepBack => player.seek(player.tick().saturating_sub(1)),
            Command::Seek(tick) => player.go_to(tick),
            Command::SetRange(range) => self.set_range(range),
            Command::ToggleLoop => self.toggle_loop(),
            Command::Resume => player.resume(),
            Command::GoLive => {
                if player.review.is_some() {
                    player.go_live();
                }
                (player.paused, player.ahead) = (false, None);
            }
            Command::Restart => self.open_source(self.source.clone(), None)?,
            Command::ToggleKeys => self.panels.dialogs.shows_keys ^= true,
            Command::Rewrite(changes) => self.editing.drag_to(&changes),
            Command::Correct(path, cues) => {
                self.editing.correct(&path, &cues).map(|words| self.tell_edit(Some(words)))?
            }
            Command::Undo => self.editing.step_back(false).map(|words| self.tell_edit(words))?,
            Command::Redo => self.editing.step_back(true).map(|words| self.tell_edit(words))?,
            Command::OpenInEditor(path, line) => open_in_editor(&path, line)?,
            Command::AnswerOffer(opens) => self.answer_offer(opens)?,
            Command::OpenExample { index, is_copied } => self.open_example(index, is_copied)?,
            Command::KeepTest => self.begin_keeping_test()?,
            Command::KeepRecording => {
                let written = keep_recording(&player.session, &self.source.path, player.whole_range())?;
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
            Command::ToggleFollow => camera_control.toggle_following(),
            Command::FrameSelected => camera_control.take_over().wanted = Some(Framing::Selected),
            Command::FrameAll => camera_control.take_over().wanted = Some(Framing::All),
            Command::Orbit(by) => camera_control.take_over().camera.orbit(by.x, by.y),
            Command::Pan(by) => camera_control.take_over().camera.pan(by),
            Command::Zoom(factor) => camera_control.take_over().camera.zoom(factor),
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

    pub(super) fn tell_edit(&mut self, words: Option<String>) {
        if let Some(words) = words {
            self.panels.clear_error();
            self.log(Message::Print(words));
        }
    }
}
