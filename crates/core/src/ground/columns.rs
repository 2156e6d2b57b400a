//! A grid over a mesh's floor plan. Nearly every ray at the ground points straight down, and this finds its few triangles
//! with no walk through a tree.

use glam::{UVec2, Vec2, Vec3Swizzles};
use rapier3d::parry::query::{Ray, RayCast, RayIntersection};
use rapier3d::parry::shape::TriMesh;

/// The most cells that a triangle may lie in on average. A mesh of large, overlapping triangles has no grid.
const MOST_CELLS_EACH: usize = 16;
/// A cell with more triangles than this is quicker to search through the tree.
const MOST_IN_A_CELL: usize = 48;

/// A triangle, with the corners of its box along X and Z.
#[derive(Clone, Copy, Debug, Default)]
struct Entry {
    min: Vec2,
    max: Vec2,
    triangle: u32,
}

#[derive(Debug)]
pub(super) struct Columns {
    origin: Vec2,
    cells_per_metre: Vec2,
    size: UVec2,
    /// Where each cell's entries start, and then where the last ends.
    starts: Vec<u32>,
    entries: Vec<Entry>,
}

impl Columns {
    pub fn of(mesh: &TriMesh) -> Option<Self> {
        let (bounds, count) = (mesh.local_aabb(), mesh.indices().len());
        let extent = bounds.extents().xz().max(Vec2::splat(1e-6));
        // Cells are about square, and there is one for every four triangles.
        let side = (4.0 * extent.element_product() / count as f32).sqrt();
        let size = (extent / side).as_uvec2().clamp(UVec2::ONE, UVec2::splat(count as u32));
        let (origin, cells_per_metre) = (bounds.mins.xz(), size.as_vec2() / extent);
        let mut columns = Self { origin, cells_per_metre, size, starts: Vec::new(), entries: Vec::new() };
        let mut placed = Vec::new();
        for triangle in 0..count as u32 {
            let corners = mesh.triangle(triangle).local_aabb();
            let entry = Entry { min: corners.mins.xz(), max: corners.maxs.xz(), triangle };
            let (first, last) = (columns.cell_at(entry.min), columns.cell_at(entry.max));
            for row in first.y..=last.y {
                placed.extend((first.x..=last.x).map(|column| (row * size.x + column, entry)));
            }
            if placed.len() > MOST_CELLS_EACH * count {
                return None;
            }
        }
        placed.sort_by_key(|(cell, _)| *cell);
        let start = |cell: u32| placed.partition_point(|(other, _)| *other < cell) as u32;
        columns.starts = (0..=size.element_product()).map(start).collect();
        columns.entries = placed.into_iter().map(|(_, entry)| entry).collect();
        Some(columns)
    }

    fn cell_at(&self, point: Vec2) -> UVec2 {
        ((point - self.origin) * self.cells_per_metre).as_uvec2().min(self.size - 1)
    }

    /// The nearest hit of a vertical ray. The outer `None` means that the mesh's tree must be asked.
    pub fn cast(&self, mesh: &TriMesh, ray: &Ray, mut reach: f32) -> Option<Option<RayIntersection>> {
        let at = ray.origin.xz();
        let cell = self.cell_at(at).dot(UVec2::new(1, self.size.x)) as usize;
        let entries = &self.entries[self.starts[cell] as usize..self.starts[cell + 1] as usize];
        if entries.len() > MOST_IN_A_CELL {
            return None;
        }
        let mut nearest = None;
        for entry in entries.iter().filter(|entry| (entry.min.cmple(at) & entry.max.cmpge(at)).all()) {
            let hit = mesh.triangle(entry.triangle).cast_local_ray_and_get_normal(ray, reach, false);
            if let Some(hit) = hit.filter(|hit| hit.time_of_impact < reach) {
                (nearest, reach) = (Some(hit), hit.time_of_impact);
            }
        }
        Some(nearest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ground::Shape;
    use glam::Vec3;

    #[test]
    fn the_grid_finds_what_the_tree_does() {
        let mut random = fastrand::Rng::with_seed(3);
        let heights: Vec<f32> = (0..31 * 17).map(|_| random.f32()).collect();
        for shape in [Shape::field(Vec2::new(6.0, 2.0), 31, &heights), Shape::block(Vec3::new(2.0, 1.0, 3.0))] {
            let mesh = TriMesh::new(shape.vertices, shape.triangles).unwrap();
            let columns = Columns::of(&mesh).unwrap();
            for _ in 0..2000 {
                let origin = Vec3::new(random.f32() * 8.0 - 4.0, random.f32() * 2.0, random.f32() * 4.0 - 2.0);
                let (ray, reach) = (Ray::new(origin, Vec3::NEG_Y), random.f32() * 3.0);
                let found =
                    [columns.cast(&mesh, &ray, reach).unwrap(), mesh.cast_local_ray_and_get_normal(&ray, reach, false)];
                let [by_grid, by_tree] = found.map(|hit| hit.map(|hit| (hit.time_of_impact, hit.normal)));
                assert_eq!(by_grid, by_tree, "{origin}");
            }
        }
    }
}
