//! A character's motion warps in its movement stage: each corrects the root motion in turn, and one that misses says so.

use super::Character;
use crate::expr::Scope;
use crate::graph::{MotionWarp, WarpGoal, WarpStep, WarpedBody};
use glam::DVec3;

/// The most warps that a character has at once.
const MAX_WARPS: usize = 64;
/// A warp has missed if it ends this fraction of the character's height from its target, beyond the tick's own travel.
const MISS: f64 = 0.06;

/// What a tick's warps ask of the rest of the movement stage.
#[derive(Clone, Copy, Default)]
pub(super) struct Warped {
    /// Whether any corrected the character.
    pub is_corrected: bool,
    /// Whether one takes the place of gravity.
    pub lifts: bool,
    /// The target of one that has just ended at full weight, with the metres that the clip has gone on past it.
    arrival: Option<(DVec3, f64)>,
}

impl Character {
    /// Starts a motion warp, in place of the one for the same window.
    pub fn warp(&mut self, goal: WarpGoal) {
        let warps = &mut self.movement.warps;
        warps.retain(|warp| warp.goal.window != goal.window);
        if warps.len() == MAX_WARPS {
            warps.remove(0);
        }
        warps.push(MotionWarp::new(goal));
    }

    /// Reads each warp's weight for this tick.
    fn weigh_warps(&mut self) {
        let inputs = self.inputs();
        let scope = Scope { inputs: &inputs, status: self.graph.base_status(&inputs) };
        let weights: Vec<f64> = self.movement.warps.iter().map(|warp| warp.goal.weight.number(scope)).collect();
        if let Some(fault) = inputs.fault.into_inner() {
            self.diagnostics.fault.get_or_insert(Box::new(fault));
        }
        for (warp, weight) in self.movement.warps.iter_mut().zip(weights) {
            warp.weight = weight.clamp(0.0, 1.0);
        }
    }

    /// Corrects its position and yaw, after root motion has moved it by `travel` metres.
    pub(super) fn apply_warps(&mut self, travel: f64) -> Warped {
        self.weigh_warps();
        let mut warped = Warped::default();
        let mut warps = std::mem::take(&mut self.movement.warps);
        warps.retain_mut(|warp| {
            let (heading, movement) = (self.heading(), &mut self.movement);
            let body =
                WarpedBody { position: &mut movement.position, yaw: &mut movement.yaw, heading, scale: movement.scale };
            match warp.apply(&self.graph, body) {
                WarpStep::Waiting => true,
                WarpStep::Corrected { lifts, has_arrived } => {
                    warped.is_corrected = true;
                    warped.lifts |= lifts;
                    if has_arrived && warp.weight == 1.0 {
                        warped.arrival = warp.goal.position.map(|target| (target, travel));
                    }
                    !has_arrived
                }
                WarpStep::Interrupted => false,
                WarpStep::Refused(why) => {
                    self.warn_once("a warp with no clip", why);
                    false
                }
            }
        });
        self.movement.warps = warps;
        warped
    }

    /// Warns if a warp has ended away from its target. Call it once the character has been moved for good.
    #[inline]
    pub(super) fn check_arrival(&mut self, warped: Warped) {
        let Some((target, travel)) = warped.arrival else { return };
        let error = target - self.movement.position;
        // The ground has the last word on the height, unless the warp lifts the character.
        let miss = if self.movement.is_grounded && !warped.lifts { error.with_y(0.0) } else { error }.length();
        if miss > travel + MISS * f64::from(self.model().bounds.size().y) * self.movement.scale {
            let why = "it is past the warp's 'limit', or something is in the way";
            self.warn_once("a warp that misses", format!("a warp ended {miss:.2} m from its target; {why}"));
        }
    }
}
