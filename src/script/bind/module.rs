//! The `moonrig` module, and the globals `require` and `print`.

use super::handle::Handle;
use super::params;
use super::sound::SoundRef;
use super::vector::{Rotation, Vector};
use super::{Binding, Call, CharacterRef, Class, PoseRef, function, names_of, table_of};
use crate::error::{Error, bail};
use crate::scene::{Anchor, Lod};
use crate::script::arg::Arg;
use crate::script::sandbox::{caller, compile};
use crate::script::{Message, ScriptContext, declare};
use glam::DVec3;
use mlua::{Function, Lua, Result, Table, UserData, Value};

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
    ("test", super::watch::test),
    ("time", |call| call.give(call.context.scene.borrow().time())),
    ("trigger", trigger),
    ("tunable", super::tunable::tunable),
    ("vec3", vec3),
    ("watch", super::watch::watch),
];

pub fn install(lua: &Lua) -> Result<()> {
    let module = table_of(lua, FUNCTIONS)?;
    let helpers = (
        function(lua, &("wait", ticks_to_wait))?,
        module.get::<Function>("time")?,
        function(lua, &("expect", open_expectation))?,
        function(lua, &("expect", close_expectation))?,
        table_of(lua, super::judge::MATCHERS)?,
        function(lua, &super::judge::IS_IN_STATE)?,
    );
    let prelude: Table = compile(lua, "=moonrig", include_bytes!("../prelude.lua"), None)?.call(helpers)?;
    module.set("bundled", crate::import::files::BUNDLED_MODEL)?;
    let unknown = |_: &Lua, (name, names): (String, Vec<String>)| {
        Err::<(), _>(Error::unknown("expectation", &name, names).into())
    };
    module.set("expect", prelude.get::<Function>("expecter")?.call::<Function>(lua.create_function(unknown)?)?)?;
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
    lua.set_named_registry_value(MODULE, sealed(lua, module, ("__index", get), ("__newindex", set))?)?;
    CharacterRef::add_class(lua)?.set("wait", prelude.get::<Function>("wait_for_layer")?)?;
    Handle::add_class(lua)?.set("wait", prelude.get::<Function>("wait_for_handle")?)?;
    for add_class in [PoseRef::add_class, Rotation::add_class, SoundRef::add_class, Vector::add_class] {
        add_class(lua)?;
    }
    super::watch::WatchRef::add_class(lua)?;
    super::RagdollRef::add_class(lua)?;
    lua.globals().set("require", function(lua, &("require", require))?)?;
    lua.globals().set("print", function(lua, &("print", print))?)
}

fn sealed(lua: &Lua, table: Table, index: Binding, new_index: Binding) -> Result<Table> {
    table.set_metatable(Some(table_of(lua, &[index, new_index])?))?;
    Ok(table)
}

fn unknown_field(call: &Call, kind: &str, more: &[&str]) -> Result<Value> {
    let names = call.arg(0, "").value.as_table().map(|table| names_of(table, more)).transpose()?;
    Err(Error::unknown(kind, &call.arg(1, "a field's name").text()?, names.unwrap_or_default()).into())
}

fn unknown_input(call: &Call) -> Result<Value> {
    unknown_field(call, "mr.input field", &[])
}

fn unknown_draw(call: &Call) -> Result<Value> {
    unknown_field(call, "mr.draw field", &[])
}

fn unknown_ground(call: &Call) -> Result<Value> {
    unknown_field(call, "mr.ground field", &[])
}

fn unknown_camera(call: &Call) -> Result<Value> {
    unknown_field(call, "mr.camera field", &[])
}

fn get(call: &Call) -> Result<Value> {
    match call.arg(1, "a field's name").text()?.as_str() {
        "state" => call.give(call.context.state.borrow().clone()),
        "update" => {
            let file = caller(call.lua).file;
            call.give(
                call.context
                    .updates
                    .borrow()
                    .iter()
                    .find(|(place, _)| place.file == file)
                    .map(|(_, update)| update.clone()),
            )
        }
        _ => unknown_field(call, "mr field", &["state", "update"]),
    }
}

fn set(call: &Call) -> Result<Value> {
    match (call.arg(1, "a field's name").text()?.as_str(), call.arg(2, "mr.state")) {
        ("state", state) => drop(
            call.context.state.replace(state.value.as_table().cloned().map_or_else(|| state.must_be("a table"), Ok)?),
        ),
        ("update", _) => {
            let (place, update) = (caller(call.lua), call.arg(2, "mr.update").function()?);
            let mut updates = call.context.updates.borrow_mut();
            match updates.iter_mut().find(|(other, _)| other.file == place.file) {
                Some((first, _)) if call.context.loading.get() => {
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

fn require(call: &Call) -> Result<Value> {
    match call.arg(0, "a module's name").new_name()?.as_str() {
        MODULE => call.lua.named_registry_value(MODULE),
        name => call.context.require(call.lua, name),
    }
}

fn print(call: &Call) -> Result<Value> {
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

fn find(call: &Call) -> Result<Value> {
    let index = call.context.scene.borrow().find(&call.arg(0, "the character's name").text()?)?;
    call.give(call.context.hooks.borrow()[index].object.clone())
}

fn load(call: &Call) -> Result<Value> {
    let path = call.context.resolve(call.lua, None, &call.arg(0, "the script's path").text()?);
    call.context.note_test_script(&path);
    let was_loading = call.context.loading.replace(true);
    let result = call.context.run_file(call.lua, &path);
    call.context.loading.set(was_loading);
    if !was_loading && result.is_ok() {
        call.context.check_handlers()?;
    }
    result
}

/// With no table, every character is posed each tick again.
fn lod(call: &Call) -> Result<Value> {
    let read = |table: Arg| {
        let options = table.options(&[&["around", "distance", "slowest"]])?;
        let around = options.need("around")?;
        let of_character = |CharacterRef(index)| Anchor::Character {
            name: call.context.scene.borrow().characters[index].name.clone(),
            joint: None,
            offset: Default::default(),
        };
        Ok::<_, mlua::Error>(Lod {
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

fn task(call: &Call) -> Result<Value> {
    let (name, body) = (call.arg(0, "the task's name").new_name()?, call.arg(1, "the task").function()?);
    call.give(Handle::new(call.context, call.context.start_task(call.lua, name, body.clone(), &[body])?))
}

fn cutscene(call: &Call) -> Result<Value> {
    let (name, tracks) = (call.arg(0, "the cutscene's name").new_name()?, call.table(1, "the tracks"));
    let written: Vec<Function> = tracks.entries()?.iter().map(|(_, track)| track.function()).collect::<Result<_>>()?;
    let body = call.lua.named_registry_value::<Function>(CUTSCENE)?.call((name.as_str(), tracks.value))?;
    call.give(Handle::new(call.context, call.context.start_task(call.lua, name, body, &written)?))
}

/// A task that stops with the one that starts it.
fn track(call: &Call) -> Result<Value> {
    let handle = task(call)?;
    call.context.tasks.borrow_mut().tie_last_to_current();
    Ok(handle)
}

fn wake_track(call: &Call) -> Result<Value> {
    if let Some(id) = call.arg(0, "").value.as_u64() {
        call.context.tasks.borrow_mut().wake(id);
    }
    Ok(Value::Nil)
}

fn open_expectation(call: &Call) -> Result<Value> {
    call.give(call.context.tests.borrow_mut().as_mut().map(|tests| tests.open_expectation(caller(call.lua))))
}

fn close_expectation(call: &Call) -> Result<Value> {
    if let (Some(tests), Some(id)) = (&mut *call.context.tests.borrow_mut(), call.arg(0, "").value.as_u64()) {
        tests.unasked.remove(&id);
    }
    Ok(Value::Nil)
}

fn trigger(call: &Call) -> Result<Value> {
    let options = call.table(0, "a trigger's options").options(&[&["buffer"]])?;
    call.give(TriggerSpec(options.read("buffer", Arg::seconds)?.unwrap_or(0.0)))
}

fn vec3(call: &Call) -> Result<Value> {
    let part = |index, name| if call.values.is_empty() { Ok(0.0) } else { call.arg(index, name).amount() };
    call.give(Vector(DVec3::new(part(0, "a vector's x")?, part(1, "a vector's y")?, part(2, "a vector's z")?)))
}

fn ticks_to_wait(call: &Call) -> Result<Value> {
    let ScriptContext { tasks, tests, scene, .. } = call.context;
    let running = Some(call.lua.current_thread());
    if tasks.borrow().current_thread() != running.as_ref()
        && tests.borrow().as_ref().is_none_or(|tests| tests.thread != running)
    {
        bail!("only a task can wait; put this inside mr.task(\"name\", function() ... end)");
    }
    if call.context.loading.get() {
        bail!("a file's top level can't wait; put this inside mr.task(\"name\", function() ... end)");
    }
    call.context.note_test_wait(|| caller(call.lua));
    let seconds = match call.arg(0, "the seconds to wait") {
        Arg { value: Value::Nil, .. } => 0.0,
        Arg { value: Value::Number(f64::INFINITY), .. } => f64::INFINITY,
        seconds => seconds.number()?,
    };
    call.give(((seconds * scene.borrow().rate).round() as i64).max(1))
}
