//! A scene's whole sound, for a film. No device or clock has a part in it, so it is exactly in step.

use super::resample::Resampler;
use indexmap::IndexMap;
use moonrig_core::scene::Scene;
use moonrig_core::speech::Voice;
use std::ops::Range;

/// Seconds over which a voice that is cut off fades, so that it does not click.
const FADE: f64 = 0.005;

/// By id, each with the scene's seconds that it is heard in.
#[derive(Default)]
pub struct Mixdown(IndexMap<u64, (Voice, Range<f64>)>);

impl Mixdown {
    /// Frames a second.
    pub const RATE: f64 = 48_000.0;

    /// After each tick.
    pub fn note(&mut self, scene: &Scene) {
        for voice in scene.voices.lines.iter().map(|line| &line.voice) {
            self.0.insert(voice.id, (voice.clone(), scene.time() - voice.position..scene.time() + scene.dt()));
        }
    }

    /// Left and right, over the scene's seconds.
    pub fn frames(&self, span: Range<f64>) -> impl Iterator<Item = [f32; 2]> {
        let (resampler, count) = (Resampler::new(), ((span.end - span.start) * Self::RATE).round() as u64);
        let (mut waiting, mut heard) = (self.0.values().peekable(), Vec::new());
        (0..count).map(move |frame| {
            let time = span.start + frame as f64 / Self::RATE;
            heard.extend(std::iter::from_fn(|| waiting.next_if(|(_, span)| span.start <= time)));
            heard.retain(|(_, span)| span.end > time);
            let of_voice = |(voice, span): &&(Voice, Range<f64>)| {
                let (rate, gain) = (voice.sound.rate(), voice.volume * ((span.end - time) / FADE).min(1.0) as f32);
                glam::Vec2::from(resampler.read(&voice.sound, (time - span.start) * rate, rate / Self::RATE)) * gain
            };
            heard.iter().map(of_voice).sum::<glam::Vec2>().to_array().map(|part| part.clamp(-1.0, 1.0))
        })
    }
}
