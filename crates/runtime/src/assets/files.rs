//! Finds and reads files in an [`AssetSource`], and can tell later whether they still hold what was read.
//!
//! Names are matched as macOS matches them, on every system: letter case does not count, nor whether an accent is composed.

use super::source::{AssetSource, MAX_FILE_BYTES};
use crate::import::is_model_name;
use foldhash::fast::FixedState;
use moonrig_core::error::{Error, ErrorKind, Result, suggest};
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, Hash};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use unicode_normalization::UnicodeNormalization;

type HashMap<Key, Value> = std::collections::HashMap<Key, Value, FixedState>;

/// The folder in which a host may serve built-in files. Nothing in it is watched or written.
const BUNDLE: &str = "<bundled>";
/// The model of a character that names none, and the value of `mr.bundled`.
pub const BUNDLED_MODEL: &str = "<bundled>/assets/hero.glb";
/// A script that a tool wrote for the user. Its lines would mean nothing to them, so errors leave them out.
pub const GENERATED_SCRIPT: &str = "<bundled>/browser.lua";

/// What a file held when it was read. A file that could not be read has a version too, which changes when its name turns
/// up in another spelling. A folder's version is its list of models.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileVersion {
    content_hash: u64,
}

/// Whether a path names one of a host's built-in files.
pub fn is_bundled(path: &Path) -> bool {
    path.starts_with(BUNDLE)
}

/// The folder that a file lies in, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    or_current(path.parent().unwrap_or(Path::new("")))
}

/// The parent of a bare name is empty, which a disk does not take for the current folder.
fn or_current(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// Spells a path with `/` on Windows too, so that a message is the same everywhere and can be pasted into Lua.
pub fn with_slashes(path: PathBuf) -> PathBuf {
    match path.to_str() {
        // After this prefix, Windows takes no other separator.
        Some(text) if cfg!(windows) && !text.starts_with(r"\\?\") => text.replace('\\', "/").into(),
        _ => path,
    }
}

/// A key that is equal for all spellings of one name.
pub fn folded(name: impl AsRef<OsStr>) -> String {
    let lower = name.as_ref().to_string_lossy().to_lowercase();
    if lower.is_ascii() { lower } else { lower.nfd().collect() }
}

/// A shared asset source, with moonrig's rules for names and its error messages.
#[derive(Clone)]
pub struct Files {
    source: Arc<dyn AssetSource>,
    known: Arc<Mutex<Known>>,
}

/// What has been learned of a source, so that a project of many files is checked quickly.
#[derive(Default)]
struct Known {
    /// What each file held when the source last gave it a version of its own, with that version.
    contents: HashMap<OsString, (u64, FileVersion)>,
    /// It is `None` until [`Files::look_afresh`] is called.
    pass: Option<Pass>,
}

/// What has been seen since the last call of [`Files::look_afresh`].
#[derive(Default)]
struct Pass {
    folders: HashMap<PathBuf, Arc<NamesByStem>>,
    versions: HashMap<OsString, FileVersion>,
}

/// The names in a folder, by their [`folded`] stems.
type NamesByStem = HashMap<String, Vec<OsString>>;

impl Files {
    /// Wraps a host's source.
    pub fn new(source: impl AssetSource + 'static) -> Self {
        Self { source: Arc::new(source), known: Arc::default() }
    }

    /// The source itself.
    pub fn into_source(self) -> Arc<dyn AssetSource> {
        self.source
    }

    /// Whether files may be read on any thread.
    pub fn is_thread_safe(&self) -> bool {
        self.source.is_thread_safe()
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Starts a pass over many files. Until the next call, each file's version is looked for once, and so are each folder's names.
    pub(super) fn look_afresh(&self) {
        self.known().pass = Some(Pass::default());
    }

    /// A whole file. The error does not name it.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.source.read(path).map_err(|error| self.explain(path, &error))
    }

    fn explain(&self, path: &Path, error: &io::Error) -> Error {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => return self.not_found(path),
            io::ErrorKind::IsADirectory => "is a folder, not a file".into(),
            io::ErrorKind::NotSeekable => "is not an ordinary file".into(),
            io::ErrorKind::FileTooLarge => format!("is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30),
            _ => format!("can't be read: {error}"),
        };
        Error::new(cause).with_kind(ErrorKind::BadFile)
    }

    /// A whole file, with an error that names it.
    pub fn bytes(&self, path: &Path) -> Result<Vec<u8>> {
        self.read(path).map_err(|error| error.in_file(path.display()))
    }

    /// A whole file and its version, for a file that is watched. The error does not name it.
    pub fn read_versioned(&self, path: &Path) -> (Result<Vec<u8>>, FileVersion) {
        let (bytes, version) = self.read_with_stamp(path, self.source.version(path));
        (bytes.map_err(|error| self.explain(path, &error)), version)
    }

    /// `stamp` is the source's version. It is taken first, so that a write during the read shows as a change.
    fn read_with_stamp(&self, path: &Path, stamp: Option<u64>) -> (io::Result<Vec<u8>>, FileVersion) {
        let bytes = self.source.read(path);
        let content_hash = match &bytes {
            Ok(_) if is_bundled(path) => return (bytes, FileVersion::default()),
            Ok(bytes) => hash(bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => hash(self.respelled(path)),
            Err(_) => hash(self.models_in(path).ok()),
        };
        if let (Some(stamp), Ok(_)) = (stamp, &bytes) {
            self.known().contents.insert(path.into(), (stamp, FileVersion { content_hash }));
        }
        (bytes, self.seen(path, FileVersion { content_hash }))
    }

    fn seen(&self, path: &Path, version: FileVersion) -> FileVersion {
        if let Some(pass) = &mut self.known().pass {
            pass.versions.insert(path.into(), version.clone());
        }
        version
    }

    /// A file's version, as of this pass. It is read only if it may have changed.
    pub fn version(&self, path: &Path) -> FileVersion {
        if is_bundled(path) {
            return FileVersion::default();
        } else if let Some(seen) = self.known().pass.as_ref().and_then(|pass| pass.versions.get(path.as_os_str())) {
            return seen.clone();
        }
        let stamp = self.source.version(path);
        let known = self.known().contents.get(path.as_os_str()).filter(|(known, _)| Some(*known) == stamp).cloned();
        known.map_or_else(|| self.read_with_stamp(path, stamp).1, |(_, version)| self.seen(path, version))
    }

    /// Whether a file still holds what it did at `version`.
    pub fn is_current(&self, path: &Path, version: &FileVersion) -> bool {
        self.version(path) == *version
    }

    /// Whether a file or folder has exactly this path.
    pub fn exists(&self, path: &Path) -> bool {
        self.source.exists(path)
    }

    /// Refuses a missing path, for a command line, where a mistake should end the command at once.
    pub fn must_exist(&self, path: &Path) -> Result<()> {
        if self.exists(path) { Ok(()) } else { Err(self.not_found(path).in_file(path.display())) }
    }

    /// Whether a path is a folder, even one that can't be read.
    pub fn is_folder(&self, path: &Path) -> bool {
        let is_absent =
            |error: io::Error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
        !self.source.list(path).is_err_and(is_absent)
    }

    /// The path with every link followed, or as it is where the source has no links or no such file.
    pub fn real_path(&self, path: &Path) -> PathBuf {
        self.source.real_path(path).unwrap_or_else(|| path.into())
    }

    /// `name` as seen from the file `from`, and as the source spells it. Windows' separators work everywhere.
    pub fn beside(&self, from: &Path, name: &str) -> PathBuf {
        if is_bundled(name.as_ref()) {
            return name.into();
        }
        let joined = from.parent().unwrap_or(Path::new("")).join(name.replace('\\', "/"));
        let mut path = PathBuf::new();
        for component in joined.components() {
            match component {
                Component::CurDir => {}
                Component::ParentDir if self.is_plain_folder_name(&path) => drop(path.pop()),
                other => path.push(other),
            }
        }
        with_slashes(self.respelled(&path))
    }

    /// Whether `..` after this path just undoes its last name. After a link it leads somewhere else.
    fn is_plain_folder_name(&self, path: &Path) -> bool {
        let Some(Component::Normal(name)) = path.components().next_back() else { return false };
        self.source.real_path(path).is_none_or(|real| real == self.real_path(folder_of(path)).join(name))
    }

    /// `path` as the source spells it. A name that exists as written stays, and so does one that matches nothing or several.
    pub fn respelled(&self, path: &Path) -> PathBuf {
        if self.exists(path) {
            return path.into();
        }
        let Some((folder, name)) = path.parent().zip(path.components().next_back()) else { return path.into() };
        let found = if folder.as_os_str().is_empty() { path.into() } else { self.respelled(folder).join(name) };
        match &self.siblings(&found, Path::file_name)[..] {
            [only] if matches!(name, Component::Normal(_)) => only.clone(),
            _ => found,
        }
    }

    /// The files beside `path` that have its name, in any spelling and with any extension.
    pub fn with_same_stem(&self, path: &Path) -> Vec<PathBuf> {
        self.siblings(path, Path::file_stem)
    }

    /// The entries of the folder of `path` that have the same `part` of their name, in order.
    fn siblings(&self, path: &Path, part: fn(&Path) -> Option<&OsStr>) -> Vec<PathBuf> {
        let (wanted, names) = (part(path).map(folded), self.names_in(folder_of(path)));
        let same_stem = path.file_stem().and_then(|stem| names.get(&folded(stem))).into_iter().flatten();
        let paths = same_stem.map(|name| path.with_file_name(name));
        let mut alike: Vec<PathBuf> = paths.filter(|other| part(other).map(folded) == wanted).collect();
        alike.sort();
        alike
    }

    fn names_in(&self, folder: &Path) -> Arc<NamesByStem> {
        if let Some(names) = self.known().pass.as_ref().and_then(|pass| pass.folders.get(folder)) {
            return names.clone();
        }
        let mut names = NamesByStem::default();
        for name in self.source.list(folder).unwrap_or_default() {
            names.entry(folded(Path::new(&name).file_stem().unwrap_or_default())).or_default().push(name);
        }
        let names = Arc::new(names);
        if let Some(pass) = &mut self.known().pass {
            pass.folders.insert(folder.into(), names.clone());
        }
        names
    }

    /// The model files among [`Self::visible_in`].
    pub fn models_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        Ok(self.visible_in(folder)?.into_iter().filter(|path| is_model_name(path)).collect())
    }

    /// The entries of a folder, in order of name. Hidden files, which are locks and resource forks, are left out.
    /// The error does not name the folder.
    pub fn visible_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let unreadable = |error| Error::new(format!("can't be read: {error}")).with_kind(ErrorKind::BadFile);
        let names = self.source.list(or_current(folder)).map_err(unreadable)?;
        let visible = names.into_iter().filter(|name| !name.as_encoded_bytes().starts_with(b"."));
        let mut paths: Vec<PathBuf> = visible.map(|name| with_slashes(folder.join(name))).collect();
        paths.sort();
        Ok(paths)
    }

    /// The error for a missing file. It suggests the neighbours that have its extension or its stem.
    fn not_found(&self, path: &Path) -> Error {
        /// Entries of a folder that are compared with the name.
        const MOST_COMPARED: usize = 10_000;
        let error = |advice: String| Error::new(format!("no such file{advice}")).with_kind(ErrorKind::NotFound);
        if path == Path::new(BUNDLED_MODEL) {
            return error("; this host has no bundled character, so load a pack from `moonrig export`, or name a file, as in model = \"hero.glb\"".into());
        }
        let folder = folder_of(path);
        let Ok(entries) = self.source.list(folder) else {
            return error(format!("; there is no folder {}", folder.display()));
        };
        let wanted = path.file_name().unwrap_or_default();
        let extension = path.extension().unwrap_or_default();
        let is_similar = |other: &Path| {
            other.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
                || other.file_stem() == path.file_stem()
        };
        let similar = entries.iter().take(MOST_COMPARED).filter(|name| *name != wanted && is_similar(name.as_ref()));
        let mut names: Vec<String> = similar.map(|name| name.to_string_lossy().into_owned()).collect();
        names.sort();
        error(if names.is_empty() { String::new() } else { format!("; {}", suggest(&wanted.to_string_lossy(), names)) })
    }
}

fn hash(contents: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(contents)
}
