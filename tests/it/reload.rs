//! Saves of every kind are noticed, and no bad one takes the scene with it.

use crate::live::Live;
use crate::support::{Project, script};
use std::io::Write;
use std::time::{Duration, Instant};

fn versioned(version: usize) -> String {
    script(&format!("local hero = mr.character('hero', {{ params = {{ version = {version} }} }})\nhero:play('walk')"))
}

fn started(project: &Project) -> Live {
    let mut live = Live::start(project, "hero.lua");
    live.hero_after(5);
    live
}

#[test]
fn every_save_by_rename_is_live_soon() {
    let project = Project::new();
    let mut live = started(project.write("hero.lua", versioned(0)));
    let mut delays = Vec::new();
    for version in 1..=20 {
        let saved = Instant::now();
        project.save("hero.lua", versioned(version));
        assert_eq!(live.reloaded()["params"]["version"], version as f64);
        delays.push(live.heard - saved);
    }
    delays.sort();
    assert!(delays[10] < Duration::from_millis(250), "{delays:?}");
}

#[test]
fn a_file_caught_half_written_is_not_reported() {
    let project = Project::new();
    let mut live = started(project.write("hero.lua", versioned(0)));
    let text = versioned(1);
    let mut file = std::fs::File::create(project.path("hero.lua")).unwrap();
    file.write_all(&text.as_bytes()[..50]).unwrap();
    std::thread::sleep(Duration::from_millis(30));
    file.write_all(&text.as_bytes()[50..]).unwrap();
    assert_eq!(live.reloaded()["params"]["version"], 1.0);
}

#[test]
fn a_script_that_is_broken_at_launch_runs_once_it_is_mended() {
    let project = Project::new();
    let mut live = Live::start(project.write("hero.lua", script("local = 1")), "hero.lua");
    assert!(live.refused().starts_with("hero.lua:2: "));
    assert!(live.hero_after(3).is_null());
    project.save("hero.lua", versioned(1));
    assert_eq!(live.reloaded()["params"]["version"], 1.0);
}

#[test]
fn modules_are_watched_even_before_they_exist() {
    let project = Project::new();
    let uses = |module: &str| script(&format!("mr.character('hero', {{ params = require '{module}' }})"));
    let mut live = started(project.write("hero.lua", uses("tuning")).write("tuning.lua", "return { speed = 1 }"));
    project.write("tuning.lua", "return { speed = 2 }");
    assert_eq!(live.reloaded()["params"]["speed"], 2.0);
    project.write("tuning.lua", "");
    assert!(live.refused().starts_with("tuning.lua: the module is empty"));
    project.save("hero.lua", uses("lib.deep.later"));
    assert!(live.refused().contains("unknown module 'lib.deep.later'"));
    project.write("lib/deep/later.lua", "return { speed = 3 }");
    assert_eq!(live.reloaded()["params"]["speed"], 3.0);
}

#[test]
fn the_last_good_version_plays_through_every_bad_save() {
    let project = Project::new();
    let mut live = started(project.write("hero.lua", versioned(7)));
    let hero = "local hero = mr.character('hero')\n";
    for (bad, location, cause) in [
        (script("mr.character('hero'"), "hero.lua:", "')' expected"),
        (String::new(), "hero.lua: ", "declares nothing"),
        (script(""), "hero.lua: ", "declares nothing"),
        (script(&format!("{hero}hero:play('wlak')")), "hero.lua:3: ", "did you mean 'walk'?"),
        (script(&format!("{hero}function mr.update()\nerror('oops')\nend")), "hero.lua:4: ", "oops"),
        (script(&format!("{hero}while true do end")), "hero.lua:3: ", "time limit"),
        (script(&format!("{hero}mr.task('t', function()\nwhile true do end\nend)")), "hero.lua:4: ", "time limit"),
        (
            script(&format!("{hero}coroutine.wrap(function() while true do pcall(error) end end)()")),
            "hero.lua:3: ",
            "time limit",
        ),
    ] {
        project.save("hero.lua", &bad);
        let message = live.refused();
        assert!(message.starts_with(location) && message.contains(cause), "{message}");
        assert!(live.messages().contains(&message));
        let (before, after) = (live.hero_after(1), live.hero_after(2));
        assert_eq!(after["params"]["version"], 7.0);
        assert_ne!(before["joints"], after["joints"], "it still walks");
    }
    std::fs::remove_file(project.path("hero.lua")).unwrap();
    assert!(live.refused().contains("no such file"));
    project.save("hero.lua", versioned(8));
    assert_eq!(live.reloaded()["params"]["version"], 8.0);
}

#[test]
fn a_later_error_is_shown_once_and_a_later_endless_loop_stops_only_the_script() {
    let project = Project::new();
    let late = "function mr.update()\nif mr.time() > 0.3 then while true do end end\nif mr.time() > 0.1 then error('at ' .. mr.time()) end\nend";
    let mut live = started(project.write("hero.lua", format!("{}\n{late}", versioned(0))));
    let (before, after) = (live.hero_after(40), live.hero_after(2));
    assert_ne!(before["joints"], after["joints"]);
    let messages = live.messages();
    assert_eq!(
        (messages.matches("hero.lua:7: at").count(), messages.matches("hero.lua:6: ").count()),
        (1, 1),
        "{messages}"
    );
}

#[test]
fn models_clips_and_sounds_reload_and_a_broken_one_leaves_the_old() {
    let project = Project::new();
    let model = |height: f64| {
        format!(r#"{{"asset": {{"version": "2.0"}}, "nodes": [{{"name": "top", "translation": [0, {height}, 0]}}]}}"#)
    };
    let lua = "local hero = mr.character('hero', { model = 'rig.gltf', params = { length = mr.sound('assets/hello.ogg').duration } })
        mr.character('other', { clips = { borrowed = { file = 'assets/hero.glb', name = 'walk' } } })";
    project.copy("assets/hello.ogg").copy("assets/peppers.ogg").copy("assets/hero.glb");
    let mut live = started(project.write("rig.gltf", model(1.0)).write("hero.lua", script(lua)));
    project.write("rig.gltf", model(2.0));
    assert!(live.reloaded()["joints"]["top"][1].as_f64().unwrap() < 1.1, "the change is blended in");
    project.write("rig.gltf", &model(3.0)[..40]);
    assert!(live.refused().contains("rig.gltf"));
    assert_eq!(live.hero_after(30)["joints"]["top"][1], 2.0);
    project.write("rig.gltf", model(2.0));
    let length = live.reloaded()["params"]["length"].clone();
    project.save("assets/hello.ogg", project.read("assets/peppers.ogg"));
    assert_ne!(live.reloaded()["params"]["length"], length);
    project.write("assets/hero.glb", model(1.0));
    assert!(live.refused().contains("unknown clip 'walk'"));
}
