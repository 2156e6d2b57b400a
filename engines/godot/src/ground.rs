//! Godot's colliders as the ground that characters stand on.

use godot::classes::{PhysicsDirectSpaceState3D, PhysicsRayQueryParameters3D, World3D};
use godot::prelude::*;
use moonrig_runtime::{SurfaceNames, Terrain, TerrainHit};
use std::sync::OnceLock;

/// The metadata of a collider that names its surface for footsteps.
const SURFACE: &str = "surface";

/// The objects that a ray needs. A scene's node owns them, and its [`Colliders`] find them by id.
pub struct Probe {
    world: Gd<World3D>,
    query: Gd<PhysicsRayQueryParameters3D>,
}

impl Probe {
    pub fn new(world: Gd<World3D>, mask: u32) -> Self {
        let mut query = PhysicsRayQueryParameters3D::new_gd();
        query.set_collision_mask(mask);
        Self { world, query }
    }

    /// Makes rays pass through a character's own body.
    pub fn ignore(&mut self, body: Rid) {
        let mut ignored = self.query.get_exclude();
        ignored.push(body);
        self.query.set_exclude(&ignored);
    }

    pub fn colliders(&self) -> Colliders {
        let (world, query) = (self.world.instance_id(), self.query.instance_id());
        Colliders { world, query, space: OnceLock::new(), names: SurfaceNames::default() }
    }
}

pub struct Colliders {
    world: InstanceId,
    query: InstanceId,
    space: OnceLock<InstanceId>,
    names: SurfaceNames,
}

impl Colliders {
    fn space(&self) -> Option<Gd<PhysicsDirectSpaceState3D>> {
        if let Some(space) = self.space.get() {
            return Gd::try_from_instance_id(*space).ok();
        }
        let space = Gd::<World3D>::try_from_instance_id(self.world).ok()?.get_direct_space_state()?;
        self.space.set(space.instance_id()).ok();
        Some(space)
    }
}

// Godot's own sphere casts stop a search short of the surface, so the default sweep, made of exact rays, stays.
impl Terrain for Colliders {
    fn ray(&self, origin: [f32; 3], direction: [f32; 3], max_distance: f32) -> Option<TerrainHit<'_>> {
        /// Metres past which a ray is cut off, since the end of a longer one costs its hit the millimetres.
        const LONGEST: f32 = 500.0;
        let mut query = Gd::<PhysicsRayQueryParameters3D>::try_from_instance_id(self.query).ok()?;
        let (from, direction) = (Vector3::from_array(origin), Vector3::from_array(direction));
        query.set_from(from);
        query.set_to(from + direction * max_distance.min(LONGEST));
        let hit = self.space()?.intersect_ray(&query);
        let distance = (hit.get("position")?.try_to::<Vector3>().ok()? - from).dot(direction).clamp(0.0, max_distance);
        let collider = hit.get("collider").and_then(|collider| collider.try_to::<Gd<Object>>().ok());
        let name = collider.filter(|collider| collider.has_meta(SURFACE)).map(|collider| collider.get_meta(SURFACE));
        let surface = name.and_then(|name| self.names.intern(&name.to_string())).map_or("", |name| name);
        Some(TerrainHit { distance, normal: hit.get("normal")?.try_to::<Vector3>().ok()?.to_array(), surface })
    }

    fn is_thread_safe(&self) -> bool {
        false
    }
}
