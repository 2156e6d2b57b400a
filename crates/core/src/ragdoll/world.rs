//! The one physics world that all ragdolls share, stepped at a fixed rate whatever the tick rate.

use super::bodies::Bodies;
use super::doll::Ragdoll;
use super::overlaps::{Overlaps, Tag};
use super::plan::members;
use super::posing::Moving;
use crate::graph::EventKind;
use crate::ground::Ground;
use glam::Vec3;
use rapier3d::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Seconds.
const STEP: f64 = 1.0 / 120.0;
/// Seconds that one tick simulates at most.
const LONGEST_TICK: f64 = 2.0;
/// The solver's steps within one of ours.
const SUBSTEPS: usize = 6;
/// Passes of the solver in each while a body is held, as its whole weight may hang from one light hand.
const HOLDING_PASSES: usize = 4;
/// Metres a second at which parts that have sunk into something come out.
const PARTING_SPEED: f32 = 1.0;
/// Seconds for which a crash hides the softer ones that follow it.
const CRASH_ECHO: f32 = 0.3;

/// A ragdoll with its character's index.
pub type Owned = (usize, Box<Ragdoll>);

pub struct World {
    physics: PhysicsWorld,
    pub ground: Arc<Ground>,
    /// Carries the ground and the grips.
    anchor: RigidBodyHandle,
    surfaces: Vec<(ColliderHandle, Arc<str>)>,
    /// By character.
    bodies: BTreeMap<usize, Bodies>,
    overlaps: Overlaps,
    /// Seconds by which the physics is ahead of the scene: less than a step.
    lead: f64,
    /// The last tick's hardest for each character.
    pub crashes: BTreeMap<usize, EventKind>,
}

impl World {
    pub fn new(ground: Arc<Ground>) -> Self {
        let mut physics = PhysicsWorld::new();
        physics.integration_parameters.dt = STEP as f32;
        physics.integration_parameters.num_solver_iterations = SUBSTEPS;
        physics.integration_parameters.normalized_max_corrective_velocity = PARTING_SPEED;
        let anchor = physics.insert_body(RigidBodyBuilder::fixed());
        let floor = (!ground.has_terrain()).then(|| (SharedShape::halfspace(Vec3::Y), &ground.floor));
        let pieces = ground.pieces.iter().map(|piece| (SharedShape(piece.mesh.clone()), &piece.surface));
        let add = |(shape, surface): (SharedShape, &Arc<str>)| {
            let collider = as_ground(ColliderBuilder::new(shape), Tag::Ground);
            (physics.insert_collider(collider, Some(anchor)), surface.clone())
        };
        let surfaces = floor.into_iter().chain(pieces).map(add).collect();
        let (bodies, overlaps, crashes) = Default::default();
        Self { physics, ground, anchor, surfaces, bodies, overlaps, lead: 0.0, crashes }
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
            bodies: self.bodies.clone(),
            overlaps: self.overlaps.clone(),
            lead: self.lead,
            crashes: self.crashes.clone(),
        }
    }

    pub fn tick(&mut self, dolls: &mut [Owned], dt: f64) {
        dolls.iter_mut().for_each(|(owner, doll)| self.admit(*owner, doll));
        for (owner, doll) in dolls.iter_mut() {
            if let Some(bodies) = self.bodies.get_mut(owner) {
                bodies.crashed.1 -= dt as f32;
                bodies.drive(&mut self.physics, self.anchor, doll, dt as f32);
            }
        }
        if dolls.iter().all(|(_, doll)| doll.is_asleep || !doll.needs_bodies()) {
            return;
        }
        let is_held = dolls.iter().any(|(_, doll)| !doll.holds.is_empty());
        self.physics.integration_parameters.num_internal_pgs_iterations = if is_held { HOLDING_PASSES } else { 1 };
        self.lead -= dt.min(LONGEST_TICK);
        while self.lead < -1e-9 {
            self.lead += STEP;
            self.step(dolls);
        }
        self.overlaps.forget_parted(&self.physics);
        for (owner, doll) in dolls {
            doll.is_asleep = doll.is_fallen()
                && self.bodies.get(owner).is_some_and(|own| own.is_asleep(&self.physics, doll.is_asleep));
        }
    }

    /// Makes a doll's bodies, makes them anew or takes them away, as it needs.
    fn admit(&mut self, owner: usize, doll: &mut Ragdoll) {
        if std::mem::take(&mut doll.is_stale) || !doll.needs_bodies() {
            self.bodies.remove(&owner).into_iter().for_each(|bodies| bodies.remove(&mut self.physics));
        }
        if doll.needs_bodies() && !self.bodies.contains_key(&owner) {
            let bodies = Bodies::new(&mut self.physics, owner, doll, self.lead as f32, STEP as f32);
            bodies.parts.iter().for_each(|(_, collider)| self.overlaps.excuse(&self.physics, *collider));
            self.bodies.insert(owner, bodies);
        }
    }

    fn step(&mut self, dolls: &[Owned]) {
        for (owner, doll) in dolls {
            if let Some(bodies) = self.bodies.get_mut(owner) {
                bodies.begin_step(&mut self.physics, doll, self.lead as f32);
                if self.ground.has_terrain() {
                    bodies.follow_terrain(&mut self.physics, &self.ground, *owner, doll);
                }
            }
        }
        self.physics.step_with_events(&self.overlaps, &());
        dolls.iter().for_each(|(owner, doll)| self.note_crashes(*owner, doll));
    }

    fn note_crashes(&mut self, owner: usize, doll: &Ragdoll) {
        let Some(bodies) = self.bodies.get_mut(&owner) else { return };
        for part in members(doll.loose) {
            let (own, before) = (bodies.parts[part].1, bodies.before[part]);
            let is_fast = before.velocity.length() > doll.def.crash_speed;
            for pair in self.physics.narrow_phase.contact_pairs_with(own).take_while(|_| is_fast) {
                let (impulse, normal) = pair.max_impulse();
                let (other, inward) =
                    if pair.collider1 == own { (pair.collider2, normal) } else { (pair.collider1, -normal) };
                let speed = before.velocity.dot(inward);
                let hidden = if bodies.crashed.1 > 0.0 { bodies.crashed.0 } else { doll.def.crash_speed };
                if !(impulse > 0.0 && speed > hidden) {
                    continue;
                }
                let surface = if bodies.patch == Some(other) {
                    let reach = doll.def.parts[part].length + doll.def.hip_height();
                    let hit = self.ground.terrain_ray(before.center, inward, reach);
                    Some(hit.map_or(&self.ground.floor, |hit| hit.surface))
                } else {
                    self.surfaces.iter().find(|(collider, _)| *collider == other).map(|(_, surface)| surface)
                };
                if let Some(surface) = surface {
                    let (part, surface) = (doll.def.parts[part].name, surface.clone());
                    bodies.crashed = (speed, CRASH_ECHO);
                    self.crashes.insert(owner, EventKind::Crash { part, surface, speed, position: before.center });
                }
            }
        }
    }

    /// A doll's parts at the scene's time.
    pub fn places(&self, owner: usize) -> Option<Vec<Moving>> {
        Some(self.bodies.get(&owner)?.places(&self.physics, (self.lead / STEP).max(0.0) as f32))
    }
}

/// Gives a collider the ground's friction, which leaves each part's own friction to decide.
pub fn as_ground(collider: ColliderBuilder, tag: Tag) -> ColliderBuilder {
    collider.friction(1.0).friction_combine_rule(CoefficientCombineRule::Multiply).user_data(tag.bits())
}
