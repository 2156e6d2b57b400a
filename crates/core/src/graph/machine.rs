//! State machines. The destination of a transition is active at once, and only the active state can be left.
//! A machine takes at most one transition a tick: the first in its list that holds.

use super::axis::SLACK;
use super::clock::{Clock, Lineage};
use super::fader::Fader;
use super::motion::Playback;
use super::{Context, Event, EventKind, Fade, Motion, Reason, Verdict};
use crate::error::{Error, Result, SourceLocation, bail};
use crate::expr::{Formula, Inputs, Scope, Status};
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Debug)]
pub struct Machine {
    pub states: Vec<State>,
    pub transitions: Vec<Transition>,
    pub entry: usize,
    /// Coming back to this machine enters the state that it was left in.
    pub resume: bool,
    /// Whether any of their values reads the reserved names.
    pub states_read_status: bool,
    pub transitions_read_status: bool,
}

#[derive(Debug)]
pub struct State {
    pub name: Arc<str>,
    /// With the states around it, as in `move/run`.
    pub path: Arc<str>,
    pub motion: Motion,
    pub place: SourceLocation,
}

#[derive(Debug)]
pub struct Transition {
    /// One flag for each state.
    pub from: Vec<bool>,
    /// It was declared from `"*"`, so it can cut a route short.
    pub from_any: bool,
    pub to: usize,
    pub when: Formula,
    /// Seconds that the state must have lasted.
    pub exit_time: f64,
    /// Waits for the marker named, or for any.
    pub marker: Option<Option<Arc<str>>>,
    /// Holds only while this window is open.
    pub during: Option<Arc<str>>,
    pub fade: Fade,
    pub place: SourceLocation,
}

impl Machine {
    pub fn find(&self, name: &str) -> Result<usize> {
        let unknown = || Error::unknown("state", name, self.states.iter().map(|state| &state.name));
        self.states.iter().position(|state| *state.name == *name).ok_or_else(unknown)
    }

    pub fn unreachable(&self) -> impl Iterator<Item = &State> {
        let mut reached = vec![false; self.states.len()];
        let mut frontier = vec![self.entry];
        while let Some(state) = frontier.pop() {
            if !std::mem::replace(&mut reached[state], true) {
                frontier.extend(self.transitions.iter().filter(|exit| exit.from[state]).map(|exit| exit.to));
            }
        }
        self.states.iter().zip(reached).filter(|(_, reached)| !reached).map(|(state, _)| state)
    }

    /// The first transition of a shortest way between two different states.
    fn first_hop(&self, from: usize, to: usize) -> Option<&Transition> {
        let hops = self.transitions.iter().filter(|transition| transition.from[from] && transition.to != from);
        let distances = self.distances_to(to);
        hops.filter_map(|hop| Some((distances[hop.to]?, hop))).min_by_key(|(distance, _)| *distance).map(|(_, hop)| hop)
    }

    fn distances_to(&self, goal: usize) -> Vec<Option<usize>> {
        let mut distances = vec![None; self.states.len()];
        distances[goal] = Some(0);
        let mut queue = VecDeque::from([(goal, 0)]);
        while let Some((state, distance)) = queue.pop_front() {
            for transition in self.transitions.iter().filter(|transition| transition.to == state) {
                for source in (0..self.states.len()).filter(|&source| transition.from[source]) {
                    if distances[source].is_none() {
                        distances[source] = Some(distance + 1);
                        queue.push_back((source, distance + 1));
                    }
                }
            }
        }
        distances
    }

    /// The path that a route leads to, if there is one.
    pub(super) fn path_of(&self, route: &[usize]) -> Option<String> {
        let state = &self.states[*route.first()?];
        let inner = if let Motion::Machine(inner) = &state.motion { inner.path_of(&route[1..]) } else { None };
        Some(inner.map_or_else(|| state.name.to_string(), |inner| format!("{}/{inner}", state.name)))
    }

    /// The states along a path such as `move/run`, one for each level, checked to be reachable from where `play` is.
    pub(super) fn route(&self, path: &str, play: Option<&MachinePlay>) -> Result<Vec<usize>> {
        let (name, rest) = path.split_once('/').map_or((path, None), |(name, rest)| (name, Some(rest)));
        let (from, goal) = (play.map_or(self.entry, MachinePlay::state), self.find(name)?);
        if from != goal && self.first_hop(from, goal).is_none() {
            bail!("no transitions lead from '{}' to '{}'", self.states[from].path, self.states[goal].path);
        }
        let inner_play = play.filter(|_| from == goal).and_then(|play| play.fader.active().playback.machine());
        let inner = match (rest, &self.states[goal].motion) {
            (None, _) => Vec::new(),
            (Some(rest), Motion::Machine(inner)) => inner.route(rest, inner_play)?,
            (Some(rest), _) => bail!("state '{name}' has no states of its own, so there is no '{rest}' in it"),
        };
        Ok([vec![goal], inner].concat())
    }
}

#[derive(Clone, Debug)]
pub(super) struct MachinePlay {
    pub def: Arc<Machine>,
    /// Tagged by state.
    pub fader: Fader<usize>,
    /// The state being travelled to, then the one within it, and so on.
    pub route: Vec<usize>,
    /// For states whose machines resume: the inner state that each was left in.
    pub left_in: Vec<(usize, usize)>,
    /// Its exit has been reported.
    pub left: bool,
}

impl MachinePlay {
    pub fn enter(def: &Arc<Machine>, state: usize, cx: &mut Context) -> Self {
        let fader = Fader::new(state, enter_state(&def.states[state], None, cx));
        Self { def: def.clone(), fader, route: Vec::new(), left_in: Vec::new(), left: false }
    }

    pub fn state(&self) -> usize {
        self.fader.active().tag
    }

    pub fn status(&self, inputs: &Inputs) -> Status {
        let active = self.fader.active();
        active.playback.status(active.age, inputs)
    }

    #[inline(never)]
    pub fn gather<'a>(&'a mut self, dt: f64, inputs: &Inputs, lineage: Lineage, clock: &mut Clock<'a>) {
        self.fader.age(dt);
        self.fader.gather(dt, inputs, self.def.states_read_status, lineage, clock);
    }

    /// Sets the goal, or hands it inward if this machine is there already.
    pub fn travel(&mut self, route: Vec<usize>) {
        self.route = route;
        if self.route.first() == Some(&self.state()) {
            let inner_route = std::mem::take(&mut self.route).split_off(1);
            if let Playback::Machine(inner) = &mut self.fader.active_mut().playback {
                inner.travel(inner_route);
            }
        }
    }

    pub fn choice(&self, inputs: &Inputs) -> Option<&Transition> {
        let is_read = self.def.transitions_read_status;
        let status = if is_read { self.status(inputs) } else { Status::default() };
        self.choose(Scope { inputs, status }).map(|(transition, _)| transition)
    }

    /// The transition to take now, and whether it is a step of the route.
    pub fn choose(&self, scope: Scope) -> Option<(&Transition, bool)> {
        let active = self.fader.active();
        if active.is_fading() && !active.fade.interruptible {
            return None;
        }
        let mut exits = self
            .def
            .transitions
            .iter()
            .filter(|exit| exit.from[active.tag] && (self.route.is_empty() || exit.from_any));
        if let Some(exit) = exits.find(|exit| self.is_due(exit) && exit.when.holds(scope)) {
            return Some((exit, false));
        }
        // A route ignores conditions, but lets each fade end, and each clip that its transition waits for.
        let hop = self.def.first_hop(active.tag, *self.route.first().filter(|_| !active.is_fading())?)?;
        let waits =
            hop.when.reads_finished() && !scope.status.finished && self.def.states[active.tag].motion.can_finish();
        (self.is_due(hop) && !waits).then_some((hop, true))
    }

    fn is_due(&self, transition: &Transition) -> bool {
        self.delay(transition).is_none()
    }

    /// What a transition waits for, apart from its condition.
    pub fn delay(&self, transition: &Transition) -> Option<Verdict> {
        let active = self.fader.active();
        // With no markers to wait for, as in an idle, there is no wait.
        let marked =
            || active.playback.leader().filter(|playhead| !playhead.def.cues.markers.is_empty() && !playhead.finished);
        if active.age + SLACK < transition.exit_time {
            return Some(Verdict::TooEarly);
        } else if transition.during.as_ref().is_some_and(|window| !active.playback.has_open(window)) {
            return Some(Verdict::WindowClosed);
        }
        let marker = transition.marker.as_ref()?;
        (!marked()?.reached_marker(marker.as_deref())).then_some(Verdict::AwaitsMarker)
    }

    /// Returns the seconds to inertialize over, or 0.
    pub fn switch(&mut self, cx: &mut Context) -> f64 {
        let scope = cx.scope(self.status(cx.inputs));
        let Some((transition, on_route)) = self.choose(scope) else {
            return self.fader.active_mut().playback.switch(cx);
        };
        let (to, fade) = (transition.to, transition.fade);
        if !on_route {
            transition.when.list_reads(cx.inputs.slots, &mut cx.log.used);
            self.route.clear();
        }
        self.exit_active(Reason::Interrupted, cx);
        let resumed = self.left_in.iter().find(|(state, _)| *state == to).map(|(_, inner)| *inner);
        let playback = enter_state(&self.def.states[to], resumed, cx);
        let smoothing = self.fader.push(to, playback, fade, cx.scope(Status::default()));
        let route = std::mem::take(&mut self.route);
        self.travel(route);
        smoothing
    }

    pub fn leave(&mut self, reason: Reason, cx: &mut Context) {
        if std::mem::replace(&mut self.left, true) {
            self.fader.active_mut().playback.end(reason, cx);
        } else {
            self.exit_active(reason, cx);
        }
    }

    fn exit_active(&mut self, reason: Reason, cx: &mut Context) {
        let active = self.fader.active_mut();
        if let Playback::Machine(inner) = &active.playback
            && inner.def.resume
        {
            self.left_in.retain(|(state, _)| *state != active.tag);
            self.left_in.push((active.tag, inner.state()));
        }
        active.playback.end(reason, cx);
        cx.emit(
            Event::name(Event::STATE_EXIT),
            0.0,
            EventKind::Exited { state: self.def.states[active.tag].path.clone() },
        );
    }
}

fn enter_state(state: &State, resumed: Option<usize>, cx: &mut Context) -> Playback {
    cx.emit(Event::name(Event::STATE_ENTER), 0.0, EventKind::Entered { state: state.path.clone() });
    match (&state.motion, resumed) {
        (Motion::Machine(inner), Some(resumed)) => Playback::Machine(MachinePlay::enter(inner, resumed, cx)),
        (motion, _) => Playback::enter(motion, cx),
    }
}
