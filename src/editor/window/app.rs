//! The event loop: opens the window, paces its frames, and ends when it closes or its device fails.

use super::sandbox::{Sandbox, title};
use crate::editor::ui::Command;
use crate::environment::SceneSource;
use moonrig_core::error::{Error, Result};
use moonrig_runtime::recording::Recording;
use std::time::Instant;
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::{Window, WindowId};

/// What the window opens with.
pub struct Launch {
    pub source: SceneSource,
    /// Gives the rate and the seed. If it has any ticks, they are replayed and looped.
    pub recording: Recording,
    /// Width and height in points, before the display's scaling.
    pub size: [u32; 2],
    /// The scene time in seconds at which it opens, paused.
    pub time: Option<f64>,
    /// Whether no script was named, so that a first run offers the examples.
    pub is_demo: bool,
}

struct App {
    launch: Launch,
    sandbox: Option<Sandbox>,
    next_frame: Instant,
    outcome: Result<()>,
}

/// Opens the window, and returns when it is closed.
pub fn run(events: EventLoop<()>, launch: Launch) -> Result<()> {
    let mut app = App { launch, sandbox: None, next_frame: Instant::now(), outcome: Ok(()) };
    events.run_app(&mut app).map_err(|error| Error::new(format!("the display failed: {error}")))?;
    app.outcome
}

impl App {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let size = LogicalSize::<u32>::from(self.launch.size);
        let attributes = Window::default_attributes().with_title(title(&self.launch.source.path)).with_inner_size(size);
        let window =
            events.create_window(attributes).map_err(|why| Error::new(format!("can't open a window: {why}")))?;
        let Launch { source, recording, time, is_demo, .. } = &self.launch;
        let sandbox = self.sandbox.insert(Sandbox::open(window, source, recording.clone())?);
        if let Some(time) = time {
            sandbox.execute(Command::Seek(((time * recording.rate).round() as u64).max(1)));
        }
        if *is_demo {
            sandbox.offer_examples_once();
        }
        Ok(())
    }

    fn end_on_error(&mut self, outcome: Result<()>, events: &ActiveEventLoop) {
        if outcome.is_err() && self.outcome.is_ok() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if self.sandbox.is_none() {
            let outcome = self.open(events);
            self.end_on_error(outcome, events);
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if events.exiting() {
            return;
        }
        let Some(sandbox) = &mut self.sandbox else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::RedrawRequested => {
                let began = Instant::now();
                let outcome = sandbox.frame();
                self.next_frame = began + sandbox.screen.shortest_frame();
                self.end_on_error(outcome, events);
            }
            event => sandbox.receive(&event),
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let Some(sandbox) = &self.sandbox else { return };
        if Instant::now() < self.next_frame {
            events.set_control_flow(ControlFlow::WaitUntil(self.next_frame));
        } else {
            events.set_control_flow(ControlFlow::Wait);
            sandbox.screen.window.request_redraw();
        }
    }

    /// The surface must go while the display is still connected.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.sandbox = None;
    }
}
