//! Sound as data, and the mouths that come from it. Knows no device.
//!
//! By loudness: `bands`, `openness`, `mouth`. By phones: `spectrum`, `network`, then `decode` or `align`, to `cues`, which
//! `blend` turns into motion.

mod align;
mod bands;
mod blend;
mod cues;
mod decode;
mod hearing;
mod markup;
mod mouth;
mod network;
mod numbers;
mod openness;
mod phone;
mod placeholder;
mod sound;
mod spectrum;
mod spelling;
mod voice;
mod words;

pub use blend::Share;
pub use cues::{Cue, Cues};
pub use hearing::{Heard, hear};
pub use mouth::{MouthCurve, MouthSettings};
pub use phone::{Phone, VISEMES, Viseme};
pub use placeholder::PlaceholderLine;
pub use sound::{Sound, SoundBuilder};
pub use voice::{Voice, Wording};
