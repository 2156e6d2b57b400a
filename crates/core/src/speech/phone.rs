//! The fifteen mouth shapes, and the sounds of English that the recogniser tells apart.

/// Oculus's set, in its order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Viseme {
    #[default]
    Sil,
    Pp,
    Ff,
    Th,
    Dd,
    Kk,
    Ch,
    Ss,
    Nn,
    Rr,
    Aa,
    E,
    Ih,
    Oh,
    Ou,
}

use Viseme::*;

pub const VISEMES: usize = 15;

impl Viseme {
    #[rustfmt::skip]
    pub const NAMES: [(&str, Viseme); VISEMES] = [
        ("sil", Sil), ("PP", Pp), ("FF", Ff), ("TH", Th), ("DD", Dd), ("kk", Kk), ("CH", Ch), ("SS", Ss), ("nn", Nn),
        ("RR", Rr), ("aa", Aa), ("E", E), ("ih", Ih), ("oh", Oh), ("ou", Ou),
    ];

    pub fn all() -> [Self; VISEMES] {
        Self::NAMES.map(|(_, viseme)| viseme)
    }

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// In any case of letters.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, viseme)| *viseme)
    }

    /// How far the mouth is open when it shows in full, from 0 to 1.
    pub fn openness(self) -> f32 {
        [0.0, 0.0, 0.1, 0.2, 0.2, 0.3, 0.15, 0.15, 0.25, 0.3, 0.9, 0.65, 0.4, 0.65, 0.3][self as usize]
    }

    /// The lips meet each other or the teeth. The eye catches it at once when they don't.
    pub fn is_closure(self) -> bool {
        matches!(self, Pp | Ff)
    }

    pub fn is_rounded(self) -> bool {
        matches!(self, Oh | Ou)
    }

    pub fn is_vowel(self) -> bool {
        matches!(self, Aa | E | Ih | Oh | Ou)
    }

    /// Only the tongue makes it, so the lips are free to keep their neighbours' shape.
    pub fn is_hidden(self) -> bool {
        matches!(self, Dd | Kk | Nn)
    }

    /// The shapes that can stand in for it, best first.
    pub fn stand_ins(self) -> &'static [Self] {
        match self {
            Sil => &[Pp],
            Pp => &[Sil],
            Ff => &[Pp, Ss, Sil],
            Th | Nn => &[Dd, Nn, Ss, Kk, Ih, E, Aa],
            Dd | Kk | Ss | Ch => &[Ss, Dd, Kk, Ch, Ih, E, Aa],
            Rr => &[Ou, Oh, Ch, E, Aa],
            Aa => &[E, Oh, Ih],
            E => &[Ih, Aa],
            Ih => &[Ss, E, Aa],
            Oh => &[Ou, Aa],
            Ou => &[Oh, Rr, Aa],
        }
    }
}

/// One of ARPAbet's, without stress; or the schwa, or silence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phone(pub(super) u8);

pub const PHONES: usize = 41;

/// Name, shape, openness by the height of the tongue, and seconds in a line that is read aloud.
/// In the order of tools/speech/phones.py.
#[rustfmt::skip]
const TABLE: [(&str, Viseme, f32, f32); PHONES] = [
    ("sil", Sil, 0.0, 0.1), ("AA", Aa, 1.0, 0.11), ("AE", Aa, 0.9, 0.105), ("AH", Aa, 0.7, 0.075), ("AO", Oh, 0.7, 0.11),
    ("AW", Aa, 0.9, 0.16), ("AX", Aa, 0.45, 0.05), ("AY", Aa, 0.9, 0.14), ("B", Pp, 0.0, 0.07), ("CH", Ch, 0.15, 0.12),
    ("D", Dd, 0.2, 0.06), ("DH", Th, 0.2, 0.05), ("EH", E, 0.7, 0.08), ("ER", Rr, 0.35, 0.1), ("EY", E, 0.6, 0.125),
    ("F", Ff, 0.1, 0.1), ("G", Kk, 0.3, 0.075), ("HH", Aa, 0.55, 0.07), ("IH", Ih, 0.45, 0.06), ("IY", Ih, 0.35, 0.095),
    ("JH", Ch, 0.15, 0.1), ("K", Kk, 0.3, 0.095), ("L", Nn, 0.3, 0.08), ("M", Pp, 0.0, 0.075), ("N", Nn, 0.2, 0.06),
    ("NG", Kk, 0.3, 0.09), ("OW", Oh, 0.6, 0.125), ("OY", Oh, 0.6, 0.16), ("P", Pp, 0.0, 0.095), ("R", Rr, 0.3, 0.065),
    ("S", Ss, 0.15, 0.11), ("SH", Ch, 0.15, 0.12), ("T", Dd, 0.2, 0.075), ("TH", Th, 0.2, 0.095), ("UH", Ou, 0.35, 0.06),
    ("UW", Ou, 0.3, 0.095), ("V", Ff, 0.1, 0.06), ("W", Ou, 0.15, 0.075), ("Y", Ih, 0.3, 0.08), ("Z", Ss, 0.15, 0.09),
    ("ZH", Ch, 0.15, 0.095),
];

impl Phone {
    pub const SILENCE: Self = Self(0);
    /// It has no shape of its own, and takes that of what follows.
    pub const BREATH: Self = Self(17);

    pub fn all() -> impl Iterator<Item = Self> {
        (0..PHONES as u8).map(Self)
    }

    /// In capitals, with or without a stress digit.
    pub fn named(name: &str) -> Option<Self> {
        let name = if name == "AH0" { "AX" } else { name.trim_end_matches(['0', '1', '2']) };
        Self::all().find(|phone| phone.name() == name)
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn name(self) -> &'static str {
        TABLE[self.index()].0
    }

    pub fn viseme(self) -> Viseme {
        TABLE[self.index()].1
    }

    pub fn openness(self) -> f32 {
        TABLE[self.index()].2
    }

    pub fn usual_seconds(self) -> f64 {
        TABLE[self.index()].3.into()
    }

    /// The shape that a diphthong ends in.
    pub fn glide(self) -> Option<Viseme> {
        match self.name() {
            "AY" | "EY" | "OY" => Some(Ih),
            "AW" | "OW" => Some(Ou),
            _ => None,
        }
    }
}
