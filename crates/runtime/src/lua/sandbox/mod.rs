//! The restricted, deterministic Lua VM that scripts run in. `docs/animation/sandbox.md` says what a script sees.
//!
//! A script reaches no file or clock, and every entry into it ends within the limits on time, memory and stack.

/// Returns a Lua error with a formatted message from the enclosing function.
macro_rules! raise {
    ($($cause:tt)*) => { return Err(mlua::Error::external(moonrig_core::error::Error::new(format!($($cause)*)))) };
}

mod alarm;
mod budget;
mod failure;
mod heap;
mod hook;
mod interrupt;
mod library;
mod math;
mod meter;
mod pairs;
mod pattern;
mod profile;
mod shortcuts;
mod source;
mod strings;
#[cfg(test)]
mod tests;

use std::cell::Cell;
use std::rc::Rc;

use mlua::state::{GcIncParams, GcMode};
use mlua::{Lua, LuaOptions, StdLib};

pub use budget::limit_cpu_time_only;
pub use library::sorted_pairs;
pub use meter::{check_nesting, refund, resume, unmetered};
use moonrig_core::error::Result;
pub use source::{caller, compile, location_of_function};

/// The most that one VM may hold, in bytes.
const MEMORY_LIMIT: usize = 256 << 20;

/// A Lua VM with a safe library, a time limit on each entry and a memory limit.
pub struct Sandbox {
    lua: Lua,
    passed_a_limit: Cell<bool>,
    /// Where there is none, the hook is always on.
    alarm: Option<Rc<alarm::Alarm>>,
    _heap_watch: heap::HeapWatch,
}

impl Sandbox {
    /// Starts a VM with no script in it. `seed` starts `math.random`.
    pub fn new(seed: u64) -> Result<Self> {
        let libraries = StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::UTF8 | StdLib::COROUTINE;
        let lua =
            Lua::new_with(libraries, LuaOptions::new()).map_err(|e| moonrig_core::error::Error::new(e.to_string()))?;
        // A script's heap is small, so with Lua's default pause a whole collection would run every few ticks.
        lua.gc_set_mode(GcMode::Incremental(GcIncParams::default().pause(400)));
        lua.set_app_data(source::Chunks::default());
        lua.set_memory_limit(MEMORY_LIMIT).map_err(|error| failure::explain(&lua, &error))?;
        let (alarm, _heap_watch) = (alarm::Alarm::of_this_thread(), heap::HeapWatch::start(&lua));
        let sandbox = Self { lua, passed_a_limit: Cell::new(false), alarm, _heap_watch };
        // The hook's first call chooses its mode.
        hook::State::of(&sandbox.lua).arm();
        sandbox.run(|| Ok(library::install(&sandbox.lua, seed)?))?;
        Ok(sandbox)
    }

    /// The VM, for making values and bindings. Run Lua code only inside [`Self::run`].
    pub fn lua(&self) -> &Lua {
        &self.lua
    }

    /// Runs `enter` under the time limit, and converts its error. Every entry into Lua must go through here, or it has
    /// no limit. A nested call shares the outer budget.
    pub fn run<T>(&self, enter: impl FnOnce() -> super::LuaResult<T>) -> Result<T> {
        let _entry = meter::Entry::begin(&self.lua, if self.alarm.is_some() { hook::OFF } else { hook::POLLED });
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

    /// Returns each function's first line and the time spent in it since the last call. `keep_profiling` says whether
    /// functions are timed from now on. The profile covers every VM on this thread.
    pub fn take_profile(
        &self,
        keep_profiling: bool,
    ) -> Vec<(moonrig_core::error::SourceLocation, std::time::Duration)> {
        let times = profile::finish();
        if keep_profiling {
            profile::start();
            hook::State::of(&self.lua).set_mode(hook::PROFILED);
        }
        times.into_iter().filter_map(|(line, time)| Some((source::location_of(&self.lua, &line)?, time))).collect()
    }

    /// Whether any entry has run out of time, memory or stack.
    pub fn has_passed_a_limit(&self) -> bool {
        self.passed_a_limit.get()
    }
}
