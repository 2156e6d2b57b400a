//! A decoded sound: samples to play, and the analysis that mouth curves are made from.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::bands::{BandMeter, Bands, STEP_RATE};
use super::hearing::{Heard, hear};
use super::openness::openness;
use super::{Cues, MouthCurve, MouthSettings};
use crate::error::{Result, bail};

const LONGEST_HOURS: u64 = 2;
const HIGHEST_RATE: u32 = 3_072_000;
/// A sound at a multiple of this rate or more is thinned by that multiple, which bounds its memory.
const FULL_RATE: u32 = 44_100;
/// Curves kept for each sound. A slider on a setting asks for a new one every frame.
const CACHED_CURVES: usize = 8;
const FULL_SCALE: f32 = i16::MAX as f32;

pub struct Sound {
    /// Mono, or left and right interleaved.
    samples: Vec<i16>,
    stereo: bool,
    rate: f64,
    duration: f64,
    bands: Bands,
    /// For a line with no recording: what its mouth does, whatever the samples hold.
    plan: Option<Cues>,
    default_mouth: OnceLock<Arc<MouthCurve>>,
    mouths: Recent<MouthSettings, MouthCurve>,
    /// By transcript.
    hearings: Recent<Option<Arc<str>>, Heard>,
}

/// The last few results of some work, with the most recently used last.
struct Recent<Key, T>(Mutex<Vec<(Key, Arc<T>)>>);

impl<Key: PartialEq, T> Recent<Key, T> {
    fn get(&self, key: Key, make: impl FnOnce() -> T) -> Arc<T> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = known.iter().position(|(other, _)| *other == key);
        let result = index.map_or_else(|| Arc::new(make()), |index| known.remove(index).1);
        if known.len() == CACHED_CURVES {
            known.remove(0);
        }
        known.push((key, result.clone()));
        result
    }
}

impl Sound {
    /// Seconds. Cues and placeholders are held to it too.
    pub const LONGEST: f64 = (LONGEST_HOURS * 3600) as f64;

    /// A line that is only mouthed.
    pub fn silent(plan: Cues) -> Result<Self> {
        let mut sound = SoundBuilder::new(8000, 1)?;
        sound.allow((plan.duration() * 8000.0) as u64)?;
        sound.extend(&[0.0])?;
        Ok(sound.finish()?.following(plan))
    }

    pub(super) fn following(self, plan: Cues) -> Self {
        Self { duration: plan.duration(), plan: Some(plan), ..self }
    }

    /// Some for a line with no recording.
    pub fn plan(&self) -> Option<&Cues> {
        self.plan.as_ref()
    }

    pub fn heard(&self, text: Option<&Arc<str>>) -> Arc<Heard> {
        self.hearings.get(text.cloned(), || hear(self, text.map(|text| &**text)))
    }

    pub(super) fn channels(&self) -> usize {
        1 + usize::from(self.stereo)
    }

    /// In seconds.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// The default mouth curve, from 0 to 1. It is 0 outside the sound.
    pub fn amplitude(&self, time: f64) -> f32 {
        if (0.0..self.duration).contains(&time) { self.mouth(&MouthSettings::default()).at(time) } else { 0.0 }
    }

    pub fn mouth(&self, settings: &MouthSettings) -> Arc<MouthCurve> {
        let make = || {
            let steps = 0..(self.duration * f64::from(STEP_RATE)) as u32;
            let planned =
                |plan: &Cues| steps.map(|step| plan.openness(f64::from(step) / f64::from(STEP_RATE))).collect();
            let targets = self.plan.as_ref().map_or_else(|| openness(&self.bands, settings.gain()), planned);
            MouthCurve::new(&targets, self.duration, settings)
        };
        match *settings == MouthSettings::default() {
            true => self.default_mouth.get_or_init(|| Arc::new(make())).clone(),
            false => self.mouths.get(*settings, make),
        }
    }

    /// Frames a second, as [`Self::frame`] counts them.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// Left and right, from -1 to 1. Silence outside the sound.
    #[inline]
    pub fn frame(&self, index: i64) -> [f32; 2] {
        let width = self.channels();
        match usize::try_from(index) {
            Ok(index) if index < self.samples.len() >> (width - 1) => {
                let (left, right) = (self.samples[index * width], self.samples[index * width + width - 1]);
                [f32::from(left) / FULL_SCALE, f32::from(right) / FULL_SCALE]
            }
            _ => [0.0; 2],
        }
    }
}

impl std::fmt::Debug for Sound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Sound");
        fields.field("duration", &self.duration).field("rate", &self.rate).field("stereo", &self.stereo);
        fields.field("samples", &self.samples.len()).finish_non_exhaustive()
    }
}

/// Makes a [`Sound`] piece by piece, so that a long one is never held whole as floats.
pub struct SoundBuilder {
    rate: u32,
    channels: usize,
    frames: u64,
    /// How many frames are averaged into each one that is kept, and the sum and count of those waiting.
    thinning: u32,
    waiting: ([f32; 2], u32),
    samples: Vec<i16>,
    meter: BandMeter,
}

impl SoundBuilder {
    pub fn new(rate: u32, channels: usize) -> Result<Self> {
        if !(1..=HIGHEST_RATE).contains(&rate) {
            bail!("the sample rate is {rate} Hz; it must be from 1 to {HIGHEST_RATE}");
        }
        if channels == 0 {
            bail!("the sound has no channels");
        }
        let thinning = (rate / FULL_RATE).max(1);
        let meter = BandMeter::new(rate, thinning);
        Ok(Self { rate, channels, frames: 0, thinning, waiting: ([0.0; 2], 0), samples: Vec::new(), meter })
    }

    /// Refuses a length past the limit. Given the length in a file's header, it does so before any decoding.
    pub fn allow(&self, frames: u64) -> Result<()> {
        if frames > LONGEST_HOURS * 3600 * u64::from(self.rate) {
            bail!("the sound is longer than the limit of {LONGEST_HOURS} hours; split it into parts");
        }
        Ok(())
    }

    /// Adds whole frames, with their channels interleaved.
    pub fn extend(&mut self, samples: &[f32]) -> Result<()> {
        self.frames += (samples.len() / self.channels) as u64;
        self.allow(self.frames)?;
        let share = 1.0 / self.thinning as f32;
        for frame in samples.chunks_exact(self.channels) {
            let ([left, right], (sum, count)) = (to_stereo(frame), self.waiting);
            self.waiting = ([sum[0] + left * share, sum[1] + right * share], count + 1);
            if self.waiting.1 == self.thinning {
                self.keep_waiting_frame();
            }
        }
        Ok(())
    }

    /// Seconds added so far.
    pub fn duration(&self) -> f64 {
        self.frames as f64 / f64::from(self.rate)
    }

    pub fn finish(mut self) -> Result<Sound> {
        if self.frames == 0 {
            bail!("the file holds no samples");
        }
        self.samples.shrink_to_fit();
        let (duration, bands) = (self.duration(), self.meter.finish());
        Ok(Sound {
            samples: self.samples,
            stereo: self.channels > 1,
            rate: f64::from(self.rate) / f64::from(self.thinning),
            duration,
            bands,
            plan: None,
            default_mouth: OnceLock::new(),
            mouths: Recent(Mutex::default()),
            hearings: Recent(Mutex::default()),
        })
    }

    fn keep_waiting_frame(&mut self) {
        let (frame, _) = std::mem::take(&mut self.waiting);
        self.meter.push(frame);
        self.samples.push((frame[0] * FULL_SCALE) as i16);
        if self.channels > 1 {
            self.samples.push((frame[1] * FULL_SCALE) as i16);
        }
    }
}

/// Channels past the first two go to both sides, and the whole is scaled to keep its power.
fn to_stereo(frame: &[f32]) -> [f32; 2] {
    match *frame {
        [] => [0.0; 2],
        [mono] => [tame(mono); 2],
        [left, right] => [tame(left), tame(right)],
        [left, right, ref others @ ..] => {
            let middle = others.iter().copied().map(tame).sum::<f32>() * std::f32::consts::FRAC_1_SQRT_2;
            let scale = (2.0 / frame.len() as f32).sqrt();
            [(tame(left) + middle) * scale, (tame(right) + middle) * scale]
        }
    }
}

/// A float file can hold anything. Overshoot is kept for the analysis, up to 12 dB.
fn tame(sample: f32) -> f32 {
    if sample.is_finite() { sample.clamp(-4.0, 4.0) } else { 0.0 }
}
