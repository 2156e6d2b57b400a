//! What `play`, `say`, `mr.task` and the camera return.

use super::{Binding, Class};
use crate::graph::Reason;
use crate::script::ScriptContext;
use crate::script::jobs::{Job, Outcome};
use mlua::{Lua, MetaMethod, Result, UserData, UserDataMethods, Value};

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

    fn field(&self, lua: &Lua, key: &str) -> Result<Value> {
        let (Job::Play { id, .. } | Job::Voice(id) | Job::Task(id) | Job::Shot(id)) = self.job;
        match key {
            "id" => lua.pack(id),
            "playing" => lua.pack(self.outcome.get().is_none()),
            _ => lua.pack(self.outcome.get().map(Reason::name)),
        }
    }
}

impl UserData for Handle {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_meta_function(MetaMethod::Index, Self::index);
    }
}
