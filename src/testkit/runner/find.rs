//! Finds the test files, and picks the tests of one shard.

use super::evidence::FOLDER;
use moonrig_core::error::{Error, Result, bail};
use moonrig_runtime::assets::{Files, kinds};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const SUFFIX: &str = "_test.lua";
/// Folders that hold other people's files, or output.
const NOT_SEARCHED: &[&str] = &["target", "node_modules", FOLDER];

#[derive(Clone, Copy)]
pub struct Shard {
    /// Which shard this is, counted from 1.
    number: u64,
    count: u64,
}

impl Shard {
    pub fn parse(text: &str) -> std::result::Result<Self, &'static str> {
        let numbers = text.split_once('/').and_then(|(k, n)| Some((k.trim().parse().ok()?, n.trim().parse().ok()?)));
        let shard = numbers.map(|(number, count)| Self { number, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("expected K/N with K from 1 to N, as in 2/4")
    }

    pub fn holds(self, file: &Path, name: &str) -> bool {
        identity(file, name) % self.count == self.number - 1
    }
}

/// A number for a test that is the same on every machine and in every folder, whatever other tests there are.
pub fn identity(file: &Path, name: &str) -> u64 {
    // The hash is FNV-1a, because the standard library's may change from one release to the next.
    let text = format!("{}/{name}", file.file_name().unwrap_or_default().to_string_lossy());
    let hash = moonrig_core::math::stable_hash(text.as_bytes());
    hash ^ (hash >> 29)
}

pub fn find(files: &Files, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        if path.is_dir() {
            search(files, path, &mut found)?;
        } else {
            files.must_exist(path)?;
            found.push(path.clone());
        }
    }
    let mut seen = HashSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    if found.is_empty() {
        bail!(
            "no *{SUFFIX} files in {}",
            paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(" or ")
        );
    }
    Ok(found)
}

/// Adds a folder's test files, in order of name. Links to folders are not followed, so there are no cycles.
fn search(files: &Files, folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    let unreadable = |error| Error::new(format!("can't be read: {error}")).in_file(folder.display());
    let mut entries: Vec<_> = std::fs::read_dir(folder).and_then(Iterator::collect).map_err(unreadable)?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let path = path.strip_prefix(".").unwrap_or(&path);
        if name.starts_with('.') || NOT_SEARCHED.contains(&name.as_str()) {
            continue;
        } else if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            search(files, path, found)?;
        } else if name.ends_with(SUFFIX) {
            kinds::SCRIPT.check(files, path).map_err(|error| error.in_file(path.display()))?;
            found.push(moonrig_runtime::assets::with_slashes(path.into()));
        }
    }
    Ok(())
}
