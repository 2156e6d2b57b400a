//! A sound being played, and the lip sync data that goes with it.
//!
//! A voice is plain, cloneable playback state. Its sound and its lip sync data are shared and never change.

use super::cues::{Cue, Cues};
use super::{Mood, MouthCurve, MouthSettings, Sound, Timing, Viseme, Wording};
use std::sync::{Arc, OnceLock};

/// One play of a sound, at one moment.
#[derive(Clone, Debug)]
pub struct Voice {
    /// Identifies this play. It outlives a reload, though `sound` may then be replaced.
    pub id: u64,
    /// The sound that is playing.
    pub sound: Arc<Sound>,
    /// The transcript, cues and corrections that move the mouth.
    pub lip_sync: Arc<LipSyncData>,
    /// The playhead, in seconds into the sound.
    pub position: f64,
    /// A linear gain, where 1 plays the sound as recorded.
    pub volume: f32,
}

/// A line's text, with how it sounds.
#[derive(Debug)]
pub struct Transcript {
    /// The words as they are written, with any markup.
    pub text: Arc<str>,
    /// It is `None` for text that could not be pronounced.
    pub wording: Option<Wording>,
}

impl Transcript {
    /// What to tell a user of a text that has no wording, before the cause.
    pub const UNPRONOUNCED: &str =
        "can't be pronounced, so the mouth follows the sound alone, or a guess if there is none";

    /// How it sounds, or else how it would in English, which is the guess for a line with no recording.
    pub fn wording_or_guess(&self) -> Wording {
        self.wording.clone().unwrap_or_else(|| Wording::English(self.text.clone()))
    }
}

/// What is known of a line's words and mouth shapes, beyond its sound.
#[derive(Debug, Default)]
pub struct LipSyncData {
    /// The transcript, if there is one.
    transcript: Option<Transcript>,
    /// The emotion that the line is said with, until a tag changes it.
    pub mood: Option<Mood>,
    /// Cues that were supplied, and that replace the recogniser's.
    given: Option<Cues>,
    /// Cues that override whatever they cover. They are in order and do not overlap.
    pub corrections: Vec<Cue>,
    /// The final cues. They are made when first asked for, so that a footstep is never run through the recogniser.
    cues: OnceLock<Cues>,
    timing: OnceLock<Timing>,
}

impl LipSyncData {
    /// Gathers a line's data. `given` cues replace the recogniser's, and `corrections` override either.
    pub fn new(transcript: Option<Transcript>, mood: Option<Mood>, given: Option<Cues>, corrections: Vec<Cue>) -> Self {
        Self { transcript, mood, given, corrections, ..Self::default() }
    }

    /// The words as they are written, with any markup.
    pub fn text(&self) -> Option<&Arc<str>> {
        self.transcript.as_ref().map(|transcript| &transcript.text)
    }

    /// How the words sound, if they could be pronounced.
    pub fn wording(&self) -> Option<&Wording> {
        self.transcript.as_ref()?.wording.as_ref()
    }

    /// When each word of the text is said. Words that are not aligned with the sound are spread over its speech.
    pub fn timing(&self, sound: &Sound) -> &Timing {
        self.timing.get_or_init(|| {
            let Some(text) = self.text() else { return Timing::default() };
            let mut spoken = match (&self.given, sound.plan()) {
                (None, None) => sound.recognition(self.wording()).words.clone(),
                _ => sound.planned_words.clone(),
            };
            if spoken.is_empty() {
                let mut speech = self.cues(sound).list().iter().filter(|cue| cue.viseme != Viseme::Sil);
                let ends = speech.clone().next().zip(speech.next_back());
                spoken.push(ends.map_or([0.0, sound.duration()], |(first, last)| [first.start, last.end]));
            }
            Timing::new(text, self.wording(), &spoken, sound.duration())
        })
    }

    /// The line's cues with corrections applied: those given, else those planned, else those recognised. The first call
    /// may run the recogniser, and later calls must pass the same `sound`.
    pub fn cues(&self, sound: &Sound) -> &Cues {
        self.cues.get_or_init(|| match self.given.as_ref().or(sound.plan()) {
            Some(given) => given.corrected(&self.corrections),
            None => sound.recognition(self.wording()).cues.corrected(&self.corrections),
        })
    }

    /// The line's cues if they have been made already. It never runs the recogniser.
    pub fn cached_cues(&self) -> Option<&Cues> {
        self.cues.get()
    }

    /// Whether the transcript is not what the sound says. It may run the recogniser.
    pub fn has_mismatch(&self, sound: &Sound) -> bool {
        self.wording().is_some()
            && self.given.is_none()
            && sound.plan().is_none()
            && sound.recognition(self.wording()).is_mismatch
    }

    /// How open the mouth is at `time` seconds in amplitude mode, from 0 to 1. Where a correction lies, it overrides
    /// `curve`.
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
    /// Starts a sound from its beginning, at full volume and with no transcript.
    pub fn new(id: u64, sound: Arc<Sound>) -> Self {
        Self { id, sound, lip_sync: Arc::default(), position: 0.0, volume: 1.0 }
    }

    /// The line's cues with corrections applied. The first call may run the recogniser.
    pub fn cues(&self) -> &Cues {
        self.lip_sync.cues(&self.sound)
    }

    /// When each word of its text is said.
    pub fn timing(&self) -> &Timing {
        self.lip_sync.timing(&self.sound)
    }

    /// The emotion that it is being said with at the playhead.
    pub fn mood(&self) -> Option<&Mood> {
        let tagged = self.timing().moods.iter().rfind(|(span, _)| span.contains(&self.position));
        tagged.map(|(_, mood)| mood).or(self.lip_sync.mood.as_ref())
    }

    /// How open the mouth is at the playhead in amplitude mode, from 0 to 1.
    pub fn amplitude(&self, settings: &MouthSettings) -> f32 {
        self.lip_sync.amplitude(&self.sound.mouth(settings), self.position)
    }
}
