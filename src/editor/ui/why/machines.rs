//! What a state machine is doing in the tick that is shown.

use crate::editor::ui::Status;
use moonrig_core::graph::MachineSite;
use moonrig_core::scene::Character;
use std::sync::Arc;

/// Seconds that are searched for the last transition.
const LOOK_BACK: f64 = 10.0;

/// The last transition that a machine took.
pub struct Taken {
    pub from: usize,
    pub to: usize,
    /// The seconds since it was taken.
    pub ago: f64,
}

/// Names a machine by its layer, and by any state that holds it.
pub fn title(site: &MachineSite) -> String {
    [&**site.layer, site.within].join(if site.within.is_empty() { "" } else { ": " })
}

/// Finds a machine's active state at the end of the tick. A machine that was entered during it has decided nothing yet.
pub fn active_state(character: &Character, site: &MachineSite) -> Option<usize> {
    let path = character.graph.active_state(site.layer_id);
    let named = path.and_then(|path| site.machine.states.iter().position(|state| state.contains(path)));
    let decision = character.graph.decision(site.machine);
    named.or(decision.map(|made| made.taken().map_or(made.state, |index| site.machine.transitions[index].to)))
}

/// Returns the blend weight of each of a machine's states.
pub fn weights(character: &Character, site: &MachineSite) -> Vec<f32> {
    let shown = character.graph.views().find(|view| view.name == *site.layer).map_or(Vec::new(), |view| view.states);
    let weight = |path: &Arc<str>| shown.iter().filter(|(state, _)| state == path).map(|(_, weight)| weight).sum();
    site.machine.states.iter().map(|state| weight(&state.path)).collect()
}

pub fn last_taken(character: &Character, site: &MachineSite, status: &Status) -> Option<Taken> {
    let now = status.scene.tick;
    let rate = status.scene.rate;
    let earliest = now.saturating_sub((LOOK_BACK * rate) as u64).max(*status.history.ticks().start());
    (earliest..=now).rev().find_map(|tick| {
        let decision = status.history.at(tick)?.characters.get(&character.name)?.graph.decision(site.machine)?;
        let to = site.machine.transitions[decision.taken()?].to;
        Some(Taken { from: decision.state, to, ago: (now - tick) as f64 / rate })
    })
}
