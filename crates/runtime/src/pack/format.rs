//! The bytes of a pack: a line of text with the version, and then MessagePack that holds an index and its blobs.
//!
//! The index and each blob are zlib streams, whose checksums find damage. A blob is inflated only when it is used, and
//! equal blobs are stored once.

use crate::import::text::versioned_lines;
use moonrig_core::error::{Error, ErrorKind, Result};
use moonrig_core::rig::Corrections;
use moonrig_core::speech::Excerpt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;
use std::collections::BTreeMap;
use std::path::{Component, Path};

const HEADING: &str = "moonrig pack";
const VERSION: u32 = 1;
/// The most bytes that one blob may inflate to.
const MAX_BLOB_BYTES: usize = 1 << 30;

/// A position in a pack's list of blobs.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct BlobId(pub usize);

#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    /// The main script's key in `files`.
    pub script: String,
    /// The [`moonrig_core::rig::ANALYSIS_VERSION`] of the build that wrote it. Any other build skips the analyses.
    pub analysis_version: String,
    /// The pronunciations of the words in its scripts and transcripts, for lines that have no recording.
    pub words: Excerpt,
    /// Each file by its [`key_of`].
    pub files: BTreeMap<String, Entry>,
    /// The lines in languages other than English.
    #[serde(default)]
    pub pronunciations: crate::assets::Pronunciations,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Entry {
    /// A script or other text, as it was saved.
    Text(BlobId),
    /// A recording as it was saved, and its `SoundAnalysis`.
    Sound { file: BlobId, analysis: BlobId },
    /// A model, once for each set of corrections that the script opens it with.
    Model(Vec<ModelEntry>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct ModelEntry {
    pub corrections: Corrections,
    /// A hash of the model and its meshes.
    pub id: u64,
    pub model: BlobId,
    /// Its meshes are apart from it, since every file in a folder of clips may have the same ones.
    pub meshes: BlobId,
    /// Its `ModelAnalysis`, and a `BorrowedAnalysis` of each clip that it lends, with the id of the model that borrows it.
    pub analysis: BlobId,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Container {
    pub index: ByteBuf,
    pub blobs: Vec<ByteBuf>,
}

impl Container {
    /// Reads a whole pack. The error names `path`.
    pub fn read(bytes: &[u8], path: &Path) -> Result<(Self, Index)> {
        /// The heading is within this many bytes.
        const LONGEST_HEADING: usize = 32;
        let length = bytes.iter().take(LONGEST_HEADING).position(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        let (heading, body) = bytes.split_at(length);
        let read = || {
            versioned_lines(&String::from_utf8_lossy(heading), path, HEADING, VERSION).map(drop)?;
            let container: Self = decode(body)?;
            let index = decode(&inflate(&container.index)?)?;
            Ok((container, index))
        };
        read().map_err(|error: Error| error.in_file(path.display()).with_kind(ErrorKind::BadFile))
    }

    #[cfg(feature = "import")]
    pub fn write(&self) -> Result<Vec<u8>> {
        Ok([format!("{HEADING} {VERSION}\n").into_bytes(), encode(self)?].concat())
    }

    /// A blob as it is stored, which differs wherever its contents do.
    pub fn stored(&self, BlobId(position): BlobId) -> Result<&[u8]> {
        self.blobs.get(position).map(|blob| &blob[..]).ok_or_else(damaged)
    }

    pub fn blob(&self, id: BlobId) -> Result<Vec<u8>> {
        inflate(self.stored(id)?)
    }

    pub fn value<T: DeserializeOwned>(&self, id: BlobId) -> Result<T> {
        decode(&self.blob(id)?)
    }
}

/// Whether some bytes begin as a pack of any version does.
pub fn is_pack(bytes: &[u8]) -> bool {
    bytes.starts_with(HEADING.as_bytes())
}

/// A path from the script's folder as a pack spells it: with `/` on every system, and no `..` that can be taken out.
pub(super) fn key_of(path: &Path) -> String {
    let mut names: Vec<String> = Vec::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if names.last().is_some_and(|name| name != "..") => drop(names.pop()),
            Component::RootDir if names.is_empty() => names.push(String::new()),
            Component::RootDir => {}
            other => names.push(other.as_os_str().to_string_lossy().into()),
        }
    }
    names.join("/")
}

/// Fields go by name, so that a later version can add to them.
#[cfg(feature = "import")]
pub(super) fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    rmp_serde::to_vec_named(value).map_err(|why| Error::new(why.to_string()))
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    // Erasing the reader's type compiles it once, and not once for each type that is read, which the web's download shows.
    let mut reader = rmp_serde::Deserializer::from_read_ref(bytes);
    erased_serde::deserialize(&mut <dyn erased_serde::Deserializer>::erase(&mut reader)).map_err(|_| damaged())
}

#[cfg(feature = "import")]
pub(super) fn deflate(bytes: &[u8]) -> Result<ByteBuf> {
    /// Higher levels take several times as long, and gain about 1% on keys.
    const LEVEL: u8 = 4;
    if bytes.len() > MAX_BLOB_BYTES {
        moonrig_core::error::bail!("a file takes more than the limit of {} GiB in a pack", MAX_BLOB_BYTES >> 30);
    }
    Ok(miniz_oxide::deflate::compress_to_vec_zlib(bytes, LEVEL).into())
}

fn inflate(bytes: &[u8]) -> Result<Vec<u8>> {
    miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(bytes, MAX_BLOB_BYTES).map_err(|_| damaged())
}

fn damaged() -> Error {
    Error::new("the pack is damaged or cut short; export it again").with_kind(ErrorKind::BadFile)
}
