//! Mirroring of names, and of clips on made-up rigs with random joint axes.

use super::checks::{positions, worst_miss};
use super::*;
use crate::math::Transform;
use crate::rig::{Interpolation, Joint, Morph};
use fastrand::Rng;
use glam::Affine3A;
use std::f32::consts::FRAC_PI_2;

#[test]
fn names_swap_sides_only_as_whole_words() {
    let pairs = "hand.L hand.R,thigh_l thigh_r,L_Arm R_Arm,mixamorig:LeftArm mixamorig:RightArm,step_left step_right,\
        eyeBlinkLeft eyeBlinkRight,LEFT_EYE RIGHT_EYE,LHipJoint RHipJoint,lThigh rThigh,FootL FootR,left right,\
        IKLeft2 IKRight2,toe.l.001#2 toe.r.001#2,left_to_right right_to_left,épaule_L épaule_R";
    let pairs = pairs.split(',').map(|pair| pair.split_once(' ').unwrap()).chain([("Bip01 L Calf", "Bip01 R Calf")]);
    for (left, right) in pairs {
        assert_eq!([mirrored_name(left), mirrored_name(right)], [right, left]);
    }
    for name in ["", "cleft", "bright", "Upright", "leftover", "Leg", "ROLL", "CTRL_root", "viseme_RR", "él", "腕"] {
        assert_eq!(mirrored_name(name), name);
    }
}

fn vector(rng: &mut Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

/// A trunk and two limbs in centimetres, below a turned armature. Every joint has axes of its own, the right limb's a
/// quarter turn from the reflection of the left's. Joints 2 to 4 pair with 5 to 7.
fn creature(rng: &mut Rng, names: [&str; 2], facing: Quat, handedness: f32) -> Model {
    let armature =
        Transform { rotation: Quat::from_rotation_x(FRAC_PI_2), scale: Vec3::splat(0.01), ..Transform::IDENTITY };
    let mut joints = vec![Joint { name: "armature".into(), parent: None, rest: armature }];
    let mut world = vec![armature.matrix()];
    let mut add = |name: String, parent: usize, position: Vec3, turn: Quat, sign: f32| {
        let matrix =
            Affine3A::from_scale_rotation_translation(Vec3::splat(0.01 * sign), facing * turn, facing * position);
        let (scale, rotation, translation) = (world[parent].inverse() * matrix).to_scale_rotation_translation();
        joints.push(Joint { name, parent: Some(parent), rest: Transform { translation, rotation, scale } });
        world.push(matrix);
    };
    add("trunk".into(), 0, Vec3::Y, Quat::from_rotation_x(rng.f32() * 3.0), 1.0);
    let positions = [Vec3::new(0.0, 1.2, 0.1), Vec3::new(0.4, 1.1, 0.2), Vec3::new(0.7, 0.9, 0.1)];
    let turns = positions.map(|_| Quat::from_scaled_axis(vector(rng) * 3.0));
    for (side, link) in (0..2).flat_map(|side| (0..3).map(move |link| (side, link))) {
        let name = format!("{}{link}", names[side]);
        let parent = if link == 0 { 1 } else { 1 + side * 3 + link };
        let reflected =
            Quat::from_xyzw(1.0, 0.0, 0.0, 0.0) * turns[link] * Quat::from_axis_angle(Vec3::AXES[link], FRAC_PI_2);
        match side {
            0 => add(name, parent, positions[link], turns[link], 1.0),
            _ => add(name, parent, positions[link].reflect(Vec3::X), reflected, handedness),
        }
    }
    let morph = |name: &str| Morph { name: name.into(), shared_name: name.into(), joint: 1, rest: 0.0 };
    Model::new(Skeleton::new(joints, ["blinkLeft", "jawOpen", "blinkRight"].map(morph).into()), Vec::new())
}

fn random_clip(rng: &mut Rng, model: &Model, channels: impl IntoIterator<Item = Channel>) -> RawClip {
    let track = |channel| {
        let interpolation = [Interpolation::Step, Interpolation::Linear, Interpolation::Cubic][rng.usize(..3)];
        let rest = model.skeleton.rest_pose().get(channel);
        let value = |_| match channel {
            Channel::Rotation(_) => Quat::from_scaled_axis(vector(rng)).into(),
            Channel::Translation(_) => rest + vector(rng).extend(0.0) * 20.0,
            _ => rest * (1.0 + vector(rng).extend(0.0) * 0.3),
        };
        let values = (0..if interpolation == Interpolation::Cubic { 9 } else { 3 }).map(value).collect();
        Track { channel, interpolation, times: [0.0, 0.4, 1.0].into(), values }
    };
    RawClip::new("random".into(), channels.into_iter().map(track).collect())
}

#[test]
fn any_axes_names_facing_and_keys_give_the_reflection() {
    let pairs = [(1, 1), (2, 5), (3, 6), (4, 7), (5, 2), (6, 3), (7, 4)];
    for seed in 0..32 {
        let rng = &mut Rng::with_seed(seed);
        let names = [["fin.L", "fin.R"], ["a", "b"]][seed as usize % 2];
        let facing = Quat::from_rotation_y(FRAC_PI_2 * (seed / 2 % 4) as f32);
        let model = creature(rng, names, facing, if seed < 16 { 1.0 } else { -1.0 });
        let raw = random_clip(rng, &model, (1..8).flat_map(Channel::of_joint));
        let miss = worst_miss(&model, &raw, facing * Vec3::X, &pairs);
        assert!(miss < 1e-4, "seed {seed}: {miss}");
    }
}

#[test]
fn only_the_counterparts_of_keyed_channels_are_keyed() {
    let rng = &mut Rng::with_seed(1);
    let model = creature(rng, ["a", "b"], Quat::IDENTITY, 1.0);
    let raw = random_clip(rng, &model, [Channel::Rotation(3), Channel::Morph(0), Channel::Morph(1)]);
    let channels: Vec<_> = mirror(&model, &raw).unwrap().tracks.iter().map(|track| track.channel).collect();
    assert_eq!(channels, [Channel::Rotation(6), Channel::Morph(2), Channel::Morph(1)]);
}

#[test]
fn an_uneven_rig_keeps_its_rest_and_a_prop_keeps_its_grip() {
    let rng = &mut Rng::with_seed(2);
    let mut joints = creature(rng, ["a", "b"], Quat::IDENTITY, 1.0).skeleton.joints().to_vec();
    joints[6].rest.translation *= 1.03;
    joints[6].rest.rotation *= Quat::from_rotation_z(0.04);
    joints.push(Joint { name: "sword".into(), parent: Some(7), rest: Transform::IDENTITY });
    let model = Model::new(Skeleton::new(joints, Vec::new()), Vec::new());
    let mut raw = random_clip(rng, &model, (1..9).rev().flat_map(Channel::of_joint));
    let miss = worst_miss(&model, &raw, Vec3::X, &[(4, 7), (7, 4)]);
    assert!(miss < 0.06, "{miss}");
    assert_eq!(mirror(&model, &raw).unwrap().tracks[1].values, raw.tracks[1].values);
    for track in &mut raw.tracks {
        track.values.fill(model.skeleton.rest_pose().get(track.channel));
    }
    let [rest, mirrored] = [&raw, &mirror(&model, &raw).unwrap()].map(|raw| positions(&model, raw, 0.0));
    assert!(rest.iter().zip(mirrored).all(|(rest, mirrored)| rest.distance(mirrored) < 1e-5));
}
