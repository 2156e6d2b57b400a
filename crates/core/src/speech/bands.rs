//! Measures a sound's power over time in the two frequency bands that tell how far the mouth is open.

use crate::math::Portable;
use serde::{Deserialize, Serialize};
use std::f32::consts::{FRAC_1_SQRT_2, TAU};

/// Analysis steps a second. Step `k` covers the time from `k / STEP_RATE` to `(k + 1) / STEP_RATE`.
pub const STEP_RATE: u32 = 200;

/// The edges of the formant band, in hertz. The first formant climbs from 300 to 800 as the jaw drops, so the lower
/// slope turns that climb into level. The upper one keeps the second formant of open vowels and leaves out the hiss of
/// s, sh and f.
const FORMANTS: (f32, f32) = (600.0, 1800.0);
/// The top of the murmur band, in hertz. Below it lies what still sounds through shut lips: the hum of m and b.
const MURMUR: f32 = 400.0;
/// The Q factors of the two sections of a fourth-order Butterworth filter.
const BUTTERWORTH_Q: [f32; 2] = [0.541_196_1, 1.306_563];

/// Each band's power at each step, as the mean square of the samples. A full-scale sine within a band gives 0.5.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Bands {
    #[serde(with = "crate::stored")]
    pub formant: Vec<f32>,
    #[serde(with = "crate::stored")]
    pub murmur: Vec<f32>,
}

/// Measures [`Bands`] from frames as they are decoded. Left and right are added as power, so opposite phases do not
/// cancel.
pub struct BandMeter {
    rate: u32,
    decimation: u32,
    formant: [Biquad; 4],
    murmur: [Biquad; 2],
    /// Progress through the step, which is complete at `rate`. Whole numbers keep steps exact over hours.
    progress: u32,
    sums: [f32; 2],
    frames: u32,
    bands: Bands,
}

impl BandMeter {
    /// Starts a meter for a sound at `rate` hertz. Each frame pushed is the average of `decimation` of the sound's.
    pub fn new(rate: u32, decimation: u32) -> Self {
        let period = decimation as f32 / rate as f32;
        let low_pass = |hz, q| Biquad::new(Pass::Low, hz * period, q);
        let high_pass = |hz, q| Biquad::new(Pass::High, hz * period, q);
        let (from, to) = FORMANTS;
        let [gentle, sharp] = BUTTERWORTH_Q;
        Self {
            rate,
            decimation,
            formant: [high_pass(from, gentle), high_pass(from, sharp), low_pass(to, gentle), low_pass(to, sharp)],
            // Rumble and a constant offset are no part of a voice.
            murmur: [high_pass(60.0, FRAC_1_SQRT_2), low_pass(MURMUR, FRAC_1_SQRT_2)],
            progress: 0,
            sums: [0.0; 2],
            frames: 0,
            bands: Bands::default(),
        }
    }

    pub fn push(&mut self, frame: [f32; 2]) {
        self.sums[0] += power(&mut self.formant, frame);
        self.sums[1] += power(&mut self.murmur, frame);
        self.frames += 1;
        self.progress += STEP_RATE * self.decimation;
        if self.progress >= self.rate {
            self.end_steps((self.progress / self.rate) as usize);
            self.progress %= self.rate;
        }
    }

    pub fn finish(mut self) -> Bands {
        if self.frames > 0 {
            self.end_steps(1);
        }
        Bands { formant: smooth(&self.bands.formant), murmur: smooth(&self.bands.murmur) }
    }

    fn end_steps(&mut self, count: usize) {
        for (band, sum) in [&mut self.bands.formant, &mut self.bands.murmur].into_iter().zip(self.sums) {
            band.extend(std::iter::repeat_n(sum / self.frames as f32, count));
        }
        self.sums = [0.0; 2];
        self.frames = 0;
        for filter in self.formant.iter_mut().chain(&mut self.murmur) {
            filter.drop_denormals();
        }
    }
}

fn power(filters: &mut [Biquad], mut frame: [f32; 2]) -> f32 {
    for filter in filters {
        frame = filter.run(frame);
    }
    0.5 * (frame[0] * frame[0] + frame[1] * frame[1])
}

/// Smooths a band with a centred 25 ms triangle, which spans two pulses of a deep voice and is shorter than the
/// briefest closure.
fn smooth(band: &[f32]) -> Vec<f32> {
    let at = |step: usize, offset| band[step.saturating_add_signed(offset).min(band.len() - 1)];
    (0..band.len()).map(|k| (at(k, -2) + at(k, 2) + 2.0 * (at(k, -1) + at(k, 1)) + 3.0 * band[k]) / 9.0).collect()
}

enum Pass {
    Low,
    High,
}

/// A second-order filter over a stereo frame, in transposed direct form II.
struct Biquad {
    /// The feed-forward coefficients b0 and b1. The third, b2, equals b0.
    forward: [f32; 2],
    /// The feedback coefficients a1 and a2.
    back: [f32; 2],
    state: [[f32; 2]; 2],
}

impl Biquad {
    /// Designs a filter whose `cutoff` is in cycles a sample.
    fn new(pass: Pass, cutoff: f32, q: f32) -> Self {
        let (sin, cos) = (TAU * cutoff.min(0.45)).portable_sin_cos();
        let damping = sin / (2.0 * q);
        let middle = match pass {
            Pass::Low => 1.0 - cos,
            Pass::High => -1.0 - cos,
        };
        let scale = |weight: f32| weight / (1.0 + damping);
        let (forward, back) = ([middle.abs() / 2.0, middle], [-2.0 * cos, 1.0 - damping]);
        Self { forward: forward.map(scale), back: back.map(scale), state: [[0.0; 2]; 2] }
    }

    fn run(&mut self, [left, right]: [f32; 2]) -> [f32; 2] {
        let ([b0, b1], [a1, a2], [near, far]) = (self.forward, self.back, self.state);
        let out = [b0 * left + near[0], b0 * right + near[1]];
        self.state = [
            [b1 * left + far[0] - a1 * out[0], b1 * right + far[1] - a1 * out[1]],
            [b0 * left - a2 * out[0], b0 * right - a2 * out[1]],
        ];
        out
    }

    /// Zeroes a state that is nearly zero. In silence it decays into denormals, which many processors handle a hundred
    /// times slower.
    fn drop_denormals(&mut self) {
        for value in self.state.as_flattened_mut() {
            if value.abs() < 1e-12 {
                *value = 0.0;
            }
        }
    }
}
