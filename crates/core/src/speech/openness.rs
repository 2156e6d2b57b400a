//! From band power to how open the mouth is at each step, 0 to 1, before attack and release.
//! Every level is judged against the same recording, so its volume and its microphone matter little.

use super::bands::{Bands, STEP_RATE};

/// Power below this is digital silence, which says nothing about the noise in a recording.
const SILENCE: f32 = 1e-13;
/// dBFS. A recording with no syllables in it is taken for noise if it stays below this.
const FAINT: f32 = -40.0;
/// Heard loudness grows as this power of intensity.
const LOUDNESS_EXPONENT: f32 = 0.3;
/// Steps on each side. A syllable lasts about 0.3 s, a closure of the lips 0.2 s at most, and a click under 0.04 s.
const SYLLABLE: usize = STEP_RATE as usize * 3 / 20;
const CLOSURE: usize = STEP_RATE as usize / 10;
const CLICK: usize = STEP_RATE as usize / 50;

/// `gain` multiplies the samples, and takes the place of the level found from the recording.
pub fn openness(bands: &Bands, gain: Option<f32>) -> Vec<f32> {
    // Clicks and the bursts of p, t and k are loud but are no vowels, so they set no level.
    let lasting = spread(&spread(&bands.formant, CLICK, f32::min), CLICK, f32::max);
    let Some(levels) = Levels::of(bands, &lasting) else { return vec![0.0; bands.formant.len()] };
    let syllable_peaks = spread(&lasting, SYLLABLE, f32::max);
    // The level with every short dip filled in.
    let rims = spread(&spread(&lasting, CLOSURE, f32::max), CLOSURE, f32::min);
    let at = |step: usize| {
        let formant = above(bands.formant[step], levels.noise);
        if formant <= SILENCE {
            return 0.0;
        }
        let wide_open = match gain {
            Some(gain) => from_decibels(-20.0) / (gain * gain),
            // Halfway in decibels to the syllable's own peak: the jaw varies less than the voice does.
            None => levels.vowel.sqrt() * syllable_peaks[step].max(levels.vowel * from_decibels(-20.0)).sqrt(),
        };
        let balance = balance(bands, step, levels.noise, levels.murmur_noise);
        let not_humming = ramp(decibels(balance / levels.vowel_balance), -20.0, -5.0);
        let not_between_syllables = ramp(decibels(bands.formant[step] / rims[step]), -20.0, 0.0);
        loudness(formant / wide_open) * not_humming * not_between_syllables
    };
    (0..bands.formant.len()).map(at).collect()
}

/// What is usual in one recording, as power.
struct Levels {
    noise: f32,
    murmur_noise: f32,
    /// The formant band on a stressed vowel.
    vowel: f32,
    /// The usual [`balance`] on vowels.
    vowel_balance: f32,
}

impl Levels {
    /// `lasting` is the formant band without its clicks. `None` for a recording of silence or faint noise.
    fn of(bands: &Bands, lasting: &[f32]) -> Option<Self> {
        let floor = |band| percentile(band, SILENCE, 0.05).unwrap_or(0.0);
        let usual = |band| percentile(band, SILENCE, 0.5).unwrap_or(0.0);
        let (noise, murmur_noise) = (floor(&bands.formant), floor(&bands.murmur));
        let clear = (noise * from_decibels(10.0)).max(SILENCE);
        let (noise, murmur_noise, vowel) = match percentile(lasting, clear, 0.95) {
            Some(vowel) => (noise, murmur_noise, vowel),
            // A held note has no pauses to learn the noise from, so only its absolute level tells it from noise.
            None if usual(lasting) > 0.0 && usual(lasting) + usual(&bands.murmur) > from_decibels(FAINT) => {
                (0.0, 0.0, usual(lasting))
            }
            // Nothing but clicks.
            None => (noise, murmur_noise, percentile(&bands.formant, from_decibels(FAINT).max(clear), 0.95)?),
        };
        let vowels = (0..lasting.len()).filter(|step| bands.formant[*step] > vowel * from_decibels(-6.0));
        let balances: Vec<f32> = vowels.map(|step| balance(bands, step, noise, murmur_noise)).collect();
        Some(Self { noise, murmur_noise, vowel, vowel_balance: percentile(&balances, 0.0, 0.5)? })
    }
}

/// The formant band over the murmur band.
fn balance(bands: &Bands, step: usize, noise: f32, murmur_noise: f32) -> f32 {
    above(bands.formant[step], noise) / above(bands.murmur[step], murmur_noise).max(SILENCE)
}

/// The power that is not noise. Noise wavers, so three times its floor is taken off.
fn above(power: f32, noise: f32) -> f32 {
    (power - 3.0 * noise).max(0.0)
}

/// 1 at a `power` of 1, and 0 from 30 dB below, where breaths and echoes lie.
fn loudness(power: f32) -> f32 {
    ramp(power.powf(LOUDNESS_EXPONENT), from_decibels(-30.0 * LOUDNESS_EXPONENT), 1.0)
}

/// Among the values over `floor`, the one that `share` of them lie below.
fn percentile(band: &[f32], floor: f32, share: f64) -> Option<f32> {
    let mut values: Vec<f32> = band.iter().copied().filter(|power| *power > floor).collect();
    let rank = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// The greatest or least value within `reach` steps of each.
fn spread(band: &[f32], reach: usize, pick: impl Fn(f32, f32) -> f32) -> Vec<f32> {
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
    10.0 * power.log10()
}

fn from_decibels(level: f32) -> f32 {
    10f32.powf(level / 10.0)
}
