//! The usual controls of a third-person game, read from the keys and sticks: one for moving, and one for looking.

use super::{Axis, Key, Keys};
use crate::math::Portable;
use glam::{DVec2, DVec3};

/// The fraction of a stick's travel that is ignored, as a worn stick does not rest at zero.
const DEAD_ZONE: f64 = 0.15;
/// How many times a second a held key halves or doubles a camera's distance.
const ZOOM_SPEED: f64 = 1.5;

impl Keys {
    /// The left stick and WASD as a level vector in the world, of length at most 1. Pushing up goes along `yaw`, which is
    /// in degrees from +Z toward +X.
    pub fn movement(&self, yaw: f64) -> DVec3 {
        let keys = DVec2::new(self.pair("a", "d"), self.pair("s", "w"));
        let push = (self.stick(Axis::LEFT_STICK) + keys).clamp_length_max(1.0);
        let (sin, cos) = yaw.to_radians().portable_sin_cos();
        DVec3::new(sin, 0.0, cos) * push.y + DVec3::new(-cos, 0.0, sin) * push.x
    }

    /// What a tick of `dt` seconds asks of a camera: degrees to the right, degrees up, and halvings of its distance.
    /// `turn_speed` is in degrees a second.
    pub(super) fn look(&self, uses_keys: bool, turn_speed: f64, dt: f64) -> DVec3 {
        let keys = if uses_keys {
            DVec3::new(self.pair("left", "right"), self.pair("down", "up"), self.pair("minus", "equals"))
        } else {
            DVec3::ZERO
        };
        let push = (self.stick(Axis::RIGHT_STICK) + keys.truncate()).clamp_length_max(1.0);
        let pointer = DVec3::from([Axis::LOOK_X, Axis::LOOK_Y, Axis::ZOOM].map(|axis| self.axis(axis)));
        pointer + (push * turn_speed).extend(keys.z * ZOOM_SPEED) * dt
    }

    /// A stick's position, with its length rising from 0 at the edge of the dead zone to 1.
    fn stick(&self, axes: [Axis; 2]) -> DVec2 {
        let (direction, length) = DVec2::from(axes.map(|axis| self.axis(axis))).normalize_and_length();
        direction * ((length - DEAD_ZONE) / (1.0 - DEAD_ZONE)).clamp(0.0, 1.0)
    }

    /// -1, 0 or 1, from a pair of keys by name.
    fn pair(&self, minus: &str, plus: &str) -> f64 {
        let is_down = |name| Key::named(name).is_ok_and(|key| self.is_down(key));
        f64::from(i8::from(is_down(plus)) - i8::from(is_down(minus)))
    }
}
