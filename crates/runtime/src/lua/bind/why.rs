//! `hero:why(layer, from, to)`.

use super::{Binding, Call, CharacterRef};
use crate::lua::LuaResult;
use mlua::{Lua, Table, Value};
use moonrig_core::graph::TransitionReport;

pub(super) const METHODS: &[Binding] = &[("why", why)];

fn why(call: &Call) -> LuaResult<Value> {
    call.this::<CharacterRef>()?;
    let layer = call.layer_name(&call.arg(1, "the layer's name"))?;
    let (from, to) = (call.arg(2, "the state to leave").text()?, call.arg(3, "the state to enter").text()?);
    let (now, dt) = {
        let scene = call.context.scene();
        (scene.time(), scene.dt())
    };
    let answers = call
        .with_character(|character| Ok(character.why(now, dt, character.graph.find_layer(&layer)?, [&from, &to])?))?;
    let lines: Vec<String> = answers.iter().map(TransitionReport::to_string).collect();
    let all = answers.iter().zip(&lines).map(|(answer, line)| table(call.lua, answer, line));
    let nearest = table(call.lua, &answers[0], &lines.join("\n"))?;
    nearest.set("all", all.collect::<LuaResult<Vec<_>>>()?)?;
    call.give(nearest)
}

fn table(lua: &Lua, answer: &TransitionReport, text: &str) -> LuaResult<Table> {
    let (table, values) = (lua.create_table()?, lua.create_table()?);
    for (name, value) in &answer.values {
        values.set(&**name, super::params::ParamValue(value))?;
    }
    table.set("fired", answer.fired())?;
    table.set("reason", answer.reason)?;
    table.set("condition", &*answer.condition)?;
    table.set("values", values)?;
    table.set("text", text)?;
    let spell = lua.create_function(|_, table: Table| table.raw_get::<Value>("text"))?;
    table.set_metatable(Some(lua.create_table_from([("__tostring", spell)])?))?;
    Ok(table)
}
