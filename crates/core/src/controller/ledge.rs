//! Finds the wall or the ledge in front of a capsule, and the places that a vault or a mantle takes it through.

use super::Controller;
use super::capsule::Capsule;
use super::probe::{Probe, level};
use crate::ground::{Ground, WALL_NORMAL_Y};
use crate::math::Portable;
use glam::{DVec2, DVec3};
use std::sync::Arc;

/// The most rays, one above another, that look for a face.
const MAX_RAYS: f64 = 64.0;
/// The most radians between two directions of a search that is spread.
const FAN_STEP: f64 = 0.35;
/// How far the top is sampled behind a face, and a face below its top, in radii.
const INSET: f64 = 0.07;
/// The top is followed back for at most this many capsule heights.
const MAX_DEPTH: f64 = 2.0;
/// The feet stand this many radii clear of a face, and this many onto a top.
const CLEARANCE: f64 = 1.15;
/// A vault lands this many radii past the far face.
const LANDING: f64 = 2.0;
/// How many times the way to the far edge is halved.
const BISECTIONS: usize = 6;

/// A steep face in front of a character. Positions are in the world.
#[derive(Clone, Debug)]
pub struct Wall {
    /// The point that was met.
    pub position: DVec3,
    /// The level unit vector that points out of it.
    pub normal: DVec3,
    /// The metres from the character's axis to it.
    pub distance: f64,
    /// The name of its surface.
    pub surface: Arc<str>,
}

/// The top edge of a wall that a capsule has room to get over. Positions are in the world.
#[derive(Clone, Debug)]
pub struct Ledge {
    /// The wall, whose position is on the edge, with a radius of edge to each side.
    pub edge: Wall,
    /// The metres from the character's feet up to the edge.
    pub height: f64,
    /// The metres from the edge to where the top ends, up to twice the capsule's height.
    pub depth: f64,
    /// Where the feet are when the capsule stands against the wall.
    pub start: DVec3,
    /// Where they are when it stands on top.
    pub top: DVec3,
    /// Where they are once it has dropped off the far side, if there is ground and room for that.
    pub landing: Option<DVec3>,
}

impl Wall {
    /// Returns the yaw in degrees of a character that faces it.
    pub fn yaw(&self) -> f64 {
        (-self.normal.x).portable_atan2(-self.normal.z).to_degrees()
    }
}

/// Where a character looks for a wall or a ledge.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    /// Its feet in the world.
    pub feet: DVec3,
    /// The unit direction to look in, along the world's x and z.
    pub direction: DVec2,
    /// The radians to each side of that direction in which it also looks.
    pub spread: f64,
    /// The most metres from its axis.
    pub distance: f64,
    /// The least and the most metres above its feet.
    pub heights: [f64; 2],
}

impl Controller {
    /// Finds the nearest wall along a search.
    pub fn find_wall(&self, search: Search, ground: &Ground) -> Option<Wall> {
        self.query_probe(ground).wall(search)
    }

    /// Finds the edge of the nearest wall along a search, if it is within the search's heights and can be got over.
    pub fn find_ledge(&self, search: Search, ground: &Ground) -> Option<Ledge> {
        self.query_probe(ground).climbable_ledge(search)
    }

    /// Returns the nearest position to `feet` at which the capsule is clear of the ground's pieces.
    pub fn room_near(&self, feet: DVec3, ground: &Ground) -> DVec3 {
        self.query_probe(ground).room_near(feet, true)
    }

    fn query_probe<'a>(&self, ground: &'a Ground) -> Probe<'a> {
        let (def, min_normal_y) = (&self.def, std::f64::consts::FRAC_1_SQRT_2);
        let capsule = Capsule::new(def.radius, def.height, def.step_height, min_normal_y);
        Probe { ground, capsule, step_height: def.step_height, min_normal_y, ignores_platforms: false }
    }
}

impl Probe<'_> {
    fn face(&self, from: DVec3, direction: DVec3, reach: f64) -> Option<Wall> {
        let hit = self.ground.ray(from.as_vec3(), direction.as_vec3(), reach as f32)?;
        let (normal, distance) = (hit.normal.as_dvec3(), f64::from(hit.distance));
        (normal.y.abs() <= WALL_NORMAL_Y.into()).then(|| Wall {
            position: from + direction * distance,
            normal: normal.with_y(0.0).normalize(),
            distance,
            surface: hit.surface.clone(),
        })
    }

    fn wall(&self, Search { feet, direction, spread, distance, heights: [low, high] }: Search) -> Option<Wall> {
        let low = low - INSET * self.capsule.radius;
        let gaps = ((high - low) / (0.5 * self.capsule.radius)).ceil().clamp(1.0, MAX_RAYS);
        let heights = (0..=gaps as usize).map(|index| low + (high - low) * index as f64 / gaps);
        let fan = (spread / FAN_STEP).ceil();
        let faces = (-fan as i32..=fan as i32).flat_map(|step| {
            let (sine, cosine) = (spread * f64::from(step) / fan.max(1.0)).portable_sin_cos();
            let direction = level(DVec2::new(cosine, sine).rotate(direction));
            heights.clone().filter_map(move |height| self.face(feet + DVec3::Y * height, direction, distance))
        });
        faces.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }

    /// Returns the height of walkable ground at most `depth` metres below a point.
    fn top_below(&self, point: DVec3, depth: f64) -> Option<f64> {
        let hit = self.ground.ray(point.as_vec3(), glam::Vec3::NEG_Y, depth as f32)?;
        (f64::from(hit.normal.y) >= self.min_normal_y).then(|| hit.point.y.into())
    }

    /// Returns the height of the top near a point, if it is within a step of that point's.
    fn top_near(&self, point: DVec3) -> Option<f64> {
        self.top_below(point + DVec3::Y * self.step_height, 2.0 * self.step_height)
    }

    fn has_room(&self, feet: DVec3) -> bool {
        self.fit(feet, true).is_some_and(|fitted| fitted.distance(feet) < 0.25 * self.capsule.radius)
    }

    /// Whether nothing is in the way of the capsule's two spheres as the feet go from one point to another.
    fn is_clear(&self, from: DVec3, to: DVec3) -> bool {
        let (direction, length) = (to - from).as_vec3().normalize_and_length();
        let Capsule { radius, low, high } = self.capsule;
        let is_free = |height: f64| {
            self.ground.sweep((from + DVec3::Y * height).as_vec3(), direction, 0.9 * radius as f32, length).is_none()
        };
        length == 0.0 || [low, low.midpoint(high), high].into_iter().all(is_free)
    }

    fn climbable_ledge(&self, search: Search) -> Option<Ledge> {
        let (radius, feet, [low, high]) = (self.capsule.radius, search.feet, search.heights);
        let (wall, inset) = (self.wall(search)?, INSET * radius);
        let normal = wall.normal;
        let behind = (wall.position - normal * inset).with_y(feet.y + high + inset);
        let height = self.top_below(behind, high - low + 2.0 * inset)?;
        // The face may lean, so it is found again just under the top.
        let face = self.face(behind.with_y(height - inset) + normal * radius, -normal, 2.0 * radius)?;
        let position = self.with_room_for_hands(face.position.with_y(height), normal)?;
        let (depth, far_height) = self.depth_of(position, normal);
        let start = (position + normal * CLEARANCE * radius).with_y(feet.y);
        // A flight of stairs has edges at any height, but none stands that high over the ground before it.
        let start = start.with_y(self.top_near(start).filter(|before| height - before > low - inset)?);
        let top = position - normal * (CLEARANCE * radius).min(depth / 2.0);
        let top = top.with_y(self.top_near(top)?);
        let above = start.with_y(top.y);
        let is_open = self.is_clear(feet, start) && self.is_clear(start, above) && self.is_clear(above, top);
        if !is_open || !self.has_room(start) || !self.has_room(top) {
            return None;
        }
        let beyond = (position - normal * (depth + LANDING * radius)).with_y(far_height);
        let floor =
            self.top_below(beyond, height - feet.y + high).filter(|floor| *floor < far_height - self.step_height);
        let can_land =
            |landing: &DVec3| self.has_room(*landing) && self.is_clear(top, beyond) && self.is_clear(beyond, *landing);
        Some(Ledge {
            edge: Wall { position, distance: (feet - position).dot(normal), ..wall },
            height: height - feet.y,
            depth,
            start,
            top,
            landing: floor.map(|floor| beyond.with_y(floor)).filter(can_land),
        })
    }

    /// Moves a point along its edge, by at most a radius, until there is a radius of edge on both sides of it.
    fn with_room_for_hands(&self, point: DVec3, normal: DVec3) -> Option<DVec3> {
        let radius = self.capsule.radius;
        let side = normal.cross(DVec3::Y) * radius;
        let is_edge = |at: DVec3| {
            self.top_near(at - normal * INSET * radius).is_some_and(|top| (top - point.y).abs() < 0.25 * radius)
        };
        let shifted = [0.0, 0.25, -0.25, 0.5, -0.5, 0.75, -0.75, 1.0, -1.0].map(|share| point + side * share);
        shifted.into_iter().find(|at| is_edge(*at + side) && is_edge(*at - side))
    }

    /// Follows the top back from a point on its edge. Returns how many metres it goes on for, and its height there.
    fn depth_of(&self, edge: DVec3, normal: DVec3) -> (f64, f64) {
        let (stride, most) = (0.5 * self.capsule.radius, MAX_DEPTH * (self.capsule.high + self.capsule.radius));
        let top_at = |depth: f64, height: f64| {
            let top = self.top_near((edge - normal * depth).with_y(height));
            top.filter(|top| (top - height).abs() < stride)
        };
        let (mut depth, mut height) = (0.0, edge.y);
        while let Some(top) = top_at(depth + stride, height) {
            (depth, height) = (depth + stride, top);
            if depth >= most {
                return (most, height);
            }
        }
        let mut gap = stride;
        for _ in 0..BISECTIONS {
            gap /= 2.0;
            depth += top_at(depth + gap, height).map_or(0.0, |_| gap);
        }
        (depth + gap / 2.0, height)
    }
}
