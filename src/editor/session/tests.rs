use super::*;
use crate::editor::keep::TestKeeper;
use crate::export::trace::write_tick;
use crate::testkit::{Test, TestSettings};
use moonrig_core::scene::Key;
use moonrig_runtime::recording::Replay;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A script that uses all that could differ between runs: a task, random numbers, table order and locals.
const SCRIPT: &str = "local mr = require 'moonrig'
local hero = mr.character('hero', { params = { speed = 0, lean = 0 } })
hero:layer('body', { entry = 'idle', states = { idle = 'idle', walk = 'walk' }, transitions = {
  { from = 'idle', to = 'walk', when = 'speed > 0' },
  { from = 'walk', to = 'idle', when = 'speed == 0', duration = mr.tunable('fade', { default = 0.25, max = 1 }) } } })
hero:wave('lean', { joint = 'chest', axis = 'z', amplitude = 'lean' })
mr.task('wander', function()
  for count = 1, 1e9 do
    for _, step in pairs { b = 1, a = 2 } do hero.params.lean = step * math.random() + count % 3 mr.wait(0.1) end
  end
end)
function mr.update() hero.params.speed = mr.input.down('w') and 1 or 0 end";

struct Desk {
    folder: tempfile::TempDir,
    session: Session,
}

impl Desk {
    /// Walks from tick 10 to tick 40, and goes on to tick 80.
    fn after_a_walk() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let session =
            Session::new(&SceneSource::new(&folder.path().join("hero.lua")), Recording::new(60.0, 5)).unwrap();
        let mut desk = Self { folder, session };
        desk.write(SCRIPT).session.reload(&[], true).unwrap();
        for tick in 1..80 {
            let key = Input::Key { key: Key::named("w").unwrap(), down: tick == 10 };
            desk.session.step(&Vec::from_iter([10, 40].contains(&tick).then_some(key)));
        }
        desk
    }

    fn replaying(script: &str, recording: Recording) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let session = Session::new(&SceneSource::new(&folder.path().join("hero.lua")), recording).unwrap();
        let mut desk = Self { folder, session };
        desk.write(script).session.reload(&[], true).unwrap();
        desk.finish();
        desk
    }

    fn keep_test(&mut self, character: &str, range: (u64, u64)) -> Result<PathBuf> {
        let mut keeper = TestKeeper::new(&self.session, &self.folder.path().join("hero.lua"), character, range)?;
        Ok(keeper.work(|| true)?.unwrap())
    }

    fn write(&mut self, script: &str) -> &mut Self {
        std::fs::write(self.folder.path().join("hero.lua"), script).unwrap();
        self
    }

    /// Finishes the replay a tick at a time, as a slow window would, and returns the messages.
    fn finish(&mut self) -> Vec<String> {
        while !self.session.work(|| false) {}
        self.session.take_messages().iter().map(Message::to_string).collect()
    }
}

fn lines(history: &History) -> Vec<Vec<u8>> {
    let line = |tick| {
        let mut line = Vec::new();
        write_tick(history.at(tick).unwrap(), &mut line).map(|()| line).unwrap()
    };
    history.ticks().map(line).collect()
}

#[test]
fn an_edit_replays_the_same_moment_beside_the_old_result() {
    let mut desk = Desk::after_a_walk();
    let before = lines(desk.session.history());
    assert!(desk.write("this is no Lua").session.replay_edit(false).is_err());
    desk.write(&SCRIPT.replace("0.25", "0.5")).session.replay_edit(false).unwrap();
    assert_eq!(desk.finish(), [""; 0]);
    let after = lines(desk.session.history());
    assert!(lines(desk.session.ghost().unwrap()) == before && after.len() == 80);
    assert!(after[..40] == before[..40] && after[45] != before[45]);

    assert!(desk.write("a typo").session.replay_edit(false).is_err());
    desk.write(&SCRIPT.replace("0.25", "0.5")).session.replay_edit(false).unwrap();
    desk.finish();
    assert!(lines(desk.session.ghost().unwrap()) == before, "taking the typo back lost the ghost");
}

#[test]
fn a_line_that_is_over_can_still_be_corrected_after_a_save() {
    let mut desk = Desk::after_a_walk();
    let script = format!("{SCRIPT}\nmr.task('talk', function() hero:say('hi.wav', {{ text = 'Hi' }}):wait() end)");
    desk.write(&script).session.reload(&[], true).unwrap();
    for _ in 0..120 {
        desk.session.step(&[]);
    }
    desk.write(&format!("{script}\n-- saved")).session.reload(&[], true).unwrap();
    assert!(!desk.session.sim().has_changed());
    std::fs::write(desk.folder.path().join("hi.cues"), "").unwrap();
    assert!(desk.session.sim().has_changed());
}

#[test]
fn a_tuned_value_replays_as_an_edit_does() {
    let mut edited = Desk::after_a_walk();
    let mut tuned = Desk::after_a_walk();
    edited.write(&SCRIPT.replace("0.25", "0.5")).session.replay_edit(false).unwrap();
    let file = tuned.session.sim().scene().tunables[0].file.clone();
    crate::editor::tuning::store(&file, "fade", Some(0.5)).unwrap();
    assert!(tuned.session.sim().has_changed());
    tuned.session.replay_edit(false).unwrap();
    assert_eq!((edited.finish(), tuned.finish()), (vec![], vec![]));
    assert!(lines(edited.session.history()) == lines(tuned.session.history()));
}

#[test]
fn resuming_goes_back_through_each_save_as_it_was() {
    let mut desk = Desk::after_a_walk();
    for axis in ["'x'", "'y'"] {
        desk.write(&SCRIPT.replace("'z'", axis)).session.reload(&[], true).unwrap();
        for _ in 0..19 {
            desk.session.step(&[]);
        }
    }
    let before = lines(desk.session.history());
    desk.session.replay_until(95).unwrap();
    assert_eq!(desk.finish(), [""; 0]);
    for _ in 0..5 {
        desk.session.step(&[]);
    }
    assert!(lines(desk.session.history()) == before[..100]);
}

#[test]
fn after_live_saves_the_ghost_is_the_last_version_from_the_start() {
    let mut desk = Desk::after_a_walk();
    let edited = SCRIPT.replace("'z'", "'x'");
    desk.write(&edited).session.reload(&[], true).unwrap();
    desk.write(&format!("{edited} -- only a comment")).session.replay_edit(false).unwrap();
    desk.finish();
    assert!(lines(desk.session.ghost().unwrap()) == lines(desk.session.history()));
}

#[test]
fn a_mute_during_a_replay_holds_from_the_start_and_leaves_the_ghost() {
    let mut desk = Desk::after_a_walk();
    desk.session.replay_edit(false).unwrap();
    desk.finish();
    desk.session.replay_switch(&"hero".into(), &Edit::Mute { part: "lean".into(), muted: true }).unwrap();
    desk.finish();
    let weight = |history: &History| history.at(3).unwrap().characters[0].modifiers[0].weight;
    assert_eq!([desk.session.history(), desk.session.ghost().unwrap()].map(weight), [0.0, 1.0]);
    assert!(desk.keep_test("hero", (5, 50)).unwrap_err().message().contains("muted"));
}

#[test]
fn a_kept_test_covers_its_whole_loop_and_passes_however_long_the_sitting() {
    // At two ticks a second the history holds the last 600 of these, which last over an hour.
    let mut recording = Recording::new(2.0, 0);
    let key = |tick, down| (tick, Input::Key { key: Key::named("w").unwrap(), down });
    recording.ticks = 7400;
    recording.inputs = vec![key(6000, true), key(6010, false), key(7300, true)];
    let mut desk = Desk::replaying(SCRIPT, recording);
    assert_eq!(desk.session.history().ticks(), 6801..=7400);
    for (range, states) in
        [((7290, 7310), r#"{ "idle", "walk" }"#), ((5990, 7400), r#"{ "idle", "walk", "idle", "walk" }"#)]
    {
        let path = desk.keep_test("hero", range).unwrap();
        let text = std::fs::read_to_string(&path).unwrap();
        assert!(text.contains(states), "{text}");
        assert_eq!(failure_of(&path), None, "{text}");
    }
}

#[test]
fn a_kept_test_holds_a_line_to_its_cues() {
    let script = "require('moonrig').character('hero'):say { text = ('Shut {cue=%s}it.'):format('slam') }";
    let mut recording = Recording::new(60.0, 0);
    recording.ticks = 90;
    let mut desk = Desk::replaying(script, recording);
    let path = desk.keep_test("hero", (2, 90)).unwrap();
    assert_eq!(failure_of(&path), None);
    desk.write(&script.replace("{cue=%s}", ""));
    assert!(failure_of(&path).is_some_and(|failure| failure.contains("slam")));
}

/// Ten minutes at 20 ticks a second, with a walk at the start and another that is under way at 590 s.
fn long_sitting() -> Recording {
    let mut recording = Recording::new(20.0, 0);
    let key = |tick, down| (tick, Input::Key { key: Key::named("w").unwrap(), down });
    recording.ticks = 12_000;
    recording.inputs = vec![key(10, true), key(50, false), key(11_760, true), key(11_820, false)];
    recording
}

#[test]
fn a_kept_test_starts_shortly_before_its_loop_unless_the_moment_needs_more() {
    let steady = SCRIPT.replace("amplitude = 'lean'", "amplitude = 0");
    let remembering = steady.replace("and 1 or 0 end", "and mr.time() > 100 and 1 or 0 end");
    for (script, ticks) in [(&steady, 160), (&remembering, 11_860)] {
        let mut desk = Desk::replaying(script, long_sitting());
        let path = desk.keep_test("hero", (11_800, 11_860)).unwrap();
        let recording = std::fs::read_to_string(path.with_file_name("hero_moment_1.rec")).unwrap();
        assert!(recording.contains(&format!("\nticks {ticks}\n")), "{recording}");
        assert!(std::fs::read_to_string(&path).unwrap().contains(r#"{ "walk", "idle" }"#));
        assert_eq!(failure_of(&path), None);
    }
}

#[test]
fn an_edit_shows_from_a_checkpoint_and_then_exactly() {
    let edited = SCRIPT.replace("0.25", "0.75");
    let mut desk = Desk::replaying(SCRIPT, long_sitting());
    let before = lines(desk.session.history());
    desk.session.moment = Some((11_800, 11_860));
    desk.write(&edited).session.replay_edit(false).unwrap();
    let mut ticks_run = 0;
    while !desk.session.is_previewing() {
        desk.session.work(|| false);
        ticks_run += 1;
    }
    assert!(ticks_run < 1000, "{ticks_run} ticks came before the moment showed");
    assert!(desk.session.approximation().is_none_or(|approximation| approximation.restarts_tasks));
    let exact = Desk::replaying(&edited, long_sitting());
    let foot = |history: &History| {
        let hero = &history.at(11_828).unwrap().characters[0];
        hero.joint(hero.model().joint("left_foot").unwrap()).translation
    };
    assert!(foot(desk.session.history()).distance(foot(exact.session.history())) < 1e-3);
    assert!(foot(desk.session.history()).distance(foot(desk.session.ghost().unwrap())) > 0.01);

    desk.finish();
    assert_eq!(desk.session.approximation(), None);
    assert!(lines(desk.session.history()) == lines(exact.session.history()));
    assert!(lines(desk.session.ghost().unwrap()) == before);
}

#[test]
fn a_kept_test_passes_for_a_character_that_comes_late_and_is_posed_seldom() {
    let script = "local mr = require 'moonrig'
        mr.lod { around = mr.vec3(100, 0, 0), distance = 1, slowest = 8 }
        mr.task('enter', function()
          mr.wait(0.5)
          mr.character('late', { velocity = mr.vec3(0, 0, 1.4) }):layer('body', { clip = 'walk' })
        end)";
    let mut recording = Recording::new(60.0, 0);
    recording.ticks = 120;
    let mut desk = Desk::replaying(script, recording);
    for range in [(10, 120), (61, 120)] {
        assert_eq!(failure_of(&desk.keep_test("late", range).unwrap()), None);
    }
    assert!(desk.keep_test("late", (5, 20)).unwrap_err().message().contains("not in the scene"));
}

#[test]
fn the_history_counts_the_models_that_only_it_still_holds() {
    let mut desk = Desk::after_a_walk();
    let mut history = History::within(1 << 20);
    let mut models = Vec::new();
    for size in 1..30 {
        let shapes = format!("{{ shape = 'sphere', radius = {size} }},").repeat(8);
        let model = format!("mr.model {{ joints = {{ {{ name = 'a' }} }}, shapes = {{ {shapes} }} }}");
        desk.write(&format!("local mr = require 'moonrig' mr.character('ball', {{ model = {model} }})"));
        desk.session.reload(&[], false).unwrap();
        history.push(&desk.session.sim().scene());
        models.push(std::sync::Arc::downgrade(desk.session.sim().scene().characters[0].model()));
    }
    drop(desk);
    let held: Vec<_> = models.iter().filter_map(std::sync::Weak::upgrade).collect();
    let vertices: usize =
        held[0].meshes.iter().flat_map(|mesh| &mesh.surfaces).map(|surface| surface.positions.len()).sum();
    assert!((2..10).contains(&held.len()), "{} models of {vertices} vertices", held.len());
}

/// Runs a file's one test on a machine so slow that each tick takes a second or more.
fn failure_of(path: &Path) -> Option<String> {
    thread_local!(static CALLS: std::cell::Cell<u32> = const { std::cell::Cell::new(0) });
    static EPOCH: std::sync::LazyLock<Instant> = std::sync::LazyLock::new(Instant::now);
    // This clock moves a second each time that it is read.
    let now = || *EPOCH + Duration::from_secs(CALLS.replace(CALLS.get() + 1).into());
    let settings = TestSettings {
        rate: 60.0,
        timeout: 5.0,
        updates_goldens: false,
        assets: moonrig_runtime::assets::AssetPool::new(crate::environment::host()),
        now,
    };
    let outcome = Test::all_in(path, &settings).unwrap()[0].run(0, &settings);
    outcome.failure.map(|failure| failure.error.to_string())
}

#[test]
fn a_saved_recording_plays_the_same_and_divergence_is_named_by_its_tick() {
    let desk = Desk::after_a_walk();
    let text = desk.session.recording(80).unwrap().to_string();
    let divergence = |text: &str| {
        let recording = Recording::from_bytes(text.as_bytes(), "a.rec".as_ref()).unwrap();
        let mut sim = SceneSource::new(&desk.folder.path().join("hero.lua")).open(&recording).unwrap();
        let mut replay = Replay::new(recording);
        for _ in 0..80 {
            replay.step(&mut sim).unwrap();
        }
        replay.divergence(&sim).map(|warning| warning.to_string())
    };
    assert_eq!(divergence(&text), None);
    assert!(divergence(&text.replace("40 up w", "50 up w")).unwrap().contains("at tick 41 "));
    assert!(divergence(&text.replace("seed 5", "seed 6")).unwrap().contains("at tick 1 "));
}

#[test]
fn the_history_keeps_to_its_bound() {
    let mut scene = Desk::after_a_walk().session.sim().scene().clone();
    let mut history = History::default();
    scene.rate = 0.1;
    for tick in 1..100 {
        scene.tick = tick;
        history.push(&scene);
    }
    assert_eq!((history.ticks(), History::capacity_for(&scene)), (70..=99, 30));
}

#[test]
#[ignore = "a benchmark"]
fn replay_speed() {
    const TICKS: u64 = 36_000;
    for name in ["stop", "combo", "demo"] {
        let path = format!("{}/scripts/{name}.lua", env!("CARGO_MANIFEST_DIR"));
        let mut recording = Recording::new(60.0, 0);
        let mut random = fastrand::Rng::with_seed(1);
        let keys = ["w", "w", "shift", "j", "k", "space", "f"].map(|name| Key::named(name).unwrap());
        let mut press = |tick| (tick, Input::Key { key: keys[random.usize(..keys.len())], down: random.bool() });
        recording.ticks = TICKS;
        recording.inputs = (0..TICKS).step_by(10).map(&mut press).collect();
        let mut session = Session::new(&SceneSource::new(path.as_ref()), recording).unwrap();
        let mut replay = || {
            let began = std::time::Instant::now();
            session.replay_edit(false).unwrap();
            assert!(session.work(|| began.elapsed().as_secs() < 600));
            TICKS as f64 / 60.0 / began.elapsed().as_secs_f64()
        };
        let mut ratios = [(); 5].map(|()| replay());
        ratios.sort_by(f64::total_cmp);
        println!("{name}.lua replays at {:.0} times real time", ratios[2]);
    }
}
