//! Packs: a script with every file that it reads, its models imported and measured and its sounds recognised.
//!
//! An open pack is the [`AssetSource`] of its scene. The runtime asks it for models and sounds in place of the importers.

mod format;
#[cfg(feature = "import")]
mod write;

pub use format::is_pack;
#[cfg(feature = "import")]
pub use write::{Packed, Packer};

use crate::assets::{AssetSource, FileVersion, Files, Memory, kinds};
use format::{Container, Entry, Index, key_of};
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::math::stable_hash;
use moonrig_core::rig::{ANALYSIS_VERSION, BorrowedAnalysis, BorrowedClip, Corrections, Model, ModelAnalysis};
use moonrig_core::speech::{Sound, SoundAnalysis};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

/// The extension of a pack's file.
pub const EXTENSION: &str = "moonrig";
/// What to tell a game that asks for a file which its pack lacks.
pub(crate) const INCLUDE_ADVICE: &str = "if the file exists, export again and name it or its folder with --include";

/// Whether a path is named as a pack is.
pub fn is_pack_name(path: &Path) -> bool {
    kinds::has_extension(path, &[EXTENSION])
}

/// A pack's file, and what it held when it was last read whole.
pub(crate) struct Pack {
    files: Files,
    path: PathBuf,
    /// The version at the last attempt to read it.
    version: RwLock<FileVersion>,
    contents: RwLock<Arc<Contents>>,
}

struct Contents {
    container: Container,
    index: Index,
    /// Every file by its path. A model's or a sound's bytes are only a hash, which shows when it has changed.
    listing: Memory,
}

/// What a model brings from a pack, beside itself.
#[derive(Default)]
pub(crate) struct Lender {
    /// The model's id in the pack.
    pub id: u64,
    /// Its clips as they are fitted to other models, each with that model's id.
    pub clips: Vec<(u64, Arc<BorrowedClip>)>,
}

impl Pack {
    pub fn open(files: Files, path: &Path) -> Result<Self> {
        let (contents, version) = Contents::read(&files, path);
        Ok(Self { files, path: path.into(), version: version.into(), contents: RwLock::new(Arc::new(contents?)) })
    }

    pub fn has_changed(&self) -> bool {
        !self.files.is_current(&self.path, &self.version.read().unwrap_or_else(PoisonError::into_inner))
    }

    /// Reads the file again. On an error it keeps what it held.
    pub fn reread(&self) -> Result<()> {
        let (contents, version) = Contents::read(&self.files, &self.path);
        *self.version.write().unwrap_or_else(PoisonError::into_inner) = version;
        let (contents, running) = (contents?, self.script());
        if Path::new(&contents.index.script) != running {
            bail!(
                "{}: it is now a pack of {}, and the scene runs {}",
                self.path.display(),
                contents.index.script,
                running.display()
            );
        }
        *self.contents.write().unwrap_or_else(PoisonError::into_inner) = Arc::new(contents);
        Ok(())
    }

    fn contents(&self) -> Arc<Contents> {
        self.contents.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The main script's path within the pack.
    pub fn script(&self) -> PathBuf {
        (&self.contents().index.script).into()
    }

    /// The warning to give where another build wrote the pack.
    pub fn staleness(&self) -> Option<String> {
        (!self.contents().is_current()).then(|| {
            let advice = "so its clips are measured again as they load; export it again to save that time";
            format!("warning: {}: another version of moonrig wrote this pack, {advice}", self.path.display())
        })
    }

    pub fn model(&self, path: &Path, corrections: &Corrections) -> Result<(Model, Lender)> {
        let contents = self.contents();
        let Entry::Model(entries) = contents.entry(path)? else { bail!("it is not a model") };
        let Some(entry) = entries.iter().find(|entry| entry.corrections == *corrections) else {
            bail!(
                "the pack has it with other 'humanoid' corrections; export again, with the rate and seed of the game"
            );
        };
        let container = &contents.container;
        let mut model = Model { meshes: container.value(entry.meshes)?, ..container.value(entry.model)? };
        let mut clips = Vec::new();
        if contents.is_current() {
            let (analysis, lent): (ModelAnalysis, Vec<(u64, BorrowedAnalysis)>) = container.value(entry.analysis)?;
            analysis.restore(&mut model);
            clips.extend(lent.into_iter().map(|(borrower, clip)| (borrower, Arc::new(clip.restored()))));
        }
        Ok((model, Lender { id: entry.id, clips }))
    }

    /// A sound with its analysis, and no samples.
    pub fn sound(&self, path: &Path) -> Result<Sound> {
        let contents = self.contents();
        let Entry::Sound { analysis, .. } = contents.entry(path)? else { bail!("it is not a sound") };
        contents.container.value::<SoundAnalysis>(*analysis)?.into_sound()
    }

    /// A line in IPA, by its language and its spoken text.
    pub fn pronunciation(&self, line: &(String, String)) -> Option<Arc<str>> {
        self.contents().index.pronunciations.get(line).cloned()
    }

    /// A sound's file as it was saved.
    pub fn sound_file(&self, path: &Path) -> Result<Vec<u8>> {
        let contents = self.contents();
        let Entry::Sound { file, .. } = contents.entry(path)? else { bail!("it is not a sound") };
        contents.container.blob(*file)
    }
}

impl Contents {
    fn read(files: &Files, path: &Path) -> (Result<Self>, FileVersion) {
        let (bytes, version) = files.read_versioned(path);
        let contents = bytes.and_then(|bytes| Self::new(Container::read(&bytes, path)?));
        (contents.map_err(|error| error.in_file(path.display())), version)
    }

    fn new((container, index): (Container, Index)) -> Result<Self> {
        index.words.install();
        let listing = Memory::default();
        let hash_of = |blob| container.stored(blob).map(|bytes| stable_hash(bytes).to_le_bytes());
        for (path, entry) in &index.files {
            let bytes = match entry {
                Entry::Text(blob) => container.blob(*blob)?,
                Entry::Sound { file, analysis } => [hash_of(*file)?, hash_of(*analysis)?].concat(),
                Entry::Model(entries) => entries.iter().flat_map(|entry| entry.id.to_le_bytes()).collect(),
            };
            listing.insert(path, bytes);
        }
        Ok(Self { container, index, listing })
    }

    fn is_current(&self) -> bool {
        self.index.analysis_version == ANALYSIS_VERSION
    }

    fn entry(&self, path: &Path) -> Result<&Entry> {
        self.index.files.get(&key_of(path)).ok_or_else(|| Error::new(format!("the pack lacks it; {INCLUDE_ADVICE}")))
    }
}

impl AssetSource for Pack {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.contents().listing.read(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<OsString>> {
        self.contents().listing.list(folder)
    }

    fn exists(&self, path: &Path) -> bool {
        self.contents().listing.exists(path)
    }
}
