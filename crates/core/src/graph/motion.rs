//! The kinds of motion: a clip, a blend space, a state machine, gaits, motion matching or nothing. Blend spaces and states
//! can hold any kind.
//!
//! This is the only file of the core that matches on [`Motion`] or [`MotionInstance`], and every match is exhaustive.
//! To add a kind:
//!
//! 1. In a file of its own, write its definition and its instance, and implement [`MotionNode`] for the instance.
//! 2. Add a variant to both enums. The compiler then names each match here, and the one in the graph exporter.
//! 3. Read it from Lua, where the runtime declares the other kinds.

use super::blend_space::BlendInstance;
use super::blend_stack::{Fade, Inertia};
use super::clock::{LayerClock, UpdateContext};
use super::event::TickContext;
use super::gaits::GaitsInstance;
use super::machine_instance::MachineInstance;
use super::matching::MatchInstance;
use super::playhead::Playhead;
use super::{BlendSpace, ClipMotion, Decision, EndReason, Gaits, LoopMode, Matching, StateMachine};
use crate::expr::{Inputs, Scope, Status};
use crate::rig::PoseFeatures;
use std::sync::Arc;

/// The definition of what a layer, a state or a point of a blend space plays.
#[derive(Clone, Debug)]
pub enum Motion {
    /// Plays nothing, so the layers below show.
    Empty,
    /// Plays one clip.
    Clip(Arc<ClipMotion>),
    /// Blends motions by one or two values.
    Blend(Arc<BlendSpace>),
    /// Plays one state at a time, and fades between them.
    Machine(Arc<StateMachine>),
    /// Blends and warps a few loops to the body's velocity.
    Gaits(Arc<Gaits>),
    /// Searches raw takes for the frames that follow the body's path.
    Match(Arc<Matching>),
}

impl Motion {
    /// Returns the motions directly inside this one.
    pub(super) fn children(&self) -> Vec<&Motion> {
        match self {
            Motion::Empty | Motion::Clip(_) | Motion::Gaits(_) | Motion::Match(_) => Vec::new(),
            Motion::Blend(blend) => blend.motions.iter().collect(),
            Motion::Machine(machine) => machine.states.iter().map(|state| &state.motion).collect(),
        }
    }

    /// Returns every clip in this motion, at any depth.
    fn clips(&self) -> Vec<&ClipMotion> {
        match self {
            Motion::Empty => Vec::new(),
            Motion::Clip(clip) => vec![clip],
            Motion::Gaits(gaits) => gaits.clips().map(|clip| &**clip).collect(),
            Motion::Match(matching) => matching.clips().map(|clip| &**clip).collect(),
            Motion::Blend(_) | Motion::Machine(_) => self.children().into_iter().flat_map(Motion::clips).collect(),
        }
    }

    /// Returns the state machine that this motion is. A machine nested in another kind of motion does not count.
    pub fn as_machine(&self) -> Option<&Arc<StateMachine>> {
        match self {
            Motion::Machine(machine) => Some(machine),
            Motion::Empty | Motion::Clip(_) | Motion::Blend(_) | Motion::Gaits(_) | Motion::Match(_) => None,
        }
    }

    /// Whether a formula in this motion reads `finished`, `state_time` or `phase` of the state or layer that holds it,
    /// which must then be computed each tick. A state machine supplies its own values to its states.
    pub fn reads_status(&self) -> bool {
        match self {
            Motion::Empty => false,
            Motion::Machine(machine) => machine.speed.reads_status(),
            Motion::Match(matching) => matching.reads_status(),
            Motion::Clip(clip) => clip.reads_status(),
            Motion::Blend(blend) => blend.reads_status(),
            Motion::Gaits(gaits) => {
                gaits.lean.reads_status() || gaits.speed.reads_status() || gaits.clips().any(|clip| clip.reads_status())
            }
        }
    }

    /// Whether `finished` can ever be true, which takes a clip that plays once.
    pub fn can_finish(&self) -> bool {
        self.clips().iter().any(|clip| clip.range.mode == LoopMode::Once)
    }

    /// Whether any clip in it has a ground speed, which speed matching needs.
    pub fn has_ground_speed(&self) -> bool {
        self.clips().iter().any(|clip| clip.ground_velocity != glam::Vec2::ZERO)
    }

    /// Whether it is a `match` motion, or holds one at any depth.
    pub fn has_matching(&self) -> bool {
        matches!(self, Motion::Match(_)) || self.children().into_iter().any(Motion::has_matching)
    }

    /// Returns every state machine in this motion, outer before inner.
    pub fn machines(&self) -> Vec<&Arc<StateMachine>> {
        self.as_machine().into_iter().chain(self.children().into_iter().flat_map(Motion::machines)).collect()
    }

    /// Returns the name of every event and window of its clips, with repeats.
    pub fn event_names(&self) -> Vec<&Arc<str>> {
        self.clips().into_iter().flat_map(|clip| clip.timeline.event_names()).collect()
    }

    /// Returns the name of every event window of its clips, with repeats.
    pub fn window_names(&self) -> Vec<&Arc<str>> {
        self.clips().into_iter().flat_map(|clip| &clip.timeline.windows).map(|window| &window.name).collect()
    }

    /// Returns the name of every curve of its clips, with repeats.
    pub fn curve_names(&self) -> Vec<&Arc<str>> {
        self.clips().into_iter().flat_map(|clip| &clip.curves).map(|curve| &curve.name).collect()
    }

    /// Returns the name of every sync marker of its clips, with repeats.
    pub fn marker_names(&self) -> Vec<&Arc<str>> {
        self.clips().into_iter().flat_map(|clip| &clip.timeline.markers).map(|marker| &marker.name).collect()
    }
}

/// A motion that holds no other motions, and so puts clips into the pose.
#[derive(Clone, Copy)]
pub(super) enum Leaf<'a> {
    Clip(&'a Playhead),
    Gaits(&'a GaitsInstance),
    Match(&'a MatchInstance),
}

impl<'a> Leaf<'a> {
    /// Calls `visitor` with each of its playheads that contributes to the pose, and that one's part of `weight`.
    #[inline(always)]
    pub fn visit(self, weight: f32, visitor: &mut impl FnMut(&'a Playhead, f32)) {
        match self {
            Self::Clip(playhead) => visitor(playhead, weight),
            Self::Gaits(gaits) => gaits.visit_playheads(weight, visitor),
            Self::Match(matching) => visitor(matching.playhead(), weight),
        }
    }
}

/// What the instance of every kind of motion must do. No method has a default, so that a new kind decides each one.
///
/// A child is *active* unless it is fading out after a transition.
pub(super) trait MotionNode {
    /// Whether [`Self::switch`] can ever do anything. The answer must not change while the instance lives.
    fn can_switch(&self) -> bool;

    /// Whether [`Self::switch`] would do anything now. If not, the tick may skip it.
    fn wants_switch(&self, inputs: &Inputs) -> bool;

    /// Whether [`Self::switch`] might start inertialization now, for which the layer must first save its state.
    fn may_inertialize(&self, inputs: &Inputs) -> bool;

    /// Takes the transitions that are due, outermost first.
    fn switch(&mut self, cx: &mut TickContext) -> Inertia;

    /// Records what [`Self::switch`] is about to decide. `outer_left` says that an enclosing state is being left.
    fn log_decisions(&self, inputs: &Inputs, outer_left: bool, decisions: &mut Vec<Decision>);

    /// Advances fades and blend weights by `dt` seconds, and adds every playhead to the clock, which will move it.
    fn gather<'a>(&'a mut self, dt: f64, scope: Scope, update: UpdateContext, clock: &mut LayerClock<'a>);

    /// Calls `visitor` with each leaf that contributes to the pose, and its part of `weight`.
    fn visit_leaves<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(Leaf<'a>, f32));

    /// Calls `visitor` with each active playhead, whatever its weight.
    fn visit_active(&mut self, visitor: &mut impl FnMut(&mut Playhead));

    /// Returns the playhead that stands for the whole motion: the active one with the highest blend weight.
    fn leader(&self) -> Option<&Playhead>;

    /// Returns the outermost state machine on the way to [`Self::leader`].
    fn leading_machine(&self) -> Option<&MachineInstance>;

    /// Returns the value of `finished` in an expression.
    fn is_finished(&self, inputs: &Inputs) -> bool;

    /// Whether an active clip has an event window of that name open.
    fn is_window_open(&self, name: &str) -> bool;

    /// Jumps every active clip to `time` seconds into it. Clips in a sync group follow their leader.
    fn seek(&mut self, time: f64, scope: Scope);

    /// Puts its own sync group back in phase, after [`Self::visit_active`] has moved the playheads one by one.
    fn resync(&mut self, scope: Scope);

    /// Closes its windows and emits its end and exit events. It keeps playing while it fades out, with no more events.
    fn end(&mut self, reason: EndReason, cx: &mut TickContext);

    /// Asks the CPU to fetch the heap memory that the next tick will read.
    fn prefetch(&self);
}

/// The playback state of a motion. Each entry into a state makes a new one, so a fade from A to B and back to A
/// overlaps two instances of A.
#[derive(Clone, Debug)]
pub(super) enum MotionInstance {
    Empty,
    Clip(Playhead),
    Blend(BlendInstance),
    Machine(MachineInstance),
    Gaits(Box<GaitsInstance>),
    Match(Box<MatchInstance>),
}

/// Evaluates `$call` on the node inside an instance, with static dispatch, or `$empty` if there is none.
macro_rules! dispatch {
    ($instance:expr, $node:ident => $call:expr, else $empty:expr) => {
        match $instance {
            MotionInstance::Empty => $empty,
            MotionInstance::Clip($node) => $call,
            MotionInstance::Blend($node) => $call,
            MotionInstance::Machine($node) => $call,
            MotionInstance::Gaits($node) => $call,
            MotionInstance::Match($node) => $call,
        }
    };
}

impl MotionInstance {
    /// Starts playing a motion.
    pub fn enter(motion: &Motion, cx: &mut TickContext) -> Self {
        match motion {
            Motion::Empty => Self::Empty,
            Motion::Clip(def) => Self::Clip(Playhead::enter(def, cx.log.next_playback_id(), cx.default_scope())),
            Motion::Blend(def) => Self::Blend(BlendInstance::enter(def, cx)),
            Motion::Machine(def) => Self::Machine(MachineInstance::enter(def, def.entry, cx)),
            Motion::Gaits(def) => Self::Gaits(Box::new(GaitsInstance::enter(def, cx))),
            Motion::Match(def) => Self::Match(Box::new(MatchInstance::enter(def, cx))),
        }
    }

    /// Whether this instance can migrate to a reloaded `motion`: the two are of one kind, and clips have one name.
    pub fn corresponds_to(&self, motion: &Motion) -> bool {
        match (motion, self) {
            (Motion::Clip(def), Self::Clip(playhead)) => def.name == playhead.def.name,
            (Motion::Empty, Self::Empty) => true,
            (Motion::Blend(_), Self::Blend(_)) => true,
            (Motion::Machine(_), Self::Machine(_)) => true,
            (Motion::Gaits(_), Self::Gaits(_)) => true,
            (Motion::Match(_), Self::Match(_)) => true,
            (
                Motion::Empty
                | Motion::Clip(_)
                | Motion::Blend(_)
                | Motion::Machine(_)
                | Motion::Gaits(_)
                | Motion::Match(_),
                _,
            ) => false,
        }
    }

    /// Makes an instance of a reloaded `motion` that continues `old`. What it continues is marked as ended in `old`.
    pub fn migrate(motion: &Motion, old: &mut Self, cx: &mut TickContext) -> Self {
        let corresponds = old.corresponds_to(motion);
        match (motion, old) {
            (Motion::Clip(def), Self::Clip(old)) if corresponds => Self::Clip(Playhead::migrate(def, old, cx)),
            (Motion::Blend(def), Self::Blend(old)) => Self::Blend(BlendInstance::migrate(def, old, cx)),
            (Motion::Machine(def), Self::Machine(old)) => Self::Machine(MachineInstance::migrate(def, old, cx)),
            (Motion::Gaits(def), Self::Gaits(old)) => Self::Gaits(Box::new(GaitsInstance::migrate(def, old, cx))),
            (Motion::Match(def), Self::Match(old)) => Self::Match(Box::new(MatchInstance::migrate(def, old, cx))),
            (
                Motion::Empty
                | Motion::Clip(_)
                | Motion::Blend(_)
                | Motion::Machine(_)
                | Motion::Gaits(_)
                | Motion::Match(_),
                old,
            ) => Self::replace(motion, old, cx),
        }
    }

    /// Starts `motion` with its loops in phase with `old`, so that swapping one walk for another keeps the feet still.
    fn replace(motion: &Motion, old: &Self, cx: &mut TickContext) -> Self {
        let mut new = Self::enter(motion, cx);
        if let Some(leader) = old.leader().filter(|leader| leader.def.range.repeats()) {
            new.visit_active(&mut |playhead| {
                if playhead.def.range.repeats() {
                    playhead.sync_to(leader);
                }
            });
            if let Self::Gaits(gaits) = &mut new {
                gaits.resync(cx.default_scope());
            }
        }
        new
    }

    /// Calls `visitor` with each playhead that contributes to the pose, and its part of `weight`.
    pub fn visit<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(&'a Playhead, f32)) {
        self.visit_leaves(weight, &mut |leaf, weight| leaf.visit(weight, visitor));
    }

    /// Calls `visitor` with each crossfade that is under way in it.
    pub fn visit_fades(&mut self, visitor: &mut dyn FnMut(&mut Fade)) {
        match self {
            Self::Blend(blend) => blend.visit_fades(visitor),
            Self::Machine(machine) => machine.stack.visit_fades(visitor),
            Self::Empty | Self::Clip(_) | Self::Gaits(_) | Self::Match(_) => {}
        }
    }

    /// Returns the features by which a transition matches its pose, `later` playhead seconds on.
    pub fn pose_features(&self, later: f64) -> PoseFeatures {
        let mut features = PoseFeatures::default();
        self.visit_leaves(1.0, &mut |leaf, weight| match leaf {
            Leaf::Match(matching) => features.add(&matching.pose_features(later), weight),
            Leaf::Clip(_) | Leaf::Gaits(_) => leaf.visit(weight, &mut |playhead, weight| {
                features.add(&playhead.def.pose_features(playhead.time + later), weight);
            }),
        });
        features
    }

    /// Whether this is an instance of [`Motion::Empty`].
    #[inline]
    pub fn is_empty(&self) -> bool {
        dispatch!(self, _node => false, else true)
    }

    /// Returns the state machine that this instance is. State paths reach only machines that are nested this directly.
    pub fn as_machine_mut(&mut self) -> Option<&mut MachineInstance> {
        match self {
            Self::Machine(machine) => Some(machine),
            Self::Empty | Self::Clip(_) | Self::Blend(_) | Self::Gaits(_) | Self::Match(_) => None,
        }
    }

    /// Returns the values of `finished`, `state_time` and `phase` for a state that has played this for `state_time`.
    pub fn status(&self, state_time: f64, inputs: &Inputs) -> Status {
        Status { finished: self.is_finished(inputs), state_time, phase: self.leader().map_or(0.0, Playhead::phase) }
    }
}

impl MotionNode for MotionInstance {
    fn can_switch(&self) -> bool {
        dispatch!(self, node => node.can_switch(), else false)
    }

    #[inline]
    fn wants_switch(&self, inputs: &Inputs) -> bool {
        dispatch!(self, node => node.can_switch() && node.wants_switch(inputs), else false)
    }

    fn may_inertialize(&self, inputs: &Inputs) -> bool {
        dispatch!(self, node => node.may_inertialize(inputs), else false)
    }

    fn switch(&mut self, cx: &mut TickContext) -> Inertia {
        dispatch!(self, node => node.switch(cx), else Inertia::NONE)
    }

    fn log_decisions(&self, inputs: &Inputs, outer_left: bool, decisions: &mut Vec<Decision>) {
        dispatch!(self, node => node.log_decisions(inputs, outer_left, decisions), else ())
    }

    // `gather` and `visit_leaves` are always inlined for a clip and never for a kind with children, so a clip costs no call.
    #[inline(always)]
    fn gather<'a>(&'a mut self, dt: f64, scope: Scope, update: UpdateContext, clock: &mut LayerClock<'a>) {
        dispatch!(self, node => node.gather(dt, scope, update, clock), else ())
    }

    #[inline(always)]
    fn visit_leaves<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(Leaf<'a>, f32)) {
        if weight <= 0.0 {
            return;
        }
        dispatch!(self, node => node.visit_leaves(weight, visitor), else ())
    }

    fn visit_active(&mut self, visitor: &mut impl FnMut(&mut Playhead)) {
        dispatch!(self, node => node.visit_active(visitor), else ())
    }

    fn leader(&self) -> Option<&Playhead> {
        dispatch!(self, node => node.leader(), else None)
    }

    fn leading_machine(&self) -> Option<&MachineInstance> {
        dispatch!(self, node => node.leading_machine(), else None)
    }

    fn is_finished(&self, inputs: &Inputs) -> bool {
        dispatch!(self, node => node.is_finished(inputs), else false)
    }

    fn is_window_open(&self, name: &str) -> bool {
        dispatch!(self, node => node.is_window_open(name), else false)
    }

    fn seek(&mut self, time: f64, scope: Scope) {
        dispatch!(self, node => node.seek(time, scope), else ())
    }

    fn resync(&mut self, scope: Scope) {
        dispatch!(self, node => node.resync(scope), else ())
    }

    fn end(&mut self, reason: EndReason, cx: &mut TickContext) {
        dispatch!(self, node => node.end(reason, cx), else ())
    }

    #[inline]
    fn prefetch(&self) {
        dispatch!(self, node => node.prefetch(), else ())
    }
}
