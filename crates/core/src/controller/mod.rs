//! The character controller: a capsule that is steered over the ground.

mod def;

pub use def::ControllerDef;

use glam::DVec2;
use std::sync::Arc;

/// One character's controller.
#[derive(Clone, Debug)]
pub struct Controller {
    /// Its settings.
    pub def: Arc<ControllerDef>,
    /// The velocity that was asked for.
    pub velocity: DVec2,
    /// The yaw that was asked for.
    pub yaw: Option<f64>,
}
