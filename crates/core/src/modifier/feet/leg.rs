//! Poses one foot where its lock and its ground plane have it, and bends the leg to reach it. Positions are as in
//! `ground`.

use super::FootState;
use super::ground::LocalGround;
use super::knee::{Extension, easy_extension};
use super::path::BodyPath;
use crate::graph::FootworkKind;
use crate::math::{Ease, shortest_arc};
use crate::rig::{FootGoal, LegChain, Pose, PosedLeg};
use glam::{Quat, Vec3, Vec3A, Vec3Swizzles};

/// Radians by which a trailing heel lifts to keep its ball planted.
const HEEL_LIFT: f32 = 0.7;
/// A heel starts to lift when its leg is within this fraction of its easy extension.
const HEEL_LIFT_ONSET: f32 = 0.012;
/// A hip stays this fraction of the leg's length above its ankle, unless the animation has it nearer.
const FOLDED: f32 = 0.4;
/// The pelvis starts to sink for a foot this many seconds before it lands.
const ANTICIPATION: f32 = 0.2;
/// The pelvis sinks for where the hip will be in this many seconds, which is how far its spring lags.
const SINK_LEAD: f32 = 0.07;
/// For a smooth knee, a foot may hover by the first of these fractions of the leg, and sink by the second.
const KNEE_LEEWAY: [f32; 2] = [0.03, 0.007];

/// One foot in its corrected place.
pub(super) struct PlacedFoot {
    ankle: Vec3,
    /// The offset from the ankle to the ball.
    ball: Vec3,
    /// The rotation from the animated foot, before its heel is lifted.
    turn: Quat,
    /// The rotation by which its heel is lifted.
    heel_lift: Quat,
    /// The animated ankle, from before the pelvis moved.
    animated_ankle: Vec3,
    /// The animated foot's rotation, likewise.
    animated_rotation: Quat,
}

impl PlacedFoot {
    /// Lays the foot over its ground plane.
    pub fn new(leg: &PosedLeg, state: &FootState, ground: Option<&LocalGround>) -> Self {
        let FootState { lock, plane, .. } = state;
        let normal = plane.normal();
        let mut turn = if lock.twist.value == 0.0 { Quat::IDENTITY } else { Quat::from_rotation_y(lock.twist.value) };
        if normal != Vec3::Y {
            turn = shortest_arc(Vec3A::Y, normal.into()) * turn;
        }
        // The footbase is on the floor under the foot, so the whole foot turns about it.
        let base = leg.base.extend(leg.sole_height()).xzy();
        let mut ankle =
            lock.position.value.extend(plane.height() + lock.height.value).xzy() + turn * (leg.ankle() - base);
        let ball = turn * leg.ball;
        // The plane lags a sudden step, which the foot must still not pass through.
        if let Some(ground) = ground.filter(|ground| !ground.is_flat()) {
            let depth = ground.depth_of(ankle + ball).max(ground.depth_of(ankle + turn * leg.heel));
            ankle.y += (depth + lock.height.value.min(0.0)).max(0.0);
        }
        Self {
            ankle,
            ball,
            turn,
            heel_lift: Quat::IDENTITY,
            animated_ankle: leg.ankle(),
            animated_rotation: leg.rotation(),
        }
    }

    /// Rolls a foot that trails `hip` onto its ball, before the leg runs out of reach.
    pub fn lift_heel(&mut self, leg: &PosedLeg, hip: Vec3) {
        let span = easy_span(leg);
        let overreach = hip.distance(self.ankle) - span;
        // An animated leg that is nearly straight has no room in which to start early.
        let onset = (HEEL_LIFT_ONSET * leg.length).min(span - leg.extension());
        let excess = super::lock::smooth_max(overreach, 0.0, onset);
        let lever = self.ball.length_squared();
        if excess <= 0.0 || leg.sole_length <= 0.0 || lever < 1e-12 {
            return;
        }
        let across = self.turn * leg.left;
        // The ankle comes this many metres nearer to the hip for each radian.
        let gain = across.cross(-self.ball).dot((hip - self.ankle).normalize_or_zero()).max(0.0);
        let pitch = (-self.ball.y).atan2(self.ball.xz().length());
        let trailing = Ease::Smooth.apply((hip - self.ankle).xz().dot(leg.forward) / (0.2 * leg.length) + 0.5);
        let room = (std::f32::consts::FRAC_PI_2 - 0.3 - pitch).clamp(0.0, HEEL_LIFT) * trailing;
        self.heel_lift = Quat::from_axis_angle(across, room * (excess * gain / lever / room.max(1e-3)).tanh());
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
        // Only the foot's difference from its animation is foreseen, since the animation lowers its own hips in time.
        if lock.is_planted() {
            let soon = across + path.drift() * SINK_LEAD;
            across = if soon.length_squared() > across.length_squared() { soon } else { across };
        }
        let span = easy_span(leg);
        (gap.y - (span * span - across.length_squared()).max(0.25 * span * span).sqrt()) * bearing
    }

    /// Returns the metres by which `hip` must go up to stay well above the ankle.
    pub fn crowding(&self, leg: &PosedLeg, hip: Vec3) -> f32 {
        let least = (FOLDED * leg.length).min(leg.hip().y - leg.ankle().y - 0.1 * leg.length);
        if leg.is_attached() { self.ankle.y + least - hip.y } else { f32::NEG_INFINITY }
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
        if leg.can_bend() {
            let lifted = 0.5 * state.lock.height.value.max(0.0) / leg.length;
            let extension = Extension {
                wanted: ankle.distance(leg.hip()) / leg.length,
                animated: leg.extension() / leg.length,
                leeway: [KNEE_LEEWAY[0], (KNEE_LEEWAY[1] + lifted).min(KNEE_LEEWAY[0])].map(|leeway| leeway * weight),
            };
            let smoothed = state.knee.follow(&extension, path.footwork.kind != FootworkKind::Gaits, path.dt);
            ankle = leg.at_extension(ankle, smoothed * leg.length);
        }
        let rotation = weighted(self.heel_lift * self.turn) * self.animated_rotation;
        chain.solve(pose, leg, &FootGoal { ankle, rotation, swivel: 0.6 * state.lock.twist.value * weight });

        // Toes stay as they were under a lifted heel, and bend up where they would go into the ground.
        if leg.tip != Vec3::ZERO {
            let height = state.lock.height.value.max(0.0) + leg.ball.y - leg.heel.y.min(leg.ball.y) + leg.toes_height;
            let sunk = ((-leg.tip.y - height) / leg.tip.length()).clamp(0.0, 1.0);
            if sunk > 0.0 || self.heel_lift != Quat::IDENTITY {
                let bend = Quat::from_axis_angle(self.turn * leg.left, -sunk.asin()) * self.heel_lift.inverse();
                chain.bend_toes(pose, rotation, weighted(bend));
            }
        }
    }
}

/// Returns how far the ankle gets from the hip with ease, in metres.
fn easy_span(leg: &PosedLeg) -> f32 {
    easy_extension(leg.extension() / leg.length.max(f32::MIN_POSITIVE)) * leg.length
}
