//! The ground that a host supplies, as ray casts and sphere sweeps into its own world.
//!
//! Nothing that a host answers is trusted: [`HostTerrain`] checks each hit before the rest of the core sees it.

use crate::math::Portable;
use glam::Vec3;
use std::sync::{Arc, OnceLock};

/// The longest ray or sweep that a [`Terrain`] is asked for, in metres.
pub const MAX_CAST_DISTANCE: f32 = 20_000.0;
/// How many different surface names a terrain can report. Any further ones read as the floor's name.
const MAX_SURFACES: usize = 256;

/// A host's collision world, which takes the place of the floor at y = 0.
///
/// Positions are in world space, in metres, with +Y up. Only [`Self::ray`] has to be written. Several threads call it
/// at once during a tick, and a scene repeats exactly only if the same question always gets the same answer.
///
/// ```
/// use moonrig_core::ground::{Ground, Terrain, TerrainHit};
///
/// /// A level beach, 2 m under the origin.
/// struct Beach;
///
/// impl Terrain for Beach {
///     fn ray(&self, origin: [f32; 3], direction: [f32; 3], max_distance: f32) -> Option<TerrainHit<'_>> {
///         let distance = (-2.0 - origin[1]) / direction[1];
///         let hit = TerrainHit { distance, normal: [0.0, 1.0, 0.0], surface: "sand" };
///         (0.0..=max_distance).contains(&distance).then_some(hit)
///     }
/// }
///
/// assert_eq!(Ground::on(std::sync::Arc::new(Beach)).height([3.0, 4.0].into()), -2.0);
/// ```
pub trait Terrain: Send + Sync {
    /// Casts a ray along the unit vector `direction`, and returns the first surface within `max_distance`.
    ///
    /// A ray that starts inside a solid may hit it or miss it.
    fn ray(&self, origin: [f32; 3], direction: [f32; 3], max_distance: f32) -> Option<TerrainHit<'_>>;

    /// Moves a sphere from `center` along the unit vector `direction`, and returns the first surface that it runs into
    /// within `max_distance`. A sphere that already overlaps a surface hits it at distance 0 if it is moving further
    /// in.
    ///
    /// The default casts about 20 parallel rays from the sphere. It is exact against a plane, but can miss what is
    /// narrower than half the radius, and finds an edge late. Override it if the host's physics has sphere casts.
    fn sweep(&self, center: [f32; 3], direction: [f32; 3], radius: f32, max_distance: f32) -> Option<TerrainHit<'_>> {
        sweep_by_rays(self, center.into(), direction.into(), radius, max_distance)
    }

    /// Whether any thread may ask. If not, a scene asks only on its own thread, and so animates a crowd on that alone.
    fn is_thread_safe(&self) -> bool {
        true
    }
}

/// What a ray or a sweep found in a [`Terrain`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TerrainHit<'a> {
    /// Metres that the ray, or the sphere's centre, travelled. A hit with a distance out of range or NaN is a miss.
    pub distance: f32,
    /// The surface's normal in world space. It need not have unit length.
    pub normal: [f32; 3],
    /// The name that footsteps and crashes report, such as `"grass"`. If it is empty, they report the floor's name.
    pub surface: &'a str,
}

/// Keeps the surface names that a [`Terrain`] meets, so that its hits can borrow them. It holds up to 256.
pub struct SurfaceNames([OnceLock<Arc<str>>; MAX_SURFACES]);

impl Default for SurfaceNames {
    fn default() -> Self {
        Self([const { OnceLock::new() }; MAX_SURFACES])
    }
}

impl SurfaceNames {
    /// The kept copy of a name. None if the name is empty, or there is no more room.
    pub fn intern(&self, name: &str) -> Option<&Arc<str>> {
        if name.is_empty() {
            return None;
        }
        self.0.iter().map(|slot| slot.get_or_init(|| name.into())).find(|known| ***known == *name)
    }
}

fn sweep_by_rays<T: Terrain + ?Sized>(
    terrain: &T,
    center: Vec3,
    direction: Vec3,
    radius: f32,
    max_distance: f32,
) -> Option<TerrainHit<'_>> {
    /// Rings of rays round the sphere's axis: each one's radius as a fraction of the sphere's, and its number of rays.
    const RINGS: [(f32, u8); 3] = [(0.0, 1), (0.55, 6), (1.0, 12)];
    const REFINEMENTS: usize = 3;

    // Each ray starts on the disc through the centre, so it also finds what is already inside the leading half.
    let cast = |offset: Vec3| {
        let reach = (max_distance + 2.0 * radius).min(MAX_CAST_DISTANCE);
        let hit = terrain.ray((center + offset).into(), direction.into(), reach)?;
        let bulge = (radius * radius - offset.length_squared()).max(0.0).sqrt();
        (hit.distance >= 0.0).then_some(TerrainHit { distance: hit.distance - bulge, ..hit })
    };
    // Each ring starts at its lowest point, which is the first to meet level ground.
    let down = Vec3::NEG_Y.reject_from_normalized(direction).try_normalize().unwrap_or(Vec3::X);
    let side = direction.cross(down);
    let offsets = RINGS.into_iter().flat_map(|(fraction, count)| {
        (0..count).map(move |index| {
            let (sine, cosine) = (f32::from(index) / f32::from(count) * std::f32::consts::TAU).portable_sin_cos();
            (down * cosine + side * sine) * fraction * radius
        })
    });
    let mut nearest = offsets.filter_map(cast).min_by(|a, b| a.distance.total_cmp(&b.distance))?;
    // A sphere first touches a plane with the point that lies against the plane's normal.
    for _ in 0..REFINEMENTS {
        let contact = -facing(nearest.normal.into(), direction) * radius;
        match cast(contact.reject_from_normalized(direction)) {
            Some(hit) if hit.distance < nearest.distance => nearest = hit,
            _ => break,
        }
    }
    nearest.distance = nearest.distance.max(0.0);
    (nearest.distance <= max_distance).then_some(nearest)
}

/// Gives `normal` unit length and turns it against `direction`. One that is zero or not finite faces straight back.
fn facing(normal: Vec3, direction: Vec3) -> Vec3 {
    let normal = normal.normalize_or(-direction);
    if normal.dot(direction) > 0.0 { -normal } else { normal }
}

/// A [`Terrain`] whose questions and answers are checked, and whose surface names are interned.
pub(super) struct HostTerrain {
    terrain: Arc<dyn Terrain>,
    /// The names seen so far, so that an event can hold one without allocating.
    surfaces: SurfaceNames,
}

/// A hit whose distance is in range and whose normal has unit length and faces the cast.
pub(super) struct CheckedHit<'a> {
    pub distance: f32,
    pub normal: Vec3,
    /// None where the host gave no name.
    pub surface: Option<&'a Arc<str>>,
}

impl HostTerrain {
    pub fn new(terrain: Arc<dyn Terrain>) -> Self {
        Self { terrain, surfaces: SurfaceNames::default() }
    }

    pub fn is_thread_safe(&self) -> bool {
        self.terrain.is_thread_safe()
    }

    /// Sweeps a sphere, or casts a ray if `radius` is 0. The host is never asked about a number that is not finite.
    pub fn cast(&self, origin: Vec3, direction: Vec3, radius: f32, reach: f32) -> Option<CheckedHit<'_>> {
        if !(origin.is_finite() && direction.is_finite() && radius.is_finite() && reach >= 0.0) {
            return None;
        }
        let reach = reach.min(MAX_CAST_DISTANCE);
        let hit = if radius > 0.0 {
            self.terrain.sweep(origin.into(), direction.into(), radius, reach)?
        } else {
            self.terrain.ray(origin.into(), direction.into(), reach)?
        };
        (0.0..=reach).contains(&hit.distance).then(|| CheckedHit {
            distance: hit.distance,
            normal: facing(hit.normal.into(), direction),
            surface: self.surfaces.intern(hit.surface),
        })
    }
}

impl std::fmt::Debug for HostTerrain {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("HostTerrain")
    }
}
