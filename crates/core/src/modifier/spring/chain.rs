//! One chain of joints: reads its animated pose, has it solved, and turns the joints to match.

use super::contact::floor_under;
use super::passage::{LONGEST_STEP, steps_in};
use super::solver::{Forces, Link, Solver, Work};
use crate::math::{Transform, shortest_turn};
use crate::modifier::Context;
use crate::rig::{ColliderShape, Pose, Skeleton};
use glam::{Quat, Vec3, Vec3A};
use std::cell::RefCell;

/// A bone shorter than this share of its chain has no direction to speak of, and just follows.
const SHORTEST: f32 = 1e-3;
/// Steps in which a new chain finds where it hangs.
const SETTLING_STEPS: usize = 240;

/// A joint that swings.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpringBone {
    pub joint: usize,
    /// Of the ball at its bone's end, in model units.
    pub radius: f32,
}

#[derive(Debug)]
pub(super) struct Part {
    pub knot: SpringBone,
    /// The joints below it, down to the next part's or to the one that holds the tail.
    path: Vec<usize>,
    /// Its share of the chain's mass, and that together with the shares below it.
    pub mass: f32,
    pub load: f32,
}

#[derive(Debug)]
pub struct Chain {
    pub(super) parts: Vec<Part>,
    /// The chain's end, in its last joint's space.
    tail: Vec3,
    /// At rest.
    length: f32,
    /// The square of its slowest swing's radians a second, when it hangs under an acceleration of 1.
    pub(super) slowest_mode: f32,
    /// Indexes the spring's.
    pub colliders: Vec<usize>,
}

/// A chain's state, in the model space of the last tick.
#[derive(Clone, Debug, Default)]
pub struct Strand {
    /// Empty until it has settled.
    links: Vec<Link>,
    base: Vec3A,
    /// Unknown until it has seen two ticks.
    base_velocity: Option<Vec3A>,
}

thread_local! {
    /// Kept out of the state, which the history copies.
    static WORK: RefCell<Vec<Work>> = const { RefCell::new(Vec::new()) };
}

impl Chain {
    /// Each knot is below the one before. `None` if the chain has no length.
    pub fn new(skeleton: &Skeleton, knots: &[SpringBone], tail: Vec3) -> Option<Self> {
        let (rest, last) = (skeleton.rest_matrices(), knots.last()?.joint);
        let places = knots.iter().map(|knot| rest[knot.joint].translation.into());
        let places: Vec<Vec3> = places.chain([rest[last].transform_point3(tail)]).collect();
        let lengths = || places.array_windows().map(|[head, end]| head.distance(*end));
        let length: f32 = lengths().sum();
        let kept: Vec<(&SpringBone, f32)> =
            knots.iter().zip(lengths()).filter(|(_, own)| *own > SHORTEST * length).collect();
        let mut parts: Vec<Part> = Vec::new();
        for &(&knot, own) in kept.iter().rev() {
            let (end, below) = parts.last().map_or((last, 0.0), |below| (below.knot.joint, below.load));
            let mut path: Vec<usize> = skeleton.ancestry(end).take_while(|&joint| joint != knot.joint).collect();
            path.reverse();
            let mass = own / length;
            parts.push(Part { knot, path, mass, load: mass + below });
        }
        parts.reverse();
        let slowest_mode = slowest_mode(&parts) / length;
        slowest_mode.is_normal().then_some(Self { parts, tail, length, slowest_mode, colliders: Vec::new() })
    }

    pub fn has_joints_of(&self, other: &Self) -> bool {
        self.parts.iter().map(|part| part.knot.joint).eq(other.parts.iter().map(|part| part.knot.joint))
    }

    /// The ground under where it began a tick ago, as a plane in model space, if that is near enough to touch.
    pub(super) fn floor(&self, strand: &Strand, cx: &Context) -> Option<ColliderShape> {
        if strand.links.is_empty() { None } else { floor_under(strand.base.into(), self.length, cx) }
    }

    /// `travel` maps the last tick's model space to this one's.
    pub(super) fn swing(
        &self,
        strand: &mut Strand,
        pose: &mut Pose,
        travel: Transform,
        forces: &Forces,
        shapes: &[ColliderShape],
        cx: &Context,
    ) {
        let first = cx.model.skeleton.transform_of(pose, &Transform::IDENTITY, Some(self.parts[0].knot.joint));
        WORK.with_borrow_mut(|work| {
            self.read(pose, first, work);
            let base = first.translation.into();
            match steps_in(cx.dt).filter(|_| !strand.links.is_empty()) {
                Some(steps) => {
                    let mut speeds = strand.follow(&travel, base, work, cx.dt as f32);
                    let mut solver = Solver { chain: self, links: &mut strand.links, work, shapes, base };
                    let step = cx.dt as f32 / steps as f32;
                    for left in (0..steps).rev() {
                        solver.step(forces, speeds, step, left as f32 * step);
                        speeds[0] = speeds[1];
                    }
                }
                None => *strand = self.settled(work, forces, shapes, base),
            }
            strand.base = base;
            // A pose past all sense must not poison the ticks after it.
            if !strand.links.iter().all(|link| link.velocity.is_finite() && link.direction.is_finite()) {
                strand.links.clear();
            }
            self.write(&strand.links, work, pose, cx.weight);
        });
    }

    fn read(&self, pose: &Pose, mut frame: Transform, work: &mut Vec<Work>) {
        work.clear();
        for (index, part) in self.parts.iter().enumerate() {
            let next = part.path.iter().fold(frame, |above, &joint| above.then(&pose.joint(joint)));
            let end = if index + 1 == self.parts.len() { next.point(self.tail) } else { next.translation };
            let bone = Vec3A::from(end - frame.translation);
            let length = bone.length().max(SHORTEST * self.length);
            let ball = part.knot.radius;
            work.push(Work { rotation: frame.rotation, bone, length, ball, ..Work::default() });
            frame = next;
        }
    }

    /// At rest where it hangs, so that it does not start with a fall.
    fn settled(&self, work: &mut [Work], forces: &Forces, shapes: &[ColliderShape], base: Vec3A) -> Strand {
        let link = |work: &Work| Link {
            direction: work.bone.normalize_or(Vec3A::NEG_Y),
            velocity: Vec3A::ZERO,
            bone: work.bone,
        };
        let mut links: Vec<Link> = work.iter().map(link).collect();
        let is_pushed = forces.push != Vec3::ZERO;
        let mut solver = Solver { chain: self, links: &mut links, work, shapes, base };
        let calm = Forces { damping: 1.0, drag: 0.0, ..*forces };
        for _ in 0..if is_pushed { SETTLING_STEPS } else { 1 } {
            solver.step(&calm, [Vec3A::ZERO; 2], LONGEST_STEP, 0.0);
        }
        links.iter_mut().for_each(|link| link.velocity = Vec3A::ZERO);
        Strand { links, ..Strand::default() }
    }

    fn write(&self, links: &[Link], work: &[Work], pose: &mut Pose, weight: f32) {
        // How far the joints above have turned this one, in model space.
        let mut bend = Quat::IDENTITY;
        for ((part, link), work) in self.parts.iter().zip(links).zip(work).filter(|_| weight > 0.0) {
            let Some(bone) = work.bone.try_normalize() else { continue };
            let turn = shortest_turn(bone, bend.inverse() * link.direction);
            bend *= turn;
            let shown = if weight < 1.0 { Quat::IDENTITY.lerp(turn, weight) } else { turn };
            let own = work.rotation.inverse() * shown * work.rotation;
            pose.set_rotation(part.knot.joint, (pose.rotation(part.knot.joint) * own).normalize());
        }
    }
}

impl Strand {
    /// Brings the state into this tick's model space. Returns the base's velocity before and now.
    fn follow(&mut self, travel: &Transform, base: Vec3A, work: &mut [Work], dt: f32) -> [Vec3A; 2] {
        let turn = travel.rotation;
        let now = (base - Vec3A::from(travel.point(self.base.into()))) / dt;
        let before = self.base_velocity.replace(now);
        let mut animated = now;
        for (link, work) in self.links.iter_mut().zip(work) {
            work.bone_velocity = (work.bone - turn * link.bone) / dt;
            animated += work.bone_velocity;
            // A character that starts on the move has not been jerked into it.
            let velocity = if before.is_some() { turn * link.velocity } else { animated };
            *link = Link { direction: turn * link.direction, velocity, bone: work.bone };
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

/// For a chain of length 1, by inverse iteration: load it with its own shape, and see how far it gives.
fn slowest_mode(parts: &[Part]) -> f32 {
    let (mut shape, mut tip) = (vec![1.0; parts.len()], 0.0);
    for _ in 0..8 {
        let mut shear = 0.0;
        for (part, offset) in parts.iter().zip(&mut shape).rev() {
            shear += part.mass * *offset;
            *offset = shear * part.mass / part.load;
        }
        tip = 0.0;
        for offset in &mut shape {
            tip += *offset;
            *offset = tip;
        }
        shape.iter_mut().for_each(|offset| *offset /= tip);
    }
    1.0 / tip
}
