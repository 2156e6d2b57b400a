//! What a crowd costs in draws, and what is left out of it.

use super::*;
use moonrig_core::rig::Alpha;

fn grid(model: &Arc<Model>, count: usize) -> Vec<RenderInstance> {
    let root = |index: usize| Transform {
        translation: Vec3::new((index % 10) as f32, 0.0, (index / 10) as f32),
        scale: Vec3::new(if index.is_multiple_of(2) { 1.0 } else { -1.0 }, 1.0, 1.0),
        ..Transform::IDENTITY
    };
    (0..count).map(|index| resting(model, root(index))).collect()
}

#[test]
fn draws_do_not_grow_with_a_crowd_even_if_it_is_mirrored_or_see_through() {
    for alpha in [Alpha::Opaque, Alpha::Blend] {
        let model = prop(square(), Material { alpha, ..Material::default() }, &[[255; 4]]);
        let [some, many] = [40, 400].map(|count| {
            let instances = grid(&model, count);
            let mut renderer = renderer();
            picture(&mut renderer, SIZE, &instances, &Camera::framing(&instances, 1.0)).unwrap();
            renderer.counts
        });
        assert_eq!((some.draws, some.instances, many.instances), (many.draws, 40, 400));
    }
}

#[test]
fn a_figure_out_of_view_is_left_out_unless_its_shadow_shows() {
    let [shown, behind, above] =
        [Vec3::ZERO, Vec3::Z * 40.0, Vec3::new(-2.0, 4.3, 2.5)].map(|position| resting(&HERO, at(position)));
    let camera = Camera::framing_from(Angle { yaw: 0.0, pitch: 30.0 }, std::slice::from_ref(&shown), 1.0);
    for (other, drawn) in [(behind, 1), (above, 2)] {
        let mut renderer = renderer();
        picture(&mut renderer, SIZE, &[shown.clone(), other], &camera).unwrap();
        assert_eq!(renderer.counts.instances, drawn);
    }
}
