//! `mr.draw`: lines and points that last for one tick.

use super::{Binding, Call};
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::sandbox::caller;
use glam::{Vec3, Vec4};
use mlua::Value;
use moonrig_core::scene::{DebugLine, srgb};

/// In one tick.
const MAX_MARKS: usize = 10_000;
/// Pixels.
const LINE_WIDTH: f32 = 2.5;
const POINT_WIDTH: f32 = 9.0;

const YELLOW: u32 = 0xffd633;
const COLORS: &[(&str, u32)] = &[
    ("red", 0xff4040),
    ("orange", 0xff9326),
    ("yellow", YELLOW),
    ("green", 0x40e060),
    ("cyan", 0x33ddee),
    ("blue", 0x4080ff),
    ("magenta", 0xf050e0),
    ("white", 0xffffff),
    ("black", 0x000000),
];

pub(super) const FUNCTIONS: &[Binding] = &[
    ("line", |call| {
        let (from, to) = (position(&call.arg(0, "the line's start"))?, position(&call.arg(1, "the line's end"))?);
        add(call, DebugLine::line(from, to, color(call.arg(2, "the colour"))?, LINE_WIDTH))
    }),
    ("point", |call| {
        add(
            call,
            DebugLine::point(position(&call.arg(0, "the point"))?, color(call.arg(1, "the colour"))?, POINT_WIDTH),
        )
    }),
];

fn add(call: &Call, mark: DebugLine) -> LuaResult<Value> {
    let marks = &mut call.context.scene.borrow_mut().debug_lines;
    if marks.len() < MAX_MARKS {
        marks.push(mark);
        if marks.len() == MAX_MARKS {
            let text = format_args!("a tick draws at most {MAX_MARKS} lines and points; any more are left out");
            call.context.warn(Some(caller(call.lua)), text);
        }
    }
    Ok(Value::Nil)
}

pub(super) fn position(arg: &Arg) -> LuaResult<Vec3> {
    let position = arg.vector()?;
    if position.length() <= 1e9 { Ok(position.as_vec3()) } else { arg.must_be("within 1e9 m of the origin") }
}

pub fn color(arg: Arg) -> LuaResult<Vec4> {
    let Some(arg) = arg.given() else { return Ok(srgb(YELLOW)) };
    let text = arg.text()?;
    let Some(digits) = text.strip_prefix('#') else { return arg.choice("colour", COLORS).map(srgb) };
    match u32::from_str_radix(digits, 16) {
        Ok(code) if digits.len() == 6 && !digits.starts_with('+') => Ok(srgb(code)),
        _ => arg.must_be("a name or six hex digits, as in \"#ff8800\""),
    }
}
