//! Tests that need a real window and direct access to its graphics device.

use super::sandbox::Sandbox;
use crate::editor::ui::Command;
use crate::environment::SceneSource;
use moonrig_runtime::recording::Recording;
use std::path::Path;
use std::time::{Duration, Instant};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::x11::EventLoopBuilderExtX11;
use winit::window::{Window, WindowId};

/// Names the folder with the script and Xvfb's pixels, in the process that has the window.
const FOLDER: &str = "MOONRIG_TEST_WINDOW";
const SCRIPT: &str = "require('moonrig').character('hero'):layer('body', { clip = 'walk' }) print('ready')";
const GREEN: &str = "fn shade_surface(surface: Surface) -> vec4f { return vec4f(0.0, 1.0, 0.0, 1.0); }";

/// The test runs itself again under Xvfb, since a process takes its display from its environment.
#[test_with::executable(xvfb-run, Xvfb)]
#[test]
fn a_lost_device_is_replaced_and_the_sitting_goes_on() {
    if let Some(folder) = std::env::var_os(FOLDER) {
        let events = EventLoop::builder().with_x11().with_any_thread(true).build().unwrap();
        return events.run_app(&mut Sitting(folder.as_ref())).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("shaders")).unwrap();
    for (name, text) in [("hero.lua", SCRIPT), ("shaders/surface.wgsl", GREEN), ("alsa.conf", "")] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut command = std::process::Command::new("xvfb-run");
    command.args(["-a", "-s", "-screen 0 720x405x24 -nocursor -fbdir ."]).current_dir(&folder);
    command.arg(std::env::current_exe().unwrap()).args([
        "--exact",
        "--nocapture",
        std::thread::current().name().unwrap(),
    ]);
    command.env("XDG_STATE_HOME", folder.path());
    command.env(FOLDER, folder.path()).env("ALSA_CONFIG_PATH", folder.path().join("alsa.conf"));
    let ran = command.env("XDG_RUNTIME_DIR", folder.path()).env("WINIT_X11_SCALE_FACTOR", "1").output().unwrap();
    let said = String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat()).into_owned();
    assert!(ran.status.success() && !said.contains("panicked") && !said.contains("error:"), "{said}");
    assert_eq!(said.matches("the graphics device was lost").count(), 3, "{said}");
}

struct Sitting<'a>(&'a Path);

impl Sitting<'_> {
    /// Draws frames until the screen's pixels are as wanted, and returns them.
    fn await_pixels(&self, sandbox: &mut Sandbox, is_wanted: impl Fn(&[[u8; 4]]) -> bool) -> Vec<[u8; 4]> {
        let began = Instant::now();
        loop {
            sandbox.frame().unwrap();
            let file = std::fs::read(self.0.join("Xvfb_screen0")).unwrap();
            let pixels = file[file.len() - 720 * 405 * 4..].as_chunks().0;
            if is_wanted(pixels) {
                return pixels.to_vec();
            }
            assert!(began.elapsed() < Duration::from_secs(60), "the picture never came");
        }
    }
}

impl ApplicationHandler for Sitting<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let source = SceneSource { is_heard: true, ..SceneSource::new(&self.0.join("hero.lua")) };
        let attributes = Window::default_attributes().with_inner_size(winit::dpi::PhysicalSize::new(720, 405));
        let window = events.create_window(attributes).unwrap();
        let mut sandbox = Sandbox::open(window, &source, Recording::new(60.0, 0)).unwrap();
        let is_green = |pixels: &[[u8; 4]]| pixels.iter().filter(|pixel| pixel[..3] == [0, 255, 0]).count() > 500;
        for round in 0..3 {
            for _ in 0..5 {
                sandbox.execute(Command::Step);
                sandbox.frame().unwrap();
            }
            let before = self.await_pixels(&mut sandbox, is_green);
            let ticks = sandbox.player.session.history().ticks();
            let gpu = sandbox.screen.gpu.clone();
            if round == 0 {
                gpu.device.destroy();
            } else {
                // As a reset does, this comes in the middle of a frame, and wgpu tells of it at once.
                let target = sandbox.screen.acquire().unwrap().unwrap();
                gpu.device.destroy();
                assert!(gpu.finish().is_err());
                assert!(sandbox.draw(target).is_err());
            }
            drop(gpu);
            // The panels come back only with their glyphs, and hiding them first shows that frames are new.
            let likeness = |pixels: &[[u8; 4]]| {
                pixels.iter().zip(&before).filter(|(now, was)| now == was).count() as f64 / before.len() as f64
            };
            sandbox.execute(Command::TogglePanels);
            self.await_pixels(&mut sandbox, |pixels| is_green(pixels) && likeness(pixels) < 0.5);
            sandbox.execute(Command::TogglePanels);
            self.await_pixels(&mut sandbox, |pixels| is_green(pixels) && likeness(pixels) > 0.98);
            assert_eq!(sandbox.player.session.history().ticks(), ticks);
        }
        assert!(sandbox.player.session.recording(16).is_ok());
        events.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}
