//! What a renderer, a film or a bake is shown of a scene: frames, at ticks or between them.

mod frame;
mod instance;
mod sampler;

pub use frame::{Frame, Label};
pub use instance::{RenderInstance, outlined, side_color};
pub use sampler::FrameSampler;
