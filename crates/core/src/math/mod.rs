//! Transforms, vector lanes, easing, springs and the two-bone solver. Knows nothing of skeletons.

mod ease;
mod hinge;
pub mod lanes;
mod prefetch;
mod scalar;
mod spring;
mod transform;

pub use ease::Ease;
pub use hinge::{shortest_turn, two_bones};
pub use lanes::{LANES, Lanes};
pub use prefetch::prefetch;
pub use scalar::{floor, quantile, rounded, srgb_to_linear, stable_hash};
pub use spring::Damped;
pub use transform::{Bounds, Transform, nearest_rotation, rotation_in, rotation_vector, share_along, twist_about};
