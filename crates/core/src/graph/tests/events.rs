//! Clip events and windows: across loops, at any tick rate, and under fades, blends and layers.

use super::*;

fn stepping(name: &str) -> Motion {
    clip_with(name, with_events(&[("step", 0.25, None)]))
}

#[test]
fn events_fire_once_a_lap_at_their_exact_times_at_any_tick_rate() {
    for ticks in [1, 3, 10, 250] {
        let mut player = Player::new(clip_with("ramp", with_events(&[("start", 0.0, None), ("step", 0.75, None)])));
        for _ in 0..ticks {
            player.tick(2.5 / f64::from(ticks));
        }
        let expected = ["0.000 start", "0.750 step", "1.000 start", "1.750 step", "2.000 start"];
        assert_eq!(player.events(), expected.map(|line| format!("{line} ramp")), "in {ticks} ticks");
    }
}

#[test]
fn reverse_and_ping_pong_pass_events_on_the_way_back() {
    let options = with_events(&[("step", 0.25, None)]);
    for (options, expected) in [
        (ClipOptions { reverse: Some(true), ..options.clone() }, ["0.750 step ramp", "1.750 step ramp"]),
        (ClipOptions { speed: Some(Formula::of(-1.0)), ..options.clone() }, ["0.750 step ramp", "1.750 step ramp"]),
        (ClipOptions { mode: Some(LoopMode::PingPong), ..options }, ["0.250 step ramp", "1.750 step ramp"]),
    ] {
        let mut player = Player::new(clip_with("ramp", options));
        player.run(2.0);
        assert_eq!(player.events(), expected);
    }
}

#[test]
fn a_one_shot_fires_its_last_event_and_ends_once() {
    let mut player = Player::new(clip_with("ramp", once().or(&with_events(&[("last", 1.0, None)]))));
    for _ in 0..5 {
        player.tick(0.3);
    }
    assert_eq!(player.events(), ["1.000 last ramp", "1.000 playback_end ramp finished"]);
    assert_near(player.tip_x(), 1.0);
}

#[test]
fn a_state_that_fades_out_closes_its_windows_and_fires_nothing_more() {
    let attack = clip_with("ramp", with_events(&[("hit", 0.1, Some(0.6)), ("late", 0.4, None)]));
    let states = vec![("attack", attack), ("walk", stepping("slow_ramp"))];
    let mut player = Player::new(machine(states, &[(0, 1, "x > 0", linear(5.0))]));
    player.run(0.3);
    assert_eq!(player.events(), ["0.000 state_enter attack", "0.100 hit open"]);
    assert!(player.graph.is_window_open("hit"));
    player.set("x", 1.0);
    player.run(0.5);
    let expected = [
        "0.300 hit interrupted",
        "0.300 playback_end ramp interrupted",
        "0.300 state_exit attack",
        "0.300 state_enter walk",
        "0.550 step slow_ramp",
    ];
    assert_eq!(player.events(), expected);
    assert!(!player.graph.is_window_open("hit"));
}

#[test]
fn a_seek_skips_instants_and_opens_the_window_that_it_lands_in() {
    let mut player = Player::new(clip_with("ramp", with_events(&[("step", 0.25, None), ("hit", 0.4, Some(0.6))])));
    player.graph.queue(player.id("body"), Request::Seek { time: 0.5 });
    player.run(0.2);
    assert_eq!(player.events(), ["0.000 hit open", "0.100 hit finished"]);
}

#[test]
fn only_the_leader_of_a_sync_group_fires_and_unsynced_clips_need_a_tenth_of_the_weight() {
    for (sync, x, expected) in [
        (true, 0.4, vec!["0.250 step a"]),
        (true, 0.6, vec!["0.250 step b"]),
        (false, 0.4, vec!["0.250 step a", "0.250 step b"]),
        (false, 0.05, vec!["0.250 step a"]),
    ] {
        let mut player = Player::new(blend(BlendSpace { sync, ..line(stepping("a"), stepping("b")) }));
        player.set("x", x);
        player.tick(0.5);
        assert_eq!(player.events(), expected);
    }
}

#[test]
fn a_layer_that_is_hidden_fires_nothing() {
    for (weight, keyed, count) in [(1.0, false, 0), (0.5, false, 1), (1.0, true, 1)] {
        let cover = Layer { weight: Formula::of(weight), keyed, ..layer("cover", clip("b")) };
        let mut player = Player::with_layers(vec![layer("body", stepping("a")), cover]);
        player.run(0.5);
        assert_eq!(player.events().len(), count);
    }
}
