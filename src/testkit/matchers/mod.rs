//! The matchers on motion. Each gives nothing if it holds, and otherwise a complaint, which `expect.lua` raises.

mod golden;
mod harm;
mod measures;
mod sequences;

use super::bindings::{WatchRef, object};
use super::script::SharedTests;
use crate::testkit::Watch;
use crate::testkit::script::Blame;
use mlua::Value;
use moonrig_core::error::bail;
use moonrig_core::scene::Character;
use moonrig_runtime::lua::LuaResult;
use moonrig_runtime::lua::bind::{Binding, Call, CharacterRef};
use moonrig_runtime::lua::sandbox::caller;
use std::sync::Arc;

/// Each file's tables of options.
#[cfg(test)]
pub(super) const TABLES: &[&[&moonrig_runtime::lua::options::OptionTable]] =
    &[golden::TABLES, measures::TABLES, sequences::TABLES];
pub const MATCHERS: &[Binding] = &[
    ("slides_under", |call| judge(call, measures::slides_under)),
    ("sinks_under", |call| judge(call, measures::sinks_under)),
    ("never_pops", |call| judge(call, measures::never_pops)),
    ("twists_under", |call| judge(call, harm::twists_under)),
    ("knees_pop_at_most", |call| judge(call, harm::knees_pop_at_most)),
    ("feet_deviate_under", |call| judge(call, harm::feet_deviate_under)),
    ("deviates_under", |call| judge(call, harm::deviates_under)),
    ("stays_within_limits", |call| judge(call, measures::stays_within_limits)),
    ("states", |call| judge(call, sequences::states)),
    ("events", |call| judge(call, sequences::events)),
    ("matches", |call| judge(call, golden::matches)),
    ("stands", stands),
];
pub(super) const IS_IN_STATE: Binding = ("reaches", sequences::is_in_state);

/// A watched motion, as of now.
struct Evidence<'a> {
    watch: &'a Watch,
    character: &'a Character,
    tick: u64,
    rate: f64,
}

/// A failure's message and the tick that it is about, or `None` if the matcher holds.
type Complaint = Option<(String, u64)>;

fn judge(call: &Call, matcher: fn(&Call, &Evidence) -> LuaResult<Complaint>) -> LuaResult<Value> {
    let WatchRef(index) = object(&call.arg(0, "the value"), "a motion from mr.watch(character)")?;
    // Reading options can run a metamethod, so the scene is not borrowed meanwhile.
    let watch = SharedTests::watch(call.lua, index)?;
    let (character, tick, rate) = {
        let scene = call.context.scene();
        (scene.characters[watch.character].clone(), scene.tick, scene.rate)
    };
    if tick == watch.start {
        bail!("no time has passed since mr.watch, so there is no motion to judge; call mr.wait first");
    }
    let Some((words, tick)) = matcher(call, &Evidence { watch: &watch, character: &character, tick, rate })? else {
        return Ok(Value::Nil);
    };
    if let Some(tests) = SharedTests::of(call.lua) {
        tests.0.borrow_mut().traces.blame =
            Some(Blame { location: caller(call.lua), tick, character: watch.character });
    }
    call.give(words)
}

fn stands(call: &Call) -> LuaResult<Value> {
    let CharacterRef(index) = CharacterRef::of(&call.arg(0, "the value"))?;
    let (fault, name, time) = {
        let scene = call.context.scene();
        let (character, time) = (&scene.characters[index], scene.time());
        (character.shown(time, crate::analysis::standing_fault), character.name.clone(), time)
    };
    call.give(fault.map(|fault| format!("expected '{name}' to stand, but at {time:.3} s it {fault}")))
}

impl Evidence<'_> {
    /// Refuses a character with no feet, on which any check of them would pass.
    fn need_feet(&self, measured: &str) -> LuaResult<()> {
        if self.character.model().landmarks().feet.as_ref().is_none_or(|feet| feet.all.is_empty()) {
            bail!("no feet were found on '{}', so there is no {measured} to measure", self.character.name);
        }
        Ok(())
    }

    fn seconds(&self, tick: u64) -> String {
        format!("{:.3} s", tick as f64 / self.rate)
    }
}

/// Every state of one layer, or of all, as in `move/run`.
fn state_paths(character: &Character, layer: Option<&str>) -> Vec<Arc<str>> {
    let layers = character.graph.declared().iter().filter(|declared| layer.is_none_or(|name| *declared.name == *name));
    let machines = layers.flat_map(|layer| layer.motion.machines());
    machines.flat_map(|machine| machine.states.iter().map(|state| state.path.clone())).collect()
}

/// Whether `path` is the state `name`, or one within it.
fn is_within(path: &str, name: &str) -> bool {
    path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
