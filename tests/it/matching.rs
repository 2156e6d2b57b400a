//! Motion matching on raw motion capture, and on folders that hold more than that.

use crate::feet_corpus::runs_free;
use crate::support::{Project, repository, script, shared};
use serde_json::Value;
use std::path::PathBuf;

fn takes() -> Vec<PathBuf> {
    let files = std::fs::read_dir(shared("mocap")).unwrap().map(|entry| entry.unwrap().path());
    let mut takes: Vec<PathBuf> = files.filter(|path| path.extension().is_some_and(|end| end == "bvh")).collect();
    takes.sort();
    takes
}

#[test_with::path(../shared)]
#[test_with::executable(python3)]
#[test]
fn three_rigs_run_free_on_raw_takes() {
    let models = ["corpus/gltf/Black_F_1_Casual.glb", "corpus/fbx/Male_Adult_03_facial.fbx"].map(shared);
    for model in [None, Some(&*models[0]), Some(&*models[1])] {
        runs_free(model, [PathBuf::from("match")].into_iter().chain(takes()));
    }
}

#[test_with::path(../shared)]
#[test]
fn dances_and_t_poses_among_the_takes_are_not_played() {
    let files = ["mocap/Male1_A4_LookAround.bvh", "mocap/Male1_B2_WalkToStand.bvh", "corpus/bvh/cmu_02_01.bvh"];
    let others = ["corpus/bvh/cmu_05_20.bvh", "corpus/bvh/cmu_131_01.bvh", "corpus/bvh/100style_rushed.bvh"];
    let files: Vec<String> =
        files.iter().chain(&others).map(|file| Value::from(shared(file).to_str()).to_string()).collect();
    let body = format!(
        "mr.test('keeps its hands down', function()
          local hero = mr.character('hero', {{ clips = {{ {} }}, controller = {{}} }})
          hero:layer('body', {{ match = true }})
          for leg = 1, 16 do
            hero:steer(mr.vec3(0, 0, leg % 2 * 1.2):rotated('y', 100 * leg))
            for _ = 1, leg == 16 and 1200 or 120 do
              mr.wait()
              for _, side in ipairs {{ 'left', 'right' }} do
                mr.expect(hero:joint(side .. '_hand').position.y):below(hero:joint(side .. '_upper_arm').position.y - 0.1)
              end
            end
          end
        end)",
        files.join(", ")
    );
    Project::new().write("a_test.lua", script(&body)).done("test a_test.lua");
}

/// A project with two good takes, a broken one, one of a single pose, and one that is no humanoid's.
fn mixed_folder() -> Project {
    let project = Project::new();
    for take in ["walks", "runs"] {
        project.write(
            &format!("takes/{take}.glb"),
            std::fs::read(repository().join(format!("assets/takes/{take}.glb"))).unwrap(),
        );
    }
    let stick = "HIERARCHY\nROOT stick\n{\nOFFSET 0 0 0\nCHANNELS 3 Xposition Yposition Zposition\nEnd Site\n{\nOFFSET 0 1 0\n}\n}\n";
    project.write("takes/stick.bvh", format!("{stick}MOTION\nFrames: 2\nFrame Time: 1\n0 0 0\n1 0 0\n"));
    project.write("takes/broken.bvh", "HIERARCHY\nROOT hips\n{\nOFFSET 0");
    project
        .write("still.lua", script("mr.character('hero', {})"))
        .done("bake still.lua -o takes/pose.glb --seconds 0.3 --animation-only");
    project
}

#[test]
fn a_bad_take_is_a_warning_that_names_it() {
    let project = mixed_folder();
    let listed = "'takes/broken.bvh', 'takes/walks.glb', 'takes/stick.bvh', 'takes/pose.glb'";
    for (clips, takes) in [("'takes'", "true"), (listed, "{ 'broken', 'walks', 'stick', 'pose' }")] {
        let body = format!(
            "mr.character('hero', {{ clips = {{ {clips} }}, controller = {{}} }}):layer('body', {{ match = {takes} }})"
        );
        let said = project.write("a.lua", script(&body)).done("trace a.lua --seconds 0.1").err;
        for name in ["broken.bvh", "stick.bvh", "take 'pose'"] {
            assert!(said.lines().any(|line| line.starts_with("warning") && line.contains(name)), "{name}: {said}");
        }
    }
}

#[test]
fn having_no_usable_frame_is_an_error() {
    let project = mixed_folder();
    let body = "local hero = mr.character('hero', { clips = { 'takes' } })\nhero:layer('body', { match = { 'pose', 'broken' } })";
    let ran = project.write("a.lua", script(body)).run(&["trace", "a.lua", "--seconds", "0.1"]);
    assert!(ran.code == Some(1) && ran.err.contains("a.lua:3: match has no usable frame"), "{ran:?}");
}

#[test]
fn an_export_says_that_it_leaves_matching_out() {
    let project = mixed_folder();
    let body = "mr.character('hero', { clips = { 'takes' }, controller = {} }):layer('body', { match = 'walks' })";
    let said = project.write("a.lua", script(body)).done("export a.lua -o out").err;
    assert!(said.contains("dropped: a.lua: the motion matching in 'body'"), "{said}");
}
