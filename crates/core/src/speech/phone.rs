//! The fifteen visemes, and the phones of English that the recogniser tells apart.
//!
//! Both have a fixed order, which indexes tables here, the network's outputs and the packed dictionary.

/// A mouth shape of the Oculus viseme set, in that set's order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Viseme {
    /// The mouth is at rest, in silence.
    #[default]
    Sil,
    /// The lips are pressed together, as in "put", "bat" and "mat".
    Pp,
    /// The lower lip touches the upper teeth, as in "fat" and "vat".
    Ff,
    /// The tongue is between the teeth, as in "think" and "that".
    Th,
    /// The tongue taps behind the teeth, as in "tip" and "doll".
    Dd,
    /// The back of the tongue is raised, as in "call" and "gas".
    Kk,
    /// The lips are pushed forward over closed teeth, as in "chair", "join" and "she".
    Ch,
    /// The teeth are nearly closed, as in "sir" and "zeal".
    Ss,
    /// The tongue is held behind the teeth, as in "not" and "lot".
    Nn,
    /// The lips are slightly pursed, as in "red".
    Rr,
    /// The mouth is wide open, as in "car".
    Aa,
    /// The mouth is half open and spread, as in "bed".
    E,
    /// The mouth is narrow and spread, as in "tip".
    Ih,
    /// The lips are rounded and open, as in "toe".
    Oh,
    /// The lips are tightly rounded, as in "book".
    Ou,
}

use Viseme::*;
use serde::{Deserialize, Serialize};

/// How many visemes there are, silence included.
pub const VISEMES: usize = 15;

impl Viseme {
    /// Each viseme with the name that scripts and files use for it, in order.
    #[rustfmt::skip]
    pub const NAMES: [(&str, Viseme); VISEMES] = [
        ("sil", Sil), ("PP", Pp), ("FF", Ff), ("TH", Th), ("DD", Dd), ("kk", Kk), ("CH", Ch), ("SS", Ss), ("nn", Nn),
        ("RR", Rr), ("aa", Aa), ("E", E), ("ih", Ih), ("oh", Oh), ("ou", Ou),
    ];

    /// Every viseme, in order.
    pub fn all() -> [Self; VISEMES] {
        Self::NAMES.map(|(_, viseme)| viseme)
    }

    /// The name that scripts and files use, such as `PP` or `aa`.
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// Finds a viseme by its name, ignoring case.
    pub fn named(name: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, viseme)| *viseme)
    }

    /// How far the mouth is open when it shows in full, from 0 to 1.
    pub fn openness(self) -> f32 {
        [0.0, 0.0, 0.1, 0.2, 0.2, 0.3, 0.15, 0.15, 0.25, 0.3, 0.9, 0.65, 0.4, 0.65, 0.3][self as usize]
    }

    /// Whether the lips meet each other or the teeth. The eye catches it at once when they fail to.
    pub fn is_closure(self) -> bool {
        matches!(self, Pp | Ff)
    }

    /// Whether the lips are rounded, which they start to be ahead of the sound.
    pub fn is_rounded(self) -> bool {
        matches!(self, Oh | Ou)
    }

    /// Whether it is one of the five vowel shapes.
    pub fn is_vowel(self) -> bool {
        matches!(self, Aa | E | Ih | Oh | Ou)
    }

    /// Whether only the tongue makes it, so that the lips are free to keep their neighbours' shape.
    pub(super) fn is_tongue_only(self) -> bool {
        matches!(self, Dd | Kk | Nn)
    }

    /// The visemes to show on a face that lacks this one, best first.
    pub fn fallbacks(self) -> &'static [Self] {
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

/// A speech sound of English: an ARPAbet phoneme without stress, the schwa, or silence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Phone(pub(super) u8);

/// How many phones there are, silence included.
pub const PHONES: usize = 41;

/// Each phone's name, viseme, openness by the height of the tongue, and typical seconds in a line that is read aloud.
/// The order is that of tools/speech/phones.py.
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
    /// The absence of speech.
    pub(super) const SILENCE: Self = Self(0);
    /// The sound "h", which has no mouth shape and borrows that of what follows.
    pub(super) const BREATH: Self = Self(17);

    pub(super) fn all() -> impl Iterator<Item = Self> {
        (0..PHONES as u8).map(Self)
    }

    /// Finds a phone by its ARPAbet name in capitals, with or without a stress digit.
    pub fn named(name: &str) -> Option<Self> {
        let name = if name == "AH0" { "AX" } else { name.trim_end_matches(['0', '1', '2']) };
        Self::all().find(|phone| phone.name() == name)
    }

    pub(super) fn index(self) -> usize {
        self.0.into()
    }

    /// Its ARPAbet name without stress. The schwa is `AX`, and silence is `sil`.
    pub fn name(self) -> &'static str {
        TABLE[self.index()].0
    }

    /// The mouth shape that it is spoken with.
    pub fn viseme(self) -> Viseme {
        TABLE[self.index()].1
    }

    /// How far the jaw is open for it, from 0 to 1.
    pub fn openness(self) -> f32 {
        TABLE[self.index()].2
    }

    /// How long it typically lasts in a line that is read aloud.
    pub(super) fn typical_seconds(self) -> f64 {
        TABLE[self.index()].3.into()
    }

    /// The viseme that a diphthong ends in, or `None` for any other phone.
    pub(super) fn glide(self) -> Option<Viseme> {
        match self.name() {
            "AY" | "EY" | "OY" => Some(Ih),
            "AW" | "OW" => Some(Ou),
            _ => None,
        }
    }
}
