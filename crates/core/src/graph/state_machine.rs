//! The definition of a state machine, and the search for routes through it. `machine_instance.rs` plays it.
//!
//! States and transitions refer to each other by index. A *route* is the goal of a `travel`: the index of a state, then
//! of a state in the machine nested in that one, and so on.

use super::machine_instance::MachineInstance;
use super::motion::MotionNode;
use super::{Fade, Motion};
use crate::error::{Error, Result, SourceLocation, bail};
use crate::expr::Formula;
use std::collections::VecDeque;
use std::sync::Arc;

/// States, and the transitions between them.
#[derive(Debug)]
pub struct StateMachine {
    /// Its states. There is at least one.
    pub states: Vec<State>,
    /// Its transitions, from the highest priority to the lowest.
    pub transitions: Vec<Transition>,
    /// The index of the state that it starts in.
    pub entry: usize,
    /// Whether coming back to this nested machine enters the state that it was left in, instead of `entry`.
    pub resume: bool,
    /// A factor on the playback rate of every clip in it. A negative one counts as 0.
    pub speed: Formula,
    /// Whether any state's motion reads `finished`, `state_time` or `phase`.
    pub states_read_status: bool,
    /// Whether any transition's condition reads `finished`, `state_time` or `phase`.
    pub transitions_read_status: bool,
}

/// One state of a state machine.
#[derive(Debug)]
pub struct State {
    /// Its name, which is unique in its machine.
    pub name: Arc<str>,
    /// Its name after those of the states around it, as in `move/run`.
    pub path: Arc<str>,
    /// What it plays.
    pub motion: Motion,
    /// Where the script declared it.
    pub location: SourceLocation,
}

impl State {
    /// Whether `path` names this state or one nested in it.
    pub fn contains(&self, path: &str) -> bool {
        path.strip_prefix(&*self.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

/// A way from some states of a machine to another.
#[derive(Debug)]
pub struct Transition {
    /// Whether it leaves each state, by the state's index.
    pub from: Vec<bool>,
    /// Whether it was declared from `"*"`, which lets it cut a route short.
    pub from_any: bool,
    /// The index of the state that it enters.
    pub to: usize,
    /// The condition that must be true.
    pub when: Formula,
    /// The seconds that the state must have lasted first.
    pub exit_time: f64,
    /// The sync marker that it waits for: `Some(Some(name))` for that one, and `Some(None)` for any.
    pub marker: Option<Option<Arc<str>>>,
    /// The event window that must be open.
    pub during: Option<Arc<str>>,
    /// The seconds that its fade lasts, which are read as it is taken.
    pub duration: Formula,
    /// How the new state is faded in, apart from the duration.
    pub fade: Fade,
    /// Where the script declared it.
    pub location: SourceLocation,
}

impl StateMachine {
    /// Returns the index of the state of that name. The error for an unknown name suggests the nearest ones.
    pub fn find(&self, name: &str) -> Result<usize> {
        let unknown = || Error::unknown("state", name, self.states.iter().map(|state| &state.name));
        self.states.iter().position(|state| *state.name == *name).ok_or_else(unknown)
    }

    /// Lists the states that no chain of transitions leads to from the entry state.
    pub fn unreachable(&self) -> impl Iterator<Item = &State> {
        let mut reached = vec![false; self.states.len()];
        let mut frontier = vec![self.entry];
        while let Some(state) = frontier.pop() {
            if !std::mem::replace(&mut reached[state], true) {
                frontier.extend(self.transitions_from(state).map(|transition| transition.to));
            }
        }
        self.states.iter().zip(reached).filter(|(_, reached)| !reached).map(|(state, _)| state)
    }

    /// Lists the transitions that leave a state, in order of priority.
    #[inline]
    pub(super) fn transitions_from(&self, state: usize) -> impl Iterator<Item = &Transition> {
        self.transitions.iter().filter(move |transition| transition.from[state])
    }

    /// Returns the first transition of a shortest way between two different states.
    pub(super) fn first_hop(&self, from: usize, to: usize) -> Option<&Transition> {
        let hops = self.transitions_from(from).filter(|transition| transition.to != from);
        let distances = self.distances_to(to);
        hops.filter_map(|hop| Some((distances[hop.to]?, hop))).min_by_key(|(distance, _)| *distance).map(|(_, hop)| hop)
    }

    /// Returns the fewest transitions from each state to `goal`, by a breadth-first search.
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

    /// Converts a route to a path such as `move/run`. An empty route has none.
    pub(super) fn path_of(&self, route: &[usize]) -> Option<String> {
        let state = &self.states[*route.first()?];
        let inner = state.motion.as_machine().and_then(|inner| inner.path_of(&route[1..]));
        Some(inner.map_or_else(|| state.name.to_string(), |inner| format!("{}/{inner}", state.name)))
    }

    /// Converts a path such as `move/run` to a route, and checks that transitions lead there from the active state of
    /// `instance`, or from the entry state if there is no instance.
    pub(super) fn route(&self, path: &str, instance: Option<&MachineInstance>) -> Result<Vec<usize>> {
        let (name, rest) = path.split_once('/').map_or((path, None), |(name, rest)| (name, Some(rest)));
        let from = instance.map_or(self.entry, MachineInstance::state);
        let goal = self.find(name)?;
        if from != goal && self.first_hop(from, goal).is_none() {
            bail!("no transitions lead from '{}' to '{}'", self.states[from].path, self.states[goal].path);
        }
        let mut route = vec![goal];
        if let Some(rest) = rest {
            let Some(inner) = self.states[goal].motion.as_machine() else {
                bail!("state '{name}' has no states of its own, so there is no '{rest}' in it");
            };
            let inner_instance = match instance {
                Some(instance) if from == goal => instance.active_motion().leading_machine(),
                _ => None,
            };
            route.extend(inner.route(rest, inner_instance)?);
        }
        Ok(route)
    }

    /// Names a transition as in `idle -> walk`: as a way out of the state `from`, or else of all that it leaves.
    pub(super) fn title(&self, transition: &Transition, from: Option<usize>) -> String {
        let sources = self.states.iter().zip(&transition.from).filter(|(_, leaves)| **leaves);
        let from = match from {
            Some(from) => self.states[from].path.to_string(),
            None if transition.from_any => "*".into(),
            None => sources.map(|(state, _)| &*state.path).collect::<Vec<_>>().join(", "),
        };
        format!("{from} -> {}", self.states[transition.to].path)
    }
}
