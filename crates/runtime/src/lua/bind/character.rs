//! A character's fields, and the methods that ask about it, set its values and hide its meshes.

use super::params::{ParamValue, set_param, to_value};
use super::quick::{Quick, QuickCall, Reply, add_metatable, quick};
use super::vector::joint_reply;
use super::{Binding, Call, Class, controller, ledge, playback, socket};
use crate::lua::arg::Arg;
use crate::lua::context::Handler;
use crate::lua::plain::Plain;
use crate::lua::sandbox::caller;
use crate::lua::{LuaResult, ScriptContext, declare};
use glam::DVec3;
use mlua::{Lua, Table, Value};
use moonrig_core::error::{Error, bail};
use moonrig_core::expr::BodyField;
use moonrig_core::graph::{LayerId, TransitionReport};
use moonrig_core::scene::{Character, Edit, MAX_TIME_SCALE, TimeScale};
use std::sync::Arc;

/// A character as scripts hold it: its index in the scene.
#[derive(Clone, Copy)]
pub struct CharacterRef(pub usize);

const WRITABLE: &[&str] = &["params", "position", "velocity", "yaw", "grounded", "time_scale"];
const DECLARATIONS: &[Binding] = &[
    ("blink", declare::blink),
    ("emotion", declare::emotion),
    ("feet", declare::feet),
    ("converse", declare::converse),
    ("gesture", declare::gesture),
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
    ("clip_length", clip_length),
    ("hide", |call| hide(call, true)),
    ("morph", morph),
    ("mouth", super::sound::mouth),
    ("mute", mute),
    ("on", on),
    ("pin", pin),
    ("show", |call| hide(call, false)),
    ("solo", solo),
    ("teleport", teleport),
    ("unpin", unpin),
    ("why", why),
];
const QUICK_METHODS: &[Quick] = &[
    quick("curve", curve),
    quick("in_transition", in_transition),
    quick("in_window", in_window),
    quick("joint", joint),
    quick("state", state),
    quick("status", status),
];

impl Class for CharacterRef {
    const NAME: &str = "character";
    const FIELDS: &[&str] = &[
        "name",
        "params",
        "position",
        "yaw",
        "velocity",
        "forward",
        "clips",
        "grounded",
        "time_scale",
        "speed",
        "forward_speed",
        "side_speed",
        "vertical_speed",
        "turn_rate",
        "airborne",
        "air_time",
        "landed",
        "landing_speed",
    ];
    const METHODS: &[&[Binding]] =
        &[DECLARATIONS, METHODS, controller::METHODS, ledge::METHODS, playback::METHODS, socket::METHODS];
    const QUICK_METHODS: &[&[Quick]] = &[QUICK_METHODS, controller::QUICK_METHODS];
}

impl CharacterRef {
    /// Converts an argument that must be a character.
    pub fn of(arg: &Arg) -> LuaResult<Self> {
        arg.as_object().map_or_else(|| arg.must_be("a character"), Ok)
    }
}

/// Gives a VM the class of characters, and returns its methods.
pub(super) fn install(lua: &Lua) -> LuaResult<Table> {
    let methods = CharacterRef::add_class(lua)?;
    let ordinary: [Binding; 3] = [
        CharacterRef::INDEX,
        ("__newindex", set_params),
        ("__tostring", |call| {
            call.give(call.with_character(|character| Ok(format!("character '{}'", character.name)))?)
        }),
    ];
    let metamethods = [quick("__index", get), quick("__newindex", set)];
    add_metatable::<CharacterRef, _>(lua, (CharacterRef::NAME, Some(&methods)), &metamethods, &ordinary)?;
    Ok(methods)
}

#[inline]
fn get(call: QuickCall) -> LuaResult<Reply> {
    let (this @ CharacterRef(index), Plain::Text(key)) = (call.this()?, call.arg(1, "").value) else {
        return Ok(Reply::Method);
    };
    let character = &call.context().scene.borrow().characters[index];
    let movement = &character.movement;
    Ok(match key {
        b"params" => Reply::Params(this),
        b"position" => Reply::Vector(movement.position),
        b"yaw" => Reply::Number(movement.yaw),
        b"velocity" => Reply::Vector(movement.velocity),
        b"forward" => Reply::Vector(DVec3::Z.rotate_y(movement.yaw.to_radians())),
        b"clips" => Reply::list(character.library.names().map(|name| Reply::text(&name.into()))),
        b"time_scale" => Reply::Number(character.time_scale.value),
        b"name" => Reply::text(&character.name),
        b"grounded" => Reply::Boolean(movement.body.is_airborne.map_or(movement.is_grounded, |is| !is)),
        _ if let Some(field) = BodyField::named(key) => Reply::of_param(&(field.read)(&movement.body)),
        _ => Reply::Method,
    })
}

#[inline]
fn set(call: QuickCall) -> LuaResult<Reply> {
    call.with_character(|character| {
        let movement = &mut character.movement;
        match call.arg(1, "").value {
            Plain::Text(b"position") => movement.position = call.arg(2, "'position'").vector()?,
            Plain::Text(b"yaw") => movement.yaw = call.arg(2, "'yaw'").amount()?,
            Plain::Text(b"velocity") => {
                movement.velocity = call.vector(2, "'velocity'")?;
                return Ok(Reply::Nil);
            }
            Plain::Text(b"grounded") if movement.controller.is_some() => {
                bail!("with a controller, 'grounded' can't be set; call jump, or set velocity")
            }
            Plain::Text(b"grounded") => movement.is_grounded = call.arg(2, "'grounded'").boolean()?,
            Plain::Text(b"time_scale") => {
                character.time_scale = TimeScale::fixed(call.arg(2, "'time_scale'").within(0.0..=MAX_TIME_SCALE)?);
            }
            Plain::Text(b"params") => return Ok(Reply::PassOn),
            _ => return Err(unwritable(character, &call.arg(1, "a field's name").text()?).into()),
        }
        character.update_root();
        Ok(Reply::Nil)
    })
}

fn unwritable(character: &Character, key: &str) -> Error {
    if character.params.find(key).is_ok() {
        Error::new(format!("'{key}' is a parameter; write .params.{key}"))
    } else if CharacterRef::FIELDS.contains(&key) {
        Error::new(format!("a character's '{key}' can't be set"))
    } else {
        Error::unknown("character field", key, WRITABLE)
    }
}

/// Sets each parameter in a table that is assigned to `params`.
fn set_params(call: &Call) -> LuaResult<Value> {
    let CharacterRef(index) = call.this()?;
    for (name, arg) in call.arg(2, "'params'").entries()? {
        Plain::with(&arg.value, |value| set_param(call.context, || call.lua, index, &name, value))?;
    }
    Ok(Value::Nil)
}

/// Asks about the character that the method was called on, as it is shown now.
fn with_shown<T>(call: &Call, ask: impl FnOnce(&Character) -> LuaResult<T>) -> LuaResult<T> {
    shown(call.context, call.this()?, ask)
}

fn shown<T>(context: &ScriptContext, this: CharacterRef, ask: impl FnOnce(&Character) -> T) -> T {
    let scene = context.scene.borrow();
    scene.characters[this.0].shown(scene.time(), ask)
}

fn state(call: QuickCall) -> LuaResult<Reply> {
    shown(call.context(), call.this()?, |character| {
        let layer = call.arg(1, "the layer's name").text()?;
        match character.graph.active_state(character.graph.find_layer(&layer)?) {
            Some(state) => Ok(Reply::text(state)),
            None => bail!("layer '{layer}' has no states"),
        }
    })
}

fn in_transition(call: QuickCall) -> LuaResult<Reply> {
    call.with_character(|Character { graph, .. }| {
        Ok(Reply::Boolean(graph.is_transitioning(graph.find_layer(&call.arg(1, "the layer's name").text()?)?)))
    })
}

fn in_window(call: QuickCall) -> LuaResult<Reply> {
    let (CharacterRef(index), name) = (call.this()?, call.arg(1, "the window's name").text()?);
    let is_open = call.context().scene().characters[index].graph.is_window_open(&name);
    let is_known = || call.context().callbacks.borrow().characters[index].windows.iter().any(|known| *known == name);
    if !is_open && !is_known() {
        call.context().check_event(index, &name)?;
        call.context().callbacks.borrow_mut().characters[index].windows.push(name.into());
    }
    Ok(Reply::Boolean(is_open))
}

fn curve(call: QuickCall) -> LuaResult<Reply> {
    let (this @ CharacterRef(index), name) = (call.this()?, call.arg(1, "the curve's name").text()?);
    let default = call.arg(2, "the default").given().map_or(Ok(0.0), |default| default.amount())?;
    if call.context().callbacks.borrow().characters[index].curves.iter().all(|known| *known != name) {
        call.context().check_curve(index, &name)?;
        call.context().callbacks.borrow_mut().characters[index].curves.push(name.to_string());
    }
    Ok(Reply::Number(shown(call.context(), this, |character| character.curve(&name, default))))
}

/// The seconds in one lap of a clip at a speed of 1, with the range that it was declared with.
fn clip_length(call: &Call) -> LuaResult<Value> {
    let (builder, name) = (declare::Builder::for_method(call)?, call.arg(1, "the clip's name"));
    call.give(builder.clip(&name.text()?, &Default::default(), &name)?.range.period())
}

/// With no layer, it describes the clips that are played above all layers.
fn status(call: QuickCall) -> LuaResult<Reply> {
    shown(call.context(), call.this()?, |character| {
        let name = call.arg(1, "the layer's name").given();
        let layer = name.map_or(Ok(LayerId::TOP), |name| character.graph.find_layer(&name.text()?))?;
        let (status, view) = (character.status(layer), character.graph.views().find(|view| view.id == layer));
        let clips = view.iter().flat_map(|view| &view.clips).map(|(name, weight, phase)| {
            let (weight, phase) = (Reply::Number((*weight).into()), Reply::Number(*phase));
            Reply::record([(c"name", Reply::text(name)), (c"weight", weight), (c"phase", phase)])
        });
        Ok(Reply::record([
            (c"clips", Reply::list(clips)),
            (c"weight", Reply::Number(view.map_or(1.0, |view| view.weight.into()))),
            (c"state_time", Reply::Number(status.state_time)),
            (c"phase", Reply::Number(status.phase)),
            (c"finished", Reply::Boolean(status.finished)),
        ]))
    })
}

fn joint(call: QuickCall) -> LuaResult<Reply> {
    shown(call.context(), call.this()?, |character| {
        joint_reply(character.joint(character.model().joint(&call.arg(1, "the joint's name").text()?)?))
    })
}

fn morph(call: &Call) -> LuaResult<Value> {
    if call.arg(2, "").given().is_some() {
        bail!("this only reads a weight; to set one, use pose:set_morph in a modifier");
    }
    with_shown(call, |character| {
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

fn edit(call: &Call, edit: Edit) -> LuaResult<Value> {
    call.with_character(|character| Ok(edit.apply(character)?))?;
    call.context.note_edit(call.this::<CharacterRef>()?.0, edit);
    Ok(Value::Nil)
}

fn teleport(call: &Call) -> LuaResult<Value> {
    call.with_character(|character| {
        let position = call.arg(1, "the position").vector()?;
        character.movement.yaw =
            call.arg(2, "the yaw").given().map_or(Ok(character.movement.yaw), |yaw| yaw.amount())?;
        character.movement.position = position;
        character.movement.teleport_count = character.movement.teleport_count.wrapping_add(1);
        character.update_root();
        Ok(Value::Nil)
    })
}

fn mute(call: &Call) -> LuaResult<Value> {
    let muted = call.arg(2, "whether it is muted").given().map_or(Ok(true), |muted| muted.boolean())?;
    edit(call, Edit::Mute { part: call.arg(1, "the name").text()?.into(), muted })
}

fn solo(call: &Call) -> LuaResult<Value> {
    let name = call.arg(1, "the name").given().map(|name| name.text()).transpose()?;
    edit(call, Edit::Solo { part: name.map(Into::into) })
}

fn hide(call: &Call, hide: bool) -> LuaResult<Value> {
    let names = call.arg(1, "the mesh's name").one_or_list()?;
    call.with_character(|character| {
        declare::set_hidden(&mut character.look, &character.library.model, &names, hide)?;
        Ok(Value::Nil)
    })
}

fn why(call: &Call) -> LuaResult<Value> {
    call.this::<CharacterRef>()?;
    let layer = call.layer(&call.arg(1, "the layer's name"))?;
    if call.arg(2, "the state to leave").given().is_none() {
        return call.give(call.with_character(|character| super::matching::why(call.lua, character, layer))?);
    }
    let (from, to) = (call.arg(2, "the state to leave").text()?, call.arg(3, "the state to enter").text()?);
    let (now, dt) = {
        let scene = call.context.scene();
        (scene.time(), scene.dt())
    };
    let reports = call.with_character(|character| Ok(character.why(now, dt, layer, [&from, &to])?))?;
    let lines: Vec<String> = reports.iter().map(TransitionReport::to_string).collect();
    let all = reports.iter().zip(&lines).map(|(report, line)| report_table(call.lua, report, line));
    let nearest = report_table(call.lua, &reports[0], &lines.join("\n"))?;
    nearest.set("all", all.collect::<LuaResult<Vec<_>>>()?)?;
    call.give(nearest)
}

fn report_table(lua: &Lua, report: &TransitionReport, text: &str) -> LuaResult<Table> {
    let (table, values) = (lua.create_table()?, lua.create_table()?);
    for (name, value) in &report.values {
        values.set(&**name, ParamValue(value))?;
    }
    table.set("fired", report.fired())?;
    table.set("reason", report.reason)?;
    table.set("condition", &*report.condition)?;
    table.set("values", values)?;
    with_text(lua, table, text)
}

/// Gives a table the field `text`, which is also what `print` shows for it.
pub(super) fn with_text(lua: &Lua, table: Table, text: &str) -> LuaResult<Table> {
    table.set("text", text)?;
    let spell = lua.create_function(|_, table: Table| table.raw_get::<Value>("text"))?;
    table.set_metatable(Some(lua.create_table_from([("__tostring", spell)])?))?;
    Ok(table)
}
