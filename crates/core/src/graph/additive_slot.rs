//! Additive slots, which hold the clips that `play` adds to a layer, so that they replace nothing that plays there.
//!
//! A slot is a layer with no motion of its own. It lies just above its layer, has that one's name, weight and bone
//! mask, and starts when a clip is first played on it.

use super::event::TickContext;
use super::layer::LayerInstance;
use super::{AdditiveReference, Graph, Layer, LayerId, Motion, Request};
use crate::expr::Inputs;
use std::sync::Arc;

/// The lowest bit of a [`LayerId`] that says which slot it is.
const SLOT_SHIFT: u32 = 16;

/// The pose that is subtracted from a clip which is played additively. A layer has a slot for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlayedAdditive {
    /// The skeleton's rest pose.
    Rest = 1,
    /// The first frame of the clip's range.
    FirstFrame = 2,
}

impl LayerId {
    /// Returns the id of one of this layer's additive slots.
    pub fn additive_slot(self, reference: PlayedAdditive) -> Self {
        self.with_slot_of(Self((reference as u32) << SLOT_SHIFT))
    }

    /// Whether it is an additive slot's id.
    pub fn is_additive_slot(self) -> bool {
        self.0 >> SLOT_SHIFT != 0
    }

    /// Returns the id that is to this layer what `other` is to its own.
    pub(super) fn with_slot_of(self, other: Self) -> Self {
        Self(self.index() as u32 | other.0 >> SLOT_SHIFT << SLOT_SHIFT)
    }
}

impl Layer {
    /// Makes the definition of this layer's additive slot with the id `slot`.
    pub(super) fn additive_slot(&self, slot: LayerId) -> Arc<Self> {
        let is_from_rest = slot == slot.additive_slot(PlayedAdditive::Rest);
        Arc::new(Self {
            weight: self.weight.clone(),
            mask: self.mask.clone(),
            additive: Some(if is_from_rest { AdditiveReference::Rest } else { AdditiveReference::FirstFrame }),
            root_motion: false,
            ..Self::new(self.name.clone(), Motion::Empty)
        })
    }
}

impl Graph {
    /// Queues a request for a layer, and for each of its additive slots that plays a clip.
    pub fn queue_with_additive_slots(&mut self, layer: LayerId, request: &Request) {
        self.queue(layer, request.clone());
        for slot in [PlayedAdditive::Rest, PlayedAdditive::FirstFrame].map(|reference| layer.additive_slot(reference)) {
            if self.played_clip(slot).is_some() {
                self.queue(slot, request.clone());
            }
        }
    }

    /// Starts the slots that the queued requests are the first to use. Every declared layer must have started.
    pub(super) fn start_additive_slots(&mut self, now: f64, inputs: &Inputs) {
        for &(slot, _) in self.requests.iter().filter(|(id, _)| id.is_additive_slot()) {
            if self.layers.iter().all(|layer| layer.id != slot)
                && let Some(below) = self.layers.iter().rposition(|layer| layer.id.index() == slot.index())
            {
                let def = self.defs[slot.index()].additive_slot(slot);
                let mut cx = TickContext { inputs, log: &mut self.log, now, layer: &def.name };
                self.layers.insert(below + 1, LayerInstance::enter(slot, &def, &mut cx));
                self.additive_slots += 1;
            }
        }
    }
}
