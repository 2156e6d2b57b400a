//! How the body is moving on this tick, and so how quick its feet must be.

use super::FeetSettings;
use glam::Vec2;

/// Leg lengths a second, below which the body stands.
pub const STILL: f32 = 0.1;
/// Leg lengths a second squared: how hard a foot starts and stops in a step on the spot, and in a hurry.
const LEISURELY: f32 = 22.0;
const HURRIED: f32 = 75.0;
/// Short legs at speed need more: this many times the speed squared over the leg.
const BRISK: f32 = 30.0;
const GRAVITY: f32 = 9.81;

pub(super) struct Going<'a> {
    /// Of the body over the ground, in metres a second.
    pub velocity: Vec2,
    pub dt: f32,
    /// Metres from hip to ground.
    pub leg: f32,
    pub locks: bool,
    pub settings: &'a FeetSettings,
}

impl Going<'_> {
    pub fn is_still(&self) -> bool {
        self.velocity.length() < STILL * self.leg
    }

    /// Past a Froude number of a half, animals run, and no foot need wait for the other.
    pub fn runs(&self) -> bool {
        self.velocity.length_squared() > 0.5 * GRAVITY * self.leg
    }

    pub fn way(&self) -> Vec2 {
        self.velocity.normalize_or_zero()
    }

    /// Metres a second squared.
    pub fn easy(&self) -> f32 {
        if self.is_still() { LEISURELY * self.leg } else { 0.8 * self.hurried() }
    }

    pub fn hurried(&self) -> f32 {
        (HURRIED * self.leg).max(BRISK * self.velocity.length_squared() / self.leg)
    }
}
