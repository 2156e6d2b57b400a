//! The system's libraries that the window can do without, and that a program may load only when they are first needed.

use std::sync::OnceLock;

static LOADER: OnceLock<fn(SystemLibrary) -> bool> = OnceLock::new();

/// One of those libraries.
#[derive(Clone, Copy)]
pub enum SystemLibrary {
    /// ALSA, for sound.
    Sound,
    /// udev, for gamepads.
    Devices,
}

impl SystemLibrary {
    /// Sets the function that loads a library and says whether it could. Without one, they are taken to be linked.
    pub fn load_with(loader: fn(Self) -> bool) {
        LOADER.set(loader).ok();
    }

    /// Whether the library's functions can be called.
    pub(crate) fn is_present(self) -> bool {
        LOADER.get().is_none_or(|load| load(self))
    }
}
