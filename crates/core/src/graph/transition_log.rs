//! Why each transition was or was not taken in the last tick, and the reports that say so in plain words.
//!
//! The log is kept only for a graph that asks for it, and never affects what the graph does.

use super::timeline::TIME_EPSILON;
use super::{Layer, LayerId, Motion, StateMachine, Transition};
use crate::body::BodyMotion;
use crate::error::{Error, Result, bail};
use crate::expr::{GraphAnswers, Inputs, Param, Slot, Status, Value};
use smallvec::SmallVec;
use std::fmt;
use std::sync::Arc;

/// What the state machines of one graph decided in one tick, and the values that they decided on.
#[derive(Clone, Debug, Default)]
pub struct TransitionLog {
    /// The parameters as the conditions saw them: after the script's update, and before triggers were consumed.
    pub params: Vec<Value>,
    /// The results of Lua functions as the conditions saw them.
    pub slots: Vec<Slot>,
    /// The body's motion as the conditions saw it.
    pub body: BodyMotion,
    /// The curves, windows and states as the conditions saw them.
    pub answers: GraphAnswers,
    /// The decision of every machine that was active, outer before inner.
    pub machines: Vec<Decision>,
}

impl TransitionLog {
    /// Forgets the last tick, and records this one's inputs.
    pub(super) fn begin_tick(&mut self, inputs: &Inputs) {
        inputs.params.clone_into(&mut self.params);
        inputs.slots.clone_into(&mut self.slots);
        self.body.clone_from(inputs.body);
        self.answers.clone_from(inputs.answers);
        self.machines.clear();
    }

    pub(super) fn decision(&self, machine: &Arc<StateMachine>) -> Option<&Decision> {
        self.machines.iter().find(|decision| Arc::ptr_eq(&decision.machine, machine))
    }
}

/// What one state machine decided in one tick.
#[derive(Clone, Debug)]
pub struct Decision {
    /// The machine that decided.
    pub machine: Arc<StateMachine>,
    /// The index of the state that it was in when the tick began.
    pub state: usize,
    /// The values of `finished`, `state_time` and `phase` for that state.
    pub status: Status,
    /// The seconds left of the fade into that state, which are negative once it is over.
    pub fade_left: f64,
    /// The path of the state that it was travelling to.
    pub goal: Option<String>,
    /// The verdict on each of the machine's transitions, in their order.
    pub verdicts: SmallVec<[Verdict; 8]>,
}

impl Decision {
    /// Returns the index of the transition that was taken.
    pub fn taken(&self) -> Option<usize> {
        self.verdicts.iter().position(|verdict| verdict.is_taken())
    }

    /// Returns a verdict as one word for scripts, and as a sentence.
    fn describe(&self, transition: &Transition, verdict: Verdict) -> (&'static str, String) {
        let machine = &self.machine;
        // A wait is rounded up, so that it never reads as none.
        let format_wait = |time: f64| format!("{} s", format_number(((time - TIME_EPSILON) * 1e3).ceil() / 1e3));
        match verdict {
            Verdict::Taken => ("fired", "it fired".into()),
            Verdict::TakenOnRoute => ("route", "it fired as a step of a travel, which ignores conditions".into()),
            Verdict::OtherState => ("other_state", format!("the state was '{}'", machine.states[self.state].path)),
            Verdict::ConditionFalse => ("condition", "its condition was false".into()),
            Verdict::TooEarly => {
                let wait = format_wait(transition.exit_time - self.status.state_time);
                ("exit_time", format!("its exit time of {} s was {wait} away", format_number(transition.exit_time)))
            }
            Verdict::WindowClosed => {
                ("window", format!("the window '{}' was closed", transition.during.as_deref().unwrap_or_default()))
            }
            Verdict::AwaitsMarker => match transition.marker.as_ref().and_then(Option::as_ref) {
                Some(marker) => ("marker", format!("it was waiting for the marker '{marker}'")),
                None => ("marker", "it was waiting for the next marker".into()),
            },
            Verdict::FadeLocked => {
                ("fade", format!("a fade that can't be interrupted had {} to go", format_wait(self.fade_left)))
            }
            Verdict::Travelling => {
                ("travelling", format!("a travel to '{}' was under way", self.goal.as_deref().unwrap_or_default()))
            }
            Verdict::Outranked(index) => {
                let winner = &machine.transitions[index];
                let title = machine.title(winner, Some(self.state));
                ("outranked", format!("{title} ({}) fired in its place", winner.location.brief()))
            }
            Verdict::OuterLeft => ("outer_left", "a machine around this one left its state first".into()),
        }
    }
}

/// That a transition was taken, or else the first thing that held it back, in the order listed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// It was taken because its condition was true.
    Taken,
    /// It was taken as a step of a `travel`.
    TakenOnRoute,
    /// It does not leave the active state.
    OtherState,
    /// Its condition was false.
    ConditionFalse,
    /// The state had not lasted for its `exit_time`.
    TooEarly,
    /// The event window that it needs was closed.
    WindowClosed,
    /// The clip had not reached the sync marker that it waits for.
    AwaitsMarker,
    /// The fade under way was not `interruptible`.
    FadeLocked,
    /// A route was under way.
    Travelling,
    /// The transition with this index was taken instead.
    Outranked(usize),
    /// A machine around this one left its state.
    OuterLeft,
}

impl Verdict {
    /// Whether the transition was taken, for either reason.
    pub fn is_taken(self) -> bool {
        matches!(self, Self::Taken | Self::TakenOnRoute)
    }

    /// Ranks how near the transition came to being taken. Higher is nearer.
    fn closeness(self) -> u8 {
        match self {
            Self::OtherState => 0,
            Self::ConditionFalse => 1,
            Self::TooEarly | Self::WindowClosed | Self::AwaitsMarker => 2,
            Self::FadeLocked | Self::Travelling | Self::Outranked(_) | Self::OuterLeft => 3,
            Self::Taken | Self::TakenOnRoute => 4,
        }
    }
}

/// A state machine, and where it sits in a graph.
#[derive(Clone)]
pub struct MachineSite<'a> {
    /// The layer that holds it.
    pub layer_id: LayerId,
    /// The name of that layer.
    pub layer: &'a Arc<str>,
    /// The path of the state that holds it, which is empty if it is in no state.
    pub within: &'a str,
    /// The machine's definition.
    pub machine: &'a Arc<StateMachine>,
}

/// Returns every state machine of a layer, outer before inner.
pub(super) fn list_sites(id: LayerId, layer: &Layer) -> Vec<MachineSite<'_>> {
    let mut sites = Vec::new();
    let mut pending: Vec<(&str, &Motion)> = vec![("", &layer.motion)];
    while let Some((within, motion)) = pending.pop() {
        if let Some(machine) = motion.as_machine() {
            sites.push(MachineSite { layer_id: id, layer: &layer.name, within, machine });
            pending.extend(machine.states.iter().rev().map(|state| (&*state.path, &state.motion)));
        } else {
            pending.extend(motion.children().into_iter().rev().map(|child| (within, child)));
        }
    }
    sites
}

/// What became of one transition in the last tick, for the editor and for scripts.
#[derive(Clone, Debug)]
pub struct TransitionReport {
    /// The states that it joins, as in `idle -> walk`.
    pub title: String,
    /// Where it was declared, as in `combo.lua:44`.
    pub location: String,
    /// The verdict, or `None` if its machine was not active.
    pub verdict: Option<Verdict>,
    /// The verdict as one word, for scripts.
    pub reason: &'static str,
    /// The verdict as a sentence.
    pub explanation: String,
    /// The text of its condition.
    pub condition: String,
    /// The names that the condition read, with their values.
    pub values: Vec<(Arc<str>, Value)>,
}

impl TransitionReport {
    /// Reports on a machine's transition by its index, as a way out of the state `from`, or else of any that it leaves.
    pub(super) fn new(
        log: Option<&TransitionLog>,
        site: &MachineSite,
        index: usize,
        from: Option<usize>,
        params: &[Param],
    ) -> Self {
        let transition = &site.machine.transitions[index];
        let decision = log.and_then(|log| log.decision(site.machine));
        let verdict = decision.map(|decision| match from {
            Some(from) if from != decision.state => Verdict::OtherState,
            _ => decision.verdicts[index],
        });
        let (reason, explanation) = match decision.zip(verdict) {
            Some((decision, verdict)) => decision.describe(transition, verdict),
            None if log.is_none() => ("inactive", "no tick has run yet".into()),
            None if site.within.is_empty() => ("inactive", "its machine was not active".into()),
            None => ("inactive", format!("its machine was not active, as the layer was not in '{}'", site.within)),
        };
        // The status belongs to the active state, and says nothing about a way out of another.
        let status = if verdict == Some(Verdict::OtherState) { None } else { decision.map(|decision| decision.status) };
        let values =
            log.map(|log| transition.when.readings(params, &log.params, &log.slots, (&log.body, &log.answers), status));
        Self {
            title: site.machine.title(transition, from),
            location: transition.location.brief(),
            verdict,
            reason,
            explanation,
            condition: transition.when.text(),
            values: values.unwrap_or_default(),
        }
    }

    /// Whether the transition was taken.
    pub fn fired(&self) -> bool {
        self.verdict.is_some_and(Verdict::is_taken)
    }

    /// Formats the values that the condition read, as in `speed = 1.5, jump = false`.
    pub fn format_values(&self) -> String {
        let format = |(name, value): &(Arc<str>, Value)| match value {
            Value::Number(number) => format!("{name} = {}", format_number(*number)),
            Value::Vector(vector) => format!("{name} = ({})", vector.to_array().map(format_number).join(", ")),
            Value::Bool(_) | Value::Text(_) => format!("{name} = {}", value.to_json()),
        };
        self.values.iter().map(format).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for TransitionReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}. When: {}", self.title, self.location, self.explanation, self.condition)?;
        if self.values.is_empty() { Ok(()) } else { write!(f, ", with {}", self.format_values()) }
    }
}

/// Reports on each transition between two state paths in the machines of one layer. The nearest to firing is first.
pub(super) fn report_between(
    log: Option<&TransitionLog>,
    sites: &[MachineSite],
    from: &str,
    to: &str,
    params: &[Param],
) -> Result<Vec<TransitionReport>> {
    let paths = || sites.iter().flat_map(|site| &site.machine.states).map(|state| &*state.path);
    if let Some(unknown) = [from, to].into_iter().find(|name| paths().all(|path| path != *name)) {
        return Err(Error::unknown("state", unknown, paths()));
    }
    let mut reports = Vec::new();
    let mut other_goals = Vec::new();
    for site in sites {
        // A way out of a state is a way out of every state within it.
        let Some(source) = site.machine.states.iter().position(|state| state.contains(from)) else { continue };
        for (index, transition) in site.machine.transitions.iter().enumerate().filter(|(_, it)| it.from[source]) {
            let goal = &*site.machine.states[transition.to].path;
            if goal == to {
                reports.push(TransitionReport::new(log, site, index, Some(source), params));
            } else {
                other_goals.push(format!("'{goal}'"));
            }
        }
    }
    if reports.is_empty() {
        other_goals.sort();
        other_goals.dedup();
        let goals = if other_goals.is_empty() { "nowhere".into() } else { format!("to {}", other_goals.join(", ")) };
        bail!("no transition leads from '{from}' to '{to}'; it leads {goals}");
    }
    reports.sort_by_key(|report| std::cmp::Reverse(report.verdict.map(Verdict::closeness)));
    Ok(reports)
}

/// Formats a number to four significant digits, or to as many as its whole part has.
fn format_number(number: f64) -> String {
    if number.abs() >= 1e3 {
        return format!("{number:.0}");
    }
    let short = format!("{number:.3e}").parse().unwrap_or(number) + 0.0;
    if short != 0.0 && short.abs() < 1e-4 { format!("{short:e}") } else { short.to_string() }
}
