//! Encodes rendered frames as a contact sheet, a GIF or an MP4 with sound. Each returns the bytes of its file.

use crate::audio::Mixdown;
use crate::save::interrupt;
use image::{Rgba, RgbaImage, imageops};
use moonrig_core::error::{Error, Result, bail};
use moonrig_runtime::import::pictures::png;
use moonrig_runtime::import::text;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::process::{Command, Stdio};

/// Pixels between frames.
const GUTTER: u32 = 2;
const INK: Rgba<u8> = Rgba([24, 24, 28, 255]);
const PAPER: Rgba<u8> = Rgba([255; 4]);
/// The digits and the point, three dots wide and five high, with an octal digit for each row.
const GLYPHS: [u16; 11] =
    [0o75557, 0o26227, 0o71747, 0o71717, 0o55711, 0o74717, 0o74757, 0o71111, 0o75757, 0o75717, 0o00002];
/// The transparent palette index, which leaves a pixel as it was in the frame before.
const UNCHANGED: u8 = 255;
/// Bayer's matrix for ordered dithering.
const DITHER: [[u8; 4]; 4] = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];
/// H.264 encoders that need no special hardware, the best first, each with its setting for quality. A build of ffmpeg
/// may lack any.
const ENCODERS: [(&str, &str); 4] = [
    ("libx264", "-crf 18"),
    ("libopenh264", "-b:v 12M"),
    ("h264_videotoolbox", "-b:v 12M -allow_sw 1"),
    ("h264_mf", "-b:v 12M"),
];

/// Lays frames out in rows as a PNG contact sheet, each stamped with its time.
pub fn encode_sheet(
    pictures: impl Iterator<Item = Result<RgbaImage>>,
    size: [u32; 2],
    times: &[f64],
    columns: Option<u16>,
) -> Result<Vec<u8>> {
    let count = times.len() as u32;
    let [across, down] = size.map(|side| side + GUTTER);
    let columns = columns.map_or(f64::from(count).sqrt().ceil() as u32, u32::from).min(count);
    let mut sheet = RgbaImage::from_pixel(columns * across - GUTTER, count.div_ceil(columns) * down - GUTTER, INK);
    for ((index, picture), time) in (0..).zip(pictures).zip(times) {
        let mut picture = picture?;
        imageops::replace(&mut picture, &stamp(&format!("{time:.2}"), (size[1] / 120).max(1)), 0, 0);
        imageops::replace(&mut sheet, &picture, (index % columns * across).into(), (index / columns * down).into());
    }
    png(&sheet, [sheet.width(), sheet.height()])
}

/// Draws a number in white on black, with dots that are `dot` pixels wide.
fn stamp(text: &str, dot: u32) -> RgbaImage {
    let is_lit = |x: u32, y: u32| {
        let is_in_glyph = !x.is_multiple_of(4) && (1..=5).contains(&y);
        is_in_glyph
            && text.chars().nth(x as usize / 4).is_some_and(|letter| {
                GLYPHS[letter.to_digit(10).unwrap_or(10) as usize] >> (3 * (5 - y) + 3 - x % 4) & 1 == 1
            })
    };
    RgbaImage::from_fn(
        (4 * text.len() as u32 + 1) * dot,
        7 * dot,
        |x, y| if is_lit(x / dot, y / dot) { PAPER } else { INK },
    )
}

pub struct Palette(color_quant::NeuQuant);

impl Palette {
    pub fn of(rgba: &[u8]) -> Self {
        Self(color_quant::NeuQuant::new(2, UNCHANGED.into(), rgba))
    }

    fn index(&self, x: u32, y: u32, pixel: [u8; 4]) -> u8 {
        let nudge = (DITHER[y as usize % 4][x as usize % 4] as i8 - 7) / 3;
        let [red, green, blue, _] = pixel.map(|part| part.saturating_add_signed(nudge));
        self.0.index_of(&[red, green, blue, u8::MAX]) as u8
    }
}

/// Encodes a GIF with one palette and a fixed dither, so that what stands still neither flickers nor is stored again.
pub fn encode_gif(
    pictures: impl Iterator<Item = Result<RgbaImage>>,
    size: [u32; 2],
    fps: f64,
    palette: &Palette,
) -> Result<Vec<u8>> {
    let [width, height] = size.map(|side| side as u16);
    let failed = |why: gif::EncodingError| Error::new(why.to_string());
    let mut encoder = gif::Encoder::new(Vec::new(), width, height, &palette.0.color_map_rgb()).map_err(failed)?;
    encoder.set_repeat(gif::Repeat::Infinite).map_err(failed)?;
    let mut shown = vec![UNCHANGED; usize::from(width) * usize::from(height)];
    for (count, picture) in (0..).zip(pictures) {
        let picture = picture?;
        let changes = picture.enumerate_pixels().zip(&mut shown).map(|((x, y, pixel), shown)| {
            let index = palette.index(x, y, pixel.0);
            if std::mem::replace(shown, index) == index { UNCHANGED } else { index }
        });
        // Delays are whole hundredths, and what is rounded off one goes to the next.
        let hundredths = |frame: u32| (100.0 * f64::from(frame) / fps).round();
        let delay = (hundredths(count + 1) - hundredths(count)) as u16;
        let buffer = changes.collect();
        let frame = gif::Frame {
            width,
            height,
            delay,
            buffer,
            transparent: Some(UNCHANGED),
            dispose: gif::DisposalMethod::Keep,
            ..Default::default()
        };
        encoder.write_frame(&frame).map_err(failed)?;
    }
    encoder.into_inner().map_err(failed)
}

/// The `ffmpeg` on the path. It runs in a temporary folder, and is given no name of the user's.
pub struct Ffmpeg {
    /// The arguments that pick the H.264 encoder and its quality.
    encoder: String,
}

impl Ffmpeg {
    /// Finds ffmpeg and its best H.264 encoder. Call it before any work is done, since it fails where there is none.
    pub fn find() -> Result<Self> {
        let listing = match Command::new("ffmpeg").args(["-v", "error", "-encoders"]).output() {
            Ok(output) => output.stdout,
            Err(why) => bail!(
                "an MP4 needs ffmpeg, which could not be run ({why}); install it from your system's packages or https://ffmpeg.org, or write a .gif"
            ),
        };
        let listing = text::decode(&listing);
        let is_listed = |name: &str| listing.lines().any(|line| line.split_whitespace().nth(1) == Some(name));
        match ENCODERS.into_iter().find(|(name, _)| is_listed(name)) {
            Some((name, quality)) => Ok(Self { encoder: format!("-c:v {name} {quality}") }),
            None => bail!(
                "an MP4 needs ffmpeg with an H.264 encoder, such as libx264, and this one has none; install another build, or write a .gif"
            ),
        }
    }

    /// Encodes an MP4 with the sound of `span`, which is in scene seconds.
    pub fn encode_mp4(
        &self,
        mut pictures: impl Iterator<Item = Result<RgbaImage>>,
        [width, height]: [u32; 2],
        fps: f64,
        sound: &Mixdown,
        span: Range<f64>,
    ) -> Result<Vec<u8>> {
        let failed = |why: std::io::Error| Error::new(format!("the film could not be made: {why}"));
        let encoder = &self.encoder;
        let _hold = interrupt::hold()?;
        let folder = tempfile::tempdir().map_err(failed)?;
        let create = |name| File::create(folder.path().join(name)).map_err(failed);
        let mut samples = BufWriter::new(create("sound")?);
        for (index, frame) in sound.frames(span).enumerate() {
            if index.is_multiple_of(Mixdown::RATE as usize) {
                interrupt::hold()?;
            }
            frame.iter().try_for_each(|sample| samples.write_all(&sample.to_le_bytes())).map_err(failed)?;
        }
        samples.flush().map_err(failed)?;
        // Players want even sides, and guess whatever of the colour space is not named. The frames are sRGB, which has
        // BT.709's primaries.
        let arguments = format!(
            "-v error -f rawvideo -pixel_format rgba -video_size {width}x{height} -framerate {fps} -i pipe:0 -f f32le -ar {} -ac 2 -i sound \
         -vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709:out_range=tv,format=yuv420p,\
         setparams=range=tv:colorspace=bt709:color_primaries=bt709:color_trc=bt709 \
         -color_range tv -colorspace bt709 -color_primaries bt709 -color_trc bt709 {encoder} -c:a aac -b:a 192k \
         -movflags +faststart film.mp4",
            Mixdown::RATE
        );
        let mut command = Command::new("ffmpeg");
        command.args(arguments.split(' ')).current_dir(folder.path()).stdin(Stdio::piped()).stdout(Stdio::null());
        let mut ffmpeg = command.stderr(create("log")?).spawn().map_err(failed)?;
        let mut is_refused = false;
        let fed = ffmpeg.stdin.take().map_or(Ok(()), |mut pipe| {
            pictures.try_for_each(|picture| {
                interrupt::hold()?;
                pipe.write_all(&picture?).inspect_err(|_| is_refused = true).map_err(failed)
            })
        });
        if fed.is_err() && !is_refused {
            // Left alone, ffmpeg would finish a film that no one wants.
            ffmpeg.kill().ok();
            ffmpeg.wait().ok();
        } else if !ffmpeg.wait().map_err(failed)?.success() {
            bail!("ffmpeg failed: {}", text::decode(&fs::read(folder.path().join("log")).unwrap_or_default()).trim());
        }
        fed.and_then(|()| fs::read(folder.path().join("film.mp4")).map_err(failed))
    }
}
