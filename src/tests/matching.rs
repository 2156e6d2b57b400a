//! Motion matching against a full search, over a reload and a checkpoint, and shared among characters.

use super::ragdoll::{run, start};
use glam::Vec3;
use moonrig_runtime::sim::Sim;

fn scene(options: &str) -> String {
    let takes = serde_json::Value::from(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/takes"));
    format!(
        "local mr = require 'moonrig'
        local hero = mr.character('hero', {{ clips = {{ {takes} }}, controller = {{}} }})
        hero:layer('body', {{ {options} }})
        hero:feet('feet', {{}})
        function mr.update()
          local leg = mr.time() // 1.3
          hero:steer(mr.vec3(0, 0, ({{ 1.4, 4, 0, 0.8 }})[leg % 4 + 1]):rotated('y', 137 * leg), leg % 4 == 3 and 0 or nil)
        end"
    )
}

fn foot(sim: &Sim) -> Vec3 {
    let hero = &sim.scene().characters["hero"];
    hero.joint(hero.model().joint("left_foot").unwrap()).translation.into()
}

fn playing(sim: &Sim) -> (String, f64, bool) {
    let scene = sim.scene();
    let (take, time, is_mirrored) = scene.characters["hero"].graph.match_views()[0].1.playing();
    (take.to_string(), time, is_mirrored)
}

#[test]
fn every_search_chooses_what_a_full_search_does() {
    let folder = tempfile::tempdir().unwrap();
    let mut sim = start(&folder, &scene("match = true, weights = { hands = 'speed' }"));
    let mut jumps = 0;
    for _ in 0..100 {
        run(&mut sim, 7);
        let scene = sim.scene();
        let view = scene.characters["hero"].graph.match_views()[0].1;
        let (report, best) = (view.report(), view.best_of_all());
        assert_eq!(view.best(), best);
        assert_eq!(report.chosen, best.filter(|best| best.cost < report.limit));
        jumps += usize::from(report.chosen.is_some());
    }
    assert!(jumps > 10, "{jumps}");
}

#[test]
fn it_goes_on_through_a_save_as_if_there_were_none() {
    let folders = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let [mut plain, mut saved] = folders.each_ref().map(|folder| start(folder, &scene("match = true")));
    run(&mut plain, 201);
    run(&mut saved, 100);
    saved.reload(&[], true).unwrap();
    run(&mut saved, 100);
    let (expected, found) = (playing(&plain), playing(&saved));
    assert_eq!((expected.0, expected.2), (found.0, found.2));
    assert!((expected.1 - found.1).abs() < 1e-3 && foot(&plain).distance(foot(&saved)) < 0.005);
}

#[test]
fn a_save_that_excludes_what_plays_leaves_it_without_a_jump() {
    let folder = tempfile::tempdir().unwrap();
    let mut sim = start(&folder, &scene("match = true"));
    run(&mut sim, 140);
    assert_eq!(playing(&sim).0, "runs");
    for list in ["'walks', { clip = 'runs', exclude = { { 0, 13 } } }", "'walks'"] {
        std::fs::write(folder.path().join("hero.lua"), scene(&format!("match = {{ {list} }}"))).unwrap();
        let before = foot(&sim);
        sim.reload(&[], true).unwrap();
        run(&mut sim, 1);
        assert_eq!(playing(&sim).0, "walks");
        assert!(foot(&sim).distance(before) < 0.4);
    }
}

#[test]
fn a_checkpoint_replays_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let mut sim = start(&folder, &scene("match = true"));
    run(&mut sim, 85);
    let checkpoint = sim.checkpoint().unwrap();
    run(&mut sim, 200);
    let first = (playing(&sim), foot(&sim));
    sim.restore(&checkpoint).unwrap();
    run(&mut sim, 200);
    assert_eq!((playing(&sim), foot(&sim)), first);
}
