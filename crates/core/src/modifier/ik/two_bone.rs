//! Two-bone IK: an arm or a leg reaches for a point, solved in closed form, with a pole vector and soft IK.

use super::body_reach::Pull;
use super::target::ReachWarning;
use super::{BodyReach, Effector, IkTarget, PlacedArm, is_sheared, joint_transform, limb_transforms, rotate_joint};
use crate::math::{Portable, Transform, solve_two_bone_ik, turned_toward, twist_about, wrap_angle};
use crate::modifier::{Context, Modifier, TeleportDetector};
use crate::rig::Pose;
use glam::{Quat, Vec3};

/// The hinge's distance from the line through a limb's ends, as a fraction of the limb's length, from which the limb is
/// clearly bent. It is a bend of 18 degrees. A straighter limb may only be bowed, so the side that its hinge lies on
/// counts for less than [`TwoBoneIk::bend_direction`].
pub const CLEARLY_BENT: f32 = 0.08;
/// An arm folds to no less than this fraction of its length, as its elbow bends by some 165 degrees.
const FOLDED: f32 = 0.15;
/// The radians a second at which a folded arm swings after its target. One that passes through the shoulder would
/// otherwise spin it round in a tick.
const FOLDED_SWING: f32 = 8.0;
/// How many times a limb below a non-uniform scale is solved in a tick.
const SHEAR_ITERATIONS: usize = 16;
/// The share of a hand's twist that the forearm takes, so that the wrist does not pinch.
const FOREARM_TWIST: f32 = 0.6;

/// A modifier that bends two bones with a hinge between them so that their end reaches a target.
#[derive(Debug)]
pub struct TwoBoneIk {
    /// The top, the hinge and the end, such as a shoulder, an elbow and a wrist. Twist joints may lie between them.
    pub joints: [usize; 3],
    /// The side to which the hinge goes when a straight limb bends, as a unit vector in the top joint's space.
    pub bend_direction: Vec3,
    /// The place to reach.
    pub target: IkTarget,
    /// What is put there, and how it is turned.
    pub effector: Effector,
    /// Whether the limb is a humanoid's arm.
    pub is_arm: bool,
    /// How the trunk helps an arm that is too short.
    pub body: Option<BodyReach>,
    /// The pole target, which the hinge points at. With none, the hinge keeps to the side that it was animated on.
    pub pole: Option<IkTarget>,
    /// Soft IK: the fraction of the limb's length over which it eases into being straight.
    pub soft: f32,
    /// Radians a second at which the hinge may circle the line to the target.
    pub swivel_speed: f32,
    /// Whether the end keeps its animated rotation in the world.
    pub keep_rotation: bool,
}

/// The playback state of a [`TwoBoneIk`].
#[derive(Clone, Debug, Default)]
pub struct TwoBoneIkState {
    /// The last tick's directions to the target and to the hinge. They are in model space if there is a pole, and
    /// otherwise in the top joint's space.
    directions: Option<[Vec3; 2]>,
    /// The last tick's turns of the top and the end, while only part of them is made.
    turns: [Option<PartTurn>; 2],
    teleports: TeleportDetector,
    warning: ReachWarning,
    /// The world positions of the top, the hinge, the end, the target and the pole.
    gizmo: Option<[Vec3; 5]>,
}

/// What one tick's solve starts from, in solver space. It is found once, however often the limb is solved.
struct Inputs {
    /// The top, the hinge and the end, as animated.
    joints: [Transform; 3],
    /// The end's rotation goal.
    rotation: Option<Quat>,
    pole: Option<Vec3>,
    last_directions: Option<[Vec3; 2]>,
    last_turns: [Option<PartTurn>; 2],
}

/// What one solve leaves behind.
struct Solved {
    /// The state's next directions and turns.
    directions: [Vec3; 2],
    turns: [Option<PartTurn>; 2],
    /// The gizmo's points in solver space.
    points: [Vec3; 5],
}

impl Modifier for TwoBoneIk {
    type State = TwoBoneIkState;

    fn apply(&self, state: &mut TwoBoneIkState, pose: &mut Pose, cx: &mut Context) {
        if state.teleports.update(cx.teleport_count) {
            (state.directions, state.turns) = Default::default();
        }
        let (last_directions, last_turns) = (state.directions.take(), std::mem::take(&mut state.turns));
        state.gizmo = None;
        if cx.weight == 0.0 {
            return;
        }
        let (mut target, rotation) = self.goal(pose, cx);
        let pole = self.pole.as_ref().map(|pole| pole.position(pose, cx));
        let mut joints = self.transforms(pose, cx, rotation);
        let [a, b, c] = joints.map(|joint| joint.translation);
        let length = a.distance(b) + b.distance(c);
        let carrier = self.target.joint(cx);
        if let Some(body) = self.body.as_ref().filter(|body| !carrier.is_some_and(|joint| body.carries(joint, cx))) {
            body.apply(Pull { shoulder: a, wrist_goal: target, length }, self.joints[2], pose, cx);
            joints = self.transforms(pose, cx, rotation);
        }
        state.warning.note(joints[0].translation.distance(target) - length, length, cx);
        if self.is_arm && carrier.is_none() {
            cx.placed_arms.push(PlacedArm { joints: self.joints, weight: cx.weight });
        }
        let inputs = Inputs { joints, rotation, pole, last_directions, last_turns };
        if is_sheared(pose, cx, self.joints[2]) {
            target = self.compensate_shear(&inputs, target, pose, cx);
        }
        let Solved { directions, turns, points } = self.solve(&inputs, target, cx.weight, pose, cx);
        (state.directions, state.turns) = (Some(directions), turns);
        state.gizmo = Some(points.map(|point| point + cx.root.translation));
    }

    fn migrate(&self, old: &Self, state: &TwoBoneIkState) -> TwoBoneIkState {
        let is_alike = self.joints == old.joints && self.pole.is_some() == old.pole.is_some();
        if is_alike { state.clone() } else { TwoBoneIkState::default() }
    }

    fn draw(&self, state: &TwoBoneIkState, lines: &mut Vec<[Vec3; 2]>) {
        if let Some([top, hinge, end, target, pole]) = state.gizmo {
            lines.extend([[top, hinge], [hinge, end], [end, target], [target, target], [hinge, pole], [pole, pole]]);
        }
    }
}

impl TwoBoneIk {
    /// Returns the point to solve for, and the rotation that the end joint must have if it is not free to follow.
    #[inline]
    fn goal(&self, pose: &Pose, cx: &Context) -> (Vec3, Option<Quat>) {
        let target = self.target.transform(pose, cx);
        let animated = || self.keep_rotation.then(|| joint_transform(pose, cx, Some(self.joints[2])).rotation);
        let rotation = self.effector.joint_rotation(&target, cx).or_else(animated);
        (rotation.map_or(target.translation, |turn| target.translation - turn * self.effector.socket.offset), rotation)
    }

    /// Returns the top, the hinge and the end in solver space. With no `rotation` goal, the end follows the lower bone,
    /// and so the effector's socket is the end of that bone.
    #[inline]
    fn transforms(&self, pose: &Pose, cx: &Context, rotation: Option<Quat>) -> [Transform; 3] {
        let [top, hinge, mut end] = limb_transforms(pose, cx, self.joints);
        if rotation.is_none() {
            end.translation = self.effector.socket.at(&end).translation;
        }
        [top, hinge, end]
    }

    /// Turns the joints toward a target.
    #[inline]
    fn solve(&self, inputs: &Inputs, target: Vec3, weight: f32, pose: &mut Pose, cx: &Context) -> Solved {
        let [top, hinge, end] = &inputs.joints;
        let points @ [a, b, c] = [top, hinge, end].map(|joint| joint.translation);
        let length = a.distance(b) + b.distance(c);
        let limb_axis = (c - a).normalize_or((b - a).normalize_or(Vec3::Y));
        let space = if inputs.pole.is_some() { cx.root.rotation } else { top.rotation };
        let last = inputs.last_directions.map(|last| last.map(|direction| space * direction));
        let mut toward = (target - a).normalize_or(limb_axis);
        let folding = a.distance(target) / (FOLDED * length);
        if let Some([last_toward, _]) = last.filter(|_| self.is_arm && folding < 2.0) {
            toward = turned_toward(last_toward, toward, FOLDED_SWING * cx.dt as f32 * (1.0 + folding.powi(2).powi(2)));
        }
        let (animated_side, offset) = (b - a).reject_from_normalized(limb_axis).normalize_and_length();
        let trust = (offset / (CLEARLY_BENT * length)).min(1.0).powi(2);
        let side = (top.rotation * self.bend_direction).lerp(animated_side, trust);
        let wanted_side =
            inputs.pole.map_or_else(|| Quat::from_rotation_arc(limb_axis, toward) * side, |pole| pole - a);
        let new_side = swivel(last, toward, wanted_side, self.swivel_speed * cx.dt as f32);
        let directions = [toward, new_side].map(|direction| (space.conjugate() * direction).normalize_or(Vec3::X));

        let shortest = if self.is_arm { FOLDED } else { 1e-4 };
        let reach = soften(a.distance(target), length, self.soft * length).max(shortest * length);
        let [upper, lower] = solve_two_bone_ik(points, a + toward * reach, side, new_side);
        let bend = upper.conjugate() * lower;
        let bend = if weight < 1.0 { Quat::IDENTITY.slerp(bend, weight) } else { bend };
        let mut turns = inputs.last_turns;
        let upper = part_of_turn(upper, top.rotation, [weight, cx.dt as f32], &mut turns[0]);
        rotate_joint(pose, self.joints[0], top.rotation, upper);
        rotate_joint(pose, self.joints[1], hinge.rotation, bend);
        if let Some(goal) = inputs.rotation {
            let solved = [hinge.rotation, end.rotation].map(|rotation| upper * bend * rotation);
            // An end that keeps its animated rotation does so at any weight.
            let weight = if self.effector.rotation.is_some() { weight } else { 1.0 };
            self.turn_end(solved, upper * bend * (c - b), goal, [weight, cx.dt as f32], &mut turns[1], pose);
        }
        let hinge = a + upper * (b - a);
        let points = [a, hinge, hinge + upper * bend * (c - b), target, inputs.pole.unwrap_or(hinge)];
        Solved { directions, turns, points }
    }

    /// Turns the end toward its `goal`, given the rotations that the hinge and the end have now, and the lower bone.
    fn turn_end(
        &self,
        [hinge, end]: [Quat; 2],
        bone: Vec3,
        goal: Quat,
        [weight, dt]: [f32; 2],
        last: &mut Option<PartTurn>,
        pose: &mut Pose,
    ) {
        let turn = goal * end.conjugate();
        let mut roll = Quat::IDENTITY;
        if self.is_arm && self.effector.rotation.is_some() {
            // The sine has no jump where the twist passes half a turn.
            let axis = bone.normalize_or(Vec3::X);
            roll = Quat::from_axis_angle(axis, FOREARM_TWIST * twist_about(turn, axis).portable_sin() * weight);
            rotate_joint(pose, self.joints[1], hinge, roll);
        }
        let turn = part_of_turn(turn, end, [weight, dt], last);
        rotate_joint(pose, self.joints[2], roll * end, turn * roll.conjugate());
    }

    /// Returns the point to solve for, so that a sheared limb really ends where an unsheared one would for `target`.
    fn compensate_shear(&self, inputs: &Inputs, target: Vec3, pose: &mut Pose, cx: &Context) -> Vec3 {
        let animated = self.joints.map(|joint| pose.rotation(joint));
        let mut aim = target;
        let (mut best_aim, mut best_error, mut best_distance) = (target, Vec3::ZERO, f32::INFINITY);
        let mut step = 1.0;
        for _ in 0..SHEAR_ITERATIONS {
            self.solve(inputs, aim, 1.0, pose, cx);
            let sheared_end = joint_transform(pose, cx, Some(self.joints[2])).translation;
            let shear = sheared_end - limb_transforms(pose, cx, self.joints)[2].translation;
            for (joint, rotation) in self.joints.into_iter().zip(animated) {
                pose.set_rotation(joint, rotation);
            }
            let error = target - shear - aim;
            if error.length() < best_distance {
                (best_aim, best_error, best_distance) = (aim, error, error.length());
            } else {
                // A strong stretch makes a whole step overshoot.
                step /= 2.0;
            }
            aim = best_aim + best_error * step;
        }
        best_aim
    }
}

/// What is remembered of a joint's turn while only part of it is made. Both are in the joint's space.
#[derive(Clone, Copy, Debug, Default)]
struct PartTurn {
    whole: Quat,
    /// The rotation vector that hides a change to the other way round, and fades.
    unwinding: Vec3,
}

/// Returns `weight` of a turn of a joint that has `rotation`. It goes the same way round as `dt` seconds ago, so that
/// the part does not flip as the whole passes half a revolution. At first it goes the short way, and past five sixths of
/// a revolution it eases over to that.
fn part_of_turn(turn: Quat, rotation: Quat, [weight, dt]: [f32; 2], last: &mut Option<PartTurn>) -> Quat {
    const LEAST_W: f32 = -0.866;
    const UNWINDING_HALF_LIFE: f32 = 0.04;
    let before = last.take().unwrap_or_default();
    if weight >= 1.0 {
        return turn;
    }
    let mut whole = rotation.conjugate() * turn * rotation;
    whole = if whole.dot(before.whole) < 0.0 { -whole } else { whole };
    let mut unwinding = before.unwinding * (-dt / UNWINDING_HALF_LIFE).portable_exp2();
    if whole.w < LEAST_W {
        unwinding += whole.xyz().normalize_or_zero() * wrap_angle(std::f32::consts::TAU * weight);
        whole = -whole;
    }
    *last = Some(PartTurn { whole, unwinding });
    let (axis, sine) = whole.xyz().normalize_and_length();
    Quat::from_scaled_axis(rotation * axis * 2.0 * sine.portable_atan2(whole.w) * weight + rotation * unwinding)
}

/// Returns the side of the line `toward` that the hinge goes to, at most `step` radians round from its last side.
/// Without that limit it would flip as the line crosses the pole.
fn swivel(last: Option<[Vec3; 2]>, toward: Vec3, wanted: Vec3, step: f32) -> Vec3 {
    let wanted = wanted.reject_from_normalized(toward);
    let Some([last_toward, last_side]) = last else { return wanted.normalize_or(toward.any_orthonormal_vector()) };
    let side = (Quat::from_rotation_arc(last_toward.normalize(), toward) * last_side).reject_from_normalized(toward);
    let (sine, cosine) = (toward.dot(side.cross(wanted)), side.dot(wanted));
    // An angle is less than its tangent, so most ticks need no trigonometry.
    if sine.abs() < step * cosine
        && let Some(wanted) = wanted.try_normalize()
    {
        return wanted;
    }
    let angle = sine.portable_atan2(cosine);
    (Quat::from_axis_angle(toward, angle.clamp(-step, step)) * side).normalize_or(toward.any_orthonormal_vector())
}

/// Returns the soft IK reach. It follows `distance` until that is within `zone` of `length`, and then nears `length`
/// without a kink and never gets there.
fn soften(distance: f32, length: f32, zone: f32) -> f32 {
    let past = distance - (length - zone);
    if past > 0.0 && zone > 0.0 { length - zone * (-past / zone).portable_exp() } else { distance.min(length) }
}
