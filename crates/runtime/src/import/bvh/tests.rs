//! Tests of BVH as it is written, saved and damaged.

use crate::testing::gltf::load_files;
use glam::{Affine3A, Vec3};
use moonrig_core::error::Result;
use moonrig_core::math::Transform;
use moonrig_core::rig::Model;

const ARM: &str = "\
HIERARCHY
ROOT Hips
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT rig:Left Arm
  {
    OFFSET 1 0 0
    CHANNELS 3 Xrotation Yrotation Zrotation
    End Site
    {
      OFFSET 0 2 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.5
0 9 0 0 0 0 0 0 0
4 9 0 90 0 0 90 0 90
";

fn load(text: &str) -> Result<Model> {
    load_files(&[("m.bvh", text.as_bytes())])
}

#[track_caller]
fn assert_at(model: &Model, joint: &str, time: f64, wanted: [f32; 3]) {
    let pose = model.clip(model.raw_clip("0").unwrap()).pose_at(time);
    let got = Vec3::from(model.skeleton.matrix_of(&pose, model.skeleton.find(joint).unwrap()).translation);
    assert!(got.abs_diff_eq(wanted.into(), 1e-3), "{joint} is at {got}, not {wanted:?}");
}

#[test]
fn frames_start_at_zero_and_turn_in_each_joints_own_order() {
    let model = load(ARM).unwrap();
    assert_eq!((model.raw_clips[0].duration(), model.source.unit), (0.5, None));
    assert_at(&model, "rig:Left Arm_End", 0.0, [1.0, 11.0, 0.0]);
    assert_at(&model, "Hips", 0.25, [2.0, 9.0, 0.0]);
    assert_at(&model, "rig:Left Arm_End", 0.5, [4.0, 8.0, 0.0]);
    let reordered = load(&ARM.replace("3 Xrotation Yrotation Zrotation", "3 Zrotation Yrotation Xrotation")).unwrap();
    assert_at(&reordered, "rig:Left Arm_End", 0.5, [4.0, 10.0, 2.0]);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let (hierarchy, motion) = ARM.split_once("MOTION").unwrap();
    let spellings = [
        format!("\u{feff}\n\n{ARM}\n \n\x1a"),
        ARM.replace('\n', " \r\n\r\n"),
        ARM.replace('\n', "\r"),
        ARM.replace("0 ", "0\t").replace("Frames: ", "Frames :").replace("Time: ", "Time:"),
        ARM.replace("HIERARCHY", "Hierarchy").replace("OFFSET", "offset").replace("rotation", "ROTATION"),
        format!("{}\nMOTION{motion}", hierarchy.replace('\n', " ").replace(" {", "{")),
        ARM.trim_end().replace("90", "+9.0E+01").replace("0.5", ".5"),
    ];
    for text in spellings {
        assert_at(&load(&text).unwrap(), "rig:Left Arm_End", 0.5, [4.0, 8.0, 0.0]);
    }
}

#[test]
fn positions_are_whole_or_moves_from_the_offset() {
    let moved = |rows: &str| {
        let hierarchy =
            "HIERARCHY ROOT a{OFFSET 0 9 0 CHANNELS 1 Yposition JOINT b{OFFSET 2 0 1 CHANNELS 1 Xposition}}";
        load(&format!("{hierarchy}\nMOTION Frames: 2 Frame Time: 1\n{rows}")).unwrap()
    };
    for model in [moved("9 2\n8 3"), moved("0 0\n-1 1")] {
        assert_at(&model, "b", 0.0, [2.0, 9.0, 1.0]);
        assert_at(&model, "b", 1.0, [3.0, 8.0, 1.0]);
    }
    // A root that gets up from the floor starts low, but its positions are whole.
    assert_at(&moved("1 2\n9 2"), "a", 0.0, [0.0, 1.0, 0.0]);
}

#[test]
fn several_roots_share_a_frame_and_an_end_site_takes_no_joints_name() {
    let text = "HIERARCHY ROOT a{CHANNELS 1 Xposition End Site{OFFSET 0 1 0}} ROOT a_End{CHANNELS 1 Zposition}
        MOTION Frames: 1 Frame Time: 0\n3 4";
    let model = load(text).unwrap();
    assert_at(&model, "a_End", 0.0, [0.0, 0.0, 4.0]);
    assert_at(&model, "a_End#2", 0.0, [3.0, 1.0, 0.0]);
}

#[test]
fn a_skeleton_needs_no_frames_and_frames_need_no_channels() {
    let unmoved = load(&format!("{}Frames: 0\nFrame Time: 0", ARM.split_once("Frames").unwrap().0)).unwrap();
    assert_at(&unmoved, "rig:Left Arm_End", 1.0, [1.0, 2.0, 0.0]);
    let blank = load("HIERARCHY ROOT a{} MOTION Frames: 40000001 Frame Time: 0.001").unwrap();
    assert_eq!((blank.raw_clips[0].duration(), blank.raw_clips[0].tracks.len()), (40_000.0, 0));
}

#[test]
fn faults_name_their_line_and_cause() {
    for (from, to, line, cause) in [
        ("Frames: 2", "Frames: 3", 20, "ends after 2 frames, but its header says 3"),
        ("Frames: 2", "Frames: 1", 20, "goes on after the 1 frames"),
        ("Frames: 2", "Frames: -2", 17, "-2 is not a number of frames"),
        ("Frames: 2", "Frames: 99999999999999999999", 17, "past the limit of 50000000 keys"),
        ("0 9 0 0", "0 9 0", 19, "this frame has 8 numbers, but the joints have 9 channels"),
        ("4 9", "NaN 9", 20, "'NaN' is not a finite number"),
        ("4 9", "1e39 9", 20, "'1e39' is not a finite number"),
        ("4 9", "4,5 9", 20, "'4,5' has a comma"),
        ("0.5", "0", 18, "the frame time is 0"),
        ("0.5", "1e9", 18, "longer than the limit of 86400 s"),
        ("3 Xrotation", "3 Wrotation", 9, "but found 'Wrotation'"),
        ("CHANNELS 3", "CHANNELS 4000000000", 9, "the limit is 9"),
        ("}\nMOTION", "MOTION", 15, "or '}', but found 'MOTION'"),
    ] {
        for ending in ["\n", "\r\n", "\r"] {
            let error = load(&ARM.replace(from, to).replace('\n', ending)).unwrap_err();
            assert!(error.line() == Some(line) && error.message().contains(cause), "{error}");
        }
    }
}

#[test]
fn too_many_joints_and_too_deep_a_tree_are_refused() {
    let refusal = |joints: String| load(&format!("HIERARCHY ROOT a{{{joints}")).unwrap_err().message().to_owned();
    assert!(refusal("JOINT b{".repeat(1024)).contains("nested past the limit of 1024"));
    assert!(refusal("JOINT b{}".repeat(65_536)).contains("limit of 65536 joints"));
}

#[test]
fn random_damage_never_panics_or_breaks_an_invariant() {
    let mut loaded = 0;
    let seeds = crate::testing::fuzz_seeds(3000);
    for seed in seeds.clone() {
        match load_files(&[("m", &damaged(&mut fastrand::Rng::with_seed(seed)))]) {
            Ok(model) => {
                let track_values = model.raw_clips[0].tracks.iter().flat_map(|track| &track.values);
                assert!(track_values.copied().all(glam::Vec4::is_finite), "seed {seed}");
                assert!(model.skeleton.joints().iter().map(|joint| &joint.rest).all(Transform::is_finite));
                model.skeleton.matrices(&model.clip(&model.raw_clips[0]).pose_at(0.2), Affine3A::IDENTITY);
                loaded += 1;
            }
            Err(error) => assert_eq!(error.file(), Some("m"), "seed {seed}"),
        }
    }
    assert!(loaded > seeds.end / 50, "only {loaded} loaded");
}

fn damaged(random: &mut fastrand::Rng) -> Vec<u8> {
    let odd = ["{", "}", "0 ", "1 ", "-1 ", "3e38 ", "-3e38 ", "1e-44 ", "86400 ", "End Site{", "ROOT ", "é", "\n", ""];
    let mut words: Vec<&str> = ARM.split_inclusive([' ', '\n']).filter(|word| *word != " ").collect();
    for _ in 0..random.usize(1..4) {
        let (at, other) = (random.usize(..words.len()), random.usize(..words.len()));
        match random.u8(..4) {
            0 => words.swap(at, other),
            1 => words.insert(at, words[other]),
            _ => words[at] = odd[random.usize(..odd.len())],
        }
    }
    let mut bytes = words.concat().into_bytes();
    let at = random.usize(..bytes.len());
    match random.u8(..8) {
        0 => bytes.truncate(at),
        1 => bytes[at] = random.u8(..),
        _ => {}
    }
    bytes
}
