//! Interrupts a script that has run for long, so that the VM needs no hook until then.
//!
//! Any hook sends each of Lua's instructions down a slow path. So a watchdog thread looks at the script's thread every
//! few milliseconds, and has the hook set only when it finds one entry still running. Lua allows that from a signal
//! handler, or while its thread is suspended, but never from another thread while it runs.

use std::cell::RefCell;
use std::ptr::null_mut;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::Duration;

use mlua::ffi::lua_State;

use super::interrupt::ScriptThread;

/// The time between the watchdog's looks. An entry is first interrupted after one to two of these.
const LOOK_EVERY: Duration = Duration::from_millis(20);

/// What a script's thread shows its watchdog.
pub(super) struct Activity {
    /// The coroutine or main thread that is running Lua, or null.
    running: AtomicPtr<lua_State>,
    entries: AtomicUsize,
}

impl Activity {
    pub fn running(&self) -> *mut lua_State {
        self.running.load(Relaxed)
    }

    /// Notes the state that runs from now on, and returns the one before. It must live until it is replaced.
    pub fn switch_to(&self, state: *mut lua_State) -> *mut lua_State {
        let before = self.running();
        self.running.store(state, Relaxed);
        before
    }

    /// Notes that an entry begins with a new budget.
    pub fn count_entry(&self) {
        self.entries.store(self.entries.load(Relaxed).wrapping_add(1), Relaxed);
    }

    /// The number of the entry that is running, if any is.
    pub fn entry(&self) -> Option<usize> {
        (!self.running().is_null()).then(|| self.entries.load(Relaxed))
    }
}

thread_local! {
    // It has no destructor, so a signal handler may read it.
    pub(super) static ACTIVITY: Activity =
        const { Activity { running: AtomicPtr::new(null_mut()), entries: AtomicUsize::new(0) } };
    static WATCH: RefCell<Option<Watch>> = const { RefCell::new(None) };
}

/// This thread's alarm, and the watchdog's way to the thread. The way closes when the thread ends, even if a VM was leaked.
struct Watch {
    alarm: Weak<Alarm>,
    thread: Arc<Mutex<Option<ScriptThread>>>,
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.thread.lock().unwrap_or_else(PoisonError::into_inner).take();
    }
}

/// The watchdog of one thread. That thread's VMs share it, and it ends with the last of them.
pub(super) struct Alarm {
    /// Dropping the sender ends the watchdog.
    watchdog: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Alarm {
    /// Returns `None` where a thread can't be interrupted, as on the web.
    pub fn of_this_thread() -> Option<Rc<Self>> {
        WATCH.with_borrow_mut(|watch| {
            if let Some(alarm) = watch.as_ref().and_then(|watch| watch.alarm.upgrade()) {
                return Some(alarm);
            }
            let thread = Arc::new(Mutex::new(Some(ScriptThread::current()?)));
            let (sender, receiver) = mpsc::channel();
            let watched = thread.clone();
            let builder = std::thread::Builder::new().name("moonrig watchdog".into());
            let watchdog = builder.spawn(move || keep_watch(&watched, &receiver)).ok()?;
            let alarm = Rc::new(Self { watchdog: Some((sender, watchdog)) });
            *watch = Some(Watch { alarm: Rc::downgrade(&alarm), thread });
            Some(alarm)
        })
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        if let Some((sender, watchdog)) = self.watchdog.take() {
            drop(sender);
            crate::threads::wait_for(watchdog);
        }
    }
}

fn keep_watch(thread: &Mutex<Option<ScriptThread>>, end: &mpsc::Receiver<()>) {
    let mut seen = None;
    while end.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) {
        let Some(thread) = &*thread.lock().unwrap_or_else(PoisonError::into_inner) else { return };
        let entry = thread.activity().entry();
        if entry.is_some() && entry == seen {
            thread.interrupt();
        }
        seen = entry;
    }
}
