//! Playback that migrates into reloaded definitions.

use super::*;

#[test]
fn reloading_the_same_definitions_on_every_tick_changes_nothing() {
    let layers = || {
        let moving = blend(BlendSpace { damping: 0.1, ..line(clip("forward"), clip("slow_ramp")) });
        let attack = clip_with("ramp", with_events(&[("hit", 0.1, Some(0.6))]));
        let transitions = [(0, 1, "state_time > 0.3", linear(0.4)), (1, 0, "state_time > 0.5", inertial(0.4))];
        vec![layer("body", machine(vec![("attack", attack), ("move", moving)], &transitions))]
    };
    let (mut steady, mut reloaded) = (Player::with_layers(layers()), Player::with_layers(layers()));
    assert_eq!(steady.events(), reloaded.events());
    for tick in 0..200 {
        for player in [&mut steady, &mut reloaded] {
            player.set("x", f64::from(tick) / 200.0);
            if tick == 60 {
                player.play(LayerId::TOP, "b", once(), linear(0.3));
            }
        }
        reloaded.reload(layers());
        assert_eq!(steady.tick(DT), reloaded.tick(DT));
        assert_eq!(steady.events(), reloaded.events());
        assert!(steady.pose() == reloaded.pose(), "at tick {tick}");
    }
}

#[test]
fn states_are_matched_by_name_and_their_fade_and_route_go_on() {
    let fade = linear(0.4);
    let states = vec![("a", clip("a")), ("b", clip("b")), ("c", clip("c"))];
    let mut player = Player::new(machine(states, &[(0, 1, "false", fade.clone()), (1, 2, "false", fade.clone())]));
    player.graph.travel_to(player.id("body"), "c").unwrap();
    player.run(0.1);
    player.events();
    let states = vec![("c", clip("c")), ("a", clip("a")), ("b", clip("b"))];
    player
        .reload(vec![layer("body", machine(states, &[(1, 2, "false", fade.clone()), (2, 0, "false", fade.clone())]))]);
    player.run(0.1);
    assert_eq!(player.state(), "b");
    assert!(player.events().is_empty());
    assert_near(player.tip_x(), 1.5);
    player.run(0.3);
    assert_eq!(player.state(), "c");
}

#[test]
fn a_state_that_is_gone_exits_before_the_entry_state_is_entered() {
    let mut player = Player::new(machine(vec![("old", clip("a"))], &[]));
    player.run(0.1);
    player.events();
    player.reload(vec![layer("body", machine(vec![("new", clip("b"))], &[]))]);
    assert_eq!(player.events(), ["0.100 playback_end a reloaded", "0.100 state_exit old", "0.100 state_enter new"]);
    assert_eq!(player.graph.log.warnings, ["state 'old' of layer 'body' is gone; blending to 'new'"]);
}

#[test]
fn a_new_range_or_another_loop_keeps_the_phase() {
    let shorter = ClipOptions { to: Some(ClipTime::Seconds(0.5)), ..Default::default() };
    for (motion, tip_x) in [(clip_with("ramp", shorter), 0.2), (clip("slow_ramp"), 0.8)] {
        let mut player = Player::new(clip("ramp"));
        player.run(1.4);
        player.reload(vec![layer("body", motion)]);
        assert_near(player.tip_x(), tip_x);
    }
}

#[test]
fn an_open_window_stays_open_only_if_the_new_clip_has_it() {
    let mut player = Player::new(clip_with("ramp", with_events(&[("hit", 0.1, Some(0.6)), ("guard", 0.1, Some(0.6))])));
    player.run(0.3);
    player.events();
    player.reload(vec![layer("body", clip_with("ramp", with_events(&[("guard", 0.2, Some(0.5))])))]);
    player.run(0.4);
    assert_eq!(player.events(), ["0.300 hit reloaded", "0.500 guard finished"]);
}

#[test]
fn queued_requests_follow_their_layers_by_name() {
    let layers = |names: &[&str]| names.iter().map(|name| layer(name, Motion::Empty)).collect();
    let mut player = Player::with_layers(layers(&["body", "gone", "arms"]));
    for (layer, name) in [(player.id("body"), "a"), (player.id("gone"), "ramp"), (player.id("arms"), "b")] {
        player.play(layer, name, Default::default(), Fade::CUT);
    }
    player.play(LayerId::TOP, "c", Default::default(), Fade::CUT);
    player.reload(layers(&["arms", "new", "body"]));
    player.tick(DT);
    let playing = |layer| player.graph.played_clip(layer).map(|played| &*played.clip.name);
    let ids = [player.id("arms"), player.id("new"), player.id("body"), LayerId::TOP];
    assert_eq!(ids.map(playing), [Some("b"), None, Some("a"), Some("c")]);
}

#[test]
fn a_played_clip_that_the_new_script_lacks_ends() {
    let mut player = Player::new(clip("a"));
    player.play(LayerId::TOP, "b", Default::default(), Fade::CUT);
    player.run(0.1);
    let old = std::mem::replace(&mut player.graph, graph_of(vec![layer("body", clip("a"))]));
    player.graph.migrate(old, player.now, &inputs(&player.params), true, &|_| None);
    assert_eq!(player.events(), ["0.100 playback_end b reloaded"]);
    assert_same_pose(&player.pose(), &held_pose(1.0));
}
