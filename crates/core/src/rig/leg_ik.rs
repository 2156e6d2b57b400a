//! Leg IK: reads a leg from a pose, and bends it until its foot is somewhere else. Bone lengths never change.
//!
//! Everything is in the space that the pelvis's transform is given in, which must have +Y up.

use super::leg_rig::MAX_BONES;
use super::{LegChain, LegRig, Pose, Skeleton};
use crate::math::{Transform, fold_two_bones, shortest_arc};
use glam::{Quat, Vec2, Vec3, Vec3A, Vec3Swizzles};
use smallvec::SmallVec;

/// A joint that stands out from its limb by less than this fraction of the limb's length shows no plane to bend in.
const LEAST_BEND: f32 = 0.03;
/// A foot that its leg can't reach hovers by at most this fraction of the leg's extension.
const MAX_HOVER: f32 = 0.1;

/// A pose's pelvis and legs.
pub struct PosedLegs {
    /// The legs, in the order of [`LegRig::legs`].
    pub legs: SmallVec<[PosedLeg; 2]>,
    /// The transform of the pelvis's parent.
    above_pelvis: Transform,
    pelvis: Transform,
}

/// A leg as a pose has it.
#[derive(Clone)]
pub struct PosedLeg {
    /// The joints that IK turns, from the hip down, and then the ankle.
    points: [Vec3A; MAX_BONES + 1],
    /// The rotation of each of those joints, after that of its parent.
    rotations: [[Quat; 2]; MAX_BONES + 1],
    bones: usize,
    /// The transform of the foot's parent.
    above_foot: Transform,
    /// The distance from hip to ankle when the leg is straight.
    pub length: f32,
    /// The offset from the ankle to the heel.
    pub heel: Vec3,
    /// The offset from the ankle to the ball of the foot, on its sole.
    pub ball: Vec3,
    /// The offset from the toes' joint to the tip of the foot.
    pub tip: Vec3,
    /// The height of the toes' joint above the sole.
    pub toes_height: f32,
    /// The direction of the character's left in the foot, about which it rolls from heel to toe.
    pub left: Vec3,
    /// The unit direction in which the foot points, along X and Z.
    pub forward: Vec2,
    /// Radians about +Y from `forward` to the way that its toes point.
    pub toe_out: f32,
    /// The distance from heel to ball.
    pub sole_length: f32,
    /// The footbase: where the ball would be, along X and Z, if the foot rolled flat. A foot that rolls keeps it still.
    pub base: Vec2,
}

/// Where a foot is to be.
#[derive(Clone, Copy)]
pub struct FootGoal {
    /// The ankle's position.
    pub ankle: Vec3,
    /// The foot's rotation.
    pub rotation: Quat,
    /// Radians about +Y by which the knee turns.
    pub swivel: f32,
}

impl LegRig {
    /// Reads every leg from a pose. `root` maps model space to the space of the result.
    pub fn read(&self, skeleton: &Skeleton, pose: &Pose, root: &Transform) -> PosedLegs {
        let above_pelvis =
            skeleton.transform_of(pose, root, self.pelvis.and_then(|pelvis| skeleton.joints()[pelvis].parent));
        let pelvis = self.pelvis.map_or(above_pelvis, |pelvis| above_pelvis.then(&pose.joint(pelvis)));
        let read = |leg: &LegChain| leg.read(pose, &pelvis, root.scale.y);
        // A biped's legs are built in place, which spares copying them.
        let legs = match &self.legs[..] {
            [left, right] => SmallVec::from_buf([read(left), read(right)]),
            legs => legs.iter().map(read).collect(),
        };
        PosedLegs { legs, above_pelvis, pelvis }
    }

    /// Turns the pelvis about `pivot` and then shifts it, in the pose and in `posed`. Each leg goes with it, apart from
    /// the measures of its foot, and must be solved afterwards.
    pub fn move_pelvis(&self, pose: &mut Pose, posed: &mut PosedLegs, turn: Quat, pivot: Vec3, shift: Vec3) {
        let Some(joint) = self.pelvis else { return };
        let (pivot, shift) = (Vec3A::from(pivot), Vec3A::from(shift));
        let is_turned = turn != Quat::IDENTITY;
        let moved = |point: Vec3A| if is_turned { pivot + shift + turn * (point - pivot) } else { point + shift };
        let translation = in_space_of(&posed.above_pelvis, moved(posed.pelvis.translation.into()).into());
        if !translation.is_finite() {
            return;
        }
        pose.set_translation(joint, translation);
        if is_turned {
            pose.set_rotation(
                joint,
                (posed.above_pelvis.rotation.inverse() * turn * posed.pelvis.rotation).normalize(),
            );
        }
        for leg in &mut posed.legs {
            for point in &mut leg.points[..=leg.bones] {
                *point = moved(*point);
            }
            leg.above_foot.translation = moved(leg.above_foot.translation.into()).into();
            if is_turned {
                for rotation in leg.rotations[..=leg.bones].as_flattened_mut() {
                    *rotation = turn * *rotation;
                }
                leg.above_foot.rotation = turn * leg.above_foot.rotation;
            }
        }
    }

    /// Turns the pelvis about the hips and shifts it, and bends the legs so that the feet stay as they are.
    pub fn move_pelvis_over_feet(&self, pose: &mut Pose, posed: &mut PosedLegs, turn: Quat, shift: Vec3) {
        let in_place = |leg: &PosedLeg| FootGoal { ankle: leg.ankle(), rotation: leg.rotation(), swivel: 0.0 };
        let goals: SmallVec<[FootGoal; 2]> = posed.legs.iter().map(in_place).collect();
        self.move_pelvis(pose, posed, turn, posed.hips(), shift);
        for ((chain, leg), goal) in self.legs.iter().zip(&posed.legs).zip(&goals) {
            chain.solve(pose, leg, goal);
        }
    }
}

impl PosedLegs {
    /// Returns the mean position of the hips.
    pub fn hips(&self) -> Vec3 {
        self.legs.iter().map(PosedLeg::hip).sum::<Vec3>() / self.legs.len() as f32
    }

    /// Whether the legs can be solved. Those of a pose that is scaled to nothing can't.
    pub fn is_solvable(&self) -> bool {
        self.legs.iter().all(|leg| leg.base.is_finite() && (leg.bones == 0 || leg.length.is_normal()))
    }
}

impl PosedLeg {
    /// Returns the farthest that the ankle can be from the hip with the knee not locked, or no more than it is now.
    pub fn easy_reach(&self) -> f32 {
        self.hip().distance(self.ankle()).max(0.985 * self.length)
    }

    /// Returns the hip's position. A foot that hangs from the root is its own hip.
    pub fn hip(&self) -> Vec3 {
        self.points[0].into()
    }

    /// Returns the knee's position.
    pub fn knee(&self) -> Vec3 {
        self.points[self.bones.saturating_sub(1)].into()
    }

    /// Returns the ankle's position.
    pub fn ankle(&self) -> Vec3 {
        self.points[self.bones].into()
    }

    /// Returns the foot's rotation.
    pub fn rotation(&self) -> Quat {
        self.rotations[self.bones][1]
    }

    /// Returns the distance from hip to ankle.
    pub fn extension(&self) -> f32 {
        self.points[0].distance(self.points[self.bones])
    }

    /// Returns the height of the lower of heel and ball.
    pub fn sole_height(&self) -> f32 {
        self.ankle().y + self.heel.y.min(self.ball.y)
    }

    /// Whether it has a knee, and so can change its extension.
    pub fn can_bend(&self) -> bool {
        self.bones >= 2
    }

    /// Whether it has any bone that limits where its foot can go.
    pub fn is_attached(&self) -> bool {
        self.bones >= 1
    }

    /// Returns the point at `distance` from the hip that is nearest to `ankle`. Where the leg hangs down, that point
    /// lies straight above or below `ankle`, so that a planted foot does not slide.
    pub fn at_extension(&self, ankle: Vec3, distance: f32) -> Vec3 {
        let mut offset = ankle - self.hip();
        let mut rise = 0.0;
        for _ in 0..2 {
            let (y, squared) = (offset.y + rise, offset.xz().length_squared() + (offset.y + rise).powi(2));
            rise += 0.5 * (distance * distance - squared) * y / (y * y).max(0.3 * squared).max(f32::MIN_POSITIVE);
        }
        // A foot that is far out of reach is drawn in along the leg.
        let most = MAX_HOVER * distance;
        offset.y +=
            if rise.abs() < 0.5 * most { rise } else { (most - 0.25 * most * most / rise.abs()).copysign(rise) };
        self.hip() + offset.normalize_or(Vec3::NEG_Y) * distance
    }
}

impl LegChain {
    /// `scale` converts model units to those of the pelvis's space.
    fn read(&self, pose: &Pose, pelvis: &Transform, scale: f32) -> PosedLeg {
        let mut points = [Vec3A::ZERO; MAX_BONES + 1];
        let mut rotations = [[Quat::IDENTITY; 2]; MAX_BONES + 1];
        let (mut above_foot, mut foot) = (*pelvis, *pelvis);
        let mut bones = 0;
        for (index, &joint) in self.path.iter().enumerate() {
            (above_foot, foot) = (foot, foot.then(&pose.joint(joint)));
            if self.bones.get(bones) == Some(&index) {
                (points[bones], rotations[bones]) = (foot.translation.into(), [above_foot.rotation, foot.rotation]);
                bones += 1;
            }
        }
        let on_foot = |point: Vec3| foot.translation + foot.rotation * point * scale;
        let (mut toes, mut wrist) = (foot, foot.translation.y - self.sole.wrist * scale);
        for &joint in &self.toes {
            wrist = wrist.min(toes.translation.y);
            toes = toes.then(&pose.joint(joint));
        }
        // Toes bend out of the way, so a foot that has them stands on their joint, at one height however it is tipped.
        let ball = if self.toes.is_empty() {
            on_foot(self.sole.ball)
        } else {
            toes.translation - Vec3::Y * self.sole.toes_height * scale
        };
        let heel = if self.is_peg { ball } else { on_foot(self.sole.heel) };
        // A paw that curls until its sole is off the ground rests on its wrist.
        let [heel, ball] = [heel, ball].map(|point| {
            if heel.y.min(ball.y) > wrist { point - Vec3::Y * (heel.y.min(ball.y) - wrist) } else { point }
        });
        let ankle = if self.is_peg { ball } else { foot.translation };
        (points[bones], rotations[bones]) = (ankle.into(), [above_foot.rotation, foot.rotation]);

        // The line across a foot keeps its heading however the foot is tipped.
        let left = foot.rotation * self.sole.left;
        let forward = left.cross(Vec3::Y).xz().normalize_or(Vec2::Y);
        let span = if self.is_peg { Vec2::ZERO } else { self.sole.span * scale };
        let flat_ball = heel.xz() + forward * span.y - forward.perp() * span.x;
        let on_heel = ((ball.y - heel.y) / (0.1 * span.y).max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        PosedLeg {
            length: points[..=bones].windows(2).map(|bone| bone[0].distance(bone[1])).sum(),
            heel: heel - ankle,
            ball: ball - ankle,
            tip: if self.toes.is_empty() { Vec3::ZERO } else { toes.rotation * self.sole.tip * scale },
            toes_height: self.sole.toes_height * scale,
            sole_length: span.y,
            toe_out: self.sole.toe_out,
            base: ball.xz().lerp(flat_ball, on_heel),
            left,
            forward,
            points,
            rotations,
            bones,
            above_foot,
        }
    }

    /// Bends the leg until its ankle is at the goal, or as near as it reaches. `leg` is as `pose` has it. Returns where
    /// the joint below the hip ends up.
    pub fn solve(&self, pose: &mut Pose, leg: &PosedLeg, goal: &FootGoal) -> Vec3 {
        let foot = self.path[self.path.len() - 1];
        let turns = self.turns(leg, goal);
        let mut above = Quat::IDENTITY;
        for ((&bone, [parent, own]), turn) in self.bones.iter().zip(&leg.rotations).zip(turns) {
            pose.set_rotation(self.path[bone], ((above * *parent).inverse() * turn * *own).normalize());
            above = turn;
        }
        if !self.is_peg {
            pose.set_rotation(foot, ((above * leg.above_foot.rotation).inverse() * goal.rotation).normalize());
        }
        if !leg.is_attached() && in_space_of(&leg.above_foot, goal.ankle).is_finite() {
            pose.set_translation(foot, in_space_of(&leg.above_foot, goal.ankle));
        }
        (leg.points[0] + turns[0] * (leg.points[leg.bones.min(1)] - leg.points[0])).into()
    }

    /// Turns the toes by `turn`, after [`Self::solve`] has given the foot that `rotation`.
    pub fn bend_toes(&self, pose: &mut Pose, rotation: Quat, turn: Quat) {
        if let [toes] = self.toes[..] {
            pose.set_rotation(toes, (rotation.inverse() * turn * rotation * pose.rotation(toes)).normalize());
        }
    }

    /// Returns the rotation by which each bone turns, from the hip down.
    fn turns(&self, leg: &PosedLeg, goal: &FootGoal) -> [Quat; MAX_BONES] {
        let (hip, mut ankle, target) = (leg.points[0], leg.points[leg.bones], Vec3A::from(goal.ankle));
        let toward = (target - hip).normalize_or(Vec3A::NEG_Y);
        let mut axis = (ankle - hip).normalize_or(Vec3A::NEG_Y);
        if !leg.can_bend() {
            return [shortest_arc(axis, toward); MAX_BONES];
        }
        // The lower two of three bones fold by as much as the whole leg does, and then act as one bone.
        let mut lower = [Quat::IDENTITY; 2];
        let knee = leg.points[1];
        if leg.bones == 3 {
            let limb = [knee, leg.points[2], ankle];
            let along = (ankle - knee).normalize_or(axis);
            let straight = limb[0].distance(limb[1]) + limb[1].distance(limb[2]);
            let ratio = hip.distance(target) / leg.extension().max(f32::MIN_POSITIVE);
            let span = (knee.distance(ankle) * ratio).min(straight);
            let bend = bend_direction(limb, along, leg.rotations[1][1] * Vec3A::from(self.bends[1]));
            lower = fold_two_bones(limb, along, bend, span);
            ankle = knee + along * span;
            axis = (ankle - hip).normalize_or(axis);
        }
        // The leg folds to its new length where it is, and then swings to the goal as one piece.
        let limb = [hip, knee, ankle];
        let bend = bend_direction(limb, axis, leg.rotations[0][1] * Vec3A::from(self.bends[0]));
        let swing = if goal.swivel == 0.0 {
            shortest_arc(axis, toward)
        } else {
            let swivel = Quat::from_rotation_y(goal.swivel);
            shortest_arc(swivel * axis, toward) * swivel
        };
        let [thigh, shin] = fold_two_bones(limb, axis, bend, hip.distance(target));
        let (thigh, shin) = (swing * thigh, swing * shin);
        if leg.bones == 3 { [thigh, shin * lower[0], shin * lower[1]] } else { [thigh, shin, shin] }
    }
}

/// Returns the direction in which a limb's middle joint stands out from its unit direction, `along`. As the limb
/// straightens, `usual` takes over.
#[inline(always)]
fn bend_direction([top, middle, end]: [Vec3A; 3], along: Vec3A, usual: Vec3A) -> Vec3A {
    let out = (middle - top).reject_from_normalized(along);
    let least = LEAST_BEND * top.distance(end);
    out + usual * (2.0 * least - out.length()).clamp(0.0, 2.0 * least)
}

/// Converts a point to the space of a transform. The result is not finite under a scale of zero.
fn in_space_of(transform: &Transform, point: Vec3) -> Vec3 {
    transform.rotation.inverse() * (point - transform.translation) / transform.scale
}
