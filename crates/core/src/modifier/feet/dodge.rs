//! Keeps a biped's legs from passing through each other, as they would in a pivot or a sidestep.
//!
//! A landing is moved off the other foot, and a swinging foot bows out round the other leg, on the side of its own hip.
//! Vectors are as in `path`.

use super::aim::Aim;
use super::lock::{FootLock, IN_SIGHT};
use super::path::BodyPath;
use crate::graph::FootworkKind;
use crate::math::{Ease, Smoothed, fraction_along, turned};
use crate::rig::PosedLeg;
use glam::{Vec2, Vec3Swizzles};

/// The ankles and shins pass at least this many leg lengths apart.
const GAP: f32 = 0.14;
/// The most leg lengths that a foot bows out by.
const WIDEST: f32 = 0.25;
/// The half-life in seconds with which it does.
const HALF_LIFE: f32 = 0.04;
/// It is back on its path over this many seconds before it lands.
const RETURN_TIME: f32 = 0.11;
/// A landing that is this many leg lengths ahead of the other foot, or behind it, may cross over.
const CROSSOVER: f32 = 0.4;

/// The leg that a foot must keep clear of.
#[derive(Clone, Copy)]
pub(super) struct OtherLeg {
    /// Its ankle and its knee, where the lock has put them.
    shin: [Vec2; 2],
    base: Vec2,
    /// The unit direction from its hip to that of the leg that dodges.
    outward: Vec2,
    /// How much it counts, from 0 to 1. Legs that are where a clip has them pass as that clip says.
    weight: f32,
}

impl OtherLeg {
    pub fn new(own: (&PosedLeg, &FootLock), (leg, lock): (&PosedLeg, &FootLock), path: &BodyPath) -> Self {
        let offset = lock.position.value - lock.animated.value;
        let corrected = offset.length() + own.1.position.value.distance(own.1.animated.value);
        let weight = if path.footwork.kind == FootworkKind::Gaits {
            1.0
        } else {
            (corrected / (GAP * path.leg) - 1.0).clamp(0.0, 1.0)
        };
        let lands_first = !lock.is_planted() && lock.lands_in < own.1.lands_in.min(RETURN_TIME * 2.0);
        let to_landing = if lands_first { lock.aim.spot - lock.position.value } else { Vec2::ZERO };
        let moved = lock.position.value + to_landing - leg.base;
        Self {
            shin: [leg.ankle().xz() + moved, leg.knee().xz() + moved / 2.0],
            base: lock.position.value + to_landing,
            outward: (own.0.hip() - leg.hip()).xz().normalize_or_zero(),
            weight: if lock.is_planted() || lands_first { weight } else { 0.0 },
        }
    }

    /// Moves a landing in `seconds` off this leg's foot: to its own side, or else far enough on to cross over.
    pub fn keep_clear(&self, aim: &mut Aim, seconds: f32, path: &BodyPath) {
        let gap = aim.spot - self.base;
        if self.weight == 0.0 || path.footwork.has_flight || gap.length() > (CROSSOVER + WIDEST) * path.leg {
            return;
        }
        let outward = turned(self.outward, path.at(seconds).turn);
        let beside = 1.0 - Ease::Smooth.apply(2.0 * gap.perp_dot(outward).abs() / (CROSSOVER * path.leg) - 1.0);
        let aside = gap + outward * (GAP * path.leg - gap.dot(outward)).clamp(0.0, WIDEST * path.leg) * beside;
        let clear = aside.normalize_or(outward) * aside.length().max(GAP * path.leg);
        let push = (clear - gap) * self.weight;
        aim.spot += push;
        aim.lead += push;
    }
}

/// How far a swinging foot is off its path, to pass the other leg.
#[derive(Clone, Debug, Default)]
pub(super) struct Dodge(Smoothed<Vec2>);

impl Dodge {
    pub fn follow(&mut self, leg: &PosedLeg, lock: &FootLock, other: &OtherLeg, path: &BodyPath) {
        if lock.is_planted() {
            *self = Self::default();
            return;
        }
        let mut goal = Vec2::ZERO;
        let way = lock.aim.spot - lock.position.value;
        if other.weight > 0.0
            && lock.lands_in < IN_SIGHT
            && let Some(direction) = way.try_normalize()
        {
            let facing_hip = direction.perp().dot(other.outward);
            let aside = direction.perp() * facing_hip.signum();
            let ankle = lock.position.value + leg.ankle().xz() - leg.base;
            let needed = |point: Vec2| {
                let to_point = point - ankle;
                let beyond =
                    to_point.dot(direction) - way.length() * fraction_along(way.extend(0.0), to_point.extend(0.0));
                let is_on_the_way = 1.0 - Ease::Smooth.apply(beyond.abs() / (2.0 * GAP * path.leg));
                (GAP * path.leg + to_point.dot(aside)) * is_on_the_way
            };
            let width = needed(other.shin[0]).max(needed(other.shin[0].lerp(other.shin[1], 0.7)));
            goal = aside * width.clamp(0.0, WIDEST * path.leg) * (4.0 * facing_hip.abs()).min(1.0) * other.weight;
        }
        self.0.follow(goal, HALF_LIFE * path.tempo(), path.dt);
    }

    /// Returns the offset from the foot's path.
    pub fn offset(&self, lock: &FootLock, path: &BodyPath) -> Vec2 {
        self.0.value * Ease::Smooth.apply(lock.lands_in / (RETURN_TIME * path.tempo()))
    }
}
