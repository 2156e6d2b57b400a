//! Vertex effects, against the same move made with a transform.

use super::*;
use glam::Quat;
use moonrig_core::modifier::{Displacement, Program, Uniform};

fn displaced(mut instance: RenderInstance, text: &str, weight: f32) -> RenderInstance {
    let uniforms = vec![Uniform { name: "by".into(), is_vector: true }];
    let program = Arc::new(Program { file: "effect.wgsl".into(), text: text.into(), uniforms });
    instance.look.effect =
        Some(Box::new(Displacement { program, uniforms: vec![0.0, 0.4, 0.0], weight, reach: 1.0, time: 2.0 }));
    instance
}

#[test]
fn an_effect_moves_the_surface_its_lighting_and_its_shadow() {
    let tilt = |hook| {
        format!(
            "fn {hook}(vertex: Vertex) -> vec3f {{
                let p = vertex.position - vertex.origin;
                return vertex.origin + vec3f(-p.y, p.x, p.z) + uniforms.by * vertex.time;
            }}"
        )
    };
    let root = Transform { rotation: Quat::from_rotation_z(90f32.to_radians()), ..at(Vec3::Y * 0.8) };
    let upright = resting(&HERO, Transform::IDENTITY);
    let tilted = resting(&HERO, root);
    let camera = Camera::framing_from(Angle { yaw: 20.0, pitch: 50.0 }, std::slice::from_ref(&tilted), 1.0);
    let expected = shoot(&[tilted], &camera);
    assert!(difference(&shoot(std::slice::from_ref(&upright), &camera), &expected) > 0.05);
    for hook in ["before_skinning", "after_skinning"] {
        let unlike = difference(&shoot(&[displaced(upright.clone(), &tilt(hook), 1.0)], &camera), &expected);
        assert!(unlike < 0.005, "{hook}: {unlike}");
    }
}

#[test]
fn a_weight_takes_its_share_on_a_mirrored_figure() {
    let lift = "fn after_skinning(vertex: Vertex) -> vec3f { return vertex.position + uniforms.by; }";
    let mirror = scaled(Vec3::new(-1.0, 1.0, 1.0));
    let lifted = [resting(&HERO, Transform { translation: Vec3::Y * 0.2, ..mirror })];
    let camera = Camera::framing_from(FRONT, &lifted, 1.0);
    let unlike = difference(&shoot(&[displaced(resting(&HERO, mirror), lift, 0.5)], &camera), &shoot(&lifted, &camera));
    assert!(unlike < 0.005, "{unlike}");
}

#[test]
fn an_effect_that_the_device_refuses_is_an_error_in_its_file() {
    let instance = displaced(resting(&HERO, Transform::IDENTITY), "\nfn mr_mesh_vertex() {}", 1.0);
    let error = picture(&mut renderer(), SIZE, &[instance], &facing_square()).unwrap_err();
    assert_eq!((error.file(), error.line()), (Some("effect.wgsl"), Some(2)), "{error}");
}

#[test]
fn a_vertex_that_is_sent_nowhere_stays_where_it_was() {
    let lost = "fn after_skinning(vertex: Vertex) -> vec3f { return vertex.position / uniforms.by.x * uniforms.by.x; }";
    let plain = [resting(&HERO, Transform::IDENTITY)];
    let camera = Camera::framing_from(FRONT, &plain, 1.0);
    let unlike = difference(&shoot(&[displaced(plain[0].clone(), lost, 1.0)], &camera), &shoot(&plain, &camera));
    assert!(unlike < 0.005, "{unlike}");
}
