//! Dialogue from the outside: scores on real speech, batches, corrections, placeholders, faces and the camera.

use crate::support::{Project, point, repository, script, shared};
use serde_json::Value;

fn asset(name: &str) -> Vec<u8> {
    std::fs::read(repository().join("assets").join(name)).unwrap()
}

#[test_with::path(../shared)]
#[test_with::executable(python3)]
#[test]
fn real_speech_scores_what_the_manual_promises() {
    let speech = shared("speech");
    let (project, folder) = (Project::new(), speech.to_str().unwrap());
    type Floors = &'static [(&'static str, f64)];
    let cases: [(&[&str], Floors); 3] = [
        (&["--mode", "amplitude"], &[("r", 0.66), ("closures", 0.85), ("open_vowels", 0.9)]),
        (
            &["--mode", "visemes"],
            &[("r", 0.84), ("closures", 0.88), ("viseme15", 0.66), ("key", 0.75), ("open_vowels", 0.95)],
        ),
        (
            &["--text", folder],
            &[("r", 0.88), ("closures", 0.97), ("viseme15", 0.79), ("key", 0.84), ("open_vowels", 0.95)],
        ),
    ];
    for (options, floors) in cases {
        let ran = project.run(&[&["lipsync", folder, "-o", "out"], options].concat());
        assert_eq!((ran.code, &*ran.err), (Some(0), ""));
        let mut scorer = std::process::Command::new("python3");
        let scored =
            scorer.arg("-B").arg(speech.join("score.py")).arg(&speech).arg(project.path("out")).output().unwrap();
        let scores: Value = serde_json::from_slice(&scored.stdout).unwrap();
        let score = |name: &str| scores[name].as_f64().unwrap();
        assert!(floors.iter().all(|(name, least)| score(name) >= *least), "{options:?}: {scores}");
        assert!(score("lag_ms").abs() <= 20.0 && (0.7..=1.3).contains(&score("motion")), "{options:?}: {scores}");
    }
}

#[test]
fn a_folder_keeps_corrections_reports_lengths_and_goes_on_past_a_bad_line() {
    let (project, fix) = (Project::new(), "moonrig cues 1\n0.40 0.50 FF\n");
    project.write("in/a.ogg", asset("hello.ogg")).write("in/a.txt", asset("hello.txt")).write("in/a.cues", fix);
    project.write("in/b.txt", "Not recorded yet.").write("in/c.wav", "no sound");
    let ran = project.run(&["lipsync", "in", "--text", "in", "--format", "cues", "-o", "in"]);
    assert!(ran.code == Some(1) && ran.err.contains("c.wav") && ran.err.contains("1 of 3 lines failed"), "{}", ran.err);
    let rows: Vec<Vec<bool>> =
        ran.out.lines().skip(1).map(|row| row.split('\t').map(str::is_empty).collect()).collect();
    assert_eq!(rows, [[false; 4], [false, true, true, false]]);
    let read = |name| std::fs::read_to_string(project.path(name)).unwrap();
    assert!(read("in/a.all.cues").contains("0.400 0.500 FF\n") && read("in/b.all.cues").contains("oh AO"));
    for kept in ["in/a.cues", "in/a.ogg", "in/../in/a.txt"] {
        assert_eq!(project.run(&["lipsync", "in/a.ogg", "--text", "in/a.txt", "-o", kept]).code, Some(1), "{kept}");
    }
    assert_eq!(read("in/a.cues"), fix);
}

#[test]
fn a_recording_takes_a_placeholder_s_place() {
    let project = Project::new();
    let body = "local hero = mr.character('hero')\nmr.task('t', function() hero:say('a.ogg', { text = 'Good morning.' }):wait() end)";
    project.write("scene.lua", script(body));
    assert_eq!(project.run(&["lines", "scene.lua"]).out.lines().nth(1), Some("0.96\t\t\thero: a.ogg"));
    let misnamed = project.write("a.MP3", "").done("lines scene.lua").err;
    assert!(misnamed.contains("scene.lua:3: a.ogg is not recorded yet, but a.MP3 is there"), "{misnamed}");
    let ran = project.write("a.ogg", asset("peppers.ogg")).run(&["lines", "scene.lua"]);
    assert!(
        ran.out.contains("\n0.96\t4.64") && ran.err.contains("scene.lua:3: a.ogg: the transcript does not fit"),
        "{}{}",
        ran.out,
        ran.err
    );
}

#[test]
fn a_path_given_as_words_and_a_correction_past_the_end_are_named() {
    let project = Project::new();
    project.write("a.ogg", asset("hello.ogg")).write("a.cues", "moonrig cues 1\n1200 1280 PP\n");
    project
        .write("a.lua", script("mr.character('hero'):say('a.ogg')"))
        .write("b.lua", script("mr.sound('a.ogg', { text = 'a.txt' })"));
    for line in ["lines a.lua --seconds 0", "lipsync a.ogg"] {
        assert!(project.done(line).err.contains("a.cues: a correction starts at 1200 s"), "{line}");
    }
    assert!(project.run(&["lines", "b.lua"]).err.contains("b.lua:2: 'text' is the words themselves"));
}

#[test_with::path(../shared)]
#[test]
fn other_people_s_faces_map_themselves() {
    let cases = [
        ("vrm/Godette_vrm_v4.vrm", "", "ou", "blink"),
        ("fbx/Male_Adult_03_facial.fbx", "", "blendShape1.AA_VI_14_U", "blendShape1.AK_09_EyeBlinkLeft"),
        (
            "fbx/Male_Adult_03_facial.fbx",
            "face = 'arkit'",
            "blendShape1.AK_38_MouthPucker",
            "blendShape1.AK_10_EyeBlinkRight",
        ),
        ("gltf/Black_F_1_Casual.glb", "", "h_expressions.UW_U_h", "h_expressions.ReyeClose_h"),
        ("gltf/Black_F_1_Casual.glb", "face = 'autodesk'", "h_teeth.t_UW_U_h", "h_expressions.LeyeClose_h"),
    ];
    for (file, options, round, blink) in cases {
        let model = shared(&format!("corpus/{file}"));
        let project = Project::new();
        let body = format!(
            "local hero = mr.character('hero', {{ model = {model:?} }})
            hero:emotion('mood', {{ happy = 0 }}) hero:blink('blink', {{ every = 0.3, duration = 0.1 }}) hero:glance('eyes', {{}})
            hero:lipsync('mouth', {{ mode = 'visemes', {options} }}) hero:say {{ cues = {{ {{ 0, 1, 'ou' }} }} }}"
        );
        let trace = project.write("face.lua", script(&body)).trace("face.lua", 0.6);
        let most = |name: &str| {
            trace.iter().map(|line| line["characters"]["hero"]["morphs"][name].as_f64().unwrap()).fold(0.0, f64::max)
        };
        assert!(most(round) > 0.8 && most(blink) > 0.9, "{file}: {} and {}", most(round), most(blink));
    }
}

#[test]
fn the_camera_follows_moves_and_cuts_and_a_cue_that_never_comes_is_an_error() {
    let body = "local hero = mr.character('hero', { position = mr.vec3(5, 0, 0), yaw = 90 })
        mr.cutscene('scene', { camera = function(scene)
          mr.camera.cut { position = mr.vec3(0, 1, 4), target = mr.vec3(0, 1, 0) }
          mr.camera.move({ position = mr.vec3(0, 1, 2), fov = 50, duration = 0.5 }):wait()
          mr.camera.cut { position = { character = hero, offset = mr.vec3(0, 1, 2) } }
          scene:at(1)
          scene:wait('never')
        end })";
    let project = Project::new();
    let trace = project.write("scene.lua", script(body)).trace("scene.lua", 0.6);
    let (halfway, last) = (&trace[14]["camera"], &trace[35]["camera"]);
    assert!((point(&halfway["position"]).z - 3.0).abs() < 1e-4 && halfway["fov"] == 40.0, "{halfway}");
    assert!(
        point(&last["position"]).distance(glam::dvec3(7.0, 1.0, 0.0)) < 1e-4 && last["cuts"] != halfway["cuts"],
        "{last}"
    );
    let ran = project.run(&["trace", "scene.lua", "--seconds", "2"]);
    assert!(ran.err.contains("scene.lua:8: track 'camera' waits for the cue 'never'"), "{}", ran.err);
}
