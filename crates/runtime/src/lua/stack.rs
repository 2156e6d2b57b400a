//! A thin wrapper of Lua's C API, for the functions that scripts call most. mlua's own calls cost several times as much.
//!
//! It is private to the `lua` module, because its users must keep two rules that the compiler can't check:
//!
//! - An index names a value of the running function, and a borrowed string stays on the stack while it is in use. Debug
//!   builds of Lua assert the first of these.
//! - A method that raises or allocates may jump out of the function, so nothing that needs dropping is alive across one.
#![allow(unsafe_code)]

use mlua::ffi::{self, lua_CFunction, lua_State, luaL_Buffer};
use mlua::{Function, IntoLuaMulti, Lua, Value};
use std::ffi::{CStr, c_int};
use std::marker::PhantomData;
use std::mem::MaybeUninit;

pub(super) use ffi::LUA_TUSERDATA;
pub(super) use ffi::{LUA_TBOOLEAN, LUA_TFUNCTION, LUA_TNIL, LUA_TNONE, LUA_TNUMBER, LUA_TSTRING, LUA_TTABLE};

/// The stack of the C function that is running. Its arguments are counted from 1.
#[derive(Clone, Copy)]
pub(super) struct Stack<'a>(*mut lua_State, PhantomData<&'a ()>);

/// A function in Lua's calling convention, made by [`c_function`].
#[derive(Clone, Copy)]
pub(super) struct CFunction(lua_CFunction);

/// Makes a C function of a body that captures nothing, and that returns how many results it has pushed.
pub(super) const fn c_function<F: Fn(Stack) -> c_int + Copy>(_body: F) -> CFunction {
    unsafe extern "C-unwind" fn call<F: Fn(Stack) -> c_int + Copy>(state: *mut lua_State) -> c_int {
        const { assert!(size_of::<F>() == 0) };
        // SAFETY: `F` has no size, may be copied, and a value of it was given to `c_function`.
        let body: F = unsafe { std::mem::zeroed() };
        body(Stack(state, PhantomData))
    }
    CFunction(call::<F>)
}

impl CFunction {
    /// Makes a Lua function, whose body finds `upvalues` at [`upvalue`] 1 and on.
    pub fn with_upvalues(self, lua: &Lua, upvalues: impl IntoLuaMulti) -> mlua::Result<Function> {
        // SAFETY: mlua protects the call, whose frame holds just the upvalues.
        unsafe { lua.exec_raw(upvalues, |state| ffi::lua_pushcclosure(state, self.0, ffi::lua_gettop(state))) }
    }
}

/// The index of one of the running function's upvalues.
pub(super) const fn upvalue(number: c_int) -> c_int {
    ffi::lua_upvalueindex(number)
}

/// Runs `work` in a protected frame that holds `values`, and returns the last value that it leaves there.
pub(super) fn in_frame(lua: &Lua, values: impl IntoLuaMulti, work: impl FnOnce(Stack) + Copy) -> mlua::Result<Value> {
    // SAFETY: mlua protects the call, and `work` is `Copy`, so it has nothing to drop.
    unsafe {
        lua.exec_raw(values, |state| {
            work(Stack(state, PhantomData));
            ffi::lua_replace(state, 1);
            ffi::lua_settop(state, 1);
        })
    }
}

/// Shows `read` one of mlua's values, at index -1. `read` must neither raise nor push.
pub(super) fn peek<T>(lua: &Lua, value: &Value, read: impl FnOnce(Stack) -> Option<T>) -> Option<T> {
    // SAFETY: room is made first, and the value is popped again.
    lua.exec_raw_lua(|raw| unsafe {
        let stack = Stack(raw.state(), PhantomData);
        (stack.make_room(2) && raw.push_value(value).is_ok()).then_some(())?;
        let result = read(stack);
        stack.pop(1);
        result
    })
}

// SAFETY, for each block: Lua has passed a live state, with room for 20 more values, and callers keep the module's rules.
impl<'a> Stack<'a> {
    pub fn state(self) -> *mut lua_State {
        self.0
    }

    /// The VM. Its methods may not know which coroutine is running.
    pub fn lua(self) -> &'a Lua {
        unsafe { Lua::get_or_init_from_ptr(self.0) }
    }

    // These read, and never raise.

    #[inline]
    pub fn top(self) -> c_int {
        unsafe { ffi::lua_gettop(self.0) }
    }

    #[inline]
    pub fn kind(self, index: c_int) -> c_int {
        unsafe { ffi::lua_type(self.0, index) }
    }

    pub fn kind_name(self, index: c_int) -> &'static str {
        unsafe { CStr::from_ptr(ffi::luaL_typename(self.0, index)) }.to_str().unwrap_or_default()
    }

    #[inline]
    pub fn is_true(self, index: c_int) -> bool {
        unsafe { ffi::lua_toboolean(self.0, index) != 0 }
    }

    #[inline]
    pub fn is_integer(self, index: c_int) -> bool {
        unsafe { ffi::lua_isinteger(self.0, index) != 0 }
    }

    #[inline]
    pub fn integer(self, index: c_int) -> i64 {
        unsafe { ffi::lua_tointeger(self.0, index) }
    }

    #[inline]
    pub fn number(self, index: c_int) -> f64 {
        unsafe { ffi::lua_tonumber(self.0, index) }
    }

    /// A string's bytes. For any other value it raises, or converts a number in place.
    #[inline]
    pub fn bytes(self, index: c_int) -> &'a [u8] {
        let mut length = 0;
        unsafe { std::slice::from_raw_parts(ffi::luaL_checklstring(self.0, index, &mut length).cast(), length) }
    }

    /// The bytes of a userdata from [`Self::push_userdata`]. Those have an odd size, which none of mlua's has.
    #[inline]
    pub fn userdata(self, index: c_int) -> Option<&'a [u8]> {
        let (start, length) = unsafe { (ffi::lua_touserdata(self.0, index), ffi::lua_rawlen(self.0, index)) };
        (!start.is_null() && length % 2 == 1).then(|| unsafe { std::slice::from_raw_parts(start.cast(), length) })
    }

    /// What a light userdata points to. It must be a `T` that outlives the VM's functions.
    #[inline]
    pub unsafe fn pointee<T>(self, index: c_int) -> &'a T {
        unsafe { &*ffi::lua_touserdata(self.0, index).cast() }
    }

    /// A coroutine's state, or null for any other value.
    pub fn thread(self, index: c_int) -> *mut lua_State {
        unsafe { ffi::lua_tothread(self.0, index) }
    }

    /// The length of a table that has no metatable.
    #[inline]
    pub fn bare_length(self, index: c_int) -> Option<usize> {
        if self.kind(index) != LUA_TTABLE {
            return None;
        } else if unsafe { ffi::lua_getmetatable(self.0, index) } != 0 {
            self.pop(1);
            return None;
        }
        Some(unsafe { ffi::lua_rawlen(self.0, index) })
    }

    // These move values, and never raise.

    #[inline]
    pub fn make_room(self, values: c_int) -> bool {
        unsafe { ffi::lua_checkstack(self.0, values) != 0 }
    }

    #[inline]
    pub fn pop(self, values: c_int) {
        self.set_top(-values - 1);
    }

    #[inline]
    pub fn set_top(self, index: c_int) {
        unsafe { ffi::lua_settop(self.0, index) }
    }

    /// Pops a value into `index`.
    #[inline]
    pub fn replace(self, index: c_int) {
        unsafe { ffi::lua_replace(self.0, index) }
    }

    #[inline]
    pub fn push_copy(self, index: c_int) {
        unsafe { ffi::lua_pushvalue(self.0, index) }
    }

    #[inline]
    pub fn push_nil(self) {
        unsafe { ffi::lua_pushnil(self.0) }
    }

    #[inline]
    pub fn push_boolean(self, boolean: bool) {
        unsafe { ffi::lua_pushboolean(self.0, boolean.into()) }
    }

    #[inline]
    pub fn push_integer(self, integer: i64) {
        unsafe { ffi::lua_pushinteger(self.0, integer) }
    }

    #[inline]
    pub fn push_number(self, number: f64) {
        unsafe { ffi::lua_pushnumber(self.0, number) }
    }

    /// Replaces the key on top with its raw value in a table, and returns that value's kind.
    #[inline]
    pub fn raw_get(self, table: c_int) -> c_int {
        unsafe { ffi::lua_rawget(self.0, table) }
    }

    /// Pushes a table's raw item, and returns its kind.
    #[inline]
    pub fn push_item(self, table: c_int, position: i64) -> c_int {
        unsafe { ffi::lua_rawgeti(self.0, table, position) }
    }

    /// Pops a value into a table. It allocates unless the table was made with room for it.
    #[inline]
    pub fn set_item(self, table: c_int, position: i64) {
        unsafe { ffi::lua_rawseti(self.0, table, position) }
    }

    /// Replaces the key on top with the table's next key and value, or with nothing after the last.
    #[inline]
    pub fn next(self, table: c_int) -> bool {
        unsafe { ffi::lua_next(self.0, table) != 0 }
    }

    /// Pops a table, and makes it the metatable of the value below.
    #[inline]
    pub fn set_metatable(self) {
        unsafe { ffi::lua_setmetatable(self.0, -2) };
    }

    /// Pushes the value that a userdata carries.
    #[inline]
    pub fn push_carried(self, userdata: c_int) {
        unsafe { ffi::lua_getiuservalue(self.0, userdata, 1) };
    }

    /// Pops a value, for the userdata below to carry.
    pub fn set_carried(self) {
        unsafe { ffi::lua_setiuservalue(self.0, -2, 1) };
    }

    // These may raise.

    #[inline]
    pub fn check_number(self, index: c_int) -> f64 {
        unsafe { ffi::luaL_checknumber(self.0, index) }
    }

    #[inline]
    pub fn check_integer(self, index: c_int) -> i64 {
        unsafe { ffi::luaL_checkinteger(self.0, index) }
    }

    /// Reads an argument unless it is nil or missing.
    #[inline]
    pub fn optional<T>(self, index: c_int, check: fn(Self, c_int) -> T) -> Option<T> {
        (self.kind(index) > LUA_TNIL).then(|| check(self, index))
    }

    pub fn has_metafield(self, index: c_int, name: &CStr) -> bool {
        let is_found = unsafe { ffi::luaL_getmetafield(self.0, index, name.as_ptr()) } != LUA_TNIL;
        self.pop(is_found.into());
        is_found
    }

    #[inline]
    pub fn push_bytes(self, bytes: &[u8]) {
        unsafe { ffi::lua_pushlstring(self.0, bytes.as_ptr().cast(), bytes.len()) };
    }

    /// Pushes a userdata that holds `words` and then `tag`.
    #[inline]
    pub fn push_userdata(self, words: &[f64], tag: u8, carries_a_value: bool) {
        let length = size_of_val(words);
        unsafe {
            let start = ffi::lua_newuserdatauv(self.0, length + 1, carries_a_value.into()).cast::<u8>();
            for (index, word) in words.iter().enumerate() {
                start.cast::<f64>().add(index).write_unaligned(*word);
            }
            start.add(length).write(tag);
        }
    }

    #[inline]
    pub fn push_table(self, items: c_int, fields: c_int) {
        unsafe { ffi::lua_createtable(self.0, items, fields) }
    }

    /// Pops a value into a field of the table below.
    pub fn set_field(self, name: &CStr) {
        unsafe { ffi::lua_setfield(self.0, -2, name.as_ptr()) }
    }

    /// Replaces the key on top with its value in a table, through any metamethod.
    pub fn get(self, table: c_int) {
        unsafe { ffi::lua_gettable(self.0, table) };
    }

    /// Pops its upvalues, and pushes a function.
    pub fn push_closure(self, function: CFunction, upvalues: c_int) {
        unsafe { ffi::lua_pushcclosure(self.0, function.0, upvalues) }
    }

    /// Replaces a function and its arguments, which are on top, with one result.
    pub fn call(self, arguments: c_int) {
        unsafe { ffi::lua_call(self.0, arguments, 1) }
    }

    /// Hands the whole call to another function, which may yield, and returns the number of its results.
    pub fn forward(self, function: c_int) -> c_int {
        unsafe extern "C-unwind" fn results(state: *mut lua_State, _: c_int, _: ffi::lua_KContext) -> c_int {
            unsafe { ffi::lua_gettop(state) }
        }
        self.put_first(function);
        unsafe { ffi::lua_callk(self.0, self.top() - 1, ffi::LUA_MULTRET, 0, Some(results)) };
        self.top()
    }

    /// Does what [`Self::forward`] does, but returns false with an error on top, and never raises.
    pub fn try_forward(self, function: c_int) -> bool {
        self.put_first(function);
        unsafe { ffi::lua_pcall(self.0, self.top() - 1, ffi::LUA_MULTRET, 0) == ffi::LUA_OK }
    }

    fn put_first(self, index: c_int) {
        self.push_copy(index);
        unsafe { ffi::lua_insert(self.0, 1) }
    }

    /// Runs a function of Lua's own library in this frame, which saves a call. It must be one that has no upvalues.
    #[inline]
    pub fn run_stock(self, function: c_int) -> c_int {
        unsafe { ffi::lua_tocfunction(self.0, function).map_or(0, |function| function(self.0)) }
    }

    /// Raises the value on top.
    pub fn raise_top(self) -> ! {
        unsafe { ffi::lua_error(self.0) }
    }

    /// Raises a message, with the caller's file and line.
    pub fn raise(self, parts: &[&[u8]]) -> ! {
        unsafe { ffi::luaL_where(self.0, 1) };
        parts.iter().for_each(|part| self.push_bytes(part));
        unsafe { ffi::lua_concat(self.0, parts.len() as c_int + 1) };
        self.raise_top()
    }

    /// Raises the stock message for an argument of the wrong type.
    pub fn raise_expected(self, index: c_int, wanted: &str) -> ! {
        let given = self.kind_name(index);
        [wanted, " expected, got ", given].iter().for_each(|part| self.push_bytes(part.as_bytes()));
        unsafe {
            ffi::lua_concat(self.0, 3);
            ffi::luaL_argerror(self.0, index, ffi::lua_tostring(self.0, -1));
        }
        self.raise_top()
    }

    /// Pushes the string that `write` adds up. Between additions, `write` must leave the stack as it found it.
    #[inline]
    pub fn push_built(self, write: impl FnOnce(&mut Builder)) {
        let mut buffer = MaybeUninit::<luaL_Buffer>::uninit();
        unsafe { ffi::luaL_buffinit(self.0, buffer.as_mut_ptr()) };
        write(&mut Builder(buffer.as_mut_ptr()));
        unsafe { ffi::luaL_pushresult(buffer.as_mut_ptr()) }
    }
}

/// A string that grows in Lua's memory, and so within the script's limit.
pub(super) struct Builder(*mut luaL_Buffer);

// SAFETY, for each block: a builder is only lent by `push_built`, which keeps its buffer in place.
impl Builder {
    #[inline]
    pub fn add(&mut self, bytes: &[u8]) {
        unsafe { ffi::luaL_addlstring(self.0, bytes.as_ptr().cast(), bytes.len()) }
    }

    /// Pops a string or a number, and adds it.
    pub fn add_top(&mut self) {
        unsafe { ffi::luaL_addvalue(self.0) }
    }
}
