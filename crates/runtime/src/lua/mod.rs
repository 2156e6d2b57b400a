//! The only user of mlua. Converts and validates; holds no animation logic.

pub mod arg;
pub mod bind;
mod context;
pub mod declare;
mod error;
mod events;
mod jobs;
mod lines;
mod outline;
mod reload;
pub mod sandbox;
mod settings;
mod sources;
mod state;
mod tasks;
mod texts;
mod tick;

pub use context::{Message, Observer, ScriptContext};
pub use error::{LuaError, LuaResult};
pub use settings::{Declaration, Outline};
pub use tasks::resume;
pub use texts::Texts;

use crate::assets::Assets;
use jobs::Jobs;
use moonrig_core::error::{Error, Result, SourceLocation};
use moonrig_core::scene::{BatchResults, Costs, Scene};
use sandbox::Sandbox;
use std::cell::{Cell, Ref, RefCell, RefMut};
use std::path::Path;
use std::rc::Rc;
use tasks::Tasks;

/// The whole API, for lua-language-server.
pub const DEFINITIONS: &str = include_str!("moonrig.d.lua");

/// One of a script's functions, by the line that it begins on.
#[derive(Clone, Debug)]
pub struct FunctionCost {
    pub location: SourceLocation,
    pub text: String,
    /// Of Lua's time, from 0 to 1.
    pub share: f64,
}

/// One load of a script: its VM, and the scene that it drives.
pub struct Script {
    context: Rc<ScriptContext>,
    sandbox: Sandbox,
    crew: BatchResults,
}

impl Script {
    /// A script that declares nothing, at a given tick.
    pub fn empty(scene: Scene, assets: &Rc<RefCell<Assets>>) -> Result<Self> {
        Self::new(scene, assets, None)
    }

    /// Runs the file's top level and takes over from `old`, which is left as it was.
    pub fn load(path: &Path, old: &Script, texts: Texts) -> Result<Self> {
        let mut scene = Scene::new(old.scene().rate, old.scene().tick);
        (scene.seed, scene.explains) = (old.scene().seed, old.scene().explains);
        (scene.voices.started, scene.keys) = (old.scene().voices.started, old.scene().keys.clone());
        scene.camera = old.scene().camera.successor();
        let script = Self::new(scene, &old.context.assets, Some(old))?;
        script.context.texts.replace(texts);
        script.run_top_level(path)?;
        let host = &script.context;
        if script.scene().characters.is_empty() && host.updates.borrow().is_empty() && host.tasks.borrow().is_empty() {
            let cause = "the script declares nothing; it needs at least mr.character(\"name\", {})";
            return Err(Error::new(cause).in_file(path.display()));
        }
        if host.updates.borrow().is_empty()
            && script.sandbox.lua().globals().raw_get::<mlua::Function>("update").is_ok()
        {
            host.warn(
                None,
                format_args!("{}: nothing calls the global 'update'; did you mean mr.update?", path.display()),
            );
        }
        host.scene.borrow_mut().mark_declared();
        script.take_over(old)?;
        host.scene.borrow_mut().seat_riders();
        Ok(script)
    }

    fn new(scene: Scene, assets: &Rc<RefCell<Assets>>, old: Option<&Script>) -> Result<Self> {
        let sandbox = Sandbox::new(scene.seed)?;
        let (lua, old) = (sandbox.lua(), old.map(|old| &old.context));
        let copy_state =
            || old.map_or_else(|| Ok((lua.create_table()?, None)), |old| state::copy(&old.state.borrow(), lua));
        let (state, dropped) = sandbox.run(|| sandbox::unmetered(lua, copy_state))?;
        let playbacks = |old: &Rc<ScriptContext>| {
            old.scene.borrow().characters.values().map(|c| (c.name.clone(), c.graph.log.playbacks)).collect()
        };
        let host = Rc::new(ScriptContext {
            scene: RefCell::new(scene),
            assets: assets.clone(),
            files: assets.borrow().host().files.clone(),
            tools: assets.borrow().host().tools.clone(),
            sources: RefCell::default(),
            texts: RefCell::default(),
            hooks: RefCell::default(),
            slotted: RefCell::default(),
            has_scripted_modifiers: Cell::new(false),
            definitions: RefCell::default(),
            declarations: RefCell::default(),
            allows_lod: Cell::new(old.is_none_or(|old| old.allows_lod.get())),
            is_timed: Cell::new(old.is_some_and(|old| old.is_timed.get())),
            costs: RefCell::default(),
            has_run_lua: Cell::new(false),
            updates: RefCell::default(),
            tasks: RefCell::new(old.map(|old| Tasks::inherit(&old.tasks.borrow())).unwrap_or_default()),
            jobs: RefCell::new(old.map(|old| Jobs::inherit(&old.jobs.borrow())).unwrap_or_default()),
            observer: Default::default(),
            messages: RefCell::default(),
            state: RefCell::new(state),
            loading: Cell::new(false),
            posing: Cell::new(None),
            reads: RefCell::default(),
            unchecked: RefCell::default(),
            playbacks: old.map(playbacks).unwrap_or_default(),
        });
        if let Some(warning) = dropped {
            host.warn(None, warning);
        }
        lua.set_app_data(host.clone());
        sandbox.run(|| bind::install(lua))?;
        Ok(Self { context: host, sandbox, crew: BatchResults::default() })
    }

    /// What the bindings share.
    pub fn context(&self) -> &ScriptContext {
        &self.context
    }

    /// The VM.
    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// Runs a file as the main script.
    pub fn run_top_level(&self, path: &Path) -> Result<()> {
        let bytes = self.context.read_text(path).map_err(|error| error.in_file(path.display()))?;
        self.context.loading.set(true);
        let ran = self.sandbox.run(|| self.context.run_source(self.sandbox.lua(), path, &bytes, mlua::Value::Nil));
        self.context.loading.set(false);
        ran.and_then(|_| self.context.check_handlers()).map_err(|error| self.with_lost_clips(error))
    }

    /// A failed load shows no warnings, but a clip that is unknown may be one whose file was left out.
    fn with_lost_clips(&self, mut error: Error) -> Error {
        let messages = self.context.messages.borrow();
        let mut lost =
            messages.iter().filter_map(|message| Some(message.to_string().split_once(declare::LEFT_OUT)?.1.to_owned()));
        if let Some(lost) = lost.next().filter(|_| error.cause.starts_with("unknown clip")) {
            error.cause += &format!(" (a file was left out: {lost})");
        }
        error
    }

    pub fn texts(&self) -> Texts {
        self.context.texts.borrow().clone()
    }

    pub fn allows_lod(&self) -> bool {
        self.context.allows_lod.get()
    }

    pub fn allow_lod(&self, allows: bool) {
        self.context.allows_lod.set(allows);
    }

    /// What ticks have cost since the last call, which also says whether the next are timed.
    pub fn take_costs(&self, goes_on: bool) -> Costs {
        self.context.is_timed.set(goes_on);
        self.context.costs.take()
    }

    pub fn has_run_lua(&self) -> bool {
        self.context.has_run_lua.get()
    }

    /// The functions that have run since the last call, costliest first. Finding them slows Lua.
    pub fn take_profile(&self, goes_on: bool) -> Vec<FunctionCost> {
        let times = self.sandbox.take_profile(goes_on);
        let total = times.iter().map(|(_, time)| time.as_secs_f64()).sum::<f64>().max(1e-12);
        let costly = |(place, time): (SourceLocation, std::time::Duration)| {
            let line = place.line.unwrap_or(0) as usize;
            let text = self.context.sources.borrow().named(&place.file).map(|source| source.lines(line, line));
            let text = crate::import::text::shortened(&text.unwrap_or_default(), 70);
            FunctionCost { location: place, text, share: time.as_secs_f64() / total }
        };
        let mut functions: Vec<FunctionCost> = times.into_iter().map(costly).collect();
        functions.sort_by(|a, b| b.share.total_cmp(&a.share));
        functions
    }

    pub fn drop_tasks(&self) {
        self.context.tasks.take();
    }

    pub fn has_tasks(&self) -> bool {
        self.context.tasks.borrow().any_run()
    }

    pub fn explain(&self, explains: bool) {
        self.context.scene.borrow_mut().explains = explains;
    }

    pub fn scene(&self) -> Ref<'_, Scene> {
        self.context.scene.borrow()
    }

    pub fn scene_mut(&self) -> RefMut<'_, Scene> {
        self.context.scene.borrow_mut()
    }

    /// What was printed, and what went wrong, since the last call.
    pub fn take_messages(&mut self) -> Vec<Message> {
        self.context.messages.take()
    }

    /// Calls into Lua during a tick. A failure is reported, and the tick goes on without that function's result.
    fn guarded<T>(&self, enter: impl FnOnce() -> LuaResult<T>) -> Option<T> {
        // Each further call could take as long again. The animation goes on without them.
        if self.sandbox.has_passed_a_limit() {
            return None;
        }
        self.context.has_run_lua.set(true);
        let error = match self.sandbox.run(enter) {
            Ok(result) => return Some(result),
            Err(error) => error,
        };
        self.context.tell(Message::Error(error));
        if self.sandbox.has_passed_a_limit() {
            self.context.warn(None, "the script's functions are stopped until the next save");
        }
        None
    }
}
