//! `mr.input`.

use super::{Binding, Call};
use crate::lua::LuaResult;
use mlua::Value;
use moonrig_core::scene::{Axis, Key, Keys};

pub(super) const FUNCTIONS: &[Binding] = &[
    ("axis", |call| call.give(i8::from(ask_key(call, 1, Keys::is_down)?) - i8::from(ask_key(call, 0, Keys::is_down)?))),
    ("down", |call| call.give(ask_key(call, 0, Keys::is_down)?)),
    ("pressed", |call| call.give(ask_key(call, 0, Keys::was_pressed)?)),
    ("released", |call| call.give(ask_key(call, 0, Keys::was_released)?)),
    ("hold", |call| work_key(call, &[true])),
    ("press", |call| work_key(call, &[false, true, false])),
    ("value", |call| {
        call.give(call.context.scene.borrow_mut().keys.read(Axis::named(&call.arg(0, "the axis").text()?)?))
    }),
    ("set", work_axis),
    ("release", |call| work_key(call, &[false])),
];

fn ask_key(call: &Call, index: usize, ask: fn(&Keys, Key) -> bool) -> LuaResult<bool> {
    Ok(ask(&call.context.scene.borrow().keys, Key::named(&call.arg(index, "the key").text()?)?))
}

/// Stands in for a hand on the keyboard.
fn work_key(call: &Call, positions: &[bool]) -> LuaResult<Value> {
    let key = Key::named(&call.arg(0, "the key").text()?)?;
    positions.iter().for_each(|down| call.context.scene.borrow_mut().keys.simulate_key(key, *down));
    Ok(Value::Nil)
}

fn work_axis(call: &Call) -> LuaResult<Value> {
    let (axis, value) = (Axis::named(&call.arg(0, "the axis").text()?)?, call.arg(1, "the value").amount()?);
    call.context.scene.borrow_mut().keys.simulate_axis(axis, value);
    Ok(Value::Nil)
}
