//! The play camera: it orbits and follows a character on a boom that walls shorten.
//!
//! It is turned only by [`Keys`], so a recording replays it. Everything is in world space, in metres and degrees.

use super::{Character, Keys, Viewpoint};
use crate::ground::Ground;
use crate::math::{DampedSpring, Ease, Portable};
use glam::{DVec3, Vec3};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The degrees above the horizontal that the camera can stand at. At 90 its yaw would be lost.
pub const PITCHES: RangeInclusive<f64> = -40.0..=80.0;
/// The default boom, in multiples of the character's longest side.
const DISTANCE: f64 = 2.4;
/// The default height of the pivot, as a fraction of the character's.
const HEIGHT: f64 = 0.75;
/// The most times that zooming can double or halve the boom.
const MAX_ZOOM: f64 = 2.0;
/// How many times slower height is followed than position over the ground, which smooths stairs and jumps.
const HEIGHT_DAMPING: f64 = 2.5;
/// The lag at which following stiffens to keep the character in the picture, in half heights of the picture.
const MAX_LAG: f64 = 0.5;
/// The half-life in seconds with which the boom settles to the room that it has.
const BOOM_HALF_LIFE: f64 = 0.25;
/// The fraction of the way to a wall at which the boom settles. The rest takes up bumps, such as stairs behind it.
const SLACK: f64 = 0.85;
/// The radius of the sphere that keeps the camera off walls, as a fraction of the character's height.
const RADIUS: f32 = 0.12;
/// With a boom shorter than this many of the character's heights, the camera rises, so that it is never in the head.
const CRAMPED: f32 = 0.9;
/// With no boom at all, it is this many of the character's heights above the ground.
const OVERHEAD: f32 = 1.8;
/// From there it looks at a point this many heights ahead of the pivot.
const LOOK_PAST: f32 = 0.25;

/// What a script asks of the play camera.
#[derive(Clone, Debug, PartialEq)]
pub struct PlayCameraDef {
    /// The name of the character that it follows.
    pub character: Arc<str>,
    /// The boom's length before any zoom. None fits it to the character.
    pub distance: Option<f64>,
    /// The pivot's height above the character's origin. None fits it to the character.
    pub height: Option<f64>,
    /// The way that it looks at first, from +Z toward +X. None is the way that the character faces.
    pub yaw: Option<f64>,
    /// How far it looks down at first.
    pub pitch: f64,
    /// Degrees from the top of the picture to its bottom.
    pub fov: f32,
    /// The half-life in seconds with which it follows over the ground.
    pub damping: f64,
    /// Degrees a second that a key or a full stick turns it by.
    pub turn_speed: f64,
    /// Pushing up looks down.
    pub inverts_y: bool,
    /// The arrow keys turn it, and minus and equals zoom it.
    pub uses_keys: bool,
}

/// A play camera, with where the player has turned it.
#[derive(Clone, Debug)]
pub(super) struct PlayCamera {
    pub def: Arc<PlayCameraDef>,
    /// The way that it looks, from +Z toward +X, between -180 and 180.
    pub yaw: f64,
    pitch: f64,
    /// How many times the boom has been halved.
    zoom: f64,
    /// None before its first tick on this character.
    following: Option<Following>,
}

#[derive(Clone, Debug)]
struct Following {
    /// The smoothed X, Y and Z of the point that the boom turns about.
    pivot: [DampedSpring; 3],
    /// The fraction of the boom that walls leave.
    boom: DampedSpring,
    teleport_count: u32,
}

impl PlayCamera {
    /// Starts a camera, which stays as the player has turned `old` wherever the two definitions agree. `facing` is the
    /// character's yaw.
    pub fn new(def: Arc<PlayCameraDef>, facing: f64, old: Option<Self>) -> Self {
        let mut new =
            Self { yaw: wrapped(def.yaw.unwrap_or(facing)), pitch: def.pitch, zoom: 0.0, following: None, def };
        let Some(old) = old else { return new };
        if new.def.yaw == old.def.yaw {
            new.yaw = old.yaw;
        }
        if new.def.pitch == old.def.pitch {
            new.pitch = old.pitch;
        }
        if new.def.distance == old.def.distance {
            new.zoom = old.zoom;
        }
        if new.def.character == old.def.character {
            new.following = old.following;
        }
        new
    }

    /// Turns and zooms by one tick's input.
    pub fn turn(&mut self, keys: &Keys, dt: f64) {
        let look = keys.look(self.def.uses_keys, self.def.turn_speed, dt);
        let up = if self.def.inverts_y { -look.y } else { look.y };
        self.yaw = wrapped(self.yaw - look.x);
        self.pitch = (self.pitch - up).clamp(*PITCHES.start(), *PITCHES.end());
        self.zoom = (self.zoom + look.z).clamp(-MAX_ZOOM, MAX_ZOOM);
    }

    /// Whether its next view does not continue from its last, as after a teleport.
    pub fn cuts_to(&self, character: &Character) -> bool {
        self.following.as_ref().is_none_or(|following| following.teleport_count != character.movement.teleport_count)
    }

    /// Follows its character for `dt` seconds, and returns its view.
    pub fn follow(&mut self, character: &Character, ground: &Ground, dt: f64, cut_count: u32) -> Viewpoint {
        let (model, movement) = (character.model(), &character.movement);
        let size = f64::from(model.landmarks().size) * movement.scale;
        // A flat or long model still needs room above the floor.
        let stature = (f64::from(model.bounds.size().y) * movement.scale).max(0.25 * size);
        let height = self.def.height.unwrap_or(HEIGHT * stature);
        let distance = self.def.distance.unwrap_or(DISTANCE * size) * (-self.zoom).portable_exp2();
        let goal = movement.position + DVec3::Y * height;
        if self.cuts_to(character) {
            self.following = None;
        }
        let following = self.following.get_or_insert_with(|| Following {
            pivot: goal.to_array().map(DampedSpring::at),
            boom: DampedSpring::at(1.0),
            teleport_count: movement.teleport_count,
        });
        let half_picture = distance * f64::from(self.def.fov / 2.0).to_radians().portable_tan();
        let pivot = following.move_pivot(goal, self.def.damping, MAX_LAG * half_picture, dt);

        // Each sweep has a smaller sphere than the last, so that it starts clear of what stopped that one.
        let (stature, distance) = (stature as f32, distance as f32);
        let radius = RADIUS * stature;
        let (to_pivot, lag) = (pivot - goal).as_vec3().normalize_and_length();
        let pivot = goal.as_vec3() + to_pivot * clear_distance(ground, goal.as_vec3(), to_pivot, radius, lag);
        let forward = forward(self.yaw, self.pitch);
        let room = clear_distance(ground, pivot, -forward, 0.8 * radius, distance / SLACK as f32);
        let boom = distance * following.fit_boom(room / distance, dt);
        let eye = pivot - forward * boom;
        let cramped = Ease::Smooth.apply(1.0 - boom / (CRAMPED * stature).min(distance));
        let rise = cramped * (OVERHEAD * stature - height as f32).max(0.0);
        let position = eye + Vec3::Y * clear_distance(ground, eye, Vec3::Y, 0.6 * radius, rise);
        // From overhead it looks down just past the character, which keeps its yaw.
        let gaze = pivot + forward.with_y(0.0).normalize() * (cramped * LOOK_PAST * stature) - position;
        let target = position + gaze.normalize_or(forward) * boom.max(0.25 * distance);
        Viewpoint { position, target, fov: self.def.fov, cut_count }
    }
}

impl Following {
    /// Moves the pivot toward `goal`, and returns it. Near `max_lag` behind, its springs stiffen, as in a long fall.
    fn move_pivot(&mut self, goal: DVec3, damping: f64, max_lag: f64, dt: f64) -> DVec3 {
        let lag = goal.distance(self.pivot.map(|spring| spring.value).into());
        let stiffened = damping / (1.0 + (lag / max_lag).powi(2).powi(2));
        for (axis, slowness) in [1.0, HEIGHT_DAMPING, 1.0].into_iter().enumerate() {
            self.pivot[axis].follow(goal[axis], slowness * stiffened, dt);
        }
        self.pivot.map(|spring| spring.value).into()
    }

    /// Eases the boom to fit `room`, but never leaves it longer. Both are fractions of its full length.
    fn fit_boom(&mut self, room: f32, dt: f64) -> f32 {
        let room = f64::from(room);
        self.boom.follow(SLACK * room, BOOM_HALF_LIFE, dt);
        if self.boom.value > room {
            self.boom = DampedSpring::at(room);
        }
        self.boom.value as f32
    }
}

/// How far a sphere can go along the unit vector `direction`, up to `reach`.
fn clear_distance(ground: &Ground, from: Vec3, direction: Vec3, radius: f32, reach: f32) -> f32 {
    if reach > 0.0 { ground.sweep(from, direction, radius, reach).map_or(reach, |hit| hit.distance) } else { 0.0 }
}

/// The unit vector that a camera looks along.
fn forward(yaw: f64, pitch: f64) -> Vec3 {
    let (yaw, pitch) = (yaw.to_radians(), pitch.to_radians());
    DVec3::new(
        yaw.portable_sin() * pitch.portable_cos(),
        -pitch.portable_sin(),
        yaw.portable_cos() * pitch.portable_cos(),
    )
    .as_vec3()
}

/// An angle between -180 and 180.
fn wrapped(degrees: f64) -> f64 {
    (degrees + 180.0).rem_euclid(360.0) - 180.0
}
