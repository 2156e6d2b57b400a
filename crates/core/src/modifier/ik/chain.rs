//! Chain IK: any number of bones reach for a point within joint limits. It solves the Jacobian by damped least squares,
//! which spreads the bend more evenly than CCD or FABRIK.
//!
//! Each tick starts from the last one's solution, eased toward the animation, so the chain never pops between two
//! solutions.

use super::target::ReachWarning;
use super::{Effector, IkTarget, is_sheared, joint_transform, rotate_joint, solver_root};
use crate::math::{Portable, Transform, rotation_vector};
use crate::modifier::{Context, Modifier, TeleportDetector};
use crate::rig::Pose;
use glam::{Affine3A, Mat3, Quat, Vec3};
use smallvec::SmallVec;
use std::f32::consts::{PI, TAU};

const MAX_ITERATIONS: usize = 48;
/// The error at which it stops, as a fraction of the chain's length.
const TOLERANCE: f32 = 1e-4;
/// Seconds in which half of a bend that the target no longer needs is let go.
const RELAX_HALF_LIFE: f32 = 0.2;
/// How readily a joint at its limit turns, against 1 for the others.
const BLOCKED_FREEDOM: f32 = 0.05;
/// Radians by which a straight chain is bent when it has to get shorter.
const BUCKLE_ANGLE: f32 = 0.05;
/// A chain with more joints than this allocates on each tick.
const INLINE_LINKS: usize = 32;

/// A modifier that bends a chain of joints so that its end effector reaches a target.
#[derive(Debug)]
pub struct ChainIk {
    /// The joints that turn, each with its limit and each the parent of the next. There is at least one.
    pub limits: Vec<JointLimit>,
    /// The end effector, which is a child of the last joint that turns.
    pub end: usize,
    /// The place to reach.
    pub target: IkTarget,
    /// What is put there, and how it is turned.
    pub effector: Effector,
}

/// The rotations that a joint limit allows. Angles are radians from the rest pose.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LimitRange {
    /// A ball joint, which turns about any axis by at most this angle.
    Ball(f32),
    /// A hinge, which turns about one axis only.
    Hinge {
        /// A unit vector in the joint's space.
        axis: Vec3,
        /// The least angle.
        min: f32,
        /// The greatest angle.
        max: f32,
    },
}

/// How far one joint may turn from its rest pose. It clamps a local rotation, whereas a ragdoll's `PartLimit` describes
/// a constraint for the physics solver.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JointLimit {
    /// The joint's index in the skeleton.
    pub joint: usize,
    /// Its local rotation at rest.
    pub rest: Quat,
    /// The rotations that are allowed.
    pub range: LimitRange,
}

impl JointLimit {
    /// Returns the allowed local rotation that is nearest to `rotation`.
    pub fn clamp(&self, rotation: Quat) -> Quat {
        let turn = self.rest.conjugate() * rotation;
        match self.range {
            // An angle is at most its sine over its cosine, so most turns need no trigonometry.
            LimitRange::Ball(max_angle) if max_angle >= PI || 2.0 * turn.xyz().length() < max_angle * turn.w.abs() => {
                rotation
            }
            LimitRange::Ball(max_angle) => {
                self.rest * Quat::from_scaled_axis(rotation_vector(turn).clamp_length_max(max_angle))
            }
            LimitRange::Hinge { axis, min, max } => {
                // Measured from the middle of the range, an angle outside it goes to the nearer end.
                let middle = (min + max) / 2.0;
                let angle = 2.0 * turn.xyz().dot(axis).portable_atan2(turn.w);
                let angle = middle + (angle - middle + PI).rem_euclid(TAU) - PI;
                self.rest * Quat::from_axis_angle(axis, angle.clamp(min, max))
            }
        }
    }

    /// Returns the radians by which a pose breaks the limit.
    pub fn excess(&self, pose: &Pose) -> f32 {
        let rotation = pose.rotation(self.joint);
        rotation_vector(self.clamp(rotation).conjugate() * rotation).length()
    }
}

/// The playback state of a `ChainIk`.
#[derive(Clone, Debug, Default)]
pub struct ChainIkState {
    /// The rotation that the last tick added to each joint's animated one.
    corrections: Vec<Quat>,
    teleports: TeleportDetector,
    warning: ReachWarning,
    /// The world positions of the joints, the end effector and the target.
    gizmo: Vec<Vec3>,
}

/// The parent of the chain's first joint, in solver space.
struct Base {
    transform: Transform,
    /// It is set for a chain below a non-uniform scale, whose positions only matrices give exactly.
    matrix: Option<Affine3A>,
}

/// One joint while the chain is being solved.
struct Link<'a> {
    limit: &'a JointLimit,
    local: Transform,
    /// Its transform in solver space, as of the last forward pass.
    solved: Transform,
    /// It is 1, or `BLOCKED_FREEDOM` if its limit held it back in the last iteration.
    freedom: f32,
}

impl Modifier for ChainIk {
    type State = ChainIkState;

    fn apply(&self, state: &mut ChainIkState, pose: &mut Pose, cx: &mut Context) {
        let has_teleported = state.teleports.update(cx.teleport_count);
        state.gizmo.clear();
        if cx.weight == 0.0 {
            state.corrections.clear();
            return;
        }
        let kept = if has_teleported { 0.0 } else { 0.5f32.portable_powf(cx.dt as f32 / RELAX_HALF_LIFE) };
        let link = |(index, limit): (usize, _)| {
            let turn = state.corrections.get(index).map_or(Quat::IDENTITY, |turn| Quat::IDENTITY.slerp(*turn, kept));
            Link::new(limit, pose, turn)
        };
        let mut links: SmallVec<[Link; INLINE_LINKS]> = self.limits.iter().enumerate().map(link).collect();
        state.corrections.clear();
        let skeleton = &cx.model.skeleton;
        let parent = skeleton.joints()[self.limits[0].joint].parent;
        let matrix =
            || solver_root(cx).matrix() * parent.map_or(Affine3A::IDENTITY, |parent| skeleton.matrix_of(pose, parent));
        let base =
            Base { transform: joint_transform(pose, cx, parent), matrix: is_sheared(pose, cx, self.end).then(matrix) };
        let place = self.target.transform(pose, cx);
        let (mut tip, mut target, offset) =
            (pose.translation(self.end), place.translation, self.effector.socket.offset);
        let rotation = self.effector.joint_rotation(&place, cx);
        if let Some(rotation) = rotation {
            target -= rotation * offset;
        } else if offset != Vec3::ZERO {
            let last = joint_transform(pose, cx, skeleton.joints()[self.end].parent);
            tip += pose.rotation(self.end) * offset / last.scale;
        }
        let (end, length) = solve(&mut links, &base, tip, target);
        if !end.is_finite() || links.iter().any(|link| !link.local.is_finite()) {
            return;
        }
        for Link { limit, local, .. } in &links {
            let animated = pose.rotation(limit.joint);
            state.corrections.push((animated.conjugate() * local.rotation).normalize());
            pose.set_rotation(limit.joint, animated.slerp(local.rotation, cx.weight));
        }
        if let Some(goal) = rotation {
            let now = joint_transform(pose, cx, Some(self.end)).rotation;
            rotate_joint(pose, self.end, now, Quat::IDENTITY.slerp(goal * now.conjugate(), cx.weight));
        }
        state.warning.note(end.distance(target), length, cx);
        let points = links.iter().map(|link| link.solved.translation).chain([end, target]);
        state.gizmo.extend(points.map(|point| point + cx.root.translation));
    }

    fn migrate(&self, old: &Self, state: &ChainIkState) -> ChainIkState {
        if (self.end, self.limits.len()) == (old.end, old.limits.len()) {
            state.clone()
        } else {
            ChainIkState::default()
        }
    }

    fn draw(&self, state: &ChainIkState, lines: &mut Vec<[Vec3; 2]>) {
        lines.extend(state.gizmo.windows(2).map(|pair| [pair[0], pair[1]]));
        if let Some(target) = state.gizmo.last() {
            lines.push([*target; 2]);
        }
    }
}

/// Iterates, and returns the position that the end effector gets to, with the chain's length. `tip` is the effector in
/// the last link's space.
fn solve(links: &mut [Link], base: &Base, tip: Vec3, target: Vec3) -> (Vec3, f32) {
    let mut end = forward_kinematics(links, base, tip);
    let points = || links.iter().map(|link| link.solved.translation).chain([end]);
    let length: f32 = points().zip(points().skip(1)).map(|(from, to)| from.distance(to)).sum();
    for _ in 0..MAX_ITERATIONS {
        let error = (target - end).clamp_length_max(length);
        if error.length() <= TOLERANCE * length {
            break;
        }
        step(links, end, error, length);
        end = forward_kinematics(links, base, tip);
    }
    (end, length)
}

/// Updates each link's transform in solver space, and returns the end effector's position.
fn forward_kinematics(links: &mut [Link], base: &Base, tip: Vec3) -> Vec3 {
    let last = links.iter_mut().fold(base.transform, |parent, link| {
        link.solved = parent.then(&link.local);
        link.solved
    });
    let Some(mut matrix) = base.matrix else { return last.point(tip) };
    for link in links {
        matrix *= link.local.matrix();
        link.solved.translation = matrix.translation.into();
    }
    matrix.transform_point3(tip)
}

/// Takes one damped least squares step that moves the `end` by about `error`.
fn step(links: &mut [Link], end: Vec3, error: Vec3, length: f32) {
    // Distances are measured in chain lengths, so that the chain's size does not matter.
    let arm = |link: &Link| (end - link.solved.translation) / length;
    let error = error / length;
    let direction = error.normalize();
    // A straight chain that must get shorter is at a singularity, where no joint's turn helps.
    if arm(&links[0]).dot(direction) < 0.0 && links.iter().all(|link| arm(link).cross(direction).length() < 1e-3) {
        for link in links {
            link.buckle(direction);
        }
        return;
    }
    // Damping that grows with the error keeps a chain that can't reach from shaking.
    let damping = 0.5 * error.length() * links.iter().map(|link| arm(link).length()).sum::<f32>() + 1e-5;
    let moves = |pull: Vec3| links.iter().map(|link| link.spin(arm(link), pull).cross(arm(link))).sum::<Vec3>();
    let [x, y, z] = Vec3::AXES.map(|axis| moves(axis) + axis * damping);
    let pull = Mat3::from_cols(x, y, z).inverse() * error;
    for link in links {
        link.turn(link.spin(arm(link), pull));
    }
}

impl<'a> Link<'a> {
    fn new(limit: &'a JointLimit, pose: &Pose, turn: Quat) -> Self {
        let animated = pose.joint(limit.joint);
        let local = Transform { rotation: limit.clamp(animated.rotation * turn), ..animated };
        Self { limit, local, solved: local, freedom: 1.0 }
    }

    /// Returns the turn, as an axis times radians, that a pull at the end of `arm` gives the joint.
    fn spin(&self, arm: Vec3, pull: Vec3) -> Vec3 {
        let spin = arm.cross(pull) * self.freedom;
        match self.limit.range {
            LimitRange::Ball(_) => spin,
            LimitRange::Hinge { axis, .. } => spin.project_onto_normalized(self.solved.rotation * axis),
        }
    }

    fn turn(&mut self, spin: Vec3) {
        let wanted = self.local.rotation * Quat::from_scaled_axis(self.solved.rotation.conjugate() * spin);
        self.local.rotation = self.limit.clamp(wanted).normalize();
        let lost = (wanted.conjugate() * self.local.rotation).xyz().length();
        self.freedom = if lost > 0.25 * spin.length() + 1e-7 { BLOCKED_FREEDOM } else { 1.0 };
    }

    /// Bends the joint a little off `line`. A hinge bends toward the side on which it has more room.
    fn buckle(&mut self, line: Vec3) {
        self.turn(match self.limit.range {
            LimitRange::Ball(_) => line.any_orthonormal_vector() * BUCKLE_ANGLE,
            LimitRange::Hinge { axis, min, max } => self.solved.rotation * axis * BUCKLE_ANGLE.copysign(min + max),
        });
    }
}
