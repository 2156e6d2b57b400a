//! Which version of each file a load has read, and the assets made from files that have not changed since.

use super::{FileVersion, Files};
use crate::Host;
use indexmap::IndexMap;
use moonrig_core::error::{ErrorKind, Result};
use rayon::prelude::*;
use std::collections::HashSet;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Versions = IndexMap<PathBuf, FileVersion>;

/// Reads the files of one asset, and notes the version of each.
pub struct Reader {
    /// Where the files come from.
    pub files: Files,
    versions: Versions,
}

impl Reader {
    /// A reader that has read nothing yet.
    pub fn new(files: &Files) -> Self {
        Self { files: files.clone(), versions: Versions::new() }
    }

    /// A whole file. The error does not name it.
    pub fn read(&mut self, path: &Path) -> Result<Vec<u8>> {
        let (bytes, version) = self.files.read_versioned(path);
        self.versions.insert(path.into(), version);
        bytes
    }
}

/// The files whose change calls for a reload, each with the version that was read.
#[derive(Clone, Default)]
pub(super) struct Dependencies {
    /// Counts the attempts to load.
    pub load: u64,
    /// The files asked for since the latest attempt began, whether or not they could be read.
    pub latest: Versions,
    /// The files of earlier attempts, back to the last that worked.
    earlier: Versions,
    /// The files that are watched whether or not a later load asks for them.
    pub lasting: HashSet<PathBuf>,
}

impl Dependencies {
    pub fn begin_load(&mut self, files: &Files) {
        self.load += 1;
        files.look_afresh();
        self.earlier.append(&mut self.latest);
        // A file that this attempt does not get as far as reading must not count as a change again.
        for (path, version) in &mut self.earlier {
            *version = files.version(path);
        }
    }

    pub fn accept_load(&mut self) {
        self.earlier.retain(|path, _| self.lasting.contains(path));
    }

    pub fn versions(&self) -> impl Iterator<Item = (&PathBuf, &FileVersion)> {
        self.latest.iter().chain(self.earlier.iter().filter(|(path, _)| !self.latest.contains_key(*path)))
    }
}

/// Assets of one type, keyed by their file and their import settings.
pub(super) struct Cache<Settings, T>(IndexMap<(PathBuf, Settings), Cached<T>>);

struct Cached<T> {
    asset: Arc<T>,
    versions: Versions,
    checked_in_load: u64,
}

impl<Settings, T> Default for Cache<Settings, T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<T> Cached<T> {
    /// Whether its files are unchanged. They are checked once in a load, and count as that load's from then on.
    fn is_current(&mut self, files: &Files, dependencies: &mut Dependencies) -> bool {
        if self.checked_in_load != dependencies.load
            && self.versions.iter().all(|(path, version)| files.is_current(path, version))
        {
            self.checked_in_load = dependencies.load;
            dependencies.latest.extend(self.versions.clone());
        }
        self.checked_in_load == dependencies.load
    }
}

impl<Settings: Eq + Hash + Clone, T: Send + Sync> Cache<Settings, T> {
    /// Loads on all cores whichever of these assets [`Self::get`] would load. One that fails is left for that to report.
    pub fn load_together(
        &mut self,
        host: &Host,
        (paths, settings): (&[PathBuf], Settings),
        dependencies: &mut Dependencies,
        load: impl Fn(&Path, &mut Reader) -> Result<T> + Sync,
    ) {
        let (files, key) = (&host.files, |path: &PathBuf| (path.clone(), settings.clone()));
        let mut missing: Vec<&PathBuf> = paths.iter().collect();
        missing.retain(|path| !self.0.get_mut(&key(path)).is_some_and(|cached| cached.is_current(files, dependencies)));
        if missing.len() < 2 || !files.is_thread_safe() {
            return;
        }
        let load_one = |path: &&PathBuf| {
            let mut reader = Reader::new(files);
            let asset = load(path, &mut reader).ok();
            host.tools.on_file_loaded(missing.len());
            Some(((*path).clone(), asset?, reader.versions))
        };
        for (path, asset, versions) in missing.par_iter().filter_map(load_one).collect::<Vec<_>>() {
            dependencies.latest.extend(versions.clone());
            self.0.insert(key(&path), Cached { asset: Arc::new(asset), versions, checked_in_load: dependencies.load });
        }
    }

    /// The asset as it was last loaded, which may be out of date.
    pub fn last(&self, path: &Path, settings: Settings) -> Option<&Arc<T>> {
        self.0.get(&(path.into(), settings)).map(|cached| &cached.asset)
    }

    /// The cached asset if its files are unchanged, and otherwise what `load` makes. Files are checked once in a load.
    pub fn get(
        &mut self,
        files: &Files,
        (path, settings): (&Path, Settings),
        dependencies: &mut Dependencies,
        load: impl FnOnce(&mut Reader) -> Result<T>,
    ) -> Result<Arc<T>> {
        let key = (path.to_owned(), settings);
        if let Some(cached) = self.0.get_mut(&key)
            && cached.is_current(files, dependencies)
        {
            return Ok(cached.asset.clone());
        }
        let mut reader = Reader::new(files);
        let asset = load(&mut reader);
        dependencies.latest.extend(reader.versions.clone());
        let asset = asset.map_err(|error| match error.kind() {
            ErrorKind::NotFound => error,
            _ => error.with_kind(ErrorKind::BadFile),
        });
        let asset = Arc::new(asset.map_err(|error| error.in_file(path.display()).flattened())?);
        self.0.insert(
            key,
            Cached { asset: asset.clone(), versions: reader.versions, checked_in_load: dependencies.load },
        );
        Ok(asset)
    }

    /// Every asset, in order of its file's name.
    pub fn iter(&self) -> impl Iterator<Item = (&Path, &Settings, &Arc<T>)> {
        let mut all: Vec<_> =
            self.0.iter().map(|((path, settings), it)| (path.as_path(), settings, &it.asset)).collect();
        all.sort_by_key(|(path, ..)| *path);
        all.into_iter()
    }

    pub fn forget_before(&mut self, load: u64) {
        self.0.retain(|_, cached| cached.checked_in_load >= load);
    }
}

impl<Settings: Clone + Eq + std::hash::Hash, T> Cache<Settings, T> {
    /// A cache of its own with the same assets.
    pub fn fork(&self) -> Self {
        let copy =
            |cached: &Cached<T>| Cached { asset: cached.asset.clone(), versions: cached.versions.clone(), ..*cached };
        Self(self.0.iter().map(|(key, cached)| (key.clone(), copy(cached))).collect())
    }
}
