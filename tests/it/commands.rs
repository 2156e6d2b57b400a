//! `trace` and `test` from outside: formats, streams and exit statuses.

use crate::support::{Project, point, repository, script};
use serde_json::json;

#[test]
fn a_trace_line_has_the_promised_shape() {
    let project = Project::new();
    project.write("hero.lua", script(r#"
        local hero = mr.character('he"ro', { position = mr.vec3(1, 0, 2), yaw = 90,
          params = { speed = 0.5, mood = 'a\nb', aim = mr.vec3(0, 1, 0), jump = mr.trigger {} } })
        hero:layer('body', { states = { move = { states = { run = { clip = 'run', events = { { name = 'step', at = 0.012 } } } } } } })
        hero:fire('jump')
        print('to', 'stderr')"#));
    let ran = project.run(&["trace", "hero.lua", "--seconds", "0.5", "--rate", "50"]);
    assert_eq!((ran.out.lines().count(), ran.err.as_str()), (25, "to\tstderr\n"));
    let line: serde_json::Value = serde_json::from_str(ran.out.lines().next().unwrap()).unwrap();
    let hero = &line["characters"]["he\"ro"];
    assert_eq!((&line["time"], &hero["position"], &hero["yaw"]), (&json!(0.02), &json!([1.0, 0.0, 2.0]), &json!(90.0)));
    assert_eq!(hero["params"], json!({ "speed": 0.5, "mood": "a\nb", "aim": [0.0, 1.0, 0.0], "jump": false }));
    assert_eq!((&hero["states"], &hero["expired"]), (&json!({ "body": "move/run" }), &json!(["jump"])));
    assert_eq!(hero["events"][1], json!({ "name": "step", "time": 0.012, "clip": "run", "weight": 1.0 }));
    assert_eq!((point(&hero["joints"]["root"]).to_array(), &hero["morphs"]["jawOpen"]), ([1.0, 0.0, 2.0], &json!(0.0)));
}

#[test]
fn two_runs_give_the_same_bytes() {
    let demo = repository().join("scripts/demo.lua");
    let run = || Project::new().run(&["trace", demo.to_str().unwrap(), "--seconds", "2"]).out;
    let first = run();
    assert!(first.lines().count() == 120 && first == run());
}

#[test]
fn paths_are_relative_to_the_file_that_names_them() {
    let project = Project::new();
    project.copy("assets/hello.ogg").write("scènes/a b/hero.lua", script("require('lib.cast')()"));
    project.write(
        "scènes/a b/lib/cast.lua",
        script("return function() mr.character('hero'):say('..\\\\..\\\\..\\\\assets\\\\hello.ogg') end"),
    );
    assert_eq!(project.trace("scènes/a b/hero.lua", 0.1).len(), 6);
}

#[test]
fn exit_statuses_tell_failure_from_wrong_usage() {
    let project = Project::new();
    project.write("hero.lua", script("mr.character('hero')"));
    for (args, code, words) in [
        (&["trace", "hero.lua"][..], 2, "--seconds"),
        (&["trace", "hero.lua", "--seconds", "nan"], 2, "expected seconds"),
        (&["trace", "hero.lua", "--seconds", "-1"], 2, "expected seconds"),
        (&["trace", "hero.lua", "--seconds", "1", "--rate", "0"], 2, "ticks a second"),
        (&["tarce"], 2, "trace"),
        (&["trace", "heor.lua", "--seconds", "1"], 1, "did you mean 'hero.lua'?"),
        (&["trace", "heor.lua", "--seconds", "1", "--live"], 1, "did you mean 'hero.lua'?"),
        (&["trace", ".", "--seconds", "1"], 1, "is a folder"),
        (&["test"], 1, "no *_test.lua files"),
        (&["test", "hero.lua"], 1, "has no tests"),
    ] {
        let ran = project.run(args);
        assert!(ran.code == Some(code) && (ran.err.clone() + &ran.out).contains(words), "{args:?}: {ran:?}");
    }
}

#[test]
fn each_test_has_a_fresh_scene_and_a_failure_names_its_line() {
    let project = Project::new();
    project.write("hero.lua", script("local hero = mr.character('hero', { params = { speed = 0 } })\nfunction mr.update()\nhero.params.speed = 0\nend"));
    project.write("tests/hero_test.lua", script("
        mr.test('fails', function() mr.load('../hero.lua'); mr.state.seen = true; mr.wait(1); mr.expect(1):equals(2) end)
        mr.test('is fresh', function() mr.load('../hero.lua'); mr.expect({ mr.time(), mr.state }):equals({ 0, {} }) end)
        mr.test('is overwritten', function() mr.load('../hero.lua'); mr.find('hero').params.speed = 1; mr.wait(1) end)
        mr.test('pins', function() mr.load('../hero.lua'); mr.find('hero'):pin('speed', 1); mr.wait(1) end)
        mr.test('never ends', function() mr.wait(math.huge) end)"));
    let ran = project.run(&["test"]);
    assert_eq!(ran.code, Some(1));
    for words in [
        "tests/hero_test.lua:3: expected 2, got 1",
        "hero.lua:4: this overwrites 'speed', which the test set at tests/hero_test.lua:5; to hold it there, use :pin(",
        "limit of 3600 s",
        "\n2 passed, 3 failed\n",
    ] {
        assert!(ran.out.contains(words), "{}", ran.out);
    }
}

#[test]
fn what_would_silently_do_nothing_is_pointed_out() {
    let project = Project::new();
    project.write("a_test.lua", script("mr.test('t', function()\nmr.expect(1 == 2)\nend)"));
    let ran = project.run(&["test"]);
    assert!(ran.code == Some(1) && ran.out.contains("a_test.lua:3: mr.expect checks nothing"), "{ran:?}");
    let machine = "states = { a = 'idle' }, transitions = { { from = 'a', to = 'a', when = false } }";
    project.write("a.lua", script(&format!("mr.character('h'):layer('l', {{ {machine} }})\nfunction update() end")));
    let ran = project.run(&["trace", "a.lua", "--seconds", "0"]);
    assert!(ran.err.contains("a.lua:2: 'when' is always false") && ran.err.contains("mean mr.update"), "{ran:?}");
}

#[test]
fn options_that_do_not_go_together_are_wrong_usage_and_a_script_is_no_model() {
    let project = Project::new();
    project.write("in/a.lua", "").write("a.wav", "");
    for (line, code, words) in [
        ("lipsync in", 2, "add -o DIR"),
        ("lipsync a.wav --mode amplitude -o a.tsv", 2, "--mode visemes"),
        ("new game --model in/a.lua", 1, "--model needs"),
    ] {
        let ran = project.run(&line.split(' ').collect::<Vec<_>>());
        assert!(ran.code == Some(code) && ran.err.contains(words), "{line}: {ran:?}");
    }
}

#[test]
fn a_script_saved_as_utf_16_can_ask_why() {
    let body = "local hero = mr.character('hero')
        hero:layer('body', { entry = 'idle', states = { idle = 'idle', walk = 'walk' }, transitions = { { from = 'idle', to = 'walk', when = false } } })
        mr.test('why', function() mr.wait() assert(not hero:why('body', 'idle', 'walk').fired) end)";
    let bytes: Vec<u8> = format!("\u{feff}{}", script(body)).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let ran = Project::new().write("a_test.lua", bytes).run(&["test"]);
    assert_eq!(ran.code, Some(0), "{ran:?}");
}
