//! Decodes sound files, told apart by their content: WAV, Ogg Vorbis, FLAC and MP3.
//!
//! A file is decoded whole or refused with its cause, so a damaged one never passes for a short one.

mod compressed;
#[cfg(test)]
mod tests;
mod wav;

pub use compressed::is_catching_panics;

use crate::assets::kinds::has_extension;
use moonrig_core::error::{Result, bail};
use moonrig_core::speech::Sound;
use std::path::Path;

/// The formats that can be read, worded for a message.
pub const FORMATS: &str = "WAV, Ogg Vorbis, FLAC or MP3";
/// File extensions of the formats that can be read.
pub const EXTENSIONS: &[&str] = &["wav", "ogg", "oga", "flac", "mp3"];
/// File extensions of common sound formats that can't be read. Such a file gets advice, and is not passed over.
pub const UNREAD_EXTENSIONS: &[&str] = &["m4a", "aac", "aif", "aiff", "opus", "wma", "caf"];

/// The error for a header that no decoder can work from.
const BAD_HEADER: &str = "the file is damaged: its header makes no sense";

/// Whether a file's name is that of a sound, even in a format that can't be read.
pub fn is_sound_name(path: &Path) -> bool {
    has_extension(path, EXTENSIONS) || has_extension(path, UNREAD_EXTENSIONS)
}

/// Decodes a whole file, and measures the band powers that amplitude lip sync needs.
pub fn decode(bytes: Vec<u8>) -> Result<Sound> {
    if bytes.is_empty() {
        bail!("the file is empty");
    }
    if let Some(kind) = unsupported_format(&bytes) {
        bail!("this is {kind}, which cannot be read; save the sound as {FORMATS}");
    }
    if let Some(wav) = wav::Pcm::parse(&bytes)? {
        return wav.decode();
    }
    compressed::decode(bytes)
}

/// Names the format of a file that is often mistaken for one that can be read.
fn unsupported_format(bytes: &[u8]) -> Option<&'static str> {
    let has = |at: usize, mark: &[u8]| bytes.get(at..).is_some_and(|rest| rest.starts_with(mark));
    // An Ogg page's first packet follows 27 bytes of header and a table whose length is the last of them.
    let in_ogg = |mark| has(0, b"OggS") && bytes.get(26).is_some_and(|table| has(27 + usize::from(*table), mark));
    let kinds = [
        (in_ogg(b"OpusHead"), "Opus in an Ogg file"),
        (in_ogg(b"Speex"), "Speex in an Ogg file"),
        (has(4, b"ftyp"), "an MP4 or M4A file"),
        (has(0, b"\xff\xf1") || has(0, b"\xff\xf9"), "an AAC file"),
        (has(0, b"\x1a\x45\xdf\xa3"), "a WebM or Matroska file"),
        (has(0, b"FORM") && has(8, b"AIF"), "an AIFF file"),
        (has(0, b"RIFX"), "a big-endian WAV file"),
    ];
    kinds.into_iter().find_map(|(found, kind)| found.then_some(kind))
}
