//! Foot locking and foot IK for any number of legs. The animation is right until the world disagrees with it: a foot is
//! locked only while its clip has it still, and moved only by what the body's real motion and the ground require.
//!
//! Each tick, [`Feet::apply`] runs these stages over what it remembers (`state`):
//!
//! - sets the body's motion against that of its clips (`path`), and aims each foot's next landing (`aim`);
//! - decides when each foot lifts and lands (`schedule`), moves it (`lock`), and keeps it off the other leg (`dodge`);
//! - finds the ground under each foot (`ground`) and under the body (`pelvis`), and keeps it out of walls (`wall`);
//! - lays each foot on its ground, and solves its leg (`leg`) with a smooth swing (`cushion`) and knee (`knee`).

mod aim;
mod cushion;
mod dodge;
mod ground;
mod knee;
mod leg;
mod lock;
mod path;
mod pelvis;
mod schedule;
mod state;
#[cfg(test)]
mod tests;
mod wall;

use super::{Context, Modifier};
use crate::error::{Result, bail};
use crate::expr::Formula;
use crate::math::Transform;
use crate::rig::{Model, Pose};
use aim::AnimatedFoot;
use glam::{Vec3, Vec3Swizzles};
use ground::LocalGround;
use path::BodyPath;
use smallvec::SmallVec;
use state::{FeetState, Placement};

/// With the hips below this many leg lengths, the body lies down and the modifier is off.
const LYING: f32 = 0.25;
/// With the hips above this many leg lengths, the feet bear the body and the modifier has its full weight.
const CROUCHING: f32 = 0.45;

/// The foot locking modifier.
#[derive(Debug)]
pub struct Feet {
    /// For each leg, the two nearest to it, which bear the body while it steps. A biped's are both its other leg.
    neighbours: Vec<[usize; 2]>,
    /// The mean leg length from hip to ground, in model units.
    length: f32,
    /// The height of the hips above the floor at rest, in model units.
    hip_height: f32,
    /// The options that a script gives.
    pub settings: FeetSettings,
}

/// The options of [`Feet`].
#[derive(Debug)]
pub struct FeetSettings {
    /// The condition under which feet are locked. While it is false, they only follow the ground.
    pub lock: Formula,
    /// Whether the stride is warped to match the body's speed.
    pub warps_stride: bool,
    /// How far out of place a standing foot may be before it steps, in leg lengths.
    pub tolerance: f32,
    /// How high such a step goes, in leg lengths.
    pub lift: f32,
    /// How far the pelvis may sink to keep a foot in reach, in leg lengths.
    pub drop: f32,
}

impl Default for FeetSettings {
    fn default() -> Self {
        Self {
            lock: Formula::constant(crate::expr::Value::Bool(true)),
            warps_stride: true,
            tolerance: 0.07,
            lift: 0.06,
            drop: 0.12,
        }
    }
}

impl Feet {
    /// Sets it up with the default settings. Fails, with advice, for a model that has no legs.
    pub fn new(model: &Model) -> Result<Self> {
        let Some(rig) = &model.landmarks().legs else {
            bail!(
                "the model has no legs: no pair of limbs reaches the ground in its rest pose; name a humanoid's with \
                 humanoid = {{ … }}, or use ik on each limb"
            );
        };
        let rest = rig.read(&model.skeleton, model.skeleton.rest_pose(), &Transform::IDENTITY);
        let neighbours_of = |index: usize| {
            let mut others: Vec<usize> = (0..rest.legs.len()).filter(|other| *other != index).collect();
            let distance = |other: &usize| rest.legs[*other].base.distance(rest.legs[index].base);
            others.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
            let nearest = others.first().copied().unwrap_or(index);
            [nearest, others.get(1).copied().unwrap_or(nearest)]
        };
        Ok(Self {
            neighbours: (0..rest.legs.len()).map(neighbours_of).collect(),
            length: rig.length,
            hip_height: (rest.hips().y - rig.floor).min(rig.length),
            settings: FeetSettings::default(),
        })
    }

    /// Returns the length from hip to ground, in model units.
    pub fn leg_length(&self) -> f32 {
        self.length
    }

    /// Returns how much the feet bear the body, from 0 when it lies down to 1. `hips` is their height in model units.
    fn standing_weight(&self, hips: f32) -> f32 {
        // Feet that hang from the root have no hips to go by.
        if self.hip_height < LYING * self.length {
            return 1.0;
        }
        ((hips / self.hip_height - LYING) / (CROUCHING - LYING)).clamp(0.0, 1.0)
    }
}

impl Modifier for Feet {
    type State = Option<FeetState>;

    fn apply(&self, stored: &mut Self::State, pose: &mut Pose, cx: &mut Context) {
        let Some(rig) = &cx.model.landmarks().legs else { return };
        let root = Transform { translation: Vec3::ZERO, ..cx.root };
        let (leg, floor) = (self.length * root.scale.y, rig.floor * root.scale.y);
        let mut posed = rig.read(&cx.model.skeleton, pose, &root);
        cx.weight *= self.standing_weight((posed.hips().y - floor) / root.scale.y) * (1.0 - cx.get_up_weight);
        if cx.weight == 0.0 || !posed.is_solvable() {
            *stored = None;
            return;
        }

        let ground = LocalGround::new(cx.ground, cx.root.translation, leg);
        let now = Placement::of(cx, &posed, &ground, leg);
        stored.take_if(|state| state.has_teleported(&now, cx, leg));
        let body = cx.scope.inputs.body;
        let motion = match stored {
            Some(state) => state.move_to(now, cx.dt as f32),
            None => (body.velocity.xz().as_vec2(), body.turn_rate as f32),
        };
        let footwork = &(cx.footwork)(rig);
        let mut path = BodyPath::new(motion, cx, leg, footwork, &self.settings);
        path.is_locking &= now.ground.is_some() && self.settings.lock.is_true(cx.scope);
        let path = &path;

        let animated = |(index, leg)| AnimatedFoot::new(leg, footwork.feet.get(index), floor, path);
        let animated: SmallVec<[AnimatedFoot; 4]> = posed.legs.iter().enumerate().map(animated).collect();
        if let Some(state) = stored {
            state.move_feet(&posed.legs, &animated, &self.neighbours, &ground, path);
        }
        let state = stored.get_or_insert_with(|| FeetState::new(now, &posed.legs, &animated, &ground, path));
        state.follow_ground(&posed.legs, &ground, path);
        state.pose_legs(rig, &mut posed, pose, &ground, cx.weight, path);
    }

    fn draw(&self, state: &Self::State, lines: &mut Vec<[Vec3; 2]>) {
        if let Some(state) = state {
            state.draw(lines);
        }
    }
}
