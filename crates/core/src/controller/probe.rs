//! What a controller asks of the ground: where its feet can stand, what is in its way, and where there is room.
//!
//! Positions are those of the feet, in the world. Nothing here has state.

use super::capsule::Capsule;
use crate::ground::{Ground, Piece};
use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use std::f64::consts::TAU;
use std::sync::Arc;

/// How far the axis can be past a ledge before the character falls, as a fraction of the radius.
const LEDGE_GRIP: f64 = 0.4;
/// Ground this many radii away on opposite sides carries it over a gap that is too narrow to fall through.
const STRADDLE: f64 = 2.0 - LEDGE_GRIP;
/// The directions in which ground and room are looked for, evenly spread.
const DIRECTIONS: usize = 8;
/// The most times that the capsule is pushed out of its deepest contact.
const MAX_PUSHES: usize = 8;

/// A capsule of some size and abilities in a scene's ground.
#[derive(Clone, Copy)]
pub(super) struct Probe<'a> {
    pub ground: &'a Ground,
    pub capsule: Capsule,
    /// The highest step, in metres.
    pub step_height: f64,
    /// The y of the steepest walkable slope's normal.
    pub min_normal_y: f64,
    /// The capsule passes through pieces that move.
    pub ignores_platforms: bool,
}

/// A point of the ground under the feet, or a little above them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Foothold<'a> {
    pub height: f64,
    pub normal: DVec3,
    pub surface: &'a Arc<str>,
    /// The index of the piece that it is on.
    pub piece: Option<usize>,
}

/// What the feet find at a position.
#[derive(Clone, Copy)]
pub(super) enum Underfoot<'a> {
    Walkable(Foothold<'a>),
    /// A slope that is too steep, or a step that is too high.
    Unwalkable(Foothold<'a>),
    Nothing,
}

impl Underfoot<'_> {
    /// Whether standing at `foothold` would leave the feet clear of this, to within `tolerance` metres.
    pub fn is_no_higher_than(&self, foothold: &Foothold, tolerance: f64) -> bool {
        match self {
            Self::Walkable(hit) | Self::Unwalkable(hit) => hit.height <= foothold.height + tolerance,
            Self::Nothing => true,
        }
    }
}

/// A horizontal vector from its x and z.
pub(super) fn level(vector: DVec2) -> DVec3 {
    DVec3::new(vector.x, 0.0, vector.y)
}

fn compass(index: usize) -> DVec3 {
    level(DVec2::from_angle(index as f64 * TAU / DIRECTIONS as f64))
}

impl<'a> Probe<'a> {
    pub fn pieces(&self) -> impl Iterator<Item = &'a Piece> + use<'a> {
        let ignores_platforms = self.ignores_platforms;
        self.ground.pieces.iter().filter(move |piece| !(ignores_platforms && piece.is_platform()))
    }

    /// Returns the pieces that the capsule could meet within `distance` metres of `feet`.
    pub fn pieces_near(&self, feet: DVec3, distance: f64) -> impl Iterator<Item = &'a Piece> + use<'a> {
        let reach = distance + 2.0 * self.capsule.radius;
        let (min, max) = (feet - reach, feet + DVec3::Y * self.capsule.high + reach);
        self.pieces().filter(move |piece| piece.is_within(min, max))
    }

    /// Casts a ray down from the height of the lower sphere's centre to `depth` metres below the feet.
    pub fn ray(&self, feet: DVec3, depth: f64) -> Option<Foothold<'a>> {
        let origin = (feet + DVec3::Y * self.capsule.low).as_vec3();
        let rounding = 2.0 * f32::EPSILON * origin.y.abs();
        let hit = self.ground.ray(origin, Vec3::NEG_Y, (self.capsule.low + depth) as f32 + rounding)?;
        let normal = hit.normal.as_dvec3();
        // Far from the origin the ray starts beside the feet, so the slope is followed back to them.
        let rise = (origin.as_dvec3() - feet).xz().dot(normal.xz()) / normal.y.max(0.1);
        let lowest = if self.ground.has_floor() { 0.0 } else { f64::NEG_INFINITY };
        Some(Foothold {
            height: (f64::from(hit.point.y) + rise).max(lowest),
            normal,
            surface: hit.surface,
            piece: hit.piece,
        })
    }

    /// Whether the ground under the axis is above the feet.
    pub fn is_sunk(&self, feet: DVec3) -> bool {
        let is_under_floor = self.ground.has_floor() && feet.y < 0.0;
        is_under_floor || self.ray(feet, 0.0).is_some_and(|hit| hit.height > feet.y + 1.5 * self.capsule.skin())
    }

    /// Finds the ground under the axis, as far as `depth` metres below the feet. `rise` is how far above them it may be.
    pub fn underfoot(&self, feet: DVec3, rise: f64, depth: f64) -> Underfoot<'a> {
        let Some(hit) = self.ray(feet, depth) else { return Underfoot::Nothing };
        if self.is_walkable(&hit, feet.y + rise) {
            return Underfoot::Walkable(hit);
        }
        // A steep face that ends within a step is a bevelled step.
        let (room, steepness) = (feet.y + self.step_height - hit.height, hit.normal.xz().length());
        if room > 0.0 && hit.normal.y < self.min_normal_y {
            let run = (room * hit.normal.y / steepness + self.capsule.skin()).min(self.capsule.radius);
            let uphill = feet - level(hit.normal.xz()) * (run / steepness);
            if self.walkable_at(uphill, 0.0).is_some_and(|top| top.height > hit.height) {
                return Underfoot::Walkable(Foothold { normal: DVec3::Y, ..hit });
            }
        }
        Underfoot::Unwalkable(hit)
    }

    /// Finds a ledge beside the axis that still holds the feet.
    pub fn ledge(&self, feet: DVec3, depth: f64) -> Option<Foothold<'a>> {
        let around = (0..DIRECTIONS).map(|index| feet + compass(index) * LEDGE_GRIP * self.capsule.radius);
        let highest = around.filter_map(|at| self.walkable_at(at, depth)).max_by(|a, b| a.height.total_cmp(&b.height));
        highest.map(|hit| Foothold { normal: DVec3::Y, ..hit })
    }

    /// Finds the lower side of a gap that the capsule spans.
    pub fn straddled(&self, feet: DVec3) -> Option<Foothold<'a>> {
        (0..DIRECTIONS / 2).find_map(|index| {
            let reach = compass(index) * STRADDLE * self.capsule.radius;
            let near = self.walkable_at(feet + reach, self.step_height)?;
            let far = self.walkable_at(feet - reach, self.step_height)?;
            Some(Foothold { normal: DVec3::Y, ..if near.height < far.height { near } else { far } })
        })
    }

    fn walkable_at(&self, feet: DVec3, depth: f64) -> Option<Foothold<'a>> {
        self.ray(feet, depth).filter(|hit| self.is_walkable(hit, feet.y + self.step_height))
    }

    fn is_walkable(&self, hit: &Foothold, highest: f64) -> bool {
        hit.normal.y >= self.min_normal_y - 1e-5 && hit.height <= highest + 0.1 * self.capsule.skin()
    }

    /// Sweeps the capsule through a host's terrain, as a stack of spheres. Returns the fraction of `offset` that is
    /// free, and the normal of what ends it.
    pub fn sweep_terrain(&self, feet: DVec3, offset: DVec3) -> Option<(f64, DVec3)> {
        if !self.ground.has_terrain() {
            return None;
        }
        let Capsule { radius, low, high } = self.capsule;
        let (direction, length, skin) = (offset.try_normalize()?, offset.length(), self.capsule.skin());
        let gaps = ((high - low) / (1.5 * radius)).ceil() as usize;
        let hits = (0..=gaps).filter_map(|index| {
            let center = feet + DVec3::Y * (low + (high - low) * index as f64 / gaps.max(1) as f64);
            self.ground.cast_at_terrain(center.as_vec3(), direction.as_vec3(), radius as f32, (length + skin) as f32)
        });
        let hit = hits.min_by(|a, b| a.distance.total_cmp(&b.distance))?;
        let normal = hit.normal.as_dvec3();
        let free = f64::from(hit.distance) - skin / (-normal.dot(direction)).max(0.1);
        Some(((free / length).clamp(0.0, 1.0), normal))
    }

    /// Pushes the capsule out of the pieces that it overlaps, and only sideways if `is_level`. Returns None if it
    /// does not fit.
    pub fn depenetrate(&self, mut feet: DVec3, is_level: bool) -> Option<DVec3> {
        let skin = self.capsule.skin();
        // Where the pushes do not settle, the first position that only eats into the skin will do.
        let mut squeezed = None;
        for _ in 0..MAX_PUSHES {
            let contacts = self.capsule.contacts(self.pieces(), feet, 0.8 * skin);
            let Some(deepest) = contacts.first() else { return Some(feet) };
            if deepest.gap >= 0.4 * skin {
                squeezed.get_or_insert(feet);
            }
            let direction = if is_level { deepest.normal.with_y(0.0) } else { deepest.normal };
            if direction.length_squared() < 1e-3 {
                break;
            }
            let push = direction * ((skin - deepest.gap) / direction.length_squared());
            feet += push.clamp_length_max(0.5 * self.capsule.radius);
        }
        squeezed
    }

    /// Returns the position that fits the capsule once it is out of what it overlaps, or None if it is inside a piece.
    pub fn fit(&self, feet: DVec3, is_level: bool) -> Option<DVec3> {
        let is_buried = |feet: DVec3| self.pieces().any(|piece| piece.contains(feet + DVec3::Y * self.capsule.low));
        if is_buried(feet) {
            return None;
        }
        let fitted = self.depenetrate(feet, is_level)?;
        // Feet that end up in the ground go on top of it, if there is room there.
        let surfaced = match self.ray(fitted, 0.0) {
            Some(ground) => self.depenetrate(fitted.with_y(ground.height), true).filter(|at| !self.is_sunk(*at))?,
            None => fitted,
        };
        (!is_buried(surfaced)).then_some(surfaced)
    }

    /// Returns where the capsule fits at `feet`, or else the nearest place that has room for it.
    pub fn room_near(&self, feet: DVec3, is_level: bool) -> DVec3 {
        self.fit(feet, is_level).unwrap_or_else(|| self.nearest_room(feet))
    }

    /// Searches outward and upward for the nearest position that has room. There is always room above the pieces.
    fn nearest_room(&self, feet: DVec3) -> DVec3 {
        let distances = std::iter::successors(Some(0.5 * self.capsule.radius), |distance| Some(distance * 1.2));
        let room_at = |distance: f64| {
            let above = self.fit(feet + DVec3::Y * distance, false).map(|above| {
                let top = self.ray(above, distance);
                top.and_then(|top| self.fit(above.with_y(top.height), true)).unwrap_or(above)
            });
            let beside = (0..DIRECTIONS).filter_map(|index| self.fit(feet + compass(index) * distance, true));
            above.into_iter().chain(beside).min_by(|a, b| a.distance(feet).total_cmp(&b.distance(feet)))
        };
        distances.take_while(|distance| *distance < 1e9).find_map(room_at).unwrap_or(feet)
    }
}
