//! What `play`, `say`, `mr.task` and the camera return.

use super::pack;
use super::{Binding, Class};
use crate::lua::LuaResult;
use crate::lua::ScriptContext;
use crate::lua::jobs::{Job, Outcome};
use mlua::{Lua, MetaMethod, UserData, UserDataMethods, Value};
use moonrig_core::graph::Reason;

#[derive(Clone)]
pub struct Handle {
    job: Job,
    outcome: Outcome,
}

impl Handle {
    pub fn new(host: &ScriptContext, job: Job) -> Self {
        Self { outcome: host.jobs.borrow_mut().outcome(&job), job }
    }
}

impl Class for Handle {
    const NAME: &str = "handle";
    const FIELDS: &[&str] = &["id", "playing", "reason"];
    const METHODS: &[&[Binding]] = &[&[("stop", |call| {
        call.context.stop(&call.this::<Handle>()?.job, Reason::Interrupted);
        Ok(Value::Nil)
    })]];

    fn field(&self, lua: &Lua, key: &str) -> LuaResult<Value> {
        let (Job::Play { id, .. } | Job::Voice(id) | Job::Task(id) | Job::Shot(id)) = self.job;
        match key {
            "id" => pack(lua, id),
            "playing" => pack(lua, self.outcome.get().is_none()),
            _ => pack(lua, self.outcome.get().map(Reason::name)),
        }
    }
}

impl UserData for Handle {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
    }
}
