//! Inverse kinematics: two-bone IK with a full-body reach, chain IK with joint limits, and look-at.
//!
//! All of it works in solver space, which has the world's axes and metres but its origin at the character. So it is as
//! exact far from the world's origin as near it.

mod body_reach;
mod chain;
mod look_at;
mod target;
mod two_bone;

pub use body_reach::{BodyReach, PlacedArm};
pub use chain::{ChainIk, JointLimit, LimitRange};
pub use look_at::LookAt;
pub(super) use look_at::LookAtState;
pub use target::{Effector, FollowedPlace, IkTarget, Whereabouts};
pub use two_bone::{CLEARLY_BENT, TwoBoneIk};

use super::Context;
use crate::math::Transform;
use crate::rig::Pose;
use glam::{Quat, Vec3};

/// Returns the transform from model space to solver space.
#[inline]
fn solver_root(cx: &Context) -> Transform {
    Transform { translation: Vec3::ZERO, ..cx.root }
}

/// Returns a joint's transform in solver space, or the model's if `joint` is None. It walks up to the skeleton's root,
/// so a solver calls it once for a chain, and finds the rest with [`descendant_transform`].
pub(super) fn joint_transform(pose: &Pose, cx: &Context, joint: Option<usize>) -> Transform {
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

/// Returns the top, the hinge and the end of a limb in solver space, as if no scale sheared them.
#[inline]
pub(super) fn limb_transforms(pose: &Pose, cx: &Context, joints: [usize; 3]) -> [Transform; 3] {
    let top = joint_transform(pose, cx, Some(joints[0]));
    let hinge = descendant_transform(pose, cx, (joints[0], &top), joints[1]);
    [top, hinge, descendant_transform(pose, cx, (joints[1], &hinge), joints[2])]
}

/// Whether a joint hangs below a non-uniform scale, which stretches its bones by the way that they point.
fn is_sheared(pose: &Pose, cx: &Context, joint: usize) -> bool {
    const EVEN: f32 = 1e-3;
    let is_uneven = |scale: Vec3| scale.max_element() - scale.min_element() > EVEN * scale.max_element();
    !pose.is_slim() && cx.model.skeleton.ancestry(joint).skip(1).any(|above| is_uneven(pose.scale(above)))
}

/// Adds a `turn` about the world's axes to a joint whose rotation in the world is `rotation`.
#[inline(always)]
pub(super) fn rotate_joint(pose: &mut Pose, joint: usize, rotation: Quat, turn: Quat) {
    // The same turn in the joint's own space is about the same axis, as seen from there.
    let axis = rotation.conjugate() * turn.xyz();
    let turned = (pose.rotation(joint) * Quat::from_vec4(axis.extend(turn.w))).normalize();
    // A joint with a scale of zero or infinity gives NaN, and is left as it is.
    if turned.is_finite() {
        pose.set_rotation(joint, turned);
    }
}
