//! Where a scene's files come from: the disk, memory, or a host's own archives.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};
use std::time::Duration;

/// The largest file that is read from the disk.
pub(super) const MAX_FILE_BYTES: u64 = 2 << 30;

/// Supplies every file that a scene reads: scripts, models, clips, sounds and tuned values.
///
/// A path is the script's own path, as the host gave it, joined with the name that the script wrote.
pub trait AssetSource: Send + Sync {
    /// A whole file. One that does not exist gives [`ErrorKind::NotFound`].
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The names of the files and folders in a folder, in any order. The top folder is `.`.
    /// A path that is no folder gives [`ErrorKind::NotFound`] or [`ErrorKind::NotADirectory`].
    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>>;

    /// A number that changes whenever the file does. Without one, looking for a change reads the file again.
    fn version(&self, _path: &Path) -> Option<u64> {
        None
    }

    /// Whether a file or folder exists. Override it where that is cheaper than listing its folder.
    fn exists(&self, path: &Path) -> bool {
        let names = self.list(super::folder_of(path)).unwrap_or_default();
        path.file_name().is_some_and(|name| names.iter().any(|other| other == name))
    }

    /// The path with every link followed, in a source that has links.
    fn real_path(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// Whether it may be called from other threads than the scene's. If not, files are loaded one by one.
    fn is_thread_safe(&self) -> bool {
        true
    }
}

/// The file system, with relative paths taken from the working folder.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl AssetSource for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let metadata = std::fs::metadata(path)?;
        if metadata.is_dir() {
            Err(ErrorKind::IsADirectory.into())
        } else if !metadata.is_file() {
            // Reading a pipe or a device might never end.
            Err(ErrorKind::NotSeekable.into())
        } else if metadata.len() > MAX_FILE_BYTES {
            Err(ErrorKind::FileTooLarge.into())
        } else {
            std::fs::read(path)
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        // Systems differ in what they say to listing a file.
        if folder.is_file() {
            return Err(ErrorKind::NotADirectory.into());
        }
        Ok(std::fs::read_dir(folder)?.flatten().map(|entry| entry.file_name()).collect())
    }

    fn version(&self, path: &Path) -> Option<u64> {
        /// Some file systems keep times only to two seconds, so a small file that is newer than this is compared by content.
        const TRUST_TIMES_AFTER: Duration = Duration::from_secs(3);
        const TRUST_TIMES_FROM_BYTES: u64 = 256 << 10;
        let metadata = std::fs::metadata(path).ok().filter(std::fs::Metadata::is_file)?;
        let modified = metadata.modified().ok()?;
        // A copy may keep its source's time, but on Unix it can't keep these.
        #[cfg(unix)]
        let identity = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let identity = metadata.created().ok();
        let is_settled = || modified.elapsed().is_ok_and(|age| age > TRUST_TIMES_AFTER);
        (metadata.len() >= TRUST_TIMES_FROM_BYTES || is_settled())
            .then(|| BuildHasherDefault::<DefaultHasher>::new().hash_one((metadata.len(), modified, identity)))
    }

    fn exists(&self, path: &Path) -> bool {
        path.exists()
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok()
    }
}

/// Files held in memory. Share it in an `Arc` to replace a file while a scene runs, which then counts as a save.
#[derive(Debug, Default)]
pub struct Memory(RwLock<BTreeMap<PathBuf, MemoryFile>>);

#[derive(Debug)]
struct MemoryFile {
    bytes: Cow<'static, [u8]>,
    version: u64,
}

impl Memory {
    /// Adds or replaces a file. Its folders need not be added.
    pub fn insert(&self, path: impl AsRef<Path>, bytes: impl Into<Cow<'static, [u8]>>) {
        let mut files = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let key = key_of(path.as_ref());
        let version = files.get(key).map_or(0, |old| old.version + 1);
        files.insert(key.into(), MemoryFile { bytes: bytes.into(), version });
    }

    fn with_file<T>(&self, path: &Path, read: impl FnOnce(&MemoryFile) -> T) -> Option<T> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).get(key_of(path)).map(read)
    }
}

/// `./hero.lua` and `hero.lua` are one file, and `.` is the empty path.
fn key_of(path: &Path) -> &Path {
    path.strip_prefix(".").unwrap_or(path)
}

impl AssetSource for Memory {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let absent = || if self.list(path).is_ok() { ErrorKind::IsADirectory } else { ErrorKind::NotFound }.into();
        self.with_file(path, |file| file.bytes.to_vec()).ok_or_else(absent)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let files = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let folder = key_of(folder);
        let within = files.range(folder.to_owned()..).map_while(|(path, _)| path.strip_prefix(folder).ok());
        let names: BTreeSet<OsString> = within.filter_map(|rest| Some(rest.iter().next()?.into())).collect();
        if names.is_empty() && !folder.as_os_str().is_empty() {
            return Err(ErrorKind::NotFound.into());
        }
        Ok(names.into_iter().collect())
    }

    fn version(&self, path: &Path) -> Option<u64> {
        self.with_file(path, |file| file.version)
    }

    fn exists(&self, path: &Path) -> bool {
        self.version(path).is_some() || self.list(path).is_ok()
    }
}

impl<S: AssetSource + ?Sized> AssetSource for std::sync::Arc<S> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        (**self).read(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        (**self).list(folder)
    }

    fn version(&self, path: &Path) -> Option<u64> {
        (**self).version(path)
    }

    fn exists(&self, path: &Path) -> bool {
        (**self).exists(path)
    }

    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        (**self).real_path(path)
    }

    fn is_thread_safe(&self) -> bool {
        (**self).is_thread_safe()
    }
}
