//! What every format of model is held to.

pub const MAX_JOINTS: usize = 65_536;
pub const MAX_MORPHS: usize = 65_536;
/// Of one clip.
pub const MAX_SECONDS: f64 = 86_400.0;
