//! The pelvis: follows the slope of the ground without its steps, pitches a creature to it, and sinks to keep the
//! planted feet in reach. Positions are as in `ground`.

use super::ground::{LocalGround, Surface};
use super::path::BodyPath;
use crate::math::{Smoothed, shortest_arc, soft_limit};
use glam::{FloatExt, Quat, Vec2, Vec3A, Vec3Swizzles};

/// The half-life in seconds with which it follows the ground's height.
const TERRAIN_HALF_LIFE: f32 = 0.08;
/// The half-life in seconds with which it follows the ground's slope.
const SLOPE_HALF_LIFE: f32 = 0.05;
/// The half-life in seconds with which it sinks to keep a foot in reach.
const DROP_HALF_LIFE: f32 = 0.05;
/// The half-life in seconds with which every correction fades in the air.
pub(super) const AIRBORNE_HALF_LIFE: f32 = 0.06;
/// The half-life in seconds with which the knees straighten after a landing.
const LANDING_HALF_LIFE: f32 = 0.12;
/// The share of a fall's speed with which the pelvis goes on down as it lands.
const LANDING_GIVE: f32 = 0.6;
/// The most leg lengths that it then sinks by.
const DEEPEST_SQUAT: f32 = 0.22;
/// The ground is averaged over this many seconds of the path, ahead and behind.
const AVERAGING_TIME: f32 = 0.18;
/// The least and the most leg lengths that this comes to.
const AVERAGING_SPAN: [f32; 2] = [0.5, 1.2];
/// How many rays find the ground on each side of the body.
const RAYS: usize = 3;
/// A rise or a drop of more than this many leg lengths between two rays is a wall or a ledge, and no slope.
const CLIFF: f32 = 0.45;
/// On a slope of 1, a runner's hips are this many leg lengths lower, so that the downhill leg still reaches.
const SLOPE_CROUCH: f32 = 0.15;
/// The share of a sideways slope by which a creature's body rolls.
const ROLL: f32 = 0.5;

/// What the pelvis remembers from tick to tick.
#[derive(Clone, Debug, Default)]
pub(super) struct Pelvis {
    /// The smoothed height of the ground under the body.
    terrain: Smoothed<f32>,
    /// The smoothed slope of that ground, as in [`Surface`].
    slope: Smoothed<Vec2>,
    /// The same slope smoothed further, which a creature's body is tilted to.
    tilt: Smoothed<Vec2>,
    /// The metres by which it has sunk to keep the feet in reach.
    drop: Smoothed<f32>,
    /// The metres by which it has sunk in a landing.
    squat: Smoothed<f32>,
    /// The metres by which it is lower for running on a slope.
    crouch: Smoothed<f32>,
}

impl Pelvis {
    /// Starts at rest over the given ground.
    pub fn at(ground: Surface) -> Self {
        let slope = Smoothed::at(ground.slope);
        Self { terrain: Smoothed::at(ground.height), slope, tilt: slope, ..Self::default() }
    }

    /// Moves it up by `rise` metres.
    pub fn rebase(&mut self, rise: f32) {
        self.terrain.value += rise;
    }

    /// Returns the ground under the body, without its steps.
    pub fn ground(&self) -> Surface {
        Surface { height: self.terrain.value, slope: self.slope.value }
    }

    /// Fades its corrections for a body in the air.
    pub fn let_go(&mut self, path: &BodyPath) {
        self.terrain.follow(0.0, AIRBORNE_HALF_LIFE, path.dt);
        self.slope.follow(Vec2::ZERO, AIRBORNE_HALF_LIFE, path.dt);
        self.settle(0.0, path.dt);
    }

    /// Bends the knees under a landing at `speed` metres a second.
    pub fn land(&mut self, speed: f32) {
        self.squat.rate = LANDING_GIVE * speed;
    }

    /// Follows the ground along the body's path. `under` is the ground under the character's position, and `feet` the
    /// mean height of the ground under its feet, which is what a standing body rests on.
    pub fn follow(&mut self, ground: &LocalGround, under: Surface, feet: f32, facing: Vec2, path: &BodyPath) {
        let speed = path.velocity.length();
        let going = (speed / path.leg).min(1.0);
        let along_path = if ground.is_flat() {
            under
        } else {
            let direction = if going > 0.2 { path.velocity / speed } else { facing };
            let span = (AVERAGING_TIME * speed).clamp(AVERAGING_SPAN[0] * path.leg, AVERAGING_SPAN[1] * path.leg);
            average_ground(ground, under, direction * span / RAYS as f32, path.leg)
        };
        self.slope.follow(along_path.slope, SLOPE_HALF_LIFE, path.dt);
        self.terrain.value += self.slope.value.dot(path.velocity) * path.dt;
        self.terrain.follow(feet.lerp(along_path.height, going), TERRAIN_HALF_LIFE, path.dt);
        self.settle(
            if path.is_running { SLOPE_CROUCH * path.leg * self.slope.value.length().min(1.0) } else { 0.0 },
            path.dt,
        );
    }

    fn settle(&mut self, crouch: f32, dt: f32) {
        self.tilt.follow(self.slope.value, TERRAIN_HALF_LIFE, dt);
        self.squat.follow(0.0, LANDING_HALF_LIFE, dt);
        self.crouch.follow(crouch, LANDING_HALF_LIFE, dt);
    }

    /// Returns the metres by which it rises with the ground, before it sinks for any foot. `leg` is in metres.
    pub fn rise(&self, leg: f32) -> f32 {
        let deepest = DEEPEST_SQUAT * leg;
        let squat = soft_limit(self.squat.value, deepest);
        self.terrain.value - squat - self.crouch.value
    }

    /// Sinks toward the `depth` in metres that the feet need, and returns how far it has sunk.
    pub fn sink(&mut self, depth: f32, dt: f32) -> f32 {
        self.drop.follow(depth, DROP_HALF_LIFE, dt);
        self.drop.value
    }

    /// Returns the rotation that lays a creature along the slope.
    pub fn tilt(&self, facing: Vec2) -> Quat {
        if self.tilt.value == Vec2::ZERO {
            return Quat::IDENTITY;
        }
        let along = facing * self.tilt.value.dot(facing);
        let slope = along + (self.tilt.value - along) * ROLL;
        shortest_arc(Vec3A::Y, (-slope).extend(1.0).xzy().normalize().into())
    }
}

/// Fits a line to the ground at even steps ahead of the body and behind it. Across that line, the slope is the one
/// right under the body.
fn average_ground(ground: &LocalGround, under: Surface, step: Vec2, leg: f32) -> Surface {
    let (mut sum, mut moment, mut inertia) = (under.height, 0.0, 0.0);
    for side in [-1.0, 1.0] {
        let mut height = under.height;
        let mut is_open = true;
        for index in (1..=RAYS).map(|index| side * index as f32) {
            let found = if is_open { ground.find(step * index, height, CLIFF * leg) } else { None };
            is_open = found.is_some();
            height = found.map_or(height, |found| found.height);
            sum += height;
            moment += height * index;
            inertia += index * index;
        }
    }
    let along = step * moment / (inertia * step.length_squared());
    Surface { height: sum / (2 * RAYS + 1) as f32, slope: along + under.slope.reject_from(step) }
}
