//! A line that has only its text so far: how long it will take, and what the mouth will do.
//!
//! The timing is our own, so that a scene runs the same on every machine. A synthetic voice is stretched to fit it.

use super::cues::{Cue, Cues};
use super::hearing::hear_words;
use super::phone::Viseme;
use super::words::{Word, words};
use super::{Sound, SoundBuilder};
use crate::error::{Result, bail};

/// Seconds of rest at either end, as a trimmed recording has.
const MARGIN: f64 = 0.12;
/// Seconds that a line of only directions or punctuation lasts.
const WORDLESS: f64 = 1.0;
/// How much longer the last sounds before a pause are held.
const DRAWN_OUT: f64 = 1.45;
/// Seconds: a grain of the stretched voice, and how far it may shift to keep in phase with the last.
const GRAIN: f64 = 0.024;
const SLACK: f64 = 0.005;

pub struct PlaceholderLine {
    pub cues: Cues,
    words: Vec<Word>,
    /// Seconds: where each word starts and ends.
    times: Vec<[f64; 2]>,
}

impl PlaceholderLine {
    pub fn new(text: &str) -> Result<Self> {
        let (words, mut cues, mut times, mut time) = (words(text), Vec::new(), Vec::new(), MARGIN);
        if text.trim().is_empty() {
            bail!("the text has no words to say");
        }
        if words.is_empty() {
            return Ok(Self { cues: Cues::new([Cue::new(0.0, WORDLESS, Viseme::Sil)]), words, times });
        }
        for (index, word) in words.iter().enumerate() {
            let (start, way, is_last) = (time, &word.ways[0], index + 1 == words.len());
            for (left, phone) in (0..way.len()).rev().zip(way) {
                let end = time
                    + phone.usual_seconds() * if left < 2 && (is_last || word.pause > 0.0) { DRAWN_OUT } else { 1.0 };
                cues.push(Cue::of_phone(std::mem::replace(&mut time, end), end, *phone));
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

    /// Just the words that are said, for a synthesiser, which would read signs and directions its own way.
    pub fn script(&self) -> String {
        let mark = |word: &Word| if word.pause > 0.0 { ", " } else { " " };
        self.words.iter().flat_map(|word| [word.spelling.as_str(), mark(word)]).collect()
    }

    /// The line as a sound: `voice` with each word moved to its planned time, or else silence.
    pub fn sound(self, voice: Option<&Sound>) -> Result<Sound> {
        let (Some(voice), false) = (voice, self.words.is_empty()) else { return Sound::silent(self.cues) };
        let heard = hear_words(voice, Some(&self.words)).words;
        let pairs = self.times.as_flattened().iter().zip(heard.as_flattened()).map(|(to, from)| [*to, *from]);
        let knots: Vec<[f64; 2]> =
            [[0.0; 2]].into_iter().chain(pairs).chain([[self.cues.duration(), voice.duration()]]).collect();
        let mut sound = SoundBuilder::new(voice.rate() as u32, 1)?;
        sound.extend(&stretched(voice, &knots))?;
        Ok(sound.finish()?.following(self.cues))
    }
}

/// Overlaps grains that are each shifted to match the last, which keeps the pitch. A knot pairs a new time with an old.
fn stretched(voice: &Sound, knots: &[[f64; 2]]) -> Vec<f32> {
    let samples = |seconds: f64| (seconds * voice.rate()) as i64;
    let (hop, slack, sample) = (samples(GRAIN / 2.0).max(1), samples(SLACK), |at: i64| voice.frame(at)[0]);
    let (mut output, mut next) = (Vec::new(), 0);
    for start in (0..samples(knots[knots.len() - 1][0])).step_by(hop as usize) {
        let time = start as f64 / voice.rate();
        let after = knots.partition_point(|knot| knot[0] <= time).clamp(1, knots.len() - 1);
        let ([from, was], [to, will_be]) = (knots[after - 1], knots[after]);
        let due = samples(was + (will_be - was) * (time - from) / (to - from).max(1e-9));
        let likeness = |at: i64| (0..hop).step_by(4).map(|step| sample(at + step) * sample(next + step)).sum::<f32>();
        let best =
            (due - slack..=due + slack).step_by(2).map(|at| (likeness(at), at)).max_by(|a, b| a.0.total_cmp(&b.0));
        let chosen = best.map_or(due, |(_, at)| at);
        let share = |step: i64| step as f32 / hop as f32;
        output.extend(
            (0..hop).map(|step| sample(next + step) * (1.0 - share(step)) + sample(chosen + step) * share(step)),
        );
        next = chosen + hop;
    }
    output
}
