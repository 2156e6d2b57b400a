//! What can be asked of a graph between its ticks: states, windows, curves, played clips, footwork and transitions.

use super::layer::LayerInstance;
use super::layer_stack::requests_for;
use super::motion::{Leaf, MotionNode};
use super::transition_log::{list_sites, report_between};
use super::{
    Decision, Footwork, Graph, LayerId, LayerView, MachineSite, MatchView, PlayedClip, Request, StateMachine,
    TransitionReport,
};
use crate::error::{Result, bail};
use crate::expr::{GraphQuery, Inputs, Param, Status, Value};
use crate::rig::LegRig;
use std::sync::Arc;

impl Graph {
    /// Whether every declared layer has started, so that queries about them have answers.
    pub fn is_started(&self) -> bool {
        self.layers.len() == self.defs.len() + usize::from(self.additive_slots)
    }

    /// Returns the path of a layer's innermost active state, as in `move/run`.
    pub fn active_state(&self, layer: LayerId) -> Option<&Arc<str>> {
        self.instance(layer)?.active_state()
    }

    /// Whether a fade or a route is under way in a layer's state machines, or a route is queued.
    pub fn is_transitioning(&self, layer: LayerId) -> bool {
        requests_for(&self.requests, layer).any(|request| matches!(request, Request::Travel(_)))
            || self.instance(layer).is_some_and(LayerInstance::is_transitioning)
    }

    /// Returns `finished`, `state_time` and `phase` for a layer's active state. A layer with no motion of its own
    /// answers for the clip played on it.
    pub fn layer_status(&self, layer: LayerId, inputs: &Inputs) -> Status {
        self.instance(layer).map_or(Status::default(), |layer| layer.status(inputs))
    }

    /// Returns [`Self::layer_status`] for the bottom layer, which is what the formulas of modifiers read.
    pub fn base_status(&self, inputs: &Inputs) -> Status {
        self.layers.first().map_or(Status::default(), |layer| layer.status(inputs))
    }

    /// Whether any active clip has an event window of that name open.
    pub fn is_window_open(&self, name: &str) -> bool {
        self.layers.iter().any(|layer| layer.is_window_open(name))
    }

    /// Returns the value of a curve, blended over the layers for which `shows` is true. Clips that lack it have `default`.
    pub fn curve(&self, name: &str, default: f64, shows: impl Fn(LayerId) -> bool) -> f64 {
        let layers = self.layers.iter().filter(|layer| !layer.is_idle() && shows(layer.id));
        layers.fold(default, |below, layer| layer.blend_curve(name, below, default))
    }

    /// Answers an expression's query, or returns `None` if it names a layer that has no states.
    pub fn answer(&self, query: &GraphQuery, shows: impl Fn(LayerId) -> bool) -> Option<Value> {
        let is_within = |active: &str, path: &str| {
            active.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        Some(match query {
            GraphQuery::Curve { name, default } => Value::Number(self.curve(name, *default, shows)),
            GraphQuery::InWindow(name) => Value::Bool(self.is_window_open(name)),
            GraphQuery::State(layer) => Value::Text(self.active_states().find(|(name, _)| *name == layer)?.1.clone()),
            GraphQuery::InState { layer, path } => Value::Bool(
                self.active_states()
                    .any(|(name, active)| layer.as_ref().is_none_or(|layer| layer == name) && is_within(active, path)),
            ),
        })
    }

    /// Returns the played clip that a layer will have once its queued requests are applied.
    pub fn played_clip(&self, layer: LayerId) -> Option<&Arc<PlayedClip>> {
        let mut playing = self.instance(layer).and_then(|layer| layer.overlay.as_ref()?.playing_clip());
        for request in requests_for(&self.requests, layer) {
            match request {
                Request::Play(played) => playing = Some(played),
                Request::Stop { id, .. } => playing = playing.filter(|played| id.is_some_and(|id| id != played.id)),
                Request::Seek { .. } | Request::Travel(_) => {}
            }
        }
        playing
    }

    /// Lists every played clip that is playing, fading out or queued, on any layer.
    pub fn played_clips(&self) -> impl Iterator<Item = &Arc<PlayedClip>> {
        let entries = self.layers.iter().flat_map(|layer| &layer.overlay).flat_map(|overlay| &overlay.stack.entries);
        let queued = self.requests.iter().filter_map(|(_, request)| match request {
            Request::Play(played) => Some(played),
            Request::Stop { .. } | Request::Seek { .. } | Request::Travel(_) => None,
        });
        entries.filter_map(|entry| entry.tag.as_ref()).chain(queued)
    }

    /// Lists a snapshot of each layer, from the bottom up. The top layer and additive slots are left out while they
    /// show no clip.
    pub fn views(&self) -> impl Iterator<Item = LayerView> {
        let is_declared = |id: LayerId| id != LayerId::TOP && !id.is_additive_slot();
        self.layers.iter().map(LayerInstance::view).filter(move |view| is_declared(view.id) || !view.clips.is_empty())
    }

    /// Lists the layers whose root motion moves the character, from the bottom up.
    pub(super) fn root_motion_layers(&self) -> impl Iterator<Item = &LayerInstance> {
        self.layers.iter().filter(|layer| layer.def.root_motion)
    }

    /// Whether a clip with vertical root motion is moving the character, so that the ground must not pull it down.
    pub fn has_vertical_root_motion(&self) -> bool {
        let mut found = false;
        for layer in self.root_motion_layers() {
            layer.visit(&mut |playhead, weight| found |= playhead.def.has_vertical_root_motion && weight > 0.0);
        }
        found
    }

    /// Returns what the layers for which `shows` is true did with the feet in the last tick of `dt` seconds.
    pub fn footwork(&self, legs: &LegRig, dt: f64, shows: impl Fn(LayerId) -> bool) -> Footwork {
        Footwork::of(self.layers.iter().rev().filter(|layer| shows(layer.id)), legs, dt)
    }

    /// Lists the `match` motions that show in the pose, each with its layer. Within a layer, the active ones come first.
    pub fn match_views(&self) -> Vec<(LayerId, MatchView<'_>)> {
        let mut views = Vec::new();
        for layer in &self.layers {
            let first = views.len();
            layer.motion.visit_leaves(1.0, &mut |leaf, _| {
                if let Leaf::Match(matching) = leaf {
                    views.insert(
                        if matching.playhead().ended { views.len() } else { first },
                        (layer.id, MatchView(matching)),
                    );
                }
            });
        }
        views
    }

    /// Lists the takes of a `match` motion that have not played since the script was loaded.
    pub fn unused_takes<'a>(&'a self, view: MatchView<'a>) -> impl Iterator<Item = &'a Arc<str>> {
        view.def().takes().filter(|name| !self.log.matched_takes.contains(*name))
    }

    /// Sets whether ticks record why each transition was or was not taken, which costs time.
    pub fn log_transitions(&mut self, enabled: bool) {
        if enabled != self.transition_log.is_some() {
            self.transition_log = enabled.then(Default::default);
        }
    }

    /// Returns every state machine, active or not: the bottom layer's first, and outer before inner.
    pub fn machine_sites(&self) -> Vec<MachineSite<'_>> {
        self.layers().flat_map(|(id, layer)| list_sites(id, layer)).collect()
    }

    /// Returns what a state machine decided in the last tick, if it was active and transitions are logged.
    pub fn decision(&self, machine: &Arc<StateMachine>) -> Option<&Decision> {
        self.transition_log.as_ref()?.decision(machine)
    }

    /// Reports what became of a machine's transition in the last tick, as a way out of the state `from`, or else out of
    /// any state that it leaves.
    pub fn report_transition(
        &self,
        site: &MachineSite,
        transition: usize,
        from: Option<usize>,
        params: &[Param],
    ) -> TransitionReport {
        TransitionReport::new(self.transition_log.as_deref(), site, transition, from, params)
    }

    /// Reports on each transition between two states of a layer, given by path. The one nearest to firing is first.
    pub fn why_transition(
        &self,
        layer: LayerId,
        from: &str,
        to: &str,
        params: &[Param],
    ) -> Result<Vec<TransitionReport>> {
        let sites = self.layer_def(layer).map_or(Vec::new(), |def| list_sites(layer, def));
        if sites.is_empty() {
            bail!("layer '{}' has no states", self.layer_name(layer));
        }
        report_between(self.transition_log.as_deref(), &sites, from, to, params)
    }
}
