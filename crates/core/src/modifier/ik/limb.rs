//! Two bones with a hinge between them, such as an arm.

use super::{Target, add_turn, is_sheared, locate, locate_below};
use crate::math::{Transform, two_bones};
use crate::modifier::{Context, Modifier};
use crate::rig::Pose;
use glam::{Quat, Vec3};

/// Of the limb's length, which is a bend of 18 degrees. A hinge less far out of line may only be bowed, so the way
/// that it lies counts for less than [`Limb::bends`].
pub const CLEARLY_BENT: f32 = 0.08;
/// How often a limb below an uneven scale is solved in a tick.
const SHEARED_STEPS: usize = 16;

#[derive(Debug)]
pub struct TwoBoneIk {
    /// The top, the hinge and the end. Twist joints may lie between them.
    pub joints: [usize; 3],
    /// Where the hinge goes when a straight limb bends: a unit vector in the top joint's space.
    pub bends: Vec3,
    pub target: Target,
    /// What the hinge points at. With none it goes along with the animated limb.
    pub pole: Option<Target>,
    /// The share of its length over which it eases into being straight.
    pub soft: f32,
    /// Radians a second at which the hinge may circle the line to the target.
    pub swivel: f32,
    /// The end stays turned as it was animated.
    pub keep_rotation: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Reach {
    /// The last directions to the target and to the hinge, in the space that the pole is still in.
    last: Option<[Vec3; 2]>,
    cuts: u32,
    /// The top, the hinge, the end, the target and the pole, in the world.
    shown: Option<[Vec3; 5]>,
}

impl Modifier for TwoBoneIk {
    type State = Reach;

    fn apply(&self, state: &mut Reach, pose: &mut Pose, cx: &mut Context) {
        let last = state.last.filter(|_| state.cuts == cx.teleport_count);
        *state = Reach { cuts: cx.teleport_count, ..Reach::default() };
        if cx.weight == 0.0 {
            return;
        }
        let target = self.target.place(pose, cx);
        let aim = if is_sheared(pose, cx, self.joints[2]) { self.aim_off(target, last, pose, cx) } else { target };
        *state = self.solve(aim, cx.weight, last, pose, cx);
    }

    fn migrate(&self, old: &Self, state: &Reach) -> Reach {
        let is_alike = self.joints == old.joints && self.pole.is_some() == old.pole.is_some();
        if is_alike { state.clone() } else { Reach::default() }
    }

    fn draw(&self, state: &Reach, lines: &mut Vec<[Vec3; 2]>) {
        if let Some([top, hinge, end, target, pole]) = state.shown {
            lines.extend([[top, hinge], [hinge, end], [end, target], [target, target], [hinge, pole], [pole, pole]]);
        }
    }
}

impl TwoBoneIk {
    /// The top, the hinge and the end, as if no scale sheared them.
    #[inline]
    fn locate(&self, pose: &Pose, cx: &Context) -> [Transform; 3] {
        let top = locate(pose, cx, Some(self.joints[0]));
        let hinge = locate_below(pose, cx, (self.joints[0], &top), self.joints[1]);
        [top, hinge, locate_below(pose, cx, (self.joints[1], &hinge), self.joints[2])]
    }

    /// Turns the joints toward a target. `last` is from the state of the tick before.
    #[inline]
    fn solve(&self, target: Vec3, weight: f32, last: Option<[Vec3; 2]>, pose: &mut Pose, cx: &Context) -> Reach {
        let [top, hinge, end] = self.locate(pose, cx);
        let points @ [a, b, c] = [top, hinge, end].map(|joint| joint.translation);
        let length = a.distance(b) + b.distance(c);
        let along = (c - a).normalize_or((b - a).normalize_or(Vec3::Y));
        let toward = (target - a).normalize_or(along);
        let (lies, out_of_line) = (b - a).reject_from_normalized(along).normalize_and_length();
        let bends = (top.rotation * self.bends).lerp(lies, (out_of_line / (CLEARLY_BENT * length)).min(1.0).powi(2));
        let pole = self.pole.as_ref().map(|pole| pole.place(pose, cx));
        let (wanted, space) = match pole {
            Some(pole) => (pole - a, cx.root.rotation),
            None => (Quat::from_rotation_arc(along, toward) * bends, top.rotation),
        };
        let out = swivel(last.map(|last| last.map(|way| space * way)), toward, wanted, self.swivel * cx.dt as f32);
        let last = Some([toward, out].map(|way| (space.conjugate() * way).normalize_or(Vec3::X)));

        let reach = soften(a.distance(target), length, self.soft * length).max(1e-4 * length);
        let [upper, lower] = two_bones(points, a + toward * reach, bends, out);
        let [upper, bend] = [upper, upper.conjugate() * lower].map(|turn| Quat::IDENTITY.slerp(turn, weight));
        add_turn(pose, self.joints[0], top.rotation, upper);
        add_turn(pose, self.joints[1], hinge.rotation, bend);
        if self.keep_rotation {
            add_turn(pose, self.joints[2], end.rotation, (upper * bend).conjugate());
        }
        let hinge = a + upper * (b - a);
        let shown = [a, hinge, hinge + upper * bend * (c - b), target, pole.unwrap_or(hinge)];
        Reach { last, cuts: cx.teleport_count, shown: Some(shown.map(|point| point + cx.root.translation)) }
    }

    /// The point to solve for, so that a sheared limb really ends where an unsheared one would for `target`.
    fn aim_off(&self, target: Vec3, last: Option<[Vec3; 2]>, pose: &mut Pose, cx: &Context) -> Vec3 {
        let animated = self.joints.map(|joint| pose.rotation(joint));
        let (mut aim, mut best, mut step) = (target, (f32::INFINITY, target, Vec3::ZERO), 1.0);
        for _ in 0..SHEARED_STEPS {
            self.solve(aim, 1.0, last, pose, cx);
            let shear = locate(pose, cx, Some(self.joints[2])).translation - self.locate(pose, cx)[2].translation;
            self.joints.into_iter().zip(animated).for_each(|(joint, rotation)| pose.set_rotation(joint, rotation));
            let miss = target - shear - aim;
            // A strong stretch makes a whole step overshoot.
            (best, step) = if miss.length() < best.0 { ((miss.length(), aim, miss), step) } else { (best, step / 2.0) };
            aim = best.1 + best.2 * step;
        }
        best.1
    }
}

/// The hinge's side of the line `toward`, at most `step` radians round from its last. Without that limit it would flip
/// as the line crosses the pole.
fn swivel(last: Option<[Vec3; 2]>, toward: Vec3, wanted: Vec3, step: f32) -> Vec3 {
    let wanted = wanted.reject_from_normalized(toward);
    let Some([was_toward, was_out]) = last else { return wanted.normalize_or(toward.any_orthonormal_vector()) };
    let out = (Quat::from_rotation_arc(was_toward.normalize(), toward) * was_out).reject_from_normalized(toward);
    let angle = toward.dot(out.cross(wanted)).atan2(out.dot(wanted));
    (Quat::from_axis_angle(toward, angle.clamp(-step, step)) * out).normalize_or(toward.any_orthonormal_vector())
}

/// Follows `distance` until it is within `zone` of `length`, then nears that without a kink and never gets there.
fn soften(distance: f32, length: f32, zone: f32) -> f32 {
    let past = distance - (length - zone);
    if past > 0.0 && zone > 0.0 { length - zone * (-past / zone).exp() } else { distance.min(length) }
}
