//! The restricted, deterministic Lua VM that scripts run in. `docs/animation/sandbox.md` says what a script sees.

/// Returns a Lua error with a formatted message from the enclosing function.
macro_rules! raise {
    ($($cause:tt)*) => { return Err(mlua::Error::external(moonrig_core::error::Error::new(format!($($cause)*)))) };
}

mod budget;
mod failure;
mod library;
mod meter;
mod pattern;
mod profile;
mod source;
mod strings;
#[cfg(test)]
mod tests;

use std::cell::Cell;

use mlua::state::{GcIncParams, GcMode};
use mlua::{Lua, LuaOptions, StdLib};

pub use library::sorted_pairs;
pub use meter::{refund, unmetered};
use moonrig_core::error::Result;
pub use source::{caller, compile, location_of_function};

/// The most that one VM may hold, in bytes.
const MEMORY_LIMIT: usize = 256 << 20;

/// A Lua VM with a safe library, a time limit on each entry and a memory limit.
pub struct Sandbox {
    lua: Lua,
    passed_a_limit: Cell<bool>,
}

impl Sandbox {
    /// `seed` starts `math.random`.
    pub fn new(seed: u64) -> Result<Self> {
        let libraries = StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::UTF8 | StdLib::COROUTINE;
        let lua =
            Lua::new_with(libraries, LuaOptions::new()).map_err(|e| moonrig_core::error::Error::new(e.to_string()))?;
        // A script's heap is small, so at Lua's usual pace a whole collection would run every few ticks.
        lua.gc_set_mode(GcMode::Incremental(GcIncParams::default().pause(400)));
        lua.set_app_data(source::Chunks::default());
        let sandbox = Self { lua, passed_a_limit: Cell::new(false) };
        sandbox.run(|| {
            library::install(&sandbox.lua, seed)?;
            Ok(sandbox.lua.set_memory_limit(MEMORY_LIMIT)?)
        })?;
        meter::attach(&sandbox.lua);
        Ok(sandbox)
    }

    pub fn lua(&self) -> &Lua {
        &self.lua
    }

    /// Every entry into Lua goes through here, or it has no time limit. A nested call shares the outer budget.
    pub fn run<T>(&self, enter: impl FnOnce() -> super::LuaResult<T>) -> Result<T> {
        let _entry = meter::Entry::begin();
        let result = enter().map_err(mlua::Error::from);
        if let Some(stop) = meter::stopped() {
            self.passed_a_limit.set(true);
            return Err(failure::of_stop(&self.lua, stop));
        }
        result.map_err(|error| {
            self.passed_a_limit.set(self.passed_a_limit.get() || failure::is_out_of_memory(&error));
            failure::explain(&self.lua, &error)
        })
    }

    /// Each function's first line and its time, since the last call, which also says whether they are timed from now on.
    pub fn take_profile(&self, goes_on: bool) -> Vec<(moonrig_core::error::SourceLocation, std::time::Duration)> {
        let times = profile::finish();
        if goes_on {
            profile::start();
        }
        meter::attach(&self.lua);
        times.into_iter().filter_map(|(spot, time)| Some((source::place_of(&self.lua, &spot)?, time))).collect()
    }

    /// Whether any entry has run out of time, memory or stack.
    pub fn has_passed_a_limit(&self) -> bool {
        self.passed_a_limit.get()
    }
}
