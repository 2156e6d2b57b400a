//! Reads and writes lip sync cue files: moonrig's, Rhubarb's TSV and JSON, and Papagayo's project and its export for
//! Moho. Praat's TextGrids are only read.
//!
//! A file's format is told by its content. Other tools' mouth shapes become visemes here.

mod read;
#[cfg(test)]
mod tests;
mod textgrid;
mod write;

use crate::assets::Files;
use moonrig_core::speech::Viseme::*;
use moonrig_core::speech::{Cue, Cues, Viseme};
use std::path::{Path, PathBuf};

pub use read::{read, read_corrections, sort_and_check, viseme_cue};
pub use write::{Format, write};

/// The words on the first line of moonrig's cue files, before the version.
const HEADING: &str = "moonrig cues";
const VERSION: u32 = 1;
/// The file extension of moonrig's cue files.
pub const EXTENSION: &str = "cues";
const MOHO_HEADING: &str = "MohoSwitch1";
/// The default frame rate of a Moho file, which does not state one. Papagayo and Rhubarb assume the same.
pub const MOHO_FPS: f64 = 24.0;

/// The path of the file that holds a recording's corrections.
pub fn corrections_path(files: &Files, audio: &Path) -> PathBuf {
    files.respelled(&audio.with_extension(EXTENSION))
}

/// The warning to give if the mouth still moves after a sound of `duration` seconds has ended. `option` names the
/// setting for a Moho file's frame rate.
pub fn overrun_warning(cues: &Cues, duration: f64, option: &str) -> Option<String> {
    /// The overrun allowed, in seconds: a last shape's hold, and a frame of rounding.
    const SLACK: f64 = 0.15;
    let end = cues.list().iter().rfind(|cue| cue.viseme != Viseme::Sil)?.end;
    (end > duration + SLACK).then(|| {
        format!(
            "the cues go on until {end:.2} s, but the sound lasts only {duration:.2} s; are they another take's, or a Moho file's at another rate ({option})?"
        )
    })
}

/// The warning to give if a correction lies past its line's end, as it may after a shorter recording.
pub fn stray_correction_warning(corrections: &[Cue], duration: f64) -> Option<String> {
    let start = corrections.iter().find(|cue| cue.start >= duration)?.start;
    Some(format!("a correction starts at {start} s, but the line lasts only {duration:.2} s"))
}

/// Each mouth shape's letter in Rhubarb, its name in Preston Blair's chart, and the viseme that both are read as.
#[rustfmt::skip]
const SHAPES: [(&str, &str, Viseme); 10] = [
    ("X", "rest", Sil), ("A", "MBP", Pp), ("B", "etc", Ss), ("C", "E", E), ("D", "AI", Aa), ("E", "O", Oh), ("F", "U", Ou),
    ("G", "FV", Ff), ("H", "L", Nn), ("F", "WQ", Ou),
];

/// Another tool's set of mouth shapes.
#[derive(Clone, Copy, PartialEq)]
enum Chart {
    /// Rhubarb Lip Sync's letters.
    Rhubarb,
    /// Preston Blair's chart, which Papagayo uses.
    Blair,
}

impl Chart {
    fn names(self) -> impl Iterator<Item = (&'static str, Viseme)> {
        SHAPES
            .into_iter()
            .map(move |(letter, name, viseme)| (if self == Self::Rhubarb { letter } else { name }, viseme))
    }

    /// The viseme that a shape is read as. Its name matches in any case.
    fn viseme(self, name: &str) -> Option<Viseme> {
        self.names().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, viseme)| viseme)
    }

    /// The name of the chart's nearest shape to a cue.
    fn name(self, cue: &Cue) -> &'static str {
        let shown = match cue.viseme {
            Nn if cue.phoneme.as_deref().is_none_or(|phoneme| phoneme == "L") => Nn,
            Th | Dd | Kk | Ch | Nn | Ih => Ss,
            Aa if cue.open < 0.7 => E,
            Rr => Oh,
            other => other,
        };
        self.names().find(|(_, viseme)| *viseme == shown).map_or("", |(name, _)| name)
    }
}
