//! What a script has started and can wait for or stop: played clips, sounds and tasks.

use super::ScriptContext;
use super::arg::describe;
use super::sandbox::sorted_pairs;
use crate::lua::LuaResult;
use mlua::Value;
use moonrig_core::graph::EndReason;
use moonrig_core::scene::Scene;
use std::cell::Cell;
use std::collections::HashMap;
use std::rc::{Rc, Weak};
use std::sync::Arc;

/// Something that a script has started, by its id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Job {
    Play {
        character: Arc<str>,
        id: u64,
    },
    Voice(u64),
    Task(u64),
    /// A camera move, which lasts until the camera is at its shot.
    Shot(u64),
}

/// Why a job ended, once it has.
pub type Outcome = Rc<Cell<Option<EndReason>>>;

/// A call that a top level made, spelled out, with the job that it started.
pub type Action = (String, Option<Job>);

/// The jobs of one load.
#[derive(Clone, Default)]
pub struct Jobs {
    /// Each job that is running, with the outcome that the script's handles to it share.
    running: HashMap<Job, Weak<Cell<Option<EndReason>>>>,
    /// What this load's top level did.
    actions: Vec<Action>,
    /// What the last load's top level did and this one's has not repeated.
    unrepeated: Vec<Action>,
    /// How many playback ids each character had used before this load.
    playbacks: HashMap<Arc<str>, u64>,
}

impl Jobs {
    /// What the next load of `scene` starts with: the jobs that are running, without their handles or any task.
    pub fn successor(&self, scene: &Scene) -> Self {
        let lasting = self.running.keys().filter(|job| !matches!(job, Job::Task(_)));
        let playbacks =
            scene.characters.values().map(|character| (character.name.clone(), character.graph.log.playback_count));
        Self {
            running: lasting.map(|job| (job.clone(), Weak::new())).collect(),
            actions: Vec::new(),
            unrepeated: self.actions.clone(),
            playbacks: playbacks.collect(),
        }
    }

    /// How many playback ids a character had used before this load, so that none is used twice.
    pub fn earlier_playbacks(&self, character: &str) -> u64 {
        self.playbacks.get(character).copied().unwrap_or(0)
    }

    /// The jobs that the last load's top level started with calls that this one has not made.
    pub fn take_unrepeated(&mut self) -> Vec<Job> {
        std::mem::take(&mut self.unrepeated).into_iter().filter_map(|(_, job)| job).collect()
    }

    pub fn start(&mut self, job: Job) {
        self.running.entry(job).or_default();
    }

    pub fn is_running(&self, job: &Job) -> bool {
        self.running.contains_key(job)
    }

    /// A cell that will hold why the job ended. One that is not running has finished.
    pub fn outcome(&mut self, job: &Job) -> Outcome {
        let Some(shared) = self.running.get_mut(job) else { return Rc::new(Cell::new(Some(EndReason::Finished))) };
        let outcome = shared.upgrade().unwrap_or_default();
        *shared = Rc::downgrade(&outcome);
        outcome
    }

    pub fn end(&mut self, job: &Job, reason: EndReason) {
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
        let words = self.running.is_top_level.get().then(words).transpose()?;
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

    /// Ends a job early.
    pub fn stop(&self, job: &Job, reason: EndReason) {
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
                camera if reason == EndReason::Reloaded => camera.drop_shot(),
                camera => camera.hold(),
            },
            Job::Task(id) => self.tasks.borrow_mut().stop(*id),
        }
        self.jobs.borrow_mut().end(job, reason);
    }
}

/// Spells a value out, in words that are the same from one load to the next.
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
