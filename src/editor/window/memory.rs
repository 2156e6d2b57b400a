//! What the window keeps between runs: the sitting's recording, and the layout of the panels.

use crate::editor::sitting::{Journal, LastSitting, state_folder};
use crate::save;
use moonrig_runtime::recording::Recording;
use std::path::{Path, PathBuf};

const SITTINGS: &str = "sittings";
const LAYOUT: &str = "layout.ron";

pub struct Memory {
    /// It is `None` on a system with no home folder, and after a write has failed.
    folder: Option<PathBuf>,
    script: PathBuf,
    journal: Option<Journal>,
    /// The earlier sitting that is on offer.
    pub offer: Option<LastSitting>,
    /// The layout as it was last read or written.
    pub layout: String,
}

impl Memory {
    pub fn open(script: &Path) -> Self {
        let folder = state_folder();
        let layout = folder.as_ref().and_then(|folder| std::fs::read_to_string(folder.join(LAYOUT)).ok());
        let mut memory =
            Self { folder, script: PathBuf::new(), journal: None, offer: None, layout: layout.unwrap_or_default() };
        memory.begin(script);
        memory
    }

    /// Starts a new sitting, and leaves the last one on the disk. Only another script's last sitting is offered.
    pub fn begin(&mut self, script: &Path) {
        let folder = self.folder.as_ref().map(|folder| folder.join(SITTINGS));
        if std::mem::replace(&mut self.script, script.into()) != script {
            self.offer = folder.as_ref().and_then(|folder| LastSitting::find(folder, script));
        }
        self.journal = folder.map(|folder| Journal::new(&folder, script));
    }

    /// Starts a new sitting if a replay has done more to the recording than add to it. The one before stays as it was.
    pub fn follow_replay(&mut self, recording: &Recording) {
        if self.journal.as_ref().is_some_and(|journal| !journal.is_start_of(recording)) {
            self.begin(&self.script.clone());
        }
    }

    pub fn is_due(&self) -> bool {
        self.journal.as_ref().is_some_and(Journal::is_due)
    }

    /// Writes what has changed. The first failure gives a warning, and nothing more is tried.
    pub fn write(&mut self, recording: &Recording, layout: Option<String>) -> Option<String> {
        let folder = self.folder.as_ref()?;
        let journal = self.journal.as_mut()?;
        let mut outcome = journal.write(recording).map_err(|why| why.to_string());
        if let Some(layout) = layout.filter(|layout| *layout != self.layout) {
            let written =
                save::make_folder(folder).and_then(|()| save::replace(&folder.join(LAYOUT), layout.as_bytes()));
            outcome = outcome.and(written.map_err(|error| error.message().into()));
            self.layout = layout;
        }
        let warning = format!("this sitting can't be kept in {}: {}", folder.display(), outcome.err()?);
        (self.folder, self.journal) = (None, None);
        Some(warning)
    }
}
