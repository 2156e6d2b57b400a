//! Replaces the transcendental functions of Lua's `math`, which call the system's C library, with portable ones.
//!
//! They are plain C functions, so they cost what the stock ones do and raise the same errors.

use crate::lua::stack::{Stack, c_function};
use mlua::{Lua, Table};
use moonrig_core::math::Portable;

/// Makes a C function that returns one number, from its first argument `$x` and whatever else is on `$stack`.
macro_rules! function {
    (|$x:ident, $stack:ident| $result:expr) => {
        c_function(|$stack| {
            let $x = $stack.check_number(1);
            $stack.push_number($result);
            1
        })
    };
}

pub(super) fn install(lua: &Lua, math: &Table) -> mlua::Result<()> {
    let functions = [
        ("sin", function!(|x, stack| x.portable_sin())),
        ("cos", function!(|x, stack| x.portable_cos())),
        ("tan", function!(|x, stack| x.portable_tan())),
        ("asin", function!(|x, stack| x.portable_asin())),
        ("acos", function!(|x, stack| x.portable_acos())),
        ("atan", function!(|y, stack| y.portable_atan2(stack.optional(2, Stack::check_number).unwrap_or(1.0)))),
        ("exp", function!(|x, stack| x.portable_exp())),
        ("log", function!(|x, stack| logarithm(x, stack.optional(2, Stack::check_number)))),
    ];
    functions.into_iter().try_for_each(|(name, function)| math.set(name, function.with_upvalues(lua, ())?))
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
