//! `moonrig render`: a picture or a film of a scene, with no window.

mod camera;
mod encode;
mod film;
mod timing;

pub use timing::DrawingCost;

use super::args;
use super::args::Force;
use crate::environment::SceneSource;
use crate::headless;
use crate::hot_reload::load_shaders;
use crate::render::{self, Gpu, PICTURE_FORMAT, Renderer};
use crate::save::{Output, is_plain_png};
use crate::view::{Frame, RenderInstance};
use moonrig_core::error::Result;
use moonrig_core::scene::Scene;
use moonrig_runtime::import::pictures;
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::Sim;
use std::path::{Path, PathBuf};

pub const DEFAULT_SIZE: &str = "1280x720";
/// The most frames a second in a GIF. Viewers slow a quicker one down.
const MAX_GIF_FPS: f64 = 50.0;

/// Save a picture of one moment, or a contact sheet, GIF or MP4 of several seconds
///
/// Needs a graphics adapter, but no display. Shaders in the project's `shaders/` folder apply, and so does the
/// script's camera unless one of the options aims it.
#[derive(clap::Args, Default)]
pub struct Args {
    /// The Lua script that declares the scene, or a model, which plays its first clip
    script: PathBuf,
    /// The .png, .gif or .mp4 file to write
    #[arg(short, long, value_name = "OUT", value_parser = output)]
    output: PathBuf,
    /// Seconds to run the scene before the first frame
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = args::seconds, allow_negative_numbers = true)]
    time: f64,
    /// How long a film lasts; it makes a PNG a contact sheet [default for a film: the recording, or until tasks and lines are over]
    #[arg(long, value_name = "S", value_parser = args::length, allow_negative_numbers = true)]
    seconds: Option<f64>,
    /// A film's frames a second [default: 30, or 25 for a GIF]
    #[arg(long, value_name = "N", value_parser = args::fps, allow_negative_numbers = true)]
    fps: Option<f64>,
    /// Frames on a contact sheet [default: 12]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=1000), requires = "seconds")]
    frames: Option<u16>,
    /// Frames in each of its rows [default: about as many as there are rows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..), requires = "seconds")]
    columns: Option<u16>,
    /// Each frame's width and height in pixels [default: 1280x720; 640x360 for a GIF; 360x360 on a sheet]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<[u32; 2]>,
    #[command(flatten)]
    language: args::Language,
    #[command(flatten)]
    setup: args::Setup,
    /// Where the camera stands: 0 is on +Z, in front of a character, and 90 is on +X, at its left [default: 30]
    #[arg(long, value_name = "DEGREES", value_parser = yaw, allow_negative_numbers = true)]
    yaw: Option<f32>,
    /// How far above the horizontal the camera stands, from -90 to 90 [default: 12]
    #[arg(long, value_name = "DEGREES", value_parser = pitch, allow_negative_numbers = true)]
    pitch: Option<f32>,
    /// Frame this character, and not all of them
    #[arg(long, value_name = "NAME")]
    character: Option<String>,
    /// Take a close-up of a joint and all that it carries, on --character or else the first character
    #[arg(long, value_name = "JOINT")]
    focus: Option<String>,
    /// Draw each character's skeleton over it
    #[arg(long)]
    skeleton: bool,
    /// Draw the modifiers' targets, chains and colliders
    #[arg(long)]
    gizmos: bool,
    /// Draw the words of what characters say
    #[arg(long)]
    subtitles: bool,
    #[command(flatten)]
    pub force: Force,
    /// The output's name is moonrig's choice, and not the user's.
    #[arg(skip)]
    has_chosen_name: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Png,
    Gif,
    Mp4,
}

impl Kind {
    fn of(path: &Path) -> Option<Self> {
        let kinds = [("png", Self::Png), ("gif", Self::Gif), ("mp4", Self::Mp4)];
        kinds.into_iter().find(|(extension, _)| args::has_extension(path, extension)).map(|(_, kind)| kind)
    }
}

impl Args {
    /// The options for a still picture with a name of moonrig's choosing, and defaults for all else.
    pub fn plain(script: &Path, output: &Path, time: f64, size: [u32; 2]) -> Self {
        Self {
            script: script.into(),
            output: output.into(),
            time,
            size: Some(size),
            has_chosen_name: true,
            ..Self::default()
        }
    }

    fn destination(&self) -> Output {
        if self.has_chosen_name {
            return Output::chosen(self.output.clone()).recognised_by(is_plain_png);
        }
        Output::named(&self.output, &self.output.extension().unwrap_or_default().to_string_lossy())
    }

    fn kind(&self) -> Kind {
        Kind::of(&self.output).unwrap_or(Kind::Png)
    }

    fn size(&self) -> [u32; 2] {
        self.size.unwrap_or(match self.kind() {
            Kind::Gif => [640, 360],
            Kind::Png if self.seconds.is_some() => [360, 360],
            _ => [1280, 720],
        })
    }

    fn frames(&self) -> u16 {
        self.frames.unwrap_or(12)
    }

    fn fps(&self) -> f64 {
        self.fps.unwrap_or(if self.kind() == Kind::Gif { 25.0 } else { 30.0 })
    }

    /// Says what is wrong with a combination of options that clap can't check.
    pub fn usage_error(&self) -> Option<&'static str> {
        match self.kind() {
            Kind::Png if self.fps.is_some() => Some("--fps is for a GIF or an MP4; a contact sheet takes --frames"),
            Kind::Gif | Kind::Mp4 if self.frames.or(self.columns).is_some() => {
                Some("--frames and --columns are for a contact sheet; a film takes --fps")
            }
            Kind::Gif if self.fps() > MAX_GIF_FPS => {
                Some("a GIF can show at most 50 frames a second; write an MP4 for more")
            }
            _ => None,
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let recording = args.setup.recording()?;
    let ffmpeg = if args.kind() == Kind::Mp4 { Some(encode::Ffmpeg::find()?) } else { None };
    let language = args.language.code.clone();
    let mut sim =
        SceneSource { is_heard: ffmpeg.is_some(), language, ..SceneSource::new(&args.script) }.open(&recording)?;
    headless::print_messages(&mut sim)?;
    args.setup.saver(&sim).check(&args.destination())?;
    let mut renderer = Gpu::headless(|gpu| Renderer::new(&gpu, PICTURE_FORMAT))?;
    load_shaders(&args.script, &mut renderer)?;
    let bytes = match (args.kind(), args.seconds) {
        (Kind::Png, None) => still(args, &mut sim, recording, &mut renderer)?,
        _ => film::render_film(args, &sim, &recording, &mut renderer, ffmpeg)?,
    };
    args.setup.saver(&sim).write(&[(args.destination(), bytes)])
}

fn still(args: &Args, sim: &mut Sim, recording: Recording, renderer: &mut Renderer) -> Result<Vec<u8>> {
    let ticks = headless::ticks_in(args.time, recording.rate);
    headless::run_for(sim, recording, ticks, |_| Ok(()))?;
    let frame = frame_maker(args)(&sim.scene());
    let camera = camera::FilmCamera::new(args, &sim.scene(), std::slice::from_ref(&frame))?.camera(&frame);
    let picture = render::picture_of(renderer, args.size(), &frame, &camera)?;
    pictures::png(&subtitler(args)(picture, &frame), args.size())
}

/// Returns a function that draws a frame's subtitles into its picture, if they were asked for.
fn subtitler(args: &Args) -> impl Fn(image::RgbaImage, &Frame) -> image::RgbaImage + use<> {
    let subtitler = args.subtitles.then(crate::editor::Subtitler::new);
    move |mut picture, frame| {
        if let Some(subtitler) = &subtitler {
            subtitler.draw(&mut picture, &frame.captions);
        }
        picture
    }
}

/// Returns a function that makes a scene's frame with the overlays that were asked for.
fn frame_maker(&Args { gizmos, skeleton, .. }: &Args) -> impl Fn(&Scene) -> Frame + use<> {
    move |scene| {
        let mut frame = Frame::of(scene);
        if gizmos {
            frame.debug_lines.extend(scene.characters.values().flat_map(|character| character.gizmos()));
        }
        if skeleton {
            frame.debug_lines.extend(frame.instances.iter().flat_map(RenderInstance::skeleton_lines));
        }
        frame
    }
}

/// Parses `1280x720`.
pub fn size(text: &str) -> std::result::Result<[u32; 2], String> {
    let sides = text.split_once(['x', 'X', '×']).and_then(|(w, h)| Some([w.parse().ok()?, h.parse().ok()?]));
    let size = sides.ok_or(format!("expected a width and a height in pixels, as in {DEFAULT_SIZE}"))?;
    render::check_size(size, u32::MAX).map_err(|error| error.to_string())?;
    Ok(size)
}

fn output(text: &str) -> std::result::Result<PathBuf, &'static str> {
    Kind::of(text.as_ref()).map(|_| text.into()).ok_or("the name must end in .png, .gif or .mp4")
}

fn yaw(text: &str) -> std::result::Result<f32, &'static str> {
    text.parse().ok().filter(|degrees: &f32| degrees.is_finite()).ok_or("expected a number of degrees")
}

fn pitch(text: &str) -> std::result::Result<f32, &'static str> {
    text.parse().ok().filter(|degrees: &f32| degrees.abs() <= 90.0).ok_or("expected degrees from -90 to 90")
}
