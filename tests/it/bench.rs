//! `moonrig bench` says where the time goes. How much there is belongs to the benchmarks.

use crate::support::{Project, script};
use serde_json::Value;

#[test]
fn stages_add_up_and_the_costly_function_is_named() {
    let body = "mr.character('hero'):play('walk')
        local function ponder()
          for step = 1, 20000 do local _ = math.sin(step) end
        end
        function mr.update() ponder() end";
    let project = Project::new();
    let ran =
        project.write("a.lua", script(body)).run(&["bench", "a.lua", "--seconds", "0.2", "--threads", "2", "--json"]);
    let report: Value = serde_json::from_str(&ran.out).expect(&ran.err);
    let stages: f64 = report["stages"].as_object().unwrap().values().map(|time| time.as_f64().unwrap()).sum();
    assert!((stages - report["ns_per_character_tick"].as_f64().unwrap()).abs() < 1.0 && stages > 0.0, "{report}");
    assert_eq!([&report["characters"], &report["ticks"], &report["threads"]], [1, 12, 2]);
    assert_eq!(
        [&report["functions"][0]["place"], &report["functions"][0]["text"]],
        ["a.lua:3", "local function ponder()"]
    );
    assert_eq!(project.run(&["bench", "a.lua", "--threads", "0"]).code, Some(2));
}

#[test]
fn a_crowd_can_be_tested_on_one_core() {
    let (project, body) = (
        Project::new(),
        "mr.test('t', function() for n = 1, 200 do mr.character('c' .. n) end mr.wait() error('late') end)",
    );
    let ran = project
        .write("a_test.lua", script(body))
        .command(&["test"])
        .env("RAYON_NUM_THREADS", "1")
        .env("WGPU_BACKEND", "none")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&ran.stdout).contains("a_test.lua:2: late"), "{ran:?}");
}

#[cfg(feature = "viewer")]
#[test]
fn drawing_is_timed_when_asked_and_a_crowd_takes_no_more_draws_than_one() {
    let draws = |count: u32| {
        let project = Project::new();
        project.write("a.lua", script(&format!("for n = 1, {count} do mr.character('c' .. n) end")));
        let ran = project.done("bench a.lua --seconds 0.05 --draw 64x48 --json");
        let drawing = serde_json::from_str::<Value>(&ran.out).unwrap()["drawing"].take();
        assert!(drawing["size"] == serde_json::json!([64, 48]) && drawing["submit_ms"].is_number(), "{drawing}");
        drawing["draws"].as_u64().unwrap()
    };
    let one = draws(1);
    assert!(one > 0 && draws(3) == one);
}
