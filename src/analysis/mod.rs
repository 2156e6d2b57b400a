//! Measures of motion, for tests, the window's loop and the commands. Nothing here changes a scene.

mod metrics;
mod standing;

pub use metrics::{Flaw, Footing, Meter, Metrics, soles};
pub use standing::{SUNK, standing_fault};
