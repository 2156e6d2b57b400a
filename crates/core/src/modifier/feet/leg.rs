//! Poses one foot where its lock and its ground plane have it, and bends the leg to reach it. Positions are as in
//! `ground`.

use super::ground::LocalGround;
use super::knee::{Extension, easy_extension};
use super::lock::FootLock;
use super::path::BodyPath;
use super::state::FootState;
use crate::graph::FootworkKind;
use crate::math::{Ease, Portable, shortest_arc, smooth_max, soft_limit};
use crate::rig::{FootGoal, LegChain, Pose, PosedLeg};
use glam::{Quat, Vec2, Vec3, Vec3A, Vec3Swizzles};

/// Radians by which a trailing heel lifts to keep its ball planted.
const HEEL_LIFT: f32 = 0.7;
/// A heel starts to lift when its leg is within this fraction of its easy extension.
const HEEL_LIFT_ONSET: f32 = 0.012;
/// A foot turns freely up to the first of these radians from its pelvis, and eases toward the second.
const SPLAY: [f32; 2] = [0.48, 0.7];
/// Radians by which a knee turns out when its foot is well under the body.
const KNEE_OPENING: f32 = 0.4;
/// A hip tries to stay the first of these fractions of the leg's length above its ankle, and always stays the second,
/// unless the animation has it nearer.
const FOLDED: [f32; 2] = [0.4, 0.15];
/// The pelvis starts to sink for a foot this many seconds before it lands.
const ANTICIPATION: f32 = 0.2;
/// The pelvis sinks for where the hip will be in this many seconds, which is how far its spring lags.
const SINK_LEAD: f32 = 0.07;
/// Between these heights, in leg lengths, a foot goes from being placed exactly to swinging freely.
const FREE_SWING: [f32; 2] = [0.07, 0.3];
/// A runner's foot does so over this many seconds after it lifts.
const PUSH_OFF: f32 = 0.1;
/// A leg that swings freely unfolds by at most this fraction of the way to being straight.
const SWING_STRETCH: f32 = 0.4;
/// A swinging foot keeps this many leg lengths of its clearance over any edge.
const SKIMMING: f32 = 0.018;
/// Ground that is this many leg lengths above a planted foot's sole is the next step up.
const RISER: f32 = 0.06;
/// A foot has left a riser that it stood in once it has lifted by this many leg lengths.
const FREED: f32 = 0.06;
/// The most leg lengths by which a foot is lifted out of the ground at once. More would snap the knee.
const SUDDEN_LIFT: f32 = 0.06;
/// For a smooth knee, a foot may hover by the first of these fractions of the leg, and sink by the second.
const KNEE_LEEWAY: [f32; 2] = [0.03, 0.01];

/// One foot in its corrected place.
pub(super) struct PlacedFoot {
    ankle: Vec3,
    /// The offset from the ankle to the ball.
    ball: Vec3,
    /// The rotation from the animated foot, before its heel is lifted.
    turn: Quat,
    /// The rotation by which its heel is lifted.
    heel_lift: Quat,
    /// Radians about +Y by which its knee turns.
    swivel: f32,
    /// The animated ankle, from before the pelvis moved.
    animated_ankle: Vec3,
    /// The animated foot's rotation, likewise.
    animated_rotation: Quat,
}

impl PlacedFoot {
    /// Lays the foot over its ground plane. `facing` is the unit direction of a biped's pelvis.
    pub fn new(
        leg: &PosedLeg,
        state: &FootState,
        facing: Option<Vec2>,
        ground: Option<&LocalGround>,
        path: &BodyPath,
    ) -> Self {
        let FootState { lock, plane, dodge, wall, .. } = state;
        let normal = plane.normal();
        let twist = facing.map_or(lock.twist.value, |facing| eased_twist(lock, leg, facing));
        let mut turn = if twist == 0.0 { Quat::IDENTITY } else { Quat::from_rotation_y(twist) };
        if normal != Vec3::Y {
            turn = shortest_arc(Vec3A::Y, normal.into()) * turn;
        }
        // The footbase is on the floor under the foot, so the whole foot turns about it.
        let base = leg.base.extend(leg.sole_height()).xzy();
        let mut from_base = leg.ankle() - base;
        let toes_up = (leg.ball.y - leg.heel.y) / leg.sole_length;
        let mut flatten = Quat::IDENTITY;
        if toes_up > 0.0 && leg.sole_length > 0.0 && lock.flatness.value > 0.0 {
            flatten = Quat::from_axis_angle(leg.left, toes_up.min(1.0).portable_asin() * lock.flatness.value);
            from_base += leg.heel - flatten * leg.heel;
        }
        let position = lock.position.value + dodge.offset(lock, path) + wall.offset;
        let mut ankle = position.extend(plane.height() + lock.height.value).xzy() + turn * from_base;
        let turn = turn * flatten;
        let ball = turn * leg.ball;
        // The plane lags a sudden step, which the foot must still not pass through.
        if let Some(ground) = ground.filter(|ground| !ground.is_flat()) {
            // A planted foot under higher ground has only turned its heel or its toes into a riser, and leaves it as it lifts.
            let freedom =
                if lock.is_planted() { 0.0 } else { Ease::Smooth.apply(lock.height.value / (FREED * path.leg)) };
            let lift = |point: Vec3| {
                let depth = ground.depth_of(point)?;
                let lift = (depth + lock.height.value.min(SKIMMING * path.leg)).clamp(0.0, SUDDEN_LIFT * path.leg);
                let on_plane = plane.height() - normal.xz().dot(point.xz() - position) / normal.y;
                Some(if point.y + depth - on_plane < RISER * path.leg { lift } else { lift * freedom })
            };
            ankle.y += [ankle + ball, ankle + turn * leg.heel].into_iter().filter_map(lift).fold(0.0, f32::max);
        }
        Self {
            ankle,
            ball,
            turn,
            heel_lift: Quat::IDENTITY,
            swivel: 0.5 * twist,
            animated_ankle: leg.ankle(),
            animated_rotation: leg.rotation(),
        }
    }

    /// Turns a biped's knee out, away from the other, when its foot is turned in or has crossed under the body.
    /// `outward` is the unit direction from the other hip to this one.
    pub fn open_knee(&mut self, leg: &PosedLeg, outward: Vec2) {
        let side = leg.left.xz().dot(outward).signum();
        let crossed = -(self.ankle - self.animated_ankle).xz().dot(outward) / leg.length;
        self.swivel += side * ((-side * self.swivel).max(0.0) + KNEE_OPENING * Ease::Smooth.apply(crossed / 0.3));
    }

    /// Rolls a foot that trails `hip` onto its ball, before the leg runs out of reach.
    pub fn lift_heel(&mut self, leg: &PosedLeg, hip: Vec3) {
        let span = easy_span(leg);
        let overreach = hip.distance(self.ankle) - span;
        // An animated leg that is nearly straight has no room in which to start early.
        let onset = (HEEL_LIFT_ONSET * leg.length).min(span - leg.extension());
        let excess = smooth_max(overreach, 0.0, onset);
        let lever = self.ball.length_squared();
        if excess <= 0.0 || leg.sole_length <= 0.0 || lever < 1e-12 {
            return;
        }
        let across = self.turn * leg.left;
        // The ankle comes this many metres nearer to the hip for each radian.
        let gain = across.cross(-self.ball).dot((hip - self.ankle).normalize_or_zero()).max(0.0);
        let pitch = (-self.ball.y).portable_atan2(self.ball.xz().length());
        let trailing = Ease::Smooth.apply((hip - self.ankle).xz().dot(leg.forward) / (0.2 * leg.length) + 0.5);
        let room = (std::f32::consts::FRAC_PI_2 - 0.3 - pitch).clamp(0.0, HEEL_LIFT) * trailing;
        self.heel_lift = Quat::from_axis_angle(across, soft_limit(excess * gain / lever, room.max(1e-6)));
        self.ankle += self.ball - self.heel_lift * self.ball;
        self.ball = self.heel_lift * self.ball;
    }

    /// Returns the metres by which `hip` must come down for the leg to reach the foot with ease.
    pub fn shortfall(&self, leg: &PosedLeg, hip: Vec3, state: &FootState, path: &BodyPath) -> f32 {
        let lock = &state.lock;
        let bearing =
            if lock.is_planted() { 1.0 } else { Ease::Smooth.apply(1.5 * (1.0 - lock.lands_in / ANTICIPATION)) };
        if bearing == 0.0 || !leg.can_bend() {
            return 0.0;
        }
        let gap = hip - self.ankle;
        let mut across = gap.xz();
        // A foot that is where its animation has it needs no foresight, since the animation lowers its own hips in time.
        if lock.is_planted() {
            let off_course = (lock.position.value.distance(leg.base) / (0.15 * path.leg)).min(1.0);
            let soon = across + path.drift.lerp(path.velocity, off_course) * SINK_LEAD;
            across = if soon.length_squared() > across.length_squared() { soon } else { across };
        }
        let span = easy_span(leg);
        (gap.y - (span * span - across.length_squared()).max(0.25 * span * span).sqrt()) * bearing
    }

    /// Returns the metres by which `hip` must go up to stay well above a planted ankle, and to stay above it at all.
    pub fn crowding(&self, leg: &PosedLeg, hip: Vec3, state: &FootState) -> [f32; 2] {
        let bears = leg.is_attached() && state.lock.is_planted();
        FOLDED.map(|folded| if bears { self.ankle.y + least_drop(leg, folded) - hip.y } else { f32::NEG_INFINITY })
    }

    /// Bends the leg to the foot by the modifier's `weight`. `leg` has been moved with the pelvis.
    pub fn solve(
        &self,
        chain: &LegChain,
        leg: &PosedLeg,
        state: &mut FootState,
        pose: &mut Pose,
        weight: f32,
        path: &BodyPath,
    ) {
        let weighted = |turn: Quat| if weight < 1.0 { Quat::IDENTITY.lerp(turn, weight) } else { turn };
        let mut ankle = self.animated_ankle.lerp(self.ankle, weight);
        if leg.is_attached() {
            ankle.y = ankle.y.min(leg.hip().y - least_drop(leg, FOLDED[1]));
        }
        if leg.can_bend() {
            let lifted = 0.5 * state.lock.height.value.max(0.0) / leg.length;
            // High in its swing, a leg turns toward its foot's goal but keeps the fold that it was animated with.
            let (distance, animated) = (ankle.distance(leg.hip()), leg.extension());
            if distance > animated && lifted > 0.0 {
                let room = (SWING_STRETCH * (leg.length - animated)).max(1e-4 * leg.length);
                let eased = animated + soft_limit(distance - animated, room);
                let lock = &state.lock;
                let mut freedom = (lock.height.value / path.leg - FREE_SWING[0]) / (FREE_SWING[1] - FREE_SWING[0]);
                // A runner's heel flies up so fast that its height would free the leg with a jolt.
                if path.is_running && !lock.is_planted() {
                    let by_time = lock.age / PUSH_OFF;
                    freedom = freedom.max(by_time.min(lock.lands_in / PUSH_OFF - 1.0)).min(by_time);
                }
                let freedom = Ease::Smooth.apply(freedom);
                ankle = ankle.lerp(leg.hip(), freedom * (1.0 - eased / distance));
            }
            ankle = ankle.lerp(state.cushion.follow(ankle, &state.lock, path), weight);
            let extension = Extension {
                wanted: ankle.distance(leg.hip()) / leg.length,
                animated: leg.extension() / leg.length,
                leeway: [KNEE_LEEWAY[0], (KNEE_LEEWAY[1] + lifted).min(KNEE_LEEWAY[0])].map(|leeway| leeway * weight),
            };
            let smoothed =
                state.knee.follow(&extension, path.footwork.kind != FootworkKind::Gaits || path.is_running, path.dt);
            ankle = leg.at_extension(ankle, smoothed * leg.length);
        }
        let rotation = weighted(self.heel_lift * self.turn) * self.animated_rotation;
        let swivel = (self.swivel + state.dodge.swivel.value) * weight;
        let knee = chain.solve(pose, leg, &FootGoal { ankle, rotation, swivel });
        state.dodge.lower_leg.move_to([knee, ankle, ankle + self.ball + Vec3::Y * leg.toes_height], path.dt);

        // Toes stay as they were under a lifted heel, and bend up where they would go into the ground.
        if leg.tip != Vec3::ZERO {
            let height = state.lock.height.value.max(0.0)
                + (self.ball.y - (self.heel_lift * self.turn * leg.heel).y).max(0.0)
                + leg.toes_height;
            let sunk = ((-(self.turn * leg.tip).dot(state.plane.normal()) - height) / leg.tip.length()).clamp(0.0, 1.0);
            if sunk > 0.0 || self.heel_lift != Quat::IDENTITY {
                let bend =
                    Quat::from_axis_angle(self.turn * leg.left, -sunk.portable_asin()) * self.heel_lift.inverse();
                chain.bend_toes(pose, rotation, weighted(bend));
            }
        }
    }
}

/// Returns how far the ankle gets from the hip with ease, in metres.
fn easy_span(leg: &PosedLeg) -> f32 {
    easy_extension(leg.extension() / leg.length.max(f32::MIN_POSITIVE)) * leg.length
}

/// Returns the metres that an ankle stays below its hip: a fraction of the leg, or somewhat less than is animated.
fn least_drop(leg: &PosedLeg, fraction: f32) -> f32 {
    (fraction * leg.length).min(leg.hip().y - leg.ankle().y - 0.1 * leg.length)
}

/// Returns the radians by which a foot is turned from its animation, once it has pivoted on its ball to stay near the
/// pelvis's `facing`. An action keeps whatever splay it was animated with.
fn eased_twist(lock: &FootLock, leg: &PosedLeg, facing: Vec2) -> f32 {
    let twist = lock.twist.value;
    // This is the usual case, and spares it the angle. The bound is above the angle's true size.
    if twist.abs() + leg.toe_out.abs() + 1.1 * leg.forward.distance(facing) < SPLAY[0] {
        return twist;
    }
    let animated = leg.forward.angle_to(facing) + leg.toe_out;
    let free = SPLAY[0] + (animated.abs() - SPLAY[0]).max(0.0) * (1.0 - lock.striding.value);
    let beyond = animated + twist - (animated + twist).clamp(-free, free);
    twist - beyond + soft_limit(beyond, SPLAY[1] - SPLAY[0])
}
