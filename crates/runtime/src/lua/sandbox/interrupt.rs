//! Each system's way to have the hook set on a thread that is busy running Lua.
#![allow(unsafe_code)]

use super::alarm::{ACTIVITY, Activity};

/// A thread that runs scripts, as its watchdog holds it. It must be dropped before that thread ends.
pub(super) struct ScriptThread {
    activity: *const Activity,
    handle: system::Handle,
}

// SAFETY: an `Activity` is all atomics, and the system's handle of a thread is valid in the whole process.
unsafe impl Send for ScriptThread {}

impl ScriptThread {
    /// Returns `None` if the calling thread can't be interrupted.
    pub fn current() -> Option<Self> {
        Some(Self { activity: ACTIVITY.with(std::ptr::from_ref), handle: system::current()? })
    }

    pub fn activity(&self) -> &Activity {
        // SAFETY: the thread-local lives as long as its thread.
        unsafe { &*self.activity }
    }

    /// Makes the thread call the hook within a few instructions. It may miss, and is then tried again.
    pub fn interrupt(&self) {
        system::interrupt(&self.handle, self.activity());
    }
}

/// Sends `SIGURG`, which is ignored by default and which debuggers pass on. The handler is in place only until the
/// signal has arrived, so a host keeps its own.
#[cfg(all(unix, not(target_family = "wasm")))]
mod system {
    use super::{ACTIVITY, Activity};
    use std::mem::zeroed;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    use std::sync::{Mutex, PoisonError};
    use std::time::Duration;

    pub type Handle = libc::pthread_t;

    /// The longest wait for a thread to get a processor and take the signal, in milliseconds.
    const LONGEST_WAIT: u32 = 50;

    /// A signal's handler belongs to the whole process, so watchdogs take turns.
    static TURN: Mutex<()> = Mutex::new(());
    static HAS_ARRIVED: AtomicBool = AtomicBool::new(false);

    pub fn current() -> Option<Handle> {
        // SAFETY: with no new mask, the call only fills `blocked`.
        unsafe {
            let mut blocked = zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, std::ptr::null(), &mut blocked);
            (libc::sigismember(&blocked, libc::SIGURG) == 0).then(|| libc::pthread_self())
        }
    }

    extern "C" fn on_signal(_: libc::c_int) {
        ACTIVITY.with(super::super::hook::arm_running);
        HAS_ARRIVED.store(true, Relaxed);
    }

    pub fn interrupt(thread: &Handle, _: &Activity) {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        HAS_ARRIVED.store(false, Relaxed);
        // SAFETY: the thread is alive. The handler takes no lock and allocates nothing.
        unsafe {
            let (mut ours, mut theirs): (libc::sigaction, libc::sigaction) = (zeroed(), zeroed());
            ours.sa_sigaction = on_signal as extern "C" fn(libc::c_int) as libc::sighandler_t;
            ours.sa_flags = libc::SA_RESTART | libc::SA_ONSTACK;
            if libc::sigaction(libc::SIGURG, &ours, &mut theirs) != 0 {
                return;
            }
            libc::pthread_kill(*thread, libc::SIGURG);
            for _ in (0..LONGEST_WAIT).take_while(|_| !HAS_ARRIVED.load(Relaxed)) {
                std::thread::sleep(Duration::from_millis(1));
            }
            libc::sigaction(libc::SIGURG, &theirs, std::ptr::null_mut());
        }
    }
}

/// Suspends the thread, and sets the hook from outside.
#[cfg(windows)]
mod system {
    use super::Activity;
    use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
    use windows_sys::Win32::System::Diagnostics::Debug::{CONTEXT, GetThreadContext};
    use windows_sys::Win32::System::Threading::{
        GetCurrentThreadId, OpenThread, ResumeThread, SuspendThread, THREAD_GET_CONTEXT, THREAD_SUSPEND_RESUME,
    };

    pub type Handle = OwnedHandle;

    /// Windows needs a thread's registers in memory with this alignment.
    #[repr(align(16))]
    struct Registers(CONTEXT);

    #[cfg(target_arch = "x86_64")]
    use windows_sys::Win32::System::Diagnostics::Debug::CONTEXT_CONTROL_AMD64 as CONTEXT_CONTROL;
    #[cfg(target_arch = "aarch64")]
    use windows_sys::Win32::System::Diagnostics::Debug::CONTEXT_CONTROL_ARM64 as CONTEXT_CONTROL;
    #[cfg(target_arch = "x86")]
    use windows_sys::Win32::System::Diagnostics::Debug::CONTEXT_CONTROL_X86 as CONTEXT_CONTROL;

    pub fn current() -> Option<Handle> {
        let rights = THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT;
        // SAFETY: the call gives a new handle, or null.
        unsafe { HandleOrNull::from_raw_handle(OpenThread(rights, 0, GetCurrentThreadId())) }.try_into().ok()
    }

    pub fn interrupt(thread: &Handle, activity: &Activity) {
        let thread = thread.as_raw_handle();
        // SAFETY: the handle is open. While the thread is suspended, nothing here takes a lock or allocates.
        unsafe {
            let mut registers = Registers(CONTEXT { ContextFlags: CONTEXT_CONTROL, ..std::mem::zeroed() });
            if SuspendThread(thread) == u32::MAX {
                return;
            }
            // A suspension is only a request. Asking for the registers waits until it has taken effect.
            if GetThreadContext(thread, &mut registers.0) != 0 {
                super::super::hook::arm_running(activity);
            }
            ResumeThread(thread);
        }
    }
}

/// With no threads, the hook is always set.
#[cfg(target_family = "wasm")]
mod system {
    pub enum Handle {}

    pub fn current() -> Option<Handle> {
        None
    }

    pub fn interrupt(_: &Handle, _: &super::Activity) {}
}
