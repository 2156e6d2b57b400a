//! Directions on the ground, as vectors along X and Z. A yaw is in radians about +Y, from +Z toward +X.

use super::Portable;
use glam::Vec2;
use std::f32::consts::TAU;

/// Rotates a vector on the ground by a yaw.
#[inline]
pub fn turned(vector: Vec2, yaw: f32) -> Vec2 {
    if yaw == 0.0 { vector } else { Vec2::from_angle(-yaw).rotate(vector) }
}

/// Returns the yaw of a vector on the ground, which is 0 for one of no length.
#[inline]
pub fn yaw_of(vector: Vec2) -> f32 {
    vector.x.portable_atan2(vector.y)
}

/// Returns the same angle between -π and π.
#[inline]
pub fn wrap_angle(radians: f32) -> f32 {
    if radians.abs() < TAU / 2.0 { radians } else { radians - TAU * (radians / TAU).round() }
}
