//! The descriptions of a graph that `moonrig export` writes, and its GLB.

use crate::engine::number;
use crate::support::{Project, point, repository, script};
use serde_json::{Value, json};

/// Seeded presses of some keys.
fn recording(keys: &[&str], ticks: usize) -> String {
    let (mut random, mut held) = (fastrand::Rng::with_seed(3), vec![false; keys.len()]);
    let line = |tick| {
        let key = random.usize(..keys.len());
        held[key] ^= true;
        format!("{tick} {} {}\n", if held[key] { "down" } else { "up" }, keys[key])
    };
    format!(
        "moonrig recording 1\nrate 60\nseed 0\nticks {ticks}\n{}end\n",
        (5..ticks).step_by(11).map(line).collect::<String>()
    )
}

/// The JSON must fit its schema, and the proof must have the trace's states in every tick. Returns the proof's ticks.
fn proved(project: &Project, script: &str, keys: &[&str]) -> Vec<Value> {
    project.write("a.rec", recording(keys, 900)).done(&format!("export {script} -o out --input a.rec"));
    assert_eq!(project.check("export.mjs", "out hero")["invalid"], json!([]));
    let lines = |text: &str| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
    let trace = lines(&project.done(&format!("trace {script} --input a.rec")).out);
    let proof = lines(&String::from_utf8(project.read("out/hero.proof.jsonl")).unwrap()).split_off(1);
    let states: Vec<&Value> = proof.iter().map(|tick| &tick["states"]).collect();
    assert!(states.iter().copied().eq(trace.iter().map(|tick| &tick["characters"]["hero"]["states"])));
    assert!(states.len() == 900 && states.windows(2).filter(|pair| pair[0] != pair[1]).count() > 4);
    proof
}

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn a_mashed_combo_is_proved_and_lua_is_listed_as_dropped() {
    let project = Project::new();
    proved(project.copy("scripts/combo.lua"), "scripts/combo.lua", &["j", "j", "j", "k", "w", "h"]);
    let graph = project.json("out/hero.json");
    let source = String::from_utf8(project.read("scripts/combo.lua")).unwrap();
    let line_of = |item: &Value| source.lines().nth(item["line"].as_u64().unwrap() as usize - 1).unwrap().trim();
    let lines: Vec<&str> = graph["dropped"].as_array().unwrap().iter().map(line_of).collect();
    assert_eq!(lines, ["when = function()", "hero:on(\"strike\", function(event)", "function mr.update()"]);
    assert_eq!(project.check("bake.mjs", "out/hero.glb")["errors"], json!([]));
}

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn the_proof_gives_the_body_that_a_graph_reads() {
    let body = "local hero = mr.character('hero', {})
        hero:layer('body', { entry = 'rest', states = { rest = { clip = 'idle' }, go = { clip = 'walk' } },
          transitions = { { from = 'rest', to = 'go', when = 'speed > 0.5 and not airborne' }, { from = 'go', to = 'rest', when = 'forward_speed < 0.5' } } })
        function mr.update() hero.velocity = mr.vec3(0, 0, mr.input.down('w') and 1.4 or 0) end";
    let proof = proved(Project::new().write("a.lua", script(body)), "a.lua", &["w"]);
    let is_going = |tick: &Value| number(&tick["given"]["body"]["speed"]) > 0.5;
    assert!(proof.windows(2).filter(|pair| pair.iter().all(is_going)).all(|pair| pair[1]["states"]["body"] == "go"));
    assert!(proof.iter().any(is_going));
}

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn gaits_become_a_blend_space() {
    let body = "local hero = mr.character('hero', { scale = 0.5, controller = {} })
        hero:layer('body', { entry = 'move', states = { move = { gaits = { 'idle', 'walk', 'run', 'strafe_left' } }, air = 'jump' },
          transitions = { { from = 'move', to = 'air', when = 'airborne' }, { from = 'air', to = 'move', when = 'not airborne' } } })
        function mr.update()
          hero:steer(mr.vec3(0, 0, mr.time() < 7 and 0.7 or 2))
          if mr.input.pressed('space') and mr.time() > 12 then hero:jump() end
        end";
    let project = Project::new();
    project.write("a.lua", script(body)).write("a.rec", recording(&["space"], 900));
    let said = project.done("export a.lua -o out --input a.rec").err;
    assert!(said.contains("dropped: a.lua: the warping, leaning and step timing of gaits in 'body'"), "{said}");
    let graph = project.json("out/hero.json");
    let states = graph["layers"][0]["motion"]["states"].as_array().unwrap();
    let points = states.iter().find(|state| state["name"] == "move").unwrap()["motion"]["points"].as_array().unwrap();
    for (name, x, z) in [("idle", 0.0, 0.0), ("walk", 0.0, 0.7), ("walk", 0.0, -0.7), ("strafe_left", 0.5, 0.0)] {
        let is_there = |point: &Value| (number(&point["at"][0]) - x).hypot(number(&point["at"][1]) - z) < 0.02;
        assert!(points.iter().any(|point| point["motion"]["animation"] == name && is_there(point)), "{name}");
    }
    for file in ["out/hero.md", "out/hero.mmd"] {
        assert!(String::from_utf8(project.read(file)).unwrap().contains("gaits"), "{file}");
    }
    assert_eq!(project.check("export.mjs", "out hero")["invalid"], json!([]));
}

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn nested_states_blends_and_layers_fit_the_schema() {
    let body = "local hero = mr.character('hero', { scale = 0.5, params = { move = mr.vec3(), gait = 'walk', hop = mr.trigger { buffer = 0.1 } } })
        local gaits = { blend = 'move:length()', damping = 0.1, match_speed = true, points = { { at = 0.7, clip = 'walk' }, { at = 2, clip = 'run' } } }
        hero:layer('body', { entry = 'rest',
          states = { rest = { clip = 'idle', start = 1 }, hop = { clip = 'jump', loop = false, speed = 2, range = { 0.2, 1 } },
            go = { entry = 'ahead', resume = true, states = { ahead = gaits, back = { clip = 'walk', reverse = true, mirror = true } },
              transitions = { { from = 'ahead', to = 'back', when = 'gait == \"back\"', sync = true, ease = 'linear' },
                { from = 'back', to = 'ahead', when = 'gait ~= \"back\"', exit_time = 0.3, interruptible = false } } } },
          transitions = { { from = '*', to = 'hop', when = 'hop' }, { from = 'hop', to = 'rest', when = 'finished' },
            { from = 'rest', to = 'go', when = '(move * 2).z > 0 and state_time % 10 >= 0.1' }, { from = 'go', to = 'rest', when = 'move.z <= 0', marker = true } } })
        hero:layer('arms', { blend = { 'move.z', 'math.sin(state_time)' }, mode = 'directional', sync = false, mask = { chest = 0.5, right_shoulder = 1 }, weight = 0.6,
          points = { { at = { 0, 0 }, clip = 'idle' }, { at = { 1, 0 }, clip = 'wave', loop = 'ping_pong' }, { at = { 0, 1 }, clip = 'attack' } } })
        hero:layer('breath', { clip = 'breathe', additive = 'first_frame', weight = '1 + move.z' })
        function mr.update()
          hero.params.move = mr.vec3(0, 0, mr.input.down('w') and 0 or mr.input.down('shift') and 1.8 or 0.8)
          hero.params.gait, hero.velocity = mr.input.down('s') and 'back' or 'walk', hero.params.move
          if mr.input.pressed('space') and mr.input.down('s') then hero:fire('hop') end
        end";
    let project = Project::new();
    proved(project.write("a.lua", script(body)), "a.lua", &["w", "shift", "s", "space"]);
}

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn a_climb_on_a_loose_rig_keeps_its_rise() {
    let [model, climb] =
        ["rigify_deform_bones.glb", "climber.glb"].map(|name| repository().join("tests/lua/fixtures/rigs").join(name));
    let body = format!(
        "local hero = mr.character('hero', {{ model = {model:?}, root_motion = true, params = {{ up = false }},
          clips = {{ climb = {{ file = {climb:?}, vertical_root_motion = true }}, walk = {{ file = mr.bundled, name = 'walk' }} }} }})
        hero:layer('body', {{ entry = 'walk', states = {{ walk = 'walk', climb = 'climb' }},
          transitions = {{ {{ from = 'walk', to = 'climb', when = 'up' }}, {{ from = 'climb', to = 'walk', when = 'not up' }} }} }})
        function mr.update() hero.params.up = mr.input.down('w') end"
    );
    let project = Project::new();
    proved(project.write("a.lua", script(&body)), "a.lua", &["w", "s"]);
    let graph = project.json("out/hero.json");
    let climb = graph["animations"].as_array().unwrap().iter().find(|animation| animation["name"] == "climb").unwrap();
    assert!(number(&climb["travel"].as_array().unwrap().last().unwrap()[3]) > 0.3, "{climb}");
}

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn a_baked_clip_can_stand_in_for_an_exported_one_whichever_way_the_model_is_stored() {
    for facing in ["-z", "x"] {
        let body = format!(
            "local hero = mr.character('hero', {{ humanoid = {{ facing = '{facing}' }}, scale = 0.5, yaw = 0, root_motion = true }})
            hero:layer('body', {{ entry = 'walk', states = {{ walk = 'walk', dodge = {{ clip = 'dodge', loop = false }} }},
              transitions = {{
              {{ from = 'walk', to = 'dodge', when = 'state_time > 0.4' }}, {{ from = 'dodge', to = 'walk', when = 'finished' }} }} }})"
        );
        let project = Project::new();
        proved(project.write("a.lua", script(&body)), "a.lua", &["w"]);
        let elsewhere = body.replace("yaw = 0", "yaw = 70, position = mr.vec3(1, 0, 2)");
        project.write("a.lua", script(&elsewhere)).done("bake a.lua -o baked --clips walk");
        let [exported, baked] = ["out/hero.glb", "baked/walk.glb"].map(|file| {
            let pose = project.done(&format!("pose {file} --clip walk --time 0.5")).out;
            serde_json::from_str::<Value>(&pose).unwrap()["joints"].clone()
        });
        for joint in ["hips", "head", "left_hand", "right_foot"] {
            assert!(point(&exported[joint]).distance(point(&baked[joint])) < 0.002, "{facing}: {joint}");
        }
    }
}

#[test_with::path(engines/three/node_modules)]
#[test_with::executable(node)]
#[test]
fn names_stay_text_and_the_order_is_stable() {
    let body = r#"local odd = '../a|b"] --> <img src=x> `*_ %%{x}%% direction LR\n# end;'
        local hero = mr.character(odd, { params = { mood = odd } })
        local state = odd:gsub('/', '')
        hero:layer(odd, { entry = state, states = { [state] = 'idle', state = 'walk', ['end'] = {} }, transitions = {
          { from = state, to = 'state', when = 'mood == "a: b; <c>|"' }, { from = '*', to = 'end', when = false } } })
        hero:spring(odd, { from = 'hair_1', frequency = function() return 2 end, colliders = { { joint = 'head', radius = 0.1, offset = mr.vec3(0, 1, 0) } } })"#;
    let project = Project::new();
    let said = project.write("in/a.lua", script(body)).done("export in/a.lua -o out").err;
    assert!(
        said.contains("3 states, 2 transitions") && said.contains("dropped: a.lua:7: a Lua function in modifier"),
        "{said}"
    );
    let names =
        std::fs::read_dir(project.path("out")).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let stem = names.into_iter().find_map(|name| Some(name.strip_suffix(".mmd")?.to_owned())).unwrap();
    let report = project.check("export.mjs", &format!("out {stem}"));
    let diagram = String::from_utf8(project.read(&format!("out/{stem}.mmd"))).unwrap();
    assert_eq!((&report["invalid"], diagram.matches('>').count(), diagram.matches('"').count()), (&json!([]), 3, 10));
    assert!(!diagram.contains(['<', '%']) && !diagram.contains("direction "), "{diagram}");
    let table = String::from_utf8(project.read(&format!("out/{stem}.md"))).unwrap();
    let is_even = |rows: &str| {
        rows.lines().all(|row| row.matches('|').count() == rows.lines().next().unwrap().matches('|').count())
    };
    assert!(!table.contains('<') && !table.contains("\n# end") && table.split("\n\n").all(is_even), "{table}");
    let settings = json!({"from": "hair_1", "frequency": {"function": {"file": "a.lua", "line": 7}}, "colliders": [{"joint": "head", "radius": 0.1, "offset": [0.0, 1.0, 0.0]}]});
    assert_eq!(project.json(&format!("out/{stem}.json"))["modifiers"][0]["settings"], settings);
    project.done(&format!("export {} -o again", project.path("in/a.lua").display()));
    for extension in ["json", "md", "mmd", "glb"] {
        assert!(
            project.read(&format!("out/{stem}.{extension}")) == project.read(&format!("again/{stem}.{extension}")),
            "{extension}"
        );
    }
}

#[test]
fn the_model_s_own_file_is_not_replaced() {
    let project = Project::new();
    project.copy("assets/hero.glb").write("assets/a.lua", script("mr.character('hero', { model = 'hero.glb' })"));
    let ran = project.run(&["export", "assets/a.lua", "-o", "assets"]);
    assert!(
        ran.code == Some(1) && ran.err.contains("is one of the inputs") && !project.path("assets/hero.json").exists(),
        "{ran:?}"
    );
}

#[test]
fn a_clip_keeps_its_name_and_travel_whatever_uses_it_first() {
    let body = "local hero = mr.character('hero', { root_motion = true })
        hero:layer('base', { clip = 'walk', mirror = true })
        hero:layer('add', { clip = 'idle', additive = { clip = 'dodge' }, weight = function() return 0 end })
        hero:layer('top', { entry = 'a', root_motion = true, states = { a = 'dodge', b = 'walk' } })";
    // Lua shortens a path as long as this.
    let (project, path) = (Project::new(), format!("{}/a.lua", "folder".repeat(12)));
    project.write(&path, script(body)).done(&format!("export {path} -o out"));
    let graph = project.json("out/hero.json");
    let named = |name: &str| {
        graph["animations"].as_array().unwrap().iter().find(|animation| animation["name"] == name).unwrap()
    };
    assert!(named("dodge")["travel"].is_array() && named("walk").is_object());
    assert_eq!(
        [&graph["layers"][0]["motion"]["animation"], &graph["layers"][1]["weight"]["file"]],
        ["walk#2", "a.lua"]
    );
}
