//! Stride warping, orientation warping and leaning: bends a walking pose to the body's motion.
//!
//! The legs are first turned toward the direction of travel. Whatever velocity their strides then lack is added to each
//! foot in proportion to how far ahead of its home it is, so a planted foot moves back exactly as the ground does.
//! Vectors are along model X and Z, in the model's units.

use crate::math::{Ease, Transform, smooth_max, soft_limit, turned};
use crate::rig::{BoneMask, Channel, FootGoal, LegRig, Model, Pose, PosedLeg, Role, Side};
use glam::{Quat, Vec2, Vec3, Vec3Swizzles};
use smallvec::SmallVec;
use std::sync::Arc;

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

/// A model, with what warping needs to know of it.
#[derive(Debug)]
pub(super) struct Walker {
    pub model: Arc<Model>,
    /// The joints that turn the shoulders back when the hips are warped, from the bottom up. A creature has none.
    spine: Vec<usize>,
}

impl Walker {
    pub fn new(model: Arc<Model>) -> Self {
        let pelvis = model.landmarks().legs.as_ref().and_then(|legs| legs.pelvis).filter(|_| model.body().is_ok());
        let is_above_pelvis =
            |joint: &usize| model.skeleton.ancestry(*joint).skip(1).any(|above| Some(above) == pelvis);
        let joints =
            [Role::SPINE, Role::CHEST, Role::UPPER_CHEST].into_iter().filter_map(|role| model.humanoid.joint(role));
        Self { spine: joints.filter(is_above_pelvis).collect(), model }
    }

    /// Whether its legs can turn under its shoulders.
    pub fn can_twist(&self) -> bool {
        !self.spine.is_empty()
    }

    /// Returns the direction that it faces, in radians about +Y from model +Z.
    pub fn facing(&self) -> f32 {
        -self.model.humanoid.turn
    }

    /// Returns how far a biped's foot is moved out as its legs turn by `yaw`, so that they pass in a crossover step.
    pub fn widening(&self, foot: usize, yaw: f32) -> Vec2 {
        let Some(rig) = self.model.landmarks().legs.as_ref().filter(|_| yaw != 0.0) else { return Vec2::ZERO };
        let side = if foot == Side::Left as usize { 1.0 } else { -1.0 };
        turned(Vec2::X, self.facing() + yaw) * side * WIDENING * yaw * yaw * rig.length
    }
}

/// How a whole pose is warped.
pub(super) struct LegWarp {
    /// Radians about +Y by which the legs are turned toward the direction of travel.
    pub yaw: f32,
    /// The acceleration that the body leans into, in metres a second squared.
    pub acceleration: Vec2,
    /// The body's velocity, in units a second.
    pub velocity: Vec2,
    /// How far the length of a stride sets the height of the hips, from 0 to 1. A runner's feet are furthest out in
    /// flight, when they hold nothing up.
    pub support: f32,
}

/// How one foot is warped.
pub(super) struct FootWarp {
    /// How far it is moved along the ground.
    pub shift: Vec2,
    /// How far it is into its swing, from 0 at either end to 1 in the middle.
    pub swing: f32,
    /// How far it is kept clear of the floor, from 0 to 1.
    pub stepping: f32,
}

impl LegWarp {
    /// Warps a local pose by `weight`, through a layer's bone mask. `foot` gives the warp of the foot with an index.
    #[inline]
    pub fn apply(
        &self,
        walker: &Walker,
        foot: impl Fn(usize) -> FootWarp,
        weight: f32,
        mask: Option<&BoneMask>,
        pose: &mut Pose,
    ) {
        let (skeleton, Some(rig)) = (&walker.model.skeleton, &walker.model.landmarks().legs) else { return };
        let weight = weight * mask.map_or(1.0, |mask| mask.get(Channel::Rotation(rig.legs[0].hip())));
        if weight == 0.0 {
            return;
        }
        let mut posed = rig.read(skeleton, pose, &Transform::IDENTITY);
        if !posed.is_solvable() {
            return;
        }
        let pivot = posed.hips();
        let yaw = self.yaw * weight;
        let (lean, bank) = self.lean(walker, rig, weight);
        let (path_turn, foot_turn) = (Quat::from_rotation_y(yaw), Quat::from_rotation_y(FOOT_TURN * yaw));
        let goal = |(index, leg): (usize, &PosedLeg)| {
            let FootWarp { shift, swing, stepping } = foot(index);
            let shift = (shift + walker.widening(index, self.yaw)) * weight;
            let ball = pivot + path_turn * (leg.ankle() + leg.ball - pivot) + shift.extend(0.0).xzy();
            // A blend with the idle lowers the swing, and one of bent and straight legs sinks the feet.
            let least = CLEARANCE * rig.length * Ease::Out.apply(2.0 * swing);
            let clearance = leg.sole_height() - rig.floor;
            let lift = (smooth_max(clearance, least, least) - clearance) * stepping * weight;
            FootGoal {
                ankle: ball - foot_turn * leg.ball + Vec3::Y * lift,
                rotation: foot_turn * leg.rotation(),
                swivel: (FOOT_TURN - HIP_TURN) * yaw,
            }
        };
        let goals: SmallVec<[FootGoal; 4]> = posed.legs.iter().enumerate().map(goal).collect();

        // A longer stride lowers the hips, and a shorter one raises them, so that the knees stay as they were animated.
        let hip_turn = Quat::from_rotation_y(HIP_TURN * yaw);
        let turn = lean * hip_turn;
        let rise = |(leg, goal): (&PosedLeg, &FootGoal)| {
            let hip = pivot + bank + turn * (leg.hip() - pivot);
            let spread = goal.ankle.xz().distance_squared(hip.xz()) - leg.ankle().xz().distance_squared(leg.hip().xz());
            -spread / (2.0 * 0.9 * rig.length)
        };
        let mean_rise = posed.legs.iter().zip(&goals).map(rise).sum::<f32>() / goals.len() as f32;
        let extensions: SmallVec<[f32; 4]> = posed.legs.iter().map(PosedLeg::extension).collect();
        rig.move_pelvis(pose, &mut posed, turn, pivot, bank + Vec3::Y * mean_rise * self.support);

        for (((chain, leg), mut goal), animated) in rig.legs.iter().zip(&posed.legs).zip(goals).zip(extensions) {
            let wanted = goal.ankle.distance(leg.hip());
            if leg.can_bend() && wanted > animated {
                let room = (STRETCH * (leg.length - animated)).max(1e-5 * leg.length);
                goal.ankle = leg.at_extension(goal.ankle, animated + soft_limit(wanted - animated, room));
            }
            chain.solve(pose, leg, &goal);
        }
        if yaw != 0.0 {
            let back = Quat::from_axis_angle(lean * Vec3::Y, -HIP_TURN * yaw / walker.spine.len() as f32);
            for &joint in &walker.spine {
                let above =
                    skeleton.joints()[joint].parent.map_or(Quat::IDENTITY, |parent| skeleton.rotation_of(pose, parent));
                pose.set_rotation(joint, (above.inverse() * back * above * pose.rotation(joint)).normalize());
            }
        }
    }

    /// Returns the rotation by which the body leans, and the shift of its hips toward the inside of a curve.
    fn lean(&self, walker: &Walker, rig: &LegRig, weight: f32) -> (Quat, Vec3) {
        let (acceleration, velocity) = (self.acceleration * weight, self.velocity);
        let forward = turned(Vec2::Y, walker.facing());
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
