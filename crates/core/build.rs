//! Hashes this crate's source, so that what one build has measured on a rig is never taken for another's work.
#![allow(clippy::disallowed_methods, clippy::disallowed_macros)]

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    hash_folder("src".as_ref(), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=MOONRIG_CORE_HASH={:016x}", hasher.finish());
    Ok(())
}

fn hash_folder(folder: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            hash_folder(&path, hasher)?;
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            // A checkout on Windows may have other line ends.
            hasher.write(fs::read_to_string(&path)?.replace('\r', "").as_bytes());
        }
    }
    Ok(())
}
