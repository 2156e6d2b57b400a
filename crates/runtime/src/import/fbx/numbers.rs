//! ufbx's numbers as glam's. A double can overflow a float, so whoever converts checks the result.

use glam::{Affine3A, DVec4, Quat, Vec3, Vec4};
use moonrig_core::math::Transform;

pub fn vector(v: ufbx::Vec3) -> Vec3 {
    Vec3::new(v.x as f32, v.y as f32, v.z as f32)
}

pub fn rotation(q: ufbx::Quat) -> Quat {
    Quat::from_vec4(DVec4::new(q.x, q.y, q.z, q.w).normalize().as_vec4())
}

pub fn transform(t: &ufbx::Transform) -> Transform {
    Transform { translation: vector(t.translation), rotation: rotation(t.rotation), scale: vector(t.scale) }
}

/// As the values of a joint's three tracks.
pub fn channels(t: Transform) -> [Vec4; 3] {
    [t.translation.extend(0.0), t.rotation.into(), t.scale.extend(0.0)]
}

pub fn matrix(m: &ufbx::Matrix) -> Affine3A {
    let columns = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    Affine3A::from_cols_array(&columns.map(|number| number as f32))
}

/// Held between 0 and 1. What is not a number is 0.
pub fn fraction(number: f64) -> f32 {
    if number > 0.0 { number.min(1.0) as f32 } else { 0.0 }
}
