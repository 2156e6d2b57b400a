//! Hot reload: loads a script or a project's shaders again when their files are saved. A bad save changes nothing, and
//! a script's failure is reported only once it can't be a half-written file.

#[cfg(feature = "viewer")]
mod shaders;

#[cfg(feature = "viewer")]
pub use shaders::{ShaderReloader, load_shaders};

use crate::watch::Watcher;
use moonrig_core::error::{Error, Result};
use moonrig_runtime::sim::Sim;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How long a failure is held back, in case the file was only half written.
const GRACE: Duration = Duration::from_millis(100);
/// How often the list of watched files is renewed. It grows when a task first opens a sound.
const LIST_EVERY: Duration = Duration::from_millis(250);

/// Watches a simulation's files, and says when to load them again.
pub struct ScriptReloader {
    watcher: Watcher,
    /// When the list of files was last looked at. None before the first load.
    listed: Option<Instant>,
    /// A failure that has not been reported yet, and when it will be.
    held: Option<(Error, Instant)>,
    failure: Option<Error>,
}

impl ScriptReloader {
    pub fn new() -> Self {
        Self { watcher: Watcher::new(), listed: None, held: None, failure: None }
    }

    /// Calls `load` at launch and after each save. Returns a load's outcome once, when it is ready to be reported.
    pub fn poll<T: AsRef<Sim>>(
        &mut self,
        owner: &mut T,
        load: impl FnOnce(&mut T) -> Result<()>,
    ) -> Option<Result<()>> {
        let began = Instant::now();
        let is_launch = self.listed.is_none();
        let is_due = is_launch || (self.watcher.settled() && owner.as_ref().has_changed());
        let outcome = is_due.then(|| load(owner));
        if is_due || self.listed.is_some_and(|listed| listed.elapsed() > LIST_EVERY) {
            self.watcher.watch(owner.as_ref().paths().iter().map(PathBuf::as_path));
            self.listed = Some(began);
        }
        match outcome {
            Some(Ok(())) => {
                self.held = None;
                self.failure = None;
                return Some(Ok(()));
            }
            Some(Err(error)) => self.held = Some((error, if is_launch { began } else { began + GRACE })),
            None => {}
        }
        let (error, _) = self.held.take_if(|(_, due)| Instant::now() >= *due && !owner.as_ref().has_changed())?;
        Some(Err(self.failure.insert(error).clone()))
    }

    /// The error of the latest save, until a good one follows.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }
}
