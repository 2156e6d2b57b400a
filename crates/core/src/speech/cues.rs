//! A line as timed mouth shapes, whether they were heard, planned from text or read from a file.

use super::phone::{Phone, Viseme};
use std::sync::Arc;

/// Seconds. A cue that a correction cuts shorter than this is dropped.
const SLIVER: f64 = 0.015;

#[derive(Clone, Debug, PartialEq)]
pub struct Cue {
    /// Seconds.
    pub start: f64,
    pub end: f64,
    pub viseme: Viseme,
    /// In ARPAbet if we made it. A file may name that of any language.
    pub phoneme: Option<Arc<str>>,
    /// From 0 to 1.
    pub open: f32,
    /// The shape that it turns into toward its end.
    pub glide: Option<Viseme>,
}

impl Cue {
    pub fn new(start: f64, end: f64, viseme: Viseme) -> Self {
        Self { start, end, viseme, phoneme: None, open: viseme.openness(), glide: None }
    }

    pub fn of_phone(start: f64, end: f64, phone: Phone) -> Self {
        let phoneme = (phone != Phone::SILENCE).then(|| phone.name().into());
        Self { start, end, viseme: phone.viseme(), phoneme, open: phone.openness(), glide: phone.glide() }
    }
}

/// In order, from time 0 and with no gaps. After the last, the mouth is at rest.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cues(Vec<Cue>);

impl Cues {
    /// From cues in order that do not overlap. Gaps become rests, and an "h" takes the shape that follows it.
    pub fn new(given: impl IntoIterator<Item = Cue>) -> Self {
        let mut cues: Vec<Cue> = Vec::new();
        for cue in given.into_iter().filter(|cue| cue.end > cue.start) {
            let end = cues.last().map_or(0.0, |last| last.end);
            let gap = (cue.start > end + 1e-6).then(|| Cue::new(end, cue.start, Viseme::Sil));
            for cue in gap.into_iter().chain([cue]) {
                match cues.last_mut() {
                    Some(last)
                        if last.viseme == Viseme::Sil && cue.viseme == Viseme::Sil && last.phoneme == cue.phoneme =>
                    {
                        last.end = cue.end
                    }
                    _ => cues.push(cue),
                }
            }
        }
        for at in (1..cues.len()).rev() {
            if cues[at - 1].phoneme.as_deref() == Some(Phone::BREATH.name()) && !cues[at].viseme.is_closure() {
                (cues[at - 1].viseme, cues[at - 1].open) = (cues[at].viseme, cues[at].open);
            }
        }
        Self(cues)
    }

    pub fn list(&self) -> &[Cue] {
        &self.0
    }

    /// Seconds.
    pub fn duration(&self) -> f64 {
        self.0.last().map_or(0.0, |last| last.end)
    }

    /// The index of the first cue that ends after `time`.
    pub fn index_at(&self, time: f64) -> usize {
        self.0.partition_point(|cue| cue.end <= time)
    }

    pub fn at(&self, time: f64) -> Option<&Cue> {
        self.0.get(self.index_at(time)).filter(|cue| cue.start <= time)
    }

    pub fn viseme_at(&self, time: f64) -> Viseme {
        self.at(time).map_or(Viseme::Sil, |cue| cue.viseme)
    }

    /// With each of `corrections`, which are in order and apart, in place of what it covers.
    pub fn corrected(&self, corrections: &[Cue]) -> Self {
        let (mut cues, mut from) = (Vec::new(), 0.0);
        for correction in corrections.iter().map(Some).chain([None]) {
            let to = correction.map_or(f64::INFINITY, |correction| correction.start);
            let between = self.0[self.index_at(from)..].iter().take_while(|cue| cue.start < to);
            let mut kept: Vec<Cue> =
                between.map(|cue| Cue { start: cue.start.max(from), end: cue.end.min(to), ..cue.clone() }).collect();
            // Its neighbour takes a sliver's time, so that no rest flashes there.
            if let [.., before, sliver] = &mut kept[..]
                && sliver.end - sliver.start < SLIVER
            {
                (before.end, sliver.start) = (sliver.end, sliver.end);
            }
            if let [sliver, after, ..] = &mut kept[..]
                && sliver.end - sliver.start < SLIVER
            {
                (after.start, sliver.end) = (sliver.start, sliver.start);
            }
            cues.extend(kept.into_iter().chain(correction.cloned()));
            from = correction.map_or(from, |correction| correction.end);
        }
        Self::new(cues)
    }
}
