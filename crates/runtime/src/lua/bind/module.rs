//! The `moonrig` module, and the globals `require` and `print`.

use super::handle::Handle;
use super::params;
use super::sound::SoundRef;
use super::vector::{Rotation, Vector};
use super::{Binding, Call, CharacterRef, Class, PoseRef, function, names_of, table_of};
use crate::assets::BUNDLED_MODEL;
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::sandbox::{caller, compile};
use crate::lua::{Message, ScriptContext, declare};
use glam::DVec3;
use mlua::{Function, Lua, Table, UserData, Value};
use moonrig_core::error::{Error, bail};
use moonrig_core::scene::{Anchor, Lod};

const MODULE: &str = "moonrig";
const CUTSCENE: &str = "cutscene";
/// Bytes. The rest of a printed line is dropped.
const LONGEST_LINE: usize = 10_000;

/// What `mr.trigger` gives: the seconds of its buffer.
#[derive(Clone, Copy)]
pub struct TriggerSpec(pub f64);

impl UserData for TriggerSpec {}

const FUNCTIONS: &[Binding] = &[
    ("character", declare::character),
    ("cutscene", cutscene),
    ("find", find),
    ("load", load),
    ("lod", lod),
    ("model", declare::model),
    ("slider", |call| call.give(params::slider_in(&call.table(0, "a slider's options"))?)),
    ("sound", super::sound::sound),
    ("task", task),
    ("time", |call| call.give(call.context.scene.borrow().time())),
    ("trigger", trigger),
    ("tunable", super::tunable::tunable),
    ("vec3", vec3),
];

pub fn install(lua: &Lua) -> LuaResult<()> {
    let module = table_of(lua, FUNCTIONS)?;
    let helpers = (function(lua, &("wait", ticks_to_wait))?, module.get::<Function>("time")?);
    let prelude: Table = compile(lua, "=moonrig", include_bytes!("../prelude.lua"), None)?.call(helpers)?;
    module.set("bundled", BUNDLED_MODEL)?;
    for name in ["wait", "wait_until"] {
        module.set(name, prelude.get::<Function>(name)?)?;
    }
    module.set(
        "input",
        sealed(
            lua,
            table_of(lua, super::input::FUNCTIONS)?,
            ("__index", unknown_input),
            ("__newindex", unknown_input),
        )?,
    )?;
    let draw = table_of(lua, super::draw::FUNCTIONS)?;
    module.set("draw", sealed(lua, draw, ("__index", unknown_draw), ("__newindex", unknown_draw))?)?;
    let ground = table_of(lua, super::ground::FUNCTIONS)?;
    module.set("ground", sealed(lua, ground, ("__index", unknown_ground), ("__newindex", unknown_ground))?)?;
    let camera = table_of(lua, super::camera::FUNCTIONS)?;
    module.set("camera", sealed(lua, camera, ("__index", unknown_camera), ("__newindex", unknown_camera))?)?;
    let helpers = (
        function(lua, &("cutscene", track))?,
        function(lua, &("cue", wake_track))?,
        module.get::<Value>("wait_until")?,
        module.get::<Value>("time")?,
    );
    let cutscene: Function = compile(lua, "=moonrig", include_bytes!("../cutscene.lua"), None)?.call(helpers)?;
    lua.set_named_registry_value(CUTSCENE, cutscene)?;
    ScriptContext::of(lua)?.host.tools.extend_lua(lua, &module)?;
    lua.set_named_registry_value(MODULE, sealed(lua, module, ("__index", get), ("__newindex", set))?)?;
    CharacterRef::add_class(lua)?.set("wait", prelude.get::<Function>("wait_for_layer")?)?;
    Handle::add_class(lua)?.set("wait", prelude.get::<Function>("wait_for_handle")?)?;
    for add_class in [PoseRef::add_class, Rotation::add_class, SoundRef::add_class, Vector::add_class] {
        add_class(lua)?;
    }
    super::RagdollRef::add_class(lua)?;
    lua.globals().set("require", function(lua, &("require", require))?)?;
    Ok(lua.globals().set("print", function(lua, &("print", print))?)?)
}

fn sealed(lua: &Lua, table: Table, index: Binding, new_index: Binding) -> LuaResult<Table> {
    table.set_metatable(Some(table_of(lua, &[index, new_index])?))?;
    Ok(table)
}

fn unknown_field(call: &Call, kind: &str, more: &[&str]) -> LuaResult<Value> {
    let names = call.arg(0, "").value.as_table().map(|table| names_of(table, more)).transpose()?;
    Err(Error::unknown(kind, &call.arg(1, "a field's name").text()?, names.unwrap_or_default()).into())
}

fn unknown_input(call: &Call) -> LuaResult<Value> {
    unknown_field(call, "mr.input field", &[])
}

fn unknown_draw(call: &Call) -> LuaResult<Value> {
    unknown_field(call, "mr.draw field", &[])
}

fn unknown_ground(call: &Call) -> LuaResult<Value> {
    unknown_field(call, "mr.ground field", &[])
}

fn unknown_camera(call: &Call) -> LuaResult<Value> {
    unknown_field(call, "mr.camera field", &[])
}

fn get(call: &Call) -> LuaResult<Value> {
    match call.arg(1, "a field's name").text()?.as_str() {
        "state" => call.give(call.context.state.borrow().clone()),
        "update" => {
            let file = caller(call.lua).file;
            call.give(
                call.context
                    .callbacks
                    .borrow()
                    .updates
                    .iter()
                    .find(|(place, _)| place.file == file)
                    .map(|(_, update)| update.clone()),
            )
        }
        _ => unknown_field(call, "mr field", &["state", "update"]),
    }
}

fn set(call: &Call) -> LuaResult<Value> {
    match (call.arg(1, "a field's name").text()?.as_str(), call.arg(2, "mr.state")) {
        ("state", state) => drop(
            call.context.state.replace(state.value.as_table().cloned().map_or_else(|| state.must_be("a table"), Ok)?),
        ),
        ("update", _) => {
            let (place, update) = (caller(call.lua), call.arg(2, "mr.update").function()?);
            let updates = &mut call.context.callbacks.borrow_mut().updates;
            match updates.iter_mut().find(|(other, _)| other.file == place.file) {
                Some((first, _)) if call.context.running.is_top_level.get() => {
                    bail!("a file can define one mr.update, and this one has another at {first}")
                }
                Some(own) => *own = (place, update),
                None => updates.push((place, update)),
            }
        }
        _ => return unknown_field(call, "mr field", &["state", "update"]),
    }
    Ok(Value::Nil)
}

fn require(call: &Call) -> LuaResult<Value> {
    match call.arg(0, "a module's name").new_name()?.as_str() {
        MODULE => Ok(call.lua.named_registry_value(MODULE)?),
        name => call.context.require(call.lua, name),
    }
}

fn print(call: &Call) -> LuaResult<Value> {
    let to_string: Function = call.lua.globals().get("tostring")?;
    let mut line = String::new();
    for (index, value) in call.values.iter().enumerate() {
        line.extend((index > 0).then_some('\t'));
        line.push_str(&to_string.call::<mlua::LuaString>(value)?.to_string_lossy());
        line.truncate(line.floor_char_boundary(LONGEST_LINE));
    }
    line.shrink_to_fit();
    call.context.tell(Message::Print(line));
    Ok(Value::Nil)
}

fn find(call: &Call) -> LuaResult<Value> {
    let index = call.context.scene.borrow().find(&call.arg(0, "the character's name").text()?)?;
    call.give(call.context.callbacks.borrow().characters[index].object.clone())
}

fn load(call: &Call) -> LuaResult<Value> {
    let path = call.context.resolve(call.lua, None, &call.arg(0, "the script's path").text()?);
    if let Some(observer) = call.context.observer.get() {
        observer.on_load(&path);
    }
    let was_loading = call.context.running.is_top_level.replace(true);
    let result = call.context.run_file(call.lua, &path);
    call.context.running.is_top_level.set(was_loading);
    if !was_loading && result.is_ok() {
        call.context.check_handlers()?;
    }
    result
}

/// With no table, every character is posed each tick again.
fn lod(call: &Call) -> LuaResult<Value> {
    let read = |table: Arg| {
        let options = table.options(&[&["around", "distance", "slowest"]])?;
        let around = options.need("around")?;
        let of_character = |CharacterRef(index)| Anchor::Character {
            name: call.context.scene.borrow().characters[index].name.clone(),
            joint: None,
            offset: Default::default(),
        };
        LuaResult::Ok(Lod {
            around: around.as_vector().map_or_else(
                || CharacterRef::of(&around).map(of_character),
                |point| Ok(Anchor::Point(point.as_vec3())),
            )?,
            distance: options.read("distance", |distance| distance.within(1e-3..=1e9))?.unwrap_or(15.0),
            slowest: options.read("slowest", |ticks| ticks.whole(1.0..=1000.0))?.unwrap_or(4) as u32,
        })
    };
    let lod = call.table(0, "the options").given().map(read).transpose()?;
    call.context.scene.borrow_mut().lod = lod;
    Ok(Value::Nil)
}

fn task(call: &Call) -> LuaResult<Value> {
    let (name, body) = (call.arg(0, "the task's name").new_name()?, call.arg(1, "the task").function()?);
    call.give(Handle::new(call.context, call.context.start_task(call.lua, name, body.clone(), &[body])?))
}

fn cutscene(call: &Call) -> LuaResult<Value> {
    let (name, tracks) = (call.arg(0, "the cutscene's name").new_name()?, call.table(1, "the tracks"));
    let written: Vec<Function> =
        tracks.entries()?.iter().map(|(_, track)| track.function()).collect::<LuaResult<_>>()?;
    let body = call.lua.named_registry_value::<Function>(CUTSCENE)?.call((name.as_str(), tracks.value))?;
    call.give(Handle::new(call.context, call.context.start_task(call.lua, name, body, &written)?))
}

/// A task that stops with the one that starts it.
fn track(call: &Call) -> LuaResult<Value> {
    let handle = task(call)?;
    call.context.tasks.borrow_mut().tie_last_to_current();
    Ok(handle)
}

fn wake_track(call: &Call) -> LuaResult<Value> {
    if let Some(id) = call.arg(0, "").value.as_u64() {
        call.context.tasks.borrow_mut().wake(id);
    }
    Ok(Value::Nil)
}

fn trigger(call: &Call) -> LuaResult<Value> {
    let options = call.table(0, "a trigger's options").options(&[&["buffer"]])?;
    call.give(TriggerSpec(options.read("buffer", Arg::seconds)?.unwrap_or(0.0)))
}

fn vec3(call: &Call) -> LuaResult<Value> {
    let part = |index, name| if call.values.is_empty() { Ok(0.0) } else { call.arg(index, name).amount() };
    call.give(Vector(DVec3::new(part(0, "a vector's x")?, part(1, "a vector's y")?, part(2, "a vector's z")?)))
}

fn ticks_to_wait(call: &Call) -> LuaResult<Value> {
    let ScriptContext { tasks, scene, .. } = call.context;
    let observer = call.context.observer.get();
    let running = call.lua.current_thread();
    if tasks.borrow().current_thread() != Some(&running)
        && !observer.is_some_and(|observer| observer.may_wait(&running))
    {
        bail!("only a task can wait; put this inside mr.task(\"name\", function() ... end)");
    }
    if call.context.running.is_top_level.get() {
        bail!("a file's top level can't wait; put this inside mr.task(\"name\", function() ... end)");
    }
    if let Some(observer) = observer {
        observer.on_wait(call.lua);
    }
    let seconds = match call.arg(0, "the seconds to wait") {
        Arg { value: Value::Nil, .. } => 0.0,
        Arg { value: Value::Number(f64::INFINITY), .. } => f64::INFINITY,
        seconds => seconds.number()?,
    };
    call.give(((seconds * scene.borrow().rate).round() as i64).max(1))
}
