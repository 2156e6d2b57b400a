//! Ends the threads that work for a scene, wherever the scene is dropped.

use std::thread::JoinHandle;

/// Waits for a thread that has been told to end, so that a host may unload the library afterwards.
#[cfg(not(windows))]
pub fn wait_for(thread: JoinHandle<()>) {
    thread.join().ok();
}

/// Waits for a thread that has been told to end, so that a host may unload the library afterwards.
///
/// Windows runs the destructors of thread-locals under a lock that every thread needs to start and to exit. A scene that
/// is kept in one would wait for ever in `join`, so this stops waiting once the thread's own work is done.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn wait_for(thread: JoinHandle<()>) {
    use std::os::windows::io::AsRawHandle;
    use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
    use windows_sys::Win32::System::Threading::WaitForSingleObject;

    /// The milliseconds that a thread whose work is done is given to exit.
    const GRACE: u32 = 50;
    /// The most waits of that length, for a thread that could not even start.
    const MAX_WAITS: u32 = 100;

    for _ in 0..MAX_WAITS {
        let was_done = thread.is_finished();
        // SAFETY: the handle is open while `thread` lives.
        if unsafe { WaitForSingleObject(thread.as_raw_handle(), GRACE) } != WAIT_TIMEOUT || was_done {
            return;
        }
    }
}
