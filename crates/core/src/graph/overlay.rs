//! Clips played over a layer's own motion, by `play`.

use super::fader::Fader;
use super::motion::Playback;
use super::playhead::Playhead;
use super::{ClipMotion, ClipOptions, Context, Entering, Fade, Reason};
use crate::expr::Status;
use std::sync::Arc;

/// One call of `play`.
#[derive(Clone, Debug)]
pub struct Play {
    pub id: u64,
    pub clip: Arc<ClipMotion>,
    /// What the call said about the clip, so that a reload can build it again.
    pub options: ClipOptions,
    pub fade: Fade,
}

/// An entry with no tag stands for the layer's own motion.
pub(super) type Overlay = Fader<Option<Arc<Play>>>;

impl Overlay {
    pub fn clear() -> Self {
        Fader::new(None, Playback::Empty)
    }

    pub fn is_clear(&self) -> bool {
        matches!(&self.entries[..], [only] if only.tag.is_none())
    }

    /// The clip that was played last, unless it has ended.
    pub fn playing(&self) -> Option<&Playhead> {
        self.active().playback.leader().filter(|playhead| !playhead.ended)
    }

    /// The share of the layer that its own motion keeps.
    pub fn uncovered(&self) -> f32 {
        self.weighted().filter(|(entry, _)| entry.tag.is_none()).map(|(_, weight)| weight).sum()
    }

    /// Returns the seconds to inertialize over, or 0.
    pub fn play(&mut self, play: Arc<Play>, fade: Fade, beneath: &Playback, cx: &mut Context) -> f64 {
        let scope = cx.scope(Status::default());
        let mut playback = Playback::Clip(Playhead::enter(&play.clip, play.id, scope));
        if self.active().tag.is_none() {
            super::fader::place(&mut playback, beneath, fade.entering, scope);
        }
        self.active_mut().playback.end(Reason::Interrupted, cx);
        self.push(Some(play), playback, fade, scope)
    }

    /// Fades back to the layer's own motion, as the clip faded in unless told otherwise.
    pub fn stop(&mut self, fade: Option<Fade>, reason: Reason, cx: &mut Context) -> f64 {
        let Some(play) = &self.active().tag else { return 0.0 };
        let fade = Fade { entering: Entering::AtStart, ..fade.unwrap_or(play.fade) };
        self.active_mut().playback.end(reason, cx);
        self.push(None, Playback::Empty, fade, cx.scope(Status::default()))
    }

    pub fn has_finished(&self) -> bool {
        self.active().playback.leader().is_some_and(|playhead| playhead.finished)
    }
}
