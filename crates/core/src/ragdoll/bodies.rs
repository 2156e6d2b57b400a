//! One ragdoll's rigid bodies in the shared world.

use super::doll::{Mode, Ragdoll};
use super::joints;
use super::overlaps::Tag;
use super::patch;
use super::plan::{Part, has, members};
use super::posing::Moving;
use super::world::as_ground;
use crate::ground::Ground;
use crate::math::Bounds;
use glam::Vec3;
use rapier3d::prelude::*;

/// Metres a second under which every part must stay for a fallen body to count as calm.
const CALM_SPEED: f32 = 0.5;
/// Seconds of calm over which a body is damped more and more, so that it comes to rest and does not creep.
const SETTLING_TIME: f32 = 0.8;
/// The damping by then, a second. A part in free fall must still pass `CALM_SPEED` against it.
const SETTLED_DAMPING: f32 = 10.0;
/// Rapier's threshold for sleep, in metres a second, at the start of the calm and at its end.
const DROWSY_SPEED: [f32; 2] = [0.03, 0.12];
/// Metres a second under which a body that has settled counts as asleep. Rapier waits for every part of a whole pile.
const RESTING_SPEED: f32 = 0.08;
/// Seconds under Rapier's threshold.
const TIME_TO_SLEEP: f32 = 0.3;
/// Metres ahead that a fast part looks for contacts, so that it passes through no thin ground.
const LOOK_AHEAD: f32 = 0.5;

#[derive(Clone)]
pub struct Bodies {
    pub parts: Vec<(RigidBodyHandle, ColliderHandle)>,
    /// By part.
    muscles: Vec<(usize, ImpulseJointHandle)>,
    grips: Vec<(usize, ImpulseJointHandle)>,
    /// The parts before the latest step.
    pub before: Vec<Moving>,
    /// From 0 to 1.
    calm: f32,
    /// The last crash's speed, and the seconds for which it hides softer ones.
    pub crashed: (f32, f32),
    /// The collider for the host's terrain round this body, where there is any terrain.
    pub patch: Option<ColliderHandle>,
    /// The box in which the body can move before the terrain is sampled again.
    patch_bounds: Bounds,
}

impl Bodies {
    /// From the doll as it was last shown. The world is `lead` seconds past that, by steps of `step`.
    pub fn new(world: &mut PhysicsWorld, owner: usize, doll: &Ragdoll, lead: f32, step: f32) -> Self {
        let (plan, is_reacting) = (&doll.def, matches!(doll.mode, Mode::Reacting(_)));
        let mut parts = Vec::new();
        for (index, (part, place)) in plan.parts.iter().zip(&doll.shown).enumerate() {
            let kind =
                if has(doll.loose, index) { RigidBodyType::Dynamic } else { RigidBodyType::KinematicPositionBased };
            let body = RigidBodyBuilder::new(kind)
                .pose(pose_of(&place.after(lead)))
                .linvel(place.velocity)
                .angvel(place.spin)
                .gravity_scale(if is_reacting { 0.0 } else { 1.0 })
                .soft_ccd_prediction(LOOK_AHEAD);
            parts.push(world.insert(
                body,
                capsule(part).friction(plan.friction).user_data(Tag::Part { owner, is_reacting }.bits()),
            ));
        }
        let mut muscles = Vec::new();
        for (part, parent) in members(doll.loose).filter_map(|part| Some((part, plan.parts[part].parent?))) {
            let socket = joints::socket(&plan.parts[part], &doll.shown[parent], &doll.shown[part]);
            world.insert_impulse_joint(parts[parent].0, parts[part].0, socket);
            muscles.push((part, world.insert_impulse_joint(parts[parent].0, parts[part].0, muscle(doll, part))));
        }
        let before = doll.shown.iter().map(|place| place.after(lead - step)).collect();
        Self {
            parts,
            muscles,
            grips: Vec::new(),
            before,
            calm: f32::from(doll.is_asleep),
            crashed: (0.0, 0.0),
            patch: None,
            patch_bounds: Bounds::EMPTY,
        }
    }

    pub fn remove(mut self, world: &mut PhysicsWorld) {
        self.remove_patch(world);
        for (body, _) in self.parts {
            world.remove_body(body);
        }
    }

    fn remove_patch(&mut self, world: &mut PhysicsWorld) {
        if let Some(patch) = self.patch.take() {
            world.remove_collider(patch);
        }
    }

    /// Samples the host's terrain again if the next step could take a part off its patch. Call `begin_step` first.
    pub fn follow_terrain(&mut self, world: &mut PhysicsWorld, ground: &Ground, owner: usize, doll: &Ragdoll) {
        if !matches!(doll.mode, Mode::Limp(_)) {
            return;
        }
        let look_ahead = 2.0 * world.integration_parameters.dt;
        let needed = Bounds::around(members(doll.loose).flat_map(|part| {
            let body = &self.before[part];
            let extent = doll.def.parts[part].length / 2.0 + body.velocity.length() * look_ahead;
            [body.center - extent, body.center + extent]
        }));
        if !needed.size().is_finite() || self.patch_bounds.union(needed) == self.patch_bounds {
            return;
        }
        let hip_height = doll.def.hip_height();
        let margin = patch::MARGIN * hip_height;
        self.patch_bounds = Bounds { min: needed.min - margin, max: needed.max + margin };
        self.remove_patch(world);
        if let Some(collider) = patch::sample(ground, self.patch_bounds, self.before[0].center, hip_height) {
            self.patch = Some(world.insert_collider(as_ground(collider, Tag::Patch { owner }), None));
        }
    }

    /// Applies a tick's blows, muscles and grips. `anchor` is a fixed body at the origin.
    pub fn drive(&mut self, world: &mut PhysicsWorld, anchor: RigidBodyHandle, doll: &mut Ragdoll, dt: f32) {
        let kicks = doll.take_kicks();
        for (part, kick) in kicks.iter().enumerate().filter(|(part, _)| has(doll.loose, *part)) {
            let body = &mut world.bodies[self.parts[part].0];
            body.set_linvel(body.linvel() + *kick, true);
        }
        for (part, handle) in self.muscles.iter().filter(|_| doll.strength() > 0.0) {
            world.impulse_joints.get_mut(*handle, true).into_iter().for_each(|joint| joint.data = muscle(doll, *part));
        }
        let is_pulled = self.hold(world, anchor, doll);
        let is_calm = doll.is_fallen()
            && doll.strength() == 0.0
            && !is_pulled
            && kicks.is_empty()
            && self.now(world).all(|place| place.velocity.length() < CALM_SPEED);
        let calm = if is_calm { (self.calm + dt / SETTLING_TIME).min(1.0) } else { 0.0 };
        if std::mem::replace(&mut self.calm, calm) != calm && !self.is_dormant(world) {
            for (body, _) in &self.parts {
                settle(&mut world.bodies[*body], calm);
            }
        }
    }

    /// Whether any grip has moved, come or gone.
    fn hold(&mut self, world: &mut PhysicsWorld, anchor: RigidBodyHandle, doll: &Ragdoll) -> bool {
        let holds: Vec<_> = doll.holds.iter().filter_map(|hold| Some((hold.part, hold.at?))).collect();
        let mut has_changed = !holds.iter().map(|hold| hold.0).eq(self.grips.iter().map(|grip| grip.0));
        let grip = |&(part, (point, velocity)): &(usize, (Vec3, Vec3))| {
            joints::grip(&doll.def.parts[part], doll.def.mass(), point, velocity)
        };
        if has_changed {
            self.grips.drain(..).for_each(|(_, handle)| _ = world.remove_impulse_joint(handle));
            for hold in &holds {
                self.grips.push((hold.0, world.insert_impulse_joint(anchor, self.parts[hold.0].0, grip(hold))));
            }
        }
        for (wanted, (_, handle)) in holds.iter().map(grip).zip(&self.grips) {
            let aim = |joint: &GenericJoint| (joint.local_anchor1(), joint.motors.map(|motor| motor.target_vel));
            if world.impulse_joints.get(*handle).is_some_and(|joint| aim(&joint.data) != aim(&wanted)) {
                world.impulse_joints.get_mut(*handle, true).into_iter().for_each(|joint| joint.data = wanted);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Readies a step that ends `seconds` after the end of the tick, which is mostly before it.
    pub fn begin_step(&mut self, world: &mut PhysicsWorld, doll: &Ragdoll, seconds: f32) {
        self.before = self.now(world).collect();
        for (part, place) in doll.animated.iter().enumerate().filter(|(part, _)| !has(doll.loose, *part)) {
            if place.center.is_finite() && place.rotation.is_finite() {
                world.bodies[self.parts[part].0].set_next_kinematic_position(pose_of(&place.after(seconds)));
            }
        }
    }

    fn now(&self, world: &PhysicsWorld) -> impl Iterator<Item = Moving> {
        self.parts.iter().map(|(body, _)| &world.bodies[*body]).map(|body| Moving {
            center: body.position().translation,
            rotation: body.position().rotation,
            velocity: body.linvel(),
            spin: body.angvel(),
        })
    }

    /// The parts, that share of a step ago.
    pub fn places(&self, world: &PhysicsWorld, share: f32) -> Vec<Moving> {
        let between = |(now, before): (Moving, &Moving)| Moving {
            center: now.center.lerp(before.center, share),
            rotation: now.rotation.lerp(before.rotation, share),
            ..now
        };
        self.now(world).zip(&self.before).map(between).collect()
    }

    /// Once asleep, it stays so until its calm is broken.
    pub fn is_asleep(&self, world: &PhysicsWorld, was_asleep: bool) -> bool {
        let is_resting = || self.now(world).all(|place| place.velocity.length() < RESTING_SPEED);
        self.is_dormant(world) || (self.calm == 1.0 && (was_asleep || is_resting()))
    }

    fn is_dormant(&self, world: &PhysicsWorld) -> bool {
        self.parts.iter().all(|(body, _)| world.bodies[*body].is_sleeping())
    }
}

fn settle(body: &mut RigidBody, calm: f32) {
    body.set_linear_damping(SETTLED_DAMPING * calm);
    body.set_angular_damping(SETTLED_DAMPING * calm);
    let activation = body.activation_mut();
    activation.normalized_linear_threshold = DROWSY_SPEED[0] + (DROWSY_SPEED[1] - DROWSY_SPEED[0]) * calm;
    activation.time_until_sleep = TIME_TO_SLEEP;
}

fn pose_of(place: &Moving) -> Pose {
    Pose::from_parts(place.center, place.rotation)
}

fn muscle(doll: &Ragdoll, part: usize) -> GenericJoint {
    let (plan, parent) = (&doll.def, doll.def.parts[part].parent.unwrap_or(0));
    joints::muscle(plan.load(part), doll.strength(), plan.damping, &doll.animated[parent], &doll.animated[part])
}

/// It is as hard to turn about its length as across it. A thin limb's true inertia makes joints tremble.
fn capsule(part: &Part) -> ColliderBuilder {
    let inertia = part.mass * (part.length * part.length / 12.0 + part.radius * part.radius);
    ColliderBuilder::new(SharedShape::capsule(-part.half(), part.half(), part.radius))
        .mass_properties(MassProperties::new(Vec3::ZERO, part.mass, Vec3::splat(inertia)))
        .active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS)
}
