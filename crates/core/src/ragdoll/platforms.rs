//! The ground's moving pieces in the physics world, as kinematic bodies that carry and push ragdolls.

use super::bodies::BodyState;
use super::contact_filter::Tag;
use super::instance::Ragdoll;
use super::world::as_ground;
use crate::ground::{Ground, Piece};
use glam::Vec3;
use rapier3d::prelude::*;

/// Metres a second above which a piece has been put somewhere else, and flings nothing on its way.
const MAX_SPEED: f32 = 50.0;
/// A part lies still on a piece if it moves against it by less than this many metres a second.
const RIDING_SLIP: f32 = 0.2;

/// One moving piece.
#[derive(Clone)]
pub struct Platform {
    /// Its index among the ground's pieces.
    piece: usize,
    body: RigidBodyHandle,
    pub collider: ColliderHandle,
    /// The middle of its mesh, which is its body's origin. It is about this that a turn is interpolated.
    center: Vec3,
    /// Its body's pose at the start and at the end of the tick.
    poses: [Pose; 2],
}

impl Platform {
    pub fn new(world: &mut PhysicsWorld, index: usize, piece: &Piece) -> Self {
        let center = piece.mesh.local_aabb().center();
        let pose = piece.pose() * Pose::from_translation(center);
        let body = world.insert_body(RigidBodyBuilder::kinematic_position_based().pose(pose));
        let shape = ColliderBuilder::new(SharedShape(piece.mesh.clone())).translation(-center);
        let collider = world.insert_collider(as_ground(shape, Tag::Ground), Some(body));
        Self { piece: index, body, collider, center, poses: [pose; 2] }
    }

    /// Reads where the piece is at the end of a tick of `dt` seconds.
    pub fn begin_tick(&mut self, world: &mut PhysicsWorld, ground: &Ground, dt: f32) {
        let pose = ground.pieces[self.piece].pose() * Pose::from_translation(self.center);
        self.poses = [self.poses[1], pose];
        let body = &mut world.bodies[self.body];
        if pose.translation.distance(self.poses[0].translation) > MAX_SPEED * dt {
            self.poses[0] = pose;
            body.set_position(pose, true);
        }
    }

    /// Puts the body where the piece is, in a tick that takes no steps.
    pub fn skip_tick(&self, world: &mut PhysicsWorld) {
        if self.is_moving() {
            world.bodies[self.body].set_position(self.poses[1], false);
        }
    }

    fn is_moving(&self) -> bool {
        self.poses[0] != self.poses[1]
    }

    /// Whether it is moving within reach of a ragdoll, which then must not sleep.
    pub fn disturbs(&self, ground: &Ground, ragdoll: &Ragdoll) -> bool {
        let reach =
            f64::from(0.5 * ragdoll.def.hip_height() + self.poses[0].translation.distance(self.poses[1].translation));
        let is_near = |center: glam::DVec3| ground.pieces[self.piece].is_within(center - reach, center + reach);
        self.is_moving() && ragdoll.bodies.iter().any(|body| is_near(body.center.as_dvec3()))
    }

    /// Whether every part of a ragdoll moves with it, over a tick of `dt` seconds.
    pub fn carries(&self, ragdoll: &Ragdoll, dt: f32) -> bool {
        let step = self.poses[1] * self.poses[0].inverse();
        let slip = |body: &BodyState| body.velocity.distance((step * body.center - body.center) / dt);
        ragdoll.bodies.iter().all(|body| slip(body) < RIDING_SLIP)
    }

    /// Aims the body for a step that ends at `fraction` of the tick, which may be more than 1.
    pub fn begin_step(&self, world: &mut PhysicsWorld, fraction: f32) {
        let [from, to] = self.poses;
        let pose = Pose::from_parts(
            from.translation.lerp(to.translation, fraction),
            from.rotation.lerp(to.rotation, fraction),
        );
        if *world.bodies[self.body].position() != pose {
            world.bodies[self.body].set_next_kinematic_position(pose);
        }
    }
}
