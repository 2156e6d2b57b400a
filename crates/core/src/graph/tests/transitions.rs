//! Crossfades, inertialization and routes.

use super::*;

/// Goes from `a` to `b` when `x` reaches 1, and on to `c` when it reaches 2.
fn chain(fade: Fade) -> Motion {
    let states = vec![("a", clip("a")), ("b", clip("b")), ("c", clip("c"))];
    machine(states, &[(0, 1, "x >= 1", fade.clone()), (1, 2, "x >= 2", fade)])
}

#[test]
fn a_crossfade_follows_its_ease_from_one_pose_to_the_other() {
    for (ease, weight) in [(Ease::Linear, 0.25), (Ease::Smooth, 0.15625), (Ease::In, 0.0625), (Ease::Out, 0.4375)] {
        let mut player = Player::new(chain(Fade { ease, ..linear(0.4) }));
        player.set("x", 1.0);
        player.tick(0.0);
        assert_eq!(player.state(), "b");
        assert_same_pose(&player.pose(), &held_pose(1.0));
        player.run(0.1);
        player.assert_weights(&[1.0 - weight, weight]);
        assert_near(player.tip_x(), 1.0 + weight);
        assert!(player.graph.is_transitioning(player.id("body")));
        player.run(0.3);
        assert_same_pose(&player.pose(), &held_pose(2.0));
        assert!(!player.graph.is_transitioning(player.id("body")));
    }
}

#[test]
fn an_interrupted_crossfade_goes_on_beneath_the_new_one() {
    let mut player = Player::new(chain(linear(0.4)));
    player.set("x", 1.0);
    player.run(0.2);
    player.set("x", 2.0);
    player.run(0.1);
    player.assert_weights(&[0.75 * 0.25, 0.75 * 0.75, 0.25]);
    player.run(0.1);
    player.assert_weights(&[0.5, 0.5]);
}

#[test]
fn a_fade_that_is_not_interruptible_holds_the_next_transition_and_the_log_says_so() {
    let mut player = Player::new(chain(Fade { interruptible: false, ..linear(0.4) }));
    player.graph.log_transitions(true);
    player.set("x", 2.0);
    player.run(0.4);
    assert_eq!(player.state(), "b");
    let reports = player.graph.why_transition(player.id("body"), "b", "c", player.params.defs()).unwrap();
    assert_eq!(reports[0].explanation, "a fade that can't be interrupted had 0.01 s to go");
    player.tick(DT);
    assert_eq!(player.state(), "c");
}

#[test]
fn a_machine_inside_a_blend_space_takes_its_transitions() {
    let inner = machine(vec![("a", clip("a")), ("b", clip("b"))], &[(0, 1, "y > 0", inertial(0.2))]);
    let mut player = Player::new(blend(line(blend(line(inner, clip("c"))), clip("c"))));
    player.set("y", 1.0);
    player.run(0.1);
    assert_eq!(player.state(), "b");
    assert_near(player.tip_x(), 1.5);
}

#[test]
fn inertialization_plays_only_the_new_clip_and_decays_every_channel() {
    let mut player = Player::new(chain(inertial(0.4)));
    player.set("x", 1.0);
    player.tick(1e-4);
    player.assert_weights(&[1.0]);
    assert_same_pose(&player.pose(), &held_pose(1.0));
    player.tick(0.2 - 1e-4);
    assert_same_pose(&player.pose(), &held_pose(1.5));
    player.run(0.2);
    assert_same_pose(&player.pose(), &held_pose(2.0));
}

#[test]
fn inertialization_keeps_the_velocity_even_when_it_is_interrupted() {
    const STEP: f64 = 1e-3;
    let states = vec![("ramp", clip("ramp")), ("b", clip("b")), ("a", clip("a"))];
    let mut player = Player::new(machine(states, &[(0, 1, "x >= 1", inertial(1.0)), (1, 2, "x >= 2", inertial(1.0))]));
    for x in [1.0, 2.0] {
        player.run(0.3);
        let velocity = |player: &mut Player| {
            let before = player.tip_x();
            player.tick(STEP);
            (player.tip_x() - before) / STEP
        };
        let before = velocity(&mut player);
        player.set("x", x);
        let after = velocity(&mut player);
        assert!(before > 0.9 && (after - before).abs() < 0.02, "{before} m/s became {after} m/s");
    }
    assert_eq!(player.state(), "a");
}

#[test]
fn a_played_clip_inertializes_in_and_back_out_when_it_finishes() {
    let mut player = Player::new(clip("a"));
    player.play(LayerId::TOP, "b", once(), inertial(0.2));
    for (seconds, level) in [(0.1, 1.5), (0.9, 2.0), (0.1, 1.5), (0.1, 1.0)] {
        player.run(seconds);
        assert_same_pose(&player.pose(), &held_pose(level));
    }
}

#[test]
fn no_mix_of_requests_and_transitions_makes_the_pose_jump() {
    let mut random = fastrand::Rng::with_seed(14);
    let states = vec![("a", clip("a")), ("b", clip("b")), ("c", clip("c"))];
    let ring = [(0, 1, "x == 1", linear(0.5)), (1, 2, "x == 2", inertial(0.5)), (2, 0, "x == 0", linear(0.5))];
    let mut player = Player::new(machine(states, &ring));
    let body = player.id("body");
    let mut last = player.tip_x();
    for _ in 0..3000 {
        // Crossfades come often enough to overflow a blend stack.
        let fade = if random.u8(..8) == 0 { inertial(0.5) } else { linear(0.5) };
        let name = ["a", "b", "c"][random.usize(..3)];
        match random.u8(..30) {
            0..4 => drop(player.play(body, name, ClipOptions { speed: Some(Formula::of(9.0)), ..once() }, fade)),
            4 => {
                let fade = random.bool().then_some(fade);
                player.graph.queue(body, Request::Stop { id: None, fade, reason: EndReason::Interrupted });
            }
            5 => player.graph.travel_to(body, name).unwrap(),
            6 => player.set("x", random.u8(..3).into()),
            _ => {}
        }
        player.tick(DT);
        let x = player.tip_x();
        assert!((x - last).abs() < 0.25, "the tip jumped from {last} to {x} at {} s", player.now);
        last = x;
    }
}

#[test]
fn a_route_takes_the_fewest_transitions_and_lets_fades_and_one_shots_end() {
    let inner = machine(vec![("up/a", clip("a")), ("up/b", clip("b"))], &[(0, 1, "false", Fade::CUT)]);
    let states = vec![("down", clip("c")), ("detour", clip("c")), ("rise", clip_with("ramp", once())), ("up", inner)];
    let fade = linear(0.2);
    let transitions = [
        (0, 1, "false", fade.clone()),
        (1, 2, "false", fade.clone()),
        (0, 2, "false", fade.clone()),
        (2, 3, "finished", fade.clone()),
    ];
    let mut player = Player::new(machine(states, &transitions));
    let body = player.id("body");
    player.graph.travel_to(body, "up/b").unwrap();
    assert!(player.graph.is_transitioning(body));
    player.run(1.5);
    let entered: Vec<_> = player.events().into_iter().filter(|event| event.contains("state_enter")).collect();
    let expected = ["0.000 down", "0.000 rise", "1.000 up", "1.000 up/a", "1.010 up/b"];
    assert_eq!(entered, expected.map(|line| line.replace(' ', " state_enter ")));
    let error = player.graph.travel_to(body, "down").unwrap_err();
    assert_eq!(error.message(), "no transitions lead from 'up' to 'down'");
}
