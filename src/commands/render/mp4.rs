//! An MP4 with sound, through the `ffmpeg` on the path. It works in a folder of ours, and is told no name of the user's.

use crate::audio::Mixdown;
use crate::save::interrupt;
use image::RgbaImage;
use moonrig_core::error::{Error, Result, bail};
use moonrig_runtime::import::text;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::process::{Command, Stdio};

/// H.264 encoders that need no special hardware, the best first, each with its setting for quality. A build of ffmpeg may lack any.
const ENCODERS: [(&str, &str); 4] = [
    ("libx264", "-crf 18"),
    ("libopenh264", "-b:v 12M"),
    ("h264_videotoolbox", "-b:v 12M -allow_sw 1"),
    ("h264_mf", "-b:v 12M"),
];

/// Fails where ffmpeg can't make the film. Call it before any work is done.
pub fn check() -> Result<()> {
    encoder().map(drop)
}

/// The arguments that pick the best H.264 encoder that ffmpeg has.
fn encoder() -> Result<String> {
    let listing = match Command::new("ffmpeg").args(["-v", "error", "-encoders"]).output() {
        Ok(output) => output.stdout,
        Err(why) => bail!(
            "an MP4 needs ffmpeg, which could not be run ({why}); install it from your system's packages or https://ffmpeg.org, or write a .gif"
        ),
    };
    let listing = text::decode(&listing);
    let is_listed = |name: &str| listing.lines().any(|line| line.split_whitespace().nth(1) == Some(name));
    match ENCODERS.into_iter().find(|(name, _)| is_listed(name)) {
        Some((name, quality)) => Ok(format!("-c:v {name} {quality}")),
        None => bail!(
            "an MP4 needs ffmpeg with an H.264 encoder, such as libx264, and this one has none; install another build, or write a .gif"
        ),
    }
}

/// `span` is in the scene's seconds.
pub fn encode(
    mut pictures: impl Iterator<Item = Result<RgbaImage>>,
    [width, height]: [u32; 2],
    fps: f64,
    sound: &Mixdown,
    span: Range<f64>,
) -> Result<Vec<u8>> {
    let failed = |why: std::io::Error| Error::new(format!("the film could not be made: {why}"));
    let (encoder, _hold) = (encoder()?, interrupt::hold()?);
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
    // Players want even sides, and guess whatever of the colour space is not named. The frames are sRGB, which has BT.709's primaries.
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
        // It would go on to finish a film that no one wants.
        ffmpeg.kill().ok();
        ffmpeg.wait().ok();
    } else if !ffmpeg.wait().map_err(failed)?.success() {
        bail!("ffmpeg failed: {}", text::decode(&fs::read(folder.path().join("log")).unwrap_or_default()).trim());
    }
    fed.and_then(|()| fs::read(folder.path().join("film.mp4")).map_err(failed))
}
