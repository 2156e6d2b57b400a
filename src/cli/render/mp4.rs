//! An MP4 with sound, through the `ffmpeg` on the path. It works in a folder of ours, and is told no name of the user's.

use crate::audio::Mixdown;
use crate::error::{Error, Result, bail};
use image::RgbaImage;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::process::{Command, Stdio};

/// Before any work is done.
pub fn check() -> Result<()> {
    if let Err(why) = Command::new("ffmpeg").arg("-version").output() {
        bail!(
            "an MP4 needs ffmpeg, which could not be run ({why}); install it from your system's packages or https://ffmpeg.org, or write a .gif"
        );
    }
    Ok(())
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
    let folder = tempfile::tempdir().map_err(failed)?;
    let create = |name| File::create(folder.path().join(name)).map_err(failed);
    let mut samples = BufWriter::new(create("sound")?);
    let mut parts = sound.frames(span).flatten();
    parts.try_for_each(|part| samples.write_all(&part.to_le_bytes())).and_then(|()| samples.flush()).map_err(failed)?;
    // Players want even sides, and BT.709 named.
    let arguments = format!(
        "-v error -f rawvideo -pixel_format rgba -video_size {width}x{height} -framerate {fps} -i pipe:0 -f f32le -ar {} -ac 2 -i sound \
         -vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709 -pix_fmt yuv420p -colorspace bt709 -crf 18 -b:a 192k \
         -movflags +faststart film.mp4",
        Mixdown::RATE
    );
    let mut command = Command::new("ffmpeg");
    command.args(arguments.split(' ')).current_dir(folder.path()).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut ffmpeg = command.stderr(create("log")?).spawn().map_err(failed)?;
    let fed = ffmpeg
        .stdin
        .take()
        .map_or(Ok(()), |mut pipe| pictures.try_for_each(|picture| pipe.write_all(&picture?).map_err(failed)));
    if !ffmpeg.wait().map_err(failed)?.success() {
        bail!("ffmpeg failed: {}", fs::read_to_string(folder.path().join("log")).unwrap_or_default().trim());
    }
    fed.and_then(|()| fs::read(folder.path().join("film.mp4")).map_err(failed))
}
