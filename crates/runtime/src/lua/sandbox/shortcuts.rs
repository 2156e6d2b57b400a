//! Sends the simple calls of a replaced function straight to Lua's own, which is several times as quick.
//!
//! A call is simple if the stock function gives the same result on every run, and ends soon.

use std::ffi::c_int;

use mlua::{Function, Lua, LuaString};

use super::MEMORY_LIMIT;
use super::hook::State;
use super::meter::{self, Stop};
use crate::lua::stack::{CFunction, LUA_TNIL, LUA_TSTRING, LUA_TTABLE, Stack, c_function, upvalue};

/// The most items or bytes that a simple call handles.
const SHORT: usize = 1024;

/// Makes a function whose upvalues are the stock function and its replacement.
macro_rules! shortcut {
    ($is_simple:expr) => {
        c_function(|stack| if $is_simple(stack) { stack.run_stock(upvalue(1)) } else { stack.forward(upvalue(2)) })
    };
}

const SHORTCUTS: [(&str, &str, CFunction); 7] = [
    ("_G", "setmetatable", shortcut!(has_no_finalizer)),
    ("_G", "tostring", shortcut!(|stack| !is_object(stack, 1))),
    ("string", "format", shortcut!(shows_no_address)),
    ("string", "rep", shortcut!(is_short_repeat)),
    ("table", "insert", shortcut!(|stack: Stack| stack.top() == 2 || is_short_list(stack))),
    ("table", "remove", shortcut!(|stack: Stack| stack.top() == 1 || is_short_list(stack))),
    ("table", "unpack", shortcut!(|stack: Stack| stack.top() == 1 && is_short_list(stack))),
];

/// Returns the function to install for a replacement: one with a shortcut, or else the replacement itself.
pub(super) fn around(lua: &Lua, path: [&str; 2], stock: Function, replacement: Function) -> mlua::Result<Function> {
    match SHORTCUTS.iter().find(|(library, name, _)| [*library, *name] == path) {
        Some((.., shortcut)) => shortcut.with_upvalues(lua, (stock, replacement)),
        None => Ok(replacement),
    }
}

/// Whether a value is printed as an address.
fn is_object(stack: Stack, index: c_int) -> bool {
    stack.kind(index) > LUA_TSTRING
}

fn is_short_list(stack: Stack) -> bool {
    stack.bare_length(1).is_some_and(|length| length < SHORT)
}

fn has_no_finalizer(stack: Stack) -> bool {
    if stack.kind(2) != LUA_TTABLE {
        return true;
    }
    stack.push_bytes(b"__gc");
    let has_none = stack.raw_get(2) == LUA_TNIL;
    stack.pop(1);
    has_none
}

/// Whether `string.format` has neither an object nor a `%p`.
fn shows_no_address(stack: Stack) -> bool {
    let mut is_in_conversion = false;
    for byte in stack.bytes(1) {
        is_in_conversion = match byte {
            b'p' if is_in_conversion => return false,
            b'%' => !is_in_conversion,
            b'-' | b'0'..=b'9' => is_in_conversion,
            _ => false,
        };
    }
    !(2..=stack.top()).any(|index| is_object(stack, index))
}

/// It also checks the arguments, with the stock messages.
fn is_short_repeat(stack: Stack) -> bool {
    let (text, count, separator) = (stack.bytes(1), stack.check_integer(2), stack.optional(3, Stack::bytes));
    count <= SHORT as i64 && text.len() + separator.map_or(0, <[u8]>::len) <= SHORT
}

/// Replaces `string.rep`, whose stock version takes a step for each copy, even of an empty string.
pub(super) fn repeat(
    lua: &Lua,
    (text, count, separator): (LuaString, i64, Option<LuaString>),
) -> mlua::Result<LuaString> {
    let count = usize::try_from(count.max(0)).unwrap_or(usize::MAX);
    let separator = separator.map(|separator| separator.as_bytes().to_vec()).unwrap_or_default();
    let unit = [&text.as_bytes()[..], &separator].concat();
    let length = unit.len().saturating_mul(count).saturating_sub(separator.len());
    if length > MEMORY_LIMIT {
        return Err(meter::stop(lua, Stop::Memory));
    }
    meter::note(State::of(lua));
    let result = lua.create_string(&unit.repeat(count)[..length])?;
    meter::check(lua).map(|()| result)
}
