//! Keeps a foot out of walls. A stride is longer than a controller is wide, so a foot reaches a wall before the body
//! stops. Positions are as in `ground`.

use super::ground::{LocalGround, Outline, Surface};
use super::lock::FootLock;
use super::path::BodyPath;
use crate::rig::PosedLeg;
use glam::Vec2;

/// A foot stops this many leg lengths short of a wall.
const GAP: f32 = 0.045;
/// The leg lengths a second by which a foot may give way faster than it moves. A corner comes up beside it at once.
const SIDESTEP: f32 = 1.0;

/// How one foot is held off a wall.
#[derive(Clone, Debug, Default)]
pub(super) struct WallGuard {
    /// The metres along X and Z by which the foot is moved.
    pub offset: Vec2,
}

impl WallGuard {
    /// Gives way to a wall between the body and the foot. `body` is the ground under the body, or `None` in the air.
    pub fn follow(
        &mut self,
        leg: &PosedLeg,
        lock: &FootLock,
        ground: &LocalGround,
        body: Option<Surface>,
        path: &BodyPath,
    ) {
        let mut goal = Vec2::ZERO;
        if !ground.is_flat() {
            let sole = lock.height.value + GAP * path.leg;
            for end in Outline::of(leg, lock.twist.value).ends() {
                goal += ground.out_of_wall(lock.position.value + end + goal, sole, GAP * path.leg, body);
            }
        }
        if goal != self.offset {
            let own_speed = lock.position.rate.dot((goal - self.offset).normalize_or_zero()).abs();
            self.offset = self.offset.move_towards(goal, (own_speed + SIDESTEP * path.leg) * path.dt);
        }
    }
}
