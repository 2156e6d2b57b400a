//! What characters stand on: a floor at y = 0 or a host's [`Terrain`], and any number of solid pieces on top of it.
//! A script may remove the floor, and move the pieces.
//!
//! Everything is in world space, in metres. Every hit is finite and has a unit normal that faces the cast.

mod broad_phase;
mod columns;
mod piece;
mod shapes;
mod terrain;
#[cfg(test)]
pub(crate) mod tests;
mod walls;

pub use piece::{Piece, Placement};
pub use shapes::Shape;
pub use terrain::{MAX_CAST_DISTANCE, SurfaceNames, Terrain, TerrainHit};
pub(crate) use walls::WALL_NORMAL_Y;

use crate::error::{Error, Result, bail};
use crate::math::Transform;
use crate::rig::{self, Model};
use broad_phase::BroadPhase;
use glam::{Affine3A, DVec3, Vec2, Vec3, Vec4};
use rapier3d::math::Pose;
use rapier3d::parry::query::{ShapeCastOptions, cast_shapes};
use rapier3d::parry::shape::{Ball, TriMesh};
use std::sync::{Arc, OnceLock};
use terrain::HostTerrain;

/// The most pieces in one scene. A ray tries every piece.
const MAX_PIECES: usize = 2000;
const MAX_TRIANGLES: usize = 1_000_000;
/// The farthest that a piece can be from the origin, in metres.
const MAX_DISTANCE: f32 = 1e7;

/// The ground of one scene, which answers ray casts and sphere sweeps.
#[derive(Clone, Debug)]
pub struct Ground {
    /// The surface name of the endless plane y = 0, and of whatever a host's terrain leaves unnamed.
    pub floor: Arc<str>,
    /// The script has removed the plane y = 0.
    pub is_floor_removed: bool,
    /// The solids that the script has added, in order.
    pub pieces: Vec<Piece>,
    /// Takes the place of the plane y = 0.
    terrain: Option<Arc<HostTerrain>>,
    /// The pieces as a model, built when they are first drawn.
    model: OnceLock<Arc<Model>>,
    broad_phase: OnceLock<Arc<BroadPhase>>,
}

/// Where a ray or a swept sphere met the ground.
#[derive(Clone, Copy, Debug)]
pub struct Hit<'a> {
    /// The point of contact, in world space.
    pub point: Vec3,
    /// The surface's unit normal, turned to face the cast.
    pub normal: Vec3,
    /// Metres that the ray, or the sphere's centre, travelled.
    pub distance: f32,
    /// The name of the surface that was hit.
    pub surface: &'a Arc<str>,
    /// The index of the piece that was hit, or None for the floor or a host's terrain.
    pub piece: Option<usize>,
}

impl Default for Ground {
    fn default() -> Self {
        Self {
            floor: "floor".into(),
            is_floor_removed: false,
            pieces: Vec::new(),
            terrain: None,
            model: OnceLock::new(),
            broad_phase: OnceLock::new(),
        }
    }
}

impl Ground {
    /// Makes a ground with a host's terrain in place of the floor at y = 0.
    pub fn on(terrain: Arc<dyn Terrain>) -> Self {
        Self { terrain: Some(Arc::new(HostTerrain::new(terrain))), ..Self::default() }
    }

    /// Returns this ground as it was before any script ran: the same terrain, no pieces and the default floor name.
    pub fn emptied(&self) -> Self {
        Self { terrain: self.terrain.clone(), ..Self::default() }
    }

    /// Whether several threads may ask about it.
    pub fn is_thread_safe(&self) -> bool {
        self.terrain.as_ref().is_none_or(|terrain| terrain.is_thread_safe())
    }

    /// Whether a host's terrain has replaced the floor at y = 0.
    pub fn has_terrain(&self) -> bool {
        self.terrain.is_some()
    }

    /// Whether it has the plane y = 0.
    #[inline]
    pub fn has_floor(&self) -> bool {
        self.terrain.is_none() && !self.is_floor_removed
    }

    /// Whether it is nothing but the plane y = 0, so that probing it for steps and slopes can be skipped.
    #[inline]
    pub fn is_flat(&self) -> bool {
        self.pieces.is_empty() && self.has_floor()
    }

    /// Adds a piece. Fails if it has no triangles, lies too far out, or would make the ground too large.
    pub fn add(&mut self, surface: Arc<str>, color: Vec4, shape: Shape, to_world: Affine3A) -> Result<()> {
        self.add_with_pivot(surface, color, shape, to_world, Placement::default())
    }

    /// Adds a piece as [`Self::add`] does, at a placement that it can later be moved from. Returns its index.
    pub fn add_at(&mut self, surface: Arc<str>, color: Vec4, shape: Shape, placement: Placement) -> Result<usize> {
        self.add_with_pivot(surface, color, shape, placement.to_world(), placement)?;
        Ok(self.pieces.len() - 1)
    }

    fn add_with_pivot(
        &mut self,
        surface: Arc<str>,
        color: Vec4,
        shape: Shape,
        to_world: Affine3A,
        pivot: Placement,
    ) -> Result<()> {
        let triangles: usize = self.pieces.iter().map(|piece| piece.mesh.indices().len()).sum();
        if self.pieces.len() == MAX_PIECES || triangles + shape.triangles.len() > MAX_TRIANGLES {
            bail!("the ground has at most {MAX_PIECES} pieces and {MAX_TRIANGLES} triangles");
        }
        let vertices: Vec<Vec3> = shape.vertices.iter().map(|vertex| to_world.transform_point3(*vertex)).collect();
        if !vertices.iter().all(|vertex| vertex.length() <= MAX_DISTANCE) {
            bail!("the ground must lie within 1e7 m of the origin");
        }
        let mesh = TriMesh::new(vertices, shape.triangles).map_err(|_| Error::new("the piece has no triangles"))?;
        self.pieces.push(Piece::new(surface, color, mesh, pivot));
        self.forget_layout();
        Ok(())
    }

    /// Moves the piece of that index. Fails if that would take it too far out.
    pub fn move_piece(&mut self, index: usize, placement: Placement) -> Result<()> {
        if placement.position.length() > MAX_DISTANCE.into() {
            bail!("the ground must lie within 1e7 m of the origin");
        }
        if !self.pieces[index].is_platform() {
            self.forget_layout();
        }
        self.pieces[index].move_to(placement);
        Ok(())
    }

    /// Moves each piece to where it was before a reload, unless the script now declares it somewhere else.
    pub fn migrate(&mut self, old: &Ground) {
        let mut is_matched = vec![false; self.pieces.len()];
        for old in &old.pieces {
            let same = (0..self.pieces.len()).find(|at| !is_matched[*at] && self.pieces[*at].is_declared_like(old));
            let Some(index) = same else { continue };
            is_matched[index] = true;
            if old.is_platform() {
                self.pieces[index].move_to(old.placement());
                self.forget_layout();
            }
        }
    }

    /// Whether the two differ in nothing but where their platforms are.
    pub(crate) fn has_pieces_of(&self, other: &Ground) -> bool {
        let is_same = |(a, b): (&Piece, &Piece)| Arc::ptr_eq(&a.mesh, &b.mesh) && a.is_platform() == b.is_platform();
        (&self.floor, self.has_floor(), self.pieces.len()) == (&other.floor, other.has_floor(), other.pieces.len())
            && self.pieces.iter().zip(&other.pieces).all(is_same)
    }

    /// Returns the pose of [`Self::model`] that has each platform where it is now.
    pub fn model_pose(&self, model: &Model) -> rig::Pose {
        let mut pose = model.skeleton.rest_pose().clone();
        for (index, piece) in self.pieces.iter().filter(|piece| piece.is_platform()).enumerate() {
            let (translation, rotation) = (piece.placement().position.as_vec3(), piece.pose().rotation);
            pose.set_joint(index + 1, Transform { translation, rotation, ..Transform::IDENTITY });
        }
        pose
    }

    /// Returns the pieces as one model to draw, or None if there are none.
    pub fn model(&self) -> Option<&Arc<Model>> {
        (!self.pieces.is_empty()).then(|| self.model.get_or_init(|| Arc::new(shapes::model_of(&self.pieces))))
    }

    /// Returns the y of the highest surface at an x and z, or 0 over a hole.
    ///
    /// A terrain is searched from 10 km above the origin to 10 km below it.
    pub fn height(&self, at: Vec2) -> f32 {
        self.highest_hit(at).map_or(0.0, |hit| hit.point.y)
    }

    /// Returns the highest surface at an x and z, or None over a hole.
    pub fn highest_hit(&self, at: Vec2) -> Option<Hit<'_>> {
        let down_from = |top: f32| self.under(Vec3::new(at.x, top, at.y), 1.0);
        let top = self.broad_phase().top(&self.pieces);
        if self.terrain.is_none() {
            return down_from(top);
        }
        // A ray from so far up is only good to a millimetre, so a second one starts just above what it found.
        let rough = down_from(top.max(MAX_CAST_DISTANCE / 2.0))?;
        down_from(rough.point.y).or(Some(rough))
    }

    /// Whether a point lies wholly beneath a piece that has no underside, such as a raised height field.
    pub fn is_under_open_surface(&self, point: DVec3) -> bool {
        self.pieces.iter().any(|piece| !piece.is_within(point, point) && piece.covers(point))
    }

    /// Whether a hit is on a piece that hangs wholly above a point, as a roof does, and so does not bury it.
    pub fn is_overhead(&self, hit: &Hit, point: Vec3) -> bool {
        let point = point.as_dvec3();
        let is_above = |piece: usize| !self.pieces[piece].is_within(DVec3::MIN, DVec3::MAX.with_y(point.y));
        hit.piece.is_some_and(is_above) && !self.is_under_open_surface(point)
    }

    /// Casts a ray along the unit vector `direction`, and returns the first surface within `reach` metres.
    pub fn ray(&self, origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit<'_>> {
        let mut nearest = if self.terrain.is_some() {
            self.terrain_ray(origin, direction, reach).map(|hit| (hit.surface, hit.distance, hit.normal, None))
        } else {
            let distance = -origin.y / direction.y;
            (self.has_floor() && (0.0..=reach).contains(&distance)).then_some((&self.floor, distance, Vec3::Y, None))
        };
        for (index, piece) in
            self.pieces_along(origin, direction, 0.0, nearest.map_or(reach, |(_, distance, ..)| distance))
        {
            let reach = nearest.map_or(reach, |(_, distance, ..)| distance);
            if let Some(found) = piece.cast_ray(origin, direction, reach) {
                nearest = Some((&piece.surface, found.time_of_impact, found.normal, Some(index)));
            }
        }
        let (surface, distance, normal, piece) = nearest?;
        let normal = normal.normalize_or(Vec3::Y) * -normal.dot(direction).signum();
        Some(Hit { point: origin + direction * distance, normal, distance, surface, piece })
    }

    /// Returns what lies under a point, or up to `depth` metres over it, as when a foot has sunk in.
    pub fn under(&self, point: Vec3, depth: f32) -> Option<Hit<'_>> {
        self.ray(point + Vec3::Y * depth, Vec3::NEG_Y, f32::MAX)
    }

    /// Moves a sphere from `center` along the unit vector `direction`, and returns the first surface that it runs into
    /// within `reach` metres. A sphere that already overlaps a surface hits it at distance 0 if it is moving further
    /// in.
    pub fn sweep(&self, center: Vec3, direction: Vec3, radius: f32, reach: f32) -> Option<Hit<'_>> {
        if !(center.is_finite() && direction.is_finite() && radius.is_finite() && reach >= 0.0) {
            return None;
        }
        if radius <= 0.0 {
            return self.ray(center, direction, reach);
        }
        let mut nearest = if self.terrain.is_some() {
            self.cast_at_terrain(center, direction, radius, reach)
        } else {
            let normal = Vec3::Y * center.y.signum();
            let approach = -direction.dot(normal);
            let distance = (center.y.abs() - radius).max(0.0) / approach;
            (self.has_floor() && approach > 0.0 && distance <= reach)
                .then(|| Hit::of_sphere(center, direction, radius, distance, normal, &self.floor))
        };
        let (start, ball) = (Pose::from_translation(center), Ball::new(radius));
        for (index, piece) in self.pieces_along(center, direction, radius, nearest.map_or(reach, |hit| hit.distance)) {
            let max_time_of_impact = nearest.map_or(reach, |hit| hit.distance);
            let options = ShapeCastOptions { max_time_of_impact, stop_at_penetration: false, ..Default::default() };
            if let Ok(Some(found)) =
                cast_shapes(&piece.pose(), Vec3::ZERO, &*piece.mesh, &start, direction, &ball, options)
            {
                let normal = (piece.pose().rotation * found.normal1).normalize_or(-direction);
                let hit = Hit::of_sphere(center, direction, radius, found.time_of_impact, normal, &piece.surface);
                nearest = Some(Hit { piece: Some(index), ..hit });
            }
        }
        nearest
    }

    /// Casts a ray at the host's terrain alone, ignoring the pieces.
    pub(crate) fn terrain_ray(&self, origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit<'_>> {
        self.cast_at_terrain(origin, direction, 0.0, reach)
    }

    /// Sweeps a sphere through the host's terrain alone, or casts a ray if `radius` is 0.
    pub(crate) fn cast_at_terrain(&self, origin: Vec3, direction: Vec3, radius: f32, reach: f32) -> Option<Hit<'_>> {
        let hit = self.terrain.as_ref()?.cast(origin, direction, radius, reach)?;
        Some(Hit::of_sphere(origin, direction, radius, hit.distance, hit.normal, hit.surface.unwrap_or(&self.floor)))
    }

    /// Drops what was made from the list of fixed pieces and platforms, after that has changed.
    fn forget_layout(&mut self) {
        self.model.take();
        self.broad_phase.take();
    }

    fn broad_phase(&self) -> &BroadPhase {
        self.broad_phase.get_or_init(|| Arc::new(BroadPhase::of(&self.pieces)))
    }

    /// The pieces that a moving sphere may meet, in order, each with its index.
    #[inline]
    fn pieces_along(
        &self,
        start: Vec3,
        direction: Vec3,
        radius: f32,
        reach: f32,
    ) -> impl Iterator<Item = (usize, &Piece)> {
        let near = (!self.pieces.is_empty()).then(|| self.broad_phase().along(start, direction, radius, reach));
        near.unwrap_or_default().into_iter().map(|index| (index, &self.pieces[index]))
    }
}

impl<'a> Hit<'a> {
    fn of_sphere(
        start: Vec3,
        direction: Vec3,
        radius: f32,
        distance: f32,
        normal: Vec3,
        surface: &'a Arc<str>,
    ) -> Self {
        Self { point: start + direction * distance - normal * radius, normal, distance, surface, piece: None }
    }
}
