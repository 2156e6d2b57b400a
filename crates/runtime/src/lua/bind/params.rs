//! `hero.params`, the sliders and triggers that declare parameters, and `mr.tunable`.

use super::quick::{QuickCall, Reply, add_metatable, quick};
use super::{Call, Vector};
use crate::import::tuning;
use crate::lua::arg::{ANY, Arg, NON_NEGATIVE};
use crate::lua::options::options;
use crate::lua::plain::{Named, Plain};
use crate::lua::sandbox::caller;
use crate::lua::{LuaResult, ScriptContext};
use mlua::{Function, IntoLua, Lua, UserData};
use moonrig_core::error::{ErrorKind, SourceLocation, bail};
use moonrig_core::expr::Value;
use moonrig_core::scene::Tunable;
use std::sync::Arc;

const MAX_TUNABLES: usize = 1000;

options! {
    /// The options of `mr.slider` and `mr.tunable`.
    SLIDER as "SliderOptions" {
        /// The starting value, between `min` and `max`.
        default: Raw("number"), or "`0`, or the nearer end of the range";
        /// The value at the slider's low end.
        min: Number(ANY) = 0.0;
        /// The value at the slider's high end.
        max: Number(ANY);
    }

    /// The options of `mr.trigger`.
    TRIGGER as "TriggerOptions" {
        /// How long the trigger stays set while no transition uses it. At 0 it lasts for one tick.
        buffer: Number(NON_NEGATIVE) in "s" = 0.0;
    }
}

/// A character's `params` object, which holds the character's index.
#[derive(Clone, Copy)]
pub struct ParamsRef(pub usize);

/// What `mr.slider` returns: a default, and the ends of its slider.
#[derive(Clone, Copy)]
pub struct SliderSpec {
    pub default: f64,
    pub range: (f64, f64),
}

impl UserData for SliderSpec {}

/// What `mr.trigger` returns: the seconds of its buffer.
#[derive(Clone, Copy)]
pub struct TriggerSpec(pub f64);

impl UserData for TriggerSpec {}

pub(super) fn trigger(call: &Call) -> LuaResult<mlua::Value> {
    let options = call.table(0, "a trigger's options").options(TRIGGER.table)?;
    call.give(TriggerSpec(options.value(TRIGGER.buffer)?))
}

pub(super) fn slider(call: &Call) -> LuaResult<mlua::Value> {
    call.give(read_slider(&call.table(0, "a slider's options"))?)
}

fn read_slider(table: &Arg) -> LuaResult<SliderSpec> {
    let options = table.options(SLIDER.table)?;
    let (least, most) = (options.value(SLIDER.min)?, options.value(SLIDER.max)?);
    if most <= least {
        return options.need(SLIDER.max)?.must_be(format_args!("more than 'min', which is {least}"));
    }
    let default = options.read(SLIDER.default, |default| default.within(least..=most))?;
    Ok(SliderSpec { default: default.unwrap_or(0.0_f64.clamp(least, most)), range: (least, most) })
}

/// Converts a parameter's value.
pub fn to_value(arg: &Arg) -> LuaResult<Value> {
    arg.convert(|value| value.param_value())
}

/// A count reads back as it was written, so that `"attack" .. count` has no ".0".
#[inline]
pub(super) fn as_count(number: f64) -> Option<i64> {
    (number.abs() < 1e9 && number as i64 as f64 == number).then_some(number as i64)
}

/// A parameter's value, on its way to Lua.
pub(super) struct ParamValue<'a>(pub &'a Value);

impl IntoLua for ParamValue<'_> {
    fn into_lua(self, lua: &Lua) -> mlua::Result<mlua::Value> {
        match self.0 {
            Value::Number(number) if let Some(count) = as_count(*number) => lua.pack(count),
            Value::Number(number) => lua.pack(*number),
            Value::Bool(boolean) => lua.pack(*boolean),
            Value::Text(text) => lua.pack(&**text),
            Value::Vector(vector) => lua.pack(Vector(*vector)),
        }
    }
}

/// Gives a VM the class of `params` objects.
pub(super) fn install(lua: &Lua) -> LuaResult<()> {
    let metamethods = [quick("__index", get), quick("__newindex", set)];
    add_metatable::<ParamsRef, _>(lua, ("params", None), &metamethods, &[("__pairs", pairs)])
}

#[inline]
fn get(call: QuickCall) -> LuaResult<Reply> {
    let (context, ParamsRef(character)) = (call.context(), call.this()?);
    let params = &context.scene.borrow().characters[character].params;
    let index = params.find(&call.arg(1, "a parameter's name").text()?)?;
    if let Some(reads) = context.running.params_read.borrow_mut().as_mut()
        && !reads.contains(&(character, index))
    {
        reads.push((character, index));
    }
    Ok(Reply::of_param(&params.values()[index]))
}

#[inline]
fn set(call: QuickCall) -> LuaResult<Reply> {
    let (ParamsRef(character), name) = (call.this()?, call.arg(1, "a parameter's name").text()?);
    set_param(call.context(), || call.lua(), character, &name, call.arg(2, "").value)?;
    Ok(Reply::Nil)
}

/// Sets a parameter for a script. `lua` is called only under a test, which notes the line.
#[inline]
pub(super) fn set_param<'a>(
    context: &ScriptContext,
    lua: impl FnOnce() -> &'a Lua,
    character: usize,
    name: &str,
    value: Plain,
) -> LuaResult<()> {
    let index = context.scene.borrow().characters[character].params.find(name)?;
    let value = Named { value, name: format_args!("parameter '{name}'") }.param_value()?;
    if let Some(observer) = context.observer_after_loading() {
        observer.on_set_param(lua(), &context.scene.borrow(), character, index, &value)?;
    }
    Ok(context.scene.borrow_mut().characters[character].params.set(index, value)?)
}

/// Returns the iterator alone, which needs neither a state nor a first key.
fn pairs(call: &Call) -> LuaResult<mlua::Value> {
    let params = call.context.scene.borrow().characters[call.this::<ParamsRef>()?.0].params.clone();
    let values = params.defs().iter().map(|def| &*def.name).zip(params.values().iter().map(ParamValue));
    Ok(call.lua.globals().get::<Function>("pairs")?.call(call.lua.create_table_from(values)?)?)
}

/// A tunable is a number with a slider. Moving the slider writes a file, and so reloads the script as a save does.
pub(super) fn tunable(call: &Call) -> LuaResult<mlua::Value> {
    let context = call.context;
    let name = call.arg(0, "the tunable's name");
    let name = name
        .new_name()
        .and_then(|text| if tuning::is_valid_name(&text) { Ok(text) } else { name.must_be("a plain name") })?;
    let spec = read_slider(&call.table(1, "the tunable's options"))?;
    let script =
        context.sources.borrow().named(&caller(call.lua).file).map(|source| source.path.clone()).unwrap_or_default();
    let file = tuning::file_for(&script);
    let mut tunable = Tunable { name: name.into(), file, default: spec.default, range: spec.range, tuned: None };
    let known = context
        .scene
        .borrow()
        .tunables
        .iter()
        .find(|other| other.name == tunable.name && other.file == tunable.file)
        .cloned();
    match known {
        Some(known) if (known.default, known.range) == (spec.default, spec.range) => return call.give(known.value()),
        Some(_) => bail!("this file has another tunable named '{}'", tunable.name),
        None if context.scene.borrow().tunables.len() == MAX_TUNABLES => {
            bail!("a scene can have at most {MAX_TUNABLES} tunables")
        }
        None => tunable.tuned = stored(call, &tunable)?,
    }
    Arc::make_mut(&mut context.scene.borrow_mut().tunables).push(tunable.clone());
    call.give(tunable.value())
}

/// The value in a tunable's file, if it has one, clamped to the script's range.
fn stored(call: &Call, Tunable { name, file, range: (least, most), .. }: &Tunable) -> LuaResult<Option<f64>> {
    let bytes = match call.context.read_text(file) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(error.in_file(file.display()).into()),
    };
    let Some((_, value, line)) = tuning::parse(&bytes, file)?.into_iter().find(|(other, ..)| **other == **name) else {
        return Ok(None);
    };
    if !(*least..=*most).contains(&value) {
        let location = SourceLocation { file: file.display().to_string(), line: Some(line) };
        call.context.warn(
            Some(location),
            format_args!("'{name}' is {value}, and is held to the script's range of {least} to {most}"),
        );
    }
    Ok(Some(value.clamp(*least, *most)))
}
