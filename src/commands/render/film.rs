//! Several seconds of a scene, as a contact sheet, a GIF or an MP4.

use super::camera::FilmCamera;
use super::encode::{Ffmpeg, Palette, encode_gif, encode_sheet};
use super::{Args, Kind, frame_maker, subtitler};
use crate::audio::Mixdown;
use crate::dialogue::Placeholders;
use crate::headless;
use crate::render::{Renderer, picture_of};
use crate::terminal::{progress, say};
use crate::view::{Frame, FrameSampler};
use moonrig_core::error::{Result, bail};
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::Sim;

/// The longest film, in seconds.
const MAX_SECONDS: f64 = 3600.0;
/// The most pixels in all of a GIF's frames, since it is made in memory.
const MAX_GIF_PIXELS: f64 = 2e9;
/// The most pixels in a contact sheet, which is made in memory too.
const MAX_SHEET_PIXELS: f64 = 1e8;
/// How many frames are sampled to fit the camera and to choose a GIF's colours.
const SURVEYED: usize = 16;

/// Renders the film and returns the bytes of its file. `ffmpeg` is given for an MP4.
pub fn render_film(
    args: &Args,
    template: &Sim,
    recording: &Recording,
    renderer: &mut Renderer,
    ffmpeg: Option<Ffmpeg>,
) -> Result<Vec<u8>> {
    let sampler = || FrameSampler::new(template, recording, |_| Ok(()), frame_maker(args));
    let seconds = match args.seconds {
        Some(seconds) => seconds,
        None if args.setup.input.is_some() => recording.ticks as f64 / recording.rate - args.time,
        None => headless::end_of_tasks(sampler()?, MAX_SECONDS)? - args.time,
    };
    let times = times(args, seconds)?;
    let size = args.size();
    // A first run finds what must be known before any frame is drawn, and any error in the script.
    let mut first = sampler()?;
    let mut sound = Mixdown::default();
    let mut survey = Vec::new();
    let mut placeholders = Placeholders::default();
    for time in times.iter().step_by(times.len().div_ceil(SURVEYED)).chain(&[args.time + seconds]) {
        survey.push(first.frame_at(*time, |sim| {
            sound.note(&sim.scene());
            placeholders.note(&sim.scene(), args.time);
            headless::print_messages(sim)
        })?);
    }
    placeholders.warnings().for_each(say);
    if let Some(warning) = first.replay.divergence(&first.sim) {
        say(warning);
    }
    let film_camera = || FilmCamera::new(args, &first.sim.scene(), &survey);
    let palette = (args.kind() == Kind::Gif).then(|| palette(film_camera()?, &survey, size, renderer)).transpose()?;
    let mut sampler = sampler()?;
    let mut film_camera = film_camera()?;
    let bar = progress(times.len() as u64, "frames");
    let subtitled = subtitler(args);
    let pictures = bar.wrap_iter(times.iter()).map(|time| {
        let frame = sampler.frame_at(*time, |sim| headless::forward_messages(sim, drop))?;
        Ok(subtitled(picture_of(renderer, size, &frame, &film_camera.camera(&frame))?, &frame))
    });
    let bytes = if let Some(palette) = palette {
        encode_gif(pictures, size, args.fps(), &palette)
    } else if let Some(ffmpeg) = ffmpeg {
        let span = args.time..args.time + times.len() as f64 / args.fps();
        ffmpeg.encode_mp4(pictures, size, args.fps(), &sound, span)
    } else {
        encode_sheet(pictures, size, &times, args.columns)
    };
    bar.finish_and_clear();
    bytes
}

/// Lists each frame's time in scene seconds. A sheet has both ends, and a film leaves out its last, so that it can
/// repeat.
fn times(args: &Args, seconds: f64) -> Result<Vec<f64>> {
    let (count, step, most) = match args.kind() {
        Kind::Png => (f64::from(args.frames()), seconds / f64::from(args.frames() - 1), MAX_SHEET_PIXELS),
        kind => (
            (seconds * args.fps()).round().max(1.0),
            1.0 / args.fps(),
            if kind == Kind::Gif { MAX_GIF_PIXELS } else { f64::MAX },
        ),
    };
    let [width, height] = args.size();
    if seconds <= 0.0 {
        bail!("there is nothing to render: it would end at {:.3} s, and start at {} s", args.time + seconds, args.time);
    } else if seconds > MAX_SECONDS {
        bail!("a film can last at most {MAX_SECONDS} s");
    } else if count * f64::from(width) * f64::from(height) > most {
        bail!("{count} frames of {width}x{height} pass the limit of {most:e} pixels; make it smaller, or write an MP4");
    }
    Ok((0..count as usize).map(|frame| args.time + frame as f64 * step).collect())
}

fn palette(mut film_camera: FilmCamera, survey: &[Frame], size: [u32; 2], renderer: &mut Renderer) -> Result<Palette> {
    let small = size.map(|side| side.div_ceil(size[0].max(size[1]).div_ceil(320)));
    let pictures =
        survey.iter().map(|frame| Ok(picture_of(renderer, small, frame, &film_camera.camera(frame))?.into_raw()));
    Ok(Palette::of(&pictures.collect::<Result<Vec<_>>>()?.concat()))
}
