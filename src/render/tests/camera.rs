//! Framing and moving the camera.

use super::*;
use crate::render::view::View;
use moonrig_core::math::Bounds;

/// The box around the instances' vertices, in fractions of the picture.
fn covered(instances: &[RenderInstance], camera: &Camera, size: [u32; 2]) -> (Vec2, Vec2) {
    let view = View::new(camera, size);
    let mut points = Vec::new();
    for RenderInstance { model, pose, joints, .. } in instances {
        for part in &model.parts {
            points.extend(
                model.meshes[part.mesh]
                    .surfaces
                    .iter()
                    .flat_map(|surface| surface.posed(part, &model.skins, pose, joints)),
            );
        }
    }
    let bounds = Bounds::around(points.into_iter().step_by(7).map(|point| view.project(point).unwrap().extend(0.0)));
    let size = glam::UVec2::from(size).as_vec2();
    (bounds.min.truncate() / size, bounds.max.truncate() / size)
}

#[test]
fn framing_fills_the_picture_at_any_size_shape_and_angle() {
    let scenes = [
        vec![resting(&HERO, scaled(Vec3::splat(0.006)))],
        vec![resting(&HERO, scaled(Vec3::splat(120.0)))],
        vec![playing(&HERO, "get_up", 0.0)],
        vec![resting(&HERO, at(Vec3::X * 40.0)), resting(&HERO, at(Vec3::new(45.0, 0.0, -6.0)))],
    ];
    let shots = [(Angle::default(), [1280, 720]), (Angle { yaw: 200.0, pitch: 90.0 }, [400, 900])];
    for (instances, (angle, size)) in scenes.iter().flat_map(|instances| shots.map(|shot| (instances, shot))) {
        let (min, max) =
            covered(instances, &Camera::framing_from(angle, instances, size[0] as f32 / size[1] as f32), size);
        assert!(min.min_element() > 0.05 && max.max_element() < 0.95, "cropped: {min} to {max}");
        assert!((max - min).max_element() > 0.7, "small: {min} to {max}");
    }
}

#[test]
fn a_close_up_is_near_its_joint() {
    let instances = [playing(&HERO, "idle", 0.0)];
    for name in ["head", "left_hand", "left_eye"] {
        let joint = HERO.joint(name).unwrap();
        let camera = Camera::close_up(Angle::default(), &instances[0], joint, 1.0);
        let pixel = View::new(&camera, [100, 100]).project(instances[0].joints[joint].translation.into()).unwrap();
        assert!(pixel.distance(Vec2::splat(50.0)) < 30.0, "{name} is at {pixel}");
        assert!(camera.distance < Camera::framing(&instances, 1.0).distance / 2.0);
    }
}

#[test]
fn panning_keeps_pace_with_the_pointer_and_zoom_and_orbit_are_bounded() {
    let mut camera = facing_square();
    camera.orbit(-50.0, 20.0);
    let held = camera.focus;
    camera.pan(Vec2::new(0.2, 0.1));
    assert!(View::new(&camera, [200, 100]).project(held).unwrap().distance(Vec2::new(120.0, 40.0)) < 0.01);
    let distance = camera.distance;
    camera.zoom(2.0);
    assert_eq!(camera.distance, distance / 2.0);
    camera.zoom(f32::INFINITY);
    camera.orbit(0.0, 500.0);
    assert_eq!((camera.distance, camera.angle), (distance / 1000.0, Angle { yaw: 310.0, pitch: 90.0 }));
}

#[test]
fn following_tracks_travel_in_the_pose_alike_at_any_frame_rate() {
    let hips = HERO.joint("hips").unwrap();
    let travelled = |metres: f32| {
        let mut pose = HERO.skeleton.rest_pose().clone();
        pose.set_translation(hips, pose.translation(hips) + Vec3::new(0.0, metres.sin() / 10.0, metres));
        RenderInstance::new("hero".into(), HERO.clone(), Transform::IDENTITY, pose)
    };
    let start = Camera::framing(&[travelled(0.0)], 1.0);
    let moved = |rate: u32| {
        let mut camera = start.clone();
        for frame in 0..=rate {
            camera.follow(&travelled(2.0 * frame as f32 / rate as f32), 1.0 / rate as f32);
        }
        camera.focus - start.focus
    };
    assert!(moved(10).distance(moved(144)) < 1e-3);
    assert!(moved(60).distance(Vec3::Z * 1.7) < 0.01, "{}", moved(60));
}
