//! What scripts see: the `moonrig` module and its objects. Each is a table of names and functions, which also gives the
//! choices when a name is mistyped.

mod character;
mod controller;
mod ground;
mod hud;
mod input;
mod ledge;
mod matching;
mod module;
mod params;
mod piece;
mod play_camera;
mod playback;
mod pose;
mod quick;
mod ragdoll;
mod rotation;
mod sheet;
mod socket;
mod sound;
mod vector;
mod view;

pub use character::CharacterRef;
pub(super) use ground::adds_piece;
pub use module::install;
pub(super) use params::{ParamsRef, SliderSpec, TriggerSpec, to_value};
pub use piece::PieceRef;
pub use playback::Handle;
pub use pose::PoseRef;
pub use quick::Quick;
pub use ragdoll::RagdollRef;
pub use rotation::Rotation;
pub use sheet::SheetRef;
pub use sound::SoundRef;
pub use vector::Vector;

use super::arg::Arg;
use super::locate::TableLocation;
use super::options::OptionTable;
use super::sandbox::{caller, check_nesting};
use super::{Object, ScriptContext};
use crate::lua::LuaResult;
use mlua::{Function, IntoLua, Lua, MultiValue, Table, Value};
use moonrig_core::error::{Error, bail};
use moonrig_core::graph::LayerId;
use moonrig_core::scene::Character;

/// Each file's tables of options.
pub(super) const TABLES: &[&[&OptionTable]] = &[
    ground::TABLES,
    ledge::TABLES,
    module::TABLES,
    params::TABLES,
    play_camera::TABLES,
    playback::TABLES,
    ragdoll::TABLES,
    sheet::TABLES,
    socket::TABLES,
    sound::TABLES,
    view::TABLES,
];

/// A function that scripts can call, with its name in Lua.
pub type Binding = (&'static str, Body);
/// What a binding does when it is called.
pub type Body = fn(&Call) -> LuaResult<Value>;

/// One call from Lua.
pub struct Call<'a> {
    /// The VM that is calling.
    pub lua: &'a Lua,
    /// That VM's scene and state.
    pub context: &'a ScriptContext,
    /// The function's name in Lua.
    pub name: &'static str,
    values: MultiValue,
    /// The argument that has been noted for an editor. A function may ask for its table more than once.
    noted: std::cell::Cell<Option<usize>>,
}

impl Call<'_> {
    /// The argument at `index`, counted from 0, where a method's object is the first. `name` is what errors call it.
    pub fn arg(&self, index: usize, name: &str) -> Arg {
        Arg::new(self.values.get(index).cloned().unwrap_or_default(), name)
    }

    /// The call's last argument, as a table whose fields know their lines in the script.
    pub fn table(&self, index: usize, name: &str) -> Arg {
        let location = caller(self.lua);
        let source = self.context.sources.borrow().named(&location.file).cloned();
        let table = source.zip(location.line).map(|(source, line)| TableLocation::of_call(source, line, self.name));
        if self.context.host.tools.is_editor() && self.noted.replace(Some(index)) != Some(index) {
            self.context.declared.note(self, location, index);
        }
        Arg { location: table.unwrap_or_default(), ..self.arg(index, name) }
    }

    /// The object that a method was called on.
    pub fn this<T: Object>(&self) -> LuaResult<T> {
        match self.values.front().and_then(T::of_value) {
            Some(this) => Ok(this),
            None => bail!("call it with a colon, as in :{}(...)", self.name),
        }
    }

    /// Works on the character that the method was called on. `work` must not run Lua.
    pub fn with_character<T>(&self, work: impl FnOnce(&mut Character) -> LuaResult<T>) -> LuaResult<T> {
        work(&mut self.context.scene.borrow_mut().characters[self.this::<CharacterRef>()?.0])
    }

    /// Finds the layer that an argument names, on the character that the method was called on.
    fn layer(&self, arg: &Arg) -> LuaResult<LayerId> {
        self.with_character(|character| arg.check(character.graph.find_layer(&arg.text()?)))
    }

    /// Converts the call's result for Lua.
    pub fn give(&self, value: impl IntoLua) -> LuaResult<Value> {
        pack(self.lua, value)
    }

    /// Spells out the call, so that a hot reload can tell whether the last load made it too.
    fn signature(&self, subject: &str) -> LuaResult<String> {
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
    let run = move |lua: &Lua, values| {
        body(&Call { lua, context: &*ScriptContext::of(lua)?, name, values, noted: None.into() })
    };
    Ok(lua.create_function(move |lua, values| {
        check_nesting(lua)?;
        Ok(run(lua, values)?)
    })?)
}

/// Makes a Lua table of functions from bindings.
pub fn table_of(lua: &Lua, bindings: &[Binding]) -> LuaResult<Table> {
    let functions = bindings.iter().map(|binding| Ok((binding.0, function(lua, binding)?)));
    Ok(lua.create_table_from(functions.collect::<LuaResult<Vec<_>>>()?)?)
}

/// A type of object whose methods are bindings.
pub trait Class: Object + 'static {
    /// What errors call it, and the key of its methods in the registry.
    const NAME: &str;
    /// The names of its fields.
    const FIELDS: &[&str];
    /// Its methods, in any number of lists.
    const METHODS: &[&[Binding]] = &[];
    /// Its methods that scripts call in every tick.
    const QUICK_METHODS: &[&[Quick]] = &[];
    /// [`Self::index`] as a binding.
    const INDEX: Binding =
        ("__index", |call| Ok(Self::index(call.lua, (call.arg(0, "").value, call.arg(1, "").value))?));

    /// Reads a field that no quick `__index` reads. `key` is one of [`Self::FIELDS`].
    fn field(&self, _lua: &Lua, _key: &str) -> LuaResult<Value> {
        Ok(Value::Nil)
    }

    /// Registers the methods with a VM, and returns their table.
    fn add_class(lua: &Lua) -> LuaResult<Table> {
        let methods = table_of(lua, &Self::METHODS.concat())?;
        quick::add_to(lua, &methods, &Self::QUICK_METHODS.concat())?;
        lua.set_named_registry_value(Self::NAME, &methods)?;
        Ok(methods)
    }

    /// The `__index` metamethod: finds a method or a field, or suggests the nearest name.
    fn index(lua: &Lua, (object, key): (Value, Value)) -> mlua::Result<Value> {
        let methods: Table = lua.named_registry_value(Self::NAME)?;
        let method: Value = methods.raw_get(&key)?;
        if !method.is_nil() {
            return Ok(method);
        }
        let key = Arg::new(key, "a field's name").text()?;
        if let Some(object) = Self::of_value(&object)
            && Self::FIELDS.contains(&key.as_str())
        {
            return Ok(object.field(lua, &key)?);
        }
        let kind = format!("{} field", Self::NAME);
        Err(mlua::Error::external(Error::unknown(&kind, &key, names_of(&methods, Self::FIELDS)?)))
    }
}

/// A table's keys together with `more`, sorted.
pub fn names_of(table: &Table, more: &[&str]) -> LuaResult<Vec<String>> {
    let mut names = table.pairs::<String, Value>().map(|pair| Ok(pair?.0)).collect::<LuaResult<Vec<_>>>()?;
    names.extend(more.iter().map(|name| name.to_string()));
    names.sort();
    Ok(names)
}
