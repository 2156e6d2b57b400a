//! Replaces `string.find`, `match`, `gmatch`, `gsub` and `rep` with versions that keep to the limits. Their results and
//! messages are stock Lua's.

use std::ops::Range;

use mlua::{IntoLua, IntoLuaMulti, Lua, LuaString, MultiValue, Result, Table, Value};

use super::MEMORY_LIMIT;
use super::meter::{self, Stop};
use super::pattern::{Capture, Matcher};
use moonrig_core::error::Error;

pub(super) fn install(lua: &Lua, string: &Table) -> Result<()> {
    string.set("find", lua.create_function(find)?)?;
    string.set("match", lua.create_function(first_match)?)?;
    string.set("gsub", lua.create_function(gsub)?)?;
    string.set("rep", lua.create_function(rep)?)
}

/// Reads arguments, counted from 1, as Lua's standard library does.
struct Arguments<'a> {
    lua: &'a Lua,
    function: &'static str,
    values: MultiValue,
}

impl Arguments<'_> {
    fn given(&self, number: usize) -> Option<&Value> {
        self.values.get(number - 1).filter(|value| !value.is_nil())
    }

    fn string(&self, number: usize) -> Result<LuaString> {
        let value = self.given(number).cloned().unwrap_or(Value::Nil);
        self.lua.coerce_string(value)?.ok_or_else(|| self.expected(number, "string"))
    }

    fn integer(&self, number: usize, default: Option<i64>) -> Result<i64> {
        let Some(value) = self.given(number) else { return default.ok_or_else(|| self.expected(number, "number")) };
        match self.lua.coerce_integer(value.clone())? {
            Some(integer) => Ok(integer),
            None if self.lua.coerce_number(value.clone())?.is_none() => Err(self.expected(number, "number")),
            None => Err(self.bad(number, "number has no integer representation")),
        }
    }

    /// Reads the text, the pattern, and the offset to start from, which may lie past the end.
    fn search(&self) -> Result<(LuaString, LuaString, usize)> {
        let (text, pattern, init) = (self.string(1)?, self.string(2)?, self.integer(3, Some(1))?);
        let length = text.as_bytes().len() as i64;
        let from = if init < 0 { length + init } else { init - 1 };
        Ok((text, pattern, from.clamp(0, length + 1) as usize))
    }

    fn expected(&self, number: usize, kind: &str) -> mlua::Error {
        self.bad(number, &format!("{kind} expected, got {}", self.values.get(number - 1).map_or("no value", kind_of)))
    }

    fn bad(&self, number: usize, why: &str) -> mlua::Error {
        let as_method = self.lua.inspect_stack(0, |frame| frame.names().name_what == Some("method"));
        let number = if as_method == Some(true) && number > 1 { number - 1 } else { number };
        mlua::Error::external(Error::new(format!("bad argument #{number} to '{}' ({why})", self.function)))
    }
}

fn kind_of(value: &Value) -> &'static str {
    if value.is_integer() { "number" } else { value.type_name() }
}

fn is_true(value: &Value) -> bool {
    !matches!(value, Value::Nil | Value::Boolean(false))
}

/// Searches from `from`, or only there if the pattern starts with `^`.
fn search(matcher: &mut Matcher, pattern: &[u8], from: usize, last_end: Option<usize>) -> Result<Option<Range<usize>>> {
    let past_end = matcher.text.len() + 1;
    match pattern {
        [b'^', anchored @ ..] => matcher.search(anchored, from..past_end.min(from + 1), last_end),
        _ => matcher.search(pattern, from..past_end, last_end),
    }
}

fn capture_value(lua: &Lua, text: &[u8], capture: &Capture) -> Result<Value> {
    match capture {
        Capture::Text(range) => lua.create_string(&text[range.clone()]).map(Value::String),
        Capture::Position(offset) => (offset + 1).into_lua(lua),
        Capture::Open(_) => raise!("unfinished capture"),
    }
}

/// The captures of the last match. If there are none, `whole` stands in where it is given.
fn captures(lua: &Lua, matcher: &Matcher, whole: Option<Range<usize>>) -> Result<MultiValue> {
    let whole = if matcher.captures.is_empty() { whole.map(Capture::Text) } else { None };
    matcher.captures.iter().chain(&whole).map(|capture| capture_value(lua, matcher.text, capture)).collect()
}

fn find(lua: &Lua, values: MultiValue) -> Result<MultiValue> {
    let arguments = Arguments { lua, function: "find", values };
    let (text, pattern, from) = arguments.search()?;
    let (text, pattern) = (text.as_bytes(), pattern.as_bytes());
    let mut matcher = Matcher::new(lua, &text);
    let has_magic = || pattern.iter().any(|byte| b"^$*+?.([%-".contains(byte));
    let found = if from > text.len() {
        None
    } else if arguments.given(4).is_some_and(is_true) || !has_magic() {
        matcher.search_plain(&pattern, from)?
    } else {
        search(&mut matcher, &pattern, from, None)?
    };
    match found {
        Some(range) => (range.start + 1, range.end, captures(lua, &matcher, None)?).into_lua_multi(lua),
        None => Value::Nil.into_lua_multi(lua),
    }
}

fn first_match(lua: &Lua, values: MultiValue) -> Result<MultiValue> {
    let (text, pattern, from) = Arguments { lua, function: "match", values }.search()?;
    let text = text.as_bytes();
    let mut matcher = Matcher::new(lua, &text);
    match search(&mut matcher, &pattern.as_bytes(), from, None)? {
        None => Value::Nil.into_lua_multi(lua),
        whole => captures(lua, &matcher, whole),
    }
}

/// Checks `gmatch`'s arguments. Its iterator is a Lua closure, whose memory counts against the limit.
pub(super) fn gmatch_start(lua: &Lua, values: MultiValue) -> Result<(LuaString, LuaString, usize)> {
    Arguments { lua, function: "gmatch", values }.search()
}

/// Returns the end of the next match and its captures, or nothing.
pub(super) fn gmatch_step(
    lua: &Lua,
    (text, pattern, from, last_end): (LuaString, LuaString, usize, Option<usize>),
) -> Result<MultiValue> {
    let text = text.as_bytes();
    let mut matcher = Matcher::new(lua, &text);
    match matcher.search(&pattern.as_bytes(), last_end.unwrap_or(from)..text.len() + 1, last_end)? {
        Some(whole) => (whole.end, captures(lua, &matcher, Some(whole))?).into_lua_multi(lua),
        None => Ok(MultiValue::new()),
    }
}

fn gsub(lua: &Lua, values: MultiValue) -> Result<(LuaString, i64)> {
    let arguments = Arguments { lua, function: "gsub", values };
    let text = arguments.string(1)?;
    let pattern = arguments.string(2)?;
    let max_count = arguments.integer(4, Some(i64::MAX))?;
    let replacement = match arguments.given(3) {
        Some(value @ (Value::Table(_) | Value::Function(_))) => value.clone(),
        _ => Value::String(arguments.string(3).map_err(|_| arguments.expected(3, "string/function/table"))?),
    };
    let (text, pattern) = (text.as_bytes(), pattern.as_bytes());
    let max_count = if pattern.starts_with(b"^") { max_count.min(1) } else { max_count };
    let mut rewrite = Rewrite { lua, matcher: Matcher::new(lua, &text), output: Vec::new() };
    let mut count = 0;
    let mut last_end = None;
    while count < max_count {
        let from = last_end.unwrap_or(0);
        let Some(whole) = search(&mut rewrite.matcher, &pattern, from, last_end)? else { break };
        count += 1;
        last_end = Some(whole.end);
        rewrite.push(&text[from..whole.start])?;
        rewrite.replace(whole, &replacement)?;
    }
    rewrite.push(&text[last_end.unwrap_or(0)..])?;
    Ok((lua.create_string(rewrite.output)?, count))
}

/// The result of a `gsub` as it grows.
struct Rewrite<'a> {
    lua: &'a Lua,
    matcher: Matcher<'a>,
    output: Vec<u8>,
}

impl Rewrite<'_> {
    fn push(&mut self, bytes: &[u8]) -> Result<()> {
        if self.output.len() + bytes.len() > MEMORY_LIMIT {
            return Err(meter::stop(self.lua, Stop::Memory));
        }
        self.output.extend_from_slice(bytes);
        self.matcher.spend(1 + bytes.len())
    }

    fn push_value(&mut self, value: Value) -> Result<()> {
        let kind = kind_of(&value);
        let Some(text) = self.lua.coerce_string(value)? else { raise!("invalid replacement value (a {kind})") };
        self.push(&text.as_bytes())
    }

    /// The value of capture `number`, counted from 1. With no captures, the first is the whole match.
    fn capture(&self, number: u8, whole: &Range<usize>) -> Result<Value> {
        match self.matcher.captures.get(usize::from(number) - 1) {
            Some(capture) => capture_value(self.lua, self.matcher.text, capture),
            None if number == 1 => capture_value(self.lua, self.matcher.text, &Capture::Text(whole.clone())),
            None => raise!("invalid capture index %{number}"),
        }
    }

    fn replace(&mut self, whole: Range<usize>, replacement: &Value) -> Result<()> {
        let text = self.matcher.text;
        let value = match replacement {
            Value::String(template) => return self.expand(&template.as_bytes(), &whole),
            Value::Table(table) => table.get(self.capture(1, &whole)?)?,
            Value::Function(function) => function.call(captures(self.lua, &self.matcher, Some(whole.clone()))?)?,
            _ => Value::Nil,
        };
        if is_true(&value) { self.push_value(value) } else { self.push(&text[whole]) }
    }

    fn expand(&mut self, mut template: &[u8], whole: &Range<usize>) -> Result<()> {
        let text = self.matcher.text;
        while let Some(escape) = template.iter().position(|&byte| byte == b'%') {
            self.push(&template[..escape])?;
            match template.get(escape + 1) {
                Some(b'%') => self.push(b"%")?,
                Some(b'0') => self.push(&text[whole.clone()])?,
                Some(digit @ b'1'..=b'9') => self.push_value(self.capture(digit - b'0', whole)?)?,
                _ => raise!("invalid use of '%' in replacement string"),
            }
            template = &template[escape + 2..];
        }
        self.push(template)
    }
}

/// Replaces `string.rep`, whose stock version takes a step for each copy, even of an empty string.
fn rep(lua: &Lua, values: MultiValue) -> Result<LuaString> {
    let arguments = Arguments { lua, function: "rep", values };
    let text = arguments.string(1)?;
    let count = arguments.integer(2, None)?.max(0) as usize;
    let separator = arguments.given(3).map(|_| arguments.string(3)).transpose()?;
    let separator = separator.map(|separator| separator.as_bytes().to_vec()).unwrap_or_default();
    let unit = [&text.as_bytes()[..], &separator].concat();
    let length = unit.len().saturating_mul(count).saturating_sub(separator.len());
    if length > MEMORY_LIMIT {
        return Err(meter::stop(lua, Stop::Memory));
    }
    let result = lua.create_string(&unit.repeat(count)[..length])?;
    meter::check(lua).map(|()| result)
}
