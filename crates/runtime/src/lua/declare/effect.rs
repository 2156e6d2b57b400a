//! `hero:effect`: a vertex effect in WGSL, and its uniforms.

use super::Builder;
use super::character::resolve;
use super::modifier::{MODIFIER, declare, name_of_kind};
use crate::assets::kinds;
use crate::import::text;
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::bind::Call;
use crate::lua::options::options;
use crate::lua::sandbox::unmetered;
use mlua::Value;
use moonrig_core::expr::{Formula, Kind};
use moonrig_core::modifier::{ModifierInstance, Program, Uniform, VertexEffect};
use std::sync::Arc;

const MAX_UNIFORMS: usize = 32;
/// The default reach, as a fraction of the model's diagonal.
const REACH: f32 = 0.25;

options! {
    /// The options of `hero:effect`.
    EFFECT as "EffectOptions" {
        /// The path of the WGSL file.
        file: Name;
        /// The shader's uniforms by name. A value becomes an `f32`, and a vector or three values a `vec3f`.
        uniforms: Raw("table<string, mr.Value|mr.Vector|mr.Value[]>"), or "none";
        /// The farthest that the effect moves a vertex. With too short a reach, shadows may be cut off.
        reach: Float(0.0..=1e6) in "model units", or format!("{:.0}% of the model's diagonal", REACH * 100.0);
        ..MODIFIER;
    }
}

pub fn effect(call: &Call) -> LuaResult<Value> {
    declare(call, EFFECT.table, |builder, options| {
        if let Some(other) = name_of_kind::<VertexEffect>(call)? {
            let advice = "a character has one, so put both in one file";
            return options.whole.refuse(format_args!("it has the effect '{other}' already; {advice}"));
        }
        let (names, uniforms) = options.read(EFFECT.uniforms, |table| uniforms(builder, table))?.unwrap_or_default();
        let reach = options.value(EFFECT.reach)?;
        Ok(VertexEffect {
            program: program(call, &options.value(EFFECT.file)?, &names)?,
            uniforms,
            reach: reach.unwrap_or(REACH * builder.model().bounds.size().length()),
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
        if is_vector {
            values.extend(builder.three_values(&arg)?);
        } else {
            values.push(builder.formula(&arg, Kind::Number)?);
        }
        uniforms.push(Uniform { name, is_vector });
    }
    Ok((uniforms, values))
}

/// Loads the shader. Characters with the same file and uniforms share one program, which is checked once and
/// drawn in one go.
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
    if let Some(known) = known {
        return Ok(known);
    }
    unmetered(call.lua, || call.context.host.tools.check_effect(&program))?;
    Ok(Arc::new(program))
}
