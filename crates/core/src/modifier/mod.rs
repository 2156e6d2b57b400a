//! Modifiers change the blended pose, in the order declared. Each starts from this tick's pose, so nothing sticks.

mod constraints;
mod driven;
pub mod face;
mod feet;
pub mod ik;
mod instance;
mod lipsync;
mod noise;
mod spring;
mod swing;
mod vertex;
mod wave;

pub use constraints::ModelConstraints;
pub use driven::{Driven, Driver};
pub use feet::{Feet, FeetSettings};
pub use instance::{ModifierInstance, Pause};
pub use lipsync::LipSync;
pub use noise::Noise;
pub use spring::{Chain, Jiggle, Spring, SpringBone, VrmSprings};
pub use swing::{Link, Swing};
pub use vertex::{Displacement, Program, Uniform, VertexEffect};
pub use wave::Wave;

use crate::expr::Scope;
use crate::ground::Ground;
use crate::math::Transform;
use crate::rig::{Model, Pose};
use crate::speech::Voice;
use glam::Vec3;
use std::fmt::Debug;

/// One kind of modifier, as declared.
pub trait Modifier: Debug + Send + Sync + 'static {
    /// What it remembers from tick to tick. The history clones it on each.
    type State: Clone + Debug + Default + Send + Sync;

    /// Runs at any weight, so that its state keeps time.
    fn apply(&self, state: &mut Self::State, pose: &mut Pose, cx: &mut Context);

    /// Runs once every modifier of the character has been applied.
    fn finish(&self, _state: &Self::State, _pose: &mut Pose) {}

    /// The state to go on with after a reload, given a modifier of the same name on the same rig.
    fn migrate(&self, _old: &Self, state: &Self::State) -> Self::State {
        state.clone()
    }

    /// Its gizmo, as lines in the world. One of no length is a point.
    fn draw(&self, _state: &Self::State, _lines: &mut Vec<[Vec3; 2]>) {}

    /// How much memory its state holds in lists, for the history's budget.
    fn bytes(&self, _state: &Self::State) -> usize {
        0
    }
}

/// One modifier's surroundings during a tick.
pub struct Context<'a> {
    pub model: &'a Model,
    /// From model space to the world, with this tick's travel.
    pub root: Transform,
    /// The root's translation, with the precision that it loses far from the origin.
    pub position: glam::DVec3,
    /// Seconds.
    pub dt: f64,
    pub scope: Scope<'a>,
    /// From 0 to 1. The effect applies it.
    pub weight: f32,
    /// Counts teleports. When it changes, the character has not moved there but been put there.
    pub teleport_count: u32,
    /// Metres a second at which the clips' feet push the ground back.
    pub clip_speed: &'a dyn Fn() -> f32,
    pub ground: &'a Ground,
    /// From 0 to 1: how far a ragdoll that is getting up lays the body along the ground itself.
    pub laid: f32,
    /// What the character is saying.
    pub voice: Option<&'a Voice>,
}
