//! Keeps characters out of each other.
//!
//! Before anyone moves, each of two neighbours is given half of the gap between them to move into. No character then
//! reads another, so neither their order nor the threads change a result. Neighbours are found in a hashed grid for
//! each size of capsule, in time that is linear in their number.

use super::barrier::Barrier;
use super::{Controller, Footing};
use glam::{DVec2, DVec3, Vec3Swizzles};

/// The most neighbours that limit one character.
const MAX_NEIGHBORS: usize = 12;
/// The most characters that are looked at in one cell. Only a heap of overlapping ones has more.
const MAX_IN_CELL: usize = 96;
/// The radii a second at which each of two overlapping characters backs away.
const SEPARATION_SPEED: f64 = 4.0;
const NONE: u32 = u32::MAX;

/// A cell of the grid whose cells are 2 to the power of `level` metres wide.
#[derive(Clone, Copy, PartialEq)]
struct Cell {
    level: i32,
    x: i64,
    z: i64,
}

struct Member {
    character: usize,
    position: DVec3,
    radius: f64,
    height: f64,
    /// The metres from its axis that it could touch in this tick.
    reach: f64,
    cell: Cell,
    /// The next member in its bucket.
    next: u32,
}

/// Scratch memory for finding the neighbours in one tick.
#[derive(Default)]
pub struct Crowd {
    members: Vec<Member>,
    /// The first member of each bucket.
    buckets: Vec<u32>,
    /// The levels that have members.
    levels: Vec<i32>,
}

/// One character's limit from one neighbour.
pub struct Neighbor(Barrier);

impl Crowd {
    /// Forgets the last tick's members.
    pub fn clear(&mut self) {
        self.members.clear();
        self.levels.clear();
    }

    /// Adds the character of that index, if it is solid. `velocity` is in metres a second.
    pub fn add(&mut self, character: usize, controller: &Controller, position: DVec3, velocity: DVec3, dt: f64) {
        if !controller.state.is_solid || controller.state.footing == Footing::Suspended {
            return;
        }
        let (radius, height) = (controller.def.radius, controller.def.height);
        let speed = velocity.xz().length_squared().max(controller.request.velocity.length_squared()).sqrt();
        let reach = 1.25 * radius + 2.0 * speed * dt;
        // A cell is four reaches wide or more, so whatever a member can meet is in the four cells nearest to it.
        let level = exponent(4.0 * reach) + 1;
        if !self.levels.contains(&level) {
            self.levels.push(level);
        }
        let cell = Cell::at(position.xz() * power_of_two(-level), level);
        self.members.push(Member { character, position, radius, height, reach, cell, next: NONE });
    }

    /// Calls `limit` with a character's index for each of its neighbours.
    pub fn find_neighbors(&mut self, dt: f64, mut limit: impl FnMut(usize, Neighbor)) {
        self.buckets.clear();
        self.buckets.resize((2 * self.members.len()).next_power_of_two(), NONE);
        for (index, member) in self.members.iter_mut().enumerate() {
            let bucket = member.cell.bucket(self.buckets.len());
            member.next = std::mem::replace(&mut self.buckets[bucket], index as u32);
        }
        for member in &self.members {
            // Of each pair, the smaller finds the larger, or else the later finds the earlier.
            for &level in self.levels.iter().filter(|level| **level >= member.cell.level) {
                let first = Cell::at(member.position.xz() * power_of_two(-level) - 0.5, level);
                for (x, z) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
                    for other in self.members_of(Cell { level, x: first.x + x, z: first.z + z }) {
                        if (level > member.cell.level || other.character < member.character)
                            && let Some(barrier) = member.barrier_from(other, dt)
                        {
                            limit(member.character, Neighbor(barrier));
                            limit(other.character, Neighbor(Barrier { normal: -barrier.normal, ..barrier }));
                        }
                    }
                }
            }
        }
    }

    fn members_of(&self, cell: Cell) -> impl Iterator<Item = &Member> {
        let first = self.members.get(self.buckets[cell.bucket(self.buckets.len())] as usize);
        let bucket = std::iter::successors(first, |member| self.members.get(member.next as usize));
        bucket.take(MAX_IN_CELL).filter(move |member| member.cell == cell)
    }
}

impl Cell {
    /// `point` is measured in cells.
    fn at(point: DVec2, level: i32) -> Self {
        // The shift makes the cast round down, without a call of `floor`.
        let index = |cells: f64| (cells.clamp(-1e12, 1e12) + (1_u64 << 40) as f64) as i64;
        Self { level, x: index(point.x), z: index(point.y) }
    }

    /// `count` is a power of two. Cells that are side by side along x have buckets that are too.
    fn bucket(self, count: usize) -> usize {
        let row = (self.z as u64 ^ (self.level as u64) << 48).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40;
        row.wrapping_add(self.x as u64) as usize & (count - 1)
    }
}

/// The logarithm to base 2 of a positive number, rounded down.
fn exponent(number: f64) -> i32 {
    (number.to_bits() >> 52) as i32 - 1023
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl Member {
    fn barrier_from(&self, other: &Self, dt: f64) -> Option<Barrier> {
        let away = self.position - other.position;
        let is_near = away.xz().length_squared() < (self.reach + other.reach).powi(2);
        if !is_near || away.y >= other.height || -away.y >= self.height {
            return None;
        }
        // Characters on one spot part in a direction that their indices give.
        let arbitrary = || DVec2::from_angle(2.4 * self.character as f64 + other.character as f64);
        let gap = away.xz().length() - self.radius - other.radius;
        Some(Barrier {
            normal: away.xz().try_normalize().unwrap_or_else(arbitrary),
            max_approach: (0.5 * gap / dt).max(-SEPARATION_SPEED * self.radius.min(other.radius)),
        })
    }
}

impl Controller {
    /// Limits its next move by a neighbour. Only the nearest are kept.
    pub fn keep_clear_of(&mut self, Neighbor(barrier): Neighbor) {
        let neighbors = &mut self.state.neighbors;
        let index = neighbors.partition_point(|other| other.max_approach <= barrier.max_approach);
        if index < MAX_NEIGHBORS {
            neighbors.truncate(MAX_NEIGHBORS - 1);
            neighbors.insert(index, barrier);
        }
    }
}
