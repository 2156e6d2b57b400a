//! Tests of the sandbox, with scripts run as a host would run them.

mod errors;
mod library;
mod limits;
mod stock;

use mlua::{FromLuaMulti, Value};

use super::*;
use moonrig_core::error::Error;

/// A sandbox with bindings like the host's.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new(1).unwrap();
    let lua = sandbox.lua();
    let fail = |_: &Lua, ()| -> mlua::Result<()> { raise!("unknown clip") };
    let fail_in_file =
        |_: &Lua, ()| -> mlua::Result<()> { Err(mlua::Error::external(Error::new("truncated").in_file("hero.glb"))) };
    let module = |lua: &Lua, text: String| {
        check_nesting(lua)?;
        compile(lua, "module.lua", text.as_bytes(), None)?.call::<Value>(())
    };
    let globals = lua.globals();
    globals.set("fail", lua.create_function(fail).unwrap()).unwrap();
    globals.set("fail_in_file", lua.create_function(fail_in_file).unwrap()).unwrap();
    globals.set("module", lua.create_function(module).unwrap()).unwrap();
    globals.set("here", lua.create_function(|lua, ()| Ok(caller(lua).to_string())).unwrap()).unwrap();
    sandbox
}

fn run_in<T: FromLuaMulti>(sandbox: &Sandbox, source: impl AsRef<[u8]>) -> Result<T> {
    sandbox.run(|| Ok(compile(sandbox.lua(), "a.lua", source.as_ref(), None)?.call(())?))
}

fn run_as_task(sandbox: &Sandbox, source: &str) -> Result<()> {
    let lua = sandbox.lua();
    sandbox.run(|| Ok(resume(&lua.create_thread(compile(lua, "a.lua", source.as_bytes(), None)?)?, ())?))
}

fn text(source: impl AsRef<[u8]>) -> String {
    run_in(&sandbox(), source).unwrap()
}
