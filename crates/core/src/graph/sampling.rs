//! Builds a local pose from the layers: override and additive blending, bone masks and model-space blending.
//!
//! A pose depends on playback state alone. Nothing here moves a clock, reads a parameter or remembers an earlier pose.

use super::AdditiveReference;
use super::blend_profile::blend_by_profile;
use super::layer::LayerInstance;
use super::motion::Leaf;
use crate::math::rotation_vector;
use crate::rig::{BoneMask, Channel, Clip, LocalToModelBatch, Mixer, Pose, Sample, Skeleton};
use glam::{Quat, Vec3};
use smallvec::SmallVec;

/// Working memory that is reused from one character to the next, so that sampling allocates nothing.
#[derive(Default)]
pub struct Scratch {
    /// Working memory for converting several characters' poses from local to model space at once.
    pub local_to_model: LocalToModelBatch,
    pub(super) buffers: BlendBuffers,
    /// The poses before and after an inertial transition.
    transition_poses: PosePair,
}

/// Working memory for blending one layer.
#[derive(Default)]
pub(super) struct BlendBuffers {
    mixer: Mixer,
    poses: PosePair,
    /// The pose of each `match` motion in the layer, as a clip that holds still.
    matched: Vec<Clip>,
    /// Each joint's model-space rotation: in the pose below, in the layer, and blended.
    rotations: Vec<[Quat; 3]>,
}

/// Two poses that take the size of whichever skeleton uses them.
struct PosePair([Pose; 2]);

impl Default for PosePair {
    fn default() -> Self {
        Self([Pose::identity(0, 0), Pose::identity(0, 0)])
    }
}

type Samples<'a> = SmallVec<[Sample<'a>; 8]>;

/// Overwrites `pose` with the blend of `layers`, from the bottom up, over the rest pose.
#[inline]
pub(super) fn sample_layers<'a>(
    layers: impl Iterator<Item = &'a LayerInstance>,
    skeleton: &Skeleton,
    pose: &mut Pose,
    buffers: &mut BlendBuffers,
) {
    let mut is_bottom = true;
    layers.for_each(|layer| blend_layer(layer, std::mem::take(&mut is_bottom), skeleton, pose, buffers));
    if is_bottom {
        pose.reset(skeleton.rest_pose());
    }
}

/// Returns the poses on each side of an inertial transition: the layers `below` under `old`, and under `new`.
pub(super) fn sample_transition<'a>(
    below: &[LayerInstance],
    old: &LayerInstance,
    new: &LayerInstance,
    skeleton: &Skeleton,
    scratch: &'a mut Scratch,
) -> &'a [Pose; 2] {
    let [old_pose, new_pose] = &mut scratch.transition_poses.0;
    old_pose.copy_from(skeleton.rest_pose());
    sample_layers(below.iter(), skeleton, old_pose, &mut scratch.buffers);
    new_pose.copy_from(old_pose);
    blend_layer(old, false, skeleton, old_pose, &mut scratch.buffers);
    blend_layer(new, false, skeleton, new_pose, &mut scratch.buffers);
    &scratch.transition_poses.0
}

/// Blends one layer over `pose`, or over the rest pose if it `is_bottom`, and then adds its inertialization.
fn blend_layer(
    layer: &LayerInstance,
    is_bottom: bool,
    skeleton: &Skeleton,
    pose: &mut Pose,
    buffers: &mut BlendBuffers,
) {
    if layer.has_blend_profile {
        return blend_with_profile(layer, is_bottom, skeleton, pose, buffers);
    }
    let def = &*layer.def;
    let mut samples = Samples::new();
    let (mut is_warped, mut has_matching) = (false, false);
    layer.visit_leaves(&mut |leaf, weight| {
        is_warped |= !matches!(leaf, Leaf::Clip(_));
        has_matching |= matches!(leaf, Leaf::Match(_));
        leaf.visit(weight, &mut |playhead, weight| {
            let clip = &*playhead.def.prepared.clip;
            let only = (def.keyed || def.additive.is_some()).then_some(&clip.keyed);
            samples.push(Sample { clip, time: playhead.def.sample_time(playhead.time), weight, mask: only });
        });
    });
    if has_matching {
        return blend_with_matching(layer, &samples, is_bottom, skeleton, pose, buffers);
    }
    blend_samples(layer, &mut samples, [is_bottom, is_warped], skeleton, pose, buffers);
}

#[cold]
fn blend_with_profile(
    layer: &LayerInstance,
    is_bottom: bool,
    skeleton: &Skeleton,
    pose: &mut Pose,
    buffers: &mut BlendBuffers,
) {
    if is_bottom {
        pose.reset(skeleton.rest_pose());
    }
    blend_by_profile(layer, pose, |layer, pose| blend_layer(layer, false, skeleton, pose, buffers));
}

/// Blends a layer that has `match` motions, whose playheads' clips hold no poses, with the poses that those make.
#[inline(never)]
fn blend_with_matching(
    layer: &LayerInstance,
    samples: &[Sample],
    is_bottom: bool,
    skeleton: &Skeleton,
    pose: &mut Pose,
    buffers: &mut BlendBuffers,
) {
    let mut matched = std::mem::take(&mut buffers.matched);
    let (mut indices, mut index) = (SmallVec::<[usize; 2]>::new(), 0);
    layer.visit_leaves(&mut |leaf, weight| {
        if let Leaf::Match(matching) = leaf {
            if matched.len() == indices.len() {
                matched.push(Clip::holding(skeleton.rest_pose().clone()));
            }
            matching.sample(matched[indices.len()].held_pose());
            indices.push(index);
        }
        leaf.visit(weight, &mut |_, _| index += 1);
    });
    let mut samples: Samples = samples.iter().copied().collect();
    for (index, clip) in indices.into_iter().zip(&matched) {
        samples[index] = Sample::new(clip, 0.0, samples[index].weight);
    }
    blend_samples(layer, &mut samples, [is_bottom, true], skeleton, pose, buffers);
    drop(samples);
    buffers.matched = matched;
}

#[inline(always)]
fn blend_samples<'a>(
    layer: &'a LayerInstance,
    samples: &mut [Sample<'a>],
    [is_bottom, is_warped]: [bool; 2],
    skeleton: &Skeleton,
    pose: &mut Pose,
    buffers: &mut BlendBuffers,
) {
    let def = &*layer.def;
    let shows = !samples.is_empty() && layer.weight > 0.0;
    // A plain bottom layer resets the pose as it blends, which skips the channels that it overwrites.
    if is_bottom && (!shows || def.additive.is_some() || def.model_space) {
        pose.reset(skeleton.rest_pose());
    }
    if shows {
        if let Some(reference) = &def.additive {
            blend_additive(layer, reference, samples, skeleton, pose, buffers);
        } else if def.model_space {
            blend_in_model_space(layer, samples, skeleton, pose, buffers);
        } else if is_bottom {
            buffers.mixer.blend_onto_rest(pose, skeleton.rest_pose(), samples, layer.weight, def.mask.as_ref());
        } else {
            buffers.mixer.blend(pose, samples, layer.weight, def.mask.as_ref());
        }
    }
    if shows && is_warped && def.additive.is_none() {
        warp_legs(layer, pose);
    }
    if let Some(inertializer) = &layer.inertializer {
        inertializer.apply(pose);
    }
}

/// Applies the stride warp, orientation warp and lean of each `gaits` or `match` motion in a layer, by its weight.
#[inline(never)]
fn warp_legs(layer: &LayerInstance, pose: &mut Pose) {
    layer.visit_leaves(&mut |leaf, weight| match leaf {
        Leaf::Gaits(gaits) => gaits.warp(weight * layer.weight, layer.def.mask.as_ref(), pose),
        Leaf::Match(matching) => matching.warp(weight * layer.weight, layer.def.mask.as_ref(), pose),
        Leaf::Clip(_) => {}
    });
}

/// Adds the difference between the blend of `samples` and the same blend of their reference poses. A channel that a
/// clip has no keys for adds nothing.
fn blend_additive<'a>(
    layer: &'a LayerInstance,
    reference: &'a AdditiveReference,
    samples: &mut [Sample<'a>],
    skeleton: &Skeleton,
    pose: &mut Pose,
    buffers: &mut BlendBuffers,
) {
    let [target, base] = &mut buffers.poses.0;
    target.copy_from(skeleton.rest_pose());
    base.copy_from(skeleton.rest_pose());
    buffers.mixer.blend(target, samples, 1.0, None);
    match reference {
        AdditiveReference::Rest => {}
        AdditiveReference::FirstFrame => {
            let mut index = 0;
            layer.visit(&mut |playhead, _| {
                samples[index].time = playhead.def.range.from;
                index += 1;
            });
            buffers.mixer.blend(base, samples, 1.0, None);
        }
        AdditiveReference::Frame { motion, time } => {
            for sample in samples.iter_mut() {
                sample.clip = motion.clip();
                sample.time = *time;
            }
            buffers.mixer.blend(base, samples, 1.0, None);
        }
    }
    add_difference(pose, base, target, layer.weight, layer.def.mask.as_ref());
}

/// Adds `target`'s difference from `base` to `pose`: the rotation `base⁻¹ · target` in the joint's own space, the
/// difference in translation and morph weight, and the ratio of scales.
fn add_difference(pose: &mut Pose, base: &Pose, target: &Pose, weight: f32, mask: Option<&BoneMask>) {
    let weight_of = |channel| mask.map_or(weight, |mask| weight * mask.get(channel));
    for joint in 0..pose.layout().joints {
        let weight = weight_of(Channel::Rotation(joint));
        let (base, target) = (base.joint(joint), target.joint(joint));
        if weight == 0.0 || base == target {
            continue;
        }
        let ratio = Vec3::select(base.scale.abs().cmpgt(Vec3::splat(1e-6)), target.scale / base.scale, Vec3::ONE);
        let mut result = pose.joint(joint);
        result.translation += (target.translation - base.translation) * weight;
        result.rotation *= Quat::from_scaled_axis(rotation_vector(base.rotation.inverse() * target.rotation) * weight);
        result.scale *= Vec3::ONE.lerp(ratio, weight);
        pose.set_joint(joint, result);
    }
    for morph in 0..pose.layout().morphs {
        let difference = target.morph(morph) - base.morph(morph);
        pose.set_morph(morph, pose.morph(morph) + difference * weight_of(Channel::Morph(morph)));
    }
}

/// Gives each masked joint the layer's rotation in model space, whatever its parents do in the pose below.
fn blend_in_model_space(
    layer: &LayerInstance,
    samples: &[Sample],
    skeleton: &Skeleton,
    pose: &mut Pose,
    buffers: &mut BlendBuffers,
) {
    let [unmasked, masked] = &mut buffers.poses.0;
    let mask = layer.def.mask.as_ref();
    unmasked.copy_from(pose);
    masked.copy_from(pose);
    buffers.mixer.blend(unmasked, samples, 1.0, None);
    buffers.mixer.blend(masked, samples, 1.0, mask);
    buffers.rotations.clear();
    for (index, joint) in skeleton.joints().iter().enumerate() {
        let [below, above, parent] = joint.parent.map_or([Quat::IDENTITY; 3], |parent| buffers.rotations[parent]);
        let (below, above) = (below * pose.rotation(index), above * unmasked.rotation(index));
        let weight = mask.map_or(1.0, |mask| mask.get(Channel::Rotation(index)));
        // A joint outside the mask keeps its local rotation, and follows its blended parent.
        let blended = if weight > 0.0 { below.lerp(above, weight) } else { parent * pose.rotation(index) };
        masked.set_rotation(index, (parent.inverse() * blended).normalize());
        buffers.rotations.push([below, above, blended]);
    }
    pose.blend_toward(masked, layer.weight);
}
