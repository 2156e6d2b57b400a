//! A tick's verdicts in plain words, for the panel and for scripts alike.

use super::{Decision, Graph, Machine, Motion, Transition, Verdict};
use crate::error::{Error, Result, bail};
use crate::expr::{Param, Value};
use std::fmt;
use std::sync::Arc;

/// A machine, and where it sits.
#[derive(Clone)]
pub struct Site<'a> {
    pub layer: &'a Arc<str>,
    /// The path of the state that holds it, or empty.
    pub within: &'a str,
    pub machine: &'a Arc<Machine>,
}

/// What became of one transition in the last tick.
#[derive(Clone, Debug)]
pub struct TransitionReport {
    /// As in `idle -> walk`.
    pub title: String,
    /// Where it was declared, as in `combo.lua:44`.
    pub place: String,
    /// `None` if its machine was not active.
    pub verdict: Option<Verdict>,
    /// The verdict as one word, for scripts.
    pub reason: &'static str,
    /// The verdict as a sentence.
    pub words: String,
    pub condition: String,
    /// What the condition read.
    pub values: Vec<(Arc<str>, Value)>,
}

impl TransitionReport {
    pub fn fired(&self) -> bool {
        self.verdict.is_some_and(Verdict::is_taken)
    }

    /// As in `speed = 1.5, jump = false`.
    pub fn spell_values(&self) -> String {
        let spell = |(name, value): &(Arc<str>, Value)| match value {
            Value::Number(number) => format!("{name} = {}", rounded(*number)),
            Value::Vector(vector) => format!("{name} = ({})", vector.to_array().map(rounded).join(", ")),
            other => format!("{name} = {}", other.to_json()),
        };
        self.values.iter().map(spell).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for TransitionReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}. When: {}", self.title, self.place, self.words, self.condition)?;
        if self.values.is_empty() { Ok(()) } else { write!(f, ", with {}", self.spell_values()) }
    }
}

/// To four digits, or as many as a whole number has.
fn rounded(number: f64) -> String {
    if number.abs() >= 1e3 {
        return format!("{number:.0}");
    }
    let short = format!("{number:.3e}").parse().unwrap_or(number) + 0.0;
    if short != 0.0 && short.abs() < 1e-4 { format!("{short:e}") } else { short.to_string() }
}

impl Graph {
    /// Every machine, active or not: the bottom layer's first, and outer before inner.
    pub fn sites(&self) -> Vec<Site<'_>> {
        let mut sites = Vec::new();
        self.declared().iter().for_each(|layer| list_sites(&layer.name, "", &layer.motion, &mut sites));
        sites
    }

    /// What a machine decided in the last tick, if it was active.
    pub fn decision(&self, machine: &Arc<Machine>) -> Option<&Decision> {
        self.reasoning.as_ref()?.machines.iter().find(|decision| Arc::ptr_eq(&decision.machine, machine))
    }

    /// For the transition of that index, as a way out of the state `from`, or else of any that it leaves.
    pub fn answer(&self, site: &Site, index: usize, from: Option<usize>, params: &[Param]) -> TransitionReport {
        let (machine, decision) = (site.machine, self.decision(site.machine));
        let exit = &machine.transitions[index];
        let verdict = decision.map(|decision| match from {
            Some(from) if from != decision.state => Verdict::OtherState,
            _ => decision.verdicts[index],
        });
        let (reason, words) = match decision.zip(verdict) {
            Some((decision, verdict)) => decision.put_in_words(exit, verdict),
            None if self.reasoning.is_none() => ("inactive", "no tick has run yet".into()),
            None if site.within.is_empty() => ("inactive", "its machine was not active".into()),
            None => ("inactive", format!("its machine was not active, as the layer was not in '{}'", site.within)),
        };
        // The reserved names belong to the active state, and say nothing of another's way out.
        let status = decision.filter(|_| verdict != Some(Verdict::OtherState)).map(|decision| decision.status);
        let values = self.reasoning.as_ref().map(|seen| exit.when.readings(params, &seen.params, &seen.slots, status));
        TransitionReport {
            title: machine.title(exit, from),
            place: exit.place.brief(),
            verdict,
            reason,
            words,
            condition: exit.when.text(),
            values: values.unwrap_or_default(),
        }
    }

    /// For each transition between two states, which are given by path. The one that came nearest to firing is first.
    pub fn why(&self, layer: &str, from: &str, to: &str, params: &[Param]) -> Result<Vec<TransitionReport>> {
        self.layer(layer)?;
        let sites: Vec<Site> = self.sites().into_iter().filter(|site| **site.layer == *layer).collect();
        let paths = || sites.iter().flat_map(|site| &site.machine.states).map(|state| &*state.path);
        if sites.is_empty() {
            bail!("layer '{layer}' has no states");
        } else if let Some(unknown) = [from, to].into_iter().find(|name| paths().all(|path| path != *name)) {
            return Err(Error::unknown("state", unknown, paths()));
        }
        let (mut answers, mut others) = (Vec::new(), Vec::new());
        for site in &sites {
            // A way out of a state is a way out of every state within it.
            let Some(source) = site.machine.states.iter().position(|state| state.holds(from)) else { continue };
            for (index, exit) in site.machine.transitions.iter().enumerate().filter(|(_, exit)| exit.from[source]) {
                match &*site.machine.states[exit.to].path {
                    path if path == to => answers.push(self.answer(site, index, Some(source), params)),
                    path => others.push(format!("'{path}'")),
                }
            }
        }
        if answers.is_empty() {
            others.sort();
            others.dedup();
            let others = if others.is_empty() { "nowhere".into() } else { format!("to {}", others.join(", ")) };
            bail!("no transition leads from '{from}' to '{to}'; it leads {others}");
        }
        answers.sort_by_key(|answer| std::cmp::Reverse(answer.verdict.map(Verdict::progress)));
        Ok(answers)
    }
}

fn list_sites<'a>(layer: &'a Arc<str>, within: &'a str, motion: &'a Motion, sites: &mut Vec<Site<'a>>) {
    match motion {
        Motion::Blend(blend) => blend.motions.iter().for_each(|motion| list_sites(layer, within, motion, sites)),
        Motion::Machine(machine) => {
            sites.push(Site { layer, within, machine });
            machine.states.iter().for_each(|state| list_sites(layer, &state.path, &state.motion, sites));
        }
        Motion::Empty | Motion::Clip(_) => {}
    }
}

impl super::State {
    /// Whether `path` names this state or one within it.
    pub fn holds(&self, path: &str) -> bool {
        path.strip_prefix(&*self.path).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl Machine {
    fn title(&self, exit: &Transition, from: Option<usize>) -> String {
        let sources = self.states.iter().zip(&exit.from).filter(|(_, leaves)| **leaves);
        let from = match from {
            Some(from) => self.states[from].path.to_string(),
            None if exit.from_any => "*".into(),
            None => sources.map(|(state, _)| &*state.path).collect::<Vec<_>>().join(", "),
        };
        format!("{from} -> {}", self.states[exit.to].path)
    }
}

impl Decision {
    /// The index of the transition that was taken.
    pub fn taken(&self) -> Option<usize> {
        self.verdicts.iter().position(|verdict| verdict.is_taken())
    }

    fn put_in_words(&self, exit: &Transition, verdict: Verdict) -> (&'static str, String) {
        let machine = &self.machine;
        // Rounded up, so that a wait never reads as none.
        let left = |time: f64| format!("{} s", rounded(((time - super::axis::SLACK) * 1e3).ceil() / 1e3));
        match verdict {
            Verdict::Taken => ("fired", "it fired".into()),
            Verdict::TakenOnRoute => ("route", "it fired as a step of a travel, which ignores conditions".into()),
            Verdict::OtherState => ("other_state", format!("the state was '{}'", machine.states[self.state].path)),
            Verdict::ConditionFalse => ("condition", "its condition was false".into()),
            Verdict::TooEarly => {
                let wait = left(exit.exit_time - self.status.state_time);
                ("exit_time", format!("its exit time of {} s was {wait} away", rounded(exit.exit_time)))
            }
            Verdict::WindowClosed => {
                ("window", format!("the window '{}' was closed", exit.during.as_deref().unwrap_or_default()))
            }
            Verdict::AwaitsMarker => match exit.marker.as_ref().and_then(Option::as_ref) {
                Some(marker) => ("marker", format!("it was waiting for the marker '{marker}'")),
                None => ("marker", "it was waiting for the next marker".into()),
            },
            Verdict::FadeLocked => {
                ("fade", format!("a fade that can't be interrupted had {} to go", left(self.fade_left)))
            }
            Verdict::Travelling => {
                ("travelling", format!("a travel to '{}' was under way", self.goal.as_deref().unwrap_or_default()))
            }
            Verdict::Outranked(index) => {
                let winner = &machine.transitions[index];
                let title = machine.title(winner, Some(self.state));
                ("outranked", format!("{title} ({}) fired in its place", winner.place.brief()))
            }
            Verdict::OuterLeft => ("outer_left", "a machine around this one left its state first".into()),
        }
    }
}
