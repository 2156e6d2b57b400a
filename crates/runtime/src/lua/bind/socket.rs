//! `hero:socket`, which declares and reads sockets, and `attach` and `detach`, which put a character on another's.

use super::quick::{QuickCall, Reply};
use super::rotation::Rotation;
use super::{Binding, Call, CharacterRef, Vector};
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::options::{Options, options};
use glam::{DQuat, DVec3, Quat};
use mlua::Value;
use moonrig_core::rig::Socket;
use moonrig_core::scene::{Attachment, JointRef};

options! {
    /// The options of `hero:socket`.
    SOCKET as "SocketOptions" {
        /// The joint that the socket moves with, or another socket to start from, such as `"right_palm"`.
        joint: Name, or "the character's origin";
        ..OFFSET;
    }

    /// The options of `hero:attach`.
    ATTACH as "AttachOptions" {
        /// The character's own socket that is put on the carrier, such as a weapon's grip.
        socket: Name, or "its origin";
        ..OFFSET;
    }

    /// A move and a turn from a joint or a socket, along its axes.
    OFFSET as "Offset" {
        /// The offset.
        position: Vector in "m" = DVec3::ZERO;
        /// The rotation. A vector gives angles about X, then Y, then Z.
        rotation: Raw("mr.Rotation|mr.Vector") in "degrees", or "none";
    }
}

pub(super) const METHODS: &[Binding] =
    &[("attach", attach), ("detach", |call| set_attachment(call, None)), ("socket", socket)];

fn offset(options: &Options) -> LuaResult<(glam::Vec3, Quat)> {
    let rotation = options.read(OFFSET.rotation, Arg::rotation)?.unwrap_or(DQuat::IDENTITY);
    Ok((options.value(OFFSET.position)?.as_vec3(), rotation.as_quat()))
}

/// With no options, it reads where the socket is.
fn socket(call: &Call) -> LuaResult<Value> {
    let CharacterRef(index) = call.this()?;
    let name = call.arg(1, "the socket's name").new_name()?;
    if call.arg(2, "").given().is_none() {
        let (position, rotation) = {
            let scene = call.context.scene();
            let socket = scene.characters[index].socket(&name)?;
            scene.characters[index].shown(scene.time(), |character| character.socket_in_world(&socket))
        };
        let table = call.lua.create_table_from([("position", Vector(finite_or_origin(position)))])?;
        table.set("rotation", Rotation(unit_or_identity(rotation)))?;
        return call.give(table);
    }
    let options = call.table(2, &format!("socket '{name}'")).options(SOCKET.table)?;
    let (position, rotation) = offset(&options)?;
    let joint = options.read(SOCKET.joint, |joint| Ok((joint.clone(), joint.text()?)))?;
    call.with_character(|character| {
        let base = match joint {
            Some((written, joint)) => written.check(character.socket(&joint))?,
            None => Socket::on(character.model(), None),
        };
        character.add_socket(name.into(), base.moved(position, rotation))?;
        Ok(Value::Nil)
    })
}

/// A joint that has been scaled to nothing, or past any size, has no place to give.
fn finite_or_origin(position: DVec3) -> DVec3 {
    if position.is_finite() { position } else { DVec3::ZERO }
}

fn unit_or_identity(rotation: Quat) -> DQuat {
    if rotation.is_finite() { rotation.as_dquat().normalize() } else { DQuat::IDENTITY }
}

/// `pose:socket`, which returns a socket's transform in world space as the pose stands now.
pub(super) fn in_pose(call: QuickCall) -> LuaResult<Reply> {
    super::pose::with_pose(call, |character, name| {
        let (socket, root) = (character.socket(name)?, character.current_root());
        let place = socket.at(&character.model().skeleton.transform_of(&character.pose, &root, socket.joint));
        Ok(Reply::record([
            (c"position", Reply::Vector(finite_or_origin(place.translation.into()))),
            (c"rotation", Reply::Rotation(unit_or_identity(place.rotation))),
        ]))
    })
}

fn attach(call: &Call) -> LuaResult<Value> {
    let CharacterRef(rider) = call.this()?;
    let (carrier, joint) = (call.arg(1, "what to attach to"), call.arg(2, "the joint's or socket's name").text()?);
    let Some(CharacterRef(index)) = carrier.as_object() else {
        return carrier.must_be("a character, as in sword:attach(hero, \"right_palm\")");
    };
    let options = call.table(3, "the options").options(ATTACH.table)?;
    let (offset, turn) = offset(&options)?;
    let own_socket = |name: &Arg| name.check(JointRef::new(&call.context.scene().characters[rider], &name.text()?));
    let socket = options.read(ATTACH.socket, own_socket)?.map(|own| own.joint);
    let carrier = JointRef::new(&call.context.scene().characters[index], &joint)?;
    set_attachment(call, Some(Attachment { carrier, offset, turn, socket }))
}

fn set_attachment(call: &Call, attachment: Option<Attachment>) -> LuaResult<Value> {
    call.context.scene.borrow_mut().attach(call.this::<CharacterRef>()?.0, attachment)?;
    Ok(Value::Nil)
}
