//! Times a transcript's phones against the recogniser's odds.
//!
//! Only the places near the best are followed, so time and memory grow with the sound's length alone.

use super::decode::{SHORTEST, Span, decode};
use super::network::Odds;
use super::phone::Phone;
use super::words::Word;
use smallvec::{SmallVec, smallvec};
use std::ops::Range;

/// In log odds under the frame's best phone. The most that one frame can cost, so that a cough derails nothing.
const WORST: f32 = 10.0;
/// Likewise: what a frame costs as a word that no dictionary has, and as speech that the transcript leaves out.
const UNKNOWN_WORD: f32 = 1.2;
const UNWRITTEN: f32 = 4.5;
/// Likewise, a frame on average: a word that costs more was not what was said.
const MISFIT: f32 = 3.5;
/// The same over a whole line, in which some wrong words fit by chance. Right lines cost about 0.5, and wrong ones 3.
const LINE_MISFIT: f32 = 2.0;
/// The price of a pause between words.
const PAUSE: f32 = 2.0;
/// Places that trail the best by more are given up, and so are those past the widest span.
const BEAM: f32 = 250.0;
const WIDEST: usize = 2000;
/// With a greater share of the speech outside its words, a transcript is of something else.
const MOST_MISFITS: f32 = 0.4;

/// What one word, or the pause before it, was heard as.
pub struct Aligned {
    pub word: Option<usize>,
    /// False where the phones come from the sound alone.
    pub is_as_written: bool,
    pub spans: Vec<Span>,
}

/// One frame's worth of a phone. The last of a phone can be stayed in.
struct Place {
    /// None matches any speech.
    phone: Option<Phone>,
    word: Option<u32>,
    begins_phone: bool,
    can_stay: bool,
    /// The places that lead here.
    from: SmallVec<[u32; 4]>,
}

/// None if the words are not what the sound says.
pub fn align(odds: &[Odds], words: &[Word]) -> Option<Vec<Aligned>> {
    if words.len() * SHORTEST > odds.len() {
        return None;
    }
    let (places, ends) = lay_out(words);
    let path = best_path(odds, &places, &ends).filter(|path| mean_cost(path, &places, odds) < LINE_MISFIT)?;
    let (mut aligned, mut first, mut misfits) = (Vec::new(), 0, 0);
    for run in path.chunk_by(|a, b| places[*a].word == places[*b].word) {
        let (frames, place) = (first..first + run.len(), &places[run[0]]);
        first = frames.end;
        let costs =
            || run.iter().zip(&odds[frames.clone()]).map(|(place, odds)| places[*place].cost(odds, best_of(odds)));
        let is_as_written = match place.word {
            Some(_) => place.phone.is_some() && costs().sum::<f32>() < MISFIT * run.len() as f32,
            None => costs().filter(|cost| *cost >= UNWRITTEN).count() < 3 * SHORTEST,
        };
        let spans = if is_as_written { spans_of(run, &places, frames.start) } else { decode(odds, frames) };
        misfits += if is_as_written { 0 } else { speech_in(&spans) };
        aligned.push(Aligned { word: place.word.map(|word| word as usize), is_as_written, spans });
    }
    let speech: usize = aligned.iter().map(|own| speech_in(&own.spans)).sum();
    // A line that is little more than an unknown name has nothing wrong with it.
    let unknown = aligned.iter().filter(|own| !own.is_as_written && own.word.is_some_and(|word| !words[word].is_known));
    let excused: usize = unknown.map(|own| speech_in(&own.spans).min(100)).sum();
    let is_foreign = words.len() > 4 && 2 * words.iter().filter(|word| !word.is_known).count() > words.len();
    let misfits = if is_foreign { misfits } else { misfits - excused };
    (speech > 0 && (misfits as f32) < MOST_MISFITS * speech as f32).then_some(aligned)
}

/// Over the frames of the phones that are written.
fn mean_cost(path: &[usize], places: &[Place], odds: &[Odds]) -> f32 {
    let frames = path.iter().map(|place| &places[*place]).zip(odds);
    let written = frames.filter(|(place, _)| place.word.is_some() && place.phone.is_some());
    let (sum, count) =
        written.fold((0.0, 0), |(sum, count), (place, odds)| (sum + place.cost(odds, best_of(odds)), count + 1));
    sum / count.max(1) as f32
}

fn speech_in(spans: &[Span]) -> usize {
    spans.iter().filter(|(phone, _)| *phone != Phone::SILENCE).map(|(_, frames)| frames.len()).sum()
}

fn spans_of(run: &[usize], places: &[Place], mut first: usize) -> Vec<Span> {
    let span = |frames: &[usize]| {
        first += frames.len();
        (places[frames[0]].phone.unwrap_or(Phone::SILENCE), first - frames.len()..first)
    };
    run.chunk_by(|a, b| a == b || !places[*b].begins_phone).map(span).collect()
}

fn best_of(odds: &Odds) -> f32 {
    odds.iter().copied().fold(f32::MIN, f32::max)
}

impl Place {
    fn cost(&self, odds: &Odds, best: f32) -> f32 {
        let under = |phone: Phone| (best - odds[phone.index()]).min(WORST);
        match self.phone {
            Some(Phone::SILENCE) => under(Phone::SILENCE).min(UNWRITTEN),
            Some(phone) => under(phone),
            None if under(Phone::SILENCE) == 0.0 => UNWRITTEN,
            None => UNKNOWN_WORD,
        }
    }
}

/// Each way to say each word, with a pause that can be skipped around each. Also gives the places that can come last.
fn lay_out(words: &[Word]) -> (Vec<Place>, SmallVec<[u32; 4]>) {
    let mut places: Vec<Place> = Vec::new();
    let mut chain = |phones: &mut dyn Iterator<Item = Option<Phone>>, word: Option<u32>, from: &SmallVec<[u32; 4]>| {
        let mut from = from.clone();
        for (phone, step) in phones.flat_map(|phone| (0..SHORTEST).map(move |step| (phone, step))) {
            let from = std::mem::replace(&mut from, smallvec![places.len() as u32]);
            places.push(Place { phone, word, begins_phone: step == 0, can_stay: step == SHORTEST - 1, from });
        }
        places.len() as u32 - 1
    };
    let silence = || std::iter::once(Some(Phone::SILENCE));
    let mut ends = smallvec![chain(&mut silence(), None, &SmallVec::new())];
    for (index, word) in (0..).zip(words) {
        let ways = word.ways.iter().map(|way| chain(&mut way.iter().copied().map(Some), Some(index), &ends));
        let mut next: SmallVec<[u32; 4]> = ways.collect();
        if !word.is_known {
            next.push(chain(&mut std::iter::repeat_n(None, word.ways[0].len().div_ceil(2)), Some(index), &ends));
        }
        next.push(chain(&mut silence(), None, &next));
        ends = next;
    }
    (places, ends)
}

/// The place of each frame, by Viterbi's method.
fn best_path(odds: &[Odds], places: &[Place], ends: &[u32]) -> Option<Vec<usize>> {
    const STAYED: u8 = u8::MAX;
    // How far each place, or any before it, leads.
    let mut leads_to: Vec<usize> = (0..places.len()).collect();
    for (index, place) in places.iter().enumerate() {
        place.from.iter().for_each(|from| leads_to[*from as usize] = index);
    }
    (1..places.len()).for_each(|index| leads_to[index] = leads_to[index].max(leads_to[index - 1]));
    // A line may start at once, so the first pause is over before the first frame.
    let (mut live, mut scores, mut next): (Range<usize>, _, _) = (SHORTEST - 1..SHORTEST, vec![0.0], Vec::new());
    // For each frame, its first place and where its choices start.
    let (mut frames, mut choices) = (Vec::with_capacity(odds.len()), Vec::<u8>::new());
    for odds in odds {
        let score_of = |place: usize| if live.contains(&place) { scores[place - live.start] } else { f32::MIN };
        let (reach, best) = (live.start..=leads_to[live.end - 1], best_of(odds));
        frames.push((live.start, choices.len()));
        next.clear();
        for (index, place) in reach.clone().zip(&places[reach]) {
            let price = if place.begins_phone && place.word.is_none() { PAUSE } else { 0.0 };
            let staying = (if place.can_stay { score_of(index) } else { f32::MIN }, STAYED);
            let entering = place.from.iter().zip(0..).map(|(from, choice)| (score_of(*from as usize) - price, choice));
            let (score, choice) = entering.fold(staying, |best, own| if own.0 > best.0 { own } else { best });
            next.push(score - place.cost(odds, best));
            choices.push(choice);
        }
        let top = (0..next.len()).max_by(|a, b| next[*a].total_cmp(&next[*b]))?;
        let is_near = |index: &usize| next[*index] > next[top] - BEAM && index.abs_diff(top) < WIDEST / 2;
        let kept = (0..next.len()).find(is_near)?..(0..next.len()).rfind(is_near)? + 1;
        scores = next[kept.clone()].iter().map(|score| score - next[top]).collect();
        live = live.start + kept.start..live.start + kept.end;
    }
    let reached =
        ends.iter().map(|end| *end as usize).filter(|end| live.contains(end) && scores[end - live.start] > -1e9);
    let mut place = reached.max_by(|a, b| scores[a - live.start].total_cmp(&scores[b - live.start]))?;
    let mut path = vec![0; odds.len()];
    for (own, (first, start)) in path.iter_mut().zip(frames).rev() {
        *own = place;
        place =
            places[place].from.get(usize::from(choices[start + place - first])).map_or(place, |from| *from as usize);
    }
    Some(path)
}
