//! A character's layers, and the requests that scripts queue for them.

use super::layer::LayerPlay;
use super::motion::Playback;
use super::overlay::Overlay;
use super::sampling::sample;
use super::{Context, Fade, Inertializer, Layer, Log, Motion, Play, Reason, Scratch, TransitionLog};
use crate::error::{Error, Result, bail};
use crate::expr::{Inputs, Status};
use crate::math::prefetch;
use crate::rig::{Pose, RootDelta, Skeleton};
use std::sync::{Arc, LazyLock};

/// Applied at the start of the next tick.
#[derive(Clone, Debug)]
pub enum Request {
    Play(Arc<Play>),
    /// Stops one playback, or whichever is there.
    Stop {
        id: Option<u64>,
        fade: Option<Fade>,
        reason: Reason,
    },
    /// To seconds into the clip.
    Seek {
        time: f64,
    },
    Travel(Vec<usize>),
}

#[derive(Clone, Debug)]
pub struct Graph {
    /// The first is the one that `play` uses, which lies above all the others.
    pub(super) defs: Vec<Arc<Layer>>,
    /// Bottom first. Layers join on the tick after they are declared.
    pub(super) layers: Vec<LayerPlay>,
    /// With the name of their layer.
    pub(super) requests: Vec<(Arc<str>, Request)>,
    pub log: Log,
    /// Of the last tick. It is kept up only while there is one.
    pub reasoning: Option<Box<TransitionLog>>,
}

/// A layer as it would have gone on without an inertial transition.
struct Outgoing {
    index: usize,
    layer: LayerPlay,
}

impl Default for Graph {
    fn default() -> Self {
        static TOP: LazyLock<Arc<Layer>> = LazyLock::new(|| Arc::new(Layer::plain("".into(), Motion::Empty)));
        Self { defs: vec![TOP.clone()], layers: Vec::new(), requests: Vec::new(), log: Log::default(), reasoning: None }
    }
}

impl Graph {
    pub fn add_layer(&mut self, layer: Arc<Layer>) -> Result<()> {
        if self.defs.iter().any(|other| other.name == layer.name) {
            bail!("there is a layer named '{}' already", layer.name);
        }
        self.defs.push(layer);
        Ok(())
    }

    /// The layers that the script declared, bottom first.
    pub fn declared(&self) -> &[Arc<Layer>] {
        &self.defs[1..]
    }

    pub fn layer(&self, name: &str) -> Result<&Arc<Layer>> {
        let unknown = || Error::unknown("layer", name, self.declared().iter().map(|layer| &layer.name));
        self.declared().iter().find(|layer| *layer.name == *name).ok_or_else(unknown)
    }

    /// `layer` is a declared name, or empty for above all layers.
    pub fn request(&mut self, layer: &str, request: Request) {
        self.requests.push((layer.into(), request));
    }

    /// Fades out one call of `play`, on whichever layer it is.
    pub fn stop(&mut self, id: u64, reason: Reason) {
        let request = |def: &Arc<Layer>| (def.name.clone(), Request::Stop { id: Some(id), fade: None, reason });
        self.requests.extend(self.defs.iter().map(request));
    }

    pub fn travel(&mut self, layer: &str, path: &str) -> Result<()> {
        let Motion::Machine(machine) = &self.layer(layer)?.motion else { bail!("layer '{layer}' has no states") };
        let route = machine.route(path, self.live(layer).and_then(|live| live.playback.machine()))?;
        self.request(layer, Request::Travel(route));
        Ok(())
    }

    /// Starts the layers that were declared since the last tick.
    pub fn start_layers(&mut self, now: f64, inputs: &Inputs) {
        while self.layers.len() < self.defs.len() {
            self.layers.reserve_exact(self.defs.len() - self.layers.len());
            let def = &self.defs[self.layers.len()];
            let layer = LayerPlay::enter(def, &mut Context { inputs, log: &mut self.log, now, layer: &def.name });
            self.layers.insert(self.layers.len().saturating_sub(1), layer);
        }
    }

    /// Applies what was asked before anything was shown, which therefore needs no fade.
    pub fn start(&mut self, now: f64, inputs: &Inputs) {
        self.start_layers(now, inputs);
        for (name, request) in std::mem::take(&mut self.requests) {
            let Some(layer) = self.layers.iter_mut().find(|layer| layer.def.name == name) else { continue };
            layer.obey(request, Some(Fade::CUT), &mut Context { inputs, log: &mut self.log, now, layer: &name });
        }
    }

    /// Takes transitions, then advances by `dt`. Returns the travel, in the model's space.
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
        if let Some(reasoning) = &mut self.reasoning {
            inputs.params.clone_into(&mut reasoning.params);
            inputs.slots.clone_into(&mut reasoning.slots);
            reasoning.machines.clear();
        }
        let mut outgoing = Vec::new();
        for index in 0..self.layers.len() {
            let layer = &self.layers[index];
            if !self.requests.is_empty() || layer.overlay.is_some() || layer.playback.wants_switch(inputs) {
                outgoing.extend(self.switch(index, now, inputs, skeleton, scratch));
            } else if let Some(reasoning) = &mut self.reasoning {
                layer.playback.explain(inputs, false, &mut reasoning.machines);
            }
        }
        let travel = self.advance(now, dt, inputs);
        for Outgoing { index, mut layer } in outgoing {
            layer.advance(now, dt, 0.0, inputs, &mut Log::default());
            let Some(mut inertia) = self.layers[index].inertia.take() else { continue };
            let (old, new) = self.poses_with(index, &layer, skeleton, scratch);
            inertia.set_velocity(&old, &new, dt);
            self.layers[index].inertia = Some(inertia);
        }
        travel
    }

    /// In two steps, a while apart, since the layers say where the rest is.
    pub fn prefetch_layers(&self) {
        prefetch(&self.layers[..]);
    }

    pub fn prefetch_playbacks(&self) {
        for layer in &self.layers {
            match &layer.playback {
                Playback::Blend(blend) => {
                    prefetch(&*blend.children);
                    prefetch(&*blend.weights);
                }
                Playback::Machine(machine) => prefetch(&machine.fader.entries[..]),
                _ => {}
            }
        }
    }

    /// Whether ticks note why transitions were or were not taken.
    pub fn explain(&mut self, explains: bool) {
        if explains != self.reasoning.is_some() {
            self.reasoning = explains.then(Default::default);
        }
    }

    pub fn sample(&self, skeleton: &Skeleton, pose: &mut Pose, scratch: &mut Scratch, shows: impl Fn(&str) -> bool) {
        sample(self.layers.iter().filter(|layer| !layer.is_idle() && shows(&layer.def.name)), skeleton, pose, scratch);
    }

    fn switch(
        &mut self,
        index: usize,
        now: f64,
        inputs: &Inputs,
        skeleton: &Skeleton,
        scratch: &mut Scratch,
    ) -> Option<Outgoing> {
        let layer = &mut self.layers[index];
        // With nothing beneath it, a one-shot holds its last pose.
        let has_finished = |layer: &LayerPlay| layer.overlay.as_ref().is_some_and(Overlay::has_finished);
        let fades_out = has_finished(layer) && (index > 0 || !matches!(layer.playback, Playback::Empty));
        let is_asked = self.requests.iter().any(|(name, _)| *name == layer.def.name);
        let mut explain = |layer: &LayerPlay| {
            if let Some(reasoning) = &mut self.reasoning {
                layer.playback.explain(inputs, false, &mut reasoning.machines);
            }
        };
        if !fades_out && !is_asked && !layer.playback.wants_switch(inputs) {
            explain(layer);
            return None;
        }
        let before = (fades_out || is_asked || layer.playback.would_smooth(inputs)).then(|| layer.clone());
        let own = layer.def.name.clone();
        let mut cx = Context { inputs, log: &mut self.log, now, layer: &own };
        let mut smoothing = 0.0_f64;
        for (_, request) in self.requests.extract_if(.., |(name, _)| *name == own) {
            smoothing = smoothing.max(layer.obey(request, None, &mut cx));
        }
        if let Some(overlay) = layer.overlay.as_mut().filter(|overlay| fades_out && overlay.has_finished()) {
            smoothing = smoothing.max(overlay.stop(None, Reason::Finished, &mut cx));
        }
        explain(layer);
        smoothing = smoothing.max(layer.playback.switch(&mut cx));
        let before = before.filter(|_| smoothing > 0.0)?;
        layer.inertia = None;
        let (old, new) = self.poses_with(index, &before, skeleton, scratch);
        self.layers[index].inertia = Some(Box::new(Inertializer::new(&old, &new, smoothing)));
        Some(Outgoing { index, layer: before })
    }

    /// The pose up to and including one layer: with `other` in its place, and as it is.
    fn poses_with(&self, index: usize, other: &LayerPlay, skeleton: &Skeleton, scratch: &mut Scratch) -> (Pose, Pose) {
        let mut old = skeleton.rest_pose().clone();
        sample(self.layers[..index].iter(), skeleton, &mut old, scratch);
        let mut new = old.clone();
        other.apply(skeleton, &mut old, scratch);
        self.layers[index].apply(skeleton, &mut new, scratch);
        (old, new)
    }

    /// Top first, since a layer's events and travel count only as far as the layers above let it show.
    fn advance(&mut self, now: f64, dt: f64, inputs: &Inputs) -> RootDelta {
        let (mut travel, mut visibility, mut share_of_travel) = (RootDelta::NONE, 1.0, 1.0);
        for (index, layer) in self.layers.iter_mut().enumerate().rev() {
            if layer.is_idle() {
                // The top one's weight is always 1.
                if !layer.def.name.is_empty() {
                    layer.weigh(inputs);
                }
                layer.age += dt;
                continue;
            }
            let stride = layer.advance(now, dt, visibility, inputs, &mut self.log);
            if layer.def.root_motion && stride != RootDelta::NONE {
                travel = travel.plus(stride.scaled(f64::from(share_of_travel * layer.weight)));
            }
            if index > 0 {
                visibility *= 1.0 - layer.cover();
                share_of_travel *=
                    if layer.def.root_motion && layer.def.additive.is_none() { 1.0 - layer.presence() } else { 1.0 };
            }
        }
        travel
    }
}

impl LayerPlay {
    /// `forced` replaces the request's own fade. Returns the seconds to inertialize over, or 0.
    fn obey(&mut self, request: Request, forced: Option<Fade>, cx: &mut Context) -> f64 {
        let played = self.overlay.as_ref().and_then(|overlay| overlay.active().tag.as_ref()).map(|play| play.id);
        match request {
            Request::Play(play) => {
                return self.overlay.get_or_insert_with(Overlay::clear).play(
                    play.clone(),
                    forced.unwrap_or(play.fade),
                    &self.playback,
                    cx,
                );
            }
            Request::Stop { id, fade, reason } if id.is_none() || id == played => {
                return self.overlay.as_mut().map_or(0.0, |overlay| overlay.stop(forced.or(fade), reason, cx));
            }
            Request::Seek { time } => {
                let overlay = self.overlay.as_mut().filter(|_| played.is_some());
                let target = overlay.map_or(&mut self.playback, |overlay| &mut overlay.active_mut().playback);
                target.seek(time, cx.scope(Status::default()));
            }
            Request::Travel(route) => {
                if let Playback::Machine(machine) = &mut self.playback {
                    machine.travel(route);
                }
            }
            Request::Stop { .. } => {}
        }
        0.0
    }
}
