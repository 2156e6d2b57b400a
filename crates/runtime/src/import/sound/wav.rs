//! Decodes uncompressed WAV, and checks the header of a compressed one before Symphonia sees it.
//!
//! Symphonia refuses much of what recorders write: RF64, sizes that were never filled in, and more than 26 channels.

use super::BAD_HEADER;
use moonrig_core::error::{Result, bail};
use moonrig_core::speech::{Sound, SoundBuilder};

const INTEGER: u16 = 1;
const MICROSOFT_ADPCM: u16 = 2;
const FLOAT: u16 = 3;
const IMA_ADPCM: u16 = 0x11;
/// The tag of `WAVE_FORMAT_EXTENSIBLE`, whose real format tag opens the GUID at byte 24 of the format chunk.
const EXTENSIBLE: u16 = 0xfffe;
/// A program that writes to a pipe cannot know the size, and gives 0 or a number near 2 or 4 GiB.
const PLACEHOLDER_SIZE: usize = 0x7ff0_0000;

/// A WAV file of integer or float samples.
pub struct Pcm<'a> {
    tag: u16,
    rate: u32,
    channels: usize,
    /// Bytes in one sample of one channel.
    width: usize,
    data: &'a [u8],
}

impl<'a> Pcm<'a> {
    /// Reads the header. Returns `None` for any other kind of file, a compressed WAV included.
    pub fn parse(bytes: &'a [u8]) -> Result<Option<Self>> {
        if !matches!((bytes.get(..4), bytes.get(8..12)), (Some(b"RIFF" | b"RF64" | b"BW64"), Some(b"WAVE"))) {
            return Ok(None);
        }
        let Some((_, format)) = chunk(bytes, b"fmt ").filter(|(size, rest)| *size >= 16 && rest.len() >= *size) else {
            bail!("the WAV file is damaged or cut short: it has no whole format chunk");
        };
        let short = |at: usize| u16::from_le_bytes([format[at], format[at + 1]]);
        let tag = if short(0) == EXTENSIBLE && format.len() >= 26 { short(24) } else { short(0) };
        let rate = u32::from_le_bytes([format[4], format[5], format[6], format[7]]);
        let channels = usize::from(short(2));
        if tag != INTEGER && tag != FLOAT {
            if !is_decodable(tag, rate, channels, short(12).into()) {
                bail!("{BAD_HEADER}");
            }
            return Ok(None);
        }
        let width = usize::from(short(14)).div_ceil(8);
        Ok(Some(Self { tag, rate, channels, width, data: data(bytes)? }))
    }

    pub fn decode(&self) -> Result<Sound> {
        let mut sound = SoundBuilder::new(self.rate, self.channels)?;
        let read: fn(&[u8]) -> f32 = match (self.tag, self.width) {
            (INTEGER, 1) => |b| (f32::from(b[0]) - 128.0) / 128.0,
            (INTEGER, 2) => |b| integer([0, 0, b[0], b[1]]),
            (INTEGER, 3) => |b| integer([0, b[0], b[1], b[2]]),
            (INTEGER, 4) => |b| integer([b[0], b[1], b[2], b[3]]),
            (FLOAT, 4) => |b| f32::from_le_bytes([b[0], b[1], b[2], b[3]]),
            (FLOAT, 8) => |b| f64::from_le_bytes([b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7]]) as f32,
            (_, width) => bail!("WAV samples of {} bits cannot be read; save it with 16, 24 or 32", width * 8),
        };
        let frame_bytes = self.width * self.channels;
        sound.check_length((self.data.len() / frame_bytes) as u64)?;
        let mut samples = Vec::new();
        for piece in self.data.chunks(frame_bytes * 4096usize.div_ceil(self.channels)) {
            samples.clear();
            samples.extend(piece.chunks_exact(self.width).map(read));
            sound.extend(&samples)?;
        }
        sound.finish()
    }
}

/// Whether Symphonia can decode a compressed WAV with this format chunk. It would panic on any other.
fn is_decodable(tag: u16, rate: u32, channels: usize, block_bytes: usize) -> bool {
    /// Symphonia keeps the number of bits in an ADPCM block in a `u16`.
    const MAX_SAMPLE_BYTES: usize = u16::MAX as usize / 8;
    /// Symphonia keeps the channels in a 32-bit mask.
    const MAX_CHANNELS: usize = 31;

    // An ADPCM block opens with a header for each channel. In stereo IMA, the channels then take turns of four bytes.
    let (header_bytes, group_bytes) = match tag {
        MICROSOFT_ADPCM => (7, 1),
        IMA_ADPCM if channels == 2 => (4, 8),
        IMA_ADPCM => (4, 1),
        _ => return rate > 0 && channels <= MAX_CHANNELS,
    };
    let sample_bytes = block_bytes.checked_sub(header_bytes * channels);
    rate > 0 && channels <= 2 && sample_bytes.is_some_and(|bytes| bytes <= MAX_SAMPLE_BYTES && bytes % group_bytes == 0)
}

fn integer(bytes: [u8; 4]) -> f32 {
    i32::from_le_bytes(bytes) as f32 / -(i32::MIN as f32)
}

/// The bytes of the samples, however the file states or misstates their size.
fn data(bytes: &[u8]) -> Result<&[u8]> {
    let Some((stated, rest)) = chunk(bytes, b"data") else {
        bail!("the WAV file is damaged or cut short: it has no data chunk");
    };
    // RF64 keeps the size in a chunk of its own, after that of the whole file.
    let wide = chunk(bytes, b"ds64").and_then(|(_, sizes)| sizes.get(8..)?.first_chunk().copied());
    let size = wide.map_or(stated, |size| usize::try_from(u64::from_le_bytes(size)).unwrap_or(usize::MAX));
    match rest.get(..size) {
        Some([]) if !rest.starts_with(b"LIST") => Ok(rest),
        Some(data) => Ok(data),
        None if size >= PLACEHOLDER_SIZE => Ok(rest),
        // Some programs count the header in the size.
        None if size <= bytes.len() => Ok(rest),
        None => bail!("the WAV file is cut short: it holds {} of {size} bytes of samples", rest.len()),
    }
}

/// Finds the chunk called `name`. Returns its stated size, and the file from its content on.
fn chunk<'a>(bytes: &'a [u8], name: &[u8; 4]) -> Option<(usize, &'a [u8])> {
    let mut rest = bytes.get(12..)?;
    loop {
        let (found, after) = rest.split_first_chunk::<4>()?;
        let (size, content) = after.split_first_chunk()?;
        let size = u32::from_le_bytes(*size) as usize;
        if found == name {
            return Some((size, content));
        }
        rest = content.get(size..)?;
        // A chunk of odd size is followed by a zero, which some programs leave out.
        if size % 2 == 1 {
            rest = rest.strip_prefix(&[0]).unwrap_or(rest);
        }
    }
}
