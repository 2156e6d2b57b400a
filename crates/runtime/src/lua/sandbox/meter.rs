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

/// A line of a user's chunk, with the chunk's name as Lua prints it.
pub(super) struct Spot {
    pub label: String,
    pub line: u32,
}

/// Which events call the hook, and after how many instructions.
type Pace = (c_int, c_int);
const USUAL: Pace = (ffi::LUA_MASKCOUNT, 16);
/// With a large heap single instructions are slow. Lua also unwinds before it reports a failed allocation, so each
/// line is noted beforehand.
const WARY: Pace = (ffi::LUA_MASKCOUNT | ffi::LUA_MASKLINE, 4);
/// A profile must see each function start, however short it is.
const PROFILED: Pace = (ffi::LUA_MASKCOUNT | ffi::LUA_MASKLINE, 16);
/// Every instruction raises the error again, so nothing that catches it can go on.
const STOPPED: Pace = (ffi::LUA_MASKCOUNT, 1);

const WARY_FROM_KB: c_int = (MEMORY_LIMIT / 4 / 1024) as c_int;
const NOTABLE_GROWTH_KB: c_int = 64;
/// Lua's own limit is ten times this, and reaching it can take the whole time budget.
const MOST_CALLS: c_int = 50_000;
/// Bytes of the host's stack for one entry. Lua allows 200 nested calls through the host, which can overflow it.
const MOST_HOST_STACK: usize = 768 << 10;
/// Finding a stack level takes time in proportion to its depth.
const DEEPEST_LEVEL: c_int = 200;

struct Meter {
    /// `None` outside an entry and during host work.
    budget: Option<Budget>,
    stop: Option<Stop>,
    /// Where the script was last seen. It is final once `pinned`.
    seen: Option<Spot>,
    pinned: bool,
    heap_kb: c_int,
    stack_at_entry: usize,
}

const IDLE: Meter = Meter { budget: None, stop: None, seen: None, pinned: false, heap_kb: 0, stack_at_entry: 0 };

thread_local! {
    static METER: RefCell<Meter> = const { RefCell::new(IDLE) };
}

impl Meter {
    /// A deep stack shows first as a jump in the heap, so only then is its depth measured.
    fn passed_limit(&mut self, state: State, heap_jumped: bool) -> Option<Stop> {
        if self.budget.as_mut()?.is_spent() {
            return Some(Stop::Time);
        }
        let host_stack = self.stack_at_entry.abs_diff(stack_position());
        (host_stack > MOST_HOST_STACK || (heap_jumped && state.is_deeper_than(MOST_CALLS))).then_some(Stop::Depth)
    }

    fn note(&mut self, state: State) {
        if !self.pinned
            && let Some(spot) = state.user_spot()
        {
            self.seen = Some(spot);
            self.pinned = self.stop.is_some();
        }
    }

    fn watch(&mut self, state: State) -> Option<Stop> {
        let heap_kb = state.heap_kb();
        let heap_jumped = heap_kb > self.heap_kb + NOTABLE_GROWTH_KB;
        self.heap_kb = heap_kb;
        if self.stop.is_none() {
            self.stop = self.passed_limit(state, heap_jumped);
        }
        let pace = match self.stop {
            Some(_) => STOPPED,
            None if heap_kb >= WARY_FROM_KB => WARY,
            None if profile::is_on() => PROFILED,
            None => USUAL,
        };
        if pace == PROFILED {
            state.note_function();
        }
        if pace == WARY || pace == STOPPED || heap_jumped {
            self.note(state);
        }
        if pace != state.pace() {
            state.set_pace(pace);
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
            profile::note(None, || Spot { label: String::new(), line: 0 });
        }
    }
}

/// Does host work, such as loading a model, outside the script's time budget. A `Sandbox::run` inside has its own.
pub fn unmetered<T>(lua: &Lua, work: impl FnOnce() -> T) -> T {
    let mut outer = METER.replace(IDLE);
    if let Some(budget) = &mut outer.budget {
        budget.sample();
    }
    let result = work();
    if let Some(budget) = &mut outer.budget {
        budget.forgive();
    }
    let over = outer.budget.is_some_and(|budget| budget.is_over());
    METER.set(outer);
    if over {
        stop(lua, Stop::Time);
    }
    result
}

/// Gives the running entry time back for real progress, of a kind that has a limit of its own.
pub fn refund(time: std::time::Duration) {
    METER.with_borrow_mut(|meter| meter.budget.iter_mut().for_each(|budget| budget.refund(time)));
}

pub(super) fn attach(lua: &Lua) {
    State::of(lua).set_pace(if profile::is_on() { PROFILED } else { USUAL });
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
            State::of(lua).set_pace(STOPPED);
        }
    });
    mlua::Error::runtime("the script was stopped")
}

/// For library functions that work long without running a Lua instruction.
pub(super) fn check(lua: &Lua) -> mlua::Result<()> {
    METER.with_borrow_mut(|meter| meter.watch(State::of(lua))).map_or(Ok(()), |reason| Err(stop(lua, reason)))
}

/// Notes the present line, ahead of an allocation that may fail.
pub(super) fn note(lua: &Lua) {
    METER.with_borrow_mut(|meter| meter.note(State::of(lua)));
}

/// Keeps the line last noted, if there is one, as the place of the coming stop.
pub(super) fn pin() {
    METER.with_borrow_mut(|meter| meter.pinned = meter.seen.is_some());
}

pub(super) fn with_last_seen<T>(read: impl FnOnce(&Spot) -> Option<T>) -> Option<T> {
    METER.with_borrow(|meter| meter.seen.as_ref().and_then(read))
}

pub(super) fn user_spot(lua: &Lua) -> Option<Spot> {
    State::of(lua).user_spot()
}

/// Whether a stop ended this coroutine. Lua leaves hooks off in it, so it must run no more code.
pub(super) fn was_stopped(thread: &Thread) -> bool {
    State(thread.state()).pace() == STOPPED
}

/// A live Lua thread. Only made from one that Lua or mlua has just handed over, and never kept.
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

    fn pace(self) -> Pace {
        unsafe { (ffi::lua_gethookmask(self.0), ffi::lua_gethookcount(self.0)) }
    }

    fn set_pace(self, (events, instructions): Pace) {
        unsafe { ffi::lua_sethook(self.0, Some(hook), events, instructions) }
    }

    fn user_spot(self) -> Option<Spot> {
        let frame = self.user_frame()?;
        Some(Spot { label: Self::label(&frame), line: frame.currentline.try_into().ok()? })
    }

    fn note_function(self) {
        if let Some(frame) = self.user_frame() {
            let spot = || Spot { label: Self::label(&frame), line: frame.linedefined.max(1) as u32 };
            profile::note(Some((frame.source.addr(), frame.linedefined)), spot);
        }
    }

    /// Lua has ended it with a zero.
    fn label(frame: &ffi::lua_Debug) -> String {
        unsafe { CStr::from_ptr(frame.short_src.as_ptr()) }.to_string_lossy().into_owned()
    }

    /// The innermost frame of a user's file. Only those chunks have names that start with `@`.
    fn user_frame(self) -> Option<ffi::lua_Debug> {
        unsafe {
            let mut frame: ffi::lua_Debug = std::mem::zeroed();
            for level in 0..DEEPEST_LEVEL {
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
