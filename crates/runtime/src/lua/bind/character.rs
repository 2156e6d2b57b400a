//! A character's fields, and the methods that ask about it or set its values.

use super::pack;
use super::params::{ParamsRef, to_value};
use super::vector::joint_table;
use super::{Binding, Call, Class, Vector, parts, playback};
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::context::Handler;
use crate::lua::sandbox::caller;
use crate::lua::{ScriptContext, declare};
use glam::DVec3;
use mlua::{Lua, MetaMethod, UserData, UserDataMethods, Value};
use moonrig_core::error::{Error, bail};
use moonrig_core::scene::{Character, Edit};
use std::sync::Arc;

/// By its index in the scene.
#[derive(Clone, Copy)]
pub struct CharacterRef(pub usize);

const WRITABLE: &[&str] = &["params", "position", "velocity", "yaw", "grounded"];
const DECLARATIONS: &[Binding] = &[
    ("blink", declare::blink),
    ("emotion", declare::emotion),
    ("feet", declare::feet),
    ("glance", declare::glance),
    ("nod", declare::nod),
    ("ik", declare::ik),
    ("layer", declare::layer),
    ("lipsync", declare::lipsync),
    ("look_at", declare::look_at),
    ("modifier", declare::modifier),
    ("ragdoll", declare::ragdoll),
    ("wave", declare::wave),
    ("spring", declare::spring),
    ("jiggle", declare::jiggle),
    ("noise", declare::noise),
    ("driven", declare::driven),
    ("effect", declare::effect),
];
const METHODS: &[Binding] = &[
    ("in_transition", in_transition),
    ("in_window", in_window),
    ("joint", joint),
    ("morph", morph),
    ("mouth", super::sound::mouth),
    ("on", on),
    ("pin", pin),
    ("state", state),
    ("status", status),
    ("teleport", teleport),
    ("unpin", unpin),
];

impl Class for CharacterRef {
    const NAME: &str = "character";
    const FIELDS: &[&str] = &["name", "params", "position", "yaw", "velocity", "forward", "clips", "grounded"];
    const METHODS: &[&[Binding]] = &[DECLARATIONS, METHODS, parts::METHODS, playback::METHODS, super::why::METHODS];

    fn field(&self, lua: &Lua, key: &str) -> LuaResult<Value> {
        let host = ScriptContext::of(lua)?;
        let character = &host.scene.borrow().characters[self.0];
        match key {
            "name" => pack(lua, &*character.name),
            "params" => {
                let known = host.callbacks.borrow().characters[self.0].params.clone();
                let params = known.map_or_else(|| lua.create_userdata(ParamsRef(self.0)), Ok)?;
                host.callbacks.borrow_mut().characters[self.0].params = Some(params.clone());
                pack(lua, params)
            }
            "clips" => pack(lua, character.library.names().collect::<Vec<_>>()),
            "position" => pack(lua, Vector(character.position)),
            "grounded" => pack(lua, character.is_grounded),
            "yaw" => pack(lua, character.yaw),
            "velocity" => pack(lua, Vector(character.velocity)),
            _ => pack(lua, Vector(DVec3::Z.rotate_y(character.yaw.to_radians()))),
        }
    }
}

impl UserData for CharacterRef {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
        methods.add_meta_method(MetaMethod::NewIndex, |lua, this, (key, value)| {
            Ok(this.set(lua, &Arg::new(key, "a field's name").text()?, value)?)
        });
        methods.add_meta_method(MetaMethod::ToString, |lua, this, ()| {
            Ok(format!("character '{}'", ScriptContext::of(lua)?.scene.borrow().characters[this.0].name))
        });
    }
}

impl CharacterRef {
    pub fn of(arg: &Arg) -> LuaResult<Self> {
        let found = arg.value.as_userdata().and_then(|data| data.borrow::<Self>().ok());
        found.map_or_else(|| arg.must_be("a character"), |character| Ok(*character))
    }

    fn set(&self, lua: &Lua, key: &str, value: Value) -> LuaResult<()> {
        let (host, value) = (ScriptContext::of(lua)?, Arg::new(value, format!("'{key}'")));
        if key == "params" {
            let params = lua.create_userdata(ParamsRef(self.0))?;
            return Ok(value
                .entries()?
                .into_iter()
                .try_for_each(|(name, arg)| mlua::ObjectLike::set(&params, name, arg.value))?);
        }
        let character = &mut host.scene.borrow_mut().characters[self.0];
        match key {
            "position" => character.position = value.vector()?,
            "grounded" => character.is_grounded = value.boolean()?,
            "yaw" => character.yaw = value.amount()?,
            "velocity" => character.velocity = value.vector()?,
            _ if Self::FIELDS.contains(&key) => bail!("a character's '{key}' can't be set"),
            _ if character.params.find(key).is_ok() => bail!("'{key}' is a parameter; write .params.{key}"),
            _ => return Err(Error::unknown("character field", key, WRITABLE).into()),
        }
        character.update_root();
        Ok(())
    }
}

impl Call<'_> {
    /// Works on the character that the method was called on. `work` must not run Lua.
    pub fn with_character<T>(&self, work: impl FnOnce(&mut Character) -> LuaResult<T>) -> LuaResult<T> {
        work(&mut self.context.scene.borrow_mut().characters[self.this::<CharacterRef>()?.0])
    }

    /// Asks about the character as it shows.
    fn ask<T>(&self, ask: impl FnOnce(&Character) -> LuaResult<T>) -> LuaResult<T> {
        let scene = self.context.scene.borrow();
        scene.characters[self.this::<CharacterRef>()?.0].shown(scene.time(), ask)
    }

    /// The layer that an argument names.
    pub fn layer_name(&self, arg: &Arg) -> LuaResult<Arc<str>> {
        self.with_character(|character| Ok(arg.check(character.graph.layer(&arg.text()?))?.name.clone()))
    }
}

fn state(call: &Call) -> LuaResult<Value> {
    let layer = call.layer_name(&call.arg(1, "the layer's name"))?;
    match call.ask(|character| Ok(character.graph.state(&layer).cloned()))? {
        Some(state) => call.give(&*state),
        None => bail!("layer '{layer}' has no states"),
    }
}

fn in_transition(call: &Call) -> LuaResult<Value> {
    let layer = call.layer_name(&call.arg(1, "the layer's name"))?;
    call.with_character(|character| call.give(character.graph.in_transition(&layer)))
}

fn in_window(call: &Call) -> LuaResult<Value> {
    call.this::<CharacterRef>()?;
    let name = call.arg(1, "the window's name").text()?;
    let is_open = call.with_character(|character| Ok(character.graph.is_window_open(&name)))?;
    if !is_open {
        call.context.check_event(call.this::<CharacterRef>()?.0, &name)?;
    }
    call.give(is_open)
}

/// With no layer, the clips played above all layers.
fn status(call: &Call) -> LuaResult<Value> {
    let layer = call.arg(1, "the layer's name").given().map_or(Ok("".into()), |layer| call.layer_name(&layer))?;
    let (status, view) = call.ask(|character| {
        Ok((
            character.status(character.graph.find_layer(&layer).unwrap_or(moonrig_core::graph::LayerId::TOP)),
            character.graph.views().find(|view| view.name == layer),
        ))
    })?;
    let (table, clips) = (call.lua.create_table()?, call.lua.create_table()?);
    for (name, weight, phase) in view.iter().flat_map(|view| &view.clips) {
        clips.push(call.lua.create_table_from([
            ("name", call.give(&**name)?),
            ("weight", call.give(*weight)?),
            ("phase", call.give(*phase)?),
        ])?)?;
    }
    table.set("clips", clips)?;
    table.set("weight", view.map_or(1.0, |view| view.weight))?;
    table.set("state_time", status.state_time)?;
    table.set("phase", status.phase)?;
    table.set("finished", status.finished)?;
    call.give(table)
}

fn joint(call: &Call) -> LuaResult<Value> {
    call.ask(|character| {
        joint_table(call.lua, character.joint(character.model().joint(&call.arg(1, "the joint's name").text()?)?))
    })
}

fn morph(call: &Call) -> LuaResult<Value> {
    if call.arg(2, "").given().is_some() {
        bail!("this only reads a weight; to set one, use pose:set_morph in a modifier");
    }
    call.ask(|character| {
        let morph = character.model().morphs(&call.arg(1, "the morph's name").text()?)?[0];
        call.give(character.model().avatar.shown_weight(&character.pose, morph))
    })
}

fn on(call: &Call) -> LuaResult<Value> {
    let CharacterRef(index) = call.this()?;
    let event: Arc<str> = call.arg(1, "the event's name").new_name()?.into();
    let function = call.arg(2, "the handler").function()?;
    call.context.callbacks.borrow_mut().unchecked.push((index, event.clone(), caller(call.lua)));
    call.context.callbacks.borrow_mut().characters[index].handlers.push(Handler { event, state: None, function });
    Ok(Value::Nil)
}

fn pin(call: &Call) -> LuaResult<Value> {
    let name = call.arg(1, "the parameter's name").text()?;
    let value = Some(to_value(&call.arg(2, &format!("parameter '{name}'")))?);
    edit(call, Edit::Pin { param: name.into(), value })
}

fn unpin(call: &Call) -> LuaResult<Value> {
    edit(call, Edit::Pin { param: call.arg(1, "the parameter's name").text()?.into(), value: None })
}

pub(super) fn edit(call: &Call, edit: Edit) -> LuaResult<Value> {
    call.with_character(|character| Ok(edit.apply(character)?))?;
    call.context.note_edit(call.this::<CharacterRef>()?.0, edit);
    Ok(Value::Nil)
}

fn teleport(call: &Call) -> LuaResult<Value> {
    call.with_character(|character| {
        let position = call.arg(1, "the position").vector()?;
        character.yaw = call.arg(2, "the yaw").given().map_or(Ok(character.yaw), |yaw| yaw.amount())?;
        (character.position, character.teleport_count) = (position, character.teleport_count.wrapping_add(1));
        character.update_root();
        Ok(Value::Nil)
    })
}
