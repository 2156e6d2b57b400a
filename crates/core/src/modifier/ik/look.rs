//! Turns a line of joints so that the last faces a point, and then the eyes.

use super::{Target, add_turn, locate, locate_below};
use crate::math::{Damped, Ease, Transform, rotation_vector};
use crate::modifier::face::{Eyes, yaw_and_pitch};
use crate::modifier::{Context, Modifier};
use crate::rig::Pose;
use glam::{Quat, Vec2, Vec3};
use std::f32::consts::PI;
use std::f64::consts::TAU;

/// Radians from straight ahead past which a target starts to be let go, unless the limit is wider.
const BEHIND: f32 = 0.7 * PI;

/// Angles are in radians.
#[derive(Debug)]
pub struct LookAt {
    pub target: Target,
    /// From the top of the hierarchy down, each with the share of the turn that is made once it has made its own.
    pub joints: Vec<(usize, f32)>,
    /// From the character's space to that of the first joint's parent, at rest. The limits are measured there.
    pub body: Quat,
    /// The unit vector that is aimed, and the point that it starts from, in the last joint's space.
    pub pointer: Vec3,
    pub origin: Vec3,
    /// Eye joints that aim straight at the target, each with the way that it looks in its own space.
    pub eyes: Vec<(usize, Vec3)>,
    /// Eyes that follow it through range maps, with the turn from the character's space at rest to the last joint's.
    pub mapped_eyes: Option<(Eyes, Quat)>,
    /// The point between the eyes, in the last joint's space.
    pub eye_origin: Vec3,
    pub eye_limit: f32,
    /// The most yaw and pitch, either way.
    pub limits: Vec2,
    /// A half-life in seconds.
    pub damping: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Gaze {
    /// Yaw and pitch.
    angles: Option<[Damped; 2]>,
    /// How far the last tick's turn moved the origin, in the body's space.
    shift: Vec3,
    cuts: u32,
    /// The origin, a point straight ahead of it and the target, in the world.
    shown: Option<[Vec3; 3]>,
}

impl Modifier for LookAt {
    type State = Gaze;

    fn apply(&self, gaze: &mut Gaze, pose: &mut Pose, cx: &mut Context) {
        let (first, last) = (self.joints[0].0, self.joints[self.joints.len() - 1].0);
        let parent = locate(pose, cx, cx.model.skeleton.joints()[first].parent);
        let (body, top) = (parent.rotation * self.body, parent.then(&pose.joint(first)));
        let head = locate_below(pose, cx, (first, &top), last);
        let (origin, target) = (head.point(self.origin), self.target.place(pose, cx));
        let (wanted, attention) = self.angles(body.conjugate() * (target - origin) - gaze.shift);
        if gaze.cuts != cx.teleport_count || !wanted.is_finite() {
            *gaze = Gaze { cuts: cx.teleport_count, ..Gaze::default() };
        }
        if !wanted.is_finite() {
            return;
        }
        let angles = gaze.follow(wanted, self.limits.x >= PI, self.damping, cx.dt);
        (gaze.shown, gaze.shift) = (None, Vec3::ZERO);
        if cx.weight == 0.0 {
            return;
        }
        let pointer = (body.conjugate() * head.rotation * self.pointer).normalize_or(Vec3::Z);
        let head = self.spread(pose, cx, top, body, Quat::from_rotation_arc(pointer, Vec3::Z), angles);
        self.turn_eyes(pose, cx, (last, &head), target, attention * cx.weight);
        let moved = head.point(self.origin);
        gaze.shift = body.conjugate() * (moved - origin);
        let ahead = moved + head.rotation * self.pointer * moved.distance(target);
        gaze.shown = Some([moved, ahead, target].map(|point| point + cx.root.translation));
    }

    fn draw(&self, gaze: &Gaze, lines: &mut Vec<[Vec3; 2]>) {
        if let Some([origin, ahead, target]) = gaze.shown {
            lines.extend([[origin, ahead], [target, target]]);
        }
    }
}

impl Gaze {
    /// What `goes_round` has no limit to its yaw, and takes the short way.
    fn follow(&mut self, wanted: Vec2, goes_round: bool, damping: f64, dt: f64) -> Vec2 {
        let wanted = wanted.as_dvec2().to_array();
        if let Some([yaw, _]) = self.angles.as_mut().filter(|_| goes_round) {
            yaw.value += ((wanted[0] - yaw.value) / TAU).round() * TAU;
        }
        let angles = self.angles.get_or_insert(wanted.map(Damped::at));
        angles.iter_mut().zip(wanted).for_each(|(angle, wanted)| angle.follow(wanted, damping, dt));
        Vec2::from(angles.map(|angle| angle.value as f32))
    }
}

impl LookAt {
    /// The yaw and pitch that face along `way`, and how much of them is kept. That falls to nothing straight behind,
    /// so a target that passes there takes the head round by the front.
    fn angles(&self, way: Vec3) -> (Vec2, f32) {
        let angles = yaw_and_pitch(way);
        let fade = PI - BEHIND.max(self.limits.x);
        let kept = if fade > 1e-4 { ((PI - angles.x.abs()) / fade).clamp(0.0, 1.0) } else { 1.0 };
        let attention = Ease::Smooth.apply(kept);
        (angles.clamp(-self.limits, self.limits) * attention, attention)
    }

    /// Shares out `undo`, which takes the animation's own turn away, and the `angles`. Returns the last joint's place.
    fn spread(&self, pose: &mut Pose, cx: &Context, top: Transform, body: Quat, undo: Quat, angles: Vec2) -> Transform {
        let (mut above, mut place, mut made) = (self.joints[0].0, top, Quat::IDENTITY);
        for &(joint, share) in &self.joints {
            let share = share * cx.weight;
            let facing = Quat::from_rotation_y(angles.x * share) * Quat::from_rotation_x(-angles.y * share);
            let due = body * facing * Quat::IDENTITY.lerp(undo, share) * body.conjugate();
            let turn = due * made.conjugate();
            place = locate_below(pose, cx, (above, &place), joint);
            add_turn(pose, joint, place.rotation, turn);
            (above, place.rotation, made) = (joint, turn * place.rotation, due);
        }
        place
    }

    fn turn_eyes(&self, pose: &mut Pose, cx: &Context, head: (usize, &Transform), target: Vec3, weight: f32) {
        if let Some((eyes, axes)) = &self.mapped_eyes {
            let way = (head.1.rotation * *axes).conjugate() * (target - head.1.point(self.eye_origin));
            let angles = yaw_and_pitch(way).clamp_length_max(self.eye_limit).map(f32::to_degrees);
            if angles.is_finite() {
                eyes.look(angles, weight, cx.model, pose);
            }
        }
        let within = (self.eye_limit / 2.0).cos();
        for &(joint, forward) in &self.eyes {
            let eye = locate_below(pose, cx, head, joint);
            let forward = (eye.rotation * forward).normalize_or(Vec3::Z);
            let arc = Quat::from_rotation_arc(forward, (target - eye.translation).normalize_or(forward));
            let held = || Quat::from_scaled_axis(rotation_vector(arc).clamp_length_max(self.eye_limit) * weight);
            add_turn(pose, joint, eye.rotation, if weight == 1.0 && arc.w >= within { arc } else { held() });
        }
    }
}
