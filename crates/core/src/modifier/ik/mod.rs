//! Inverse kinematics: two-bone IK, chain IK with joint limits, and look-at.
//!
//! All of it works in solver space, which has the world's axes and metres but its origin at the character. So it is as
//! exact far from the world's origin as near it.

mod chain;
mod look_at;
mod two_bone;

pub use chain::{ChainIk, JointLimit, LimitRange};
pub use look_at::LookAt;
pub use two_bone::{CLEARLY_BENT, TwoBoneIk};

use super::Context;
use crate::expr::Formula;
use crate::math::Transform;
use crate::rig::Pose;
use glam::{Quat, Vec3};

/// A point for IK to reach or look at, which may move.
#[derive(Debug)]
pub enum IkTarget {
    /// A position in world space, in metres.
    World(Formula),
    /// A point that moves with the character, or with one of its joints.
    Local {
        /// The joint that it moves with, or None for the character's root.
        joint: Option<usize>,
        /// The rotation that takes `offset` into that joint's space.
        axes: Quat,
        /// Metres from the joint, along the character's axes at rest.
        offset: Formula,
    },
}

impl IkTarget {
    /// Returns where it is now, in solver space.
    fn position(&self, pose: &Pose, cx: &Context) -> Vec3 {
        match self {
            IkTarget::World(point) => (point.vector(cx.scope) - cx.position).as_vec3(),
            IkTarget::Local { joint, axes, offset } => {
                let anchor = joint_transform(pose, cx, *joint);
                anchor.translation + anchor.rotation * *axes * offset.vector(cx.scope).as_vec3()
            }
        }
    }
}

/// Returns the transform from model space to solver space.
#[inline]
fn solver_root(cx: &Context) -> Transform {
    Transform { translation: Vec3::ZERO, ..cx.root }
}

/// Returns a joint's transform in solver space, or the model's if `joint` is None. It walks up to the skeleton's root,
/// so a solver calls it once for a chain, and finds the rest with [`descendant_transform`].
fn joint_transform(pose: &Pose, cx: &Context, joint: Option<usize>) -> Transform {
    cx.model.skeleton.transform_of(pose, &solver_root(cx), joint)
}

/// Returns a joint's transform in solver space, given one of its ancestors and that ancestor's transform.
#[inline(always)]
fn descendant_transform(pose: &Pose, cx: &Context, (ancestor, known): (usize, &Transform), joint: usize) -> Transform {
    if cx.model.skeleton.joints()[joint].parent == Some(ancestor) {
        return known.then(&pose.joint(joint));
    }
    let path = cx.model.skeleton.ancestry(joint).take_while(|&joint| joint != ancestor).map(|joint| pose.joint(joint));
    path.reduce(|below, joint| joint.then(&below)).map_or(*known, |below| known.then(&below))
}

/// Whether a joint hangs below a non-uniform scale, which stretches its bones by the way that they point.
fn is_sheared(pose: &Pose, cx: &Context, joint: usize) -> bool {
    const EVEN: f32 = 1e-3;
    let is_uneven = |scale: Vec3| scale.max_element() - scale.min_element() > EVEN * scale.max_element();
    !pose.is_slim() && cx.model.skeleton.ancestry(joint).skip(1).any(|above| is_uneven(pose.scale(above)))
}

/// Adds a `turn` about the world's axes to a joint whose rotation in the world is `rotation`.
#[inline(always)]
fn rotate_joint(pose: &mut Pose, joint: usize, rotation: Quat, turn: Quat) {
    // The same turn in the joint's own space is about the same axis, as seen from there.
    let axis = rotation.conjugate() * turn.xyz();
    let turned = (pose.rotation(joint) * Quat::from_vec4(axis.extend(turn.w))).normalize();
    // A joint with a scale of zero or infinity gives NaN, and is left as it is.
    if turned.is_finite() {
        pose.set_rotation(joint, turned);
    }
}
