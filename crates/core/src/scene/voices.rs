//! The sounds that are playing. Their positions are simulation time; a sound device only follows them.

use crate::error::{Result, bail};
use crate::speech::{Cues, Voice};
use std::path::PathBuf;
use std::sync::Arc;

const MAX_VOICES: usize = 100_000;

#[derive(Clone, Debug)]
pub struct Line {
    pub voice: Voice,
    pub source: Arc<LineSource>,
    /// The character who says it.
    pub speaker: Option<Arc<str>>,
}

/// What a script gave for a line, so that a reload can open it again.
#[derive(Debug, PartialEq)]
pub struct LineSource {
    pub audio: Option<PathBuf>,
    pub text: Option<Arc<str>>,
    pub transcript: Option<PathBuf>,
    pub cues: Option<Cues>,
    /// With the frames a second of a format that does not say.
    pub cue_file: Option<(PathBuf, f64)>,
}

impl LineSource {
    pub fn is_same_sound(&self, other: &Self) -> bool {
        if self.audio.is_some() { self.audio == other.audio } else { self == other }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Voices {
    pub lines: Vec<Line>,
    /// How many have been given an id.
    pub started: u64,
}

impl Voices {
    /// Returns its id, and that of the line that it cuts off: the speaker's last, or the same sound's.
    pub fn start(&mut self, mut new: Line) -> Result<(u64, Option<u64>)> {
        let is_replaced = |line: &Line| {
            line.speaker == new.speaker && (new.speaker.is_some() || line.source.is_same_sound(&new.source))
        };
        let replaced = self.lines.iter().position(is_replaced).map(|index| self.lines.remove(index).voice.id);
        if self.lines.len() == MAX_VOICES {
            bail!("at most {MAX_VOICES} sounds can play at once");
        }
        self.started += 1;
        new.voice.id = self.started;
        self.lines.push(new);
        Ok((self.started, replaced))
    }

    pub fn stop(&mut self, id: u64) {
        self.lines.retain(|line| line.voice.id != id);
    }

    pub fn said_by(&self, speaker: &str) -> Option<&Voice> {
        self.lines.iter().find(|line| line.speaker.as_deref() == Some(speaker)).map(|line| &line.voice)
    }

    /// The latest start of one file, said or played.
    pub fn of(&self, source: &LineSource) -> Option<&Voice> {
        self.lines.iter().rfind(|line| line.source.is_same_sound(source)).map(|line| &line.voice)
    }

    /// Returns the ids of those that ended.
    pub fn advance(&mut self, dt: f64) -> Vec<u64> {
        let ends = |line: &mut Line| {
            line.voice.position += dt;
            line.voice.position >= line.voice.sound.duration()
        };
        self.lines.extract_if(.., ends).map(|line| line.voice.id).collect()
    }
}
