//! The objects that scripts make and read most. Each is a few bytes inside a bare userdata, which needs no finalizer.

use super::bind::{CharacterRef, ParamsRef, PoseRef, Rotation, Vector};
use super::stack::{self, Stack};
use glam::{DQuat, DVec3};
use mlua::{IntoLua, Lua, Table, UserData, Value};
use std::ffi::c_int;

/// The registry's name for the list of their metatables, by tag.
const METATABLES: &str = "moonrig.metatables";

/// A value that a script can hold as a userdata.
pub trait Object: Sized {
    /// A copy of the object, if the value is one of this type.
    fn of_value(value: &Value) -> Option<Self>;
}

impl<T: UserData + Clone + 'static> Object for T {
    fn of_value(value: &Value) -> Option<Self> {
        Some(T::clone(&*value.as_userdata()?.borrow::<T>().ok()?))
    }
}

/// An object that is stored in its userdata as `N` numbers and a tag.
pub(super) trait Inline<const N: usize>: Copy {
    /// A number from 1 that no other type has.
    const TAG: u8;
    /// Whether its userdata has room for one Lua value.
    const CARRIES_A_VALUE: bool = false;

    fn to_words(self) -> [f64; N];
    fn from_words(words: [f64; N]) -> Self;

    #[inline(always)]
    fn of_bytes(bytes: &[u8]) -> Option<Self> {
        let (tag, words) = bytes.split_last()?;
        let words: &[[u8; 8]; N] = words.as_chunks().0.try_into().ok()?;
        (*tag == Self::TAG).then(|| Self::from_words(words.map(f64::from_ne_bytes)))
    }

    /// Pushes a new userdata. `metatables` is the index of the list from [`metatables`].
    #[inline(always)]
    fn push(self, stack: Stack, metatables: c_int) {
        stack.push_userdata(&self.to_words(), Self::TAG, Self::CARRIES_A_VALUE);
        stack.push_item(metatables, Self::TAG.into());
        stack.set_metatable();
    }
}

/// A VM's list of the metatables of these objects, by tag.
pub(super) fn metatables(lua: &Lua) -> mlua::Result<Table> {
    if let Some(list) = lua.named_registry_value(METATABLES)? {
        return Ok(list);
    }
    let list = lua.create_table_with_capacity(8, 0)?;
    lua.set_named_registry_value(METATABLES, &list).map(|()| list)
}

/// Reads the bytes of one of these objects through mlua.
pub(super) fn read_bytes<T>(value: &Value, read: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    let lua = value.as_userdata()?.weak_lua().try_upgrade()?;
    stack::peek(&lua, value, |stack| read(stack.userdata(-1)?))
}

macro_rules! inline_objects {
    ($($name:ident: $count:literal, $tag:literal, $carries:literal, $to_words:expr, $from_words:expr;)*) => {$(
        impl Inline<$count> for $name {
            const TAG: u8 = $tag;
            const CARRIES_A_VALUE: bool = $carries;

            #[inline(always)]
            fn to_words(self) -> [f64; $count] {
                $to_words(self.0)
            }

            #[inline(always)]
            fn from_words(words: [f64; $count]) -> Self {
                Self($from_words(words))
            }
        }

        impl Object for $name {
            fn of_value(value: &Value) -> Option<Self> {
                read_bytes(value, Self::of_bytes)
            }
        }

        impl IntoLua for $name {
            fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
                stack::in_frame(lua, metatables(lua)?, |stack| self.push(stack, 1))
            }
        }
    )*};
}

fn index_to_words(index: usize) -> [f64; 1] {
    [f64::from_bits(index as u64)]
}

fn index_from_words([word]: [f64; 1]) -> usize {
    word.to_bits() as usize
}

// A character carries its `params`, so that each reading gives the same object.
inline_objects! {
    Vector: 3, 1, false, Into::into, DVec3::from_array;
    Rotation: 4, 2, false, Into::into, DQuat::from_array;
    CharacterRef: 1, 3, true, index_to_words, index_from_words;
    ParamsRef: 1, 4, false, index_to_words, index_from_words;
    PoseRef: 1, 5, false, index_to_words, index_from_words;
}
