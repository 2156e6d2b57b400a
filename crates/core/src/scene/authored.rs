//! The authored pose: what a character's graph gave, before any modifier. No tick keeps it, so it is sampled again.

use super::Character;
use crate::graph::Scratch;
use std::borrow::Cow;

impl Character {
    /// The character as it would have ended its last tick with no modifiers or ragdoll. Call it between ticks.
    pub fn as_authored(&self, scratch: &mut Scratch) -> Cow<'_, Self> {
        if self.modifiers.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut authored = self.clone();
        authored.modifiers.clear();
        // The offsets that hide a reload have been advanced for this tick already.
        authored.lod.since_pose = 0.0;
        authored.sample(scratch);
        authored.finish_pose();
        authored.local_to_model();
        Cow::Owned(authored)
    }
}
