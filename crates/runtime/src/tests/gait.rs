//! The bundled character, whose gaits are known exactly, reworked in ways that must not matter; then the real files.

use crate::testing::{load_played, shared};
use glam::Vec2;
use glam::Vec4;
use moonrig_core::math::Portable;

use moonrig_core::rig::*;
use std::sync::Arc;

const WALK: [(&str, f64); 2] = [("left", 0.0), ("right", 0.467)];

pub(super) fn hero() -> Model {
    load_played(&crate::testing::repository("assets/hero.glb")).unwrap()
}

fn gait(model: &Model, name: &str) -> Gait {
    Gait::detect(model, &model.clip(model.raw_clip(name).unwrap()), Vec2::ZERO)
}

/// Landings to within 20 ms, either way round the loop, and forward speed to within 2%.
#[track_caller]
fn check(gait: &Gait, duration: f64, landings: &[(&str, f64)], speed: f32) {
    assert_eq!(gait.contacts.len(), landings.len(), "{gait:?}");
    for (foot, time) in landings {
        let near = |down: f64| (down - time + 0.02).rem_euclid(duration) < 0.04;
        assert!(gait.contacts.iter().any(|c| &*c.foot == *foot && near(c.down)), "{foot} at {time}: {gait:?}");
    }
    assert!(gait.contacts.iter().all(|c| (0.0..duration).contains(&c.down) && (0.0..=duration).contains(&c.up)));
    assert!(gait.velocity.distance(Vec2::Y * speed) <= 0.02 * speed, "{gait:?}");
}

#[track_caller]
fn check_still(gait: &Gait, name: &str) {
    assert!(gait.contacts.is_empty() && gait.velocity == Vec2::ZERO, "{name}: {gait:?}");
}

/// The walk, keyed again over some cycles at another rate.
fn rekeyed_walk(model: &Model, cycles: usize, rate: f32) -> RawClip {
    let walk = model.raw_clip("walk").unwrap();
    let (cycle, spans) = (walk.duration(), (walk.duration() * rate).round() as usize);
    let times: Arc<[f32]> = (0..=spans * cycles).map(|key| cycle * key as f32 / spans as f32).collect();
    let rekey = |track: &Track| {
        let values = (0..times.len()).map(|key| track.sample(times[key % spans])).collect();
        Track { channel: track.channel, interpolation: Interpolation::Linear, times: times.clone(), values }
    };
    RawClip::new("walk".into(), walk.tracks.iter().map(rekey).collect())
}

#[test]
fn the_heros_gaits_are_as_authored() {
    let hero = hero();
    let walk = gait(&hero, "walk");
    check(&walk, 28.0 / 30.0, &WALK, 1.4);
    assert!(walk.contacts[0].down == 0.0 && walk.contacts[0].up > 0.5 && walk.contacts[1].up < 0.15, "{walk:?}");
    check(&gait(&hero, "run"), 20.0 / 30.0, &[("left", 0.0), ("right", 0.333)], 4.0);
    check(&gait(&hero, "jump"), 1.7, &[("left", 0.867), ("right", 0.867)], 0.0);
    assert_eq!(["get_up", "get_up_front"].map(|name| gait(&hero, name).velocity), [Vec2::ZERO; 2]);
    let from_a_kneel = gait(&hero, "get_up_front").contacts;
    assert_eq!(from_a_kneel.iter().map(|contact| &*contact.foot).collect::<Vec<_>>(), ["left", "right"]);
    for name in ["idle", "breathe", "wave"] {
        check_still(&gait(&hero, name), name);
    }
    let mirrored = hero.clip(&mirror(&hero, hero.raw_clip("walk").unwrap()).unwrap());
    check(&Gait::detect(&hero, &mirrored, Vec2::ZERO), mirrored.duration, &[("right", 0.0), ("left", 0.467)], 1.4);
}

#[test]
fn frame_rate_and_length_do_not_matter() {
    let hero = hero();
    for (cycles, rate) in [(1, 24.0), (1, 120.0), (5, 30.0)] {
        let clip = hero.clip(&rekeyed_walk(&hero, cycles, rate));
        let steps = (0..cycles * 2).map(|step| (WALK[step % 2].0, step as f64 * 14.0 / 30.0)).collect::<Vec<_>>();
        check(&Gait::detect(&hero, &clip, Vec2::ZERO), clip.duration, &steps, 1.4);
    }
}

#[test]
fn travel_and_units_do_not_matter() {
    let mut hero = hero();
    let (mut raw, root) = (rekeyed_walk(&hero, 1, 30.0), hero.joint("root").unwrap());
    let removed = hero.clip(hero.raw_clip("walk").unwrap());
    check(&Gait::detect(&hero, &removed, Vec2::Y * 1.4), removed.duration, &WALK, 1.4);

    let (channel, end) = (Channel::Translation(root), raw.duration());
    raw.tracks.retain(|track| track.channel != channel);
    let values = vec![Vec4::ZERO, Vec4::Z * 1.4 * end];
    raw.tracks.push(Track { channel, interpolation: Interpolation::Linear, times: [0.0, end].into(), values });
    hero.raw_clips = vec![raw];
    check(&gait(&hero, "walk"), removed.duration, &WALK, 1.4);

    let mut joints = hero.skeleton.joints().to_vec();
    joints[root].rest.scale *= 100.0;
    let raw_clips = vec![rekeyed_walk(&self::hero(), 1, 30.0)];
    let giant = Model::new(Skeleton::new(joints, hero.skeleton.morphs().to_vec()), raw_clips).measured();
    check(&gait(&giant, "walk"), removed.duration, &WALK, 140.0);
}

#[test]
fn a_clip_that_is_too_short_or_too_long_has_no_gait() {
    let bob = |times: &[f32]| {
        let values = times.iter().map(|time| Vec4::Y * time.portable_sin()).collect();
        let channel = Channel::Translation(0);
        RawClip::new(
            "bob".into(),
            vec![Track { channel, interpolation: Interpolation::Step, times: times.into(), values }],
        )
    };

    let hero = hero();
    for times in [&[0.0][..], &[0.0, 1e-3], &[1e30]] {
        check_still(&Gait::detect(&hero, &hero.clip(&bob(times)), Vec2::ZERO), "hero");
    }
}

#[test_with::path(../shared)]
#[test]
fn the_workloads_rig_has_no_gait() {
    let path = shared("workload/w.glb");
    let model = load_played(&path).unwrap();
    check_still(&gait(&model, &model.raw_clips[0].name), "workload");
}

/// Each cycle lands every foot once, a pair of feet half a cycle apart, and heads the given way. Others stay still.
fn check_file(file: &str, feet: usize, cycles: &[(&str, [f32; 2])], still: &[&str]) {
    let path = shared(&format!("corpus/gltf/{file}"));
    let model = load_played(&path).unwrap();
    for (name, velocity) in cycles {
        let (gait, velocity) = (gait(&model, name), Vec2::from(*velocity));
        let landed: std::collections::HashSet<_> = gait.contacts.iter().map(|contact| &contact.foot).collect();
        assert_eq!((gait.contacts.len(), landed.len()), (feet, feet), "{name}: {gait:?}");
        let apart =
            (gait.contacts[1].down - gait.contacts[0].down) / f64::from(model.raw_clip(name).unwrap().duration());
        assert!(feet > 2 || (apart - 0.5).abs() < 0.06, "{name}: {gait:?}");
        assert!(gait.velocity.distance(velocity) < 0.05 * velocity.length(), "{name}: {gait:?}");
    }
    for name in still {
        check_still(&gait(&model, name), name);
    }
}

#[test_with::path(../shared)]
#[test]
fn a_tall_humanoid() {
    let speeds = [("Walk_Loop", 1.056), ("Jog_Fwd_Loop", 5.8), ("Sprint_Loop", 7.0), ("Crouch_Fwd_Loop", 0.72)];
    let still = "A_TPose Idle_Loop Crouch_Idle_Loop Sitting_Idle_Loop Swim_Fwd_Loop Swim_Idle_Loop Jump_Loop Punch_Jab";
    let file = "quaternius/AnimationLibrary_Godot_Standard.gltf";
    check_file(file, 2, &speeds.map(|(name, speed)| (name, [0.0, speed])), &still.split(' ').collect::<Vec<_>>());
}

#[test_with::path(../shared)]
#[test]
fn short_legs() {
    let cycles = [
        ("Walking_A", [0.0, 0.8]),
        ("Walking_C", [0.0, 0.54]),
        ("Walking_Backwards", [0.0, -0.8]),
        ("Running_A", [0.0, 4.5]),
        ("Running_B", [0.0, 2.5]),
        ("Running_Strafe_Left", [3.75, 2.15]),
        ("Running_Strafe_Right", [-3.75, 2.15]),
    ];
    check_file("Knight.glb", 2, &cycles, &["Idle", "T-Pose", "Jump_Idle", "Sit_Chair_Idle", "Lie_Idle", "Cheer"]);
    check_file("khronos/CesiumMan.glb", 2, &[("0", [0.0, 0.93])], &[]);
}

#[test_with::path(../shared)]
#[test]
fn a_cycle_that_does_not_close_still_has_a_speed_and_four_paws() {
    let path = shared("corpus/gltf/fox-animations.glb");
    let run = gait(&load_played(&path).unwrap(), "Run");
    assert!(run.contacts.len() == 4 && (7.0..11.0).contains(&run.velocity.y), "{run:?}");
}

#[test_with::path(../shared)]
#[test]
fn legs_found_from_shape() {
    check_file("khronos/Fox.glb", 4, &[("Walk", [0.0, 112.0]), ("Run", [0.0, 180.0])], &["Survey"]);
    let cycles = [("Walk", [0.0, 1.07]), ("Sneak", [0.0, 0.69])];
    check_file("fox-animations.glb", 4, &cycles, &["Idle", "Sit", "Bark"]);
    // Its planted left foot moves unevenly, at a mean of 3.75.
    check_file("RobotExpressive.glb", 2, &[("Walking", [0.0, 3.75]), ("Running", [0.0, 6.4])], &["Idle", "Wave"]);
}

#[test_with::path(../shared)]
#[test]
fn motion_capture_whose_rest_pose_is_not_on_the_floor() {
    let path = shared("corpus/bvh/cmu_02_01.bvh");
    let model = load_played(&path).unwrap();
    let gait = Gait::detect(&model, &model.clip(&model.raw_clips[0]), Vec2::ZERO);
    let steps: Vec<_> = gait.contacts.iter().filter(|contact| contact.up - contact.down > 0.4).collect();
    assert!(steps.len() >= 4 && steps.windows(2).all(|pair| pair[0].foot != pair[1].foot), "{:?}", gait.contacts);
}

/// Its feet hover, each at its own height, as in a cycle that was keyed by eye.
#[test]
fn a_stylised_cycle_has_a_speed_and_a_step_for_each_foot() {
    let hero = hero();
    let mut raw = rekeyed_walk(&hero, 1, 30.0);
    for (role, lift) in [("left_upper_leg", 0.11), ("right_upper_leg", 0.16)] {
        let thigh = hero.joint(role).unwrap();
        let channel = Channel::Translation(thigh);
        raw.tracks.retain(|track| track.channel != channel);
        raw.tracks.push(Track::constant(channel, hero.skeleton.rest_pose().get(channel) + Vec4::Y * lift));
    }
    let gait = Gait::detect(&hero, &hero.clip(&raw), Vec2::ZERO);
    let mut feet: Vec<&str> = gait.contacts.iter().map(|contact| &*contact.foot).collect();
    feet.sort_unstable();
    assert!(feet == ["left", "right"] && gait.velocity.distance(Vec2::Y * 1.4) < 0.2, "{gait:?}");
}

#[test_with::path(../shared)]
#[test]
fn legs_of_one_rigid_part_are_found_by_their_vertices() {
    check_file("kenney/character.glb", 2, &[("walk", [0.0, 2.8])], &["idle"]);
}
