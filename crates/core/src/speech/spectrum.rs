//! The recogniser's input: a log mel spectrogram, at a hundred frames a second. It must match tools/speech/network.py.
//!
//! The window is in seconds and the bands in hertz, so a sound needs no resampling.

use super::Sound;
use crate::math::Portable;
use realfft::RealFftPlanner;
use std::f32::consts::PI;

/// Frames a second. Frame `k` describes the time `(k + 0.5) / FRAME_RATE`.
pub const FRAME_RATE: f64 = 100.0;
/// Seconds by which the network answers early, and so by which its window is put back. The aligner that labelled its data
/// times a window by its start, and not by its middle.
const SHIFT: f64 = 0.008;
/// How many mel bands a frame has.
pub const BANDS: usize = 40;
/// The length of the analysis window, in seconds.
const WINDOW: f64 = 0.025;
/// The length that the window is padded to for the Fourier transform, in seconds.
const TRANSFORM: f64 = 0.032;
/// The bottom of the lowest band, in hertz.
const LOWEST: f32 = 60.0;
/// The top of the highest band, in hertz.
const HIGHEST: f32 = 7600.0;
/// The power added to each band before its logarithm is taken, relative to the recording's level.
const FLOOR: f32 = 1e-6;
/// The value of a band that has no power at all.
pub const SILENT_BAND: f32 = -2.0;
/// The quietest level that counts as sound, as a mean square: about -80 dBFS. What is quieter is the rounding of
/// samples.
const QUIETEST: f64 = 1e-8;

fn frames_in(seconds: f64) -> usize {
    (seconds * FRAME_RATE - 1e-6).ceil() as usize
}

/// Computes a sound's spectrogram relative to its overall level. Returns `None` for a silent sound.
pub fn spectrum(sound: &Sound) -> Option<Vec<[f32; BANDS]>> {
    let mut frames = band_powers(sound);
    // Each frame counts by its amplitude, so that pauses do not lower the level.
    let powers = frames.iter().map(|bands| f64::from(bands.iter().sum::<f32>()));
    let (weighted, weights) =
        powers.fold((0.0, 0.0), |(sum, weights), power| (sum + power * power.sqrt(), weights + power.sqrt()));
    let level = Some(weighted / weights).filter(|level| *level > QUIETEST)? as f32;
    for band in frames.as_flattened_mut() {
        *band = ((*band / level + FLOOR).portable_log10() + 3.0) / 1.5;
    }
    Some(frames)
}

/// Measures each frame's power in each band. Left and right add as power, so opposite phases do not cancel.
fn band_powers(sound: &Sound) -> Vec<[f32; BANDS]> {
    let rate = sound.rate();
    let width = ((WINDOW * rate).round() as usize).max(2);
    let window: Vec<f32> =
        (0..width).map(|at| (PI * (at as f32 + 0.5) / width as f32).portable_sin().powi(2)).collect();
    let size = fft_size((TRANSFORM * rate) as usize).max(width);
    let transform = RealFftPlanner::<f32>::new().plan_fft_forward(size);
    let (mut input, mut output, mut scratch) =
        (transform.make_input_vec(), transform.make_output_vec(), transform.make_scratch_vec());
    let positions: Vec<f32> =
        (0..output.len()).map(|bin| mel_position(bin as f32 * rate as f32 / size as f32)).collect();
    // This scale makes the bands add up to the samples' mean square.
    let scale = 16.0 / (3 * width * size * sound.channels()) as f32;
    let frame = |frame: usize| {
        let first = (((frame as f64 + 0.5) / FRAME_RATE - SHIFT) * rate).round() as i64 - width as i64 / 2;
        let mut bands = [0.0; BANDS + 2];
        for channel in 0..sound.channels() {
            input.fill(0.0);
            for ((sample, weight), at) in input.iter_mut().zip(&window).zip(first..) {
                *sample = sound.frame(at)[channel] * weight;
            }
            // It fails only for buffers of another size.
            transform.process_with_scratch(&mut input, &mut output, &mut scratch).ok();
            for (bin, position) in
                output.iter().zip(&positions).filter(|(_, position)| (0.0..(BANDS + 1) as f32).contains(position))
            {
                let below = *position as usize;
                let power = bin.norm_sqr() * scale;
                bands[below] += power * (1.0 - (position - below as f32));
                bands[below + 1] += power * (position - below as f32);
            }
        }
        std::array::from_fn(|band| bands[band + 1])
    };
    (0..frames_in(sound.duration())).map(frame).collect()
}

/// Maps a frequency to the mel scale, in units such that band `k` is a triangle from `k` to `k + 2`.
fn mel_position(hertz: f32) -> f32 {
    let mel = |hertz: f32| (hertz / 700.0).portable_ln_1p();
    (mel(hertz) - mel(LOWEST)) / (mel(HIGHEST) - mel(LOWEST)) * (BANDS + 1) as f32
}

/// The next size at which the transform is quick: an even number with no prime factor above 5.
fn fft_size(least: usize) -> usize {
    let rest = |size: usize| {
        [2, 3, 5].into_iter().fold(size, |mut rest, factor| {
            while rest % factor == 0 {
                rest /= factor;
            }
            rest
        })
    };
    (least.max(2)..).find(|&size| size % 2 == 0 && rest(size) == 1).unwrap_or(least)
}
