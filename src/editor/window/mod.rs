//! The window's event loop. It drives the same simulation as the commands do, by the wall clock.

mod app;
mod camera;
mod clock;
mod dragging;
mod editing;
mod input;
mod memory;
mod player;
mod review;
mod sandbox;
mod screen;
mod soundtrack;
#[cfg(all(test, target_os = "linux"))]
mod tests;

pub use app::{Launch, run};
