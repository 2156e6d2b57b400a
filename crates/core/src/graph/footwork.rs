//! What the playing clips say about the feet: when each stands and lands, and how the clips expect the body to move.
//!
//! Foot locking compares this with how the body really moves, and corrects only the difference. Positions are along
//! model X and Z, in the model's units.

use super::layer::LayerInstance;
use super::motion::Leaf;
use super::playhead::Playhead;
use super::timeline::PlayRange;
use crate::rig::{Channel, LegRig, Stance};
use glam::{FloatExt, Vec2};
use smallvec::SmallVec;

/// Stands for the length, in seconds, of a stance that has no start or no end.
const FOREVER: f64 = 1e6;
/// Two stances that are this many seconds apart or less are one.
const TOUCHING: f64 = 1e-4;
/// A stride has a flight when its stances add up to less than this fraction of it.
const SUPPORTED: f32 = 0.88;
/// A locomotion cycle sets the feet's timing unless another clip has this many times its weight.
const CYCLE_RANK: f32 = 4.0;
/// A clip that is fading out counts for this fraction of its weight, since the one that comes knows the next steps.
const OUTGOING_RANK: f32 = 0.08;

/// The footwork of a whole pose.
#[derive(Clone, Debug, Default)]
pub struct Footwork {
    /// The timing of each foot, in the order of [`LegRig::legs`].
    pub feet: SmallVec<[Footfall; 2]>,
    /// What sets that timing.
    pub kind: FootworkKind,
    /// The seconds from one landing of a foot to its next, in a cycle or in gaits.
    pub stride_time: f32,
    /// Whether that stride has a time with no foot down, as a run does.
    pub has_flight: bool,
    /// The velocity over the ground that the clips were animated for, in units a second.
    pub velocity: Vec2,
    /// The rate of turn that they were animated for, in radians a second about +Y.
    pub turn_rate: f32,
    /// Whether a transition is under way, so that the pose has yet to show where its feet will be.
    pub is_fading: bool,
}

/// The kind of motion that sets the feet's timing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FootworkKind {
    /// A stand, an action or a long take, whose steps are all its own.
    #[default]
    Action,
    /// A locomotion cycle, made for one velocity.
    Cycle,
    /// A `gaits` or `match` motion, whose strides follow the body's velocity.
    Gaits,
}

/// When one foot is on the ground.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footfall {
    /// The stance that it is in.
    pub current: Option<Footprint>,
    /// The stance that it lands in next.
    pub next: Option<Footprint>,
}

/// One stance, as seen from the present.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// The scene seconds from now at which it starts and ends.
    pub times: [f32; 2],
    /// The footbase at those two times.
    pub bases: [Vec2; 2],
    /// The mean footbase.
    pub home: Vec2,
    /// How far above the floor the foot is meant to be.
    pub height: f32,
}

impl Footprint {
    /// Returns how many seconds it lasts.
    pub fn duration(&self) -> f32 {
        self.times[1] - self.times[0]
    }

    /// Returns the footbase at present, or at the nearer end of a stance that is not under way.
    pub fn base(&self) -> Vec2 {
        self.bases[0].lerp(self.bases[1], f32::inverse_lerp(self.times[0], self.times[1], 0.0).clamp(0.0, 1.0))
    }
}

impl Footfall {
    /// A foot that stands at `base` for good.
    pub fn standing(base: Vec2) -> Self {
        let times = [-FOREVER as f32, FOREVER as f32];
        Self { current: Some(Footprint { times, bases: [base; 2], home: base, height: 0.0 }), next: None }
    }
}

/// One foot's stances within a lap of a clip, in playhead seconds and in order. One that crosses the seam is last, and
/// ends past the period.
#[derive(Debug)]
pub(super) struct StanceTrack(pub Vec<Stance>);

impl StanceTrack {
    /// Cuts stances that are in clip seconds to the range that is played.
    pub fn new(stances: &[Stance], range: PlayRange) -> Self {
        let mut cut: Vec<Stance> = Vec::new();
        for stance in stances {
            let base_at = |time: f64| {
                let fraction = f64::inverse_lerp(stance.span[0], stance.span[1], range.clip_time(time));
                stance.bases[0].lerp(stance.bases[1], if fraction.is_finite() { fraction as f32 } else { 0.0 })
            };
            let passes = range.passes(stance.span[0], stance.span[1]).into_iter().map(<[f64; 2]>::from);
            let bow = stance.home - stance.bases[0].midpoint(stance.bases[1]);
            cut.extend(passes.map(|span| {
                let bases = span.map(base_at);
                Stance { span, bases, home: bases[0].midpoint(bases[1]) + bow, height: stance.height }
            }));
        }
        cut.sort_by(|a, b| a.span[0].total_cmp(&b.span[0]));
        let starts_down = cut.first().is_some_and(|first| first.span[0] <= TOUCHING);
        let ends_down = cut.last().is_some_and(|last| last.span[1] >= range.period() - TOUCHING);
        if range.repeats() && starts_down && ends_down && cut.len() > 1 {
            let first = cut.remove(0);
            let last = cut.len() - 1;
            let [early, late] = [first, cut[last]].map(|stance| (stance.span[1] - stance.span[0]) as f32);
            cut[last].home = cut[last].home.lerp(first.home, early / (early + late).max(f32::MIN_POSITIVE));
            (cut[last].span[1], cut[last].bases[1]) = (first.span[1] + range.period(), first.bases[1]);
        } else if !range.repeats() || (starts_down && ends_down) {
            if let Some(first) = cut.first_mut().filter(|_| starts_down) {
                first.span[0] = -FOREVER;
            }
            if let Some(last) = cut.last_mut().filter(|_| ends_down) {
                last.span[1] = FOREVER;
            }
        }
        cut.retain(|stance| stance.span[1] > stance.span[0]);
        Self(cut)
    }

    /// Returns the foot's timing at the wrapped playhead time `now`. `rate` is in playhead seconds a scene second.
    fn at(&self, now: f64, rate: f64, range: PlayRange) -> Footfall {
        let count = self.0.len() as isize;
        let rate = rate.abs().max(1e-3).copysign(rate);
        let footprint = |index: isize| {
            let is_there = count > 0 && (range.repeats() || (0..count).contains(&index));
            let Stance { span, mut bases, home, height } =
                *is_there.then(|| &self.0[index.rem_euclid(count) as usize])?;
            let lap = index.div_euclid(count) as f64 * range.period();
            let mut times = span.map(|time| ((time + lap - now) / rate) as f32);
            if rate < 0.0 {
                times.reverse();
                bases.reverse();
            }
            Some(Footprint { times, bases, home, height })
        };
        let begun = self.0.partition_point(|stance| stance.span[0] <= now) as isize - 1;
        let current = footprint(begun).filter(|stance| stance.times[0] <= 0.0 && 0.0 <= stance.times[1]);
        let next = if rate > 0.0 { begun + 1 } else { begun - isize::from(current.is_some()) };
        Footfall { current, next: footprint(next).filter(|stance| stance.times[0] > 0.0) }
    }
}

impl Footwork {
    /// Reads the footwork of `layers`, given from the top down, after a tick of `dt` seconds.
    pub(super) fn of<'a>(layers: impl Iterator<Item = &'a LayerInstance>, rig: &LegRig, dt: f64) -> Self {
        let thigh = Channel::Rotation(rig.legs[0].hip());
        let mut footwork = Self::default();
        let (mut leader, mut best_rank) = (None, 0.0);
        let mut visibility = 1.0;
        for layer in layers.filter(|layer| layer.def.additive.is_none() && !layer.is_idle()) {
            let shown = visibility * layer.weight * layer.def.mask.as_ref().map_or(1.0, |mask| mask.get(thigh));
            layer.visit_leaves(&mut |leaf, weight| {
                let (rank, velocity, turn_rate) = match leaf {
                    Leaf::Clip(playhead) if layer.def.keyed && playhead.def.clip().keyed.get(thigh) == 0.0 => return,
                    Leaf::Clip(playhead) => clip_motion(playhead, dt),
                    Leaf::Gaits(gaits) => (if gaits.has_ended() { OUTGOING_RANK } else { 1.0 }, gaits.velocity(), 0.0),
                    Leaf::Match(matching) => {
                        let (velocity, turn_rate) = matching.motion();
                        (if matching.playhead().ended { OUTGOING_RANK } else { 1.0 }, velocity, turn_rate)
                    }
                };
                footwork.velocity += velocity * shown * weight;
                footwork.turn_rate += turn_rate * shown * weight;
                visibility -= shown * weight;
                if rank * shown * weight > best_rank {
                    (leader, best_rank) = (Some(leaf), rank * shown * weight);
                }
            });
            footwork.is_fading |= shown > 0.0 && layer.is_fading();
        }
        match leader {
            Some(Leaf::Clip(playhead)) => footwork.follow_clip(playhead, dt),
            Some(Leaf::Gaits(gaits)) => gaits.set_footwork(&mut footwork, dt),
            Some(Leaf::Match(matching)) => {
                matching.set_footwork(&mut footwork);
                return footwork;
            }
            None => {}
        }
        let stood: f32 = footwork.feet.iter().filter_map(|foot| foot.next).map(|stance| stance.duration()).sum();
        footwork.has_flight = footwork.kind != FootworkKind::Action && stood < SUPPORTED * footwork.stride_time;
        footwork
    }

    /// Takes the feet's timing from one clip.
    pub(super) fn follow_clip(&mut self, playhead: &Playhead, dt: f64) {
        let def = &*playhead.def;
        let (now, rate) = (def.range.wrap(playhead.time), (playhead.time - playhead.previous_time) / dt);
        self.feet = def.stances.iter().map(|track| track.at(now, rate, def.range)).collect();
        self.kind = if def.is_cycle && rate != 0.0 { FootworkKind::Cycle } else { FootworkKind::Action };
        let strides = def.stances.first().map_or(1, |track| track.0.len().max(1));
        self.stride_time = (def.range.period() / (strides as f64 * rate.abs())) as f32;
    }
}

/// Returns how a clip ranks for each unit of its weight, and the velocity and turn rate that it was animated for.
fn clip_motion(playhead: &Playhead, dt: f64) -> (f32, Vec2, f32) {
    let def = &*playhead.def;
    let delta = def.authored_root_delta(playhead.previous_time, playhead.time);
    let covered = delta.offset + def.treadmill.as_dvec2() * (playhead.time - playhead.previous_time);
    let rank = if def.is_cycle { CYCLE_RANK } else { 1.0 };
    let is_outgoing = playhead.ended && !playhead.finished;
    (if is_outgoing { rank * OUTGOING_RANK } else { rank }, (covered / dt).as_vec2(), (delta.yaw / dt) as f32)
}
