//! Replaces `pairs`, and sorts the keys of most tables for it. `lua/order.lua` sorts the rest, where the hook can interrupt it.

use std::cmp::Ordering;
use std::ffi::c_int;

use smallvec::SmallVec;

use crate::lua::stack::{LUA_TBOOLEAN, LUA_TNIL, LUA_TNUMBER, LUA_TSTRING, LUA_TTABLE, Stack, c_function, upvalue};

/// The most keys, and the most bytes in all of them, that are sorted with no look at the clock.
const MOST_KEYS: c_int = 1 << 16;
const MOST_BYTES: usize = 16 << 20;

/// A key that is no object. The variants are in the order of `pairs`.
#[derive(PartialEq, PartialOrd)]
enum Key<'a> {
    Integer(i64),
    Float(f64),
    Text(&'a [u8]),
    Boolean(bool),
}

impl<'a> Key<'a> {
    fn bytes(&self) -> usize {
        if let Self::Text(text) = self { text.len() } else { 0 }
    }

    fn at(stack: Stack<'a>, index: c_int) -> Option<Self> {
        Some(match stack.kind(index) {
            LUA_TSTRING => Self::Text(stack.bytes(index)),
            LUA_TNUMBER if stack.is_integer(index) => Self::Integer(stack.integer(index)),
            LUA_TNUMBER => Self::Float(stack.number(index)),
            LUA_TBOOLEAN => Self::Boolean(stack.is_true(index)),
            _ => return None,
        })
    }
}

/// Leaves the table that is the first argument with a list of its keys in order. Returns 0, and leaves just the table, if
/// it has objects as keys or too many.
pub(super) fn plain_keys(stack: Stack) -> c_int {
    stack.set_top(1);
    let has_keys = push_keys(stack).is_some_and(|count| list_in_order(stack, count).is_some());
    if has_keys {
        stack.replace(2);
    }
    stack.set_top(1 + c_int::from(has_keys));
    has_keys.into()
}

/// Returns the first key of the table that is its argument. It returns nothing for an empty table, and in the cases that
/// [`plain_keys`] leaves.
pub(super) fn first_plain_key(stack: Stack) -> c_int {
    stack.set_top(1);
    stack.set_top(3);
    let (mut count, mut bytes) = (0, 0);
    while stack.next(1) {
        stack.pop(1);
        let Some(key) = Key::at(stack, 3) else { return 0 };
        (count, bytes) = (count + 1, bytes + key.bytes());
        if count > MOST_KEYS || bytes > MOST_BYTES {
            return 0;
        } else if count == 1 || Some(key) < Key::at(stack, 2) {
            stack.push_copy(3);
            stack.replace(2);
        }
    }
    count.min(1)
}

/// Pushes a nil and then each key, and returns their number.
fn push_keys(stack: Stack) -> Option<c_int> {
    let mut count = 0;
    stack.push_nil();
    stack.push_nil();
    while stack.next(1) {
        count += 1;
        if count > MOST_KEYS || !stack.make_room(4) {
            return None;
        }
        stack.pop(1);
        stack.push_copy(-1);
    }
    Some(count)
}

/// Pushes a sorted list of the keys on top of the stack.
fn list_in_order(stack: Stack, count: c_int) -> Option<()> {
    // The list has its room before `keys` is made, so nothing raises while that is alive.
    stack.push_table(count, 0);
    let mut keys = SmallVec::<[(Key, c_int); 16]>::with_capacity(count as usize);
    let mut bytes = 0;
    for index in 3..3 + count {
        let key = Key::at(stack, index)?;
        bytes += key.bytes();
        keys.push((key, index));
    }
    if bytes > MOST_BYTES {
        return None;
    }
    // No key is NaN.
    keys.sort_unstable_by(|(a, _), (b, _)| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    for (position, (_, index)) in (1..).zip(&keys) {
        stack.push_copy(*index);
        stack.set_item(-2, position);
    }
    Some(())
}

/// Its upvalues are the stock `pairs`, which calls `__pairs`, and a function that lists any table's keys.
pub(super) fn pairs(stack: Stack) -> c_int {
    if stack.top() > 0 && stack.has_metafield(1, c"__pairs") {
        return stack.run_stock(upvalue(1));
    } else if stack.kind(1) != LUA_TTABLE {
        stack.raise_expected(1, "table");
    }
    if plain_keys(stack) == 0 {
        stack.push_copy(upvalue(2));
        stack.push_copy(1);
        stack.call(1);
    }
    stack.push_copy(1);
    stack.push_integer(0);
    stack.push_closure(c_function(next_entry), 3);
    stack.push_copy(1);
    stack.push_nil();
    3
}

/// Gives the next entry that has not been removed. Its upvalues are the keys, the table, and the last key's position.
fn next_entry(stack: Stack) -> c_int {
    let mut position = stack.integer(upvalue(3));
    loop {
        position += 1;
        if stack.push_item(upvalue(1), position) == LUA_TNIL {
            return 1;
        }
        stack.push_copy(-1);
        if stack.raw_get(upvalue(2)) != LUA_TNIL {
            stack.push_integer(position);
            stack.replace(upvalue(3));
            return 2;
        }
        stack.pop(2);
    }
}
