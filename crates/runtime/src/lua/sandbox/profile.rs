//! Which of a script's functions its time goes to.
//!
//! The VM's hook says which one is running at each new line, and the time since is given to that one. So a
//! function's time is its own and that of the built-in functions it calls, but not that of other Lua functions.

use super::meter::Spot;
use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// The address of a chunk's name, and the line on which a function of it begins.
pub(super) type FunctionId = (usize, i32);

struct Profile {
    since: Instant,
    running: Option<FunctionId>,
    times: HashMap<FunctionId, (Spot, Duration)>,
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

/// Each function's first line and its time, since the start.
pub(super) fn finish() -> Vec<(Spot, Duration)> {
    PROFILE.take().map(|profile| profile.times.into_values().collect()).unwrap_or_default()
}

pub(super) fn is_on() -> bool {
    PROFILE.with_borrow(Option::is_some)
}

/// From now on a function runs, or with none the host. `spot` is asked for when it is first seen.
pub(super) fn note(function: Option<FunctionId>, spot: impl FnOnce() -> Spot) {
    PROFILE.with_borrow_mut(|profile| {
        let Some(profile) = profile.as_mut().filter(|profile| profile.running != function) else { return };
        profile.charge();
        profile.running = function;
        if let Some(function) = function {
            profile.times.entry(function).or_insert_with(|| (spot(), Duration::ZERO));
        }
    });
}
