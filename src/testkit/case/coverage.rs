//! Which states and transitions tests have reached.

use moonrig_core::error::SourceLocation;
use moonrig_core::graph::{StateMachine, Transition};
use moonrig_core::scene::Scene;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

/// A transition from more states than this lists only the first.
const NAMED_SOURCES: usize = 3;

/// Whether each state and transition was reached. The key is its file, line, description and index in its machine,
/// which are the same in every load of a script.
#[derive(Default)]
pub struct Coverage(BTreeMap<(String, Option<u32>, String, usize), bool>);

impl Coverage {
    pub fn merge(&mut self, other: Self) {
        for (part, reached) in other.0 {
            *self.0.entry(part).or_default() |= reached;
        }
    }

    /// Counts the states and transitions, reached or not.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Describes each state or transition that was not reached, in order of file and line.
    pub fn unreached(&self) -> Vec<String> {
        let missed = self.0.iter().filter(|(_, reached)| !**reached);
        missed
            .map(|((file, line, words, _), _)| {
                format!("{}: {words}", SourceLocation { file: file.clone(), line: *line })
            })
            .collect()
    }
}

/// What one scene has reached: for each machine, a flag for each state and then for each transition. The key is an
/// address, since machines live as long as their scene.
#[derive(Default)]
pub struct Reached(HashMap<*const StateMachine, Vec<bool>>);

impl Reached {
    /// Notes the states and transitions of the latest tick. Call it after each.
    pub fn note(&mut self, scene: &Scene) {
        let reasonings = scene.characters.values().filter_map(|character| character.graph.transition_log.as_ref());
        for decision in reasonings.flat_map(|reasoning| &reasoning.machines) {
            let StateMachine { states, transitions, .. } = &*decision.machine;
            let unreached = || vec![false; states.len() + transitions.len()];
            let flags = self.0.entry(Arc::as_ptr(&decision.machine)).or_insert_with(unreached);
            flags[decision.state] = true;
            if let Some(taken) = decision.verdicts.iter().position(|verdict| verdict.is_taken()) {
                flags[transitions[taken].to] = true;
                flags[states.len() + taken] = true;
            }
        }
    }

    /// Converts the flags to a form that can be merged across scenes. It leaves out the machines that the test file
    /// itself declares.
    pub fn coverage(&self, scene: &Scene, test_file: &Path) -> Coverage {
        let mut coverage = Coverage::default();
        let layers = scene.characters.values().flat_map(|character| character.graph.declared());
        for (layer, machine) in
            layers.flat_map(|layer| layer.motion.machines().into_iter().map(move |machine| (layer, machine)))
        {
            let states = machine.states.iter().map(|state| (&state.location, format!("state '{}'", state.path)));
            let transitions = machine.transitions.iter().map(|exit| (&exit.location, describe(exit, machine)));
            let flags = self.0.get(&Arc::as_ptr(machine));
            for (index, (location, words)) in states.chain(transitions).enumerate() {
                if !Path::new(&location.file).ends_with(test_file) {
                    let part =
                        (location.file.clone(), location.line, format!("{words} of layer '{}'", layer.name), index);
                    *coverage.0.entry(part).or_default() |= flags.is_some_and(|flags| flags[index]);
                }
            }
        }
        coverage
    }
}

fn describe(transition: &Transition, machine: &StateMachine) -> String {
    let sources = machine.states.iter().zip(&transition.from).filter(|(_, leaves)| **leaves);
    let mut from: Vec<String> = sources.take(NAMED_SOURCES + 1).map(|(state, _)| format!("'{}'", state.path)).collect();
    for more in from.iter_mut().skip(NAMED_SOURCES) {
        *more = "...".into();
    }
    let from = if transition.from_any { "any state".into() } else { from.join(", ") };
    format!("transition from {from} to '{}'", machine.states[transition.to].path)
}
