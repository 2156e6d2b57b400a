//! A decoded sound: samples to play, and the analysis that lip sync is made from.
//!
//! Its samples never change. Mouth curves and recognised cues are made on demand, and the last few are cached.

use super::amplitude::openness;
use super::bands::{BandMeter, Bands, STEP_RATE};
use super::effort::Effort;
use super::network::LogProbs;
use super::recognise::{Recognition, hear, recognise};
use super::{Cues, MouthCurve, MouthSettings, Wording};
use crate::error::{Result, bail};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

const LONGEST_HOURS: u64 = 2;
const HIGHEST_RATE: u32 = 3_072_000;
/// A sound at a multiple of this rate or more, in hertz, is decimated by that multiple, which bounds its memory.
const FULL_RATE: u32 = 44_100;
/// How many results each of a sound's caches keeps. A slider on a setting asks for a new curve every frame.
const CACHE_SIZE: usize = 8;
const FULL_SCALE: f32 = i16::MAX as f32;

/// A recording or a placeholder line, held as 16-bit mono or stereo. It can be shared between threads.
pub struct Sound {
    /// The samples: mono, or left and right interleaved.
    samples: Vec<i16>,
    stereo: bool,
    rate: f64,
    duration: f64,
    bands: Bands,
    effort: OnceLock<Effort>,
    /// The cues of a line with no recording, which move its mouth whatever the samples hold.
    plan: Option<Cues>,
    /// When each word of such a line starts and ends, in seconds.
    pub(super) planned_words: Vec<[f64; 2]>,
    default_mouth: OnceLock<Arc<MouthCurve>>,
    mouths: LruCache<MouthSettings, MouthCurve>,
    /// The network's output, kept by [`Self::prepare`] so that any transcript is aligned quickly. It is `None` for silence.
    heard: OnceLock<Option<Vec<LogProbs>>>,
    /// What the recogniser made of the sound with each transcript.
    recognitions: LruCache<Option<Wording>, Recognition>,
    /// The recognitions that a pack came with. Such a sound has no samples, and so can have no others.
    stored: Vec<StoredRecognition>,
}

type StoredRecognition = (Option<Wording>, Arc<Recognition>);

/// All that lip sync needs of a recording, without its samples. It is part of the pack format.
#[derive(Serialize, Deserialize)]
pub struct SoundAnalysis {
    duration: f64,
    bands: Bands,
    #[serde(default)]
    effort: Effort,
    /// The visemes with each transcript. The first are from the sound alone.
    recognitions: Vec<StoredRecognition>,
}

impl SoundAnalysis {
    /// Recognises a sound by itself, and with each of `transcripts` and of those that it has been given lately.
    pub fn of(sound: &Sound, transcripts: impl IntoIterator<Item = Wording>) -> Self {
        let mut recognitions = sound.recognitions.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        recognitions.retain(|(text, _)| text.is_some());
        recognitions.insert(0, (None, sound.recognition(None)));
        for text in transcripts.into_iter().map(Some) {
            if recognitions.iter().all(|(known, _)| *known != text) {
                let recognition = sound.recognition(text.as_ref());
                recognitions.push((text, recognition));
            }
        }
        recognitions.sort_by(|a, b| a.0.cmp(&b.0));
        Self {
            duration: sound.duration,
            bands: sound.bands.clone(),
            effort: sound.measured_effort().clone(),
            recognitions,
        }
    }

    /// Makes a silent sound that moves a mouth as the recording does.
    pub fn into_sound(self) -> Result<Sound> {
        let Self { duration, bands, effort, recognitions } = self;
        Ok(Sound { duration, bands, effort: effort.into(), stored: recognitions, ..Sound::empty()? })
    }
}

/// A small cache that drops its least recently used result. The most recently used is last.
struct LruCache<Key, T>(Mutex<Vec<(Key, Arc<T>)>>);

impl<Key: PartialEq, T> LruCache<Key, T> {
    fn get(&self, key: Key, make: impl FnOnce() -> T) -> Arc<T> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = known.iter().position(|(other, _)| *other == key);
        let result = index.map_or_else(|| Arc::new(make()), |index| known.remove(index).1);
        if known.len() == CACHE_SIZE {
            known.remove(0);
        }
        known.push((key, result.clone()));
        result
    }
}

impl Sound {
    /// The longest that a sound may last, in seconds. Cues and placeholders are held to it too.
    pub const LONGEST: f64 = (LONGEST_HOURS * 3600) as f64;

    /// Makes a line that is only mouthed, and lasts as long as `plan`.
    pub fn silent(plan: Cues) -> Result<Self> {
        SoundBuilder::new(8000, 1)?.check_length((plan.duration() * 8000.0) as u64)?;
        Ok(Self::empty()?.with_planned_cues(plan))
    }

    fn empty() -> Result<Self> {
        let mut sound = SoundBuilder::new(8000, 1)?;
        sound.extend(&[0.0])?;
        sound.finish()
    }

    /// Makes a sound from interleaved samples.
    #[cfg(test)]
    pub(super) fn from_samples(rate: u32, channels: usize, samples: impl IntoIterator<Item = f32>) -> Self {
        let mut sound = SoundBuilder::new(rate, channels).unwrap();
        sound.extend(&Vec::from_iter(samples)).unwrap();
        sound.finish().unwrap()
    }

    /// Replaces the sound's duration and lip sync with those of `plan`.
    pub(super) fn with_planned_cues(self, plan: Cues) -> Self {
        Self { duration: plan.duration(), plan: Some(plan), ..self }
    }

    /// The planned cues of a line with no recording, or `None` for a recording.
    pub fn plan(&self) -> Option<&Cues> {
        self.plan.as_ref()
    }

    /// Recognises the sound's visemes, with the help of its transcript if there is one. The result is cached.
    pub fn recognition(&self, text: Option<&Wording>) -> Arc<Recognition> {
        match self.stored.iter().find(|(known, _)| known.as_ref() == text).or(self.stored.first()) {
            Some((_, stored)) => stored.clone(),
            None => self.recognitions.get(text.cloned(), || {
                let mut recognition = recognise(self, text);
                recognition.cues.set_effort(|time| self.effort(time));
                recognition
            }),
        }
    }

    /// The factor by which vocal effort opens the jaw at `time` seconds: below 1 in a whisper, and above 1 in a shout.
    pub fn effort(&self, time: f64) -> f32 {
        self.measured_effort().at(time)
    }

    fn measured_effort(&self) -> &Effort {
        self.effort.get_or_init(|| Effort::of(&self.bands, &self.samples, self.channels(), self.rate))
    }

    /// Does now the slow part of what lip sync will ask of the sound. `recognises` includes that of visemes.
    pub fn prepare(&self, recognises: bool) {
        self.mouth(&MouthSettings::default());
        if recognises && self.stored.is_empty() && self.plan.is_none() {
            let is_recognised = || !self.recognitions.0.lock().unwrap_or_else(PoisonError::into_inner).is_empty();
            if !is_recognised() {
                self.heard.get_or_init(|| hear(self));
                self.recognition(None);
            }
        }
    }

    /// How likely each phone is in each frame, or `None` for silence.
    pub(super) fn heard(&self) -> Option<Cow<'_, [LogProbs]>> {
        self.heard.get().map_or_else(|| hear(self).map(Cow::Owned), |heard| heard.as_deref().map(Cow::Borrowed))
    }

    /// Whether [`Self::recognition`] can make use of a transcript. A sound from a pack knows only those it came with.
    pub fn can_align(&self, text: &Wording) -> bool {
        self.stored.is_empty() || self.stored.iter().any(|(known, _)| known.as_ref() == Some(text))
    }

    /// The samples: mono, or left and right interleaved.
    pub fn samples(&self) -> &[i16] {
        &self.samples
    }

    /// 1 for mono, or 2 for stereo.
    pub fn channels(&self) -> usize {
        1 + usize::from(self.stereo)
    }

    /// The sound's length in seconds.
    pub fn duration(&self) -> f64 {
        self.duration
    }

    /// How open the mouth is at `time` seconds with the default settings, from 0 to 1. It is 0 outside the sound.
    pub fn amplitude(&self, time: f64) -> f32 {
        if (0.0..self.duration).contains(&time) { self.mouth(&MouthSettings::default()).at(time) } else { 0.0 }
    }

    /// The amplitude lip sync curve for `settings`. The result is cached.
    pub fn mouth(&self, settings: &MouthSettings) -> Arc<MouthCurve> {
        let make = || {
            let steps = 0..(self.duration * f64::from(STEP_RATE)) as u32;
            let planned =
                |plan: &Cues| steps.map(|step| plan.openness(f64::from(step) / f64::from(STEP_RATE))).collect();
            let heard = || {
                let mut targets = openness(&self.bands, settings.gain());
                // With a fixed gain, the level says how hard the voice is pushed.
                for (open, step) in targets.iter_mut().zip(0..).filter(|_| settings.gain.is_none()) {
                    *open = (*open * self.effort(f64::from(step) / f64::from(STEP_RATE))).min(1.0);
                }
                targets
            };
            let targets = self.plan.as_ref().map_or_else(heard, planned);
            MouthCurve::new(&targets, self.duration, settings)
        };
        if *settings == MouthSettings::default() {
            self.default_mouth.get_or_init(|| Arc::new(make())).clone()
        } else {
            self.mouths.get(*settings, make)
        }
    }

    /// Frames a second, as [`Self::frame`] counts them.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// The left and right samples of frame `index`, from -1 to 1. Both are 0 outside the sound.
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
    /// How many frames are averaged into each one that is kept.
    decimation: u32,
    /// The weighted sum and the count of the frames that are waiting to be averaged.
    waiting: ([f32; 2], u32),
    samples: Vec<i16>,
    meter: BandMeter,
}

impl SoundBuilder {
    /// Starts a sound of `rate` frames a second. It is an error if the rate is out of range or there are no channels.
    pub fn new(rate: u32, channels: usize) -> Result<Self> {
        if !(1..=HIGHEST_RATE).contains(&rate) {
            bail!("the sample rate is {rate} Hz; it must be from 1 to {HIGHEST_RATE}");
        }
        if channels == 0 {
            bail!("the sound has no channels");
        }
        let decimation = (rate / FULL_RATE).max(1);
        let meter = BandMeter::new(rate, decimation);
        Ok(Self { rate, channels, frames: 0, decimation, waiting: ([0.0; 2], 0), samples: Vec::new(), meter })
    }

    /// Refuses a length past the limit. Given the frame count in a file's header, it does so before any decoding.
    pub fn check_length(&self, frames: u64) -> Result<()> {
        if frames > LONGEST_HOURS * 3600 * u64::from(self.rate) {
            bail!("the sound is longer than the limit of {LONGEST_HOURS} hours; split it into parts");
        }
        Ok(())
    }

    /// Adds whole frames, with their channels interleaved and full scale at 1. It is an error to pass the limit on
    /// length.
    pub fn extend(&mut self, samples: &[f32]) -> Result<()> {
        self.frames += (samples.len() / self.channels) as u64;
        self.check_length(self.frames)?;
        let weight = 1.0 / self.decimation as f32;
        for frame in samples.chunks_exact(self.channels) {
            let [left, right] = to_stereo(frame);
            let (sum, count) = self.waiting;
            self.waiting = ([sum[0] + left * weight, sum[1] + right * weight], count + 1);
            if self.waiting.1 == self.decimation {
                self.keep_waiting_frame();
            }
        }
        Ok(())
    }

    /// The length added so far, in seconds.
    pub fn duration(&self) -> f64 {
        self.frames as f64 / f64::from(self.rate)
    }

    /// Completes the sound. It is an error if no frames were added.
    pub fn finish(mut self) -> Result<Sound> {
        if self.frames == 0 {
            bail!("the file holds no samples");
        }
        self.samples.shrink_to_fit();
        let duration = self.duration();
        let bands = self.meter.finish();
        let rate = f64::from(self.rate) / f64::from(self.decimation);
        Ok(Sound {
            effort: OnceLock::new(),
            samples: self.samples,
            stereo: self.channels > 1,
            rate,
            duration,
            bands,
            plan: None,
            planned_words: Vec::new(),
            default_mouth: OnceLock::new(),
            heard: OnceLock::new(),
            mouths: LruCache(Mutex::default()),
            recognitions: LruCache(Mutex::default()),
            stored: Vec::new(),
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

/// Mixes a frame down to stereo. Channels past the first two go to both sides, and the whole is scaled to keep its
/// power.
fn to_stereo(frame: &[f32]) -> [f32; 2] {
    match *frame {
        [] => [0.0; 2],
        [mono] => [sanitise(mono); 2],
        [left, right] => [sanitise(left), sanitise(right)],
        [left, right, ref others @ ..] => {
            let middle = others.iter().copied().map(sanitise).sum::<f32>() * std::f32::consts::FRAC_1_SQRT_2;
            let scale = (2.0 / frame.len() as f32).sqrt();
            [(sanitise(left) + middle) * scale, (sanitise(right) + middle) * scale]
        }
    }
}

/// Makes a sample finite, since a float file can hold anything. Overshoot is kept for the analysis, up to 12 dB.
fn sanitise(sample: f32) -> f32 {
    if sample.is_finite() { sample.clamp(-4.0, 4.0) } else { 0.0 }
}
