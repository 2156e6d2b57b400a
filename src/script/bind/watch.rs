//! `mr.test`, and `mr.watch` with the motion that it gives.

use super::{Binding, Call, CharacterRef, Class};
use crate::error::bail;
use crate::scene::Flaw;
use crate::script::ScriptContext;
use crate::script::arg::Arg;
use crate::script::sandbox::caller;
use crate::script::testing::{TestPlan, Watch};
use mlua::{Lua, MetaMethod, Result, Table, UserData, UserDataMethods, Value};

const MAX_WATCHES: usize = 256;

/// By its index among the test's watches.
#[derive(Clone, Copy)]
pub struct WatchRef(pub usize);

pub(super) fn test(call: &Call) -> Result<Value> {
    let name = call.arg(0, "the test's name").new_name()?;
    let has_options = call.arg(1, "").value.is_table();
    let body = call.arg(1 + usize::from(has_options), "the test").function()?;
    let options = if has_options { call.arg(1, "the test's options") } else { Arg::new(Value::Nil, "") };
    let plan = TestPlan::read(name, caller(call.lua), &options, |path| call.context.resolve(call.lua, None, path))?;
    match &mut *call.context.tests.borrow_mut() {
        None => bail!("this is a test; run it with `moonrig test`"),
        Some(tests) if tests.thread.is_some() => bail!("a test can't declare another"),
        Some(tests) if tests.cases.iter().any(|(other, _)| other.name == plan.name) => {
            bail!("there is a test named '{}' already", plan.name)
        }
        Some(tests) => tests.cases.push((plan, body)),
    }
    Ok(Value::Nil)
}

pub(super) fn watch(call: &Call) -> Result<Value> {
    let CharacterRef(character) = object(&call.arg(0, "what is watched"), "a character")?;
    let options = call.table(1, "the watch's options").options(&[&["limits"]])?;
    let model = call.context.scene.borrow().characters[character].model().clone();
    let limits = options.read("limits", |limits| crate::script::declare::limits(limits, &model))?.unwrap_or_default();
    let index = match &mut *call.context.tests.borrow_mut() {
        None => bail!("mr.watch is for tests; run this with `moonrig test`"),
        Some(tests) if tests.watches.len() == MAX_WATCHES => bail!("a test can have at most {MAX_WATCHES} watches"),
        Some(tests) => {
            tests.watches.push(Watch::new(character, limits, &call.context.scene.borrow()).into());
            tests.watches.len() - 1
        }
    };
    call.give(WatchRef(index))
}

pub(super) fn object<T: Copy + 'static>(arg: &Arg, wanted: &str) -> Result<T> {
    let found = arg.value.as_userdata().and_then(|data| data.borrow::<T>().ok()).map(|object| *object);
    found.map_or_else(|| arg.must_be(wanted), Ok)
}

impl Class for WatchRef {
    const NAME: &str = "motion";
    const FIELDS: &[&str] = &["slide", "sink", "pops"];
    const METHODS: &[&[Binding]] = &[];

    fn field(&self, lua: &Lua, key: &str) -> Result<Value> {
        let metrics = &ScriptContext::of(lua)?.watch(self.0)?.meter.metrics;
        match key {
            "slide" => lua.pack(metrics.slide),
            "sink" => lua.pack(metrics.sink),
            _ => lua.pack(metrics.pops.iter().map(|pop| pop_table(lua, pop)).collect::<Result<Vec<_>>>()?),
        }
    }
}

fn pop_table(lua: &Lua, pop: &Flaw) -> Result<Table> {
    let table = lua.create_table_from([("time", pop.time), ("size", pop.size)])?;
    table.set("joint", &*pop.joint).map(|()| table)
}

impl UserData for WatchRef {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
        methods.add_meta_method(MetaMethod::ToString, |_, _, ()| Ok("a watched motion"));
    }
}
