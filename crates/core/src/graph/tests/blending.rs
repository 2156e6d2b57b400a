//! Blend spaces, sync groups and speed matching.

use super::*;

fn with_markers(markers: &[(&str, f64)]) -> ClipOptions {
    let marker = |&(name, at): &(&str, f64)| SyncMarker { name: name.into(), at: ClipTime::Seconds(at) };
    ClipOptions { markers: Some(markers.iter().map(marker).collect()), ..Default::default() }
}

#[test]
fn a_line_blends_the_two_nearest_points_and_holds_past_its_ends() {
    let points = vec![([0.0, 0.0], clip("a")), ([1.0, 0.0], clip("b")), ([3.0, 0.0], clip("c"))];
    let mut player = Player::new(blend(blend_space(BlendSpaceKind::Line, points)));
    for (x, tip_x) in [(0.25, 1.25), (2.5, 3.5)] {
        player.set("x", x);
        player.tick(DT);
        assert_near(player.tip_x(), tip_x);
    }
    for (x, level) in [(-5.0, 1.0), (0.0, 1.0), (1.0, 2.0), (3.0, 4.0), (9.0, 4.0)] {
        player.set("x", x);
        player.tick(DT);
        assert_same_pose(&player.pose(), &held_pose(level));
    }
}

#[test]
fn two_dimensions_reproduce_each_point_and_are_continuous_between_them() {
    for kind in [BlendSpaceKind::Freeform, BlendSpaceKind::Directional] {
        let points = [([0.0, 0.0], "a", 1.0), ([1.0, 0.0], "b", 2.0), ([0.0, 1.0], "c", 4.0), ([-1.0, 0.0], "a", 1.0)];
        let mut player = Player::new(blend(blend_space(kind, points.map(|(at, name, _)| (at, clip(name))).into())));
        let mut pose_at = |x: f64, y: f64| {
            player.set("x", x);
            player.set("y", y);
            player.tick(DT);
            assert_near(player.clips().iter().map(|(weight, _)| weight).sum::<f32>(), 1.0);
            player.pose()
        };
        for ([x, y], _, level) in points {
            assert_same_pose(&pose_at(x, y), &held_pose(level));
        }
        let circle = (0..=360).map(|degrees| DVec2::from_angle(f64::from(degrees).to_radians()) * 0.8);
        let path: Vec<f32> = circle.map(|at| pose_at(at.x, at.y).translation(TIP).x).collect();
        assert!(path.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.1), "{kind:?}: {path:?}");
    }
}

#[test]
fn damping_follows_the_parameter_with_its_half_life() {
    let mut player = Player::new(blend(BlendSpace { damping: 0.1, ..line(clip("a"), clip("b")) }));
    player.set("x", 1.0);
    player.run(0.1);
    let remaining = (1.0 + 2.0 * std::f64::consts::LN_2) / 4.0;
    player.assert_weights(&[remaining, 1.0 - remaining]);
}

#[test]
fn a_sync_group_shares_one_phase_over_the_weighted_mean_duration() {
    for (sync, phases) in [(true, [0.4, 0.4]), (false, [0.6, 0.3])] {
        let mut player = Player::new(blend(BlendSpace { sync, ..line(clip("ramp"), clip("slow_ramp")) }));
        player.set("x", 0.5);
        player.run(0.6);
        assert_near(player.clips()[0].1, phases[0]);
        assert_near(player.clips()[1].1, phases[1]);
    }
}

#[test]
fn a_sync_group_passes_markers_of_one_name_together() {
    let walk = clip_with("ramp", with_markers(&[("left", 0.0), ("right", 0.5)]));
    let limp = clip_with("slow_ramp", with_markers(&[("right", 0.2), ("left", 0.7)]));
    let mut player = Player::new(blend(line(walk, limp)));
    player.set("x", 0.5);
    // From left to right takes 0.5 s in one clip and 1.5 s in the other, and back takes 0.5 s in both.
    for (seconds, walk_time, limp_time) in [(0.5, 0.25, 1.45), (0.5, 0.5, 0.2), (0.25, 0.75, 0.45)] {
        player.run(seconds);
        assert_near(player.clips()[0].1, walk_time);
        assert_near(player.clips()[1].1 * 2.0, limp_time);
    }
}

#[test]
fn a_synced_fade_starts_at_the_outgoing_phase_and_stays_in_step() {
    let fade = Fade { start: FadeStart::Synced, ..linear(0.5) };
    let states = vec![("walk", clip("ramp")), ("stroll", clip("slow_ramp"))];
    let mut player = Player::new(machine(states, &[(0, 1, "x > 0", fade)]));
    player.run(0.3);
    player.set("x", 1.0);
    // The first tick has 2% of the slower clip.
    player.tick(DT);
    assert_near(player.clips()[1].1, 0.3 + DT / 1.02);
    player.run(0.3);
    assert_near(player.clips()[1].1, player.clips()[0].1);
}

#[test]
fn speed_matching_scales_the_rate_to_the_target_up_to_four_times() {
    let speed_match = Some(Some(SpeedMatch::Given(formula("x", Kind::Number))));
    for (target, phase) in [(1.0, 0.05), (3.0, 0.15), (100.0, 0.4)] {
        let options = ClipOptions { ground_speed: Some(2.0), speed_match: speed_match.clone(), ..Default::default() };
        let mut player = Player::new(clip_with("ramp", options));
        player.set("x", target);
        player.run(0.1);
        assert_near(player.clips()[0].1, phase);
    }
}
