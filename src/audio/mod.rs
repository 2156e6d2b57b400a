//! Sound output. Playback follows the simulation, and nothing flows back: without a device the face moves the same.
//! Only `speaker` and `device` know the clock and the hardware.

mod device;
mod mixdown;
mod mixer;
mod playhead;
mod resample;
mod speaker;
#[cfg(test)]
mod tests;

pub use mixdown::Mixdown;
pub use mixer::longest_gap;
pub use speaker::Speaker;
