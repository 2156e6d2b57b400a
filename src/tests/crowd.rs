//! What a crowd shares, what a tick allocates, and that threads change nothing.

use super::ragdoll::{run, start};
#[cfg(feature = "viewer")]
use crate::editor::History;
use crate::testing::allocations;
use moonrig_runtime::sim::Sim;
use std::sync::Arc;

const CROWD: &str = "local mr = require 'moonrig'
for index = 1, COUNT do
  local hero = mr.character('hero' .. index, {
    params = { offset = index * 0.618 % 1 }, clips = { amble = { name = 'walk', speed = 0.9 } }, velocity = mr.vec3(0, 0, 1),
  })
  hero:layer('body', {
    entry = 'move',
    states = { move = { blend = 'offset', points = { { at = 0, clip = 'amble' }, { at = 1, clip = 'run' } } }, idle = 'idle' },
    transitions = { { from = 'move', to = 'idle', when = 'state_time > offset / 9', duration = 60 } },
  })
  hero:layer('arms', { clip = 'walk', mask = 'spine', weight = 0.5, start = 'offset' })
  hero:layer('breath', { clip = 'breathe', additive = 'first_frame' })
  hero:wave('sway', { joint = 'chest', axis = 'z', amplitude = '3 * offset' })
  hero:feet('feet', {})
  hero:ik('reach', { to = 'left_hand', target = { offset = mr.vec3(0.2, 1.2, 0.3) } })
  hero:ik('curl', { from = 'hair_1', to = 'hair_5', target = { joint = 'head' } })
  hero:look_at('look', { target = mr.vec3(3, 1, 50) })
  hero:spring('tail', { from = 'hair_1' })
end";

fn crowd(count: usize) -> Sim {
    start(&tempfile::tempdir().unwrap(), &CROWD.replace("COUNT", &count.to_string()))
}

#[test]
fn characters_share_their_clips_layers_and_modifiers() {
    let sim = crowd(2);
    let first = &sim.scene().characters[0];
    let second = &sim.scene().characters[1];
    assert!(Arc::ptr_eq(&first.library, &second.library));
    assert!(first.graph.declared().iter().zip(second.graph.declared()).all(|(a, b)| Arc::ptr_eq(a, b)));
    let [a, b] =
        [first, second].map(|character| character.modifiers[0].of_kind::<moonrig_core::modifier::Wave>().unwrap().0);
    assert!(std::ptr::eq(a, b));
}

#[test]
fn a_steady_tick_allocates_nothing_even_while_it_explains_itself() {
    let mut sim = crowd(5);
    sim.explain(true);
    run(&mut sim, 70);
    let mut steps = 0;
    let count = allocations(|| {
        for _ in 0..70 {
            sim.step(&[]);
            steps += sim.scene().characters[0].events.len();
        }
    });
    let graph = &sim.scene().characters[0].graph;
    assert_eq!((count, graph.is_transitioning(graph.find_layer("body").unwrap())), (0, true));
    assert!(steps > 0);
}

#[test]
fn any_number_of_threads_gives_the_same_poses() {
    let fingerprints = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let mut sim = crowd(150);
            run(&mut sim, 8);
            let scene = sim.scene();
            (scene.fingerprint(0), scene.characters.values().map(|character| character.joint(9)).collect::<Vec<_>>())
        })
    });
    assert_eq!(fingerprints[0], fingerprints[1]);
}

#[cfg(feature = "viewer")]
#[test]
fn the_history_keeps_no_more_than_its_bound() {
    let sim = crowd(2);
    let mut scene = sim.scene().clone();
    let bytes = sim.scene().bytes();
    for (bound, kept) in [(3 * bytes + 1, 3), (bytes - 1, 0)] {
        let mut history = History::within(bound);
        for tick in 1..=10 {
            scene.tick = tick;
            history.push(&scene);
        }
        assert_eq!(((1..=10).filter_map(|tick| history.at(tick)).count(), *history.ticks().end()), (kept, 10));
    }
}
