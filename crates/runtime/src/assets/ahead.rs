//! Does work before a tick needs it, on a thread of its own. Each job only fills a cache that a tick would otherwise fill,
//! so no result depends on whether or when it ran.

use std::collections::VecDeque;
use std::sync::mpsc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

/// The longest that a scene's first load waits for the work that its first ticks may need.
const LONGEST_WAIT: Duration = Duration::from_millis(250);

pub type Job = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queue {
    jobs: VecDeque<Job>,
    has_worker: bool,
}

/// A scene's queue of such work. Its thread is not one of the pool's, where a long job would hold up a crowd's tick.
#[derive(Default)]
pub(super) struct Ahead {
    queue: Arc<Mutex<Queue>>,
    worker: Option<JoinHandle<()>>,
}

fn lock(queue: &Mutex<Queue>) -> MutexGuard<'_, Queue> {
    queue.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Ahead {
    /// Replaces the jobs that have not begun. The first call waits a moment for `soon`, and never for `later`.
    pub fn plan(&mut self, soon: Vec<Job>, later: Vec<Job>) {
        let is_first = self.worker.is_none();
        let (sender, soon_done) = mpsc::channel::<()>();
        let mut queue = lock(&self.queue);
        queue.jobs = soon.into_iter().chain([Box::new(move || drop(sender)) as Job]).chain(later).collect();
        if !queue.has_worker {
            let shared = self.queue.clone();
            let worker = std::thread::Builder::new().name("moonrig loader".into()).spawn(move || work(&shared));
            let Ok(worker) = worker else { return queue.jobs.clear() };
            (queue.has_worker, self.worker) = (true, Some(worker));
        }
        drop(queue);
        if is_first {
            soon_done.recv_timeout(LONGEST_WAIT).ok();
        }
    }
}

fn work(queue: &Mutex<Queue>) {
    let next = || {
        let mut queue = lock(queue);
        let job = queue.jobs.pop_front();
        queue.has_worker = job.is_some();
        job
    };
    std::iter::from_fn(next).for_each(|job| job());
}

impl Drop for Ahead {
    fn drop(&mut self) {
        lock(&self.queue).jobs.clear();
        if let Some(worker) = self.worker.take() {
            crate::threads::wait_for(worker);
        }
    }
}
