//! Hidden parts, and the bones that are drawn where no part is left.

use super::*;
use crate::render::bones::{Bones, Side};
use moonrig_core::rig::{Channel, Interpolation, RawClip, Track};

fn hiding(instance: &RenderInstance, hidden: Vec<bool>) -> RenderInstance {
    RenderInstance { look: Look { hidden: hidden.into(), ..Look::default() }, ..instance.clone() }
}

fn bare_hero() -> RenderInstance {
    hiding(&resting(&HERO, Transform::IDENTITY), vec![true; HERO.parts.len()])
}

fn position(instance: &RenderInstance, joint: &str) -> Vec3 {
    instance.joints[instance.model.joint(joint).unwrap()].translation.into()
}

#[test]
fn a_hidden_part_leaves_no_trace_in_picture_shadow_or_framing() {
    let one = prop(square(), Material::default(), &[]);
    let mut two = Arc::into_inner(prop(square(), Material::default(), &[])).unwrap();
    two.skeleton = Skeleton::new(vec![joint(0), Joint { rest: at(Vec3::X), ..joint(1) }], Vec::new());
    two.parts.insert(0, Part { mesh: 0, joint: 1, skin: None, first_morph: 0 });
    let one = resting(&one, Transform::IDENTITY);
    let two = resting(&Arc::new(two), Transform::IDENTITY);
    let one = [one];
    let hidden = [hiding(&two, vec![true])];
    let two = [two];
    assert_eq!(Camera::framing(&hidden, 1.0), Camera::framing(&one, 1.0));
    let mut camera = Camera::framing(&two, 1.0);
    camera.zoom(0.5);
    assert_eq!(difference(&shoot(&hidden, &camera), &shoot(&one, &camera)), 0.0);
    assert!(difference(&shoot(&two, &camera), &shoot(&one, &camera)) > 0.02);
    let both = [hidden[0].clone(), two[0].clone()];
    assert!(difference(&shoot(&both, &camera), &shoot(&two, &camera)) < 0.001);
}

#[test]
fn a_model_with_every_part_hidden_is_bones_blue_on_the_left_and_orange_on_the_right() {
    let instances = [bare_hero()];
    let camera = Camera::framing_from(FRONT, &instances, 1.0);
    let image = picture(&mut renderer(), [256, 256], &instances, &camera).unwrap();
    let thigh = |upper, lower| position(&instances[0], upper).lerp(position(&instances[0], lower), 0.25);
    let [red, _, blue] = color_at(&image, &camera, thigh("left_upper_leg", "left_lower_leg"));
    assert!(blue / 2 > red, "{red} red and {blue} blue");
    let [red, _, blue] = color_at(&image, &camera, thigh("right_upper_leg", "right_lower_leg"));
    assert!(red / 2 > blue, "{red} red and {blue} blue");
}

#[test]
fn a_humanoid_has_no_bone_above_its_hips_in_the_tree() {
    let bones = Bones::new(&HERO);
    let hips = HERO.joint("hips").unwrap();
    assert!(bones.links.len() > 20);
    assert!(bones.links.iter().all(|link| HERO.skeleton.ancestry(link.from).any(|joint| joint == hips)));
    assert_eq!(bones.sides[HERO.joint("left_hand").unwrap()], Side::Left);
}

#[test]
fn a_creature_has_bones_that_follow_translation_and_none_to_its_holder_or_a_camera() {
    let node = |index, parent, y| Joint { parent, rest: at(Vec3::Y * y), ..joint(index) };
    let holder = node(0, None, 0.0);
    let body = node(1, Some(0), 1.0);
    let camera = node(3, Some(0), 9.0);
    let skeleton = Skeleton::new(vec![holder, body, node(2, Some(1), 0.5), camera], Vec::new());
    let slide = |joint, y| Track {
        channel: Channel::Translation(joint),
        interpolation: Interpolation::Linear,
        times: [0.0, 1.0].into(),
        values: vec![Vec4::Y * y, Vec4::new(2.0, y, 0.0, 0.0)],
    };
    let take = RawClip::new("slide".into(), vec![slide(1, 1.0), slide(2, 0.5)]);
    let instance = playing(&Arc::new(Model::new(skeleton, vec![take]).measured()), "slide", 1.0);
    let bones = Bones::new(&instance.model);
    assert_eq!((bones.links.len(), bones.knobs.len()), (1, 2));
    let ends = [Vec3::ZERO, Vec3::Y].map(|end| bones.matrices(&instance)[0].transform_point3(end));
    assert_eq!(ends, [Vec3::new(2.0, 1.0, 0.0), Vec3::new(4.0, 1.5, 0.0)]);
}
