//! One solid piece of the ground, which a script may move as a platform.
//!
//! A piece's triangles stay where it was declared. A query is taken back there, and its result is brought forward.

use super::columns::Columns;
use crate::math::Bounds;
use glam::{Affine3A, DVec3, Quat, Vec3, Vec4};
use rapier3d::math::Pose;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::query::{Ray, RayCast, RayIntersection};
use rapier3d::parry::shape::TriMesh;
use std::sync::{Arc, OnceLock};

/// Where a piece is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    /// Its origin in the world, in metres.
    pub position: DVec3,
    /// Degrees about +Y, from +Z toward +X.
    pub yaw: f64,
}

impl Placement {
    /// The transform from a piece's own space to the world.
    pub fn to_world(self) -> Affine3A {
        let rotation = Quat::from_rotation_y(self.yaw.to_radians() as f32);
        Affine3A::from_rotation_translation(rotation, self.position.as_vec3())
    }

    /// Returns where a point of the world ends up when it rides on a piece that goes from here to `end`.
    pub fn carry(self, end: Self, point: DVec3) -> DVec3 {
        if self == end {
            return point;
        }
        end.position + (point - self.position).rotate_y((end.yaw - self.yaw).to_radians())
    }

    /// [`Self::carry`] as a rigid transform.
    fn motion_to(self, end: Self) -> Pose {
        let turn = (end.yaw - self.yaw).rem_euclid(360.0).to_radians();
        Pose::from_parts(self.carry(end, DVec3::ZERO).as_vec3(), Quat::from_rotation_y(turn as f32))
    }
}

/// One solid that a script has added to the ground.
#[derive(Clone, Debug)]
pub struct Piece {
    /// The name that footsteps, crashes and rays report.
    pub surface: Arc<str>,
    /// Linear RGBA.
    pub color: Vec4,
    /// Its triangles in world space as it was declared, anticlockwise as seen from outside.
    pub mesh: Arc<TriMesh>,
    pub(super) declared: Placement,
    placement: Placement,
    /// The transform from where it was declared to where it is. It is None until the piece is first moved.
    motion: Option<Pose>,
    bounds: Aabb,
    /// It is made for the first ray that points down at the piece.
    columns: Arc<OnceLock<Option<Columns>>>,
}

impl Piece {
    pub(super) fn new(surface: Arc<str>, color: Vec4, mesh: TriMesh, declared: Placement) -> Self {
        let bounds = mesh.local_aabb();
        Self {
            surface,
            color,
            mesh: Arc::new(mesh),
            declared,
            placement: declared,
            motion: None,
            bounds,
            columns: Arc::default(),
        }
    }

    /// Where it is now.
    pub fn placement(&self) -> Placement {
        self.placement
    }

    /// Whether a script has ever moved it.
    pub fn is_platform(&self) -> bool {
        self.motion.is_some()
    }

    /// The box around it in the world, as it is now.
    pub fn bounds(&self) -> Bounds {
        Bounds { min: self.bounds.mins, max: self.bounds.maxs }
    }

    /// The transform from its [`Self::mesh`] to the world.
    pub(crate) fn pose(&self) -> Pose {
        self.motion.unwrap_or(Pose::IDENTITY)
    }

    /// The transform from its [`Self::mesh`] to the world, as a matrix.
    pub fn matrix(&self) -> Affine3A {
        Affine3A::from_rotation_translation(self.pose().rotation, self.pose().translation)
    }

    pub(super) fn move_to(&mut self, placement: Placement) {
        let motion = self.declared.motion_to(placement);
        self.placement = placement;
        self.motion = Some(motion);
        self.bounds = self.mesh.aabb(&motion);
    }

    /// Whether the two look like one declaration in two loads of a script.
    pub(super) fn is_declared_like(&self, other: &Self) -> bool {
        self.declared == other.declared && self.surface == other.surface
    }

    /// Whether its box overlaps the one between two corners in the world.
    #[inline]
    pub(crate) fn is_within(&self, min: DVec3, max: DVec3) -> bool {
        self.bounds.mins.as_dvec3().cmple(max).all() && self.bounds.maxs.as_dvec3().cmpge(min).all()
    }

    /// Casts a ray in the world. The hit's normal faces the ray.
    pub(super) fn cast_ray(&self, origin: Vec3, direction: Vec3, reach: f32) -> Option<RayIntersection> {
        let ray = Ray::new(origin, direction);
        if direction == Vec3::NEG_Y {
            if !(self.bounds.mins.cmple(origin) & self.bounds.maxs.with_y(f32::INFINITY).cmpge(origin)).all() {
                return None;
            } else if self.motion.is_none()
                && let Some(columns) = self.columns.get_or_init(|| Columns::of(&self.mesh))
                && let Some(found) = columns.cast(&self.mesh, &ray, reach)
            {
                return found;
            }
        }
        match &self.motion {
            Some(motion) => self.mesh.cast_ray_and_get_normal(motion, &ray, reach, false),
            None => self.mesh.cast_local_ray_and_get_normal(&ray, reach, false),
        }
    }

    /// Whether a point of the world is inside it: within its box, and under a face that looks up.
    pub(crate) fn contains(&self, point: DVec3) -> bool {
        self.is_within(point, point) && self.covers(point)
    }

    /// Whether the first face above a point of the world looks up.
    pub(super) fn covers(&self, point: DVec3) -> bool {
        self.cast_ray(point.as_vec3(), Vec3::Y, f32::MAX).is_some_and(|hit| self.mesh.is_backface(hit.feature))
    }

    /// Returns the corners, in the world, of each triangle that may reach into an upright cylinder. The cylinder has
    /// its base at `base`.
    pub(crate) fn triangles_near(&self, base: DVec3, radius: f64, height: f64) -> Vec<[DVec3; 3]> {
        let base = self.placement.carry(self.declared, base);
        // Far from the origin, the box must be wider by what an `f32` loses.
        let margin = DVec3::new(radius, 0.0, radius) + base.abs() * f64::from(f32::EPSILON);
        let region = Aabb::new((base - margin).as_vec3(), (base + margin + DVec3::Y * height).as_vec3());
        let corners = |index| {
            let corners = *self.mesh.triangle(index).vertices();
            corners.map(|corner| self.declared.carry(self.placement, corner.as_dvec3()))
        };
        self.mesh.bvh().intersect_aabb(&region).map(corners).collect()
    }
}
