//! Compiles Lua's tables into definitions, with every name resolved and every mistake refused on its own line.

mod blend;
mod blueprint;
mod character;
mod clip;
mod driven;
mod effect;
mod face;
mod feet;
mod ik;
mod keys;
mod layer;
mod library;
mod lipsync;
mod look_at;
mod machine;
mod model;
mod modifier;
mod motion;
mod ragdoll;
mod shared;
mod spring;
mod target;

pub use blueprint::model;
pub use character::character;
pub use clip::CLIP_KEYS;
pub use driven::{driven, noise};
pub use effect::effect;
pub use face::{blink, emotion, glance, nod};
pub use feet::feet;
pub use ik::{ik, limits};
pub use layer::layer;
pub use lipsync::lipsync;
pub use look_at::look_at;
pub use machine::{FADE_KEYS, fade};
pub use model::open_model;
pub use model::set_hidden;
pub use modifier::{modifier, wave};
pub use ragdoll::ragdoll;
pub use shared::Definitions;
pub use spring::{jiggle, spring};

use super::arg::{Arg, Options};
use super::bind::{Call, CharacterRef};
use super::context::{Callbacks, Handler, SlotCallback};
use super::sandbox::caller;
use crate::lua::LuaResult;
use moonrig_core::expr::{Formula, Kind, Param, Slot, Value};
use moonrig_core::graph::Library;
use moonrig_core::rig::CharacterSpace;
use std::cell::{Cell, RefCell};
use std::sync::Arc;

/// Reads one declaration for one character. Nothing reaches the character until `commit`.
pub struct Builder<'a> {
    call: &'a Call<'a>,
    character: usize,
    library: Arc<Library>,
    params: Arc<[Param]>,
    scale: f64,
    /// The Lua functions met so far, with their slots.
    slots: RefCell<Vec<(usize, SlotCallback)>>,
    handlers: RefCell<Vec<Handler>>,
    /// Motions and transitions read so far.
    parts: Cell<usize>,
    /// What it has read depends on which character this is, and so can't be shared.
    is_personal: Cell<bool>,
}

impl<'a> Builder<'a> {
    fn new(call: &'a Call, character: usize, library: Arc<Library>, params: Arc<[Param]>, scale: f64) -> Self {
        Self {
            call,
            character,
            library,
            params,
            scale,
            slots: RefCell::default(),
            handlers: RefCell::default(),
            parts: Cell::new(0),
            is_personal: Cell::new(false),
        }
    }

    pub fn for_method(call: &'a Call) -> LuaResult<Self> {
        let CharacterRef(index) = call.this()?;
        call.with_character(|character| {
            Ok(Self::new(call, index, character.library.clone(), character.params.defs().clone(), character.scale))
        })
    }

    fn stance(&self) -> CharacterSpace<'_> {
        CharacterSpace { model: &self.library.model, scale: self.scale as f32 }
    }

    fn place_of(&self, arg: &Arg) -> moonrig_core::error::SourceLocation {
        arg.place().unwrap_or_else(|| caller(self.call.lua))
    }

    /// A constant, an expression or a function.
    fn formula(&self, arg: &Arg, kind: Kind) -> LuaResult<Formula> {
        match (&arg.value, kind) {
            (mlua::Value::String(_), _) => Ok(Formula::parse(&arg.text()?, kind, &self.params, self.place_of(arg))?),
            (mlua::Value::Function(function), _) => {
                let index = self.free_slot();
                let hook = SlotCallback {
                    function: function.clone(),
                    kind,
                    name: arg.name.as_str().into(),
                    location: arg.location.clone(),
                    is_temporary: false,
                };
                self.slots.borrow_mut().push((index, hook));
                Ok(Formula::slot(
                    index,
                    super::sandbox::location_of_function(self.call.lua, function).unwrap_or_else(|| self.place_of(arg)),
                ))
            }
            (mlua::Value::Boolean(boolean), Kind::Bool) => Ok(Formula::constant(Value::Bool(*boolean))),
            (mlua::Value::Integer(_) | mlua::Value::Number(_), Kind::Number) => arg.amount().map(Formula::of),
            (mlua::Value::UserData(_), Kind::Vector) => Ok(Formula::constant(Value::Vector(arg.vector()?))),
            _ => arg.must_be(format_args!("{kind}, an expression in a string, or a function")),
        }
    }

    fn number(&self, options: &Options, key: &str) -> LuaResult<Option<Formula>> {
        options.read(key, |arg| self.formula(arg, Kind::Number))
    }

    pub fn number_or(&self, options: &Options, key: &str, default: f64) -> LuaResult<Formula> {
        Ok(self.number(options, key)?.unwrap_or(Formula::of(default)))
    }

    fn free_slot(&self) -> usize {
        let hooks = &self.call.context.callbacks.borrow().characters;
        let taken = hooks.get(self.character).map_or(&[][..], |hooks| &hooks.slots);
        let first = self.slots.borrow().last().map_or(0, |(index, _)| index + 1);
        (first..taken.len()).find(|&index| taken[index].is_none()).unwrap_or(first.max(taken.len()))
    }

    /// Hands the Lua functions to the character. `temporary` ones last only as long as a call of `play`.
    pub fn commit(self, temporary: bool) {
        let host = self.call.context;
        let Callbacks { characters, with_slots, .. } = &mut *host.callbacks.borrow_mut();
        let hooks = &mut characters[self.character];
        let slots = &mut host.scene.borrow_mut().characters[self.character].slots;
        for (index, hook) in self.slots.into_inner() {
            with_slots.insert(self.character);
            let slot = Slot {
                value: if hook.kind == Kind::Bool { Value::Bool(false) } else { Value::Number(0.0) },
                reads: Vec::new(),
            };
            let count = slots.len().max(index + 1);
            slots.resize(count, slot.clone());
            hooks.slots.resize(count, None);
            (slots[index], hooks.slots[index]) = (slot, Some(SlotCallback { is_temporary: temporary, ..hook }));
        }
        hooks.handlers.extend(self.handlers.into_inner());
    }
}
