//! A line that has only its text so far: how long it will take, and what the mouth will do.
//!
//! The timing is our own, so that a scene runs the same on every machine. A synthetic voice is stretched to fit it.

use super::cues::{Cue, Cues};
use super::phone::Viseme;
use super::recognise::recognise_words;
use super::words::{Word, Wording};
use super::{Sound, SoundBuilder};
use crate::error::{Result, bail};

/// Seconds of rest at either end, as a trimmed recording has.
const MARGIN: f64 = 0.12;
/// Seconds that a line of only directions or punctuation lasts.
const WORDLESS: f64 = 1.0;
/// The factor by which the last two phones before a pause are lengthened.
const FINAL_LENGTHENING: f64 = 1.45;
/// The length of one grain of the time-stretched voice, in seconds.
const GRAIN: f64 = 0.024;
/// How far a grain may shift to keep in phase with the last, in seconds.
const MAX_GRAIN_SHIFT: f64 = 0.005;

/// A line with no recording yet, timed from its text alone.
pub struct PlaceholderLine {
    /// The planned viseme track, whose duration is the line's.
    pub cues: Cues,
    words: Vec<Word>,
    /// When each word starts and ends, in seconds.
    times: Vec<[f64; 2]>,
}

impl PlaceholderLine {
    /// Plans a line at a reading pace. It is an error if the text is blank, or would take more than two hours.
    pub fn new(wording: &Wording) -> Result<Self> {
        let words = wording.words();
        let mut cues = Vec::new();
        let mut times = Vec::new();
        let mut time = MARGIN;
        if wording.is_blank() {
            bail!("the text has no words to say");
        }
        if words.is_empty() {
            return Ok(Self { cues: Cues::new([Cue::new(0.0, WORDLESS, Viseme::Sil)]), words, times });
        }
        for (index, word) in words.iter().enumerate() {
            let start = time;
            let phones = &word.pronunciations[0];
            let is_last = index + 1 == words.len();
            for (place, phone) in phones.iter().enumerate() {
                let is_before_pause = place + 2 >= phones.len() && (is_last || word.pause > 0.0);
                let end = time + phone.typical_seconds() * if is_before_pause { FINAL_LENGTHENING } else { 1.0 };
                cues.push(word.cue(place, *phone, time, end));
                time = end;
            }
            times.push([start, time]);
            time += if is_last { 0.0 } else { word.pause };
        }
        if time > Sound::LONGEST {
            bail!("the text would take more than the limit of 2 hours to say; split it into lines");
        }
        cues.push(Cue::new(time, time + MARGIN, Viseme::Sil));
        Ok(Self { cues: Cues::new(cues), words, times })
    }

    /// The English text to give a speech synthesiser. It holds only the spoken words, since a synthesiser would read signs and
    /// directions its own way.
    pub fn spoken_text(&self) -> String {
        let mark = |word: &Word| if word.pause > 0.0 { ", " } else { " " };
        self.words.iter().flat_map(|word| [word.spelling.as_str(), mark(word)]).collect()
    }

    /// Makes the line's sound: `voice` with each word stretched to its planned time, or silence without one.
    pub fn sound(self, voice: Option<&Sound>) -> Result<Sound> {
        let times = self.times.clone();
        let mut sound = self.stretched(voice)?;
        sound.planned_words = times;
        Ok(sound)
    }

    fn stretched(self, voice: Option<&Sound>) -> Result<Sound> {
        let voice = match voice {
            Some(voice) if !self.words.is_empty() => voice,
            _ => return Sound::silent(self.cues),
        };
        let spoken = recognise_words(voice, Some(&self.words)).words;
        let pairs = self.times.as_flattened().iter().zip(spoken.as_flattened()).map(|(to, from)| [*to, *from]);
        let knots: Vec<[f64; 2]> =
            [[0.0; 2]].into_iter().chain(pairs).chain([[self.cues.duration(), voice.duration()]]).collect();
        let mut sound = SoundBuilder::new(voice.rate() as u32, 1)?;
        sound.extend(&time_stretch(voice, &knots))?;
        Ok(sound.finish()?.with_planned_cues(self.cues))
    }
}

/// Time-stretches a voice and keeps its pitch, by overlapping grains that are each shifted to match the last (WSOLA).
/// Each of `knots` pairs a new time with an old one, in seconds.
fn time_stretch(voice: &Sound, knots: &[[f64; 2]]) -> Vec<f32> {
    let samples = |seconds: f64| (seconds * voice.rate()) as i64;
    let hop = samples(GRAIN / 2.0).max(1);
    let slack = samples(MAX_GRAIN_SHIFT);
    let sample = |at: i64| voice.frame(at)[0];
    let mut output = Vec::new();
    let mut next = 0;
    for start in (0..samples(knots[knots.len() - 1][0])).step_by(hop as usize) {
        let time = start as f64 / voice.rate();
        let after = knots.partition_point(|knot| knot[0] <= time).clamp(1, knots.len() - 1);
        let ([from, was], [to, will_be]) = (knots[after - 1], knots[after]);
        let due = samples(was + (will_be - was) * (time - from) / (to - from).max(1e-9));
        let correlation =
            |at: i64| (0..hop).step_by(4).map(|step| sample(at + step) * sample(next + step)).sum::<f32>();
        let best =
            (due - slack..=due + slack).step_by(2).map(|at| (correlation(at), at)).max_by(|a, b| a.0.total_cmp(&b.0));
        let chosen = best.map_or(due, |(_, at)| at);
        let fade = |step: i64| step as f32 / hop as f32;
        output
            .extend((0..hop).map(|step| sample(next + step) * (1.0 - fade(step)) + sample(chosen + step) * fade(step)));
        next = chosen + hop;
    }
    output
}
