//! One step of a chain of rigid links, each with a mass at its end and a spring toward its animated direction.
//!
//! Inertia is gathered from the tip to the base and velocities are handed back down, as for any articulated body. So
//! links pull on each other both ways, which keeps a swing from growing down the chain, and no link ever stretches.
//! Damping is implicit, and stiffness adds to the inertia, so that no setting is unstable.

use super::chain::SpringChain;
use super::collision::{clamp_to_cone, resolve_collision};
use crate::math::turned_toward;
use crate::rig::ColliderShape;
use glam::{Mat3A, Quat, Vec3, Vec3A};

/// The most radians a second at which a link turns while it is caught between the body and the ground.
const FASTEST_SQUEEZE: f32 = 16.0;

/// What acts on a chain during a tick, in model space.
#[derive(Clone, Copy)]
pub struct Forces {
    /// The squared angular frequency of the slowest swing.
    pub stiffness: f32,
    /// The damping ratio.
    pub damping: f32,
    /// Gravity plus wind, in model units a second squared.
    pub acceleration: Vec3,
    /// The rate at which still air slows a link, per second.
    pub drag: f32,
    /// The cosine of the most that a joint may turn from its animated direction.
    pub limit: Option<f32>,
    /// The ground plane, where the chain can reach it.
    pub floor: Option<ColliderShape>,
    /// Whether the chain keeps out of the walls of the ground's pieces.
    pub meets_walls: bool,
}

/// What a link remembers from tick to tick, in model space.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    /// The simulated unit direction from its joint to its end.
    pub direction: Vec3A,
    /// The velocity of its end.
    pub velocity: Vec3A,
    /// The vector from its joint to its end, as last animated.
    pub bone: Vec3A,
}

/// What a link needs for one tick only, in model space.
#[derive(Clone, Copy, Default)]
pub struct LinkScratch {
    /// Its joint's animated rotation.
    pub rotation: Quat,
    /// The animated vector from its joint to its end.
    pub bone: Vec3A,
    /// How fast the animation changes `bone`, per second.
    pub bone_velocity: Vec3A,
    pub length: f32,
    /// The radius of the collision sphere at its end.
    pub tip_radius: f32,
    /// The wall that its end may touch in this tick.
    pub wall: Option<ColliderShape>,
    /// The velocity of its end if its joint were held still.
    pub free: Vec3A,
    /// Two unit directions at right angles to it, in which its end can move.
    pub across: [Vec3A; 2],
    /// When its joint moves at `v`, its end falls behind along each of those directions at `yielding[i].dot(v)`.
    pub yielding: [Vec3A; 2],
}

/// One chain with all that a step reads and writes.
pub struct Solver<'a> {
    pub chain: &'a SpringChain,
    pub links: &'a mut [Link],
    pub scratch: &'a mut [LinkScratch],
    pub shapes: &'a [ColliderShape],
    /// The first joint's position at the end of the tick, which is also when `shapes` were placed.
    pub base: Vec3A,
}

impl Solver<'_> {
    /// Advances by `dt` seconds, to `time_left` seconds before the end of the tick. `base_velocities` are the base's
    /// velocity before this step and during it.
    pub fn step(&mut self, forces: &Forces, base_velocities: [Vec3A; 2], dt: f32, time_left: f32) {
        self.gather_inertia(forces, base_velocities[0], dt, time_left + dt);
        self.propagate_velocity(forces, base_velocities[1], dt, time_left);
    }

    /// Goes from the tip to the base, finding how each link answers to the motion of its joint.
    fn gather_inertia(&mut self, forces: &Forces, base_velocity: Vec3A, dt: f32, time_left: f32) {
        let stiffness = forces.stiffness / self.chain.slowest_mode;
        // Gravity restores a hanging chain as a spring does, so the damping ratio counts it too.
        let restoring = stiffness + forces.acceleration.length();
        let damping = 2.0 * forces.damping * (restoring / self.chain.slowest_mode).sqrt();
        let (mut inertia, mut momentum) = (Mat3A::ZERO, Vec3A::ZERO);
        for (index, (segment, scratch)) in self.chain.segments.iter().zip(self.scratch.iter_mut()).enumerate().rev() {
            let Link { direction, velocity, .. } = self.links[index];
            let above = index.checked_sub(1).map_or(base_velocity, |above| self.links[above].velocity);
            inertia += Mat3A::IDENTITY * (segment.mass * (1.0 + dt * forces.drag));
            momentum += (velocity + Vec3A::from(forces.acceleration) * dt) * segment.mass;

            let leverage = segment.load / scratch.length;
            let friction = damping * leverage * dt;
            let ballast = 0.5 * restoring * leverage * dt * dt;
            let goal = scratch.bone - scratch.bone_velocity * time_left;
            let impulse =
                goal * (stiffness * leverage * dt) + scratch.bone_velocity * friction + (velocity - above) * ballast;

            // The end can move only across the link, so the inertia is inverted in that plane.
            let (x, y) = direction.any_orthonormal_pair();
            let (along_x, along_y) = (inertia * x, inertia * y);
            let (xx, xy, yy) =
                (x.dot(along_x) + friction + ballast, x.dot(along_y), y.dot(along_y) + friction + ballast);
            let scale = (xx * yy - xy * xy).recip();
            let (push_x, push_y) = (x.dot(momentum + impulse), y.dot(momentum + impulse));
            let (free_x, free_y) = ((push_x * yy - push_y * xy) * scale, (push_y * xx - push_x * xy) * scale);
            let (for_x, for_y) = ((along_x * yy - along_y * xy) * scale, (along_y * xx - along_x * xy) * scale);
            (scratch.free, scratch.across, scratch.yielding) = (x * free_x + y * free_y, [x, y], [for_x, for_y]);
            momentum -= along_x * free_x + along_y * free_y;
            let column = |axis: usize| along_x * for_x[axis] + along_y * for_y[axis];
            inertia -= Mat3A::from_cols(column(0), column(1), column(2));
        }
    }

    /// Goes from the base to the tip, moving each link and applying the angle limit and the colliders.
    fn propagate_velocity(&mut self, forces: &Forces, mut velocity: Vec3A, dt: f32, time_left: f32) {
        let mut head = Vec3::from(self.base);
        let mut bend = Quat::IDENTITY;
        for (index, (link, scratch)) in self.links.iter_mut().zip(self.scratch.iter()).enumerate() {
            let ([x, y], [for_x, for_y]) = (scratch.across, scratch.yielding);
            let swing = scratch.free - x * for_x.dot(velocity) - y * for_y.dot(velocity);
            let free: Vec3 = (link.direction + swing * (dt / scratch.length)).normalize_or(link.direction).into();
            let limit = forces.limit.map(|cosine| {
                ((bend * Vec3::from(scratch.bone - scratch.bone_velocity * time_left)).normalize_or(free), cosine)
            });
            let mut direction = limit.map_or(free, |(axis, cosine)| clamp_to_cone(free, axis, cosine));
            let (mut meets_body, mut meets_ground) = (false, false);
            // Clearing one shape, or one part of a capsule, may lead into another.
            for _ in 0..3 {
                let clear =
                    |direction, shape| resolve_collision(shape, head, direction, scratch.length, scratch.tip_radius);
                let shapes = self.chain.colliders.iter().map(|&shape| &self.shapes[shape]);
                let off_body = shapes.fold(direction, clear);
                let cleared = forces.floor.iter().chain(&scratch.wall).fold(off_body, clear);
                meets_body |= off_body != direction;
                meets_ground |= cleared != off_body;
                if std::mem::replace(&mut direction, cleared) == cleared {
                    break;
                }
            }
            // A link that is caught between the body and the ground has no clear direction, and must not flip in search of one.
            if meets_ground && (meets_body || index == 0) {
                let from = Vec3::from(link.direction);
                direction = turned_toward(from, direction, from.distance(free).max(FASTEST_SQUEEZE * dt));
            }
            if let Some((axis, _)) = limit {
                bend = (Quat::from_rotation_arc(axis, direction) * bend).normalize();
            }
            // A contact stops the motion into it, but never bounces, however deep it was.
            velocity += swing;
            if direction != free {
                let out = Vec3A::from(direction - free).normalize_or_zero();
                velocity -= out * (swing - scratch.bone_velocity).dot(out).min(0.0);
            }
            link.direction = direction.into();
            link.velocity = velocity;
            head += direction * scratch.length;
        }
    }
}
