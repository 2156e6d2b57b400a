//! Channels that are set from other channels: driven keys, as for corrective morphs, and a model's own node
//! constraints. Neither keeps any state.

use super::{Context, Modifier};
use crate::expr::Formula;
use crate::math::{Ease, Portable, twist_about};
use crate::rig::{Drive, Pose};
use glam::Vec3;

/// A driven key: a joint's angle, or any value, adds to other channels through a curve.
#[derive(Debug)]
pub struct DrivenKey {
    /// What it reads.
    pub driver: Driver,
    /// The curve, as pairs of a reading and the amount that the drives then add. There is at least one, and the
    /// readings rise.
    pub keys: Vec<(f32, f32)>,
    /// Whether the curve eases in and out of each key. Otherwise it is linear.
    pub smooth: bool,
    /// The channels that it adds to.
    pub drives: Vec<Drive>,
}

/// The input of a driven key. Angles are degrees from the rest pose.
#[derive(Debug)]
pub enum Driver {
    /// How far a bone has swung, in any direction. A twist about the bone does not count.
    Bend {
        /// The joint at the bone's start.
        joint: usize,
        /// The bone's unit direction in the joint's space.
        bone: Vec3,
    },
    /// The signed angle of a joint about one axis.
    Turn {
        /// The joint that is measured.
        joint: usize,
        /// A unit vector in the joint's space.
        axis: Vec3,
    },
    /// The value of a formula.
    Value(Formula),
}

impl Modifier for DrivenKey {
    type State = ();

    fn apply(&self, (): &mut (), pose: &mut Pose, cx: &mut Context) {
        let from_rest = |joint: usize| cx.model.skeleton.joints()[joint].rest.rotation.inverse() * pose.rotation(joint);
        let reading = match self.driver {
            Driver::Bend { joint, bone } => {
                let swung = from_rest(joint) * bone;
                swung.cross(bone).length().portable_atan2(swung.dot(bone)).to_degrees()
            }
            Driver::Turn { joint, axis } => twist_about(from_rest(joint), axis).to_degrees(),
            Driver::Value(ref value) => value.number(cx.scope) as f32,
        };
        let amount = self.evaluate(reading) * cx.weight;
        for drive in &self.drives {
            drive.apply(pose, amount);
        }
    }
}

impl DrivenKey {
    /// Samples the curve. Beyond the first and last keys it holds their values.
    fn evaluate(&self, reading: f32) -> f32 {
        let next = self.keys.partition_point(|(at, _)| *at <= reading);
        let (from, low) = self.keys[next.saturating_sub(1)];
        let (to, high) = self.keys[next.min(self.keys.len() - 1)];
        let fraction = if to > from { (reading - from) / (to - from) } else { 0.0 };
        low + (high - low) * if self.smooth { Ease::Smooth.apply(fraction) } else { fraction }
    }
}

/// Runs the node constraints that a model brings, such as a VRM's roll, aim and rotation constraints.
#[derive(Debug)]
pub struct ModelConstraints;

impl Modifier for ModelConstraints {
    type State = ();

    fn apply(&self, (): &mut (), pose: &mut Pose, cx: &mut Context) {
        if cx.weight > 0.0 {
            cx.model.avatar.constrain(&cx.model.skeleton, pose);
        }
    }
}
