//! Compiles a script's bytes to a function, and maps Lua's names for chunks back to files. Bytecode is never loaded.

use mlua::chunk::ChunkMode;
use mlua::{Function, Lua, Table};
use moonrig_core::error::ErrorKind;

use super::meter::{self, ChunkLine};
use crate::import::text::decode;
use moonrig_core::error::{Error, SourceLocation};

/// The limit on a script's size in bytes, since the compiler cannot be interrupted.
const LARGEST_SOURCE: usize = 8 << 20;
/// The most bytes of a chunk's name that Lua prints in a message.
const LONGEST_LABEL: usize = 59;

/// Every chunk that `compile` has seen in one VM.
#[derive(Default)]
pub(super) struct Chunks(Vec<Chunk>);

struct Chunk {
    /// The name that Lua prints. It is unique, and short enough never to be cut.
    label: String,
    /// The user's file, or `None` for Lua that is built in.
    file: Option<String>,
}

impl Chunks {
    /// Records `file`, and returns the chunk name to give Lua for it.
    fn register(&mut self, file: &str) -> String {
        if let Some(label) = file.strip_prefix('=') {
            if !self.0.iter().any(|chunk| chunk.label == label) {
                self.0.push(Chunk { label: label.into(), file: None });
            }
            return file.into();
        }
        if let Some(chunk) = self.0.iter().find(|chunk| chunk.file.as_deref() == Some(file)) {
            return format!("@{}", chunk.label);
        }
        let label = if file.len() <= LONGEST_LABEL {
            file.into()
        } else {
            let head = format!("[{}]...", self.0.len());
            format!("{head}{}", &file[file.ceil_char_boundary(file.len() + head.len() - LONGEST_LABEL)..])
        };
        let name = format!("@{label}");
        self.0.push(Chunk { label, file: Some(file.into()) });
        name
    }
}

/// Compiles source text, never bytecode. A `file` that starts with `=` is built-in Lua, and is never blamed for an
/// error.
pub fn compile(lua: &Lua, file: &str, source: &[u8], env: Option<Table>) -> mlua::Result<Function> {
    let refuse =
        |cause: String| Err(mlua::Error::external(Error::new(cause).in_file(file).with_kind(ErrorKind::Script)));
    // Lua takes whatever starts with an escape for bytecode.
    if source.starts_with(b"\x1b") {
        return refuse(
            "this is compiled Lua, or starts with a terminal's escape code; scripts must be source text".into(),
        );
    }
    if source.len() > LARGEST_SOURCE {
        return refuse(format!("the script is larger than the limit of {} MB", LARGEST_SOURCE >> 20));
    }
    let name = lua.app_data_mut::<Chunks>().map_or_else(|| file.into(), |mut chunks| chunks.register(file));
    let text = decode(source);
    let chunk = lua.load(without_preamble(&text)).set_name(name).set_mode(ChunkMode::Text);
    match env {
        Some(env) => chunk.set_environment(env).into_function(),
        None => chunk.into_function(),
    }
    .map_err(with_encoding_hint)
}

/// Adds advice to a syntax error at a character beyond ASCII, which Lua shows by its first byte alone, as in `near
/// '<\226>'`.
fn with_encoding_hint(mut error: mlua::Error) -> mlua::Error {
    if let mlua::Error::SyntaxError { message, .. } = &mut error
        && let Some((_, byte)) = message.strip_suffix(">'").and_then(|rest| rest.rsplit_once("near '<\\"))
        && byte.parse().is_ok_and(|byte: u8| !byte.is_ascii())
    {
        *message += "; only strings and comments can hold an accent, a curly quote or a no-break space";
    }
    error
}

/// Drops a `#!` line. The line's end stays, so that lines keep their numbers.
fn without_preamble(text: &str) -> &str {
    if text.starts_with('#') { text.trim_start_matches(|c| c != '\n' && c != '\r') } else { text }
}

/// The innermost line of a user's file that is running, or else the first file compiled.
pub fn caller(lua: &Lua) -> SourceLocation {
    meter::user_line(lua).and_then(|line| location_of(lua, &line)).or_else(|| first_file(lua)).unwrap_or_default()
}

pub(super) fn location_of(lua: &Lua, line: &ChunkLine) -> Option<SourceLocation> {
    let chunks = lua.app_data_ref::<Chunks>()?;
    let chunk = chunks.0.iter().find(|chunk| chunk.label == line.label)?;
    Some(SourceLocation { file: chunk.file.clone()?, line: Some(line.line) })
}

/// Where a function begins, if a user wrote it.
pub fn location_of_function(lua: &Lua, function: &Function) -> Option<SourceLocation> {
    let info = function.info();
    location_of(lua, &ChunkLine { label: info.source?.strip_prefix('@')?.into(), line: info.line_defined? as u32 })
}

pub(super) fn first_file(lua: &Lua) -> Option<SourceLocation> {
    let file = lua.app_data_ref::<Chunks>()?.0.iter().find_map(|chunk| chunk.file.clone())?;
    Some(SourceLocation { file, line: None })
}

/// Splits `chunk:12: rest` for a known chunk. The location is `None` if the chunk is built in.
pub(super) fn split_location<'a>(lua: &Lua, text: &'a str) -> Option<(Option<SourceLocation>, &'a str)> {
    lua.app_data_ref::<Chunks>()?.0.iter().find_map(|chunk| {
        let after = |name: &str| text.strip_prefix(name)?.strip_prefix(':')?.split_once(':');
        let (line, rest) = after(&chunk.label).or_else(|| after(chunk.file.as_ref()?))?;
        let line = Some(line.parse().ok()?);
        Some((chunk.file.clone().map(|file| SourceLocation { file, line }), rest.trim_start()))
    })
}
