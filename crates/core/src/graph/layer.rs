//! One layer: its motion, the clips played over it, and the inertialization that hides its jumps.
//!
//! A layer changes only inside a tick. Between ticks, scripts and hosts queue a [`Request`] for it.

use super::blend_stack::{Inertia, MAX_ENTRIES};
use super::clock::{LayerClock, MIN_EVENT_WEIGHT, UpdateContext};
use super::event::TickContext;
use super::machine_instance::MachineInstance;
use super::motion::{Leaf, MotionInstance, MotionNode};
use super::overlay::{Overlay, RebuildClip};
use super::playhead::Playhead;
use super::{ClipMotion, EndReason, EventLog, Fade, Inertializer, Motion, PlayedClip};
use crate::expr::{Formula, Inputs, Scope, Status};
use crate::rig::{BoneMask, RootDelta};
use std::sync::Arc;

/// An additive layer can be exaggerated up to this weight. Any other layer stops at 1.
const MAX_ADDITIVE_WEIGHT: f32 = 10.0;

/// Identifies a layer of one character. [`Graph::find_layer`](super::Graph::find_layer) resolves a name to one.
///
/// Adding layers does not change an id. A reload can reorder layers, so after one, resolve the name again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LayerId(pub(super) u32);

impl LayerId {
    /// The unnamed layer above all the declared ones, which `play` uses by default. Every character has it.
    pub const TOP: Self = Self(0);

    /// Returns its index among the graph's definitions. The bits above those tell an additive slot from its layer.
    #[inline]
    pub(super) fn index(self) -> usize {
        usize::from(self.0 as u16)
    }
}

/// The definition of a layer.
#[derive(Debug)]
pub struct Layer {
    /// Its name, which is unique in its character. The top layer's is empty.
    pub name: Arc<str>,
    /// What it plays.
    pub motion: Motion,
    /// How strongly it applies: from 0 to 1, or up to 10 if it is additive.
    pub weight: Formula,
    /// The bone mask, which scales its weight for each joint and morph. With `None` it covers the whole body.
    pub mask: Option<BoneMask>,
    /// Whether each clip covers only the channels that it has keys for.
    pub keyed: bool,
    /// Whether rotations are blended in model space, so that an upper body does not inherit the hips' sway.
    pub model_space: bool,
    /// The reference pose, if it is an additive layer.
    pub additive: Option<AdditiveReference>,
    /// Whether its root motion moves the character.
    pub root_motion: bool,
    /// Whether its weight or its motion reads `finished`, `state_time` or `phase`.
    pub reads_status: bool,
}

/// The pose that is subtracted from an additive layer's clips.
#[derive(Debug)]
pub enum AdditiveReference {
    /// The skeleton's rest pose.
    Rest,
    /// The first frame of each clip's own range.
    FirstFrame,
    /// One frame of another clip.
    Frame {
        /// The clip that holds the frame.
        motion: Arc<ClipMotion>,
        /// The frame's time, in clip seconds.
        time: f64,
    },
}

impl Layer {
    /// Makes a whole-body layer of weight 1, with root motion.
    pub fn new(name: Arc<str>, motion: Motion) -> Self {
        Self {
            name,
            reads_status: motion.reads_status(),
            motion,
            weight: Formula::of(1.0),
            mask: None,
            keyed: false,
            model_space: false,
            additive: None,
            root_motion: true,
        }
    }

    /// Whether it replaces every channel of the pose beneath it.
    pub(super) fn is_full_override(&self) -> bool {
        self.mask.is_none() && !self.keyed && self.additive.is_none()
    }
}

/// A command for a layer, which is applied at the start of the next tick.
#[derive(Clone, Debug)]
pub enum Request {
    /// Plays a clip over the layer's own motion.
    Play(Arc<PlayedClip>),
    /// Fades a played clip out.
    Stop {
        /// The playback to stop, or `None` for whichever is playing.
        id: Option<u64>,
        /// The fade to use, or `None` for the clip's own.
        fade: Option<Fade>,
        /// The reason that the clip's end event gives.
        reason: EndReason,
    },
    /// Jumps the played clip, or the layer's own motion if there is none.
    Seek {
        /// The time to jump to, in clip seconds.
        time: f64,
    },
    /// Follows transitions to a state. [`Graph::travel_to`](super::Graph::travel_to) builds the route.
    Travel(Vec<usize>),
}

/// A snapshot of a layer for display.
#[derive(Clone, Debug)]
pub struct LayerView {
    /// The layer that it shows.
    pub id: LayerId,
    /// The layer's name, which is empty for the top layer.
    pub name: Arc<str>,
    /// The layer's weight in the last tick.
    pub weight: f32,
    /// The path and weight of each state that is active or fading out, outer before inner.
    pub states: Vec<(Arc<str>, f32)>,
    /// The name, weight and phase of each clip that contributes to the pose.
    pub clips: Vec<(Arc<str>, f32, f64)>,
}

/// The playback state of a layer.
#[derive(Clone, Debug)]
pub(super) struct LayerInstance {
    pub id: LayerId,
    pub def: Arc<Layer>,
    pub motion: MotionInstance,
    /// The played clips. It is `None` while none is playing or fading out.
    pub overlay: Option<Overlay>,
    /// The seconds since the layer started.
    age: f64,
    /// The layer's age when its last played clip was stopped.
    stopped_at: f64,
    /// The value of the layer's weight formula in the last tick.
    pub weight: f32,
    /// Whether a crossfade with a blend profile was under way in the last tick.
    pub has_blend_profile: bool,
    pub inertializer: Option<Box<Inertializer>>,
}

impl LayerInstance {
    pub fn enter(id: LayerId, def: &Arc<Layer>, cx: &mut TickContext) -> Self {
        let mut layer = Self {
            id,
            def: def.clone(),
            motion: MotionInstance::enter(&def.motion, cx),
            overlay: None,
            age: 0.0,
            stopped_at: 0.0,
            weight: 0.0,
            has_blend_profile: false,
            inertializer: None,
        };
        layer.update_weight(cx.inputs);
        layer
    }

    /// Continues `old` in a reloaded layer, with its played clips and its inertialization.
    pub fn migrate(id: LayerId, def: &Arc<Layer>, old: &mut Self, rebuild: RebuildClip, cx: &mut TickContext) -> Self {
        let mut layer = Self {
            id,
            def: def.clone(),
            motion: MotionInstance::migrate(&def.motion, &mut old.motion, cx),
            overlay: old.overlay.as_mut().map(|overlay| Overlay::migrate(overlay, rebuild, cx)),
            inertializer: old.inertializer.take(),
            ..*old
        };
        layer.update_weight(cx.inputs);
        layer
    }

    /// Copies the playback state, leaving out the inertializer.
    pub fn clone_playback(&self) -> Self {
        Self {
            def: self.def.clone(),
            motion: self.motion.clone(),
            overlay: self.overlay.clone(),
            inertializer: None,
            ..*self
        }
    }

    /// Emits the end and exit events of everything that is playing.
    pub fn end(&mut self, reason: EndReason, cx: &mut TickContext) {
        self.motion.end(reason, cx);
        if let Some(overlay) = &mut self.overlay {
            overlay.end(reason, cx);
        }
    }

    /// Applies a request. `forced_fade` replaces the request's own.
    pub fn apply_request(&mut self, request: Request, forced_fade: Option<Fade>, cx: &mut TickContext) -> Inertia {
        match request {
            Request::Play(played) => {
                let fade = forced_fade.unwrap_or_else(|| played.fade.clone());
                self.overlay.get_or_insert_with(Overlay::empty).play(played, fade, &self.motion, cx)
            }
            Request::Stop { id, fade, reason } => match &mut self.overlay {
                Some(overlay) if id.is_none() || id == overlay.active_clip().map(|played| played.id) => {
                    overlay.stop(forced_fade.or(fade), reason, cx)
                }
                _ => Inertia::NONE,
            },
            Request::Seek { time } => {
                let target = match &mut self.overlay {
                    Some(overlay) if overlay.active_clip().is_some() => &mut overlay.stack.active_mut().motion,
                    _ => &mut self.motion,
                };
                target.seek(time, cx.default_scope());
                Inertia::NONE
            }
            Request::Travel(route) => {
                if let Some(machine) = self.motion.as_machine_mut() {
                    machine.travel(route);
                }
                Inertia::NONE
            }
        }
    }

    /// Whether applying `requests` and then taking transitions might start inertialization. It may be true in vain, but
    /// is never false when one starts.
    pub fn may_inertialize<'a>(&self, requests: impl Iterator<Item = &'a Request>, inputs: &Inputs) -> bool {
        let active_clip = self.overlay.as_ref().and_then(Overlay::active_clip);
        let mut stops_inertially = active_clip.is_some_and(|played| played.fade_out.is_inertial());
        let stops_itself = self.overlay.as_ref().is_some_and(Overlay::has_finished);
        let mut is_inertial = stops_itself && stops_inertially;
        let mut entries =
            self.overlay.as_ref().map_or(1, |overlay| overlay.stack.entries.len()) + usize::from(stops_itself);
        for request in requests {
            match request {
                Request::Play(played) => {
                    entries += 1;
                    is_inertial |= played.fade.is_inertial();
                    stops_inertially |= played.fade_out.is_inertial();
                }
                Request::Stop { fade, .. } => {
                    entries += 1;
                    is_inertial |= fade.as_ref().map_or(stops_inertially, Fade::is_inertial);
                }
                // These change which transition is due, so the motion can't be asked beforehand.
                Request::Seek { .. } | Request::Travel(_) => is_inertial |= self.motion.can_switch(),
            }
        }
        is_inertial || entries > MAX_ENTRIES || self.motion.may_inertialize(inputs)
    }

    /// Evaluates the layer's weight. Returns the scope that the layer's formulas are read in.
    #[inline(always)]
    fn update_weight<'a>(&mut self, inputs: &'a Inputs<'a>) -> Scope<'a> {
        let status = if self.def.reads_status { self.motion.status(self.age, inputs) } else { Status::default() };
        let scope = Scope { inputs, status };
        let weight = self.def.weight.number(scope) as f32;
        self.weight = weight.clamp(0.0, if self.def.additive.is_some() { MAX_ADDITIVE_WEIGHT } else { 1.0 });
        scope
    }

    /// Whether it has nothing to show or to advance, like the top layer until a clip is played.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.motion.is_empty() && self.overlay.is_none() && self.inertializer.is_none()
    }

    /// Does what [`Self::advance`] would for a layer that [is idle](Self::is_idle), at less cost.
    #[inline(always)]
    pub fn advance_idle(&mut self, dt: f64, inputs: &Inputs) {
        // The top layer's weight is always 1.
        if self.id != LayerId::TOP {
            self.update_weight(inputs);
        }
        self.age += dt;
    }

    /// Advances by `dt` seconds, and returns its root motion before the layer's weight. `visibility` is the weight in
    /// the final pose that the layers above leave to this one. A layer that is all but hidden fires no clip events.
    pub fn advance(&mut self, now: f64, dt: f64, visibility: f32, inputs: &Inputs, log: &mut EventLog) -> RootDelta {
        let scope = self.update_weight(inputs);
        self.inertializer.take_if(|inertializer| !inertializer.advance(dt));
        self.age += dt;
        if let Some(overlay) = &mut self.overlay {
            overlay.stack.age(dt);
            if overlay.is_empty() {
                self.stopped_at = self.age - overlay.stack.active().age;
                self.overlay = None;
            }
        }
        let weight = self.base_weight();
        let update = UpdateContext { weight, is_active: weight >= MIN_EVENT_WEIGHT, ..UpdateContext::ROOT };
        let mut clock = LayerClock::default();
        self.motion.gather(dt, scope, update, &mut clock);
        if let Some(overlay) = &mut self.overlay {
            overlay.stack.gather(dt, inputs, true, UpdateContext::ROOT, &mut clock);
        }
        self.has_blend_profile = clock.has_blend_profile;
        let emits_events = self.weight > 0.0 && visibility >= MIN_EVENT_WEIGHT;
        clock.advance(dt, self.weight, emits_events, &mut TickContext { inputs, log, now, layer: &self.def.name })
    }

    /// Returns the weight that the played clips leave to the layer's own motion.
    fn base_weight(&self) -> f32 {
        self.overlay.as_ref().map_or(1.0, Overlay::base_weight)
    }

    /// Calls `visitor` with each playhead that contributes to the pose. The weights leave out the layer's own, and sum
    /// to 1 less the weight of any empty motion.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Playhead, f32)) {
        self.visit_leaves(&mut |leaf, weight| leaf.visit(weight, visitor));
    }

    /// Calls `visitor` with each leaf that contributes to the pose, weighted as in [`Self::visit`].
    #[inline(always)]
    pub fn visit_leaves<'a>(&'a self, visitor: &mut impl FnMut(Leaf<'a>, f32)) {
        self.motion.visit_leaves(self.base_weight(), visitor);
        if let Some(overlay) = &self.overlay {
            overlay.stack.visit_leaves(1.0, visitor);
        }
    }

    /// Calls `visitor` with each crossfade that is under way in it.
    pub fn visit_fades(&mut self, visitor: &mut dyn FnMut(&mut Fade)) {
        self.motion.visit_fades(visitor);
        if let Some(overlay) = &mut self.overlay {
            overlay.stack.visit_fades(visitor);
        }
    }

    /// Whether any fade or inertialization is under way.
    pub fn is_fading(&self) -> bool {
        self.inertializer.is_some()
            || self.overlay.as_ref().is_some_and(|overlay| overlay.stack.entries.len() > 1)
            || self.is_transitioning()
    }

    /// Returns the weight that its clips have in the pose, on the channels that its mask lets through.
    pub fn effective_weight(&self) -> f32 {
        let mut total = 0.0;
        self.visit(&mut |_, weight| total += weight);
        total * self.weight
    }

    /// Returns how much it hides the layers below, from 0 to 1. A masked or additive layer hides nothing.
    pub fn occlusion(&self) -> f32 {
        if self.def.is_full_override() { self.effective_weight() } else { 0.0 }
    }

    /// Returns the path of the innermost active state, as in `move/run`.
    pub fn active_state(&self) -> Option<&Arc<str>> {
        self.active_machines().last().map(MachineInstance::state_path)
    }

    /// Whether a fade or a route is under way in any active state machine.
    pub fn is_transitioning(&self) -> bool {
        self.active_machines().any(MachineInstance::is_transitioning)
    }

    fn active_machines(&self) -> impl Iterator<Item = &MachineInstance> {
        std::iter::successors(self.motion.leading_machine(), |machine| machine.active_motion().leading_machine())
    }

    /// Returns `finished`, `state_time` and `phase` for the outermost active state, or for the motion if it has no
    /// states. A layer with no motion answers for its played clip, or else gives the time since that was stopped.
    pub fn status(&self, inputs: &Inputs) -> Status {
        if let Some(machine) = self.motion.leading_machine() {
            machine.status(inputs)
        } else if !self.motion.is_empty() {
            self.motion.status(self.age, inputs)
        } else if let Some(overlay) = &self.overlay {
            overlay.stack.active().status(inputs)
        } else {
            Status { state_time: self.age - self.stopped_at, ..Status::default() }
        }
    }

    /// Whether its motion or its played clip has an event window of that name open.
    pub fn is_window_open(&self, name: &str) -> bool {
        self.motion.is_window_open(name)
            || self.overlay.as_ref().is_some_and(|overlay| overlay.stack.active().motion.is_window_open(name))
    }

    pub fn view(&self) -> LayerView {
        let mut clips = Vec::new();
        self.visit(&mut |playhead, weight| clips.push((playhead.def.name.clone(), weight, playhead.phase())));
        let mut states = Vec::new();
        list_states(&self.motion, 1.0, &mut states);
        LayerView { id: self.id, name: self.def.name.clone(), weight: self.weight, states, clips }
    }
}

fn list_states(motion: &MotionInstance, weight: f32, states: &mut Vec<(Arc<str>, f32)>) {
    let Some(machine) = motion.leading_machine() else { return };
    for (entry, fade_weight) in machine.stack.weighted() {
        states.push((machine.def.states[entry.tag].path.clone(), weight * fade_weight));
        list_states(&entry.motion, weight * fade_weight, states);
    }
}
