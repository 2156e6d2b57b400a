//! Transforms, vector lanes and easing. Knows nothing of skeletons.

mod ease;
mod hinge;
pub mod lanes;
mod prefetch;
mod spring;
mod transform;

pub use ease::Ease;
pub use hinge::{shortest_turn, two_bones};
pub use lanes::{LANES, Lanes};
pub use prefetch::prefetch;
pub use spring::Damped;
pub use transform::{Bounds, Transform, rotation_vector};

/// The value that `share` of the others lie below. There is at least one.
pub fn quantile(mut values: Vec<f32>, share: f32) -> f32 {
    let index = ((values.len() - 1) as f32 * share) as usize;
    *values.select_nth_unstable_by(index, f32::total_cmp).1
}

/// Without SSE 4.1, `f64::floor` is a call. Going through a whole number is not, and is the same for all that one can hold.
#[inline(always)]
pub fn floor(value: f64) -> f64 {
    if (0.0..1e9).contains(&value) { f64::from(value as i32) } else { value.floor() }
}
