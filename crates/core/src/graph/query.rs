//! What scripts and panels can ask of a graph between ticks.

use super::layer::LayerPlay;
use super::motion::Playback;
use super::{Graph, LayerView, Play, Request};
use crate::expr::{Inputs, Status};
use std::sync::Arc;

impl Graph {
    /// Whether a clip with vertical root motion is moving the character, so that the ground must not pull it down.
    pub fn climbs(&self) -> bool {
        let mut climbs = false;
        for layer in self.layers.iter().filter(|layer| layer.def.root_motion) {
            layer.visit(&mut |playhead, weight| climbs |= playhead.def.climbs && weight > 0.0);
        }
        climbs
    }

    pub(super) fn live(&self, name: &str) -> Option<&LayerPlay> {
        self.layers.iter().find(|layer| *layer.def.name == *name)
    }

    /// Whether every declared layer is playing, so that questions about them have answers.
    pub fn is_started(&self) -> bool {
        self.layers.len() == self.defs.len()
    }

    pub fn state(&self, layer: &str) -> Option<&Arc<str>> {
        self.live(layer)?.state()
    }

    /// Whether a fade or a route is under way, or about to be.
    pub fn in_transition(&self, layer: &str) -> bool {
        let is_route =
            |(name, request): &(Arc<str>, Request)| **name == *layer && matches!(request, Request::Travel(_));
        self.requests.iter().any(is_route) || self.live(layer).is_some_and(LayerPlay::in_transition)
    }

    /// The reserved names for the active state of a layer, or of the bottom one. A layer with no motion of its own
    /// answers for the clip played on it.
    pub fn status(&self, layer: Option<&str>, inputs: &Inputs) -> Status {
        let Some(layer) = layer.map_or(self.layers.first(), |name| self.live(name)) else { return Status::default() };
        if matches!(layer.playback, Playback::Empty) {
            let at_rest = Status { state_time: layer.age - layer.stopped_at, ..Status::default() };
            let played = layer.overlay.as_ref().map(|overlay| overlay.active());
            return played.map_or(at_rest, |played| played.playback.status(played.age, inputs));
        }
        layer
            .playback
            .machine()
            .map_or_else(|| layer.playback.status(layer.age, inputs), |machine| machine.status(inputs))
    }

    /// How fast the clips of the layers with root motion moved the ground in the last tick: model units a second.
    pub fn clip_speed(&self, dt: f64) -> f64 {
        let mut speed = 0.0;
        for layer in self.layers.iter().filter(|layer| layer.def.root_motion) {
            let mut velocity = glam::DVec2::ZERO;
            layer.visit(&mut |playhead, weight| {
                velocity +=
                    playhead.def.ground_velocity.as_dvec2() * f64::from(weight) * (playhead.time - playhead.previous)
            });
            speed = speed * f64::from(1.0 - layer.cover()) + velocity.length() / dt * f64::from(layer.weight);
        }
        speed
    }

    pub fn is_window_open(&self, name: &str) -> bool {
        self.layers
            .iter()
            .any(|layer| layer.playback.has_open(name) || layer.played().is_some_and(|played| played.has_open(name)))
    }

    /// What `play` has on a layer once the queued requests are applied.
    pub fn playing(&self, layer: &str) -> Option<&Arc<Play>> {
        let overlay =
            self.live(layer).and_then(|live| live.overlay.as_ref()).filter(|overlay| overlay.playing().is_some());
        let queued = self.requests.iter().filter(|(name, _)| **name == *layer);
        queued.fold(overlay.and_then(|overlay| overlay.active().tag.as_ref()), |playing, (_, request)| match request {
            Request::Play(play) => Some(play),
            Request::Stop { id, .. } => playing.filter(|play| id.is_some_and(|id| id != play.id)),
            _ => playing,
        })
    }

    /// Every call of `play` that is queued or still shows.
    pub fn plays(&self) -> impl Iterator<Item = &Arc<Play>> {
        let queued = self
            .requests
            .iter()
            .filter_map(|(_, request)| if let Request::Play(play) = request { Some(play) } else { None });
        self.layers
            .iter()
            .flat_map(|layer| &layer.overlay)
            .flat_map(|overlay| &overlay.entries)
            .filter_map(|entry| entry.tag.as_ref())
            .chain(queued)
    }

    pub fn views(&self) -> impl Iterator<Item = LayerView> {
        self.layers.iter().map(LayerPlay::view).filter(|view| !view.name.is_empty() || !view.clips.is_empty())
    }
}
