//! Colliders and angle limits. A bone keeps its length, so each of them is a cone that its direction must stay in.

use crate::math::share_along;
use crate::modifier::Context;
use crate::rig::ColliderShape::{self, Capsule, Plane};
use glam::{Affine3A, Vec3};

/// `shape` in the space that `frame` maps to, where a radius of 1 is `size`. A joint's scale leaves radii alone.
pub fn placed(shape: ColliderShape, frame: &Affine3A, size: f32) -> ColliderShape {
    match shape {
        Capsule { ends, radius, inside } => {
            Capsule { ends: ends.map(|end| frame.transform_point3(end)), radius: radius * size, inside }
        }
        Plane { point, normal } => {
            Plane { point: frame.transform_point3(point), normal: frame.transform_vector3(normal).normalize_or(normal) }
        }
    }
}

/// The ground under a chain's `base`, as a plane, if a chain of that `length` could touch it. All are in model space.
pub fn floor_under(base: Vec3, length: f32, cx: &Context) -> Option<ColliderShape> {
    let (root, length) = (&cx.root, length * cx.root.scale.x);
    let hit = cx.ground.under(root.point(base), 0.25 * length).filter(|hit| hit.distance < 2.0 * length)?;
    let back = root.rotation.inverse();
    Some(Plane { point: back * (hit.point - root.translation) / root.scale.x, normal: back * hit.normal })
}

/// The nearest direction whose cosine with `axis` is at least `cosine`. Both are unit vectors.
pub fn within_cone(direction: Vec3, axis: Vec3, cosine: f32) -> Vec3 {
    let (along, cosine) = (direction.dot(axis), cosine.min(1.0));
    if along >= cosine || cosine <= -1.0 {
        return direction;
    }
    let across = (direction - axis * along).try_normalize().unwrap_or_else(|| axis.any_orthonormal_vector());
    axis * cosine + across * (1.0 - cosine * cosine).sqrt()
}

/// Turns a bone about its `head` until the ball of radius `ball` at its end is clear of `shape`, or as near as can be.
pub fn clear_of(shape: &ColliderShape, head: Vec3, direction: Vec3, length: f32, ball: f32) -> Vec3 {
    match *shape {
        Plane { point, normal } => within_cone(direction, normal, (ball - (head - point).dot(normal)) / length),
        Capsule { ends: [from, to], radius, inside } => {
            let (tip, spine) = (head + direction * length, to - from);
            let centre = from + spine * share_along(spine, tip - from);
            let reach = if inside { (radius - ball).max(0.0) } else { radius + ball };
            if (tip.distance_squared(centre) <= reach * reach) == inside {
                return direction;
            }
            let Some(toward) = (centre - head).try_normalize() else { return direction };
            let distance = centre.distance(head);
            let cosine = (length * length + distance * distance - reach * reach) / (2.0 * length * distance);
            if inside { within_cone(direction, toward, cosine) } else { within_cone(direction, -toward, -cosine) }
        }
    }
}

pub fn draw(shape: ColliderShape, lines: &mut Vec<[Vec3; 2]>) {
    /// Metres, for the mark on a plane.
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
                [(x, y), (y, z), (z, x)].into_iter().for_each(|(a, b)| ring(end, a, b, lines));
            }
            lines.extend([x, -x, y, -y].into_iter().filter(|_| from != to).map(|side| [from + side, to + side]));
        }
    }
}

fn ring(centre: Vec3, x: Vec3, y: Vec3, lines: &mut Vec<[Vec3; 2]>) {
    const SIDES: u8 = 20;
    let corner = |index: u8| {
        let (sine, cosine) = (f32::from(index) * std::f32::consts::TAU / f32::from(SIDES)).sin_cos();
        centre + x * cosine + y * sine
    };
    lines.extend((0..SIDES).map(|index| [corner(index), corner(index + 1)]));
}
