//! Characters that declare the same thing on the same line share what it compiles to.

use super::Builder;
use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::context::{Handler, SlotCallback};
use crate::lua::sandbox::caller;
use mlua::Value;
use moonrig_core::graph::Library;
use moonrig_core::rig::{Model, RootJoint};
use std::any::{Any, TypeId};
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

/// Past this many it starts again, so that a script which makes up definitions as it runs does not fill the memory.
const MOST_KEPT: usize = 8192;
/// Values in one definition, and tables within each other. More is not shared, which also stops at a table in itself.
const MOST_VALUES: usize = 100_000;
const DEEPEST: usize = 64;

#[derive(Default)]
pub struct Definitions {
    /// By a hash of all that went into each.
    compiled: HashMap<u64, Compiled>,
    /// Those with no clips but their model's, by its address.
    bare: HashMap<*const Model, Vec<Arc<Library>>>,
    /// Of parameters.
    names: HashSet<Arc<str>>,
}

impl Definitions {
    pub(super) fn name(&mut self, name: &str) -> Arc<str> {
        let shared = self.names.get(name).cloned().unwrap_or_else(|| name.into());
        self.names.insert(shared.clone());
        shared
    }

    pub(super) fn bare_library(&mut self, model: &Arc<Model>, root: Option<RootJoint>) -> Arc<Library> {
        let known = self.bare.entry(Arc::as_ptr(model)).or_default();
        known.iter().find(|library| library.root == root).cloned().unwrap_or_else(|| {
            known.push_mut(Arc::new(Library { model: model.clone(), root, entries: Default::default() })).clone()
        })
    }
}

/// It keeps the library and the functions alive, since their addresses are part of its key.
struct Compiled {
    result: Box<dyn Any>,
    _library: Arc<Library>,
    slots: Vec<(usize, SlotCallback)>,
    handlers: Vec<Handler>,
}

impl Builder<'_> {
    /// What `build` makes of `table`, now or for an earlier character. `context` is whatever else it depends on.
    /// Call it before anything else has been read with this builder.
    pub fn shared<T: Clone + 'static>(
        &mut self,
        context: impl Hash,
        table: &Arg,
        build: impl FnOnce(&mut Self) -> LuaResult<T>,
    ) -> LuaResult<T> {
        let Some(contents) = digest(&table.value, 0, &mut 0) else { return build(self) };
        let mut key = DefaultHasher::new();
        (TypeId::of::<T>(), context, contents, caller(self.call.lua)).hash(&mut key);
        (Arc::as_ptr(&self.library), self.scale.to_bits(), self.free_slot()).hash(&mut key);
        self.params
            .iter()
            .for_each(|param| (&param.name, param.default.kind() as u8, param.buffer.is_some()).hash(&mut key));
        let (key, host) = (key.finish(), self.call.context);
        let is_free = |slot: usize| {
            host.callbacks
                .borrow()
                .characters
                .get(self.character)
                .is_none_or(|own| own.slots.get(slot).is_none_or(Option::is_none))
        };
        if let Some(known) = host
            .definitions
            .borrow()
            .compiled
            .get(&key)
            .filter(|known| known.slots.iter().all(|(slot, _)| is_free(*slot)))
            && let Some(result) = known.result.downcast_ref::<T>()
        {
            self.slots.replace(known.slots.clone());
            self.handlers.replace(known.handlers.clone());
            return Ok(result.clone());
        }
        let (_library, result) = (self.library.clone(), build(self)?);
        let known = &mut host.definitions.borrow_mut().compiled;
        if known.len() == MOST_KEPT {
            known.clear();
        }
        if !self.is_personal.get() {
            let (slots, handlers) = (self.slots.borrow().clone(), self.handlers.borrow().clone());
            known.insert(key, Compiled { result: Box::new(result.clone()), _library, slots, handlers });
        }
        Ok(result)
    }
}

/// A hash of plain data and of functions, by identity. None for anything else, such as another character.
fn digest(value: &Value, depth: usize, count: &mut usize) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    *count += 1;
    std::mem::discriminant(value).hash(&mut hasher);
    match value {
        Value::Nil => {}
        Value::Boolean(boolean) => boolean.hash(&mut hasher),
        Value::Integer(integer) => integer.hash(&mut hasher),
        Value::Number(number) => number.to_bits().hash(&mut hasher),
        Value::String(text) => text.as_bytes().hash(&mut hasher),
        Value::Function(function) => function.to_pointer().hash(&mut hasher),
        Value::Table(table) if depth < DEEPEST && table.metatable().is_none() => {
            // A sum, since equal tables may list their keys in different orders.
            let mut sum = Some(0_u64);
            let mut add = |key: &Value, value: &Value| {
                let mut pair = DefaultHasher::new();
                let so_far = sum.take().filter(|_| *count < MOST_VALUES)?;
                (digest(key, DEEPEST, count)?, digest(value, depth + 1, count)?).hash(&mut pair);
                sum.replace(so_far.wrapping_add(pair.finish()))
            };
            table.for_each(|key: Value, value: Value| Ok(_ = add(&key, &value))).ok()?;
            sum?.hash(&mut hasher);
        }
        other => Arg::new(other.clone(), "").as_vector()?.to_array().map(f64::to_bits).hash(&mut hasher),
    }
    Some(hasher.finish())
}
