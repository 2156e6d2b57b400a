//! The VM's hook and its modes, and what can be asked of a Lua thread from it.
//!
//! The hook is off until the alarm or a growing heap arms it. It then has the meter check the limits, and turns itself off
//! again. Each coroutine has a hook of its own.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};

use mlua::ffi::{self, lua_State};
use mlua::{Lua, Thread};

use super::alarm::{ACTIVITY, Activity};
use super::meter::{self, ChunkLine};
use super::profile;
use crate::lua::stack::Stack;

/// The mask of events that call the hook, and the number of instructions between calls.
pub(super) type Mode = (c_int, c_int);
pub(super) const OFF: Mode = (0, 0);
/// The mode that asks for one call, soon.
const ARMED: Mode = (ffi::LUA_MASKCOUNT, 2);
/// The mode in place of `OFF` where there is no alarm.
pub(super) const POLLED: Mode = (ffi::LUA_MASKCOUNT, 64);
/// The mode for a large heap. Lua unwinds before it reports a failed allocation, so each line is noted beforehand.
pub(super) const LARGE_HEAP: Mode = (ffi::LUA_MASKCOUNT | ffi::LUA_MASKLINE, 4);
/// The mode while profiling, which must see each function start, however short it is.
pub(super) const PROFILED: Mode = (ffi::LUA_MASKCOUNT | ffi::LUA_MASKLINE, 16);
/// The mode after a stop. Every instruction raises the error again, so nothing that catches it can go on.
pub(super) const STOPPED: Mode = (ffi::LUA_MASKCOUNT, 1);

/// How many stack levels are searched for a user's frame. Finding a level takes time in proportion to its depth.
const MAX_SEARCH_DEPTH: c_int = 200;

/// Arms the hook of the Lua thread that is running. Call it on the activity's own thread, or while that is suspended.
pub(super) fn arm_running(activity: &Activity) {
    if let Some(state) = State::new(activity.running()) {
        state.arm();
    }
}

/// Shows the alarm which Lua thread runs, until it is dropped.
pub(super) struct Turn {
    before: *mut lua_State,
}

impl Turn {
    /// Begins a turn of `state`, which must outlive it. `None` stands for the host.
    pub fn begin(state: Option<State>) -> Self {
        Self { before: switch_to(state.map_or(std::ptr::null_mut(), |state| state.0)) }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        switch_to(self.before);
    }
}

/// A hook that is on is passed along, so that every coroutine comes to have the same mode.
fn switch_to(state: *mut lua_State) -> *mut lua_State {
    let before = ACTIVITY.with(|activity| activity.switch_to(state));
    if let Some((from, to)) = State::new(before).zip(State::new(state))
        && ![OFF, POLLED].contains(&from.mode())
    {
        to.arm();
    }
    before
}

/// A live Lua thread. It is only made from one that Lua or mlua has just handed over, or whose turn it is.
#[derive(Clone, Copy)]
pub(super) struct State(*mut lua_State);

// SAFETY, for each block: the thread is live, and these calls neither raise, allocate nor use its stack.
impl State {
    fn new(state: *mut lua_State) -> Option<Self> {
        (!state.is_null()).then_some(Self(state))
    }

    /// The thread on which mlua would call a function.
    pub fn of(lua: &Lua) -> Self {
        Self(lua.state())
    }

    pub fn of_thread(thread: &Thread) -> Self {
        Self(thread.state())
    }

    pub fn of_stack(stack: Stack) -> Self {
        Self(stack.state())
    }

    /// The coroutine at an index of a stack, if one is there.
    pub fn at(stack: Stack, index: c_int) -> Option<Self> {
        Self::new(stack.thread(index))
    }

    /// The thread whose turn it is.
    pub fn running() -> Option<Self> {
        Self::new(ACTIVITY.with(Activity::running))
    }

    pub fn heap_kb(self) -> c_int {
        unsafe { ffi::lua_gc(self.0, ffi::LUA_GCCOUNT) }
    }

    pub fn is_deeper_than(self, calls: c_int) -> bool {
        unsafe { ffi::lua_getstack(self.0, calls, &mut std::mem::zeroed()) != 0 }
    }

    pub fn mode(self) -> Mode {
        unsafe { (ffi::lua_gethookmask(self.0), ffi::lua_gethookcount(self.0)) }
    }

    pub fn set_mode(self, (events, instructions): Mode) {
        unsafe { ffi::lua_sethook(self.0, Some(hook), events, instructions) }
    }

    /// An armed hook is armed again, since the VM can miss a signal that comes just as it turns to its quick path.
    pub fn arm(self) {
        if ![STOPPED, LARGE_HEAP, PROFILED].contains(&self.mode()) {
            self.set_mode(ARMED);
        }
    }

    pub fn user_line(self) -> Option<ChunkLine> {
        let frame = self.user_frame()?;
        Some(ChunkLine { label: Self::label(&frame), line: frame.currentline.try_into().ok()? })
    }

    pub fn note_function(self) {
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

unsafe extern "C-unwind" fn hook(thread: *mut lua_State, _: *mut ffi::lua_Debug) {
    if meter::must_stop(State(thread)) {
        // SAFETY: a hook has stack room and may raise; the jump leaves a frame that holds nothing to drop.
        // The value needs no memory and has no metamethods.
        unsafe {
            ffi::lua_pushlightuserdata(thread, std::ptr::null_mut());
            ffi::lua_error(thread)
        }
    }
}
