//! Amplitude lip sync: turns a sound's band powers into a curve of how open the mouth is.
//!
//! Every level is judged against the same recording, so its volume and its microphone matter little. A curve is made
//! once and then read by time.

use super::bands::{Bands, STEP_RATE};
use crate::math::Portable;

/// The limit on attack, release and look-ahead, in seconds.
const LONGEST_SETTING: f32 = 10.0;
/// Openness that counts as shut, so that a release ends.
const SHUT: f32 = 1e-3;
/// Half of the briefest opening that a jaw makes, which is 0.03 s, in steps.
const FLUTTER: usize = STEP_RATE as usize * 3 / 200;

/// How amplitude lip sync follows a sound. Any value is safe: each is clamped, and NaN reads as 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MouthSettings {
    /// The time constant of opening: the seconds that it takes to cover 63% of the way.
    pub attack: f32,
    /// The time constant of closing: the seconds that it takes to cover 63% of the way.
    pub release: f32,
    /// Seconds by which the curve is read early. The default cancels the delay of the default attack and release.
    pub look_ahead: f32,
    /// A factor on the samples; at 1, a vowel at -20 dBFS opens the mouth fully. `None` follows the recording's level.
    pub gain: Option<f32>,
}

impl Default for MouthSettings {
    fn default() -> Self {
        Self { attack: 0.02, release: 0.02, look_ahead: 0.02, gain: None }
    }
}

impl MouthSettings {
    pub(super) fn gain(&self) -> Option<f32> {
        self.gain.map(|gain| clamp_finite(gain, 0.0, 1e6))
    }
}

/// How open the mouth is over the course of one sound, with attack, release and look-ahead applied.
pub struct MouthCurve {
    steps: Vec<f32>,
    look_ahead: f64,
    duration: f64,
}

impl MouthCurve {
    /// Smooths `targets`, which hold the openness that each step asks for.
    pub(super) fn new(targets: &[f32], sound_duration: f64, settings: &MouthSettings) -> Self {
        let steps = follow_envelope(targets, smoothing_factor(settings.attack), smoothing_factor(settings.release));
        let steps = without_flutter(&steps);
        let look_ahead = f64::from(clamp_finite(settings.look_ahead, -LONGEST_SETTING, LONGEST_SETTING));
        let shut_at = steps.len() as f64 / f64::from(STEP_RATE) - look_ahead;
        Self { steps, look_ahead, duration: sound_duration.max(shut_at) }
    }

    /// How open the mouth is at `time` seconds into the sound, from 0 (shut) to 1.
    pub fn at(&self, time: f64) -> f32 {
        let position = (time + self.look_ahead) * f64::from(STEP_RATE);
        if !(position > 0.0 && time < self.duration) {
            return 0.0;
        }
        let step = |index: usize| self.steps.get(index).copied().unwrap_or(0.0);
        let (from, to) = (step(position as usize), step(position as usize + 1));
        from + (to - from) * position.fract() as f32
    }

    /// Seconds until the sound has ended and the mouth has shut.
    pub fn duration(&self) -> f64 {
        self.duration
    }
}

impl std::fmt::Debug for MouthCurve {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MouthCurve").field("duration", &self.duration).finish_non_exhaustive()
    }
}

/// An envelope follower. Returns the openness at the start of each step, on past the last target until the mouth is
/// shut.
fn follow_envelope(targets: &[f32], attack: f32, release: f32) -> Vec<f32> {
    let mut steps = vec![0.0];
    let mut open = 0.0;
    while steps.len() <= targets.len() || open > 0.0 {
        let target = targets.get(steps.len() - 1).copied().unwrap_or(0.0);
        open += (target - open) * if target > open { attack } else { release };
        if target == 0.0 && open < SHUT {
            open = 0.0;
        }
        steps.push(open);
    }
    steps
}

/// Levels the top of each brief peak, and leaves every closure. The widest opening stays as wide, so a lone click shows.
fn without_flutter(steps: &[f32]) -> Vec<f32> {
    let levelled = sliding_extreme(&sliding_extreme(steps, FLUTTER, f32::min), FLUTTER, f32::max);
    let [was, is] = [steps, &levelled].map(|steps| steps.iter().copied().fold(SHUT, f32::max));
    levelled.into_iter().map(|open| (open * was / is).min(was)).collect()
}

/// The fraction of the way to its target that one step covers, for a time constant in seconds.
fn smoothing_factor(seconds: f32) -> f32 {
    1.0 - (-1.0 / (clamp_finite(seconds, 1e-6, LONGEST_SETTING) * STEP_RATE as f32)).portable_exp()
}

/// Clamps, and reads NaN as 0.
fn clamp_finite(value: f32, least: f32, most: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value }.clamp(least, most)
}

/// Power below this is digital silence, which says nothing about the noise in a recording.
const SILENCE: f32 = 1e-13;
/// A recording with no syllables in it is taken for noise if it stays below this level, in dBFS.
const FAINT: f32 = -40.0;
/// Heard loudness grows as this power of intensity.
const LOUDNESS_EXPONENT: f32 = 0.3;
/// Half of a syllable's length, which is about 0.3 s, in steps.
const SYLLABLE: usize = STEP_RATE as usize * 3 / 20;
/// Half of the longest closure of the lips, which is 0.2 s, in steps.
const CLOSURE: usize = STEP_RATE as usize / 10;
/// Half of the longest click, which is 0.04 s, in steps.
const CLICK: usize = STEP_RATE as usize / 50;

/// How open the mouth is at each step, from 0 to 1, before attack and release. `gain` multiplies the samples, and
/// replaces the level found from the recording.
pub fn openness(bands: &Bands, gain: Option<f32>) -> Vec<f32> {
    // Clicks and the bursts of p, t and k are loud but are no vowels, so they set no level.
    let lasting = sliding_extreme(&sliding_extreme(&bands.formant, CLICK, f32::min), CLICK, f32::max);
    let Some(levels) = Levels::of(bands, &lasting) else { return vec![0.0; bands.formant.len()] };
    let syllable_peaks = sliding_extreme(&lasting, SYLLABLE, f32::max);
    // This is the level with every short dip filled in.
    let filled = sliding_extreme(&sliding_extreme(&lasting, CLOSURE, f32::max), CLOSURE, f32::min);
    let at = |step: usize| {
        let formant = denoised(bands.formant[step], levels.noise);
        if formant <= SILENCE {
            return 0.0;
        }
        let wide_open = match gain {
            Some(gain) => from_decibels(-20.0) / (gain * gain),
            // The reference is halfway in decibels to this syllable's peak: the jaw varies less than the voice does.
            None => levels.vowel.sqrt() * syllable_peaks[step].max(levels.vowel * from_decibels(-20.0)).sqrt(),
        };
        let balance = balance(bands, step, levels.noise, levels.murmur_noise);
        let not_humming = ramp(decibels(balance / levels.vowel_balance), -20.0, -5.0);
        let not_between_syllables = ramp(decibels(bands.formant[step] / filled[step]), -20.0, 0.0);
        loudness(formant / wide_open) * not_humming * not_between_syllables
    };
    (0..bands.formant.len()).map(at).collect()
}

/// The typical levels of one recording, as power.
struct Levels {
    noise: f32,
    murmur_noise: f32,
    /// The formant band's power on a stressed vowel.
    vowel: f32,
    /// The median [`balance`] on vowels.
    vowel_balance: f32,
}

impl Levels {
    /// Measures a recording, or returns `None` for silence or faint noise. `lasting` is the formant band without its
    /// clicks.
    fn of(bands: &Bands, lasting: &[f32]) -> Option<Self> {
        let floor = |band| percentile(band, SILENCE, 0.05).unwrap_or(0.0);
        let median = |band| percentile(band, SILENCE, 0.5).unwrap_or(0.0);
        let (noise, murmur_noise) = (floor(&bands.formant), floor(&bands.murmur));
        let clear = (noise * from_decibels(10.0)).max(SILENCE);
        let (noise, murmur_noise, vowel) = match percentile(lasting, clear, 0.95) {
            Some(vowel) => (noise, murmur_noise, vowel),
            // A held note has no pauses to learn the noise from, so only its absolute level tells it from noise.
            None if median(lasting) > 0.0 && median(lasting) + median(&bands.murmur) > from_decibels(FAINT) => {
                (0.0, 0.0, median(lasting))
            }
            // The recording is nothing but clicks.
            None => (noise, murmur_noise, percentile(&bands.formant, from_decibels(FAINT).max(clear), 0.95)?),
        };
        let vowels = (0..lasting.len()).filter(|step| bands.formant[*step] > vowel * from_decibels(-6.0));
        let balances: Vec<f32> = vowels.map(|step| balance(bands, step, noise, murmur_noise)).collect();
        Some(Self { noise, murmur_noise, vowel, vowel_balance: percentile(&balances, 0.0, 0.5)? })
    }
}

/// The ratio of the formant band's power to the murmur band's, without noise.
fn balance(bands: &Bands, step: usize, noise: f32, murmur_noise: f32) -> f32 {
    denoised(bands.formant[step], noise) / denoised(bands.murmur[step], murmur_noise).max(SILENCE)
}

/// The power that is not noise. Noise wavers, so three times its floor is taken off.
fn denoised(power: f32, noise: f32) -> f32 {
    (power - 3.0 * noise).max(0.0)
}

/// Turns power into perceived loudness: 1 at a `power` of 1, and 0 from 30 dB below, where breaths and echoes lie.
fn loudness(power: f32) -> f32 {
    ramp(power.portable_powf(LOUDNESS_EXPONENT), from_decibels(-30.0 * LOUDNESS_EXPONENT), 1.0)
}

/// Among the values over `floor`, finds the one that `fraction` of them lie below.
fn percentile(band: &[f32], floor: f32, fraction: f64) -> Option<f32> {
    let mut values: Vec<f32> = band.iter().copied().filter(|power| *power > floor).collect();
    let rank = (values.len().checked_sub(1)? as f64 * fraction).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// A sliding maximum or minimum: applies `pick` over the values within `reach` steps of each.
fn sliding_extreme(band: &[f32], reach: usize, pick: impl Fn(f32, f32) -> f32) -> Vec<f32> {
    let mut result = band.to_vec();
    let mut reached = 0;
    while reached < reach {
        // Three overlapping windows make one of twice the reach, so a few passes are enough.
        let shift = (reached + 1).min(reach - reached);
        let wider = |k: usize| pick(result[k.saturating_sub(shift)], result[(k + shift).min(band.len() - 1)]);
        result = (0..band.len()).map(|k| pick(result[k], wider(k))).collect();
        reached += shift;
    }
    result
}

fn ramp(value: f32, zero: f32, one: f32) -> f32 {
    ((value - zero) / (one - zero)).clamp(0.0, 1.0)
}

fn decibels(power: f32) -> f32 {
    10.0 * power.portable_log10()
}

fn from_decibels(level: f32) -> f32 {
    10f32.portable_powf(level / 10.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::Sound;
    use std::f32::consts::TAU;
    use std::sync::Arc;

    const RATE: u32 = 16_000;

    fn wave(seconds: f32, sample: impl FnMut(f32) -> f32) -> Sound {
        Sound::from_samples(
            RATE,
            1,
            (0..(seconds * RATE as f32) as u32).map(|index| index as f32 / RATE as f32).map(sample),
        )
    }

    fn sine(hertz: f32, time: f32) -> f32 {
        (TAU * hertz * time).portable_sin()
    }

    /// A vowel from 0.5 s to the end, at 1 s.
    fn burst() -> Sound {
        wave(1.0, |time| if time < 0.5 { 0.0 } else { 0.1 * sine(1000.0, time) })
    }

    fn curve(sound: &Sound) -> Vec<f32> {
        (0..(sound.duration() * 100.0) as u32).map(|frame| sound.amplitude((f64::from(frame) + 0.5) / 100.0)).collect()
    }

    fn widest(curve: &[f32]) -> f32 {
        curve.iter().copied().fold(0.0, f32::max)
    }

    #[test]
    fn silence_an_offset_and_faint_noise_leave_the_mouth_shut() {
        let mut random = fastrand::Rng::with_seed(1);
        assert_eq!(widest(&curve(&wave(2.0, |_| 0.0))), 0.0);
        assert_eq!(widest(&curve(&wave(2.0, |_| 0.05))), 0.0);
        assert_eq!(widest(&curve(&wave(5.0, |_| 0.02 * (random.f32() - 0.5)))), 0.0);
        assert_eq!(widest(&curve(&wave(3.0, |time| if time < 1.0 { 0.0 } else { 0.002 * (random.f32() - 0.5) }))), 0.0);
    }

    #[test]
    fn a_held_note_of_any_pitch_opens_the_mouth() {
        for hertz in [110.0, 220.0, 440.0, 1000.0, 3000.0] {
            let held = wave(1.0, |time| 0.3 * sine(hertz, time));
            assert!(held.amplitude(0.5) > 0.9, "{hertz} Hz: {}", held.amplitude(0.5));
            let beeps = wave(2.0, |time| if time % 0.5 < 0.25 { 0.0 } else { 0.3 * sine(hertz, time) });
            assert!(beeps.amplitude(0.87) > 0.5, "{hertz} Hz: {}", beeps.amplitude(0.87));
            assert!(beeps.amplitude(1.12) < 0.01, "{hertz} Hz: {}", beeps.amplitude(1.12));
        }
    }

    #[test]
    fn a_click_opens_the_mouth_only_for_a_moment() {
        let clicks =
            wave(3.0, |time| if (0.5..0.505).contains(&time.fract()) { 0.5 * sine(1000.0, time) } else { 0.0 });
        assert!(clicks.amplitude(1.5) > 0.4, "{}", clicks.amplitude(1.5));
        assert_eq!([1.45, 1.7].map(|time| clicks.amplitude(time)), [0.0; 2]);
    }

    #[test]
    fn hum_and_hiss_as_loud_as_a_vowel_leave_the_mouth_shut() {
        let sound = wave(2.5, |time| match (time * 2.0) as u32 {
            1 => 0.2 * (sine(250.0, time) + sine(750.0, time)),
            2 => 0.3 * sine(250.0, time) + 0.01 * sine(750.0, time),
            3 => 0.3 * sine(6000.0, time),
            _ => 0.0,
        });
        assert!(sound.amplitude(0.75) > 0.95);
        assert_eq!([1.25, 1.75].map(|time| sound.amplitude(time)), [0.0; 2]);
    }

    #[test]
    fn attack_release_and_look_ahead_are_in_seconds() {
        let sound = burst();
        let settings = MouthSettings { attack: 0.1, release: 0.2, look_ahead: 0.0, gain: None };
        let (mouth, early) = (sound.mouth(&settings), sound.mouth(&MouthSettings { look_ahead: 0.25, ..settings }));
        assert_eq!(mouth.at(0.48), 0.0);
        assert!((mouth.at(0.6) - 0.63).abs() < 0.03, "{}", mouth.at(0.6));
        assert!((mouth.at(1.2) - 0.37).abs() < 0.02, "{}", mouth.at(1.2));
        assert!((early.at(0.35) - mouth.at(0.6)).abs() < 1e-6);
        assert!(mouth.at(mouth.duration() - 0.01) > 0.0 && mouth.at(mouth.duration() - 0.01) < 0.002);
        assert_eq!([mouth.duration(), -1.0, f64::NAN, f64::INFINITY].map(|time| mouth.at(time)), [0.0; 4]);
        assert_eq!([-0.001, 1.0].map(|time| sound.amplitude(time)), [0.0; 2]);
    }

    #[test]
    fn a_fixed_gain_keeps_a_quiet_sound_small() {
        let sound = burst();
        let at = |gain| sound.mouth(&MouthSettings { gain: Some(gain), ..Default::default() }).at(0.8);
        assert_eq!(at(0.0), 0.0);
        assert!((0.2..0.4).contains(&at(0.25)), "{}", at(0.25));
        assert!(at(1.5) > 0.99);
    }

    #[test]
    fn curves_are_cached_and_any_setting_gives_a_sound_one() {
        let sound = burst();
        let slow = MouthSettings { release: 0.3, ..Default::default() };
        assert!(Arc::ptr_eq(&sound.mouth(&slow), &sound.mouth(&slow)));
        for odd in [0.0, -1.0, f32::NAN, f32::INFINITY, f32::MIN_POSITIVE] {
            let all = MouthSettings { attack: odd, release: odd, look_ahead: odd, gain: None };
            for settings in [all, MouthSettings { gain: Some(odd), ..slow }] {
                let mouth = sound.mouth(&settings);
                assert!(mouth.duration() < 100.0);
                assert!(
                    (0..300).all(|frame| (0.0..=1.0).contains(&mouth.at(f64::from(frame) / 100.0))),
                    "{settings:?}"
                );
            }
        }
    }
}
