//! Ragdolls. Each is a modifier, but all step together: a tick runs every character's modifiers up to its ragdoll, then
//! the physics, then the rest.

mod bodies;
mod doll;
mod joints;
mod kinds;
mod overlaps;
mod plan;
mod posing;
mod rise;
mod stage;
mod world;

pub use doll::{Grip, Ragdoll};
pub use kinds::Limit;
pub use plan::{Part, RagdollDef};
pub use posing::Moving;

use crate::graph::Event;
use crate::scene::Scene;
use glam::Vec3;
use std::sync::Arc;
use world::{Owned, World};

/// Metres a second. A grip that is faster has been put somewhere else, and has not moved there.
const FASTEST_GRIP: f32 = 30.0;

/// The world, while any ragdoll needs one. It is made from the dolls' own state, so a copy of a scene goes without it.
#[derive(Default)]
pub struct Physics(Option<Box<World>>);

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
