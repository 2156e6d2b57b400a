//! Even frames stay near the authored keys, and what they can't hold keeps its keys.

use super::*;
use crate::math::Transform;
use crate::rig::Joint;
use glam::{Quat, Vec3};

const MOVE: Channel = Channel::Translation(0);
const TURN: Channel = Channel::Rotation(0);

fn track(channel: Channel, interpolation: Interpolation, keys: impl IntoIterator<Item = (f32, Vec4)>) -> Track {
    let (times, values): (Vec<f32>, _) = keys.into_iter().unzip();
    Track { channel, interpolation, times: times.into(), values }
}

fn slide(interpolation: Interpolation, keys: &[(f32, f32)]) -> Track {
    track(MOVE, interpolation, keys.iter().map(|&(time, x)| (time, Vec4::X * x)))
}

/// On a model of size 1: a joint with another 0.9 below it.
fn clip_of(tracks: &[Track]) -> Clip {
    let rest = Transform { translation: Vec3::X * 0.9, ..Transform::IDENTITY };
    let joints = [None, Some(0)].map(|parent| Joint { name: format!("{parent:?}"), parent, rest });
    resample(&RawClip::new("take".into(), tracks.to_vec()), &Skeleton::new(joints.into(), Vec::new()), 1.0)
}

#[test]
fn steps_stay_steps_and_land_on_their_tick() {
    let clip = clip_of(&[slide(Interpolation::Step, &[(0.0, 0.0), (0.1, 1.0), (0.35, 2.0), (1.1, 3.0)])]);
    let times = [0.0999, 6.0 / 60.0, 0.3499, 21.0 / 60.0, 1.0999, 66.0 / 60.0, 9.0];
    assert_eq!(times.map(|time| clip.pose_at(time).translation(0).x), [0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 3.0]);
    assert_eq!(clip.duration, 1.1);
}

#[test]
fn two_keys_at_one_time_are_a_jump() {
    let clip = clip_of(&[slide(Interpolation::Linear, &[(0.0, 0.0), (0.5, 0.0), (0.5, 1.0), (1.0, 1.0)])]);
    assert_eq!([0.499, 0.5].map(|time| clip.pose_at(time).translation(0).x), [0.0, 1.0]);
}

#[test]
fn random_keys_are_followed_within_the_tolerance() {
    for seed in 0..60 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut time = 0.0;
        let mut rotation = Quat::IDENTITY;
        let speed = random.f32().powi(2) * 2.0;
        let key = |_| {
            time += if seed % 2 == 0 { 1.0 / 30.0 } else { 0.01 + random.f32() * 0.1 };
            rotation *= Quat::from_scaled_axis(Vec3::new(random.f32(), random.f32(), random.f32() - 0.5) * speed);
            (time, Vec4::from(rotation.normalize()) * if random.bool() { 1.0 } else { -1.0 })
        };
        let track = track(TURN, Interpolation::Linear, (0..12).map(key));
        let clip = clip_of(std::slice::from_ref(&track));
        for time in (0..100).map(|_| random.f32() * 1.1 * time) {
            let got = clip.pose_at(time.into()).rotation(0);
            let wanted = Quat::from_vec4(track.sample(time));
            let miss = (got * Vec3::X).distance(wanted * Vec3::X);
            assert!(miss < 1.5 * TOLERANCE, "seed {seed}: {miss} at {time} s");
        }
    }
}

#[test]
fn still_tracks_take_no_frames_but_count_as_keyed() {
    let clip = clip_of(&[slide(Interpolation::Step, &[(0.0, 5.0), (2.0, 5.0)])]);
    assert!(clip.frames.is_empty() && clip.exact.is_empty());
    assert_eq!((clip.duration, clip.pose_at(1.0).translation(0).x), (2.0, 5.0));
    assert_eq!([MOVE, TURN].map(|channel| clip.keyed.get(channel)), [1.0, 0.0]);
}

#[test]
fn keys_on_a_finer_clock_get_a_grid_of_that_clock() {
    let keys = [0, 5, 10, 15, 19, 24, 29].map(|tick| (tick as f32 / 120.0, (tick % 2) as f32));
    let clip = clip_of(&[slide(Interpolation::Linear, &keys)]);
    assert_eq!((clip.source_rate, clip.spans, clip.exact.len()), (24.0, 29, 0));
}

#[test]
fn a_long_capture_keeps_its_own_frames() {
    let keys: Vec<_> =
        (0..40_000).map(|frame| ((f64::from(frame) * 0.008333) as f32, (frame % 2) as f32 / 99.0)).collect();
    let clip = clip_of(&[slide(Interpolation::Linear, &keys)]);
    assert_eq!((clip.source_rate, clip.spans, clip.exact.len()), (120.0, 39_999, 0));
}

#[test]
fn a_few_keys_far_apart_stay_small() {
    let clip = clip_of(&[slide(Interpolation::Linear, &[(0.0, 0.0), (7.0, 1.0), (86_400.0, 1.0)])]);
    assert!(clip.spans < 2 * FREE_SPANS);
    assert!((clip.pose_at(3.5).translation(0).x - 0.5).abs() < TOLERANCE);
}
