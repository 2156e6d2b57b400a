//! Turns whatever Lua and mlua raise into one [`Error`] with the user's file and line.

use mlua::{Error as LuaError, Lua, Value};

use super::MEMORY_LIMIT;
use super::budget::TIME_LIMIT;
use super::meter::{self, Stop};
use super::source::{first_file, location_of, split_location};
use moonrig_core::error::{Error, ErrorKind, SourceLocation};

/// What Lua raises when an allocation fails.
const OUT_OF_MEMORY: &str = "not enough memory";
/// The most bytes of a message that are kept.
const LONGEST_CAUSE: usize = 2000;

/// The standard names that scripts go without, each with what to do instead. They stay `nil`, so that `if os then`
/// still works.
const MISSING: [(&str, &str); 8] = [
    ("io", "scripts cannot read or write files; use print, or require for data"),
    ("os", "scripts cannot reach the system; for a clock, use mr.time()"),
    ("debug", "scripts cannot inspect the VM"),
    ("package", "use require to load a Lua file"),
    ("dofile", "use require to load a Lua file"),
    ("loadfile", "use require to load a Lua file"),
    ("warn", "use print"),
    ("string.dump", "scripts cannot make or load bytecode"),
];

/// Converts the error of a failed entry. One raised while running, with no location, gets the line last seen.
pub(super) fn explain(lua: &Lua, error: &LuaError) -> Error {
    let explained = convert(lua, error);
    let while_running = matches!(error, LuaError::RuntimeError(_) | LuaError::CallbackError { .. });
    if while_running || is_out_of_memory(error) { or_last_seen(lua, explained) } else { explained }
}

/// The error for an entry that passed a limit.
pub(super) fn of_stop(lua: &Lua, stop: Stop) -> Error {
    or_last_seen(lua, Error::new(cause_of(stop)).with_kind(ErrorKind::Limit))
}

/// Converts what was raised to the value that `pcall` and its kin hand to a script. A stop is raised again, since it
/// must not be caught.
pub(super) fn caught(lua: &Lua, raised: Value) -> mlua::Result<Value> {
    meter::check(lua)?;
    let reworded = match &raised {
        Value::Error(error) if is_out_of_memory(error) => return Err(out_of_memory(lua)),
        Value::String(text) if *text == OUT_OF_MEMORY => return Err(out_of_memory(lua)),
        Value::Error(error) => Some(convert(lua, error).to_string()),
        Value::String(text) => text.to_str().ok().and_then(|text| match split_location(lua, &text) {
            Some((None, cause)) => Some(cause.to_owned()),
            _ => None,
        }),
        _ => None,
    };
    reworded.map_or(Ok(raised), |text| lua.create_string(text).map(Value::String))
}

/// Stops the script at its memory limit. The stack has unwound by now, so the line noted before the allocation is
/// blamed.
fn out_of_memory(lua: &Lua) -> LuaError {
    meter::pin();
    meter::stop(lua, Stop::Memory)
}

pub(super) fn is_out_of_memory(error: &LuaError) -> bool {
    match error {
        LuaError::CallbackError { cause, .. } | LuaError::WithContext { cause, .. } => is_out_of_memory(cause),
        other => matches!(other, LuaError::MemoryError(_)),
    }
}

fn cause_of(stop: Stop) -> String {
    match stop {
        Stop::Time => {
            format!("the script ran past its time limit of {} s; is this an endless loop?", TIME_LIMIT.as_secs_f32())
        }
        Stop::Depth => "stack overflow".into(),
        Stop::Memory => format!("the script passed its memory limit of {} MB", MEMORY_LIMIT >> 20),
    }
}

fn or_last_seen(lua: &Lua, error: Error) -> Error {
    or_at(error, meter::with_last_seen(|line| location_of(lua, line)).or_else(|| first_file(lua)))
}

fn or_at(mut error: Error, location: Option<SourceLocation>) -> Error {
    error.location = error.location.or(location);
    error
}

fn convert(lua: &Lua, error: &LuaError) -> Error {
    match error {
        LuaError::SyntaxError { message, .. } | LuaError::RuntimeError(message) => from_message(lua, message),
        LuaError::MemoryError(_) => Error::new(cause_of(Stop::Memory)).with_kind(ErrorKind::Limit),
        LuaError::CallbackError { traceback, cause } => or_at(convert(lua, cause), innermost(lua, traceback)),
        LuaError::WithContext { context, cause } => convert(lua, cause).context(context),
        LuaError::BadArgument { to, pos, name, cause } => {
            let argument = name.as_ref().map_or_else(|| format!("#{pos}"), |name| format!("'{name}'"));
            let function = to.as_ref().map(|to| format!(" to '{to}'")).unwrap_or_default();
            convert(lua, cause).context(format_args!("bad argument {argument}{function}"))
        }
        LuaError::FromLuaConversionError { from, to, message } => {
            let detail = message.as_ref().map(|message| format!(" ({message})")).unwrap_or_default();
            Error::new(format!("expected {to}, got {from}{detail}"))
        }
        other => other.downcast_ref::<Error>().cloned().unwrap_or_else(|| Error::new(one_line(&other.to_string()))),
    }
}

/// Parses `file:line: cause`, with the traceback that mlua appends. An error raised again has several locations, and
/// the innermost is kept.
fn from_message(lua: &Lua, message: &str) -> Error {
    let (mut cause, traceback) = message.split_once("\nstack traceback:").unwrap_or((message, ""));
    let mut location = None;
    while let Some((inner, rest)) = split_location(lua, cause) {
        (location, cause) = (inner.or(location), rest);
    }
    let cause = clearer(cause).unwrap_or_else(|| one_line(cause));
    or_at(Error::new(cause).with_kind(ErrorKind::Script), location.or_else(|| innermost(lua, traceback)))
}

/// The innermost line of a traceback that is in a user's file.
fn innermost(lua: &Lua, traceback: &str) -> Option<SourceLocation> {
    traceback.split("\n\t").find_map(|frame| split_location(lua, frame)?.0)
}

/// Rewords those of Lua's messages that would puzzle a script's author.
fn clearer(cause: &str) -> Option<String> {
    if matches!(cause, "" | "nil" | "<no error object>") {
        return Some("an error was raised with no message".into());
    }
    // Windows writes an address with no `0x`.
    if let Some((kind @ ("table" | "function" | "thread" | "userdata"), address)) = cause.split_once(": ")
        && address.len() >= 5
        && u64::from_str_radix(address.trim_start_matches("0x"), 16).is_ok()
    {
        return Some(format!("an error was raised with a {kind} in place of a message"));
    }
    let variable = cause.strip_prefix("attempt to ")?.split_once(" a nil value (")?.1.strip_suffix("')")?;
    let name = match variable.split_once(" '")? {
        ("field", "dump") => "string.dump",
        ("global" | "local" | "upvalue", name) => name,
        _ => return None,
    };
    let (_, advice) = MISSING.iter().find(|(missing, _)| *missing == name)?;
    Some(format!("'{name}' is not available: {advice}"))
}

fn one_line(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST_CAUSE)];
    let line = kept.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    if kept.len() < text.len() { line + "..." } else { line }
}
