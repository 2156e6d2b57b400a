//! A scene's whole sound, for a film. No device or clock has a part in it, so it is exactly in step.

use super::resample::Resampler;
use indexmap::IndexMap;
use moonrig_core::scene::Scene;
use moonrig_core::speech::Voice;
use std::ops::Range;

/// Seconds over which a voice that is cut off fades, so that it does not click.
const FADE: f64 = 0.005;

/// Every voice of a scene by its id, with the span of scene seconds in which it is heard.
#[derive(Default)]
pub struct Mixdown(IndexMap<u64, (Voice, Range<f64>)>);

impl Mixdown {
    /// The sample rate, in frames a second.
    pub const RATE: f64 = 48_000.0;

    /// Notes the voices of the latest tick. Call it after each.
    pub fn note(&mut self, scene: &Scene) {
        for voice in scene.voices.lines.iter().map(|line| &line.voice) {
            self.0.insert(voice.id, (voice.clone(), scene.time() - voice.position..scene.time() + scene.dt()));
        }
    }

    /// Mixes the left and right samples of `span`, which is in scene seconds.
    pub fn frames(&self, span: Range<f64>) -> impl Iterator<Item = [f32; 2]> {
        let resampler = Resampler::new();
        let count = ((span.end - span.start) * Self::RATE).round() as u64;
        let mut waiting = self.0.values().peekable();
        let mut heard = Vec::new();
        (0..count).map(move |frame| {
            let time = span.start + frame as f64 / Self::RATE;
            heard.extend(std::iter::from_fn(|| waiting.next_if(|(_, span)| span.start <= time)));
            heard.retain(|(_, span)| span.end > time);
            let of_voice = |(voice, span): &&(Voice, Range<f64>)| {
                let rate = voice.sound.rate();
                let gain = voice.volume * ((span.end - time) / FADE).min(1.0) as f32;
                glam::Vec2::from(resampler.read(&voice.sound, (time - span.start) * rate, rate / Self::RATE)) * gain
            };
            heard.iter().map(of_voice).sum::<glam::Vec2>().to_array().map(|part| part.clamp(-1.0, 1.0))
        })
    }
}
