//! Times a script's functions.
//!
//! The VM's hook says which one is running at each new line, and the time since is given to that one. So a function's
//! time includes the built-in functions that it calls, but not other Lua functions.

use super::meter::ChunkLine;
use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// Identifies a function by the address of its chunk's name and the line on which it begins.
pub(super) type FunctionId = (usize, i32);

struct Profile {
    since: Instant,
    running: Option<FunctionId>,
    times: HashMap<FunctionId, (ChunkLine, Duration)>,
}

thread_local! {
    static PROFILE: RefCell<Option<Profile>> = const { RefCell::new(None) };
}

impl Profile {
    fn charge(&mut self) {
        let before = std::mem::replace(&mut self.since, Instant::now());
        if let Some((_, time)) = self.running.and_then(|running| self.times.get_mut(&running)) {
            *time += self.since - before;
        }
    }
}

pub(super) fn start() {
    PROFILE.set(Some(Profile { since: Instant::now(), running: None, times: HashMap::new() }));
}

/// Stops profiling, and returns each function's first line and its time since [`start`].
pub(super) fn finish() -> Vec<(ChunkLine, Duration)> {
    PROFILE.take().map(|profile| profile.times.into_values().collect()).unwrap_or_default()
}

pub(super) fn is_on() -> bool {
    PROFILE.with_borrow(Option::is_some)
}

/// Notes that `function` runs from now on, or the host if it is `None`. `line` is called when the function is first
/// seen.
pub(super) fn note(function: Option<FunctionId>, line: impl FnOnce() -> ChunkLine) {
    PROFILE.with_borrow_mut(|profile| {
        let Some(profile) = profile else { return };
        if profile.running == function {
            return;
        }
        profile.charge();
        profile.running = function;
        if let Some(function) = function {
            profile.times.entry(function).or_insert_with(|| (line(), Duration::ZERO));
        }
    });
}
