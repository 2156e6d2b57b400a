//! What scripts see: the `moonrig` module and its objects. Each is a table of names and functions, which also gives the
//! choices when a name is mistyped.

mod camera;
mod character;
mod draw;
mod ground;
mod handle;
mod input;
mod module;
mod params;
mod parts;
mod playback;
mod pose;
mod ragdoll;
mod sound;
mod tunable;
mod vector;
mod why;

pub use character::CharacterRef;
pub use draw::color;
pub use handle::Handle;
pub use module::{TriggerSpec, install};
pub use params::{SliderSpec, to_value};
pub use pose::PoseRef;
pub use ragdoll::RagdollRef;
pub use sound::SoundRef;
pub use vector::{Rotation, Vector};

use super::ScriptContext;
use super::arg::Arg;
use super::locate::TableLocation;
use super::sandbox::caller;
use crate::lua::LuaResult;
use mlua::{AnyUserData, Function, IntoLua, Lua, MultiValue, Table, Value};
use moonrig_core::error::{Error, bail};

pub type Binding = (&'static str, fn(&Call) -> LuaResult<Value>);

/// One call from Lua.
pub struct Call<'a> {
    pub lua: &'a Lua,
    pub context: &'a ScriptContext,
    pub name: &'static str,
    values: MultiValue,
}

impl Call<'_> {
    /// Counted from 0; a method's object is the first.
    pub fn arg(&self, index: usize, name: &str) -> Arg {
        Arg::new(self.values.get(index).cloned().unwrap_or_default(), name)
    }

    /// The last argument, a table whose fields know their lines.
    pub fn table(&self, index: usize, name: &str) -> Arg {
        let place = caller(self.lua);
        let source = self.context.sources.borrow().named(&place.file).cloned();
        let spot = source.zip(place.line).map(|(source, line)| TableLocation::of_call(source, line, self.name));
        Arg { location: spot.unwrap_or_default(), ..self.arg(index, name) }
    }

    /// The object that a method was called on.
    pub fn this<T: Clone + 'static>(&self) -> LuaResult<T> {
        match self.values.front().and_then(Value::as_userdata).and_then(|data| data.borrow::<T>().ok()) {
            Some(this) => Ok(this.clone()),
            None => bail!("call it with a colon, as in :{}(...)", self.name),
        }
    }

    pub fn give(&self, value: impl IntoLua) -> LuaResult<Value> {
        pack(self.lua, value)
    }

    /// The call in words, to tell whether the last load made it too.
    pub fn words(&self, subject: &str) -> LuaResult<String> {
        let arguments = self.values.iter().skip(1).map(|value| super::jobs::spell(value, 4));
        Ok(format!("{subject:?}:{}({})", self.name, arguments.collect::<LuaResult<Vec<_>>>()?.join(",")))
    }
}

/// Converts a field's value for Lua.
pub fn pack(lua: &Lua, value: impl IntoLua) -> LuaResult<Value> {
    Ok(value.into_lua(lua)?)
}

/// Makes a binding into a Lua function.
pub fn function(lua: &Lua, &(name, body): &Binding) -> LuaResult<Function> {
    Ok(lua.create_function(move |lua, values| {
        Ok(body(&Call { lua, context: &*ScriptContext::of(lua)?, name, values })?)
    })?)
}

pub fn table_of(lua: &Lua, bindings: &[Binding]) -> LuaResult<Table> {
    let functions = bindings.iter().map(|binding| Ok((binding.0, function(lua, binding)?)));
    Ok(lua.create_table_from(functions.collect::<LuaResult<Vec<_>>>()?)?)
}

/// A type of object whose methods are bindings.
pub trait Class: mlua::UserData + 'static {
    const NAME: &str;
    const FIELDS: &[&str];
    const METHODS: &[&[Binding]];

    /// `key` is one of the fields.
    fn field(&self, lua: &Lua, key: &str) -> LuaResult<Value>;

    fn add_class(lua: &Lua) -> LuaResult<Table> {
        let methods = table_of(lua, &Self::METHODS.concat())?;
        lua.set_named_registry_value(Self::NAME, &methods)?;
        Ok(methods)
    }

    fn index(lua: &Lua, (object, key): (AnyUserData, Value)) -> mlua::Result<Value> {
        let methods: Table = lua.named_registry_value(Self::NAME)?;
        let method: Value = methods.raw_get(&key)?;
        if !method.is_nil() {
            return Ok(method);
        }
        let key = Arg::new(key, "a field's name").text()?;
        if Self::FIELDS.contains(&key.as_str()) {
            return Ok(object.borrow::<Self>()?.field(lua, &key)?);
        }
        let kind = format!("{} field", Self::NAME);
        Err(mlua::Error::external(Error::unknown(&kind, &key, names_of(&methods, Self::FIELDS)?)))
    }
}

/// A table's keys and some more, in a fixed order.
pub fn names_of(table: &Table, more: &[&str]) -> LuaResult<Vec<String>> {
    let mut names = table.pairs::<String, Value>().map(|pair| Ok(pair?.0)).collect::<LuaResult<Vec<_>>>()?;
    names.extend(more.iter().map(|name| name.to_string()));
    names.sort();
    Ok(names)
}
