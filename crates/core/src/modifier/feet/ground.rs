//! The ground as the feet see it: queries from a floating origin, and a smoothed plane under each foot.
//!
//! 10 km out, an f32 is good only to a millimetre, and a locked foot would shake by that. So "world space" throughout
//! `feet` is the real one, moved horizontally to a point of a grid near the character.

use super::leg::AnimatedLeg;
use super::lock::FootLock;
use crate::ground::{Ground, Hit};
use crate::math::{DampedSpring, Transform};
use crate::modifier;
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

/// Metres between the points that the origin can lie on.
const GRID: f64 = 32.0;

/// What the feet read of a modifier's context, from the floating origin.
pub(super) struct LocalContext<'a> {
    /// The floating origin, in real world space.
    pub origin: DVec3,
    pub root: Transform,
    pub ground: ShiftedGround<'a>,
    pub dt: f64,
    pub weight: f32,
    pub teleport_count: u32,
    pub clip_speed: &'a dyn Fn() -> f32,
}

impl<'a> LocalContext<'a> {
    pub fn new(world: &modifier::Context<'a>) -> Self {
        let &modifier::Context { position, root, ground, dt, weight, teleport_count, clip_speed, .. } = world;
        let origin = ((position / GRID).round() * GRID).with_y(0.0);
        let root = Transform { translation: (position - origin).as_vec3(), ..root };
        let ground = ShiftedGround { is_flat: ground.is_flat(), ground, origin: origin.as_vec3() };
        Self { origin, root, ground, dt, weight, teleport_count, clip_speed }
    }
}

/// Answers queries as [`Ground`] does, relative to the floating origin.
pub(super) struct ShiftedGround<'a> {
    /// The ground is one level plane, so a single ray finds all of it.
    pub is_flat: bool,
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

/// The half-life in seconds with which the plane's height follows the ground.
const HEIGHT_HALF_LIFE: f64 = 0.025;
/// The half-life in seconds with which its normal follows the ground.
const TILT_HALF_LIFE: f32 = 0.04;
/// Seconds ahead at which a moving foot looks for a step to clear.
const LOOK_AHEAD: f32 = 0.12;
/// Ground that is more than this many leg lengths above or below the body's is a wall or a drop, and a foot ignores it.
const MAX_STEP: f32 = 0.6;
/// The cosine of the steepest slope that a sole lies along.
const STEEPEST: f32 = 0.7;

/// The ground under one foot, as a plane that changes smoothly even where the ground does not.
#[derive(Clone, Debug)]
pub(super) struct GroundPlane {
    /// The plane's height under the ball of the foot, in world space.
    height: DampedSpring,
    pub normal: Vec3,
}

impl GroundPlane {
    pub fn at(foot: &AnimatedLeg, position: Vec2, cx: &LocalContext, leg: f32) -> Self {
        let body_ground = cx
            .ground
            .under(cx.root.translation, leg)
            .map_or(cx.root.translation.y, |hit| hit.point.y.max(cx.root.translation.y));
        let (height, normal) = probe(foot, position, Vec2::ZERO, body_ground, cx, leg);
        Self { height: DampedSpring::at(height.into()), normal }
    }

    pub fn height(&self) -> f32 {
        self.height.value as f32
    }

    /// Moves the plane toward the ground under the foot. `altitude` is the root's height above the ground, in metres.
    /// In the air, feet go with the root.
    pub fn follow(&mut self, foot: &AnimatedLeg, lock: &FootLock, altitude: f32, cx: &LocalContext, leg: f32) {
        let body_ground = cx.root.translation.y - altitude.min(0.0);
        let ahead = lock.velocity * LOOK_AHEAD * (1.0 - lock.bearing());
        let (height, normal) = if altitude > super::AIRBORNE * leg {
            (body_ground, Vec3::Y)
        } else {
            probe(foot, lock.position, ahead, body_ground, cx, leg)
        };
        // A slope is followed exactly, so that only its changes are smoothed.
        self.height.value -= f64::from(self.normal.xz().dot(lock.velocity) / self.normal.y) * cx.dt;
        self.height.follow(height.into(), HEIGHT_HALF_LIFE, cx.dt);
        self.normal = normal.lerp(self.normal, (-cx.dt as f32 / TILT_HALF_LIFE).exp2()).normalize();
    }
}

/// Casts rays to find the plane on which a flat foot would rest. Returns its height under the ball, and its normal.
/// `body_ground` is the height of the ground under the body.
fn probe(
    foot: &AnimatedLeg,
    position: Vec2,
    ahead: Vec2,
    body_ground: f32,
    cx: &LocalContext,
    leg: f32,
) -> (f32, Vec3) {
    let under = |offset: Vec2| {
        cx.ground.ray((position + offset).extend(body_ground + MAX_STEP * leg).xzy(), Vec3::NEG_Y, 2.0 * MAX_STEP * leg)
    };
    let ball = under(Vec2::ZERO);
    let normal = ball.map(|hit| hit.normal).filter(|normal| normal.y > STEEPEST).unwrap_or(Vec3::Y);
    let [heel, tip] = foot.footprint;
    let mut height = ball.map(|hit| hit.point.y);
    if !cx.ground.is_flat {
        let offsets = [Some(heel), Some(tip), (ahead != Vec2::ZERO).then_some(tip + ahead)];
        let on_plane = |offset: Vec2| Some(under(offset)?.point.y + normal.xz().dot(offset) / normal.y);
        height = height.into_iter().chain(offsets.into_iter().flatten().filter_map(on_plane)).reduce(f32::max);
    }
    (height.unwrap_or(body_ground), normal)
}
