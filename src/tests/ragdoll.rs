//! Ragdolls over a reload, in a second run, and on a rig in other units.

use crate::environment::SceneSource;
use crate::testing::gltf::Gltf;
use glam::{Quat, Vec3};
use moonrig_core::ragdoll::RagdollDef;
use moonrig_runtime::recording::Recording;
use moonrig_runtime::sim::{Sim, first_error};
use serde_json::json;

const FALLING: &str = "
local hero = require('moonrig').character('hero', { velocity = require('moonrig').vec3(0, 0, 4) })
hero:play('run', { loop = true })
hero:ragdoll('ragdoll', {}):limp()";

fn save(folder: &tempfile::TempDir, sim: &mut Sim, text: &str) {
    std::fs::write(folder.path().join("hero.lua"), text).unwrap();
    sim.reload(&[], true).unwrap();
}

pub(super) fn start(folder: &tempfile::TempDir, text: &str) -> Sim {
    let mut sim = SceneSource::new(&folder.path().join("hero.lua")).open_empty(&Recording::new(60.0, 0)).unwrap();
    save(folder, &mut sim, text);
    sim
}

pub(super) fn run(sim: &mut Sim, ticks: usize) {
    for _ in 0..ticks {
        sim.step(&[]);
    }
    assert_eq!(first_error(&sim.take_messages()), None);
}

fn joint(sim: &Sim, role: &str) -> Vec3 {
    let hero = &sim.scene().characters["hero"];
    hero.joint(hero.model().joint(role).unwrap()).translation.into()
}

#[test]
fn a_fall_goes_on_through_a_reload_and_a_sleeper_sleeps_on() {
    let folder = tempfile::tempdir().unwrap();
    let mut steady = start(&folder, FALLING);
    let mut edited = start(&folder, FALLING);
    run(&mut steady, 21);
    run(&mut edited, 15);
    save(&folder, &mut edited, &FALLING.replace("{})", "{ recovery = 2 })"));
    run(&mut edited, 5);
    assert!(joint(&steady, "head").distance(joint(&edited, "head")) < 0.01);
    run(&mut edited, 300);
    let head = joint(&edited, "head");
    save(&folder, &mut edited, FALLING);
    run(&mut edited, 5);
    assert!(edited.scene().characters["hero"].ragdoll.as_ref().unwrap().is_asleep);
    assert!(head.y < 0.4 && head.distance(joint(&edited, "head")) < 1e-3);
}

#[test]
fn two_runs_of_a_fall_are_the_same_to_the_bit() {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = [(); 2].map(|()| {
        let mut sim = start(&folder, FALLING);
        run(&mut sim, 60);
        sim.scene().fingerprint(0)
    });
    assert_eq!(first, second);
}

/// A humanoid with no mesh, stored so as to undo its armature's turn and scale.
fn stick_figure(turn: Quat, scale: f32) -> Gltf {
    let mut file = Gltf { json: json!({"asset": {"version": "2.0"}}), binary: Vec::new() };
    let mut chain = |side: &str, x: f32, bones: &[(&str, [f32; 3])], mut children: Vec<usize>| {
        for (name, [across, up, ahead]) in bones.iter().rev() {
            let stored = (turn.inverse() * Vec3::new(across * x, *up, *ahead) / scale).to_array();
            let node = json!({"name": format!("{side}{name}"), "translation": stored, "children": children});
            children = vec![file.push("nodes", node)];
        }
        children[0]
    };
    let arm = [("Arm", [0.2, 0.2, 0.0]), ("ForeArm", [0.28, 0.0, 0.0]), ("Hand", [0.26, 0.0, 0.0])];
    let leg = [("UpLeg", [0.1, -0.05, 0.0]), ("Leg", [0.0, -0.44, 0.0]), ("Foot", [0.0, -0.42, 0.0])];
    let [arms, legs] = [arm, leg].map(|limb| [("Left", 1.0), ("Right", -1.0)].map(|(s, x)| chain(s, x, &limb, vec![])));
    let head = chain("", 1.0, &[("Neck", [0.0, 0.25, 0.0]), ("Head", [0.0, 0.1, 0.0])], vec![]);
    let trunk = [("Spine", [0.0, 0.1, 0.0]), ("Chest", [0.0, 0.15, 0.0])];
    let spine = chain("", 1.0, &trunk, vec![arms[0], arms[1], head]);
    let hips = chain("", 1.0, &[("Hips", [0.0, 1.0, 0.0])], vec![legs[0], legs[1], spine]);
    let armature =
        json!({"name": "Armature", "rotation": turn.to_array(), "scale": vec![scale; 3], "children": [hips]});
    file.push("nodes", armature);
    file
}

#[test]
fn an_armature_scaled_by_a_hundredth_gives_the_same_ragdoll() {
    let files = [stick_figure(Quat::IDENTITY, 1.0), stick_figure(Quat::from_rotation_x(90f32.to_radians()), 0.01)];
    let [plain, scaled] = files.each_ref().map(|file| RagdollDef::new(&file.load().unwrap(), 1.0, 70.0).unwrap());
    assert_eq!([plain.parts.len(), scaled.parts.len()], [16; 2]);
    for (a, b) in plain.parts.iter().zip(&scaled.parts) {
        for ratio in [a.radius / b.radius, a.length / b.length, a.mass / b.mass] {
            assert!((ratio - 1.0).abs() < 0.01, "{}: {ratio}", a.name);
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let [plain, scaled] = files.map(|file| {
        std::fs::write(folder.path().join("stick.glb"), file.glb()).unwrap();
        let script = "local mr = require 'moonrig'
            mr.character('hero', { model = 'stick.glb' }):ragdoll('ragdoll', {}):hit('chest', mr.vec3(0, 0, -150))";
        let mut sim = start(&folder, script);
        run(&mut sim, 20);
        ["head", "left_hand", "right_foot"].map(|role| joint(&sim, role))
    });
    assert!(plain[0].z < -0.5);
    assert!(plain.iter().zip(scaled).all(|(a, b)| a.distance(b) < 0.018), "{plain:?} {scaled:?}");
}

#[test]
fn what_is_no_humanoid_is_refused() {
    let error = RagdollDef::new(&Gltf::triangle().load().unwrap(), 1.0, 70.0).unwrap_err();
    assert!(error.to_string().contains("a ragdoll needs a humanoid, but no joint was found for hips"));
}
