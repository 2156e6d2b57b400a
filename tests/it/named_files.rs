//! The files that a script or a command names: how they are found and read, and which a script can't reach.

use crate::support::{Project, Ran, repository, script};

const TONE: &[u8] = include_bytes!("../../crates/runtime/src/import/sound/fixtures/tone.flac");

fn load(project: &Project, body: &str) -> Ran {
    project.write("game/a.lua", script(&format!("{body} mr.character('hero')"))).run(&[
        "trace",
        "game/a.lua",
        "--seconds",
        "0",
    ])
}

/// A node that one key moves, with its numbers in the file at `uri`.
fn gltf_with_buffer(uri: &str) -> String {
    serde_json::json!({
        "asset": {"version": "2.0"}, "nodes": [{"name": "a"}], "scenes": [{"nodes": [0]}],
        "buffers": [{"uri": uri, "byteLength": 16}], "bufferViews": [{"buffer": 0, "byteLength": 16}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 1, "type": "SCALAR"},
            {"bufferView": 0, "byteOffset": 4, "componentType": 5126, "count": 1, "type": "VEC3"},
        ],
        "animations": [{
            "samplers": [{"input": 0, "output": 1}],
            "channels": [{"sampler": 0, "target": {"node": 0, "path": "translation"}}],
        }],
    })
    .to_string()
}

#[test]
fn a_name_is_found_in_any_letter_case_and_with_accents_composed_or_not() {
    let project = Project::new();
    project
        .write("game/Lines/Cafe\u{301}01.FLAC", TONE)
        .write("game/Lines/CAFÉ01.Cues", "moonrig cues 1\n99 100 PP\n")
        .write("game/Lines/Words.TXT", "Ah.")
        .write("game/Lib/Tools.LUA", "return 7")
        .write("game/Models/Box.GLTF", gltf_with_buffer("keys.bin"))
        .write("game/Models/Keys.BIN", [0; 16]);
    let body = "mr.character('box', { model = 'models/box.gltf' })
        print(mr.sound('lines/café01.flac', { transcript = 'lines/words.txt' }).placeholder, require 'lib.tools', mr.load 'lib/tools.lua')";
    let said = load(&project, body).err;
    assert!(said.ends_with("false\t7\t7\n") && said.contains("a correction starts at 99 s"), "{said}");
    let said = load(&project, "mr.sound('lines/café01.wav', { text = 'Ah.' })").err;
    assert!(said.contains("01.FLAC is there; is that it?"), "{said}");
    project.write("in/Line.flac", TONE).write("in/line.TXT", "Ah.");
    assert_eq!(project.done("lipsync in --text in -o out").out.lines().count(), 2);
}

#[test]
fn a_transcript_from_windows_is_said_as_in_utf8() {
    let project = Project::new();
    project.write("in/a.txt", "we’ll").write("in/b.txt", b"we\x92ll").write("in/c.txt", "well");
    project.done("lipsync in --text in --format cues -o out");
    assert_eq!(project.read("out/a.all.cues"), project.read("out/b.all.cues"));
    assert_ne!(project.read("out/a.all.cues"), project.read("out/c.all.cues"));
}

#[test]
fn the_output_s_rate_leaves_a_moho_file_s_alone() {
    let project = Project::new();
    project.write("a.ogg", std::fs::read(repository().join("assets/hello.ogg")).unwrap());
    project.write("a.dat", "MohoSwitch1\n1 rest\n25 AI\n73 rest\n");
    let ran = project.done("lipsync a.ogg --cues a.dat --fps 60 --format moho");
    assert!(ran.out.contains("\n61 AI\n181 rest\n") && ran.err.is_empty(), "{ran:?}");
    assert!(project.done("lipsync a.ogg --cues a.dat --cues-fps 48 --format moho").out.contains("\n13 AI\n37 rest\n"));
    let overrun = "a.dat: the cues go on until 6.00 s, but the sound lasts only 3.96 s";
    assert!(project.done("lipsync a.ogg --cues a.dat --cues-fps 12").err.contains(overrun));
    assert!(load(&project, "mr.sound('../a.ogg', { cues = '../a.dat', fps = 12 })").err.contains(overrun));
}

#[cfg(unix)]
#[test]
fn a_script_can_neither_run_nor_quote_a_key_or_a_setting() {
    let project = Project::new();
    let secrets = [
        ("id_rsa", "hunter2 hunter2\nhunter2 hunter2\n"),
        ("x.ini", "print('hunter2') password = 'hunter2'"),
        ("token.json", "{\"token\": \"hunter2\", \"more\": hunter2}"),
        ("pin.dat", "1234 hunter2\n5678 hunter2\n"),
    ];
    let uses = [
        "mr.load 'NAME.lua'",
        "require 'NAME.lua'",
        "mr.sound { transcript = 'NAME.txt' }",
        "mr.sound { cues = 'NAME.tsv' }",
        "mr.sound 'NAME.wav'",
        "mr.character('a', { model = 'NAME.glb' })",
        "mr.character('a', { model = mr.model { joints = { { name = 'a' } } } }):effect('e', { file = 'NAME.wgsl' })",
    ];
    for (secret, text) in secrets {
        project.write(secret, text).write("game/a.lua", "");
        let link = |extension: &str| {
            let name = format!("link_{secret}.{extension}");
            std::os::unix::fs::symlink(project.path(secret), project.path("game").join(&name)).ok();
            name
        };
        let mut bodies = Vec::new();
        for (before, rest) in uses.map(|line| line.split_once("NAME.").unwrap()) {
            let (extension, after) = rest.split_once('\'').unwrap();
            bodies.extend([format!("../{secret}"), link(extension)].map(|name| format!("{before}{name}'{after}")));
        }
        for (index, uri) in [format!("../{secret}"), link("bin"), link("png")].iter().enumerate() {
            project.write(&format!("game/{index}.gltf"), gltf_with_buffer(uri));
            bodies.push(format!("mr.character('a', {{ model = '{index}.gltf' }})"));
        }
        for body in bodies {
            let ran = load(&project, &body);
            assert!(ran.code == Some(1) && !ran.err.contains("hunter2"), "{body}: {ran:?}");
            assert!(ran.err.contains(secret), "{body}: {ran:?}");
        }
    }
}

#[test]
fn a_script_reaches_its_own_kinds_of_file_in_other_folders_but_no_module_by_an_absolute_path() {
    let project = Project::new();
    project.write("hero.lua", "return 1").write("words/a.txt", "Ah.").copy("assets/hero.glb");
    let body = "mr.load '../hero.lua' require '../hero' mr.sound { transcript = '../words/a.txt' }
        mr.character('a', { model = '../assets/hero.glb' })";
    assert_eq!(load(&project, body).err, "");
    let ran = load(&project, &format!("require {:?}", project.path("hero.lua")));
    assert!(ran.err.contains("must be named by its path from this script"), "{ran:?}");
}

#[test]
fn a_character_pasted_into_a_script_is_named_as_the_cause() {
    let project = Project::new();
    for body in ["local\u{a0}a = 1", "print(“hi”)"] {
        let said = load(&project, body).err;
        assert!(said.contains("a.lua:2: ") && said.contains("a curly quote or a no-break space"), "{said}");
    }
}
