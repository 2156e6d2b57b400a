//! Full-body reach: bends the spine and moves the pelvis until an arm is long enough, while the feet stay where they are.
//!
//! The trunk is solved as a few points by damped least squares, from the animated pose in every tick. So the result
//! depends only on the pose and the target, and it is smooth in both.

use super::{joint_transform, limb_transforms, rotate_joint, solver_root};
use crate::expr::Formula;
use crate::math::{Transform, smooth_max, solve_two_bone_ik};
use crate::modifier::Context;
use crate::rig::{LegRig, Pose, PosedLegs};
use glam::{Quat, Vec3, Vec3Swizzles};
use smallvec::SmallVec;

const ITERATIONS: usize = 24;
/// The body helps once the arm would be this fraction of the way to straight.
const COMFORTABLE: f32 = 0.96;
/// The body's help eases in over this fraction of the arm's length.
const EASING: f32 = 0.06;
/// The most radians by which the pelvis tips, and by which the whole spine bends.
const MAX_TURNS: [f32; 2] = [0.9, 0.9];
/// The farthest that the pelvis moves sideways and down, in leg lengths.
const MAX_SHIFTS: [f32; 2] = [0.22, 0.62];
/// The pelvis stops sinking with a hip the first of these leg lengths above its ankle, and slows from the second.
const FOLDED: [f32; 2] = [0.25, 0.45];
/// How readily the pelvis tips, moves sideways and sinks, against 1 for the whole spine's bend.
const FREEDOMS: [f32; 3] = [0.7, 0.07, 0.5];
/// The pelvis goes back by this fraction of how far it sinks, which keeps the body's weight over its feet.
const COUNTERWEIGHT: f32 = 0.35;
/// The longest step of one iteration, in leg lengths.
const MAX_STEP: f32 = 0.12;

/// The part that a humanoid's trunk takes in an arm's reach.
#[derive(Debug)]
pub struct BodyReach {
    /// The joints of the spine that bend, from the lowest up.
    pub spine: Vec<usize>,
    /// How much of the help is given, from 0 to 1.
    pub weight: Formula,
}

/// An arm whose hand an earlier modifier has put on something in the world, where it must stay.
#[derive(Clone, Copy, Debug)]
pub struct PlacedArm {
    /// The shoulder, the elbow and the wrist.
    pub joints: [usize; 3],
    /// The weight with which it was placed.
    pub weight: f32,
}

/// What one arm asks of the trunk, in solver space.
#[derive(Clone, Copy)]
pub(super) struct Pull {
    pub shoulder: Vec3,
    pub wrist_goal: Vec3,
    /// The arm's length in metres.
    pub length: f32,
}

/// The trunk while it is being solved, in solver space.
struct Trunk {
    /// The pelvis and then the spine's joints.
    pivots: SmallVec<[Pivot; 4]>,
    pulls: SmallVec<[Pull; 2]>,
    /// Each leg's hip, its ankle, and the farthest that the two may be apart.
    legs: SmallVec<[(Vec3, Vec3, f32); 2]>,
    shift: Vec3,
    /// A leg's length in metres.
    size: f32,
}

struct Pivot {
    position: Vec3,
    /// The rotation that it and the pivots below it have been given together.
    turn: Quat,
    /// Its own bend so far, as an axis times radians.
    bend: Vec3,
    limit: f32,
    freedom: f32,
}

impl BodyReach {
    /// Whether a joint moves with the spine, so that no bend brings a target on it nearer.
    pub(super) fn carries(&self, joint: usize, cx: &Context) -> bool {
        cx.model.skeleton.ancestry(joint).any(|above| self.spine.contains(&above))
    }

    /// Moves the trunk for the arm that ends in the joint `wrist`.
    pub(super) fn apply(&self, pull: Pull, wrist: usize, pose: &mut Pose, cx: &Context) {
        let weight = cx.weight * self.weight.number(cx.scope).clamp(0.0, 1.0) as f32;
        let Some(rig) = cx.model.landmarks().legs.as_ref().filter(|_| weight > 0.0 && pull.shortfall() > 0.0) else {
            return;
        };
        let mut legs = rig.read(&cx.model.skeleton, pose, &solver_root(cx));
        let others = cx.placed_arms.iter().filter(|arm| arm.joints[2] != wrist);
        let others: SmallVec<[_; 1]> = others.map(|arm| (arm, limb_transforms(pose, cx, arm.joints))).collect();
        let mut trunk = self.trunk(rig, &legs, pose, cx);
        trunk.pulls.push(pull);
        for (arm, joints) in &others {
            let [shoulder, elbow, wrist] = joints.map(|joint| joint.translation);
            let length = shoulder.distance(elbow) + elbow.distance(wrist);
            // An arm that is placed with little weight has that much slack.
            trunk.pulls.push(Pull { shoulder, wrist_goal: wrist, length: length / arm.weight });
        }
        for _ in 0..ITERATIONS {
            for arm in 0..trunk.pulls.len() {
                trunk.step(arm);
            }
        }
        if !legs.is_solvable() || !trunk.shift.is_finite() {
            return;
        }
        let turns: SmallVec<[Quat; 4]> =
            trunk.pivots.iter().map(|pivot| Quat::IDENTITY.slerp(pivot.turn.normalize(), weight)).collect();
        rig.move_pelvis_over_feet(pose, &mut legs, turns[0], trunk.shift * weight);
        for (&joint, [below, turn]) in self.spine.iter().zip(turns.array_windows()) {
            rotate_joint(pose, joint, joint_transform(pose, cx, Some(joint)).rotation, *turn * below.conjugate());
        }
        for (arm, [.., wrist]) in &others {
            arm.put_back(wrist, pose, cx);
        }
    }

    fn trunk(&self, rig: &LegRig, legs: &PosedLegs, pose: &Pose, cx: &Context) -> Trunk {
        let pivot =
            |position, limit, freedom| Pivot { position, turn: Quat::IDENTITY, bend: Vec3::ZERO, limit, freedom };
        let share = 1.0 / self.spine.len() as f32;
        let spine = self.spine.iter().map(|joint| joint_transform(pose, cx, Some(*joint)).translation);
        let spine = spine.map(|position| pivot(position, MAX_TURNS[1] * share, share));
        Trunk {
            pivots: std::iter::once(pivot(legs.hips(), MAX_TURNS[0], FREEDOMS[0])).chain(spine).collect(),
            pulls: SmallVec::new(),
            legs: legs.legs.iter().map(|leg| (leg.hip(), leg.ankle(), leg.easy_reach())).collect(),
            shift: Vec3::ZERO,
            size: rig.length * cx.root.scale.y,
        }
    }
}

impl Pull {
    /// Returns the metres by which the shoulder should come nearer.
    fn shortfall(&self) -> f32 {
        smooth_max(self.shoulder.distance(self.wrist_goal) - COMFORTABLE * self.length, 0.0, EASING * self.length)
    }
}

/// Returns how much freedom is left to something that has used this fraction of its range.
fn room(used: f32) -> f32 {
    (1.0 - used * used).max(0.0)
}

impl Trunk {
    /// Brings one arm's shoulder a step nearer to its goal. Lengths are taken in legs, so that size does not matter.
    fn step(&mut self, arm: usize) {
        let pull = self.pulls[arm];
        let toward = (pull.wrist_goal - pull.shoulder).normalize_or_zero();
        let spins: SmallVec<[(Vec3, f32); 4]> = (self.pivots.iter())
            .map(|pivot| {
                let gradient = ((pull.shoulder - pivot.position) / self.size).cross(toward);
                (gradient, pivot.freedom * room(pivot.bend.length() / pivot.limit))
            })
            .collect();
        let used = self.shift / self.size;
        let sideways = toward.with_y(0.0) * FREEDOMS[1] * room(used.xz().length() / MAX_SHIFTS[0]);
        let least_drop = self.legs.iter().map(|(hip, ankle, _)| (hip.y - ankle.y) / self.size).fold(1.0, f32::min);
        let unfolded = ((least_drop - FOLDED[0]) / (FOLDED[1] - FOLDED[0])).clamp(0.0, 1.0);
        let sink = (-toward.y).max(0.0).powi(2) * FREEDOMS[2] * room(used.y / MAX_SHIFTS[1]) * unfolded;
        let ahead = (pull.wrist_goal - self.pivots[0].position).with_y(0.0) / self.size;
        let slide = sideways - (Vec3::Y + (2.0 * ahead).clamp_length_max(1.0) * COUNTERWEIGHT) * sink;
        let turning: f32 = spins.iter().map(|(gradient, freedom)| gradient.length_squared() * freedom).sum();
        let effort = (pull.shortfall() / self.size).min(MAX_STEP) / (turning + slide.dot(toward).max(0.0) + 0.15);
        for (index, (gradient, freedom)) in spins.into_iter().enumerate() {
            self.bend(index, gradient * freedom * effort);
        }
        self.slide(slide * effort * self.size);
        let too_high = |(hip, ankle, reach): &(Vec3, Vec3, f32)| {
            hip.y - ankle.y - (reach * reach - hip.xz().distance_squared(ankle.xz())).max(0.0).sqrt()
        };
        self.slide(Vec3::NEG_Y * self.legs.iter().map(too_high).fold(0.0, f32::max));
    }

    fn bend(&mut self, index: usize, spin: Vec3) {
        let (center, turn) = (self.pivots[index].position, Quat::from_scaled_axis(spin));
        let swing = |point: &mut Vec3| *point = center + turn * (*point - center);
        self.pivots[index].bend += spin;
        for pivot in &mut self.pivots[index..] {
            swing(&mut pivot.position);
            pivot.turn = turn * pivot.turn;
        }
        for pull in &mut self.pulls {
            swing(&mut pull.shoulder);
        }
        if index == 0 {
            for (hip, ..) in &mut self.legs {
                swing(hip);
            }
        }
    }

    fn slide(&mut self, offset: Vec3) {
        self.shift += offset;
        let shoulders = self.pulls.iter_mut().map(|pull| &mut pull.shoulder);
        let hips = self.legs.iter_mut().map(|(hip, ..)| hip);
        for point in self.pivots.iter_mut().map(|pivot| &mut pivot.position).chain(shoulders).chain(hips) {
            *point += offset;
        }
    }
}

impl PlacedArm {
    /// Brings the hand back to where it was before the trunk moved.
    fn put_back(&self, wrist: &Transform, pose: &mut Pose, cx: &Context) {
        let [top, hinge, end] = limb_transforms(pose, cx, self.joints);
        let points @ [a, b, c] = [top, hinge, end].map(|joint| joint.translation);
        let side = (b - a).reject_from(c - a);
        let [upper, lower] = solve_two_bone_ik(points, c.lerp(wrist.translation, self.weight), side, side);
        rotate_joint(pose, self.joints[0], top.rotation, upper);
        rotate_joint(pose, self.joints[1], hinge.rotation, upper.conjugate() * lower);
        let (now, wanted) = (lower * end.rotation, end.rotation.slerp(wrist.rotation, self.weight));
        rotate_joint(pose, self.joints[2], now, wanted * now.conjugate());
    }
}
