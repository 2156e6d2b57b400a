//! Keeps a knee smooth.
//!
//! Near full extension, a millimetre at the ankle is degrees at the knee, so exact IK makes it snap. Here the knee's
//! angle gets a limit on its acceleration, and the foot gives way by those millimetres instead.

use crate::math::{Portable, Smoothed, soft_limit};

/// A knee's greatest acceleration, in radians a second squared, unless its clip's own is greater.
const MAX_ACCELERATION: f32 = 330.0;
/// A leg straightens freely until its knee is bent by this many radians, or by as little as it is animated to be.
const EASY_BEND: f32 = 0.35;
/// From there it eases toward this bend, and never reaches it.
const LEAST_BEND: f32 = 0.12;

/// The state of one knee. A leg of three bones counts as one of two equal bones.
#[derive(Clone, Debug, Default)]
pub(super) struct Knee {
    /// The bend that it shows, the one that the foot asked for, and the animated one, in radians.
    bends: Option<[Smoothed<f32>; 3]>,
}

/// The distances from hip to ankle on one tick, as fractions of the straight leg.
pub(super) struct Extension {
    /// What the foot's goal needs.
    pub wanted: f32,
    /// What the animation has.
    pub animated: f32,
    /// By how much the leg may be shorter and longer than is wanted.
    pub leeway: [f32; 2],
}

/// Returns the fraction of its length to which a leg stretches with ease, when it is animated at `animated`.
pub(super) fn easy_extension(animated: f32) -> f32 {
    extension_at(EASY_BEND).max(animated)
}

impl Knee {
    /// Returns the extension that the leg gets on this tick. `trusts_clip` lets it be as abrupt as its animation is.
    pub fn follow(&mut self, extension: &Extension, trusts_clip: bool, dt: f32) -> f32 {
        let easy = easy_extension(extension.animated);
        let room = (extension_at(LEAST_BEND) - easy).max(1e-5);
        let wanted =
            if extension.wanted > easy { easy + soft_limit(extension.wanted - easy, room) } else { extension.wanted };
        let [goal, animated] = [wanted, extension.animated].map(bend_at);
        let Some([shown, old_goal, old_animated]) = self.bends else {
            self.bends = Some([goal, goal, animated].map(Smoothed::at));
            return wanted;
        };
        let moved = |old: Smoothed<f32>, value: f32| Smoothed { value, rate: (value - old.value) / dt };
        let (goal, animated) = (moved(old_goal, goal), moved(old_animated, animated));

        // It catches up, and it straightens, no faster than it could still stop in time.
        let stopping_rate = |angle: f32| (MAX_ACCELERATION * angle.abs()).sqrt().min(angle.abs() / dt);
        let lag = old_goal.value - shown.value;
        let mut rate = goal.rate + stopping_rate(lag).copysign(lag);
        let room = (shown.value - LEAST_BEND.min(animated.value)).max(0.0);
        rate = rate.max((-stopping_rate(room)).min(animated.rate));
        let limit =
            (MAX_ACCELERATION * dt).max(if trusts_clip { (animated.rate - old_animated.rate).abs() } else { 0.0 });
        let bend = (shown.value + rate.clamp(shown.rate - limit, shown.rate + limit) * dt).max(0.0);

        let free = extension_at(bend);
        let result = free.clamp(wanted - extension.leeway[0], wanted + extension.leeway[1]);
        self.bends = Some([moved(shown, if result == free { bend } else { bend_at(result) }), goal, animated]);
        result
    }
}

fn extension_at(bend: f32) -> f32 {
    (bend / 2.0).portable_cos()
}

fn bend_at(extension: f32) -> f32 {
    2.0 * extension.clamp(0.0, 1.0).portable_acos()
}
