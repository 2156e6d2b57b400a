//! Modifiers change the blended pose, in the order declared: IK, foot locking, spring bones, oscillators and the face.
//!
//! Each starts from this tick's pose, so nothing that it wrote in the last tick sticks. A modifier's definition is
//! shared and immutable, and all that it remembers is in its cloneable state.

pub mod acting;
mod driven;
pub mod face;
mod feet;
pub mod ik;
mod instance;
mod oscillator;
mod spring;
#[cfg(test)]
mod tests;
mod vertex;

pub use driven::{DrivenKey, Driver, ModelConstraints};
pub use face::AmplitudeLipSync;
pub use feet::{Feet, FeetSettings};
pub use instance::{ModifierInstance, Pause};
pub use oscillator::{Noise, Oscillator, OscillatorChannel, Wave};
pub use spring::{Jiggle, SpringBone, SpringBones, SpringChain, VrmSprings};
pub use vertex::{Displacement, Program, Uniform, VertexEffect};

use crate::expr::Scope;
use crate::graph::Footwork;
use crate::ground::Ground;
use crate::math::Transform;
use crate::rig::{LegRig, Model, Pose};
use crate::speech::Voice;
use glam::Vec3;
use std::fmt::Debug;

/// The definition of one kind of modifier, which other engines call a skeletal control or a rig constraint.
pub trait Modifier: Debug + Send + Sync + 'static {
    /// What it remembers from tick to tick. The editor's history clones this on every tick.
    type State: Clone + Debug + Default + Send + Sync;

    /// Changes the pose by `cx.weight`. It runs even at weight 0, so that its state keeps time.
    fn apply(&self, state: &mut Self::State, pose: &mut Pose, cx: &mut Context);

    /// Makes last changes to the pose, once every modifier of the character has been applied.
    fn finish(&self, _state: &Self::State, _pose: &mut Pose) {}

    /// Returns the state to go on with after a reload, given the old modifier of the same name on the same rig.
    fn migrate(&self, _old: &Self, state: &Self::State) -> Self::State {
        state.clone()
    }

    /// Adds its gizmo, as lines in world space. A line of no length is drawn as a point.
    fn draw(&self, _state: &Self::State, _lines: &mut Vec<[Vec3; 2]>) {}

    /// Returns how much heap memory its state holds, for the history's budget.
    fn bytes(&self, _state: &Self::State) -> usize {
        0
    }
}

/// What a modifier can read during a tick.
pub struct Context<'a> {
    /// The character's model.
    pub model: &'a Model,
    /// The transform from model space to the world, including this tick's movement.
    pub root: Transform,
    /// The root's translation in double precision, which stays exact far from the origin.
    pub position: glam::DVec3,
    /// Seconds since the character was last posed.
    pub dt: f64,
    /// The parameters and state that formulas read.
    pub scope: Scope<'a>,
    /// The modifier's weight, from 0 to 1. Each modifier applies it itself.
    pub weight: f32,
    /// Changes whenever the character is teleported. See [`TeleportDetector`].
    pub teleport_count: u32,
    /// Whether the last teleport only moved the root under the body, as getting up does.
    pub is_rerooted: bool,
    /// Returns what the clips did with these legs on this tick.
    pub footwork: &'a dyn Fn(&LegRig) -> Footwork,
    /// The scene's ground, in world space.
    pub ground: &'a Ground,
    /// How far a ragdoll that is getting up has aligned the body to the ground already, from 0 to 1.
    pub get_up_weight: f32,
    /// The line that the character is speaking, if any.
    pub voice: Option<&'a Voice>,
    /// The character that it is talking with, if it has a modifier that asks.
    pub partner: Option<&'a acting::Partner>,
    /// The joints that other characters ride on, as props do, if it has a modifier that asks.
    pub laden_joints: &'a [usize],
    /// The places on other characters that its modifiers follow.
    pub followed: &'a [ik::FollowedPlace],
    /// The arms whose hands the modifiers so far have put on something in the world.
    pub placed_arms: smallvec::SmallVec<[ik::PlacedArm; 2]>,
    /// What the modifier has to tell the designer. It reads as the rest of a sentence that starts with its name.
    pub warning: Option<String>,
}

/// Tells a teleport from movement, so that a solver does not take the jump for a velocity.
///
/// A teleport is either declared, which changes the character's teleport count, or shows as a move that no body could
/// make. Each solver gives its own limit for the second kind, since each measures in its own units.
#[derive(Clone, Copy, Debug, Default)]
pub struct TeleportDetector {
    last_count: u32,
}

impl TeleportDetector {
    /// A detector that has seen this many teleports already.
    pub fn at(teleport_count: u32) -> Self {
        Self { last_count: teleport_count }
    }

    /// Returns whether a teleport has been declared since the last update.
    #[inline]
    pub fn update(&mut self, teleport_count: u32) -> bool {
        std::mem::replace(&mut self.last_count, teleport_count) != teleport_count
    }

    /// Returns whether a teleport has been declared since the last update, or the character has `moved` further than
    /// `max_distance`, or by NaN.
    #[inline]
    pub fn update_with_move(&mut self, teleport_count: u32, moved: f32, max_distance: f32) -> bool {
        let is_in_reach = moved <= max_distance;
        self.update(teleport_count) || !is_in_reach
    }

    /// Returns a velocity that was measured between two ticks, unless it reaches `max_speed` and so is a teleport.
    #[inline]
    pub fn real_velocity(measured: Vec3, max_speed: f32) -> Option<Vec3> {
        (measured.length() < max_speed).then_some(measured)
    }
}
