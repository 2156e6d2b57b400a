//! One layer: a motion, the clips played over it, and the offset that hides its inertial transitions.

use super::clock::{AUDIBLE_SHARE, Clock, Lineage};
use super::motion::Playback;
use super::overlay::Overlay;
use super::playhead::Playhead;
use super::{Context, Inertializer, Log, Motion};
use crate::expr::{Formula, Inputs, Scope, Status};
use crate::rig::{Mask, RootDelta};
use std::sync::Arc;

#[derive(Debug)]
pub struct Layer {
    /// Empty for the one above all others, which `play` uses.
    pub name: Arc<str>,
    pub motion: Motion,
    pub weight: Formula,
    pub mask: Option<Mask>,
    /// Each clip covers only the channels that it has keys for.
    pub keyed: bool,
    /// Rotations are blended in model space, so that an upper body does not inherit the hips' sway.
    pub model_space: bool,
    pub additive: Option<Additive>,
    /// Its travel moves the character.
    pub root_motion: bool,
    /// Whether its weight or its motion reads the reserved names.
    pub reads_status: bool,
}

/// The pose that an additive layer's clips are differences from.
#[derive(Debug)]
pub enum Additive {
    Rest,
    /// Each clip's own.
    FirstFrame,
    Frame {
        motion: Arc<super::ClipMotion>,
        time: f64,
    },
}

impl Layer {
    pub fn plain(name: Arc<str>, motion: Motion) -> Self {
        let (weight, reads_status) = (Formula::of(1.0), motion.reads_status());
        Self {
            name,
            motion,
            weight,
            mask: None,
            keyed: false,
            model_space: false,
            additive: None,
            root_motion: true,
            reads_status,
        }
    }

    fn hides_what_is_below(&self) -> bool {
        self.mask.is_none() && !self.keyed && self.additive.is_none()
    }
}

#[derive(Clone, Debug)]
pub(super) struct LayerPlay {
    pub def: Arc<Layer>,
    pub playback: Playback,
    /// None while nothing is played over it.
    pub overlay: Option<Overlay>,
    /// Seconds since it started, and its age when the last clip played over it was stopped.
    pub age: f64,
    pub stopped_at: f64,
    /// As of the last tick.
    pub weight: f32,
    pub inertia: Option<Box<Inertializer>>,
}

/// A layer as a panel shows it.
#[derive(Clone, Debug)]
pub struct LayerView {
    pub name: Arc<str>,
    pub weight: f32,
    /// The states that show, outermost first, with their weights.
    pub states: Vec<(Arc<str>, f32)>,
    /// The clips that show, with their weights and phases.
    pub clips: Vec<(Arc<str>, f32, f64)>,
}

impl LayerPlay {
    pub fn enter(def: &Arc<Layer>, cx: &mut Context) -> Self {
        let playback = Playback::enter(&def.motion, cx);
        let mut layer =
            Self { def: def.clone(), playback, overlay: None, age: 0.0, stopped_at: 0.0, weight: 0.0, inertia: None };
        layer.weigh(cx.inputs);
        layer
    }

    /// Returns the scope that its values are read in.
    #[inline(always)]
    pub fn weigh<'a>(&mut self, inputs: &'a Inputs<'a>) -> Scope<'a> {
        let status = if self.def.reads_status { self.playback.status(self.age, inputs) } else { Status::default() };
        let weight = self.def.weight.number(Scope { inputs, status }) as f32;
        // An additive layer can be exaggerated; an ordinary one has nothing beyond its own pose.
        self.weight = if self.def.additive.is_some() { weight.clamp(0.0, 10.0) } else { weight.clamp(0.0, 1.0) };
        Scope { inputs, status }
    }

    /// It has nothing to show or to do, as the top one has until a clip is played.
    pub fn is_idle(&self) -> bool {
        matches!(self.playback, Playback::Empty) && self.overlay.is_none() && self.inertia.is_none()
    }

    /// `visibility` is the share of the final pose that the layers above leave to this one. Returns its travel.
    pub fn advance(&mut self, now: f64, dt: f64, visibility: f32, inputs: &Inputs, log: &mut Log) -> RootDelta {
        let scope = self.weigh(inputs);
        self.inertia.take_if(|inertia| !inertia.advance(dt));
        self.age += dt;
        self.overlay.iter_mut().for_each(|overlay| overlay.age(dt));
        if let Some(clear) = self.overlay.take_if(|overlay| overlay.is_clear()) {
            self.stopped_at = self.age - clear.active().age;
        }
        let (uncovered, mut clock) = (self.uncovered(), Clock::default());
        let own = Lineage { weight: uncovered, active: uncovered >= AUDIBLE_SHARE, ..Lineage::ROOT };
        self.playback.gather(dt, scope, own, &mut clock);
        if let Some(overlay) = &mut self.overlay {
            overlay.gather(dt, inputs, true, Lineage::ROOT, &mut clock);
        }
        let is_heard = self.weight > 0.0 && visibility >= AUDIBLE_SHARE;
        clock.run(dt, self.weight, is_heard, &mut Context { inputs, log, now, layer: &self.def.name })
    }

    fn uncovered(&self) -> f32 {
        self.overlay.as_ref().map_or(1.0, Overlay::uncovered)
    }

    /// The clip that was played over it last, also while that fades.
    pub fn played(&self) -> Option<&Playback> {
        self.overlay.as_ref().map(|overlay| &overlay.active().playback)
    }

    /// Calls `visitor` with each playhead that shows. Their weights sum to 1, less the share of any empty motion.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Playhead, f32)) {
        self.playback.visit(self.uncovered(), visitor);
        if let Some(overlay) = &self.overlay {
            overlay.weighted().for_each(|(entry, weight)| entry.playback.visit(weight, visitor));
        }
    }

    /// The share of the pose that this layer takes, where its mask lets it.
    pub fn presence(&self) -> f32 {
        let mut total = 0.0;
        self.visit(&mut |_, weight| total += weight);
        total * self.weight
    }

    /// The share of the whole body's pose that it hides.
    pub fn cover(&self) -> f32 {
        if self.def.hides_what_is_below() { self.presence() } else { 0.0 }
    }

    /// The active state, as in `move/run`.
    pub fn state(&self) -> Option<&Arc<str>> {
        self.machines().last().map(|machine| &machine.def.states[machine.state()].path)
    }

    pub fn in_transition(&self) -> bool {
        self.machines().any(|machine| machine.fader.active().is_fading() || !machine.route.is_empty())
    }

    fn machines(&self) -> impl Iterator<Item = &super::machine::MachinePlay> {
        std::iter::successors(self.playback.machine(), |machine| machine.fader.active().playback.machine())
    }

    pub fn view(&self) -> LayerView {
        let mut view =
            LayerView { name: self.def.name.clone(), weight: self.weight, states: Vec::new(), clips: Vec::new() };
        self.visit(&mut |playhead, weight| view.clips.push((playhead.def.name.clone(), weight, playhead.phase())));
        list_states(&self.playback, 1.0, &mut view.states);
        view
    }
}

fn list_states(playback: &Playback, weight: f32, states: &mut Vec<(Arc<str>, f32)>) {
    let Some(machine) = playback.machine() else { return };
    for (entry, own) in machine.fader.weighted() {
        states.push((machine.def.states[entry.tag].path.clone(), weight * own));
        list_states(&entry.playback, weight * own, states);
    }
}
