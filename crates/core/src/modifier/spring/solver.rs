//! One step of a chain of rigid links, each with a mass at its end and a spring toward its animated direction.
//!
//! Inertia is gathered from the tip to the base and velocities are handed back down, as for any articulated body. So
//! links pull on each other both ways, which keeps a swing from growing down the chain, and no link ever stretches.
//! Damping is implicit, and stiffness adds to the inertia, so that no setting is unstable.

use super::chain::Chain;
use super::contact::{clear_of, within_cone};
use crate::rig::ColliderShape;
use glam::{Mat3A, Quat, Vec3, Vec3A};

/// What acts on a chain during a tick, in model space.
#[derive(Clone, Copy)]
pub struct Forces {
    /// The square of the slowest swing's radians a second.
    pub stiffness: f32,
    pub damping: f32,
    /// Gravity and wind.
    pub push: Vec3,
    pub drag: f32,
    /// The cosine of the most that a joint may turn.
    pub limit: Option<f32>,
    /// The ground, where the chain can reach it.
    pub floor: Option<ColliderShape>,
}

/// What a link remembers.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub direction: Vec3A,
    /// Of its end.
    pub velocity: Vec3A,
    /// From its joint to its end, as last animated.
    pub bone: Vec3A,
}

/// What a link needs for one tick only.
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// Its joint's, as animated.
    pub rotation: Quat,
    pub bone: Vec3A,
    pub bone_velocity: Vec3A,
    pub length: f32,
    pub ball: f32,
    /// Its end moves at `free - yielding * v` relative to a joint that moves at `v`.
    pub free: Vec3A,
    pub yielding: Mat3A,
}

pub struct Solver<'a> {
    pub chain: &'a Chain,
    pub links: &'a mut [Link],
    pub work: &'a mut [Work],
    pub shapes: &'a [ColliderShape],
    /// Where the first joint is at the end of the tick, as the shapes are.
    pub base: Vec3A,
}

impl Solver<'_> {
    /// Takes `dt` seconds, and ends `early` seconds before the tick does. The base was moving at `speeds[0]`, and now
    /// moves at `speeds[1]`.
    pub fn step(&mut self, forces: &Forces, speeds: [Vec3A; 2], dt: f32, early: f32) {
        self.gather(forces, speeds[0], dt, early + dt);
        self.hand_down(forces, speeds[1], dt, early);
    }

    fn gather(&mut self, forces: &Forces, base_velocity: Vec3A, dt: f32, early: f32) {
        let (tuned, weight) = (forces.stiffness / self.chain.slowest_mode, forces.push.length());
        let (mut inertia, mut momentum) = (Mat3A::ZERO, Vec3A::ZERO);
        for (index, (part, work)) in self.chain.parts.iter().zip(self.work.iter_mut()).enumerate().rev() {
            let Link { direction, velocity, .. } = self.links[index];
            let above = index.checked_sub(1).map_or(base_velocity, |above| self.links[above].velocity);
            inertia += Mat3A::IDENTITY * (part.mass * (1.0 + dt * forces.drag));
            momentum += (velocity + Vec3A::from(forces.push) * dt) * part.mass;

            // Gravity restores a hanging chain as a spring does, so the ratio counts it too.
            let share = part.load / work.length;
            let restoring = tuned + weight;
            let friction = 2.0 * forces.damping * (restoring / self.chain.slowest_mode).sqrt() * share * dt;
            let ballast = 0.5 * restoring * share * dt * dt;
            let goal = work.bone - work.bone_velocity * early;
            let impulse = goal * (tuned * share * dt) + work.bone_velocity * friction + (velocity - above) * ballast;

            let response = across(inertia + Mat3A::IDENTITY * (friction + ballast), direction);
            (work.free, work.yielding) = (response * (momentum + impulse), response * inertia);
            momentum -= inertia * work.free;
            inertia -= inertia * work.yielding;
        }
    }

    fn hand_down(&mut self, forces: &Forces, mut velocity: Vec3A, dt: f32, early: f32) {
        let (mut head, mut bend) = (Vec3::from(self.base), Quat::IDENTITY);
        for (link, work) in self.links.iter_mut().zip(self.work.iter()) {
            let swing = work.free - work.yielding * velocity;
            let free: Vec3 = (link.direction + swing * (dt / work.length)).normalize_or(link.direction).into();
            let limit = forces
                .limit
                .map(|cosine| ((bend * Vec3::from(work.bone - work.bone_velocity * early)).normalize_or(free), cosine));
            let mut held = limit.map_or(free, |(axis, cosine)| within_cone(free, axis, cosine));
            // Clearing one shape, or one part of a capsule, may lead into another.
            for _ in 0..3 {
                let clear = |held, shape| clear_of(shape, head, held, work.length, work.ball);
                let shapes = self.chain.colliders.iter().map(|&shape| &self.shapes[shape]);
                let cleared = shapes.chain(&forces.floor).fold(held, clear);
                if std::mem::replace(&mut held, cleared) == cleared {
                    break;
                }
            }
            if let Some((axis, _)) = limit {
                bend = (Quat::from_rotation_arc(axis, held) * bend).normalize();
            }
            // A contact stops the motion into it, but throws nothing, however deep it was.
            let out = Vec3A::from(held - free).normalize_or_zero();
            velocity += swing - out * (swing - work.bone_velocity).dot(out).min(0.0);
            (link.direction, link.velocity) = (held.into(), velocity);
            head += held * work.length;
        }
    }
}

/// The inverse of a symmetric `inertia`, for motion square to `direction` only.
fn across(inertia: Mat3A, direction: Vec3A) -> Mat3A {
    let (x, y) = direction.any_orthonormal_pair();
    let (along_x, along_y) = (inertia * x, inertia * y);
    let (xx, xy, yy) = (x.dot(along_x), x.dot(along_y), y.dot(along_y));
    let scale = (xx * yy - xy * xy).recip();
    let (for_x, for_y) = ((x * yy - y * xy) * scale, (y * xx - x * xy) * scale);
    Mat3A::from_cols(for_x * x.x + for_y * y.x, for_x * x.y + for_y * y.y, for_x * x.z + for_y * y.z)
}
