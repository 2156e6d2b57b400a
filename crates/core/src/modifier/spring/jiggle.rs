//! Flesh that lags behind its joint: one mass on a spring, which moves the joint or drives morphs.

use super::passage::{Passage, steps_in};
use super::{STRONGEST, angular_frequency};
use crate::expr::Formula;
use crate::math::Transform;
use crate::modifier::{Context, Modifier};
use crate::rig::{Drive, Pose};
use glam::Vec3;

#[derive(Debug)]
pub struct Jiggle {
    pub joint: usize,
    pub frequency: Formula,
    /// The ratio.
    pub damping: Formula,
    /// Multiplies the lag.
    pub amount: Formula,
    /// The farthest that it shows, in model units.
    pub limit: f32,
    /// The only direction that counts, in the joint's own space.
    pub axis: Option<Vec3>,
    /// Take 1 at the limit along the axis, in place of the joint moving.
    pub morphs: Vec<Drive>,
}

/// In the model space of the last tick.
#[derive(Clone, Debug, Default)]
pub struct Flesh {
    passage: Passage,
    anchor: Option<Vec3>,
    /// From the anchor.
    lag: Vec3,
    /// Unknown until it has seen two ticks.
    velocity: Option<Vec3>,
    shown: Vec3,
}

impl Modifier for Jiggle {
    type State = Flesh;

    fn apply(&self, flesh: &mut Flesh, pose: &mut Pose, cx: &mut Context) {
        let skeleton = &cx.model.skeleton;
        let parent = skeleton.transform_of(pose, &Transform::IDENTITY, skeleton.joints()[self.joint].parent);
        let frame = parent.then(&pose.joint(self.joint));
        self.advance(flesh, frame.translation, cx);
        let axis = self.axis.map(|axis| frame.rotation * axis);
        let lag = axis.map_or(flesh.lag, |axis| axis * flesh.lag.dot(axis));
        let reach = lag * self.amount.number(cx.scope).clamp(-STRONGEST, STRONGEST) as f32 / self.limit;
        // It nears the limit smoothly, as tissue tightens.
        let share = reach * (cx.weight / (1.0 + reach.length_squared()).sqrt());
        flesh.shown = share * self.limit;
        let offset = parent.rotation.inverse() * flesh.shown / parent.scale;
        match axis.filter(|_| !self.morphs.is_empty()) {
            Some(axis) => self.morphs.iter().for_each(|morph| morph.apply(pose, share.dot(axis))),
            None if offset.is_finite() => pose.set_translation(self.joint, pose.translation(self.joint) + offset),
            None => {}
        }
    }

    fn migrate(&self, old: &Self, flesh: &Flesh) -> Flesh {
        if self.joint == old.joint { flesh.clone() } else { Flesh::default() }
    }

    fn draw(&self, flesh: &Flesh, lines: &mut Vec<[Vec3; 2]>) {
        if let Some((root, anchor)) = flesh.passage.root().zip(flesh.anchor) {
            let [from, to] = [anchor, anchor + flesh.shown].map(|point| root.point(point));
            lines.extend([[from, to], [to, to]]);
        }
    }
}

impl Jiggle {
    fn advance(&self, flesh: &mut Flesh, anchor: Vec3, cx: &Context) {
        let travel = flesh.passage.advance(cx);
        let sound = flesh.anchor.replace(anchor).filter(|was| was.is_finite() && flesh.lag.is_finite());
        let Some((was, steps)) = sound.zip(steps_in(cx.dt)) else {
            (flesh.lag, flesh.velocity) = (Vec3::ZERO, None);
            return;
        };
        let (carried, step) = ((anchor - travel.point(was)) / cx.dt as f32, cx.dt as f32 / steps as f32);
        let mut slip = flesh.velocity.map_or(Vec3::ZERO, |velocity| travel.rotation * velocity - carried);
        let turn = angular_frequency(&self.frequency, cx) * step;
        let friction = self.damping.number(cx.scope).clamp(0.0, STRONGEST) as f32 * turn;
        // Stiffness adds to the inertia, so that no frequency is unstable.
        let inertia = 1.0 + 0.3 * turn * turn;
        flesh.lag = travel.rotation * flesh.lag;
        for _ in 0..steps {
            slip = (slip * (inertia - friction) - flesh.lag * (turn * turn / step)) / (inertia + friction);
            flesh.lag += slip * step;
        }
        flesh.velocity = Some(carried + slip);
    }
}
