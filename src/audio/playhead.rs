//! One reading of one sound. A playhead never jumps: it fades out while another fades in at the new position.

use super::resample::Resampler;
use moonrig_core::speech::{Sound, Voice};
use std::sync::Arc;

/// Seconds for a fade, or for a change of volume.
const FADE: f64 = 0.008;
/// An error of more than this many seconds of the sound makes the playhead jump at once. Smaller ones may be uneven
/// frames, so they are averaged.
const SEEK: f64 = 0.08;
/// The largest averaged error that is steered out without a jump, in seconds.
const DRIFT: f64 = 0.018;
/// An averaged error up to this many seconds is left alone.
const SLACK: f64 = 0.002;
/// Seconds over which errors are averaged.
const AVERAGING: f64 = 0.3;
/// The most that steering changes the speed: 9 cents of pitch, reached at an error of `DRIFT`.
const MAX_TRIM: f64 = 0.005;
/// The most seconds by which a playhead may start late. The device hears of a sound only after it has begun, and would
/// otherwise lose its attack.
const LATEST_START: f64 = 0.25;
/// Seconds after a sound's onset for which a playhead may stay late.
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

    /// Starts a voice that was not heard before, and should by now be at `due` seconds. It skips only the silence that
    /// the voice opens with.
    pub fn starting(voice: &Voice, due: f64, speed: f64) -> Self {
        let sound = &voice.sound;
        let on_time = Self::at(voice, due, speed);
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
        self.released = true;
        self.volume = 0.0;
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
        let step = period * self.speed * (1.0 + trim);
        let rate = self.sound.rate();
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
