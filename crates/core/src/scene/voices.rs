//! The sounds that are playing. Their positions are simulation time; a sound device only follows them.

use crate::error::{Result, bail};
use crate::graph::{Event, EventKind};
use crate::speech::{Cues, Mood, Timed, Voice};
use std::path::PathBuf;
use std::sync::Arc;

const MAX_VOICES: usize = 100_000;

/// A sound that is playing, as a line of dialogue or by itself.
#[derive(Clone, Debug)]
pub struct Line {
    /// The sound, and how far it has played.
    pub voice: Voice,
    /// What the script gave for it.
    pub source: Arc<LineSource>,
    /// The character who says it.
    pub speaker: Option<Arc<str>>,
}

impl Line {
    /// Lists the words and cues that the line reaches in the tick that starts at `now` and lasts `dt` seconds.
    pub(super) fn events(&self, now: f64, dt: f64) -> impl Iterator<Item = Event> {
        let (timing, from) = (self.voice.timing(), self.voice.position);
        // The last tick takes all that is left.
        let to = Some(from + dt).filter(|to| *to < self.voice.sound.duration()).unwrap_or(f64::INFINITY);
        let due = |list: &[Timed]| {
            list.partition_point(|timed| timed.start < from)..list.partition_point(|timed| timed.start < to)
        };
        let event = move |timed: &Timed, name, kind| Event {
            name,
            time: now + (timed.start - from).min(dt),
            layer: Arc::default(),
            kind,
        };
        let cues = timing.cues[due(&timing.cues)].iter().map(move |cue| event(cue, cue.text.clone(), EventKind::Cue));
        let word =
            move |word: &Timed| event(word, Event::name(Event::WORD), EventKind::Word { word: word.text.clone() });
        cues.chain(timing.words[due(&timing.words)].iter().map(word))
    }
}

/// What a script gave for a line, so that a reload can open it again.
#[derive(Debug, Default, PartialEq)]
pub struct LineSource {
    /// The recording, which may not exist yet.
    pub audio: Option<PathBuf>,
    /// The words, as written in the script.
    pub text: Option<Arc<str>>,
    /// A file that holds the words.
    pub transcript: Option<PathBuf>,
    /// The BCP 47 code of the words' language. With none they are English.
    pub language: Option<Arc<str>>,
    /// The emotion that it is said with.
    pub mood: Option<Mood>,
    /// Visemes with their times, as written in the script.
    pub cues: Option<Cues>,
    /// A file of visemes, with the frames a second for a format that does not state them.
    pub cue_file: Option<(PathBuf, f64)>,
}

impl LineSource {
    /// Whether both play one recording, or with no recording are equal in all else.
    pub fn is_same_sound(&self, other: &Self) -> bool {
        if self.audio.is_some() { self.audio == other.audio } else { self == other }
    }
}

/// All the sounds that are playing.
#[derive(Clone, Debug, Default)]
pub struct Voices {
    /// The sounds in the order started.
    pub lines: Vec<Line>,
    /// How many sounds have been given an id.
    pub started: u64,
}

impl Voices {
    /// Starts a sound. Returns its id, and that of the line that it cuts off: the speaker's last, or the same sound's.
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

    /// Ends the sound with this id, if it is playing.
    pub fn stop(&mut self, id: u64) {
        self.lines.retain(|line| line.voice.id != id);
    }

    /// The line that a character is saying.
    pub fn said_by(&self, speaker: &str) -> Option<&Voice> {
        self.lines.iter().find(|line| line.speaker.as_deref() == Some(speaker)).map(|line| &line.voice)
    }

    /// Lists the captions of the lines that characters are saying.
    pub fn captions(&self) -> impl Iterator<Item = &Arc<str>> {
        let said = self.lines.iter().filter(|line| line.speaker.is_some());
        said.filter_map(|line| line.voice.timing().caption_at(line.voice.position))
    }

    /// The latest playing of one sound, said or played.
    pub fn of(&self, source: &LineSource) -> Option<&Voice> {
        self.lines.iter().rfind(|line| line.source.is_same_sound(source)).map(|line| &line.voice)
    }

    /// Moves every sound on by `dt` seconds, and returns the ids of those that ended.
    pub fn advance(&mut self, dt: f64) -> Vec<u64> {
        let ends = |line: &mut Line| {
            line.voice.position += dt;
            line.voice.position >= line.voice.sound.duration()
        };
        self.lines.extract_if(.., ends).map(|line| line.voice.id).collect()
    }
}
