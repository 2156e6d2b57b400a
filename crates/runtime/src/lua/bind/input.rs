//! `mr.input`: reads keys and axes, and simulates them.

use super::quick::{Quick, QuickCall, Reply, quick};
use super::{Binding, Call};
use crate::lua::LuaResult;
use mlua::Value;
use moonrig_core::scene::{Axis, Key, Keys};

pub(super) const FUNCTIONS: &[Binding] = &[
    ("hold", |call| simulate_key(call, &[true])),
    ("press", |call| simulate_key(call, &[false, true, false])),
    ("release", |call| simulate_key(call, &[false])),
    ("set", simulate_axis),
];

pub(super) const QUICK_FUNCTIONS: &[Quick] = &[
    quick("axis", |call| {
        Ok(Reply::Integer(i64::from(ask_key(call, 1, Keys::is_down)?) - i64::from(ask_key(call, 0, Keys::is_down)?)))
    }),
    quick("down", |call| ask_key(call, 0, Keys::is_down).map(Reply::Boolean)),
    quick("pressed", |call| ask_key(call, 0, Keys::was_pressed).map(Reply::Boolean)),
    quick("released", |call| ask_key(call, 0, Keys::was_released).map(Reply::Boolean)),
    quick("move", |call| {
        let scene = call.context().scene();
        Ok(Reply::Vector(scene.keys.movement(scene.camera.yaw())))
    }),
    quick("value", |call| {
        let axis = Axis::named(&call.arg(0, "the axis").text()?)?;
        Ok(Reply::Number(call.context().scene.borrow_mut().keys.read(axis)))
    }),
];

fn ask_key(call: QuickCall, index: i32, ask: fn(&Keys, Key) -> bool) -> LuaResult<bool> {
    Ok(ask(&call.context().scene().keys, Key::named(&call.arg(index, "the key").text()?)?))
}

/// Simulates a key going down or up, once for each of `positions`.
fn simulate_key(call: &Call, positions: &[bool]) -> LuaResult<Value> {
    let key = Key::named(&call.arg(0, "the key").text()?)?;
    for &is_down in positions {
        call.context.scene.borrow_mut().keys.simulate_key(key, is_down);
    }
    Ok(Value::Nil)
}

fn simulate_axis(call: &Call) -> LuaResult<Value> {
    let (axis, value) = (Axis::named(&call.arg(0, "the axis").text()?)?, call.arg(1, "the value").amount()?);
    call.context.scene.borrow_mut().keys.simulate_axis(axis, value);
    Ok(Value::Nil)
}
