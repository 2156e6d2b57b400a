//! A sound being played, and what is known of the words in it.

use super::cues::{Cue, Cues};
use super::{MouthCurve, MouthSettings, Sound};
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug)]
pub struct Voice {
    /// New for each play. It outlives a reload, though `sound` may then be replaced.
    pub id: u64,
    pub sound: Arc<Sound>,
    pub wording: Arc<Wording>,
    /// Seconds into the sound.
    pub position: f64,
    pub volume: f32,
}

#[derive(Debug, Default)]
pub struct Wording {
    pub text: Option<Arc<str>>,
    /// In place of what would be heard.
    given: Option<Cues>,
    pub corrections: Vec<Cue>,
    /// Made when first asked for, so that a footstep is never listened to for words.
    cues: OnceLock<Cues>,
}

impl Wording {
    pub fn new(text: Option<Arc<str>>, given: Option<Cues>, corrections: Vec<Cue>) -> Self {
        Self { text, given, corrections, cues: OnceLock::new() }
    }

    pub fn cues(&self, sound: &Sound) -> &Cues {
        self.cues.get_or_init(|| match self.given.as_ref().or(sound.plan()) {
            Some(given) => given.corrected(&self.corrections),
            None => sound.heard(self.text.as_ref()).cues.corrected(&self.corrections),
        })
    }

    /// The same, if they have been made.
    pub fn cues_so_far(&self) -> Option<&Cues> {
        self.cues.get()
    }

    /// Whether its transcript is not what the sound says.
    pub fn misfits(&self, sound: &Sound) -> bool {
        self.text.is_some() && self.given.is_none() && sound.plan().is_none() && sound.heard(self.text.as_ref()).misfits
    }

    /// The amplitude mode's curve. Where a correction lies, the mouth opens as that says.
    pub fn amplitude(&self, curve: &MouthCurve, time: f64) -> f32 {
        /// Seconds over which a correction takes over.
        const FADE: f64 = 0.03;
        let near = self.corrections[self.corrections.partition_point(|cue| cue.end + FADE < time)..].iter();
        near.take_while(|cue| cue.start - FADE < time).fold(curve.at(time), |open, cue| {
            let outside = (cue.start - time).max(time - cue.end).max(0.0);
            cue.open + (open - cue.open) * (outside / FADE) as f32
        })
    }
}

impl Voice {
    pub fn new(id: u64, sound: Arc<Sound>) -> Self {
        Self { id, sound, wording: Arc::default(), position: 0.0, volume: 1.0 }
    }

    pub fn cues(&self) -> &Cues {
        self.wording.cues(&self.sound)
    }

    pub fn amplitude(&self, settings: &MouthSettings) -> f32 {
        self.wording.amplitude(&self.sound.mouth(settings), self.position)
    }
}
