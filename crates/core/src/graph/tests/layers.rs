//! Layers: weights, bone masks, additive and model-space blending, ids and played clips.

use super::*;
use crate::rig::BoneMask;

fn tip_mask(weight: f32) -> Option<BoneMask> {
    let mut mask = BoneMask::empty(skeleton().rest_pose().layout());
    mask.set_joint(TIP, weight);
    Some(mask)
}

/// Plays `upper` over a layer that holds the pose of level 1.
fn over_a(upper: Layer) -> Player {
    Player::with_layers(vec![layer("body", clip("a")), upper])
}

#[test]
fn weights_of_0_and_1_reproduce_their_inputs_on_every_channel() {
    for model_space in [false, true] {
        for (weight, level) in [(-1.0, 1.0), (0.0, 1.0), (0.5, 1.5), (1.0, 2.0), (3.0, 2.0)] {
            let mut player = over_a(Layer { weight: Formula::of(weight), model_space, ..layer("upper", clip("b")) });
            assert_same_pose(&player.pose(), &held_pose(level));
        }
    }
    let mut player = Player::with_layers(vec![Layer { weight: Formula::of(0.0), ..layer("body", clip("a")) }]);
    assert_same_pose(&player.pose(), skeleton().rest_pose());
}

#[test]
fn a_bone_mask_scales_the_weight_of_each_joint() {
    let mut expected = held_pose(1.0);
    expected.set_joint(TIP, held_pose(1.5).joint(TIP));
    assert_same_pose(&over_a(Layer { mask: tip_mask(0.5), ..layer("upper", clip("b")) }).pose(), &expected);
}

#[test]
fn a_keyed_layer_covers_only_the_channels_that_its_clip_has_keys_for() {
    let mut player = over_a(Layer { keyed: true, ..layer("upper", clip("ramp")) });
    player.run(0.25);
    let mut expected = held_pose(1.0);
    expected.set_translation(TIP, Vec3::new(0.25, 1.0, 0.0));
    assert_same_pose(&player.pose(), &expected);
}

#[test]
fn a_model_space_layer_cancels_the_rotation_of_the_parents_below() {
    let pose = over_a(Layer { mask: tip_mask(1.0), model_space: true, ..layer("upper", clip("b")) }).pose();
    // The layer turns the tip by 0.4 in model space, and the body below it is turned by 0.1.
    assert!(pose.rotation(BODY).abs_diff_eq(Quat::from_rotation_z(0.1), 1e-4));
    assert!(pose.rotation(TIP).abs_diff_eq(Quat::from_rotation_z(0.3), 1e-4));
}

#[test]
fn an_additive_layer_adds_its_difference_from_the_reference_pose() {
    let frame_of_a =
        || AdditiveReference::Frame { motion: Arc::new(LIBRARY.motion("a", &Default::default()).unwrap()), time: 0.0 };
    let additive = |name: &str, reference, weight: f64| {
        over_a(Layer { additive: Some(reference), weight: Formula::of(weight), ..layer("upper", clip(name)) })
    };
    for (weight, level) in [(0.0, 1.0), (1.0, 2.0), (3.0, 4.0)] {
        assert_same_pose(&additive("b", frame_of_a(), weight).pose(), &held_pose(level));
    }
    assert_near(additive("b", AdditiveReference::Rest, 1.0).tip_x(), 3.0);
    assert_same_pose(&additive("b", AdditiveReference::FirstFrame, 1.0).pose(), &held_pose(1.0));
    let mut player = additive("ramp", AdditiveReference::FirstFrame, 2.0);
    player.run(0.25);
    assert_near(player.tip_x(), 1.5);
}

#[test]
fn an_id_stays_with_its_layer_as_more_are_added_and_filters_the_pose() {
    let mut player = Player::new(clip("a"));
    let body = player.id("body");
    player.graph.add_layer(Arc::new(layer("upper", clip("b")))).unwrap();
    player.play(LayerId::TOP, "c", Default::default(), Fade::CUT);
    player.tick(DT);
    let ids: Vec<LayerId> = player.graph.views().map(|view| view.id).collect();
    assert_eq!(ids, [body, player.id("upper"), LayerId::TOP]);
    for (id, level) in ids.into_iter().zip([1.0, 2.0, 4.0]) {
        let mut pose = skeleton().rest_pose().clone();
        player.graph.sample_pose(skeleton(), &mut pose, &mut player.scratch, |other| other == id);
        assert_same_pose(&pose, &held_pose(level));
    }
    assert!(player.graph.find_layer("uper").unwrap_err().message().contains("did you mean 'upper'?"));
    assert!(player.graph.find_layer("").is_err());
}

#[test]
fn the_id_of_another_graph_finds_nothing() {
    let foreign = over_a(layer("upper", clip("b"))).id("upper");
    let mut player = Player::new(clip("a"));
    player.play(foreign, "b", Default::default(), Fade::CUT);
    player.tick(DT);
    assert_eq!(player.graph.played_clips().count(), 0);
    assert!(player.graph.active_state(foreign).is_none() && player.graph.travel_to(foreign, "a").is_err());
}

#[test]
fn a_played_clip_fades_over_its_layer_and_is_stopped_by_its_id() {
    let mut player = Player::new(clip("a"));
    let body = player.id("body");
    let id = player.play(body, "b", Default::default(), linear(0.2));
    assert_eq!(player.graph.played_clip(body).map(|played| played.id), Some(id));
    assert!(player.graph.played_clip(LayerId::TOP).is_none());
    player.graph.stop(id + 1, EndReason::Interrupted);
    player.run(0.2);
    assert_same_pose(&player.pose(), &held_pose(2.0));
    player.graph.stop(id, EndReason::Interrupted);
    assert!(player.graph.played_clip(body).is_none());
    player.run(0.05);
    assert_near(player.tip_x(), 1.75);
}
