//! What characters stand on: a floor at y = 0 and any number of solid pieces, in world space.

mod model;
mod shapes;

pub use shapes::Shape;

use crate::error::{Error, Result, bail};
use crate::rig::Model;
use glam::{Affine3A, Vec2, Vec3, Vec4};
use rapier3d::parry::query::{Ray, RayCast};
use rapier3d::parry::shape::TriMesh;
use std::sync::{Arc, OnceLock};

/// In one scene. A ray tries every piece.
const MAX_PIECES: usize = 2000;
const MAX_TRIANGLES: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct Ground {
    /// The surface of the endless plane y = 0.
    pub floor: Arc<str>,
    pub pieces: Vec<Piece>,
    /// Built when first drawn.
    model: OnceLock<Arc<Model>>,
}

#[derive(Clone, Debug)]
pub struct Piece {
    pub surface: Arc<str>,
    /// Linear.
    color: Vec4,
    /// Anticlockwise from outside.
    pub mesh: Arc<TriMesh>,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit<'a> {
    pub point: Vec3,
    /// Unit length, against the ray.
    pub normal: Vec3,
    pub distance: f32,
    pub surface: &'a Arc<str>,
}

impl Default for Ground {
    fn default() -> Self {
        Self { floor: "floor".into(), pieces: Vec::new(), model: OnceLock::new() }
    }
}

impl Ground {
    /// `place` takes the shape into the world.
    pub fn add(&mut self, surface: Arc<str>, color: Vec4, shape: Shape, place: Affine3A) -> Result<()> {
        let triangles: usize = self.pieces.iter().map(|piece| piece.mesh.indices().len()).sum();
        if self.pieces.len() == MAX_PIECES || triangles + shape.triangles.len() > MAX_TRIANGLES {
            bail!("the ground has at most {MAX_PIECES} pieces and {MAX_TRIANGLES} triangles");
        }
        let vertices: Vec<Vec3> = shape.vertices.iter().map(|vertex| place.transform_point3(*vertex)).collect();
        if !vertices.iter().all(|vertex| vertex.length() <= 1e7) {
            bail!("the ground must lie within 1e7 m of the origin");
        }
        let mesh = TriMesh::new(vertices, shape.triangles).map_err(|_| Error::new("the piece has no triangles"))?;
        self.pieces.push(Piece { surface, color, mesh: Arc::new(mesh) });
        self.model.take();
        Ok(())
    }

    /// What to draw besides the floor.
    pub fn model(&self) -> Option<&Arc<Model>> {
        (!self.pieces.is_empty()).then(|| self.model.get_or_init(|| Arc::new(model::model_of(&self.pieces))))
    }

    /// Of the highest thing at an x and z.
    pub fn height(&self, at: Vec2) -> f32 {
        let top = self.pieces.iter().map(|piece| piece.mesh.local_aabb().maxs.y).fold(0.0, f32::max);
        self.under(Vec3::new(at.x, top, at.y), 1.0).map_or(0.0, |hit| hit.point.y)
    }

    /// The first thing within `reach` along a unit direction.
    pub fn ray(&self, origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit<'_>> {
        let to_floor = Some(-origin.y / direction.y).filter(|distance| (0.0..=reach).contains(distance));
        let mut nearest = to_floor.map(|distance| (&self.floor, distance, Vec3::Y));
        for Piece { surface, mesh, .. } in &self.pieces {
            let found = mesh.cast_local_ray_and_get_normal(
                &Ray::new(origin, direction),
                nearest.map_or(reach, |hit| hit.1),
                false,
            );
            nearest = found.map(|found| (surface, found.time_of_impact, found.normal)).or(nearest);
        }
        let (surface, distance, normal) = nearest?;
        let normal = normal.normalize_or(Vec3::Y) * -normal.dot(direction).signum();
        Some(Hit { point: origin + direction * distance, normal, distance, surface })
    }

    /// What lies under a point, or up to `depth` over it, as when a foot has sunk in.
    pub fn under(&self, point: Vec3, depth: f32) -> Option<Hit<'_>> {
        self.ray(point + Vec3::Y * depth, Vec3::NEG_Y, f32::MAX)
    }
}
