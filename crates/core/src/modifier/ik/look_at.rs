//! Look-at, or aim IK: turns a line of joints so that the last faces a point, and then turns the eyes.

use super::{IkTarget, descendant_transform, joint_transform, rotate_joint};
use crate::math::{DampedSpring, Ease, Portable, Transform, rotation_vector};
use crate::modifier::face::{Eyes, yaw_and_pitch};
use crate::modifier::{Context, Modifier, TeleportDetector};
use crate::rig::Pose;
use glam::{Quat, Vec2, Vec3};
use smallvec::SmallVec;
use std::f32::consts::PI;
use std::f64::consts::TAU;

/// Radians from straight ahead past which it starts to lose interest in a target, unless the yaw limit is wider.
const BEHIND: f32 = 0.7 * PI;
/// The most passes that find how far a turn moves an aimed socket.
const PARALLAX_PASSES: usize = 12;
/// A socket is aimed no nearer to the first joint than this many times its axis passes that joint.
const NEAREST_AIM: f32 = 1.5;

/// A modifier that turns a spine, a head and eyes toward a target. Angles are in radians.
#[derive(Debug)]
pub struct LookAt {
    /// The point to look at.
    pub target: IkTarget,
    /// The joints that turn, parents first. Each comes with the fraction of the whole turn that it and those above it
    /// make together. There is at least one.
    pub joints: Vec<(usize, f32)>,
    /// The rotation from character space to the space of the first joint's parent at rest, in which the limits are
    /// measured.
    pub body: Quat,
    /// The socket that is aimed, if it is not the last joint itself. That joint must carry it.
    pub socket: Option<IkTarget>,
    /// The unit vector that is aimed, in the socket's space or else in the last joint's.
    pub aim_axis: Vec3,
    /// The point that the aim starts from, in the last joint's space.
    pub origin: Vec3,
    /// Eye joints that aim straight at the target, each with its forward direction in its own space.
    pub eyes: Vec<(usize, Vec3)>,
    /// Eyes that follow the target through range maps, with the rotation from character space at rest to the last
    /// joint's space.
    pub mapped_eyes: Option<(Eyes, Quat)>,
    /// The point between the eyes, in the last joint's space.
    pub eye_origin: Vec3,
    /// The most that the eyes turn from straight ahead.
    pub eye_limit: f32,
    /// The largest yaw and pitch, either way.
    pub limits: Vec2,
    /// The half-life with which the angles follow the target, in seconds.
    pub damping: f64,
}

/// The playback state of a [`LookAt`].
#[derive(Clone, Debug, Default)]
pub struct LookAtState {
    /// The smoothed yaw and pitch.
    angles: Option<[DampedSpring; 2]>,
    /// How far the last tick's turn moved the origin, in the body's space.
    shift: Vec3,
    teleports: TeleportDetector,
    has_warned: bool,
    /// The world positions of the origin, a point straight ahead of it and the target.
    gizmo: Option<[Vec3; 3]>,
}

impl Modifier for LookAt {
    type State = LookAtState;

    fn apply(&self, state: &mut LookAtState, pose: &mut Pose, cx: &mut Context) {
        self.aim_at(self.target.position(pose, cx), state, pose, cx);
    }

    fn draw(&self, state: &LookAtState, lines: &mut Vec<[Vec3; 2]>) {
        if let Some([origin, ahead, target]) = state.gizmo {
            lines.extend([[origin, ahead], [target, target]]);
        }
    }
}

impl LookAt {
    /// Returns the point between the eyes, in solver space.
    pub(in crate::modifier) fn eye_position(&self, pose: &Pose, cx: &Context) -> Vec3 {
        joint_transform(pose, cx, self.joints.last().map(|(joint, _)| *joint)).point(self.eye_origin)
    }

    /// Turns toward a point in solver space.
    #[inline]
    pub(in crate::modifier) fn aim_at(
        &self,
        mut target: Vec3,
        state: &mut LookAtState,
        pose: &mut Pose,
        cx: &mut Context,
    ) {
        let (first, last) = (self.joints[0].0, self.joints[self.joints.len() - 1].0);
        let parent = joint_transform(pose, cx, cx.model.skeleton.joints()[first].parent);
        let body = parent.rotation * self.body;
        let top = parent.then(&pose.joint(first));
        let head = descendant_transform(pose, cx, (first, &top), last);
        let (mut local_origin, mut aim_axis) = (self.origin, self.aim_axis);
        if let Some(socket) = &self.socket {
            let is_loose = cx.weight > 0.0 && socket.joint(cx).is_none();
            if is_loose && !std::mem::replace(&mut state.has_warned, true) {
                cx.warning = Some("aims a socket that the character does not carry; attach its owner first".into());
            }
            let socket = socket.transform(pose, cx);
            let (axis, pivot) = (socket.rotation * aim_axis, top.translation);
            // The aim starts where the socket's axis passes the first joint, so that a long barrel is no nearer its target.
            let beside = (socket.translation - pivot).reject_from_normalized(axis);
            target = pivot + (target - pivot).clamp_length_min(NEAREST_AIM * beside.length());
            local_origin = head.rotation.conjugate() * (pivot + beside - head.translation) / head.scale;
            aim_axis = head.rotation.conjugate() * axis;
        }
        let origin = head.point(local_origin);
        let pointer = (body.conjugate() * head.rotation * aim_axis).normalize_or(Vec3::Z);
        let undo = Quat::from_rotation_arc(pointer, Vec3::Z);
        let toward = body.conjugate() * (target - origin);
        if self.socket.is_some() && cx.weight > 0.0 && toward.is_finite() {
            let animated: SmallVec<[Quat; 8]> = self.joints.iter().map(|(joint, _)| pose.rotation(*joint)).collect();
            let mut error_of = |shift: Vec3| {
                let turned = self.distribute(pose, cx, top, body, undo, self.angles(toward - shift).0);
                for ((joint, _), rotation) in self.joints.iter().zip(&animated) {
                    pose.set_rotation(*joint, *rotation);
                }
                body.conjugate() * (turned.point(local_origin) - origin) - shift
            };
            let (mut error, mut step) = (error_of(state.shift), 1.0);
            for _ in 0..PARALLAX_PASSES {
                if error.length() < 1e-4 * toward.length() {
                    break;
                }
                let tried = state.shift + error * step;
                match error_of(tried) {
                    less if less.length() < 0.9 * error.length() => (state.shift, error) = (tried, less),
                    // For a near target a whole step overshoots, and the aim would swing from tick to tick.
                    _ => step /= 2.0,
                }
            }
        }
        let (wanted, attention) = self.angles(toward - state.shift);
        if state.teleports.update(cx.teleport_count) || !wanted.is_finite() {
            *state = LookAtState { teleports: state.teleports, has_warned: state.has_warned, ..LookAtState::default() };
        }
        if !wanted.is_finite() {
            return;
        }
        let angles = state.follow(wanted, self.limits.x >= PI, self.damping, cx.dt);
        state.gizmo = None;
        if cx.weight == 0.0 {
            state.shift = Vec3::ZERO;
            return;
        }
        let head = self.distribute(pose, cx, top, body, undo, angles);
        self.turn_eyes(pose, cx, (last, &head), target, attention * cx.weight);
        let moved = head.point(local_origin);
        if self.socket.is_none() {
            state.shift = body.conjugate() * (moved - origin);
        }
        let ahead = moved + head.rotation * aim_axis * moved.distance(target);
        state.gizmo = Some([moved, ahead, target].map(|point| point + cx.root.translation));
    }
}

impl LookAtState {
    /// Smooths the angles toward `wanted`. With `wraps`, the yaw has no limit and takes the short way round.
    fn follow(&mut self, wanted: Vec2, wraps: bool, damping: f64, dt: f64) -> Vec2 {
        let wanted = wanted.as_dvec2().to_array();
        if wraps && let Some([yaw, _]) = &mut self.angles {
            yaw.value += ((wanted[0] - yaw.value) / TAU).round() * TAU;
        }
        let angles = self.angles.get_or_insert(wanted.map(DampedSpring::at));
        for (angle, wanted) in angles.iter_mut().zip(wanted) {
            angle.follow(wanted, damping, dt);
        }
        Vec2::from(angles.map(|angle| angle.value as f32))
    }
}

impl LookAt {
    /// Returns the yaw and pitch that face along `direction`, and the attention from 0 to 1 by which they have been
    /// scaled. Attention falls to 0 straight behind, so a target that passes there takes the head round by the front.
    fn angles(&self, direction: Vec3) -> (Vec2, f32) {
        let angles = yaw_and_pitch(direction);
        let fade = PI - BEHIND.max(self.limits.x);
        let kept = if fade > 1e-4 { ((PI - angles.x.abs()) / fade).clamp(0.0, 1.0) } else { 1.0 };
        let attention = Ease::Smooth.apply(kept);
        (angles.clamp(-self.limits, self.limits) * attention, attention)
    }

    /// Spreads the `angles` over the joints, along with `undo`, which cancels the animation's own turn. Returns the
    /// last joint's transform in solver space.
    fn distribute(
        &self,
        pose: &mut Pose,
        cx: &Context,
        top: Transform,
        body: Quat,
        undo: Quat,
        angles: Vec2,
    ) -> Transform {
        let (mut above, mut transform) = (self.joints[0].0, top);
        let mut turned = Quat::IDENTITY;
        for &(joint, weight) in &self.joints {
            let weight = weight * cx.weight;
            let facing = Quat::from_rotation_y(angles.x * weight) * Quat::from_rotation_x(-angles.y * weight);
            let total = body * facing * Quat::IDENTITY.lerp(undo, weight) * body.conjugate();
            let turn = total * turned.conjugate();
            transform = descendant_transform(pose, cx, (above, &transform), joint);
            rotate_joint(pose, joint, transform.rotation, turn);
            above = joint;
            transform.rotation = turn * transform.rotation;
            turned = total;
        }
        transform
    }

    fn turn_eyes(&self, pose: &mut Pose, cx: &Context, head: (usize, &Transform), target: Vec3, weight: f32) {
        if let Some((eyes, axes)) = &self.mapped_eyes {
            let direction = (head.1.rotation * *axes).conjugate() * (target - head.1.point(self.eye_origin));
            let angles = yaw_and_pitch(direction).clamp_length_max(self.eye_limit).map(f32::to_degrees);
            if angles.is_finite() {
                eyes.look(angles, weight, cx.model, pose);
            }
        }
        let within = (self.eye_limit / 2.0).portable_cos();
        for &(joint, forward) in &self.eyes {
            let eye = descendant_transform(pose, cx, head, joint);
            let forward = (eye.rotation * forward).normalize_or(Vec3::Z);
            let arc = Quat::from_rotation_arc(forward, (target - eye.translation).normalize_or(forward));
            let limited = || Quat::from_scaled_axis(rotation_vector(arc).clamp_length_max(self.eye_limit) * weight);
            rotate_joint(pose, joint, eye.rotation, if weight == 1.0 && arc.w >= within { arc } else { limited() });
        }
    }
}
