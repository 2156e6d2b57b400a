//! Tells a sound's format by its content, and hands it to that format's decoder.

use super::{FORMATS, compressed, wav};
use moonrig_core::error::{Result, bail};
use moonrig_core::speech::Sound;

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
