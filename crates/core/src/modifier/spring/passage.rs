//! How model space has moved since the last tick, with teleports taken out, and how a tick is cut into steps.

use crate::math::Transform;
use crate::modifier::Context;
use glam::Vec3;

/// Seconds. A longer tick is cut into equal steps.
pub const LONGEST_STEP: f32 = 1.0 / 120.0;
/// Seconds. After a longer tick, any swing is taken to have died away.
pub const LONGEST_TICK: f64 = 2.0;

#[derive(Clone, Debug, Default)]
pub struct Passage {
    /// The root, the count of teleports and the travel, as of the last tick.
    last: Option<(Transform, u32, Transform)>,
}

impl Passage {
    /// From the last tick's model space to this one's. Across a teleport, the character goes on as it was going.
    pub fn advance(&mut self, cx: &Context) -> Transform {
        let travel = self.last.map_or(Transform::IDENTITY, |(root, cuts, usual)| {
            let back = cx.root.rotation.inverse();
            let translation = back * (root.translation - cx.root.translation) / cx.root.scale;
            // A written position is a teleport too, if no body could have got there: half its size, and 20 a second.
            let reach = cx.model.bounds.size().length() * (0.5 + 20.0 * cx.dt as f32);
            if cuts == cx.teleport_count && translation.distance(usual.translation) <= reach {
                Transform { translation, rotation: (back * root.rotation).normalize(), scale: Vec3::ONE }
            } else {
                usual
            }
        });
        self.last = Some((cx.root, cx.teleport_count, travel));
        travel
    }

    pub fn root(&self) -> Option<&Transform> {
        self.last.as_ref().map(|(root, ..)| root)
    }
}

/// How many steps a tick takes, unless it is a stall.
pub fn steps_in(dt: f64) -> Option<usize> {
    (dt > 0.0 && dt <= LONGEST_TICK).then(|| (dt as f32 / LONGEST_STEP - 1e-3).ceil().max(1.0) as usize)
}
