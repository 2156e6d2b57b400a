//! A floating origin for the feet. 10 km out, an f32 is good to a millimetre, and a locked foot would shake by that.
//! So "the world" in this module is the real one, moved along the ground to a point of a grid near the character.

use super::leg::Animated;
use super::lock::Stepper;
use crate::ground::{Ground, Hit, Piece};
use crate::math::{Damped, Transform};
use crate::modifier;
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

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

/// Half-lives, in seconds.
const RISE: f64 = 0.025;
const TILT: f32 = 0.04;
/// Seconds ahead at which a moving foot looks for a step to clear.
const LOOK_AHEAD: f32 = 0.12;
/// Leg lengths above or below the body's own ground past which a foot is at a wall or over a drop, and ignores it.
const STEP: f32 = 0.6;
/// The cosine of the steepest slope that a sole lies along.
const STEEPEST: f32 = 0.7;

#[derive(Clone, Debug)]
pub(super) struct Tread {
    /// In the world, under the ball.
    height: Damped,
    pub normal: Vec3,
}

impl Tread {
    pub fn at(foot: &Animated, spot: Vec2, cx: &Context, leg: f32) -> Self {
        let own = cx
            .ground
            .under(cx.root.translation, leg)
            .map_or(cx.root.translation.y, |hit| hit.point.y.max(cx.root.translation.y));
        let (height, normal) = probe(foot, spot, Vec2::ZERO, own, cx, leg);
        Self { height: Damped::at(height.into()), normal }
    }

    pub fn height(&self) -> f32 {
        self.height.value as f32
    }

    /// `altitude` is the root's height above the ground under it. In the air, feet go with the root.
    pub fn follow(&mut self, foot: &Animated, stepper: &Stepper, altitude: f32, cx: &Context, leg: f32) {
        let own = cx.root.translation.y - altitude.min(0.0);
        let ahead = stepper.velocity * LOOK_AHEAD * (1.0 - stepper.bearing());
        let (height, normal) = match altitude > super::AIRBORNE * leg {
            true => (own, Vec3::Y),
            false => probe(foot, stepper.spot, ahead, own, cx, leg),
        };
        // A slope is followed exactly, so that only its changes are smoothed.
        self.height.value -= f64::from(self.normal.xz().dot(stepper.velocity) / self.normal.y) * cx.dt;
        self.height.follow(height.into(), RISE, cx.dt);
        self.normal = normal.lerp(self.normal, (-cx.dt as f32 / TILT).exp2()).normalize();
    }
}

/// The plane on which a flat foot would rest, by its height under the ball. `own` is the height of the body's ground.
fn probe(foot: &Animated, spot: Vec2, ahead: Vec2, own: f32, cx: &Context, leg: f32) -> (f32, Vec3) {
    let under =
        |offset: Vec2| cx.ground.ray((spot + offset).extend(own + STEP * leg).xzy(), Vec3::NEG_Y, 2.0 * STEP * leg);
    let ball = under(Vec2::ZERO);
    let normal = ball.map(|hit| hit.normal).filter(|normal| normal.y > STEEPEST).unwrap_or(Vec3::Y);
    let [heel, tip] = foot.footprint;
    let others = [heel, tip].into_iter().chain((ahead != Vec2::ZERO).then_some(tip + ahead));
    let on_plane = |offset: Vec2| Some(under(offset)?.point.y + normal.xz().dot(offset) / normal.y);
    let others = others.filter(|_| !cx.ground.pieces.is_empty()).filter_map(on_plane);
    (ball.map(|hit| hit.point.y).into_iter().chain(others).reduce(f32::max).unwrap_or(own), normal)
}
