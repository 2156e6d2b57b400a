//! `mr.test`, `mr.expect`, and `mr.watch` with the motion that it gives.

use super::matchers;
use super::script::SharedTests;
use crate::analysis::MotionArtifact;
use crate::testkit::{TestPlan, Watch};
use mlua::{Lua, MetaMethod, Table, UserData, UserDataMethods, Value};
use moonrig_core::error::{Error, bail};
use moonrig_runtime::lua::LuaResult;
use moonrig_runtime::lua::arg::Arg;
use moonrig_runtime::lua::bind::{Call, CharacterRef, Class, function, pack, table_of};
use moonrig_runtime::lua::options::options;
use moonrig_runtime::lua::sandbox::{caller, compile};

const MAX_WATCHES: usize = 256;

options! {
    /// The options of `mr.watch`.
    WATCH as "WatchOptions" {
        /// Joint limits by joint name, which `stays_within_limits` checks.
        limits: Raw("table<string, mr.Limit>") in "degrees", or "none";
    }
}

/// What `mr.watch` returns: an index among the test's watches.
#[derive(Clone, Copy)]
pub struct WatchRef(pub usize);

/// Every table of options that the test framework declares.
#[cfg(test)]
pub fn option_tables() -> Vec<&'static moonrig_runtime::lua::options::OptionTable> {
    [TABLES, super::plan::TABLES, &matchers::TABLES.concat()].concat()
}

/// Adds the test framework to a VM's `moonrig` module.
pub fn install(lua: &Lua, module: &Table) -> LuaResult<()> {
    module.set("test", function(lua, &("test", test))?)?;
    module.set("watch", function(lua, &("watch", watch))?)?;
    let unknown = |_: &Lua, (name, names): (String, Vec<String>)| {
        Err::<(), _>(mlua::Error::external(Error::unknown("expectation", &name, names)))
    };
    let helpers = (
        module,
        function(lua, &("expect", open_expectation))?,
        function(lua, &("expect", close_expectation))?,
        table_of(lua, matchers::MATCHERS)?,
        function(lua, &matchers::IS_IN_STATE)?,
        lua.create_function(unknown)?,
    );
    module.set("expect", compile(lua, "=moonrig", include_bytes!("expect.lua"), None)?.call::<Value>(helpers)?)?;
    WatchRef::add_class(lua).map(drop)
}

fn open_expectation(call: &Call) -> LuaResult<Value> {
    call.give(SharedTests::of(call.lua).map(|tests| tests.0.borrow_mut().open_expectation(caller(call.lua))))
}

fn close_expectation(call: &Call) -> LuaResult<Value> {
    if let (Some(tests), Some(id)) = (SharedTests::of(call.lua), call.arg(0, "").value.as_u64()) {
        tests.0.borrow_mut().unmatched.remove(&id);
    }
    Ok(Value::Nil)
}

fn test(call: &Call) -> LuaResult<Value> {
    let name = call.arg(0, "the test's name").new_name()?;
    let has_options = call.arg(1, "").value.is_table();
    let body = call.arg(1 + usize::from(has_options), "the test").function()?;
    let options = if has_options { call.arg(1, "the test's options") } else { Arg::new(Value::Nil, "") };
    let plan = TestPlan::read(name, caller(call.lua), &options, |path| call.context.resolve(call.lua, None, path))?;
    let Some(tests) = SharedTests::of(call.lua) else { bail!("this is a test; run it with `moonrig test`") };
    let mut tests = tests.0.borrow_mut();
    if tests.thread.is_some() {
        bail!("a test can't declare another");
    }
    if tests.cases.iter().any(|(other, _)| other.name == plan.name) {
        bail!("there is a test named '{}' already", plan.name);
    }
    tests.cases.push((plan, body));
    Ok(Value::Nil)
}

fn watch(call: &Call) -> LuaResult<Value> {
    let CharacterRef(character) = object(&call.arg(0, "what is watched"), "a character")?;
    let options = call.table(1, "the watch's options").options(WATCH.table)?;
    let model = call.context.scene().characters[character].model().clone();
    let limits =
        options.read(WATCH.limits, |limits| moonrig_runtime::lua::declare::limits(limits, &model))?.unwrap_or_default();
    let Some(tests) = SharedTests::of(call.lua) else { bail!("mr.watch is for tests; run this with `moonrig test`") };
    let index = tests.0.borrow().watches.len();
    if index == MAX_WATCHES {
        bail!("a test can have at most {MAX_WATCHES} watches");
    }
    tests.0.borrow_mut().watches.push(Watch::new(character, limits, &call.context.scene()).into());
    call.give(WatchRef(index))
}

/// Converts an argument that must be a `T`, which an error calls `wanted`.
pub(super) fn object<T: moonrig_runtime::lua::Object>(arg: &Arg, wanted: &str) -> LuaResult<T> {
    arg.as_object().map_or_else(|| arg.must_be(wanted), Ok)
}

impl Class for WatchRef {
    const NAME: &str = "motion";
    const FIELDS: &[&str] = &[
        "slide",
        "sink",
        "pops",
        "twist",
        "knee_pops",
        "foot_deviation",
        "mean_foot_deviation",
        "deviation",
        "mean_deviation",
    ];

    fn field(&self, lua: &Lua, key: &str) -> LuaResult<Value> {
        let metrics = &SharedTests::watch(lua, self.0)?.tracker.metrics;
        let list = |pops: &[MotionArtifact]| {
            pack(lua, pops.iter().map(|pop| pop_table(lua, pop)).collect::<LuaResult<Vec<_>>>()?)
        };
        let harm = &metrics.harm;
        match key {
            "slide" => pack(lua, metrics.slide),
            "sink" => pack(lua, metrics.sink),
            "pops" => list(&metrics.pops),
            "twist" => pack(lua, harm.twist.size()),
            "knee_pops" => list(&harm.knee_pops),
            "foot_deviation" => pack(lua, harm.feet.worst.size()),
            "mean_foot_deviation" => pack(lua, harm.feet.mean()),
            "deviation" => pack(lua, harm.body.worst.size()),
            _ => pack(lua, harm.body.mean()),
        }
    }
}

fn pop_table(lua: &Lua, pop: &MotionArtifact) -> LuaResult<Table> {
    let table = lua.create_table_from([("time", pop.time), ("size", pop.size)])?;
    table.set("joint", &*pop.joint)?;
    Ok(table)
}

impl UserData for WatchRef {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
        methods.add_meta_method(MetaMethod::ToString, |_, _, ()| Ok("a watched motion"));
    }
}
