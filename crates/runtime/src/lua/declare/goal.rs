//! The targets of `ik` and `look_at`: a point in the world, or a joint or a socket of any character.

use super::Builder;
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::bind::CharacterRef;
use crate::lua::options::options;
use glam::{DVec3, Quat};
use moonrig_core::expr::{Formula, Kind, Value};
use moonrig_core::modifier::ik::{FollowedPlace, IkTarget, Whereabouts};
use moonrig_core::rig::Socket;
use moonrig_core::setup::rest_axes;

options! {
    /// A target that follows a socket, a joint or a character.
    JOINT_GOAL as "JointGoal" {
        /// The character to follow. One that is not attached to this one is read as it was in the last tick.
        character: Raw("mr.Character"), or "this character";
        /// The name of the socket to follow.
        socket: Name, or "none";
        /// The name or humanoid role of the joint to follow, in place of a socket.
        joint: Name, or "the character's position";
        /// An offset along the socket's axes, or else along the character's in its rest pose. It turns with the joint.
        offset: Raw("mr.Point") in "m", or "none";
    }
}

/// A target, with what is known of it as it is declared.
pub(super) struct Goal {
    pub target: IkTarget,
    /// Whether it names a socket, and so has a rotation that is meant to be matched.
    pub is_socket: bool,
}

/// The offset of a target that has none.
pub(super) fn no_offset() -> Formula {
    Formula::constant(Value::Vector(DVec3::ZERO))
}

/// Reads a vector value in world space, or a [`JOINT_GOAL`].
pub(super) fn goal(builder: &Builder, arg: &Arg) -> LuaResult<Goal> {
    if arg.as_object::<CharacterRef>().is_some() {
        return arg
            .refuse(format_args!("{} is a character; write {{ character = other, joint = \"head\" }}", arg.name));
    } else if !arg.value.is_table() {
        return Ok(Goal { target: IkTarget::World(builder.formula(arg, Kind::Vector)?), is_socket: false });
    }
    let (listed, named) = arg.split()?;
    if !listed.is_empty() || !named.iter().any(|(key, _)| key.len() > 1) {
        return arg.must_be("a vector, as in mr.vec3(0, 1, 1), or { character = …, joint = …, offset = … }");
    }
    let options = arg.options(JOINT_GOAL.table)?;
    options.at_most_one(&[JOINT_GOAL.socket.name, JOINT_GOAL.joint.name])?;
    let owner = options.read(JOINT_GOAL.character, CharacterRef::of)?.map_or(builder.character, |other| other.0);
    let (character, model) = {
        let owner = &builder.call.context.scene().characters[owner];
        (owner.name.clone(), owner.model().clone())
    };
    let named = options.read(JOINT_GOAL.socket, |name| builder.socket_of(owner, name))?;
    let joint = options.read(JOINT_GOAL.joint, |name| name.joint_in(&model))?;
    let socket = named.unwrap_or(Socket { joint, offset: glam::Vec3::ZERO, rotation: rest_axes(&model, joint) });
    let offset = options.read(JOINT_GOAL.offset, |offset| builder.formula(offset, Kind::Vector))?;
    let offset = offset.unwrap_or_else(no_offset);
    let target = if owner == builder.character {
        IkTarget::Own(socket, offset)
    } else {
        let whereabouts = Whereabouts::World(DVec3::ZERO, Quat::IDENTITY);
        IkTarget::Followed(builder.follow(FollowedPlace { character, socket, whereabouts }), offset)
    };
    Ok(Goal { target, is_socket: named.is_some() })
}
