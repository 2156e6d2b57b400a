//! Replaces the transcendental functions of Lua's `math`, which call the system's C library, with portable ones.
//!
//! They are plain C functions, so they cost what the stock ones do and raise the same errors.
#![allow(unsafe_code)]

use mlua::ffi::{lua_CFunction, lua_State, lua_isnoneornil, lua_pushnumber, luaL_checknumber, luaL_optnumber};
use mlua::{Lua, Table};
use moonrig_core::math::Portable;
use std::ffi::c_int;

/// Makes a C function that returns one number. `$result` reads its arguments from the stack of `$state`.
macro_rules! function {
    (|$state:ident| $result:expr) => {{
        unsafe extern "C-unwind" fn call($state: *mut lua_State) -> c_int {
            // SAFETY: Lua passes a live state with room for a result. A bad argument jumps out of this frame, which has
            // nothing to drop.
            unsafe { lua_pushnumber($state, $result) };
            1
        }
        call as lua_CFunction
    }};
}

pub(super) fn install(lua: &Lua, math: &Table) -> mlua::Result<()> {
    let functions = [
        ("sin", function!(|state| luaL_checknumber(state, 1).portable_sin())),
        ("cos", function!(|state| luaL_checknumber(state, 1).portable_cos())),
        ("tan", function!(|state| luaL_checknumber(state, 1).portable_tan())),
        ("asin", function!(|state| luaL_checknumber(state, 1).portable_asin())),
        ("acos", function!(|state| luaL_checknumber(state, 1).portable_acos())),
        ("atan", function!(|state| luaL_checknumber(state, 1).portable_atan2(luaL_optnumber(state, 2, 1.0)))),
        ("exp", function!(|state| luaL_checknumber(state, 1).portable_exp())),
        (
            "log",
            function!(|state| {
                logarithm(
                    luaL_checknumber(state, 1),
                    (lua_isnoneornil(state, 2) == 0).then(|| luaL_checknumber(state, 2)),
                )
            }),
        ),
    ];
    // SAFETY: each function keeps to Lua's calling convention.
    functions.into_iter().try_for_each(|(name, function)| math.set(name, unsafe { lua.create_c_function(function) }?))
}

/// As in stock Lua, a power of 2 or 10 has an exact logarithm to that base.
fn logarithm(number: f64, base: Option<f64>) -> f64 {
    match base {
        None => number.portable_ln(),
        Some(2.0) => number.portable_log2(),
        Some(10.0) => number.portable_log10(),
        Some(base) => number.portable_ln() / base.portable_ln(),
    }
}
