//! Spring bone colliders and angle limits. A bone keeps its length, so each of them is a cone that its direction must
//! stay in.

use crate::math::{Portable, fraction_along};
use crate::modifier::Context;
use crate::rig::ColliderShape::{self, Capsule, Plane};
use glam::{Affine3A, Vec3};

/// Maps a shape by `frame`. Its radius is multiplied by `radius_scale` alone, since a joint's scale leaves radii as
/// they are.
pub fn transformed(shape: ColliderShape, frame: &Affine3A, radius_scale: f32) -> ColliderShape {
    match shape {
        Capsule { ends, radius, inside } => {
            Capsule { ends: ends.map(|end| frame.transform_point3(end)), radius: radius * radius_scale, inside }
        }
        Plane { point, normal } => {
            Plane { point: frame.transform_point3(point), normal: frame.transform_vector3(normal).normalize_or(normal) }
        }
    }
}

/// Follows the ground under a chain's base. That jumps as the base passes over a ledge, and must not take along a chain
/// that hangs beside it.
#[derive(Clone, Copy, Debug, Default)]
pub struct GroundTracker {
    /// The last tick's height of the plane, in the world and above the root.
    last_heights: Option<[f32; 2]>,
}

impl GroundTracker {
    /// The metres a second at which the plane rises to ground that has jumped.
    const LIFT: f32 = 0.6;

    /// Returns the ground under a chain's `base` as a plane, if a chain of that `length` could touch it. All are in
    /// model space.
    pub fn plane(&mut self, base: Vec3, length: f32, cx: &Context) -> Option<ColliderShape> {
        let root = &cx.root;
        let (base, length) = (root.point(base), length * root.scale.x);
        let hit = cx.ground.under(base, 0.25 * length);
        let mut height = hit.as_ref().map_or(f32::NEG_INFINITY, |hit| hit.point.y);
        if let Some([in_world, above_root]) = self.last_heights {
            let last = in_world.max(root.translation.y + above_root).max(base.y - 1.25 * length);
            height = height.min(last + Self::LIFT * cx.dt as f32);
        }
        self.last_heights = Some([height, height - root.translation.y]);
        let hit = hit.filter(|hit| hit.distance < 2.0 * length)?;
        let to_model = root.rotation.inverse();
        let point = to_model * (hit.point.with_y(height) - root.translation) / root.scale.x;
        Some(Plane { point, normal: to_model * hit.normal })
    }
}

/// Returns the nearest wall within `reach` of a point, as a point on it and its normal. All are in model space.
pub fn wall_near(point: Vec3, reach: f32, cx: &Context) -> Option<(Vec3, Vec3)> {
    let (root, to_model) = (&cx.root, cx.root.rotation.inverse());
    let (point, normal) =
        cx.ground.nearest_wall(Some(root.point(point)).filter(|at| at.is_finite())?, reach * root.scale.x)?;
    Some((to_model * (point - root.translation) / root.scale.x, to_model * normal))
}

/// Returns the nearest direction whose cosine with `axis` is at least `cosine`. Both vectors have unit length.
pub fn clamp_to_cone(direction: Vec3, axis: Vec3, cosine: f32) -> Vec3 {
    let along = direction.dot(axis);
    let cosine = cosine.min(1.0);
    if along >= cosine || cosine <= -1.0 {
        return direction;
    }
    let across = (direction - axis * along).try_normalize().unwrap_or_else(|| axis.any_orthonormal_vector());
    axis * cosine + across * (1.0 - cosine * cosine).sqrt()
}

/// Turns a bone about its `head` until the sphere at its tip is clear of `shape`, or as near to clear as it can be.
/// Returns the bone's new direction.
pub fn resolve_collision(shape: &ColliderShape, head: Vec3, direction: Vec3, length: f32, tip_radius: f32) -> Vec3 {
    match *shape {
        Plane { point, normal } => clamp_to_cone(direction, normal, (tip_radius - (head - point).dot(normal)) / length),
        Capsule { ends: [from, to], radius, inside } => {
            let tip = head + direction * length;
            let segment_axis = to - from;
            let centre = from + segment_axis * fraction_along(segment_axis, tip - from);
            let reach = if inside { (radius - tip_radius).max(0.0) } else { radius + tip_radius };
            if (tip.distance_squared(centre) <= reach * reach) == inside {
                return direction;
            }
            let Some(toward) = (centre - head).try_normalize() else { return direction };
            let distance = centre.distance(head);
            let cosine = (length * length + distance * distance - reach * reach) / (2.0 * length * distance);
            if inside { clamp_to_cone(direction, toward, cosine) } else { clamp_to_cone(direction, -toward, -cosine) }
        }
    }
}

/// Adds the lines of a collider's gizmo.
pub fn draw(shape: ColliderShape, lines: &mut Vec<[Vec3; 2]>) {
    /// The size of the mark that stands for a plane, in metres.
    const PLANE_RADIUS: f32 = 0.2;
    match shape {
        Plane { point, normal } => {
            let (x, y) = normal.any_orthonormal_pair();
            ring(point, x * PLANE_RADIUS, y * PLANE_RADIUS, lines);
            lines.push([point, point + normal * PLANE_RADIUS]);
        }
        Capsule { ends: [from, to], radius, .. } => {
            let along = (to - from).normalize_or(Vec3::Y);
            let (x, y) = along.any_orthonormal_pair();
            let [x, y, z] = [x, y, along].map(|axis| axis * radius);
            for &end in &[from, to][..if from == to { 1 } else { 2 }] {
                for (a, b) in [(x, y), (y, z), (z, x)] {
                    ring(end, a, b, lines);
                }
            }
            if from != to {
                lines.extend([x, -x, y, -y].map(|side| [from + side, to + side]));
            }
        }
    }
}

fn ring(centre: Vec3, x: Vec3, y: Vec3, lines: &mut Vec<[Vec3; 2]>) {
    const SIDES: u8 = 20;
    let corner = |index: u8| {
        let (sine, cosine) = (f32::from(index) * std::f32::consts::TAU / f32::from(SIDES)).portable_sin_cos();
        centre + x * cosine + y * sine
    };
    lines.extend((0..SIDES).map(|index| [corner(index), corner(index + 1)]));
}
