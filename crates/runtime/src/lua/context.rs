//! What the bindings of one VM share. No borrow here is held while Lua runs.

use super::jobs::Jobs;
use super::outline::TableLocation;
use super::sources::Sources;
use super::tasks::Tasks;
use crate::Tools;
use crate::assets::Assets;
use crate::assets::Files;
use crate::lua::LuaResult;
use mlua::{AnyUserData, Function, Lua, Table};
use moonrig_core::error::{Error, SourceLocation};
use moonrig_core::expr::Kind;
use moonrig_core::expr::Value;
use moonrig_core::scene::Edit;
use moonrig_core::scene::{Costs, Scene};
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

/// In one tick. The rest are dropped.
const MAX_MESSAGES: usize = 10_000;

/// Something for the designer to read.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Print(String),
    Warning(String),
    Error(Error),
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Message::Print(text) => f.write_str(text),
            Message::Warning(text) => write!(f, "warning: {text}"),
            Message::Error(error) => write!(f, "error: {error}"),
        }
    }
}

pub struct ScriptContext {
    pub scene: RefCell<Scene>,
    pub assets: Rc<RefCell<Assets>>,
    pub files: Files,
    pub tools: Arc<dyn Tools>,
    pub sources: RefCell<Sources>,
    pub texts: RefCell<super::Texts>,
    /// One for each of the scene's characters.
    pub hooks: RefCell<Vec<Hooks>>,
    /// The characters that have had function values, and whether any has a Lua modifier or a ragdoll. A tick asks these,
    /// and not each of a crowd.
    pub slotted: RefCell<std::collections::BTreeSet<usize>>,
    pub has_scripted_modifiers: Cell<bool>,
    pub definitions: RefCell<super::declare::Definitions>,
    pub declarations: RefCell<Vec<super::Declaration>>,
    pub allows_lod: Cell<bool>,
    /// What ticks have cost while they were timed, and whether any has entered Lua.
    pub is_timed: Cell<bool>,
    pub costs: RefCell<Costs>,
    pub has_run_lua: Cell<bool>,
    /// Each file's `mr.update`, in the order defined.
    pub updates: RefCell<Vec<(SourceLocation, Function)>>,
    pub tasks: RefCell<Tasks>,
    pub jobs: RefCell<Jobs>,
    pub observer: std::cell::OnceCell<Box<dyn Observer>>,
    pub messages: RefCell<Vec<Message>>,
    /// `mr.state`.
    pub state: RefCell<Table>,
    /// A file's top level is running.
    pub loading: Cell<bool>,
    /// The character whose pose a Lua modifier holds.
    pub posing: Cell<Option<usize>>,
    /// The parameters read since a function value was called.
    pub reads: RefCell<Option<Vec<(usize, usize)>>>,
    /// Handlers whose event has not been looked for yet, with their characters.
    pub unchecked: RefCell<Vec<(usize, Arc<str>, SourceLocation)>>,
    /// How many playback ids each character had used before this load.
    pub playbacks: HashMap<Arc<str>, u64>,
}

/// The Lua functions of one character.
pub struct Hooks {
    pub object: AnyUserData,
    /// Made once, when first needed, as each new object costs the collector a finaliser.
    pub params: Option<AnyUserData>,
    pub pose: Option<AnyUserData>,
    /// One for each of the character's slots. A free one has none.
    pub slots: Vec<Option<SlotHook>>,
    /// With the index of their modifier.
    pub modifiers: Vec<(usize, Function)>,
    pub handlers: Vec<Handler>,
}

#[derive(Clone)]
pub struct SlotHook {
    pub function: Function,
    pub kind: Kind,
    /// As in `'when'`.
    pub name: Rc<str>,
    pub spot: TableLocation,
    /// It belongs to one call of `play`, and is freed when that is over.
    pub temporary: bool,
}

#[derive(Clone)]
pub struct Handler {
    /// `*` for all.
    pub event: Arc<str>,
    /// Only for this layer and state.
    pub state: Option<(Arc<str>, Arc<str>)>,
    pub function: Function,
}

/// Hears what a script does as it does it. The test framework is one.
pub trait Observer {
    /// Whether a coroutine that is no task may call `mr.wait`.
    fn may_wait(&self, thread: &mlua::Thread) -> bool;

    /// `mr.load` is about to run a file.
    fn on_load(&self, path: &Path);

    /// The running coroutine is about to wait.
    fn on_wait(&self, lua: &Lua);

    /// Outside any file's top level, the script has done to a character what `edit` would do.
    fn on_edit(&self, scene: &Scene, character: usize, edit: Edit);

    /// Outside any file's top level, the script is about to set a parameter. An error stops it.
    fn on_set_param(&self, lua: &Lua, scene: &Scene, character: usize, param: usize, value: &Value) -> LuaResult<()>;
}

impl ScriptContext {
    /// Gives a VM its observer. Only the first counts.
    pub fn observe(&self, observer: impl Observer + 'static) {
        self.observer.get_or_init(|| Box::new(observer));
    }

    /// Tells the observer of an edit that the script has made.
    pub(super) fn note_edit(&self, character: usize, edit: Edit) {
        if let Some(observer) = self.observer.get()
            && !self.loading.get()
        {
            observer.on_edit(&self.scene.borrow(), character, edit);
        }
    }

    pub fn of(lua: &Lua) -> LuaResult<Rc<ScriptContext>> {
        lua.app_data_ref::<Rc<ScriptContext>>()
            .map(|host| host.clone())
            .ok_or_else(|| Error::new("the scene is gone").into())
    }

    pub fn tell(&self, message: Message) {
        let mut messages = self.messages.borrow_mut();
        if messages.len() < MAX_MESSAGES || (matches!(message, Message::Error(_)) && messages.len() < 2 * MAX_MESSAGES)
        {
            messages.push(message);
        }
    }

    pub fn warn(&self, place: Option<SourceLocation>, text: impl fmt::Display) {
        self.tell(Message::Warning(place.map_or_else(|| text.to_string(), |place| format!("{place}: {text}"))));
    }
}
