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

/// What to say if a correction lies past its line's end, as after a shorter take.
pub fn stray_correction(corrections: &[crate::speech::Cue], duration: f64) -> Option<String> {
    let start = corrections.iter().find(|cue| cue.start >= duration)?.start;
    Some(format!("a correction starts at {start} s, but the line lasts only {duration:.2} s"))
}
