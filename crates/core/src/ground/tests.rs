//! Rays and sweeps against the floor, pieces and a host's terrain.

use super::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// A host's terrain made of one plane, with a round hole about the y axis.
pub(crate) struct Hillside {
    /// The plane's y at the origin.
    pub height: f32,
    /// Its rise for each metre along +X.
    pub slope: f32,
    pub hole_radius: f32,
}

impl Hillside {
    pub fn ground(height: f32, slope: f32, hole_radius: f32) -> Ground {
        Ground::on(Arc::new(Self { height, slope, hole_radius }))
    }
}

impl Terrain for Hillside {
    fn ray(&self, origin: [f32; 3], direction: [f32; 3], max_distance: f32) -> Option<TerrainHit<'_>> {
        let (origin, direction) = (Vec3::from(origin), Vec3::from(direction));
        let normal = Vec3::new(-self.slope, 1.0, 0.0);
        let distance = (self.height - origin.dot(normal)) / direction.dot(normal);
        let point = origin + direction * distance;
        let is_hit = (0.0..=max_distance).contains(&distance) && point.with_y(0.0).length() >= self.hole_radius;
        is_hit.then_some(TerrainHit { distance, normal: normal.into(), surface: "grass" })
    }
}

/// A host's terrain that answers with the triangles of another ground.
pub(crate) struct Meshes(pub Ground);

impl Terrain for Meshes {
    fn ray(&self, origin: [f32; 3], direction: [f32; 3], max_distance: f32) -> Option<TerrainHit<'_>> {
        let hit = self.0.ray(origin.into(), direction.into(), max_distance)?;
        Some(TerrainHit { distance: hit.distance, normal: hit.normal.into(), surface: hit.surface })
    }
}

/// A host's terrain with bugs, which goes through every mix of bad distances and normals.
#[derive(Default)]
pub(crate) struct Nonsense(AtomicUsize);

impl Terrain for Nonsense {
    fn ray(&self, origin: [f32; 3], direction: [f32; 3], max_distance: f32) -> Option<TerrainHit<'_>> {
        assert!(origin.iter().chain(&direction).all(|number| number.is_finite()));
        assert!((0.0..=MAX_CAST_DISTANCE).contains(&max_distance));
        let count = self.0.fetch_add(1, Ordering::Relaxed);
        let distances = [f32::NAN, -1.0, f32::INFINITY, 0.0, 0.3, max_distance, f32::MAX];
        let normals = [[f32::NAN; 3], [0.0; 3], [f32::MAX; 3], [1.0, 0.0, 0.0], [0.0, -5.0, 0.0]];
        Some(TerrainHit { distance: distances[count % 7], normal: normals[count % 5], surface: "" })
    }
}

/// Adds a stone block that stands on `base`.
pub(crate) fn with_block(mut ground: Ground, size: Vec3, base: Vec3) -> Ground {
    ground.add("stone".into(), Vec4::ONE, Shape::block(size), Affine3A::from_translation(base)).unwrap();
    ground
}

#[track_caller]
fn assert_hit(hit: Option<Hit>, surface: &str, distance: f32, point: Vec3, normal: Vec3) {
    let hit = hit.expect("a hit");
    assert_eq!(&**hit.surface, surface);
    assert!((hit.distance - distance).abs() < 2e-3, "{hit:?}");
    assert!(hit.point.abs_diff_eq(point, 2e-3) && hit.normal.abs_diff_eq(normal, 2e-3), "{hit:?}");
}

#[test]
fn a_ray_finds_the_nearest_of_the_floor_and_the_pieces() {
    let ground = with_block(Ground::default(), Vec3::ONE, Vec3::X * 3.0);
    assert_hit(ground.ray(Vec3::Y * 2.0, Vec3::NEG_Y, 5.0), "floor", 2.0, Vec3::ZERO, Vec3::Y);
    assert_hit(ground.under(Vec3::new(3.0, 2.0, 0.1), 0.0), "stone", 1.0, Vec3::new(3.0, 1.0, 0.1), Vec3::Y);
    assert_hit(ground.ray(Vec3::Y * 0.4, Vec3::X, 5.0), "stone", 2.5, Vec3::new(2.5, 0.4, 0.0), Vec3::NEG_X);
    assert!(ground.ray(Vec3::Y * 2.0, Vec3::NEG_Y, 1.9).is_none());
    assert!(ground.ray(Vec3::Y * 2.0, Vec3::Y, 100.0).is_none());
    assert_eq!([ground.height(Vec2::new(3.0, 0.1)), ground.height(Vec2::ZERO)], [1.0, 0.0]);
}

#[test]
fn a_sphere_stops_a_radius_short_of_faces_and_edges() {
    let ground = with_block(Ground::default(), Vec3::ONE, Vec3::X * 3.0);
    assert_hit(ground.sweep(Vec3::Y * 2.0, Vec3::NEG_Y, 0.5, 5.0), "floor", 1.5, Vec3::ZERO, Vec3::Y);
    assert_hit(ground.sweep(Vec3::Y * 0.5, Vec3::X, 0.25, 5.0), "stone", 2.25, Vec3::new(2.5, 0.5, 0.0), Vec3::NEG_X);
    let edge = Vec3::new(2.5, 1.0, 0.0);
    assert_hit(ground.sweep(Vec3::Y * 1.3, Vec3::X, 0.5, 5.0), "stone", 2.1, edge, Vec3::new(-0.8, 0.6, 0.0));
    assert!(ground.sweep(Vec3::Y * 1.6, Vec3::X, 0.5, 5.0).is_none());
    assert!(ground.sweep(Vec3::Y * 0.5, Vec3::X, 0.25, 2.2).is_none());
    assert!(ground.sweep(Vec3::NAN, Vec3::X, 0.25, 5.0).is_none());
}

#[test]
fn a_sphere_that_overlaps_can_leave_but_not_go_further_in() {
    let block = with_block(Hillside::ground(-9.0, 0.0, 0.0), Vec3::new(4.0, 1.0, 4.0), Vec3::NEG_Y);
    for ground in [Ground::default(), Hillside::ground(0.0, 0.0, 0.0), block] {
        let center = Vec3::new(0.7, 0.4, -0.2);
        assert_eq!(ground.sweep(center, Vec3::NEG_Y, 0.5, 1.0).unwrap().distance, 0.0);
        assert!(ground.sweep(center, Vec3::Y, 0.5, 1.0).is_none());
    }
}

#[test]
fn a_terrain_replaces_the_floor_and_lies_under_the_pieces() {
    let ground = with_block(Hillside::ground(-5.0, 0.0, 1.0), Vec3::ONE, Vec3::new(3.0, -5.0, 0.0));
    assert_hit(ground.under(Vec3::new(2.0, 1.0, 0.0), 0.0), "grass", 6.0, Vec3::new(2.0, -5.0, 0.0), Vec3::Y);
    assert_hit(ground.under(Vec3::new(3.0, 1.0, 0.1), 0.0), "stone", 5.0, Vec3::new(3.0, -4.0, 0.1), Vec3::Y);
    assert!(ground.under(Vec3::Y, 0.0).is_none());
    assert!((ground.height(Vec2::new(3.0, 0.1)) + 4.0).abs() < 1e-6);
    assert_eq!(ground.height(Vec2::ZERO), 0.0);
    assert_eq!(ground.emptied().height(Vec2::new(3.0, 0.1)), -5.0);
    assert!((Hillside::ground(120.123, 0.0, 0.0).height(Vec2::ONE) - 120.123).abs() < 1e-5);
}

#[test]
fn the_default_sweep_is_exact_against_a_plane() {
    let ground = Hillside::ground(-3.0, 0.5, 0.0);
    let normal = Vec3::new(-0.5, 1.0, 0.0).normalize();
    for direction in [Vec3::NEG_Y, Vec3::X, Vec3::new(1.0, -0.3, 2.0).normalize()] {
        let distance = (3.0 * normal.y - 0.4) / -direction.dot(normal);
        let contact = direction * distance - normal * 0.4;
        assert_hit(ground.sweep(Vec3::ZERO, direction, 0.4, distance + 0.01), "grass", distance, contact, normal);
        assert!(ground.sweep(Vec3::ZERO, direction, 0.4, distance - 0.01).is_none());
    }
}

#[test]
fn the_default_sweep_meets_an_edge_that_its_centre_clears() {
    let ground = Ground::on(Arc::new(Meshes(with_block(Ground::default(), Vec3::ONE, Vec3::X * 3.0))));
    let hit = ground.sweep(Vec3::Y * 1.2, Vec3::X, 0.5, 5.0).unwrap();
    let exact = 2.5 - (0.5f32.powi(2) - 0.2f32.powi(2)).sqrt();
    assert!((exact..exact + 0.05).contains(&hit.distance), "{hit:?}");
}

#[test]
fn nonsense_from_a_terrain_is_a_miss_or_a_sound_hit() {
    let ground = Ground::on(Arc::new(Nonsense::default()));
    for _ in 0..35 {
        let hits = [ground.under(Vec3::Y, 0.0), ground.sweep(Vec3::Y, Vec3::NEG_Y, 0.5, f32::INFINITY)];
        for hit in hits.into_iter().flatten() {
            assert!(hit.point.is_finite() && hit.normal.is_normalized() && hit.normal.y >= 0.0, "{hit:?}");
            assert_eq!(&**hit.surface, "floor");
        }
        assert!(ground.height(Vec2::ZERO).is_finite());
        assert!(ground.under(Vec3::NAN, 0.0).is_none());
    }
}
