//! The list that a folder keeps of the files that moonrig wrote there: a heading, then a checksum and a name on each line.
//!
//! Lines are only ever appended, so several commands can write into one folder at once, and an older output that version
//! control brings back is still known.

use super::{checksum, read_only, refusal};
use moonrig_core::error::Result;
use std::collections::HashMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

const NAME: &str = ".moonrig-outputs";
const HEADING: &str = "moonrig outputs 1";

pub enum FileState {
    Unlisted,
    Unchanged,
    Changed,
}

/// The manifests by their paths, each read once.
#[derive(Default)]
pub struct Manifests(Mutex<HashMap<PathBuf, Manifest>>);

#[derive(Default)]
struct Manifest {
    /// Every checksum that is listed for each file name.
    checksums: HashMap<String, Vec<String>>,
    /// Whether something else has the manifest's name, or it is of a newer version.
    is_foreign: bool,
}

/// The manifest that would list `file`.
pub fn path_for(file: &Path) -> PathBuf {
    file.with_file_name(NAME)
}

impl Manifests {
    /// Refuses a `file` that could not be listed.
    pub fn check(&self, file: &Path) -> Result<()> {
        let path = path_for(file);
        if self.with(file, |manifest, _| manifest.is_foreign) {
            Err(refusal(&path, &format!("is not a file that starts with '{HEADING}'"), "move it away"))
        } else if fs::metadata(&path).is_ok_and(|metadata| metadata.permissions().readonly()) {
            Err(read_only(&path))
        } else {
            Ok(())
        }
    }

    pub fn state(&self, file: &Path, bytes: &[u8]) -> FileState {
        self.with(file, |manifest, name| match manifest.checksums.get(&name) {
            None => FileState::Unlisted,
            Some(known) if known.contains(&checksum(bytes)) => FileState::Unchanged,
            Some(_) => FileState::Changed,
        })
    }

    /// Lists `file` with `bytes` if it `must_be_listed`, or if an earlier version of it is listed.
    pub fn add(&self, file: &Path, bytes: &[u8], must_be_listed: bool) -> io::Result<()> {
        self.with(file, |manifest, name| {
            if manifest.is_foreign || !(must_be_listed || manifest.checksums.contains_key(&name)) {
                return Ok(());
            }
            let sum = checksum(bytes);
            if manifest.checksums.get(&name).is_some_and(|known| known.contains(&sum)) {
                return Ok(());
            }
            let appended = append(&path_for(file), &format!("{sum} {name}\n"));
            manifest.checksums.entry(name).or_default().push(sum);
            if must_be_listed { appended } else { Ok(()) }
        })
    }

    /// Calls `act` with the manifest of the folder of `file`, and the name that it has there.
    fn with<T>(&self, file: &Path, act: impl FnOnce(&mut Manifest, String) -> T) -> T {
        let mut manifests = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let manifest = manifests.entry(path_for(file)).or_insert_with_key(|path| Manifest::read(path));
        act(manifest, file.file_name().unwrap_or_default().to_string_lossy().escape_debug().to_string())
    }
}

impl Manifest {
    fn read(path: &Path) -> Self {
        let Ok(metadata) = path.symlink_metadata() else { return Self::default() };
        let text = metadata.is_file().then(|| fs::read_to_string(path).ok()).flatten();
        let Some(text) = text.filter(|text| text.lines().next().is_none_or(|first| first == HEADING)) else {
            return Self { is_foreign: true, ..Self::default() };
        };
        let mut manifest = Self::default();
        for (sum, name) in text.lines().skip(1).filter_map(|line| line.split_once(' ')) {
            manifest.checksums.entry(name.into()).or_default().push(sum.into());
        }
        manifest
    }
}

fn append(path: &Path, line: &str) -> io::Result<()> {
    let mut file = fs::File::options().append(true).create(true).open(path)?;
    let metadata = file.metadata()?;
    if metadata.permissions().readonly() {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    // The text goes in one write, so that another process's line can't land in the middle.
    let text = if metadata.len() == 0 { format!("{HEADING}\n{line}") } else { line.into() };
    file.write_all(text.as_bytes())
}
