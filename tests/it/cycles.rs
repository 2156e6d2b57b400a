//! Loops from a long take: what `inspect` lists, what `cycle` makes of it, and what `gaits` and `new` do with takes.

use crate::support::{Project, glb_json, script, shared};
use serde_json::Value;

/// Stands facing away, walks a curve and then a line, runs, and backs.
const PERFORMANCE: &str = "local hero = mr.character('actor', { controller = {}, yaw = 110 })
hero:layer('body', { gaits = { 'idle', 'walk', 'run', 'walk_back' } })
function mr.update()
  local time = mr.time()
  local yaw = 110 + 50 * math.min(math.max(time - 2, 0), 2)
  local speed = time < 2 and 0 or time < 8 and 1.4 or time < 11 and 4 or -1
  hero:steer(mr.vec3(math.sin(math.rad(yaw)), 0, math.cos(math.rad(yaw))) * speed, yaw)
end";

/// Defines `check`, which plays a loop for some laps, and holds it to a straight line along `way` with no jolt.
const CHECK: &str = "local function check(model, clip, way, slack)
  local hero = mr.character('hero', { model = model, root_motion = true, clips = { it = clip } })
  hero:play('it')
  mr.wait()
  local hips = hero:joint('hips').position
  mr.expect(math.sqrt(hips.x ^ 2 + hips.z ^ 2), 'the start'):below(0.15)
  local watch, across = mr.watch(hero), { upper_arm = mr.vec3(0, 0, 0), upper_leg = mr.vec3(0, 0, 0) }
  for _ = 1, 300 do
    mr.wait()
    for part, sum in pairs(across) do
      across[part] = sum + hero:joint('left_' .. part).position - hero:joint('right_' .. part).position
    end
  end
  for part, sum in pairs(across) do
    mr.expect(math.deg(math.atan(sum.z, sum.x)), part):near(0, slack or 8)
  end
  mr.expect(#watch.pops, 'pops'):equals(0)
  mr.expect(hero.yaw):near(0, 0.05)
  mr.expect(hero.position:distance(way * hero.position:length()), 'drift'):below(0.01)
  mr.expect(hero.position:length() > 1):equals(way:length() > 0)
  return hero
end
local AHEAD, STILL = mr.vec3(0, 0, 1), mr.vec3(0, 0, 0)
";

/// Writes `take.bvh`, 15 s of the bundled character at a frame rate.
pub fn bake_take(project: &Project, fps: u32) {
    project.write("performance.lua", script(PERFORMANCE));
    project.done(&format!("bake performance.lua -o take.bvh --seconds 15 --rate {fps}"));
}

fn cycles_of(project: &Project, file: &str) -> Vec<Value> {
    let report: Value = serde_json::from_str(&project.run(&["inspect", file, "--json"]).out).unwrap();
    assert_eq!(report["version"], 1);
    report["clips"].as_array().unwrap().iter().flat_map(|clip| clip["cycles"].as_array().unwrap().clone()).collect()
}

/// Runs Lua tests that may call `check`, and must give no warning.
fn passes(project: &Project, tests: &str) {
    let ran = project.write("it_test.lua", script(&format!("{CHECK}{tests}"))).done("test it_test.lua");
    assert!(!(ran.out + &ran.err).contains("warning"));
}

fn corpus(path: &str) -> String {
    shared(&format!("corpus/{path}")).to_str().unwrap().into()
}

#[test]
fn each_gait_of_a_take_is_found_and_looped_at_any_frame_rate() {
    for fps in [30, 60, 120] {
        let project = &Project::new();
        bake_take(project, fps);
        let cycles = cycles_of(project, "take.bvh");
        for (kind, [from, to]) in
            [("idle", [0.0, 2.2]), ("walk", [3.7, 8.2]), ("run", [8.0, 11.2]), ("walk_back", [11.0, 15.0])]
        {
            let best = cycles.iter().find(|cycle| cycle["kind"] == kind).expect(kind);
            assert!(best["from"].as_f64().unwrap() >= from && best["to"].as_f64().unwrap() <= to, "{fps}: {best}");
        }
        passes(
            project,
            "for kind, speed in pairs { idle = 0, walk = 1.4, run = 4, walk_back = -1 } do
               mr.test(kind, function()
                 local way = speed == 0 and STILL or AHEAD * (speed / math.abs(speed))
                 local hero = check(nil, { file = 'take.bvh', cycle = kind, mirror = kind == 'run' }, way)
                 mr.expect(hero.position.z / mr.time()):near(speed, 0.1)
               end)
             end
             mr.test('a curve is straightened', function()
               check(nil, { file = 'take.bvh', cycle = { 2.9, 3.9 } }, AHEAD, 12)
             end)",
        );
    }
}

#[test]
fn inspect_gives_the_line_to_write_and_lists_nothing_for_loops() {
    let project = &Project::new();
    bake_take(project, 30);
    let text = project.done("inspect take.bvh").out;
    let line = text.lines().find_map(|line| line.split_once("To loop one, write ")).expect(&text).1;
    project.write("line.lua", script(&format!("mr.character('hero', {{ {line} }})"))).trace("line.lua", 0.1);
    assert_eq!(cycles_of(project.copy("assets/hero.glb"), "assets/hero.glb"), [] as [Value; 0]);
}

#[test]
fn two_cycles_of_one_take_make_gaits_that_export_and_bake() {
    let project = &Project::new();
    bake_take(project, 30);
    let hero = "local hero = mr.character('hero', { controller = {}, clips = { 'take.bvh' } })
        hero:layer('body', { gaits = { { clip = 'take', cycle = 'idle' }, { clip = 'take', cycle = true } } })";
    let ran = project.write("hero.lua", script(hero)).done("export hero.lua -o out");
    assert!(!ran.err.contains("does not close"), "{}", ran.err);
    let glb = glb_json(&project.read("out/hero.glb"));
    let names: Vec<_> = glb["animations"].as_array().unwrap().iter().map(|clip| &clip["name"]).collect();
    assert_eq!(names, ["take#2", "take#3", "take"]);

    let walks =
        "mr.character('hero', { root_motion = true, clips = { it = { file = 'take.bvh', cycle = true } } }):play('it')";
    let ran = project.write("walks.lua", script(walks)).done("bake walks.lua -o walk.glb --loop");
    assert!(!ran.err.contains("warning"), "{}", ran.err);
    assert_eq!(cycles_of(project, "walk.glb"), [] as [Value; 0]);
}

#[test]
fn gaits_warns_of_a_range_that_does_not_close_or_faces_away() {
    let project = &Project::new();
    bake_take(project, 30);
    let walk = &cycles_of(project, "take.bvh")[0];
    let [from, to] = ["from", "to"].map(|end| walk[end].as_f64().unwrap());
    for (to, fault) in [(to - 0.3, "does not close"), (to, "away from +Z")] {
        let hero = format!(
            "mr.character('hero', {{ clips = {{ 'take.bvh' }} }})
             :layer('body', {{ gaits = {{ 'idle', {{ clip = 'take', range = {{ {from}, {to} }} }} }} }})"
        );
        let said = project.write("hero.lua", script(&hero)).done("trace hero.lua --seconds 0.1").err;
        assert!(["hero.lua:3", fault, "cycle = true"].iter().all(|words| said.contains(words)), "{said}");
    }
}

#[test]
fn a_new_project_takes_its_loops_from_a_take() {
    let project = &Project::new();
    bake_take(project, 30);
    project.done("new game --clips take.bvh");
    let hero = String::from_utf8(project.read("game/hero.lua")).unwrap();
    for kind in ["idle", "walk", "run", "walk_back"] {
        assert!(hero.contains(&format!("{kind} = {{ name = \"take\", cycle = \"{kind}\" }}")), "{hero}");
    }
    project.done("test game/hero_test.lua");
}

#[test]
fn a_new_project_only_turns_a_capture_that_is_a_loop_already() {
    let project = &Project::new();
    let clips = "{ turned = { file = mr.bundled, name = 'walk', yaw = 110 } }";
    project.write("actor.lua", script(&format!("mr.character('actor', {{ clips = {clips} }}):play('turned')")));
    project.done("bake actor.lua -o walk.bvh --seconds 0.9333");
    project.done("new game --clips walk.bvh");
    let hero = String::from_utf8(project.read("game/hero.lua")).unwrap();
    assert!(hero.contains("walk.bvh\", yaw = ") && !hero.contains("cycle"), "{hero}");
}

#[test_with::path(../shared)]
#[test]
fn a_number_picks_the_same_cycle_of_a_real_take_on_every_model() {
    let (project, take) = (&Project::new(), corpus("bvh/100style_rushed.bvh"));
    let cycles = cycles_of(project, &take);
    let [from, to] = ["from", "to"].map(|end| &cycles[1][end]);
    let (knight, man) = (corpus("gltf/Knight.glb"), corpus("fbx/pab/arnaud.fbx"));
    let tests = format!(
        "for index, model in ipairs {{ mr.bundled, {knight:?}, {man:?} }} do
           mr.test('number ' .. index, function()
             local clips = {{ it = {{ file = {take:?}, cycle = {{ {from}, {to} }} }} }}
             local twin = mr.character('twin', {{ model = model, root_motion = true, clips = clips }})
             twin:play('it')
             local hero = check(model, {{ file = {take:?}, cycle = 2 }}, AHEAD)
             mr.expect(hero:joint('left_foot').position:distance(twin:joint('left_foot').position)):below(1e-4)
           end)
           mr.test('best ' .. index, function() check(model, {{ file = {take:?}, cycle = true }}, AHEAD) end)
           mr.test('idle ' .. index, function() check(model, {{ file = {take:?}, cycle = 'idle' }}, STILL) end)
         end"
    );
    passes(project, &tests);
}

#[test_with::path(../shared)]
#[test]
fn the_run_of_the_fox_is_mended_and_found_again_in_a_take() {
    let (project, fox) = (&Project::new(), corpus("gltf/fox-animations.glb"));
    assert!(project.run(&["inspect", &fox]).out.contains("'Run', 'Sneak', 'Walk': the last pose is not the first"));
    assert_eq!(cycles_of(project, &fox), [] as [Value; 0]);
    let said_of = |run: &str| {
        let hero = format!(
            "local fox = mr.character('fox', {{ model = {fox:?}, controller = {{}} }})
             fox:layer('body', {{ gaits = {{ 'Idle', {{ clip = 'Walk', cycle = true }}, {run} }} }})
             function mr.update() fox:steer(mr.vec3(mr.time() < 6 and 1.1 or 7.5, 0, 0)) end"
        );
        project.write("fox.lua", script(&hero)).done("trace fox.lua --seconds 0.1").err
    };
    assert!(said_of("'Run'").contains("clip 'Run' does not close"));
    assert_eq!(said_of("{ clip = 'Run', cycle = { 0, 0.467 } }"), "");
    assert_eq!(said_of("{ clip = 'Run', cycle = true }"), "");
    project.done("bake fox.lua -o take.glb --seconds 12 --fps 30");
    let cycles = cycles_of(project, "take.glb");
    for (kind, speed) in [("walk", 1.1), ("run", 7.5)] {
        let best = cycles.iter().find(|cycle| cycle["kind"] == kind).expect(kind);
        assert!((best["speed"].as_f64().unwrap() / speed - 1.0).abs() < 0.05, "{best}");
    }
}
