//! `hero:why` for a layer that plays motion matching.

use super::character::with_text;
use crate::lua::LuaResult;
use mlua::{Lua, Table};
use moonrig_core::error::Error;
use moonrig_core::graph::{Candidate, Feature, LayerId};
use moonrig_core::scene::Character;

pub(super) fn why(lua: &Lua, character: &Character, layer: LayerId) -> LuaResult<Table> {
    let Some((_, view)) = character.graph.match_views().into_iter().find(|(other, _)| *other == layer) else {
        let name = character.graph.layer_name(layer);
        let advice = "ask while a `match` plays, from its second tick on, or name two states to ask about a transition";
        return Err(Error::new(format!("layer '{name}' is playing no motion matching; {advice}")).into());
    };
    let (report, (clip, time, is_mirrored), table) = (view.report(), view.playing(), lua.create_table()?);
    let candidate = |candidate: &Candidate| candidate_table(lua, candidate);
    table.set("clip", &**clip)?;
    table.set("time", time)?;
    table.set("mirrored", is_mirrored)?;
    table.set("rate", view.rate())?;
    table.set("age", report.age)?;
    table.set("jumped", report.chosen.is_some())?;
    table.set("playing", report.playing.as_ref().map(candidate).transpose()?)?;
    table.set("candidates", report.candidates.iter().map(candidate).collect::<LuaResult<Vec<_>>>()?)?;
    table.set("unused", character.graph.unused_takes(view).map(|name| &**name).collect::<Vec<_>>())?;
    with_text(lua, table, &report.to_string())
}

fn candidate_table(lua: &Lua, candidate: &Candidate) -> LuaResult<Table> {
    let table = lua.create_table()?;
    table.set("clip", &*candidate.take)?;
    table.set("time", candidate.time)?;
    table.set("mirrored", candidate.is_mirrored)?;
    table.set("cost", candidate.cost)?;
    table.set("costs", lua.create_table_from(Feature::ALL.map(Feature::name).into_iter().zip(candidate.costs))?)?;
    with_text(lua, table, &candidate.to_string())
}
