//! Puts a humanoid's clip on another humanoid, baked into an ordinary take.
//!
//! Both are compared with one T-pose in *character space* (+X to the left, +Y up, +Z ahead). Each bone's turn from
//! that pose carries over, so bone rolls, A-poses and units drop out. The hips then go where the feet meet the ground.

mod anatomy;
mod body;
mod bulk;
mod capture;
mod floor;
mod perform;
mod soles;
mod tpose;
mod twist;

pub use anatomy::Anatomy;
pub use body::BodyCache;
pub(super) use body::{sole_level, tpose_turns};

use super::{Model, RawClip};
use crate::error::Result;
use capture::Capture;

/// `yaw` turns the whole clip, in radians about +Y. The take has tracks for the body alone.
pub fn retarget(take: &RawClip, from: &Model, to: &Model, yaw: f32) -> Result<RawClip> {
    let capture = Capture::of(take, from, from.body()?, yaw);
    Ok(take.with_tracks(perform::tracks(&capture, to, to.body()?)))
}
