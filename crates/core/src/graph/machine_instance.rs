//! A state machine being played: it chooses transitions, takes them and follows routes.
//!
//! A transition's destination is active at once, and only the active state can be left. A machine takes at most one
//! transition a tick, which is the first in its list that can be taken.

use super::blend_stack::{BlendStack, Entry, Fade, Inertia};
use super::clock::{LayerClock, UpdateContext};
use super::event::TickContext;
use super::motion::{Leaf, MotionInstance, MotionNode};
use super::playhead::Playhead;
use super::timeline::TIME_EPSILON;
use super::{Decision, EndReason, Event, EventKind, EventLog, State, StateMachine, Transition, Verdict};
use crate::expr::{Inputs, Scope, Status};
use crate::math::prefetch;
use std::sync::Arc;

/// The playback state of a state machine.
#[derive(Clone, Debug)]
pub(super) struct MachineInstance {
    pub def: Arc<StateMachine>,
    /// The active state and those still fading out, each tagged with its index.
    pub stack: BlendStack<usize>,
    /// The state being travelled to, then the one within it, and so on. It is empty if no `travel` is under way.
    route: Vec<usize>,
    /// Pairs of a state whose nested machine resumes, and the inner state that it was last left in.
    resume_states: Vec<(usize, usize)>,
    /// Whether the machine has ended, so that its active state's exit event has been emitted.
    ended: bool,
}

/// A transition that is to be taken now.
#[derive(Clone, Copy)]
struct Choice<'a> {
    transition: &'a Transition,
    /// Whether it is a step of the route, taken whatever its condition says.
    on_route: bool,
}

impl MachineInstance {
    /// Starts a machine in the state with that index.
    pub fn enter(def: &Arc<StateMachine>, state: usize, cx: &mut TickContext) -> Self {
        let stack = BlendStack::new(state, enter_state(&def.states[state], None, cx));
        Self { def: def.clone(), stack, route: Vec::new(), resume_states: Vec::new(), ended: false }
    }

    /// Continues `old` in a reloaded machine, matching states by name. Fades and the route go on where they can. If the
    /// active state is gone, the machine warns and restarts from its entry state.
    pub fn migrate(def: &Arc<StateMachine>, old: &mut Self, cx: &mut TickContext) -> Self {
        let old_def = old.def.clone();
        let new_index = |state: usize| def.find(&old_def.states[state].name).ok();
        if new_index(old.state()).is_none() {
            if !old.ended {
                let (gone, entry) = (old.state_path(), &def.states[def.entry].path);
                cx.log.warnings.push(format!("state '{gone}' of layer '{}' is gone; blending to '{entry}'", cx.layer));
            }
            return Self::enter(def, def.entry, cx);
        }
        let active = old.stack.entries.len() - 1;
        let mut entries = Vec::new();
        for (index, entry) in old.stack.entries.iter_mut().enumerate() {
            let Some(state) = new_index(entry.tag) else { continue };
            // An outgoing state has emitted its exit events, so new ones are dropped.
            let mut dropped = EventLog::default();
            let mut cx = TickContext { log: if index == active { &mut *cx.log } else { &mut dropped }, ..*cx };
            let mut motion = MotionInstance::migrate(&def.states[state].motion, &mut entry.motion, &mut cx);
            if index != active {
                motion.end(EndReason::Reloaded, &mut cx);
            }
            entries.push(Entry { tag: state, motion, age: entry.age, fade: entry.fade.clone() });
        }
        let migrate_resume_state = |&(old_state, old_inner): &(usize, usize)| {
            let state = new_index(old_state)?;
            let inner_name = &old_def.states[old_state].motion.as_machine()?.states[old_inner].name;
            let nested = def.states[state].motion.as_machine().filter(|nested| nested.resume)?;
            Some((state, nested.find(inner_name).ok()?))
        };
        let mut machine = Self {
            def: def.clone(),
            stack: BlendStack { entries },
            route: Vec::new(),
            resume_states: old.resume_states.iter().filter_map(migrate_resume_state).collect(),
            ended: old.ended,
        };
        if let Some(path) = old_def.path_of(&old.route) {
            machine.route = def.route(&path, Some(&machine)).unwrap_or_default();
        }
        old.ended = true;
        machine
    }

    /// Returns the index of the active state.
    pub fn state(&self) -> usize {
        self.stack.active().tag
    }

    /// Returns the path of the active state, as in `move/run`.
    pub fn state_path(&self) -> &Arc<str> {
        &self.def.states[self.state()].path
    }

    pub fn active_motion(&self) -> &MotionInstance {
        &self.stack.active().motion
    }

    fn active_motion_mut(&mut self) -> &mut MotionInstance {
        &mut self.stack.active_mut().motion
    }

    /// Returns the values of `finished`, `state_time` and `phase` for the active state.
    pub fn status(&self, inputs: &Inputs) -> Status {
        self.stack.active().status(inputs)
    }

    /// Whether a fade or a route is under way in this machine itself.
    pub fn is_transitioning(&self) -> bool {
        self.stack.active().is_fading_in() || !self.route.is_empty()
    }

    /// Starts following a route. If its first state is active already, the rest goes to the machine in that state.
    pub fn travel(&mut self, route: Vec<usize>) {
        self.route = route;
        if self.route.first() == Some(&self.state()) {
            let inner_route = std::mem::take(&mut self.route).split_off(1);
            if let Some(inner) = self.active_motion_mut().as_machine_mut() {
                inner.travel(inner_route);
            }
        }
    }

    /// Returns what [`Self::choose`] would, and computes the status only if a condition reads it.
    fn pending_transition(&self, inputs: &Inputs) -> Option<&Transition> {
        let status = if self.def.transitions_read_status { self.status(inputs) } else { Status::default() };
        self.choose(Scope { inputs, status }).map(|choice| choice.transition)
    }

    /// Returns the transition to take now. During a route, only a transition from any state can pre-empt the next hop.
    fn choose(&self, scope: Scope) -> Option<Choice<'_>> {
        let active = self.stack.active();
        if active.is_locked() {
            return None;
        }
        for transition in self.def.transitions_from(active.tag) {
            let is_allowed = self.route.is_empty() || transition.from_any;
            if is_allowed && self.waits_for(transition).is_none() && transition.when.is_true(scope) {
                return Some(Choice { transition, on_route: false });
            }
        }
        // A route ignores conditions, but lets each fade end, and each clip that its transition waits for.
        let goal = *self.route.first()?;
        if active.is_fading_in() {
            return None;
        }
        let hop = self.def.first_hop(active.tag, goal)?;
        let waits_for_clip =
            hop.when.reads_finished() && !scope.status.finished && self.def.states[active.tag].motion.can_finish();
        (self.waits_for(hop).is_none() && !waits_for_clip).then_some(Choice { transition: hop, on_route: true })
    }

    /// Returns what holds a transition back apart from its condition: its exit time, its window or its sync marker.
    fn waits_for(&self, transition: &Transition) -> Option<Verdict> {
        let active = self.stack.active();
        if active.age + TIME_EPSILON < transition.exit_time {
            return Some(Verdict::TooEarly);
        }
        if transition.during.as_ref().is_some_and(|window| !active.motion.is_window_open(window)) {
            return Some(Verdict::WindowClosed);
        }
        let marker = transition.marker.as_ref()?;
        let leader = active.motion.leader()?;
        // With no markers to come, as in an idle or a finished clip, there is no wait.
        let has_markers = !leader.def.timeline.markers.is_empty() && !leader.finished;
        (has_markers && !leader.reached_marker(marker.as_deref())).then_some(Verdict::AwaitsMarker)
    }

    /// Says why a transition is or is not taken, given the one that was `chosen`.
    fn verdict(&self, transition: &Transition, chosen: Option<Choice>, scope: Scope) -> Verdict {
        let active = self.stack.active();
        if let Some(choice) = chosen.filter(|choice| std::ptr::eq(choice.transition, transition)) {
            if choice.on_route { Verdict::TakenOnRoute } else { Verdict::Taken }
        } else if !transition.from[active.tag] {
            Verdict::OtherState
        } else if !transition.when.is_true(scope) {
            Verdict::ConditionFalse
        } else if let Some(wait) = self.waits_for(transition) {
            wait
        } else if active.is_locked() {
            Verdict::FadeLocked
        } else if !self.route.is_empty() && !transition.from_any {
            Verdict::Travelling
        } else {
            let is_chosen = |other: &Transition| chosen.is_some_and(|choice| std::ptr::eq(choice.transition, other));
            self.def.transitions.iter().position(is_chosen).map_or(Verdict::OuterLeft, Verdict::Outranked)
        }
    }

    /// Ends the active state's motion and emits its exit event. A nested machine that resumes has its state saved.
    fn exit_active_state(&mut self, reason: EndReason, cx: &mut TickContext) {
        let active = self.stack.active_mut();
        if let Some(inner) = active.motion.as_machine_mut()
            && inner.def.resume
        {
            self.resume_states.retain(|(state, _)| *state != active.tag);
            self.resume_states.push((active.tag, inner.state()));
        }
        active.motion.end(reason, cx);
        cx.emit(Event::name(Event::STATE_EXIT), 0.0, EventKind::Exited { state: self.state_path().clone() });
    }
}

/// Emits a state's enter event and starts its motion. A nested machine starts in the state `resumed`, if there is one.
fn enter_state(state: &State, resumed: Option<usize>, cx: &mut TickContext) -> MotionInstance {
    cx.emit(Event::name(Event::STATE_ENTER), 0.0, EventKind::Entered { state: state.path.clone() });
    match state.motion.as_machine().zip(resumed) {
        Some((inner, resumed)) => MotionInstance::Machine(MachineInstance::enter(inner, resumed, cx)),
        None => MotionInstance::enter(&state.motion, cx),
    }
}

impl MotionNode for MachineInstance {
    fn can_switch(&self) -> bool {
        true
    }

    fn wants_switch(&self, inputs: &Inputs) -> bool {
        self.pending_transition(inputs).is_some() || self.active_motion().wants_switch(inputs)
    }

    fn may_inertialize(&self, inputs: &Inputs) -> bool {
        match self.pending_transition(inputs) {
            Some(transition) => transition.fade.is_inertial() || self.stack.is_full(),
            None => self.active_motion().may_inertialize(inputs),
        }
    }

    fn switch(&mut self, cx: &mut TickContext) -> Inertia {
        let scope = Scope { inputs: cx.inputs, status: self.status(cx.inputs) };
        let Some(Choice { transition, on_route }) = self.choose(scope) else {
            return self.active_motion_mut().switch(cx);
        };
        let to = transition.to;
        let fade = Fade { duration: transition.duration.number(scope).max(0.0), ..transition.fade.clone() };
        if !on_route {
            transition.when.list_reads(cx.inputs.slots, &mut cx.log.used_params);
            self.route.clear();
        }
        self.exit_active_state(EndReason::Interrupted, cx);
        let resumed = self.resume_states.iter().find(|(state, _)| *state == to).map(|(_, inner)| *inner);
        let motion = enter_state(&self.def.states[to], resumed, cx);
        let inertia = self.stack.push(to, motion, fade, cx.default_scope());
        let route = std::mem::take(&mut self.route);
        self.travel(route);
        inertia
    }

    fn log_decisions(&self, inputs: &Inputs, outer_left: bool, decisions: &mut Vec<Decision>) {
        let scope = Scope { inputs, status: self.status(inputs) };
        let chosen = if outer_left { None } else { self.choose(scope) };
        let active = self.stack.active();
        decisions.push(Decision {
            machine: self.def.clone(),
            state: active.tag,
            status: scope.status,
            fade_left: active.fade.duration - active.age,
            goal: self.def.path_of(&self.route),
            verdicts: self.def.transitions.iter().map(|transition| self.verdict(transition, chosen, scope)).collect(),
        });
        active.motion.log_decisions(inputs, outer_left || chosen.is_some(), decisions);
    }

    #[inline(never)]
    fn gather<'a>(&'a mut self, dt: f64, scope: Scope, update: UpdateContext, clock: &mut LayerClock<'a>) {
        self.stack.age(dt);
        let update = UpdateContext { rate: update.rate * self.def.speed.number(scope).max(0.0), ..update };
        self.stack.gather(dt, scope.inputs, self.def.states_read_status, update, clock);
    }

    #[inline(never)]
    fn visit_leaves<'a>(&'a self, weight: f32, visitor: &mut impl FnMut(Leaf<'a>, f32)) {
        self.stack.visit_leaves(weight, visitor);
    }

    fn visit_active(&mut self, visitor: &mut impl FnMut(&mut Playhead)) {
        self.active_motion_mut().visit_active(visitor);
    }

    fn leader(&self) -> Option<&Playhead> {
        self.active_motion().leader()
    }

    fn leading_machine(&self) -> Option<&MachineInstance> {
        Some(self)
    }

    /// A machine has finished when its active state has, and no transition is about to leave that state.
    fn is_finished(&self, inputs: &Inputs) -> bool {
        let status = self.status(inputs);
        status.finished && self.choose(Scope { inputs, status }).is_none()
    }

    fn is_window_open(&self, name: &str) -> bool {
        self.active_motion().is_window_open(name)
    }

    fn seek(&mut self, time: f64, scope: Scope) {
        self.active_motion_mut().seek(time, scope);
    }

    /// A machine that has just been entered has one state playing, and so no sync group of its own.
    fn resync(&mut self, _: Scope) {}

    fn end(&mut self, reason: EndReason, cx: &mut TickContext) {
        if std::mem::replace(&mut self.ended, true) {
            // After a reload the state goes on in the new graph, but parts of its motion may not have migrated.
            self.active_motion_mut().end(reason, cx);
        } else {
            self.exit_active_state(reason, cx);
        }
    }

    #[inline]
    fn prefetch(&self) {
        prefetch(&self.stack.entries[..]);
    }
}
