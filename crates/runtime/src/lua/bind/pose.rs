//! The pose that a Lua modifier is handed. It can be used only while that modifier runs.

use super::Class;
use super::quick::{Quick, QuickCall, Reply, add_metatable, quick};
use super::vector::joint_reply;
use crate::lua::LuaResult;
use mlua::Lua;
use moonrig_core::error::bail;
use moonrig_core::rig::{CharacterSpace, Drive};
use moonrig_core::scene::Character;

/// The pose that a Lua modifier is handed, which holds the character's index.
#[derive(Clone, Copy)]
pub struct PoseRef(pub usize);

impl Class for PoseRef {
    const NAME: &str = "pose";
    const FIELDS: &[&str] = &[];
    const QUICK_METHODS: &[&[Quick]] = &[&[
        quick("joint", joint),
        quick("morph", morph),
        quick("rotate", rotate),
        quick("scale", scale),
        quick("set_morph", set_morph),
        quick("set_rotation", set_rotation),
        quick("socket", super::socket::in_pose),
        quick("translate", translate),
    ]];
}

/// Gives a VM the class of poses.
pub(super) fn install(lua: &Lua) -> LuaResult<()> {
    let class = (PoseRef::NAME, Some(&PoseRef::add_class(lua)?));
    add_metatable::<PoseRef, _>(lua, class, &[quick("__index", |_| Ok(Reply::Method))], &[PoseRef::INDEX])
}

pub(super) fn with_pose<T>(call: QuickCall, work: impl FnOnce(&mut Character, &str) -> LuaResult<T>) -> LuaResult<T> {
    let PoseRef(character) = call.this()?;
    if call.context().running.modifier_of.get() != Some(character) {
        bail!("a pose can be used only inside the apply function that it was given to");
    }
    work(&mut call.context().scene.borrow_mut().characters[character], &call.arg(1, "the name").text()?)
}

fn drive(call: QuickCall, make: impl FnOnce(CharacterSpace, usize) -> LuaResult<(Drive, f64)>) -> LuaResult<Reply> {
    with_pose(call, |character, name| {
        let (drive, amount) = make(character.character_space(), character.model().joint(name)?)?;
        drive.apply(&mut character.pose, amount as f32);
        Ok(Reply::Nil)
    })
}

fn rotate(call: QuickCall) -> LuaResult<Reply> {
    drive(call, |space, joint| {
        Ok((space.rotate(joint, call.arg(2, "the axis").axis()?), call.arg(3, "the angle").amount()?))
    })
}

/// Turns a joint so that it, or a socket on it, has a rotation in world space.
fn set_rotation(call: QuickCall) -> LuaResult<Reply> {
    with_pose(call, |character, name| {
        let wanted = call.arg(2, "the rotation").rotation()?.as_quat();
        let socket = character.socket_or_bone(name)?;
        let Some(joint) = socket.joint else { bail!("socket '{name}' is on no joint, so there is nothing to turn") };
        let skeleton = &character.library.model.skeleton;
        let above = skeleton.joints()[joint].parent.map(|parent| skeleton.rotation_of(&character.pose, parent));
        let above = character.current_root().rotation * above.unwrap_or_default();
        character.pose.set_rotation(joint, (above.conjugate() * wanted * socket.rotation.conjugate()).normalize());
        Ok(Reply::Nil)
    })
}

/// Takes an axis and a distance in metres, or a vector alone.
fn translate(call: QuickCall) -> LuaResult<Reply> {
    drive(call, |space, joint| match call.arg(3, "the distance").given() {
        Some(distance) => Ok((space.translate(joint, call.arg(2, "the axis").axis()?), distance.amount()?)),
        None => Ok((space.translate(joint, call.arg(2, "the offset").vector()?.as_vec3()), 1.0)),
    })
}

/// Takes an axis and a factor, or a factor alone.
fn scale(call: QuickCall) -> LuaResult<Reply> {
    drive(call, |space, joint| match call.arg(3, "the factor").given() {
        Some(factor) => Ok((space.scale(joint, Some(call.arg(2, "the axis").axis()?)), factor.amount()? - 1.0)),
        None => Ok((space.scale(joint, None), call.arg(2, "the factor").amount()? - 1.0)),
    })
}

fn morph(call: QuickCall) -> LuaResult<Reply> {
    with_pose(call, |character, name| {
        if call.arg(2, "").given().is_some() {
            bail!("pose:morph only reads a weight; to set one, use pose:set_morph(\"{name}\", weight)");
        }
        Ok(Reply::Number(character.pose.morph(character.model().morphs(name)?[0]).into()))
    })
}

fn set_morph(call: QuickCall) -> LuaResult<Reply> {
    with_pose(call, |character, name| {
        let weight = call.arg(2, "the weight").amount()? as f32;
        for morph in character.model().morphs(name)? {
            character.pose.set_morph(morph, weight);
        }
        Ok(Reply::Nil)
    })
}

/// Returns the joint's transform in world space, as the pose stands now.
fn joint(call: QuickCall) -> LuaResult<Reply> {
    with_pose(call, |character, name| {
        let model = character.model();
        joint_reply(character.current_root().matrix() * model.skeleton.matrix_of(&character.pose, model.joint(name)?))
    })
}
