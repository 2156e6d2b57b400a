//! The one physics world that all ragdolls share, stepped at a fixed rate whatever the tick rate.

use super::bodies::{Bodies, BodyState};
use super::contact_filter::{ContactFilter, Tag};
use super::def::members;
use super::instance::Ragdoll;
use super::platforms::Platform;
use crate::graph::EventKind;
use crate::ground::Ground;
use glam::Vec3;
use rapier3d::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The fixed time step, in seconds.
const STEP: f64 = 1.0 / 120.0;
/// The most seconds that one tick simulates.
const LONGEST_TICK: f64 = 2.0;
/// The number of solver substeps in each step.
const SUBSTEPS: usize = 6;
/// Solver passes in each substep while a body is held, since its whole weight may hang from one light hand.
const HOLDING_PASSES: usize = 4;
/// Metres a second at which parts that have sunk into something come out.
const DEPENETRATION_SPEED: f32 = 1.0;
/// Seconds for which a crash hides the softer ones that follow it.
const CRASH_COOLDOWN: f32 = 0.3;

/// A ragdoll with its character's index.
pub type OwnedRagdoll = (usize, Box<Ragdoll>);

/// Rapier's world, with the ground and the bodies of every ragdoll that needs them.
pub struct World {
    physics: PhysicsWorld,
    /// The ground that the colliders were made from. A scene with other pieces needs another world.
    ground: Arc<Ground>,
    /// A fixed body at the origin, to which the ground's colliders and the grips are attached.
    anchor: RigidBodyHandle,
    /// The surface name of the floor's collider and of each piece's.
    surfaces: Vec<(ColliderHandle, Arc<str>)>,
    platforms: Vec<Platform>,
    /// Each ragdoll's bodies, by its character's index.
    bodies: BTreeMap<usize, Bodies>,
    filter: ContactFilter,
    /// Seconds by which the physics is ahead of the scene, which is less than a step.
    lead: f64,
    /// The hardest crash of the last tick, by character index.
    pub crashes: BTreeMap<usize, EventKind>,
}

impl World {
    pub fn new(ground: Arc<Ground>) -> Self {
        let mut physics = PhysicsWorld::new();
        physics.integration_parameters.dt = STEP as f32;
        physics.integration_parameters.num_solver_iterations = SUBSTEPS;
        physics.integration_parameters.normalized_max_corrective_velocity = DEPENETRATION_SPEED;
        let anchor = physics.insert_body(RigidBodyBuilder::fixed());
        let floor = ground.has_floor().then(|| (SharedShape::halfspace(Vec3::Y), &ground.floor));
        let pieces = ground
            .pieces
            .iter()
            .filter(|piece| !piece.is_platform())
            .map(|piece| (SharedShape(piece.mesh.clone()), &piece.surface));
        let add = |(shape, surface): (SharedShape, &Arc<str>)| {
            let collider = as_ground(ColliderBuilder::new(shape), Tag::Ground);
            (physics.insert_collider(collider, Some(anchor)), surface.clone())
        };
        let surfaces = floor.into_iter().chain(pieces).map(add).collect();
        let mut world = Self {
            physics,
            ground,
            anchor,
            surfaces,
            platforms: Vec::new(),
            bodies: BTreeMap::new(),
            filter: ContactFilter::default(),
            lead: 0.0,
            crashes: BTreeMap::new(),
        };
        for (index, piece) in world.ground.pieces.iter().enumerate().filter(|(_, piece)| piece.is_platform()) {
            let platform = Platform::new(&mut world.physics, index, piece);
            world.surfaces.push((platform.collider, piece.surface.clone()));
            world.platforms.push(platform);
        }
        world
    }

    /// Takes the scene's ground, if only its platforms have moved. Otherwise returns false, as a new world is needed.
    pub fn follow_ground(&mut self, ground: &Arc<Ground>) -> bool {
        if Arc::ptr_eq(&self.ground, ground) {
            return true;
        }
        let has_same_pieces = self.ground.has_pieces_of(ground);
        self.ground = ground.clone();
        has_same_pieces
    }

    /// Makes a deep copy. Rapier's two pipelines are only workspace, so new ones give the same results.
    pub fn snapshot(&self) -> Self {
        let physics = &self.physics;
        Self {
            physics: PhysicsWorld {
                gravity: physics.gravity,
                integration_parameters: physics.integration_parameters,
                physics_pipeline: PhysicsPipeline::new(),
                collision_pipeline: CollisionPipeline::new(),
                islands: physics.islands.clone(),
                broad_phase: physics.broad_phase.clone(),
                narrow_phase: physics.narrow_phase.clone(),
                bodies: physics.bodies.clone(),
                colliders: physics.colliders.clone(),
                impulse_joints: physics.impulse_joints.clone(),
                multibody_joints: physics.multibody_joints.clone(),
                soft_bodies: physics.soft_bodies.clone(),
                ccd_solver: physics.ccd_solver.clone(),
            },
            ground: self.ground.clone(),
            anchor: self.anchor,
            surfaces: self.surfaces.clone(),
            platforms: self.platforms.clone(),
            bodies: self.bodies.clone(),
            filter: self.filter.clone(),
            lead: self.lead,
            crashes: self.crashes.clone(),
        }
    }

    /// Advances the physics by one tick of `dt` seconds. It takes no steps while every ragdoll is asleep.
    pub fn tick(&mut self, ragdolls: &mut [OwnedRagdoll], dt: f64) {
        // A character whose time stands still takes no part.
        let is_absent = |owner: &usize| ragdolls.iter().all(|(other, _)| other != owner);
        for (_, bodies) in self.bodies.extract_if(.., |owner, _| is_absent(owner)) {
            bodies.remove(&mut self.physics);
        }
        for (owner, ragdoll) in ragdolls.iter_mut() {
            self.sync_bodies(*owner, ragdoll);
        }
        for (owner, ragdoll) in ragdolls.iter_mut() {
            if let Some(bodies) = self.bodies.get_mut(owner) {
                bodies.drive(&mut self.physics, self.anchor, ragdoll, dt as f32);
            }
        }
        self.move_platforms(ragdolls, dt as f32);
        if ragdolls.iter().all(|(_, ragdoll)| ragdoll.is_asleep || !ragdoll.needs_bodies()) {
            for platform in &self.platforms {
                platform.skip_tick(&mut self.physics);
            }
            return;
        }
        let is_held = ragdolls.iter().any(|(_, ragdoll)| !ragdoll.holds.is_empty());
        self.physics.integration_parameters.num_internal_pgs_iterations = if is_held { HOLDING_PASSES } else { 1 };
        self.lead -= dt.min(LONGEST_TICK);
        while self.lead < -1e-9 {
            self.lead += STEP;
            for platform in &self.platforms {
                platform.begin_step(&mut self.physics, (1.0 + self.lead / dt) as f32);
            }
            self.step(ragdolls);
        }
        self.filter.forget_parted(&self.physics);
        for (owner, ragdoll) in ragdolls {
            ragdoll.is_asleep = ragdoll.is_fallen()
                && self.bodies.get(owner).is_some_and(|bodies| bodies.is_asleep(&self.physics, ragdoll.is_asleep));
        }
    }

    /// Reads where the platforms have gone in this tick, and wakes the ragdolls that they may touch.
    fn move_platforms(&mut self, ragdolls: &mut [OwnedRagdoll], dt: f32) {
        for platform in &mut self.platforms {
            platform.begin_tick(&mut self.physics, &self.ground, dt);
        }
        for (owner, ragdoll) in ragdolls {
            let mut near = self.platforms.iter().filter(|platform| platform.disturbs(&self.ground, ragdoll)).peekable();
            let is_disturbed = near.peek().is_some();
            let is_riding = ragdoll.is_fallen() && near.any(|platform| platform.carries(ragdoll, dt));
            ragdoll.riding_time = if is_riding { ragdoll.riding_time + dt } else { 0.0 };
            if is_disturbed && let Some(bodies) = self.bodies.get_mut(owner) {
                bodies.disturb(&mut self.physics);
                ragdoll.is_asleep = false;
            }
        }
    }

    /// Makes, remakes or removes a ragdoll's bodies, as it needs.
    fn sync_bodies(&mut self, owner: usize, ragdoll: &Ragdoll) {
        if (ragdoll.is_stale || !ragdoll.needs_bodies())
            && let Some(bodies) = self.bodies.remove(&owner)
        {
            bodies.remove(&mut self.physics);
        }
        if ragdoll.needs_bodies() && !self.bodies.contains_key(&owner) {
            let bodies = Bodies::new(&mut self.physics, owner, ragdoll, self.lead as f32);
            for (_, collider) in &bodies.parts {
                self.filter.ignore_overlaps(&self.physics, *collider);
            }
            self.bodies.insert(owner, bodies);
        }
    }

    fn step(&mut self, ragdolls: &[OwnedRagdoll]) {
        for (owner, ragdoll) in ragdolls {
            if let Some(bodies) = self.bodies.get_mut(owner) {
                bodies.begin_step(&mut self.physics, ragdoll, self.lead as f32);
                if self.ground.has_terrain() {
                    bodies.follow_terrain(&mut self.physics, &self.ground, *owner, ragdoll);
                }
            }
        }
        if cfg!(feature = "ragdolls") {
            self.physics.step_with_events(&self.filter, &());
        }
        for (owner, ragdoll) in ragdolls {
            self.detect_crashes(*owner, ragdoll);
        }
    }

    /// Records the hardest contact with the ground in the latest step, if it was fast enough to be a crash.
    fn detect_crashes(&mut self, owner: usize, ragdoll: &Ragdoll) {
        let Some(bodies) = self.bodies.get_mut(&owner) else { return };
        let def = &ragdoll.def;
        for index in members(ragdoll.simulated) {
            let (part, collider, before) = (&def.parts[index], bodies.parts[index].1, bodies.before[index]);
            if before.velocity.length() <= def.crash_speed {
                continue;
            }
            for pair in self.physics.narrow_phase.contact_pairs_with(collider) {
                let (impulse, normal) = pair.max_impulse();
                let (other, inward) =
                    if pair.collider1 == collider { (pair.collider2, normal) } else { (pair.collider1, -normal) };
                let speed = before.velocity.dot(inward);
                let threshold = if bodies.crash_cooldown > 0.0 { bodies.crash_speed } else { def.crash_speed };
                if !(impulse > 0.0 && speed > threshold) {
                    continue;
                }
                let surface = if bodies.patch == Some(other) {
                    let hit = self.ground.terrain_ray(before.center, inward, part.length + def.hip_height());
                    Some(hit.map_or(&self.ground.floor, |hit| hit.surface))
                } else {
                    self.surfaces.iter().find(|(collider, _)| *collider == other).map(|(_, surface)| surface)
                };
                if let Some(surface) = surface.cloned() {
                    bodies.crash_speed = speed;
                    bodies.crash_cooldown = CRASH_COOLDOWN;
                    let crash = EventKind::Crash { part: part.name, surface, speed, position: before.center };
                    self.crashes.insert(owner, crash);
                }
            }
        }
    }

    /// Returns a ragdoll's bodies, interpolated back to the scene's time. It is None if the ragdoll has no bodies.
    pub fn bodies_of(&self, owner: usize) -> Option<Vec<BodyState>> {
        Some(self.bodies.get(&owner)?.interpolated(&self.physics, (self.lead / STEP).max(0.0) as f32))
    }
}

/// Gives a collider the ground's friction, which leaves each part's own friction to decide.
pub fn as_ground(collider: ColliderBuilder, tag: Tag) -> ColliderBuilder {
    collider.friction(1.0).friction_combine_rule(CoefficientCombineRule::Multiply).user_data(tag.bits())
}
