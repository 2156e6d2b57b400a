//! The methods of [`Graph`] that take a layer's name, where an empty name means the top layer.

#![allow(missing_docs)]

use super::{Graph, Layer, LayerId, Play, Request, Scratch, TransitionReport};
use crate::error::Result;
use crate::expr::{Inputs, Param, Status};
use crate::rig::{Pose, Skeleton};
use std::sync::Arc;

impl Graph {
    fn id_of(&self, name: &str) -> LayerId {
        if name.is_empty() { LayerId::TOP } else { self.find_layer(name).unwrap_or(LayerId(u32::MAX)) }
    }

    #[deprecated(note = "find_layer(name)? gives the LayerId, then layer_def(id) or layer_name(id)")]
    pub fn layer(&self, name: &str) -> Result<&Arc<Layer>> {
        Ok(&self.declared()[self.find_layer(name)?.0 as usize - 1])
    }

    #[deprecated(note = "queue(id, request); \"\" is LayerId::TOP")]
    pub fn request(&mut self, layer: &str, request: Request) {
        self.queue(self.id_of(layer), request);
    }

    #[deprecated(note = "travel_to(id, path)")]
    pub fn travel(&mut self, layer: &str, path: &str) -> Result<()> {
        self.travel_to(self.find_layer(layer)?, path)
    }

    #[deprecated(note = "active_state(id); layers() lists the ids, and LayerView and MachineSite hold one")]
    pub fn state(&self, layer: &str) -> Option<&Arc<str>> {
        self.active_state(self.id_of(layer))
    }

    #[deprecated(note = "is_transitioning(id)")]
    pub fn in_transition(&self, layer: &str) -> bool {
        self.is_transitioning(self.id_of(layer))
    }

    #[deprecated(note = "base_status(inputs) for None, else layer_status(id, inputs); \"\" is LayerId::TOP")]
    pub fn status(&self, layer: Option<&str>, inputs: &Inputs) -> Status {
        layer.map_or_else(|| self.base_status(inputs), |name| self.layer_status(self.id_of(name), inputs))
    }

    #[deprecated(note = "played_clip(id); \"\" is LayerId::TOP")]
    pub fn playing(&self, layer: &str) -> Option<&Arc<Play>> {
        self.played_clip(self.id_of(layer))
    }

    #[deprecated(note = "why_transition(id, from, to, params)")]
    pub fn why(&self, layer: &str, from: &str, to: &str, params: &[Param]) -> Result<Vec<TransitionReport>> {
        self.why_transition(self.find_layer(layer)?, from, to, params)
    }

    #[deprecated(note = "sample_pose, whose filter takes a LayerId; layer_name(id) gives the name")]
    pub fn sample(&self, skeleton: &Skeleton, pose: &mut Pose, scratch: &mut Scratch, shows: impl Fn(&str) -> bool) {
        self.sample_pose(skeleton, pose, scratch, |id| shows(self.layer_name(id)));
    }
}
