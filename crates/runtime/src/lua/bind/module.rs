//! The `moonrig` module, and the globals `require` and `print`.

use super::quick::{self, Quick, Reply, quick};
use super::sound::SoundRef;
use super::{Binding, Body, Call, CharacterRef, Class, Handle, function, names_of, table_of};
use super::{character, ground, input, params, pose, rotation, vector, view};
use crate::assets::BUNDLED_MODEL;
use crate::lua::arg::Arg;
use crate::lua::options::options;
use crate::lua::sandbox::{caller, compile};
use crate::lua::{LuaResult, Message, ScriptContext, declare};
use mlua::{Function, Lua, Table, Value};
use moonrig_core::error::{Error, bail};
use moonrig_core::scene::{Anchor, Lod};

const MODULE: &str = "moonrig";
const CUTSCENE: &str = "cutscene";
/// The most bytes in a printed line. The rest is dropped.
const LONGEST_LINE: usize = 10_000;

options! {
    /// The options of `mr.lod`.
    LOD as "LodOptions" {
        /// The character, or the point in world space, from which distances are measured.
        around: Raw("mr.Character|mr.Vector") in "m";
        /// Each multiple of this distance adds one tick between a character's poses.
        distance: Number(1e-3..=1e9) in "m" = 15.0;
        /// The longest interval between a character's poses.
        slowest: Whole(1.0..=1000.0) in "ticks" = 4;
    }
}

const FUNCTIONS: &[Binding] = &[
    ("character", declare::character),
    ("cutscene", cutscene),
    ("find", find),
    ("hud", super::hud::hud),
    ("load", load),
    ("lod", lod),
    ("model", declare::model),
    ("sheet", super::sheet::sheet),
    ("slider", params::slider),
    ("sound", super::sound::sound),
    ("task", task),
    ("trigger", params::trigger),
    ("tunable", params::tunable),
];
const QUICK_FUNCTIONS: &[Quick] = &[
    quick("time", |call| Ok(Reply::Number(call.context().scene().time()))),
    vector::VEC3,
    rotation::LOOK_ROTATION,
    rotation::ROTATION,
    rotation::ROTATION_BETWEEN,
];

/// Gives a VM the `moonrig` module, the classes of its objects, `require` and `print`.
pub fn install(lua: &Lua) -> LuaResult<()> {
    quick::install(lua)?;
    let module = table_of(lua, FUNCTIONS)?;
    quick::add_to(lua, &module, QUICK_FUNCTIONS)?;
    let helpers = (
        function(lua, &("wait", ticks_to_wait))?,
        module.get::<Function>("time")?,
        function(lua, &("wait_for", super::sound::time_to_word))?,
    );
    let prelude: Table = compile(lua, "=moonrig", include_bytes!("../prelude.lua"), None)?.call(helpers)?;
    module.set("bundled", BUNDLED_MODEL)?;
    for name in ["wait", "wait_until"] {
        module.set(name, prelude.get::<Function>(name)?)?;
    }
    let submodules: [(&str, &[Binding], &[Quick], Body); 4] = [
        ("input", input::FUNCTIONS, input::QUICK_FUNCTIONS, |call| unknown_field(call, "mr.input field", &[])),
        ("draw", view::DRAW, &[], |call| unknown_field(call, "mr.draw field", &[])),
        ("ground", ground::FUNCTIONS, ground::QUICK_FUNCTIONS, |call| unknown_field(call, "mr.ground field", &[])),
        ("camera", view::CAMERA, &[], |call| unknown_field(call, "mr.camera field", &[])),
    ];
    for (name, functions, quick_functions, unknown) in submodules {
        let submodule = table_of(lua, functions)?;
        quick::add_to(lua, &submodule, quick_functions)?;
        module.set(name, sealed(lua, submodule, unknown, unknown)?)?;
    }
    let helpers = (
        function(lua, &("cutscene", track))?,
        function(lua, &("cue", wake_track))?,
        module.get::<Value>("wait_until")?,
        module.get::<Value>("time")?,
    );
    let cutscene: Function = compile(lua, "=moonrig", include_bytes!("../cutscene.lua"), None)?.call(helpers)?;
    lua.set_named_registry_value(CUTSCENE, cutscene)?;
    ScriptContext::of(lua)?.host.tools.extend_lua(lua, &module)?;
    lua.set_named_registry_value(MODULE, sealed(lua, module, get, set)?)?;
    character::install(lua)?.set("wait", prelude.get::<Function>("wait_for_layer")?)?;
    let handle = Handle::add_class(lua)?;
    handle.set("wait", prelude.get::<Function>("wait_for_handle")?)?;
    handle.set("wait_for", prelude.get::<Function>("wait_for_word")?)?;
    super::SheetRef::add_class(lua)?;
    for install in [params::install, pose::install, rotation::install, vector::install] {
        install(lua)?;
    }
    SoundRef::add_class(lua)?;
    super::RagdollRef::add_class(lua)?;
    super::PieceRef::add_class(lua)?;
    lua.globals().set("require", function(lua, &("require", require))?)?;
    lua.globals().set("print", function(lua, &("print", print))?)?;
    Ok(())
}

/// Sends reads and writes of the keys that a table lacks to `get` and `set`.
fn sealed(lua: &Lua, table: Table, get: Body, set: Body) -> LuaResult<Table> {
    table.set_metatable(Some(table_of(lua, &[("__index", get), ("__newindex", set)])?))?;
    Ok(table)
}

fn unknown_field(call: &Call, kind: &str, more: &[&str]) -> LuaResult<Value> {
    let names = call.arg(0, "").value.as_table().map(|table| names_of(table, more)).transpose()?;
    Err(Error::unknown(kind, &call.arg(1, "a field's name").text()?, names.unwrap_or_default()).into())
}

fn get(call: &Call) -> LuaResult<Value> {
    match call.arg(1, "a field's name").text()?.as_str() {
        "state" => call.give(call.context.state.borrow().clone()),
        "update" => {
            let file = caller(call.lua).file;
            let updates = &call.context.callbacks.borrow().updates;
            call.give(updates.iter().find(|(location, _)| location.file == file).map(|(_, update)| update.clone()))
        }
        name @ ("test" | "expect" | "watch") => bail!("mr.{name} is for tests, and a game's runtime does not have it"),
        _ => unknown_field(call, "mr field", &["state", "update"]),
    }
}

fn set(call: &Call) -> LuaResult<Value> {
    match call.arg(1, "a field's name").text()?.as_str() {
        "state" => {
            let state = call.arg(2, "mr.state");
            let Some(table) = state.value.as_table() else { return state.must_be("a table") };
            call.context.state.replace(table.clone());
        }
        "update" => {
            let location = caller(call.lua);
            let update = call.arg(2, "mr.update").function()?;
            let updates = &mut call.context.callbacks.borrow_mut().updates;
            match updates.iter_mut().find(|(other, _)| other.file == location.file) {
                Some((first, _)) if call.context.running.is_top_level.get() => {
                    bail!("a file can define one mr.update, and this one has another at {first}")
                }
                Some(earlier) => *earlier = (location, update),
                None => updates.push((location, update)),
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
        if index > 0 {
            line.push('\t');
        }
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
    let lod = call.table(0, "the options").given().map(|table| read_lod(call, &table)).transpose()?;
    call.context.scene.borrow_mut().lod = lod;
    Ok(Value::Nil)
}

fn read_lod(call: &Call, table: &Arg) -> LuaResult<Lod> {
    let options = table.options(LOD.table)?;
    let around = options.value(LOD.around)?;
    let around = match around.as_vector() {
        Some(point) => Anchor::Point(point.as_vec3()),
        None => {
            let name = call.context.scene.borrow().characters[CharacterRef::of(&around)?.0].name.clone();
            Anchor::Character(name, Default::default())
        }
    };
    Ok(Lod { around, distance: options.value(LOD.distance)?, slowest: options.value(LOD.slowest)? as u32 })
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

/// Starts a cutscene's track: a task that stops with the one that starts it.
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
