//! Ragdolls. Each is a modifier, but all step together: a tick runs every character's modifiers up to its ragdoll, then
//! the physics, then the rest.

mod bodies;
mod doll;
mod joints;
mod kinds;
mod overlaps;
mod patch;
mod plan;
mod posing;
mod rise;
mod stage;
#[cfg(test)]
mod tests;
mod world;

pub use doll::{Grip, Ragdoll};
pub use kinds::Limit;
pub use plan::{Part, RagdollDef};
pub use posing::Moving;

use crate::graph::Event;
use crate::ground::Ground;
use crate::scene::Scene;
use glam::Vec3;
use std::sync::Arc;
use world::{Owned, World};

/// Metres a second. A grip that is faster has been put somewhere else, and has not moved there.
const FASTEST_GRIP: f32 = 30.0;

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

    /// Makes a deep copy for a scene that a reload has declared anew, or returns None if the grounds collide differently.
    ///
    /// `old_ground` is the ground of the scene that this came from. The new scene must have its characters in the same
    /// order, and each ragdoll must have been through [`Ragdoll::restore`] or [`Ragdoll::migrate`].
    pub fn resume_on(&self, old_ground: &Arc<Ground>, new_ground: &Arc<Ground>) -> Option<Self> {
        if !old_ground.collides_like(new_ground) {
            return None;
        }
        let mut copy = self.snapshot();
        // A world that was built on a still older ground would have been dropped by the next tick.
        copy.0.take_if(|world| !Arc::ptr_eq(&world.ground, old_ground));
        if let Some(world) = &mut copy.0 {
            world.ground = new_ground.clone();
        }
        Some(copy)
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

impl Scene {
    /// Takes the turn of these characters' ragdolls.
    pub fn run_ragdolls(&mut self, owners: impl Iterator<Item = usize>) {
        let dt = self.dt();
        let mut dolls: Vec<Owned> = owners.filter_map(|at| Some((at, self.characters[at].ragdoll.take()?))).collect();
        dolls.iter_mut().for_each(|(owner, doll)| doll.prepare(&mut self.characters[*owner], dt as f32));
        dolls.iter_mut().for_each(|(_, doll)| self.locate_grips(doll));
        let is_needed = dolls.iter().any(|(_, doll)| doll.needs_bodies());
        let world = self.physics.0.take().filter(|world| Arc::ptr_eq(&world.ground, &self.ground));
        let mut world = is_needed.then(|| world.unwrap_or_else(|| Box::new(World::new(self.ground.clone()))));
        world.iter_mut().for_each(|world| world.tick(&mut dolls, dt));
        let time = self.time();
        for (owner, mut doll) in dolls {
            let character = &mut self.characters[owner];
            doll.is_stale = false;
            doll.finish(character, world.as_ref().and_then(|world| world.places(owner)).as_deref());
            let crash = world.as_mut().and_then(|world| world.crashes.remove(&owner));
            character.events.extend(crash.map(|detail| Event {
                name: Event::CRASH.into(),
                time,
                layer: "".into(),
                kind: detail,
            }));
            character.ragdoll = Some(doll);
        }
        self.physics.0 = world;
    }

    /// A grip that moves wakes the body, and one whose character is gone lets go.
    fn locate_grips(&self, doll: &mut Ragdoll) {
        doll.holds.retain_mut(|hold| {
            let point = self.locate(&hold.grip).filter(|point| point.is_finite());
            let moved = point.zip(hold.at).map(|(point, (before, _))| (point - before) * self.rate as f32);
            doll.is_asleep &= moved == Some(Vec3::ZERO);
            hold.at =
                point.map(|point| (point, moved.filter(|moved| moved.length() < FASTEST_GRIP).unwrap_or_default()));
            point.is_some()
        });
    }

    fn locate(&self, grip: &Grip) -> Option<Vec3> {
        match grip {
            Grip::Point(point) => Some(*point),
            Grip::Joint { character, joint } => {
                let holder = self.characters.get(character)?;
                let (model, root) = (holder.model(), holder.current_root());
                Some(model.skeleton.transform_of(&holder.pose, &root, Some(model.joint(joint).ok()?)).translation)
            }
        }
    }
}
