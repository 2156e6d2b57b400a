//! Inertialization, which hides a jump from one pose to another without playing the old motion any longer.
//!
//! The old pose's offset from the new one, and that offset's velocity, are recorded at the jump. A cubic then brings
//! both to zero, so the pose is continuous in position and velocity at each end.

use super::BlendProfile;
use super::curves::CurveJumps;
use super::timeline::TIME_EPSILON;
use crate::math::rotation_vector;
use crate::rig::{Channel, Pose};
use glam::{Quat, Vec3};
use std::sync::Arc;

/// Each joint has a channel for its translation, its rotation and its scale, in that order.
const CHANNELS_PER_JOINT: usize = 3;

/// One channel's offset at the moment of the jump.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct ChannelOffset {
    /// The old value less the new one: in the parent's space for a joint, and a rotation vector for a rotation.
    offset: Vec3,
    /// How much `offset` changes in a second.
    velocity: Vec3,
}

/// A decaying offset that is added to a pose. Clones share the recorded offsets.
#[derive(Clone, Debug)]
pub struct Inertializer {
    /// The channels of each joint, then each morph weight in `x`.
    channels: Arc<[ChannelOffset]>,
    /// The seconds that the offset takes to reach zero.
    duration: f64,
    /// The seconds since the jump.
    elapsed: f64,
    /// The fraction of the duration that each joint takes. With `None`, all take the whole.
    pub(super) profile: Option<Arc<BlendProfile>>,
    /// The jumps in a layer's curves.
    pub(super) curves: Option<Arc<CurveJumps>>,
}

impl Inertializer {
    /// Records the jump between two poses of one skeleton, with no velocity, to be hidden over `duration` seconds.
    pub fn new(old: &Pose, new: &Pose, duration: f64) -> Self {
        let count = old.layout().joints * CHANNELS_PER_JOINT + old.layout().morphs;
        // An iterator of known length fills the `Arc` with one allocation.
        let mut channels: Arc<[ChannelOffset]> = std::iter::repeat_n(ChannelOffset::default(), count).collect();
        for (channel, offset) in Arc::make_mut(&mut channels).iter_mut().zip(offsets(old, new)) {
            channel.offset = offset;
        }
        Self { channels, duration, elapsed: 0.0, profile: None, curves: None }
    }

    /// Measures the offset's velocity from the same two motions' poses `dt` seconds after the jump.
    pub(super) fn set_velocity(&mut self, old: &Pose, new: &Pose, dt: f64) {
        let joint_channels = old.layout().joints * CHANNELS_PER_JOINT;
        let channels = Arc::make_mut(&mut self.channels).iter_mut();
        for (index, (channel, later)) in channels.zip(offsets(old, new)).enumerate() {
            // A rotation offset near half a turn can come out the other way round.
            let is_rotation = index < joint_channels && index % CHANNELS_PER_JOINT == 1;
            let flipped = is_rotation && later.distance(channel.offset) > std::f32::consts::PI;
            channel.velocity = if flipped { Vec3::ZERO } else { (later - channel.offset) / dt as f32 };
        }
    }

    /// Whether the jump is large enough to be worth hiding.
    pub fn is_visible(&self) -> bool {
        self.channels.iter().any(|channel| channel.offset.abs().max_element() > 1e-5)
    }

    /// Advances by `dt` seconds. Returns false once the offset has decayed to zero.
    pub fn advance(&mut self, dt: f64) -> bool {
        self.elapsed += dt;
        self.elapsed < self.duration - TIME_EPSILON
    }

    /// Returns the share of the offset that is left, from 1 down to 0.
    pub(super) fn offset_weight(&self) -> f32 {
        self.weights(1.0)[0]
    }

    /// Returns the cubic Hermite basis functions for the starting value and the starting slope, over a `fraction` of
    /// the duration.
    fn weights(&self, fraction: f32) -> [f32; 2] {
        let duration = self.duration * f64::from(fraction);
        let u = (self.elapsed / duration).min(1.0) as f32;
        [(1.0 + 2.0 * u) * (1.0 - u) * (1.0 - u), duration as f32 * u * (1.0 - u) * (1.0 - u)]
    }

    /// Adds what is left of the offset to a pose of the new motion.
    pub fn apply(&self, pose: &mut Pose) {
        let whole = self.weights(1.0);
        let weights = |channel| self.profile.as_ref().map_or(whole, |profile| self.weights(profile.fraction(channel)));
        let remaining = |index: usize, [offset_weight, velocity_weight]: [f32; 2]| {
            let ChannelOffset { offset, velocity } = self.channels[index];
            offset * offset_weight + velocity * velocity_weight
        };
        let layout = pose.layout();
        for joint in 0..layout.joints {
            let first = joint * CHANNELS_PER_JOINT;
            if self.channels[first..][..CHANNELS_PER_JOINT].iter().all(|channel| *channel == ChannelOffset::default()) {
                continue;
            }
            let weights = weights(Channel::Rotation(joint));
            let mut transform = pose.joint(joint);
            transform.translation += remaining(first, weights);
            transform.rotation = Quat::from_scaled_axis(remaining(first + 1, weights)) * transform.rotation;
            transform.scale += remaining(first + 2, weights);
            pose.set_joint(joint, transform);
        }
        for morph in 0..layout.morphs {
            let offset = remaining(layout.joints * CHANNELS_PER_JOINT + morph, weights(Channel::Morph(morph)));
            pose.set_morph(morph, pose.morph(morph) + offset.x);
        }
    }
}

/// Lists the offset of `old` from `new` on every channel.
fn offsets<'a>(old: &'a Pose, new: &'a Pose) -> impl Iterator<Item = Vec3> + 'a {
    let joint_offsets = |joint| {
        let (old, new) = (old.joint(joint), new.joint(joint));
        [
            old.translation - new.translation,
            rotation_vector(old.rotation * new.rotation.inverse()),
            old.scale - new.scale,
        ]
    };
    let morphs = (0..old.layout().morphs).map(|morph| Vec3::X * (old.morph(morph) - new.morph(morph)));
    (0..old.layout().joints).flat_map(joint_offsets).chain(morphs)
}
