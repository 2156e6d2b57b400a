//! Tasks: functions that wait. Each is a coroutine that yields the number of ticks until it goes on.

use super::ScriptContext;
use super::hooks::LuaHooks;
use super::jobs::{Job, Jobs};
use crate::lua::LuaResult;
use mlua::{Function, Lua, Thread};
use moonrig_core::error::{SourceLocation, bail};
use moonrig_core::graph::EndReason;
use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

/// A waiting task takes about 2 kB of the script's memory, so this many fit its limit.
const MAX_TASKS: usize = 100_000;
/// What starting a task may take beyond the time limit, so that starting many is not mistaken for an endless loop.
const TIME_FOR_A_TASK: Duration = Duration::from_micros(50);

/// A top-level task's name and text, by which a reload knows whether it was edited.
pub type TaskIdentity = (String, Option<String>);

struct Task {
    id: u64,
    name: String,
    /// Where it was started.
    location: SourceLocation,
    /// None once it is over.
    thread: Option<Thread>,
    /// The tick in which it goes on.
    wakes: u64,
    identity: Option<TaskIdentity>,
    /// What it is playing or saying.
    jobs: Vec<Job>,
    /// The tasks that stop when it is stopped.
    followers: Vec<u64>,
}

#[derive(Default)]
pub struct Tasks {
    /// The tasks in the order started, which is also the order of their ids.
    list: Vec<Task>,
    started: u64,
    /// The id of the latest task in the list with each name.
    by_name: HashMap<String, u64>,
    /// The index of the task that is running.
    current: Option<usize>,
    /// The ids of the tasks that were woken, which go on in this tick though their turn has passed.
    woken: VecDeque<u64>,
    /// Top-level tasks that have run to their end, in this load or an earlier one.
    finished: Vec<TaskIdentity>,
    /// The top-level tasks that the last load had finished.
    inherited: HashSet<TaskIdentity>,
}

impl Tasks {
    /// Takes the last load's [`Self::finished`], so that those tasks do not run again unless they are edited.
    pub fn inherit(&mut self, finished: &[TaskIdentity]) {
        self.inherited = finished.iter().cloned().collect();
    }

    /// The top-level tasks that have run to their end.
    pub fn finished(&self) -> &[TaskIdentity] {
        &self.finished
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty() && self.finished.is_empty()
    }

    pub fn current_thread(&self) -> Option<&Thread> {
        self.list[self.current?].thread.as_ref()
    }

    /// Makes `job` the running task's own, if a task is running.
    pub fn adopt(&mut self, job: &Job, jobs: &Jobs) {
        if let Some(current) = self.current
            && !matches!(job, Job::Task(_))
        {
            let started = &mut self.list[current].jobs;
            started.retain(|other| other != job && jobs.is_running(other));
            started.push(job.clone());
        }
    }

    /// What the tasks that are still running have started.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.list.iter().filter(|task| task.thread.is_some()).flat_map(|task| &task.jobs)
    }

    fn index_of(&self, id: u64) -> Option<usize> {
        self.list.binary_search_by_key(&id, |task| task.id).ok()
    }

    /// Ends a task's wait, so that it goes on in this tick.
    pub fn wake(&mut self, id: u64) {
        if let Some(index) = self.index_of(id) {
            self.list[index].wakes = 0;
            self.woken.push_back(id);
        }
    }

    /// Whether a task has been woken since the tasks last had their turn.
    pub fn has_woken(&self) -> bool {
        !self.woken.is_empty()
    }

    fn next_woken(&mut self) -> Option<usize> {
        while let Some(id) = self.woken.pop_front() {
            if let Some(index) = self.index_of(id) {
                return Some(index);
            }
        }
        None
    }

    pub fn stop(&mut self, id: u64) {
        if let Some(index) = self.index_of(id) {
            self.list[index].thread = None;
            for follower in std::mem::take(&mut self.list[index].followers) {
                if let Some(index) = self.index_of(follower) {
                    self.list[index].thread = None;
                }
            }
        }
    }

    /// Makes the task that was started last stop when the running one does.
    pub fn tie_last_to_current(&mut self) {
        if let Some((current, last)) = self.current.zip(self.list.last().map(|last| last.id)) {
            self.list[current].followers.push(last);
        }
    }

    /// The id of the task that is running under a name.
    fn named(&self, name: &str) -> Option<u64> {
        let task = &self.list[self.index_of(*self.by_name.get(name)?)?];
        task.thread.is_some().then_some(task.id)
    }

    pub fn locations(&self) -> impl Iterator<Item = (&str, &SourceLocation)> {
        self.list.iter().map(|task| (&*task.name, &task.location))
    }

    pub fn any_run(&self) -> bool {
        !self.list.is_empty()
    }
}

impl ScriptContext {
    /// Starts a task, and stops one that is still running under the same name. It counts as edited when one of `written` is.
    pub fn start_task(&self, lua: &Lua, name: String, body: Function, written: &[Function]) -> LuaResult<Job> {
        let text = || written.iter().map(|function| self.sources.borrow().text_of(lua, function)).collect();
        let identity = self.running.is_top_level.get().then(|| (name.clone(), text()));
        let same_name = self.tasks.borrow().named(&name);
        match same_name {
            Some(_) if identity.is_some() => bail!("there is a task named '{name}' already"),
            Some(id) => self.stop(&Job::Task(id), EndReason::Interrupted),
            None => {}
        }
        let thread = Some(lua.create_thread(body)?);
        let mut tasks = self.tasks.borrow_mut();
        if tasks.list.len() == MAX_TASKS {
            bail!("at most {MAX_TASKS} tasks can run at once");
        }
        tasks.started += 1;
        let id = tasks.started;
        if let Some(identity) = identity.as_ref().filter(|identity| tasks.inherited.contains(*identity)) {
            tasks.finished.push(identity.clone());
        } else {
            super::sandbox::refund(TIME_FOR_A_TASK);
            tasks.by_name.insert(name.clone(), id);
            tasks.list.push(Task {
                id,
                name,
                location: super::sandbox::caller(lua),
                thread,
                wakes: 0,
                identity,
                jobs: Vec::new(),
                followers: Vec::new(),
            });
            self.jobs.borrow_mut().start(Job::Task(id));
        }
        Ok(Job::Task(id))
    }
}

impl LuaHooks<'_> {
    /// Resumes the tasks that are due, in the order started. One that another starts or wakes runs in the same tick.
    pub(super) fn run_tasks(&self) {
        self.run_tasks_from(0);
    }

    /// Resumes the tasks that an event's handler has woken, after the tick's own turn for tasks.
    pub(super) fn run_woken_tasks(&self) {
        if self.context.tasks.borrow().has_woken() {
            let count = self.context.tasks.borrow().list.len();
            self.run_tasks_from(count);
        }
    }

    /// Gives a turn to each task from the index `first` on, and to each that is woken.
    fn run_tasks_from(&self, first: usize) {
        /// Ends a chain of tasks that each start or wake the next; the rest wait a tick.
        const LONGEST_CHAIN: usize = 1000;
        let tasks = &self.context.tasks;
        let most = tasks.borrow().list.len() + LONGEST_CHAIN;
        let (mut next, mut wakings) = (first, 0);
        loop {
            if next < most.min(tasks.borrow().list.len()) {
                self.run_task_if_due(next);
                next += 1;
                continue;
            }
            let woken = tasks.borrow_mut().next_woken();
            match woken {
                Some(index) if wakings < most => self.run_task_if_due(index),
                _ => break,
            }
            wakings += 1;
        }
        let Tasks { list, woken, by_name, .. } = &mut *tasks.borrow_mut();
        woken.clear();
        for task in list.extract_if(.., |task| task.thread.is_none()) {
            if by_name.get(&task.name) == Some(&task.id) {
                by_name.remove(&task.name);
            }
        }
    }

    fn run_task_if_due(&self, index: usize) {
        let (context, tick) = (&self.context, self.context.scene.borrow().tick);
        let thread = match &context.tasks.borrow().list[index] {
            Task { thread: Some(thread), wakes, .. } if *wakes <= tick => thread.clone(),
            _ => return,
        };
        context.tasks.borrow_mut().current = Some(index);
        let waits = self.enter(|| resume(&thread));
        let Tasks { list, current, finished, .. } = &mut *context.tasks.borrow_mut();
        let task = &mut list[index];
        *current = None;
        if let Some(Some(ticks)) = waits {
            task.wakes = tick.saturating_add(ticks);
            return;
        }
        task.thread = None;
        if let (Some(identity), Some(_)) = (task.identity.take(), waits) {
            finished.push(identity);
        }
        let reason = if waits.is_some() { EndReason::Finished } else { EndReason::Interrupted };
        context.jobs.borrow_mut().end(&Job::Task(task.id), reason);
    }
}

/// The ticks that the thread now waits, or none if it has ended. A bare `coroutine.yield()` waits one.
pub fn resume(thread: &Thread) -> LuaResult<Option<u64>> {
    let yielded: mlua::Value = super::sandbox::resume(thread, ())?;
    Ok(thread.is_resumable().then(|| yielded.as_u64().unwrap_or(1).max(1)))
}
