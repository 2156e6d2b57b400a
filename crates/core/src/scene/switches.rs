//! Mute and solo. They change only what shows: a silent layer's clocks, events and travel go on.

use super::Character;
use crate::error::{Error, Result};
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Switches {
    /// Layers and modifiers, by name.
    pub muted: Vec<Arc<str>>,
    /// A layer silences the other layers, and a modifier the other modifiers.
    pub solo: Option<Arc<str>>,
}

impl Switches {
    pub fn mute(&mut self, part: &Arc<str>, muted: bool) {
        self.muted.retain(|other| other != part);
        self.muted.extend(muted.then(|| part.clone()));
    }

    /// `kin` names all the layers, or all the modifiers.
    pub fn silences<'a>(&self, part: &str, mut kin: impl Iterator<Item = &'a Arc<str>>) -> bool {
        match &self.solo {
            Some(solo) if kin.any(|other| other == solo) => **solo != *part,
            _ => self.muted.iter().any(|muted| **muted == *part),
        }
    }
}

impl Character {
    pub(super) fn check_part(&self, name: &str) -> Result<()> {
        let layers = self.graph.declared().iter().map(|layer| &layer.name);
        let parts = layers.chain(self.modifiers.iter().map(|modifier| &modifier.name));
        if parts.clone().any(|part| **part == *name) {
            Ok(())
        } else {
            Err(Error::unknown("layer or modifier", name, parts))
        }
    }
}
