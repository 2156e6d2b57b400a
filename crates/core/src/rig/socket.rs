//! Sockets: places that move with a joint, such as the grip of a hand or the muzzle of a gun.
//!
//! Socket space has the axes that the character has in the T-pose: X to its left, Y up and Z ahead, with the arms out
//! and the palms down. So one socket fits every humanoid, whatever its rest pose and its bones' own axes.

use super::{BodyPart, Model, Side};
use crate::error::{Error, Result};
use crate::math::Transform;
use glam::{Quat, Vec3};

/// The sockets that every humanoid has. Z runs along the fingers, and Y out of the back of the hand.
const PALMS: [(&str, Side); 2] = [("left_palm", Side::Left), ("right_palm", Side::Right)];
/// The distance from the wrist to the knuckles, as a fraction of the forearm, for a hand with no fingers.
const KNUCKLES: f32 = 0.36;
/// How far the middle of the palm lies along the hand and below its bone, as fractions of the way to the knuckles.
const PALM: [f32; 2] = [0.75, 0.22];

/// A place on a joint. It ignores the joint's scale, which is often a matter of units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Socket {
    /// The joint that it moves with, or `None` for the model's origin.
    pub joint: Option<usize>,
    /// Metres from the joint, along the joint's own axes.
    pub offset: Vec3,
    /// The rotation from socket space to the joint's own space.
    pub rotation: Quat,
}

impl Socket {
    /// The socket at a joint that has the joint's own axes.
    pub fn along_bone(joint: usize) -> Self {
        Self { joint: Some(joint), offset: Vec3::ZERO, rotation: Quat::IDENTITY }
    }

    /// The socket at a joint that has the character's axes in the T-pose, or at rest if it is no humanoid.
    pub fn on(model: &Model, joint: Option<usize>) -> Self {
        let skeleton = &model.skeleton;
        let to_tpose = |body: &super::Body| skeleton.ancestry(joint?).find_map(|joint| body.to_tpose(joint));
        let from_tpose = model.body().ok().and_then(to_tpose).map_or(model.humanoid.facing(), Quat::conjugate);
        let rest = joint.map_or(Quat::IDENTITY, |joint| skeleton.rest_rotations()[joint]);
        Self { joint, offset: Vec3::ZERO, rotation: (rest.conjugate() * from_tpose).normalize() }
    }

    /// Finds a humanoid's palm, or a joint by its name or role. `scale` is the metres in one of the model's units.
    pub fn of_model(model: &Model, scale: f32, name: &str) -> Result<Self> {
        if let Ok(joint) = model.joint(name) {
            return Ok(Self::on(model, Some(joint)));
        }
        let palm = PALMS.iter().find(|(palm, _)| *palm == name).and_then(|(_, side)| Self::palm(model, scale, *side));
        palm.ok_or_else(|| Error::unknown("socket", name, Self::names_in(model)))
    }

    /// Lists the names that [`Self::of_model`] knows.
    pub fn names_in(model: &Model) -> impl Iterator<Item = &str> {
        let palms = PALMS.iter().filter(|(_, side)| Self::palm(model, 1.0, *side).is_some());
        palms.map(|(name, _)| *name).chain(model.joint_names())
    }

    fn palm(model: &Model, scale: f32, side: Side) -> Option<Self> {
        let joint = |part: BodyPart| model.humanoid.joint(part.on(side));
        let hand = joint(BodyPart::Hand)?;
        let from_wrist = |other| model.skeleton.rest_position(other).distance(model.skeleton.rest_position(hand));
        let knuckles = match joint(BodyPart::MiddleProximal) {
            Some(knuckle) => from_wrist(knuckle),
            None => KNUCKLES * from_wrist(joint(BodyPart::LowerArm)?),
        };
        let outward = if side == Side::Left { Vec3::X } else { Vec3::NEG_X };
        let offset = (outward * PALM[0] - Vec3::Y * PALM[1]) * knuckles * scale;
        Some(Self::on(model, Some(hand)).moved(offset, Quat::from_rotation_arc(Vec3::Z, outward)))
    }

    /// Returns the socket that lies `offset` metres along this one's axes, and is turned from it by `rotation`.
    pub fn moved(&self, offset: Vec3, rotation: Quat) -> Self {
        let rotation = (self.rotation * rotation).normalize();
        Self { joint: self.joint, offset: self.offset + self.rotation * offset, rotation }
    }

    /// Returns where it is, given where its joint is. The result has no scale.
    #[inline]
    pub fn at(&self, joint: &Transform) -> Transform {
        let translation = joint.translation + joint.rotation * self.offset;
        Transform { translation, rotation: joint.rotation * self.rotation, scale: Vec3::ONE }
    }
}
