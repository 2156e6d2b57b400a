//! Remembers when each voice plays. The simulation runs ahead of what is heard, so a voice can be gone from the scene
//! before its end is heard, or come and go between two frames. Times are seconds of simulation.

use indexmap::IndexMap;
use moonrig_core::speech::Voice;

/// How long a voice that played to its end is kept. A device that starts a short sound late still finishes it.
const LINGER: f64 = 0.25;

#[derive(Default)]
pub struct Soundtrack {
    spans: IndexMap<u64, Span>,
}

struct Span {
    voice: Voice,
    /// The scene time at which the voice's position was 0.
    start: f64,
    /// The scene time until which it is known to play.
    end: f64,
}

impl Soundtrack {
    /// Notes the voices at the end of a tick, and that each lasts through the next.
    pub fn note<'a>(&mut self, voices: impl Iterator<Item = &'a Voice>, time: f64, dt: f64) {
        for voice in voices {
            let linger = if voice.position + dt >= voice.sound.duration() { LINGER } else { 0.0 };
            let span = Span { voice: voice.clone(), start: time - voice.position, end: time + dt + linger };
            self.spans.insert(voice.id, span);
        }
    }

    /// The voices at `time`, forgetting those that are over. One that has yet to start has a negative position.
    pub fn at(&mut self, time: f64) -> Vec<Voice> {
        self.spans.retain(|_, span| span.end > time);
        let placed = |span: &Span| Voice { position: time - span.start, ..span.voice.clone() };
        let mut voices: Vec<Voice> = self.spans.values().map(placed).collect();
        // Only so many are mixed, and those that linger must not crowd out the rest.
        voices.sort_by_key(|voice| voice.position > voice.sound.duration());
        voices
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use moonrig_core::speech::SoundBuilder;
    use std::sync::Arc;

    fn voice(id: u64, milliseconds: usize, position: f64) -> Voice {
        let mut sound = SoundBuilder::new(8000, 1).unwrap();
        sound.extend(&vec![0.0; 8 * milliseconds]).unwrap();
        Voice { position, ..Voice::new(id, Arc::new(sound.finish().unwrap())) }
    }

    #[test]
    fn a_voice_is_heard_until_the_moment_that_it_left_the_scene() {
        // Both start at 1 s and are gone after the next tick: a click that ends, and a line that is cut off.
        let mut soundtrack = Soundtrack::default();
        soundtrack.note([voice(1, 30, 0.02), voice(2, 900, 0.02)].iter(), 1.02, 0.02);
        soundtrack.note([].iter(), 1.04, 0.02);
        let mut heard = |time| -> Vec<_> {
            soundtrack.at(time).iter().map(|voice| (voice.id, (voice.position * 1e3).round() as i32)).collect()
        };
        assert_eq!(heard(0.9), [(1, -100), (2, -100)]);
        assert_eq!(heard(1.035), [(2, 35), (1, 35)]);
        assert_eq!(heard(1.1), [(1, 100)]);
        assert_eq!(heard(1.3), []);
    }
}
