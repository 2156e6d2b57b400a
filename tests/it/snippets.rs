//! Every snippet in the manual runs, among files like those that it names. Its Rust is a doctest.

use crate::manual::pages;
use crate::support::{Project, glb_json, repository};
use std::path::{Path, PathBuf};

fn is_tutorial(page: &Path) -> bool {
    page.starts_with(repository().join("docs/tutorial"))
}

/// The code blocks in one language, each with its page's name. The tutorial has a test of its own, and is left out.
fn snippets(language: &str) -> Vec<(String, String)> {
    let fence = format!("```{language}\n");
    let of_page = |(path, text): (PathBuf, String)| {
        let name = path.strip_prefix(repository()).unwrap().display().to_string();
        let bodies = text.split(&fence).skip(1).map(|rest| rest.split("```").next().unwrap().to_owned());
        bodies.map(|body| (name.clone(), body)).collect::<Vec<_>>()
    };
    let found: Vec<_> = pages().into_iter().filter(|(path, _)| !is_tutorial(path)).flat_map(of_page).collect();
    assert!(!found.is_empty(), "{language}");
    found
}

fn first(language: &str, with: &str) -> String {
    snippets(language).into_iter().map(|(_, body)| body).find(|body| body.contains(with)).expect(with)
}

/// The bundled character under other names.
fn renamed(names: &[(&str, &str)]) -> Vec<u8> {
    let glb = std::fs::read(repository().join("assets/hero.glb")).unwrap();
    let mut json = names
        .iter()
        .fold(glb_json(&glb).to_string(), |json, (old, new)| json.replace(&format!("{old:?}"), &format!("{new:?}")));
    json += &" ".repeat(3 - (json.len() + 3) % 4);
    let binary = &glb[20 + u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize..];
    let [whole, own] = [20 + json.len() + binary.len(), json.len()].map(|length| (length as u32).to_le_bytes());
    [&glb[..8], &whole, &own, b"JSON", json.as_bytes(), binary].concat()
}

/// A model is known by its content, so one file can stand in under any ending.
fn project() -> Project {
    let (project, knight) =
        (Project::new(), renamed(&[("face_mesh", "2H_Sword"), ("body_mesh", "Round_Shield"), ("walk", "Walking")]));
    for take in ["walks", "runs", "strafes"] {
        project.write(
            &format!("takes/{take}.glb"),
            std::fs::read(repository().join(format!("assets/takes/{take}.glb"))).unwrap(),
        );
    }
    for name in ["knight.glb", "knight.fbx", "clips/pack.glb", "combat.glb", "torch.glb"] {
        project.write(name, &knight);
    }
    project
        .write("hero.lua", first("lua", "mine.glb"))
        .write("stop.rec", first("text", "moonrig recording").replace("140 pin \"hero\" \"speed\" 2.5\n", ""));
    project
}

/// Runs each `moonrig` line of a shell block.
fn run_commands(project: &Project, snippet: &str) {
    for line in snippet.lines().filter_map(|line| line.split(['#', '>']).next().unwrap().strip_prefix("moonrig ")) {
        // The window has tests of its own, and a software adapter is slow.
        let words: Vec<&str> = line.split(" --size").next().unwrap().split(' ').collect();
        let line = match words[..] {
            ["run", model, ..] => format!("trace {model} --seconds 0.1"),
            ["render", ..] => format!(
                "{} --size 16x16 --rate 10 {}",
                words.join(" "),
                if line.contains(".png") { "" } else { "--fps 1" }
            ),
            _ => line.to_owned(),
        };
        project.done(&line);
    }
}

#[test]
fn lua_runs_with_no_warning() {
    let project = project();
    project.write(
        "face.glb",
        renamed(&[("viseme_aa", "Mouth_Wide"), ("viseme_ou", "Pucker"), ("viseme_nn", "Tongue_Up")]),
    );
    project
        .write("robot.fbx", renamed(&[("left_hand", "Claw_L"), ("right_hand", "Claw_R")]))
        .write("spine.glb", renamed(&[("chest", "Spine3")]));
    project.done("bake spine.glb -o take7.bvh --seconds 2.5 --rate 10");
    crate::cycles::bake_take(&project, 30);
    project
        .write("effects/ripple.wgsl", first("wgsl", "before_skinning"))
        .write("snippet.tuned", first("text", "moonrig tuning"));
    project.write("walk.lua", std::fs::read(repository().join("scripts/walk.lua")).unwrap());
    project.copy("assets/dialogue.csv");
    for name in ["face", "shut", "wide", "round"] {
        image::RgbaImage::new(2, 2).save(project.path(&format!("{name}.png"))).unwrap();
    }
    for (page, snippet) in snippets("lua") {
        let mut head =
            if snippet.contains("require \"moonrig\"") { "" } else { "local mr = require 'moonrig' " }.to_owned();
        if snippet.starts_with("hero:") {
            head += "local hero = mr.character('hero', { model = 'face.glb', params = { speed = 1 } }) ";
        }
        let command = if snippet.contains("mr.test(") { "test snippet.lua" } else { "trace snippet.lua --seconds 1" };
        let ran = project.write("snippet.lua", head + &snippet).run(&command.split(' ').collect::<Vec<_>>());
        assert!(
            ran.code == Some(0) && !ran.err.contains("warning"),
            "{page}: {}{}",
            ran.err,
            ran.out.lines().next().unwrap_or_default()
        );
    }
}

#[test]
fn commands_work() {
    let project = project();
    let scripts = ["demo", "dialogue", "ponytail", "talk", "combo"].map(|name| format!("scripts/{name}.lua"));
    let sounds =
        ["dialogue.csv", "hello.ogg", "hello.txt", "peppers.ogg", "peppers.txt"].map(|name| format!("assets/{name}"));
    scripts.iter().chain(&sounds).for_each(|name| _ = project.copy(name));
    for name in ["line", "lines/01"] {
        project
            .write(&format!("{name}.wav"), project.read("assets/hello.ogg"))
            .write(&format!("{name}.txt"), project.read("assets/hello.txt"));
    }
    project.write("line.cues", first("text", "moonrig cues")).write("line.dat", "MohoSwitch1\n1 rest\n5 MBP\n9 rest\n");
    project.write("shaders/surface.wgsl", first("wgsl", "shade_surface"));
    for (_, snippet) in snippets("sh") {
        run_commands(&project, &snippet);
    }
    assert!(
        project.read("game/moonrig.d.lua") == project.done("definitions").out.as_bytes()
            && project.json("game/.luarc.json").is_object()
    );
    assert!(project.done("completions bash").out.contains("--root-motion"));
}

/// Follows the tutorial in one folder, as a reader does: saves each script under the name in its first line, and runs each command.
#[test]
fn the_tutorial_works_in_order() {
    // What the reader records in the window: a punch at a run.
    let punch =
        "moonrig recording 1\nrate 60\nseed 0\nticks 503\n301 down w\n301 down shift\n388 down f\n388 up f\nend\n";
    let project = Project::new();
    project.write("mine.glb", renamed(&[])).write("hero_moment_1.rec", punch);
    for (page, text) in pages().into_iter().filter(|(path, _)| is_tutorial(path)) {
        for block in text.split("```").skip(1).step_by(2) {
            let (language, body) = block.split_once('\n').unwrap();
            if language == "sh" {
                run_commands(&project, body);
            } else if language == "lua" {
                let name = body.lines().next().unwrap().strip_prefix("-- ").expect("a script starts with its name");
                let command = if name.ends_with("_test.lua") {
                    format!("test {name}")
                } else {
                    format!("trace {name} --seconds 1")
                };
                let ran = project.write(name, body).done(&command);
                assert!(!ran.err.contains("warning"), "{}: {}", page.display(), ran.err);
            }
        }
    }
    assert!(project.path("out/hero.proof.jsonl").is_file(), "the last page was not reached");
}
