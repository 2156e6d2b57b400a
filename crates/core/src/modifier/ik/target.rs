//! What IK reaches for and with: a target, which has a position and axes, and the end effector that is put on it.

use super::joint_transform;
use crate::expr::Formula;
use crate::math::{Transform, rotation_from_degrees};
use crate::modifier::Context;
use crate::rig::{Pose, Socket};
use glam::{DVec3, Quat, Vec3};
use std::sync::Arc;

/// A limb falls short of a target that is this fraction of its length too far away.
const SHORT: f32 = 0.1;
/// Seconds for which a limb must fall short at full weight before that is reported.
const PATIENCE: f64 = 0.5;

/// A place for IK to reach or look at, which may move.
#[derive(Debug)]
pub enum IkTarget {
    /// A position in world space, in metres. It has the world's axes.
    World(Formula),
    /// One of the character's own sockets, with an offset in metres along its axes.
    Own(Socket, Formula),
    /// The [`FollowedPlace`] with this index among the character's, with an offset in metres along its axes.
    Followed(usize, Formula),
}

/// A socket of another character that a modifier follows.
#[derive(Clone, Debug)]
pub struct FollowedPlace {
    /// That character's name.
    pub character: Arc<str>,
    /// The socket, on that character's skeleton.
    pub socket: Socket,
    /// Where it was found at the start of the tick.
    pub whereabouts: Whereabouts,
}

/// Where a [`FollowedPlace`] is.
#[derive(Clone, Copy, Debug)]
pub enum Whereabouts {
    /// It has this position and rotation in the world.
    World(DVec3, Quat),
    /// It is attached to the follower, and so moves with this socket of the follower's own, with no lag.
    Carried(Socket),
}

impl IkTarget {
    /// Returns where it is now, in solver space.
    #[inline]
    pub(super) fn position(&self, pose: &Pose, cx: &Context) -> Vec3 {
        self.transform(pose, cx).translation
    }

    /// Returns where it is now and how it is turned, in solver space.
    #[inline]
    pub(super) fn transform(&self, pose: &Pose, cx: &Context) -> Transform {
        let in_world = |position: DVec3, rotation| Transform {
            translation: (position - cx.position).as_vec3(),
            rotation,
            scale: Vec3::ONE,
        };
        let on_body = |socket: &Socket| socket.at(&joint_transform(pose, cx, socket.joint));
        let (place, offset) = match self {
            Self::World(point) => return in_world(point.vector(cx.scope), Quat::IDENTITY),
            Self::Own(socket, offset) => (on_body(socket), offset),
            Self::Followed(index, offset) => match &cx.followed[*index].whereabouts {
                Whereabouts::World(position, rotation) => (in_world(*position, *rotation), offset),
                Whereabouts::Carried(socket) => (on_body(socket), offset),
            },
        };
        Transform { translation: place.point(offset.vector(cx.scope).as_vec3()), ..place }
    }

    /// Returns the character's own joint that it moves with, if there is one.
    pub(super) fn joint(&self, cx: &Context) -> Option<usize> {
        match self {
            Self::World(_) => None,
            Self::Own(socket, _) => socket.joint,
            Self::Followed(index, _) => match &cx.followed[*index].whereabouts {
                Whereabouts::World(..) => None,
                Whereabouts::Carried(socket) => socket.joint,
            },
        }
    }
}

/// The end effector of a limb or a chain.
#[derive(Debug)]
pub struct Effector {
    /// The socket on the end joint that is put on the target.
    pub socket: Socket,
    /// The rotation goal: the socket's rotation from the target's axes, as degrees about X, then Y, then Z. With
    /// `None`, only the position is matched.
    pub rotation: Option<Formula>,
}

impl Effector {
    /// Returns the rotation that the end joint must have in solver space, if there is a rotation goal.
    pub(super) fn joint_rotation(&self, target: &Transform, cx: &Context) -> Option<Quat> {
        let turn = rotation_from_degrees(self.rotation.as_ref()?.vector(cx.scope)).as_quat();
        Some((target.rotation * turn * self.socket.rotation.conjugate()).normalize())
    }
}

/// Tells the designer, once, that a target stays out of reach.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ReachWarning {
    short_for: f64,
    is_given: bool,
}

impl ReachWarning {
    /// Takes the metres by which a limb of `length` metres has missed its target in this tick.
    pub fn note(&mut self, miss: f32, length: f32, cx: &mut Context) {
        self.short_for = if cx.weight == 1.0 && miss > SHORT * length { self.short_for + cx.dt } else { 0.0 };
        if self.short_for > PATIENCE && !std::mem::replace(&mut self.is_given, true) {
            cx.warning = Some(format!("can't reach its target, and stays {miss:.2} m short of it"));
        }
    }
}
