//! Cue files: our own, Rhubarb's TSV and JSON, and Papagayo's project and its export for Moho. Told apart by content.

mod charts;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use read::{checked, read, read_corrections, shaped};
pub use write::{Format, write};

/// The first line of our own files, before the version.
const HEADING: &str = "moonrig cues";
const VERSION: u32 = 1;
const MOHO_HEADING: &str = "MohoSwitch1";
/// Frames a second. A Moho file does not say, and this is what Papagayo and Rhubarb take.
pub const MOHO_FPS: f64 = 24.0;

/// Where a recording's corrections are kept.
pub fn corrections_of(audio: &std::path::Path) -> std::path::PathBuf {
    audio.with_extension("cues")
}
