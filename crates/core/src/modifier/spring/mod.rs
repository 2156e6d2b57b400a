//! Secondary motion: spring bones that swing, as hair and tails do, and jiggle.
//!
//! All of it is simulated in model space, so a character moves the same at any scale and anywhere in the world.

mod chain;
mod collision;
mod jiggle;
mod solver;
mod vrm;

pub use chain::{SpringBone, SpringChain};
pub use jiggle::Jiggle;
pub use vrm::VrmSprings;

use super::{Context, Modifier, TeleportDetector};
use crate::expr::Formula;
use crate::math::{Portable, Transform};
use crate::rig::{Collider, ColliderShape, Pose, Role};
use chain::ChainState;
use glam::Vec3;
use solver::Forces;
use std::f32::consts::TAU;

/// The highest frequency, in cycles a second. Anything stiffer looks rigid.
const MAX_FREQUENCY: f64 = 100.0;
/// The bound on ratios, rates and accelerations, which keeps their products finite.
const MAX_SETTING: f64 = 1e5;
/// The longest substep, in seconds. A longer tick is cut into equal substeps.
const LONGEST_STEP: f32 = 1.0 / 120.0;
/// After a tick of more seconds than this, any swing is taken to have died away.
const LONGEST_TICK: f64 = 2.0;

/// A modifier that swings chains of spring bones under inertia, gravity and wind, and keeps them out of colliders.
#[derive(Debug)]
pub struct SpringBones {
    /// The chains. One that hangs from another comes after it.
    pub chains: Vec<SpringChain>,
    /// The colliders that the chains refer to.
    pub colliders: Vec<Collider>,
    /// The frequency of a whole chain's slowest swing, in cycles a second.
    pub frequency: Formula,
    /// The damping ratio. At 1, a swing just fails to overshoot.
    pub damping: Formula,
    /// The downward acceleration, in model units a second squared.
    pub gravity: Formula,
    /// The wind's acceleration along the world's axes, in model units a second squared.
    pub wind: [Formula; 3],
    /// The rate at which still air slows a bone, per second.
    pub drag: Formula,
    /// Degrees that a joint may turn from its animated pose.
    pub limit: Formula,
    /// Whether the chains collide with the ground.
    pub collides_with_ground: bool,
}

/// The playback state of a `SpringBones` modifier.
#[derive(Clone, Debug, Default)]
pub struct SpringState {
    root: RootTracker,
    chains: Vec<ChainState>,
    /// The colliders in model space, as of the last tick.
    shapes: Vec<ColliderShape>,
}

impl Modifier for SpringBones {
    type State = SpringState;

    fn apply(&self, state: &mut SpringState, pose: &mut Pose, cx: &mut Context) {
        let skeleton = &cx.model.skeleton;
        let forces = self.forces(cx);
        let motion = state.root.advance(cx);
        // The chain or its colliders may hang from constrained joints, which are otherwise set only after it has run.
        cx.model.avatar.constrain(skeleton, pose);
        state.shapes.clear();
        for on_one_joint in self.colliders.chunk_by(|a, b| a.joint == b.joint) {
            let frame = skeleton.transform_of(pose, &Transform::IDENTITY, Some(on_one_joint[0].joint)).matrix();
            state
                .shapes
                .extend(on_one_joint.iter().map(|collider| collision::transformed(collider.shape, &frame, 1.0)));
        }
        state.chains.resize_with(self.chains.len(), ChainState::default);
        for (chain, chain_state) in self.chains.iter().zip(&mut state.chains) {
            let floor = if self.collides_with_ground { chain.floor(chain_state, &motion, cx) } else { None };
            chain.simulate(chain_state, pose, motion, &Forces { floor, ..forces }, &state.shapes, cx);
        }
    }

    fn migrate(&self, old: &Self, state: &SpringState) -> SpringState {
        let state_of = |chain: &SpringChain| {
            let same = old.chains.iter().zip(&state.chains).find(|(other, _)| chain.has_joints_of(other));
            same.map(|(_, state)| state.clone()).unwrap_or_default()
        };
        SpringState { chains: self.chains.iter().map(state_of).collect(), ..state.clone() }
    }

    fn draw(&self, state: &SpringState, lines: &mut Vec<[Vec3; 2]>) {
        let Some(root) = state.root.transform() else { return };
        for chain in &state.chains {
            chain.draw(root, lines);
        }
        for shape in &state.shapes {
            collision::draw(collision::transformed(*shape, &root.matrix(), root.scale.x), lines);
        }
    }

    fn bytes(&self, state: &SpringState) -> usize {
        size_of_val(&state.shapes[..]) + state.chains.iter().map(ChainState::bytes).sum::<usize>()
    }
}

impl SpringBones {
    /// Whether a model's springs collide with the ground by default. Only a humanoid is sure to stand on it, whereas a
    /// rope may hang from the origin.
    pub fn stands_on_ground(model: &crate::rig::Model) -> bool {
        [Role::HIPS, Role::LEFT_FOOT, Role::RIGHT_FOOT].into_iter().all(|role| model.humanoid.joint(role).is_some())
    }

    fn forces(&self, cx: &Context) -> Forces {
        let bounded = |value: &Formula| value.number(cx.scope).clamp(-MAX_SETTING, MAX_SETTING) as f32;
        let acceleration = Vec3::from(self.wind.each_ref().map(bounded)) - Vec3::Y * bounded(&self.gravity);
        let limit = self.limit.number(cx.scope).max(0.0) as f32;
        Forces {
            stiffness: angular_frequency(&self.frequency, cx).powi(2),
            damping: bounded(&self.damping).max(0.0),
            acceleration: cx.root.rotation.inverse() * acceleration,
            drag: bounded(&self.drag).max(0.0),
            limit: (limit < 180.0).then(|| limit.to_radians().portable_cos()),
            floor: None,
            meets_walls: self.collides_with_ground,
        }
    }
}

/// Evaluates a frequency in cycles a second, and returns it in radians a second.
fn angular_frequency(frequency: &Formula, cx: &Context) -> f32 {
    frequency.number(cx.scope).clamp(0.0, MAX_FREQUENCY) as f32 * TAU
}

/// Returns how many substeps a tick of `dt` seconds takes, or None if it is too long to simulate or has no length.
fn substeps(dt: f64) -> Option<usize> {
    (dt > 0.0 && dt <= LONGEST_TICK).then(|| (dt as f32 / LONGEST_STEP - 1e-3).ceil().max(1.0) as usize)
}

/// Measures how model space moves through the world from tick to tick, with teleports taken out.
#[derive(Clone, Debug, Default)]
struct RootTracker {
    /// The last tick's root, and the motion that `advance` returned then.
    last: Option<(Transform, Transform)>,
    teleports: TeleportDetector,
}

impl RootTracker {
    /// Returns the transform from the last tick's model space to this one's. Across a teleport it repeats the last
    /// motion, so the character goes on as it was going.
    fn advance(&mut self, cx: &Context) -> Transform {
        let (last_root, last_motion) = self.last.unwrap_or((cx.root, Transform::IDENTITY));
        let to_model = cx.root.rotation.inverse();
        let translation = to_model * (last_root.translation - cx.root.translation) / cx.root.scale;
        // No body strays from its course by more than half its size, plus 20 times its size each second.
        let max_distance = cx.model.bounds.size().length() * (0.5 + 20.0 * cx.dt as f32);
        let strayed = translation.distance(last_motion.translation);
        let measured =
            Transform { translation, rotation: (to_model * last_root.rotation).normalize(), scale: Vec3::ONE };
        if cx.is_rerooted && self.teleports.update(cx.teleport_count) && self.last.is_some() {
            self.last = Some((cx.root, Transform::IDENTITY));
            return measured;
        }
        let has_teleported = self.teleports.update_with_move(cx.teleport_count, strayed, max_distance);
        let motion = if has_teleported || self.last.is_none() { last_motion } else { measured };
        self.last = Some((cx.root, motion));
        motion
    }

    /// Returns the transform from model space to the world in the last tick.
    fn transform(&self) -> Option<&Transform> {
        self.last.as_ref().map(|(root, _)| root)
    }
}
