//! Retargeting: puts a humanoid's clip on another humanoid, baked into an ordinary raw clip.
//!
//! Both are compared with one T-pose in character space (`body`, `tpose`). Each bone's rotation from that pose is read
//! from the source (`source`) and applied to the target (`target`), so bone rolls, A-poses and units drop out. The hips
//! then go where the soles or the trunk meet the ground (`soles`, `hull`, `long_feet`), and the hands and knees
//! that bear weight are put on it (`supports`).

mod anatomy;
mod body;
mod flight;
mod hull;
mod long_feet;
mod soles;
mod source;
mod supports;
mod target;
mod tpose;

use super::{Model, RawClip};
use crate::error::Result;
use source::SourceMotion;

pub use anatomy::{Anatomy, AnatomyBone};
pub use body::{Body, BodyCache};
pub(super) use body::{sole_level, tpose_rotations};
pub use soles::SoleGeometry;

/// Retargets a clip, with tracks for the body alone. `yaw` turns the whole clip, in radians about +Y. Fails unless both
/// models are humanoids.
pub fn retarget(raw: &RawClip, from: &Model, to: &Model, yaw: f32) -> Result<RawClip> {
    let source = SourceMotion::of(raw, from, from.body()?, yaw);
    let mut clip = raw.with_tracks(target::tracks(&source, to, to.body()?));
    clip.lost_root = target::lost_root(&source, to, to.body()?);
    // It may have more keys than its source, whose frames are those that a script counts.
    clip.rate = Some(raw.source_rate());
    Ok(clip)
}
