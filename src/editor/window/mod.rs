//! The window's event loop. It drives the same simulation as the commands do, by the wall clock.

mod analog;
mod app;
mod clock;
mod commands;
mod costs;
mod director;
mod keyboard;
mod player;
mod review;
mod routing;
mod sandbox;
mod screen;
mod soundtrack;
#[cfg(all(test, target_os = "linux"))]
mod tests;

pub use app::{Launch, run};
