//! `moonrig run`: the sandbox window. It drives the same simulation as the other commands, by the wall clock.

use super::args::Setup;
use super::render;
use crate::editor::{self, Launch};
use crate::environment;
use crate::environment::{BUNDLED_DEMO, SceneSource};
use crate::terminal::say;
use moonrig_core::error::{Error, Result, bail};
use std::path::{Path, PathBuf};
use winit::event_loop::EventLoop;

const DEMO_PICTURE: &str = "moonrig-demo.png";
/// Seconds into the demo at which its picture is taken.
const DEMO_MOMENT: f64 = 1.5;

/// Open a scene in the sandbox window, where every save is live
///
/// Drag to orbit, right-drag to pan and scroll to zoom. F1 hides the panels, F2 and F3 frame, F4 follows, F5 pauses,
/// F6 steps, and F7 and F8 change the speed. F9 loops the last seconds, which a save then replays, F10 resumes from
/// the tick shown, and F12 keeps the loop as a test. F11 lists all keys.
///
/// All other keys go to the script. Given a model, the up and down
/// arrows change the clip. Drop a model, clip, folder or script on the window to open it, except
/// on Wayland.
#[derive(clap::Args)]
pub struct Args {
    /// The Lua script that declares the scene, or a model whose clips to browse. Every save is live
    script: PathBuf,
    /// For a model: files or folders with more clips
    clips: Vec<PathBuf>,
    #[command(flatten)]
    setup: Setup,
    /// The window's width and height, before the display's scaling
    #[arg(long, value_name = "WxH", default_value = render::DEFAULT_SIZE, value_parser = render::size)]
    size: [u32; 2],
    /// Open paused at this many seconds into the scene
    #[arg(long, value_name = "T", value_parser = super::args::seconds)]
    time: Option<f64>,
}

impl Args {
    /// Says what is wrong with a combination of options that clap can't check.
    pub fn usage_error(&self) -> Option<&'static str> {
        (!self.clips.is_empty() && !self.source().is_model())
            .then_some("more files can follow only a model; a script names its own clips")
    }

    fn launch(&self) -> Result<Launch> {
        let is_demo = self.script == Path::new(BUNDLED_DEMO);
        Ok(Launch {
            source: self.source(),
            recording: self.setup.recording()?,
            size: self.size,
            time: self.time,
            is_demo,
        })
    }

    fn source(&self) -> SceneSource {
        SceneSource { clips: self.clips.clone(), ..SceneSource::new(&self.script) }.in_window()
    }
}

pub fn run(args: Args) -> Result<()> {
    // A script with a fault can be mended while the window waits, but a wrong name can't.
    environment::files().bytes(&args.script)?;
    let launch = args.launch()?;
    let Ok(events) = EventLoop::new() else {
        let script = args.script.display();
        bail!("{}; `moonrig render {script} -o out.png` makes a picture without one", no_display());
    };
    editor::run(events, launch)
}

/// Opens the bundled demo, or with no display takes a picture of it.
pub fn demo() -> Result<()> {
    let size = render::size(render::DEFAULT_SIZE).map_err(Error::new)?;
    let args = Args { script: BUNDLED_DEMO.into(), clips: Vec::new(), setup: Setup::default(), size, time: None };
    if let Ok(events) = EventLoop::new() {
        return editor::run(events, args.launch()?);
    }
    render::run(&render::Args::plain(&args.script, Path::new(DEMO_PICTURE), DEMO_MOMENT, size))?;
    let picture = std::path::absolute(DEMO_PICTURE).unwrap_or(DEMO_PICTURE.into());
    say(format_args!("{}, so the demo was rendered to {}", no_display(), picture.display()));
    Ok(())
}

fn no_display() -> String {
    let set = |name| Some((name, std::env::var(name).ok().filter(|value| !value.is_empty())?));
    match ["WAYLAND_DISPLAY", "DISPLAY"].into_iter().find_map(set) {
        Some((name, value)) => format!("there is no display that can be opened at {name}={value}"),
        None => "there is no display".into(),
    }
}
