//! `moonrig render`: a picture of a scene, with no window.

use super::{args, drive, shaders};
use crate::error::{Error, Result, bail};
use crate::render::{self, Angle, Camera, Gpu, PICTURE_FORMAT, Renderer};
use crate::scene::{Figure, Scene};
use crate::sim::{Sim, Subject};
use image::{ImageEncoder, RgbaImage, buffer::ConvertBuffer};
use std::path::{Path, PathBuf};

pub const DEFAULT_SIZE: &str = "1280x720";

/// Run a scene to one moment, and save a picture of it
///
/// Needs a graphics adapter, but no display. Shaders in the project's `shaders/` folder apply, and so does the
/// script's camera unless one of the options aims it.
#[derive(clap::Args)]
pub struct Args {
    /// The Lua script that declares the scene, or a model, which plays its first clip
    script: PathBuf,
    /// The PNG file to write
    #[arg(short, long, value_name = "OUT", value_parser = png)]
    output: PathBuf,
    /// Seconds to run the scene before the picture is taken
    #[arg(long, value_name = "T", default_value_t = 0.0, value_parser = args::seconds, allow_negative_numbers = true)]
    time: f64,
    /// The picture's width and height in pixels
    #[arg(long, value_name = "WxH", default_value = DEFAULT_SIZE, value_parser = size)]
    size: [u32; 2],
    #[command(flatten)]
    setup: drive::Setup,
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
}

impl Args {
    /// As if the command line gave only these.
    pub fn plain(script: &Path, output: &Path, time: f64, size: [u32; 2]) -> Self {
        Self {
            script: script.into(),
            output: output.into(),
            time,
            size,
            setup: Default::default(),
            yaw: None,
            pitch: None,
            character: None,
            focus: None,
            skeleton: false,
            gizmos: false,
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let recording = args.setup.recording()?;
    let (mut sim, ticks) =
        (Sim::open(&Subject::new(&args.script), &recording)?, drive::ticks_in(args.time, recording.rate));
    let mut renderer = Renderer::new(&Gpu::headless()?, PICTURE_FORMAT)?;
    shaders::load(&args.script, &mut renderer)?;
    drive::run_for(&mut sim, recording, ticks, |_| Ok(()))?;
    let mut frame = sim.scene().frame();
    if args.gizmos {
        frame.marks.extend(sim.scene().characters.values().flat_map(|character| character.gizmos()));
    }
    if args.skeleton {
        frame.marks.extend(frame.figures.iter().flat_map(Figure::skeleton_marks));
    }
    let camera = aim(args, &sim.scene(), &frame.figures)?;
    let picture = render::picture_of(&mut renderer, args.size, &frame, &camera)?;
    save(&picture, &args.output)
}

fn aim(args: &Args, scene: &Scene, figures: &[Figure]) -> Result<Camera> {
    let is_aimed = args.yaw.or(args.pitch).is_some() || args.character.as_ref().or(args.focus.as_ref()).is_some();
    if let Some(view) = scene.camera.view.filter(|_| !is_aimed) {
        return Ok(Camera::at(&view));
    }
    let Angle { yaw, pitch } = Angle::default();
    let (angle, aspect) = (
        Angle { yaw: args.yaw.unwrap_or(yaw), pitch: args.pitch.unwrap_or(pitch) },
        args.size[0] as f32 / args.size[1] as f32,
    );
    let chosen = args.character.as_ref().map(|name| scene.find(name)).transpose()?;
    let subjects = chosen.map_or(figures, |index| &figures[index..=index]);
    let Some(joint) = &args.focus else { return Ok(Camera::framing_from(angle, subjects, aspect)) };
    let Some(figure) = subjects.first() else { bail!("the scene has no character to focus on") };
    Ok(Camera::close_up(angle, figure, figure.model.joint(joint)?, aspect))
}

pub fn save(picture: &RgbaImage, path: &Path) -> Result<()> {
    let (opaque, mut bytes): (image::RgbImage, _) = (picture.convert(), Vec::new());
    let encoder = image::codecs::png::PngEncoder::new(&mut bytes);
    let encoded = encoder.write_image(&opaque, opaque.width(), opaque.height(), image::ExtendedColorType::Rgb8);
    encoded.map_err(|why| Error::new(why.to_string()))?;
    crate::import::save::replace(path, &bytes)
}

/// Parses `1280x720`.
pub fn size(text: &str) -> std::result::Result<[u32; 2], String> {
    let sides = text.split_once(['x', 'X', '×']).and_then(|(w, h)| Some([w.parse().ok()?, h.parse().ok()?]));
    let size = sides.ok_or(format!("expected a width and a height in pixels, as in {DEFAULT_SIZE}"))?;
    render::check_size(size, u32::MAX).map_err(|error| error.to_string())?;
    Ok(size)
}

fn png(text: &str) -> std::result::Result<PathBuf, &'static str> {
    let is_png = Path::new(text).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png"));
    is_png.then(|| text.into()).ok_or("only PNG can be written, so the name must end in .png")
}

fn yaw(text: &str) -> std::result::Result<f32, &'static str> {
    text.parse().ok().filter(|degrees: &f32| degrees.is_finite()).ok_or("expected a number of degrees")
}

fn pitch(text: &str) -> std::result::Result<f32, &'static str> {
    text.parse().ok().filter(|degrees: &f32| degrees.abs() <= 90.0).ok_or("expected degrees from -90 to 90")
}
