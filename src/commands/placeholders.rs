//! The lines of a bake or a film that have no recording yet, and so may change in length.

use crate::environment;
use indexmap::IndexSet;
use moonrig_core::scene::Scene;

#[derive(Default)]
pub struct Placeholders(IndexSet<String>);

impl Placeholders {
    /// Call after each tick. Lines that are over before `start`, in the scene's seconds, are left out.
    pub fn note(&mut self, scene: &Scene, start: f64) {
        if scene.time() < start {
            return;
        }
        for line in &scene.voices.lines {
            // A line with cues and no recording is silent for as long as its cues.
            let lacks_recording =
                || line.source.audio.as_deref().is_some_and(|audio| !environment::files().exists(audio));
            let has_cues = line.source.cues.is_some() || line.source.cue_file.is_some();
            if line.voice.sound.plan().is_some() || (has_cues && lacks_recording()) {
                self.0.insert(format!("{} ({:.2} s)", super::lines::name_of(line), line.voice.sound.duration()));
            }
        }
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|line| format!("warning: {line} has no recording, so a placeholder stands in for it"))
    }
}
