//! What is read late, early or not at all gives the same scene as what is read at once.

use crate::support::{Project, glb_json, repository, script, shared};
use moonrig_runtime::{AssetSource, Disk, Host};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

/// The disk, with a list of what was read from it.
#[derive(Default)]
struct Counted(Mutex<Vec<PathBuf>>);

impl Counted {
    fn reads_of(&self, name: &str) -> usize {
        self.0.lock().unwrap().iter().filter(|path| path.ends_with(name)).count()
    }
}

impl AssetSource for Counted {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        self.0.lock().unwrap().push(path.into());
        Disk.read(path)
    }

    fn list(&self, folder: &Path) -> std::io::Result<Vec<std::ffi::OsString>> {
        Disk.list(folder)
    }
}

/// What a host has that prepares nothing ahead.
struct Offline;

impl moonrig_runtime::Tools for Offline {
    fn work_ahead(&self) -> moonrig_runtime::WorkAhead {
        moonrig_runtime::WorkAhead::Nothing
    }
}

fn with_fbx_clips() -> Project {
    let project = Project::new();
    for name in ["walk", "jog", "run"] {
        project.write(
            &format!("clips/{name}_take.fbx"),
            std::fs::read(shared(&format!("corpus/fbx/pab/{name}.fbx"))).unwrap(),
        );
    }
    project.copy("assets/hero.glb");
    project
}

#[test_with::path(../shared)]
#[test]
fn a_folder_s_fbx_clip_is_read_whole_only_when_played_and_moves_as_a_listed_one() {
    let project = with_fbx_clips();
    let scene = |clips: &str| {
        script(&format!("mr.character('hero', {{ model = 'assets/hero.glb', clips = {clips} }}):play('jog_take')"))
    };
    project
        .write("folder.lua", scene("'clips'"))
        .write("listed.lua", scene("{ 'clips/jog_take.fbx', 'clips/run_take.fbx' }"));
    assert_eq!(project.trace("folder.lua", 0.5), project.trace("listed.lua", 0.5));

    let files = Arc::new(Counted::default());
    let host = Host::new(files.clone()).with_tools(Offline);
    moonrig_runtime::sim::Sim::open(host, &project.path("folder.lua"), 60.0, 0).unwrap();
    assert_eq!([files.reads_of("jog_take.fbx"), files.reads_of("run_take.fbx")], [2, 1]);
}

#[test_with::path(../shared)]
#[test]
fn a_character_s_own_fbx_among_its_clips_gives_no_clip() {
    let project = with_fbx_clips();
    project.write("clips/arnaud.fbx", std::fs::read(shared("corpus/fbx/pab/arnaud.fbx")).unwrap());
    let body = "local hero = mr.character('hero', { model = 'assets/hero.glb', clips = 'clips' })
        for _, clip in ipairs(hero.clips) do assert(clip ~= 'arnaud') end
        hero:play('jog_take')";
    project.write("a.lua", script(body)).done("export a.lua -o out");
}

#[test_with::path(../shared)]
#[test]
fn work_that_is_done_ahead_changes_no_bit() {
    let project = with_fbx_clips();
    let body = "local hero = mr.character('hero', { model = 'assets/hero.glb', clips = 'clips' })
        hero:lipsync('mouth', { mode = 'visemes' })
        mr.task('act', function()
          for _, clip in ipairs(hero.clips) do hero:play(clip) mr.wait() end
          hero:say('assets/hello.ogg', { text = 'Hello there' }) mr.wait(0.3)
          hero:say('assets/' .. 'peppers' .. '.ogg')
        end)";
    project.copy("assets/hello.ogg").copy("assets/peppers.ogg").write("a.lua", script(body));
    let hosts = [Host::default(), Host::default().with_tools(Offline)];
    let mut sims = hosts.map(|host| moonrig_runtime::sim::Sim::open(host, &project.path("a.lua"), 60.0, 0).unwrap());
    for tick in 0..70 {
        let [ahead, late] = sims.each_mut().map(|sim| {
            sim.step(&[]);
            let pose = sim.scene().characters[0].pose.clone();
            (pose, sim.take_messages())
        });
        assert!(ahead == late, "tick {tick}");
    }
}

#[test]
fn a_picture_that_is_damaged_past_its_header_is_left_out_of_a_bake_and_a_whole_one_is_copied() {
    let project = Project::new();
    let whole = std::fs::read(repository().join("docs/images/ghost.png")).unwrap();
    let body = "mr.character('card', { model = mr.model { joints = { { name = 'root' } },
        shapes = { { shape = 'picture', file = 'face.png', width = 1 } } } })";
    project.write("a.lua", script(body)).write("face.png", &whole).done("bake a.lua -o whole.glb --seconds 0.1");
    let mut model = project.read("whole.glb");
    let start = model.windows(whole.len()).position(|bytes| bytes == whole).unwrap();

    project.write("face.png", &whole[..whole.len() / 2]);
    assert!(project.run(&["trace", "a.lua", "--seconds", "0"]).err.contains("a.lua:2: face.png"));
    model[start + whole.len() / 2..start + whole.len()].fill(0);
    project.write("damaged.glb", model).write("b.lua", script("mr.character('card', { model = 'damaged.glb' })"));
    assert!(project.done("inspect damaged.glb").out.contains("image 0 is damaged"));
    project.done("bake b.lua -o cut.glb --seconds 0.1");
    assert!(glb_json(&project.read("cut.glb")).get("images").is_none());
}

#[test]
fn as_many_tasks_as_the_limit_run_and_one_more_is_refused() {
    let body = |count: u32| {
        script(&format!(
            "local hero = mr.character('hero', {{ params = {{ done = 0 }} }})
            for index = 1, {count} do mr.task('task ' .. index, function() mr.wait() hero.params.done = hero.params.done + 1 end) end"
        ))
    };
    let project = Project::new();
    project.write("all.lua", body(100_000)).write("more.lua", body(100_001));
    assert_eq!(project.trace("all.lua", 0.05)[2]["characters"]["hero"]["params"]["done"], 100_000.0);
    assert!(project.run(&["trace", "more.lua", "--seconds", "0"]).err.contains("more.lua:3: at most 100000 tasks"));
}
