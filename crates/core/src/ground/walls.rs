//! Finds the walls of the ground, for what must keep out of them and has no rigid body: feet, hair and a body getting up.

use super::Ground;
use glam::Vec3;
use rapier3d::parry::query::PointQuery;

/// A surface whose normal is nearer to level than this Y is a wall.
pub(crate) const WALL_NORMAL_Y: f32 = 0.5;

impl Ground {
    /// Returns the level move that leaves `point` `gap` metres clear of a wall that hides it from `start`, or nearly
    /// does. A face with ground less than `height` metres below the line between them is a step, and no wall.
    pub(crate) fn out_of_wall(&self, start: Vec3, point: Vec3, gap: f32, height: f32) -> Vec3 {
        let (direction, distance) = (point - start).normalize_and_length();
        // A wall that the line meets at a slant is within the gap from further off.
        let hit = self.ray(start, direction, distance + 3.0 * gap).filter(|hit| hit.normal.y.abs() < WALL_NORMAL_Y);
        let Some(hit) = hit.filter(|hit| self.ray(hit.point + hit.normal * 0.5 * gap, Vec3::NEG_Y, height).is_none())
        else {
            return Vec3::ZERO;
        };
        hit.normal.with_y(0.0) * ((hit.point - point).dot(hit.normal) + gap).max(0.0)
    }

    /// Returns the nearest point of a piece's wall within `reach` metres of a point in the open, and its normal.
    pub(crate) fn nearest_wall(&self, point: Vec3, reach: f32) -> Option<(Vec3, Vec3)> {
        let walls = self.pieces_along(point, Vec3::Y, reach, 0.0).filter_map(|(_, piece)| {
            let nearest = piece.mesh.project_point_with_max_dist(&piece.pose(), point, false, reach)?.point;
            let normal = (point - nearest).try_normalize()?;
            (normal.y < WALL_NORMAL_Y).then_some((nearest, normal))
        });
        walls.min_by(|a, b| a.0.distance_squared(point).total_cmp(&b.0.distance_squared(point)))
    }
}
