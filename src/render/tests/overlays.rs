//! Ghosts, skin weights and debug lines.

use super::*;
use moonrig_core::scene::{DebugLine, Finish};

const RED: Vec4 = Vec4::new(1.0, 0.0, 0.0, 1.0);

fn shoot_with_overlays(
    instances: &[RenderInstance],
    camera: &Camera,
    add_overlays: impl FnOnce(&mut Frame),
) -> RgbaImage {
    let mut frame = Frame::of_instances(instances);
    add_overlays(&mut frame);
    picture_of(&mut renderer(), SIZE, &frame, camera).unwrap()
}

fn count_red(image: &RgbaImage) -> usize {
    image.pixels().filter(|pixel| pixel[0] > 200 && pixel[1] < 100).count()
}

#[test]
fn a_ghost_is_hidden_by_its_solid_twin() {
    let hero = [resting(&HERO, Transform::IDENTITY)];
    let camera = Camera::framing(&hero, 1.0);
    let haunted = shoot_with_overlays(&hero, &camera, |frame| frame.ghosts.push(hero[0].clone().ghost(RED)));
    let changed = difference(&haunted, &shoot(&hero, &camera));
    assert!(changed < 0.001, "{changed} of the pixels changed");
}

#[test]
fn a_ghost_tints_what_is_behind_it_once_and_casts_no_shadow() {
    let model = prop(square(), unlit(Vec4::new(0.0, 1.0, 0.0, 1.0)), &[]);
    let camera = facing_square();
    let ghost = |z| resting(&model, at(Vec3::Z * z)).ghost(RED.with_w(0.5));
    let solid = [resting(&model, Transform::IDENTITY)];
    let seen =
        |ghosts| color_at(&shoot_with_overlays(&solid, &camera, |frame| frame.ghosts = ghosts), &camera, Vec3::Y);
    let [red, green, _] = seen(vec![ghost(0.2)]);
    assert!(red > 120 && green > 120, "{red}, {green}");
    assert_eq!(seen(vec![ghost(0.1), ghost(0.2)]), seen(vec![ghost(0.2)]));
    assert_eq!(seen(vec![ghost(0.3).ghost(Vec4::ZERO), ghost(0.2)]), seen(vec![ghost(0.2)]), "a faint one hid it");

    let hero = resting(&HERO, Transform::IDENTITY);
    let camera = Camera::framing(&solid, 1.0);
    let clear = shoot_with_overlays(&[], &camera, |frame| frame.ghosts.push(hero.ghost(Vec4::ZERO)));
    assert_eq!(difference(&clear, &shoot(&[], &camera)), 0.0);
}

#[test]
fn weights_are_red_where_a_joint_has_all_and_grey_where_it_has_none() {
    let mut hero = resting(&HERO, Transform::IDENTITY);
    let [arm, hand, shin, foot] =
        ["left_lower_arm", "left_hand", "left_lower_leg", "left_foot"].map(|role| HERO.joint(role).unwrap());
    let middle = |a: usize, b: usize| Vec3::from(hero.joints[a].translation.midpoint(hero.joints[b].translation));
    let on_arm = middle(arm, hand);
    let on_shin = middle(shin, foot);
    hero.look.finish = Finish::Weights(shin);
    let camera = Camera::framing_from(FRONT, std::slice::from_ref(&hero), 1.0);
    let image = picture(&mut renderer(), [256, 256], &[hero], &camera).unwrap();
    let [red, green, blue] = color_at(&image, &camera, on_shin);
    let grey = color_at(&image, &camera, on_arm);
    assert!(red > 200 && green < 60 && blue < 60, "{red}, {green}, {blue}");
    assert_color(grey, [grey[0]; 3]);
}

#[test]
fn a_mark_shows_through_surfaces_and_keeps_its_width_at_any_distance() {
    let wall = [resting(&prop(square(), unlit(Vec4::ONE), &[]), Transform::IDENTITY)];
    let camera = facing_square();
    let area = |line| count_red(&shoot_with_overlays(&wall, &camera, |frame| frame.debug_lines.push(line)));
    for depth in [0.5, -30.0] {
        let centre = Vec3::new(0.0, 1.0, depth);
        let disc = area(DebugLine::point(centre, RED, 20.0));
        assert!((270..=330).contains(&disc), "{disc} pixels");
        let band = area(DebugLine::line(centre - 1e3 * Vec3::X, centre + 1e3 * Vec3::X, RED, 6.0));
        assert!((5 * 96..=6 * 96).contains(&band), "{band} pixels");
    }
}

#[test]
fn a_mark_ends_at_the_camera() {
    let camera = facing_square();
    let ahead = Vec3::new(0.2, 1.0, 0.0);
    let behind = Vec3::new(0.2, 1.0, 50.0);
    let shot = |line| shoot_with_overlays(&[], &camera, |frame| frame.debug_lines.push(line));
    assert_eq!(count_red(&shot(DebugLine::point(behind, RED, 9.0))), 0);
    let line = shot(DebugLine::line(behind, ahead, RED, 5.0));
    assert_color(color_at(&line, &camera, ahead.with_x(0.4)), [255, 0, 0]);
    assert_ne!(color_at(&line, &camera, ahead.with_x(-0.2)), [255, 0, 0]);
}

#[test]
fn the_bind_pose_undoes_a_clip_and_a_posed_rest() {
    let walking = playing(&HERO, "walk", 0.3).in_bind_pose();
    for (joint, rest) in HERO.skeleton.rest_matrices().iter().enumerate() {
        assert!(walking.joints[joint].abs_diff_eq(*rest, 1e-4), "joint {joint}");
    }
    let mut model =
        Model::new(Skeleton::new(vec![joint(0), Joint { parent: Some(0), ..joint(1) }], Vec::new()), Vec::new());
    model
        .skins
        .push(moonrig_core::rig::Skin { bones: vec![(0, at(Vec3::ZERO).matrix()), (1, at(Vec3::NEG_Y).matrix())] });
    assert_eq!(resting(&Arc::new(model), at(Vec3::X)).in_bind_pose().joint_position(1), Vec3::new(1.0, 1.0, 0.0));
}
