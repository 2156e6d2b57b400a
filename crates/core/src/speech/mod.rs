//! Sounds as data, and the lip sync that comes from them. Nothing here knows a file or a sound device.
//!
//! - Amplitude lip sync: `bands` measures a sound, and `amplitude` turns that into a [`MouthCurve`].
//! - Viseme lip sync: `spectrum` feeds the acoustic model in `network`. Then `recognise` has `decode` find phones from
//!   the sound alone, less what `music` silences, or `align` time a transcript's by forced alignment. The result is
//!   [`Cues`], which blend visemes with coarticulation.
//! - `effort` makes either smaller for a whisper, and wider for a shout.
//! - Text: `normalise` and `words` turn a transcript into phones, with `ipa` for those of other languages. `placeholder`
//!   times a line that has no recording, and `timing` gives the written words their times, and
//!   each `outburst` and each of the `captions` its own.

mod align;
mod amplitude;
mod bands;
mod captions;
mod cues;
mod decode;
mod dictionary;
mod effort;
mod ipa;
mod music;
mod network;
mod normalise;
mod outburst;
mod phone;
mod placeholder;
mod recognise;
mod sound;
mod spectrum;
mod timing;
mod voice;
mod words;

pub use amplitude::{MouthCurve, MouthSettings};
pub use cues::{Cue, Cues, VisemeWeight};
pub use dictionary::Excerpt;
pub use ipa::Segment;
pub use normalise::{is_unspaced, spoken_text};
pub use outburst::OutburstMotion;
pub use phone::{Phone, VISEMES, Viseme};
pub use placeholder::PlaceholderLine;
pub use recognise::Recognition;
pub use sound::{Sound, SoundAnalysis, SoundBuilder};
pub use timing::{Mood, Timed, Timing};
pub use voice::{LipSyncData, Transcript, Voice};
pub use words::Wording;
