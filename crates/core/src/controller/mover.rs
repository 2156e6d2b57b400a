//! Moves a capsule through the ground in one tick: along it, then up or down.
//!
//! Every move is cut into substeps of half a radius, and a substep that would end inside a piece is not taken. So the
//! capsule passes through nothing, however thin.

use super::barrier::{Barrier, Barriers, constrain};
use super::probe::{Foothold, Probe, Underfoot, level};
use glam::{DVec2, DVec3, Vec3Swizzles};

/// The most substeps in one move. Near a piece, what is left of a longer move is dropped.
const MAX_SUBSTEPS: usize = 256;
/// The most obstacles that one substep slides along.
const MAX_SLIDES: usize = 3;
/// How many times the way to unwalkable ground is halved.
const BISECTIONS: usize = 5;
/// The most radii by which a step down may push the capsule aside.
const MAX_SHOVE: f64 = 0.1;

/// How a move up or down ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum VerticalMove {
    Free,
    Landed,
    /// A ceiling stopped it, or it is caught between things that it can't stand on.
    Blocked,
}

/// A capsule on its way through one tick.
pub(super) struct Mover<'a> {
    pub probe: Probe<'a>,
    /// The feet in the world.
    pub position: DVec3,
    /// It follows the ground up and down as it goes.
    pub is_on_ground: bool,
    /// What it last stood on in this tick.
    pub foothold: Option<Foothold<'a>>,
    /// What limits its velocity: walls first, then other characters.
    pub barriers: Barriers,
    /// The normals of the walls that only a move can find: unwalkable ground, low ceilings and a host's terrain.
    pub felt_walls: Barriers,
    /// The metres that steps have lifted it by, beyond what slopes account for.
    pub stepped: f64,
}

/// Where a substep ends.
struct Arrival<'a> {
    position: DVec3,
    foothold: Option<Foothold<'a>>,
}

/// What stopped a substep.
struct Obstacle {
    normal: DVec2,
    /// The fraction of the substep that is free, where that is known.
    free: Option<f64>,
}

impl Obstacle {
    /// An obstacle to a move by `offset`. If its surface's `normal` does not oppose the move, it faces straight back.
    fn facing(normal: DVec3, offset: DVec2) -> Self {
        let back = -offset.normalize_or_zero();
        Self { normal: if normal.xz().dot(back) > 1e-6 { normal.xz().normalize() } else { back }, free: None }
    }
}

impl<'a> Mover<'a> {
    pub fn new(probe: Probe<'a>, position: DVec3, is_on_ground: bool) -> Self {
        let (barriers, felt_walls) = Default::default();
        Self { probe, position, is_on_ground, foothold: None, barriers, felt_walls, stepped: 0.0 }
    }

    /// Whether there is nothing but the floor within `distance` metres.
    pub fn is_in_the_open(&self, distance: f64) -> bool {
        !self.probe.ground.has_terrain() && self.probe.pieces_near(self.position, distance).next().is_none()
    }

    /// Makes a barrier of each wall that it touches, and of each of the last tick's felt walls that is still there.
    pub fn find_walls(&mut self, felt_before: &[Barrier]) {
        let skin = self.probe.capsule.skin();
        for contact in self.probe.capsule.contacts(self.probe.pieces(), self.position, 1.5 * skin) {
            if contact.normal.xz().length() > 0.05 {
                self.barriers.push(Barrier::wall(contact.normal.xz().normalize()));
            }
        }
        for wall in felt_before {
            if let Err(obstacle) = self.try_substep(wall.normal * (-3.0 * skin)) {
                self.feel_wall(obstacle.normal);
            }
        }
    }

    fn feel_wall(&mut self, normal: DVec2) {
        if self.felt_walls.iter().all(|wall| wall.normal.dot(normal) < 1.0 - 1e-9) {
            self.felt_walls.push(Barrier::wall(normal));
            self.barriers.insert(0, Barrier::wall(normal));
        }
    }

    /// Returns how many substeps a move of `distance` metres takes, and the fraction of the move in each.
    fn substeps(&self, distance: f64) -> (usize, f64) {
        let count = (distance / (0.5 * self.probe.capsule.radius)).ceil().max(1.0);
        ((count as usize).min(MAX_SUBSTEPS), 1.0 / count)
    }

    /// Moves horizontally at `velocity` for `seconds`, as far as the barriers and the ground allow.
    pub fn walk(&mut self, velocity: DVec2, seconds: f64) {
        let allowed = constrain(velocity, &self.barriers);
        let distance = allowed.length() * seconds;
        let is_on_floor = self.probe.ground.has_floor() && self.position.y == 0.0;
        if (is_on_floor || !self.is_on_ground) && self.is_in_the_open(distance) {
            self.position += level(allowed * seconds);
            return;
        }
        let (count, fraction) = self.substeps(distance);
        for _ in 0..count {
            self.slide(velocity, seconds * fraction);
        }
    }

    /// Takes one substep, and spends what an obstacle leaves of it in sliding along that obstacle.
    fn slide(&mut self, velocity: DVec2, mut seconds: f64) {
        for _ in 0..MAX_SLIDES {
            let offset = (constrain(velocity, &self.barriers) * seconds).clamp_length_max(self.probe.capsule.radius);
            let obstacle = match self.try_substep(offset) {
                Ok(arrival) => return self.arrive(arrival),
                Err(obstacle) => obstacle,
            };
            let free = obstacle.free.unwrap_or_else(|| self.free_fraction(offset));
            if let Ok(arrival) = self.try_substep(offset * free * 0.999) {
                self.arrive(arrival);
                seconds *= 1.0 - free;
            }
            if obstacle.normal == DVec2::ZERO {
                return;
            }
            self.feel_wall(obstacle.normal);
        }
    }

    fn free_fraction(&self, offset: DVec2) -> f64 {
        let (mut free, mut blocked) = (0.0, 1.0);
        for _ in 0..BISECTIONS {
            let middle = (free + blocked) / 2.0;
            if self.try_substep(offset * middle).is_ok() { free = middle } else { blocked = middle }
        }
        free
    }

    fn arrive(&mut self, Arrival { position, foothold }: Arrival<'a>) {
        if let Some(Foothold { normal, .. }) = foothold {
            let offset = position - self.position;
            self.stepped += offset.dot(normal) / normal.y;
            self.foothold = foothold;
        }
        self.is_on_ground &= foothold.is_some();
        self.position = position;
    }

    /// Finds where a substep by `offset` would end, or what is in its way.
    fn try_substep(&self, offset: DVec2) -> Result<Arrival<'a>, Obstacle> {
        let probe = &self.probe;
        let steepest_rise = offset.length() * (1.0 - probe.min_normal_y.powi(2)).sqrt() / probe.min_normal_y;
        let reach = probe.step_height.max(steepest_rise) + 0.1 * probe.capsule.skin();
        let underfoot = |at: DVec3| probe.underfoot(at, reach, if self.is_on_ground { reach } else { 0.0 });

        // The capsule goes up a step before it goes forward, so that it clears the next one.
        let target = self.position + level(offset);
        let at_target = underfoot(target);
        let height = if let Underfoot::Walkable(hit) = &at_target { hit.height.max(target.y) } else { target.y };
        let swept = self
            .sweep_at(height, offset)
            .or_else(|obstacle| if height > target.y { self.sweep_at(target.y, offset) } else { Err(obstacle) })?;

        let end = swept.with_y(target.y);
        let foothold = match if end == target { at_target } else { underfoot(end) } {
            Underfoot::Unwalkable(hit) if hit.height > end.y + probe.capsule.skin() => {
                return Err(Obstacle::facing(self.face_of(&hit, offset), offset));
            }
            Underfoot::Walkable(hit) if self.is_on_ground || hit.height > end.y => Some(hit),
            below if self.is_on_ground => {
                let is_above = |hit: &Foothold| below.is_no_higher_than(hit, probe.capsule.skin());
                probe.ledge(end, reach).filter(is_above).or_else(|| probe.straddled(end).filter(is_above))
            }
            _ => None,
        };
        let height = foothold.map_or(end.y, |hit| hit.height);
        if height == swept.y {
            return Ok(Arrival { position: swept, foothold });
        }
        let is_held_up = |at: &DVec3| {
            let there = probe.ray(*at, probe.capsule.skin());
            at.xz() == end.xz() || there.is_some_and(|there| there.height <= height + probe.capsule.skin())
        };
        let has_headroom = height < swept.y || probe.sweep_terrain(swept, DVec3::Y * (height - swept.y)).is_none();
        // Stepping down beside a higher piece would shove it sideways at once, whereas a fall slides it off the edge.
        let is_shoved = |at: DVec3| at.xz().distance(end.xz()) > offset.length() + MAX_SHOVE * probe.capsule.radius;
        match probe.depenetrate(end.with_y(height), true).filter(is_held_up) {
            Some(position) if height < swept.y && is_shoved(position) => {
                Ok(Arrival { position: swept, foothold: None })
            }
            Some(position) if has_headroom => Ok(Arrival { position, foothold }),
            // It spans a hollow that it can't go down into.
            _ if height < swept.y && swept.y == end.y => {
                Ok(Arrival { position: swept, foothold: foothold.map(|hit| Foothold { normal: DVec3::Y, ..hit }) })
            }
            _ => Err(Obstacle::facing(foothold.map_or(DVec3::ZERO, |hit| self.face_of(&hit, offset)), offset)),
        }
    }

    /// Sweeps the capsule by `offset`, with its feet at `height`. Returns where that leaves them.
    fn sweep_at(&self, height: f64, offset: DVec2) -> Result<DVec3, Obstacle> {
        let probe = &self.probe;
        let start = self.position.with_y(height);
        if let Some((free, normal)) = probe
            .sweep_terrain(self.position, start - self.position)
            .or_else(|| probe.sweep_terrain(start, level(offset)))
            && free < 1.0
        {
            return Err(Obstacle { free: Some(free), ..Obstacle::facing(normal, offset) });
        }
        let swept = start + probe.capsule.sweep(probe.pieces(), start, level(offset)).with_y(0.0);
        probe.depenetrate(swept, true).ok_or_else(|| Obstacle::facing(DVec3::ZERO, offset))
    }

    /// Returns the normal of the slope or the riser that leads up to `top`, for a move by `offset`.
    fn face_of(&self, top: &Foothold, offset: DVec2) -> DVec3 {
        if top.normal.y < self.probe.min_normal_y {
            return top.normal;
        }
        let origin = self.position.with_y((self.position.y + top.height) / 2.0).as_vec3();
        let direction = level(offset.normalize_or(DVec2::X)).as_vec3();
        let riser = self.probe.ground.ray(origin, direction, self.probe.capsule.radius as f32);
        riser.map_or(top.normal, |riser| riser.normal.as_dvec3())
    }

    /// Moves by `offset`, sliding along walls and ceilings, with no regard for the ground under the feet.
    pub fn shift(&mut self, offset: DVec3) {
        if self.is_in_the_open(offset.length()) {
            self.position += offset;
            return;
        }
        let (count, fraction) = self.substeps(offset.length());
        let probe = self.probe;
        for _ in 0..count {
            let mut offset = offset * fraction;
            for _ in 0..MAX_SLIDES {
                let (free, normal) = probe.sweep_terrain(self.position, offset).unwrap_or((1.0, DVec3::ZERO));
                let swept = self.position + probe.capsule.sweep(probe.pieces(), self.position, offset * free);
                self.position = probe.depenetrate(swept, false).unwrap_or(self.position);
                if free == 1.0 {
                    break;
                }
                offset = (offset * (1.0 - free)).reject_from_normalized(normal);
            }
        }
    }

    /// Moves up by `rise` metres, or down if that is negative.
    pub fn move_vertically(&mut self, rise: f64) -> VerticalMove {
        let start = self.position;
        let (count, fraction) = if self.is_in_the_open(rise.abs()) { (1, 1.0) } else { self.substeps(rise.abs()) };
        for _ in 0..count {
            let before = self.position;
            self.shift(DVec3::Y * rise * fraction);
            if rise <= 0.0 && self.meet_ground(before) {
                return VerticalMove::Landed;
            }
            // Sliding off a wall or a ceiling may have taken the feet sideways into the ground.
            if self.position.xz() != before.xz() && self.probe.is_sunk(self.position) {
                self.position = before;
            }
        }
        // A slide down the gentlest unwalkable slope makes the square of its sine of the way.
        let least = if rise > 0.0 { 0.3 } else { (0.5 * (1.0 - self.probe.min_normal_y.powi(2))).min(0.05) };
        let made = (self.position.y - start.y) / (rise * fraction * count as f64);
        if rise == 0.0 || made >= least {
            return VerticalMove::Free;
        }
        // What is wedged stays put, and does not creep along its crease.
        if rise < 0.0 {
            self.position = start;
        }
        VerticalMove::Blocked
    }

    /// Ends a substep down from `before`: lands on walkable ground that the feet have reached, and returns true, or
    /// slides down a steep slope.
    fn meet_ground(&mut self, before: DVec3) -> bool {
        let probe = self.probe;
        let from = self.position.with_y(before.y.max(self.position.y));
        let fall = from.y - self.position.y;
        let below = probe.underfoot(from, probe.capsule.low, fall);
        let (foothold, slope) = match below {
            Underfoot::Walkable(hit) => (Some(hit), None),
            Underfoot::Unwalkable(slope) => (probe.ledge(from, fall), Some(slope)),
            Underfoot::Nothing if self.is_in_the_open(fall) => (None, None),
            Underfoot::Nothing => (probe.ledge(from, fall), None),
        };
        if let Some(hit) = foothold
            && below.is_no_higher_than(&hit, probe.capsule.skin())
            && let Some(position) = probe.depenetrate(from.with_y(hit.height), true)
            && !probe.is_sunk(position)
        {
            self.stepped += (hit.height - before.y).max(0.0);
            self.position = position;
            self.foothold = foothold;
            self.is_on_ground = true;
            return true;
        }
        if let Some(ground) = slope.or(foothold) {
            let depth = (ground.height - self.position.y).clamp(0.0, fall);
            let end = self.position.y + depth * ground.normal.y.powi(2);
            self.position.y += depth;
            self.shift(level(ground.normal.xz()) * depth * ground.normal.y);
            let below = probe.ray(self.position, depth).map_or(end, |hit| hit.height.max(end));
            let fitted = probe.depenetrate(self.position.with_y(below), false);
            self.position = fitted.filter(|fitted| fitted.y <= before.y).unwrap_or(before);
        }
        false
    }

    /// Gets out of any piece that the capsule is in.
    pub fn make_room(&mut self) {
        self.position = self.probe.room_near(self.position, self.is_on_ground);
    }

    /// Starts from a position that a script chose: above the ground, out of any piece, and standing if it can.
    pub fn settle(&mut self) {
        let probe = self.probe;
        if probe.ground.has_floor() {
            self.position.y = self.position.y.max(0.0);
        } else if probe.ground.has_terrain()
            && probe.ray(self.position, f32::MAX.into()).is_none()
            && let Some(top) = probe.ground.highest_hit(self.position.xz().as_vec2())
        {
            self.position.y = top.point.y.into();
        }
        if let Some(hit) = probe.ray(self.position, 0.0) {
            self.position.y = hit.height;
        }
        self.make_room();
    }
}
