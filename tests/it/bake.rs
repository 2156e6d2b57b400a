//! `moonrig bake`, read back by others' readers and by our own.

use crate::engine::number;
use crate::support::{Project, glb_json, point, repository, script, shared};
use serde_json::{Value, json};

/// Bakes a second, and holds the file to the validator, to the trace, and to our own reading of its meshes.
fn round_trip(body: &str, options: &str) -> (Project, Value) {
    let project = Project::new();
    project.write("a.lua", script(body)).done(&format!("bake a.lua -o a.glb --seconds 1 --rate 30{options}"));
    project.write("a.jsonl", project.done("trace a.lua --seconds 1 --rate 30").out);
    let report = project.check("bake.mjs", "a.glb a.jsonl");
    assert_eq!(
        (&report["errors"], &report["compared"], report["clips"].as_array().unwrap().len()),
        (&json!([]), &json!(30), 1),
        "{body}"
    );
    assert!(number(&report["joints"]) < 1e-3 && number(&report["morphs"]) < 0.011, "{body}: {report}");
    (project, report)
}

fn pose(project: &Project, file: &str, clip: &str, time: f64) -> Value {
    let clip = if file.ends_with(".bvh") { "0" } else { clip };
    serde_json::from_str(&project.done(&format!("pose {file} --clip {clip} --time {time}")).out).unwrap()
}

fn keys(report: &Value) -> f64 {
    report["clips"][0]["keys"].as_array().unwrap().iter().map(number).sum()
}

const BUSY: &str =
    "local hero = mr.character('hero', { height = 1.5, yaw = 40, position = mr.vec3(2, 0, 1), velocity = mr.vec3(0.8, 0, 1) })
    hero:play('walk') hero:feet('feet', {}) hero:look_at('look', { target = mr.vec3(0, 2, 5) })
    hero:lipsync('mouth', { mode = 'visemes' }) hero:say { text = 'Move over.' }
    local body = hero:ragdoll('body', {}) hero:spring('hair', { from = 'hair_1' })
    mr.task('fall', function() mr.wait(0.8) body:limp() end)";

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn three_js_plays_the_final_motion_within_a_millimetre_also_with_fewer_keys() {
    let ((project, whole), (_, reduced)) = (round_trip(BUSY, ""), round_trip(BUSY, " --tolerance 0.0009"));
    assert!(keys(&reduced) < 0.8 * keys(&whole), "{} of {}", keys(&reduced), keys(&whole));
    let side = project.json("a.events.json");
    assert_eq!(
        (&side["version"], &side["sounds"][0]["text"], &side["sounds"][0]["time"]),
        (&json!(1), &json!("Move over."), &json!(0.0))
    );
    assert!(side["events"].as_array().unwrap().iter().any(|event| event["name"] == "footstep"), "{side}");
}

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn a_rig_that_was_stood_up_is_baked_on_its_own_skeleton() {
    let parent_of_thigh = |project: &Project| {
        let nodes = glb_json(&project.read("a.glb"))["nodes"].as_array().unwrap().clone();
        let thigh = json!(nodes.iter().position(|node| node["name"] == "DEF-thigh.L")?);
        let parent = nodes.iter().find(|node| node["children"].as_array().is_some_and(|all| all.contains(&thigh)))?;
        parent["name"].as_str().map(String::from)
    };
    let rigs = [
        ("rigify_deform_bones.glb", "", Some("rig")),
        ("rigify_deform_bones.glb", " --as-played", Some("DEF-spine")),
        ("shoulder_mirrored.glb", "", None),
        ("chest_scaled_unevenly.glb", "", None),
        ("z_up.bvh", "", None),
    ];
    for (name, options, parent) in rigs {
        let model = repository().join("tests/lua/fixtures/rigs").join(name);
        let body = format!(
            "mr.character('hero', {{ model = {model:?}, height = 1.7, clips = {{ walk = {{ file = mr.bundled, name = 'walk' }} }} }}):play('walk')"
        );
        assert_eq!(parent_of_thigh(&round_trip(&body, options).0).as_deref(), parent, "{name}");
    }
}

#[test_with::path(../shared, engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn every_input_format_keeps_its_joints_and_its_meshes() {
    let files = [
        "gltf/khronos/CesiumMan.glb",
        "gltf/RobotExpressive.glb",
        "vrm/Godette_vrm_v4.vrm",
        "fbx/ufbx/maya_kenney_character_7700_binary.fbx",
        "fbx/ufbx/maya_blend_inbetween_7500_binary.fbx",
        "bvh/cmu_02_01.bvh",
    ];
    for file in files {
        let model = shared(&format!("corpus/{file}"));
        let clips = if file.starts_with("vrm") { "{ walk = { file = mr.bundled, name = 'walk' } }" } else { "{}" };
        let body = format!(
            "local own = mr.character('own', {{ model = {model:?}, clips = {clips} }}) own:play(own.clips[1], {{ loop = false }})
            print(own.clips[1])"
        );
        let (project, report) = round_trip(&body, "");
        if file.starts_with("gltf") || file.starts_with("fbx") {
            let said = project.done("trace a.lua --seconds 0").err;
            let source =
                project.run(&["pose", model.to_str().unwrap(), "--clip", said.lines().last().unwrap(), "--time", "1"]);
            let source: Value = serde_json::from_str(&source.out).unwrap();
            let [ours, theirs] = [source, report].map(|pose| point(&pose["bounds"][1]) - point(&pose["bounds"][0]));
            assert!(ours.distance(theirs) < 0.005 * ours.length(), "{file}: {ours} and {theirs}");
        }
    }
}

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn a_built_model_with_two_roots_and_a_part_that_comes_and_goes_is_valid() {
    let body = "local v = mr.vec3
        local thing = mr.character('thing', { model = mr.model {
          joints = { { name = 'a' }, { name = 'b', position = v(0, 1, 0) } },
          shapes = { { shape = 'capsule', from = 'a', to = 'b', radius = 0.1, joints = { 'a', 'b' } },
            { shape = 'box', size = 0.2, name = 'lamp' }, { shape = 'box', size = 0.1, name = 'spare' } } }, hide = 'spare' })
        thing:wave('sway', { joint = 'b', channel = 'translation', axis = 'x', amplitude = 0.2 })
        mr.camera.cut { position = v(0, 1, 5), target = v(0, 1, 0) }
        mr.task('off', function() mr.wait(0.5) thing:hide('lamp') mr.camera.cut { position = v(5, 1, 0), fov = 50 } end)";
    let (project, _) = round_trip(body, "");
    let file = glb_json(&project.read("a.glb"));
    assert_eq!(
        (file["meshes"].as_array().unwrap().len(), &file["extensionsUsed"]),
        (2, &json!(["KHR_animation_pointer"]))
    );
    let camera = |time| point(&pose(&project, "a.glb", "a", time)["joints"]["(camera)"]).to_array();
    assert_eq!([camera(0.53), camera(0.534)], [[0.0, 1.0, 5.0], [5.0, 1.0, 0.0]]);
    assert_eq!(project.json("a.events.json")["cuts"], json!([0.533333]));
}

#[test]
fn an_armature_in_centimetres_keeps_its_hierarchy_and_scale() {
    let project = Project::new();
    let body = "mr.character('own', { model = 'tests/lua/fixtures/chain_centimetres.gltf' }):wave('w', { joint = 'link_2', axis = 'x', amplitude = 30 })";
    project
        .copy("tests/lua/fixtures/chain_centimetres.gltf")
        .write("a.lua", script(body))
        .done("bake a.lua -o a.glb --seconds 1");
    let (source, baked) = (project.json("tests/lua/fixtures/chain_centimetres.gltf"), glb_json(&project.read("a.glb")));
    assert_eq!(baked["nodes"].as_array().unwrap().len(), 8);
    for (source, baked) in source["nodes"].as_array().unwrap().iter().zip(baked["nodes"].as_array().unwrap()) {
        assert_eq!((&source["name"], &source["children"]), (&baked["name"], &baked["children"]));
        let given = ["translation", "rotation", "scale"]
            .into_iter()
            .filter_map(|key| Some((source[key].as_array()?, &baked[key])));
        assert!(
            given
                .into_iter()
                .all(|(one, other)| (0..one.len()).all(|at| (number(&one[at]) - number(&other[at])).abs() < 1e-6)),
            "{baked}"
        );
    }
    assert_eq!(baked["animations"][0]["channels"], json!([{"sampler": 0, "target": {"node": 3, "path": "rotation"}}]));
}

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn a_turn_of_one_second_at_30_hz_has_31_samples_and_both_its_ends() {
    let body = "local own = mr.character('own', {
          model = mr.model { joints = { { name = 'base' }, { name = 'tip', parent = 'base', position = mr.vec3(0, 0, 1) } } },
          clips = { turn = { tracks = { { joint = 'base', axis = 'y', ease = 'linear', keys = { { 0, 0 }, { 1, 90 } } } } } } })";
    let project = Project::new();
    project
        .write("a.lua", script(&format!("{body} mr.task('t', function() own:play('turn', {{ loop = false }}) end)")))
        .write("b.lua", script(body));
    project.done("bake a.lua -o turn.glb --seconds 1 --fps 30");
    project.done("bake b.lua -o out --clips --fps 30");
    project.done("bake b.lua -o out --clips turn --fps 30 --format bvh");
    for file in ["turn.glb", "out/turn.glb", "out/turn.bvh"] {
        for sample in [0, 1, 15, 29, 30] {
            let tip = point(&pose(&project, file, "turn", f64::from(sample) / 30.0)["joints"]["tip"]);
            assert!(
                (tip.x.atan2(tip.z).to_degrees() - 3.0 * f64::from(sample)).abs() < 0.01,
                "{file} at {sample}: {tip}"
            );
        }
    }
    assert_eq!(project.check("bake.mjs", "turn.glb")["clips"], json!([{"name": "turn", "duration": 1, "keys": [31]}]));
    assert!(String::from_utf8(project.read("out/turn.bvh")).unwrap().contains("Frames: 31\n"));
}

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn a_loop_settles_finds_its_length_ends_as_it_begins_and_names_a_wave_that_does_not_fit() {
    let body = "local hero = mr.character('hero', { velocity = mr.vec3(4, 0, 0), yaw = 90 }) hero:layer('body', 'run')
        hero:wave('odd', { joint = 'head', axis = 'x', amplitude = 3, frequency = 2 }) hero:spring('hair', { from = 'hair_1' })";
    let project = Project::new();
    let said = project
        .write("a.lua", script(body))
        .done("bake a.lua -o a.glb --loop --root-motion remove --animation-only")
        .err;
    let side = project.json("a.events.json");
    let (start, length) = (number(&side["start"]), number(&side["duration"]));
    assert!(said.contains("wave 'odd' does not fit") && said.contains(&format!("{:.4} would", 1.0 / length)), "{said}");
    assert!(start >= 3.0 && (0.5..0.8).contains(&length) && side["events"].as_array().unwrap().len() == 2, "{side}");
    let [first, last] = [0.0, length].map(|time| pose(&project, "a.glb", "a", time));
    assert!(
        first["joints"]
            .as_object()
            .unwrap()
            .iter()
            .all(|(name, position)| point(position).distance(point(&last["joints"][name])) < 1e-4)
    );
    assert!(glb_json(&project.read("a.glb")).get("meshes").is_none());
    assert_eq!(project.check("bake.mjs", "a.glb")["errors"], json!([]));
    project.done("bake a.lua -o b.glb --loop --animation-only");
    let [first, last] = [0.0, length].map(|time| point(&pose(&project, "b.glb", "b", time)["joints"]["hips"]));
    assert!(first.with_y(0.0).length() < 0.2 && (last - first).normalize().z > 0.999 && last.z > 2.0, "{first} {last}");
}

/// A take of someone who stands 3 m out and faces `facing`, and goes 1.5 m towards `going`, both in degrees from +Z.
fn take_towards(project: &Project, facing: f64, going: f64) {
    let (x, z) = (going.to_radians().sin(), going.to_radians().cos());
    let body = format!(
        "local hero = mr.character('hero', {{ yaw = {facing}, position = mr.vec3(3, 0, 0), velocity = mr.vec3({x}, 0, {z}) }})
        hero:play('walk')"
    );
    project.write("take.lua", script(&body)).done("bake take.lua -o take.bvh --seconds 1.5 --fps 30");
    // Some capture systems put the actor's first place in the root's offset too.
    let take = String::from_utf8(project.read("take.bvh")).unwrap();
    project.write("take.bvh", take.replacen("OFFSET 0.000000 0.000000 0.000000", "OFFSET 3 0 0", 1));
}

#[test]
fn a_loop_of_a_cut_from_a_take_sets_out_from_the_origin_facing_forward() {
    let project = Project::new();
    // The last steps sideways, and must go on doing so.
    for (facing, going, wanted) in [(90.0, 90.0, 0.0), (-140.0, -140.0, 0.0), (12.0, 12.0, 0.0), (90.0, 180.0, 90.0)] {
        take_towards(&project, facing, going);
        for (root_motion, options) in [(true, ""), (true, " --root-motion remove"), (false, "")] {
            let body = format!(
                "mr.character('own', {{ model = 'take.bvh', root_motion = {root_motion} }})
                  :layer('body', {{ clip = '0', range = {{ 0.2, 1.2 }}, loop = true }})"
            );
            project.write("a.lua", script(&body)).done(&format!("bake a.lua -o a.glb --loop --from 0.5{options}"));
            let [first, last] = [0.0, 1.0].map(|time| pose(&project, "a.glb", "a", time)["joints"].clone());
            let across = point(&first["left_upper_arm"]) - point(&first["right_upper_arm"]);
            let (start, travel) = (point(&first["hips"]).with_y(0.0), point(&last["hips"]) - point(&first["hips"]));
            let case = format!("{facing} {going} {root_motion}{options}: {across} {start} {travel}");
            assert!(across.normalize().x > 0.97 && start.length() < 0.3, "{case}");
            if root_motion && options.is_empty() {
                assert!(
                    (travel.x.atan2(travel.z).to_degrees() - wanted).abs() < 2.0 && travel.length() > 0.9,
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn a_range_of_a_recording_comes_back_from_bvh() {
    let project = Project::new();
    project.copy("scripts/walk.lua").write("a.rec", "moonrig recording 1\nrate 60\nseed 0\nticks 90\n10 down w\nend\n");
    project.done("bake scripts/walk.lua -o a.bvh --input a.rec --from 1");
    let trace = project.done("trace scripts/walk.lua --input a.rec").out;
    let (line, baked): (Value, _) =
        (serde_json::from_str(trace.lines().nth(83).unwrap()).unwrap(), pose(&project, "a.bvh", "a", 0.4));
    for joint in ["hips", "head", "left_hand", "right_foot"] {
        assert!(
            point(&baked["joints"][joint]).distance(point(&line["characters"]["hero"]["joints"][joint])) < 1e-4,
            "{joint}"
        );
    }
}

#[test]
fn planted_feet_do_not_spoil_a_gait_that_is_baked_in_place() {
    let project = Project::new();
    project
        .write("a.lua", script("mr.character('hero'):feet('feet', {})"))
        .write("b.lua", script("mr.character('hero')"));
    assert!(project.done("bake a.lua -o a --clips run --format bvh").err.contains("'feet' is left out"));
    project.done("bake b.lua -o b --clips run --format bvh");
    assert!(project.read("a/run.bvh") == project.read("b/run.bvh") && project.path("a/run.bvh.events.json").exists());
}

#[test]
fn a_folder_of_lines_goes_on_past_a_bad_one() {
    let project = Project::new();
    project.write("a.lua", script("mr.character('hero'):lipsync('mouth', { mode = 'visemes' }) mr.task('own', function() mr.find('hero'):say { text = 'No.' } end)"));
    let ran = project
        .write("in/one.txt", "Ah, papa.")
        .write("in/bad.wav", "no sound")
        .run(&["bake", "a.lua", "--lines", "in", "-o", "out"]);
    assert!(ran.code == Some(1) && ran.err.contains("bad.wav") && ran.err.contains("1 of 2 failed"), "{}", ran.err);
    let (file, side) = (glb_json(&project.read("out/one.glb")), project.json("out/one.events.json"));
    assert_eq!((side["sounds"].as_array().unwrap().len(), &side["sounds"][0]["text"]), (1, &json!("Ah, papa.")));
    assert!(
        file["animations"][0]["channels"]
            .as_array()
            .unwrap()
            .iter()
            .any(|channel| channel["target"]["path"] == "weights")
    );
    assert!((number(&side["duration"]) - number(&side["sounds"][0]["duration"]) - 0.25).abs() < 1e-9, "{side}");
}

#[test]
fn a_bake_lists_its_placeholders() {
    let project = Project::new();
    let body = "local hero = mr.character('hero')
        mr.task('t', function() hero:say('one.wav', { text = 'Go.' }):wait() hero:say('assets/hello.ogg'):wait() end)";
    let said =
        project.copy("assets/hello.ogg").write("a.lua", script(body)).done("bake a.lua -o a.glb --seconds 1.5").err;
    assert!(
        said.starts_with("warning: one.wav (") && said.contains("placeholder") && said.lines().count() == 1,
        "{said}"
    );
    let sounds = &project.json("a.events.json")["sounds"];
    assert_eq!([&sounds[0]["placeholder"], &sounds[1]["placeholder"]], [true, false]);
    assert_eq!(project.done("bake a.lua -o a.glb --from 1.4 --seconds 0.1").err, "");
}

#[cfg(unix)]
#[test]
fn no_input_and_no_old_file_is_lost() {
    let project = Project::new();
    let body =
        "mr.character('hero', { model = 'assets/hero.glb' }) mr.task('t', function() mr.wait(1) error('late') end)";
    project
        .copy("assets/hero.glb")
        .write("a.lua", script(body))
        .write("old.glb", "old")
        .write("blocked.events.json/taken", "");
    std::os::unix::fs::symlink("assets/hero.glb", project.path("link.glb")).unwrap();
    let cases = [
        ("-o assets/../assets/hero.glb --seconds 0.1", 1, "is one of the inputs"),
        ("-o link.glb --seconds 0.1", 1, "is one of the inputs"),
        ("-o old.glb --seconds 2", 1, "a.lua:2: late"),
        ("-o blocked.glb --seconds 2", 1, "blocked.events.json: can't be written"),
        ("-o old.glb --seconds 1e6", 1, "first 3600 s"),
        ("-o old.glb --seconds 3000 --fps 1000", 1, "limit of 1 GB"),
        ("-o old.glb --seconds 1 --character heor", 1, "did you mean 'hero'?"),
        ("-o out --clips wlak", 1, "did you mean 'walk'?"),
        ("-o old.fbx --seconds 1", 2, ".glb, .bvh or .csv"),
        ("-o old.glb --seconds 0", 2, "expected seconds"),
        ("-o old.glb", 2, "--seconds"),
    ];
    for (options, code, words) in cases {
        let ran = project.run(&["bake", "a.lua"].into_iter().chain(options.split(' ')).collect::<Vec<_>>());
        assert!(ran.code == Some(code) && ran.err.contains(words), "{options}: {ran:?}");
    }
    // A limit on file sizes stands in for a full disk.
    let mut shell = std::process::Command::new("sh");
    let line = "trap '' XFSZ; ulimit -f 64; rm -r blocked.events.json; exec \"$0\" bake a.lua -o old.glb --seconds 0.1";
    let ran = shell.args(["-c", line, env!("CARGO_BIN_EXE_moonrig")]).current_dir(project.path("")).output().unwrap();
    assert!(String::from_utf8_lossy(&ran.stderr).contains("old.glb: can't be written"), "{ran:?}");
    assert_eq!((&project.read("old.glb")[..], std::fs::read_dir(project.path("")).unwrap().count()), (&b"old"[..], 4));
    assert_eq!(project.read("assets/hero.glb"), Project::new().copy("assets/hero.glb").read("assets/hero.glb"));
}
