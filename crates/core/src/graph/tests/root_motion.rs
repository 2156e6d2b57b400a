//! Root motion and motion warping.

use super::*;

#[track_caller]
fn assert_moved(delta: RootDelta, x: f64, z: f64) {
    assert_near(delta.offset.x, x);
    assert_near(delta.offset.y, z);
}

#[test]
fn root_motion_is_the_same_over_any_intervals_and_is_taken_out_of_the_pose() {
    let mut player = Player::new(clip("forward"));
    assert_moved(player.run(2.5), 0.0, 5.0);
    assert!(player.pose().translation(ROOT).abs_diff_eq(Vec3::ZERO, 1e-4));
    assert_moved(player.tick(3.25), 0.0, 6.5);
    assert_near(Player::new(clip("turn")).tick(2.5).yaw, 2.5);
}

#[test]
fn options_reverse_end_or_discard_root_motion() {
    let reversed = ClipOptions { reverse: Some(true), ..Default::default() };
    let in_place = ClipOptions { in_place: Some(true), ..Default::default() };
    for (options, z) in [(reversed, -3.0), (once(), 2.0), (in_place, 0.0)] {
        assert_moved(Player::new(clip_with("forward", options)).run(1.5), 0.0, z);
    }
}

#[test]
fn a_seek_moves_nothing() {
    let mut player = Player::new(clip("forward"));
    player.graph.queue(player.id("body"), Request::Seek { time: 0.5 });
    assert_moved(player.tick(0.1), 0.0, 0.2);
}

#[test]
fn a_blend_weighs_root_motion_and_a_directional_one_keeps_its_speed() {
    for (kind, distance) in [(BlendSpaceKind::Freeform, 1.0), (BlendSpaceKind::Directional, std::f64::consts::SQRT_2)] {
        let points = vec![([0.0, 1.0], clip("forward")), ([1.0, 0.0], clip("sideways"))];
        let mut player = Player::new(blend(blend_space(kind, points)));
        player.set("x", 0.7);
        player.set("y", 0.7);
        assert_moved(player.run(1.0), distance, distance);
    }
}

#[test]
fn a_layer_replaces_adds_to_or_leaves_the_root_motion_below() {
    let upper = || Layer { weight: Formula::of(0.25), ..layer("upper", clip("sideways")) };
    for (upper, x, z) in [
        (upper(), 0.5, 1.5),
        (Layer { additive: Some(AdditiveReference::Rest), ..upper() }, 0.5, 2.0),
        (Layer { root_motion: false, ..upper() }, 0.0, 2.0),
    ] {
        assert_moved(Player::with_layers(vec![layer("body", clip("forward")), upper]).run(1.0), x, z);
    }
}

fn warp_to(position: DVec3, yaw: Option<f64>, by: Option<f64>) -> MotionWarp {
    let (position, weight) = (Some(position), Formula::of(1.0));
    MotionWarp::new(WarpGoal { position, yaw, window: None, by, limit: f64::INFINITY, weight })
}

/// Moves a character by its root motion and a warp for `seconds`, as the scene does. Returns its position and yaw.
fn run_warp(player: &mut Player, mut warp: MotionWarp, weight: f64, seconds: f64) -> (DVec3, f64) {
    warp.weight = weight;
    let mut is_over = false;
    let mut position = DVec3::ZERO;
    let mut yaw = 0.0_f64;
    for _ in 0..(seconds / DT).round() as usize {
        let heading = yaw.to_radians();
        let offset = RootDelta::turn(player.tick(DT).offset, heading);
        position += DVec3::new(offset.x, 0.0, offset.y);
        let body = WarpedBody { position: &mut position, yaw: &mut yaw, heading, scale: 1.0 };
        is_over = is_over || !matches!(warp.apply(&player.graph, body), WarpStep::Corrected { has_arrived: false, .. });
    }
    (position, yaw)
}

#[test]
fn a_motion_warp_lands_on_its_target_and_turns_the_short_way() {
    let target = DVec3::new(1.0, 0.5, 3.0);
    for (by, seconds) in [(None, 1.2), (Some(0.5), 0.5)] {
        let warp = warp_to(target, Some(330.0), by);
        let (position, yaw) = run_warp(&mut Player::new(clip_with("forward", once())), warp, 1.0, seconds);
        assert_near(position.distance(target), 0.0);
        assert_near(yaw, -30.0);
    }
}

#[test]
fn a_motion_warp_corrects_in_proportion_to_the_path_and_its_weight() {
    for (weight, seconds, x, z) in [(1.0, 0.25, 0.25, 1.0), (0.5, 1.0, 0.5, 3.0), (0.0, 1.0, 0.0, 2.0)] {
        let warp = warp_to(DVec3::new(1.0, 0.0, 4.0), None, None);
        let (position, _) = run_warp(&mut Player::new(clip_with("forward", once())), warp, weight, seconds);
        assert_near(position.distance(DVec3::new(x, 0.0, z)), 0.0);
    }
}

#[test]
fn a_motion_warp_with_no_one_shot_warns_and_moves_nothing() {
    let mut player = Player::new(clip("a"));
    assert_eq!(run_warp(&mut player, warp_to(DVec3::X, None, None), 1.0, 0.1), (DVec3::ZERO, 0.0));
    let body = WarpedBody { position: &mut DVec3::default(), yaw: &mut 0.0, heading: 0.0, scale: 1.0 };
    let why = "there is nothing to warp; first play a clip with loop = false";
    assert_eq!(warp_to(DVec3::X, None, None).apply(&player.graph, body), WarpStep::Refused(why.into()));
}
