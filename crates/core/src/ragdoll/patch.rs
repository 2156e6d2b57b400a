//! A collider for a host's terrain: a height field round one ragdoll, sampled by rays and made anew as the body moves.
//!
//! The samples lie on a lattice that is fixed in the world, so a new patch agrees with the last where they overlap. A
//! height field has no overhangs: what hangs lower than a hip height over the hips is solid down to the ground. The
//! terrain is not sampled again while the body stays within its patch, so a body does not ride a moving platform.

use crate::ground::{Ground, MAX_CAST_DISTANCE};
use crate::math::Bounds;
use glam::{Vec2, Vec3, Vec3Swizzles};
use rapier3d::parry::shape::{HeightField, HeightFieldCellStatus, HeightFieldFlags};
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::{ColliderBuilder, SharedShape};

/// The side of a cell, in hip heights: about 9 cm for an adult.
const CELL: f32 = 0.1;
/// How far a patch reaches past the body, in hip heights. The body moves this far before the next is sampled.
pub const MARGIN: f32 = 0.5;
/// How far a wall rises over the viewpoint, in hip heights.
const WALL_HEIGHT: f32 = 2.0;
/// The most cells along one side. A very fast body gets larger cells instead.
const MAX_CELLS: f32 = 64.0;

/// Samples the terrain under `bounds`, as it is seen from above `hips`. Returns None where there is nothing to land on.
pub fn sample(ground: &Ground, bounds: Bounds, hips: Vec3, hip_height: f32) -> Option<ColliderBuilder> {
    let cell = (CELL * hip_height).max(bounds.size().xz().max_element() / MAX_CELLS);
    let first = (bounds.min.xz() / cell).floor();
    let cells = ((bounds.max.xz() / cell).ceil() - first).clamp(Vec2::ONE, Vec2::splat(MAX_CELLS + 2.0));
    let (columns, rows) = (cells.x as usize + 1, cells.y as usize + 1);

    let headroom = ground.terrain_ray(hips, Vec3::Y, hip_height).map_or(hip_height, |ceiling| 0.9 * ceiling.distance);
    let viewpoint = hips + Vec3::Y * headroom;
    // A height field is stored column by column, with rows along Z and columns along X.
    let sample_at = |index: usize| {
        let at = (first + Vec2::new((index / rows) as f32, (index % rows) as f32)) * cell;
        height_from(ground, viewpoint, at.extend(viewpoint.y).xzy(), cell, WALL_HEIGHT * hip_height)
    };
    let heights: Vec<Option<f32>> = (0..rows * columns).map(sample_at).collect();
    let filler = heights.iter().flatten().next()?;

    let filled = Array2::new(rows, columns, heights.iter().map(|height| height.unwrap_or(*filler)).collect());
    let scale = (cells * cell).extend(1.0).xzy();
    let mut field = HeightField::with_flags(filled, scale, HeightFieldFlags::FIX_INTERNAL_EDGES);
    for column in 0..columns - 1 {
        for row in 0..rows - 1 {
            let corner = column * rows + row;
            if [0, 1, rows, rows + 1].iter().any(|offset| heights[corner + offset].is_none()) {
                field.set_cell_status(row, column, HeightFieldCellStatus::CELL_REMOVED);
            }
        }
    }
    let center = ((first + cells / 2.0) * cell).extend(viewpoint.y).xzy();
    Some(ColliderBuilder::new(SharedShape::new(field)).translation(center))
}

/// Returns the terrain's height over `point`, which is level with the viewpoint. It is None over a hole.
fn height_from(ground: &Ground, viewpoint: Vec3, point: Vec3, cell: f32, wall_height: f32) -> Option<f32> {
    if is_buried(ground, viewpoint, point, cell) {
        let top = ground.terrain_ray(point + Vec3::Y * wall_height, Vec3::NEG_Y, wall_height);
        return Some(wall_height - top.map_or(0.0, |hit| hit.distance));
    }
    ground.terrain_ray(point, Vec3::NEG_Y, MAX_CAST_DISTANCE).map(|hit| -hit.distance)
}

/// Whether `point` is inside a wall or a hillside, or less than about a cell behind one, so that a thin wall counts
/// too.
fn is_buried(ground: &Ground, viewpoint: Vec3, point: Vec3, cell: f32) -> bool {
    let (direction, distance) = (point - viewpoint).normalize_and_length();
    let Some(near_side) = ground.terrain_ray(viewpoint, direction, distance) else { return false };
    // Looking back tells open ground behind a pillar from the inside of a solid.
    let depth = distance - near_side.distance;
    let far_side = ground.terrain_ray(point, -direction, (depth - 0.01 * cell).max(0.0));
    far_side.is_none_or(|hit| hit.distance < 1.5 * cell)
}
