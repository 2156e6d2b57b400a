//! Finds the pieces that a query may touch, so that its cost does not grow with the size of the level.

use super::Piece;
use glam::Vec3;
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use smallvec::SmallVec;

/// Up to this many fixed pieces are quicker to try one by one than through a tree.
const FEW: usize = 8;

/// It holds for as long as no piece is added, and none first becomes a platform.
#[derive(Debug)]
pub(super) struct BroadPhase {
    /// The pieces that are always tried: the platforms, and the fixed ones if they are few.
    loose: Vec<usize>,
    /// The other pieces, in the order of the tree's leaves.
    in_tree: Vec<usize>,
    tree: Bvh,
    /// The height of the highest fixed piece, or 0 if that is higher, in metres.
    top: f32,
}

impl BroadPhase {
    pub fn of(pieces: &[Piece]) -> Self {
        let is_few = pieces.iter().filter(|piece| !piece.is_platform()).count() <= FEW;
        let (loose, in_tree): (Vec<_>, Vec<_>) = (0..pieces.len()).partition(|at| is_few || pieces[*at].is_platform());
        let bounds = in_tree.iter().map(|at| pieces[*at].bounds());
        let boxes: Vec<Aabb> = bounds.map(|bounds| Aabb::new(bounds.min, bounds.max)).collect();
        let top = boxes.iter().map(|bounds| bounds.maxs.y).fold(0.0, f32::max);
        Self { loose, in_tree, tree: Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes), top }
    }

    /// The height of the highest piece, or 0 if that is higher, in metres.
    pub fn top(&self, pieces: &[Piece]) -> f32 {
        self.loose.iter().map(|at| pieces[*at].bounds().max.y).fold(self.top, f32::max)
    }

    /// The indices, in order, of the pieces that a sphere may meet as it goes `reach` metres along a unit direction.
    pub fn along(&self, start: Vec3, direction: Vec3, radius: f32, reach: f32) -> SmallVec<[usize; 16]> {
        let mut found = SmallVec::from_slice(&self.loose);
        if !self.in_tree.is_empty() {
            let end = start + direction * reach.min(f32::MAX);
            // Far from the origin, the box must be wider by what an `f32` loses.
            let margin = start.abs() * (4.0 * f32::EPSILON) + (radius + 1e-4);
            let swept = Aabb::new(start.min(end) - margin, start.max(end) + margin);
            found.extend(self.tree.intersect_aabb(&swept).map(|leaf| self.in_tree[leaf as usize]));
            found.sort_unstable();
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use crate::ground::{Ground, Placement, Shape};
    use glam::{DVec3, Vec2, Vec3, Vec4};

    #[test]
    fn each_of_many_pieces_is_found_also_after_one_is_added_or_moved() {
        let mut ground = Ground::default();
        let at = |x: f32| Placement { position: DVec3::X * f64::from(x), yaw: 0.0 };
        for index in 1..=40_u8 {
            let (x, height) = (3.0 * f32::from(index), f32::from(index));
            ground.add_at("box".into(), Vec4::ONE, Shape::block(Vec3::new(1.0, height, 1.0)), at(x)).unwrap();
            assert_eq!([ground.height(Vec2::X * x), ground.height(Vec2::X * (x + 1.0))], [height, 0.0]);
        }
        for x in [-5.0, -9.0] {
            ground.move_piece(6, at(x)).unwrap();
            assert_eq!([ground.height(Vec2::X * x), ground.height(Vec2::X * 21.0)], [7.0, 0.0]);
        }
        let (start, reach) = (Vec3::new(0.0, 20.5, 0.7), 100.0);
        assert!(ground.ray(start, Vec3::X, reach).is_none());
        assert_eq!(ground.sweep(start, Vec3::X, 0.3, reach).unwrap().piece, Some(20));
    }
}
