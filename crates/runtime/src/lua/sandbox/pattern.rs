//! Matches Lua's patterns (reference manual, 6.4.1) under the time limit. The stock matcher cannot be interrupted.

use std::mem::ManuallyDrop;
use std::ops::Range;

use smallvec::SmallVec;

use super::hook::{self, State};
use super::meter;
use crate::lua::stack::Stack;

// These two limits are the same as stock Lua's.
const MAX_CAPTURES: usize = 32;
const MAX_DEPTH: usize = 200;

/// About how many bytes are examined between looks at the clock.
const WORK_PER_CHECK: usize = 4096;

#[derive(Clone)]
pub(super) enum Capture {
    Text(Range<usize>),
    /// A position capture, `()`, with its offset from 0.
    Position(usize),
    /// A capture whose closing bracket has not been reached, with its start.
    Open(usize),
}

/// Why a search gave up.
#[derive(Clone, Copy)]
pub(super) enum Fault {
    /// The pattern is at fault, with stock Lua's words for it.
    Malformed(&'static str),
    NoSuchCapture(u8),
    /// The script has passed a limit.
    Stopped,
}

type Result<T> = std::result::Result<T, Fault>;
/// Where a match ends, or `None` if there is none.
type Outcome = Result<Option<usize>>;

pub(super) struct Matcher<'a> {
    pub stack: Stack<'a>,
    pub text: &'a [u8],
    /// The captures of the last match. They never spill to the heap, so a Lua error may skip their drop.
    pub captures: ManuallyDrop<SmallVec<[Capture; MAX_CAPTURES]>>,
    work: usize,
}

impl<'a> Matcher<'a> {
    #[inline]
    pub fn new(stack: Stack<'a>, text: &'a [u8]) -> Self {
        Self { stack, text, captures: ManuallyDrop::default(), work: 0 }
    }

    /// Counts about `work` bytes as examined, and checks the limits now and then.
    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        if self.work < WORK_PER_CHECK { Ok(()) } else { self.check_limits() }
    }

    #[cold]
    pub fn check_limits(&mut self) -> Result<()> {
        self.work = 0;
        if meter::must_stop(State::of_stack(self.stack)) { Err(Fault::Stopped) } else { Ok(()) }
    }

    /// Checks the limits if the hook is waiting to.
    pub fn check_if_asked(&mut self) -> Result<()> {
        if State::of_stack(self.stack).mode() == hook::OFF { Ok(()) } else { self.check_limits() }
    }

    /// Finds the first match that starts in `starts` and does not end at `last_end`, where the previous match ended.
    pub fn search(
        &mut self,
        pattern: &[u8],
        starts: Range<usize>,
        last_end: Option<usize>,
    ) -> Result<Option<Range<usize>>> {
        for start in starts {
            self.captures.clear();
            if let Some(end) = self.match_at(start, pattern, 0)?.filter(|&end| Some(end) != last_end) {
                return Ok(Some(start..end));
            }
        }
        Ok(None)
    }

    pub fn search_plain(&mut self, needle: &[u8], from: usize) -> Result<Option<Range<usize>>> {
        let Some(first) = needle.first() else { return Ok(Some(from..from)) };
        for start in from..self.text.len() {
            let candidate = self.text[start] == *first;
            self.spend(if candidate { needle.len() } else { 1 })?;
            if candidate && self.text[start..].starts_with(needle) {
                return Ok(Some(start..start + needle.len()));
            }
        }
        Ok(None)
    }

    /// Matches all of `pattern` at `at`. It recurses only where it may have to back up.
    fn match_at(&mut self, mut at: usize, mut pattern: &[u8], depth: usize) -> Outcome {
        if depth >= MAX_DEPTH {
            return Err(Fault::Malformed("pattern too complex"));
        }
        loop {
            self.spend(1)?;
            let (next, after) = match pattern {
                [] => return Ok(Some(at)),
                [b'$'] => return Ok((at == self.text.len()).then_some(at)),
                [b'(', b')', after @ ..] => return self.open(Capture::Position(at), at, after, depth),
                [b'(', after @ ..] => return self.open(Capture::Open(at), at, after, depth),
                [b')', after @ ..] => return self.close(at, after, depth),
                [b'%', b'b', open, close, after @ ..] => (self.balanced(at, *open, *close)?, after),
                [b'%', b'b', ..] => return Err(Fault::Malformed("malformed pattern (missing arguments to '%b')")),
                [b'%', b'f', after @ ..] => self.frontier(at, after)?,
                [b'%', digit @ b'0'..=b'9', after @ ..] => (self.back_reference(at, usize::from(digit - b'0'))?, after),
                _ => {
                    let (class, after) = split_class(pattern)?;
                    match (self.accepts(class, at)?, after) {
                        (false, [b'*' | b'-' | b'?', after @ ..]) => (Some(at), after),
                        (true, [b'*', after @ ..]) => return self.longest(at, class, after, depth),
                        (true, [b'+', after @ ..]) => return self.longest(at + 1, class, after, depth),
                        (true, [b'-', after @ ..]) => return self.shortest(at, class, after, depth),
                        (true, [b'?', after @ ..]) => match self.match_at(at + 1, after, depth + 1)? {
                            None => (Some(at), after),
                            end => return Ok(end),
                        },
                        (accepted, _) => (accepted.then_some(at + 1), after),
                    }
                }
            };
            let Some(next) = next else { return Ok(None) };
            (at, pattern) = (next, after);
        }
    }

    #[inline(always)]
    fn accepts(&mut self, class: &[u8], at: usize) -> Result<bool> {
        self.spend(class.len())?;
        Ok(self.text.get(at).is_some_and(|&byte| in_class(class, byte)))
    }

    /// Matches a greedy repeat of `class`, as for `*` and `+`, and then the rest of the pattern.
    fn longest(&mut self, from: usize, class: &[u8], after: &[u8], depth: usize) -> Outcome {
        let mut to = from;
        while self.accepts(class, to)? {
            to += 1;
        }
        (from..=to).rev().find_map(|at| self.match_at(at, after, depth + 1).transpose()).transpose()
    }

    /// Matches a lazy repeat of `class`, as for `-`, and then the rest of the pattern.
    fn shortest(&mut self, mut at: usize, class: &[u8], after: &[u8], depth: usize) -> Outcome {
        loop {
            let end = self.match_at(at, after, depth + 1)?;
            if end.is_some() || !self.accepts(class, at)? {
                return Ok(end);
            }
            at += 1;
        }
    }

    fn open(&mut self, capture: Capture, at: usize, after: &[u8], depth: usize) -> Outcome {
        if self.captures.len() == MAX_CAPTURES {
            return Err(Fault::Malformed("too many captures"));
        }
        self.captures.push(capture);
        let end = self.match_at(at, after, depth + 1)?;
        if end.is_none() {
            self.captures.pop();
        }
        Ok(end)
    }

    fn close(&mut self, at: usize, after: &[u8], depth: usize) -> Outcome {
        let innermost = self.captures.iter().enumerate().rev().find_map(|(index, capture)| match capture {
            Capture::Open(start) => Some((index, *start)),
            _ => None,
        });
        let Some((index, start)) = innermost else { return Err(Fault::Malformed("invalid pattern capture")) };
        self.captures[index] = Capture::Text(start..at);
        let end = self.match_at(at, after, depth + 1)?;
        if end.is_none() {
            self.captures[index] = Capture::Open(start);
        }
        Ok(end)
    }

    /// Matches a balanced pair, `%bxy`.
    fn balanced(&mut self, at: usize, open: u8, close: u8) -> Outcome {
        if self.text.get(at) != Some(&open) {
            return Ok(None);
        }
        let mut unclosed = 1_usize;
        for index in at + 1..self.text.len() {
            self.spend(1)?;
            match self.text[index] {
                byte if byte == close && unclosed == 1 => return Ok(Some(index + 1)),
                byte if byte == close => unclosed -= 1,
                byte if byte == open => unclosed += 1,
                _ => {}
            }
        }
        Ok(None)
    }

    /// Matches a frontier, `%f[set]`, and also returns the pattern after it. Beyond both ends of the text lies a zero
    /// byte.
    fn frontier<'p>(&mut self, at: usize, pattern: &'p [u8]) -> Result<(Option<usize>, &'p [u8])> {
        if !pattern.starts_with(b"[") {
            return Err(Fault::Malformed("missing '[' after '%f' in pattern"));
        }
        let (set, after) = split_class(pattern)?;
        self.spend(set.len())?;
        let inside = |index: usize| in_class(set, self.text.get(index).copied().unwrap_or(0));
        Ok(((inside(at) && !inside(at.wrapping_sub(1))).then_some(at), after))
    }

    /// Matches a back reference, `%1` to `%9`.
    fn back_reference(&mut self, at: usize, number: usize) -> Outcome {
        match self.captures.get(number.wrapping_sub(1)).cloned() {
            None | Some(Capture::Open(_)) => Err(Fault::NoSuchCapture(number as u8)),
            Some(Capture::Position(_)) => Ok(None),
            Some(Capture::Text(range)) => {
                self.spend(range.len())?;
                Ok(self.text[at..].starts_with(&self.text[range.clone()]).then_some(at + range.len()))
            }
        }
    }
}

/// Splits off what stands for one byte: `x`, `.`, `%a` or `[set]`.
#[inline(always)]
fn split_class(pattern: &[u8]) -> Result<(&[u8], &[u8])> {
    let width = |index: usize| if pattern.get(index) == Some(&b'%') { 2 } else { 1 };
    if !pattern.starts_with(b"[") {
        let Some(split) = pattern.split_at_checked(width(0)) else {
            return Err(Fault::Malformed("malformed pattern (ends with '%')"));
        };
        return Ok(split);
    }
    // A set's first member may be `]`.
    let mut index = if pattern.starts_with(b"[^") { 2 } else { 1 };
    while index < pattern.len() {
        index += width(index);
        if pattern.get(index) == Some(&b']') {
            return Ok(pattern.split_at(index + 1));
        }
    }
    Err(Fault::Malformed("malformed pattern (missing ']')"))
}

#[inline(always)]
fn in_class(class: &[u8], byte: u8) -> bool {
    match class {
        [b'.'] => true,
        [b'%', name] => in_named_class(*name, byte),
        [b'[', b'^', members @ ..] => !in_set(members, byte),
        [b'[', members @ ..] => in_set(members, byte),
        _ => class == [byte],
    }
}

/// Whether a set holds `byte`. `members` runs up to and includes the closing bracket.
fn in_set(mut members: &[u8], byte: u8) -> bool {
    loop {
        let (found, width) = match *members {
            [] | [_] => return false,
            [b'%', name, ..] => (in_named_class(name, byte), 2),
            [low, b'-', high, _, ..] => ((low..=high).contains(&byte), 3),
            [member, ..] => (member == byte, 1),
        };
        if found {
            return true;
        }
        members = &members[width..];
    }
}

fn in_named_class(name: u8, byte: u8) -> bool {
    let found = match name.to_ascii_lowercase() {
        b'a' => byte.is_ascii_alphabetic(),
        b'c' => byte.is_ascii_control(),
        b'd' => byte.is_ascii_digit(),
        b'g' => byte.is_ascii_graphic(),
        b'l' => byte.is_ascii_lowercase(),
        b'p' => byte.is_ascii_punctuation(),
        b's' => matches!(byte, b' ' | b'\t'..=b'\r'),
        b'u' => byte.is_ascii_uppercase(),
        b'w' => byte.is_ascii_alphanumeric(),
        b'x' => byte.is_ascii_hexdigit(),
        b'z' => byte == 0,
        _ => return name == byte,
    };
    found != name.is_ascii_uppercase()
}
