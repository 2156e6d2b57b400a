//! Holds a running script to its limits, and stops it for good when it passes one. A VM never leaves its thread, so the
//! state is thread-local.

use std::cell::RefCell;
use std::ffi::c_int;

use mlua::{FromLuaMulti, IntoLuaMulti, Lua, Thread};

use super::alarm::{ACTIVITY, Activity};
use super::budget::Budget;
use super::hook::{self, State, Turn};
use super::{MEMORY_LIMIT, heap, profile};

/// The limit that a script passed.
#[derive(Clone, Copy)]
pub(super) enum Stop {
    Time,
    Memory,
    Depth,
}

/// A line of a user's chunk.
pub(super) struct ChunkLine {
    /// The chunk's name as Lua prints it.
    pub label: String,
    pub line: u32,
}

const LARGE_HEAP_KB: c_int = (MEMORY_LIMIT / 4 / 1024) as c_int;
/// The limit on Lua's call depth. Stock Lua's is ten times this, and reaching that can take the whole time budget.
const MAX_CALL_DEPTH: c_int = 50_000;
/// The most bytes of the host's stack that one entry may use. Lua allows 200 nested calls through the host, which can
/// overflow it.
const MAX_HOST_STACK: usize = 768 << 10;

/// The state of the entry into Lua that is running on this thread.
struct Meter {
    /// The time used. It is `None` outside an entry and during host work.
    budget: Option<Budget>,
    stop: Option<Stop>,
    /// Where the script was last seen. It is final once `pinned` is set.
    seen: Option<ChunkLine>,
    pinned: bool,
    /// The hook's mode while nothing calls for another.
    resting_mode: hook::Mode,
    stack_at_entry: usize,
}

const IDLE: Meter =
    Meter { budget: None, stop: None, seen: None, pinned: false, resting_mode: hook::POLLED, stack_at_entry: 0 };

thread_local! {
    static METER: RefCell<Meter> = const { RefCell::new(IDLE) };
}

impl Meter {
    /// Finds a limit that the script has passed. A deep stack shows first as growth of the heap, so only then is its
    /// depth measured.
    fn passed_limit(&mut self, state: State, has_grown: bool) -> Option<Stop> {
        if self.budget.as_mut()?.is_spent() {
            return Some(Stop::Time);
        }
        (self.is_host_stack_full() || (has_grown && state.is_deeper_than(MAX_CALL_DEPTH))).then_some(Stop::Depth)
    }

    fn is_host_stack_full(&self) -> bool {
        self.budget.is_some() && self.stack_at_entry.abs_diff(stack_position()) > MAX_HOST_STACK
    }

    /// Records the user's line that is running.
    fn note(&mut self, state: State) {
        if !self.pinned
            && let Some(line) = state.user_line()
        {
            self.seen = Some(line);
            self.pinned = self.stop.is_some();
        }
    }

    /// Checks the limits, and sets the hook's mode to suit. Returns the reason if the script must stop.
    fn watch(&mut self, state: State) -> Option<Stop> {
        let has_grown = heap::take_growth();
        if self.stop.is_none() {
            self.stop = self.passed_limit(state, has_grown);
        }
        let mode = match self.stop {
            Some(_) => hook::STOPPED,
            None if state.heap_kb() >= LARGE_HEAP_KB => hook::LARGE_HEAP,
            None if profile::is_on() => hook::PROFILED,
            None => self.resting_mode,
        };
        if mode == hook::PROFILED {
            state.note_function();
        }
        if mode == hook::LARGE_HEAP || mode == hook::STOPPED || has_grown {
            self.note(state);
        }
        if mode != state.mode() {
            state.set_mode(mode);
        }
        self.stop
    }
}

fn stack_position() -> usize {
    let local = 0_u8;
    (&raw const local).addr()
}

/// Keeps the budget running until it is dropped.
pub(super) struct Entry {
    outermost: bool,
    _turn: Turn,
}

impl Entry {
    pub fn begin(lua: &Lua, resting_mode: hook::Mode) -> Self {
        let outermost = METER.with_borrow_mut(|meter| {
            let outermost = meter.budget.is_none();
            if outermost {
                ACTIVITY.with(Activity::count_entry);
                *meter =
                    Meter { budget: Some(Budget::start()), resting_mode, stack_at_entry: stack_position(), ..IDLE };
            }
            outermost
        });
        Self { outermost, _turn: Turn::begin(Some(State::of(lua))) }
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if self.outermost {
            METER.set(IDLE);
            profile::note(None, || ChunkLine { label: String::new(), line: 0 });
        }
    }
}

/// Resumes a coroutine, inside `Sandbox::run`. One that is resumed in any other way can't be interrupted.
pub fn resume<R: FromLuaMulti>(thread: &Thread, arguments: impl IntoLuaMulti) -> mlua::Result<R> {
    let _turn = Turn::begin(Some(State::of_thread(thread)));
    thread.resume(arguments)
}

/// Does host work, such as loading a model, outside the script's time budget. A `Sandbox::run` inside it starts a new
/// budget.
pub fn unmetered<T>(lua: &Lua, work: impl FnOnce() -> T) -> T {
    let mut outer = METER.replace(IDLE);
    if let Some(budget) = &mut outer.budget {
        budget.sample();
    }
    let turn = Turn::begin(None);
    let result = work();
    drop(turn);
    if let Some(budget) = &mut outer.budget {
        budget.sample_host_work();
    }
    let over = outer.budget.is_some_and(|budget| budget.is_over());
    METER.set(outer);
    if over {
        stop(lua, Stop::Time);
    }
    result
}

/// Gives the running entry time back for real progress, of a kind that is limited in another way.
pub fn refund(time: std::time::Duration) {
    METER.with_borrow_mut(|meter| {
        if let Some(budget) = &mut meter.budget {
            budget.refund(time);
        }
    });
}

pub(super) fn stopped() -> Option<Stop> {
    METER.with_borrow(|meter| meter.stop)
}

/// Ends the present entry. The error only unwinds: `Sandbox::run` words the message.
pub(super) fn stop(lua: &Lua, reason: Stop) -> mlua::Error {
    METER.with_borrow_mut(|meter| {
        if meter.budget.is_some() {
            meter.stop.get_or_insert(reason);
            meter.note(State::of(lua));
            State::of(lua).set_mode(hook::STOPPED);
        }
    });
    mlua::Error::runtime("the script was stopped")
}

/// Checks the limits, from the hook or from a library function that works long without running a Lua instruction.
pub(super) fn must_stop(state: State) -> bool {
    METER.with_borrow_mut(|meter| meter.watch(state)).is_some()
}

/// Does what [`must_stop`] does, in one of mlua's callbacks.
pub(super) fn check(lua: &Lua) -> mlua::Result<()> {
    METER.with_borrow_mut(|meter| meter.watch(State::of(lua))).map_or(Ok(()), |reason| Err(stop(lua, reason)))
}

/// Whether calls through the host are nested too deeply for another.
pub(super) fn is_host_stack_full() -> bool {
    METER.with_borrow(Meter::is_host_stack_full)
}

/// Stops a script whose calls through the host are nested too deeply. A function that may call Lua back starts with this.
pub fn check_nesting(lua: &Lua) -> mlua::Result<()> {
    if is_host_stack_full() { Err(stop(lua, Stop::Depth)) } else { Ok(()) }
}

/// Notes the present line, ahead of an allocation that may fail.
pub(super) fn note(state: State) {
    METER.with_borrow_mut(|meter| meter.note(state));
}

/// Keeps the line last noted, if there is one, as the location of the coming stop.
pub(super) fn pin() {
    METER.with_borrow_mut(|meter| meter.pinned = meter.seen.is_some());
}

pub(super) fn with_last_seen<T>(read: impl FnOnce(&ChunkLine) -> Option<T>) -> Option<T> {
    METER.with_borrow(|meter| meter.seen.as_ref().and_then(read))
}

pub(super) fn user_line(lua: &Lua) -> Option<ChunkLine> {
    State::running().unwrap_or_else(|| State::of(lua)).user_line()
}

/// Whether a stop ended this coroutine. Lua leaves hooks off in it, so it must run no more code.
pub(super) fn was_stopped(thread: &Thread) -> bool {
    State::of_thread(thread).mode() == hook::STOPPED
}
