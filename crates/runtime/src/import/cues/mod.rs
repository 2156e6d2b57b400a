//! Cue files: our own, Rhubarb's TSV and JSON, and Papagayo's project and its export for Moho. Told apart by content.

mod charts;
mod read;
#[cfg(test)]
mod tests;
mod write;

pub use read::{checked, read, read_corrections, shaped};
pub use write::{Format, write};

use crate::assets::Files;
/// The first line of our own files, before the version.
const HEADING: &str = "moonrig cues";
const VERSION: u32 = 1;
/// Of our own files.
pub const EXTENSION: &str = "cues";
const MOHO_HEADING: &str = "MohoSwitch1";
/// Frames a second. A Moho file does not say, and this is what Papagayo and Rhubarb take.
pub const MOHO_FPS: f64 = 24.0;

/// Where a recording's corrections are kept.
pub fn corrections_of(files: &Files, audio: &std::path::Path) -> std::path::PathBuf {
    files.respelled(&audio.with_extension(EXTENSION))
}

/// What to say if the mouth still moves after a sound of `duration` seconds has ended. `option` is what sets a Moho file's rate.
pub fn overrun(cues: &moonrig_core::speech::Cues, duration: f64, option: &str) -> Option<String> {
    /// Seconds: a last shape's hold, and a frame of rounding.
    const SLACK: f64 = 0.15;
    let end = cues.list().iter().rfind(|cue| cue.viseme != moonrig_core::speech::Viseme::Sil)?.end;
    (end > duration + SLACK).then(|| {
        format!(
            "the cues go on until {end:.2} s, but the sound lasts only {duration:.2} s; are they another take's, or a Moho file's at another rate ({option})?"
        )
    })
}

/// What to say if a correction lies past its line's end, as after a shorter take.
pub fn stray_correction(corrections: &[moonrig_core::speech::Cue], duration: f64) -> Option<String> {
    let start = corrections.iter().find(|cue| cue.start >= duration)?.start;
    Some(format!("a correction starts at {start} s, but the line lasts only {duration:.2} s"))
}
