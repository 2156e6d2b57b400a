//! The error of code that Lua calls. Both mlua's errors and moonrig's own become one with `?`.

use moonrig_core::error::Error;

/// An error on its way up through Lua. The sandbox turns it back into an [`Error`] with the script's file and line.
#[derive(Debug)]
pub struct LuaError(mlua::Error);

/// The result of a binding.
pub type LuaResult<T> = Result<T, LuaError>;

impl From<Error> for LuaError {
    fn from(error: Error) -> Self {
        Self(mlua::Error::external(error))
    }
}

impl From<mlua::Error> for LuaError {
    fn from(error: mlua::Error) -> Self {
        Self(error)
    }
}

impl From<LuaError> for mlua::Error {
    fn from(error: LuaError) -> Self {
        error.0
    }
}
