//! Joints that reach for a point or turn to face one.
//!
//! All of it works in metres along the world's axes, measured from the character, so it is as exact far from the origin.

mod chain;
mod limb;
mod limit;
mod look;

pub use chain::Chain;
pub use limb::{CLEARLY_BENT, TwoBoneIk};
pub use limit::{Limit, Range};
pub use look::LookAt;

use super::Context;
use crate::expr::Formula;
use crate::math::Transform;
use crate::rig::Pose;
use glam::{Quat, Vec3};

/// A point that may move.
#[derive(Debug)]
pub enum Target {
    World(Formula),
    /// Metres from one of the character's own joints, or from the character. `axes` takes them to that joint's space.
    Own {
        joint: Option<usize>,
        axes: Quat,
        offset: Formula,
    },
}

impl Target {
    fn place(&self, pose: &Pose, cx: &Context) -> Vec3 {
        match self {
            Target::World(point) => (point.vector(cx.scope) - cx.position).as_vec3(),
            Target::Own { joint, axes, offset } => {
                let anchor = locate(pose, cx, *joint);
                anchor.translation + anchor.rotation * *axes * offset.vector(cx.scope).as_vec3()
            }
        }
    }
}

/// A joint, or with none the model.
fn locate(pose: &Pose, cx: &Context, joint: Option<usize>) -> Transform {
    cx.model.skeleton.transform_of(pose, &Transform { translation: Vec3::ZERO, ..cx.root }, joint)
}

/// A joint, given where one above it is.
#[inline]
fn locate_below(pose: &Pose, cx: &Context, (above, place): (usize, &Transform), joint: usize) -> Transform {
    let between = cx.model.skeleton.ancestry(joint).take_while(|&joint| joint != above).map(|joint| pose.joint(joint));
    between.reduce(|below, joint| joint.then(&below)).map_or(*place, |below| place.then(&below))
}

/// Whether a joint hangs below an uneven scale, which stretches its bones by the way that they point.
fn is_sheared(pose: &Pose, cx: &Context, joint: usize) -> bool {
    const EVEN: f32 = 1e-3;
    let is_uneven = |scale: Vec3| scale.max_element() - scale.min_element() > EVEN * scale.max_element();
    !pose.is_slim() && cx.model.skeleton.ancestry(joint).skip(1).any(|above| is_uneven(pose.scale(above)))
}

/// Adds a `turn` about the world's axes to a joint whose rotation in the world is `rotation`.
#[inline]
fn add_turn(pose: &mut Pose, joint: usize, rotation: Quat, turn: Quat) {
    let turned = (pose.rotation(joint) * rotation.conjugate() * turn * rotation).normalize();
    // A joint scaled to nothing or past all measure stays as it is.
    if turned.is_finite() {
        pose.set_rotation(joint, turned);
    }
}
