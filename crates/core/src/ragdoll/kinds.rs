//! The parts of a human body, for the left side in the T-pose: +X is to the left, +Y up and +Z ahead.

use glam::Vec3;

/// How far a part turns on the one above it, in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// The bone stays within `swing` of `middle`, and rolls about itself by up to `twist` either way.
    Cone { middle: Vec3, swing: f32, twist: f32 },
    /// From straight, about an axis.
    Hinge { axis: Vec3, bend: [f32; 2] },
}

pub struct Kind {
    /// The humanoid role, less its side.
    pub name: &'static str,
    /// Of the body's mass.
    pub share: f32,
    /// Where the bone points.
    pub along: Vec3,
    /// The axis that its capsule lies along.
    pub lies: usize,
    /// The centre and half size of its box in leg lengths, for where no mesh shows it.
    pub usual: [Vec3; 2],
    /// The role at the far end of a limb's bone.
    pub end: Option<&'static str>,
    pub limit: Limit,
}

const fn v(x: f32, y: f32, z: f32) -> Vec3 {
    Vec3::new(x, y, z)
}

const fn cone(middle: Vec3, swing: f32, twist: f32) -> Limit {
    Limit::Cone { middle, swing, twist }
}

const fn hinge(axis: Vec3, most: f32) -> Limit {
    Limit::Hinge { axis, bend: [0.0, most] }
}

#[rustfmt::skip]
pub const KINDS: [Kind; 10] = [
    Kind { name: "hips", share: 0.15, along: Vec3::Y, lies: 0, usual: [v(0.0, -0.03, 0.0), v(0.19, 0.12, 0.13)], end: None, limit: cone(Vec3::Y, 0.0, 0.0) },
    Kind { name: "spine", share: 0.12, along: Vec3::Y, lies: 0, usual: [v(0.0, 0.07, 0.0), v(0.16, 0.1, 0.12)], end: None, limit: cone(v(0.0, 1.0, 0.2), 30.0, 20.0) },
    Kind { name: "chest", share: 0.21, along: Vec3::Y, lies: 0, usual: [v(0.0, 0.15, 0.0), v(0.19, 0.15, 0.13)], end: None, limit: cone(v(0.0, 1.0, 0.15), 25.0, 20.0) },
    Kind { name: "head", share: 0.08, along: Vec3::Y, lies: 1, usual: [v(0.0, 0.1, 0.02), v(0.11, 0.14, 0.12)], end: None, limit: cone(v(0.0, 1.0, 0.1), 40.0, 55.0) },
    Kind { name: "upper_leg", share: 0.105, along: Vec3::NEG_Y, lies: 1, usual: [v(0.0, -0.25, 0.0), v(0.085, 0.25, 0.085)], end: Some("lower_leg"), limit: cone(v(0.2, -1.0, 0.7), 55.0, 30.0) },
    Kind { name: "lower_leg", share: 0.048, along: Vec3::NEG_Y, lies: 1, usual: [v(0.0, -0.25, 0.0), v(0.06, 0.25, 0.06)], end: Some("foot"), limit: hinge(Vec3::X, 135.0) },
    Kind { name: "foot", share: 0.015, along: Vec3::NEG_Y, lies: 2, usual: [v(0.0, -0.04, 0.07), v(0.05, 0.045, 0.14)], end: None, limit: cone(v(0.0, -1.0, -0.2), 30.0, 15.0) },
    Kind { name: "upper_arm", share: 0.027, along: Vec3::X, lies: 0, usual: [v(0.17, 0.0, 0.0), v(0.17, 0.055, 0.055)], end: Some("lower_arm"), limit: cone(v(1.0, -0.5, 0.45), 85.0, 60.0) },
    Kind { name: "lower_arm", share: 0.017, along: Vec3::X, lies: 0, usual: [v(0.15, 0.0, 0.0), v(0.15, 0.045, 0.045)], end: Some("hand"), limit: hinge(Vec3::NEG_Y, 140.0) },
    Kind { name: "hand", share: 0.008, along: Vec3::X, lies: 0, usual: [v(0.09, 0.0, 0.0), v(0.09, 0.03, 0.045)], end: None, limit: cone(Vec3::X, 45.0, 40.0) },
];

impl Limit {
    /// `side` is (-1, 1, 1) on the right, and otherwise all ones.
    pub fn on(self, side: Vec3) -> Self {
        match self {
            Self::Cone { middle, swing, twist } => Self::Cone { middle: (middle * side).normalize(), swing, twist },
            // An axis of rotation mirrors the other way round from a direction.
            Self::Hinge { axis, bend } => Self::Hinge { axis: axis * side * side.x, bend },
        }
    }
}
