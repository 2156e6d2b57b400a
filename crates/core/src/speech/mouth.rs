//! The mouth curve: openness with attack, release and look-ahead, made once and then read by time.

use super::bands::STEP_RATE;

/// Seconds. Attack, release and look-ahead are held to this.
const LONGEST_SETTING: f32 = 10.0;
/// Openness that counts as shut, so that a release ends.
const SHUT: f32 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MouthSettings {
    /// Seconds to cover 63% of an opening.
    pub attack: f32,
    /// Seconds to cover 63% of a closing.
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
        self.gain.map(|gain| within(gain, 0.0, 1e6))
    }
}

/// How open the mouth is over the course of one sound.
pub struct MouthCurve {
    steps: Vec<f32>,
    look_ahead: f64,
    duration: f64,
}

impl MouthCurve {
    /// `targets` hold the openness that each step asks for.
    pub(super) fn new(targets: &[f32], sound_duration: f64, settings: &MouthSettings) -> Self {
        let steps = follow(targets, share_per_step(settings.attack), share_per_step(settings.release));
        let look_ahead = f64::from(within(settings.look_ahead, -LONGEST_SETTING, LONGEST_SETTING));
        let shut_at = steps.len() as f64 / f64::from(STEP_RATE) - look_ahead;
        Self { steps, look_ahead, duration: sound_duration.max(shut_at) }
    }

    /// From 0 (shut) to 1, at `time` seconds into the sound.
    pub fn at(&self, time: f64) -> f32 {
        let place = (time + self.look_ahead) * f64::from(STEP_RATE);
        if !(place > 0.0 && time < self.duration) {
            return 0.0;
        }
        let step = |index: usize| self.steps.get(index).copied().unwrap_or(0.0);
        let (from, to) = (step(place as usize), step(place as usize + 1));
        from + (to - from) * place.fract() as f32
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

/// The openness at the start of each step, on past the last target until the mouth is shut.
fn follow(targets: &[f32], attack: f32, release: f32) -> Vec<f32> {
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

fn share_per_step(seconds: f32) -> f32 {
    1.0 - (-1.0 / (within(seconds, 1e-6, LONGEST_SETTING) * STEP_RATE as f32)).exp()
}

/// Clamps, and reads NaN as 0.
fn within(value: f32, least: f32, most: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value }.clamp(least, most)
}
