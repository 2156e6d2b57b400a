//! Forced alignment: times a transcript's phones against the recogniser's log probabilities.
//!
//! The transcript becomes a left-to-right hidden Markov model, and a Viterbi beam search finds its best path. Only the
//! states near the best are followed, so time and memory grow with the sound's length alone. A cost is the log
//! probability by which a phone trails its frame's best.

use super::decode::{MIN_PHONE_FRAMES, Span, decode};
use super::network::LogProbs;
use super::phone::Phone;
use super::words::Word;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// The most that one frame can cost, so that a cough derails nothing.
const MAX_FRAME_COST: f32 = 10.0;
/// The cost of a frame of a word that the dictionary lacks.
const UNKNOWN_WORD_COST: f32 = 1.2;
/// The cost of a frame of speech that the transcript leaves out.
const UNWRITTEN_COST: f32 = 4.5;
/// A word whose frames cost more than this on average is not what was said.
const MAX_WORD_COST: f32 = 3.5;
/// A line whose frames cost more than this on average is not what was said. Some wrong words fit by chance: right lines
/// cost about 0.5, and wrong ones 3.
const MAX_LINE_COST: f32 = 2.0;
/// The same for another language, where each sound may be heard as several phones, so that wrong words cost only about 2.
const MAX_FOREIGN_LINE_COST: f32 = 1.5;
/// The cost of starting a pause between words.
const PAUSE_COST: f32 = 2.0;
/// States whose score trails the best by more than this are pruned.
const BEAM: f32 = 250.0;
/// The most states that are followed at once, centred on the best.
const MAX_LIVE_STATES: usize = 2000;
/// A transcript is of something else if a greater fraction of the speech than this lies outside its words.
const MAX_MISMATCH: f32 = 0.4;

/// The phones that one word, or one pause between words, was aligned to.
pub struct Aligned {
    /// The word's index in the transcript, or `None` for a pause.
    pub word: Option<usize>,
    /// Whether the phones are the transcript's. If not, they were decoded from the sound alone.
    pub is_as_written: bool,
    pub spans: Vec<Span>,
}

/// A state of the hidden Markov model: one frame's worth of a phone.
struct State {
    /// The phone to match. `None` matches any speech.
    phone: Option<Phone>,
    /// A bit for each other phone that matches as well, as several do for a sound of another language.
    heard_as: u64,
    word: Option<u32>,
    begins_phone: bool,
    /// Whether the state loops to itself, as the last of each phone does.
    can_stay: bool,
    /// The states that lead to this one.
    from: SmallVec<[u32; 4]>,
}

/// Aligns `words` to the frames. Returns `None` if the words are not what the sound says.
pub fn align(log_probs: &[LogProbs], words: &[Word]) -> Option<Vec<Aligned>> {
    if words.len() * MIN_PHONE_FRAMES > log_probs.len() {
        return None;
    }
    let (states, ends) = build_states(words);
    let max_cost = if states.iter().any(|state| state.heard_as != 0) { MAX_FOREIGN_LINE_COST } else { MAX_LINE_COST };
    let path = best_path(log_probs, &states, &ends).filter(|path| mean_cost(path, &states, log_probs) < max_cost)?;
    let mut aligned = Vec::new();
    let mut first = 0;
    let mut mismatched = 0;
    for run in path.chunk_by(|a, b| states[*a].word == states[*b].word) {
        let frames = first..first + run.len();
        let state = &states[run[0]];
        first = frames.end;
        let costs = || {
            run.iter()
                .zip(&log_probs[frames.clone()])
                .map(|(state, log_probs)| states[*state].cost(log_probs, best_of(log_probs)))
        };
        let is_as_written = match state.word {
            // The recogniser is a poor judge of one word in another language.
            Some(_) if state.heard_as != 0 => true,
            Some(_) => state.phone.is_some() && costs().sum::<f32>() < MAX_WORD_COST * run.len() as f32,
            None => costs().filter(|cost| *cost >= UNWRITTEN_COST).count() < 3 * MIN_PHONE_FRAMES,
        };
        let spans = if is_as_written { spans_of(run, &states, frames.start) } else { decode(log_probs, frames) };
        mismatched += if is_as_written { 0 } else { speech_frames(&spans) };
        aligned.push(Aligned { word: state.word.map(|word| word as usize), is_as_written, spans });
    }
    let speech: usize = aligned.iter().map(|segment| speech_frames(&segment.spans)).sum();
    // A line that is little more than an unknown name has nothing wrong with it.
    let unknown = aligned
        .iter()
        .filter(|segment| !segment.is_as_written && segment.word.is_some_and(|word| !words[word].is_known));
    let excused: usize = unknown.map(|segment| speech_frames(&segment.spans).min(100)).sum();
    let is_foreign = words.len() > 4 && 2 * words.iter().filter(|word| !word.is_known).count() > words.len();
    let mismatched = if is_foreign { mismatched } else { mismatched - excused };
    (speech > 0 && (mismatched as f32) < MAX_MISMATCH * speech as f32).then_some(aligned)
}

/// The mean cost of the frames on `path` that match a phone of the transcript.
fn mean_cost(path: &[usize], states: &[State], log_probs: &[LogProbs]) -> f32 {
    let frames = path.iter().map(|state| &states[*state]).zip(log_probs);
    let written = frames.filter(|(state, _)| state.word.is_some() && state.phone.is_some());
    let (sum, count) = written.fold((0.0, 0), |(sum, count), (state, log_probs)| {
        (sum + state.cost(log_probs, best_of(log_probs)), count + 1)
    });
    sum / count.max(1) as f32
}

/// Counts the frames that are not silence.
fn speech_frames(spans: &[Span]) -> usize {
    spans.iter().filter(|(phone, _)| *phone != Phone::SILENCE).map(|(_, frames)| frames.len()).sum()
}

/// Groups a run of states, which starts at frame `first`, into phones.
fn spans_of(run: &[usize], states: &[State], mut first: usize) -> Vec<Span> {
    let span = |frames: &[usize]| {
        first += frames.len();
        (states[frames[0]].phone.unwrap_or(Phone::SILENCE), first - frames.len()..first)
    };
    run.chunk_by(|a, b| a == b || !states[*b].begins_phone).map(span).collect()
}

fn best_of(log_probs: &LogProbs) -> f32 {
    log_probs.iter().copied().fold(f32::MIN, f32::max)
}

impl State {
    fn cost(&self, log_probs: &LogProbs, best: f32) -> f32 {
        let under = |phone: Phone| (best - log_probs[phone.index()]).min(MAX_FRAME_COST);
        match self.phone {
            Some(Phone::SILENCE) => under(Phone::SILENCE).min(UNWRITTEN_COST),
            Some(phone) if self.heard_as == 0 => under(phone),
            Some(_) => Phone::all()
                .filter(|phone| self.heard_as >> phone.index() & 1 == 1)
                .map(under)
                .fold(MAX_FRAME_COST, f32::min),
            None if under(Phone::SILENCE) == 0.0 => UNWRITTEN_COST,
            None => UNKNOWN_WORD_COST,
        }
    }
}

/// Builds the model: each pronunciation of each word, with an optional pause around each word. Also returns the states
/// in which the line may end.
fn build_states(words: &[Word]) -> (Vec<State>, SmallVec<[u32; 4]>) {
    let mut states: Vec<State> = Vec::new();
    let mut chain = |phones: &mut dyn Iterator<Item = Option<Phone>>, word: Option<u32>, from: &SmallVec<[u32; 4]>| {
        let mut from = from.clone();
        let segments = word.map_or(&[][..], |word| &words[word as usize].segments);
        for ((index, phone), step) in
            phones.enumerate().flat_map(|phone| (0..MIN_PHONE_FRAMES).map(move |step| (phone, step)))
        {
            let heard_as = segments.get(index).map_or(0, |segment| segment.heard_as);
            let from = std::mem::replace(&mut from, smallvec![states.len() as u32]);
            states.push(State {
                phone,
                heard_as,
                word,
                begins_phone: step == 0,
                can_stay: step == MIN_PHONE_FRAMES - 1,
                from,
            });
        }
        states.len() as u32 - 1
    };
    let silence = || std::iter::once(Some(Phone::SILENCE));
    let mut ends = smallvec![chain(&mut silence(), None, &SmallVec::new())];
    for (index, word) in (0..).zip(words) {
        let pronunciations =
            word.pronunciations.iter().map(|phones| chain(&mut phones.iter().copied().map(Some), Some(index), &ends));
        let mut next: SmallVec<[u32; 4]> = pronunciations.collect();
        if !word.is_known {
            next.push(chain(
                &mut std::iter::repeat_n(None, word.pronunciations[0].len().div_ceil(2)),
                Some(index),
                &ends,
            ));
        }
        next.push(chain(&mut silence(), None, &next));
        ends = next;
    }
    (states, ends)
}

/// Finds the state of each frame by Viterbi beam search. Returns `None` if no path reaches one of `ends`.
fn best_path(log_probs: &[LogProbs], states: &[State], ends: &[u32]) -> Option<Vec<usize>> {
    const STAYED: u8 = u8::MAX;
    // This holds the furthest state that each state, or any before it, leads to.
    let mut leads_to: Vec<usize> = (0..states.len()).collect();
    for (index, state) in states.iter().enumerate() {
        for &from in &state.from {
            leads_to[from as usize] = index;
        }
    }
    for index in 1..states.len() {
        leads_to[index] = leads_to[index].max(leads_to[index - 1]);
    }
    // A line may start at once, so the first pause is over before the first frame.
    let mut live: Range<usize> = MIN_PHONE_FRAMES - 1..MIN_PHONE_FRAMES;
    let mut scores = vec![0.0];
    let mut next = Vec::new();
    // Each frame records its first live state, and where its back pointers start in `choices`.
    let mut frames = Vec::with_capacity(log_probs.len());
    let mut choices = Vec::<u8>::new();
    for log_probs in log_probs {
        let score_of = |state: usize| if live.contains(&state) { scores[state - live.start] } else { f32::MIN };
        let reach = live.start..=leads_to[live.end - 1];
        let best = best_of(log_probs);
        frames.push((live.start, choices.len()));
        next.clear();
        for (index, state) in reach.clone().zip(&states[reach]) {
            let entry_cost = if state.begins_phone && state.word.is_none() { PAUSE_COST } else { 0.0 };
            let staying = (if state.can_stay { score_of(index) } else { f32::MIN }, STAYED);
            let entering =
                state.from.iter().zip(0..).map(|(from, choice)| (score_of(*from as usize) - entry_cost, choice));
            let (score, choice) = entering.fold(staying, |best, other| if other.0 > best.0 { other } else { best });
            next.push(score - state.cost(log_probs, best));
            choices.push(choice);
        }
        let top = (0..next.len()).max_by(|a, b| next[*a].total_cmp(&next[*b]))?;
        let is_near = |index: &usize| next[*index] > next[top] - BEAM && index.abs_diff(top) < MAX_LIVE_STATES / 2;
        let kept = (0..next.len()).find(is_near)?..(0..next.len()).rfind(is_near)? + 1;
        scores = next[kept.clone()].iter().map(|score| score - next[top]).collect();
        live = live.start + kept.start..live.start + kept.end;
    }
    let reached =
        ends.iter().map(|end| *end as usize).filter(|end| live.contains(end) && scores[end - live.start] > -1e9);
    let mut state = reached.max_by(|a, b| scores[a - live.start].total_cmp(&scores[b - live.start]))?;
    let mut path = vec![0; log_probs.len()];
    for (slot, (first, start)) in path.iter_mut().zip(frames).rev() {
        *slot = state;
        state =
            states[state].from.get(usize::from(choices[start + state - first])).map_or(state, |from| *from as usize);
    }
    Some(path)
}
