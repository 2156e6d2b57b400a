//! Sets up a model's legs for IK: the joints that bend, the foot that they carry, and the points of its sole.
//!
//! It reads only the rest pose. Lengths are in model units, and a point "in a joint's axes" turns with that joint but
//! ignores its scale.

use super::{Feet, Foot, Leg, Model, Role, Side, SoleGeometry};
use crate::math::Portable;
use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// The most bones of one leg that IK turns. A hind leg has three.
pub(super) const MAX_BONES: usize = 3;
/// A foot that seems to point out by more radians than this has only a badly placed joint for its toes.
const MAX_TOE_OUT: f32 = 0.5;
/// A last bone that is shorter than this fraction of the leg's longest is part of the foot.
const PAW: f32 = 0.35;
/// A creature's ankle comes no lower than this fraction of its height at rest.
const WRIST: f32 = 0.8;
/// A joint that bends by less than this many radians at rest may be a twist joint.
const STRAIGHT_JOINT: f32 = 0.17;
/// A creature's last joint that is higher than this many leg lengths is a knee or a hip, and no ankle.
const HIGHEST_ANKLE: f32 = 0.3;

/// All of a model's legs, as foot locking and stride warping solve them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LegRig {
    /// The legs, in the order of [`Feet::all`].
    pub legs: Vec<LegChain>,
    /// The lowest joint that carries the trunk and every leg. Legs that are roots of their own have none.
    pub pelvis: Option<usize>,
    /// The mean length from hip to ground.
    pub length: f32,
    /// The height of the floor in model space.
    pub floor: f32,
    /// Whether they are a humanoid's two, the left one first.
    pub is_humanoid: bool,
}

/// The joints and measures of one leg.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LegChain {
    /// The joints from just below the pelvis to the foot.
    pub(super) path: Vec<usize>,
    /// The indices in `path` of the joints that IK turns, from the hip down. A foot that hangs from the root has none.
    pub(super) bones: SmallVec<[usize; MAX_BONES]>,
    /// The joints from just below the foot to its ball.
    pub(super) toes: Vec<usize>,
    /// The leg has no ankle, so its last bone ends at the sole.
    pub(super) is_peg: bool,
    pub(super) sole: Sole,
    /// Which way each joint between two bones points as it bends, in the axes of the bone above it.
    pub(super) bends: [Vec3; MAX_BONES - 1],
}

/// The underside of a foot.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Sole {
    /// The heel relative to the foot's joint, in its axes.
    pub heel: Vec3,
    /// The point that the foot rolls forward on, likewise. With toes, it is under their joint.
    pub ball: Vec3,
    /// The tip relative to the toes' joint, in its axes.
    pub tip: Vec3,
    /// The height of the toes' joint above the sole.
    pub toes_height: f32,
    /// The least height of the foot's joint above the ground, however the foot is turned.
    pub wrist: f32,
    /// The character's left, in the foot's axes.
    pub left: Vec3,
    /// How far the ball lies to the left of the heel (`x`) and ahead of it (`y`), in a flat foot.
    pub span: Vec2,
    /// Radians about +Y by which a humanoid's foot points away from straight ahead at rest.
    pub toe_out: f32,
}

impl LegRig {
    /// Sets up the legs whose feet are `feet`.
    pub(super) fn new(model: &Model, feet: &Feet) -> Self {
        let skeleton = &model.skeleton;
        let legs = Leg::find_all(model);
        let carried = legs.iter().map(|leg| skeleton.joints()[leg.hip].parent);
        let trunk = model.body().ok().map(|_| model.humanoid.joint(Role::HIPS));
        let pelvis = carried.chain(trunk).reduce(|a, b| skeleton.common_ancestor(a?, b?)).flatten();
        let soles: Option<Vec<SoleGeometry>> = legs
            .iter()
            .zip(Side::BOTH)
            .map(|(leg, side)| {
                let has_sole = leg.knee.is_some() && leg.has_foot;
                Some(SoleGeometry::measure(model, model.body().ok().filter(|_| has_sole)?, leg, side))
            })
            .collect();
        if let Some(soles) = soles {
            return Self {
                legs: legs.iter().zip(&soles).map(|(leg, sole)| LegChain::humanoid(model, pelvis, leg, sole)).collect(),
                pelvis,
                length: soles[0].length.midpoint(soles[1].length),
                floor: soles[0].floor,
                is_humanoid: true,
            };
        }
        let lowest = || feet.all.iter().map(|foot| at_rest(model, foot)[1].y).fold(f32::INFINITY, f32::min);
        let floor = feet.ground.unwrap_or_else(lowest);
        let chain = |(leg, foot)| LegChain::creature(model, pelvis, leg, foot, floor + HIGHEST_ANKLE * feet.leg_length);
        Self {
            legs: legs.iter().zip(&feet.all).map(chain).collect(),
            pelvis,
            length: feet.leg_length,
            floor,
            is_humanoid: false,
        }
    }
}

impl LegChain {
    /// Returns the topmost joint that IK moves.
    pub fn hip(&self) -> usize {
        self.path[self.bones.first().copied().unwrap_or(self.path.len() - 1)]
    }

    fn humanoid(model: &Model, pelvis: Option<usize>, leg: &Leg, sole: &SoleGeometry) -> Self {
        let path = joints_below(model, pelvis, leg.ankle);
        let index = |joint: Option<usize>| path.iter().position(|link| Some(*link) == joint);
        let ball = if leg.toes.is_some() { sole.ball } else { sole.tip };
        let ahead = sole.left.cross(sole.up);
        Self {
            bones: [Some(leg.hip), leg.knee].into_iter().filter_map(index).collect(),
            toes: toes_below(model, leg.ankle, leg.last_joint()),
            is_peg: false,
            sole: Sole {
                heel: sole.heel,
                ball,
                tip: sole.tip,
                toes_height: sole.toes_height,
                wrist: 0.0,
                left: sole.left,
                span: Vec2::new((ball - sole.heel).dot(sole.left), (ball - sole.heel).dot(ahead)),
                toe_out: ball.dot(sole.left).portable_atan2(ball.dot(ahead).abs()).clamp(-MAX_TOE_OUT, MAX_TOE_OUT),
            },
            bends: [sole.thigh_front; 2],
            path,
        }
    }

    /// Sets up a leg by its shape. No ankle is higher than `highest_ankle`, in model space.
    fn creature(model: &Model, pelvis: Option<usize>, leg: &Leg, foot: &Foot, highest_ankle: f32) -> Self {
        let skeleton = &model.skeleton;
        let mut path = joints_below(model, pelvis, leg.ankle);
        let [heel, ball] = at_rest(model, foot);
        let is_peg = skeleton.rest_position(leg.ankle).y > highest_ankle;
        let mut points: Vec<Vec3> = path.iter().map(|&joint| skeleton.rest_position(joint)).collect();
        points.extend(is_peg.then_some(ball));
        let mut top = path.iter().position(|&joint| joint == leg.hip).unwrap_or(0);
        let longest = points[top..].windows(2).map(|bone| bone[0].distance(bone[1])).fold(0.0, f32::max);
        while !is_peg
            && points.len() - top > 3
            && points[path.len() - 2].distance(points[path.len() - 1]) < PAW * longest
        {
            points.pop();
            path.pop();
        }
        // A shoulder blade or a pelvis lies along the trunk, and stays there.
        while points.len() - top > 3
            && points[top].xz().distance(points[top + 1].xz()) > points[top].y - points[top + 1].y
        {
            top += 1;
        }
        let bones = bending_joints(&points, top);
        let ankle = path[path.len() - 1];
        let facing = Vec3::new(-model.humanoid.turn.portable_sin(), 0.0, model.humanoid.turn.portable_cos());
        let in_axes = |joint: usize, vector: Vec3| skeleton.rest_rotations()[joint].inverse() * vector;
        let bend = |index: usize| {
            let (Some(&above), Some(&joint)) = (bones.get(index), bones.get(index + 1)) else { return Vec3::ZERO };
            let out = (points[joint] - points[above]).reject_from(points[points.len() - 1] - points[above]);
            in_axes(path[above], if out.length() > 1e-3 * longest { out.normalize() } else { facing })
        };
        let left = Vec3::Y.cross(facing);
        Self {
            toes: toes_below(model, ankle, leg.last_joint()),
            is_peg,
            sole: Sole {
                heel: in_axes(ankle, heel - skeleton.rest_position(ankle)),
                ball: in_axes(ankle, ball - skeleton.rest_position(ankle)),
                tip: Vec3::ZERO,
                toes_height: skeleton.rest_position(leg.last_joint()).y - ball.y,
                wrist: if is_peg { 0.0 } else { WRIST * (skeleton.rest_position(ankle).y - ball.y) },
                left: in_axes(ankle, left),
                span: Vec2::new((ball - heel).dot(left), (ball - heel).dot(facing)),
                toe_out: 0.0,
            },
            bends: [bend(0), bend(1)],
            bones,
            path,
        }
    }
}

/// Returns the index `top`, and those of the points after it at which the leg bends most. The last point is the ankle.
fn bending_joints(points: &[Vec3], top: usize) -> SmallVec<[usize; MAX_BONES]> {
    let last = points.len() - 1;
    let angle = |index: usize| (points[index] - points[index - 1]).angle_between(points[index + 1] - points[index]);
    let mut joints: Vec<usize> = (top + 1..last).filter(|&index| angle(index) > STRAIGHT_JOINT).collect();
    joints.sort_by(|a, b| angle(*b).total_cmp(&angle(*a)));
    joints.truncate(MAX_BONES - 1);
    if joints.is_empty() {
        let off_centre = |index: &usize| points[*index].distance(points[top].midpoint(points[last]));
        joints.extend((top + 1..last).min_by(|a, b| off_centre(a).total_cmp(&off_centre(b))));
    }
    joints.extend((top < last).then_some(top));
    joints.sort_unstable();
    joints.into()
}

/// Returns a foot's heel and ball in the rest pose, in model space.
fn at_rest(model: &Model, foot: &Foot) -> [Vec3; 2] {
    [foot.points[0], foot.points[1]].map(|(joint, point)| model.skeleton.rest_matrices()[joint].transform_point3(point))
}

/// Lists the joints from just below `top` down to `bottom`.
fn joints_below(model: &Model, top: Option<usize>, bottom: usize) -> Vec<usize> {
    let mut joints: Vec<usize> = model.skeleton.ancestry(bottom).take_while(|joint| Some(*joint) != top).collect();
    joints.reverse();
    joints
}

/// Lists the joints from just below the ankle to the toes, or none if the toes don't hang from the ankle.
fn toes_below(model: &Model, ankle: usize, toes: usize) -> Vec<usize> {
    if model.skeleton.ancestry(toes).any(|joint| joint == ankle) {
        joints_below(model, Some(ankle), toes)
    } else {
        Vec::new()
    }
}
