//! `feet` and `gaits` on other people's rigs and clips.

use crate::support::{Project, shared};
use serde_json::Value;
use std::process::Command;

const MANNEQUIN: &str = "corpus/gltf/quaternius/AnimationLibrary_Godot_Standard.gltf";
const KNIGHT: &str = "corpus/gltf/Knight.glb";

/// Returns a path in the shared folder as a Lua string.
fn quoted(path: &str) -> String {
    Value::from(shared(path).to_str().unwrap()).to_string()
}

/// Lists a file's clips as Lua tables, each with the speed at which it walks on the spot.
fn clips_of(project: &Project, file: &str, model: &str) -> Vec<String> {
    let report: Value =
        serde_json::from_str(&project.run(&["inspect", shared(file).to_str().unwrap(), "--json"]).out).unwrap();
    let row = |clip: &Value| {
        let speed = if clip["travel"].as_f64().unwrap() < 0.2 { clip["ground_speed"].as_f64().unwrap() } else { 0.0 };
        let name = if file.ends_with(".bvh") { "nil".into() } else { clip["name"].to_string() };
        format!(
            "{{ model = {model}, file = {}, name = {name}, seconds = {}, speed = {speed} }}",
            quoted(file),
            clip["duration"]
        )
    };
    report["clips"].as_array().unwrap().iter().map(row).collect()
}

#[test_with::path(../shared)]
#[test]
fn feet_keep_the_footwork_of_every_clip() {
    let project = Project::new();
    let mut clips: Vec<String> =
        [MANNEQUIN, KNIGHT].iter().flat_map(|file| clips_of(&project, file, &quoted(file))).collect();
    for take in std::fs::read_dir(shared("corpus/bvh")).unwrap().map(|entry| entry.unwrap().file_name()) {
        if take.to_str().unwrap().ends_with(".bvh") {
            clips.extend(clips_of(&project, &format!("corpus/bvh/{}", take.display()), "nil"));
        }
    }
    assert_eq!(clips.len(), 130);
    project.write("clips.lua", format!("return {{ {} }}", clips.join(",\n")));
    project.write("sweep_test.lua", include_str!("sweep.lua")).done("test sweep_test.lua");
}

#[test_with::path(../shared)]
#[test]
fn the_known_faults_of_feet_are_mended() {
    let project = Project::new();
    let corpus = shared("corpus");
    let rigs = std::fs::read_to_string(shared("faults/feet/feet_rigs.lua")).unwrap();
    project.write("feet_rigs.lua", rigs.replace("../../corpus", &corpus.to_str().unwrap().replace('\\', "/")));
    project
        .write("feet_test.lua", std::fs::read(shared("faults/feet/feet_test.lua")).unwrap())
        .done("test feet_test.lua");
}

/// Steers through the free run, and holds the result to every target. With no model it is the bundled character.
fn meets_every_target(model: Option<&std::path::Path>) {
    runs_free(model, ["gaits", "idle", "walk", "run"]);
}

/// Does the same for any motion, which is given as its kind and its clips.
pub fn runs_free(model: Option<&std::path::Path>, motion: impl IntoIterator<Item: AsRef<std::ffi::OsStr>>) {
    let mut judge = Command::new("python3");
    judge.arg(shared("tools/free_run.py")).arg(env!("CARGO_BIN_EXE_moonrig")).args(motion);
    if let Some(model) = model {
        judge.arg("--model").arg(model);
    }
    let ran = judge.output().unwrap();
    println!("{}", String::from_utf8_lossy(&ran.stdout));
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
}

/// Cuts a loop out of a take, as the file `NAME.glb`, and returns its entry for a character's `clips`.
fn cut_loop(project: &Project, name: &str, take: &str, [from, seconds]: [f32; 2]) -> String {
    let (model, take) = (quoted("corpus/gltf/human-female.glb"), quoted(take));
    let options =
        format!("model = {model}, clips = {{ take = {{ file = {take}, loop = false }} }}, root_motion = true");
    project.write("cut.lua", format!("require('moonrig').character('actor', {{ {options} }}):play('take')"));
    project.done(&format!("bake cut.lua -o {name}.glb --loop --from {from} --seconds {seconds} --fps 30"));
    format!("{name} = '{name}.glb'")
}

/// Exports a model with these entries of `clips` as its own, and runs the free run on it.
fn meets_every_target_with(project: &Project, model: &str, clips: [String; 3]) {
    let hero = format!("mr.character('hero', {{ model = {}, clips = {{ {} }} }})", quoted(model), clips.join(", "));
    let states = "states = { idle = 'idle', walk = { clip = 'walk', in_place = true }, run = { clip = 'run', in_place = true } }";
    project.write(
        "hero.lua",
        format!("local mr = require 'moonrig'\n{hero}:layer('body', {{ entry = 'idle', {states} }})"),
    );
    project.done("export hero.lua -o out");
    meets_every_target(Some(&project.path("out/hero.glb")));
}

fn accad_stand(project: &Project) -> String {
    cut_loop(project, "idle", "mocap/Male1_A1_Stand.bvh", [2.0, 3.0])
}

fn accad_run(project: &Project) -> String {
    cut_loop(project, "run", "mocap/Male1_C03_Run.bvh", [0.5, 0.65])
}

#[test_with::path(../shared)]
#[test_with::executable(python3)]
#[test]
fn the_bundled_character_runs_free() {
    meets_every_target(None);
}

#[test_with::path(../shared)]
#[test_with::executable(python3)]
#[test]
fn a_realistic_woman_runs_free_on_loops_from_accad() {
    let project = &Project::new();
    let walk = cut_loop(project, "walk", "mocap/Male1_B3_Walk.bvh", [1.63, 1.12]);
    meets_every_target_with(
        project,
        "corpus/gltf/Black_F_1_Casual.glb",
        [accad_stand(project), walk, accad_run(project)],
    );
}

#[test_with::path(../shared)]
#[test_with::executable(python3)]
#[test]
fn she_runs_free_on_the_cycles_that_are_found_in_those_takes() {
    let cycle = |(kind, take): (&str, &str)| {
        format!("{kind} = {{ file = {}, cycle = '{kind}' }}", quoted(&format!("mocap/Male1_{take}.bvh")))
    };
    let clips = [("idle", "A1_Stand"), ("walk", "B3_Walk"), ("run", "C03_Run")].map(cycle);
    meets_every_target_with(&Project::new(), "corpus/gltf/Black_F_1_Casual.glb", clips);
}

#[test_with::path(../shared)]
#[test_with::executable(python3)]
#[test]
fn two_men_from_fbx_run_free_on_a_walk_from_cmu() {
    for model in ["corpus/fbx/pab/arnaud.fbx", "corpus/fbx/Male_Adult_03_facial.fbx"] {
        let project = &Project::new();
        let walk = cut_loop(project, "walk", "corpus/bvh/cmu_02_01.bvh", [1.17, 1.1]);
        meets_every_target_with(project, model, [accad_stand(project), walk, accad_run(project)]);
    }
}
