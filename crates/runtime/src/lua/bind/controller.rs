//! The methods by which a script steers a character's controller, and reads where it is going.

use super::quick::{Quick, QuickCall, Reply, quick};
use super::{Binding, Call, CharacterRef};
use crate::lua::LuaResult;
use glam::{DVec3, Vec3Swizzles};
use mlua::Value;
use moonrig_core::controller::SteeringRequest;

pub(super) const METHODS: &[Binding] = &[("jump", jump)];
pub(super) const QUICK_METHODS: &[Quick] = &[quick("predict", predict), quick("steer", steer)];

fn steer(call: QuickCall) -> LuaResult<Reply> {
    call.this::<CharacterRef, _>()?;
    let velocity = call.arg(1, "the velocity").vector()?;
    let yaw = call.arg(2, "the yaw").given().map(|yaw| yaw.amount()).transpose()?;
    call.with_character(|character| Ok(character.steer(SteeringRequest::new(velocity.xz(), yaw))?))?;
    Ok(Reply::Nil)
}

fn jump(call: &Call) -> LuaResult<Value> {
    call.this::<CharacterRef>()?;
    let height = call.arg(1, "the jump's height").given().map(|height| height.within(0.0..=1e6)).transpose()?;
    call.with_character(|character| call.give(character.jump(height)?))
}

fn predict(call: QuickCall) -> LuaResult<Reply> {
    call.this::<CharacterRef, _>()?;
    let seconds = call.arg(1, "the time ahead").within(0.0..=1e3)?;
    let (point, position, yaw) = call.with_character(|character| {
        let movement = &character.movement;
        Ok((movement.body.predict(seconds), movement.position, movement.yaw))
    })?;
    Ok(Reply::record([
        (c"position", Reply::Vector(position + DVec3::new(point.offset.x, 0.0, point.offset.y))),
        (c"velocity", Reply::Vector(DVec3::new(point.velocity.x, 0.0, point.velocity.y))),
        (c"yaw", Reply::Number(yaw + point.turn.to_degrees())),
    ]))
}
