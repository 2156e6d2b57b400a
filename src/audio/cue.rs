//! What the display last showed, from which the mixer works out what should be heard.

use moonrig_core::speech::Voice;

/// Voices past this many are not heard.
pub const MOST_VOICES: usize = 32;
const FASTEST: f64 = 8.0;
const LOUDEST: f32 = 100.0;

/// Times are seconds on one clock, shared with the mixer.
pub struct Cue {
    pub voices: Vec<Voice>,
    pub speed: f64,
    shown_at: f64,
    /// The usual time between frames, of late.
    frame_time: f64,
}

impl Default for Cue {
    fn default() -> Self {
        Self { voices: Vec::with_capacity(MOST_VOICES), speed: 0.0, shown_at: 0.0, frame_time: 0.05 }
    }
}

impl Cue {
    pub fn show(&mut self, voices: &[Voice], speed: f64, now: f64) {
        let audible = |voice: &&Voice| voice.position.is_finite() && voice.volume.is_finite() && voice.volume > 0.0;
        self.voices.clear();
        self.voices.extend(voices.iter().filter(audible).take(MOST_VOICES).cloned());
        self.voices.iter_mut().for_each(|voice| voice.volume = voice.volume.min(LOUDEST));
        self.speed = if speed > 0.0 { speed.min(FASTEST) } else { 0.0 };
        self.frame_time += 0.2 * ((now - self.shown_at).min(0.25) - self.frame_time);
        self.shown_at = now;
    }

    /// Allocates nothing.
    pub fn copy_from(&mut self, other: &Self) {
        self.voices.clone_from(&other.voices);
        (self.speed, self.shown_at, self.frame_time) = (other.speed, other.shown_at, other.frame_time);
    }

    /// False when paused, or when the next frame is so late that the simulation must have stalled.
    pub fn is_running(&self, now: f64) -> bool {
        self.speed > 0.0 && now - self.shown_at < longest_gap(self.frame_time)
    }

    /// Where `voice` will be at `time`, if the simulation keeps its speed.
    pub fn position(&self, voice: &Voice, time: f64) -> f64 {
        voice.position + (time - self.shown_at) * self.speed
    }
}

/// Seconds with no frame after which the simulation counts as stalled.
pub fn longest_gap(frame_time: f64) -> f64 {
    (3.0 * frame_time).clamp(0.15, 0.5)
}
