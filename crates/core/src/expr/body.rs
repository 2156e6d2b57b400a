//! The names by which expressions and scripts read how a character's body moves.

use super::Value;
use crate::body::BodyMotion;
use glam::{DVec2, Vec3Swizzles};

/// One thing that can be read of a body's motion. In an expression, a parameter of the same name hides it.
#[derive(Debug)]
pub struct BodyField {
    /// Its name in expressions, and as a field of a character.
    pub name: &'static str,
    /// Reads it. Lengths are in metres and angles in degrees.
    pub read: fn(&BodyMotion) -> Value,
}

/// Everything that can be read of a body's motion.
pub static BODY_FIELDS: [BodyField; 9] = [
    BodyField { name: "speed", read: |body| Value::Number(body.speed()) },
    BodyField { name: "forward_speed", read: |body| Value::Number(local_velocity(body).y) },
    BodyField { name: "side_speed", read: |body| Value::Number(local_velocity(body).x) },
    BodyField { name: "vertical_speed", read: |body| Value::Number(vertical_speed(body)) },
    BodyField { name: "turn_rate", read: |body| Value::Number(body.turn_rate.to_degrees()) },
    BodyField { name: "airborne", read: |body| Value::Bool(body.is_airborne == Some(true)) },
    BodyField { name: "air_time", read: |body| Value::Number(body.air_time) },
    BodyField { name: "landed", read: |body| Value::Bool(body.has_landed) },
    BodyField { name: "landing_speed", read: |body| Value::Number(body.landing_speed) },
];

impl BodyField {
    /// Finds a field by its name.
    pub fn named(name: impl AsRef<[u8]>) -> Option<&'static Self> {
        BODY_FIELDS.iter().find(|field| field.name.as_bytes() == name.as_ref())
    }
}

/// The velocity along x and z of character space, which faces +Z.
fn local_velocity(body: &BodyMotion) -> DVec2 {
    body.velocity.rotate_y(-body.yaw.to_radians()).xz()
}

/// A controller on the ground has none, since each stair would be a spike.
fn vertical_speed(body: &BodyMotion) -> f64 {
    if body.is_airborne == Some(false) { 0.0 } else { body.velocity.y }
}
