//! Turns errors and panics into status codes, and keeps the last one's message for each thread.

use crate::pointers::{Text, c_string};
use moonrig_runtime::{Error, ErrorKind};
use std::cell::RefCell;
use std::ffi::CString;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// How a call went. Later versions may add failures.
#[repr(i32)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MoonrigStatus {
    /// It worked.
    Ok = 0,
    /// An argument is null, out of range or of the wrong kind, or a skeleton does not match.
    Invalid = 1,
    /// No character, parameter, layer, key or clip has the name.
    UnknownName = 2,
    /// A file does not exist.
    NotFound = 3,
    /// A file can't be read or decoded.
    BadFile = 4,
    /// The script does not compile, or it raised an error.
    Script = 5,
    /// A limit of time, memory or size was passed.
    Limit = 6,
    /// The scene belongs to another thread, or this is its own ground callback.
    WrongThread = 7,
    /// The library has a fault. The scene can only be closed.
    Internal = 8,
}

/// Why a call failed.
pub struct Failure(pub MoonrigStatus, pub String);

pub type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn invalid(cause: impl Into<String>) -> Self {
        Self(MoonrigStatus::Invalid, cause.into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::UnknownName | ErrorKind::UnknownClip => MoonrigStatus::UnknownName,
            ErrorKind::NotFound => MoonrigStatus::NotFound,
            ErrorKind::BadFile | ErrorKind::NoClips => MoonrigStatus::BadFile,
            ErrorKind::Script => MoonrigStatus::Script,
            ErrorKind::Limit => MoonrigStatus::Limit,
            _ => MoonrigStatus::Invalid,
        };
        Self(status, error.to_string())
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function, and lets nothing unwind out of it.
pub fn guarded(body: impl FnOnce() -> Outcome) -> MoonrigStatus {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return MoonrigStatus::Ok,
        Ok(Err(failure)) => failure,
        Err(panic) => {
            let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Failure(MoonrigStatus::Internal, format!("moonrig has a fault: {}", said.unwrap_or("no cause is known")))
        }
    };
    // A thread that is ending has lost its message, and still gets the status.
    LAST_ERROR.try_with(|last| last.replace(c_string(&message))).ok();
    status
}

/// The message of this thread's last failure, with the file and line where there is one. It lasts until the next failure.
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_last_error() -> Text {
    LAST_ERROR.try_with(|last| Text::of(&last.borrow())).unwrap_or(Text::of(c""))
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn moonrig_version() -> Text {
    const VERSION: &[u8] = concat!(env!("CARGO_PKG_VERSION"), "\0").as_bytes();
    Text::of(std::ffi::CStr::from_bytes_with_nul(VERSION).unwrap_or_default())
}
