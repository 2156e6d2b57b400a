//! Ctrl+C and SIGTERM. They end the process at once, unless temporary files exist: then they wait for those to be
//! removed.

use moonrig_core::error::{Result, bail};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// The process ends after this long even if a hold remains.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

struct State {
    holds: usize,
    is_interrupted: bool,
}

static STATE: Mutex<State> = Mutex::new(State { holds: 0, is_interrupted: false });
static RELEASED: Condvar = Condvar::new();

fn state() -> MutexGuard<'static, State> {
    STATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps an interrupted process alive until it is dropped.
pub struct Hold(());

/// Takes a hold. Do so before making a temporary file, and drop it after the file has gone. It fails once the process
/// has been interrupted, so long work takes one more for each step, and stops at that error.
pub fn hold() -> Result<Hold> {
    let mut state = state();
    if state.is_interrupted {
        bail!("interrupted");
    }
    state.holds += 1;
    Ok(Hold(()))
}

impl Drop for Hold {
    fn drop(&mut self) {
        state().holds -= 1;
        RELEASED.notify_all();
    }
}

/// Takes over the signals. Only a command may call it, since a program that embeds the library handles its own.
pub fn handle_signals() {
    #[cfg(unix)]
    let hangup = set_action(libc::SIGHUP, libc::SIG_IGN);
    let handled = ctrlc::set_handler(|| {
        state().is_interrupted = true;
        end_if_interrupted();
    });
    // Under `nohup` a hangup stays ignored.
    #[cfg(unix)]
    if hangup == libc::SIG_IGN || handled.is_err() {
        set_action(libc::SIGHUP, hangup);
    }
    handled.ok();
}

/// Ends the process if there has been a signal, once the holds are gone.
pub fn end_if_interrupted() {
    let state = state();
    if !state.is_interrupted {
        return;
    }
    drop(RELEASED.wait_timeout_while(state, LONGEST_WAIT, |state| state.holds > 0));
    // A shell stops its loop only for a child that the signal itself ended.
    #[cfg(unix)]
    #[allow(unsafe_code)]
    {
        set_action(libc::SIGINT, libc::SIG_DFL);
        // SAFETY: the call takes no pointer.
        unsafe { libc::raise(libc::SIGINT) };
    }
    std::process::exit(130);
}

/// Sets a signal's action, and returns the one that it had.
#[cfg(unix)]
#[allow(unsafe_code)]
fn set_action(signal: libc::c_int, action: libc::sighandler_t) -> libc::sighandler_t {
    // SAFETY: `action` is only ever `SIG_IGN`, `SIG_DFL` or what an earlier call returned.
    unsafe { libc::signal(signal, action) }
}
