//! What a freshly loaded script takes over from the one before it.

use super::Script;
use super::jobs::Job;
use moonrig_core::error::Result;
use moonrig_core::graph::Reason;
use moonrig_core::scene::Line;
use moonrig_core::speech::Voice;

impl Script {
    pub(super) fn take_over(&self, old: &Script) -> Result<()> {
        let (host, old_scene) = (&self.context, old.scene());
        if old_scene.tick == 0 {
            return Ok(());
        }
        host.scene.borrow_mut().migrate_values(&old_scene);
        self.fill_slots();
        host.scene.borrow_mut().migrate_playback(&old_scene);
        if self.scene().camera.id == old_scene.camera.id {
            host.scene.borrow_mut().camera = old_scene.camera.clone();
        }
        for line in old_scene.voices.lines.iter().rev() {
            self.carry_line(line)?;
        }
        // A top-level call that was deleted, and whatever a task was in the middle of.
        let deleted = std::mem::take(&mut host.jobs.borrow_mut().unrepeated).into_iter().filter_map(|(_, job)| job);
        for job in deleted.chain(old.context.tasks.borrow().jobs().cloned()) {
            host.stop(&job, Reason::Reloaded);
        }
        Ok(())
    }

    /// A line goes on from where it was, in the file as it is now, unless its speaker is gone or has a new one.
    fn carry_line(&self, line: &Line) -> Result<()> {
        let scene = &mut *self.context.scene.borrow_mut();
        let is_over =
            |speaker: &str| !scene.characters.contains_key(speaker) || scene.voices.said_by(speaker).is_some();
        if line.speaker.as_deref().is_some_and(is_over) {
            self.context.jobs.borrow_mut().end(&Job::Voice(line.voice.id), Reason::Reloaded);
            return Ok(());
        }
        let Voice { sound, wording, .. } = self.context.open_line(&line.source, None)?;
        scene.voices.lines.insert(0, Line { voice: Voice { sound, wording, ..line.voice.clone() }, ..line.clone() });
        Ok(())
    }

    /// Hides the jump from `old`, which has run the same tick.
    pub fn settle_from(&mut self, old: &Script) {
        self.context.scene.borrow_mut().settle_from(&old.scene());
    }
}
