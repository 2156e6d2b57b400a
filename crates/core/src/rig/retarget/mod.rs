//! Puts a humanoid's clip on another humanoid, baked into an ordinary take.
//!
//! Both are compared with one T-pose in *character space* (+X to the left, +Y up, +Z ahead). Each bone's turn from
//! that pose carries over, so bone rolls, A-poses and units drop out. The hips then go where the feet meet the ground.

mod anatomy;
mod body;

use super::{Model, RawClip};
use crate::error::Result;
use source::Capture;

mod hull;
mod soles;
mod source;
mod target;
mod tpose;

pub use anatomy::{Anatomy, Fleshed};
pub use body::{Body, BodyCache};
pub(super) use body::{sole_level, tpose_turns};
pub use soles::Footing;

/// `yaw` turns the whole clip, in radians about +Y. The take has tracks for the body alone.
pub fn retarget(take: &RawClip, from: &Model, to: &Model, yaw: f32) -> Result<RawClip> {
    let capture = Capture::of(take, from, from.body()?, yaw);
    Ok(take.with_tracks(target::tracks(&capture, to, to.body()?)))
}
