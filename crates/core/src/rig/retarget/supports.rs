//! Keeps on the ground the hands and knees that the source leans on, as in a get-up or a crawl.
//!
//! The same angles on other proportions would leave them in the air or in the floor. So the body comes down onto its
//! knees, the trunk tips until its arms are long enough, and the limbs are solved again. All is in character space.

use super::body::Body;
use crate::math::{Ease, solve_two_bone_ik};
use crate::rig::{BodyPart, Role};
use glam::{Quat, Vec3};

/// A wrist this many leg lengths above the ground is on it, and one above the second is free.
const WRIST: [f32; 2] = [0.08, 0.3];
/// The least height of a wrist, in leg lengths.
const LOWEST_WRIST: f32 = 0.035;
/// A kneecap this many leg lengths above the ground is on it, and one above the second is free.
const KNEE: [f32; 2] = [0.03, 0.14];
/// A knee can be on the ground below the first of these fractions of its height at rest, and is free above the second.
const KNEELING: [f32; 2] = [0.3, 0.55];
/// The most radians by which the trunk tips to bring the hands down.
const MAX_TIP: f32 = 0.5;
/// An arm that bears weight is at most this fraction of the way to straight.
const STRAIGHTEST: f32 = 0.99;
const PASSES: usize = 3;

/// How far the wrists and the kneecaps are above the ground, in leg lengths. Each pair has the left one first.
#[derive(Clone, Copy)]
pub(super) struct Supports {
    wrists: [f32; 2],
    knees: [f32; 2],
}

/// A body's bones in one frame.
pub(super) struct PosedBody<'a> {
    pub body: &'a Body,
    /// Each bone's rotation from the T-pose.
    pub rotations: &'a mut [Quat],
    pub positions: &'a mut [Vec3],
}

impl Supports {
    /// Nothing is near the ground.
    pub const NONE: Self = Self { wrists: [f32::INFINITY; 2], knees: [f32::INFINITY; 2] };

    /// Measures a source's pose over ground at the height `ground`.
    pub fn of_source(body: &Body, positions: &[Vec3], ground: f32) -> Self {
        let mut supports = Self::measure(body, positions, ground);
        // The kneecap of a short, thick leg is near the ground even in a walk, so the knee must also have come well down.
        for (height, knee) in supports.knees.iter_mut().zip(body.sides(BodyPart::LowerLeg)) {
            let Some(knee) = knee else { continue };
            let lowered = (positions[knee].y - ground) / (body.bones[knee].position.y - body.soles.ground);
            *height = height.max(KNEE[1] * (lowered - KNEELING[0]) / (KNEELING[1] - KNEELING[0]));
        }
        supports
    }

    fn measure(body: &Body, positions: &[Vec3], ground: f32) -> Self {
        let heights = |part: BodyPart, radius: &dyn Fn(usize) -> f32| {
            let height = |bone: usize| (positions[bone].y - radius(bone) - ground) / body.leg;
            body.sides(part).map(|bone| bone.map_or(f32::INFINITY, height))
        };
        Self {
            wrists: heights(BodyPart::Hand, &|_| 0.0),
            knees: heights(BodyPart::LowerLeg, &|bone| body.hull.front(bone)),
        }
    }

    /// Brings a target's hands and knees to these heights, as far as each is near the ground.
    pub fn apply(&self, target: &mut PosedBody) {
        if self.knees.iter().any(|knee| *knee < KNEE[1]) {
            self.kneel(target);
        }
        if self.wrists.iter().any(|wrist| *wrist < WRIST[1]) {
            self.lean_on_hands(target);
        }
    }

    fn kneel(&self, target: &mut PosedBody) {
        let body = target.body;
        let Some(legs) = body.legs() else { return };
        let ankles = legs.each_ref().map(|leg| target.positions[leg[2]]);
        let before = Self::measure(body, target.positions, body.soles.ground).knees;
        let excess =
            [0, 1].map(|side| (before[side] - self.knees[side].max(0.0)).max(0.0) * nearness(self.knees[side], KNEE));
        for _ in 0..PASSES {
            let now = Self::measure(body, target.positions, body.soles.ground).knees;
            let wanted = [0, 1].map(|side| now[side] - before[side] + excess[side]);
            let room = now[0].min(now[1]).min(target.trunk_clearance() / body.leg);
            let drop = wanted[0].max(wanted[1]).min(room).max(0.0) * body.leg;
            for position in target.positions.iter_mut() {
                position.y -= drop;
            }
            for (leg, ankle) in legs.iter().zip(ankles) {
                target.reach([leg[0], leg[1], leg[2]], ankle, Vec3::Z);
            }
        }
    }

    fn lean_on_hands(&self, target: &mut PosedBody) {
        let body = target.body;
        let arm = |side: usize| {
            let [shoulder, elbow, wrist] =
                [BodyPart::UpperArm, BodyPart::LowerArm, BodyPart::Hand].map(|part| body.sides(part)[side]);
            let (bones, weight) = ([shoulder?, elbow?, wrist?], nearness(self.wrists[side], WRIST));
            let wrist = target.positions[bones[2]];
            let goal = wrist.with_y(body.soles.ground + self.wrists[side].max(LOWEST_WRIST) * body.leg);
            (weight > 0.0).then(|| (bones, wrist.lerp(goal, weight), weight))
        };
        let arms: Vec<([usize; 3], Vec3, f32)> = [0, 1].into_iter().filter_map(arm).collect();
        let mut spare_tip = MAX_TIP;
        for (bones, goal, weight) in arms.iter().cycle().take(PASSES * arms.len()) {
            let [shoulder, elbow, wrist] = bones.map(|bone| target.positions[bone]);
            let reach =
                (STRAIGHTEST * (shoulder.distance(elbow) + elbow.distance(wrist))).max(shoulder.distance(wrist));
            let shortfall = (shoulder.distance(*goal) - reach).min(target.trunk_clearance()) * weight;
            if shortfall > 0.0 {
                spare_tip -= target.tip_trunk(shoulder, (*goal - shoulder).normalize() * shortfall, spare_tip);
            }
        }
        for (bones, goal, _) in arms {
            target.reach(bones, goal, Vec3::NEG_Z);
        }
    }
}

/// Returns 1 for a height below the first of `limits`, falling smoothly to 0 at the second.
fn nearness(height: f32, limits: [f32; 2]) -> f32 {
    1.0 - Ease::Smooth.apply((height - limits[0]) / (limits[1] - limits[0]))
}

impl PosedBody<'_> {
    /// Returns how far the trunk and the head are above the ground.
    fn trunk_clearance(&self) -> f32 {
        self.body.hull.seat(self.positions, self.rotations) - self.body.soles.ground
    }

    /// Lists a bone and all that hang from it.
    fn subtree(&self, top: usize) -> Vec<usize> {
        let bones = &self.body.bones;
        let hangs = |bone: &usize| std::iter::successors(Some(*bone), |bone| bones[*bone].parent).any(|up| up == top);
        (top..bones.len()).filter(hangs).collect()
    }

    /// Bends the spine by at most `limit` radians, so that the point `shoulder` moves by about `offset`. Returns the angle.
    fn tip_trunk(&mut self, shoulder: Vec3, offset: Vec3, limit: f32) -> f32 {
        let Some(spine) = [Role::SPINE, Role::CHEST].into_iter().find_map(|role| self.body.find(role)) else {
            return 0.0;
        };
        let (pivot, lever) = (self.positions[spine], shoulder - self.positions[spine]);
        let spin =
            (lever.cross(offset) / lever.length_squared().max(f32::MIN_POSITIVE)).clamp_length_max(limit.max(0.0));
        let turn = Quat::from_scaled_axis(spin);
        // The hands keep lying as they did.
        let hands: Vec<usize> =
            self.body.sides(BodyPart::Hand).into_iter().flatten().flat_map(|hand| self.subtree(hand)).collect();
        for bone in self.subtree(spine) {
            self.positions[bone] = pivot + turn * (self.positions[bone] - pivot);
            if !hands.contains(&bone) {
                self.rotations[bone] = turn * self.rotations[bone];
            }
        }
        spin.length()
    }

    /// Solves a limb for a goal, and leaves its end turned as it is. Its hinge moves toward `bends` in the T-pose.
    fn reach(&mut self, bones: [usize; 3], goal: Vec3, bends: Vec3) {
        let points @ [top, hinge, end] = bones.map(|bone| self.positions[bone]);
        let side = (hinge - top).reject_from(end - top) + self.rotations[bones[0]] * bends * 0.02 * self.body.leg;
        let swing = Quat::from_rotation_arc((end - top).normalize(), (goal - top).normalize());
        let [upper, lower] = solve_two_bone_ik(points, goal, side, swing * side);
        let new_hinge = top + upper * (hinge - top);
        let moved = new_hinge + lower * (end - hinge) - end;
        if !moved.is_finite() {
            return;
        }
        self.rotations[bones[0]] = upper * self.rotations[bones[0]];
        self.rotations[bones[1]] = lower * self.rotations[bones[1]];
        self.positions[bones[1]] = new_hinge;
        for bone in self.subtree(bones[2]) {
            self.positions[bone] += moved;
        }
    }
}
