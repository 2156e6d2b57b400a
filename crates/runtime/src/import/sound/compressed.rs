//! Decodes compressed sound through Symphonia. Rodio wraps the same decoders, but hides their errors: a damaged file
//! would pass for a short one.

use super::{BAD_HEADER, FORMATS};
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::speech::{Sound, SoundBuilder};
use std::cell::Cell;
use std::io::{Cursor, ErrorKind};
use std::panic::catch_unwind;
use symphonia::core::audio::{AudioBufferRef, SampleBuffer, SignalSpec};
use symphonia::core::codecs::{CODEC_TYPE_MP3, CODEC_TYPE_NULL, Decoder};
use symphonia::core::errors::Error as SymphoniaError;
use symphonia::core::formats::{FormatOptions, FormatReader, Track};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};

/// Seconds that may be missing from a file. An MP3 cut from a longer one starts with frames that cannot be decoded.
const MAX_MISSING_SECONDS: f64 = 0.15;

/// Decodes Ogg Vorbis, FLAC, MP3, or a WAV of ADPCM, A-law or μ-law.
///
/// Chance damage gives an error with no panic: `wav` checks the headers that Symphonia trusts, and an Ogg page has a
/// checksum. But Symphonia can still panic on Vorbis codebooks that are wrong under a right checksum, which only a second
/// decoder could foresee, and on an overflow in a debug build. Such a panic becomes an error here. The panic hook belongs to
/// the host, so it still sees the panic, and can ask [`is_catching_panics`] whether to report it.
pub fn decode(bytes: Vec<u8>) -> Result<Sound> {
    IS_CATCHING.set(true);
    let decoded = catch_unwind(|| decode_streams(bytes));
    IS_CATCHING.set(false);
    decoded.unwrap_or_else(|_| bail!("{BAD_HEADER}"))
}

thread_local!(static IS_CATCHING: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread would be the sound decoder's, which becomes an error.
pub fn is_catching_panics() -> bool {
    IS_CATCHING.get()
}

/// Ogg files and MP3s can be joined end to end. Each then keeps its headers, and is read as a separate stream.
pub(super) fn decode_streams(bytes: Vec<u8>) -> Result<Sound> {
    let mut output = Output::default();
    if bytes.starts_with(b"OggS") {
        for link in ogg_links(&bytes)? {
            // Ogg must seek to find its length.
            output.read_stream(open(stream_of(Cursor::new(link.to_vec())))?.as_mut())?;
        }
        return output.finish();
    }
    // Given the chance to seek, the MP3 reader guesses a length and cuts the sound there.
    let mut reader = open(stream_of(ReadOnlySource::new(Cursor::new(bytes))))?;
    while output.read_stream(reader.as_mut())? == StreamEnd::StatedLength {
        // What follows the last stream is tags, or nothing.
        let Ok(next) = open(reader.into_inner()) else { break };
        reader = next;
    }
    output.finish()
}

fn stream_of(source: impl MediaSource + 'static) -> MediaSourceStream {
    MediaSourceStream::new(Box::new(source), Default::default())
}

fn open(stream: MediaSourceStream) -> Result<Box<dyn FormatReader>> {
    let options = FormatOptions { enable_gapless: true, ..Default::default() };
    let probed = symphonia::default::get_probe().format(&Default::default(), stream, &options, &Default::default());
    Ok(probed.map_err(explain)?.format)
}

/// Why a stream ended.
#[derive(PartialEq)]
enum StreamEnd {
    EndOfFile,
    /// An MP3 has given all that its header states, and another may follow.
    StatedLength,
}

/// The sound decoded so far, from one stream or several.
#[derive(Default)]
struct Output {
    sound: Option<(SignalSpec, SoundBuilder)>,
    /// The length in seconds that the headers state or, failing that, that the packets add up to.
    promised: f64,
}

impl Output {
    fn read_stream(&mut self, reader: &mut dyn FormatReader) -> Result<StreamEnd> {
        let (track, mut decoder) = sound_track(reader)?;
        let params = &track.codec_params;
        let rate = params.sample_rate.unwrap_or(0);
        let stated = params.n_frames;
        SoundBuilder::new(rate, 1)?.check_length(stated.unwrap_or(0))?;
        let mut frames = 0;
        let mut frames_left = stated.unwrap_or(u64::MAX);
        let trimmed = u64::from(params.delay.unwrap_or(0)) + u64::from(params.padding.unwrap_or(0));
        // Frames that an MP3 has yet to give, with those that are trimmed off its ends.
        let mut unread = if params.codec == CODEC_TYPE_MP3 { stated.map(|stated| stated + trimmed) } else { None };
        let end = loop {
            if unread == Some(0) {
                break StreamEnd::StatedLength;
            }
            let packet = match reader.next_packet() {
                Ok(packet) if packet.track_id() == track.id => packet,
                Ok(_) => continue,
                Err(SymphoniaError::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => {
                    break StreamEnd::EndOfFile;
                }
                Err(error) => return Err(explain(error)),
            };
            frames += packet.dur();
            unread = unread.map(|unread| unread.saturating_sub(packet.block_dur()));
            match decoder.decode(&packet) {
                Ok(decoded) => {
                    // Symphonia leaves the padding on an Ogg stream that fits in one page.
                    let wanted = frames_left.min(decoded.frames() as u64);
                    frames_left -= wanted;
                    self.append(decoded, wanted as usize)?;
                }
                Err(SymphoniaError::DecodeError(_) | SymphoniaError::IoError(_)) => {}
                Err(error) => return Err(explain(error)),
            }
        };
        self.promised += stated.unwrap_or(frames) as f64 / f64::from(rate);
        Ok(end)
    }

    fn append(&mut self, decoded: AudioBufferRef, frames: usize) -> Result<()> {
        let spec = *decoded.spec();
        let (first, sound) = match &mut self.sound {
            Some(started) => started,
            none => none.insert((spec, SoundBuilder::new(spec.rate, spec.channels.count())?)),
        };
        if spec != *first {
            bail!("the sample rate or the channels change after {:.2} s; save it again as one sound", sound.duration());
        }
        if frames == 0 {
            return Ok(());
        }
        let mut samples = SampleBuffer::<f32>::new(decoded.frames() as u64, spec);
        samples.copy_interleaved_ref(decoded);
        sound.extend(&samples.samples()[..frames * spec.channels.count()])
    }

    fn finish(self) -> Result<Sound> {
        let Some((_, sound)) = self.sound else { bail!("the file holds no sound that can be decoded") };
        let (found, promised) = (sound.duration(), self.promised);
        if found < promised - MAX_MISSING_SECONDS {
            bail!("the file is damaged or cut short: only {found:.2} s of its {promised:.2} s can be decoded");
        }
        sound.finish()
    }
}

fn sound_track(reader: &dyn FormatReader) -> Result<(Track, Box<dyn Decoder>)> {
    let Some(track) = reader.tracks().iter().find(|track| track.codec_params.codec != CODEC_TYPE_NULL) else {
        bail!("the file holds no sound that can be decoded; save it as {FORMATS}");
    };
    let decoder = symphonia::default::get_codecs().make(&track.codec_params, &Default::default());
    Ok((track.clone(), decoder.map_err(explain)?))
}

fn explain(error: SymphoniaError) -> Error {
    Error::new(match error {
        SymphoniaError::Unsupported(what) if what.contains("probe") => format!("this is not a {FORMATS} file"),
        SymphoniaError::Unsupported(what) => {
            format!("this encoding cannot be read ({what}); save the sound as 16-bit WAV")
        }
        SymphoniaError::IoError(_) => format!("the file is cut short, or is not {FORMATS}"),
        error => format!("the file is damaged ({error})"),
    })
}

/// Splits a chained Ogg file into the files that were joined to make it. Ogg states no length, so a cut shows only in
/// its last page.
fn ogg_links(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    /// The flag, in a page's sixth byte, of a stream's first page. Streams that play together put those side by side.
    const FIRST_PAGE: u8 = 2;
    let mut links = Vec::new();
    let (mut start, mut at) = (0, 0);
    let mut was_first = true;
    while bytes[at..].starts_with(b"OggS") {
        let page = &bytes[at..];
        let table = page.get(26).and_then(|count| page.get(27..27 + usize::from(*count)));
        let size = table.map(|table| 27 + table.len() + table.iter().map(|part| usize::from(*part)).sum::<usize>());
        let Some(size) = size.filter(|size| *size <= page.len()) else { bail!("the Ogg file is cut short") };
        let is_first = page[5] & FIRST_PAGE != 0;
        if is_first && !was_first {
            links.push(&bytes[start..at]);
            start = at;
        }
        at += size;
        was_first = is_first;
    }
    links.push(&bytes[start..]);
    Ok(links)
}
