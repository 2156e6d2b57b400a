//! Whole frames: shadows, the ground, scale, limits and the life of a model's copy.

use super::*;
use crate::render::bindings::Layouts;
use crate::render::models::Models;
use crate::render::shadow::KEY_DIRECTION;
use moonrig_core::rig::Alpha;

/// Whether the ground is dark where the key light would carry `point`.
fn shadow_of(point: Vec3, instance: &RenderInstance) -> bool {
    let spot = point - KEY_DIRECTION * (point.y / KEY_DIRECTION.y);
    let mut camera = Camera::framing_from(Angle { yaw: 0.0, pitch: 90.0 }, std::slice::from_ref(instance), 1.0);
    camera.focus = spot;
    camera.distance = 0.3;
    let [shown, bare] = [instance.clone(), resting(&instance.model, at(Vec3::X * 50.0))]
        .map(|instance| color_at(&shoot(&[instance], &camera), &camera, spot)[1]);
    assert!(bare.abs_diff(shown) <= 2 || shown < bare - 25, "{shown} is neither {bare} nor its shadow");
    bare.abs_diff(shown) > 2
}

#[test]
fn the_shadow_follows_the_pose_while_the_root_stands_still() {
    let idle = playing(&HERO, "idle", 0.0);
    let waving = playing(&HERO, "wave", 1.2);
    let wrist = waving.joints[HERO.joint("right_hand").unwrap()].translation.into();
    assert!(shadow_of(wrist, &waving));
    assert!(!shadow_of(wrist, &idle));
}

#[test]
fn what_is_cut_out_casts_no_shadow() {
    let leaf = Material { alpha: Alpha::Cutoff(0.5), color_texture: Some(MAP), ..Default::default() };
    let instance = resting(&prop(square(), leaf, &[[0; 4], [255; 4]]), Transform::IDENTITY);
    assert_eq!([-0.25, 0.25].map(|x| shadow_of(Vec3::new(x, 1.0, 0.0), &instance)), [false, true]);
}

#[test]
fn a_surface_does_not_shadow_itself_at_any_slant() {
    let model = prop(square(), Material::default(), &[]);
    let mut renderer = Renderer::new(&GPU, PICTURE_FORMAT).unwrap();
    let key_light = "fn shade_surface(surface: Surface) -> vec4f { return vec4f(surface.key_light); }";
    renderer.set_shaders(&[("surface.wgsl", key_light)]).unwrap();
    for degrees in [-110.0f32, -80.0, -40.0, 0.0, 20.0] {
        let rotation = glam::Quat::from_rotation_y(degrees.to_radians());
        let instances = [resting(&model, Transform { rotation, ..Transform::IDENTITY })];
        let mut camera = Camera::framing_from(Angle { yaw: degrees, pitch: 0.0 }, &instances, 1.0);
        camera.zoom(30.0);
        let image = picture(&mut renderer, SIZE, &instances, &camera).unwrap();
        assert!(image.pixels().all(|pixel| pixel[0] >= 254), "acne at {degrees} degrees");
    }
}

#[test]
fn what_sinks_through_the_ground_is_dimmed() {
    let instances = [resting(&prop(square(), unlit(Vec4::new(1.0, 0.0, 0.0, 1.0)), &[]), at(Vec3::NEG_Y))];
    let camera = Camera::framing(&instances, 1.0);
    let image = shoot(&instances, &camera);
    let [above, below] = [0.1, -0.1].map(|y| color_at(&image, &camera, Vec3::Y * y));
    assert_eq!(above, [255, 0, 0]);
    assert!(below[1] > 80 && below[0] > below[1] + 30, "{below:?}");
}

#[test]
fn the_picture_is_the_same_at_any_scale_and_far_from_the_origin() {
    let pose = playing(&HERO, "walk", 0.1).pose;
    let shot = |root| {
        let instances = [RenderInstance::new("hero".into(), HERO.clone(), root, pose.clone())];
        shoot(&instances, &Camera::framing(&instances, 1.0))
    };
    let life_size = shot(Transform::IDENTITY);
    for root in [scaled(Vec3::splat(0.001)), scaled(Vec3::splat(100.0)), at(Vec3::new(1000.0, 0.0, -1000.0))] {
        let changed = difference(&shot(root), &life_size);
        assert!(changed < 0.01, "{changed} of the picture differs with {root:?}");
    }
}

#[test]
fn a_target_that_is_not_srgb_gets_the_same_colours() {
    let instances = [resting(&prop(square(), Material::default(), &[]), Transform::IDENTITY)];
    let camera = facing_square();
    let mut plain = Renderer::new(&GPU, wgpu::TextureFormat::Rgba8Unorm).unwrap();
    let found = picture(&mut plain, SIZE, &instances, &camera).unwrap();
    let expected = shoot(&instances, &camera);
    for point in [Vec3::Y, Vec3::new(0.55, 1.4, 0.0)] {
        assert_color(color_at(&found, &camera, point), color_at(&expected, &camera, point));
    }
}

#[test]
fn scenes_with_nothing_to_see_show_the_stage() {
    let bare = Arc::new(Model::new(Skeleton::new(Vec::new(), Vec::new()), Vec::new()).measured());
    let square = prop(square(), Material::default(), &[]);
    let stage = shoot(&[], &Camera::framing(&[], 1.0));
    assert!(stage.pixels().all(|pixel| pixel[2] > 60 && pixel[3] == 255));
    for instance in
        [resting(&bare, Transform::IDENTITY), resting(&square, scaled(Vec3::ZERO)), resting(&square, scaled(Vec3::NAN))]
    {
        let instances = [instance];
        assert_eq!(difference(&shoot(&instances, &Camera::framing(&instances, 1.0)), &stage), 0.0);
    }
}

#[test]
fn sizes_are_kept_or_refused() {
    let shot = |size| picture(&mut renderer(), size, &[], &facing_square());
    assert_eq!(shot([67, 1]).unwrap().dimensions(), (67, 1));
    for size in [[0, 10], [8193, 1], [8192, 8192], [u32::MAX; 2]] {
        assert!(shot(size).unwrap_err().message().starts_with(&format!("can't draw {}x{} pixels", size[0], size[1])));
    }
}

#[test]
fn device_errors_are_returned() {
    let gpu = Gpu::headless(Ok).unwrap();
    assert!(
        Renderer::new(&gpu, wgpu::TextureFormat::Rgba8Uint).is_ok_and(|mut r| picture(
            &mut r,
            SIZE,
            &[],
            &facing_square()
        )
        .is_err())
    );
    crate::render::bindings::allocate(&gpu, "too large", u64::MAX, wgpu::BufferUsages::VERTEX);
    assert!(gpu.check().unwrap_err().message().starts_with("the graphics device failed"));
    assert_eq!(gpu.check(), Ok(()));
    let refused = gpu.check_buffer("morph targets", 1 << 40, wgpu::BufferUsages::STORAGE).unwrap_err();
    assert!(refused.message().starts_with("its morph targets need 1048576 MiB"));
}

#[test]
fn a_model_is_uploaded_once_and_dropped_with_its_source() {
    let mut models = Models::new(&GPU);
    let layouts = Layouts::new(&GPU);
    let model = prop(square(), Material::default(), &[]);
    let copy = Arc::downgrade(&models.get(&GPU, &layouts, &model).unwrap());
    models.drop_unused();
    assert_eq!(Arc::as_ptr(&models.get(&GPU, &layouts, &model).unwrap()), copy.as_ptr());
    drop(model);
    models.drop_unused();
    assert!(copy.upgrade().is_none());
}

#[test]
fn models_that_live_on_undrawn_leave_the_device() {
    let mut models = Models::new(&GPU);
    let layouts = Layouts::new(&GPU);
    let sources: Vec<_> = (0..20).map(|_| prop(square(), Material::default(), &[])).collect();
    let mut copies = Vec::new();
    for source in &sources {
        models.drop_unused();
        models.get(&GPU, &layouts, &sources[0]).unwrap();
        copies.push(Arc::downgrade(&models.get(&GPU, &layouts, source).unwrap()));
    }
    models.drop_unused();
    let kept: Vec<usize> = (0..20).filter(|&index| copies[index].strong_count() > 0).collect();
    assert_eq!(kept, [0, 15, 16, 17, 18, 19]);
}
