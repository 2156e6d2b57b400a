//! Transforms, SIMD lanes, easing, springs and analytic two-bone IK. Nothing here knows of skeletons or keeps state
//! between calls, apart from a spring's own value.

pub mod lanes;
mod planar;
mod portable;
mod prefetch;
mod scalar;
mod smoothed;
mod transform;
mod two_bone_ik;

pub use lanes::{LANES, Lanes};
pub use planar::{turned, wrap_angle, yaw_of};
pub use portable::Portable;
pub use prefetch::prefetch;
pub use scalar::{DampedSpring, Ease, floor, quantile, rounded, smooth_max, soft_limit, srgb_to_linear, stable_hash};
pub(crate) use scalar::{FNV_OFFSET, FNV_PRIME};
pub use smoothed::{Linear, Smoothed};
pub use transform::{
    Bounds, Transform, degrees_of_rotation, fraction_along, nearest_rotation, rotation_from_degrees,
    rotation_from_matrix, rotation_vector, shortest_arc, turned_toward, twist_about,
};
pub use two_bone_ik::{fold_two_bones, solve_two_bone_ik};
