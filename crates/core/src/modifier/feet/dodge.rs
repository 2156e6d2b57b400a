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
use glam::{Vec2, Vec3, Vec3Swizzles};
use rapier3d::parry::query::details::closest_points_segment_segment_with_locations_nD;
use rapier3d::parry::shape::{Segment, SegmentPointLocation};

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
/// A foot that must land across the other is at least this many leg lengths ahead of it or behind it.
const CROSSED_GAP: f32 = 0.33;
/// Two legs that are still about to come within this many leg lengths of each other are pushed apart.
const TOUCHING: f32 = 0.105;
/// That is foreseen for these numbers of seconds.
const FORESIGHT: [f32; 3] = [0.0, 0.04, 0.08];
/// The most radians by which a knee turns to clear the other leg.
const MAX_SWIVEL: f32 = 0.5;

/// The leg that a foot must keep clear of.
#[derive(Clone, Copy)]
pub(super) struct OtherLeg {
    /// Its ankle and its knee, where the lock has put them.
    shin: [Vec2; 2],
    base: Vec2,
    /// The unit direction from its hip to that of the leg that dodges.
    outward: Vec2,
    /// How much the legs are kept apart, from 0 to 1. Legs that are where a clip has them pass as that clip says.
    concern: f32,
    /// The same while this leg stands or is about to, and otherwise 0.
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
            concern: weight,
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
        let crossed = Ease::Smooth.apply((GAP * path.leg - aside.dot(outward)) / (GAP * path.leg));
        let along = aside.dot(outward.perp());
        let clear = aside + outward.perp() * (crossed * CROSSED_GAP * path.leg - along.abs()).max(0.0).copysign(along);
        let push = (clear - gap) * self.weight;
        aim.spot += push;
        aim.lead += push;
    }
}

/// A lower leg as it was last posed: its knee, its ankle and its toes, with their velocities.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct LowerLeg {
    points: [Vec3; 3],
    velocities: [Vec3; 3],
}

/// Where two lower legs are about to touch.
#[derive(Clone, Copy, Default)]
pub(super) struct Contact {
    /// The metres by which the first must move to stay clear.
    push: Vec2,
    /// How near each one's knee that is, from 0 at the ankle to 1.
    at_knee: [f32; 2],
}

impl LowerLeg {
    /// Records a new pose, `dt` seconds after the last.
    pub fn move_to(&mut self, points: [Vec3; 3], dt: f32) {
        if self.points != [Vec3::ZERO; 3] {
            self.velocities = [0, 1, 2].map(|index| (points[index] - self.points[index]) / dt);
        }
        self.points = points;
    }

    /// Returns the shortest offset from `other` to this leg in `seconds`, and how near each knee it lies.
    fn gap(&self, other: &Self, seconds: f32) -> (Vec3, [f32; 2]) {
        let bone = |leg: &Self, index: usize| {
            let [start, end] = [index, index + 1].map(|point| leg.points[point] + leg.velocities[point] * seconds);
            Segment::new(start, end)
        };
        let between = |bones: [usize; 2]| {
            let (own, others) = (bone(self, bones[0]), bone(other, bones[1]));
            let (near, far) =
                closest_points_segment_segment_with_locations_nD((&own.a, &own.b), (&others.a, &others.b));
            let at_knee = |location: &SegmentPointLocation, bone: usize| {
                if bone == 0 { location.barycentric_coordinates()[0] } else { 0.0 }
            };
            (own.point_at(&near) - others.point_at(&far), [at_knee(&near, bones[0]), at_knee(&far, bones[1])])
        };
        let pairs = [[0, 1], [1, 0], [1, 1]].into_iter().map(between);
        pairs.fold(
            between([0, 0]),
            |best, pair| if pair.0.length_squared() < best.0.length_squared() { pair } else { best },
        )
    }

    /// Foresees this leg's contact with `other`, of which `seen` is this leg's view.
    pub fn contact(&self, other: &Self, seen: &OtherLeg, path: &BodyPath) -> Contact {
        // Legs that stay on their own sides of a plane between them can't touch, which spares most ticks the search.
        let across = |leg: &Self, index: usize, seconds: f32| {
            (leg.points[index] + leg.velocities[index] * seconds).xz().dot(seen.outward)
        };
        let is_clear = |seconds: f32| {
            let inner = across(self, 0, seconds).min(across(self, 1, seconds)).min(across(self, 2, seconds));
            let outer = across(other, 0, seconds).max(across(other, 1, seconds)).max(across(other, 2, seconds));
            inner - outer > TOUCHING * path.leg
        };
        let apart = |index: usize| {
            self.points[index].xz().distance_squared(other.points[index].xz()) > (0.5 * path.leg).powi(2)
        };
        if seen.concern == 0.0 || (apart(0) && apart(1)) || (is_clear(0.0) && is_clear(FORESIGHT[2])) {
            return Contact::default();
        }
        // The legs keep the sides that they are on now, even where they are foreseen to pass through each other.
        let now = self.gap(other, 0.0);
        let gaps = FORESIGHT[1..].iter().map(|seconds| self.gap(other, *seconds));
        let (gap, at_knee) =
            gaps.fold(now, |best, gap| if gap.0.length_squared() < best.0.length_squared() { gap } else { best });
        let depth = TOUCHING * path.leg - gap.length();
        if depth <= 0.0 {
            return Contact::default();
        }
        let direction = if gap.dot(now.0) > 0.0 { gap } else { now.0 };
        Contact { push: direction.xz().normalize_or_zero() * depth * seen.concern, at_knee }
    }
}

impl Contact {
    /// Returns the same contact as the second leg has it.
    pub fn reversed(self) -> Self {
        Self { push: -self.push, at_knee: [self.at_knee[1], self.at_knee[0]] }
    }
}

/// How one leg gives way to the other.
#[derive(Clone, Debug, Default)]
pub(super) struct Dodge {
    /// How far a swinging foot bows out, by plan.
    bow: Smoothed<Vec2>,
    /// How much further it is pushed, by a contact that the plan did not prevent.
    push: Smoothed<Vec2>,
    /// Radians about +Y by which such a contact turns the knee.
    pub swivel: Smoothed<f32>,
    pub lower_leg: LowerLeg,
}

impl Dodge {
    /// Gives way to a contact.
    pub fn yield_to(&mut self, contact: Contact, leg: &PosedLeg, lock: &FootLock, path: &BodyPath) {
        let push = contact.push;
        let half_life = HALF_LIFE * path.tempo;
        // What it has given already is part of the gap that it sees, so it keeps most of that.
        let goal = if lock.is_planted() { Vec2::ZERO } else { 0.7 * self.push.value + 2.0 * push };
        self.push.follow(goal.clamp_length_max(WIDEST * path.leg), half_life, path.dt);
        let [knee, ankle, _] = self.lower_leg.points;
        let lever = -(knee - leg.hip().midpoint(ankle)).xz().perp();
        let swivel = 2.0 * contact.at_knee[0] * push.dot(lever) / lever.length_squared().max((0.1 * path.leg).powi(2));
        self.swivel.follow((0.7 * self.swivel.value + swivel).clamp(-MAX_SWIVEL, MAX_SWIVEL), half_life, path.dt);
    }

    /// Bows a swinging foot out round the other leg.
    pub fn bow_out(&mut self, leg: &PosedLeg, lock: &FootLock, other: &OtherLeg, path: &BodyPath) {
        if lock.is_planted() {
            self.bow = Smoothed::at(if lock.nearing > 0.0 { self.bow.value } else { Vec2::ZERO });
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
        self.bow.follow(goal, HALF_LIFE * path.tempo, path.dt);
    }

    /// Returns the offset from the foot's path.
    pub fn offset(&self, lock: &FootLock, path: &BodyPath) -> Vec2 {
        (self.bow.value + self.push.value) * Ease::Smooth.apply(lock.nearing / (RETURN_TIME * path.tempo))
    }
}
