//! `hero.params`.

use super::Vector;
use crate::lua::LuaResult;
use crate::lua::ScriptContext;
use crate::lua::arg::Arg;
use mlua::{Function, IntoLua, Lua, MetaMethod, UserData, UserDataMethods};
use moonrig_core::expr::Value;

/// By the character's index.
pub struct ParamsRef(pub usize);

/// What `mr.slider` gives: a default, and the ends of its slider.
#[derive(Clone, Copy)]
pub struct SliderSpec {
    pub default: f64,
    pub range: (f64, f64),
}

impl UserData for SliderSpec {}

pub(super) fn slider_in(table: &Arg) -> LuaResult<SliderSpec> {
    let options = table.options(&[&["default", "min", "max"]])?;
    let least = options.read("min", Arg::amount)?.unwrap_or(0.0);
    let most = options.need("max")?;
    let range = (least, most.amount()?);
    if range.1 <= least {
        return most.must_be(format_args!("more than 'min', which is {least}"));
    }
    let default = options.read("default", |default| default.within(range.0..=range.1))?;
    Ok(SliderSpec { default: default.unwrap_or(0.0_f64.clamp(range.0, range.1)), range })
}

pub fn to_value(arg: &Arg) -> LuaResult<Value> {
    match (&arg.value, arg.as_vector()) {
        (_, Some(vector)) => Ok(Value::Vector(vector)),
        (mlua::Value::Boolean(boolean), _) => Ok(Value::Bool(*boolean)),
        (mlua::Value::Integer(_) | mlua::Value::Number(_), _) => arg.number().map(Value::Number),
        (mlua::Value::String(_), _) => Ok(Value::Text(arg.text()?.into())),
        _ => arg.must_be("a number, a boolean, a string or a vector"),
    }
}

/// A parameter's value, on its way to Lua.
pub(super) struct ParamValue<'a>(pub &'a Value);

impl IntoLua for ParamValue<'_> {
    fn into_lua(self, lua: &Lua) -> mlua::Result<mlua::Value> {
        match self.0 {
            // A count reads back as it was written, so that "attack" .. count has no ".0".
            Value::Number(number) if number.fract() == 0.0 && number.abs() < 1e9 => lua.pack(*number as i64),
            Value::Number(number) => lua.pack(*number),
            Value::Bool(boolean) => lua.pack(*boolean),
            Value::Text(text) => lua.pack(&**text),
            Value::Vector(vector) => lua.pack(Vector(*vector)),
        }
    }
}

impl ParamsRef {
    fn get(&self, lua: &Lua, name: mlua::Value) -> LuaResult<mlua::Value> {
        let (context, &Self(character)) = (ScriptContext::of(lua)?, self);
        let params = &context.scene.borrow().characters[character].params;
        let index = params.find(&Arg::new(name, "a parameter's name").text()?)?;
        if let Some(reads) = context.running.params_read.borrow_mut().as_mut()
            && !reads.contains(&(character, index))
        {
            reads.push((character, index));
        }
        Ok(lua.pack(ParamValue(&params.values()[index]))?)
    }

    fn set(&self, lua: &Lua, name: mlua::Value, value: mlua::Value) -> LuaResult<()> {
        let (context, &Self(character)) = (ScriptContext::of(lua)?, self);
        let name = Arg::new(name, "a parameter's name").text()?;
        let index = context.scene.borrow().characters[character].params.find(&name)?;
        let value = to_value(&Arg::new(value, format!("parameter '{name}'")))?;
        if let Some(observer) = context.observer_after_loading() {
            observer.on_set_param(lua, &context.scene.borrow(), character, index, &value)?;
        }
        Ok(context.scene.borrow_mut().characters[character].params.set(index, value)?)
    }
}

impl UserData for ParamsRef {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_method(MetaMethod::Index, |lua, params, name| Ok(params.get(lua, name)?));
        methods.add_meta_method(MetaMethod::NewIndex, |lua, params, (name, value)| Ok(params.set(lua, name, value)?));
        methods.add_meta_method(MetaMethod::Pairs, |lua, &Self(character), ()| {
            let params = ScriptContext::of(lua)?.scene.borrow().characters[character].params.clone();
            let table = lua.create_table_from(
                params.defs().iter().map(|def| &*def.name).zip(params.values().iter().map(ParamValue)),
            )?;
            lua.globals().get::<Function>("pairs")?.call::<mlua::MultiValue>(table)
        });
    }
}
