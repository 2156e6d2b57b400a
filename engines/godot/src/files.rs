//! Godot's file system as a scene's source of files, so that a pack loads from an exported game too.

use godot::classes::{DirAccess, FileAccess};
use godot::prelude::*;
use moonrig_runtime::AssetSource;
use moonrig_runtime::assets::BUNDLED_MODEL;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The model of a character that names none.
static BUNDLED: &[u8] = include_bytes!("../../../assets/hero.glb");
/// Smaller files are always compared by content, since Godot gives times only to the second.
const TRUST_TIMES_FROM_BYTES: i64 = 256 << 10;

pub struct GodotFiles {
    /// `res://`, `user://` or nothing. A `Path` would lose one of its slashes.
    scheme: String,
}

impl GodotFiles {
    /// The source that holds a file, and the file's path in it.
    pub fn holding(file: &str) -> (Self, PathBuf) {
        let (scheme, path) = file.split_at(file.find("://").map_or(0, |start| start + "://".len()));
        (Self { scheme: scheme.into() }, path.into())
    }

    fn whole(&self, path: &Path) -> GString {
        let scheme = if path.has_root() { "" } else { &self.scheme };
        GString::from(&format!("{scheme}{}", path.to_string_lossy().replace('\\', "/")))
    }
}

impl AssetSource for GodotFiles {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if path == Path::new(BUNDLED_MODEL) {
            return Ok(BUNDLED.into());
        } else if !FileAccess::file_exists(&self.whole(path)) {
            return Err(if self.exists(path) { ErrorKind::IsADirectory } else { ErrorKind::NotFound }.into());
        }
        let bytes = FileAccess::get_file_as_bytes(&self.whole(path));
        match FileAccess::get_open_error() {
            error if bytes.is_empty() && error != godot::global::Error::OK => {
                Err(io::Error::other(format!("{error:?}")))
            }
            _ => Ok(bytes.to_vec()),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        let folder = DirAccess::open(&self.whole(folder)).ok_or(ErrorKind::NotFound)?;
        let names = [folder.get_files(), folder.get_directories()];
        Ok(names.iter().flat_map(|names| names.as_slice()).map(|name| name.to_string().into()).collect())
    }

    fn version(&self, path: &Path) -> Option<u64> {
        let path = Some(self.whole(path)).filter(|path| FileAccess::file_exists(path))?;
        let size = Some(FileAccess::get_size(&path)).filter(|size| *size >= TRUST_TIMES_FROM_BYTES)?;
        Some(FileAccess::get_modified_time(&path).rotate_left(32) ^ size.cast_unsigned())
    }

    /// Godot's bindings may be called only on the main thread.
    fn is_thread_safe(&self) -> bool {
        false
    }

    fn exists(&self, path: &Path) -> bool {
        let whole = self.whole(path);
        path == Path::new(BUNDLED_MODEL) || FileAccess::file_exists(&whole) || DirAccess::dir_exists_absolute(&whole)
    }
}
