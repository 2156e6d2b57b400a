//! Tasks: functions that wait. Each is a coroutine that yields the number of ticks until it goes on.

use super::jobs::{Job, Jobs};
use super::{Host, Script};
use crate::error::{Place, bail};
use crate::graph::Reason;
use mlua::{Function, Lua, Result, Thread};

const MAX_TASKS: usize = 200_000;

/// A top-level task's name and text.
type Identity = (String, Option<String>);

struct Task {
    id: u64,
    name: String,
    /// Where it was started.
    place: Place,
    /// None once it is over.
    thread: Option<Thread>,
    /// The tick in which it goes on.
    wakes: u64,
    identity: Option<Identity>,
    /// What it is playing or saying.
    jobs: Vec<Job>,
    /// The task that it stops with.
    leader: Option<u64>,
}

#[derive(Default)]
pub struct Tasks {
    /// In the order started, which is also by id.
    list: Vec<Task>,
    started: u64,
    /// The index of the one that is running.
    current: Option<usize>,
    /// Top-level tasks that have run to their end, in this load or an earlier one.
    finished: Vec<Identity>,
    /// The same, from the last load, until this one declares them again.
    inherited: Vec<Identity>,
}

impl Tasks {
    pub fn inherit(old: &Tasks) -> Self {
        Self { inherited: old.finished.clone(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty() && self.finished.is_empty()
    }

    pub fn current_thread(&self) -> Option<&Thread> {
        self.list[self.current?].thread.as_ref()
    }

    /// Makes `job` the running task's own, if a task is running.
    pub fn adopt(&mut self, job: &Job, jobs: &Jobs) {
        if let Some(current) = self.current.filter(|_| !matches!(job, Job::Task(_))) {
            let own = &mut self.list[current].jobs;
            own.retain(|other| other != job && jobs.is_running(other));
            own.push(job.clone());
        }
    }

    /// What the tasks that are still running have started.
    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.list.iter().filter(|task| task.thread.is_some()).flat_map(|task| &task.jobs)
    }

    pub fn stop(&mut self, id: u64) {
        if let Ok(index) = self.list.binary_search_by_key(&id, |task| task.id) {
            let is_over = |task: &&mut Task| task.id == id || task.leader == Some(id);
            self.list[index..].iter_mut().filter(is_over).for_each(|task| task.thread = None);
        }
    }

    pub fn tie_last_to_current(&mut self) {
        let leader = self.current.map(|current| self.list[current].id);
        self.list.last_mut().into_iter().for_each(|last| last.leader = leader);
    }

    pub fn places(&self) -> impl Iterator<Item = (&str, &Place)> {
        self.list.iter().map(|task| (&*task.name, &task.place))
    }

    pub fn any_run(&self) -> bool {
        !self.list.is_empty()
    }
}

impl Host {
    /// A task that is still running under the same name is stopped. It counts as edited when one of `written` is.
    pub fn start_task(&self, lua: &Lua, name: String, body: Function, written: &[Function]) -> Result<Job> {
        let text = || written.iter().map(|function| self.sources.borrow().text_of(lua, function)).collect();
        let identity = self.loading.get().then(|| (name.clone(), text()));
        let namesake = self
            .tasks
            .borrow()
            .list
            .iter()
            .rfind(|task| task.name == name && task.thread.is_some())
            .map(|task| task.id);
        match namesake {
            Some(_) if identity.is_some() => bail!("there is a task named '{name}' already"),
            Some(id) => self.stop(&Job::Task(id), Reason::Interrupted),
            None => {}
        }
        let thread = Some(lua.create_thread(body)?);
        let mut tasks = self.tasks.borrow_mut();
        if tasks.list.len() == MAX_TASKS {
            bail!("at most {MAX_TASKS} tasks can run at once");
        }
        tasks.started += 1;
        let id = tasks.started;
        if let Some(identity) = identity.as_ref().filter(|identity| tasks.inherited.contains(identity)) {
            tasks.finished.push(identity.clone());
        } else {
            tasks.list.push(Task {
                id,
                name,
                place: super::sandbox::caller(lua),
                thread,
                wakes: 0,
                identity,
                jobs: Vec::new(),
                leader: None,
            });
            self.jobs.borrow_mut().start(Job::Task(id));
        }
        Ok(Job::Task(id))
    }
}

impl Script {
    /// Resumes those that are due, in the order started. One started by another runs in the same tick.
    pub(super) fn run_tasks(&self) {
        /// Ends a chain of tasks that each start the next; the rest wait a tick.
        const MAX_STARTED_A_TICK: usize = 1000;
        let (host, tick) = (&self.host, self.host.scene.borrow().tick);
        let most = host.tasks.borrow().list.len() + MAX_STARTED_A_TICK;
        for index in 0..most {
            let due =
                host.tasks.borrow().list.get(index).map(|task| task.thread.clone().filter(|_| task.wakes <= tick));
            let Some(due) = due else { break };
            let Some(thread) = due else { continue };
            host.tasks.borrow_mut().current = Some(index);
            let waits = self.guarded(|| resume(&thread));
            let Tasks { list, current, finished, .. } = &mut *host.tasks.borrow_mut();
            let task = &mut list[index];
            *current = None;
            if let Some(Some(ticks)) = waits {
                task.wakes = tick.saturating_add(ticks);
                continue;
            }
            task.thread = None;
            finished.extend(task.identity.take().filter(|_| waits.is_some()));
            host.jobs
                .borrow_mut()
                .end(&Job::Task(task.id), if waits.is_some() { Reason::Finished } else { Reason::Interrupted });
        }
        host.tasks.borrow_mut().list.retain(|task| task.thread.is_some());
    }
}

/// The ticks that the thread now waits, or none if it has ended. A bare `coroutine.yield()` waits one.
pub(super) fn resume(thread: &Thread) -> Result<Option<u64>> {
    let yielded: mlua::Value = thread.resume(())?;
    Ok(thread.is_resumable().then(|| yielded.as_u64().unwrap_or(1).max(1)))
}
