//! Secondary motion: chains that swing and flesh that jiggles.
//!
//! All of it is simulated in model space, so a character moves the same at any scale and anywhere in the world.

mod chain;
mod contact;
mod jiggle;
mod passage;
mod solver;
mod vrm;

pub use chain::{Chain, SpringBone};
pub use jiggle::Jiggle;
pub use vrm::VrmSprings;

use super::{Context, Modifier};
use crate::expr::Formula;
use crate::math::Transform;
use crate::rig::{Collider, ColliderShape, Pose};
use chain::Strand;
use glam::Vec3;
use passage::Passage;
use solver::Forces;
use std::f32::consts::TAU;

/// Cycles a second. Anything stiffer is rigid to the eye.
const STIFFEST: f64 = 100.0;
/// Bounds ratios, rates and accelerations, so that their products stay finite.
const STRONGEST: f64 = 1e5;

#[derive(Debug)]
pub struct Spring {
    /// One that hangs from another comes after it.
    pub chains: Vec<Chain>,
    pub colliders: Vec<Collider>,
    /// Cycles a second, of a whole chain's slowest swing.
    pub frequency: Formula,
    /// The ratio: at 1, a swing just fails to overshoot.
    pub damping: Formula,
    /// Model units a second squared, down.
    pub gravity: Formula,
    /// Likewise, along the world's axes.
    pub wind: [Formula; 3],
    /// The share of its speed that still air takes, a second.
    pub drag: Formula,
    /// Degrees that a joint may turn from its animated pose.
    pub limit: Formula,
    pub meets_ground: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Swinging {
    passage: Passage,
    strands: Vec<Strand>,
    /// The colliders, in model space.
    shapes: Vec<ColliderShape>,
}

impl Modifier for Spring {
    type State = Swinging;

    fn apply(&self, state: &mut Swinging, pose: &mut Pose, cx: &mut Context) {
        let (skeleton, forces, travel) = (&cx.model.skeleton, self.forces(cx), state.passage.advance(cx));
        // The chain or its colliders may hang from constrained joints, which are otherwise set only after it has run.
        cx.model.avatar.constrain(skeleton, pose);
        let place = |collider: &Collider| {
            contact::placed(
                collider.shape,
                &skeleton.transform_of(pose, &Transform::IDENTITY, Some(collider.joint)).matrix(),
                1.0,
            )
        };
        state.shapes.clear();
        state.shapes.extend(self.colliders.iter().map(place));
        state.strands.resize_with(self.chains.len(), Strand::default);
        for (chain, strand) in self.chains.iter().zip(&mut state.strands) {
            let floor = self.meets_ground.then(|| chain.floor(strand, cx)).flatten();
            chain.swing(strand, pose, travel, &Forces { floor, ..forces }, &state.shapes, cx);
        }
    }

    fn migrate(&self, old: &Self, state: &Swinging) -> Swinging {
        let strand = |chain: &Chain| {
            let same = old.chains.iter().zip(&state.strands).find(|(other, _)| chain.has_joints_of(other));
            same.map(|(_, strand)| strand.clone()).unwrap_or_default()
        };
        Swinging { strands: self.chains.iter().map(strand).collect(), ..state.clone() }
    }

    fn draw(&self, state: &Swinging, lines: &mut Vec<[Vec3; 2]>) {
        let Some(root) = state.passage.root() else { return };
        state.strands.iter().for_each(|strand| strand.draw(root, lines));
        state
            .shapes
            .iter()
            .for_each(|shape| contact::draw(contact::placed(*shape, &root.matrix(), root.scale.x), lines));
    }

    fn bytes(&self, state: &Swinging) -> usize {
        size_of_val(&state.shapes[..]) + state.strands.iter().map(Strand::bytes).sum::<usize>()
    }
}

impl Spring {
    /// Only a humanoid is sure to stand on the ground. A rope may hang from the origin.
    pub fn is_on_ground(model: &crate::rig::Model) -> bool {
        ["hips", "left_foot", "right_foot"].iter().all(|role| model.humanoid.joint(role).is_some())
    }

    fn forces(&self, cx: &Context) -> Forces {
        let signed = |value: &Formula| value.number(cx.scope).clamp(-STRONGEST, STRONGEST) as f32;
        let push = Vec3::from(self.wind.each_ref().map(signed)) - Vec3::Y * signed(&self.gravity);
        let limit = self.limit.number(cx.scope).max(0.0) as f32;
        Forces {
            stiffness: angular_frequency(&self.frequency, cx).powi(2),
            damping: signed(&self.damping).max(0.0),
            push: cx.root.rotation.inverse() * push,
            drag: signed(&self.drag).max(0.0),
            limit: (limit < 180.0).then(|| limit.to_radians().cos()),
            floor: None,
        }
    }
}

/// Radians a second.
fn angular_frequency(frequency: &Formula, cx: &Context) -> f32 {
    frequency.number(cx.scope).clamp(0.0, STIFFEST) as f32 * TAU
}
