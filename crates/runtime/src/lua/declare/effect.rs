//! `hero:effect`.

use super::Builder;
use super::model::resolve;
use super::modifier::{declare, name_of_kind};
use crate::assets::kinds;
use crate::import::text;
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::bind::Call;
use crate::lua::sandbox::unmetered;
use mlua::Value;
use moonrig_core::expr::{Formula, Kind};
use moonrig_core::modifier::{ModifierInstance, Program, Uniform, VertexEffect};
use std::sync::Arc;

const MAX_UNIFORMS: usize = 32;
/// The usual reach, as a share of the model's diagonal.
const REACH: f32 = 0.25;

pub fn effect(call: &Call) -> LuaResult<Value> {
    declare(call, &[&["file", "uniforms", "reach"]], |builder, options| {
        if let Some(other) = name_of_kind::<VertexEffect>(call)? {
            let advice = "a character has one, so put both in one file";
            return options.whole.refuse(format_args!("it has the effect '{other}' already; {advice}"));
        }
        let (names, uniforms) = options.read("uniforms", |table| uniforms(builder, table))?.unwrap_or_default();
        let reach = options.read("reach", |reach| reach.within(0.0..=1e6))?;
        Ok(VertexEffect {
            program: program(call, &options.need("file")?, &names)?,
            uniforms,
            reach: reach.map_or(REACH * builder.library.model.bounds.size().length(), |reach| reach as f32),
        })
    })
}

fn uniforms(builder: &Builder, table: &Arg) -> LuaResult<(Vec<Uniform>, Vec<Formula>)> {
    let (mut uniforms, mut values) = (Vec::new(), Vec::new());
    for (name, arg) in table.entries()? {
        if uniforms.len() == MAX_UNIFORMS {
            return table.refuse(format_args!("an effect can have at most {MAX_UNIFORMS} uniforms"));
        }
        let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_plain
            || name.len() > 100
            || name.starts_with("mr_")
            || builder.call.context.host.tools.is_reserved_in_wgsl(&name)
        {
            return arg.refuse(format_args!("WGSL can't take '{name:.100}' as a uniform's name"));
        }
        let is_vector = arg.value.is_table() || arg.as_vector().is_some();
        match is_vector {
            true => values.extend(builder.three_values(&arg)?),
            false => values.push(builder.formula(&arg, Kind::Number)?),
        }
        uniforms.push(Uniform { name, is_vector });
    }
    Ok((uniforms, values))
}

/// Characters with the same file and uniforms share one, which is checked once and drawn in one go.
fn program(call: &Call, file: &Arg, uniforms: &[Uniform]) -> LuaResult<Arc<Program>> {
    let path = resolve(call, file)?;
    let bytes = file.check(
        call.context.read_text_as(&kinds::SHADER, &path).map_err(|error| error.context(path.display().to_string())),
    )?;
    let program =
        Program { file: path.display().to_string(), text: text::decode(&bytes).into(), uniforms: uniforms.to_vec() };
    let known = {
        let scene = call.context.scene.borrow();
        let modifiers = scene.characters.values().flat_map(|character| &character.modifiers);
        let mut programs =
            modifiers.filter_map(ModifierInstance::of_kind::<VertexEffect>).map(|(effect, _)| &effect.program);
        programs.find(|known| ***known == program).cloned()
    };
    match known {
        Some(known) => Ok(known),
        None => Ok(unmetered(call.lua, || call.context.host.tools.check_effect(&program)).map(|()| Arc::new(program))?),
    }
}
