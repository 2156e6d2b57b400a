//! Replaces `string.find`, `match`, `gmatch` and `gsub` with versions that keep to the limits. Their results and messages
//! are stock Lua's.

use std::ffi::c_int;
use std::ops::Range;

use mlua::{Lua, Table};

use super::meter;
use super::pattern::{Capture, Fault, Matcher};
use crate::lua::stack::{Builder, LUA_TFUNCTION, LUA_TNUMBER, LUA_TSTRING, LUA_TTABLE, Stack, c_function, upvalue};

/// The index of `gsub`'s replacement among its arguments.
const REPLACEMENT: c_int = 3;

pub(super) fn install(lua: &Lua, string: &Table) -> mlua::Result<()> {
    let functions = [
        ("find", c_function(find)),
        ("gmatch", c_function(gmatch)),
        ("gsub", c_function(gsub)),
        ("match", c_function(first_match)),
    ];
    functions.into_iter().try_for_each(|(name, function)| string.set(name, function.with_upvalues(lua, ())?))
}

/// Gives a result's value, or raises its fault.
#[inline]
fn or_raise<T>(stack: Stack, result: Result<T, Fault>) -> T {
    match result {
        Ok(value) => value,
        Err(Fault::Malformed(cause)) => stack.raise(&[cause.as_bytes()]),
        Err(Fault::NoSuchCapture(number)) => stack.raise(&[b"invalid capture index %", &[b'0' + number]]),
        Err(Fault::Stopped) => stack.raise(&[b"the script was stopped"]),
    }
}

/// Reads the text, the pattern, and the offset to start from, which may lie past the end.
#[inline]
fn search_arguments(stack: Stack<'_>) -> (&[u8], &[u8], usize) {
    let (text, pattern, init) = (stack.bytes(1), stack.bytes(2), stack.optional(3, Stack::check_integer).unwrap_or(1));
    let length = text.len() as i64;
    let from = if init < 0 { length + init } else { init - 1 };
    (text, pattern, from.clamp(0, length + 1) as usize)
}

/// Searches from `from`, or only there if the pattern starts with `^`.
#[inline]
fn search(matcher: &mut Matcher, pattern: &[u8], from: usize, last_end: Option<usize>) -> Option<Range<usize>> {
    let past_end = matcher.text.len() + 1;
    let found = match pattern {
        [b'^', anchored @ ..] => matcher.search(anchored, from..past_end.min(from + 1), last_end),
        _ => matcher.search(pattern, from..past_end, last_end),
    };
    or_raise(matcher.stack, found)
}

/// Pushes the capture at `index`, counted from 0. With no captures, the first is the whole match.
fn push_capture(matcher: &Matcher, index: usize, whole: &Range<usize>) {
    let stack = matcher.stack;
    match matcher.captures.get(index) {
        Some(Capture::Text(range)) => stack.push_bytes(&matcher.text[range.clone()]),
        Some(Capture::Position(offset)) => stack.push_integer(*offset as i64 + 1),
        Some(Capture::Open(_)) => stack.raise(&[b"unfinished capture"]),
        None if index == 0 => stack.push_bytes(&matcher.text[whole.clone()]),
        None => or_raise(stack, Err(Fault::NoSuchCapture(index as u8 + 1))),
    }
}

/// Pushes the last match's captures, and at least `least` of them. Returns their number.
fn push_captures(matcher: &Matcher, whole: &Range<usize>, least: usize) -> c_int {
    let count = matcher.captures.len().max(least);
    if !matcher.stack.make_room(count as c_int + 4) {
        matcher.stack.raise(&[b"stack overflow (too many captures)"]);
    }
    (0..count).for_each(|index| push_capture(matcher, index, whole));
    count as c_int
}

fn no_match(stack: Stack) -> c_int {
    stack.push_nil();
    1
}

fn find(stack: Stack) -> c_int {
    let (text, pattern, from) = search_arguments(stack);
    let matcher = &mut Matcher::new(stack, text);
    let has_magic = || {
        pattern.iter().any(|byte| matches!(byte, b'^' | b'$' | b'*' | b'+' | b'?' | b'.' | b'(' | b'[' | b'%' | b'-'))
    };
    let found = if from > text.len() {
        None
    } else if stack.is_true(4) || !has_magic() {
        or_raise(stack, matcher.search_plain(pattern, from))
    } else {
        search(matcher, pattern, from, None)
    };
    let Some(whole) = found else { return no_match(stack) };
    stack.push_integer(whole.start as i64 + 1);
    stack.push_integer(whole.end as i64);
    2 + push_captures(matcher, &whole, 0)
}

fn first_match(stack: Stack) -> c_int {
    let (text, pattern, from) = search_arguments(stack);
    let matcher = &mut Matcher::new(stack, text);
    match search(matcher, pattern, from, None) {
        Some(whole) => push_captures(matcher, &whole, 1),
        None => no_match(stack),
    }
}

fn gmatch(stack: Stack) -> c_int {
    let (.., from) = search_arguments(stack);
    stack.set_top(2);
    stack.push_integer(from as i64);
    stack.push_boolean(false);
    stack.push_closure(c_function(next_match), 4);
    1
}

/// The iterator of `gmatch`. Its upvalues are the text, the pattern, the offset to go on from, and whether a match ended there.
fn next_match(stack: Stack) -> c_int {
    let (text, pattern, from) = (stack.bytes(upvalue(1)), stack.bytes(upvalue(2)), stack.integer(upvalue(3)) as usize);
    let matcher = &mut Matcher::new(stack, text);
    let found = matcher.search(pattern, from..text.len() + 1, stack.is_true(upvalue(4)).then_some(from));
    let Some(whole) = or_raise(stack, found) else { return 0 };
    stack.push_integer(whole.end as i64);
    stack.replace(upvalue(3));
    stack.push_boolean(true);
    stack.replace(upvalue(4));
    push_captures(matcher, &whole, 1)
}

fn gsub(stack: Stack) -> c_int {
    let (text, pattern, kind) = (stack.bytes(1), stack.bytes(2), stack.kind(REPLACEMENT));
    let most = stack.optional(4, Stack::check_integer).unwrap_or(i64::MAX);
    let most = if pattern.starts_with(b"^") { most.min(1) } else { most };
    let matcher = &mut Matcher::new(stack, text);
    let template = match kind {
        LUA_TSTRING | LUA_TNUMBER => Some(stack.bytes(REPLACEMENT)),
        LUA_TTABLE | LUA_TFUNCTION => None,
        _ => stack.raise_expected(REPLACEMENT, "string/function/table"),
    };
    if template.is_none() && meter::is_host_stack_full() {
        or_raise(stack, matcher.check_limits());
    }
    let mut count = 0;
    stack.push_built(|output| {
        let mut last_end = None;
        while count < most {
            let from = last_end.unwrap_or(0);
            let Some(whole) = search(matcher, pattern, from, last_end) else { break };
            count += 1;
            last_end = Some(whole.end);
            add(output, matcher, &text[from..whole.start]);
            match template {
                Some(template) => expand(output, matcher, template, &whole),
                None => look_up(output, matcher, kind, &whole),
            }
        }
        add(output, matcher, &text[last_end.unwrap_or(0)..]);
    });
    stack.push_integer(count);
    2
}

#[inline]
fn add(output: &mut Builder, matcher: &mut Matcher, bytes: &[u8]) {
    or_raise(matcher.stack, matcher.spend(1 + bytes.len()));
    output.add(bytes);
}

/// Pops a string or a number, and adds it.
fn add_top(output: &mut Builder, matcher: &mut Matcher) {
    or_raise(matcher.stack, matcher.spend(1 + matcher.stack.bytes(-1).len()));
    output.add_top();
}

/// Adds what a table or a function gives for a match.
fn look_up(output: &mut Builder, matcher: &mut Matcher, kind: c_int, whole: &Range<usize>) {
    let stack = matcher.stack;
    if kind == LUA_TTABLE {
        push_capture(matcher, 0, whole);
        stack.get(REPLACEMENT);
    } else {
        stack.push_copy(REPLACEMENT);
        stack.call(push_captures(matcher, whole, 1));
    }
    // The replacement may be a library function that takes long and runs no Lua instruction.
    or_raise(stack, matcher.check_if_asked());
    if !stack.is_true(-1) {
        stack.pop(1);
        let text = matcher.text;
        add(output, matcher, &text[whole.clone()]);
    } else if matches!(stack.kind(-1), LUA_TSTRING | LUA_TNUMBER) {
        add_top(output, matcher);
    } else {
        stack.raise(&[b"invalid replacement value (a ", stack.kind_name(-1).as_bytes(), b")"]);
    }
}

/// Adds a replacement string, with a match's captures filled in.
fn expand(output: &mut Builder, matcher: &mut Matcher, mut template: &[u8], whole: &Range<usize>) {
    let text = matcher.text;
    while let Some(escape) = template.iter().position(|&byte| byte == b'%') {
        add(output, matcher, &template[..escape]);
        match template.get(escape + 1) {
            Some(b'%') => add(output, matcher, b"%"),
            Some(b'0') => add(output, matcher, &text[whole.clone()]),
            Some(digit @ b'1'..=b'9') => {
                push_capture(matcher, usize::from(digit - b'1'), whole);
                add_top(output, matcher);
            }
            _ => matcher.stack.raise(&[b"invalid use of '%' in replacement string"]),
        }
        template = &template[escape + 2..];
    }
    add(output, matcher, template);
}
