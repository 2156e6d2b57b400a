//! One reading of one sound. A playhead never jumps: it fades out while another fades in at the new place.

use super::resample::Resampler;
use moonrig_core::speech::{Sound, Voice};
use std::sync::Arc;

/// Seconds for a fade, or for a change of volume.
const FADE: f64 = 0.008;
/// Errors, in seconds of the sound. One past `SEEK` is acted on at once. Smaller ones may be uneven frames,
/// so they are averaged over `AVERAGING` seconds: then up to `SLACK` is left, and up to `DRIFT` is steered out.
const SEEK: f64 = 0.08;
const DRIFT: f64 = 0.018;
const SLACK: f64 = 0.002;
const AVERAGING: f64 = 0.3;
/// The most that steering changes the speed: 9 cents of pitch, reached at an error of `DRIFT`.
const MAX_TRIM: f64 = 0.005;
/// Seconds. The device hears of a sound only after it has begun. Rather than lose its attack,
/// a playhead may start up to `LATEST_START` late, and stay so for `ATTACK`.
const LATEST_START: f64 = 0.25;
const ATTACK: f64 = 0.15;
/// A sample below this, -46 dBFS, is no part of an attack.
const QUIET: f32 = 0.005;

pub struct Playhead {
    id: u64,
    sound: Arc<Sound>,
    /// Seconds into the sound, for the next frame of output.
    position: f64,
    speed: f64,
    volume: f32,
    gain: f32,
    /// The gain that a whole fade covers.
    fade_span: f32,
    /// How far the playhead is behind, averaged.
    lag: f64,
    /// The position up to which it may be behind.
    excused_until: f64,
    released: bool,
}

impl Playhead {
    /// Fades in at `position`.
    pub fn at(voice: &Voice, position: f64, speed: f64) -> Self {
        Self {
            id: voice.id,
            sound: voice.sound.clone(),
            position,
            speed,
            volume: voice.volume,
            gain: 0.0,
            fade_span: voice.volume,
            lag: 0.0,
            excused_until: f64::NEG_INFINITY,
            released: false,
        }
    }

    /// For a voice not heard before, which should by now be at `due`. Skips only the silence that it opens with.
    pub fn starting(voice: &Voice, due: f64, speed: f64) -> Self {
        let (sound, on_time) = (&voice.sound, Self::at(voice, due, speed));
        if due > LATEST_START {
            return on_time;
        }
        let is_loud = |index: &i64| sound.frame(*index).iter().any(|sample| sample.abs() > QUIET);
        let onset = (0..((due + FADE) * sound.rate()) as i64).find(is_loud).map(|index| index as f64 / sound.rate());
        match onset {
            Some(onset) => Self { position: onset - FADE * speed, excused_until: onset + ATTACK, ..on_time },
            None => on_time,
        }
    }

    pub fn follows(&self, voice: &Voice) -> bool {
        !self.released && self.id == voice.id && Arc::ptr_eq(&self.sound, &voice.sound)
    }

    /// Steers toward `due` for the next `seconds` of output. False if that is too far, and a jump is needed.
    pub fn steer(&mut self, voice: &Voice, due: f64, speed: f64, seconds: f64) -> bool {
        let error = due - self.position;
        // What the device has queued was mixed at the old speed, so this error is real and needs no averaging.
        let overtaken = speed != self.speed && error.abs() > DRIFT / 2.0;
        (self.speed, self.volume, self.fade_span) = (speed, voice.volume, voice.volume.max(self.gain));
        if self.position < self.excused_until && (0.0..LATEST_START + SEEK).contains(&error) {
            self.lag = if self.position + seconds * speed < self.excused_until { 0.0 } else { error };
            return true;
        }
        self.lag += (error - self.lag) * (1.0 - (-seconds / AVERAGING).exp());
        !overtaken && error.abs() < SEEK && self.lag.abs() < DRIFT
    }

    pub fn release(&mut self) {
        (self.released, self.volume) = (true, 0.0);
    }

    /// Whether this is a short sound that started late, and is about to end by itself.
    pub fn is_finishing_attack(&self) -> bool {
        self.position < self.sound.duration() && self.sound.duration() < self.excused_until
    }

    pub fn is_spent(&self) -> bool {
        self.released && self.gain == 0.0
    }

    /// Adds the next frames to `output`, each of which lasts `period` seconds.
    pub fn play(&mut self, output: &mut [[f32; 2]], period: f64, resampler: &Resampler) {
        let trim = MAX_TRIM * ((self.lag - self.lag.clamp(-SLACK, SLACK)) / (DRIFT - SLACK)).clamp(-1.0, 1.0);
        let (step, rate) = (period * self.speed * (1.0 + trim), self.sound.rate());
        let fade_step = self.fade_span * (period / FADE) as f32;
        for frame in output {
            self.gain = self.volume.clamp(self.gain - fade_step, self.gain + fade_step);
            if self.gain > 0.0 && (-FADE..self.sound.duration() + FADE).contains(&self.position) {
                let [left, right] = resampler.read(&self.sound, self.position * rate, step * rate);
                *frame = [frame[0] + left * self.gain, frame[1] + right * self.gain];
            }
            self.position += step;
        }
    }
}
