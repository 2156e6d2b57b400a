//! Tells an instrument that sounds like a voice from a voice.
//!
//! The network may take a flute or a synthesiser for a held vowel, but is never sure of it. It is sure of nearly every
//! phrase that is spoken or sung, even in noise or over music.

use super::decode::Span;
use super::network::LogProbs;
use super::phone::Phone;
use std::ops::Range;

/// The network is sure of a voice where the log probability of silence is below this, which is 2.5%.
const SURE: f32 = -3.7;
/// A doubtful phrase is a voice if it is within this many frames of one that is sure, as a breath or a grunt is.
const COMPANY: usize = 150;
/// A sound of no more frames than this may be one cry or one note, and is given the benefit of the doubt.
const LONGEST_CRY: usize = 300;

/// Silences each phrase that is neither surely a voice nor near one that is.
pub fn without_music(mut spans: Vec<Span>, log_probs: &[LogProbs]) -> Vec<Span> {
    if log_probs.len() <= LONGEST_CRY {
        return spans;
    }
    let is_voiced = |span: &Span| span.0 != Phone::SILENCE;
    let are_together = |a: &Span, b: &Span| is_voiced(a) == is_voiced(b);
    let frames_of = |phrase: &[Span]| phrase[0].1.start..phrase[phrase.len() - 1].1.end;
    let is_sure = |frames: &Range<usize>| {
        let sure = log_probs[frames.clone()].iter().filter(|frame| frame[Phone::SILENCE.index()] < SURE);
        2 * sure.count() >= frames.len()
    };
    let voices: Vec<Range<usize>> = spans.chunk_by(are_together).map(frames_of).filter(is_sure).collect();
    for phrase in spans.chunk_by_mut(are_together) {
        let frames = frames_of(phrase);
        let nearest = voices.get(voices.partition_point(|voice| voice.end + COMPANY <= frames.start));
        if nearest.is_none_or(|voice| voice.start >= frames.end + COMPANY) {
            for (phone, _) in phrase {
                *phone = Phone::SILENCE;
            }
        }
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::decode::decode;
    use crate::speech::phone::PHONES;

    /// Lists the starts of the vowels that are kept. Each part is the log probability of silence, and a count of frames.
    fn vowels_in(parts: &[(f32, usize)]) -> Vec<usize> {
        let frames = parts.iter().flat_map(|&(silence, count)| {
            let mut frame = [-12.0; PHONES];
            frame[Phone::SILENCE.index()] = silence;
            frame[Phone::named("AA").unwrap().index()] = if silence < -1.0 { 0.0 } else { -12.0 };
            std::iter::repeat_n(frame, count)
        });
        let frames: Vec<LogProbs> = frames.collect();
        let spans = without_music(decode(&frames, 0..frames.len()), &frames);
        spans.iter().filter(|span| span.0 != Phone::SILENCE).map(|span| span.1.start).collect()
    }

    #[test]
    fn a_doubtful_note_is_kept_only_beside_a_voice_or_alone_in_a_short_sound() {
        let (note, voice, rest) = ((-2.0, 100), (-8.0, 100), (0.0, 100));
        assert_eq!(vowels_in(&[note, rest, note, rest]), [0; 0]);
        assert_eq!(vowels_in(&[note, rest, note, rest, voice, rest, note, rest, note]), [200, 400, 600]);
        assert_eq!(vowels_in(&[rest, note, rest]), [100]);
    }
}
