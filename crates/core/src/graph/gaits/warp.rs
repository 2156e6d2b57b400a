//! Stride warping, orientation warping and leaning: bends the blend of a `gaits` motion's loops to the body's motion.
//!
//! The legs are first turned toward the direction of travel. Whatever velocity their strides then lack is added to each
//! foot in proportion to how far ahead of its home it is, so a planted foot moves back exactly as the ground does.

use super::GaitsInstance;
use crate::math::{Ease, Transform, smooth_max, soft_limit, turned};
use crate::rig::{BoneMask, Channel, FootGoal, LegRig, Pose, PosedLeg, Side, Skeleton};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use smallvec::SmallVec;

/// The share of the legs' yaw by which the feet themselves turn.
const FOOT_TURN: f32 = 0.6;
/// The share by which the hips turn. The spine turns back by as much, so that the shoulders keep their facing.
const HIP_TURN: f32 = 0.3;
/// Leg lengths by which each foot moves out when the legs have turned by a radian.
const WIDENING: f32 = 0.025;
/// A swinging foot clears the floor by at least this many leg lengths.
const CLEARANCE: f32 = 0.02;
/// Radians of lean for each metre a second squared, into a curve and into a change of speed.
const LEAN: [f32; 2] = [0.05, 0.03];
/// The most radians of either lean.
const MAX_LEAN: f32 = 0.26;
/// Above this many leg lengths a second the whole body banks about its feet, and not the trunk alone about its hips.
const BANKING: f32 = 2.5;
/// A leg that the warp stretches gets at most this fraction of the way from its animated extension to being straight.
const STRETCH: f32 = 0.5;

impl GaitsInstance {
    /// Warps a local pose in which this motion has the given weight, through its layer's bone mask.
    pub fn warp(&self, weight: f32, mask: Option<&BoneMask>, skeleton: &Skeleton, pose: &mut Pose) {
        let (def, stepping) = (&*self.def, &self.stepping);
        let is_at_rest = stepping.moving_weight() == 0.0
            && stepping.velocity == Vec2::ZERO
            && stepping.lean == Vec2::ZERO
            && stepping.leg_yaw.value == 0.0;
        let Some(rig) = def.legs() else { return };
        let weight = weight * mask.map_or(1.0, |mask| mask.get(Channel::Rotation(rig.legs[0].hip())));
        if is_at_rest || weight == 0.0 {
            return;
        }
        let mut posed = rig.read(skeleton, pose, &Transform::IDENTITY);
        if !posed.is_solvable() {
            return;
        }
        let pivot = posed.hips();
        let yaw = stepping.leg_yaw.value * weight;
        let (lean, bank) = self.lean(rig, weight);
        let goals = self.foot_goals(rig, &posed.legs, pivot, yaw, weight);

        // A longer stride lowers the hips, and a shorter one raises them, so that the knees stay as they were animated.
        let hip_turn = Quat::from_rotation_y(HIP_TURN * yaw);
        let turn = lean * hip_turn;
        let rise = |(leg, goal): (&PosedLeg, &FootGoal)| {
            let hip = pivot + bank + turn * (leg.hip() - pivot);
            let spread = goal.ankle.xz().distance_squared(hip.xz()) - leg.ankle().xz().distance_squared(leg.hip().xz());
            -spread / (2.0 * 0.9 * rig.length)
        };
        let mean_rise = posed.legs.iter().zip(&goals).map(rise).sum::<f32>() / goals.len() as f32;
        // A runner's feet are furthest out in flight, when they hold nothing up.
        let support = Ease::Smooth.apply((stepping.foot(def, 0).duty - 0.3) / 0.2);
        let extensions: SmallVec<[f32; 4]> = posed.legs.iter().map(PosedLeg::extension).collect();
        rig.move_pelvis(pose, &mut posed, turn, pivot, bank + Vec3::Y * mean_rise * support);

        for (((chain, leg), mut goal), animated) in rig.legs.iter().zip(&posed.legs).zip(goals).zip(extensions) {
            let wanted = goal.ankle.distance(leg.hip());
            if leg.can_bend() && wanted > animated {
                let room = (STRETCH * (leg.length - animated)).max(1e-5 * leg.length);
                goal.ankle = leg.at_extension(goal.ankle, animated + soft_limit(wanted - animated, room));
            }
            chain.solve(pose, leg, &goal);
        }
        if yaw != 0.0 {
            let back = Quat::from_axis_angle(lean * Vec3::Y, -HIP_TURN * yaw / def.spine.len() as f32);
            for &joint in &def.spine {
                let above =
                    skeleton.joints()[joint].parent.map_or(Quat::IDENTITY, |parent| skeleton.rotation_of(pose, parent));
                pose.set_rotation(joint, (above.inverse() * back * above * pose.rotation(joint)).normalize());
            }
        }
    }

    /// Returns where each foot goes once the legs have turned by `yaw` radians about `pivot`.
    fn foot_goals(
        &self,
        rig: &LegRig,
        legs: &[PosedLeg],
        pivot: Vec3,
        yaw: f32,
        weight: f32,
    ) -> SmallVec<[FootGoal; 4]> {
        let (def, stepping) = (&*self.def, &self.stepping);
        let blended: Vec2 = stepping.shares().map(|(index, share)| def.cycles[index].stride * share).sum();
        let blended = turned(blended * stepping.moving_weight(), stepping.leg_yaw.value);
        let lacking = (stepping.velocity / stepping.cadence() - blended) * weight;
        let lacking = lacking.clamp_length_max(2.0 * rig.length.max(blended.length()));
        let phase = stepping.phase.fract() as f32;
        let (path_turn, foot_turn) = (Quat::from_rotation_y(yaw), Quat::from_rotation_y(FOOT_TURN * yaw));
        let goal = |(foot, leg): (usize, &PosedLeg)| {
            let ahead: f32 =
                stepping.shares().map(|(index, share)| def.cycles[index].feet[foot].ahead(phase) * share).sum();
            let ball = pivot
                + path_turn * (leg.ankle() + leg.ball - pivot)
                + (lacking * ahead + self.widening(foot) * weight).extend(0.0).xzy();
            // A blend with the idle lowers the swing, and one of bent and straight legs sinks the feet.
            let timing = stepping.foot(def, foot);
            let swing = (timing.since_mid_stance.abs() - timing.duty / 2.0) / (0.5 - timing.duty / 2.0);
            let least = CLEARANCE * rig.length * Ease::Out.apply(2.0 * swing);
            let clearance = leg.sole_height() - rig.floor;
            let lift = (smooth_max(clearance, least, least) - clearance) * stepping.stepping_weight() * weight;
            FootGoal {
                ankle: ball - foot_turn * leg.ball + Vec3::Y * lift,
                rotation: foot_turn * leg.rotation(),
                swivel: (FOOT_TURN - HIP_TURN) * yaw,
            }
        };
        legs.iter().enumerate().map(goal).collect()
    }

    /// Returns how far a biped's foot is moved out as its legs turn, so that they pass each other in a crossover step.
    pub(super) fn widening(&self, foot: usize) -> Vec2 {
        let yaw = self.stepping.leg_yaw.value;
        if yaw == 0.0 {
            return Vec2::ZERO;
        }
        let side = if foot == Side::Left as usize { 1.0 } else { -1.0 };
        turned(Vec2::X, self.def.facing() + yaw) * side * WIDENING * yaw * yaw * super::leg_length(&self.def.model)
    }

    /// Returns the rotation by which the body leans, and the shift of its hips toward the inside of a curve.
    fn lean(&self, rig: &LegRig, weight: f32) -> (Quat, Vec3) {
        let (acceleration, velocity) = (self.stepping.lean * weight, self.stepping.velocity);
        let forward = turned(Vec2::Y, self.def.facing());
        let limited = |angle: f32| soft_limit(angle, MAX_LEAN);
        let sideways = forward.perp() * limited(LEAN[0] * acceleration.dot(forward.perp()));
        // A body on more than two legs has no need to pitch.
        let pitch = if rig.legs.len() > 2 { 0.0 } else { limited(LEAN[1] * acceleration.dot(forward)) };
        let pace = (velocity.length() / (BANKING * rig.length)).powi(2);
        let banking = pace / (1.0 + pace);
        let tilt = (sideways + forward * pitch).extend(0.0).xzy();
        (Quat::from_scaled_axis(Vec3::Y.cross(tilt)), (sideways * banking * rig.length).extend(0.0).xzy())
    }
}
