//! What a kept test measures in its loop, and the assertions that hold it to that.

use crate::analysis::{MetricsTracker, soles};
use crate::export::lua_literal::quoted;
use glam::DVec3;
use indexmap::IndexMap;
use moonrig_core::graph::{EventKind, WindowEdge};
use moonrig_core::scene::Character;
use std::sync::Arc;

/// How far a test's limit lies above the measured value: a fraction of that value, plus metres.
const MARGIN: (f64, f64) = (0.2, 0.005);
/// The degrees that a limit on twist has in place of those metres.
const TWIST_MARGIN: f64 = 5.0;
/// Longer lists of states or events make a test that no one reads.
const LONGEST_LIST: usize = 40;

/// What one character has done in the loop so far.
pub(super) struct LoopMeasures {
    /// The tick at whose end the watch begins.
    pub start: u64,
    tracker: MetricsTracker,
    has_feet: bool,
    /// Where the character stood as the loop began, and where it stands now.
    ends: Option<[DVec3; 2]>,
    /// The states that each layer has been in. These lists and `events` stop growing once they are too long to be
    /// written.
    states: IndexMap<Arc<str>, Vec<Arc<str>>>,
    events: Vec<Arc<str>>,
    /// The first layer or modifier that was muted or soloed.
    pub switched: Option<Arc<str>>,
}

impl LoopMeasures {
    pub fn new(start: u64, rate: f64) -> Self {
        Self {
            start,
            tracker: MetricsTracker::new(rate),
            has_feet: false,
            ends: None,
            states: IndexMap::new(),
            events: Vec::new(),
            switched: None,
        }
    }

    pub fn add(&mut self, tick: u64, character: &Character) {
        self.tracker.add(tick, character);
        let position = character.movement.position;
        self.ends = Some([self.ends.map_or(position, |[first, _]| first), position]);
        self.has_feet |= soles(character).next().is_some();
        if self.switched.is_none() {
            self.switched = character.switches.muted.first().or(character.switches.solo.as_ref()).cloned();
        }
        for (layer, state) in character.graph.active_states() {
            let states = self.states.entry(layer.clone()).or_default();
            if states.len() <= LONGEST_LIST && states.last() != Some(state) {
                states.push(state.clone());
            }
        }
        for event in &character.events {
            let is_listed =
                matches!(event.kind, EventKind::Clip { edge: None | Some(WindowEdge::Open), .. } | EventKind::Cue);
            if is_listed && tick > self.start && self.events.len() <= LONGEST_LIST {
                self.events.push(event.name.clone());
            }
        }
    }

    /// Whether two runs show the same moment: the same states, events, pops and travel, and much the same faults.
    pub fn agree_with(&self, other: &Self) -> bool {
        let counts = |measures: &Self| {
            let metrics = &measures.tracker.metrics;
            (metrics.pops.len(), metrics.harm.knee_pop_count())
        };
        let lengths = |measures: &Self| {
            let (metrics, [first, last]) = (&measures.tracker.metrics, measures.ends.unwrap_or_default());
            let faults = [metrics.slide, metrics.sink, metrics.harm.feet.worst.size()].map(|fault| (fault, MARGIN.0));
            faults.into_iter().chain([first.distance(last), first.y, last.y].map(|place| (place, 0.0)))
        };
        let twist = |measures: &Self| measures.tracker.metrics.harm.twist.size();
        (&self.states, &self.events, counts(self)) == (&other.states, &other.events, counts(other))
            && lengths(self)
                .zip(lengths(other))
                .all(|((one, share), (other, _))| (one - other).abs() <= share * other + MARGIN.1)
            && (twist(self) - twist(other)).abs() <= TWIST_MARGIN
    }

    pub fn assertions(&self) -> Vec<String> {
        let list = |names: &[Arc<str>]| {
            let quoted: Vec<String> = names.iter().map(|name| quoted(name)).collect();
            (1..=LONGEST_LIST).contains(&names.len()).then(|| quoted.join(", "))
        };
        let mut calls = Vec::new();
        for (layer, states) in &self.states {
            calls.extend(list(states).map(|states| format!("states({}, {{ {states} }})", quoted(layer))));
        }
        calls.extend(list(&self.events).map(|events| format!("events {{ {events} }}")));
        let metrics = &self.tracker.metrics;
        if self.has_feet {
            let harm = &metrics.harm;
            let lengths = [
                ("slides_under", metrics.slide),
                ("sinks_under", metrics.sink),
                ("feet_deviate_under", harm.feet.worst.size()),
            ];
            for (call, measured) in lengths {
                let limit = measured * (1.0 + MARGIN.0) + MARGIN.1;
                calls.push(format!("{call}({limit:.3}) -- metres; it was {measured:.3}"));
            }
            let twist = harm.twist.size();
            let limit = twist * (1.0 + MARGIN.0) + TWIST_MARGIN;
            calls.push(format!("twists_under({limit:.0}) -- degrees; it was {twist:.0}"));
            calls.push(format!("knees_pop_at_most({})", harm.knee_pop_count()));
        }
        let mut pops: Vec<String> = metrics.pops.iter().map(|pop| format!("{:.3}", pop.time)).collect();
        pops.dedup();
        calls.push(match pops.len() {
            0 => "never_pops()".into(),
            _ => format!(
                "never_pops {{ except = {{ {} }} }} -- it pops at these times; take out those to be mended",
                pops.join(", ")
            ),
        });
        calls.into_iter().map(|call| format!("mr.expect(motion):{call}")).collect()
    }
}
