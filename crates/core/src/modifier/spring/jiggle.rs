//! Jiggle: soft tissue that lags behind its joint, as one mass on a spring that moves the joint or drives morphs.

use super::{MAX_SETTING, RootTracker, angular_frequency, substeps};
use crate::expr::Formula;
use crate::math::Transform;
use crate::modifier::{Context, Modifier};
use crate::rig::{Drive, Pose};
use glam::Vec3;

/// A modifier that makes one joint lag and wobble as it accelerates.
#[derive(Debug)]
pub struct Jiggle {
    /// The joint that the mass hangs from.
    pub joint: usize,
    /// The spring's natural frequency, in cycles a second.
    pub frequency: Formula,
    /// The damping ratio. At 1, the mass just fails to overshoot.
    pub damping: Formula,
    /// A factor on the lag that shows.
    pub amount: Formula,
    /// The largest offset that shows, in model units.
    pub limit: f32,
    /// If set, only lag along this unit vector counts. It is in the joint's space.
    pub axis: Option<Vec3>,
    /// Morphs that are driven instead of the joint, if there is an axis. They reach 1 at the limit along it.
    pub morphs: Vec<Drive>,
}

/// The playback state of a [`Jiggle`], in the model space of the last tick.
#[derive(Clone, Debug, Default)]
pub struct JiggleState {
    root: RootTracker,
    /// The joint's animated position.
    anchor: Option<Vec3>,
    /// The mass's position, measured from the anchor.
    lag: Vec3,
    /// The mass's velocity, which is unknown until it has seen two ticks.
    velocity: Option<Vec3>,
    /// The lag as it shows, after the amount, the limit and the weight.
    offset: Vec3,
}

impl Modifier for Jiggle {
    type State = JiggleState;

    fn apply(&self, state: &mut JiggleState, pose: &mut Pose, cx: &mut Context) {
        let skeleton = &cx.model.skeleton;
        let parent = skeleton.transform_of(pose, &Transform::IDENTITY, skeleton.joints()[self.joint].parent);
        let frame = parent.then(&pose.joint(self.joint));
        self.advance(state, frame.translation, cx);
        let axis = self.axis.map(|axis| frame.rotation * axis);
        let lag = axis.map_or(state.lag, |axis| axis * state.lag.dot(axis));
        let reach = lag * self.amount.number(cx.scope).clamp(-MAX_SETTING, MAX_SETTING) as f32 / self.limit;
        // It nears the limit smoothly, as tissue tightens.
        let fraction = reach * (cx.weight / (1.0 + reach.length_squared()).sqrt());
        state.offset = fraction * self.limit;
        if let Some(axis) = axis
            && !self.morphs.is_empty()
        {
            for morph in &self.morphs {
                morph.apply(pose, fraction.dot(axis));
            }
            return;
        }
        let local_offset = parent.rotation.inverse() * state.offset / parent.scale;
        if local_offset.is_finite() {
            pose.set_translation(self.joint, pose.translation(self.joint) + local_offset);
        }
    }

    fn migrate(&self, old: &Self, state: &JiggleState) -> JiggleState {
        if self.joint == old.joint { state.clone() } else { JiggleState::default() }
    }

    fn draw(&self, state: &JiggleState, lines: &mut Vec<[Vec3; 2]>) {
        if let Some((root, anchor)) = state.root.transform().zip(state.anchor) {
            let [from, to] = [anchor, anchor + state.offset].map(|point| root.point(point));
            lines.extend([[from, to], [to, to]]);
        }
    }
}

impl Jiggle {
    fn advance(&self, state: &mut JiggleState, anchor: Vec3, cx: &Context) {
        let motion = state.root.advance(cx);
        let last_anchor =
            state.anchor.replace(anchor).filter(|last_anchor| last_anchor.is_finite() && state.lag.is_finite());
        let Some((last_anchor, steps)) = last_anchor.zip(substeps(cx.dt)) else {
            state.lag = Vec3::ZERO;
            state.velocity = None;
            return;
        };
        let anchor_velocity = (anchor - motion.point(last_anchor)) / cx.dt as f32;
        let step = cx.dt as f32 / steps as f32;
        let mut lag_velocity =
            state.velocity.map_or(Vec3::ZERO, |velocity| motion.rotation * velocity - anchor_velocity);
        let phase_step = angular_frequency(&self.frequency, cx) * step;
        let friction = self.damping.number(cx.scope).clamp(0.0, MAX_SETTING) as f32 * phase_step;
        // Stiffness adds to the inertia, so that no frequency is unstable.
        let inertia = 1.0 + 0.3 * phase_step * phase_step;
        state.lag = motion.rotation * state.lag;
        for _ in 0..steps {
            lag_velocity = (lag_velocity * (inertia - friction) - state.lag * (phase_step * phase_step / step))
                / (inertia + friction);
            state.lag += lag_velocity * step;
        }
        state.velocity = Some(anchor_velocity + lag_velocity);
    }
}
