//! One load of a script: its VM, and the scene that it drives.

use super::hooks::LuaHooks;
use super::reload::{Handover, RandomState};
use super::sandbox::Sandbox;
use super::{Message, ScriptContext, Texts, bind};
use crate::assets::Assets;
use crate::import::text;
use moonrig_core::error::{Error, ErrorKind, Result, SourceLocation};
use moonrig_core::scene::{Costs, Input, Line, LineSource, Scene, Ticker};
use std::cell::{Cell, Ref, RefCell, RefMut};
use std::path::Path;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

/// The time that one of a script's functions has taken.
#[derive(Clone, Debug)]
pub struct FunctionCost {
    /// The line that the function begins on.
    pub location: SourceLocation,
    /// The text of that line.
    pub text: String,
    /// Its part of all of Lua's time, from 0 to 1.
    pub share: f64,
}

/// A script whose top level has run, with its scene. A reload makes a new one.
pub struct Script {
    pub(super) context: Rc<ScriptContext>,
    pub(super) sandbox: Sandbox,
    pub(super) random: RandomState,
    ticker: RefCell<Ticker>,
    /// Stands in the context's place during a tick, while the scene itself is being stepped.
    stand_in: Scene,
    has_run_lua: Cell<bool>,
}

impl Script {
    /// A script that declares nothing.
    pub fn empty(scene: Scene, assets: &Rc<RefCell<Assets>>) -> Result<Self> {
        let sandbox = Sandbox::new(scene.seed)?;
        let lua = sandbox.lua();
        let stand_in = Scene::new(scene.rate, scene.seed);
        let (context, random) = sandbox.run(|| {
            let context = Rc::new(ScriptContext::new(scene, assets, lua.create_table()?));
            lua.set_app_data(context.clone());
            bind::install(lua)?;
            Ok((context, RandomState::of(lua)?))
        })?;
        Ok(Self { context, sandbox, random, ticker: RefCell::default(), stand_in, has_run_lua: Cell::new(false) })
    }

    /// Runs the file's top level and takes over from `old`, which is left as it was. `texts` stand in for the files that they came from.
    pub fn load(path: &Path, old: &Script, texts: Texts) -> Result<Self> {
        let scene = old.scene();
        let handover = Handover::of(&old.context, &scene);
        let script = old.declare(path, &handover, texts)?;
        script.take_over(&handover)?;
        script.work_ahead();
        Ok(script)
    }

    /// Runs a file's top level in a new VM, which starts with the `mr.state`, jobs and tasks of `handover`.
    pub(super) fn declare(&self, path: &Path, handover: &Handover, texts: Texts) -> Result<Self> {
        let mut script = Self::empty(handover.scene.successor(), &self.context.assets)?;
        script.ticker.get_mut().clock = self.ticker.borrow().clock;
        script.context.sources.borrow_mut().texts = texts;
        script.inherit(handover)?;
        script.run_top_level(path)?;
        let context = &script.context;
        if context.callbacks.borrow().updates.is_empty() {
            if script.scene().characters.is_empty() && context.tasks.borrow().is_empty() {
                let cause = "the script declares nothing; it needs at least mr.character(\"name\", {})";
                return Err(Error::new(cause).in_file(path.display()));
            }
            if script.sandbox.lua().globals().raw_get::<mlua::Function>("update").is_ok() {
                let file = path.display();
                context.warn(None, format_args!("{file}: nothing calls the global 'update'; did you mean mr.update?"));
            }
        }
        script.scene_mut().mark_declared();
        Ok(script)
    }

    /// Runs a file as the main script.
    pub fn run_top_level(&self, path: &Path) -> Result<()> {
        let context = &self.context;
        let bytes = context.read_text(path).map_err(|error| error.in_file(path.display()))?;
        context.running.is_top_level.set(true);
        let ran = self.sandbox.run(|| context.run_source(self.sandbox.lua(), path, &bytes, mlua::Value::Nil));
        context.running.is_top_level.set(false);
        ran.and_then(|_| context.check_handlers()).map_err(|mut error| {
            // A failed load shows no warnings, but a clip that is unknown may be one whose file was left out.
            if let (ErrorKind::UnknownClip, Some(why)) = (error.kind(), &context.sources.borrow().first_left_out) {
                error.cause += &format!(" (a file was left out: {why})");
            }
            error
        })
    }

    /// Takes one tick.
    pub fn step(&mut self, inputs: &[Input]) {
        let scene = &mut self.stand_in;
        std::mem::swap(scene, &mut self.context.scene.borrow_mut());
        let mut hooks = LuaHooks { context: &self.context, sandbox: &self.sandbox, has_run_lua: &self.has_run_lua };
        scene.step(inputs, self.ticker.get_mut(), &mut hooks);
        std::mem::swap(scene, &mut self.context.scene.borrow_mut());
    }

    pub(super) fn hooks(&self) -> LuaHooks<'_> {
        LuaHooks { context: &self.context, sandbox: &self.sandbox, has_run_lua: &self.has_run_lua }
    }

    /// The scene, between ticks.
    pub fn scene(&self) -> Ref<'_, Scene> {
        self.context.scene.borrow()
    }

    /// The scene, to change between ticks.
    pub fn scene_mut(&self) -> RefMut<'_, Scene> {
        self.context.scene.borrow_mut()
    }

    /// What the bindings share.
    pub fn context(&self) -> &ScriptContext {
        &self.context
    }

    /// The VM.
    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// The text files that this load has read.
    pub fn texts(&self) -> Texts {
        self.context.sources.borrow().texts.clone()
    }

    /// Its declarations, which it notes only for an editor.
    pub fn declared(&self) -> super::DeclaredCalls {
        self.context.declared.calls.clone()
    }

    /// What was printed, and what went wrong, since the last call.
    pub fn take_messages(&mut self) -> Vec<Message> {
        self.context.messages.take()
    }

    /// Starts a line as the script's `say` would, and returns its length in seconds.
    pub fn say(&self, speaker: &str, source: &Arc<LineSource>) -> Result<f64> {
        let voice = self.context.open_line(source, None)?;
        self.context.check_moods(&voice, speaker, || None);
        let length = voice.sound.duration();
        self.scene_mut().voices.start(Line { voice, source: source.clone(), speaker: Some(speaker.into()) })?;
        Ok(length)
    }

    /// Whether the script has read a sheet.
    pub fn has_sheets(&self) -> bool {
        !self.context.sheets.borrow().is_empty()
    }

    /// Lists the lines of every sheet that the script has read.
    pub(super) fn sheet_lines(&self) -> Vec<Arc<LineSource>> {
        self.context
            .sheets
            .borrow()
            .values()
            .flat_map(|sheet| sheet.rows.values())
            .map(|row| row.source.clone())
            .collect()
    }

    /// Opens the lines of every sheet, so that each is loaded, pronounced and aligned.
    pub fn open_sheet_lines(&self) -> Result<()> {
        self.sheet_lines().iter().try_for_each(|source| self.context.open_line(source, None).map(drop))
    }

    /// Whether any task is still running.
    pub fn has_tasks(&self) -> bool {
        self.context.tasks.borrow().any_run()
    }

    /// Forgets every task.
    pub fn drop_tasks(&self) {
        self.context.tasks.take();
    }

    /// Whether any tick has entered Lua.
    pub fn has_run_lua(&self) -> bool {
        self.has_run_lua.get()
    }

    /// What ticks have cost since the last call. `keeps_timing` says whether the next ticks are timed.
    pub fn take_costs(&self, keeps_timing: bool) -> Costs {
        let mut ticker = self.ticker.borrow_mut();
        ticker.clock = keeps_timing.then_some(wall_clock);
        std::mem::take(&mut ticker.costs)
    }

    /// The functions that have run since the last call, costliest first. `keeps_timing` says whether they are timed from now on,
    /// which slows Lua.
    pub fn take_profile(&self, keeps_timing: bool) -> Vec<FunctionCost> {
        let times = self.sandbox.take_profile(keeps_timing);
        let total = times.iter().map(|(_, time)| time.as_secs_f64()).sum::<f64>().max(1e-12);
        let cost = |(location, time): (SourceLocation, Duration)| {
            let line = location.line.unwrap_or(0) as usize;
            let text = self.context.sources.borrow().named(&location.file).map(|source| source.lines(line, line));
            let text = text::shortened(&text.unwrap_or_default(), 70);
            FunctionCost { location, text, share: time.as_secs_f64() / total }
        };
        let mut functions: Vec<FunctionCost> = times.into_iter().map(cost).collect();
        functions.sort_by(|a, b| b.share.total_cmp(&a.share));
        functions
    }
}

fn wall_clock() -> Duration {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed()
}
