//! One ragdoll's rigid bodies in the shared world. Simulated parts are dynamic, and the rest are kinematic and follow
//! the clips. The bodies are made anew whenever that set changes.

use super::contact_filter::Tag;
use super::def::{HIPS, RagdollPart, contains, members};
use super::instance::Ragdoll;
use super::world::as_ground;
use super::{joints, patch};
use crate::ground::Ground;
use crate::math::{Bounds, Transform, rotation_vector};
use crate::modifier::TeleportDetector;
use glam::{Quat, Vec3};
use rapier3d::prelude::*;

/// An animated part that is faster than this many metres a second has been teleported. It also caps radians a second.
const MAX_ANIMATED_SPEED: f32 = 100.0;
/// A fallen body is calm while every part is slower than this, in metres a second.
const CALM_SPEED: f32 = 0.5;
/// Seconds of calm over which a body is damped more and more, so that it comes to rest and does not creep.
const SETTLING_TIME: f32 = 0.8;
/// The damping at the end of that time, per second. A part in free fall must still pass `CALM_SPEED` against it.
const SETTLED_DAMPING: f32 = 10.0;
/// Rapier's sleep threshold at the start of the calm and at its end, in metres a second.
const SLEEP_THRESHOLDS: [f32; 2] = [0.03, 0.12];
/// A settled body that is slower than this many metres a second counts as asleep. Rapier would wait for a whole pile.
const RESTING_SPEED: f32 = 0.08;
/// Seconds that a body must stay under Rapier's threshold before it sleeps.
const TIME_TO_SLEEP: f32 = 0.3;
/// Metres ahead that a fast part looks for contacts, so that it does not tunnel through thin ground.
const CCD_PREDICTION: f32 = 0.5;

/// The position and velocity of one part's rigid body, in world space.
#[derive(Clone, Copy, Debug)]
pub struct BodyState {
    /// The capsule's centre, in metres.
    pub center: Vec3,
    /// The rotation from part space to the world.
    pub rotation: Quat,
    /// The centre's velocity, in metres a second.
    pub velocity: Vec3,
    /// The axis that it spins about, times radians a second.
    pub angular_velocity: Vec3,
}

impl BodyState {
    /// Returns the state that many seconds later, or earlier if they are negative, at constant velocity.
    pub(super) fn extrapolated(&self, seconds: f32) -> Self {
        let rotation = (Quat::from_scaled_axis(self.angular_velocity * seconds) * self.rotation).normalize();
        Self { center: self.center + self.velocity * seconds, rotation, ..*self }
    }

    /// Maps a point from part space to the world.
    pub(super) fn point(&self, local: Vec3) -> Vec3 {
        self.center + self.rotation * local
    }

    pub(super) fn is_finite(&self) -> bool {
        self.center.is_finite() && self.rotation.is_finite()
    }

    /// Sets the velocities from where the body was `dt` seconds ago, unless it has been teleported.
    pub(super) fn measure_velocity(&mut self, before: &Self, dt: f32) {
        if let Some(velocity) = TeleportDetector::real_velocity((self.center - before.center) / dt, MAX_ANIMATED_SPEED)
        {
            let turn = rotation_vector(self.rotation * before.rotation.inverse());
            self.velocity = velocity;
            self.angular_velocity = (turn / dt).clamp_length_max(MAX_ANIMATED_SPEED);
        }
    }

    /// Returns the state moved along with its character's root, from one transform to another.
    pub(super) fn teleported(&self, from: &Transform, to: &Transform) -> Self {
        let turn = to.rotation * from.rotation.inverse();
        Self {
            center: to.translation + turn * (self.center - from.translation),
            rotation: turn * self.rotation,
            velocity: turn * self.velocity,
            angular_velocity: turn * self.angular_velocity,
        }
    }

    fn pose(&self) -> Pose {
        Pose::from_parts(self.center, self.rotation)
    }
}

/// The handles of one ragdoll's bodies and joints, with what it remembers between steps.
#[derive(Clone)]
pub(super) struct Bodies {
    /// The body and the capsule of each part.
    pub parts: Vec<(RigidBodyHandle, ColliderHandle)>,
    /// The motor of each simulated part, with that part's index.
    muscles: Vec<(usize, ImpulseJointHandle)>,
    /// The joint that pulls each held part, with that part's index.
    grips: Vec<(usize, ImpulseJointHandle)>,
    /// The parts as they were before the latest step.
    pub before: Vec<BodyState>,
    /// It rises from 0 to 1 over `SETTLING_TIME` while the body is calm.
    calm: f32,
    /// The character's time scale when the bodies were made.
    time_scale: f32,
    /// The last crash's speed, in metres a second.
    pub crash_speed: f32,
    /// Seconds for which the last crash still hides softer ones.
    pub crash_cooldown: f32,
    /// The collider for the host's terrain round this body, where there is any terrain.
    pub patch: Option<ColliderHandle>,
    /// The box in which the body can move before the terrain is sampled again.
    patch_bounds: Bounds,
}

impl Bodies {
    /// Makes bodies from the ragdoll as it was last shown. The world is `lead` seconds ahead of that.
    pub fn new(world: &mut PhysicsWorld, owner: usize, ragdoll: &Ragdoll, lead: f32) -> Self {
        let def = &ragdoll.def;
        let is_reacting = ragdoll.is_reacting();
        let mut parts = Vec::new();
        for (index, (part, state)) in def.parts.iter().zip(&ragdoll.bodies).enumerate() {
            let is_simulated = contains(ragdoll.simulated, index);
            let kind = if is_simulated { RigidBodyType::Dynamic } else { RigidBodyType::KinematicPositionBased };
            let body = RigidBodyBuilder::new(kind)
                .pose(state.extrapolated(lead).pose())
                .linvel(state.velocity)
                .angvel(state.angular_velocity)
                .gravity_scale(if is_reacting { 0.0 } else { ragdoll.time_scale.powi(2) })
                .soft_ccd_prediction(CCD_PREDICTION);
            let collider = capsule(part).friction(def.friction).user_data(Tag::Part { owner, is_reacting }.bits());
            let mut body = body.build();
            if ragdoll.time_scale != 1.0 {
                settle(&mut body, 0.0, ragdoll.time_scale);
            }
            parts.push(world.insert(body, collider));
        }
        let mut muscles = Vec::new();
        for part in members(ragdoll.simulated) {
            let Some(parent) = def.parts[part].parent else { continue };
            let socket = joints::socket(&def.parts[part], &ragdoll.bodies[parent], &ragdoll.bodies[part]);
            world.insert_impulse_joint(parts[parent].0, parts[part].0, socket);
            muscles.push((part, world.insert_impulse_joint(parts[parent].0, parts[part].0, muscle(ragdoll, part))));
        }
        let step = world.integration_parameters.dt;
        Self {
            parts,
            muscles,
            grips: Vec::new(),
            before: ragdoll.bodies.iter().map(|state| state.extrapolated(lead - step)).collect(),
            calm: f32::from(ragdoll.is_asleep),
            time_scale: ragdoll.time_scale,
            crash_speed: 0.0,
            crash_cooldown: 0.0,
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
    pub fn follow_terrain(&mut self, world: &mut PhysicsWorld, ground: &Ground, owner: usize, ragdoll: &Ragdoll) {
        if !ragdoll.is_limp() {
            return;
        }
        let look_ahead = 2.0 * world.integration_parameters.dt;
        let needed = Bounds::around(members(ragdoll.simulated).flat_map(|part| {
            let body = &self.before[part];
            let extent = ragdoll.def.parts[part].length / 2.0 + body.velocity.length() * look_ahead;
            [body.center - extent, body.center + extent]
        }));
        if !needed.size().is_finite() || self.patch_bounds.union(needed) == self.patch_bounds {
            return;
        }
        let hip_height = ragdoll.def.hip_height();
        let margin = patch::MARGIN * hip_height;
        self.patch_bounds = Bounds { min: needed.min - margin, max: needed.max + margin };
        self.remove_patch(world);
        if let Some(collider) = patch::sample(ground, self.patch_bounds, self.before[HIPS].center, hip_height) {
            self.patch = Some(world.insert_collider(as_ground(collider, Tag::Patch { owner }), None));
        }
    }

    /// Applies a tick's hits, muscles and grips, and damps a calm body. `anchor` is a fixed body at the origin.
    pub fn drive(&mut self, world: &mut PhysicsWorld, anchor: RigidBodyHandle, ragdoll: &mut Ragdoll, dt: f32) {
        let (time_scale, has_muscles) = (ragdoll.time_scale, ragdoll.strength() > 0.0 || ragdoll.brace.is_some());
        let dt = dt * time_scale;
        self.crash_cooldown -= dt;
        let kicks = ragdoll.take_kicks();
        for (part, kick) in kicks.iter().enumerate().filter(|(part, _)| contains(ragdoll.simulated, *part)) {
            let body = &mut world.bodies[self.parts[part].0];
            body.set_linvel(body.linvel() + *kick, true);
        }
        if has_muscles {
            for (part, handle) in &self.muscles {
                if let Some(joint) = world.impulse_joints.get_mut(*handle, true) {
                    joint.data = muscle(ragdoll, *part);
                }
            }
        }
        let is_pulled = self.update_grips(world, anchor, ragdoll);
        let is_calm = ragdoll.is_fallen()
            && !has_muscles
            && !is_pulled
            && kicks.is_empty()
            && self.is_slower_than(world, CALM_SPEED * time_scale);
        let calm = if is_calm { (self.calm + dt / SETTLING_TIME).min(1.0) } else { 0.0 };
        if calm != self.calm && !self.sleeps_in_rapier(world) {
            for (body, _) in &self.parts {
                settle(&mut world.bodies[*body], calm, time_scale);
            }
        }
        self.calm = calm;
    }

    /// Wakes the parts, and takes away the damping that had calmed them.
    pub fn disturb(&mut self, world: &mut PhysicsWorld) {
        self.calm = 0.0;
        for (body, _) in &self.parts {
            settle(&mut world.bodies[*body], 0.0, self.time_scale);
            world.bodies[*body].wake_up(true);
        }
    }

    /// Brings the grips' joints up to date. Returns whether any grip has moved, come or gone.
    fn update_grips(&mut self, world: &mut PhysicsWorld, anchor: RigidBodyHandle, ragdoll: &Ragdoll) -> bool {
        let def = &ragdoll.def;
        let wanted = ragdoll.holds.iter().filter_map(|hold| {
            let (point, velocity) = hold.target?;
            Some((hold.part, joints::grip(&def.parts[hold.part], def.mass(), point, velocity)))
        });
        let mut has_changed = !wanted.clone().map(|(part, _)| part).eq(self.grips.iter().map(|(part, _)| *part));
        if has_changed {
            for (_, handle) in self.grips.drain(..) {
                world.remove_impulse_joint(handle);
            }
            for (part, joint) in wanted.clone() {
                self.grips.push((part, world.insert_impulse_joint(anchor, self.parts[part].0, joint)));
            }
        }
        let target = |joint: &GenericJoint| (joint.local_anchor1(), joint.motors.map(|motor| motor.target_vel));
        for ((_, wanted), (_, handle)) in wanted.zip(&self.grips) {
            // Borrowing a joint mutably wakes its bodies, so one that has not moved is only read.
            if world.impulse_joints.get(*handle).is_some_and(|joint| target(&joint.data) != target(&wanted))
                && let Some(joint) = world.impulse_joints.get_mut(*handle, true)
            {
                joint.data = wanted;
                has_changed = true;
            }
        }
        has_changed
    }

    /// Aims the kinematic parts for a step that ends `lead` seconds after the tick does, or before it if negative.
    pub fn begin_step(&mut self, world: &mut PhysicsWorld, ragdoll: &Ragdoll, lead: f32) {
        self.before = self.states(world).collect();
        for (part, state) in ragdoll.animated.iter().enumerate() {
            if !contains(ragdoll.simulated, part) && state.is_finite() {
                let (body, mut next) = (&mut world.bodies[self.parts[part].0], state.extrapolated(lead));
                // Rapier takes a quaternion that has changed its sign for a whole revolution.
                if next.rotation.dot(body.position().rotation) < 0.0 {
                    next.rotation = -next.rotation;
                }
                body.set_next_kinematic_position(next.pose());
            }
        }
    }

    fn states(&self, world: &PhysicsWorld) -> impl Iterator<Item = BodyState> {
        self.parts.iter().map(|(body, _)| &world.bodies[*body]).map(|body| BodyState {
            center: body.position().translation,
            rotation: body.position().rotation,
            velocity: body.linvel(),
            angular_velocity: body.angvel(),
        })
    }

    /// Returns the parts as they were `fraction` of a step ago.
    pub fn interpolated(&self, world: &PhysicsWorld, fraction: f32) -> Vec<BodyState> {
        let between = |(now, before): (BodyState, &BodyState)| BodyState {
            center: now.center.lerp(before.center, fraction),
            rotation: now.rotation.lerp(before.rotation, fraction),
            ..now
        };
        self.states(world).zip(&self.before).map(between).collect()
    }

    /// Whether the body is at rest. Once asleep, it stays so until its calm is broken.
    pub fn is_asleep(&self, world: &PhysicsWorld, was_asleep: bool) -> bool {
        self.sleeps_in_rapier(world)
            || (self.calm == 1.0 && (was_asleep || self.is_slower_than(world, RESTING_SPEED * self.time_scale)))
    }

    fn is_slower_than(&self, world: &PhysicsWorld, speed: f32) -> bool {
        self.states(world).all(|state| state.velocity.length() < speed)
    }

    fn sleeps_in_rapier(&self, world: &PhysicsWorld) -> bool {
        self.parts.iter().all(|(body, _)| world.bodies[*body].is_sleeping())
    }
}

/// Damps a body and raises its sleep threshold, by `calm` from 0 to 1.
fn settle(body: &mut RigidBody, calm: f32, time_scale: f32) {
    body.set_linear_damping(SETTLED_DAMPING * calm * time_scale);
    body.set_angular_damping(SETTLED_DAMPING * calm * time_scale);
    let activation = body.activation_mut();
    let threshold = SLEEP_THRESHOLDS[0] + (SLEEP_THRESHOLDS[1] - SLEEP_THRESHOLDS[0]) * calm;
    activation.normalized_linear_threshold = threshold * time_scale;
    activation.time_until_sleep = TIME_TO_SLEEP / time_scale;
}

fn muscle(ragdoll: &Ragdoll, part: usize) -> GenericJoint {
    let Ragdoll { def, animated, time_scale, .. } = ragdoll;
    let (parent, mut child, mut strength) =
        (&animated[def.parts[part].parent.unwrap_or(HIPS)], animated[part], ragdoll.strength());
    if let Some(brace) = &ragdoll.brace {
        let (rotation, braced) = brace.muscle(def, &ragdoll.bodies, part, parent.rotation.inverse() * child.rotation);
        child = BodyState { rotation: parent.rotation * rotation, angular_velocity: parent.angular_velocity, ..child };
        strength = braced;
    }
    joints::muscle(def.subtree_inertia(part), strength * time_scale, def.damping * time_scale, parent, &child)
}

/// Makes a capsule that is as hard to turn about its length as across it. A thin limb's true inertia makes joints
/// jitter.
fn capsule(part: &RagdollPart) -> ColliderBuilder {
    let inertia = part.mass * (part.length * part.length / 12.0 + part.radius * part.radius);
    ColliderBuilder::new(SharedShape::capsule(-part.half_segment(), part.half_segment(), part.radius))
        .mass_properties(MassProperties::new(Vec3::ZERO, part.mass, Vec3::splat(inertia)))
        .active_hooks(ActiveHooks::FILTER_CONTACT_PAIRS)
}
