//! Other people's characters under a state machine, and results that other implementations gave.

use crate::support::{Project, glb_json, point, repository, script, shared};
use glam::DVec3;

#[test_with::path(../shared)]
#[test]
fn real_characters_run_under_a_machine_with_a_wave_on_top() {
    for (file, idle, walk, joint, end) in [
        ("quaternius/AnimationLibrary_Godot_Standard.gltf", "Idle_Loop", "Walk_Loop", "left_upper_arm", "DEF-hand.L"),
        ("Knight.glb", "Idle", "Walking_A", "left_upper_arm", "hand.l"),
        ("khronos/Fox.glb", "Survey", "Walk", "b_Tail01_012", "b_Tail03_014"),
    ] {
        let model = shared(&format!("corpus/gltf/{file}"));
        let project = Project::new();
        project.write(
            "hero.lua",
            script(&format!(
                "
            for name, amplitude in pairs {{ plain = 0, waving = 30 }} do
              local hero = mr.character(name, {{ model = {model:?}, height = 1.8 }})
              hero:layer('body', {{ entry = 'idle', states = {{ idle = '{idle}', walk = '{walk}' }},
                transitions = {{ {{ from = 'idle', to = 'walk', when = 'state_time > 0.3' }} }} }})
              hero:wave('w', {{ joint = '{joint}', axis = 'y', amplitude = amplitude, chain = true }})
            end"
            )),
        );
        let ticks = project.trace("hero.lua", 1.0);
        let apart = |tick: usize| {
            let at = |name: &str| point(&ticks[tick]["characters"][name]["joints"][end]);
            at("plain").distance(at("waving"))
        };
        assert_eq!(ticks[59]["characters"]["waving"]["states"]["body"], "walk");
        assert!(apart(44) > 0.05 && apart(29) < 1e-4, "{file}: {} and {}", apart(44), apart(29));
    }
}

#[test_with::path(../shared)]
#[test]
fn the_crowd_matches_ozz_animation() {
    let folder = shared("workload");
    let ran = Project::new().run(&[
        "trace",
        folder.join("crowd.lua").to_str().unwrap(),
        "--seconds",
        "0.6167",
        "--rate",
        &(60.0_f64 / 37.0).to_string(),
    ]);
    let tick: serde_json::Value = serde_json::from_str(&ran.out).expect(&ran.err);
    let bytes = std::fs::read(folder.join("pose_tick37.f32")).unwrap();
    let floats: Vec<f64> = bytes.as_chunks().0.iter().map(|bytes| f64::from(f32::from_le_bytes(*bytes))).collect();
    for (index, matrix) in floats.chunks(16).enumerate() {
        let position = point(&tick["characters"][format!("c{}", index / 64)]["joints"][format!("j{:02}", index % 64)]);
        assert!(position.distance(DVec3::from_slice(&matrix[12..])) < 0.001, "joint {index}");
    }
}

#[test_with::path(../shared)]
#[test]
fn a_clip_from_another_skeleton_is_refused_with_the_joints_that_differ() {
    let fox = shared("corpus/gltf/khronos/Fox.glb");
    let project = Project::new();
    project.write("hero.lua", script(&format!("mr.character('hero', {{ clips = {{ Walk = {fox:?} }} }})")));
    let ran = project.run(&["trace", "hero.lua", "--seconds", "1"]);
    assert!(
        ran.code == Some(1) && ran.err.contains("another skeleton") && ran.err.contains("b_Head_05"),
        "{}",
        ran.err
    );
}

#[test_with::path(../shared)]
#[test]
fn sitting_and_lying_down_are_not_taken_for_travel() {
    for (file, enter, hold) in [
        ("Knight.glb", "Lie_Down", "Lie_Idle"),
        ("Knight.glb", "Sit_Chair_Down", "Sit_Chair_Idle"),
        ("quaternius/AnimationLibrary_Godot_Standard.gltf", "Sitting_Enter", "Sitting_Idle_Loop"),
    ] {
        let model = shared(&format!("corpus/gltf/{file}"));
        let project = Project::new();
        let body = format!(
            "local hero = mr.character('hero', {{ model = {model:?}, root_motion = true }})
            mr.task('t', function() hero:play('{enter}', {{ loop = false }}):wait() hero:play('{hold}') end)"
        );
        let ticks = project.write("hero.lua", script(&body)).trace("hero.lua", 3.5);
        let hero = &ticks.last().unwrap()["characters"]["hero"];
        assert!(point(&hero["position"]).length() < 1e-6 && hero["yaw"] == 0.0, "{enter}: {}", hero["position"]);
    }
}

#[test_with::path(../shared)]
#[test]
fn a_real_vrm_looks_by_its_morphs_once_and_keeps_its_eyes_steady_as_it_speaks() {
    let model = shared("corpus/vrm/Godette_vrm_v4.vrm");
    let project = Project::new();
    let body = format!(
        "local hero = mr.character('hero', {{ model = {model:?}, height = 1.7 }})
        hero:look_at('look', {{ target = mr.vec3(2, 1.5, 0.5), yaw = 40 }})
        hero:emotion('mood', {{ happy = 1 }})
        hero:lipsync('mouth', {{ mode = 'visemes' }})
        hero:say {{ cues = {{ {{ 0.2, 0.5, 'aa' }}, {{ 0.5, 0.8, 'PP' }} }} }}"
    );
    let ticks = project.write("hero.lua", script(&body)).trace("hero.lua", 1.0);
    let morph = |tick: usize, name: &str| ticks[tick]["characters"]["hero"]["morphs"][name].as_f64().unwrap();
    // The file's curve and scale give 0.9 for the 36 degrees that the head leaves.
    assert!((morph(59, "lookLeft") - 0.9).abs() < 0.02);
    assert!(morph(59, "look_left") == 0.0 && morph(59, "lookRight") == 0.0);
    assert!((0..60).all(|tick| morph(tick, "happy") == 1.0));
    assert_eq!([0, 39].map(|tick| morph(tick, "happy.mouthOff")), [0.0, 1.0]);

    let report = project.run(&["inspect", model.to_str().unwrap(), "--json"]).out;
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let used = |job: &str| report["face"].as_array().unwrap().iter().find(|entry| entry["job"] == job).unwrap().clone();
    assert_eq!(used("gaze")["morphs"], serde_json::json!(["lookLeft", "lookRight", "lookUp", "lookDown"]));
    assert!(used("visemes")["set"] == "vowels" && used("blink")["morphs"][0] == "blink");
    assert_eq!(used("surprised")["morphs"], serde_json::json!([]));
}

#[test]
fn a_bake_holds_what_constraints_do_and_pose_does_not() {
    let model = repository().join("tests/lua/fixtures/node_constraints.gltf");
    let project = Project::new();
    let body = format!(
        "local rig = mr.character('rig', {{ model = {model:?} }})
        rig:wave('lift', {{ joint = 'arm', axis = 'z', amplitude = 0, offset = 90 }})"
    );
    project.write("rig.lua", script(&body)).done("bake rig.lua --seconds 0.5 -o baked.glb");
    let pose = |args: &[&str]| serde_json::from_str::<serde_json::Value>(&project.run(args).out).unwrap();
    let clip = glb_json(&project.read("baked.glb"))["animations"][0]["name"].clone();
    let baked = pose(&["pose", "baked.glb", "--clip", clip.as_str().unwrap(), "--time", "0.25"]);
    assert!(point(&baked["joints"]["cuff"]).distance(DVec3::new(0.0, 2.5, 0.0)) < 1e-3, "{baked}");
    let authored = pose(&["pose", model.to_str().unwrap()]);
    assert_eq!(point(&authored["joints"]["cuff"]), DVec3::new(0.0, 2.0, -0.5));
}
