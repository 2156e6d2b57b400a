//! Builds a pose from playback state alone. Nothing here moves a clock or reads a parameter.

use super::Additive;
use super::layer::LayerPlay;
use crate::math::rotation_vector;
use crate::rig::{Channel, LocalToModelBatch, Mask, Mixer, Pose, Sample, Skeleton};
use glam::{Quat, Vec3};
use smallvec::SmallVec;

/// Working memory, shared by all characters.
pub struct Scratch {
    mixer: Mixer,
    pub local_to_model: LocalToModelBatch,
    poses: [Pose; 2],
    /// Model-space rotations of each joint: below, of the layer, and blended.
    rotations: Vec<[Quat; 3]>,
}

impl Default for Scratch {
    fn default() -> Self {
        Self {
            mixer: Mixer::default(),
            local_to_model: LocalToModelBatch::default(),
            poses: [Pose::identity(0, 0), Pose::identity(0, 0)],
            rotations: Vec::new(),
        }
    }
}

type Samples<'a> = SmallVec<[Sample<'a>; 8]>;

/// Starts from rest, so that no pose remembers the one before it.
pub(super) fn sample<'a>(
    mut layers: impl Iterator<Item = &'a LayerPlay>,
    skeleton: &Skeleton,
    pose: &mut Pose,
    scratch: &mut Scratch,
) {
    match layers.next() {
        Some(bottom) => bottom.lay(true, skeleton, pose, scratch),
        None => pose.reset(skeleton.rest_pose()),
    }
    layers.for_each(|layer| layer.apply(skeleton, pose, scratch));
}

impl LayerPlay {
    pub fn apply(&self, skeleton: &Skeleton, pose: &mut Pose, scratch: &mut Scratch) {
        self.lay(false, skeleton, pose, scratch);
    }

    /// Over `pose`, or if it `is_bottom`, over the rest pose.
    fn lay(&self, is_bottom: bool, skeleton: &Skeleton, pose: &mut Pose, scratch: &mut Scratch) {
        let def = &*self.def;
        let mut samples = Samples::new();
        self.visit(&mut |playhead, weight| {
            let clip = &*playhead.def.prepared.clip;
            let only = (def.keyed || def.additive.is_some()).then_some(&clip.keyed);
            samples.push(Sample { clip, time: playhead.def.shown_time(playhead.time), weight, only });
        });
        let shows = !samples.is_empty() && self.weight > 0.0;
        if is_bottom && (!shows || def.additive.is_some() || def.model_space) {
            pose.reset(skeleton.rest_pose());
        }
        match &def.additive {
            _ if !shows => {}
            Some(reference) => self.add(reference, samples.clone(), skeleton, pose, scratch),
            None if def.model_space => self.blend_in_model_space(&samples, skeleton, pose, scratch),
            None if is_bottom => {
                scratch.mixer.blend_onto_rest(pose, skeleton.rest_pose(), &samples, self.weight, def.mask.as_ref())
            }
            None => scratch.mixer.blend(pose, &samples, self.weight, def.mask.as_ref()),
        }
        if let Some(inertia) = &self.inertia {
            inertia.apply(pose);
        }
    }

    /// Adds the blend's difference from the same blend of references. What a clip has no keys for adds nothing.
    fn add<'a>(
        &'a self,
        reference: &'a Additive,
        mut samples: Samples<'a>,
        skeleton: &Skeleton,
        pose: &mut Pose,
        scratch: &mut Scratch,
    ) {
        let [target, base] = &mut scratch.poses;
        target.copy_from(skeleton.rest_pose());
        base.copy_from(skeleton.rest_pose());
        scratch.mixer.blend(target, &samples, 1.0, None);
        let mut each = samples.iter_mut();
        self.visit(&mut |playhead, _| match (each.next(), reference) {
            (Some(sample), Additive::FirstFrame) => sample.time = playhead.def.axis.from,
            (Some(sample), Additive::Frame { motion, time }) => (sample.clip, sample.time) = (motion.clip(), *time),
            _ => {}
        });
        if !matches!(reference, Additive::Rest) {
            scratch.mixer.blend(base, &samples, 1.0, None);
        }
        add_difference(pose, base, target, self.weight, self.def.mask.as_ref());
    }

    /// Each masked joint takes the layer's rotation in model space, whatever its parents do below.
    fn blend_in_model_space(&self, samples: &[Sample], skeleton: &Skeleton, pose: &mut Pose, scratch: &mut Scratch) {
        let [layer, masked] = &mut scratch.poses;
        let mask = self.def.mask.as_ref();
        layer.copy_from(pose);
        masked.copy_from(pose);
        scratch.mixer.blend(layer, samples, 1.0, None);
        scratch.mixer.blend(masked, samples, 1.0, mask);
        scratch.rotations.clear();
        for (index, joint) in skeleton.joints().iter().enumerate() {
            let [below, above, parent] = joint.parent.map_or([Quat::IDENTITY; 3], |parent| scratch.rotations[parent]);
            let (below, above) = (below * pose.rotation(index), above * layer.rotation(index));
            let weight = mask.map_or(1.0, |mask| mask.get(Channel::Rotation(index)));
            // A joint outside the mask keeps its local rotation, and follows its blended parent.
            let blended = if weight > 0.0 { below.lerp(above, weight) } else { parent * pose.rotation(index) };
            masked.set_rotation(index, (parent.inverse() * blended).normalize());
            scratch.rotations.push([below, above, blended]);
        }
        pose.blend_toward(masked, self.weight);
    }
}

/// Rotation `base⁻¹ · target` in the joint's own space, the difference in translation, and the ratio of scales.
fn add_difference(pose: &mut Pose, base: &Pose, target: &Pose, weight: f32, mask: Option<&Mask>) {
    let weight_of = |channel| mask.map_or(weight, |mask| weight * mask.get(channel));
    for joint in 0..pose.layout().joints {
        let weight = weight_of(Channel::Rotation(joint));
        let (base, target, mut result) = (base.joint(joint), target.joint(joint), pose.joint(joint));
        if weight == 0.0 || base == target {
            continue;
        }
        let ratio = Vec3::select(base.scale.abs().cmpgt(Vec3::splat(1e-6)), target.scale / base.scale, Vec3::ONE);
        result.translation += (target.translation - base.translation) * weight;
        result.rotation *= Quat::from_scaled_axis(rotation_vector(base.rotation.inverse() * target.rotation) * weight);
        result.scale *= Vec3::ONE.lerp(ratio, weight);
        pose.set_joint(joint, result);
    }
    for morph in 0..pose.layout().morphs {
        pose.set_morph(
            morph,
            pose.morph(morph) + (target.morph(morph) - base.morph(morph)) * weight_of(Channel::Morph(morph)),
        );
    }
}
