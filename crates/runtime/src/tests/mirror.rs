//! Mirroring of the clips in real files.

#[path = "../../../core/src/rig/mirror/checks.rs"]
mod checks;

use crate::testing::{load_played, shared};
use checks::worst_miss;
use glam::Vec3;
use moonrig_core::rig::{Channel, Model, RawClip, mirror};

/// Every joint that has a role or one of the `named` pairs is within `fraction` of the model's size of its reflection.
fn check_file(path: &std::path::Path, named: &[[&str; 2]], fraction: f32) {
    let model = load_played(path).unwrap();
    let roles =
        model.humanoid.roles().filter_map(|(role, joint)| Some((joint, model.humanoid.joint(role.mirrored())?)));
    let named = named.iter().map(|pair| pair.map(|name| model.joint(name).unwrap()).into());
    let pairs: Vec<_> = roles.chain(named).collect();
    assert!(!pairs.is_empty());
    let across = model.humanoid.facing() * Vec3::X;
    let worst = model
        .raw_clips
        .iter()
        .step_by(model.raw_clips.len().div_ceil(10))
        .map(|raw| worst_miss(&model, raw, across, &pairs))
        .fold(0.0, f32::max);
    assert!(worst < fraction * model.bounds.size().length(), "{}: {worst}", path.display());
}

#[test]
fn the_hero_is_reflected() {
    check_file(&crate::testing::repository("assets/hero.glb"), &[], 1e-5);
}

#[test_with::path(../shared)]
#[test]
fn real_rigs_are_reflected() {
    let corpus = shared("corpus/gltf");
    check_file(&corpus.join("Knight.glb"), &[["handslot.l", "handslot.r"]], 1e-5);
    check_file(&corpus.join("quaternius/AnimationLibrary_Godot_Standard.gltf"), &[], 1e-5);
    check_file(&corpus.join("fox-animations.glb"), &[["Back_Leg_Tip_L", "Back_Leg_Tip_R"], ["Tail_Tip"; 2]], 1e-5);
    let paws = [["b_LeftFoot02_018", "b_RightFoot02_022"], ["b_RightHand_08", "b_LeftHand_011"]];
    check_file(&corpus.join("khronos/Fox.glb"), &paws, 3e-4);
    check_file(&corpus.join("khronos/CesiumMan.glb"), &[["leg_joint_L_5", "leg_joint_R_5"]], 0.01);
}
