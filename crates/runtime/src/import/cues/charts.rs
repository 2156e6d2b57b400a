//! Other tools' mouth charts, to and from our visemes.

use moonrig_core::speech::Viseme::*;
use moonrig_core::speech::{Cue, Viseme};

/// Rhubarb's letter, the name in Preston Blair's chart that Papagayo uses, and the viseme that both read as.
#[rustfmt::skip]
const SHAPES: [(&str, &str, Viseme); 10] = [
    ("X", "rest", Sil), ("A", "MBP", Pp), ("B", "etc", Ss), ("C", "E", E), ("D", "AI", Aa), ("E", "O", Oh), ("F", "U", Ou),
    ("G", "FV", Ff), ("H", "L", Nn), ("F", "WQ", Ou),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Chart {
    Rhubarb,
    Blair,
}

impl Chart {
    pub fn names(self) -> impl Iterator<Item = (&'static str, Viseme)> {
        SHAPES
            .into_iter()
            .map(move |(letter, name, viseme)| (if self == Self::Rhubarb { letter } else { name }, viseme))
    }

    pub fn viseme(self, name: &str) -> Option<Viseme> {
        self.names().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, viseme)| viseme)
    }

    pub fn name(self, cue: &Cue) -> &'static str {
        let shown = match cue.viseme {
            Nn if cue.phoneme.as_deref().is_none_or(|phoneme| phoneme == "L") => Nn,
            Th | Dd | Kk | Ch | Nn | Ih => Ss,
            Aa if cue.open < 0.7 => E,
            Rr => Oh,
            own => own,
        };
        self.names().find(|(_, viseme)| *viseme == shown).map_or("", |(name, _)| name)
    }
}
