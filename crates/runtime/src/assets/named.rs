//! Finds the sounds that a string in a script may stand for, since a line is usually opened only when it is said.

use super::{Files, folded, kinds};
use crate::import::sound;
use moonrig_core::error::Result;
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

/// Whether a path has the extension of a sound that can be played.
pub(crate) fn is_playable(path: &Path) -> bool {
    kinds::has_extension(path, sound::EXTENSIONS)
}

impl Files {
    /// Every visible file in a folder and in the folders below it.
    pub(crate) fn files_under(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let (mut folders, mut files) = (vec![folder.to_owned()], Vec::new());
        let mut seen = BTreeSet::new();
        while let Some(folder) = folders.pop() {
            // A link may lead back to a folder above it.
            if seen.insert(self.real_path(&folder)) {
                for entry in self.visible_in(&folder).map_err(|error| error.in_file(folder.display()))? {
                    let list = if self.is_folder(&entry) { &mut folders } else { &mut files };
                    list.push(entry);
                }
            }
        }
        Ok(files)
    }

    /// The sounds whose paths a string could be the start of, as `"lines/"` and `"lines/%s/intro.ogg"` are. What comes
    /// before any `%` must name a folder.
    pub(crate) fn sounds_begun_by(&self, script: &Path, string: &str) -> Vec<PathBuf> {
        let fixed = string.split('%').next().unwrap_or_default();
        let Some((folder, name)) = fixed.rsplit_once(['/', '\\']) else { return Vec::new() };
        if !matches!(Path::new(folder).components().next_back(), Some(Component::Normal(_))) {
            return Vec::new();
        }
        let (folder, name) = (self.beside(script, folder), folded(name));
        let is_begun = |sound: &PathBuf| sound.strip_prefix(&folder).is_ok_and(|rest| folded(rest).starts_with(&name));
        let files = self.files_under(&folder).unwrap_or_default();
        files.into_iter().filter(|file| is_playable(file)).filter(is_begun).collect()
    }
}
