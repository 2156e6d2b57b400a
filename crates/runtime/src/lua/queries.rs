//! Checks the names of curves, windows and states that a script asks a character's graph for.

use super::ScriptContext;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::expr::GraphQuery;
use moonrig_core::graph::Motion;
use moonrig_core::rig::mirrored_name;
use moonrig_core::scene::Character;
use std::sync::Arc;

impl ScriptContext {
    /// Refuses a query that names what the character lacks.
    pub fn check_query(&self, character: usize, query: &GraphQuery) -> Result<()> {
        match query {
            GraphQuery::Curve { name, .. } => self.check_curve(character, name),
            GraphQuery::InWindow(name) => self.check_event(character, name),
            GraphQuery::State(layer) => state_paths(&self.scene().characters[character], Some(layer)).map(drop),
            GraphQuery::InState { layer, path } => {
                let paths = state_paths(&self.scene().characters[character], layer.as_deref())?;
                if paths.contains(path) { Ok(()) } else { Err(Error::unknown("state", path, paths)) }
            }
        }
    }

    /// Refuses a name that is none of a character's curves.
    pub fn check_curve(&self, character: usize, name: &str) -> Result<()> {
        let known = curve_names(&self.scene().characters[character]);
        // A call of `play` that has not run yet can declare curves too, and only the script's text shows those.
        let is_written = || self.sources.borrow().files.iter().any(|source| source.declares_curve(name));
        if known.iter().any(|known| **known == *name || mirrored_name(known) == name) || is_written() {
            Ok(())
        } else {
            Err(Error::unknown("curve", name, known))
        }
    }
}

/// Lists the paths of the states in one layer, or in all. It fails for a layer that has none.
fn state_paths(character: &Character, layer: Option<&str>) -> Result<Vec<Arc<str>>> {
    let wanted = layer.map(|name| character.graph.find_layer(name)).transpose()?;
    let layers = character.graph.layers().filter(|(id, _)| wanted.is_none_or(|wanted| wanted == *id));
    let machines = layers.flat_map(|(_, layer)| layer.motion.machines());
    let paths: Vec<Arc<str>> = machines.flat_map(|machine| &machine.states).map(|state| state.path.clone()).collect();
    match layer {
        Some(layer) if paths.is_empty() => bail!("layer '{layer}' has no states"),
        _ => Ok(paths),
    }
}

fn curve_names(character: &Character) -> Vec<Arc<str>> {
    let played: Vec<Motion> = character.graph.played_clips().map(|play| Motion::Clip(play.clip.clone())).collect();
    let motions = character.graph.declared().iter().map(|layer| &layer.motion).chain(&played);
    let entries = character.library.entries.values();
    let declared = entries.flat_map(|(_, options)| options.curves.iter().flatten()).map(|curve| &curve.name);
    let mut names: Vec<Arc<str>> = motions.flat_map(Motion::curve_names).chain(declared).cloned().collect();
    names.sort();
    names.dedup();
    names
}
