//! Looks at files every second on a thread of its own, since network drives and some containers send no notices.

use super::Stamp;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::time::Duration;

const LOOK_EVERY: Duration = Duration::from_secs(1);
/// A change is reported for this many looks. Some file systems keep times only to two seconds, and would hide a second save.
const LOOKS_AFTER_CHANGE: u32 = 3;

/// Its thread ends within a second of its being dropped.
pub struct Poller {
    paths: Sender<Vec<PathBuf>>,
    has_changed: Arc<AtomicBool>,
}

impl Poller {
    pub fn start() -> Self {
        let ((paths, receiver), has_changed) = (mpsc::channel(), Arc::<AtomicBool>::default());
        let flag = has_changed.clone();
        std::thread::spawn(move || poll(&receiver, &flag));
        Self { paths, has_changed }
    }

    /// Replaces the list of files and folders.
    pub fn look_at(&self, paths: Vec<PathBuf>) {
        self.paths.send(paths).ok();
    }

    /// Returns true once after any of them may have changed.
    pub fn take_change(&self) -> bool {
        self.has_changed.swap(false, Ordering::Relaxed)
    }
}

fn poll(lists: &Receiver<Vec<PathBuf>>, has_changed: &AtomicBool) {
    let stamp = |path: &PathBuf| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
    let (mut paths, mut stamps, mut reports_left) = (Vec::new(), Vec::<Option<Stamp>>::new(), 0);
    loop {
        match lists.try_recv() {
            Ok(list) => paths = list,
            Err(TryRecvError::Disconnected) => return,
            Err(TryRecvError::Empty) => {
                let before = std::mem::replace(&mut stamps, paths.iter().map(stamp).collect());
                if before != stamps {
                    reports_left = LOOKS_AFTER_CHANGE;
                }
                if reports_left > 0 {
                    reports_left -= 1;
                    has_changed.store(true, Ordering::Relaxed);
                }
                std::thread::sleep(LOOK_EVERY);
            }
        }
    }
}
