//! Reads files, from the disk or from the binary, and can tell later whether they still hold what was read.

use super::spelling;
use crate::error::{Error, Result, bail, suggest};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

/// The folder that the embedded files seem to lie in.
const BUNDLE: &str = "<bundled>";
pub const BUNDLED_MODEL: &str = "<bundled>/assets/hero.glb";
pub const BUNDLED_DEMO: &str = "<bundled>/scripts/demo.lua";
/// The name of the script that is made to browse a model.
pub const BROWSER: &str = "<bundled>/browser.lua";
static BUNDLED: [(&str, &[u8]); 4] = [
    (BUNDLED_MODEL, include_bytes!("../../assets/hero.glb")),
    (BUNDLED_DEMO, include_bytes!("../../scripts/demo.lua")),
    ("<bundled>/assets/hello.ogg", include_bytes!("../../assets/hello.ogg")),
    ("<bundled>/assets/peppers.ogg", include_bytes!("../../assets/peppers.ogg")),
];
const MAX_FILE_BYTES: u64 = 2 << 30;
/// Smaller files are always compared by content, since some file systems keep times only to the second.
const TRUST_TIMES_FROM_BYTES: u64 = 256 << 10;

/// What a file held when it was read. A file that could not be read has a version too, which
/// changes when its name turns up in another spelling. A folder's is its list of models.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Version {
    stamp: Option<(u64, SystemTime)>,
    hash: Option<u64>,
}

impl Version {
    pub fn is_current(&self, path: &Path) -> bool {
        let is_untouched =
            self.stamp.is_some_and(|(bytes, _)| bytes >= TRUST_TIMES_FROM_BYTES) && self.stamp == stamp(path);
        is_bundled(path) || is_untouched || read(path).1.hash == self.hash
    }
}

pub fn is_bundled(path: &Path) -> bool {
    path.starts_with(BUNDLE)
}

pub fn is_missing(path: &Path) -> bool {
    !is_bundled(path) && !path.exists()
}

/// The folder that a file lies in, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// For a path on the command line, where a mistake should end the command at once.
pub fn must_exist(path: &Path) -> Result<()> {
    if path.exists() { Ok(()) } else { Err(missing(path).in_file(path.display())) }
}

/// `name` as seen from the file `from`, and as the disk spells it. Windows' separators work everywhere.
pub fn beside(from: &Path, name: &str) -> PathBuf {
    if is_bundled(name.as_ref()) {
        return name.into();
    }
    let joined = from.parent().unwrap_or(Path::new("")).join(name.replace('\\', "/"));
    let mut path = PathBuf::new();
    for component in joined.components() {
        // Where the folder is a link, `..` leads somewhere else than its name suggests.
        let can_leave = || matches!(path.components().next_back(), Some(Component::Normal(_))) && !path.is_symlink();
        match component {
            Component::CurDir => {}
            Component::ParentDir if can_leave() => drop(path.pop()),
            other => path.push(other),
        }
    }
    spelling::on_disk(&path)
}

/// The error does not name the file.
pub fn read(path: &Path) -> (Result<Vec<u8>>, Version) {
    if is_bundled(path) {
        let bytes = BUNDLED.iter().find(|(name, _)| Path::new(name) == path).map(|(_, bytes)| bytes.to_vec());
        return (bytes.ok_or_else(|| Error::new("no such file")), Version::default());
    }
    // Taken first, so that a write during the read shows as a change.
    let stamp = stamp(path);
    let bytes = read_from_disk(path);
    let version = match &bytes {
        Ok(bytes) => Version { stamp, hash: Some(hash(bytes)) },
        Err(_) => Version { stamp: None, hash: Some(hash((models_in(path).ok(), spelling::on_disk(path)))) },
    };
    (bytes, version)
}

/// For a file that is not watched. The error names it.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    read(path).0.map_err(|error| error.in_file(path.display()))
}

fn hash(contents: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    contents.hash(&mut hasher);
    hasher.finish()
}

/// In order of name, without hidden files, which are locks and resource forks. The error does not name the folder.
pub fn models_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder).map_err(|error| Error::new(format!("can't be read: {error}")))?.flatten();
    let visible = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<PathBuf> = visible.map(|entry| entry.path()).filter(|path| super::is_model_name(path)).collect();
    paths.sort();
    Ok(paths)
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

fn read_from_disk(path: &Path) -> Result<Vec<u8>> {
    let explain = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => missing(path),
        _ => Error::new(format!("can't be read: {error}")),
    };
    let metadata = fs::metadata(path).map_err(explain)?;
    if metadata.is_dir() {
        bail!("is a folder, not a file");
    } else if !metadata.is_file() {
        bail!("is not an ordinary file");
    } else if metadata.len() > MAX_FILE_BYTES {
        bail!("is larger than the limit of {} GiB", MAX_FILE_BYTES >> 30);
    }
    fs::read(path).map_err(explain)
}

/// Suggests the neighbours of the same type, or failing that any.
fn missing(path: &Path) -> Error {
    let folder = folder_of(path);
    let Ok(entries) = fs::read_dir(folder) else {
        return Error::new(format!("no such file; there is no folder {}", folder.display()));
    };
    let (wanted, extension) = (path.file_name().unwrap_or_default(), path.extension().unwrap_or_default());
    let is_akin = |other: &Path| {
        other.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
            || other.file_stem() == path.file_stem()
    };
    let akin = entries.flatten().take(10_000).filter(|entry| entry.file_name() != wanted && is_akin(&entry.path()));
    let mut names: Vec<String> = akin.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    Error::new(if names.is_empty() {
        "no such file".into()
    } else {
        format!("no such file; {}", suggest(&wanted.to_string_lossy(), names))
    })
}
