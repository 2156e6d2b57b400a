//! What shows of an edit while the whole recording runs again: first the moment alone, from a checkpoint, and then the
//! exact history, from another thread.

use super::checkpoints::tick_of;
use super::run::Run;
use crate::editor::History;
use moonrig_core::error::{Error, Result};
use moonrig_runtime::sim::SimCheckpoint;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::JoinHandle;

/// The stack of the replay's thread in bytes, which is what a main thread has.
const STACK: usize = 8 << 20;
/// The tick count that tells the thread to stop.
const CANCELLED: u64 = u64::MAX;

pub(super) struct Preview {
    /// It runs from the checkpoint to the end of the moment.
    pub run: Run,
    start: u64,
    restarts_tasks: bool,
    /// How many ticks the whole recording has, and how many of them the thread has run.
    ticks: (u64, Arc<AtomicU64>),
    thread: Option<JoinHandle<Result<History>>>,
    exact: Option<History>,
}

/// Describes a preview that is shown in place of the exact replay.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Approximation {
    /// The scene time of its checkpoint, in seconds.
    pub since: f64,
    /// Whether a task was running there, and so has started again.
    pub restarts_tasks: bool,
    /// How far the exact replay has got, from 0 to 1.
    pub progress: f32,
}

impl Preview {
    /// Starts showing the script that `full` has loaded, from a checkpoint up to the tick `until`.
    pub fn start(full: &Run, checkpoint: &SimCheckpoint, until: u64) -> Result<Self> {
        let mut moment = full.recording.clone();
        moment.cut(until.min(full.recording.ticks));
        let run = Run::for_history(full.sim.resumed(checkpoint)?, moment, Vec::new());
        let (seed, recording, versions) = (full.sim.seed(), full.recording.clone(), full.versions.clone());
        let done = Arc::new(AtomicU64::new(0));
        let ticks = (recording.ticks, done.clone());
        let replay = move || Self::replay(Run::for_history(seed.open()?, recording, versions), &done);
        let thread = std::thread::Builder::new().name("moonrig replay".into()).stack_size(STACK).spawn(replay);
        let thread = Some(thread.map_err(|why| Error::new(format!("can't start a thread: {why}")))?);
        let (start, restarts_tasks) = (tick_of(checkpoint), checkpoint.script.has_tasks());
        Ok(Self { run, start, restarts_tasks, ticks, thread, exact: None })
    }

    fn replay(mut run: Run, done: &AtomicU64) -> Result<History> {
        while !run.is_done() && done.swap(run.tick(), Relaxed) != CANCELLED {
            run.step();
        }
        Ok(run.history)
    }

    /// Takes the exact history if the thread has made it, and returns true if it has just come.
    pub fn collect(&mut self) -> bool {
        let Some(thread) = self.thread.take_if(|thread| thread.is_finished()) else { return false };
        let made = thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        self.exact = Some(made.unwrap_or_else(|_| std::mem::take(&mut self.run.history)));
        true
    }

    /// The best history so far, once there is one to show.
    pub fn history(&self) -> Option<&History> {
        self.exact.as_ref().or(self.run.is_done().then_some(&self.run.history))
    }

    pub fn is_exact(&self) -> bool {
        self.exact.is_some()
    }

    pub fn take_exact(&mut self) -> Option<History> {
        self.exact.take()
    }

    pub fn approximation(&self) -> Option<Approximation> {
        (self.run.is_done() && self.exact.is_none()).then(|| Approximation {
            since: self.start as f64 / self.run.recording.rate,
            restarts_tasks: self.restarts_tasks,
            progress: self.ticks.1.load(Relaxed) as f32 / self.ticks.0.max(1) as f32,
        })
    }
}

impl Drop for Preview {
    fn drop(&mut self) {
        self.ticks.1.store(CANCELLED, Relaxed);
        if let Some(history) = self.exact.take() {
            discard(history);
        }
    }
}

/// Frees a history on another thread, since a full one takes several frames' time.
pub(super) fn discard(history: History) {
    std::thread::Builder::new().spawn(move || drop(history)).ok();
}
