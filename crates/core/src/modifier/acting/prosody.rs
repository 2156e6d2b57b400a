//! Follows the stresses and the phrases of a voice, by its loudness.

use crate::math::DampedSpring;
use crate::speech::{MouthSettings, Voice};

/// A voice's loudness, smoothed over two spans.
#[derive(Clone, Debug, Default)]
pub struct Prosody {
    /// Over about a syllable.
    syllable: DampedSpring,
    /// Over about a phrase.
    phrase: DampedSpring,
}

/// Returns a voice's loudness from 0 to 1. It is read early by about what [`Prosody`] delays it, so that a beat lands on
/// its syllable.
pub fn loudness(voice: Option<&Voice>) -> f32 {
    voice.map_or(0.0, |voice| voice.amplitude(&MouthSettings { look_ahead: 0.12, ..MouthSettings::default() }))
}

impl Prosody {
    /// Hears `dt` more seconds at a [`loudness`].
    pub fn follow(&mut self, loudness: f32, dt: f64) {
        self.syllable.follow(loudness.into(), 0.08, dt);
        self.phrase.follow(loudness.into(), 0.4, dt);
    }

    /// How far this syllable stands out of its phrase. It is about 1 on a stress, and negative in a pause.
    pub fn stress(&self) -> f64 {
        3.0 * (self.syllable.value - self.phrase.value)
    }

    /// How fully a phrase is under way, from 0 to 1.
    pub fn speaking(&self) -> f64 {
        (3.0 * self.phrase.value).min(1.0)
    }

    /// Whether a phrase has just given way to a pause.
    pub fn is_pausing(&self) -> bool {
        self.speaking() > 0.4 && self.syllable.value < 0.35 * self.phrase.value
    }
}
