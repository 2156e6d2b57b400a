//! The rule for which files a command may replace.

use crate::support::{Project, script};
use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

const MANIFEST: &str = ".moonrig-outputs";
const GOLDEN_TEST: &str = "mr.test('t', function()
    local motion = mr.watch(mr.character('hero')) mr.wait(0.1) mr.expect(motion):matches('a.golden') end)";

/// Each command line with an output of it whose name moonrig chooses, or that has no fitting extension.
const CHOSEN: [(&str, &str); 13] = [
    ("export hero.lua -o out", "out/hero.md"),
    ("export hero.lua -o out", "out/hero.json"),
    ("export hero.lua -o out", "out/hero.moonrig"),
    ("export hero.lua -o out --input a.rec", "out/hero.proof.jsonl"),
    ("bake hero.lua -o out --clips turn", "out/turn.glb"),
    ("bake hero.lua -o out --clips turn --format bvh", "out/turn.bvh"),
    ("bake hero.lua -o out --lines in", "out/01.events.json"),
    ("bake hero.lua -o out/a.glb --seconds 0.1", "out/a.events.json"),
    ("lipsync in -o out --format moho", "out/01.dat"),
    ("lipsync in -o out --format rhubarb-tsv", "out/02.tsv"),
    ("lipsync in/01.flac -o out/mine.cues", "out/mine.cues"),
    ("lipsync in/01.flac -o out/notes.txt", "out/notes.txt"),
    ("test a_test.lua --junit out/report", "out/report"),
];

/// Each command line with an output of it that the user names with a fitting extension.
const NAMED: &[(&str, &str)] = &[
    ("bake hero.lua -o out/a.glb --seconds 0.1", "out/a.glb"),
    ("lipsync in/01.flac -o out/a.dat", "out/a.dat"),
    ("test a_test.lua --junit out/a.xml", "out/a.xml"),
    #[cfg(feature = "viewer")]
    ("render hero.lua -o out/a.png --size 8x8", "out/a.png"),
];

fn hero(degrees: u32) -> String {
    script(&format!(
        "mr.character('hero', {{ model = mr.model {{ joints = {{ {{ name = 'a' }} }} }}, params = {{ p = {degrees} }},
          clips = {{ turn = {{ tracks = {{ {{ joint = 'a', axis = 'y', keys = {{ {{ 0, 0 }}, {{ {degrees} / 100, {degrees} }} }} }} }} }} }} }})"
    ))
}

fn project() -> Project {
    let (project, tone) = (Project::new(), include_bytes!("../../crates/runtime/src/import/sound/fixtures/tone.flac"));
    project.write("hero.lua", hero(10)).write("in/01.flac", tone).write("in/02.flac", tone);
    project.write("a_test.lua", script("mr.test('t', function() end)"));
    project.write("a.rec", "moonrig recording 1\nrate 60\nseed 0\nticks 2\nend\n");
    fs::create_dir(project.path("out")).unwrap();
    project
}

/// Every file and folder, with what it holds.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            all.extend(tree(&path));
        }
        all.insert(path.clone(), fs::read(path).ok());
    }
    all
}

/// The command must fail with these words, and change nothing.
#[track_caller]
fn assert_refused(project: &Project, line: &str, words: &str) -> String {
    let before = tree(&project.path(""));
    let ran = project.run(&line.split(' ').collect::<Vec<_>>());
    assert!(ran.code == Some(1) && ran.err.contains(words), "{line}: {ran:?}");
    assert!(tree(&project.path("")) == before, "{line} changed something");
    ran.out + &ran.err
}

fn set_mode(project: &Project, name: &str, mode: u32) {
    fs::set_permissions(project.path(name), Permissions::from_mode(mode)).unwrap();
}

fn mode(project: &Project, name: &str) -> u32 {
    fs::metadata(project.path(name)).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_file_of_the_user_s_is_kept_unless_forced_and_moonrig_s_own_is_replaced() {
    for (line, output) in CHOSEN {
        let project = project();
        assert_refused(project.write(output, "mine"), line, &format!("{output}: exists already"));
        project.done(&format!("{line} --force"));
        assert_ne!(project.read(output), b"mine", "{line}");
        project.write("hero.lua", hero(20)).write("in/01.cues", "moonrig cues 1\n0 0.2 FF\n").done(line);
        let mut edited = project.read(output);
        let digit = edited.iter().rposition(u8::is_ascii_digit).unwrap();
        edited[digit] ^= 1;
        assert_refused(project.write(output, edited), line, output);
    }
}

#[test]
fn a_named_file_is_replaced_and_keeps_its_mode_unless_it_is_read_only() {
    for (line, output) in NAMED {
        let project = project();
        set_mode(project.write(output, "mine"), output, 0o600);
        project.done(line);
        assert!(project.read(output) != b"mine" && mode(&project, output) == 0o600, "{line}");
        assert!(!project.path("out").join(MANIFEST).exists(), "{line}");
        set_mode(project.write(output, "mine"), output, 0o444);
        assert_refused(&project, line, &format!("{output}: is read-only"));
        project.done(&format!("{line} --force"));
        assert!(project.read(output) != b"mine" && mode(&project, output) == 0o444, "{line}");
    }
}

#[test]
fn moonrig_s_own_file_is_kept_while_it_is_read_only() {
    for (line, output) in CHOSEN {
        let project = project();
        project.done(line);
        set_mode(&project, output, 0o444);
        assert_refused(&project, line, &format!("{output}: is read-only"));
    }
    let project = project();
    project.write("a_test.lua", script(GOLDEN_TEST)).done("test --update");
    set_mode(project.write("a.golden", "moonrig golden 1\n"), "a.golden", 0o444);
    assert!(project.run(&["test", "--update"]).out.contains("a.golden: is read-only"));
    project.done("test --update --force");
    project.done("test");
}

#[test]
fn outputs_with_no_manifest_are_known_by_their_content() {
    let project = project();
    let lines = [
        "export hero.lua -o out --input a.rec",
        "bake hero.lua -o out --clips",
        "bake hero.lua -o out --clips --format bvh",
    ];
    for line in lines.into_iter().chain(["lipsync in -o out --format moho"]) {
        project.write("hero.lua", hero(10)).done(line);
        fs::remove_file(project.path("out").join(MANIFEST)).ok();
        project.write("hero.lua", hero(20)).done(line);
    }
    let mut events = project.json("out/turn.events.json");
    events.as_object_mut().unwrap().remove("checksum");
    project.write("out/turn.events.json", events.to_string()).done("bake hero.lua -o out/turn.glb --seconds 0.1");
    events["notes"] = "mine".into();
    project.write("out/turn.events.json", events.to_string());
    assert_refused(&project, "bake hero.lua -o out/turn.glb --seconds 0.1", "out/turn.events.json");
    project.done("lipsync in -o out --format cues");
    fs::remove_file(project.path("out").join(MANIFEST)).unwrap();
    project.write("out/01.all.cues", [project.read("out/01.all.cues"), b"9 9.5 aa\n".into()].concat());
    assert_refused(&project, "lipsync in -o out --format cues", "out/01.all.cues");
    project.write("out/hero.md", [project.read("out/hero.md"), b"\nMy notes.\n".into()].concat());
    assert_refused(&project, "export hero.lua -o out", "out/hero.md");
}

#[test]
fn an_output_stays_moonrig_s_through_new_line_endings_and_a_bake_by_name() {
    let project = project();
    project.done("export hero.lua -o out");
    project.write("out/hero.md", String::from_utf8(project.read("out/hero.md")).unwrap().replace('\n', "\r\n"));
    project.write("hero.lua", hero(20)).done("export hero.lua -o out");
    for options in ["out --clips", "out/turn.glb --seconds 0.5", "out --clips"] {
        project.done(&format!("bake hero.lua -o {options}"));
    }
}

#[test]
fn a_slip_of_the_shell_costs_no_source_file() {
    let project = project();
    project.write("b_test.lua", project.read("a_test.lua")).write("fix.cues", "moonrig cues 1\n0 0.1 PP\n");
    symlink("hero.lua", project.path("link.json")).unwrap();
    symlink("nothing", project.path("dead.json")).unwrap();
    let cases = [
        ("test --junit a_test.lua b_test.lua", "a_test.lua: is named as another kind of file"),
        ("test --junit a_test.lua --force", "is one of the inputs"),
        ("lipsync in/01.flac -o in/02.flac", "another kind of file"),
        ("lipsync in/01.flac -o in/03.wav", "another kind of file"),
        ("lipsync in/01.flac -o hero.lua", "another kind of file"),
        ("lipsync in/01.flac -o link.json", "exists already"),
        ("lipsync in/01.flac -o dead.json", "leads nowhere"),
        ("lipsync in/01.flac -o in/02.cues", "the corrections of in/02.flac"),
        ("lipsync in/01.flac -o fix.cues", "exists already"),
        ("lipsync in/01.flac -o in/01.cues --force", "is one of the inputs"),
        ("lipsync in/01.flac -o new/../in/01.flac --force", "is one of the inputs"),
    ];
    for (line, words) in cases {
        assert_refused(&project, line, words);
    }
}

#[test]
fn a_destination_is_refused_before_the_work_and_a_failure_leaves_no_folder() {
    let project = project();
    let late = format!("{}mr.task('t', function() mr.wait(0.02) print('working') error('late') end)", hero(10));
    project.write("hero.lua", late).write("a_test.lua", script("mr.test('t', function() print('working') end)"));
    let long = format!("bake hero.lua --seconds 1 -o {}.glb", "a".repeat(300));
    let lines = [
        "bake hero.lua --seconds 1 -o a.rec/deep/a.glb",
        "bake hero.lua --loop -o a.rec/a.glb",
        "bake hero.lua --clips -o a.rec",
        "export hero.lua --input a.rec -o a.rec/out",
        "test --junit a.rec/a.xml",
        &long,
    ];
    for line in lines {
        assert!(!assert_refused(&project, line, "can't be written").contains("working"), "{line}");
    }
    assert_refused(&project, "bake hero.lua --seconds 1 -o new/deep/a.glb", "late");
}

#[test]
fn a_failure_s_recording_is_kept_once_it_is_edited() {
    let project = Project::new();
    project.write("a_test.lua", script("mr.test('t', function() mr.character('hero') mr.wait(0.1) error('no') end)"));
    let report = || project.run(&["test"]).out;
    assert!(report().contains("inputs: ") && report().contains("inputs: "));
    let files = tree(&project.path("moonrig-failures"));
    let recording = files.keys().find(|path| path.extension().is_some_and(|extension| extension == "rec")).unwrap();
    let edited = fs::read_to_string(recording).unwrap() + "# mine\n";
    fs::write(recording, &edited).unwrap();
    assert!(report().contains("has been changed since moonrig wrote it"));
    assert_eq!(fs::read_to_string(recording).unwrap(), edited);
}
