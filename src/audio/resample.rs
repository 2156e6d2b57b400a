//! Reads a sound between its samples, with a windowed sinc.

use moonrig_core::speech::Sound;
use std::f64::consts::PI;

/// Zero crossings on each side of the kernel.
const LOBES: usize = 8;
/// Table entries between two zero crossings.
const RESOLUTION: usize = 256;
/// The most that the kernel is widened, which bounds the cost of a frame. Past this step, some aliasing is let through.
const WIDEST: f64 = 4.0;

pub struct Resampler {
    /// One side of the kernel.
    table: Vec<f32>,
}

impl Resampler {
    pub fn new() -> Self {
        let weight = |x: f64| {
            let turn = PI * x / LOBES as f64;
            let blackman = 0.42 + 0.5 * turn.cos() + 0.08 * (2.0 * turn).cos();
            if x == 0.0 { 1.0 } else { blackman * (PI * x).sin() / (PI * x) }
        };
        Self { table: (0..LOBES * RESOLUTION + 2).map(|i| weight(i as f64 / RESOLUTION as f64) as f32).collect() }
    }

    /// The sound at `position`, for a reader that moves by `step`. Both are in the sound's frames.
    pub fn read(&self, sound: &Sound, position: f64, step: f64) -> [f32; 2] {
        // A reader that skips frames needs a wider kernel, to remove what the output cannot carry.
        let width = step.clamp(1.0, WIDEST);
        let reach = LOBES as f64 * width;
        let (mut left, mut right) = (0.0, 0.0);
        for index in (position - reach).ceil() as i64..(position + reach).ceil() as i64 {
            let entry = (index as f64 - position).abs() / width * RESOLUTION as f64;
            let (near, far) = (self.table[entry as usize], self.table[entry as usize + 1]);
            let weight = near + (far - near) * (entry - entry as usize as f64) as f32;
            let frame = sound.frame(index);
            left += weight * frame[0];
            right += weight * frame[1];
        }
        [left / width as f32, right / width as f32]
    }
}
