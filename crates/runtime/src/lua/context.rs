//! What the bindings of one VM share. No borrow of it is held while Lua runs.

use super::declare::Definitions;
use super::declared::DeclarationLog;
use super::jobs::Jobs;
use super::locate::TableLocation;
use super::outline::Declaration;
use super::sources::Sources;
use super::tasks::Tasks;
use crate::Host;
use crate::assets::Assets;
use mlua::{Function, Lua, Table};
use moonrig_core::error::{Error, Result, SourceLocation};
use moonrig_core::expr::{GraphQuery, Kind, Value};
use moonrig_core::scene::{Edit, Scene};
use std::cell::{Cell, OnceCell, Ref, RefCell};
use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

/// The most messages in one tick. The rest are dropped, but errors have as much room again.
const MAX_MESSAGES: usize = 10_000;

type Sheets = std::collections::BTreeMap<(std::path::PathBuf, Option<Arc<str>>), Rc<crate::import::sheet::Sheet>>;

/// The state behind one VM's `moonrig` module. Each part has a cell of its own, as a binding often needs two at once.
pub struct ScriptContext {
    pub(super) scene: RefCell<Scene>,
    pub(super) host: Host,
    pub(super) assets: Rc<RefCell<Assets>>,
    pub(super) sources: RefCell<Sources>,
    pub(super) callbacks: RefCell<Callbacks>,
    pub(super) definitions: RefCell<Definitions>,
    /// The modifiers' tables as they were written, which are kept only for an export.
    pub(super) declarations: RefCell<Vec<Declaration>>,
    /// The values of every declaration, which are kept only for an editor.
    pub(super) declared: DeclarationLog,
    /// The line sheets that have been read, each by its path and its language.
    pub(super) sheets: RefCell<Sheets>,
    pub(super) tasks: RefCell<Tasks>,
    pub(super) jobs: RefCell<Jobs>,
    pub(super) messages: RefCell<Vec<Message>>,
    /// The table `mr.state`.
    pub(super) state: RefCell<Table>,
    pub(super) running: Running,
    pub(super) observer: OnceCell<Box<dyn Observer>>,
}

/// What sort of Lua is running, which decides what it may do.
#[derive(Default)]
pub(super) struct Running {
    /// A file's top level is running.
    pub is_top_level: Cell<bool>,
    /// A Lua modifier is running on this character's pose.
    pub modifier_of: Cell<Option<usize>>,
    /// While a function value runs, the parameters that it has read, each as the indices of its character and itself.
    pub params_read: RefCell<Option<Vec<(usize, usize)>>>,
}

/// The Lua functions that a script has handed over.
#[derive(Default)]
pub(super) struct Callbacks {
    /// One for each of the scene's characters.
    pub characters: Vec<CharacterCallbacks>,
    /// The characters that have had function values. A tick asks these, and not each of a crowd.
    pub with_slots: BTreeSet<usize>,
    /// Each file's `mr.update`, in the order defined.
    pub updates: Vec<(SourceLocation, Function)>,
    /// The handlers whose event has not been looked for yet: the character, the event's name and the handler's line.
    pub unchecked: Vec<(usize, Arc<str>, SourceLocation)>,
    /// The expressions' queries whose names have not been looked for yet, each with its character and its line.
    pub unchecked_queries: Vec<(usize, Arc<GraphQuery>, SourceLocation)>,
}

/// The Lua objects and functions of one character.
pub(super) struct CharacterCallbacks {
    /// The character, as scripts hold it.
    pub object: mlua::Value,
    /// The object that its Lua modifiers are given, made when first needed.
    pub pose: Option<mlua::Value>,
    /// One for each of the character's slots. A free slot has none.
    pub slots: Vec<Option<Rc<SlotCallback>>>,
    /// Each Lua modifier's function, with the modifier's index.
    pub modifiers: Vec<(usize, Function)>,
    pub handlers: Vec<Handler>,
    /// The names given to `in_window` that have been found among its events.
    pub windows: Vec<String>,
    /// The names given to `curve` that have been found among its curves.
    pub curves: Vec<String>,
}

/// A function that stands for a value, and is called once a tick.
#[derive(Clone)]
pub(super) struct SlotCallback {
    pub function: Function,
    pub kind: Kind,
    /// Its result is a rotation, which the slot holds as a vector of angles.
    pub is_rotation: bool,
    /// The option that it was given for, as in `'when'`.
    pub name: Rc<str>,
    pub location: TableLocation,
    /// It belongs to one call of `play`, and is freed when that is over.
    pub is_temporary: bool,
}

/// A function that is called with events.
#[derive(Clone)]
pub(super) struct Handler {
    /// The event's name, or `*` for all events.
    pub event: Arc<str>,
    /// It takes only the events of this layer and state.
    pub state: Option<(Arc<str>, Arc<str>)>,
    pub function: Function,
}

/// Something for the designer to read.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// A line that the script printed.
    Print(String),
    /// Something that is probably a mistake, but stops nothing.
    Warning(String),
    /// A function of the script failed, and the tick went on without it.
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
    pub(super) fn new(scene: Scene, assets: &Rc<RefCell<Assets>>, state: Table) -> Self {
        Self {
            scene: RefCell::new(scene),
            host: assets.borrow().host().clone(),
            assets: assets.clone(),
            sources: RefCell::default(),
            callbacks: RefCell::default(),
            definitions: RefCell::default(),
            declarations: RefCell::default(),
            declared: DeclarationLog::default(),
            sheets: RefCell::default(),
            tasks: RefCell::default(),
            jobs: RefCell::default(),
            messages: RefCell::default(),
            state: RefCell::new(state),
            running: Running::default(),
            observer: OnceCell::new(),
        }
    }

    /// The context of a VM.
    pub fn of(lua: &Lua) -> LuaResult<Rc<ScriptContext>> {
        let context = lua.app_data_ref::<Rc<ScriptContext>>().map(|context| context.clone());
        context.ok_or_else(|| Error::new("the scene is gone").into())
    }

    /// The scene. Let go of it before any Lua runs.
    pub fn scene(&self) -> Ref<'_, Scene> {
        self.scene.borrow()
    }

    /// A whole file, which is watched from here on. The error does not name it.
    pub fn read_file(&self, path: &Path) -> Result<Vec<u8>> {
        self.assets.borrow_mut().read(path)
    }

    /// Gives the VM its observer. Only the first counts.
    pub fn observe(&self, observer: impl Observer + 'static) {
        self.observer.get_or_init(|| Box::new(observer));
    }

    /// The observer, unless a file's top level is running.
    pub(super) fn observer_after_loading(&self) -> Option<&dyn Observer> {
        if self.running.is_top_level.get() { None } else { self.observer.get().map(|observer| &**observer) }
    }

    /// Tells the observer of an edit that the script has made.
    pub(super) fn note_edit(&self, character: usize, edit: Edit) {
        if let Some(observer) = self.observer_after_loading() {
            observer.on_edit(&self.scene.borrow(), character, edit);
        }
    }

    /// Queues a message for the driver.
    pub fn tell(&self, message: Message) {
        let mut messages = self.messages.borrow_mut();
        let room = if matches!(message, Message::Error(_)) { 2 * MAX_MESSAGES } else { MAX_MESSAGES };
        if messages.len() < room {
            messages.push(message);
        }
    }

    /// Queues a warning, with its file and line if it has them.
    pub fn warn(&self, location: Option<SourceLocation>, text: impl fmt::Display) {
        self.tell(Message::Warning(
            location.map_or_else(|| text.to_string(), |location| format!("{location}: {text}")),
        ));
    }
}

/// An error on its way up through Lua. The sandbox turns it back into an [`Error`] with the script's file and line.
/// It is boxed, so that a result that is no error is small.
#[derive(Debug)]
pub struct LuaError(Box<mlua::Error>);

/// The result of a binding.
pub type LuaResult<T> = std::result::Result<T, LuaError>;

impl From<Error> for LuaError {
    #[cold]
    fn from(error: Error) -> Self {
        mlua::Error::external(error).into()
    }
}

impl From<mlua::Error> for LuaError {
    fn from(error: mlua::Error) -> Self {
        Self(Box::new(error))
    }
}

impl From<LuaError> for mlua::Error {
    fn from(error: LuaError) -> Self {
        *error.0
    }
}
