//! A character's stack of layers: its tick, and its migration over a reload.
//!
//! Requests are queued and applied at the start of the next tick, so nothing changes in the middle of an evaluation.

use super::blend_stack::Inertia;
use super::curves::CurveJumps;
use super::event::TickContext;
use super::layer::LayerInstance;
use super::motion::MotionNode;
use super::overlay::{Overlay, RebuildClip};
use super::sampling::{sample_layers, sample_transition};
use super::{EndReason, EventLog, Fade, Inertializer, Layer, LayerId, Motion, Request, Scratch, TransitionLog};
use crate::error::{Error, Result, bail};
use crate::expr::Inputs;
use crate::math::prefetch;
use crate::rig::{Pose, RootDelta, Skeleton};
use smallvec::SmallVec;
use std::sync::{Arc, LazyLock};

/// One character's animation graph: the definitions of its layers, and their playback state.
#[derive(Clone, Debug)]
pub struct Graph {
    /// The definitions, indexed by [`LayerId`]: the top layer, then the declared ones from the bottom up.
    pub(super) defs: Vec<Arc<Layer>>,
    /// The layers that have started, from the bottom up, so the top layer is last but for its additive slots. A layer
    /// starts in the first tick after it is declared.
    pub(super) layers: Vec<LayerInstance>,
    /// How many of `layers` are additive slots.
    pub(super) additive_slots: u16,
    pub(super) requests: Vec<(LayerId, Request)>,
    has_state_machines: bool,
    /// The events and warnings that the scene has yet to collect.
    pub log: EventLog,
    /// Why each transition was or was not taken in the last tick, if [`Self::log_transitions`] is on.
    pub transition_log: Option<Box<TransitionLog>>,
}

impl Default for Graph {
    fn default() -> Self {
        static TOP: LazyLock<Arc<Layer>> = LazyLock::new(|| Arc::new(Layer::new("".into(), Motion::Empty)));
        Self {
            defs: vec![TOP.clone()],
            layers: Vec::new(),
            additive_slots: 0,
            requests: Vec::new(),
            has_state_machines: false,
            log: EventLog::default(),
            transition_log: None,
        }
    }
}

/// Declaring layers, and queueing requests for them.
impl Graph {
    /// Adds a layer above those already declared, and below the top layer.
    pub fn add_layer(&mut self, layer: Arc<Layer>) -> Result<()> {
        if self.defs.iter().any(|other| other.name == layer.name) {
            bail!("there is a layer named '{}' already", layer.name);
        }
        self.has_state_machines |= !layer.motion.machines().is_empty();
        self.defs.push(layer);
        Ok(())
    }

    /// Whether any layer has states, and so transitions to log.
    pub fn has_state_machines(&self) -> bool {
        self.has_state_machines
    }

    /// Returns the layers that the script declared, from the bottom up. The top layer is not among them.
    pub fn declared(&self) -> &[Arc<Layer>] {
        &self.defs[1..]
    }

    /// Lists the declared layers with their ids, from the bottom up.
    pub fn layers(&self) -> impl Iterator<Item = (LayerId, &Arc<Layer>)> + Clone {
        (1..).map(LayerId).zip(self.declared())
    }

    /// Yields the name and active state of each declared layer that has states, bottom first.
    pub fn active_states(&self) -> impl Iterator<Item = (&Arc<str>, &Arc<str>)> {
        self.layers().filter_map(|(id, layer)| Some((&layer.name, self.active_state(id)?)))
    }

    /// Resolves the name of a declared layer. The error for an unknown name suggests the nearest ones.
    pub fn find_layer(&self, name: &str) -> Result<LayerId> {
        let unknown = || Error::unknown("layer", name, self.declared().iter().map(|layer| &layer.name));
        self.layers().find(|(_, layer)| *layer.name == *name).map(|(id, _)| id).ok_or_else(unknown)
    }

    /// Returns a layer's definition, or `None` for an id that this graph never gave out.
    #[inline]
    pub fn layer_def(&self, layer: LayerId) -> Option<&Arc<Layer>> {
        self.defs.get(layer.index())
    }

    /// Returns a layer's name. It is empty for the top layer, and for an id that this graph never gave out.
    #[inline]
    pub fn layer_name(&self, layer: LayerId) -> &str {
        self.layer_def(layer).map_or("", |def| &def.name)
    }

    /// Queues a request for the next tick. A request for a layer that this graph does not have is dropped.
    pub fn queue(&mut self, layer: LayerId, request: Request) {
        if self.layer_def(layer).is_some() {
            self.requests.push((layer, request));
        }
    }

    /// Queues the fade-out of the played clip with that playback id, whichever layer it is on.
    pub fn stop(&mut self, id: u64, reason: EndReason) {
        for layer in (0..self.defs.len() as u32).map(LayerId) {
            self.queue_with_additive_slots(layer, &Request::Stop { id: Some(id), fade: None, reason });
        }
    }

    /// Queues a trip by the fewest transitions to the state at `path`, such as `move/run`. It fails if none lead there.
    pub fn travel_to(&mut self, layer: LayerId, path: &str) -> Result<()> {
        let Some(machine) = self.layer_def(layer).and_then(|def| def.motion.as_machine()) else {
            bail!("layer '{}' has no states", self.layer_name(layer));
        };
        let route = machine.route(path, self.instance(layer).and_then(|layer| layer.motion.leading_machine()))?;
        self.queue(layer, Request::Travel(route));
        Ok(())
    }

    pub(super) fn instance(&self, layer: LayerId) -> Option<&LayerInstance> {
        self.layers.iter().find(|instance| instance.id == layer)
    }
}

/// Starting, ticking, sampling and reloading.
impl Graph {
    /// Starts the layers that have been declared since the last tick. `now` is the scene time, in seconds.
    pub fn start_layers(&mut self, now: f64, inputs: &Inputs) {
        self.layers.reserve_exact(self.defs.len().saturating_sub(self.layers.len()));
        for (index, def) in self.defs.iter().enumerate().skip(self.layers.len() - usize::from(self.additive_slots)) {
            let mut cx = TickContext { inputs, log: &mut self.log, now, layer: &def.name };
            let layer = LayerInstance::enter(LayerId(index as u32), def, &mut cx);
            self.layers.insert(self.layers.iter().position(|top| top.id == LayerId::TOP).unwrap_or(0), layer);
        }
    }

    /// Starts the layers before the first tick, and applies the queued requests with no fade, as nothing has shown yet.
    pub fn start(&mut self, now: f64, inputs: &Inputs) {
        self.start_layers(now, inputs);
        self.start_additive_slots(now, inputs);
        for (id, request) in std::mem::take(&mut self.requests) {
            let Some(layer) = self.layers.iter_mut().find(|layer| layer.id == id) else { continue };
            let mut cx = TickContext { inputs, log: &mut self.log, now, layer: &self.defs[id.index()].name };
            layer.apply_request(request, Some(Fade::CUT), &mut cx);
        }
    }

    /// Applies requests and takes transitions at the scene time `now`, then advances by `dt` seconds. Returns the root
    /// motion, in model space. It samples poses only when inertialization starts.
    pub fn tick(
        &mut self,
        now: f64,
        dt: f64,
        inputs: &Inputs,
        skeleton: &Skeleton,
        scratch: &mut Scratch,
    ) -> RootDelta {
        if !self.is_started() {
            self.start_layers(now, inputs);
        }
        if !self.requests.is_empty() {
            self.start_additive_slots(now, inputs);
        }
        if let Some(log) = &mut self.transition_log {
            log.begin_tick(inputs);
        }
        let mut outgoing = SmallVec::<[(usize, LayerInstance); 1]>::new();
        for index in 0..self.layers.len() {
            let layer = &self.layers[index];
            let is_requested = self.requests.iter().any(|(id, _)| *id == layer.id);
            if is_requested || self.should_fade_out_clip(index) || layer.motion.wants_switch(inputs) {
                if let Some(before) = self.switch_layer(index, now, inputs, skeleton, scratch) {
                    outgoing.push((index, before));
                }
            } else if let Some(log) = &mut self.transition_log {
                layer.motion.log_decisions(inputs, false, &mut log.machines);
            }
        }
        let root_motion = self.advance(now, dt, inputs);
        // Inertialization needs the offset's velocity, so each outgoing layer runs for one more tick, with no events.
        for (index, before) in &mut outgoing {
            before.advance(now, dt, 0.0, inputs, &mut EventLog::default());
            let Some(mut inertializer) = self.layers[*index].inertializer.take() else { continue };
            let [old, new] = sample_transition(&self.layers[..*index], before, &self.layers[*index], skeleton, scratch);
            inertializer.set_velocity(old, new, dt);
            self.layers[*index].inertializer = Some(inertializer);
        }
        root_motion
    }

    /// Whether a layer's played clip has finished and has something to fade out to. If not, it holds its last pose.
    #[inline]
    fn should_fade_out_clip(&self, index: usize) -> bool {
        let layer = &self.layers[index];
        layer.overlay.as_ref().is_some_and(Overlay::has_finished) && (index > 0 || !layer.motion.is_empty())
    }

    /// Applies one layer's requests, fades out its finished clip and takes its transitions. If any of that starts
    /// inertialization, returns the layer as it was before.
    #[inline(never)]
    fn switch_layer(
        &mut self,
        index: usize,
        now: f64,
        inputs: &Inputs,
        skeleton: &Skeleton,
        scratch: &mut Scratch,
    ) -> Option<LayerInstance> {
        let fades_out_clip = self.should_fade_out_clip(index);
        let layer = &mut self.layers[index];
        let id = layer.id;
        let before = layer.may_inertialize(requests_for(&self.requests, id), inputs).then(|| layer.clone_playback());

        let mut cx = TickContext { inputs, log: &mut self.log, now, layer: &self.defs[id.index()].name };
        let mut inertia = Inertia::NONE;
        for (_, request) in self.requests.extract_if(.., |(layer, _)| *layer == id) {
            inertia.include(layer.apply_request(request, None, &mut cx));
        }
        // A request may have replaced or rewound the finished clip.
        if fades_out_clip && let Some(overlay) = layer.overlay.as_mut().filter(|overlay| overlay.has_finished()) {
            inertia.include(overlay.stop(None, EndReason::Finished, &mut cx));
        }
        if let Some(log) = &mut self.transition_log {
            layer.motion.log_decisions(inputs, false, &mut log.machines);
        }
        inertia.include(layer.motion.switch(&mut cx));
        if inertia.duration <= 0.0 {
            return None;
        }

        debug_assert!(before.is_some(), "may_inertialize missed an inertial transition");
        let mut before = before?;
        // The old pose includes whatever is left of an earlier inertialization.
        before.inertializer = layer.inertializer.take();
        let [old, new] = sample_transition(&self.layers[..index], &before, &self.layers[index], skeleton, scratch);
        let mut inertializer = Box::new(Inertializer::new(old, new, inertia.duration));
        inertializer.profile = inertia.profile;
        inertializer.curves = Some(Arc::new(CurveJumps::between(&before, &self.layers[index])));
        self.layers[index].inertializer = Some(inertializer);
        Some(before)
    }

    /// Advances every layer and sums their root motion. It goes from the top down, since a layer's events and root
    /// motion count only as far as the layers above let it show.
    fn advance(&mut self, now: f64, dt: f64, inputs: &Inputs) -> RootDelta {
        let mut root_motion = RootDelta::NONE;
        let mut visibility = 1.0;
        let mut root_motion_weight = 1.0;
        for (index, layer) in self.layers.iter_mut().enumerate().rev() {
            if layer.is_idle() {
                layer.advance_idle(dt, inputs);
                continue;
            }
            let delta = layer.advance(now, dt, visibility, inputs, &mut self.log);
            if layer.def.root_motion && delta != RootDelta::NONE {
                root_motion = root_motion.plus(delta.scaled(f64::from(root_motion_weight * layer.weight)));
            }
            if index > 0 {
                visibility *= 1.0 - layer.occlusion();
                if layer.def.root_motion && layer.def.additive.is_none() {
                    root_motion_weight *= 1.0 - layer.effective_weight();
                }
            }
        }
        root_motion
    }

    /// Writes the local pose of the layers for which `shows` is true. It moves no clock and reads no parameter.
    pub fn sample_pose(
        &self,
        skeleton: &Skeleton,
        pose: &mut Pose,
        scratch: &mut Scratch,
        shows: impl Fn(LayerId) -> bool,
    ) {
        let layers = self.layers.iter().filter(|layer| !layer.is_idle() && shows(layer.id));
        sample_layers(layers, skeleton, pose, &mut scratch.buffers);
    }

    /// Takes over the playback of `old` after a reload, matching layers, states and clips by name. This graph must not
    /// have started. `same_rig` says that the two graphs' poses can be compared.
    ///
    /// Whatever migrates is marked as ended in `old`. Ending `old` then emits events for just what was lost.
    pub fn migrate(&mut self, mut old: Graph, now: f64, inputs: &Inputs, same_rig: bool, rebuild: RebuildClip) {
        self.log.playback_count = self.log.playback_count.max(old.log.playback_count);
        self.layers.reserve_exact(self.defs.len());
        for id in (1..self.defs.len() as u32).map(LayerId).chain([LayerId::TOP]) {
            let def = &self.defs[id.index()];
            let mut cx = TickContext { inputs, log: &mut self.log, now, layer: &def.name };
            // The old layer comes first, and then its additive slots.
            let mut old_layers = old.layers.iter_mut().filter(|layer| layer.def.name == def.name);
            self.layers.push(match old_layers.next() {
                Some(old_layer) => LayerInstance::migrate(id, def, old_layer, rebuild, &mut cx),
                None => LayerInstance::enter(id, def, &mut cx),
            });
            for old_slot in old_layers {
                let slot = id.with_slot_of(old_slot.id);
                self.layers.push(LayerInstance::migrate(slot, &def.additive_slot(slot), old_slot, rebuild, &mut cx));
                self.additive_slots += 1;
            }
        }
        if !same_rig {
            for layer in &mut self.layers {
                layer.inertializer = None;
            }
        }

        // The exit events of what was lost go before the enter events of what replaces it.
        let enter_events = std::mem::take(&mut self.log.events);
        for layer in &mut old.layers {
            let name = layer.def.name.clone();
            layer.end(EndReason::Reloaded, &mut TickContext { inputs, log: &mut self.log, now, layer: &name });
        }
        self.log.events.extend(enter_events);

        let migrate_request = |(old_id, request): (LayerId, Request)| {
            // The layers may have been reordered, so the id is resolved again by name.
            let id = if old_id.index() == 0 { old_id } else { self.find_layer(old.layer_name(old_id)).ok()? };
            let id = id.with_slot_of(old_id);
            match request {
                Request::Play(played) => Some((id, Request::Play(Arc::new(rebuild(&played)?)))),
                // A route holds indices into the old state machines.
                Request::Travel(_) => None,
                Request::Stop { .. } | Request::Seek { .. } => Some((id, request)),
            }
        };
        let migrated: Vec<_> = old.requests.iter().cloned().filter_map(migrate_request).collect();
        self.requests.splice(..0, migrated);
    }

    /// Asks the CPU to fetch the layers. Call it a while before [`Self::prefetch_motions`], which reads them.
    pub fn prefetch_layers(&self) {
        prefetch(&self.layers[..]);
    }

    /// Asks the CPU to fetch the playback state that the layers point to.
    pub fn prefetch_motions(&self) {
        for layer in &self.layers {
            layer.motion.prefetch();
        }
    }
}

pub(super) fn requests_for(requests: &[(LayerId, Request)], layer: LayerId) -> impl Iterator<Item = &Request> {
    requests.iter().filter(move |(id, _)| *id == layer).map(|(_, request)| request)
}
