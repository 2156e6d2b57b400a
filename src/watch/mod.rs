//! Says when files have been saved. It watches their folders, since editors save by renaming, and waits for a save to
//! end.

mod poll;
#[cfg(test)]
mod tests;

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};
use poll::Poller;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

/// The wait after a rename, which is short because that puts a whole file in place at once.
const QUIET_AFTER_RENAME: Duration = Duration::from_millis(5);
/// The wait after a writer has closed a file, which only Linux reports.
const QUIET_AFTER_CLOSE: Duration = Duration::from_millis(8);
/// The wait after a write. Some editors write a file in parts, a few tens of milliseconds apart.
const QUIET_AFTER_WRITE: Duration = Duration::from_millis(45);
/// A file that never goes quiet is looked at after this long anyway.
const LONGEST_WAIT: Duration = Duration::from_secs(2);

pub struct Watcher {
    /// The system's watcher, or `None` where it has no watches to give.
    notifier: Option<RecommendedWatcher>,
    asked: Vec<PathBuf>,
    folders: BTreeSet<PathBuf>,
    shared: Arc<Mutex<Shared>>,
    poller: Poller,
    must_aim: bool,
}

/// A file's length and the time of its last write.
type Stamp = (u64, Option<SystemTime>);

#[derive(Default)]
struct Shared {
    /// The watched paths, absolute and with links followed.
    targets: BTreeSet<PathBuf>,
    /// The first notice since the files were last looked at.
    began: Option<Instant>,
    /// The paths that may be half written, each with when it counts as quiet.
    writes: BTreeMap<PathBuf, Instant>,
    /// The targets that a rename has put in place, as they were then.
    renamed: BTreeMap<PathBuf, Stamp>,
}

impl Shared {
    fn notice(&mut self, event: &Event, now: Instant) {
        match event.kind {
            // Its two halves have notices of their own.
            EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => return,
            EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write) => return,
            _ => {}
        }
        if event.need_rescan() {
            self.suspect_all(now);
        }
        for path in &event.paths {
            if !self.targets.iter().any(|target| target.starts_with(path) || path.parent() == Some(target)) {
                continue;
            }
            self.began.get_or_insert(now);
            if self.may_be_half_written(path, event.kind) {
                // A file that is closed while empty has only been cleared, and its text is still to come.
                let is_closed = event.kind.is_access() && path.metadata().is_ok_and(|file| file.len() > 0);
                self.writes.insert(path.clone(), now + if is_closed { QUIET_AFTER_CLOSE } else { QUIET_AFTER_WRITE });
            } else {
                self.writes.remove(path);
            }
        }
    }

    /// Whether a notice leaves its file possibly half written. Systems differ in what they report of a rename: macOS
    /// does not say which end a path is, and adds notices of earlier writes, and Windows adds one for the folder. So
    /// this goes by what is at the path now.
    fn may_be_half_written(&mut self, path: &Path, kind: EventKind) -> bool {
        let Ok(metadata) = path.metadata() else {
            // An editor's draft is gone for good, but a target is about to be written again.
            return self.targets.iter().any(|target| target.starts_with(path));
        };
        let stamp = (metadata.len(), metadata.modified().ok());
        match kind {
            EventKind::Modify(ModifyKind::Name(mode)) if mode != RenameMode::From => {
                if self.targets.contains(path) {
                    self.renamed.insert(path.into(), stamp);
                }
                false
            }
            EventKind::Modify(_) if metadata.is_dir() => false,
            _ => self.renamed.get(path) != Some(&stamp),
        }
    }

    /// Notes that any of the files may have been written.
    fn suspect_all(&mut self, now: Instant) {
        self.began.get_or_insert(now);
        self.writes.insert(PathBuf::new(), now + QUIET_AFTER_WRITE);
    }

    /// Returns true once, when the changes are over.
    fn take_settled(&mut self, now: Instant) -> bool {
        let Some(began) = self.began else { return false };
        let over = self.writes.values().copied().fold(began + QUIET_AFTER_RENAME, Instant::max);
        let is_over = now >= over.min(began + LONGEST_WAIT);
        if is_over {
            self.began = None;
            self.writes.clear();
        }
        is_over
    }
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Watcher {
    pub fn new() -> Self {
        let shared = Arc::<Mutex<Shared>>::default();
        let noticed = shared.clone();
        let notifier = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if let Ok(event) = event {
                lock(&noticed).notice(&event, Instant::now());
            }
        });
        Self {
            notifier: notifier.ok(),
            asked: Vec::new(),
            folders: BTreeSet::new(),
            shared,
            poller: Poller::start(),
            must_aim: false,
        }
    }

    /// Replaces the list of watched paths. Each may be a file or a folder, and need not exist yet.
    pub fn watch<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        let asked: Vec<PathBuf> = paths.map(Path::to_owned).collect();
        if asked != self.asked {
            self.asked = asked;
            self.aim();
            // A save may have come between the reading of a file and the start of its watch.
            lock(&self.shared).suspect_all(Instant::now());
        }
    }

    /// Returns true once after files may have changed and have gone quiet. The caller compares their contents.
    pub fn settled(&mut self) -> bool {
        // This waits for the call after a change, so that it does not delay the reload.
        if std::mem::take(&mut self.must_aim) {
            self.aim();
        }
        let now = Instant::now();
        let is_due = {
            let mut shared = lock(&self.shared);
            shared.take_settled(now) || (shared.began.is_none() && self.poller.take_change())
        };
        self.must_aim = is_due;
        is_due
    }

    /// Renews the watches, since folders come and go. A missing folder is watched for in the nearest that exists.
    fn aim(&mut self) {
        let (mut targets, mut folders, mut real_folders) = (BTreeSet::new(), BTreeSet::new(), HashMap::new());
        for path in self.asked.iter().filter_map(|path| std::path::absolute(path).ok()) {
            // Thousands of lines may share a folder, so each is resolved once.
            if let Some((parent, name)) = path.parent().zip(path.file_name()) {
                let real = real_folders.entry(parent.to_owned()).or_insert_with(|| followed(parent));
                targets.extend(real.as_ref().map(|real| real.join(name)));
            }
            if let Some(real) = path.symlink_metadata().is_ok_and(|it| !it.is_file()).then(|| followed(&path)).flatten()
            {
                folders.extend(nearest_folder(&real));
                targets.insert(real);
            }
        }
        folders.extend(real_folders.values().flatten().filter_map(|folder| nearest_folder(folder)));
        self.poller.look_at(self.asked.iter().chain(&folders).cloned().collect());
        {
            let mut shared = lock(&self.shared);
            shared.renamed.retain(|path, _| targets.contains(path));
            shared.targets = targets;
        }
        let Some(notifier) = &mut self.notifier else { return };
        // Where a watch can't be had, the poller stands in for it.
        for folder in self.folders.difference(&folders) {
            notifier.unwatch(folder).ok();
        }
        for folder in &folders {
            notifier.watch(folder, RecursiveMode::NonRecursive).ok();
        }
        self.folders = folders;
    }
}

/// An absolute path, with links followed in as much of it as exists.
fn followed(path: &Path) -> Option<PathBuf> {
    path.ancestors().find_map(|start| Some(start.canonicalize().ok()?.join(path.strip_prefix(start).ok()?)))
}

fn nearest_folder(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|folder| folder.is_dir()).map(Path::to_owned)
}
