//! Compressed sound, through Symphonia. Rodio wraps the same decoders, but hides their errors:
//! a damaged file would pass for a short one.

use std::cell::Cell;
use std::io::{Cursor, ErrorKind};
use std::panic;
use std::sync::Once;

use symphonia::core::audio::{AudioBufferRef, SampleBuffer, SignalSpec};
use symphonia::core::codecs::{CODEC_TYPE_MP3, CODEC_TYPE_NULL, Decoder};
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::{FormatOptions, FormatReader, Track};
use symphonia::core::io::{MediaSource, MediaSourceStream, ReadOnlySource};

use super::FORMATS;
use moonrig_core::error::{Error, Result, bail};
use moonrig_core::speech::{Sound, SoundBuilder};

/// Seconds that may be missing from a file. An MP3 cut from a longer one starts with frames that cannot be decoded.
const FORGIVEN: f64 = 0.15;

/// Ogg files and MP3s can be joined end to end. Each then keeps its own headers, and is read as a stream of its own.
pub fn decode(bytes: Vec<u8>) -> Result<Sound> {
    let read = || {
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
        while output.read_stream(reader.as_mut())? == End::OfStatedLength {
            // What follows the last stream is tags, or nothing.
            let Ok(next) = open(reader.into_inner()) else { break };
            reader = next;
        }
        output.finish()
    };
    contain_panic(read).unwrap_or_else(|| bail!("the file is damaged: its header makes no sense"))
}

fn stream_of(source: impl MediaSource + 'static) -> MediaSourceStream {
    MediaSourceStream::new(Box::new(source), Default::default())
}

fn open(stream: MediaSourceStream) -> Result<Box<dyn FormatReader>> {
    let options = FormatOptions { enable_gapless: true, ..Default::default() };
    let probed = symphonia::default::get_probe().format(&Default::default(), stream, &options, &Default::default());
    Ok(probed.map_err(explain)?.format)
}

#[derive(PartialEq)]
enum End {
    OfFile,
    /// An MP3 has given all that its header states, and another may follow.
    OfStatedLength,
}

#[derive(Default)]
struct Output {
    sound: Option<(SignalSpec, SoundBuilder)>,
    /// Seconds that the headers promise, or failing that, that the packets do.
    promised: f64,
}

impl Output {
    fn read_stream(&mut self, reader: &mut dyn FormatReader) -> Result<End> {
        let (track, mut decoder) = sound_track(reader)?;
        let (rate, stated) = (track.codec_params.sample_rate.unwrap_or(0), track.codec_params.n_frames);
        SoundBuilder::new(rate, 1)?.allow(stated.unwrap_or(0))?;
        let (mut frames, mut room) = (0, stated.unwrap_or(u64::MAX));
        let params = &track.codec_params;
        let trimmed = u64::from(params.delay.unwrap_or(0)) + u64::from(params.padding.unwrap_or(0));
        // Frames that an MP3 has yet to give, with those that are trimmed off its ends.
        let mut unread = if params.codec == CODEC_TYPE_MP3 { stated.map(|stated| stated + trimmed) } else { None };
        let end = loop {
            if unread == Some(0) {
                break End::OfStatedLength;
            }
            let packet = match reader.next_packet() {
                Ok(packet) if packet.track_id() == track.id => packet,
                Ok(_) => continue,
                Err(Fault::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof => break End::OfFile,
                Err(fault) => return Err(explain(fault)),
            };
            frames += packet.dur();
            unread = unread.map(|unread| unread.saturating_sub(packet.block_dur()));
            match decoder.decode(&packet) {
                Ok(decoded) => {
                    // Symphonia leaves the padding on an Ogg stream that fits in one page.
                    let wanted = room.min(decoded.frames() as u64);
                    room -= wanted;
                    self.append(decoded, wanted as usize)?;
                }
                Err(Fault::DecodeError(_) | Fault::IoError(_)) => {}
                Err(fault) => return Err(explain(fault)),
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
        if found < promised - FORGIVEN {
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

fn explain(fault: Fault) -> Error {
    Error::new(match fault {
        Fault::Unsupported(what) if what.contains("probe") => format!("this is not a {FORMATS} file"),
        Fault::Unsupported(what) => format!("this encoding cannot be read ({what}); save the sound as 16-bit WAV"),
        Fault::IoError(_) => format!("the file is cut short, or is not {FORMATS}"),
        fault => format!("the file is damaged ({fault})"),
    })
}

/// The files that were joined to make an Ogg file. It states no length, so a cut shows only in its last page.
fn ogg_links(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    /// The flag, in a page's sixth byte, of a stream's first page. Streams that play together put those side by side.
    const FIRST_PAGE: u8 = 2;
    let (mut links, mut start, mut at, mut was_first) = (Vec::new(), 0, 0, true);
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
        (at, was_first) = (at + size, is_first);
    }
    links.push(&bytes[start..]);
    Ok(links)
}

/// Symphonia panics on some damaged headers, such as a rate of 0. Gives `None` for that, and prints nothing.
fn contain_panic<T>(work: impl FnOnce() -> T + panic::UnwindSafe) -> Option<T> {
    thread_local!(static QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !QUIET.get() {
                usual(info);
            }
        }));
    });
    QUIET.set(true);
    let result = panic::catch_unwind(work).ok();
    QUIET.set(false);
    result
}
