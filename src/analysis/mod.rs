//! Measures motion and reports on imported models, for tests, the window and the commands. Nothing here changes a
//! scene.

pub mod import_report;
mod metrics;
mod standing;

pub use metrics::{Deviation, FootContact, Metrics, MetricsTracker, MotionArtifact, soles};
pub use standing::{SUNK, standing_fault};
