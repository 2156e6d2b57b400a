//! The host's collision world, through a callback.

use crate::pointers::Text;
use moonrig_runtime::{SurfaceNames, Terrain, TerrainHit};
use std::ffi::c_void;
use std::sync::Arc;

/// A question to the host's world: a ray, or a sphere that moves.
#[repr(C)]
pub struct MoonrigCast {
    /// Where it starts.
    pub origin: [f32; 3],
    /// A unit vector.
    pub direction: [f32; 3],
    /// The sphere's radius, or 0 for a ray.
    pub radius: f32,
    /// The farthest that a hit may be.
    pub max_distance: f32,
}

/// The first surface that a cast meets.
#[repr(C)]
pub struct MoonrigHit {
    /// How far the ray, or the sphere's centre, went.
    pub distance: f32,
    /// The surface's normal, of any length.
    pub normal: [f32; 3],
    /// The name that footsteps report, or null. It must last until this thread's next cast.
    pub surface: Text,
}

/// Answers a cast: fills in `hit` and returns true, or returns false for a miss. It must not throw.
pub type MoonrigCastFunction =
    Option<unsafe extern "C" fn(user: *mut c_void, cast: *const MoonrigCast, hit: *mut MoonrigHit) -> bool>;

/// The host's world, which takes the place of the level floor. The script's own pieces of ground lie on top of it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MoonrigGround {
    /// Called while a scene opens, steps or reloads. If it is null, the scene has the level floor.
    pub cast: MoonrigCastFunction,
    /// Passed to `cast`. It must last until the scene is closed.
    pub user: *mut c_void,
    /// Whether `cast` takes spheres. If not, each becomes about 20 rays.
    pub has_spheres: bool,
    /// Whether several threads may call `cast` at once. If not, only the scene's own does, and a crowd uses one core.
    pub is_thread_safe: bool,
}

impl MoonrigGround {
    pub const NONE: Self = Self { cast: None, user: std::ptr::null_mut(), has_spheres: false, is_thread_safe: false };

    pub fn terrain(self) -> Option<Arc<dyn Terrain>> {
        self.cast?;
        let rays = Rays { ground: self, surfaces: SurfaceNames::default() };
        Some(if self.has_spheres { Arc::new(Spheres(rays)) } else { Arc::new(rays) })
    }
}

struct Rays {
    ground: MoonrigGround,
    surfaces: SurfaceNames,
}

struct Spheres(Rays);

// SAFETY: the runtime asks on other threads only if the host has said that it may.
unsafe impl Send for Rays {}
// SAFETY: as for `Send`.
unsafe impl Sync for Rays {}

impl Rays {
    fn cast(&self, cast: &MoonrigCast) -> Option<TerrainHit<'_>> {
        let mut hit = MoonrigHit { distance: f32::NAN, normal: [0.0; 3], surface: Text::NULL };
        // SAFETY: the host keeps the function and its data for as long as the scene is open.
        let is_hit = unsafe { self.ground.cast?(self.ground.user, cast, &mut hit) };
        let surface = || Some(&**self.surfaces.intern(hit.surface.given()?)?);
        is_hit.then(|| TerrainHit {
            distance: hit.distance,
            normal: hit.normal,
            surface: surface().unwrap_or_default(),
        })
    }
}

impl Terrain for Rays {
    fn ray(&self, origin: [f32; 3], direction: [f32; 3], max_distance: f32) -> Option<TerrainHit<'_>> {
        self.cast(&MoonrigCast { origin, direction, radius: 0.0, max_distance })
    }

    fn is_thread_safe(&self) -> bool {
        self.ground.is_thread_safe
    }
}

impl Terrain for Spheres {
    fn ray(&self, origin: [f32; 3], direction: [f32; 3], max_distance: f32) -> Option<TerrainHit<'_>> {
        self.0.ray(origin, direction, max_distance)
    }

    fn sweep(&self, origin: [f32; 3], direction: [f32; 3], radius: f32, max_distance: f32) -> Option<TerrainHit<'_>> {
        self.0.cast(&MoonrigCast { origin, direction, radius, max_distance })
    }

    fn is_thread_safe(&self) -> bool {
        self.0.is_thread_safe()
    }
}
