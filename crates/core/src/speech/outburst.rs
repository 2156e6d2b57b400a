//! Laughs, sighs and other stage directions that show on the face: the feeling of each, and how it moves the head and jaw.

use super::Mood;
use crate::math::{Ease, Portable};
use std::f32::consts::TAU;

/// The pulses a second of a laugh or a sob.
const PULSE_RATE: f32 = 4.5;
/// The seconds over which an outburst sets in, and over which it dies away.
const FADES: [f32; 2] = [0.15, 0.45];

/// How the breath goes.
#[derive(Clone, Copy, Debug)]
enum Breath {
    /// In short pulses.
    Shaking,
    /// In, which moves the head the opposite way, and then slowly out.
    Heaving,
    /// In at once, and held.
    Caught,
}

/// A stage direction that shows on the face.
#[derive(Clone, Copy, Debug)]
pub struct Outburst {
    emotion: &'static str,
    intensity: f64,
    breath: Breath,
    /// The motion at its height.
    peak: OutburstMotion,
}

/// What an outburst does to the head and the jaw at one moment.
#[derive(Clone, Copy, Debug, Default)]
pub struct OutburstMotion {
    /// How far the head dips, in nods. It is negative when the head goes back.
    pub dip: f32,
    /// How far the mouth is open, from 0 to 1.
    pub open: f32,
}

/// Each outburst by how its word starts, with its emotion, that emotion's intensity, its breath, its dip and its opening.
const OUTBURSTS: [(&str, &str, f64, Breath, f32, f32); 7] = [
    ("laugh", "happy", 1.0, Breath::Shaking, -2.0, 0.6),
    ("chuckl", "happy", 0.7, Breath::Shaking, 0.8, 0.2),
    ("giggl", "happy", 0.8, Breath::Shaking, 1.2, 0.3),
    ("smil", "happy", 0.6, Breath::Caught, 0.0, 0.0),
    ("sigh", "sad", 0.7, Breath::Heaving, 3.0, 0.25),
    ("sob", "sad", 1.0, Breath::Shaking, 2.0, 0.2),
    ("gasp", "surprised", 1.0, Breath::Caught, -1.5, 0.45),
];

impl Outburst {
    /// The seconds for which one shows.
    pub(super) const LENGTH: f64 = 1.0;

    /// Finds the outburst that the words of a stage direction name.
    pub(super) fn named_in(direction: &str) -> Option<Self> {
        let direction = direction.to_lowercase();
        let is_named = |start: &str| direction.split(' ').any(|word| word.starts_with(start));
        let &(_, emotion, intensity, breath, dip, open) = OUTBURSTS.iter().find(|(start, ..)| is_named(start))?;
        Some(Self { emotion, intensity, breath, peak: OutburstMotion { dip, open } })
    }

    pub(super) fn mood(&self) -> Mood {
        Mood { emotion: self.emotion.into(), intensity: self.intensity }
    }

    /// Its motion `age` seconds after it starts, which is none before that or once it is over.
    pub(super) fn motion(&self, age: f64) -> OutburstMotion {
        let (age, length) = (age as f32, Self::LENGTH as f32);
        let strength = Ease::Smooth.apply(age / FADES[0]) * Ease::Smooth.apply((length - age) / FADES[1]);
        let course = match self.breath {
            Breath::Shaking => 0.7 - 0.3 * (TAU * PULSE_RATE * age).portable_cos(),
            Breath::Heaving => 1.4 * Ease::Smooth.apply((age / length - 0.2) / 0.45) - 0.4,
            Breath::Caught => 1.0,
        };
        OutburstMotion { dip: strength * course * self.peak.dip, open: strength * course.max(0.0) * self.peak.open }
    }
}
