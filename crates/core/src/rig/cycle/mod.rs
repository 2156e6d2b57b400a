//! Loops from a long take: finds its best cycles, and cuts one out as a clip that closes and goes straight ahead.
//!
//! | To find | Read |
//! | --- | --- |
//! | What is measured on each frame | `take.rs` |
//! | How strides and stands are found and ranked | `search.rs` |
//! | How a span is turned to face +Z and straightened | `cut.rs` |
//! | How its seam is closed | `seam.rs` |

mod cut;
mod seam;
mod search;
mod take;

use super::{ClipVariant, Model, RawClip};
use crate::error::{Result, bail};
use crate::math::{turned, yaw_of};
use glam::Vec2;
use serde::{Deserialize, Serialize};
use std::f32::consts::FRAC_PI_2;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use take::Take;

/// A take of more seconds than this is not searched.
const LONGEST_TAKE: f32 = 3600.0;
/// A clip of more seconds than this that ends as it began is still a take, unless it walks steadily all the way.
const LONGEST_LOOP: f32 = 10.0;
/// The fewest seconds that can be closed into a loop.
const SHORTEST_SPAN: f64 = 0.1;
/// A span may end this many seconds past its clip, since people read rounded lengths.
const END_TOLERANCE: f64 = 2e-3;
/// A clip that ends within this many leg lengths of its first pose is a loop as it is.
const CLOSED: f32 = 0.03;
/// Above this many leg lengths a second, any gait is a run.
const RUNNING: f32 = 2.9;
/// The most loops that are kept for one take. One that was dropped is cut again.
const MAX_KEPT: usize = 64;

/// What a cycle does: it stands, or it walks or runs in one of four directions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CycleKind(usize);

impl CycleKind {
    /// A calm stand.
    pub const IDLE: Self = Self(8);
    /// A forward walk.
    pub const WALK: Self = Self(0);
    /// A forward run.
    pub const RUN: Self = Self(1);
    /// Every kind, with its name in a script.
    pub const NAMES: [(&'static str, Self); 9] = [
        ("walk", Self::WALK),
        ("run", Self::RUN),
        ("walk_left", Self(2)),
        ("run_left", Self(3)),
        ("walk_back", Self(4)),
        ("run_back", Self(5)),
        ("walk_right", Self(6)),
        ("run_right", Self(7)),
        ("idle", Self::IDLE),
    ];

    /// Returns the kind that goes nearest to `direction`, in radians to the body's left.
    fn moving(direction: f32, is_run: bool) -> Self {
        Self(2 * ((direction / FRAC_PI_2).round().rem_euclid(4.0) as usize % 4) + usize::from(is_run))
    }

    /// Returns its name in a script.
    pub fn name(self) -> &'static str {
        Self::NAMES[self.0].0
    }

    /// Whether it walks or runs the way that the body faces.
    pub fn is_forward(self) -> bool {
        self == Self::WALK || self == Self::RUN
    }
}

/// A span of a take that makes a good loop.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TakeCycle {
    /// What it does.
    pub kind: CycleKind,
    /// When it starts and ends, in seconds of the take with its lead-in.
    pub span: [f64; 2],
    /// Its speed over the ground, in model units a second.
    pub speed: f32,
    /// The way that it goes, in radians to the left of the way that the body faces.
    pub direction: f32,
    /// The farthest that a foot, knee, hand, elbow or the head ends from where it began, in model units.
    pub seam: f32,
    /// How far it is from a perfect loop. Cycles of one kind can be compared, even between takes.
    pub cost: f32,
}

/// The cycles of one clip.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cycles {
    /// The cycles kind by kind, and the best of each kind first. The main gait leads, and stands come last.
    pub all: Vec<TakeCycle>,
    /// Whether the clip was made as a loop, so that its one cycle is the whole of it.
    pub is_loop: bool,
}

/// How a script picks the span that is made into a loop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CycleChoice {
    /// The best cycle that moves.
    Best,
    /// The cycle with this number in [`Cycles::all`], counted from 1.
    Number(usize),
    /// The best cycle of a kind.
    Kind(CycleKind),
    /// The span between two times, in seconds of the take with its lead-in.
    Span([f64; 2]),
}

/// Writes the option as a script does.
impl fmt::Display for CycleChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Best => write!(f, "cycle = true"),
            Self::Number(number) => write!(f, "cycle = {number}"),
            Self::Kind(kind) => write!(f, "cycle = \"{}\"", kind.name()),
            Self::Span([from, to]) => write!(f, "cycle = {{ {from}, {to} }}"),
        }
    }
}

/// What a raw clip keeps of its cycles.
#[derive(Debug, Default)]
pub(super) struct CycleCache {
    pub found: OnceLock<Cycles>,
    pub loops: Mutex<Vec<([f64; 2], Arc<RawClip>)>>,
}

impl Cycles {
    /// Finds the cycles of one of a model's clips, in time linear in its length. The result is cached in the clip.
    pub fn of<'a>(model: &Model, raw: &'a RawClip) -> &'a Self {
        raw.cycles.found.get_or_init(|| Self::find(model, raw).unwrap_or_default())
    }

    fn find(model: &Model, raw: &RawClip) -> Option<Self> {
        if raw.duration() > LONGEST_TAKE {
            return None;
        }
        let take = Take::record(model, raw)?;
        let is_short = raw.duration() <= LONGEST_LOOP;
        let seam = take.gap(0, take.frames.len() - 1);
        let all = search::cycles(&take);
        let has_strides = all.iter().any(|cycle| cycle.kind != CycleKind::IDLE);
        if seam < CLOSED || (is_short && !has_strides) {
            let prepared = model.prepare(raw, ClipVariant { trim: true, ..ClipVariant::default() }).ok()?;
            let gait = &prepared.gait;
            let stands = is_short && seam < CLOSED && !has_strides && gait.velocity == Vec2::ZERO;
            if gait.is_cycle || stands {
                let (speed, direction) = (gait.velocity.length(), yaw_of(turned(gait.velocity, model.humanoid.turn)));
                let moving = CycleKind::moving(direction, speed > RUNNING * take.leg);
                let kind = if stands { CycleKind::IDLE } else { moving };
                let span = [raw.lead_in(), raw.duration()].map(f64::from);
                let whole = TakeCycle { kind, span, speed, direction, seam: seam * take.leg, cost: seam };
                return Some(Self { all: vec![whole], is_loop: true });
            }
        }
        Some(Self { all, is_loop: false })
    }

    /// Says what there is to choose from, to end an error.
    fn offer(&self) -> String {
        let mut kinds: Vec<String> = self.all.iter().map(|cycle| format!("\"{}\"", cycle.kind.name())).collect();
        kinds.dedup();
        let own = "close a span of your own, as in cycle = { 1.2, 2.3 }";
        match self.all.len() {
            0 => format!("it has no steady, straight stride and no calm stand, so {own}"),
            count => format!("`moonrig inspect` lists its {count}, of kind {}; or {own}", kinds.join(", ")),
        }
    }
}

impl CycleChoice {
    /// Cuts the chosen loop out of `raw`, a clip of `model`. `source` is the same take on the model of its own file.
    /// The search is made there, so that a choice means the same on every model. The result is cached in `raw`.
    pub fn cut(self, model: &Model, raw: &RawClip, source: (&Model, &RawClip)) -> Result<Arc<RawClip>> {
        let span = self.span(source.0, source.1)?;
        let mut loops = raw.cycles.loops.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, cut)) = loops.iter().find(|(other, _)| *other == span) {
            return Ok(cut.clone());
        }
        let cut = Arc::new(cut::cut(model, raw, span, source.0.findings.is_capture)?);
        if loops.len() == MAX_KEPT {
            loops.remove(0);
        }
        loops.push((span, cut.clone()));
        Ok(cut)
    }

    /// Returns the seconds of a take at which the chosen cycle starts and ends.
    fn span(self, model: &Model, raw: &RawClip) -> Result<[f64; 2]> {
        let duration = f64::from(raw.duration());
        let all = || Cycles::of(model, raw).all.iter();
        let found = match self {
            Self::Span([from, to]) if from < 0.0 || to > duration + END_TOLERANCE => {
                bail!("{self} is outside the clip, which lasts {duration:.3} s")
            }
            Self::Span([from, to]) => {
                let [from, to] = [from.max(raw.lead_in().into()), to.min(duration)];
                if to - from < SHORTEST_SPAN {
                    bail!("{self} must end at least {SHORTEST_SPAN} s after it starts");
                }
                return Ok([from, to]);
            }
            _ if model.landmarks().feet.is_none() => {
                bail!("{self} needs legs to find strides by; give the times, as in cycle = {{ 1.2, 2.3 }}")
            }
            _ if raw.duration() > LONGEST_TAKE => {
                bail!("{self} searches takes of up to {LONGEST_TAKE} s; give the times, as in cycle = {{ 1.2, 2.3 }}")
            }
            Self::Best => all().find(|cycle| cycle.kind != CycleKind::IDLE),
            Self::Number(number) => all().nth(number.wrapping_sub(1)),
            Self::Kind(kind) => all().find(|cycle| cycle.kind == kind),
        };
        let Some(cycle) = found else {
            let wanted = if self == Self::Best { "cycle that moves" } else { "such cycle" };
            bail!("{self} finds no {wanted}; {}", Cycles::of(model, raw).offer())
        };
        Ok(cycle.span)
    }
}
