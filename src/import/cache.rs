//! Which version of each file a load has read, and what was made of those that have not changed since.

use super::files::{self, Version};
use crate::error::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

type Versions = BTreeMap<PathBuf, Version>;

#[derive(Default)]
pub struct Tracker {
    /// Counts the attempts to load.
    pub load: u64,
    /// Asked for since the latest attempt began, whether or not they could be read.
    pub latest: Versions,
    /// Those of earlier attempts, back to the last that worked.
    earlier: Versions,
    /// Watched whether or not a later load asks for them.
    pub lasting: BTreeSet<PathBuf>,
}

impl Tracker {
    pub fn begin_load(&mut self) {
        let Tracker { load, latest, earlier, .. } = self;
        *load += 1;
        earlier.append(latest);
        // What this attempt does not get as far as reading must not count as a change again.
        earlier
            .iter_mut()
            .filter(|(path, version)| !version.is_current(path))
            .for_each(|(path, version)| *version = files::read(path).1);
    }

    pub fn accept_load(&mut self) {
        self.earlier.retain(|path, _| self.lasting.contains(path));
    }

    pub fn versions(&self) -> impl Iterator<Item = (&PathBuf, &Version)> {
        self.latest.iter().chain(self.earlier.iter().filter(|(path, _)| !self.latest.contains_key(*path)))
    }
}

/// By file, and by how it was asked to be read.
pub struct Cache<How, T>(BTreeMap<(PathBuf, How), Cached<T>>);

struct Cached<T> {
    asset: Arc<T>,
    files: Versions,
    checked_in_load: u64,
}

impl<How, T> Default for Cache<How, T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

type Read<'a> = &'a mut dyn FnMut(&Path) -> Result<Vec<u8>>;

impl<How: Ord, T> Cache<How, T> {
    pub fn get(
        &mut self,
        path: &Path,
        how: How,
        tracker: &mut Tracker,
        load: impl FnOnce(Read) -> Result<T>,
    ) -> Result<Arc<T>> {
        let key = (path.to_owned(), how);
        if let Some(cached) = self.0.get_mut(&key) {
            if cached.checked_in_load == tracker.load {
                return Ok(cached.asset.clone());
            } else if cached.files.iter().all(|(path, version)| version.is_current(path)) {
                cached.checked_in_load = tracker.load;
                tracker.latest.extend(cached.files.clone());
                return Ok(cached.asset.clone());
            }
        }
        let mut files = Versions::new();
        let asset = load(&mut |path| {
            let (bytes, version) = files::read(path);
            files.insert(path.into(), version);
            bytes
        });
        tracker.latest.extend(files.clone());
        let asset = Arc::new(asset.map_err(|error| error.in_file(path.display()).flattened())?);
        self.0.insert(key, Cached { asset: asset.clone(), files, checked_in_load: tracker.load });
        Ok(asset)
    }

    pub fn forget_before(&mut self, load: u64) {
        self.0.retain(|_, cached| cached.checked_in_load >= load);
    }
}
