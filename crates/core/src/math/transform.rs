//! A joint's transform, bounding boxes, and small formulas on quaternions and segments.
//!
//! Angles are in radians, and quaternions are of unit length.

use super::Portable;
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A};
use serde::{Deserialize, Serialize};

/// A transform that applies its scale, then its rotation, then its translation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// The position of the origin, in the parent's space.
    pub translation: Vec3,
    /// The orientation, in the parent's space.
    pub rotation: Quat,
    /// The scale along each of its own axes.
    pub scale: Vec3,
}

impl Transform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self { translation: Vec3::ZERO, rotation: Quat::IDENTITY, scale: Vec3::ONE };

    /// Converts it to a matrix.
    pub fn matrix(&self) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }

    /// Composes it with `child`, which is given in this transform's space. The result is exact unless a non-uniform
    /// scale lies above a rotation, since that would need skew.
    #[inline(always)]
    pub fn then(&self, child: &Self) -> Self {
        Self {
            translation: self.point(child.translation),
            rotation: self.rotation * child.rotation,
            scale: self.scale * child.scale,
        }
    }

    /// Transforms a point from this transform's space to its parent's.
    #[inline(always)]
    pub fn point(&self, local: Vec3) -> Vec3 {
        self.translation + self.rotation * (self.scale * local)
    }

    /// Blends toward `to` by `weight`. The rotation is a normalized linear blend (nlerp) along the shortest arc.
    pub fn lerp(&self, to: &Self, weight: f32) -> Self {
        Self {
            translation: self.translation.lerp(to.translation, weight),
            rotation: self.rotation.lerp(to.rotation, weight),
            scale: self.scale.lerp(to.scale, weight),
        }
    }

    /// Whether it holds no NaN or infinity.
    pub fn is_finite(&self) -> bool {
        self.translation.is_finite() && self.rotation.is_finite() && self.scale.is_finite()
    }
}

/// Makes a rotation from degrees about X, then about Y, then about Z.
pub fn rotation_from_degrees(degrees: glam::DVec3) -> glam::DQuat {
    let [x, y, z] = degrees.to_array().map(f64::to_radians);
    glam::DQuat::from_euler(glam::EulerRot::ZYX, z, y, x)
}

/// Undoes [`rotation_from_degrees`].
pub fn degrees_of_rotation(rotation: glam::DQuat) -> glam::DVec3 {
    let (z, y, x) = rotation.to_euler(glam::EulerRot::ZYX);
    [x, y, z].map(f64::to_degrees).into()
}

/// Returns a rotation's axis times its angle, along the shortest arc. It is exact for tiny angles, where `acos` is not.
pub fn rotation_vector(rotation: Quat) -> Vec3 {
    let q = if rotation.w < 0.0 { -rotation } else { rotation };
    let sine = q.xyz().length();
    if sine < 1e-6 { 2.0 * q.xyz() } else { q.xyz() * (2.0 * sine.portable_atan2(q.w) / sine) }
}

/// An axis-aligned bounding box, which is empty until a point is added.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bounds {
    /// The corner with the lowest coordinates.
    pub min: Vec3,
    /// The corner with the highest coordinates.
    pub max: Vec3,
}

impl Bounds {
    /// The box that contains nothing.
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// Returns the smallest box that contains all the points.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().fold(Self::EMPTY, |bounds, point| bounds.union(Self { min: point, max: point }))
    }

    /// Returns the smallest box that contains both.
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Whether it contains no point.
    pub fn is_empty(&self) -> bool {
        self.min.x > self.max.x
    }

    /// Returns its extent along each axis, which is zero if it is empty.
    pub fn size(&self) -> Vec3 {
        if self.is_empty() { Vec3::ZERO } else { self.max - self.min }
    }
}

/// Returns the smallest rotation from one unit vector to another. Unlike `Quat::from_rotation_arc`, it does not round a
/// tiny rotation down to none.
#[inline]
pub fn shortest_arc(from: Vec3A, to: Vec3A) -> Quat {
    let arc = from.cross(to).extend(1.0 + from.dot(to));
    if arc.w > 1e-4 { Quat::from_vec4(arc.normalize()) } else { Quat::from_rotation_arc(from.into(), to.into()) }
}

/// Returns the twist of a swing-twist decomposition: a rotation's angle about a unit axis, in radians from -π to π.
#[inline]
pub fn twist_about(rotation: Quat, axis: Vec3) -> f32 {
    2.0 * (rotation.xyz().dot(axis) * rotation.w.signum()).portable_atan2(rotation.w.abs())
}

/// Returns how far along the segment `span`, from 0 to 1, lies the point nearest to `offset`. Both are measured from
/// the segment's start.
#[inline]
pub fn fraction_along(span: Vec3, offset: Vec3) -> f32 {
    (offset.dot(span) / span.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0)
}

/// Extracts the rotation from a matrix of any scale that does not mirror. A degenerate matrix gives the identity.
pub fn rotation_from_matrix(matrix: Mat3A) -> Quat {
    let x = matrix.x_axis.normalize_or_zero();
    let z = x.cross(matrix.y_axis).normalize_or_zero();
    let rotation = Quat::from_mat3a(&Mat3A::from_cols(x, z.cross(x), z));
    if z.length_squared() > 0.5 && rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY }
}

/// Returns the rotation of a matrix's polar decomposition, which skew and non-uniform scale don't distort. It is found
/// by Newton's method.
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
    // A bone that is scaled to nothing has no rotation to find.
    if matrix.is_finite() { Quat::from_mat3a(&matrix).normalize() } else { Quat::IDENTITY }
}

/// Returns the unit direction `from`, turned toward the unit direction `to` by at most `step` radians.
pub fn turned_toward(from: Vec3, to: Vec3, step: f32) -> Vec3 {
    let turn = rotation_vector(Quat::from_rotation_arc(from.normalize(), to));
    if turn.length() <= step { to } else { (Quat::from_scaled_axis(turn.clamp_length_max(step)) * from).normalize() }
}
