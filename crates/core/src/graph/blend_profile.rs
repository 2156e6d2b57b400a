//! Blend profiles, which make a fade shorter for some joints, so that the legs can lead the trunk.
//!
//! A crossfade with a profile is sampled once for each set of joints that share a length, from a copy of its layer in
//! which the fade has that length.

use super::layer::LayerInstance;
use crate::rig::{BoneMask, Channel, Model, Pose, Role};
use smallvec::SmallVec;
use std::sync::Arc;

/// For each joint and morph, the fraction of a fade's duration that it takes.
#[derive(Debug)]
pub struct BlendProfile {
    joints: Vec<f32>,
    morphs: Vec<f32>,
}

impl BlendProfile {
    /// Takes each fraction, from 0 to 1, from a mask of the model. The joints above a humanoid's hips go with the hips,
    /// since between them they hold one position.
    pub fn new(fractions: &BoneMask, model: &Model) -> Self {
        let layout = model.skeleton.rest_pose().layout();
        let mut joints: Vec<f32> = (0..layout.joints).map(|joint| fractions.get(Channel::Rotation(joint))).collect();
        if let Some(hips) = model.humanoid.joint(Role::HIPS) {
            for above in model.skeleton.ancestry(hips) {
                joints[above] = joints[hips];
            }
        }
        Self { joints, morphs: (0..layout.morphs).map(|morph| fractions.get(Channel::Morph(morph))).collect() }
    }

    /// Returns a channel's fraction. A fade can outlive a reload onto another rig, whose further joints get 1.
    pub fn fraction(&self, channel: Channel) -> f32 {
        let fraction = match channel {
            Channel::Translation(joint) | Channel::Rotation(joint) | Channel::Scale(joint) => self.joints.get(joint),
            Channel::Morph(morph) => self.morphs.get(morph),
        };
        fraction.copied().unwrap_or(1.0)
    }
}

/// Blends a layer that has a crossfade with a profile over `pose`. `blend` blends a layer that has none.
pub(super) fn blend_by_profile(
    layer: &LayerInstance,
    pose: &mut Pose,
    mut blend: impl FnMut(&LayerInstance, &mut Pose),
) {
    let mut profiles: Vec<Arc<BlendProfile>> = Vec::new();
    layer.clone_playback().visit_fades(&mut |fade| profiles.extend(fade.profile.clone()));
    let fractions =
        |channel: Channel| -> SmallVec<[f32; 4]> { profiles.iter().map(|profile| profile.fraction(channel)).collect() };
    let layout = pose.layout();
    let mut channels: Vec<Channel> =
        (0..layout.joints).map(Channel::Rotation).chain((0..layout.morphs).map(Channel::Morph)).collect();
    let below = pose.clone();
    while let Some(&first) = channels.first() {
        let mut shortened = layer.clone();
        shortened.has_blend_profile = false;
        shortened.visit_fades(&mut |fade| {
            fade.duration *= fade.profile.take().map_or(1.0, |profile| profile.fraction(first).into());
        });
        let mut blended = below.clone();
        blend(&shortened, &mut blended);
        let shared = fractions(first);
        for channel in channels.extract_if(.., |channel| fractions(*channel) == shared) {
            if let Channel::Rotation(joint) = channel {
                pose.set_joint(joint, blended.joint(joint));
            } else {
                pose.set(channel, blended.get(channel));
            }
        }
    }
}
