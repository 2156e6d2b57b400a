//! `mr.camera.follow`, which declares the play camera, and the functions that read whichever camera shows.

use super::{Call, CharacterRef, Vector};
use crate::lua::LuaResult;
use crate::lua::arg::{ANY, NON_NEGATIVE};
use crate::lua::options::options;
use mlua::Value;
use moonrig_core::scene::{PITCHES, PlayCameraDef};

options! {
    /// The options of `mr.camera.follow`.
    FOLLOW as "FollowOptions" {
        /// How far the camera is from the point that it turns about, before any zoom.
        distance: Number(1e-3..=1e5) in "m", or "2.4 times the character's longest side";
        /// The height of the point that it turns about, above the character's position.
        height: Number(0.0..=1e5) in "m", or "three quarters of the character's height";
        /// The way that it looks at first, from +Z toward +X.
        yaw: Number(ANY) in "degrees", or "the way that the character faces";
        /// How far it looks down at first.
        pitch: Number(PITCHES) in "degrees" = 15.0;
        /// The vertical field of view.
        fov: Float(1.0..=150.0) in "degrees" = 50.0;
        /// The half-life with which it follows over the ground. Height is followed 2.5 times as slowly.
        damping: Number(NON_NEGATIVE) in "s" = 0.08;
        /// How fast a key or a full push of the right stick turns it.
        turn_speed: Number(0.0..=3600.0) in "degrees/s" = 150.0;
        /// Whether pushing or dragging up looks down.
        invert_y: Flag = false;
        /// Whether the arrow keys turn it, and minus and equals zoom it.
        keys: Flag = true;
    }
}

pub(super) fn follow(call: &Call) -> LuaResult<Value> {
    let subject = call.arg(0, "what the camera follows");
    let def = if subject.is_false() {
        None
    } else {
        let CharacterRef(index) = CharacterRef::of(&subject)?;
        let options = call.table(1, "the camera's options").options(FOLLOW.table)?;
        let character = call.context.scene().characters[index].name.clone();
        Some(PlayCameraDef {
            character,
            distance: options.value(FOLLOW.distance)?,
            height: options.value(FOLLOW.height)?,
            yaw: options.value(FOLLOW.yaw)?,
            pitch: options.value(FOLLOW.pitch)?,
            fov: options.value(FOLLOW.fov)?,
            damping: options.value(FOLLOW.damping)?,
            turn_speed: options.value(FOLLOW.turn_speed)?,
            inverts_y: options.value(FOLLOW.invert_y)?,
            uses_keys: options.value(FOLLOW.keys)?,
        })
    };
    let mut scene = call.context.scene.borrow_mut();
    scene.set_play_camera(def.map(Into::into));
    if call.context.running.is_top_level.get() {
        scene.camera.mark_declared();
    }
    Ok(Value::Nil)
}

pub(super) fn yaw(call: &Call) -> LuaResult<Value> {
    let yaw = call.context.scene().camera.yaw();
    call.give(yaw)
}

pub(super) fn view(call: &Call) -> LuaResult<Value> {
    let Some(view) = call.context.scene().camera.view else { return Ok(Value::Nil) };
    let points = [("position", view.position), ("target", view.target)];
    let table = call.lua.create_table_from(points.map(|(name, point)| (name, Vector(point.as_dvec3()))))?;
    table.set("fov", view.fov)?;
    call.give(table)
}
