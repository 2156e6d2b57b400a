//! Keeps the looped range as a test, a little on each frame.

use super::Sandbox;
use crate::editor::keep::TestKeeper;
use moonrig_core::error::{Result, bail};
use moonrig_runtime::lua::Message;
use std::path::PathBuf;

impl Sandbox {
    /// Starts keeping the loop as a test. A test runs one version of the script from the start, so that is replayed
    /// first if need be.
    pub(super) fn begin_keeping_test(&mut self) -> Result<()> {
        if self.player.whole_range().is_none() {
            bail!("loop a range first: press F9, or right-drag on the timeline");
        }
        if self.player.reloader.failure().is_some() {
            bail!("the test would load a script that is broken; mend it first");
        }
        let session = &mut self.player.session;
        if !session.is_one_version() && session.progress().is_none() {
            session.replay_latest()?;
        }
        self.player.is_replay_awaited = session.progress().is_some();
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
            self.test_keeper = Some(TestKeeper::new(session, &self.source.path, &character, range)?);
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

    pub(super) fn tell_written(&mut self, path: PathBuf) {
        self.report(Message::Print(format!("wrote {}", path.display())));
        self.panels.announce(format!("Wrote {}", path.display()));
    }
}
