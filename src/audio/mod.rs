//! Sound output. Playback follows the simulation, and nothing flows back: without a device the face moves the same.
//! Only `speaker` and `device` know the clock and the hardware.

mod cue;
mod device;
mod mixdown;
mod mixer;
mod playhead;
mod resample;
mod speaker;
#[cfg(test)]
mod tests;

pub use cue::longest_gap;
pub use mixdown::Mixdown;
pub use speaker::Speaker;
