//! Decodes sound files, told apart by their content: WAV, Ogg Vorbis, FLAC and MP3.
//!
//! A file is decoded whole or refused with its cause, so a damaged one never passes for a short one.

#[cfg(feature = "import")]
mod compressed;
#[cfg(feature = "import")]
mod decode;
#[cfg(test)]
mod tests;
#[cfg(feature = "import")]
mod wav;

#[cfg(feature = "import")]
pub use {compressed::is_catching_panics, decode::decode};

use crate::assets::kinds::has_extension;
use std::path::Path;

/// The formats that can be read, worded for a message.
pub const FORMATS: &str = "WAV, Ogg Vorbis, FLAC or MP3";
/// File extensions of the formats that can be read.
pub const EXTENSIONS: &[&str] = &["wav", "ogg", "oga", "flac", "mp3"];
/// File extensions of common sound formats that can't be read. Such a file gets advice, and is not passed over.
pub const UNREAD_EXTENSIONS: &[&str] = &["m4a", "aac", "aif", "aiff", "opus", "wma", "caf"];

/// The error for a header that no decoder can work from.
#[cfg(feature = "import")]
const BAD_HEADER: &str = "the file is damaged: its header makes no sense";

/// Whether a file's name is that of a sound, even in a format that can't be read.
pub fn is_sound_name(path: &Path) -> bool {
    has_extension(path, EXTENSIONS) || has_extension(path, UNREAD_EXTENSIONS)
}

/// Refuses any sound, in a build that has no importers.
#[cfg(not(feature = "import"))]
pub fn decode(_: Vec<u8>) -> moonrig_core::error::Result<moonrig_core::speech::Sound> {
    Err(super::no_importers())
}
