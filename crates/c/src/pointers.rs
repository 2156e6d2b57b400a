//! The pointers that cross the boundary: text, results and lists. Each is checked for null here.

use crate::status::{Failure, Outcome};
use std::collections::HashMap;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;

/// UTF-8 that ends in a zero.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text(*const c_char);

impl Text {
    pub const NULL: Self = Self(std::ptr::null());

    /// Points at text, which its owner must keep for as long as the header promises.
    pub fn of(text: &CStr) -> Self {
        Self(text.as_ptr())
    }

    /// Reads text that the caller passed. `what` names it in the error.
    pub fn get(&self, what: &str) -> Outcome<&str> {
        let why = if self.0.is_null() { "null" } else { "not UTF-8" };
        self.given().ok_or_else(|| Failure::invalid(format!("{what} is {why}")))
    }

    /// Reads text that the caller passed, if it is there and is UTF-8.
    pub fn given(&self) -> Option<&str> {
        // SAFETY: the caller passes text that ends in a zero, and that lasts for the call.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })?.to_str().ok()
    }
}

/// Converts text for C, which has no place for a zero within it.
pub fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

/// The names that a scene has handed out. Equal names get one pointer, which lasts as long as this does.
#[derive(Default)]
pub struct Names(HashMap<Box<str>, CString>);

impl Names {
    pub fn of(&mut self, name: &str) -> Text {
        match self.0.get(name) {
            Some(known) => Text::of(known),
            None => Text::of(self.0.entry(name.into()).or_insert(c_string(name))),
        }
    }

    pub fn of_any(&mut self, name: Option<&str>) -> Text {
        name.map_or(Text::NULL, |name| self.of(name))
    }
}

/// Writes a result where the caller asked for it.
pub fn give<T>(place: Option<&mut MaybeUninit<T>>, value: T) -> Outcome {
    place.ok_or_else(|| Failure::invalid("the place for the result is null"))?.write(value);
    Ok(())
}

/// Reads an array that the caller passed.
pub unsafe fn items<'a, T>(first: *const T, count: usize) -> Outcome<&'a [T]> {
    match count {
        0 => Ok(&[]),
        _ if first.is_null() => Err(Failure::invalid("an array is null, but its length is not 0")),
        _ if count > isize::MAX as usize / size_of::<T>() => Err(Failure::invalid("an array's length is too great")),
        // SAFETY: the caller passes `count` items that last for the call.
        _ => Ok(unsafe { std::slice::from_raw_parts(first, count) }),
    }
}

/// The caller's array for a list, and the place for that list's length.
pub struct List<'a, T> {
    first: *mut T,
    capacity: usize,
    count: Option<&'a mut MaybeUninit<usize>>,
}

impl<'a, T> List<'a, T> {
    /// `first` must be null or have room for `capacity` items.
    pub unsafe fn new(first: *mut T, capacity: usize, count: Option<&'a mut MaybeUninit<usize>>) -> Self {
        Self { first, capacity, count }
    }

    /// Writes as many items as fit.
    pub fn fill(self, items: impl ExactSizeIterator<Item = T>) -> Outcome {
        if self.first.is_null() && self.capacity > 0 {
            return Err(Failure::invalid("an array is null, but its capacity is not 0"));
        }
        if let Some(count) = self.count {
            count.write(items.len());
        }
        for (index, item) in items.take(self.capacity).enumerate() {
            // SAFETY: the index is within the capacity.
            unsafe { self.first.add(index).write(item) };
        }
        Ok(())
    }
}
