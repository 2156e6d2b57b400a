//! Trims Lua's standard library, and replaces the parts that are unbounded or differ from run to run.
//!
//! Most replacements are Lua, where the hook can interrupt them and coroutines can yield across them.

use std::ffi::c_int;

use mlua::thread::{ThreadEvent, ThreadTriggers};
use mlua::{Function, Lua, Table, Thread, Value, ffi};

use super::hook::{State, Turn};
use super::{compile, failure, math, meter, pairs, shortcuts, strings};
use crate::lua::stack::{Stack, c_function, upvalue};

/// The chunks of Lua that replace parts of the library. Each is called with the host's helpers, and returns its
/// replacements by library and name.
const PARTS: [(&str, &str); 4] = [
    ("=moonrig/calls", include_str!("lua/calls.lua")),
    ("=moonrig/order", include_str!("lua/order.lua")),
    ("=moonrig/tables", include_str!("lua/tables.lua")),
    ("=moonrig/values", include_str!("lua/values.lua")),
];

const ORDERED_KEYS: &str = "moonrig.ordered_keys";
/// The most entries that [`sorted_pairs`] returns. mlua can hold only a million Lua values at a time.
const MAX_PAIRS: usize = 200_000;

/// Replaces and removes library functions in a new VM. `seed` starts `math.random`.
pub(super) fn install(lua: &Lua, seed: u64) -> mlua::Result<()> {
    let globals = lua.globals();
    let host = helpers(lua, seed)?;
    let coroutine: Table = globals.get("coroutine")?;
    for name in ["close", "resume"] {
        coroutine.set(name, c_function(in_its_turn).with_upvalues(lua, coroutine.get::<Function>(name)?)?)?;
    }
    // All parts run before anything else is replaced, so each keeps the stock functions.
    let parts = PARTS.map(|(name, text)| compile(lua, name, text.as_bytes(), None)?.call::<Table>(&host));
    for part in parts {
        part?.for_each(|library_name: String, functions: Table| {
            let library: Table = globals.get(&*library_name)?;
            functions.for_each(|name: String, function: Function| {
                library.set(&*name, shortcuts::around(lua, [&library_name, &name], library.get(&*name)?, function)?)
            })
        })?;
    }
    let ordered_keys: Function = host.get("ordered_keys")?;
    globals.set(
        "pairs",
        c_function(pairs::pairs).with_upvalues(lua, (globals.get::<Function>("pairs")?, &ordered_keys))?,
    )?;
    lua.set_named_registry_value(ORDERED_KEYS, ordered_keys)?;
    protect_host_threads(lua, host.get("run_protected")?)?;

    math::install(lua, &globals.get("math")?)?;
    let string: Table = globals.get("string")?;
    strings::install(lua, &string)?;
    string.raw_remove("dump")?;
    ["dofile", "loadfile", "warn"].into_iter().try_for_each(|name| globals.raw_remove(name))
}

/// Runs its upvalue, the stock `coroutine.resume` or `close`, in a turn of the coroutine, so that the alarm can find it.
fn in_its_turn(stack: Stack) -> c_int {
    let Some(coroutine) = State::at(stack, 1) else { stack.raise_expected(1, "thread") };
    // The stock function drops its arguments as it returns, but nothing collects them before the turn ends.
    let turn = Turn::begin(Some(coroutine));
    let has_worked = stack.try_forward(upvalue(1));
    drop(turn);
    if has_worked { stack.top() } else { stack.raise_top() }
}

/// Makes each thread from `Lua::create_thread` call its body through `run_protected`.
///
/// After an error mlua clears the thread's stack. That would run pending `__close` handlers with no time limit and
/// nothing to catch their errors.
///
/// This relies on an order that mlua does not promise: it must call the creation callback while the new thread's stack
/// is empty, and push the body afterwards. The stack is then `run_protected, body`, and the first resume calls
/// `run_protected(body, ...)`. So mlua is pinned to one version, and the test
/// `mlua_pushes_a_threads_body_after_the_creation_callback` below fails if an upgrade changes the order.
#[allow(unsafe_code)]
fn protect_host_threads(lua: &Lua, run_protected: Function) -> mlua::Result<()> {
    let run_protected = lua.create_registry_value(run_protected)?;
    lua.set_thread_event_callback(ThreadTriggers::ON_CREATE, move |_, event| {
        if let ThreadEvent::Create(thread) = event {
            // SAFETY: the thread is live, a new thread's stack has room for one value, and a raw get cannot raise.
            unsafe { ffi::lua_rawgeti(thread.state(), ffi::LUA_REGISTRYINDEX, run_protected.id().into()) };
        }
        Ok(())
    });
    Ok(())
}

/// Makes the table of Rust functions that the Lua parts use. `sandbox.Host` in `lua/calls.lua` describes it.
fn helpers(lua: &Lua, seed: u64) -> mlua::Result<Table> {
    let host = lua.create_table()?;
    host.set("seed", seed.cast_signed())?;
    host.set("caught", lua.create_function(failure::caught)?)?;
    host.set("traceback", lua.create_function(|lua, ()| lua.traceback(None, 1))?)?;
    host.set("is_stopped", lua.create_function(|_, ()| Ok(meter::stopped().is_some()))?)?;
    host.set("was_stopped", lua.create_function(|_, thread: Thread| Ok(meter::was_stopped(&thread)))?)?;
    host.set("plain_keys", c_function(pairs::plain_keys).with_upvalues(lua, ())?)?;
    host.set("first_plain_key", c_function(pairs::first_plain_key).with_upvalues(lua, ())?)?;
    host.set("rep", lua.create_function(shortcuts::repeat)?)?;
    let note_line = c_function(|stack| {
        meter::note(State::of_stack(stack));
        0
    });
    host.set("note_line", note_line.with_upvalues(lua, ())?)?;
    Ok(host)
}

/// Lists a table's raw entries in the fixed order of `pairs`. Metamethods are not used.
pub fn sorted_pairs(table: &Table) -> mlua::Result<Vec<(Value, Value)>> {
    let ordered_keys: Function = table.weak_lua().upgrade().named_registry_value(ORDERED_KEYS)?;
    let keys: Table = ordered_keys.call(table)?;
    if keys.raw_len() > MAX_PAIRS {
        raise!("the table has more than the limit of {MAX_PAIRS} entries");
    }
    keys.sequence_values::<Value>().map(|key| key.and_then(|key| Ok((key.clone(), table.raw_get(key)?)))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mlua_pushes_a_threads_body_after_the_creation_callback() {
        let lua = Lua::new();
        let wrapper = lua.load("local body, argument = ... return 'wrapper(' .. body(argument) .. ')'");
        protect_host_threads(&lua, wrapper.into_function().unwrap()).unwrap();
        let body = lua.load("return 'body(' .. type(...) .. ')'").into_function().unwrap();
        let called: String = lua.create_thread(body).unwrap().resume(1).unwrap();
        assert_eq!(called, "wrapper(body(number))", "mlua's stack order has changed; see protect_host_threads");
    }
}
