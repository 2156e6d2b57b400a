//! Quick bindings, for what a script calls many times in a tick. They work straight on Lua's stack.
//!
//! A body reads its arguments and the scene, and returns a [`Reply`]. It can't raise a Lua error or run Lua, so it may hold
//! borrows and panic like any other Rust. The reply is pushed once it has returned.

use super::{CharacterRef, ParamsRef, Rotation, Vector};
use crate::lua::object::{self, Inline};
use crate::lua::plain::{Named, Plain};
use crate::lua::stack::{CFunction, LUA_TNIL, Stack, c_function, upvalue};
use crate::lua::{LuaError, LuaResult, ScriptContext};
use glam::{DQuat, DVec3};
use mlua::{Function, LightUserData, Lua, Table, Value};
use moonrig_core::error::Error;
use moonrig_core::expr;
use moonrig_core::scene::Character;
use std::any::Any;
use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::rc::Rc;
use std::sync::Arc;

// The upvalues of every quick function.
const CONTEXT: c_int = upvalue(1);
const METATABLES: c_int = upvalue(2);
const NAME: c_int = upvalue(3);
/// A function of mlua's that raises the pending failure, so that it gets a traceback as other bindings' errors do.
const RAISE: c_int = upvalue(4);
/// For a metamethod, its class's methods.
const METHODS: c_int = upvalue(5);
/// For a metamethod, the ordinary binding that takes the calls which it passes on.
const GENERAL: c_int = upvalue(6);

const RAISE_KEY: &str = "moonrig.raise";

enum Failure {
    Error(LuaError),
    Panic(Box<dyn Any + Send>),
}

thread_local! {
    static PENDING: Cell<Option<Failure>> = const { Cell::new(None) };
}

/// A quick function, with its name in Lua.
#[derive(Clone, Copy)]
pub struct Quick {
    pub(super) name: &'static str,
    function: CFunction,
}

/// What a quick binding gives the script.
pub(super) enum Reply {
    Nil,
    Boolean(bool),
    Integer(i64),
    Number(f64),
    /// It is dropped by hand, since pushing it may raise.
    Text(ManuallyDrop<Arc<str>>),
    Vector(DVec3),
    Rotation(DQuat),
    /// A table of named values. It is dropped by hand, as a text is.
    Record(ManuallyDrop<Vec<(&'static CStr, Reply)>>),
    /// A list. It is dropped by hand, as a text is.
    List(ManuallyDrop<Vec<Reply>>),
    /// The `params` of the character that is the first argument.
    Params(CharacterRef),
    /// The method that the second argument names. If there is none, the call is passed on.
    Method,
    /// The call is left to the metamethod's ordinary binding.
    PassOn,
    /// The body has failed, and the failure is pending.
    Failed,
}

impl Reply {
    pub fn text(text: &Arc<str>) -> Self {
        Self::Text(ManuallyDrop::new(text.clone()))
    }

    pub fn record(fields: impl IntoIterator<Item = (&'static CStr, Reply)>) -> Self {
        Self::Record(ManuallyDrop::new(fields.into_iter().collect()))
    }

    pub fn list(items: impl IntoIterator<Item = Reply>) -> Self {
        Self::List(ManuallyDrop::new(items.into_iter().collect()))
    }

    /// Pushes a value within a table. Tables nest only two deep, so the stack has room.
    #[inline(never)]
    fn push_inner(&mut self, stack: Stack) {
        std::mem::replace(self, Self::Nil).push(stack);
    }

    #[inline(always)]
    pub fn of_param(value: &expr::Value) -> Self {
        match value {
            expr::Value::Number(number) => {
                super::params::as_count(*number).map_or(Self::Number(*number), Self::Integer)
            }
            expr::Value::Bool(boolean) => Self::Boolean(*boolean),
            expr::Value::Text(text) => Self::text(text),
            expr::Value::Vector(vector) => Self::Vector(*vector),
        }
    }

    /// Returns the number of results.
    #[inline(always)]
    fn push(self, stack: Stack) -> c_int {
        match self {
            Self::Nil => stack.push_nil(),
            Self::Boolean(boolean) => stack.push_boolean(boolean),
            Self::Integer(integer) => stack.push_integer(integer),
            Self::Number(number) => stack.push_number(number),
            Self::Text(text) => {
                stack.push_bytes(text.as_bytes());
                drop(ManuallyDrop::into_inner(text));
            }
            Self::Vector(vector) => Vector(vector).push(stack, METATABLES),
            Self::Rotation(rotation) => Rotation(rotation).push(stack, METATABLES),
            Self::Record(mut fields) => {
                stack.push_table(0, fields.len() as c_int);
                for (name, value) in fields.iter_mut() {
                    value.push_inner(stack);
                    stack.set_field(name);
                }
                drop(ManuallyDrop::into_inner(fields));
            }
            Self::List(mut items) => {
                stack.push_table(items.len() as c_int, 0);
                for (position, item) in (1..).zip(items.iter_mut()) {
                    item.push_inner(stack);
                    stack.set_item(-2, position);
                }
                drop(ManuallyDrop::into_inner(items));
            }
            Self::Params(CharacterRef(index)) => {
                stack.push_carried(1);
                if stack.kind(-1) == LUA_TNIL {
                    stack.set_top(1);
                    ParamsRef(index).push(stack, METATABLES);
                    stack.set_carried();
                    stack.push_carried(1);
                }
            }
            Self::Method => {
                stack.push_copy(2);
                if stack.raw_get(METHODS) == LUA_TNIL {
                    stack.pop(1);
                    return stack.forward(GENERAL);
                }
            }
            Self::PassOn => return stack.forward(GENERAL),
            Self::Failed => return stack.forward(RAISE),
        }
        1
    }
}

/// One call of a quick binding.
#[derive(Clone, Copy)]
pub(super) struct QuickCall<'a>(Stack<'a>);

impl<'a> QuickCall<'a> {
    /// The argument at `index`, counted from 0, where a method's object is the first. `name` is what errors call it.
    #[inline(always)]
    pub fn arg<Name>(self, index: c_int, name: Name) -> Named<'a, Name> {
        Named { value: Plain::at(self.0, index + 1), name }
    }

    /// Does what `arg(index, name).vector()` does, in one call to Lua fewer.
    #[inline(always)]
    pub fn vector(self, index: c_int, name: &str) -> LuaResult<DVec3> {
        match self.0.userdata(index + 1).and_then(Vector::of_bytes) {
            Some(Vector(vector)) => Ok(vector),
            None => Ok(self.arg(index, name).vector()?),
        }
    }

    pub fn has_no_arguments(self) -> bool {
        self.0.top() == 0
    }

    /// The object that a method was called on.
    #[inline(always)]
    pub fn this<T: Inline<N>, const N: usize>(self) -> LuaResult<T> {
        self.0.userdata(1).and_then(T::of_bytes).ok_or_else(|| self.missing_colon())
    }

    #[cold]
    fn missing_colon(self) -> LuaError {
        Error::new(format!("call it with a colon, as in :{}(...)", String::from_utf8_lossy(self.0.bytes(NAME)))).into()
    }

    /// The calling VM's scene and state.
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn context(self) -> &'a ScriptContext {
        // SAFETY: `Quick::function` stores the context's address, and the VM holds the context as long as it lives.
        unsafe { self.0.pointee(CONTEXT) }
    }

    /// The VM, only for asking which line is running.
    pub fn lua(self) -> &'a Lua {
        self.0.lua()
    }

    /// Works on the character that the method was called on.
    #[inline(always)]
    pub fn with_character<T>(self, work: impl FnOnce(&mut Character) -> LuaResult<T>) -> LuaResult<T> {
        let CharacterRef(index) = self.this()?;
        work(&mut self.context().scene.borrow_mut().characters[index])
    }
}

/// Makes a quick binding of a body that captures nothing.
pub(super) const fn quick<F: Fn(QuickCall) -> LuaResult<Reply> + Copy>(name: &'static str, body: F) -> Quick {
    let function = c_function(move |stack| {
        // The reply is written in place, as returning it through the guard would copy it twice.
        let mut reply = Reply::Failed;
        let run = AssertUnwindSafe(|| match body(QuickCall(stack)) {
            Ok(given) => reply = given,
            Err(error) => keep(Failure::Error(error)),
        });
        if let Err(panic) = catch_unwind(run) {
            keep(Failure::Panic(panic));
        }
        reply.push(stack)
    });
    Quick { name, function }
}

#[cold]
fn keep(failure: Failure) {
    PENDING.set(Some(failure));
}

/// Readies a VM for quick bindings.
pub(super) fn install(lua: &Lua) -> LuaResult<()> {
    let raise = lua.create_function(|_, ()| match PENDING.take() {
        Some(Failure::Error(error)) => Err(error.into()),
        Some(Failure::Panic(panic)) => resume_unwind(panic),
        None => Ok(()),
    })?;
    Ok(lua.set_named_registry_value(RAISE_KEY, raise)?)
}

impl Quick {
    /// Makes the Lua function. A metamethod needs its class's methods, and an ordinary binding to pass calls on to.
    pub(super) fn function(self, lua: &Lua, methods: Option<&Table>, general: Option<Function>) -> LuaResult<Function> {
        let context = LightUserData(Rc::as_ptr(&ScriptContext::of(lua)?).cast_mut().cast());
        let raise: Value = lua.named_registry_value(RAISE_KEY)?;
        Ok(self.function.with_upvalues(lua, (context, object::metatables(lua)?, self.name, raise, methods, general))?)
    }
}

/// Adds quick functions to a table.
pub(super) fn add_to(lua: &Lua, table: &Table, functions: &[Quick]) -> LuaResult<()> {
    functions.iter().try_for_each(|quick| Ok(table.raw_set(quick.name, quick.function(lua, None, None)?)?))
}

/// Makes the metatable of a type of object. An ordinary binding with the name of a quick one takes what that passes on.
pub(super) fn add_metatable<T: Inline<N>, const N: usize>(
    lua: &Lua,
    (name, methods): (&str, Option<&Table>),
    metamethods: &[Quick],
    ordinary: &[super::Binding],
) -> LuaResult<()> {
    // Spare room keeps names from sharing a slot, which shortens every look-up.
    let metatable = lua.create_table_with_capacity(0, 64)?;
    ordinary
        .iter()
        .try_for_each(|binding| LuaResult::Ok(metatable.raw_set(binding.0, super::function(lua, binding)?)?))?;
    for quick in metamethods {
        metatable.raw_set(quick.name, quick.function(lua, methods, metatable.raw_get(quick.name)?)?)?;
    }
    metatable.raw_set("__name", name)?;
    metatable.raw_set("__metatable", false)?;
    Ok(object::metatables(lua)?.raw_set(T::TAG, metatable)?)
}
