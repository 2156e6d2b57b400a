//! The clips that `play` lays over a layer's own motion, as a montage slot does in Unreal.
//!
//! They share one blend stack with a placeholder for the layer's own motion, so fading a clip in, replacing it and
//! fading back out are all the same interruptible fade.

use super::blend_stack::{BlendStack, Entry, Inertia, set_start_time};
use super::event::TickContext;
use super::motion::{MotionInstance, MotionNode};
use super::playhead::Playhead;
use super::{ClipMotion, ClipOptions, EndReason, Fade, FadeStart, Motion};
use std::sync::Arc;

/// One call of `play`.
#[derive(Clone, Debug)]
pub struct PlayedClip {
    /// The playback id that its events carry, and that stops it.
    pub id: u64,
    /// The clip, with `options` resolved.
    pub clip: Arc<ClipMotion>,
    /// The options that the call gave, kept so that a reload can build the clip again.
    pub options: ClipOptions,
    /// How it fades in.
    pub fade: Fade,
    /// How it fades out, unless a stop gives another fade.
    pub fade_out: Fade,
}

/// Builds a played clip again from a reloaded script. Returns `None` if the script no longer has that clip.
pub type RebuildClip<'a> = &'a dyn Fn(&PlayedClip) -> Option<PlayedClip>;

/// The played clips of one layer.
#[derive(Clone, Debug)]
pub(super) struct Overlay {
    /// An entry with no tag is empty, and its weight goes to the layer's own motion.
    pub stack: BlendStack<Option<Arc<PlayedClip>>>,
}

impl Overlay {
    /// Makes an overlay in which the layer's own motion has all the weight.
    pub fn empty() -> Self {
        Self { stack: BlendStack::new(None, MotionInstance::Empty) }
    }

    /// Continues `old` after a reload. A clip that can't be rebuilt gives its weight to the layer's own motion.
    pub fn migrate(old: &mut Self, rebuild: RebuildClip, cx: &mut TickContext) -> Self {
        let mut entries = Vec::new();
        for entry in &mut old.stack.entries {
            let played = entry.tag.as_deref().and_then(rebuild).map(Arc::new);
            let def = played.as_ref().map_or(Motion::Empty, |played| Motion::Clip(played.clip.clone()));
            let motion = MotionInstance::migrate(&def, &mut entry.motion, cx);
            entries.push(Entry { tag: played, motion, age: entry.age, fade: entry.fade.clone() });
        }
        Self { stack: BlendStack { entries } }
    }

    /// Whether every played clip has faded out.
    pub fn is_empty(&self) -> bool {
        matches!(&self.stack.entries[..], [only] if only.tag.is_none())
    }

    /// Returns the clip that was played last, unless it has been stopped. It may have finished.
    pub fn active_clip(&self) -> Option<&Arc<PlayedClip>> {
        self.stack.active().tag.as_ref()
    }

    /// Returns the clip that was played last, unless it has been stopped or has finished.
    pub fn playing_clip(&self) -> Option<&Arc<PlayedClip>> {
        let playhead = self.stack.active().motion.leader()?;
        if playhead.ended { None } else { self.active_clip() }
    }

    /// Whether the clip that was played last is a one-shot that has reached its end.
    pub fn has_finished(&self) -> bool {
        self.stack.active().motion.leader().is_some_and(|playhead| playhead.finished)
    }

    /// Returns the weight that is left to the layer's own motion, from 0 to 1.
    pub fn base_weight(&self) -> f32 {
        self.stack.weighted().filter(|(entry, _)| entry.tag.is_none()).map(|(_, weight)| weight).sum()
    }

    /// Fades a clip in. `base` is the layer's own motion, which a synced or pose-matched fade starts from if no other
    /// clip is playing.
    pub fn play(
        &mut self,
        played: Arc<PlayedClip>,
        fade: Fade,
        base: &MotionInstance,
        cx: &mut TickContext,
    ) -> Inertia {
        let scope = cx.default_scope();
        let mut motion = MotionInstance::Clip(Playhead::enter(&played.clip, played.id, scope));
        if self.active_clip().is_none() {
            set_start_time(&mut motion, base, fade.start, scope);
        }
        self.end(EndReason::Interrupted, cx);
        self.stack.push(Some(played), motion, fade, scope)
    }

    /// Fades back to the layer's own motion, with `fade` or else with the clip's own.
    pub fn stop(&mut self, fade: Option<Fade>, reason: EndReason, cx: &mut TickContext) -> Inertia {
        let Some(played) = self.active_clip() else { return Inertia::NONE };
        let fade = Fade { start: FadeStart::Default, ..fade.unwrap_or_else(|| played.fade_out.clone()) };
        self.end(reason, cx);
        self.stack.push(None, MotionInstance::Empty, fade, cx.default_scope())
    }

    /// Emits the end events of the clip that was played last.
    pub fn end(&mut self, reason: EndReason, cx: &mut TickContext) {
        self.stack.active_mut().motion.end(reason, cx);
    }
}
