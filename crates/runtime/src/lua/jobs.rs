//! What a script has started and can wait for or stop: played clips, sounds and tasks.

use super::ScriptContext;
use super::arg::describe;
use super::sandbox::sorted_pairs;
use crate::lua::LuaResult;
use mlua::Value;
use moonrig_core::graph::Reason;
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Job {
    Play {
        character: Arc<str>,
        id: u64,
    },
    Voice(u64),
    Task(u64),
    /// The camera's, until it is there.
    Shot(u64),
}

/// Why a job ended, once it has.
pub type Outcome = Rc<Cell<Option<Reason>>>;

/// Something that a top level did, in words, with what it started.
pub type Action = (String, Option<Job>);

#[derive(Default)]
pub struct Jobs {
    running: HashMap<Job, Weak<Cell<Option<Reason>>>>,
    /// What this load's top level did.
    pub actions: Vec<Action>,
    /// What the last load's did and this one's has not repeated.
    pub unrepeated: Vec<Action>,
}

impl Jobs {
    /// For a reload, which takes over the jobs that are running.
    pub fn inherit(old: &Jobs) -> Self {
        let carried = old.running.keys().filter(|job| !matches!(job, Job::Task(_)));
        Self {
            running: carried.map(|job| (job.clone(), Weak::new())).collect(),
            actions: Vec::new(),
            unrepeated: old.actions.clone(),
        }
    }

    pub fn start(&mut self, job: Job) {
        self.running.entry(job).or_default();
    }

    pub fn is_running(&self, job: &Job) -> bool {
        self.running.contains_key(job)
    }

    pub fn outcome(&mut self, job: &Job) -> Outcome {
        let Some(shared) = self.running.get_mut(job) else { return Rc::new(Cell::new(Some(Reason::Finished))) };
        let outcome = shared.upgrade().unwrap_or_default();
        *shared = Rc::downgrade(&outcome);
        outcome
    }

    pub fn end(&mut self, job: &Job, reason: Reason) {
        if let Some(outcome) = self.running.remove(job).and_then(|outcome| outcome.upgrade()) {
            outcome.set(Some(reason));
        }
    }
}

impl ScriptContext {
    /// Does something that has a lasting effect. At the top level it is skipped if the last load did just the same.
    pub fn act(
        &self,
        words: impl FnOnce() -> LuaResult<String>,
        start: impl FnOnce() -> LuaResult<Option<Job>>,
    ) -> LuaResult<Option<Job>> {
        let words = self.loading.get().then(words).transpose()?;
        let repeated = words.as_ref().and_then(|words| {
            let unrepeated = &mut self.jobs.borrow_mut().unrepeated;
            unrepeated.iter().position(|(other, _)| other == words).map(|index| unrepeated.swap_remove(index).1)
        });
        let job = match repeated {
            Some(job) => job,
            None => start()?.inspect(|job| {
                self.jobs.borrow_mut().start(job.clone());
                self.tasks.borrow_mut().adopt(job, &self.jobs.borrow());
            }),
        };
        self.jobs.borrow_mut().actions.extend(words.map(|words| (words, job.clone())));
        Ok(job)
    }

    pub fn stop(&self, job: &Job, reason: Reason) {
        match job {
            // The graph reports the end, on the next tick.
            Job::Play { character, id } => {
                if let Some(character) = self.scene.borrow_mut().characters.get_mut(character) {
                    return character.graph.stop(*id, reason);
                }
            }
            Job::Voice(id) => self.scene.borrow_mut().voices.stop(*id),
            Job::Shot(id) => match &mut self.scene.borrow_mut().camera {
                camera if camera.id != *id => {}
                camera if reason == Reason::Reloaded => *camera = camera.successor(),
                camera => camera.hold(),
            },
            Job::Task(id) => self.tasks.borrow_mut().stop(*id),
        }
        self.jobs.borrow_mut().end(job, reason);
    }
}

/// A value in words that are the same from one load to the next.
pub fn spell(value: &Value, depth: usize) -> LuaResult<String> {
    match value {
        Value::Table(table) if depth > 0 => {
            let field = |(key, value): &(Value, Value)| Ok(format!("{}={}", spell(key, 0)?, spell(value, depth - 1)?));
            Ok(format!("{{{}}}", sorted_pairs(table)?.iter().map(field).collect::<LuaResult<Vec<_>>>()?.join(",")))
        }
        Value::String(text) => Ok(format!("{:?}", text.to_string_lossy())),
        other => Ok(describe(other)),
    }
}
