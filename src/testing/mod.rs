//! What the unit tests share.

mod allocator;
pub mod gltf;

pub use allocator::allocations;

use crate::{Error, Result, import, rig::Model};
use std::io::Write;
use std::path::{Path, PathBuf};

/// A path in the folder of real files beside the repository. Where that is absent, reports the test as skipped.
pub fn shared(path: &str) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    if !folder.is_dir() {
        // Written past the harness, which hides what a passing test prints.
        let test = std::thread::current();
        writeln!(std::io::stderr(), "skipped {}: ../shared is absent", test.name().unwrap_or("a test")).ok();
        return None;
    }
    Some(folder.join(path))
}

/// A model from the disk, as it is played.
pub fn load_played(path: &Path) -> Result<Model> {
    load_model(path)?.conformed(&Default::default())
}

/// A model from the disk, as it is stored.
pub fn load_model(path: &Path) -> Result<Model> {
    import::load_model(path, &mut |path| std::fs::read(path).map_err(|error| Error::new(error.to_string())))
}

/// The seeds of a test by random damage. `MOONRIG_FUZZ=100` runs a hundred times as many.
pub fn fuzz_seeds(quick: u64) -> std::ops::Range<u64> {
    0..quick * std::env::var("MOONRIG_FUZZ").map_or(1, |times| times.parse().unwrap())
}
