//! Driven keys: a joint's bend, or any value, sets another channel through a curve.

use super::{Context, Modifier};
use crate::expr::Formula;
use crate::math::{Ease, twist_about};
use crate::rig::{Drive, Pose};
use glam::Vec3;

#[derive(Debug)]
pub struct Driven {
    pub driver: Driver,
    /// What the driver reads, rising, and what the drives then add. At least one.
    pub keys: Vec<(f32, f32)>,
    pub smooth: bool,
    pub drives: Vec<Drive>,
}

/// Angles are degrees from rest, and vectors are of unit length in the joint's own space.
#[derive(Debug)]
pub enum Driver {
    /// How far `bone` has swung, in any direction. A twist about it does not count.
    Bend {
        joint: usize,
        bone: Vec3,
    },
    /// Signed, about one axis.
    Turn {
        joint: usize,
        axis: Vec3,
    },
    Value(Formula),
}

impl Modifier for Driven {
    type State = ();

    fn apply(&self, (): &mut (), pose: &mut Pose, cx: &mut Context) {
        let from_rest = |joint: usize| cx.model.skeleton.joints()[joint].rest.rotation.inverse() * pose.rotation(joint);
        let reading = match self.driver {
            Driver::Bend { joint, bone } => {
                let swung = from_rest(joint) * bone;
                swung.cross(bone).length().atan2(swung.dot(bone)).to_degrees()
            }
            Driver::Turn { joint, axis } => twist_about(from_rest(joint), axis).to_degrees(),
            Driver::Value(ref value) => value.number(cx.scope) as f32,
        };
        let amount = self.at(reading) * cx.weight;
        self.drives.iter().for_each(|drive| drive.apply(pose, amount));
    }
}

impl Driven {
    /// Holds the first and last keys beyond them.
    fn at(&self, reading: f32) -> f32 {
        let next = self.keys.partition_point(|(at, _)| *at <= reading);
        let ((from, low), (to, high)) = (self.keys[next.saturating_sub(1)], self.keys[next.min(self.keys.len() - 1)]);
        let share = if to > from { (reading - from) / (to - from) } else { 0.0 };
        low + (high - low) * if self.smooth { Ease::Smooth.apply(share) } else { share }
    }
}
