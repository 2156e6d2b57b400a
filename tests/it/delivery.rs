//! A dialogue on its way to an engine: a whole scene in one GLB, and a face alone, as a GLB or as ARKit's curves.

use crate::support::{Project, glb_json, point, script, shared};
use serde_json::{Value, json};

const SCENE: &str = "local ada = mr.character('ada', { position = mr.vec3(-1, 0, 0), yaw = 90 })
    local bea = mr.character('bea', { position = mr.vec3(1, 0, 2), velocity = mr.vec3(0, 0, 1) })
    local shapes = { { shape = 'box', size = mr.vec3(0.1, 0.1, 0.1) } }
    local cup = mr.character('cup', { model = mr.model { joints = { { name = 'handle' } }, shapes = shapes } })
    cup:attach(ada, 'right_hand') ada:play('wave') bea:play('walk')
    mr.camera.cut { position = mr.vec3(0, 1, 5), target = mr.vec3(0, 1, 0) }";

fn speaker(options: &str) -> Project {
    let project = Project::new();
    let body = format!(
        "local hero = mr.character('hero', {{ {options} }}) hero:lipsync('mouth', {{ mode = 'visemes' }})
        hero:blink('blink', {{ every = 1 }}) hero:glance('glance', {{}}) hero:nod('nod', {{}})
        hero:say {{ text = 'Papa bought five fresh peppers, and moved a blue spoon to the moon.' }}"
    );
    project.write("a.lua", script(&body));
    project
}

/// The position of each joint of the GLB `name`, 0.7 s into its clip.
fn places(project: &Project, name: &str) -> Vec<glam::DVec3> {
    let pose = project.done(&format!("pose {name}.glb --clip {name} --time 0.7")).out;
    serde_json::from_str::<Value>(&pose).unwrap()["joints"].as_object().unwrap().values().map(point).collect()
}

/// The weight of each morph of the GLB `name` on each tick, as a script plays it.
fn morphs(project: &Project, name: &str) -> Vec<Value> {
    let file = format!("{name}.lua");
    project.write(&file, script(&format!("mr.character('hero', {{ model = '{name}.glb' }}):play('{name}')")));
    project.trace(&file, 2.5).iter().map(|tick| tick["characters"]["hero"]["morphs"].clone()).collect()
}

#[test]
fn a_scene_holds_each_character_as_its_own_bake_does_with_one_clip_and_shared_meshes() {
    let project = Project::new();
    project.write("a.lua", script(SCENE)).done("bake a.lua -o all.glb --seconds 1 --scene");
    let all = places(&project, "all");
    let mut meshes = Vec::new();
    for name in ["ada", "bea", "cup"] {
        project.done(&format!("bake a.lua -o {name}.glb --seconds 1 --character {name}"));
        for place in places(&project, name) {
            assert!(all.iter().any(|other| other.distance(place) < 1e-5), "{name} at {place}");
        }
        meshes.push(glb_json(&project.read(&format!("{name}.glb")))["meshes"].as_array().unwrap().len());
    }
    let file = glb_json(&project.read("all.glb"));
    let name_of = |node: &Value| file["nodes"][node.as_u64().unwrap() as usize]["name"].clone();
    let tops: Vec<Value> = file["scenes"][0]["nodes"].as_array().unwrap().iter().map(name_of).collect();
    assert_eq!(tops, ["ada", "(camera)", "bea", "cup"]);
    assert_eq!(
        [&file["animations"], &file["meshes"]].map(|list| list.as_array().unwrap().len()),
        [1, meshes[1] + meshes[2]]
    );
    let events = project.json("all.events.json");
    assert_eq!((&events["character"], &events["events"][0]["character"]), (&Value::Null, &json!("bea")));
}

fn check_face(options: &str) {
    let project = speaker(options);
    project.done("bake a.lua -o whole.glb --tasks --fps 30");
    project.done("bake a.lua -o face.glb --tasks --face");
    assert!(project.read("face.glb").len() < 100_000);
    let file = glb_json(&project.read("face.glb"));
    for channel in file["animations"][0]["channels"].as_array().unwrap() {
        let name = file["nodes"][channel["target"]["node"].as_u64().unwrap() as usize]["name"].as_str().unwrap();
        assert!(channel["target"]["path"] == "weights" || name.to_lowercase().contains("eye"), "{name} of {options}");
    }
    let mut widest = 0.0_f64;
    for (whole, face) in morphs(&project, "whole").into_iter().zip(morphs(&project, "face")) {
        for (name, weight) in whole.as_object().unwrap() {
            assert!((weight.as_f64().unwrap() - face[name].as_f64().unwrap()).abs() < 0.003, "{name}");
            widest = widest.max(weight.as_f64().unwrap());
        }
    }
    assert!(widest > 0.4, "{widest}");

    project.done("bake a.lua -o face.csv --tasks");
    project.done("bake a.lua -o face.csv --tasks");
    let text = String::from_utf8(project.read("face.csv")).unwrap();
    let rows: Vec<Vec<&str>> = text.lines().map(|row| row.split(',').collect()).collect();
    assert!(rows.iter().all(|row| row.len() == 63));
    assert_eq!([rows[1][0], rows[62][0]], ["00:00:00:00.000", "00:00:01:01.000"]);
    for (name, least) in [("JawOpen", 0.3), ("MouthPucker", 0.6), ("EyeBlinkRight", 0.9), ("EyeLookInLeft", 0.02)] {
        let column = rows[0].iter().position(|heading| *heading == name).unwrap();
        let weights = || rows[1..].iter().map(|row| row[column].parse::<f64>().unwrap());
        assert!(weights().any(|weight| weight > least) && weights().any(|weight| weight == 0.0), "{name} of {options}");
    }
}

#[test]
fn a_face_bakes_small_with_the_same_morphs_and_as_arkit_s_curves() {
    check_face("");
}

#[test_with::path(../shared)]
#[test]
fn other_kinds_of_face_do_too() {
    for model in
        ["corpus/vrm/Godette_vrm_v4.vrm", "corpus/fbx/Male_Adult_03_facial.fbx", "corpus/gltf/Black_F_1_Casual.glb"]
    {
        check_face(&format!("model = {:?}", shared(model)));
    }
}

#[test]
fn a_mouth_of_one_s_own_shapes_is_converted_and_a_prop_is_refused() {
    let project = Project::new();
    let body = "mr.character('hero', {}):lipsync('mouth', { mode = 'visemes', joint = 'head' })
        mr.character('cup', { model = mr.model { joints = { { name = 'handle' } } } })
        mr.find('hero'):say { text = 'Blue moon.' }";
    project.write("a.lua", script(body)).done("bake a.lua -o a.csv --tasks");
    let text = String::from_utf8(project.read("a.csv")).unwrap();
    let column = text.split(',').position(|heading| heading == "MouthPucker").unwrap();
    assert!(text.lines().skip(1).any(|row| row.split(',').nth(column).unwrap().parse::<f64>().unwrap() > 0.6));
    for (options, cause) in
        [("--face --character cup", "no face on 'cup'"), ("--scene --language de", "a.lua reads none")]
    {
        let line = format!("bake a.lua -o b.glb --tasks {options}");
        let said = project.run(&line.split(' ').collect::<Vec<_>>()).err;
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_phone_s_capture_is_not_replaced_by_a_line_of_the_same_name() {
    let project = speaker("");
    let capture = "Timecode,BlendShapeCount,JawOpen,HeadYaw\n00:00:00:00.000,2,0.5,0.1\n";
    project.write("lines/hello.txt", "Hello.").write("out/hello.csv", capture);
    let said = project.run(&["bake", "a.lua", "-o", "out", "--lines", "lines", "--format", "csv"]).err;
    assert!(said.contains("hello.csv") && project.read("out/hello.csv") == capture.as_bytes(), "{said}");
}
