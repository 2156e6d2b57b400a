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

/// A project with two good takes, a broken one, one that is a single pose, and one that is no humanoid's.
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
        .done("bake still.lua -o takes/pose.glb --seconds 0.04 --animation-only");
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

/// Runs a Lua test on a character with a controller and `feet`. Its model and its takes are from `../shared`.
fn holds(model: &str, clips: &str, takes: &str, checks: &str) {
    let [model, clips] = [model, clips].map(|file| Value::from(shared(file).to_str()));
    let body = format!(
        "mr.test('holds', function()
          local hero = mr.character('hero', {{ model = {model}, height = 1.7, clips = {{ {clips} }}, controller = {{}} }})
          hero:layer('body', {{ match = {takes} }})
          hero:feet('feet', {{}})
          {checks}
        end)"
    );
    Project::new().write("a_test.lua", script(&body)).done("test a_test.lua");
}

const LIBRARY: &str = "corpus/gltf/quaternius/AnimationLibrary_Godot_Standard.gltf";
const STEPS: &str = "
    local steps = 0
    hero:on('footstep', function() steps = steps + 1 end)
    hero:steer(mr.vec3(0, 0, 0.8))
    mr.wait(4)
    mr.expect(steps):above(4)";

#[test_with::path(../shared)]
#[test]
fn stylised_rigs_take_steps() {
    holds("corpus/gltf/Knight.glb", "mocap/Male1_B3_Walk.bvh", "true", STEPS);
    holds("corpus/gltf/RobotExpressive.glb", "mocap/Male1_B3_Walk.bvh", "true", STEPS);
    holds("corpus/vrm/Godette_vrm_v4.vrm", LIBRARY, "{ 'Crouch_Idle_Loop', 'Crouch_Fwd_Loop' }", STEPS);
}

#[test_with::path(../shared)]
#[test]
fn long_feet_do_not_prop_a_retargeted_walk_up() {
    let bob = "
        hero:steer(mr.vec3(0, 0, 0.4))
        mr.wait(1.5)
        local low, high = math.huge, 0
        for _ = 1, 120 do
          mr.wait()
          low, high = math.min(low, hero:joint('hips').position.y), math.max(high, hero:joint('hips').position.y)
        end
        mr.expect(high - low):below(0.05)";
    holds("corpus/gltf/Knight.glb", "mocap/Male1_B3_Walk.bvh", "true", bob);
}

#[test_with::path(../shared)]
#[test]
fn a_stand_ends_in_the_idle_among_a_whole_library_of_actions() {
    let stops = "
        for stop = 1, 6 do
          hero:steer(mr.vec3(0, 0, 0.4 * stop):rotated('y', 70 * stop), 0)
          mr.wait(2)
          hero:steer(mr.vec3(0, 0, 0))
          mr.wait(4.5)
          mr.expect(hero:why('body').clip):equals('Idle_Loop')
        end";
    holds("corpus/gltf/Black_F_1_Casual.glb", LIBRARY, "true", stops);
}

#[test_with::path(../shared)]
#[test]
fn with_no_stand_among_the_takes_it_breathes() {
    let breathes = "
        mr.wait(3)
        local before = hero:joint('head').position
        mr.wait(2)
        mr.expect((hero:joint('head').position - before):length()):near(0.017, 0.013)";
    holds("corpus/gltf/Black_F_1_Casual.glb", "mocap/Male1_B3_Walk.bvh", "true", breathes);
}

#[test_with::path(../shared)]
#[test]
fn frames_count_at_the_rate_of_a_file_that_has_a_cut() {
    let text = std::fs::read_to_string(shared("mocap/Male1_B3_Walk.bvh")).unwrap();
    let (head, motion) = text.split_once("Frames:").unwrap();
    let rows: Vec<&str> = motion.lines().skip(2).collect();
    let turned = std::fs::read_to_string(shared("mocap/Male1_A4_LookAround.bvh")).unwrap();
    let rows = [rows, turned.lines().rev().take(100).collect()].concat();
    let spliced = format!("{head}Frames: {}\nFrame Time: 0.0333333\n{}\n", rows.len(), rows.join("\n"));
    let body = "mr.character('hero', { clips = { 'cut.bvh' } }):layer('body', { clip = 'cut', frames = { 0, 9000 } })";
    let ran = Project::new().write("cut.bvh", spliced).write("a.lua", script(body)).run(&[
        "trace",
        "a.lua",
        "--seconds",
        "1",
    ]);
    assert!(ran.err.contains("'frames' at frame 9000") && ran.err.contains("at 30 fps"), "{ran:?}");
}
