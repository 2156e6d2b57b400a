//! Easing curves, for fades and for keys written in Lua.

/// A curve from (0, 0) to (1, 1) that never leaves that square.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Ease {
    #[default]
    Smooth,
    Linear,
    In,
    Out,
}

impl Ease {
    pub const NAMES: &[(&str, Ease)] =
        &[("smooth", Ease::Smooth), ("linear", Ease::Linear), ("in", Ease::In), ("out", Ease::Out)];

    pub fn apply(self, progress: f32) -> f32 {
        let u = progress.clamp(0.0, 1.0);
        match self {
            Ease::Smooth => u * u * (3.0 - 2.0 * u),
            Ease::Linear => u,
            Ease::In => u * u,
            Ease::Out => u * (2.0 - u),
        }
    }
}
