//! Vocal effort: how hard a voice is pushed, from a whisper to a shout, as a factor on the jaw's opening.
//!
//! It is judged by the voice's quality and never by its level, since recordings are mastered to any level. A whisper has
//! no pitch, and a shout is high, with far more of its power in the formants than in the fundamental.

use super::bands::{Bands, STEP_RATE};
use crate::math::{Ease, Portable};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Steps of [`Bands`] in one step of effort, which is 0.05 s.
const STRIDE: usize = STEP_RATE as usize / 20;
/// Effort is averaged over this many of its steps to each side, which is about a word.
const SPAN: usize = 12;
/// The factors for a whisper and for a shout.
const FACTORS: [f32; 2] = [0.55, 1.3];
/// A voice goes from spoken to whispered as its mean periodicity falls between these.
const VOICED: [f32; 2] = [0.5, 0.42];
/// A voice goes from spoken to shouted as its formants rise between these many decibels over its murmur.
const PRESSED: [f32; 2] = [7.0, 16.0];
/// Each octave of pitch over the first of these, in hertz, counts as the second in decibels.
const RAISED: [f32; 2] = [200.0, 10.0];
/// The least rate in hertz to which samples are averaged down to find their pitch.
const PITCH_RATE: f64 = 8000.0;
/// The shortest and the longest period that is tried, and the length that is compared, in seconds.
const PERIODS: [f64; 3] = [0.002, 0.014, 0.02];
/// A step with less than this fraction of the power of the loudest near it is no vowel, and is not listened to.
const VOWEL: f32 = 0.1;
/// The pitch is that of the shortest period that repeats this fraction as well as the best, which may be a multiple.
const FUNDAMENTAL: f32 = 0.85;

/// What is heard in one step of a vowel.
#[derive(Clone, Copy)]
struct Vowel {
    /// How well it repeats itself at its pitch, up to 1.
    periodicity: f32,
    /// In hertz.
    pitch: f32,
    /// The decibels by which its formants exceed its murmur.
    tilt: f32,
}

/// The factor on the jaw's opening over the course of one sound. It is empty where it is 1 throughout, as it is for
/// ordinary speech.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Effort(#[serde(with = "crate::stored")] Vec<f32>);

impl Effort {
    /// Measures a sound from its bands and its interleaved `samples`, of `rate` frames a second.
    pub fn of(bands: &Bands, samples: &[i16], channels: usize, rate: f64) -> Self {
        let sums = |band: &[f32]| band.chunks(STRIDE).map(|steps| steps.iter().sum()).collect::<Vec<f32>>();
        let (formant, murmur) = (sums(&bands.formant), sums(&bands.murmur));
        let near = |step: usize| step.saturating_sub(SPAN)..(step + SPAN + 1).min(formant.len());
        let vowel = |step: usize| {
            let power = |step: usize| formant[step] + murmur[step];
            if power(step) <= VOWEL * near(step).map(power).fold(0.0, f32::max) {
                return None;
            }
            let first = (step as f64 * STRIDE as f64 / f64::from(STEP_RATE) * rate) as usize * channels;
            let tilt = 10.0 * (formant[step].max(1e-20) / murmur[step].max(1e-20)).portable_log10();
            let (periodicity, pitch) = voicing(samples.get(first..)?, channels, rate)?;
            Some(Vowel { periodicity, pitch, tilt: tilt.clamp(-10.0, 30.0) })
        };
        let vowels: Vec<Option<Vowel>> = (0..formant.len()).map(vowel).collect();
        let factor = |step: usize| factor_for(vowels[near(step)].iter().flatten().copied().collect());
        let factors: Vec<f32> = (0..formant.len()).map(factor).collect();
        Self(if factors.iter().all(|factor| *factor == 1.0) { Vec::new() } else { factors })
    }

    /// The factor at `time` seconds into the sound.
    pub fn at(&self, time: f64) -> f32 {
        let Some(last) = self.0.len().checked_sub(1) else { return 1.0 };
        let place = (time * f64::from(STEP_RATE) / STRIDE as f64 - 0.5).max(0.0);
        let [from, to] = [0, 1].map(|ahead| self.0[(place as usize + ahead).min(last)]);
        from + (to - from) * place.fract() as f32
    }
}

/// Returns the factor on the jaw for the vowels of about one word.
fn factor_for(mut vowels: SmallVec<[Vowel; 32]>) -> f32 {
    if vowels.len() < 3 {
        return 1.0;
    }
    vowels.sort_by(|a, b| a.pitch.total_cmp(&b.pitch));
    let mean = |of: fn(&Vowel) -> f32| vowels.iter().map(of).sum::<f32>() / vowels.len() as f32;
    let ramp = |value: f32, [from, to]: [f32; 2]| Ease::Smooth.apply((value - from) / (to - from));
    let whispered = ramp(mean(|vowel| vowel.periodicity), VOICED);
    let raised = RAISED[1] * (vowels[vowels.len() / 2].pitch / RAISED[0]).portable_log2();
    let shouted = ramp(mean(|vowel| vowel.tilt) + raised, PRESSED) * (1.0 - whispered);
    1.0 + (FACTORS[0] - 1.0) * whispered + (FACTORS[1] - 1.0) * shouted
}

/// Returns the periodicity and the pitch of the first channel at the start of `samples`, or `None` if they are too few.
fn voicing(samples: &[i16], channels: usize, rate: f64) -> Option<(f32, f32)> {
    let decimation = ((rate / PITCH_RATE) as usize).max(1);
    let [shortest, longest, length] = PERIODS.map(|seconds| (seconds * rate / decimation as f64) as usize);
    let frames = samples.get(..(longest + length) * decimation * channels)?.chunks_exact(decimation * channels);
    let sum = |frames: &[i16]| frames.iter().step_by(channels).map(|sample| f32::from(*sample)).sum();
    let mut wave: Vec<f32> = frames.map(sum).collect();
    let mean = wave.iter().sum::<f32>() / wave.len() as f32;
    wave.iter_mut().for_each(|sample| *sample -= mean);
    // Every lag's sums grow side by side, which lets the compiler use vectors and keeps each sum's order.
    let (mut products, mut powers) = (vec![0.0; longest + 1], vec![0.0; longest + 1]);
    for start in 0..length {
        for ((product, power), later) in products.iter_mut().zip(&mut powers).zip(&wave[start..]) {
            *product += wave[start] * later;
            *power += later * later;
        }
    }
    let likeness = |lag: usize| products[lag] / (powers[0] * powers[lag]).sqrt().max(1.0);
    let best = (shortest.max(1)..longest).map(likeness).reduce(f32::max)?;
    let period = (shortest.max(1)..longest).find(|lag| likeness(*lag) >= FUNDAMENTAL * best).unwrap_or(longest);
    Some((best, (rate / (decimation * period) as f64) as f32))
}

#[cfg(test)]
mod tests {
    use crate::math::Portable;
    use crate::speech::Sound;

    /// Makes a second of "ah" at a `level`, from a source that is passed through its two formants.
    fn vowel(level: f32, mut source: impl FnMut(u32) -> f32) -> Sound {
        let mut states = [[0.0_f32; 2]; 2];
        let mut sample = |index: u32| {
            [750.0_f32, 1200.0].iter().zip(&mut states).fold(source(index), |input, (hz, [last, before])| {
                let output =
                    input + 1.92 * (hz * std::f32::consts::TAU / 16e3).portable_cos() * *last - 0.9216 * *before;
                (*before, *last) = (*last, output);
                output
            })
        };
        let samples: Vec<f32> = (0..16_000).map(&mut sample).collect();
        let peak = samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
        Sound::from_samples(16_000, 1, samples.iter().map(|sample| level * sample / peak))
    }

    #[test]
    fn a_whisper_is_small_and_a_shout_wide_at_any_level() {
        let mut random = fastrand::Rng::with_seed(5);
        for level in [0.02, 0.9] {
            let whisper = vowel(level, |_| random.f32() - 0.5);
            let speech = vowel(level, |index| (index % 128) as f32 / 128.0 - 0.5);
            let shout = vowel(level, |index| f32::from(index % 48 == 0));
            let percents = [&whisper, &speech, &shout].map(|sound| (100.0 * sound.effort(0.5)).round());
            assert_eq!(percents, [55.0, 100.0, 130.0]);
            // A faint sound with no syllables is taken for noise, and opens nothing.
            let [small, wide] = [whisper, shout].map(|sound| sound.amplitude(0.5));
            assert!(level < 0.1 || ((0.2..=0.55).contains(&small) && wide > 0.8), "{small} and {wide}");
        }
    }
}
