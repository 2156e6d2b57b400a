//! `moonrig pose`, alone and against the poses that other implementations give for other people's files.

use crate::support::{Project, point, shared};
use glam::DVec3;
use serde_json::Value;
use std::process::Command;

#[test_with::path(../shared)]
#[test_with::executable(python3)]
#[test]
fn every_real_file_poses_as_other_implementations_say() {
    let checker = shared("tools/check_poses.py");
    let corpus = shared("corpus");
    let ran = Command::new("python3").arg(checker).arg(env!("CARGO_BIN_EXE_moonrig")).arg(corpus).output().unwrap();
    assert!(ran.status.success(), "{}{}", String::from_utf8_lossy(&ran.stdout), String::from_utf8_lossy(&ran.stderr));
}

#[test]
fn a_pose_is_held_past_the_ends_and_has_bounds_only_with_a_mesh() {
    let project = Project::new();
    let slide = "HIERARCHY\nROOT a\n{\nCHANNELS 1 Xposition\n}\nMOTION\nFrames: 2\nFrame Time: 1\n2\n4\n";
    project.write("slide é.BVH", slide).copy("assets/hero.glb");
    let pose = |args: &[&str]| serde_json::from_str::<Value>(&project.run(&[&["pose"], args].concat()).out).unwrap();
    for (time, x) in [("-1", 2.0), ("0.5", 3.0), ("99", 4.0)] {
        let pose = pose(&["slide é.BVH", "--clip", "0", "--time", time]);
        assert!(point(&pose["joints"]["a"]).distance(DVec3::X * x) < 1e-4 && pose.get("bounds").is_none(), "{pose}");
    }
    assert!((1.0..2.5).contains(&point(&pose(&["assets/hero.glb"])["bounds"][1]).y));
}

#[test]
fn a_wrong_clip_file_or_time_is_named() {
    let project = Project::new();
    project.copy("assets/hero.glb");
    for (args, code, message) in [
        (["assets/hero.glb", "--clip", "wlak", "--time", "0"], 1, "hero.glb: unknown clip 'wlak'; did you mean 'walk'"),
        (["assets/heor.glb", "--clip", "walk", "--time", "0"], 1, "heor.glb: no such file"),
        (["assets/hero.glb", "--clip", "walk", "--time", "nan"], 2, "give a number of seconds"),
    ] {
        let ran = project.run(&[&["pose"], &args[..]].concat());
        assert!(ran.code == Some(code) && ran.err.contains(message) && ran.out.is_empty(), "{ran:?}");
    }
}
