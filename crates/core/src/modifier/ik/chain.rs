//! Any number of bones that reach for a point within limits, by damped least squares, which spreads the bend evenly.
//!
//! Each tick starts from the last one's answer, eased toward the animation, so the chain never jumps between two answers.

use super::{Limit, Range, Target, is_sheared, locate};
use crate::math::Transform;
use crate::modifier::{Context, Modifier};
use crate::rig::Pose;
use glam::{Affine3A, Mat3, Quat, Vec3};
use smallvec::SmallVec;

const STEPS: usize = 48;
/// Of the chain's length.
const CLOSE_ENOUGH: f32 = 1e-4;
/// Seconds in which half of a bend that the target no longer needs is let go.
const RELAX: f32 = 0.2;
/// How readily a joint at its limit turns, against 1 for the others.
const BLOCKED: f32 = 0.05;
/// Radians by which a straight chain is bent when it has to get shorter.
const BUCKLE: f32 = 0.05;
/// Joints. A longer chain allocates each tick.
const ON_THE_STACK: usize = 32;

#[derive(Debug)]
pub struct Chain {
    /// The joints that turn, each the parent of the next.
    pub limits: Vec<Limit>,
    /// The child of the last, which reaches.
    pub end: usize,
    pub target: Target,
}

#[derive(Clone, Debug, Default)]
pub struct Bend {
    /// What was added to each joint's animated rotation.
    turns: Vec<Quat>,
    cuts: u32,
    /// The joints, the end and the target, in the world.
    shown: Vec<Vec3>,
}

/// The parent of the first joint.
struct Base {
    transform: Transform,
    /// For a chain below an uneven scale, whose places only matrices give exactly.
    matrix: Option<Affine3A>,
}

struct Link<'a> {
    limit: &'a Limit,
    local: Transform,
    placed: Transform,
    freedom: f32,
}

impl Modifier for Chain {
    type State = Bend;

    fn apply(&self, state: &mut Bend, pose: &mut Pose, cx: &mut Context) {
        let is_cut = std::mem::replace(&mut state.cuts, cx.teleport_count) != cx.teleport_count;
        state.shown.clear();
        if cx.weight == 0.0 {
            return state.turns.clear();
        }
        let kept = if is_cut { 0.0 } else { 0.5f32.powf(cx.dt as f32 / RELAX) };
        let link = |(index, limit): (usize, _)| {
            let turn = state.turns.get(index).map_or(Quat::IDENTITY, |turn| Quat::IDENTITY.slerp(*turn, kept));
            Link::new(limit, pose, turn)
        };
        let mut links: SmallVec<[Link; ON_THE_STACK]> = self.limits.iter().enumerate().map(link).collect();
        state.turns.clear();
        let (skeleton, root) = (&cx.model.skeleton, Transform { translation: Vec3::ZERO, ..cx.root });
        let parent = skeleton.joints()[self.limits[0].joint].parent;
        let matrix = || root.matrix() * parent.map_or(Affine3A::IDENTITY, |parent| skeleton.matrix_of(pose, parent));
        let base = Base { transform: locate(pose, cx, parent), matrix: is_sheared(pose, cx, self.end).then(matrix) };
        let (tip, target) = (pose.translation(self.end), self.target.place(pose, cx));
        let end = solve(&mut links, &base, tip, target);
        if !end.is_finite() || links.iter().any(|link| !link.local.is_finite()) {
            return;
        }
        for Link { limit, local, .. } in &links {
            let animated = pose.rotation(limit.joint);
            state.turns.push((animated.conjugate() * local.rotation).normalize());
            pose.set_rotation(limit.joint, animated.slerp(local.rotation, cx.weight));
        }
        let points = links.iter().map(|link| link.placed.translation).chain([end, target]);
        state.shown.extend(points.map(|point| point + cx.root.translation));
    }

    fn migrate(&self, old: &Self, state: &Bend) -> Bend {
        if (self.end, self.limits.len()) == (old.end, old.limits.len()) { state.clone() } else { Bend::default() }
    }

    fn draw(&self, state: &Bend, lines: &mut Vec<[Vec3; 2]>) {
        lines.extend(state.shown.windows(2).map(|pair| [pair[0], pair[1]]));
        lines.extend(state.shown.last().map(|target| [*target; 2]));
    }
}

/// Returns where the end gets to. `tip` is its place in the last link's space.
fn solve(links: &mut [Link], base: &Base, tip: Vec3, target: Vec3) -> Vec3 {
    let mut end = place(links, base, tip);
    let points = || links.iter().map(|link| link.placed.translation).chain([end]);
    let length: f32 = points().zip(points().skip(1)).map(|(from, to)| from.distance(to)).sum();
    for _ in 0..STEPS {
        let miss = (target - end).clamp_length_max(length);
        if miss.length() <= CLOSE_ENOUGH * length {
            break;
        }
        step(links, end, miss, length);
        end = place(links, base, tip);
    }
    end
}

fn place(links: &mut [Link], base: &Base, tip: Vec3) -> Vec3 {
    let last = links.iter_mut().fold(base.transform, |parent, link| {
        link.placed = parent.then(&link.local);
        link.placed
    });
    let Some(mut matrix) = base.matrix else { return last.point(tip) };
    for link in links {
        matrix *= link.local.matrix();
        link.placed.translation = matrix.translation.into();
    }
    matrix.transform_point3(tip)
}

fn step(links: &mut [Link], end: Vec3, miss: Vec3, length: f32) {
    // In lengths of the chain, so that its size does not matter.
    let (arm, miss) = (|link: &Link| (end - link.placed.translation) / length, miss / length);
    let way = miss.normalize();
    if arm(&links[0]).dot(way) < 0.0 && links.iter().all(|link| arm(link).cross(way).length() < 1e-3) {
        return links.iter_mut().for_each(|link| link.buckle(way));
    }
    // Damping that grows with the miss keeps a chain that can't reach from shaking.
    let damping = 0.5 * miss.length() * links.iter().map(|link| arm(link).length()).sum::<f32>() + 1e-5;
    let moves = |pull: Vec3| links.iter().map(|link| link.spin(arm(link), pull).cross(arm(link))).sum::<Vec3>();
    let [x, y, z] = Vec3::AXES.map(|axis| moves(axis) + axis * damping);
    let pull = Mat3::from_cols(x, y, z).inverse() * miss;
    links.iter_mut().for_each(|link| link.turn(link.spin(arm(link), pull)));
}

impl<'a> Link<'a> {
    fn new(limit: &'a Limit, pose: &Pose, turn: Quat) -> Self {
        let animated = pose.joint(limit.joint);
        let local = Transform { rotation: limit.clamp(animated.rotation * turn), ..animated };
        Self { limit, local, placed: local, freedom: 1.0 }
    }

    /// The turn, as an axis times radians, that a pull at the end of `arm` gives it.
    fn spin(&self, arm: Vec3, pull: Vec3) -> Vec3 {
        let spin = arm.cross(pull) * self.freedom;
        match self.limit.range {
            Range::Ball(_) => spin,
            Range::Hinge { axis, .. } => spin.project_onto_normalized(self.placed.rotation * axis),
        }
    }

    fn turn(&mut self, spin: Vec3) {
        let wanted = self.local.rotation * Quat::from_scaled_axis(self.placed.rotation.conjugate() * spin);
        self.local.rotation = self.limit.clamp(wanted).normalize();
        let lost = (wanted.conjugate() * self.local.rotation).xyz().length();
        self.freedom = if lost > 0.25 * spin.length() + 1e-7 { BLOCKED } else { 1.0 };
    }

    /// A hinge bends toward the side on which it has more room.
    fn buckle(&mut self, line: Vec3) {
        self.turn(match self.limit.range {
            Range::Ball(_) => line.any_orthonormal_vector() * BUCKLE,
            Range::Hinge { axis, min, max } => self.placed.rotation * axis * BUCKLE.copysign(min + max),
        });
    }
}
