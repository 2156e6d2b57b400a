//! What assertions on motion read and write: recordings, golden traces, and the traces of a failure.

use crate::support::{Project, Ran, script};
use std::fs::read_to_string;

/// K stops her, over `fade` seconds, but only while J is held.
fn project(fade: f64) -> Project {
    let project = Project::new();
    write_hero(&project, fade);
    project
}

fn write_hero(project: &Project, fade: f64) {
    let hero = format!(
        "local hero = mr.character('hero', {{ params = {{ mood = 0, halt = mr.trigger {{}} }} }})
        hero:layer('body', {{ entry = 'walk', states = {{ walk = 'walk', idle = 'idle' }},
          transitions = {{ {{ from = 'walk', to = 'idle', when = 'halt', duration = {fade} }} }} }})
        function mr.update()
          if mr.input.down('j') and mr.input.pressed('k') then hero:fire('halt') end
        end"
    );
    project.write("hero.lua", script(&hero));
}

/// Writes a test file with `body` on line 4.
fn write_test(project: &Project, options: &str, body: &str) {
    let start = "mr.load('hero.lua') local hero = mr.find('hero') local motion = mr.watch(hero)";
    project.write("a_test.lua", script(&format!("mr.test('t', {{ {options} }}, function()\n{start}\n{body}\nend)")));
}

fn fails_with(ran: &Ran, words: &[&str]) {
    assert!(ran.code == Some(1) && words.iter().all(|words| ran.out.contains(words)), "{words:?}: {ran:?}");
}

fn recording_named(ran: &Ran) -> &str {
    ran.out.split("moonrig run hero.lua --input ").nth(1).and_then(|rest| rest.lines().next()).expect(&ran.out)
}

#[test]
fn a_failure_leaves_a_recording_that_fails_the_same_way() {
    let (project, check) = (project(0.0), "mr.expect(motion):never_pops()");
    let acts = "mr.input.hold('w') hero.params.mood = 2 mr.wait(1) hero:fire('halt') hero:pin('mood', 3) mr.wait(1)";
    write_test(&project, "seed = 7", &format!("{acts} {check}"));
    let ran = project.run(&["test"]);
    fails_with(&ran, &["a_test.lua:4: expected no pops, but '", "_leg' jumped 0.", " m at 1.017 s"]);
    let name = recording_named(&ran);
    let text = read_to_string(project.path(name)).unwrap();
    for line in ["seed 7", "loop 16 106", "0 down w", "0 pin \"hero\" \"mood\" 2.0", "60 fire \"hero\" \"halt\""] {
        assert!(text.lines().any(|found| found == line), "{line}: {text}");
    }
    assert_eq!(ran.out.contains("picture: "), project.path(name).with_extension("png").exists());
    assert_eq!(read_to_string(project.path("moonrig-failures/.gitignore")).unwrap(), "*\n");

    project.write(name, format!("# mine\n{text}")).write("moonrig-failures/b_test.lua", "not Lua");
    write_test(&project, &format!("input = '{name}'"), &format!("mr.wait(2) {check}"));
    let again = project.run(&["test"]);
    assert_eq!(again.out.lines().nth(1), ran.out.lines().nth(1));
    assert!(again.out.ends_with("0 passed, 1 failed\n"));
    assert!(read_to_string(project.path(name)).unwrap().starts_with("# mine"));
}

#[test]
fn a_recording_sets_the_rate_and_a_bad_one_fails_with_its_line() {
    let project = project(0.2);
    write_test(
        &project,
        "input = 'a.rec'",
        "mr.expect(hero):reaches('body', 'idle', 1) mr.expect(mr.time()):near(0.6)",
    );
    let text = "moonrig recording 1\nrate 10\nticks 99\n5 fire \"hero\" \"halt\"\n90 unpin \"hero\" \"mood\"\nend\n";
    assert_eq!(project.write("a.rec", text).run(&["test"]).code, Some(0));
    for (from, to, words) in [
        ("ing 1", "ing 9", "a.rec:1: this is version 9"),
        ("5 fire", "5 fyre", "a.rec:4: unknown input"),
        ("halt", "stop", "a.rec:4: the script no longer has"),
        ("mood", "gone", "a.rec:5: the script no longer has"),
        ("end\n", "", "a.rec: it is cut short"),
    ] {
        fails_with(&project.write("a.rec", text.replace(from, to)).run(&["test"]), &[words]);
    }
}

#[test]
fn a_golden_trace_is_written_only_when_asked_and_holds_the_motion() {
    let project = project(0.2);
    let body =
        |limit| format!("mr.wait(0.3) hero:fire('halt') mr.wait(0.5) mr.expect(motion):matches('a.golden', {limit})");
    write_test(&project, "", &body("nil"));
    fails_with(&project.run(&["test"]), &["a_test.lua:4: there is no golden trace a.golden", "--update"]);
    assert!(!project.path("a.golden").exists());
    assert_eq!([&["test", "--update"][..], &["test"]].map(|args| project.run(args).code), [Some(0); 2]);
    let golden = read_to_string(project.path("a.golden")).unwrap();
    assert!(golden.len() < 4000);

    write_hero(&project, 0.25);
    fails_with(
        &project.run(&["test"]),
        &["a_test.lua:4: expected a match with a.golden within 1 mm", "mm away at 0.4"],
    );
    write_test(&project, "", &body("{ tolerance = 0.2 }"));
    assert_eq!(project.run(&["test"]).code, Some(0));
    project.write("a.golden", golden.replace("\n4 ", "\n4 x"));
    fails_with(&project.run(&["test"]), &["a.golden:6: this line"]);
    project.write("a.golden", "moonrig golden 2\n");
    fails_with(&project.run(&["test", "--update"]), &["from a newer moonrig"]);
    assert_eq!(read_to_string(project.path("a.golden")).unwrap(), "moonrig golden 2\n");
}

#[test]
fn random_input_finds_a_fault_and_shrinks_it_alike_on_any_number_of_threads() {
    let (project, body) = (project(0.0), "mr.wait(2) mr.expect(motion):states('body', { 'walk' })");
    let random =
        "rate = 20, random = { runs = 60, seconds = 2, keys = { 'j', 'k', 'w' }, axes = { 'left_x' }, seed = 3 }";
    write_test(&project, random, body);
    let [(ran, text), (other, other_text)] = ["1", "4"].map(|jobs| {
        let ran = project.run(&["test", "--jobs", jobs]);
        let text = read_to_string(project.path(recording_named(&ran))).unwrap();
        (ran, text)
    });
    assert_eq!((&ran.out, &text), (&other.out, &other_text));
    fails_with(&ran, &["'idle' came as well, at 0.050 s", "of 60, with 4 of its"]);
    assert!(text.contains("\n0 down j\n") && text.contains("\n0 down k\n"), "{text}");
    project.write("kept.rec", text);
    write_test(&project, "input = 'kept.rec'", body);
    fails_with(&project.run(&["test"]), &["'idle' came as well, at 0.050 s"]);

    write_test(&project, random, "mr.wait(0.1)");
    fails_with(&project.run(&["test"]), &["a_test.lua:2: the test ended 0.10 s into its 2 s of random input"]);
}
