//! The action example on other people's rigs, and what is said when an action can't be done.

use crate::support::{Project, script, shared};
use serde_json::Value;

#[test_with::path(../shared)]
#[test]
fn the_action_example_holds_each_move_on_other_rigs() {
    for model in ["corpus/gltf/Black_F_1_Casual.glb", "corpus/fbx/Male_Adult_03_facial.fbx"] {
        let project = Project::new();
        let path = Value::from(shared(model).to_str().unwrap());
        project.copy("scripts/action.lua").copy("scripts/action_test.lua");
        let tests = String::from_utf8(project.read("scripts/action_test.lua")).unwrap();
        project.write("scripts/rig_test.lua", format!("MODEL, RUNS = {path}, 0\n{tests}"));
        assert!(project.done("test scripts/rig_test.lua").out.contains("11 passed"));
    }
}

#[test]
fn a_target_out_of_reach_and_a_warp_that_misses_are_each_reported_once() {
    let project = Project::new();
    let scene = "local hero = mr.character('hero', { root_motion = true })
        hero:ik('arm', { to = 'left_palm', target = mr.vec3(3, 1, 0) })
        mr.task('lunges', function()
          for _ = 1, 3 do
            hero:play('attack_1', { loop = false, restart = true })
            hero:warp { position = hero.position + mr.vec3(0, 0, 9), limit = 0.5 }
            mr.wait(1)
          end
        end)";
    let said = project.write("scene.lua", script(scene)).done("trace scene.lua --seconds 3").err;
    let count = |words: &str| said.lines().filter(|line| line.starts_with("warning") && line.contains(words)).count();
    assert_eq!([count("'arm' can't reach"), count("warp")], [1, 1], "{said}");
}

#[test]
fn a_mistyped_curve_or_state_in_an_expression_is_refused_with_its_line() {
    for (weight, cause) in [("curve('grap')", "unknown curve 'grap'"), ("in_state('body', 'stnad')", "'stnad'")] {
        let project = Project::new();
        let scene = format!(
            "local hero = mr.character('hero', {{ clips = {{ idle = {{ curves = {{ grip = 1 }} }} }} }})
            hero:layer('body', {{ entry = 'stand', states = {{ stand = 'idle' }} }})
            hero:wave('sway', {{ joint = 'chest', axis = 'z', amplitude = 5, weight = \"{weight}\" }})"
        );
        let said = project.write("scene.lua", script(&scene)).run(&["trace", "scene.lua", "--seconds", "0.1"]).err;
        assert!(said.contains("scene.lua:4") && said.contains(cause), "{said}");
    }
}
