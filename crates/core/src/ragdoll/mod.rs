//! Ragdolls: hit reactions, staggers, braced falls, limp and powered bodies, grips and getting up, on the Rapier physics engine.
//!
//! Each ragdoll is a modifier, but all step together: a tick runs every character's modifiers up to its ragdoll, then
//! the physics, then the rest. No type of Rapier's leaves this module.

mod bodies;
mod brace;
mod contact_filter;
mod def;
mod fit;
mod get_up;
mod instance;
mod joints;
mod patch;
mod platforms;
mod stagger;
#[cfg(test)]
pub(crate) mod tests;
mod walls;
mod world;

pub use bodies::BodyState;
pub use def::{PartLimit, PartSet, RagdollDef, RagdollPart};
pub use instance::{Grip, Ragdoll};

use crate::graph::Event;
use crate::modifier::TeleportDetector;
use crate::scene::Scene;
use glam::Vec3;
use world::{OwnedRagdoll, World};

/// A grip that is faster than this many metres a second has been teleported.
const MAX_GRIP_SPEED: f32 = 30.0;

/// The rigid-body world that a scene's ragdolls share, for as long as any of them needs one.
///
/// A clone is empty, because the editor's history clones a scene on every tick. The next tick rebuilds the bodies from
/// each [`Ragdoll`], which looks the same but is not exact. [`Self::snapshot`] makes an exact copy.
#[derive(Default)]
pub struct Physics(Option<Box<World>>);

impl Physics {
    /// Makes a deep copy, with which a clone of the scene goes on to the same bits as the original.
    pub fn snapshot(&self) -> Self {
        Self(self.0.as_ref().map(|world| Box::new(world.snapshot())))
    }
}

impl Clone for Physics {
    fn clone(&self) -> Self {
        Self(None)
    }
}

impl std::fmt::Debug for Physics {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Physics")
    }
}

/// Runs the physics stage of a tick for the ragdolls of the characters at these indices, and poses them.
pub fn step(scene: &mut Scene, owners: impl Iterator<Item = usize>) {
    let dt = scene.dt();
    let mut ragdolls: Vec<OwnedRagdoll> =
        owners.filter_map(|owner| Some((owner, scene.characters[owner].ragdoll.take()?))).collect();
    for (owner, ragdoll) in &mut ragdolls {
        ragdoll.before_physics(&mut scene.characters[*owner], dt as f32);
    }
    for (_, ragdoll) in &mut ragdolls {
        locate_grips(scene, ragdoll);
    }
    if ragdolls.iter().any(|(_, ragdoll)| ragdoll.needs_bodies()) {
        scene.physics.0.take_if(|world| !world.follow_ground(&scene.ground));
        scene.physics.0.get_or_insert_with(|| Box::new(World::new(scene.ground.clone()))).tick(&mut ragdolls, dt);
    } else {
        scene.physics.0 = None;
    }
    let time = scene.time();
    let world = &mut scene.physics.0;
    for (owner, mut ragdoll) in ragdolls {
        let character = &mut scene.characters[owner];
        ragdoll.after_physics(character, world.as_ref().and_then(|world| world.bodies_of(owner)).as_deref(), dt as f32);
        if let Some(crash) = world.as_mut().and_then(|world| world.crashes.remove(&owner)) {
            character.events.push(Event { name: Event::CRASH.into(), time, layer: "".into(), kind: crash });
        }
        character.ragdoll = Some(ragdoll);
    }
}

/// Finds where each grip is now. One that moves wakes the body, and one whose character is gone lets go.
fn locate_grips(scene: &Scene, ragdoll: &mut Ragdoll) {
    ragdoll.holds.retain_mut(|hold| {
        let Some(point) = grip_position(scene, &hold.grip).filter(|point| point.is_finite()) else {
            ragdoll.is_asleep = false;
            return false;
        };
        let velocity = hold.target.map(|(before, _)| (point - before) * scene.rate as f32);
        ragdoll.is_asleep &= velocity == Some(Vec3::ZERO);
        let velocity = velocity.and_then(|velocity| TeleportDetector::real_velocity(velocity, MAX_GRIP_SPEED));
        hold.target = Some((point, velocity.unwrap_or_default()));
        true
    });
}

fn grip_position(scene: &Scene, grip: &Grip) -> Option<Vec3> {
    match grip {
        Grip::Point(point) => Some(*point),
        Grip::Joint(joint) => {
            let (holder, socket) = joint.resolve(scene)?;
            let joint = holder.model().skeleton.transform_of(&holder.pose, &holder.current_root(), socket.joint);
            Some(socket.at(&joint).translation)
        }
    }
}
