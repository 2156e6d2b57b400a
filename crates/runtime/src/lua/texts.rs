//! The text files that one load of a script read. With them, that version can be run again after they have changed.

use super::ScriptContext;
use crate::assets::kinds::FileKind;
use moonrig_core::error::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Texts(BTreeMap<PathBuf, Result<Arc<[u8]>>>);

impl Texts {
    pub fn bytes(&self) -> usize {
        self.0.values().flatten().map(|text| text.len()).sum()
    }

    /// FNV-1a of the contents alone, so that it is the same wherever the project lies.
    pub fn fingerprint(&self) -> u64 {
        self.0
            .values()
            .flatten()
            .map(|text| moonrig_core::math::stable_hash(text))
            .fold(moonrig_core::math::stable_hash(env!("CARGO_PKG_VERSION").as_bytes()), u64::wrapping_add)
    }
}

impl ScriptContext {
    /// A file reads the same all through one load. The error does not name it.
    pub fn read_text(&self, path: &Path) -> Result<Arc<[u8]>> {
        let read = || self.assets.borrow_mut().read(path).map(Arc::from);
        self.texts.borrow_mut().0.entry(path.into()).or_insert_with(read).clone()
    }

    /// Like [`Self::read_text`], for a file whose text the script could run or quote. It must be of `kind`.
    pub fn read_text_as(&self, kind: &FileKind, path: &Path) -> Result<Arc<[u8]>> {
        kind.check(&self.files, path)?;
        self.read_text(path)
    }

    pub fn has_text(&self, path: &Path) -> bool {
        self.texts.borrow().0.get(path).map_or_else(|| self.files.exists(path), Result::is_ok)
    }
}
