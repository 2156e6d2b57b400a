//! File names as macOS matches them, on every system: letter case does not count, nor whether an accent is composed.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use unicode_normalization::UnicodeNormalization;

/// The same for all spellings of one name.
pub fn folded(name: impl AsRef<OsStr>) -> String {
    name.as_ref().to_string_lossy().to_lowercase().nfd().collect()
}

/// `path` as the disk spells it. A name that is there as written stays, and so does one that matches nothing or several.
pub fn on_disk(path: &Path) -> PathBuf {
    if path.exists() {
        return path.into();
    }
    let mut found = PathBuf::new();
    for part in path.components() {
        found.push(part);
        if matches!(part, Component::Normal(_))
            && found.symlink_metadata().is_err()
            && let [only] = &siblings(&found, Path::file_name)[..]
        {
            found.clone_from(only);
        }
    }
    found
}

/// The files beside `path` that have its name, in any spelling and with any extension.
pub fn namesakes(path: &Path) -> Vec<PathBuf> {
    siblings(path, Path::file_stem)
}

/// The entries of the folder of `path` that have the same `part` of their name, in order.
fn siblings(path: &Path, part: fn(&Path) -> Option<&OsStr>) -> Vec<PathBuf> {
    let (wanted, entries) = (part(path).map(folded), super::files::folder_of(path).read_dir());
    let all = entries.into_iter().flatten().flatten().map(|entry| path.with_file_name(entry.file_name()));
    let mut alike: Vec<PathBuf> = all.filter(|other| part(other).map(folded) == wanted).collect();
    alike.sort();
    alike
}
