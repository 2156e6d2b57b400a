//! Where the feet will stand once a sudden stop is over. The transition that is under way can't say yet, and a foot
//! that followed it would overshoot and have to step again.

use super::going::Going;
use super::leg::Animated;
use crate::math::Transform;
use glam::{Vec3, Vec3Swizzles};

/// Seconds after a stop for which the feet make for their last stance, and after which a new one is believed.
const BRAKING: f32 = 0.35;
const RESTED: f32 = 0.6;
/// Leg lengths above the ground at which both feet have jumped.
const JUMPED: f32 = 0.15;

#[derive(Clone, Debug)]
pub(super) struct Halt {
    /// Each ball when the character last stood still, in model space.
    stance: [Vec3; 2],
    /// Seconds since the body moved.
    rested: f32,
}

impl Halt {
    /// Until the character has stood, its feet belong under its hips.
    pub fn new(feet: &[Animated; 2], root: &Transform) -> Self {
        let under_hip = |foot: &Animated| foot.hip - foot.footprint[0].extend(0.0).xzy() * 0.7;
        Self { stance: feet.each_ref().map(|foot| in_model(root, under_hip(foot))), rested: BRAKING }
    }

    /// Puts the feet on their last stance while the body brakes. Returns whether it stopped on this tick.
    pub fn guide(&mut self, feet: &mut [Animated; 2], root: &Transform, going: &Going) -> bool {
        let was_moving = self.rested == 0.0;
        self.rested = if going.is_still() { self.rested + going.dt } else { 0.0 };
        if !going.is_still() {
            return false;
        }
        if !going.locks || feet.iter().all(|foot| foot.clearance > JUMPED * going.leg) {
            self.rested = self.rested.max(BRAKING);
        }
        for (foot, stance) in feet.iter_mut().zip(&mut self.stance) {
            if self.rested < BRAKING {
                (foot.spot, foot.clearance) = (root.point(*stance).xz(), 0.0);
            } else if self.rested > RESTED && foot.clearance < super::wish::DOWN * going.leg {
                *stance = in_model(root, foot.spot.extend(0.0).xzy());
            }
        }
        was_moving && self.rested < BRAKING
    }
}

fn in_model(root: &Transform, point: Vec3) -> Vec3 {
    root.rotation.inverse() * (point - root.translation) / root.scale
}
