//! Works out which axis of a file is up, and which way its humanoid faces.

use super::evidence::{Frame, foot_level};
use crate::math::Bounds;
use crate::rig::{BodyPart, Humanoid};
use glam::{Quat, Vec3};
use serde::{Deserialize, Serialize};
use std::f32::consts::{FRAC_PI_2, PI, TAU};

/// A stance can twist the hips and shoulders this many radians without the model facing another way.
const SNAP: f32 = 20f32.to_radians();
/// Clips that face within this many radians of a heading vouch for it.
const AGREES: f32 = 15f32.to_radians();
/// Feet within this many leg lengths of 0 along an axis stand on a floor there.
const NEAR_ZERO: f32 = 0.25;
/// All of a lying body is within these heights above a floor, in leg lengths.
const LYING: std::ops::Range<f32> = -0.03..0.6;
/// The fraction of the frames in which a body must step, to show a floor.
const STEPS: f32 = 0.1;
/// A body must cover this many leg lengths while it steps, to show a floor. A swimmer bobs less.
const STEPPED: f32 = 0.7;

/// One of the six directions along a file's axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Axis {
    /// The direction +Y, which is up in glTF.
    #[default]
    Y,
    /// The direction +Z, which is up in Blender and 3ds Max.
    Z,
    /// The direction +X.
    X,
    /// The direction -Y.
    NegY,
    /// The direction -Z.
    NegZ,
    /// The direction -X.
    NegX,
}

impl Axis {
    /// Every axis with its name in a script, the likeliest to be up first.
    pub const NAMED: [(&str, Self); 6] =
        [("y", Self::Y), ("z", Self::Z), ("x", Self::X), ("-y", Self::NegY), ("-z", Self::NegZ), ("-x", Self::NegX)];

    /// Returns its name in a script, such as `-z`.
    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// Returns its unit vector.
    pub fn vector(self) -> Vec3 {
        [Vec3::Y, Vec3::Z, Vec3::X, Vec3::NEG_Y, Vec3::NEG_Z, Vec3::NEG_X][self as usize]
    }

    /// Returns the axis that lies nearest to a direction.
    pub fn nearest(direction: Vec3) -> Self {
        let along = |axis: &Self| axis.vector().dot(direction);
        Self::NAMED
            .map(|(_, axis)| axis)
            .into_iter()
            .rev()
            .max_by(|a, b| along(a).total_cmp(&along(b)))
            .unwrap_or_default()
    }

    /// The turn that makes this axis +Y. With Z up, what faced -Y comes to face +Z, as from Blender to glTF.
    pub(super) fn to_y(self) -> Quat {
        match self {
            Self::NegY => Quat::from_rotation_x(PI),
            axis => Quat::from_rotation_arc(axis.vector(), Vec3::Y),
        }
    }
}

/// What a humanoid's rest pose says of its file's axes, as stored.
#[derive(Clone, Copy)]
pub struct AxisHints {
    pub up: Option<Axis>,
    /// The way to the body's left in the mesh's own space, where the rest pose is the bind pose.
    pub left: Option<Vec3>,
}

/// The up axis of a humanoid's clips. `rest` is the axis that its rest pose stands along, if it stands.
///
/// A body that swims or sleeps lies along another axis too. So clips overrule the rest pose only where they show a
/// floor.
pub fn find_up(rest: Option<Axis>, frames: &[Frame], humanoid: &Humanoid, feet: &[usize], leg: f32) -> Axis {
    let standing = |axis: Axis| frames.iter().filter(|frame| frame.stands(humanoid, axis.vector())).collect::<Vec<_>>();
    let axes = Axis::NAMED.map(|(_, axis)| axis).into_iter().rev();
    let commonest = axes.max_by_key(|axis| standing(*axis).len()).unwrap_or_default();
    let expected = rest.unwrap_or_default();
    let upright = standing(commonest);
    let up = commonest.vector();
    let lies_on = |axis: Axis, frame: &Frame| {
        humanoid.roles().all(|(_, joint)| LYING.contains(&(frame.position(joint).dot(axis.vector()) / leg)))
    };
    // A body that falls or gets up stands for a moment only, but it lies on the floor that it stood on.
    let on_floor = frames.iter().filter(|frame| frame.stands(humanoid, Vec3::Y) || lies_on(Axis::Y, frame)).count();
    if !standing(Axis::Y).is_empty() && 2 * on_floor > frames.len() && on_floor > standing(expected).len() {
        return Axis::Y;
    }
    if commonest == expected || 2 * upright.len() <= frames.len() {
        return expected;
    }
    let lies_on_floor = 2 * upright.iter().filter(|frame| lies_on(expected, frame)).count() > upright.len();
    let is_on_zero = foot_level(&upright, feet, up).is_some_and(|level| level.abs() < NEAR_ZERO * leg);
    // A fall starts upright, and then lies for longer than it stood.
    let also_stands = !standing(expected).is_empty() && commonest != Axis::Y;
    let is_plausible = !lies_on_floor && !also_stands && (is_on_zero || commonest == Axis::Y);
    if is_plausible || shows_steps(&upright, humanoid, up, leg) { commonest } else { expected }
}

/// Whether the body walks over a floor that is square to `up`, in enough of the frames to be no accident.
pub fn shows_steps(frames: &[&Frame], humanoid: &Humanoid, up: Vec3, leg: f32) -> bool {
    let steps = frames.iter().filter(|frame| frame.steps(humanoid, up, leg));
    let positions: Vec<Vec3> =
        steps.map(|frame| frame.posture(humanoid).middle(BodyPart::UpperLeg).reject_from_normalized(up)).collect();
    positions.len() as f32 > STEPS * frames.len() as f32 && Bounds::around(positions).size().length() > STEPPED * leg
}

/// Returns the angle between two headings, in radians from 0 to π.
pub fn between_headings(a: f32, b: f32) -> f32 {
    ((a - b + PI).rem_euclid(TAU) - PI).abs()
}

/// A heading in radians, rounded to a quarter turn if it is near one. A half turn is negative.
pub fn snapped(heading: f32) -> f32 {
    match (heading / FRAC_PI_2).round() as i32 {
        quarters if (heading - quarters as f32 * FRAC_PI_2).abs() > SNAP => heading,
        2 => -PI,
        quarters => quarters as f32 * FRAC_PI_2,
    }
}

/// The first of the headings that the clips vouch for, or else the first of all.
pub fn choose_heading(candidates: &[f32], in_clips: impl FnOnce() -> Option<f32>) -> f32 {
    let first = candidates.first().copied().unwrap_or(0.0);
    if candidates.iter().all(|other| between_headings(*other, first) < 1e-3) {
        return first;
    }
    let vouched = |seen: f32| candidates.iter().copied().find(|candidate| between_headings(*candidate, seen) < AGREES);
    in_clips().and_then(vouched).unwrap_or(first)
}
