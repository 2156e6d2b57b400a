//! One chain of spring bones: reads its animated pose, has the solver step it, and turns the joints to match.

use super::collision::{GroundTracker, wall_near};
use super::solver::{Forces, Link, LinkScratch, Solver};
use super::{LONGEST_STEP, substeps};
use crate::math::{Portable, Transform, shortest_arc};
use crate::modifier::Context;
use crate::rig::{ColliderShape, Pose, Skeleton};
use glam::{Quat, Vec3, Vec3A};
use std::cell::RefCell;

/// A bone shorter than this fraction of its chain has no direction to speak of, and just follows its parent.
const MIN_BONE_FRACTION: f32 = 1e-3;
/// The half-life in seconds with which a link that is found inside a wall comes out of it.
const WALL_HALF_LIFE: f32 = 0.04;
/// The number of steps in which a new chain finds where it hangs.
const SETTLING_STEPS: usize = 240;

/// A joint that swings.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpringBone {
    /// The joint's index in the skeleton.
    pub joint: usize,
    /// The radius of the collision sphere at its bone's end, in model units.
    pub radius: f32,
}

/// One rigid segment of a chain, from a spring bone down to the next.
#[derive(Debug)]
pub(super) struct Segment {
    joint: usize,
    /// The radius of the collision sphere at its end, in model units.
    tip_radius: f32,
    /// The joints below it, down to the next segment's or to the one that holds the tail.
    path: Vec<usize>,
    /// Its fraction of the chain's mass.
    pub mass: f32,
    /// Its fraction of the chain's mass, together with that of every segment below it.
    pub load: f32,
}

/// A line of spring bones that swings as one articulated body.
#[derive(Debug)]
pub struct SpringChain {
    pub(super) segments: Vec<Segment>,
    /// The chain's end, in its last joint's space.
    tail: Vec3,
    /// Its length at rest, in model units.
    length: f32,
    /// The squared angular frequency of its slowest swing, when it hangs under an acceleration of 1.
    pub(super) slowest_mode: f32,
    /// The colliders that it avoids, as indices into its modifier's.
    pub colliders: Vec<usize>,
}

/// A chain's state, in the model space of the last tick.
#[derive(Clone, Debug, Default)]
pub(super) struct ChainState {
    /// It is empty until the chain has settled.
    links: Vec<Link>,
    /// The position of the first joint.
    base: Vec3A,
    /// It is unknown until the chain has seen two ticks.
    base_velocity: Option<Vec3A>,
    ground: GroundTracker,
}

thread_local! {
    /// Working memory, which is kept out of the state because the history copies that.
    static SCRATCH: RefCell<Vec<LinkScratch>> = const { RefCell::new(Vec::new()) };
}

impl SpringChain {
    /// Makes a chain from `bones`, each below the one before, that ends at `tail` in the last one's space. Returns None
    /// if the chain has no length.
    pub fn new(skeleton: &Skeleton, bones: &[SpringBone], tail: Vec3) -> Option<Self> {
        let rest = skeleton.rest_matrices();
        let last = bones.last()?.joint;
        let positions = bones.iter().map(|bone| rest[bone.joint].translation.into());
        let positions: Vec<Vec3> = positions.chain([rest[last].transform_point3(tail)]).collect();
        let lengths = || positions.array_windows().map(|[head, end]| head.distance(*end));
        let length: f32 = lengths().sum();
        let kept: Vec<(&SpringBone, f32)> =
            bones.iter().zip(lengths()).filter(|(_, bone_length)| *bone_length > MIN_BONE_FRACTION * length).collect();
        let mut segments: Vec<Segment> = Vec::new();
        for &(&bone, bone_length) in kept.iter().rev() {
            let (end, below) = segments.last().map_or((last, 0.0), |below| (below.joint, below.load));
            let mut path: Vec<usize> = skeleton.ancestry(end).take_while(|&joint| joint != bone.joint).collect();
            path.reverse();
            let mass = bone_length / length;
            segments.push(Segment { joint: bone.joint, tip_radius: bone.radius, path, mass, load: mass + below });
        }
        segments.reverse();
        let slowest_mode = slowest_mode(&segments) / length;
        slowest_mode.is_normal().then_some(Self { segments, tail, length, slowest_mode, colliders: Vec::new() })
    }

    pub(super) fn has_joints_of(&self, other: &Self) -> bool {
        self.segments.iter().map(|segment| segment.joint).eq(other.segments.iter().map(|segment| segment.joint))
    }

    /// Returns the ground under the chain's base as a plane in model space, if that is near enough to touch. `motion`
    /// maps the last tick's model space to this one's.
    pub(super) fn floor(&self, state: &mut ChainState, motion: &Transform, cx: &Context) -> Option<ColliderShape> {
        state.links.first()?;
        state.ground.plane(motion.point(state.base.into()), self.length, cx)
    }

    /// Runs one tick and poses the joints. `motion` maps the last tick's model space to this one's.
    pub(super) fn simulate(
        &self,
        state: &mut ChainState,
        pose: &mut Pose,
        motion: Transform,
        forces: &Forces,
        shapes: &[ColliderShape],
        cx: &Context,
    ) {
        let first = cx.model.skeleton.transform_of(pose, &Transform::IDENTITY, Some(self.segments[0].joint));
        SCRATCH.with_borrow_mut(|scratch| {
            self.read_pose(pose, first, scratch);
            let base = first.translation.into();
            match substeps(cx.dt) {
                Some(steps) if !state.links.is_empty() => {
                    let mut base_velocities = state.rebase(&motion, base, scratch, cx.dt as f32);
                    if forces.meets_walls && wall_near(first.translation, 1.2 * self.length, cx).is_some() {
                        let carrier = cx.model.skeleton.joints()[self.segments[0].joint].parent;
                        let carrier = cx.model.skeleton.transform_of(pose, &Transform::IDENTITY, carrier).translation;
                        find_walls(&state.links, scratch, [carrier, motion.point(state.base.into())], cx);
                    }
                    let mut solver = Solver { chain: self, links: &mut state.links, scratch, shapes, base };
                    let step = cx.dt as f32 / steps as f32;
                    for remaining in (0..steps).rev() {
                        solver.step(forces, base_velocities, step, remaining as f32 * step);
                        base_velocities[0] = base_velocities[1];
                    }
                }
                _ => *state = self.settled(scratch, forces, shapes, base),
            }
            state.base = base;
            // A pose that is not finite must not spoil the ticks after it.
            if !state.links.iter().all(|link| link.velocity.is_finite() && link.direction.is_finite()) {
                state.links.clear();
            }
            self.write_pose(&state.links, scratch, pose, cx.weight);
        });
    }

    /// Fills `scratch` with the animated bones. `frame` is the first joint in model space.
    fn read_pose(&self, pose: &Pose, mut frame: Transform, scratch: &mut Vec<LinkScratch>) {
        scratch.clear();
        for (index, segment) in self.segments.iter().enumerate() {
            let next = segment.path.iter().fold(frame, |above, &joint| above.then(&pose.joint(joint)));
            let end = if index + 1 == self.segments.len() { next.point(self.tail) } else { next.translation };
            let bone = Vec3A::from(end - frame.translation);
            let length = bone.length().max(MIN_BONE_FRACTION * self.length);
            let tip_radius = segment.tip_radius;
            scratch.push(LinkScratch { rotation: frame.rotation, bone, length, tip_radius, ..LinkScratch::default() });
            frame = next;
        }
    }

    /// Returns the chain at rest where it hangs, so that it does not start with a fall.
    fn settled(
        &self,
        scratch: &mut [LinkScratch],
        forces: &Forces,
        shapes: &[ColliderShape],
        base: Vec3A,
    ) -> ChainState {
        let link = |scratch: &LinkScratch| Link {
            direction: scratch.bone.normalize_or(Vec3A::NEG_Y),
            velocity: Vec3A::ZERO,
            bone: scratch.bone,
        };
        let mut links: Vec<Link> = scratch.iter().map(link).collect();
        let is_pushed = forces.acceleration != Vec3::ZERO;
        let mut solver = Solver { chain: self, links: &mut links, scratch, shapes, base };
        let calm = Forces { damping: 1.0, drag: 0.0, ..*forces };
        for _ in 0..if is_pushed { SETTLING_STEPS } else { 1 } {
            solver.step(&calm, [Vec3A::ZERO; 2], LONGEST_STEP, 0.0);
        }
        for link in &mut links {
            link.velocity = Vec3A::ZERO;
        }
        ChainState { links, ..ChainState::default() }
    }

    fn write_pose(&self, links: &[Link], scratch: &[LinkScratch], pose: &mut Pose, weight: f32) {
        if weight == 0.0 {
            return;
        }
        // This is how far the joints above have turned the next one, in model space.
        let mut bend = Quat::IDENTITY;
        for ((segment, link), scratch) in self.segments.iter().zip(links).zip(scratch) {
            let Some(bone) = scratch.bone.try_normalize() else { continue };
            let turn = shortest_arc(bone, bend.inverse() * link.direction);
            bend *= turn;
            let weighted = if weight < 1.0 { Quat::IDENTITY.lerp(turn, weight) } else { turn };
            let local = scratch.rotation.inverse() * weighted * scratch.rotation;
            pose.set_rotation(segment.joint, (pose.rotation(segment.joint) * local).normalize());
        }
    }
}

impl ChainState {
    /// Brings the state into this tick's model space. Returns the base's velocity in the last tick and in this one.
    fn rebase(&mut self, motion: &Transform, base: Vec3A, scratch: &mut [LinkScratch], dt: f32) -> [Vec3A; 2] {
        let turn = motion.rotation;
        let now = (base - Vec3A::from(motion.point(self.base.into()))) / dt;
        let before = self.base_velocity.replace(now);
        let mut animated = now;
        for (link, scratch) in self.links.iter_mut().zip(scratch) {
            scratch.bone_velocity = (scratch.bone - turn * link.bone) / dt;
            animated += scratch.bone_velocity;
            // A character that starts on the move has not been jerked into it.
            let velocity = if before.is_some() { turn * link.velocity } else { animated };
            *link = Link { direction: turn * link.direction, velocity, bone: scratch.bone };
        }
        [before.map_or(now, |before| turn * before), now]
    }

    pub fn draw(&self, root: &Transform, lines: &mut Vec<[Vec3; 2]>) {
        let mut head = self.base;
        for link in &self.links {
            let end = head + link.direction * link.bone.length();
            let [from, to] = [head, end].map(|point| root.point(point.into()));
            lines.extend([[from, to], [to, to]]);
            head = end;
        }
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.links[..])
    }
}

/// Gives each link the wall that it can reach, if there is one. The chain is as the last tick left it, at `base`.
/// That may be inside a wall, which is then seen from the joint that carries it.
fn find_walls(links: &[Link], scratch: &mut [LinkScratch], [carrier, base]: [Vec3; 2], cx: &Context) {
    let kept = (-cx.dt as f32 / WALL_HALF_LIFE).portable_exp2();
    let (mut head, mut wall) = (base, wall_near(carrier, carrier.distance(base), cx));
    for (link, scratch) in links.iter().zip(scratch) {
        let bone = Vec3::from(link.direction * scratch.length);
        // A link that starts inside the wall of the one above can't see that wall's face.
        wall = wall
            .filter(|(point, normal)| (head - point).dot(*normal) < 0.0)
            .or_else(|| wall_near(head, scratch.tip_radius + 2.0 * scratch.length, cx));
        head += bone;
        scratch.wall = wall.map(|(point, normal)| {
            let depth = (scratch.tip_radius - (head - point).dot(normal)).max(0.0);
            ColliderShape::Plane { point: point - normal * depth * kept, normal }
        });
    }
}

/// Returns the squared angular frequency of the slowest swing of a hanging chain of length 1. It uses inverse
/// iteration: load the chain with its own shape, and see how far it gives.
fn slowest_mode(segments: &[Segment]) -> f32 {
    let mut shape = vec![1.0; segments.len()];
    let mut tip = 0.0;
    for _ in 0..8 {
        let mut shear = 0.0;
        for (segment, offset) in segments.iter().zip(&mut shape).rev() {
            shear += segment.mass * *offset;
            *offset = shear * segment.mass / segment.load;
        }
        tip = 0.0;
        for offset in &mut shape {
            tip += *offset;
            *offset = tip;
        }
        for offset in &mut shape {
            *offset /= tip;
        }
    }
    1.0 / tip
}
