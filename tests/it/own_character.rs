//! Job one of a designer: a character and clips of their own, from the import report to a script that plays them.

use crate::support::{Project, point, repository, script, shared};
use serde_json::{Value, json};

/// A path, its times and its values.
type Channel<'a> = (&'a str, &'a [f32], &'a [f32]);

/// A glTF with one node, `thing`, that carries a triangle with a morph for each key frame, and the given clips.
fn small_model(clips: &[(&str, &[Channel])]) -> String {
    let (mut bytes, mut accessors) = (Vec::new(), Vec::new());
    let mut add = |shape: &str, numbers: &[f32]| {
        let count = numbers.len() / if shape == "VEC3" { 3 } else { 1 };
        accessors.push(
            json!({"bufferView": 0, "byteOffset": bytes.len(), "componentType": 5126, "count": count, "type": shape}),
        );
        bytes.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
        accessors.len() - 1
    };
    let positions = add("VEC3", &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    let targets = [1.0, 2.0, 3.0].map(|z| json!({"POSITION": add("VEC3", &[0.0, 0.0, z].repeat(3))}));
    let mut animations = Vec::new();
    for (name, channels) in clips {
        let (mut samplers, mut targets) = (Vec::new(), Vec::new());
        for (path, times, values) in *channels {
            targets.push(json!({"sampler": samplers.len(), "target": {"node": 0, "path": path}}));
            let shape = if *path == "weights" { "SCALAR" } else { "VEC3" };
            samplers.push(json!({"input": add("SCALAR", times), "output": add(shape, values)}));
        }
        animations.push(json!({"name": name, "samplers": samplers, "channels": targets}));
    }
    let uri: String = bytes.iter().map(|byte| format!("%{byte:02x}")).collect();
    json!({
        "asset": {"version": "2.0"}, "nodes": [{"name": "thing", "mesh": 0}], "animations": animations,
        "meshes": [{"primitives": [{"attributes": {"POSITION": positions}, "targets": targets}]}],
        "accessors": accessors, "bufferViews": [{"buffer": 0, "byteLength": bytes.len()}],
        "buffers": [{"byteLength": bytes.len(), "uri": format!("data:,{uri}")}],
    })
    .to_string()
}

fn inspect(project: &Project, file: &str) -> Value {
    let ran = project.run(&["inspect", file, "--json"]);
    serde_json::from_str(&ran.out).expect(&ran.err)
}

#[test]
fn a_clip_whose_keys_start_late_is_reported_and_can_be_trimmed() {
    let project = Project::new();
    let slide: Channel = ("translation", &[8.0, 9.5], &[0.0, 0.0, 0.0, 1.5, 0.0, 0.0]);
    let swell: Channel = ("weights", &[8.2, 9.2], &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    project.write("late.gltf", small_model(&[("cut", &[slide, swell])]));
    let report = inspect(&project, "late.gltf");
    assert_eq!([&report["clips"][0]["lead_in"], &report["clips"][0]["duration"]], [8.0, 9.5]);
    assert!(report["warnings"].to_string().contains("trim = true"));
    project.write("a.lua", script("mr.character('c', { model = 'late.gltf' }):play('cut', { trim = true })"));
    let ticks = project.trace("a.lua", 2.0);
    for (time, x, weight) in [(0.2, 0.2, 0.0), (0.7, 0.7, 0.5), (1.6, 0.1, 0.0)] {
        let shown = &ticks[(time * 60.0_f64).round() as usize - 1]["characters"]["c"];
        assert!((point(&shown["joints"]["thing"]).x - x).abs() < 1e-3, "{shown}");
        assert!((shown["morphs"]["0"].as_f64().unwrap() - weight).abs() < 1e-3, "{shown}");
    }
}

#[test]
fn a_vertex_tweened_model_plays_and_blends() {
    let project = Project::new();
    let flap: Channel = ("weights", &[0.0, 1.0], &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0]);
    let glide: Channel = ("weights", &[0.0, 1.0], &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
    project.write("bird.gltf", small_model(&[("flap", &[flap]), ("glide", &[glide])]));
    let points = "{ { at = 0, clip = 'flap' }, { at = 1, clip = 'glide' } }";
    let body = format!("mr.character('c', {{ model = 'bird.gltf' }}):layer('l', {{ blend = 0.2, points = {points} }})");
    let ticks = project.write("a.lua", script(&body)).trace("a.lua", 0.25);
    for (morph, weight) in [("0", 0.6), ("1", 0.2), ("2", 0.2)] {
        assert!((ticks[14]["characters"]["c"]["morphs"][morph].as_f64().unwrap() - weight).abs() < 1e-5);
    }
}

#[test]
fn a_folder_of_downloads_gives_clips_named_after_its_files() {
    let project = Project::new();
    let take = |x: f32| {
        small_model(&[("Take 001", &[]), ("mixamo.com", &[("translation", &[0.0, 1.0], &[x, 0.0, 0.0, x, 1.0, 0.0])])])
    };
    project.write("thing.gltf", small_model(&[])).write("Mes clips/Sword Slash.GLTF", take(1.0));
    project
        .write("Mes clips/été.gltf", take(2.0))
        .write("Mes clips/cut.glb", "glTF")
        .write("Mes clips/._été.gltf", "?");
    let body = "local c = mr.character('c', { model = 'thing.gltf', clips = { 'Mes clips', hot = { name = 'été' } } })
        print(table.concat(c.clips, ',')) c:play('hot')";
    let ran = project.write("a.lua", script(body)).run(&["trace", "a.lua", "--seconds", "0.02"]);
    assert!(ran.err.contains("Sword Slash,été,hot\n") && ran.err.matches("left out").count() == 1, "{}", ran.err);
    assert!(ran.err.contains("cut.glb") && ran.out.contains("\"thing\":[2.0,"), "{ran:?}");
}

#[test]
fn a_starter_project_passes_its_own_test_for_any_kind_of_model() {
    let project = Project::new();
    let odd = if cfg!(windows) { "it's odd ]].gltf" } else { "it's \"odd\" ]].gltf" };
    project.write(odd, small_model(&[("\"]]\n--", &[("translation", &[0.0, 1.0], &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0])])]));
    project.write("still.gltf", small_model(&[]));
    let cases = [vec![], vec!["--model".into(), odd.into()], vec!["--model=still.gltf".into()]];
    assert_starters_pass(&project, &cases);
}

#[test_with::path(../shared)]
#[test]
fn a_starter_project_passes_its_own_test_for_real_models() {
    let option = |name: &str, file: &str| format!("--{name}={}", shared("corpus").join(file).display());
    let models = ["gltf/khronos/Fox.glb", "gltf/human-zombie.glb", "vrm/Godette_vrm_v4.vrm", "bvh/cmu_02_01.bvh"];
    let mut cases = Vec::from(models.map(|file| vec![option("model", file)]));
    cases.push(vec![option("model", "fbx/pab/arnaud.fbx"), option("clips", "fbx/pab")]);
    assert_starters_pass(&Project::new(), &cases);
}

/// Runs `moonrig new` with each list of options. Its test must pass, and a second `new` must be refused.
fn assert_starters_pass(project: &Project, cases: &[Vec<String>]) {
    for (index, options) in cases.iter().enumerate() {
        let folder = format!("game{index}");
        let args: Vec<&str> = ["new", &folder].into_iter().chain(options.iter().map(String::as_str)).collect();
        let (made, tested, again) = (project.run(&args), project.run(&["test", &folder]), project.run(&args));
        assert_eq!(
            [made.code, tested.code, again.code],
            [Some(0), Some(0), Some(1)],
            "{options:?}: {made:?} {tested:?}"
        );
    }
}

#[test]
fn the_report_gives_roles_speeds_and_contacts() {
    let report = inspect(&Project::new(), repository().join("assets/hero.glb").to_str().unwrap());
    let named =
        |list: &str, name: &str| report[list].as_array().unwrap().iter().find(|item| item["name"] == name).unwrap();
    assert_eq!((&report["facing"], &named("joints", "left_hand")["role"]), (&json!(0.0), &json!("left_hand")));
    let walk = named("clips", "walk");
    assert!((walk["ground_speed"].as_f64().unwrap() - 1.4).abs() < 0.01 && walk["loop_seam"].as_f64().unwrap() < 1e-3);
    assert_eq!((&walk["fps"], &walk["contacts"][1]["foot"]), (&json!(60.0), &json!("right")));
    assert!(report["memory"]["skeletal"].as_u64() > Some(0) && report["memory"]["morph"].as_u64() > Some(0));
}

fn rig(name: &str) -> String {
    repository().join("tests/lua/fixtures/rigs").join(name).to_str().unwrap().into()
}

#[test]
fn the_report_says_what_was_guessed_and_the_starter_stands() {
    let project = Project::new();
    for (name, words) in [
        ("z_up.bvh", "its up axis is z"),
        ("offsets_along_bones.bvh", "it rests in a T-pose"),
        ("rest_centred_on_origin.glb", "does not stand where its clips do"),
        ("rest_with_root_moved.glb", "as its skin was bound"),
        ("rigify_deform_bones.glb", "'DEF-thigh.L'"),
        ("shoulder_mirrored.glb", "scale of 'RightShoulder'"),
        ("climber.glb", "vertical_root_motion = true"),
    ] {
        let said = project.run(&["inspect", &rig(name)]).out;
        assert!(said.contains(words), "{said}");
        let (made, tested) = (project.run(&["new", name, "--model", &rig(name)]), project.run(&["test", name]));
        assert_eq!([made.code, tested.code], [Some(0); 2], "{made:?} {tested:?}");
    }
    assert_eq!(inspect(&project, &rig("z_up.bvh"))["rig"]["up"], "z");
}

#[test]
fn the_starters_test_fails_for_a_character_that_is_sunk_lying_down_or_in_pieces() {
    let project = Project::new();
    let hop = "{ joint = 'hips', channel = 'translation', axis = 'y', amplitude = 0, offset = 0.4 }";
    for (name, correction, wave, words) in [
        ("rest_centred_on_origin.glb", "rest = 'nodes'", "{ joint = 'head', axis = 'x', amplitude = 0 }", "is sunk"),
        ("z_up.bvh", "", "{ joint = 'hips', axis = 'x', amplitude = 0, offset = -90 }", "is lying down"),
        ("rigify_deform_bones.glb", "parents = false", hop, "is in pieces"),
    ] {
        project.run(&["new", name, "--model", &rig(name)]);
        let path = format!("{name}/hero.lua");
        let text = String::from_utf8(project.read(&path)).unwrap();
        let text = text.replace("  model =", &format!("  humanoid = {{ {correction} }}, model ="))
            + &format!("hero:wave('fault', {wave})");
        let tested = project.write(&path, text).run(&["test", name]);
        assert!(tested.code == Some(1) && tested.out.contains(words), "{tested:?}");
    }
}

#[test]
fn the_starter_uses_side_and_back_clips_and_its_test_fails_for_broken_movement() {
    let project = Project::new();
    project.done("new game");
    let text = String::from_utf8(project.read("game/hero.lua")).unwrap();
    for line in ["walk_left = { name = \"strafe_left\" }", "walk_back = { name = \"walk_back\" }", "hero:feet("] {
        assert!(text.contains(line), "{text}");
    }
    for (good, bad, failure) in [
        ("controller = {}", "controller = { step_height = 0.05 }", "climbs the stairs"),
        ("mr.input.move() * speed", "mr.vec3()", "walks while a key is held"),
        ("\"idle\", \"walk\", \"run\"", "\"idle\", \"run\"", "walks while a key is held"),
    ] {
        let tested = project.write("game/hero.lua", text.replace(good, bad)).run(&["test", "game"]);
        assert!(tested.out.contains(&format!("FAIL  game/hero_test.lua: {failure}")), "{bad}: {tested:?}");
    }
}

#[test]
fn a_gait_with_no_speed_is_named_and_still_used() {
    let project = Project::new();
    project.write(
        "blob.gltf",
        small_model(&[("Walk", &[("translation", &[0.0, 0.5, 1.0], &[0.0, 0.0, 0.0, 0.0, 0.2, 0.0, 0.0, 0.0, 0.0])])]),
    );
    assert!(inspect(&project, "blob.gltf")["warnings"].to_string().contains("'Walk': named like a gait"));
    assert!(project.done("new game --model blob.gltf").err.contains("no ground speed was measured in clip 'Walk'"));
    assert!(project.done("test game").out.contains("ok    game/hero_test.lua: walks while a key is held"));
}

#[test]
fn a_mesh_far_from_its_skeleton_is_named() {
    let project = Project::new();
    let mut file: Value = serde_json::from_str(&small_model(&[])).unwrap();
    file["nodes"] = json!([{"name": "thing", "mesh": 0, "skin": 0}, {"name": "a", "children": [2]}, {"name": "b", "translation": [0, 1, 0]}]);
    file["skins"] = json!([{"joints": [1, 2]}]);
    // The bytes of the triangle's corners serve as its joints and weights: the first twelve are 0, and so the first
    // joint.
    let accessors = file["accessors"].as_array_mut().unwrap();
    accessors.push(json!({"bufferView": 0, "componentType": 5121, "count": 3, "type": "VEC4"}));
    let joints = accessors.len() - 1;
    accessors.push(json!({"bufferView": 0, "componentType": 5121, "normalized": true, "count": 3, "type": "VEC4"}));
    let attributes = &mut file["meshes"][0]["primitives"][0]["attributes"];
    (attributes["JOINTS_0"], attributes["WEIGHTS_0"]) = (joints.into(), (joints + 1).into());
    let is_named = |file: &Value| {
        inspect(project.write("a.gltf", file.to_string()), "a.gltf")["warnings"]
            .to_string()
            .contains("far from its skeleton")
    };
    assert!(!is_named(&file));
    file["meshes"][0]["weights"] = json!([0, 0, 5]);
    assert!(is_named(&file));
}

#[test_with::path(../shared)]
#[test]
fn the_starter_turns_a_capture_to_face_ahead() {
    let takes = shared("mocap");
    let (project, clip) = (Project::new(), |name: &str| format!("--clips={}", takes.join(name).display()));
    project.run(&["new", "game", &clip("Male1_A1_Stand.bvh"), &clip("Male1_B3_Walk.bvh")]);
    assert!(String::from_utf8(project.read("game/hero.lua")).unwrap().contains("Male1_B3_Walk\", cycle = "));
    let facing = "mr.test('faces ahead', function() mr.load('hero.lua') mr.input.hold('w') mr.wait(2) local hero = mr.find('hero')
        mr.expect((hero:joint('left_upper_leg').position - hero:joint('right_upper_leg').position):normalized().x):above(0.9) end)";
    project.write("game/facing_test.lua", script(facing)).done("test game");
}

#[test]
fn feet_are_planted_on_a_rig_whose_toes_start_at_its_ankles() {
    let take = std::fs::read_to_string(repository().join("tests/lua/fixtures/rigs/y_up.bvh")).unwrap();
    let body = "mr.test('plants', function()
        local hero = mr.character('hero', { model = 'a.bvh', height = 1.8, clips = { w = { file = mr.bundled, name = 'walk' } } })
        hero:feet('feet', {}) mr.wait(0.2) hero:play('w') mr.wait(1) mr.expect(hero):stands() end)";
    let project = Project::new();
    project.write("a.bvh", take.replace("OFFSET 0.0000 -7.0000 13.0000", "OFFSET 0 0 0"));
    project.write("a_test.lua", script(body)).done("test");
}

#[test]
fn the_starter_does_not_idle_in_a_clip_that_stands_up() {
    let project = Project::new();
    let clip = |end: f32| [0.0, 0.0, 0.0, 0.0, end, 0.0];
    let (rising, still) = (clip(1.0), clip(0.01));
    let clips: [(&str, &[Channel]); 2] =
        [("StandUp", &[("translation", &[0.0, 1.0], &rising)]), ("WaitLong", &[("translation", &[0.0, 1.0], &still)])];
    project.write("a.gltf", small_model(&clips)).done("new game --model a.gltf");
    assert!(String::from_utf8(project.read("game/hero.lua")).unwrap().contains("WaitLong"));
}
