//! The [`Builder`] that every declaration is read with, and the cache through which characters that declare the same
//! thing on the same line share what it compiles to.

use crate::lua::LuaResult;
use crate::lua::arg::Arg;
use crate::lua::bind::{Call, CharacterRef};
use crate::lua::context::{Callbacks, Handler, SlotCallback};
use crate::lua::options::{Fallback, Opt, Options, types};
use crate::lua::sandbox::{caller, location_of_function, unmetered};
use mlua::Value;
use moonrig_core::error::SourceLocation;
use moonrig_core::expr::{self, Formula, GraphQuery, Kind, Param, Slot};
use moonrig_core::graph::{ClipLibrary, ClipMotion, ClipOptions};
use moonrig_core::math::degrees_of_rotation;
use moonrig_core::modifier::ik::FollowedPlace;
use moonrig_core::rig::{CharacterSpace, Drive, Model, RootJoint, Socket};
use moonrig_core::scene::Character;
use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

/// The most motions and transitions in one layer.
const MAX_GRAPH_NODES: usize = 10_000;
/// The cache is emptied at this size, so that a script that makes up definitions as it runs does not fill the memory.
const MAX_CACHED: usize = 8192;
/// A table with more values than this is not shared.
const MAX_HASHED_VALUES: usize = 100_000;
/// A table that nests deeper than this is not shared, which also stops at a table that contains itself.
const MAX_HASHED_DEPTH: usize = 64;

/// Reads one declaration for one character. Nothing reaches the character until [`Self::commit`].
pub struct Builder<'a> {
    pub(super) call: &'a Call<'a>,
    /// The character's index in the scene.
    pub(super) character: usize,
    pub(super) library: Arc<ClipLibrary>,
    params: Arc<[Param]>,
    /// The metres in one model unit.
    pub(super) scale: f64,
    /// The Lua functions met so far that stand for values, with their slots.
    slots: RefCell<Vec<(usize, SlotCallback)>>,
    /// The event handlers met so far.
    pub(super) handlers: RefCell<Vec<Handler>>,
    /// What the expressions met so far ask of the graph, each with its line.
    queries: RefCell<Vec<(Arc<GraphQuery>, SourceLocation)>>,
    /// The places on other characters that the targets met so far follow.
    followed: RefCell<Vec<FollowedPlace>>,
    /// The number of motions and transitions read so far.
    graph_nodes: Cell<usize>,
    /// What has been read depends on which character this is, and so can't be shared.
    is_per_character: Cell<bool>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(
        call: &'a Call,
        character: usize,
        library: Arc<ClipLibrary>,
        params: Arc<[Param]>,
        scale: f64,
    ) -> Self {
        Self {
            call,
            character,
            library,
            params,
            scale,
            slots: RefCell::default(),
            handlers: RefCell::default(),
            queries: RefCell::default(),
            followed: RefCell::default(),
            graph_nodes: Cell::new(0),
            is_per_character: Cell::new(false),
        }
    }

    /// Starts a declaration for the character that a method was called on.
    pub fn for_method(call: &'a Call) -> LuaResult<Self> {
        let CharacterRef(index) = call.this()?;
        call.with_character(|character| {
            Ok(Self::new(
                call,
                index,
                character.library.clone(),
                character.params.defs().clone(),
                character.movement.scale,
            ))
        })
    }

    pub(super) fn model(&self) -> &Model {
        &self.library.model
    }

    pub(super) fn character_space(&self) -> CharacterSpace<'_> {
        CharacterSpace { model: self.model(), scale: self.scale as f32 }
    }

    /// The line on which a value was written, or else the line of the call.
    pub(super) fn location_of(&self, arg: &Arg) -> SourceLocation {
        arg.source_location().unwrap_or_else(|| caller(self.call.lua))
    }

    /// Finds a joint by its name or its humanoid role.
    pub(super) fn joint(&self, name: &Arg) -> LuaResult<usize> {
        name.joint_in(self.model())
    }

    /// Finds a morph target by name, on every mesh that has it.
    pub(super) fn morph_drives(&self, name: &Arg) -> LuaResult<Vec<Drive>> {
        Ok(name.check(self.model().morphs(&name.text()?))?.into_iter().map(Drive::Morph).collect())
    }

    /// Prepares a clip for playing. `blamed` takes the blame if it is unknown or its options don't fit it.
    pub fn clip(&self, name: &str, options: &ClipOptions, blamed: &Arg) -> LuaResult<Arc<ClipMotion>> {
        blamed.check(unmetered(self.call.lua, || self.library.motion(name, options))).map(Arc::new)
    }

    /// Reads an option that is a number, an expression or a function.
    pub fn value<F: Fallback<f64>>(
        &self,
        options: &Options,
        option: Opt<types::Value, F>,
    ) -> LuaResult<F::Output<Formula>> {
        let compile = |arg: &Arg| {
            if arg.value.is_integer() || arg.value.is_number() {
                arg.within(option.value_type.0.clone()).map(Formula::of)
            } else {
                self.formula(arg, Kind::Number)
            }
        };
        options.convert(&option, compile, Formula::of)
    }

    /// Reads an option that is a boolean, an expression or a function.
    pub(super) fn condition<F: Fallback<bool>>(
        &self,
        options: &Options,
        option: Opt<types::Condition, F>,
    ) -> LuaResult<F::Output<Formula>> {
        let constant = |default| Formula::constant(expr::Value::Bool(default));
        options.convert(&option, |arg| self.formula(arg, Kind::Bool), constant)
    }

    /// Compiles a constant, an expression or a function.
    pub(super) fn formula(&self, arg: &Arg, kind: Kind) -> LuaResult<Formula> {
        match (&arg.value, kind) {
            (Value::String(_), _) => {
                let formula = Formula::parse(&arg.text()?, kind, &self.params, self.location_of(arg))?;
                self.queries
                    .borrow_mut()
                    .extend(formula.queries().into_iter().map(|query| (query, self.location_of(arg))));
                Ok(formula)
            }
            (Value::Function(function), _) => {
                let index = self.free_slot();
                let callback = SlotCallback {
                    function: function.clone(),
                    kind,
                    is_rotation: false,
                    name: arg.name.as_str().into(),
                    location: arg.location.clone(),
                    is_temporary: false,
                };
                self.slots.borrow_mut().push((index, callback));
                let location = location_of_function(self.call.lua, function).unwrap_or_else(|| self.location_of(arg));
                Ok(Formula::slot(index, location))
            }
            (Value::Boolean(boolean), Kind::Bool) => Ok(Formula::constant(expr::Value::Bool(*boolean))),
            (Value::Integer(_) | Value::Number(_), Kind::Number) => arg.amount().map(Formula::of),
            (Value::UserData(_), Kind::Vector) => Ok(Formula::constant(expr::Value::Vector(arg.vector()?))),
            _ => arg.must_be(format_args!("{kind}, an expression in a string, or a function")),
        }
    }

    /// Compiles a rotation, or a vector value of degrees, to the degrees about X, then Y, then Z.
    pub(super) fn rotation(&self, arg: &Arg) -> LuaResult<Formula> {
        if !arg.value.is_string() && !arg.value.is_function() {
            return Ok(Formula::constant(expr::Value::Vector(degrees_of_rotation(arg.rotation()?))));
        }
        let formula = self.formula(arg, Kind::Vector)?;
        if let Some((_, callback)) = self.slots.borrow_mut().last_mut().filter(|_| arg.value.is_function()) {
            callback.is_rotation = true;
        }
        Ok(formula)
    }

    /// Finds a socket or a joint of the character with this index.
    pub(super) fn socket_of(&self, character: usize, name: &Arg) -> LuaResult<Socket> {
        let character = &self.call.context.scene().characters[character];
        // Each character has sockets of its own, which the same words may name.
        if character.has_sockets() {
            self.mark_per_character();
        }
        name.check(character.socket(&name.text()?))
    }

    /// Has the character follow a place on another. Returns the place's index among those that it follows.
    pub(super) fn follow(&self, place: FollowedPlace) -> usize {
        self.mark_per_character();
        self.followed.borrow_mut().push(place);
        self.call.context.scene().characters[self.character].followed.len() + self.followed.borrow().len() - 1
    }

    /// Compiles a vector, or a list of three values.
    pub(super) fn three_values(&self, arg: &Arg) -> LuaResult<[Formula; 3]> {
        if let Some(vector) = arg.as_vector() {
            return Ok(vector.to_array().map(Formula::of));
        }
        let number = |arg| self.formula(arg, Kind::Number);
        match &arg.list_or_empty()?[..] {
            [x, y, z] => Ok([number(x)?, number(y)?, number(z)?]),
            _ => arg.must_be("a vector, or three values as in { \"2 * gust\", 0, 0 }"),
        }
    }

    /// Counts one more motion or transition against the layer's limit.
    pub(super) fn count_graph_node(&self, arg: &Arg) -> LuaResult<()> {
        self.graph_nodes.update(|count| count + 1);
        if self.graph_nodes.get() > MAX_GRAPH_NODES {
            return arg.refuse(format_args!("a layer can have at most {MAX_GRAPH_NODES} motions and transitions"));
        }
        Ok(())
    }

    /// Keeps what is being read from being shared with other characters.
    pub(super) fn mark_per_character(&self) {
        self.is_per_character.set(true);
    }

    /// Returns what `build` makes of `table`, or what it made for an earlier character. `inputs` is whatever else it
    /// depends on. Call this before anything else has been read with this builder.
    pub fn shared<T: Clone + 'static>(
        &mut self,
        inputs: impl Hash,
        table: &Arg,
        build: impl FnOnce(&mut Self) -> LuaResult<T>,
    ) -> LuaResult<T> {
        let Some(contents) = digest(&table.value, 0, &mut 0) else { return build(self) };
        let mut hasher = DefaultHasher::new();
        (TypeId::of::<T>(), inputs, contents, caller(self.call.lua)).hash(&mut hasher);
        (Arc::as_ptr(&self.library), self.scale.to_bits(), self.free_slot()).hash(&mut hasher);
        for param in self.params.iter() {
            (&param.name, param.default.kind() as u8, param.trigger_buffer.is_some()).hash(&mut hasher);
        }
        let key = hasher.finish();
        let definitions = &self.call.context.definitions;
        if let Some(cached) = definitions.borrow().compiled.get(&key)
            && cached.slots.iter().all(|(slot, _)| self.is_slot_free(*slot))
            && let Some(result) = cached.result.downcast_ref::<T>()
        {
            self.slots.replace(cached.slots.clone());
            self.handlers.replace(cached.handlers.clone());
            self.queries.replace(cached.queries.clone());
            return Ok(result.clone());
        }
        let _library = self.library.clone();
        let result = build(self)?;
        let cache = &mut definitions.borrow_mut().compiled;
        if cache.len() == MAX_CACHED {
            cache.clear();
        }
        if !self.is_per_character.get() {
            let (slots, handlers) = (self.slots.borrow().clone(), self.handlers.borrow().clone());
            let queries = self.queries.borrow().clone();
            cache.insert(key, Compiled { result: Box::new(result.clone()), _library, slots, handlers, queries });
        }
        Ok(result)
    }

    /// Hands the Lua functions, queries and followed places to the character. Temporary functions last only as long as a call of `play`.
    pub fn commit(self, is_temporary: bool) {
        let context = self.call.context;
        let Callbacks { characters, with_slots, unchecked_queries, .. } = &mut *context.callbacks.borrow_mut();
        let (callbacks, scene) = (&mut characters[self.character], &mut *context.scene.borrow_mut());
        for place in self.followed.into_inner() {
            scene.follow(self.character, place);
        }
        let Character { slots, answers, .. } = &mut scene.characters[self.character];
        for (query, location) in self.queries.into_inner() {
            answers.add(&query);
            unchecked_queries.push((self.character, query, location));
        }
        for (index, callback) in self.slots.into_inner() {
            with_slots.insert(self.character);
            let value = if callback.kind == Kind::Bool { expr::Value::Bool(false) } else { expr::Value::Number(0.0) };
            let slot = Slot { value, reads: Vec::new() };
            let count = slots.len().max(index + 1);
            slots.resize(count, slot.clone());
            slots[index] = slot;
            callbacks.slots.resize(count, None);
            callbacks.slots[index] = Some(SlotCallback { is_temporary, ..callback }.into());
        }
        callbacks.handlers.extend(self.handlers.into_inner());
    }

    /// The first slot that neither the character nor this declaration has taken.
    fn free_slot(&self) -> usize {
        let mut slot = self.slots.borrow().last().map_or(0, |(index, _)| index + 1);
        while !self.is_slot_free(slot) {
            slot += 1;
        }
        slot
    }

    fn is_slot_free(&self, slot: usize) -> bool {
        let characters = &self.call.context.callbacks.borrow().characters;
        characters.get(self.character).is_none_or(|callbacks| callbacks.slots.get(slot).is_none_or(Option::is_none))
    }
}

/// What one VM's characters share.
#[derive(Default)]
pub struct Definitions {
    /// Compiled declarations, keyed by a hash of all that went into each.
    compiled: HashMap<u64, Compiled>,
    /// The libraries that have no clips but their model's, keyed by the model's address.
    bare_libraries: HashMap<*const Model, Vec<Arc<ClipLibrary>>>,
    param_names: HashSet<Arc<str>>,
}

impl Definitions {
    /// Interns a parameter's name.
    pub(super) fn param_name(&mut self, name: &str) -> Arc<str> {
        let shared = self.param_names.get(name).cloned().unwrap_or_else(|| name.into());
        self.param_names.insert(shared.clone());
        shared
    }

    /// The library of a model's own clips, with this root motion joint.
    pub(super) fn bare_library(&mut self, model: &Arc<Model>, root: Option<RootJoint>) -> Arc<ClipLibrary> {
        let known = self.bare_libraries.entry(Arc::as_ptr(model)).or_default();
        known.iter().find(|library| library.root == root).cloned().unwrap_or_else(|| {
            known.push_mut(Arc::new(ClipLibrary { model: model.clone(), root, entries: Default::default() })).clone()
        })
    }
}

/// A cached declaration. It keeps the library and the functions alive, since their addresses are part of its key.
struct Compiled {
    result: Box<dyn Any>,
    _library: Arc<ClipLibrary>,
    slots: Vec<(usize, SlotCallback)>,
    handlers: Vec<Handler>,
    queries: Vec<(Arc<GraphQuery>, SourceLocation)>,
}

/// Hashes plain data, and functions by identity. Returns `None` for anything else, such as another character.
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
        Value::Table(table) if depth < MAX_HASHED_DEPTH && table.metatable().is_none() => {
            // A sum, since equal tables may list their keys in different orders.
            let mut sum = Some(0_u64);
            let add = |key: Value, value: Value| {
                sum = sum.and_then(|so_far| Some(so_far.wrapping_add(digest_entry(&key, &value, depth, count)?)));
                Ok(())
            };
            table.for_each(add).ok()?;
            sum?.hash(&mut hasher);
        }
        other => Arg::new(other.clone(), "").as_vector()?.to_array().map(f64::to_bits).hash(&mut hasher),
    }
    Some(hasher.finish())
}

/// Hashes one entry of a table that is `depth` deep. A key that is itself a table is not hashed.
fn digest_entry(key: &Value, value: &Value, depth: usize, count: &mut usize) -> Option<u64> {
    if *count >= MAX_HASHED_VALUES {
        return None;
    }
    let mut hasher = DefaultHasher::new();
    (digest(key, MAX_HASHED_DEPTH, count)?, digest(value, depth + 1, count)?).hash(&mut hasher);
    Some(hasher.finish())
}
