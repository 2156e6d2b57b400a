//! `moonrig test`: which tests run, in what order they are told, and what else it reports.

use crate::support::{Project, script};
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

/// Makes a project of many tests, of which the earlier ones take the longer.
fn many() -> Project {
    let project = Project::new();
    let tests = script("for n = 1, 8 do mr.test('case ' .. n, function() mr.wait(9 - n) print(n) end) end");
    project.write("a_test.lua", &tests).write("deep/b_test.lua", &tests);
    project
}

fn passed(project: &Project, args: &[&str]) -> Vec<String> {
    let ran = project.run(&[&["test"], args].concat());
    assert_eq!(ran.code, Some(0), "{ran:?}");
    ran.out.lines().filter(|line| line.starts_with("ok")).map(String::from).collect()
}

#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let project = many();
    let [one, six] = ["1", "6"].map(|jobs| project.run(&["test", "--jobs", jobs]));
    assert_eq!((&one.out, &one.err), (&six.out, &six.err));
    assert!(one.out.starts_with("ok    a_test.lua: case 1\n") && one.out.ends_with("\n16 passed, 0 failed\n"));
}

#[test]
fn a_filter_must_match_and_shards_share_out_every_test_once() {
    let project = many();
    assert_eq!([["--filter", "case 3"], ["--filter", "b_test"]].map(|args| passed(&project, &args).len()), [2, 8]);
    let none = project.run(&["test", "--filter", "zebra"]);
    assert!(none.code == Some(1) && none.err.contains("none of the 16 tests"), "{none:?}");
    let shards = ["1/3", "2/3", "3/3"].map(|shard| passed(&project, &["--shard", shard]));
    let mut together = shards.concat();
    together.sort();
    assert!(together == passed(&project, &[]) && shards.iter().all(|shard| !shard.is_empty()));
    project.write("0_test.lua", script("mr.test('new', function() end)"));
    let mut later = passed(&project, &["--shard", "2/3"]);
    later.retain(|line| !line.ends_with("new"));
    assert_eq!(later, shards[1]);
    assert!(passed(&project, &["--shard", "1/1000000"]).is_empty());
    assert!(["0/2", "3/2", "1/0", "x"].iter().all(|shard| project.run(&["test", "--shard", shard]).code == Some(2)));
}

#[test]
fn a_test_that_waits_forever_is_stopped_at_its_line() {
    let project = Project::new();
    let forever = "function()\n\nmr.wait_until(function() return false end)\nend";
    let tests =
        format!("mr.test('a', {{ rate = 1, timeout = 1e6 }}, {forever})\nmr.test('b', {{ rate = 1e5 }}, {forever})");
    let ran = project.write("a_test.lua", script(&tests)).run(&["test", "--timeout", "0.5"]);
    for words in ["a_test.lua:4: the test waits past the limit", "the test passed its time limit of 0.5 s"] {
        assert!(ran.out.contains(words), "{ran:?}");
    }
}

#[test]
fn junit_holds_any_name() {
    let project = Project::new();
    let tests = r#"mr.test('<a> & "b"\1\255', function() error(']]>\n\0') end) mr.test('fine', function() end)"#;
    project.write("a_test.lua", script(tests)).write("b_test.lua", "not Lua");
    assert_eq!(project.run(&["test", "--junit", "out/report.xml"]).code, Some(1));
    let xml = std::fs::read_to_string(project.path("out/report.xml")).unwrap();
    let name = "name=\"&#60;a&#62; &#38; &#34;b&#34;\u{FFFD}\u{FFFD}\"";
    for words in ["<testsuites tests=\"3\" failures=\"2\"", name, "message=\"a_test.lua:2: ]]&#62;", "b_test.lua:1:"] {
        assert!(xml.contains(words), "{words}: {xml}");
    }
    assert!(!xml.contains(|c: char| c.is_control() && c != '\n'));
}

#[test]
fn what_no_test_reached_is_listed_with_its_line() {
    let project = Project::new();
    let hero =
        "mr.character('hero', { params = { n = 0 } }):layer('body', { entry = 'a', states = { a = {}, b = {}, c = {},
        d = {} }, transitions = { { from = 'a', to = 'b', when = 'n == 1' }, { from = 'a', to = 'c', when = 'n == 2' },
        { from = 'c', to = 'd', when = 'n == 3' } } })";
    let test = |n| {
        script(&format!("mr.test('t', function() mr.load('hero.lua') mr.find('hero'):pin('n', {n}) mr.wait(0.1) end)"))
    };
    let ran = project
        .write("hero.lua", script(hero))
        .write("a_test.lua", test(1))
        .write("b_test.lua", test(2))
        .run(&["test"]);
    let report = "reached 2 of 7 states and transitions:
      hero.lua:3: state 'd' of layer 'body'
      hero.lua:4: transition from 'c' to 'd' of layer 'body'\n\n2 passed, 0 failed\n";
    assert!(ran.out.ends_with(report), "{ran:?}");
}

#[test]
fn watching_runs_again_for_a_save_and_for_a_new_file() {
    let (project, test) = (Project::new(), script("mr.test('t', function() mr.expect(require 'value'):equals(1) end)"));
    project.write("a_test.lua", &test).write("value.lua", "return 1");
    let mut child = project.command(&["test", "--watch"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (lines, (sender, tallies)) = (BufReader::new(child.stdout.take().unwrap()).lines(), std::sync::mpsc::channel());
    std::thread::spawn(move || {
        lines.map_while(Result::ok).filter(|line| line.ends_with(" failed")).try_for_each(|line| sender.send(line))
    });
    let next = || tallies.recv_timeout(Duration::from_secs(60)).unwrap_or_default();
    let first = next();
    project.save("value.lua", "return 2");
    let second = next();
    project.save("new/b_test.lua", script("mr.test('t', function() end)"));
    let third = next();
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!([first, second, third], ["1 passed, 0 failed", "0 passed, 1 failed", "1 passed, 1 failed"]);
}
