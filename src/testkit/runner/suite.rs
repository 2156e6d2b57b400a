//! Runs many tests at once. Nothing in an outcome depends on how many threads there are.

use crate::testkit::{Outcome, Test, TestSettings};
use moonrig_core::error::{Error, Result};
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

/// A test with random input is handed out in batches of this many runs.
const BATCH: u64 = 8;
/// Each worker's stack is as large as a main thread's, since the limits on how deep a script may go count on that.
const STACK_BYTES: usize = 8 << 20;

/// A test, or a file that could not be loaded.
pub struct Entry {
    pub file: PathBuf,
    pub test: Result<Test>,
    /// The first run known to fail. Later ones need not be made.
    failing_run: AtomicU64,
}

impl Entry {
    pub fn name(&self) -> &str {
        self.test.as_ref().map_or("", |test| &test.plan.name)
    }

    pub fn title(&self) -> String {
        format!("{}{}{}", self.file.display(), if self.test.is_ok() { ": " } else { "" }, self.name())
    }

    fn runs(&self) -> u64 {
        self.test.as_ref().map_or(1, Test::runs)
    }

    /// Makes these runs of the test, and stops at the first that fails.
    fn run(&self, runs: Range<u64>, settings: &TestSettings) -> Outcome {
        let mut all = Outcome::default();
        for run in runs.take_while(|run| *run < self.failing_run.load(Ordering::Relaxed)) {
            let outcome = self.test.as_ref().map_or_else(|error| error.clone().into(), |test| test.run(run, settings));
            if outcome.failure.is_some() {
                self.failing_run.fetch_min(run, Ordering::Relaxed);
            }
            absorb(&mut all, outcome);
        }
        all
    }
}

/// Merges a later run's outcome into `all`, unless an earlier one has failed.
fn absorb(all: &mut Outcome, later: Outcome) {
    if all.failure.is_none() {
        // Runs tend to give the same warnings, so those of the first that gives any will do.
        if all.messages.is_empty() {
            all.messages = later.messages;
        }
        all.coverage.merge(later.coverage);
        all.failure = later.failure;
    }
}

pub fn list(files: &[PathBuf], jobs: usize, settings: &TestSettings) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let add = |file: &PathBuf, tests: Result<Vec<Test>>| {
        let tests = tests.map_or_else(|error| vec![Err(error)], |tests| tests.into_iter().map(Ok).collect());
        entries.extend(tests.into_iter().map(|test| Entry { file: file.clone(), test, failing_run: u64::MAX.into() }));
    };
    in_order(files, jobs, |file| Test::all_in(file, settings), add).map(|()| entries)
}

/// Hands each outcome to `report`, in order, with the seconds that its runs took.
pub fn run(
    entries: &[Entry],
    jobs: usize,
    settings: &TestSettings,
    mut report: impl FnMut(&Entry, Outcome, f64),
) -> Result<()> {
    let batches = entries.iter().flat_map(|entry| {
        (0..entry.runs()).step_by(BATCH as usize).map(move |first| (entry, first..entry.runs().min(first + BATCH)))
    });
    let work = |(entry, runs): &(&Entry, Range<u64>)| {
        let began = Instant::now();
        (entry.run(runs.clone(), settings), began.elapsed().as_secs_f64())
    };
    let mut gathered = (Outcome::default(), 0.0);
    in_order(&batches.collect::<Vec<_>>(), jobs, work, |(entry, runs), (outcome, seconds)| {
        absorb(&mut gathered.0, outcome);
        gathered.1 += seconds;
        if runs.end == entry.runs() {
            let (mut outcome, seconds) = std::mem::take(&mut gathered);
            if let Some(test) = entry.test.as_ref().ok()
                && outcome.failure.is_some()
            {
                outcome = test.investigate(entry.failing_run.load(Ordering::Relaxed), outcome, settings);
            }
            report(entry, outcome, seconds);
        }
    })
}

/// Calls `take` on this thread with each item's result, as soon as those before it have been taken.
fn in_order<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> R + Sync,
    mut take: impl FnMut(&T, R),
) -> Result<()> {
    let started = &AtomicUsize::new(0);
    let work = &work;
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
        let mut early = HashMap::new();
        let mut next = 0;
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
