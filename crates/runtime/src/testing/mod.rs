//! What the unit tests share. The `moonrig` package's tests include this module too.

pub mod gltf;

use moonrig_core::error::Result;
use moonrig_core::rig::Model;
use moonrig_runtime::assets::{Disk, Files, Reader};
use std::path::{Path, PathBuf};

/// A path from the top of the repository.
pub fn repository(path: &str) -> PathBuf {
    let mut above = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    above.find(|folder| folder.join("Cargo.lock").is_file()).unwrap().join(path)
}

/// A path in the folder of real files beside the repository. A test that calls this carries
/// `#[test_with::path(../shared)]`, which reports it as ignored where that folder is absent.
pub fn shared(path: &str) -> PathBuf {
    let folder = repository("../shared");
    assert!(
        folder.is_dir(),
        "../shared is absent; mark the test with #[test_with::path(../shared)], or build it again"
    );
    folder.join(path)
}

/// A model from the disk, as it is played.
pub fn load_played(path: &Path) -> Result<Model> {
    load_model(path)?.conformed(&Default::default())
}

/// A model from the disk, as it is stored.
pub fn load_model(path: &Path) -> Result<Model> {
    moonrig_runtime::import::load_model(path, &mut Reader::new(&Files::new(Disk)))
}

/// The seeds of a test by random damage. `MOONRIG_FUZZ=100` runs a hundred times as many.
pub fn fuzz_seeds(quick: u64) -> std::ops::Range<u64> {
    0..quick * std::env::var("MOONRIG_FUZZ").map_or(1, |times| times.parse().unwrap())
}
