//! One joint's transform, boxes, and small formulas on quaternions and segments.

use glam::{Affine3A, Mat3A, Quat, Vec3};

/// Scale, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub translation: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Transform {
    pub const IDENTITY: Self = Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    pub fn matrix(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    /// `child` is in this transform's space. Exact unless an uneven scale lies above a turn.
    #[inline(always)]
    pub fn then(&self, child: &Self) -> Self {
        Self {
            translation: self.point(child.translation),
            rotation: self.rotation * child.rotation,
            scale: self.scale * child.scale,
        }
    }

    #[inline(always)]
    pub fn point(&self, local: Vec3) -> Vec3 {
        self.translation + self.rotation * (self.scale * local)
    }

    pub fn lerp(&self, to: &Self, weight: f32) -> Self {
        Self {
            translation: self.translation.lerp(to.translation, weight),
            rotation: nlerp(self.rotation, to.rotation, weight),
            scale: self.scale.lerp(to.scale, weight),
        }
    }

    pub fn is_finite(&self) -> bool {
        self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }
}

/// Normalised linear blend along the shortest arc.
fn nlerp(from: Quat, to: Quat, weight: f32) -> Quat {
    from.lerp(to, weight)
}

/// Axis times angle in radians, along the shortest arc. Exact for tiny angles, where `acos` is not.
pub fn rotation_vector(rotation: Quat) -> Vec3 {
    let q = if rotation.w < 0.0 { -rotation } else { rotation };
    let sine = q.xyz().length();
    if sine < 1e-6 { 2.0 * q.xyz() } else { q.xyz() * (2.0 * sine.atan2(q.w) / sine) }
}

/// An axis-aligned box. Empty until a point is added.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    pub fn size(&self) -> Vec3 {
        if self.is_empty() { Vec3::ZERO } else { self.max - self.min }
    }
}

/// Radians, from -π to π: the part of a rotation that is about a unit axis.
#[inline]
pub fn twist_about(rotation: Quat, axis: Vec3) -> f32 {
    2.0 * (rotation.xyz().dot(axis) * rotation.w.signum()).atan2(rotation.w.abs())
}

/// From 0 to 1: how far along a segment the point nearest to another lies. Both are given from the segment's start.
#[inline]
pub fn share_along(span: Vec3, offset: Vec3) -> f32 {
    (offset.dot(span) / span.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
}

/// The rotation in a matrix that does not mirror, whatever its scale.
pub fn rotation_in(matrix: Mat3A) -> Quat {
    let x = matrix.x_axis.normalize_or_zero();
    let z = x.cross(matrix.y_axis).normalize_or_zero();
    let rotation = Quat::from_mat3a(&Mat3A::from_cols(x, z.cross(x), z));
    if z.length_squared() > 0.5 && rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY }
}

/// The rotation of a polar decomposition, by Newton's method, so that skew and uneven scale don't bend it.
pub fn nearest_rotation(matrix: Mat3A) -> Quat {
    const STEPS: usize = 6;
    let unit = |matrix: Mat3A| {
        let size =
            (matrix.x_axis.length_squared() + matrix.y_axis.length_squared() + matrix.z_axis.length_squared()) / 3.0;
        matrix * size.sqrt().recip()
    };
    let mut matrix = unit(matrix);
    // Negating a mirror makes it a rotation, and turns all of a mirrored figure's bones alike.
    if matrix.determinant() < -1e-6 {
        matrix = -matrix;
    }
    for _ in 0..STEPS {
        let (x, y, z) = (matrix.x_axis, matrix.y_axis, matrix.z_axis);
        matrix = unit(matrix + unit(Mat3A::from_cols(y.cross(z), z.cross(x), x.cross(y))));
    }
    // A bone that is scaled to nothing has no turn to find.
    if matrix.is_finite() { Quat::from_mat3a(&matrix).normalize() } else { Quat::IDENTITY }
}
