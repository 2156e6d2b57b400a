//! Work spread over threads, with its results in order.

use moonrig_core::error::{Error, Result};
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

/// As much as a main thread has, since the limits on how deep a script may go count on that.
const STACK_BYTES: usize = 8 << 20;

/// Calls `take` on this thread with each item's result, as soon as those before it have been taken.
pub fn in_order<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> R + Sync,
    mut take: impl FnMut(&T, R),
) -> Result<()> {
    let (started, work) = (&AtomicUsize::new(0), &work);
    thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for job in 0..jobs.min(items.len()) {
            let sender = sender.clone();
            let indices = std::iter::repeat_with(|| started.fetch_add(1, Ordering::Relaxed));
            let worker = move || {
                indices.map_while(|index| sender.send((index, work(items.get(index)?))).ok()).for_each(drop);
            };
            match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker) {
                Err(error) if job == 0 => return Err(Error::new(format!("can't start a thread: {error}"))),
                // Fewer threads do the same work.
                _ => {}
            }
        }
        drop(sender);
        let (mut early, mut next) = (HashMap::new(), 0);
        for (index, result) in results {
            early.insert(index, result);
            while let Some(result) = early.remove(&next) {
                take(&items[next], result);
                next += 1;
            }
        }
        Ok(())
    })
}
