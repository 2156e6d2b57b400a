//! The capsule against the triangles of the ground's pieces: its contacts, and sweeps by rapier's controller.
//!
//! Rapier works in `f32` and has fixed tolerances. So each query cuts out the triangles near the capsule, and measures
//! them from its feet in units of its radius. A query is then as good for a mouse 100 km out as for a human at the origin.

use crate::ground::Piece;
use glam::{DVec3, Vec3};
use rapier3d::control::{CharacterLength, KinematicCharacterController};
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d::parry::query::details::closest_points_segment_segment_with_locations;
use rapier3d::parry::query::{DefaultQueryDispatcher, PointQuery, Ray, RayCast};
use rapier3d::parry::shape::{self, Segment, Triangle};
use rapier3d::prelude::{Aabb, ColliderBuilder, ColliderSet, Pose, QueryFilter, QueryPipeline, RigidBodySet};

/// The gap that is kept around the capsule, as a fraction of its radius.
const SKIN: f64 = 0.02;

/// An upright capsule that floats above a character's feet, so that steps pass under it. Lengths are in metres.
#[derive(Clone, Copy, Debug)]
pub(super) struct Capsule {
    pub radius: f64,
    /// The height of the lower sphere's centre above the feet.
    pub low: f64,
    /// The height of the upper sphere's centre above the feet.
    pub high: f64,
}

/// The nearest point of one triangle.
#[derive(Clone, Copy, Debug)]
pub(super) struct Contact {
    /// The unit vector from it toward the capsule's axis. It is zero if the axis goes through the triangle.
    pub normal: DVec3,
    /// Metres from it to the capsule's surface, negative if it is inside.
    pub gap: f64,
    /// Metres from the feet.
    point: DVec3,
}

impl Capsule {
    /// Makes a capsule that clears a step, and a slope whose normal has a y of `min_normal_y`. One that is too wide
    /// for its height is a ball, and stands taller.
    pub fn new(radius: f64, height: f64, step_height: f64, min_normal_y: f64) -> Self {
        let low = (step_height + radius).max(radius / min_normal_y) + 2.0 * SKIN * radius / min_normal_y;
        Self { radius, low, high: (height - radius).max(low) }
    }

    /// The gap that is kept around it, in metres.
    pub fn skin(&self) -> f64 {
        SKIN * self.radius
    }

    /// Returns the contacts within `margin` metres, nearest first. One that lies behind a nearer one is left out, so
    /// that the seams of a flat wall catch nothing.
    pub fn contacts<'a>(&self, pieces: impl Iterator<Item = &'a Piece>, feet: DVec3, margin: f64) -> Vec<Contact> {
        let triangles = self.triangles(pieces, feet, margin);
        let mut contacts: Vec<Contact> =
            triangles.iter().map(|triangle| self.contact(triangle)).filter(|contact| contact.gap <= margin).collect();
        contacts.sort_by(|a, b| a.gap.total_cmp(&b.gap));
        let mut kept: Vec<Contact> = Vec::new();
        for contact in contacts {
            if kept.iter().all(|nearer| (contact.point - nearer.point).dot(nearer.normal) > 0.1 * self.skin()) {
                kept.push(contact);
            }
        }
        kept
    }

    /// Moves by `offset`, sliding along what is in the way. Returns the offset that it really moved by.
    pub fn sweep<'a>(&self, pieces: impl Iterator<Item = &'a Piece>, feet: DVec3, offset: DVec3) -> DVec3 {
        let mut triangles = self.triangles(pieces, feet, offset.length() + self.skin());
        // A triangle is convex, so a move closes the gap to it by no more than the move's part along the normal.
        let may_hit = |triangle: &Triangle| {
            let contact = self.contact(triangle);
            contact.gap + contact.normal.dot(offset) < 0.25 * self.skin()
        };
        if !triangles.iter().any(may_hit) {
            return offset;
        }
        triangles.retain(|triangle| self.contact(triangle).gap <= offset.length() + self.skin());
        let mut colliders = ColliderSet::new();
        for Triangle { a, b, c } in &triangles {
            colliders.insert(ColliderBuilder::triangle(*a, *b, *c));
        }
        let boxes: Vec<Aabb> = triangles.iter().map(Triangle::local_aabb).collect();
        let queries = QueryPipeline {
            dispatcher: &DefaultQueryDispatcher,
            bvh: &Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes),
            bodies: &RigidBodySet::new(),
            colliders: &colliders,
            filter: QueryFilter::default(),
        };
        // Walkable ground passes under the capsule, so whatever it meets is a wall: never climbed, and always slid down.
        let controller = KinematicCharacterController {
            offset: CharacterLength::Absolute(0.5 * SKIN as f32),
            max_slope_climb_angle: 0.0,
            min_slope_slide_angle: 0.0,
            snap_to_ground: None,
            ..KinematicCharacterController::default()
        };
        let capsule = shape::Capsule { segment: self.axis(), radius: 1.0 };
        let wanted = (offset / self.radius).as_vec3();
        let moved = controller.move_shape(1.0, &queries, &capsule, &Pose::IDENTITY, wanted, |_| ()).translation;
        if moved.is_finite() { (moved.as_dvec3() * self.radius).clamp_length_max(offset.length()) } else { DVec3::ZERO }
    }

    /// The line between the spheres' centres, in radii from the feet.
    fn axis(&self) -> Segment {
        let [low, high] = [self.low, self.high].map(|height| Vec3::Y * (height / self.radius) as f32);
        Segment::new(low, high)
    }

    /// Cuts out the parts of the pieces that may be within `margin` metres of the capsule, in radii from the feet.
    fn triangles<'a>(&self, pieces: impl Iterator<Item = &'a Piece>, feet: DVec3, margin: f64) -> Vec<Triangle> {
        let reach = self.radius + margin;
        let (min, max) = (DVec3::Y * self.low - reach, DVec3::Y * self.high + reach);
        let to_radii = |offset: DVec3| (offset / self.radius).as_vec3();
        let region = Aabb::new(to_radii(min), to_radii(max));
        let (mut triangles, mut polygon, mut workspace) = (Vec::new(), Vec::new(), Vec::new());
        for piece in pieces.filter(|piece| piece.is_within(feet + min, feet + max)) {
            for corners in piece.triangles_near(feet + DVec3::Y * min.y, reach, max.y - min.y) {
                polygon.clear();
                polygon.extend(corners.map(|corner| to_radii(corner - feet)));
                region.clip_polygon_with_workspace(&mut polygon, &mut workspace);
                let fan = (2..polygon.len()).map(|last| Triangle::new(polygon[0], polygon[last - 1], polygon[last]));
                triangles.extend(fan.filter(|triangle| triangle.scaled_normal().length_squared() > 1e-12));
            }
        }
        triangles
    }

    fn contact(&self, triangle: &Triangle) -> Contact {
        let axis = self.axis();
        let from_ends = [axis.a, axis.b].map(|end| (end, triangle.project_local_point(end, true).point));
        let from_edges = triangle.edges().map(|edge| {
            let (on_axis, on_edge) = closest_points_segment_segment_with_locations(&Pose::IDENTITY, &axis, &edge);
            (axis.point_at(&on_axis), edge.point_at(&on_edge))
        });
        let mut nearest = from_ends[0];
        for pair in from_ends.into_iter().chain(from_edges) {
            if pair.0.distance_squared(pair.1) < nearest.0.distance_squared(nearest.1) {
                nearest = pair;
            }
        }
        let is_pierced = triangle.intersects_local_ray(&Ray::new(axis.a, Vec3::Y), axis.length());
        let away = if is_pierced { DVec3::ZERO } else { (nearest.0 - nearest.1).as_dvec3() };
        Contact {
            normal: away.normalize_or_zero(),
            gap: (away.length() - 1.0) * self.radius,
            point: nearest.1.as_dvec3() * self.radius,
        }
    }
}
