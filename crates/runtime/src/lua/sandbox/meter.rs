//! Watches a running script from a VM hook, and stops it for good when it passes a limit.
//!
//! The hook is written against Lua's C API. It must run every few instructions, since one instruction can copy
//! 100 MB, and mlua's own hooks cost too much for that. Coroutines inherit it. A VM never leaves its thread, so the
//! state is thread-local.

use std::cell::RefCell;
use std::ffi::{CStr, c_int};

use mlua::{Lua, Thread, ffi};

use super::budget::Budget;
use super::{MEMORY_LIMIT, profile};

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

/// The mask of events that call the hook, and the number of instructions between calls.
type HookMode = (c_int, c_int);
const NORMAL: HookMode = (ffi::LUA_MASKCOUNT, 16);
/// The mode for a large heap, where single instructions are slow. Lua also unwinds before it reports a failed
/// allocation, so each line is noted beforehand.
const LARGE_HEAP: HookMode = (ffi::LUA_MASKCOUNT | ffi::LUA_MASKLINE, 4);
/// The mode while profiling, which must see each function start, however short it is.
const PROFILED: HookMode = (ffi::LUA_MASKCOUNT | ffi::LUA_MASKLINE, 16);
/// The mode after a stop. Every instruction raises the error again, so nothing that catches it can go on.
const STOPPED: HookMode = (ffi::LUA_MASKCOUNT, 1);

const LARGE_HEAP_KB: c_int = (MEMORY_LIMIT / 4 / 1024) as c_int;
/// The growth of the heap between two hooks at which the line is noted and the call depth is checked.
const NOTABLE_GROWTH_KB: c_int = 64;
/// The limit on Lua's call depth. Stock Lua's is ten times this, and reaching that can take the whole time budget.
const MAX_CALL_DEPTH: c_int = 50_000;
/// The most bytes of the host's stack that one entry may use. Lua allows 200 nested calls through the host, which can
/// overflow it.
const MAX_HOST_STACK: usize = 768 << 10;
/// How many stack levels are searched for a user's frame. Finding a level takes time in proportion to its depth.
const MAX_SEARCH_DEPTH: c_int = 200;

/// The state of the entry into Lua that is running on this thread.
struct Meter {
    /// The time used. It is `None` outside an entry and during host work.
    budget: Option<Budget>,
    stop: Option<Stop>,
    /// Where the script was last seen. It is final once `pinned` is set.
    seen: Option<ChunkLine>,
    pinned: bool,
    heap_kb: c_int,
    stack_at_entry: usize,
}

const IDLE: Meter = Meter { budget: None, stop: None, seen: None, pinned: false, heap_kb: 0, stack_at_entry: 0 };

thread_local! {
    static METER: RefCell<Meter> = const { RefCell::new(IDLE) };
}

impl Meter {
    /// Finds a limit that the script has passed. A deep stack shows first as a jump in the heap, so only then is its
    /// depth measured.
    fn passed_limit(&mut self, state: State, heap_jumped: bool) -> Option<Stop> {
        if self.budget.as_mut()?.is_spent() {
            return Some(Stop::Time);
        }
        let host_stack = self.stack_at_entry.abs_diff(stack_position());
        (host_stack > MAX_HOST_STACK || (heap_jumped && state.is_deeper_than(MAX_CALL_DEPTH))).then_some(Stop::Depth)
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
        let heap_kb = state.heap_kb();
        let heap_jumped = heap_kb > self.heap_kb + NOTABLE_GROWTH_KB;
        self.heap_kb = heap_kb;
        if self.stop.is_none() {
            self.stop = self.passed_limit(state, heap_jumped);
        }
        let hook_mode = match self.stop {
            Some(_) => STOPPED,
            None if heap_kb >= LARGE_HEAP_KB => LARGE_HEAP,
            None if profile::is_on() => PROFILED,
            None => NORMAL,
        };
        if hook_mode == PROFILED {
            state.note_function();
        }
        if hook_mode == LARGE_HEAP || hook_mode == STOPPED || heap_jumped {
            self.note(state);
        }
        if hook_mode != state.hook_mode() {
            state.set_hook_mode(hook_mode);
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
}

impl Entry {
    pub fn begin() -> Self {
        METER.with_borrow_mut(|meter| {
            let outermost = meter.budget.is_none();
            if outermost {
                *meter = Meter { budget: Some(Budget::start()), stack_at_entry: stack_position(), ..IDLE };
            }
            Self { outermost }
        })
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

/// Does host work, such as loading a model, outside the script's time budget. A `Sandbox::run` inside it starts a new
/// budget.
pub fn unmetered<T>(lua: &Lua, work: impl FnOnce() -> T) -> T {
    let mut outer = METER.replace(IDLE);
    if let Some(budget) = &mut outer.budget {
        budget.sample();
    }
    let result = work();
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

/// Installs the hook, or updates its mode after profiling is turned on or off.
pub(super) fn attach(lua: &Lua) {
    State::of(lua).set_hook_mode(if profile::is_on() { PROFILED } else { NORMAL });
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
            State::of(lua).set_hook_mode(STOPPED);
        }
    });
    mlua::Error::runtime("the script was stopped")
}

/// Checks the limits from a library function that works long without running a Lua instruction.
pub(super) fn check(lua: &Lua) -> mlua::Result<()> {
    METER.with_borrow_mut(|meter| meter.watch(State::of(lua))).map_or(Ok(()), |reason| Err(stop(lua, reason)))
}

/// Notes the present line, ahead of an allocation that may fail.
pub(super) fn note(lua: &Lua) {
    METER.with_borrow_mut(|meter| meter.note(State::of(lua)));
}

/// Keeps the line last noted, if there is one, as the location of the coming stop.
pub(super) fn pin() {
    METER.with_borrow_mut(|meter| meter.pinned = meter.seen.is_some());
}

pub(super) fn with_last_seen<T>(read: impl FnOnce(&ChunkLine) -> Option<T>) -> Option<T> {
    METER.with_borrow(|meter| meter.seen.as_ref().and_then(read))
}

pub(super) fn user_line(lua: &Lua) -> Option<ChunkLine> {
    State::of(lua).user_line()
}

/// Whether a stop ended this coroutine. Lua leaves hooks off in it, so it must run no more code.
pub(super) fn was_stopped(thread: &Thread) -> bool {
    State(thread.state()).hook_mode() == STOPPED
}

/// A live Lua thread. It is only made from one that Lua or mlua has just handed over, and is never kept.
#[derive(Clone, Copy)]
struct State(*mut ffi::lua_State);

// SAFETY, for each block: the thread is live, and these calls neither raise, allocate nor use its stack.
#[allow(unsafe_code)]
impl State {
    fn of(lua: &Lua) -> Self {
        Self(lua.state())
    }

    fn heap_kb(self) -> c_int {
        unsafe { ffi::lua_gc(self.0, ffi::LUA_GCCOUNT) }
    }

    fn is_deeper_than(self, calls: c_int) -> bool {
        unsafe { ffi::lua_getstack(self.0, calls, &mut std::mem::zeroed()) != 0 }
    }

    fn hook_mode(self) -> HookMode {
        unsafe { (ffi::lua_gethookmask(self.0), ffi::lua_gethookcount(self.0)) }
    }

    fn set_hook_mode(self, (events, instructions): HookMode) {
        unsafe { ffi::lua_sethook(self.0, Some(hook), events, instructions) }
    }

    fn user_line(self) -> Option<ChunkLine> {
        let frame = self.user_frame()?;
        Some(ChunkLine { label: Self::label(&frame), line: frame.currentline.try_into().ok()? })
    }

    fn note_function(self) {
        if let Some(frame) = self.user_frame() {
            let line = || ChunkLine { label: Self::label(&frame), line: frame.linedefined.max(1) as u32 };
            profile::note(Some((frame.source.addr(), frame.linedefined)), line);
        }
    }

    /// A frame's chunk name, which Lua has ended with a zero byte.
    fn label(frame: &ffi::lua_Debug) -> String {
        unsafe { CStr::from_ptr(frame.short_src.as_ptr()) }.to_string_lossy().into_owned()
    }

    /// The innermost frame of a user's file. Only those chunks have names that start with `@`.
    fn user_frame(self) -> Option<ffi::lua_Debug> {
        unsafe {
            let mut frame: ffi::lua_Debug = std::mem::zeroed();
            for level in 0..MAX_SEARCH_DEPTH {
                if ffi::lua_getstack(self.0, level, &mut frame) == 0 {
                    break;
                }
                ffi::lua_getinfo(self.0, c"Sl".as_ptr(), &mut frame);
                if *frame.source as u8 == b'@' {
                    return Some(frame);
                }
            }
            None
        }
    }
}

#[allow(unsafe_code)]
unsafe extern "C-unwind" fn hook(thread: *mut ffi::lua_State, _: *mut ffi::lua_Debug) {
    if METER.with_borrow_mut(|meter| meter.watch(State(thread))).is_some() {
        // SAFETY: a hook has stack room and may raise; the jump leaves a frame that holds nothing to drop.
        // The value needs no memory and has no metamethods.
        unsafe {
            ffi::lua_pushlightuserdata(thread, std::ptr::null_mut());
            ffi::lua_error(thread)
        }
    }
}
