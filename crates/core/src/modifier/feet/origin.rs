//! A floating origin for the feet. 10 km out, an f32 is good to a millimetre, and a locked foot would shake by that.
//! So "the world" in this module is the real one, moved along the ground to a point of a grid near the character.

use crate::ground::{Ground, Hit, Piece};
use crate::math::Transform;
use crate::modifier;
use glam::{DVec3, Vec3};

/// Metres between the points that the origin can lie on.
const GRID: f64 = 32.0;

/// What the feet read of a modifier's context, from the floating origin.
pub(super) struct Context<'a> {
    /// In the real world.
    pub origin: DVec3,
    pub root: Transform,
    pub ground: ShiftedGround<'a>,
    pub dt: f64,
    pub weight: f32,
    pub cuts: u32,
    pub clip_speed: &'a dyn Fn() -> f32,
}

impl<'a> Context<'a> {
    pub fn new(world: &modifier::Context<'a>) -> Self {
        let &modifier::Context { position, root, ground, dt, weight, teleport_count: cuts, clip_speed, .. } = world;
        let origin = ((position / GRID).round() * GRID).with_y(0.0);
        let root = Transform { translation: (position - origin).as_vec3(), ..root };
        let ground = ShiftedGround { pieces: &ground.pieces, ground, origin: origin.as_vec3() };
        Self { origin, root, ground, dt, weight, cuts, clip_speed }
    }
}

/// Answers as [`Ground`] does.
pub(super) struct ShiftedGround<'a> {
    pub pieces: &'a [Piece],
    ground: &'a Ground,
    origin: Vec3,
}

impl<'a> ShiftedGround<'a> {
    pub fn ray(&self, from: Vec3, direction: Vec3, reach: f32) -> Option<Hit<'a>> {
        self.ground.ray(from + self.origin, direction, reach).map(|hit| self.shifted(hit))
    }

    pub fn under(&self, point: Vec3, depth: f32) -> Option<Hit<'a>> {
        self.ground.under(point + self.origin, depth).map(|hit| self.shifted(hit))
    }

    fn shifted(&self, hit: Hit<'a>) -> Hit<'a> {
        Hit { point: hit.point - self.origin, ..hit }
    }
}
