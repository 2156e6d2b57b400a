//! Mixes voices so that each is heard when the display reaches it. It is told the time and knows no device. It neither
//! waits nor allocates while mixing.

use super::playhead::Playhead;
use super::resample::Resampler;
use moonrig_core::speech::Voice;

/// Each voice may have one playhead fading in and one fading out.
const MAX_PLAYHEADS: usize = 2 * MAX_VOICES;
/// Seconds for the limiter to recover from a peak.
const RECOVERY: f64 = 0.1;
/// Voices past this many are not heard.
pub const MAX_VOICES: usize = 32;
const FASTEST: f64 = 8.0;
const LOUDEST: f32 = 100.0;

pub struct Mixer {
    /// The seconds that one frame of output lasts.
    period: f64,
    playheads: Vec<Playhead>,
    /// The ids of the voices that played when the display last ran. These resume in step, and do not play their attack
    /// again.
    begun: Vec<u64>,
    resampler: Resampler,
    /// The limiter divides by this, which is at least 1.
    peak: f32,
}

impl Mixer {
    pub fn new(rate: u32) -> Self {
        Self {
            period: 1.0 / f64::from(rate),
            playheads: Vec::with_capacity(MAX_PLAYHEADS),
            begun: Vec::with_capacity(MAX_VOICES),
            resampler: Resampler::new(),
            peak: 1.0,
        }
    }

    /// Fills `output`, whose first frame is heard `latency` seconds after `now`.
    pub fn mix(&mut self, display: &DisplayState, now: f64, latency: f64, output: &mut [[f32; 2]]) {
        if display.is_running(now) {
            self.release_vanished(display);
            self.follow(display, now + latency, output.len() as f64 * self.period);
        } else {
            self.playheads.iter_mut().for_each(Playhead::release);
        }
        output.fill([0.0; 2]);
        for playhead in &mut self.playheads {
            playhead.play(output, self.period, &self.resampler);
        }
        self.playheads.retain(|playhead| !playhead.is_spent());
        self.limit(output);
    }

    fn release_vanished(&mut self, display: &DisplayState) {
        for playhead in &mut self.playheads {
            if !display.voices.iter().any(|voice| playhead.follows(voice)) && !playhead.is_finishing_attack() {
                playhead.release();
            }
        }
    }

    fn follow(&mut self, display: &DisplayState, heard_at: f64, seconds: f64) {
        for voice in &display.voices {
            let due = display.position(voice, heard_at);
            if let Some(playhead) = self.playheads.iter_mut().find(|playhead| playhead.follows(voice)) {
                if playhead.steer(voice, due, display.speed, seconds) {
                    continue;
                }
                playhead.release();
            }
            if self.playheads.len() < MAX_PLAYHEADS {
                let begin = if self.begun.contains(&voice.id) { Playhead::at } else { Playhead::starting };
                self.playheads.push(begin(voice, due, display.speed));
            }
        }
        self.begun.clear();
        self.begun.extend(display.voices.iter().map(|voice| voice.id));
    }

    /// Turns the whole mix down where it would clip.
    fn limit(&mut self, output: &mut [[f32; 2]]) {
        let decay = (-self.period / RECOVERY).exp() as f32;
        for [left, right] in output {
            self.peak = (self.peak * decay).max(left.abs()).max(right.abs()).max(1.0);
            *left /= self.peak;
            *right /= self.peak;
        }
    }
}

/// The voices as the display last showed them, from which the mixer works out what should be heard. Times are seconds
/// on one clock, shared with the mixer.
pub struct DisplayState {
    pub voices: Vec<Voice>,
    pub speed: f64,
    shown_at: f64,
    /// A moving average of the seconds between frames.
    frame_time: f64,
}

impl Default for DisplayState {
    fn default() -> Self {
        Self { voices: Vec::with_capacity(MAX_VOICES), speed: 0.0, shown_at: 0.0, frame_time: 0.05 }
    }
}

impl DisplayState {
    pub fn show(&mut self, voices: &[Voice], speed: f64, now: f64) {
        let audible = |voice: &&Voice| voice.position.is_finite() && voice.volume.is_finite() && voice.volume > 0.0;
        self.voices.clear();
        self.voices.extend(voices.iter().filter(audible).take(MAX_VOICES).cloned());
        for voice in &mut self.voices {
            voice.volume = voice.volume.min(LOUDEST);
        }
        self.speed = if speed > 0.0 { speed.min(FASTEST) } else { 0.0 };
        self.frame_time += 0.2 * ((now - self.shown_at).min(0.25) - self.frame_time);
        self.shown_at = now;
    }

    /// Copies another state without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        self.voices.clone_from(&other.voices);
        self.speed = other.speed;
        self.shown_at = other.shown_at;
        self.frame_time = other.frame_time;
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
