//! The lane mixer against the same blend written one channel at a time.

use super::*;
use crate::math::Transform;
use crate::rig::{Channel, Interpolation, Joint, Morph, RawClip, Skeleton, Track, resample::resample};
use fastrand::Rng;
use glam::Vec4;

/// Neither fills its last row of lanes.
const JOINTS: usize = 11;
const MORPHS: usize = 10;

fn channels() -> impl Iterator<Item = Channel> {
    (0..JOINTS).flat_map(Channel::of_joint).chain((0..MORPHS).map(Channel::Morph))
}

fn skeleton() -> Skeleton {
    let joint = |index: usize| Joint { name: index.to_string(), parent: None, rest: Transform::IDENTITY };
    let morph = |index: usize| Morph { name: index.to_string(), shared_name: String::new(), joint: 0, rest: 0.5 };
    Skeleton::new((0..JOINTS).map(joint).collect(), (0..MORPHS).map(morph).collect())
}

fn value(channel: Channel, random: &mut Rng) -> Vec4 {
    let value = Vec4::from([(); 4].map(|()| random.f32() * 2.0 - 1.0));
    match channel {
        Channel::Rotation(_) => value.normalize(),
        Channel::Morph(_) => value * Vec4::X,
        _ => value.with_w(0.0),
    }
}

/// Keys on two channels in three. Half of all clips have steps.
fn random_clip(random: &mut Rng) -> RawClip {
    let has_steps = random.bool();
    let track = |channel| {
        let interpolation = if has_steps && random.bool() { Interpolation::Step } else { Interpolation::Linear };
        let values = (0..3).map(|_| value(channel, random)).collect();
        (random.u8(..3) > 0).then(|| Track { channel, interpolation, times: [0.0, 0.5, 1.0].into(), values })
    };
    RawClip::new(String::new(), channels().filter_map(track).collect())
}

fn mask(skeleton: &Skeleton, random: &mut Rng) -> Option<BoneMask> {
    let mut mask = BoneMask::empty(skeleton.rest_pose().layout());
    for channel in channels() {
        mask.set(channel, (random.f32() * 2.0 - 0.5).clamp(0.0, 1.0));
    }
    random.bool().then_some(mask)
}

fn pose(random: &mut Rng) -> Pose {
    let mut pose = Pose::identity(JOINTS, MORPHS);
    for channel in channels() {
        pose.set(channel, value(channel, random));
    }
    pose
}

/// One channel of one clip, from its keys or its frames.
fn scalar_sample(sample: &Sample, channel: Channel) -> Vec4 {
    let clip = sample.clip;
    if let Some(track) = clip.exact.iter().find(|track| track.channel == channel) {
        return track.sample((sample.time + 1e-6) as f32);
    }
    let slot = clip.first.layout().slot(channel);
    if clip.offsets[slot.group] == STILL {
        return clip.first.get(channel);
    }
    let read = |frame: &[Lanes]| {
        let rows = &frame[clip.offsets[slot.group] as usize..][..slot.width];
        Vec4::from(std::array::from_fn(|row| rows.get(row).map_or(0.0, |row| row.0[slot.lane])))
    };
    let (frames, between) = clip.frames_at(sample.time);
    let (from, to) = frames.split_at(frames.len() / 2);
    let value = read(from).lerp(read(to), between);
    if slot.width == 4 { value.normalize() } else { value }
}

fn scalar_blend(channel: Channel, below: Vec4, samples: &[Sample], layer: f32) -> Vec4 {
    let is_rotation = matches!(channel, Channel::Rotation(_));
    let facing = |value: Vec4, other: Vec4| if is_rotation && value.dot(other) < 0.0 { -value } else { value };
    let mut sum = Vec4::ZERO;
    let mut total = 0.0;
    for sample in samples {
        let weight = sample.weight * sample.mask.map_or(1.0, |only| only.get(channel));
        sum += facing(scalar_sample(sample, channel), sum) * weight;
        total += weight;
    }
    match (total > 0.0, is_rotation) {
        (false, _) => below,
        (true, true) => below.lerp(facing(sum.normalize(), below), layer * total).normalize(),
        (true, false) => below.lerp(sum / total, layer * total),
    }
}

#[test]
fn lanes_agree_with_scalars() {
    let skeleton = skeleton();
    let mut mixer = Mixer::default();
    let random = &mut Rng::with_seed(1);
    let raw_clips: Vec<RawClip> = (0..6).map(|_| random_clip(random)).collect();
    let clips: Vec<Clip> = raw_clips.iter().map(|raw| resample(raw, &skeleton, 1.0)).collect();
    assert!(clips.iter().any(|clip| clip.exact.is_empty()) && clips.iter().any(|clip| !clip.exact.is_empty()));
    for _ in 0..200 {
        let masks: Vec<_> = (0..random.usize(..11)).map(|_| mask(&skeleton, random)).collect();
        let mut samples = Vec::new();
        for only in &masks {
            let time = random.f64() * 1.2 - 0.1;
            let weight = random.f32() / masks.len() as f32;
            samples.push(Sample { mask: only.as_ref(), ..Sample::new(&clips[random.usize(..6)], time, weight) });
        }
        let below = pose(random);
        let weight = random.f32();
        let mask = mask(&skeleton, random);
        let mut blended = below.clone();
        mixer.blend(&mut blended, &samples, weight, mask.as_ref());
        for channel in channels() {
            let layer = weight * mask.as_ref().map_or(1.0, |mask| mask.get(channel));
            let got = blended.get(channel);
            let wanted = scalar_blend(channel, below.get(channel), &samples, layer);
            assert!(got.abs_diff_eq(wanted, 1e-5), "{channel:?}: {got}, not {wanted}");
        }
    }
}

#[test]
fn weights_of_zero_and_one_give_back_the_inputs_on_every_channel() {
    let skeleton = skeleton();
    let random = &mut Rng::with_seed(2);
    for _ in 0..4 {
        let raw = random_clip(random);
        let below = pose(random);
        let clip = resample(&raw, &skeleton, 1.0);
        let mut keyed = skeleton.rest_pose().clone();
        for track in &raw.tracks {
            keyed.set(track.channel, track.key(1));
        }
        for (weight, wanted) in [(0.0, &below), (1.0, &keyed)] {
            let mut pose = below.clone();
            Mixer::default().blend(&mut pose, &[Sample::new(&clip, 0.5, 1.0)], weight, None);
            for channel in channels() {
                let got = pose.get(channel);
                let wanted = wanted.get(channel);
                let is_opposite = matches!(channel, Channel::Rotation(_)) && got.dot(wanted) < 0.0;
                assert!(got.abs_diff_eq(if is_opposite { -wanted } else { wanted }, 1e-5), "{channel:?} at {weight}");
            }
        }
    }
}
