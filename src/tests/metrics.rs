//! Motion metrics on the bundled character, at several tick rates.

use crate::analysis::{Metrics, soles};
use crate::environment::equipped;
use moonrig_core::scene::{Character, Scene};
use moonrig_runtime::assets::Assets;
use moonrig_runtime::lua::Script;
use moonrig_runtime::sim::first_error;
use moonrig_runtime::{Host, Memory};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

const RATES: [f64; 3] = [30.0, 60.0, 144.0];

thread_local! {
    static FILES: Arc<Memory> = Arc::default();
    static ASSETS: Rc<RefCell<Assets>> = Rc::new(RefCell::new(Assets::new(equipped(Host::new(FILES.with(Arc::clone))))));
}

/// Runs `task` on a hero with one layer, `body`, and returns the hero at each tick.
fn ticks(layer: &str, task: &str, seconds: f64, rate: f64) -> Vec<Character> {
    let source = format!(
        "local mr = require 'moonrig'
        local hero = mr.character('hero', {{ params = {{ go = false }} }})
        hero:layer('body', {layer})
        mr.task('task', function() {task} end)"
    );
    run(&source, seconds, rate)
}

/// Runs a script, and returns its first character at each tick.
fn run(source: &str, seconds: f64, rate: f64) -> Vec<Character> {
    let assets = ASSETS.with(Rc::clone);
    FILES.with(|files| files.insert("scene.lua", source.as_bytes().to_vec()));
    let mut script =
        Script::load("scene.lua".as_ref(), &Script::empty(Scene::new(rate, 0), &assets).unwrap(), Default::default())
            .unwrap();
    let step = |_| {
        script.step(&[]);
        assert_eq!(first_error(&script.take_messages()), None);
        script.scene().characters[0].clone()
    };
    (0..(seconds * rate) as u64).map(step).collect()
}

fn measure(layer: &str, task: &str, seconds: f64, rate: f64) -> Metrics {
    Metrics::of((1..).zip(&ticks(layer, task, seconds, rate)), rate)
}

fn switch(from: &str, to: &str, fade: &str) -> String {
    format!(
        "{{ entry = 'a', states = {{ a = '{from}', b = '{to}' }},
           transitions = {{ {{ from = 'a', to = 'b', when = 'go', {fade} }} }} }}"
    )
}

const WALK: &str = "hero.velocity = hero.forward * 1.4";

#[test]
fn a_steady_walk_hardly_slides_and_a_faded_stop_or_a_wrong_speed_does() {
    for rate in RATES {
        let steady = measure("{ clip = 'walk' }", WALK, 3.0, rate);
        let stop = format!("{WALK} mr.wait(1) hero.params.go = true hero.velocity = mr.vec3()");
        let stop = measure(&switch("walk", "idle", "duration = 0.3"), &stop, 2.0, rate);
        let skate = measure("{ clip = 'idle' }", "hero.velocity = hero.forward * 0.5", 2.0, rate);
        assert!(steady.slide < 0.04 && steady.sink < 0.005, "{rate}: {steady:?}");
        assert!(stop.slide > 0.1 && (1.0..1.35).contains(&stop.worst_slide.as_ref().unwrap().time), "{rate}: {stop:?}");
        assert!((skate.slide - 2.0).abs() < 0.05, "two feet go a metre each at {rate}: {skate:?}");
    }
}

#[test]
fn ticks_that_level_of_detail_skipped_are_not_taken_for_slides_or_pops() {
    let seldom = format!("{WALK} mr.lod {{ around = mr.vec3(99, 0, 0), distance = 1, slowest = 4 }}");
    let [plain, coarse] = [WALK, &seldom].map(|task| measure("{ clip = 'walk' }", task, 4.0, 60.0));
    assert!((coarse.slide - plain.slide).abs() < 0.03 && coarse.pops.is_empty(), "{coarse:?} against {plain:?}");
}

#[test]
fn soles_take_turns_in_a_walk() {
    let ticks = ticks("{ clip = 'walk' }", WALK, 2.0, 60.0);
    for (foot, name) in ["left_foot", "right_foot"].into_iter().enumerate() {
        let soles: Vec<_> = ticks.iter().map(|hero| soles(hero).nth(foot).unwrap()).collect();
        assert_eq!(soles[0].joint, ticks[0].model().joint(name).unwrap());
        assert!((60..90).contains(&soles.iter().filter(|sole| sole.is_down).count()));
    }
    assert!(ticks.iter().all(|hero| soles(hero).any(|sole| sole.is_down)));
}

#[test]
fn sink_is_the_deepest_point() {
    let sunk = measure("{ clip = 'idle' }", "mr.wait(0.5) hero:teleport(mr.vec3(0, -0.07, 0))", 1.0, 60.0);
    let worst = sunk.worst_sink.unwrap();
    assert!((sunk.sink - 0.07).abs() < 0.003 && worst.joint.ends_with("_foot") && worst.time > 0.5, "{worst:?}");
}

#[test]
fn a_joint_in_a_wall_has_sunk_as_far_as_it_is_from_the_face() {
    let scene = "local mr = require 'moonrig'
        mr.ground.box { position = mr.vec3(1.7, 0, 0), size = { 2, 1.7, 2 } }
        mr.character('hero'):ik('arm', { to = 'left_palm', target = mr.vec3(0.72, 1.35, 0), body = true })";
    let sunk = Metrics::of((1..).zip(&run(scene, 0.2, 60.0)), 60.0);
    assert!((0.01..0.13).contains(&sunk.sink), "{:?}", sunk.worst_sink);
}

#[test]
fn no_bundled_clip_or_ordinary_fade_pops() {
    let names: Vec<String> = ticks("{}", "", 0.1, 30.0)[0].library.names().map(|name| name.to_string()).collect();
    let mut found = Vec::new();
    for (rate, name) in RATES.into_iter().flat_map(|rate| names.iter().map(move |name| (rate, name))) {
        for wait in [0.1, 0.113].into_iter().take(if rate == 30.0 { 2 } else { 1 }) {
            let play =
                format!("mr.wait(0.1) hero:play('{name}', {{ loop = false, duration = 0.1, start = {wait} - 0.1 }})");
            let pops = measure("{ clip = 'run' }", &play, 1.6, rate).pops;
            found.extend(pops.into_iter().map(|pop| format!("{name} at {rate}: {pop:?}")));
        }
    }
    for rate in RATES {
        for fade in ["duration = 0.1", "duration = 0.1, ease = 'linear'", "duration = 0.15, method = 'inertial'"] {
            let pops = measure(&switch("run", "idle", fade), "mr.wait(1) hero.params.go = true", 1.5, rate).pops;
            found.extend(pops.into_iter().map(|pop| format!("{fade} at {rate}: {pop:?}")));
        }
    }
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
fn a_cut_a_seek_and_a_moved_character_pop_once_but_a_teleport_does_not() {
    let cut = |from, to| (switch(from, to, "duration = 0"), "hero.params.go = true");
    let on = |clip: &str, task| (format!("{{ clip = '{clip}' }}"), task);
    let cases = [
        cut("walk", "idle"),
        cut("walk", "run"),
        cut("run", "attack_1"),
        on("walk", "hero:seek(0.1)"),
        on("run", "hero:seek(0.15)"),
        on("idle", "hero.position = mr.vec3(0.2, 0, 0)"),
        on("idle", "hero.yaw = 90"),
    ];
    for rate in RATES {
        for (layer, task) in &cases {
            let pops = measure(layer, &format!("mr.wait(0.5) {task}"), 0.8, rate).pops;
            assert!(pops.len() == 1 && pops[0].tick == (rate / 2.0) as u64 + 1, "{layer} {task} at {rate}: {pops:?}");
        }
        let moved = measure("{ clip = 'idle' }", "mr.wait(0.5) hero:teleport(mr.vec3(9, 0, 0), 90)", 0.8, rate);
        assert!(moved.pops.is_empty() && moved.slide < 0.002, "{moved:?}");
    }
}

#[test]
fn a_wrong_pose_for_one_tick_pops() {
    let flash = "mr.wait(0.5) hero.yaw = 90 mr.wait() hero.yaw = 0";
    assert_eq!(measure("{ clip = 'idle' }", flash, 0.8, 60.0).pops[0].tick, 31);
}

#[test_with::path(../shared)]
#[test]
fn a_snap_in_a_creatures_leg_is_a_knee_pop_and_its_own_gallop_is_not() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/corpus/gltf/khronos/Fox.glb");
    FILES.with(|files| files.insert("fox.glb", std::fs::read(file).unwrap()));
    let source = "local mr = require 'moonrig'
        local fox = mr.character('fox', { model = 'fox.glb', scale = 0.01 })
        fox:layer('body', { clip = 'Run' })
        local function snap(pose) pose:rotate('b_LeftLeg02_016', 'x', mr.time() > 2 and 40 or 0) end
        fox:modifier('snap', { apply = snap })";
    for rate in RATES {
        let harm = Metrics::of((1..).zip(&run(source, 2.5, rate)), rate).harm;
        let pops: Vec<_> = harm.knee_pops.iter().map(|pop| (&*pop.joint, (pop.time * 10.0).round())).collect();
        assert_eq!(pops, [("b_LeftLeg02_016", 20.0)], "at {rate}");
        assert!((0.05..0.3).contains(&harm.feet.worst.size()), "at {rate}: {harm:?}");
    }
}
