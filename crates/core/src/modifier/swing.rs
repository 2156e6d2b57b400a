//! What a wave and noise share: the targets, and how a curve is spread down a chain of them.

use super::Context;
use crate::expr::Formula;
use crate::rig::{Drive, Pose};

#[derive(Debug)]
pub struct Swing {
    pub links: Vec<Link>,
    /// In the drives' unit.
    pub amplitude: Formula,
    /// What it swings around, in the same unit.
    pub offset: Formula,
    /// Cycles a second.
    pub frequency: Formula,
    /// Cycles by which each joint of a chain follows its parent.
    pub lag: Formula,
    /// Each joint's amplitude over its parent's.
    pub falloff: Formula,
}

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub drive: Drive,
    /// Joints below the first.
    pub depth: usize,
}

impl Swing {
    /// `curve` gives the swing at a phase, amplitude included.
    pub(super) fn apply(&self, pose: &mut Pose, cx: &Context, phase: f64, curve: impl Fn(f64) -> f64) {
        let [offset, lag, falloff] = [&self.offset, &self.lag, &self.falloff].map(|value| value.number(cx.scope));
        for Link { drive, depth } in self.links.iter().filter(|_| cx.weight > 0.0) {
            let swing = curve(phase - lag * *depth as f64);
            drive.apply(pose, ((offset + swing) * falloff.powi(*depth as i32)) as f32 * cx.weight);
        }
    }
}
