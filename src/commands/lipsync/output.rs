//! What `moonrig lipsync` writes.

use moonrig_core::speech::{MouthSettings, Voice};
use moonrig_runtime::import::cues;
use serde::Serialize;
use std::path::Path;

const CURVE_FPS: f64 = 100.0;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Mode {
    /// Loudness opens it
    Amplitude,
    /// The sounds of speech shape it
    Visemes,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// JSON, with a value for each frame
    Curves,
    /// Our own cues, to copy corrections from (.cues)
    Cues,
    /// Rhubarb's table (.tsv)
    RhubarbTsv,
    /// Rhubarb's JSON
    RhubarbJson,
    /// Moho's switch data, as Papagayo exports it (.dat)
    Moho,
    /// A Papagayo project (.pgo)
    Papagayo,
}

impl Format {
    /// The extension of each line's file in a batch. Our cue format gets `.all.cues`, so that it never replaces a file
    /// of corrections.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Curves | Self::RhubarbJson => "json",
            Self::Cues => "all.cues",
            Self::RhubarbTsv => "tsv",
            Self::Moho => "dat",
            Self::Papagayo => "pgo",
        }
    }

    pub fn of_file(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        let is_it = |format: &Self| {
            format.extension().rsplit('.').next().is_some_and(|last| extension.eq_ignore_ascii_case(last))
        };
        <Self as clap::ValueEnum>::value_variants().iter().copied().find(is_it)
    }
}

#[derive(Serialize)]
struct Curves {
    fps: f64,
    open: Vec<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    visemes: Option<Vec<&'static str>>,
}

pub fn write(voice: &Voice, mode: Mode, format: Format, fps: Option<f64>, sound_name: &str) -> String {
    let format = match format {
        Format::Curves => return curves(voice, mode, fps.unwrap_or(CURVE_FPS)),
        Format::Cues => cues::Format::Moonrig,
        Format::RhubarbTsv => cues::Format::RhubarbTsv,
        Format::RhubarbJson => cues::Format::RhubarbJson,
        Format::Moho => cues::Format::Moho,
        Format::Papagayo => cues::Format::Papagayo,
    };
    cues::write(voice.cues(), format, sound_name, fps.unwrap_or(cues::MOHO_FPS))
}

/// Formats the mouth's curves as JSON. Each frame is sampled at its middle.
fn curves(voice: &Voice, mode: Mode, fps: f64) -> String {
    let times = || (0..(voice.sound.duration() * fps - 1e-6).ceil() as u64).map(|frame| (frame as f64 + 0.5) / fps);
    let rounded = |open: f32| (open * 1e3).round() / 1e3;
    let curves = match mode {
        Mode::Amplitude => {
            let curve = voice.sound.mouth(&MouthSettings::default());
            Curves {
                fps,
                open: times().map(|time| rounded(voice.lip_sync.amplitude(&curve, time))).collect(),
                visemes: None,
            }
        }
        Mode::Visemes => Curves {
            fps,
            open: times().map(|time| rounded(voice.cues().openness(time))).collect(),
            visemes: Some(times().map(|time| voice.cues().viseme_at(time).name()).collect()),
        },
    };
    serde_json::to_string(&curves).unwrap_or_default() + "\n"
}
